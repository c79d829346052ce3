//! The cost model. Every cost is an estimate in nanoseconds, made from counts and never from a
//! clock, so a run makes the same choices each time.

use crate::eval::PassReport;
use crate::plan::Method;

pub(super) type Cost = u64;

/// What one change of a cell leads to: in the automaton, and in SIMD code on a frontier.
pub(super) const CHANGE_IN_AUTOMATON: Cost = 12;
pub(super) const CHANGE_IN_SIMD: Cost = 60;
pub(super) const MOVER: Cost = 6;
/// SIMD code on whole blocks does about so many cells in a nanosecond, for simple rules.
pub(super) const SIMD_CELLS_PER_NS: u64 = 3;
pub(super) const CYCLES_PER_NS: u64 = 3;
const NS_PER_INSTRUCTION: u64 = 1;

/// What bytecode takes for so many cells, given a routine's count of instructions.
#[inline]
pub(super) fn of_bytecode(cells: u64, instructions: u64) -> Cost {
    cells.saturating_mul(8 + instructions * NS_PER_INSTRUCTION)
}

/// One pass by SIMD code or bytecode.
#[derive(Clone, Copy)]
pub(super) struct Made {
    pub report: PassReport,
    pub method: Method,
    /// The cells that were evaluated, and about how many changed or must be visited again.
    pub cells: u64,
    pub busy_cells: u64,
    pub cost: Cost,
}

/// Decides when to change executors, as in the ski-rental problem: once staying has cost as much
/// more than the rival as changing would. The estimates may be wrong, so each return to an
/// executor doubles that price, which is exponential back-off.
#[derive(Default)]
pub(super) struct Regret {
    lost: Cost,
    handovers: u32,
}

impl Regret {
    pub fn patience(&self) -> u64 {
        1 << (self.handovers / 2).min(40)
    }

    /// Notes what some passes took, and what the rival would have. Says whether to hand over.
    #[inline]
    pub fn add(&mut self, spent: Cost, rival: Cost, handover: Cost) -> bool {
        if spent <= rival {
            self.lost = self.lost.saturating_sub(rival - spent);
            return false;
        }
        let price = handover.saturating_mul(self.patience());
        // One dear pass says little of the next ones.
        self.lost += (spent - rival).min(1 + price / 4);
        self.lost > price
    }

    pub fn hand_over(&mut self) {
        (self.lost, self.handovers) = (0, self.handovers.saturating_add(1));
    }
}
