//! An interpreter for a small declarative language of grid rules.

mod diagnostic;
mod grid;
mod program;
mod stack;
