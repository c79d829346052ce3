//! The loop of each instruction, written so that the compiler makes SIMD code of it.

use std::hint::select_unpredictable;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Level;

use super::instruction::{ByteRange, ByteTerm, FAILED, Instruction, Pair, Reg, Slot};
use super::positional::{are_few, coordinates, draw, draw_at_cells, either_draw};
use super::{Batch, Code, Frame, accumulator};
use crate::eval::arithmetic;
use crate::grid::{BLOCK, Column, Lane, Width, ones, translate, vectorized, with_cells, with_lane};
use crate::program::{Binary, Unary};

#[derive(Clone, Copy, Debug)]
pub(super) enum Home {
    Unused,
    /// A place in the workspace, in bytes.
    Register(usize),
    /// The source itself, so far along.
    View(usize, isize),
    /// One of the caller's own slices.
    Target(usize),
}

/// All that an instruction may read: the sources, and the workspace on both sides of its own place.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub code: &'a Code,
    pub homes: &'a [Home],
    pub sources: &'a [&'a [u8]],
    pub targets: &'a [&'a mut [u8]],
    pub first: usize,
    pub lanes: usize,
    pub below: &'a [u8],
    pub above: &'a [u8],
    pub above_starts: usize,
}

impl<'a> Operands<'a> {
    #[inline(always)]
    fn sized(&self, reg: Reg, size: usize) -> &'a [u8] {
        let from_start = match self.homes[reg.0 as usize] {
            Home::View(source, shift) => {
                &self.sources[source][self.first.wrapping_add_signed(shift) * size..]
            }
            Home::Register(start) if start >= self.above_starts => {
                &self.above[start - self.above_starts..]
            }
            Home::Register(start) => &self.below[start..],
            Home::Target(target) => self.targets[target],
            Home::Unused => &[],
        };
        &from_start[..self.lanes * size]
    }

    #[inline]
    pub fn bytes(&self, reg: Reg) -> &'a [u8] {
        self.sized(reg, self.code.width(reg).bytes())
    }

    #[inline(always)]
    pub fn get<T: Lane>(&self, reg: Reg) -> &'a [T] {
        cast_slice(self.sized(reg, size_of::<T>()))
    }

    #[inline(always)]
    fn each<const N: usize, T: Lane>(&self, regs: &[Reg]) -> [&'a [T]; N] {
        let mut all: [&[T]; N] = [&[]; N];
        for (lanes, &reg) in all.iter_mut().zip(regs) {
            *lanes = self.get(reg);
        }
        all
    }
}

/// Sets each lane of `out` from the same lane of each input.
///
/// It has plain loops only: an iterator's `fold` may not be inlined, and is then scalar code.
#[inline(always)]
#[expect(
    clippy::needless_range_loop,
    reason = "indices let the compiler drop every check of bounds"
)]
fn map<const N: usize, A: Lane, T: Lane>(
    level: Level,
    out: &mut [u8],
    mut inputs: [&[A]; N],
    f: impl Fn([A; N]) -> T,
) {
    let out: &mut [T] = cast_slice_mut(out);
    vectorized(
        level,
        #[inline(always)]
        move || {
            for n in 0..N {
                inputs[n] = &inputs[n][..out.len()];
            }
            for lane in 0..out.len() {
                let mut values = [A::default(); N];
                for n in 0..N {
                    values[n] = inputs[n][lane];
                }
                out[lane] = f(values);
            }
        },
    );
}

/// The terms of some values, added from the left.
#[inline(always)]
fn total<const N: usize, T: Lane>(values: [T; N], term: impl Fn(T) -> T) -> T {
    let mut total = term(values[0]);
    for &value in &values[1..] {
        total = total.plus(term(value));
    }
    total
}

/// `finite` is a float that is known to be so in every lane of the batch.
#[inline(always)]
pub(super) fn execute(
    slot: &Slot,
    out: &mut [u8],
    operands: &Operands,
    (frame, batch): (&Frame, &Batch),
    live: &[u64],
    finite: &mut Option<Reg>,
) {
    let (level, width_of) = (frame.level, |reg: &Reg| operands.code.width(*reg));
    match &slot.instruction {
        Instruction::Constant(_) | Instruction::Uniform(_) => {}
        Instruction::Load(source, shift) => {
            with_lane!(slot.width, T => gather::<T>(level, cast_slice_mut(out), cast_slice(frame.sources[*source]), batch, *shift));
        }
        Instruction::Coordinate(axis) => {
            with_lane!(slot.width, T => coordinates::<T>(cast_slice_mut(out), *axis, frame, batch))
        }
        &Instruction::Draw { site, offset, gives } => {
            match matches!(batch, Batch::Cells(_)) || are_few(live, frame) {
                true => draw_at_cells(out, (site, offset, gives), frame, batch, live),
                false => draw(out, site, offset, gives, frame, batch),
            }
        }
        &Instruction::EitherDraw { test, offset, sites } => {
            either_draw(out, operands.get(test), offset, sites, frame, batch)
        }
        Instruction::Cast(a) if width_of(a) == Width::F64 => {
            with_lane!(slot.width, T => map(level, out, [operands.get(*a)], |[a]| T::from_int(whole(a))))
        }
        Instruction::Cast(a) => {
            with_lane!(width_of(a), A => cast::<A>(level, out, slot.width, operands.get(*a)))
        }
        Instruction::Pair(op, a, b) => {
            with_lane!(slot.width, T => pair::<T>(level, out, *op, [operands.get(*a), operands.get(*b)]))
        }
        Instruction::ShiftRight(a, by) => {
            with_lane!(slot.width, T => shift::<T>(level, out, operands.get(*a), *by))
        }
        &Instruction::MultiplyHigh(a, factor, by) if slot.width == Width::I16 => {
            let factor = factor as u16;
            map(level, out, [operands.get::<u16>(a)], move |[a]| {
                ((u32::from(a) * u32::from(factor)) >> 16) as u16 >> (by % 16)
            });
        }
        &Instruction::MultiplyHigh(a, factor, by) => {
            map(level, out, [operands.get::<i32>(a)], move |[a]| {
                (((u64::from(a as u32) * u64::from(factor)) >> 32) as u32 >> (by % 32)) as i32
            });
        }
        Instruction::Compare(op, a, b) => {
            with_lane!(width_of(a), T => compare::<T>(level, out, *op, [operands.get(*a), operands.get(*b)]))
        }
        &Instruction::Within(a, ByteRange { start, span: 0 }) => {
            map(level, out, [operands.get::<u8>(a)], move |[a]| u8::from(a == start))
        }
        &Instruction::Within(a, range) => {
            map(level, out, [operands.get::<u8>(a)], move |[a]| u8::from(range.contains(a)))
        }
        Instruction::NotFinite(a) if *finite == Some(*a) => out.fill(0),
        Instruction::NotFinite(a) => not_finite(level, out, operands.get(*a)),
        &Instruction::Both([(a, first), (b, second)], gives) => {
            map(level, out, [operands.get::<u8>(a), operands.get(b)], move |[a, b]| {
                u8::from((first.contains(a) & second.contains(b)) == gives)
            });
        }
        &Instruction::SelectWithin((byte, range), a, b) if operands.code.is_fixed(a) => {
            let a = operands.get::<u8>(a)[0];
            map(level, out, [operands.get(byte), operands.get(b)], move |[byte, b]| {
                select_unpredictable(range.contains(byte), a, b)
            });
        }
        &Instruction::SelectWithin((byte, range), a, b) => {
            map(level, out, operands.each::<3, u8>(&[byte, a, b]), move |[byte, a, b]| {
                select_unpredictable(range.contains(byte), a, b)
            });
        }
        Instruction::Select(test, a, b) => {
            with_lane!(slot.width, T => select::<T>(level, cast_slice_mut(out), operands.get(*test), operands.get(*a), operands.get(*b)));
        }
        Instruction::Sum(terms) => with_lane!(slot.width, T => match terms.len() {
            2 => sum::<2, T>(level, out, terms, operands),
            3 => sum::<3, T>(level, out, terms, operands),
            4 => sum::<4, T>(level, out, terms, operands),
            _ => sum::<8, T>(level, out, terms, operands),
        }),
        Instruction::Extreme(op, values) => {
            with_lane!(slot.width, T => extreme::<T>(level, out, *op, operands.each(values)))
        }
        Instruction::Tally(bytes, term) => match bytes.len() {
            2 => tally::<2>(level, out, bytes, *term, operands),
            3 => tally::<3>(level, out, bytes, *term, operands),
            4 => tally::<4>(level, out, bytes, *term, operands),
            _ => tally::<8>(level, out, bytes, *term, operands),
        },
        Instruction::Formula(formula) => {
            *finite = accumulator::run(formula, level, out, operands).then_some(formula.root)
        }
        Instruction::Table(index, table) => {
            look_up(out, &operands.code.tables[*table], *index, operands)
        }
        Instruction::Function(op, a) => function(level, out, *op, operands.get(*a), live),
        &Instruction::Checked(op, a, b) if slot.width == Width::F64 => {
            let on_floats = |a, b| arithmetic::on_floats(op, a, b).unwrap_or(f64::NAN);
            lane_by_lane(out, [operands.get(a), operands.get(b)], live, on_floats);
        }
        &Instruction::Checked(op, a, b) => {
            lane_by_lane(out, [operands.get(a), operands.get(b)], live, |a: i64, b| match (a, b) {
                (FAILED, _) | (_, FAILED) => FAILED,
                _ => arithmetic::on_integers(op, a, b).unwrap_or(FAILED),
            });
        }
    }
}

/// A float with no fraction, below 2^51, as an integer. Before AVX-512, `as` has no vector form.
#[inline(always)]
fn whole(x: f64) -> i64 {
    const SHIFTER: f64 = (3_i64 << 51) as f64;
    (x + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits()).cast_signed()
}

/// Sets the live lanes. A run of equal operands, as from a value of the whole grid, costs one call.
#[inline(never)]
fn lane_by_lane<T: Lane>(out: &mut [u8], [a, b]: [&[T]; 2], live: &[u64], f: impl Fn(T, T) -> T) {
    let (out, mut last): (&mut [T], _) = (cast_slice_mut(out), None);
    for (word, &bits) in live.iter().enumerate() {
        for lane in ones(bits).map(|bit| word * BLOCK + bit) {
            let operands = (a[lane], b[lane]);
            out[lane] = match last {
                Some((known, result)) if known == operands => result,
                _ => last.insert((operands, f(operands.0, operands.1))).1,
            };
        }
    }
}

#[inline(never)]
fn gather<T: Lane>(level: Level, out: &mut [T], source: &[T], batch: &Batch, shift: isize) {
    match *batch {
        Batch::Span(_) => {}
        Batch::Blocks(blocks) => vectorized(
            level,
            #[inline(always)]
            move || {
                for (out, &block) in out.as_chunks_mut::<BLOCK>().0.iter_mut().zip(blocks) {
                    out.copy_from_slice(
                        &source[(block as usize * BLOCK).wrapping_add_signed(shift)..][..BLOCK],
                    );
                }
            },
        ),
        Batch::Cells(cells) => {
            // In fours, since the loop's own count and test would be half of the work.
            let ((fours, rest), read) = (cells.as_chunks::<4>(), |cell: u32| {
                source[(cell as usize).wrapping_add_signed(shift)]
            });
            for (out, &[a, b, c, d]) in out.as_chunks_mut::<4>().0.iter_mut().zip(fours) {
                *out = [read(a), read(b), read(c), read(d)];
            }
            for (out, &cell) in out[4 * fours.len()..].iter_mut().zip(rest) {
                *out = read(cell);
            }
        }
    }
}

#[inline(never)]
fn cast<A: Lane>(level: Level, out: &mut [u8], to: Width, a: &[A]) {
    with_lane!(to, T => map(level, out, [a], |[a]| T::from_int(a.int())));
}

#[inline(never)]
fn pair<T: Lane>(level: Level, out: &mut [u8], op: Pair, inputs: [&[T]; 2]) {
    match op {
        Pair::Add => map(level, out, inputs, |[a, b]| a.plus(b)),
        Pair::Subtract => map(level, out, inputs, |[a, b]| a.minus(b)),
        Pair::Multiply => map(level, out, inputs, |[a, b]| a.times(b)),
        Pair::Min => map(level, out, inputs, |[a, b]| a.least(b)),
        Pair::Max => map(level, out, inputs, |[a, b]| a.greatest(b)),
        Pair::Mask => map(level, out, inputs, |[a, b]| a.masked(b)),
        Pair::Or => map(level, out, inputs, |[a, b]| T::from_int(a.int() | b.int())),
        Pair::Xor => map(level, out, inputs, |[a, b]| T::from_int(a.int() ^ b.int())),
        Pair::Divide | Pair::FiniteMin | Pair::FiniteMax => {
            unreachable!("only a formula has these")
        }
    }
}

#[inline(never)]
fn extreme<T: Lane>(level: Level, out: &mut [u8], op: Pair, inputs: [&[T]; 4]) {
    match op {
        Pair::Min => map(level, out, inputs, |[a, b, c, d]| a.least(b).least(c.least(d))),
        _ => map(level, out, inputs, |[a, b, c, d]| a.greatest(b).greatest(c.greatest(d))),
    }
}

#[inline(never)]
fn shift<T: Lane>(level: Level, out: &mut [u8], a: &[T], by: u32) {
    map(level, out, [a], move |[a]| a.shifted_right(by));
}

#[inline(never)]
fn compare<T: Lane>(level: Level, out: &mut [u8], op: Binary, inputs: [&[T]; 2]) {
    match op {
        Binary::Equal => map(level, out, inputs, |[a, b]| u8::from(a == b)),
        Binary::NotEqual => map(level, out, inputs, |[a, b]| u8::from(a != b)),
        Binary::Less => map(level, out, inputs, |[a, b]| u8::from(a < b)),
        _ => map(level, out, inputs, |[a, b]| u8::from(a <= b)),
    }
}

#[inline(never)]
fn select<T: Lane>(level: Level, out: &mut [T], tests: &[u8], a: &[T], b: &[T]) {
    vectorized(
        level,
        #[inline(always)]
        move || {
            for ((out, &test), (&a, &b)) in out.iter_mut().zip(tests).zip(a.iter().zip(b)) {
                *out = T::blended(test, a, b);
            }
        },
    );
}

#[inline(never)]
fn sum<const N: usize, T: Lane>(level: Level, out: &mut [u8], terms: &[Reg], operands: &Operands) {
    let inputs = operands.each::<N, T>(terms);
    map(
        level,
        out,
        inputs,
        #[inline(always)]
        |terms| total(terms, |term| term),
    );
}

#[inline(never)]
fn tally<const N: usize>(
    level: Level,
    out: &mut [u8],
    bytes: &[Reg],
    term: ByteTerm,
    operands: &Operands,
) {
    let inputs = operands.each::<N, u8>(bytes);
    match term {
        ByteTerm::Within(range) if range.span == 0 => map(
            level,
            out,
            inputs,
            #[inline(always)]
            move |bytes| total(bytes, |byte| (byte == range.start).into()),
        ),
        ByteTerm::Within(range) => map(
            level,
            out,
            inputs,
            #[inline(always)]
            move |bytes| total(bytes, |byte| range.contains(byte).into()),
        ),
        ByteTerm::ShiftedRight(by) => map(
            level,
            out,
            inputs,
            #[inline(always)]
            move |bytes| total(bytes, |byte| byte.shifted_right(by)),
        ),
    }
}

/// Nearly always all are finite, and that is quicker to find than a byte for each.
#[inline(never)]
fn not_finite(level: Level, out: &mut [u8], floats: &[f64]) {
    let marks = vectorized(
        level,
        #[inline(always)]
        || floats.iter().fold(0, |marks, x| marks | (x * 0.0).to_bits()),
    );
    match f64::from_bits(marks) == 0.0 {
        true => out.fill(0),
        false => map(level, out, [floats], |[x]| u8::from(!x.is_finite())),
    }
}

#[inline(never)]
fn look_up(out: &mut [u8], table: &Column, index: Reg, operands: &Operands) {
    match (operands.code.width(index), table) {
        (Width::U8, Column::U8(entries)) if let Some(entries) = entries.first_chunk() => {
            return translate(entries, operands.get(index), out);
        }
        (Width::U8, _) => {
            return with_cells!(table, entries => {
                // In eights, since the loop's own count and test would be half of the work.
                let (entries, indices) = (&entries[..256], operands.get::<u8>(index).as_chunks::<8>().0);
                for (out, indices) in cast_slice_mut(out).as_chunks_mut::<8>().0.iter_mut().zip(indices) {
                    for (out, &index) in out.iter_mut().zip(indices) {
                        *out = entries[usize::from(index)];
                    }
                }
            });
        }
        _ => {}
    }
    with_cells!(table, entries => {
        for (out, &index) in cast_slice_mut(out).iter_mut().zip(operands.get::<i64>(index)) {
            *out = entries[(index as usize).min(entries.len() - 1)];
        }
    });
}

#[inline(never)]
fn function(level: Level, out: &mut [u8], op: Unary, a: &[f64], live: &[u64]) {
    match op {
        Unary::Floor => map(level, out, [a], |[a]| a.floor()),
        Unary::Ceil => map(level, out, [a], |[a]| a.ceil()),
        Unary::Round => map(level, out, [a], |[a]| a.round()),
        _ => {
            lane_by_lane(out, [a, a], live, |a, _| arithmetic::of_float(op, a).unwrap_or(f64::NAN))
        }
    }
}
