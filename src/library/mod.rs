//! The public API. Its types are its own, so that all behind them is free to change.

mod error;
mod grid;
mod options;
mod rules;
mod run;

pub use error::{Category, Diagnostic, Error, Position};
pub use grid::{Grid, Value};
pub use options::{Options, Plan};
pub use rules::{Input, Rules};
pub use run::{Cases, Run};
