//! SIMD code: expressions and rules as straight-line SSA code over many cells at once.
//!
//! Each instruction is one tight loop over a batch of cells, so the cost of interpreting it is
//! shared by all of them: some 10 to 100 times the speed of bytecode. A batch is either a stretch of
//! memory, where a neighbour is the same plane a little further on, or a list of blocks or cells
//! whose values are gathered first. Interval analysis keeps each integer's lanes narrow.
//!
//! It applies to any phase or query with enough cells to repay its set-up. The code has no branches
//! and no errors. Beside each value it works out a *fallback mask*, which holds wherever the value
//! may be wrong, be it for an overflow, a missing cell or a construct with no SIMD form. Bytecode
//! evaluates those lanes again.

mod accumulator;
mod batch;
mod ceiling;
mod code;
mod formula;
mod fusion;
mod guards;
mod instruction;
mod loops;
mod lower;
mod positional;
mod schedule;

pub(super) use batch::{Batch, Frame};
pub(super) use code::Code;
pub(super) use instruction::Reg;
pub(super) use lower::{
    DerivedPlane, Lanes, Lowering, Movers, Needs, PassOutputs, Source, Term, Uniform,
};
pub(super) use schedule::{Results, Schedule};
