//! Interval arithmetic in the lanes: a steady upper bound on a byte that varies with time or luck.
//!
//! `any(fire and age > 2 in cross)` may change at any step, but never exceeds `any(fire in cross)`.
//! So only the cells beside a fire have to stay active.

use rustc_hash::FxHashMap;

use super::Code;
use super::instruction::{Drawn, Instruction, Pair, Reg};
use crate::grid::Width;
use crate::program::Binary;
use crate::stack::deep;

/// By register: a byte's ceiling, or the lanes in which a float may be other than 0.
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
                let a = floor(code, a).unwrap_or(a);
                match [a, b].map(|reg| code.varies(reg)) {
                    [false, false] => Some(code.compare(op, a, b)),
                    [false, true] if is_byte(code, b) => {
                        let b = self.of(code, b);
                        Some(code.compare(op, a, b))
                    }
                    [false, true] if op == Binary::Less && float_in(code, a)? >= 0.0 => {
                        Some(self.may_be_nonzero(code, b))
                    }
                    [true, false] if op == Binary::Less && float_in(code, b)? <= 0.0 => {
                        Some(self.may_be_nonzero(code, a))
                    }
                    _ => None,
                }
            }
            Instruction::NotFinite(float) => Some(self.may_be_nonzero(code, float)),
            _ => None,
        }
    }

    /// The lanes in which a float may ever be other than 0, or be no number.
    fn may_be_nonzero(&mut self, code: &mut Code, float: Reg) -> Reg {
        if let Some(&known) = self.0.get(&float) {
            return known;
        }
        let lanes = deep(|| match code.slot(float).instruction {
            _ if let Some(constant) = float_in(code, float) => code.int((constant != 0.0).into()),
            _ if !code.varies(float) => {
                let zero = code.float(0.0);
                code.compare(Binary::NotEqual, float, zero)
            }
            Instruction::Pair(Pair::Multiply, a, b) => {
                let [a, b] = [(a, b), (b, a)].map(|(factor, other)| {
                    let causes = [self.may_be_nonzero(code, factor), may_be_improper(code, other)];
                    code.any(causes)
                });
                code.and(a, b)
            }
            Instruction::Pair(Pair::Divide, a, b) if !code.varies(b) => {
                let [a, divides] = [a, b].map(|operand| self.may_be_nonzero(code, operand));
                let causes = [a, code.not(divides), may_be_improper(code, b)];
                code.any(causes)
            }
            Instruction::Select(test, a, b) if !code.varies(test) => {
                let [a, b] = [a, b].map(|arm| self.may_be_nonzero(code, arm));
                code.select(test, a, b)
            }
            _ => Code::TRUE,
        });
        *self.0.entry(float).or_insert(lanes)
    }
}

/// The lanes in which a float may ever be infinite, or no number.
fn may_be_improper(code: &mut Code, float: Reg) -> Reg {
    match code.is_fixed(float) {
        true => code.int((!code.bounds(float).is_finite()).into()),
        false if code.varies(float) => Code::TRUE,
        false => code.test(Instruction::NotFinite(float)),
    }
}

fn float_in(code: &Code, constant: Reg) -> Option<f64> {
    let bits = code.constant_bits(constant).filter(|_| code.width(constant) == Width::F64)?;
    Some(f64::from_bits(bits as u64))
}

/// What a value that varies is at least.
fn floor(code: &mut Code, reg: Reg) -> Option<Reg> {
    match code.slot(reg).instruction {
        _ if !code.varies(reg) => None,
        Instruction::Draw { gives: Drawn::Float, .. } => Some(code.float(0.0)),
        _ => (code.width(reg) == Width::U8).then(|| code.int(code.bounds(reg).low)),
    }
}
