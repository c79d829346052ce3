//! An accumulator machine, which takes a few dozen lanes at a time through a whole formula of floats.
//!
//! A loop for each operation would send every part of the formula through the cache. Here the
//! accumulator stays in vector registers, which is two to three times as fast. Each operation still
//! rounds by itself, as in the reference.

use bytemuck::cast_slice_mut;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8, mask64x8, u8x16};

use super::formula::{Formula, Operand, Operation};
use super::loops::Operands;

/// The lanes of the accumulator. They fill twelve of the sixteen registers of AVX2.
const TILE: usize = 48;
const VECTORS: usize = TILE / 8;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tile([f64; TILE]);

/// A link with the lanes of one batch.
struct Step<'a> {
    operation: Operation,
    /// The operand's lanes, and else its place among the kept tiles.
    lanes: Option<&'a [f64]>,
    place: usize,
    factor: f64,
    tests: &'a [u8],
}

/// Says whether all results surely are finite, which saves reading them again.
#[inline(never)]
pub(super) fn run(formula: &Formula, level: Level, out: &mut [u8], operands: &Operands) -> bool {
    let mut kept = Vec::with_capacity(formula.places + formula.links.len() / 2);
    kept.resize(formula.places, Tile([0.0; TILE]));
    let mut steps = Vec::with_capacity(formula.links.len());
    for link in &formula.links {
        let (lanes, place) = match link.operand {
            Some(Operand::Outer(reg)) if operands.code.is_fixed(reg) => {
                kept.push(Tile([operands.get(reg)[0]; TILE]));
                (None, kept.len() - 1)
            }
            Some(Operand::Outer(reg)) => (Some(operands.get(reg)), 0),
            Some(Operand::Kept(place)) => (None, place),
            None => (None, 0),
        };
        let (factor, tests) = match (link.operation, link.extra) {
            (Operation::AddScaled | Operation::SubtractScaled, Some(factor)) => {
                (operands.get(factor)[0], &[][..])
            }
            (_, test) => (0.0, test.map_or(&[][..], |test| operands.get(test))),
        };
        steps.push(Step { operation: link.operation, lanes, place, factor, tests });
    }
    dispatch!(level, simd => run_steps(simd, &steps, &mut kept, cast_slice_mut(out)))
}

#[inline(always)]
fn run_steps<S: Simd>(simd: S, steps: &[Step], kept: &mut [Tile], out: &mut [f64]) -> bool {
    // A batch has a block of lanes or more, so the last tile can overlap the one before.
    let (last, mut total) = (out.len().saturating_sub(TILE), f64x8::splat(simd, 0.0));
    for start in (0..out.len()).step_by(TILE) {
        let (start, mut accumulator) = (start.min(last), [f64x8::splat(simd, 0.0); VECTORS]);
        let mut steps = steps.iter();
        while let Some(step) = steps.next() {
            // A closure would not be compiled for this instruction set.
            macro_rules! update {
                (|$a:pat_param, $b:pat_param $(, $nth:ident)?| $new:expr) => {{
                    let operand = match step.lanes {
                        Some(lanes) => &lanes[start..start + TILE],
                        None => &kept[step.place].0,
                    };
                    for nth in 0..VECTORS {
                        let ($a, $b) = (accumulator[nth], vector(simd, operand, nth));
                        $(let $nth = nth;)?
                        accumulator[nth] = $new;
                    }
                }};
            }
            match step.operation {
                Operation::Load => update!(|_, b| b),
                Operation::Keep => store(&accumulator, &mut kept[step.place].0),
                Operation::Add => update!(|a, b| a + b),
                Operation::AddThree => {
                    let mut next = || {
                        &steps.next().and_then(|step| step.lanes).unwrap_or_default()
                            [start..start + TILE]
                    };
                    let (c, d) = (next(), next());
                    update!(|a, b, nth| a + b + vector(simd, c, nth) + vector(simd, d, nth));
                }
                Operation::Subtract => update!(|a, b| a - b),
                Operation::SubtractFrom => update!(|a, b| b - a),
                Operation::AddScaled => update!(|a, b| a + b * step.factor),
                Operation::SubtractScaled => update!(|a, b| a - b * step.factor),
                Operation::Multiply => update!(|a, b| a * b),
                Operation::Divide => update!(|a, b| a / b),
                Operation::DivideInto => update!(|a, b| b / a),
                Operation::Min => update!(|a, b| a.min(b)),
                Operation::Max => update!(|a, b| a.max(b)),
                // The product is 0 if both are finite, and else NaN.
                Operation::FiniteMin => update!(|a, b| a.min(b) + a * 0.0 * b),
                Operation::FiniteMax => update!(|a, b| a.max(b) + a * 0.0 * b),
                Operation::Abs => {
                    for a in &mut accumulator {
                        *a = a.abs();
                    }
                }
                Operation::Sqrt => {
                    for a in &mut accumulator {
                        *a = a.sqrt();
                    }
                }
                Operation::LoadIf | Operation::LoadUnless => {
                    let test = u8::from(step.operation == Operation::LoadIf);
                    let taken = equal_bits(simd, &step.tests[start..start + TILE], test);
                    if taken != 0 {
                        update!(|a, b, nth| mask64x8::from_bitmask(simd, taken >> (8 * nth))
                            .select(b, a));
                    }
                }
            }
        }
        store(&accumulator, &mut out[start..start + TILE]);
        let [a, b, c, d, e, f] = accumulator;
        total += (a + b) + (c + d) + (e + f);
    }
    total.reduce_sum().is_finite()
}

#[inline(always)]
fn vector<S: Simd>(simd: S, lanes: &[f64], nth: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &lanes[8 * nth..][..8])
}

/// A bit for each of a tile's truths that has this value.
#[inline(always)]
fn equal_bits<S: Simd>(simd: S, truths: &[u8], value: u8) -> u64 {
    let mut bits = 0;
    for nth in 0..TILE / 16 {
        let truths = u8x16::from_slice(simd, &truths[16 * nth..][..16]);
        bits |= truths.simd_eq(value).to_bitmask() << (16 * nth);
    }
    bits
}

#[inline(always)]
fn store<S: Simd>(vectors: &[f64x8<S>; VECTORS], lanes: &mut [f64]) {
    for nth in 0..VECTORS {
        vectors[nth].store_slice(&mut lanes[8 * nth..][..8]);
    }
}
