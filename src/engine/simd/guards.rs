//! Predication: for each value, some masks outside which nothing uses it.
//!
//! Straight-line code computes both arms of every `if` and every rule's effects in all lanes. One
//! backward pass of demand analysis finds what the selects and `and`s then throw away. A costly
//! instruction computes only its live lanes, and a batch skips what has none.

use super::Code;
use super::instruction::{Instruction, Pair, Reg};
use crate::program::Binary;

/// Only the innermost are kept.
const MOST_GUARDS: usize = 6;

/// A mask, and whether a value is used where that is set or where it is clear.
pub(super) type Guard = (Reg, bool);

/// If an instruction gives 0 wherever one operand is 0: that operand, and the other.
fn as_conjunction(code: &Code, reg: Reg) -> Option<(Reg, Reg)> {
    match code.slot(reg).instruction {
        Instruction::Pair(Pair::Min, a, b) | Instruction::Compare(Binary::Less, b, a) => {
            (code.is_truth(a) && code.is_truth(b)).then_some((a, b))
        }
        _ => None,
    }
}

/// Adds a guard, and those that it implies.
fn guarded(code: &Code, guards: &[Guard], more: Guard) -> Vec<Guard> {
    let (mut all, mut open) = (guards.to_vec(), vec![more]);
    while let Some(guard @ (mask, is_set)) = open.pop().filter(|_| all.len() < 3 * MOST_GUARDS) {
        all.push(guard);
        if let Some((a, b)) = as_conjunction(code, mask).filter(|_| is_set) {
            let is_and = matches!(code.slot(mask).instruction, Instruction::Pair(..));
            open.extend([(a, true)].into_iter().chain(is_and.then_some((b, true))));
        }
    }
    all.retain(|guard| !code.is_fixed(guard.0));
    all.sort_unstable();
    all.dedup();
    all.split_off(all.len().saturating_sub(2 * MOST_GUARDS))
}

/// By instruction: its guards, each computed before it, or `None` if it is dead.
pub(super) fn guards(code: &Code, outputs: impl Iterator<Item = Reg>) -> Vec<Option<Vec<Guard>>> {
    let mut demands: Vec<Option<Vec<Guard>>> = vec![None; code.len()];
    outputs.for_each(|output| demands[output.0 as usize] = Some(Vec::new()));
    for reg in (0..code.len() as u32).rev().map(Reg) {
        let Some(mut own) = demands[reg.0 as usize].take() else { continue };
        own.retain(|guard| guard.0 < reg);
        let under = |guard| guarded(code, &own, guard);
        let uses = match (&code.slot(reg).instruction, as_conjunction(code, reg)) {
            (&Instruction::Select(test, a, b), _) => {
                vec![(test, own.clone()), (a, under((test, true))), (b, under((test, false)))]
            }
            (_, Some((a, b))) => vec![(a, own.clone()), (b, under((a, true)))],
            (other, None) => other.operands().into_iter().map(|part| (part, own.clone())).collect(),
        };
        for (operand, guards) in uses {
            match &mut demands[operand.0 as usize] {
                Some(others) => others.retain(|guard| guards.contains(guard)),
                none => *none = Some(guards),
            }
        }
        demands[reg.0 as usize] = Some(own.split_off(own.len().saturating_sub(MOST_GUARDS)));
    }
    demands
}
