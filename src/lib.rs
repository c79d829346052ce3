//! An interpreter for a small declarative language of grid rules.

mod check;
mod diagnostic;
mod grid;
mod input;
mod program;
mod stack;
