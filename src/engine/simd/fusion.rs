//! Peephole fusion: a loop that uses a test of a byte makes that test itself. The loops wait for
//! memory and not for arithmetic, so a test is cheaper to repeat than to store.

use super::Code;
use super::instruction::{ByteRange, ByteTest, Instruction, Pair, Reg, Slot};
use crate::grid::Width;
use crate::program::Binary;

fn as_test(code: &Code, truth: Reg) -> ByteTest {
    code.as_within(truth).unwrap_or((truth, ByteRange { start: 1, span: 254 }))
}

fn opposite((byte, ByteRange { start, span }): ByteTest) -> ByteTest {
    (byte, ByteRange { start: start.wrapping_add(span).wrapping_add(1), span: 254 - span })
}

/// An instruction as it is run. The guards have been found by then, from its plain form.
pub(super) fn fused(code: &Code, reg: Reg) -> Slot {
    let (slot, test) = (code.slot(reg), |truth: Reg| as_test(code, truth));
    let joins_a_test = |operands: [Reg; 2]| {
        operands.iter().all(|&operand| code.is_truth(operand))
            && operands.iter().any(|&operand| code.as_within(operand).is_some())
    };
    let instruction = match slot.instruction {
        Instruction::Select(truth, a, b) if slot.width == Width::U8 => {
            Instruction::SelectWithin(test(truth), a, b)
        }
        Instruction::Pair(Pair::Min, a, b) if joins_a_test([a, b]) => {
            Instruction::Both([test(a), test(b)], true)
        }
        Instruction::Compare(Binary::Less, b, a) if joins_a_test([a, b]) => {
            Instruction::Both([test(a), opposite(test(b))], true)
        }
        Instruction::Pair(Pair::Max, a, b) if joins_a_test([a, b]) => {
            Instruction::Both([opposite(test(a)), opposite(test(b))], false)
        }
        ref other => other.clone(),
    };
    Slot { instruction, ..*slot }
}
