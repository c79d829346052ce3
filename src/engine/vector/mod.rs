//! Vector bytecode: expressions and rules as straight-line code over many cells at once.
//!
//! Each instruction is one tight loop over a batch of cells, so the cost of interpreting it is
//! shared by all of them. A batch is either a stretch of memory, where a neighbour is just the same
//! plane a little further on, or a list of blocks or cells whose values are gathered first.
//!
//! The code has no branches and no errors. Beside each value it works out a *doubt*: a truth that
//! holds wherever the value may be wrong, be it for an overflow, a missing cell or a construct with
//! no vector form. The reference settles those cells, so it alone decides what is an error.

mod code;
mod instruction;
mod loops;
mod lower;
mod positional;
mod schedule;

pub(super) use code::Code;
pub(super) use instruction::Reg;
pub(super) use lower::{
    Lanes, Lowering, Needs, PassOutputs, Recipe, Source, Supplier, Term, Uniform,
};
pub(super) use schedule::{Batch, Frame, Results, Schedule};
