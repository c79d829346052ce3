//! Interval arithmetic in the lanes: a steady upper bound on a byte that varies with time or luck.
//!
//! `any(fire and age > 2 in cross)` may change at any step, but never exceeds `any(fire in cross)`.
//! So only the cells beside a fire have to stay active.

use rustc_hash::FxHashMap;

use super::Code;
use super::instruction::{Instruction, Pair, Reg};
use crate::grid::Width;
use crate::program::Binary;
use crate::stack::deep;

/// By register.
#[derive(Default)]
pub(super) struct Ceilings(FxHashMap<Reg, Reg>);

impl Ceilings {
    /// What a byte is at most, at any time, until a cell that it reads changes.
    pub fn of(&mut self, code: &mut Code, byte: Reg) -> Reg {
        if !code.varies(byte) {
            return byte;
        } else if let Some(&known) = self.0.get(&byte) {
            return known;
        }
        let tight = deep(|| self.by_monotony(code, byte));
        let ceiling = tight.unwrap_or_else(|| code.int(code.bounds(byte).high));
        *self.0.entry(byte).or_insert(ceiling)
    }

    fn by_monotony(&mut self, code: &mut Code, byte: Reg) -> Option<Reg> {
        let is_byte = |code: &Code, reg: Reg| code.width(reg) == Width::U8;
        match code.slot(byte).instruction.clone() {
            Instruction::Pair(op @ (Pair::Min | Pair::Max), a, b) if is_byte(code, a) => {
                let (a, b) = (self.of(code, a), self.of(code, b));
                Some(if op == Pair::Min { code.min(a, b) } else { code.max(a, b) })
            }
            Instruction::Sum(terms) if terms.iter().all(|&term| is_byte(code, term)) => {
                let terms: Vec<Reg> = terms.into_iter().map(|term| self.of(code, term)).collect();
                code.sum(&terms).filter(|&sum| is_byte(code, sum))
            }
            Instruction::Within(number, range) => {
                let (low, high) = (code.bounds(number).low as u8, code.bounds(number).high as u8);
                let least = (low..=high).find(|&value| range.contains(value))?;
                let number = self.of(code, number);
                Some(code.compare_with(Binary::GreaterOrEqual, number, least.into()))
            }
            Instruction::Compare(op @ (Binary::Less | Binary::LessOrEqual), a, b) => {
                let a = if code.varies(a) && is_byte(code, a) {
                    code.int(code.bounds(a).low)
                } else {
                    a
                };
                match [a, b].map(|reg| code.varies(reg)) {
                    [false, false] => Some(code.compare(op, a, b)),
                    [false, true] if is_byte(code, b) => {
                        let b = self.of(code, b);
                        Some(code.compare(op, a, b))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
