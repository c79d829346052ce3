//! Gives each cell its first state, a stretch of the grid at a time, in SIMD code.

use std::ops::Range;

use fearless_simd::Level;

use super::dfa::Input;
use super::table::{HALO, MAY_FAIL, Transitions};
use crate::engine::tables::classes::Classes;
use crate::engine::tables::tally::Tally;
use crate::eval::world::World;
use crate::grid::{KINDS, Pos, blend_where, combine, each_set, extremes, translate, vectorized};

/// Small enough that the buffers stay in the first cache.
const STRETCH: usize = 4096;

/// A tally, as the loader counts it.
struct Count<'l> {
    tally: &'l Tally,
    /// Its bit in [`Loader::sources`].
    bit: u8,
    members: [u8; 256],
    /// For each ray, 1 for the kinds that let it pass.
    passes: Vec<[u8; 256]>,
    gain: [u8; 256],
    /// No state feels more gains than this.
    felt: usize,
}

struct Loader<'l> {
    world: &'l World<'l>,
    kinds: &'l [u8],
    level: Level,
    /// For each stretch, a bit for each count that may have a member in it.
    sources: Vec<u8>,
    buffers: [Vec<u8>; 3],
}

/// Why a grid was not loaded.
#[derive(Clone, Copy)]
pub(super) enum NotLoaded {
    Refused(&'static str),
    /// Too many cells are about to change.
    Crowded,
}

/// Fills `cells`, and calls `found` with each that is listed or of a kind that waits, for as long
/// as that says to go on.
pub(super) fn load(
    world: &World,
    table: &Transitions,
    tallies: &[Tally],
    classes: &Classes,
    cells: &mut [u8],
    mut found: impl FnMut(usize, u8) -> bool,
) -> Result<(), NotLoaded> {
    let layout = &world.grid.layout;
    let counts = counts_of(table, tallies);
    let mut loader = Loader::new(world, &counts);
    let mut of_note = [0; 256];
    for (state, is_of_note) in of_note.iter_mut().enumerate().take(table.states) {
        let own = usize::from(table.kind_of[state]);
        let is_own = |input: &Input| matches!(input, Input::Alarm { kind, .. } if *kind == own);
        *is_of_note = u8::from(table.is_listed[state] || table.inputs.iter().any(is_own));
    }
    of_note[usize::from(MAY_FAIL)] = 1;
    let by_kind =
        std::array::from_fn(|kind| table.starts.get(kind).map_or(HALO, |starts| starts[0]));
    let differs = |kind: &usize| table.starts[*kind].iter().any(|&start| start != by_kind[*kind]);
    let by_class: Vec<usize> = (0..table.starts.len()).filter(differs).collect();

    let (blocks, mut result) = (layout.blocks(), Ok(()));
    cells[..blocks.start].fill(HALO);
    cells[blocks.end..].fill(HALO);
    for start in blocks.clone().step_by(STRETCH) {
        let span = start..blocks.end.min(start + STRETCH);
        let (cells, kinds) = (&mut cells[span.clone()], &loader.kinds[span.clone()]);
        translate(&by_kind, kinds, cells);
        if !by_class.is_empty() {
            let [class, state, _] =
                loader.buffers.each_mut().map(|buffer| &mut buffer[..cells.len()]);
            classes.sort(world, span.clone(), class, state);
            for &kind in &by_class {
                translate(&table.starts[kind], class, state);
                blend_where(loader.level, cells, state, kinds, move |own| own == kind as u8);
            }
        }
        for count in &counts {
            if count.tally.goes_by_row() {
                for strip in layout.strips(span.clone()) {
                    let cells = &mut cells[strip.index - start..][..strip.len];
                    loader.add(count, strip.index, strip.pos[1] as usize % 2, cells);
                }
            } else {
                loader.add(count, start, 0, cells);
            }
        }
        layout.gaps(span, |gap| cells[gap.start - start..gap.end - start].fill(HALO));
        let marks = &mut loader.buffers[0][..cells.len()];
        translate(&of_note, cells, marks);
        each_set(loader.level, marks, |at| match cells[at] {
            MAY_FAIL => result = Err(NotLoaded::Refused("a rule may fail at some cell")),
            state if !found(start + at, state) => result = Err(NotLoaded::Crowded),
            _ => {}
        });
        result?;
    }
    Ok(())
}

fn counts_of<'l>(table: &Transitions, tallies: &'l [Tally]) -> Vec<Count<'l>> {
    let mut counts = Vec::new();
    for (number, &input) in table.inputs.iter().enumerate() {
        let Input::Gain(tally) = input else { continue };
        let (tally, gain) = (&tallies[tally], table.rows[number].map(|next| next as u8));
        let felt = (0..table.states as u8).map(|state| {
            let next = |&state: &u8| Some(gain[usize::from(state)]).filter(|&next| next != state);
            std::iter::successors(Some(state), next).skip(1).take(tally.most()).count()
        });
        counts.push(Count {
            tally,
            bit: 1 << (counts.len() % 8),
            members: tally.members.marks(),
            passes: tally
                .rays
                .iter()
                .map(|ray| ray.blockers.marks().map(|mark| 1 - mark))
                .collect(),
            gain,
            felt: felt.max().unwrap_or(0),
        });
    }
    counts
}

impl<'l> Loader<'l> {
    fn new(world: &'l World, counts: &[Count]) -> Loader<'l> {
        let (kinds, level) = (world.grid.planes[KINDS].cells.bytes(), world.tuning.level);
        let mut buffers = [0; 3].map(|_| vec![0; STRETCH]);
        let bits = std::array::from_fn(|kind| {
            counts.iter().fold(0, |bits, count| bits | (count.members[kind] * count.bit))
        });
        let sources = kinds.chunks(STRETCH).map(|kinds| {
            let marks = &mut buffers[0][..kinds.len()];
            translate(&bits, kinds, marks);
            vectorized(
                level,
                #[inline(always)]
                || marks.iter().fold(0, |all, mark| all | mark),
            )
        });
        Loader { world, kinds, level, sources: sources.collect(), buffers }
    }

    /// Gives the cells from `start` a gain for each member that they count.
    fn add(&mut self, count: &Count, start: usize, parity: usize, cells: &mut [u8]) {
        let (level, len) = (self.level, cells.len());
        let beside = |offset: &Pos| -> Range<usize> {
            let start = start.wrapping_add_signed(self.world.grid.layout.shift(*offset));
            start..start + len
        };
        let has_members = |offset: &Pos| {
            let span = beside(offset);
            (self.sources[span.start / STRETCH] | self.sources[(span.end - 1) / STRETCH])
                & count.bit
                != 0
        };
        let (offsets, rays) = (&count.tally.offsets[parity], &count.tally.rays);
        if !offsets.iter().chain(rays.iter().flat_map(|ray| &ray.offsets)).any(has_members) {
            return;
        }
        let [totals, marks, open] = self.buffers.each_mut().map(|buffer| &mut buffer[..len]);
        totals.fill(0);
        for offset in offsets {
            translate(&count.members, &self.kinds[beside(offset)], marks);
            combine(level, totals, marks, u8::wrapping_add);
        }
        for (ray, passes) in rays.iter().zip(&count.passes) {
            open.fill(1);
            for kinds in ray.offsets.iter().map(|offset| &self.kinds[beside(offset)]) {
                translate(&count.members, kinds, marks);
                combine(level, marks, open, |a, b| a & b);
                combine(level, totals, marks, u8::wrapping_add);
                translate(passes, kinds, marks);
                combine(level, open, marks, |a, b| a & b);
            }
        }
        let highest = extremes(level, totals).map_or(0, |(_, highest)| highest);
        for gains in 0..highest.min(count.felt as u8) {
            translate(&count.gain, cells, marks);
            blend_where(level, cells, marks, totals, move |total| total > gains);
        }
    }
}
