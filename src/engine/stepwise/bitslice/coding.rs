//! A cell as a byte, each bit of which becomes a slice: its kind, then the digits of its class,
//! then how long it has waited.

use std::ops::Range;

use fearless_simd::Level;

use super::logic::bits_for;
use crate::engine::tables::classes::Classes;
use crate::engine::tables::counters::Counters;
use crate::engine::tables::decisions::{Axis, Decisions};
use crate::engine::tables::number_in;
use crate::engine::tables::tally::Kinds;
use crate::eval::world::World;
use crate::grid::{Bounds, Grid, Lane, Pos, SINCE, ones, translate, vectorized, with_cells};

const BITS: usize = 8;

/// Buffers as long as a line.
pub(super) type Spare = [Vec<u8>; 3];

pub(super) struct Coding {
    /// The kinds that it is made for. No rule leads from these to another.
    pub kinds: Kinds,
    /// The kinds that have each of the first bits, so that a neighbour is tested by one bit.
    sets: Vec<Kinds>,
    pub code_of: [u8; 256],
    kind_of: [u8; 256],
    pub kind_bits: usize,
    /// The bits of each digit of a class. One that no rule needs has none.
    pub digits: Vec<Range<usize>>,
    /// These count the steps that a cell has kept its kind, as far as its longest wait needs.
    pub age_bits: Range<usize>,
    /// For each class its bits, and for each kind the highest count of steps.
    pub class_codes: [u8; 256],
    oldest: [u8; 256],
}

impl Coding {
    /// For a grid that holds these kinds. `None` if a byte is too little.
    pub fn new(
        decisions: &Decisions,
        classes: &Classes,
        counters: &Counters,
        kinds: Kinds,
    ) -> Option<Coding> {
        let kinds = Kinds(decisions.with_successors(kinds.0));
        let sets = sets_of(decisions, kinds);
        let (code_of, kind_bits) = codes(kinds, &sets)?;
        let mut end = kind_bits;
        let mut take = |bits: usize| {
            end += bits;
            end - bits..end
        };
        let mut digits = Vec::new();
        for (place, values) in classes.values.iter().enumerate() {
            let is_read = |kind| {
                decisions.axes(kind).any(|axis| axis == Axis::Fixed(place))
                    || classes.goes_by_digit(place, |class| counters.counting(kind, class))
            };
            digits.push(take(if ones(kinds.0).any(is_read) {
                bits_for(values.len() - 1)
            } else {
                0
            }));
        }
        let mut oldest = [0; 256];
        for kind in ones(kinds.0) {
            oldest[kind] =
                u8::try_from(decisions.waits[kind].last().map_or(0, |wait| wait - 1)).ok()?;
        }
        let age_bits = take(bits_for(oldest.into_iter().max()?.into()));
        if age_bits.end > BITS {
            return None;
        }
        let class_codes = std::array::from_fn(|class| {
            let used = digits.iter().enumerate().filter(|digit| !digit.1.is_empty());
            used.map(|(place, bits)| (classes.digit(class, place) << bits.start) as u8).sum()
        });
        let kind_of = std::array::from_fn(|code| {
            let has_code = |&kind: &usize| usize::from(code_of[kind]) == code % (1 << kind_bits);
            ones(kinds.0).find(has_code).unwrap_or(0) as u8
        });
        Some(Coding {
            kinds,
            sets,
            code_of,
            kind_of,
            kind_bits,
            digits,
            age_bits,
            class_codes,
            oldest,
        })
    }

    pub fn bits(&self) -> usize {
        self.age_bits.end
    }

    pub fn has_ages(&self) -> bool {
        !self.age_bits.is_empty()
    }

    /// The bit that the kinds of a set have, unless the grid holds none of them.
    pub fn bit_of(&self, set: Kinds) -> Option<usize> {
        self.sets.iter().position(|known| known.0 == set.0 & self.kinds.0)
    }

    /// Works out the codes of the line from `start`, whose kinds are in the first of `spare`.
    pub fn encode(
        &self,
        world: &World,
        classes: &Classes,
        start: Pos,
        spare: &mut Spare,
        codes: &mut [u8],
    ) {
        let ([kinds, first, second], level) = (spare, world.tuning.level);
        translate(&self.code_of, kinds, codes);
        // An endless grid has neither classes nor ages.
        let Some(index) = world.grid.layout.index(start).filter(|_| self.bits() > self.kind_bits)
        else {
            return;
        };
        if self.age_bits.start > self.kind_bits {
            classes.sort(world, index..index + codes.len(), first, second);
            translate(&self.class_codes, first, second);
            codes.iter_mut().zip(&*second).for_each(|(code, bits)| *code |= bits);
        }
        if self.has_ages() {
            translate(&self.oldest, kinds, first);
            let (now, shift) = (world.time(), self.age_bits.start);
            with_cells!(&world.grid.planes[SINCE].cells, since => {
                add_ages(level, codes, first, &since[index..], (now, shift))
            });
        }
    }

    pub fn kinds_of(&self, codes: &[u8], kinds: &mut [u8]) {
        translate(&self.kind_of, codes, kinds);
    }

    /// Gives the cells from `start` ages at the time `now` that no rule can tell from the true ones.
    pub fn write_ages(
        &self,
        (grid, level): (&mut Grid, Level),
        start: Pos,
        now: i64,
        codes: &[u8],
    ) {
        let Some(index) = grid.layout.index(start).filter(|_| self.has_ages()) else {
            return;
        };
        let plane = &mut grid.planes[SINCE];
        plane.admit(Bounds::new(0, now));
        with_cells!(&mut plane.cells, since => {
            take_ages(level, codes, &mut since[index..], (now, self.age_bits.start))
        });
    }
}

fn add_ages<T: Lane>(
    level: Level,
    codes: &mut [u8],
    oldest: &[u8],
    since: &[T],
    (now, shift): (i64, usize),
) {
    let add = move |((code, &oldest), since): ((&mut u8, &u8), &T)| {
        *code |= ((now - since.int()).min(oldest.into()) << shift) as u8
    };
    vectorized(
        level,
        #[inline(always)]
        move || codes.iter_mut().zip(oldest).zip(since).for_each(add),
    )
}

fn take_ages<T: Lane>(level: Level, codes: &[u8], since: &mut [T], (now, shift): (i64, usize)) {
    // A grid that is stable may have been stepped past `now`.
    let take = move |(since, &code): (&mut T, &u8)| {
        *since = T::from_int((now - (i64::from(code) >> shift)).max(0))
    };
    vectorized(
        level,
        #[inline(always)]
        move || since.iter_mut().zip(codes).for_each(take),
    )
}

/// The sets of kinds for which some rule tests a neighbour.
fn sets_of(decisions: &Decisions, kinds: Kinds) -> Vec<Kinds> {
    let mut tested = Vec::new();
    for axis in ones(kinds.0).flat_map(|kind| decisions.axes(kind)) {
        if let Axis::Tally(tally) = axis {
            let tally = &decisions.tallies[tally];
            tested.extend(tally.rays.iter().map(|ray| ray.blockers).chain([tally.members]));
        }
    }
    // What lies past the border has the code 0, and must not be taken for a mover.
    let movers = ones(kinds.0).filter(|&kind| decisions.may_move(kind));
    let is_marked = |&kind: &usize| tested.iter().any(|set| set.has(kind));
    let unmarked: Vec<Kinds> =
        movers.filter(|kind| !is_marked(kind)).map(|kind| Kinds(1 << kind)).collect();
    let mut sets = Vec::new();
    for set in tested.iter().chain(&unmarked).map(|set| set.0 & kinds.0).filter(|&set| set != 0) {
        number_in(&mut sets, Kinds(set));
    }
    sets
}

/// Each kind's code, and how many bits that has: one for each set, then as many as it takes to
/// tell apart the kinds that are in the same sets.
fn codes(kinds: Kinds, sets: &[Kinds]) -> Option<([u8; 256], usize)> {
    if sets.len() > BITS {
        return None;
    }
    let (mut code_of, mut alike, mut bits) = ([0; 256], [0; 256], sets.len().max(1));
    for kind in ones(kinds.0) {
        let memberships =
            sets.iter().rev().fold(0, |bits, set| bits << 1 | usize::from(set.has(kind)));
        code_of[kind] = u8::try_from(memberships | alike[memberships] << sets.len()).ok()?;
        bits = bits.max(bits_for(code_of[kind].into()));
        alike[memberships] += 1;
    }
    Some((code_of, bits))
}
