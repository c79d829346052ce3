//! Which region each member is in. Members that are linked along a row form a run, and union-find
//! joins the runs, so there is nothing to store for each cell.

use std::cell::{OnceCell, RefCell};

use fearless_simd::Level;

use crate::engine::incremental::bitset::{BitSet, stretches};
use crate::engine::incremental::links::Links;
use crate::eval::union_find::Sets;
use crate::grid::{BLOCK, Border, ones, plus, prefetch_at, vectorized};

/// On a grid of at most so many blocks, the region of each place is worth keeping.
const MOST_KEPT_BLOCKS: usize = 1024;
/// New members lie far apart in memory, so the neighbours of one so much later are prefetched.
const LOOKAHEAD: usize = 12;

/// The first cell of each run, and how many there are before each block.
struct Runs {
    starts: BitSet,
    before: Vec<u32>,
}

impl Runs {
    #[inline(always)]
    fn of(&self, cell: usize) -> u32 {
        let (block, bit) = (cell / BLOCK, cell % BLOCK);
        self.before[block] + (self.starts.0[block] << (BLOCK - 1 - bit)).count_ones() - 1
    }
}

/// Regions are numbered in reading order. Cells that come later join them, or add more.
pub(super) struct Components {
    runs: Runs,
    region_of_run: Vec<u32>,
    /// By place: 1 more than a member's number, or 0. Empty until a cell comes later.
    numbers: Vec<u32>,
    /// What [`Components::each_block`] has given, as long as no cell has come later.
    kept: OnceCell<Vec<(usize, [u32; BLOCK])>>,
    sets: RefCell<Sets>,
    /// Each time that two became one: the number that stayed, and the one that went.
    pub merges: Vec<(u32, u32)>,
}

/// One distance in memory at which members may be linked, in either direction.
struct Pairing<'a> {
    shift: isize,
    gates: Option<[Option<&'a BitSet>; 2]>,
}

impl<'a> Pairing<'a> {
    fn new(links: &'a Links, shift: isize) -> Pairing<'a> {
        let step = |shift: isize| links.shifts.iter().position(|&own| own == shift);
        let gates = [shift, -shift].map(|shift| Some(&links.gates.get(step(shift)?)?.bits));
        let is_plain = links.gates.is_empty() && step(shift).or(step(-shift)).is_some();
        Pairing { shift, gates: (!is_plain).then_some(gates) }
    }

    /// The members of a block that are linked with the member so far along.
    #[inline(always)]
    fn linked(&self, members: &BitSet, block: usize) -> u64 {
        let open = self.gates.map_or(u64::MAX, |[out, back]| {
            out.map_or(0, |gate| gate.0[block])
                | back.map_or(0, |gate| gate.shifted(block, self.shift))
        });
        members.0[block] & members.shifted(block, self.shift) & open
    }
}

impl Components {
    pub fn new(members: &BitSet, links: &Links, level: Level) -> Components {
        // For the processor's own instruction that counts bits.
        let (runs, mut sets) = vectorized(
            level,
            #[inline(always)]
            || join_runs(members, links),
        );
        if links.layout.border == Border::Wrap {
            join_across_borders(members, links, |a, b| _ = sets.join(runs.of(a), runs.of(b)));
        }
        let (region_of_run, count) = sets.numbered();
        Components {
            runs,
            region_of_run,
            numbers: Vec::new(),
            kept: OnceCell::new(),
            sets: RefCell::new(Sets::singletons(count)),
            merges: Vec::new(),
        }
    }

    /// How many numbers have been given out.
    pub fn sets(&self) -> usize {
        self.sets.borrow().len()
    }

    pub fn is_root(&self, region: usize) -> bool {
        self.merges.is_empty() || self.sets.borrow_mut().root(region as u32) == region as u32
    }

    pub fn region(&self, member: usize) -> usize {
        match self.numbers.get(member) {
            Some(number) => self.sets.borrow_mut().root(number - 1) as usize,
            None => self.region_of_run[self.runs.of(member) as usize] as usize,
        }
    }

    /// Makes these cells members, and gives those that were none.
    pub fn add(&mut self, members: &mut BitSet, links: &Links, cells: &[u32]) -> Vec<u32> {
        if self.numbers.is_empty() {
            let mut numbers = vec![0; self.runs.before.len() * BLOCK];
            self.each_piece(members, |block, piece, region| {
                stretches(piece)
                    .for_each(|stretch| numbers[block * BLOCK..][stretch].fill(region as u32 + 1));
            });
            (self.numbers, self.region_of_run) = (numbers, Vec::new());
        }
        let mut shifts: Vec<isize> =
            links.shifts.iter().flat_map(|&shift| [shift, -shift]).collect();
        shifts.sort_unstable();
        shifts.dedup();
        match shifts[..] {
            [a, b, c, d] if !links.wraps() => {
                self.add_by(members, cells, &[a, b, c, d], usize::wrapping_add_signed)
            }
            _ => self.add_by(members, cells, &shifts, |cell, shift| links.from(cell, shift)),
        }
    }

    #[inline(always)]
    fn add_by(
        &mut self,
        members: &mut BitSet,
        cells: &[u32],
        shifts: &[isize],
        step: impl Fn(usize, isize) -> usize,
    ) -> Vec<u32> {
        let (mut added, mut all_numbers) =
            (Vec::with_capacity(cells.len()), std::mem::take(&mut self.numbers));
        let numbers = &mut all_numbers[..];
        let mut ahead = cells.iter().skip(LOOKAHEAD);
        for cell in cells.iter().map(|&cell| cell as usize) {
            if let Some(&later) = ahead.next() {
                for &shift in shifts {
                    let place = (later as usize).wrapping_add_signed(shift);
                    prefetch_at(
                        bytemuck::cast_slice(numbers),
                        place.wrapping_mul(size_of::<u32>()),
                    );
                }
            }
            if numbers[cell] != 0 {
                continue;
            }
            // Mostly the members around it have one number. A cell that is none wraps to the top.
            let (mut least, mut most) = (u32::MAX, 0);
            for &shift in shifts {
                let number = numbers[step(cell, shift)];
                (least, most) = (least.min(number.wrapping_sub(1)), most.max(number));
            }
            if least != most.wrapping_sub(1) || most == 0 {
                most = 1 + self.join(
                    shifts.iter().filter_map(|&shift| numbers[step(cell, shift)].checked_sub(1)),
                );
            }
            numbers[cell] = most;
            members.put(cell, true);
            added.push(cell as u32);
        }
        self.numbers = all_numbers;
        added
    }

    /// Makes one region of these, or else a new one, and gives its number.
    #[inline(never)]
    fn join(&mut self, mut around: impl Iterator<Item = u32>) -> u32 {
        let sets = self.sets.get_mut();
        let Some(first) = around.next() else { return sets.add() };
        around.for_each(|other| self.merges.extend(sets.join(first, other)));
        sets.root(first)
    }

    /// Calls `each` with every block that has a member, and the region of each of its places. One
    /// that is no member gets the number [`Components::sets`]. It takes no branch for a cell, so it
    /// suits small regions.
    #[inline(always)]
    pub fn each_block(&self, members: &BitSet, mut each: impl FnMut(usize, &[u32; BLOCK])) {
        if !self.numbers.is_empty() || members.0.len() > MOST_KEPT_BLOCKS {
            return self.label_blocks(members, &mut each);
        }
        let kept = self.kept.get_or_init(|| {
            let mut kept = Vec::with_capacity(members.0.len());
            self.label_blocks(members, &mut |block, regions| kept.push((block, *regions)));
            kept
        });
        kept.iter().for_each(|(block, regions)| each(*block, regions));
    }

    #[inline(never)]
    fn label_blocks(&self, members: &BitSet, each: &mut dyn FnMut(usize, &[u32; BLOCK])) {
        let (none, mut regions) = (self.sets() as u32, [0; BLOCK]);
        for (block, &members) in members.0.iter().enumerate().filter(|block| *block.1 != 0) {
            if !self.numbers.is_empty() {
                regions.fill(none);
                ones(members)
                    .for_each(|bit| regions[bit] = self.region(block * BLOCK + bit) as u32);
            } else {
                let (starts, mut run) =
                    (self.runs.starts.0[block], self.runs.before[block] as usize);
                let last = self.region_of_run.len() - 1;
                for (bit, region) in regions.iter_mut().enumerate() {
                    run += (starts >> bit & 1) as usize;
                    let own = self.region_of_run[run.wrapping_sub(1).min(last)];
                    *region = std::hint::select_unpredictable(members >> bit & 1 == 1, own, none);
                }
            }
            each(block, &regions);
        }
    }

    /// Calls `each` with a block, some of its members and their region, in reading order.
    #[inline(always)]
    pub fn each_piece(&self, members: &BitSet, mut each: impl FnMut(usize, u64, usize)) {
        if !self.numbers.is_empty() {
            return members
                .places()
                .for_each(|cell| each(cell / BLOCK, 1 << (cell % BLOCK), self.region(cell)));
        }
        for (block, (&members, &starts)) in members.0.iter().zip(&self.runs.starts.0).enumerate() {
            let goes_on = members & !starts & 1;
            let (mut left, mut firsts, mut run) =
                (members, starts | goes_on, self.runs.before[block] as usize - goes_on as usize);
            while firsts != 0 {
                firsts &= firsts - 1;
                let before_next = firsts.wrapping_sub(1) & !firsts;
                each(block, left & before_next, self.region_of_run[run] as usize);
                (left, run) = (left & !before_next, run + 1);
            }
        }
    }
}

#[inline(always)]
fn join_runs(members: &BitSet, links: &Links) -> (Runs, Sets) {
    let blocks = links.layout.blocks().start / BLOCK..links.layout.blocks().end / BLOCK;
    let mut runs =
        Runs { starts: BitSet(vec![0; members.0.len()]), before: vec![0; members.0.len()] };
    let along = Pairing::new(links, -1);
    let mut count = 0;
    for block in blocks.clone() {
        runs.starts.0[block] = members.0[block] & !along.linked(members, block);
        runs.before[block] = count;
        count += runs.starts.0[block].count_ones();
    }
    let mut shifts: Vec<isize> =
        links.shifts.iter().map(|shift| shift.abs()).filter(|&shift| shift > 1).collect();
    shifts.sort_unstable();
    shifts.dedup();
    let mut sets = Sets::singletons(count as usize);
    let pairings: Vec<Pairing> =
        shifts.into_iter().map(|shift| Pairing::new(links, shift)).collect();
    for block in blocks.filter(|&block| members.0[block] != 0) {
        for pairing in &pairings {
            let linked = pairing.linked(members, block);
            // Two runs that lie side by side need only their first link.
            let repeats =
                linked << 1 & !runs.starts.0[block] & !runs.starts.shifted(block, pairing.shift);
            for bit in ones(linked & !repeats) {
                let cell = block * BLOCK + bit;
                sets.join(runs.of(cell), runs.of(cell + pairing.shift as usize));
            }
        }
    }
    (runs, sets)
}

fn join_across_borders(members: &BitSet, links: &Links, mut join: impl FnMut(usize, usize)) {
    for row in links.layout.all_strips() {
        for (step, &[layers, rows, cols]) in links.offsets.iter().enumerate() {
            let (all, width) = (row.indices(), row.len.min(cols.unsigned_abs() as usize));
            let crossing = match links.layout.index(plus(row.pos, [layers, rows, 0])) {
                None => all,
                Some(_) if cols < 0 => all.start..all.start + width,
                Some(_) => all.end - width..all.end,
            };
            for cell in crossing.filter(|&cell| members.has(cell) && links.is_open(cell, step)) {
                let other = links.from(cell, links.shifts[step]);
                if members.has(other) {
                    join(cell, other);
                }
            }
        }
    }
}
