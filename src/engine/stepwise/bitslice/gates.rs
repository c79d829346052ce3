//! Runs a circuit over slices of words, a chunk at a time and in SIMD code.

use std::ops::{BitAnd, BitOr, BitXor, Deref, DerefMut, Range};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::circuit::Circuit;
use super::logic::Gate;
use super::routine::{Operand, Routine, Step};
use crate::grid::Pos;

/// The words in a register: enough to hide the choice of gate, few enough for the first cache.
pub(super) const CHUNK: usize = 256;
/// The words in a line of the cache.
pub(super) const ALIGNMENT: usize = 8;

/// Words that start on a line of the cache.
pub(super) struct Words {
    all: Vec<u64>,
    used: Range<usize>,
}

impl Words {
    pub fn zeros(len: usize) -> Words {
        let all = vec![0; len + ALIGNMENT];
        let start = all.as_ptr().align_offset(8 * ALIGNMENT).min(ALIGNMENT);
        Words { all, used: start..start + len }
    }
}

impl Deref for Words {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.all[self.used.clone()]
    }
}

impl DerefMut for Words {
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.all[self.used.clone()]
    }
}

/// The registers to run a circuit in.
pub(super) struct Runner {
    level: Level,
    /// How many words apart the neighbours along each axis are.
    strides: [isize; 3],
    scratch: Words,
}

/// What the gates read and write for one chunk.
struct Bench<'b> {
    slices: &'b [&'b [u64]],
    registers: Vec<&'b mut [u64]>,
    strides: [isize; 3],
    start: usize,
}

impl Runner {
    pub fn new(circuit: &Circuit, level: Level, strides: [isize; 3]) -> Runner {
        let routines = circuit
            .stages
            .iter()
            .flat_map(|stage| [&stage.columns, &stage.next])
            .chain([&circuit.counters]);
        let registers =
            routines.fold(2, |most, routine| most.max(routine.registers - routine.outputs));
        let mut scratch = Words::zeros(registers * CHUNK);
        scratch[CHUNK..2 * CHUNK].fill(!0);
        Runner { level, strides, scratch }
    }

    /// Works out these words of a routine's outputs. They are a whole number of chunks.
    pub fn run(
        &mut self,
        routine: &Routine,
        slices: &[&[u64]],
        next: &mut [Words],
        words: Range<usize>,
    ) {
        let next = next[..routine.outputs].iter_mut();
        let mut outputs: Vec<_> =
            next.map(|next| next[words.clone()].chunks_exact_mut(CHUNK)).collect();
        let registers = outputs.iter().map(|_| Default::default());
        let registers = registers.chain(self.scratch.chunks_exact_mut(CHUNK)).collect();
        let mut bench = Bench { slices, registers, strides: self.strides, start: 0 };
        dispatch!(self.level, simd => {
            for start in words.step_by(CHUNK) {
                bench.start = start;
                for (register, chunks) in bench.registers.iter_mut().zip(&mut outputs) {
                    *register = chunks.next().unwrap_or_default();
                }
                for step in &routine.steps {
                    bench.make(simd, step);
                }
            }
        });
    }
}

/// The sum of three bits, lowest bit first.
#[inline(always)]
fn add<V>(a: V, b: V, c: V) -> (V, V)
where
    V: Copy + BitAnd<Output = V> + BitOr<Output = V> + BitXor<Output = V>,
{
    (a ^ b ^ c, (a & b) | (c & (a | b)))
}

/// The `O` lowest bits of the sum of up to eight bits. The compiler drops the work on zeros.
#[inline(always)]
fn sum<S: Simd, const I: usize, const O: usize>(simd: S, bits: [S::u64s; I]) -> [S::u64s; O] {
    let mut all = [S::u64s::splat(simd, 0); 8];
    all[..I].copy_from_slice(&bits);
    let [a, b, c, d, e, f, g, h] = all;
    let (ones, first) = add(a, b, c);
    let (ones, second) = add(ones, d, e);
    let (ones, third) = add(ones, f, g);
    let (twos, fours) = add(first, second, third);
    let (to_twos, mut lowest) = (ones & h, [ones; O]);
    let to_fours = twos & to_twos;
    lowest.copy_from_slice(&[ones ^ h, twos ^ to_twos, fours ^ to_fours, fours & to_fours][..O]);
    lowest
}

impl Bench<'_> {
    #[inline(always)]
    fn make<S: Simd>(&mut self, simd: S, step: &Step) {
        macro_rules! gate {
            ([$($input:ident),*] => $output:expr) => {
                self.apply(simd, step, #[inline(always)] |[$($input),*]| [$output])
            };
            (sum of $inputs:literal in $outputs:literal) => {
                self.apply(simd, step, #[inline(always)] |bits| sum::<S, $inputs, $outputs>(simd, bits))
            };
        }
        match (step.gate, step.inputs.len(), step.outputs.len()) {
            (Gate::Copy, ..) => gate!([a] => a),
            (Gate::Not, ..) => gate!([a] => !a),
            (Gate::And, ..) => gate!([a, b] => a & b),
            (Gate::Or, ..) => gate!([a, b] => a | b),
            (Gate::AndNot, ..) => gate!([a, b] => a & !b),
            (Gate::OrNot, ..) => gate!([a, b] => a | !b),
            (Gate::Choose, ..) => gate!([a, b, c] => (a & b) | (!a & c)),
            (Gate::Sum, 2, _) => gate!(sum of 2 in 2),
            (Gate::Sum, 3, _) => gate!(sum of 3 in 2),
            (Gate::Sum, 4, _) => gate!(sum of 4 in 3),
            (Gate::Sum, 5, _) => gate!(sum of 5 in 3),
            (Gate::Sum, 6, _) => gate!(sum of 6 in 3),
            (Gate::Sum, 7, _) => gate!(sum of 7 in 3),
            (Gate::Sum, _, 3) => gate!(sum of 8 in 3),
            (Gate::Sum, ..) => gate!(sum of 8 in 4),
        }
    }

    #[inline(always)]
    fn shift(&self, offset: Pos) -> isize {
        let [a, b, c] = self.strides;
        offset[0] as isize * a + offset[1] as isize * b + offset[2] as isize * c
    }

    #[inline(always)]
    fn apply<S: Simd, const I: usize, const O: usize>(
        &mut self,
        simd: S,
        step: &Step,
        gate: impl Fn([S::u64s; I]) -> [S::u64s; O],
    ) {
        let mut taken: [&mut [u64]; O] =
            std::array::from_fn(|n| std::mem::take(&mut self.registers[step.outputs[n]]));
        let mut outputs = taken.each_mut().map(|words| whole_mut(words));
        let mut inputs = [&[0; CHUNK]; I];
        for (input, operand) in inputs.iter_mut().zip(&step.inputs) {
            let words = match *operand {
                Operand::Register(register) => &self.registers[register][..],
                Operand::Slice(slice, offset) => {
                    &self.slices[slice][self.start.wrapping_add_signed(self.shift(offset))..]
                }
            };
            *input = words.first_chunk().expect("a slice has a margin as wide as the reach");
        }
        let lanes = S::u64s::LEN;
        for at in (0..CHUNK / lanes).map(|vector| vector * lanes) {
            let mut values = [S::u64s::splat(simd, 0); I];
            for (value, input) in values.iter_mut().zip(&inputs) {
                *value = S::u64s::from_slice(simd, &input[at..at + lanes]);
            }
            for (output, value) in outputs.iter_mut().zip(&gate(values)) {
                value.store_slice(&mut output[at..at + lanes]);
            }
        }
        for (words, &register) in taken.into_iter().zip(&step.outputs) {
            self.registers[register] = words;
        }
    }
}

#[inline(always)]
fn whole_mut(words: &mut [u64]) -> &mut [u64; CHUNK] {
    words.first_chunk_mut().expect("a gate's outputs are different registers")
}
