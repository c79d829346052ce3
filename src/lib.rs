//! An interpreter for a small declarative language of grid rules.

mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod engine;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub mod fuzzing;
mod grid;
mod input;
mod output;
mod plan;
mod program;
mod stack;
mod syntax;
