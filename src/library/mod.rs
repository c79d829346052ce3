//! The public API, which the command also runs on. Its public types are its own, so that all behind
//! them is free to change. What only the command needs is `pub(crate)`.

mod cases;
mod error;
mod grid;
mod options;
mod rules;
mod run;
#[cfg(feature = "tools")]
mod timeline;

pub use cases::{Cases, Input};
pub use error::{Category, Diagnostic, Error, Position};
pub use grid::{Grid, Value};
pub use options::{Options, Plan};
pub use rules::Rules;
pub use run::Run;

pub(crate) use crate::engine::{FastPaths, Monitor, Printer, Purpose, Stage, Stats, World};
#[cfg(feature = "playground")]
pub(crate) use error::without_flags;
#[cfg(feature = "tools")]
pub(crate) use timeline::{LastChange, Timeline};
