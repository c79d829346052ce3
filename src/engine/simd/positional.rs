//! The loops that need to know where their cells are: coordinates and draws.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::instruction::Drawn;
use super::{Batch, Frame};
use crate::grid::{BLOCK, Border, Lane, Pos, Strip, ones, plus, vectorized};

/// Draws are made this many at a time.
const GROUP: usize = 32;
/// A draw by itself takes as long as so many in a vector.
const SPARSE: usize = 6;

/// Calls `fill` for each stretch of lanes whose cells at the offset follow one another in a row,
/// with the position of the first of those.
fn each_strip(frame: &Frame, batch: &Batch, offset: Pos, fill: &mut dyn FnMut(Range<usize>, Pos)) {
    let layout = frame.layout;
    let mut fill = |mut lanes: Range<usize>, pos: Pos| {
        let mut pos = layout.wrapped(plus(pos, offset));
        while !lanes.is_empty() {
            let room = if layout.border == Border::Wrap {
                layout.slab[2] - pos[2] as usize
            } else {
                usize::MAX
            };
            let end = lanes.start + room.min(lanes.len());
            fill(lanes.start..end, pos);
            (lanes.start, pos[2]) = (end, 0);
        }
    };
    if let Batch::Cells(cells) = batch {
        return cells
            .iter()
            .enumerate()
            .for_each(|(lane, &cell)| fill(lane..lane + 1, layout.position(cell as usize)));
    }
    let stretch = if matches!(batch, Batch::Span(_)) { batch.len() } else { BLOCK };
    for first in (0..batch.len()).step_by(stretch) {
        let start = batch.index(first);
        for Strip { index, len, pos } in layout.strips(start..start + stretch) {
            fill(first + index - start..first + index - start + len, pos);
        }
    }
}

#[inline(never)]
pub(super) fn coordinates<T: Lane>(out: &mut [T], axis: usize, frame: &Frame, batch: &Batch) {
    each_strip(frame, batch, [0; 3], &mut |lanes, pos| {
        let (out, first) = (&mut out[lanes], T::from_int(pos[axis]));
        vectorized(
            frame.level,
            #[inline(always)]
            move || {
                if axis < 2 {
                    return out.fill(first);
                }
                for (lane, out) in out.iter_mut().enumerate() {
                    *out = first.plus(T::from_int(lane as i64));
                }
            },
        );
    });
}

/// Sets each lane from its test and its column. The last group overlaps the one before, which is
/// quicker than a tail of single lanes.
#[inline(always)]
fn in_groups<T: Lane>(
    frame: &Frame,
    out: &mut [T],
    tests: &[u8],
    col: i64,
    draw: impl Fn(u8, i64) -> T,
) {
    let test = |lane: usize| tests.get(lane).copied().unwrap_or(0);
    let Some(last) = out.len().checked_sub(GROUP) else {
        return out
            .iter_mut()
            .enumerate()
            .for_each(|(lane, out)| *out = draw(test(lane), col.wrapping_add(lane as i64)));
    };
    vectorized(
        frame.level,
        #[inline(always)]
        move || {
            for start in (0..out.len()).step_by(GROUP).map(|start| start.min(last)) {
                let tests: [u8; GROUP] =
                    tests.get(start..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; GROUP]);
                for (lane, out) in out[start..][..GROUP].iter_mut().enumerate() {
                    *out = draw(tests[lane], col.wrapping_add((start + lane) as i64));
                }
            }
        },
    );
}

#[inline(never)]
pub(super) fn draw(
    out: &mut [u8],
    site: u32,
    offset: Pos,
    gives: Drawn,
    frame: &Frame,
    batch: &Batch,
) {
    each_strip(frame, batch, offset, &mut |lanes, [layer, row, col]| {
        let dice = frame.dice.row(site, layer, row);
        match gives {
            Drawn::Below(threshold) => in_groups(
                frame,
                &mut out[lanes],
                &[],
                col,
                #[inline(always)]
                move |_, col| u8::from(dice.is_below(col, threshold)),
            ),
            Drawn::HighBits(bits) => in_groups(
                frame,
                &mut out[lanes],
                &[],
                col,
                #[inline(always)]
                move |_, col| dice.high_bits(col, bits),
            ),
            Drawn::Float => in_groups(
                frame,
                &mut cast_slice_mut(out)[lanes],
                &[],
                col,
                #[inline(always)]
                move |_, col| dice.draw_in_lanes(col),
            ),
        }
    });
}

#[inline(never)]
pub(super) fn either_draw(
    out: &mut [u8],
    tests: &[u8],
    offset: Pos,
    sites: [(u32, u64); 2],
    frame: &Frame,
    batch: &Batch,
) {
    each_strip(frame, batch, offset, &mut |lanes, [layer, row, col]| {
        let [first, second] =
            sites.map(|(site, threshold)| (frame.dice.row(site, layer, row), threshold));
        in_groups(
            frame,
            &mut out[lanes.clone()],
            &tests[lanes],
            col,
            #[inline(always)]
            move |test, col| {
                let dice = select_unpredictable(test != 0, first.0, second.0);
                u8::from(dice.is_below(col, select_unpredictable(test != 0, first.1, second.1)))
            },
        );
    });
}

/// Whether it is quicker to draw for these lanes one by one than for all.
pub(super) fn are_few(live: &[u64], frame: &Frame) -> bool {
    let count = || live.iter().map(|word| word.count_ones() as usize).sum::<usize>();
    // A live lane may lie in a halo, and beside a tile its position does not tell that.
    frame.layout.border != Border::Tiled && SPARSE * count() < live.len() * BLOCK
}

/// Draws for the live lanes alone.
#[inline(never)]
pub(super) fn draw_at_cells(
    out: &mut [u8],
    (site, offset, gives): (u32, Pos, Drawn),
    frame: &Frame,
    batch: &Batch,
    live: &[u64],
) {
    // The cells of one row mostly come together, and share its dice.
    let (layout, mut row) = (frame.layout, (0..0, frame.dice.row(site, 0, 0), 0));
    for (word, &bits) in live.iter().enumerate() {
        for lane in ones(bits).map(|bit| word * BLOCK + bit) {
            let index = batch.index(lane);
            if !row.0.contains(&index) {
                let own = layout.position(index);
                let at = if offset == [0; 3] { own } else { layout.wrapped(plus(own, offset)) };
                // Across a border that wraps, the next cell's column may not be the next.
                let left = if offset == [0; 3] {
                    layout.slab[2] as i64 - 1 - layout.within_slab(&own)[2]
                } else {
                    0
                };
                row = (
                    index..index + 1 + left.max(0) as usize,
                    frame.dice.row(site, at[0], at[1]),
                    at[2],
                );
            }
            let (dice, col) = (row.1, row.2 + (index - row.0.start) as i64);
            match gives {
                Drawn::Below(threshold) => out[lane] = dice.is_below(col, threshold).into(),
                Drawn::HighBits(bits) => out[lane] = dice.high_bits(col, bits),
                Drawn::Float => cast_slice_mut::<u8, f64>(out)[lane] = dice.draw(col),
            }
        }
    }
}
