//! An interpreter for a small declarative language of grid rules.

mod check;
mod diagnostic;
mod grid;
mod program;
mod stack;
