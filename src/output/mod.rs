//! Turns what a run gives into text, grid files and pictures.

#[cfg(feature = "cli")]
pub(crate) mod files;
#[cfg(feature = "tools")]
mod gaps;
#[cfg(feature = "tools")]
pub(crate) mod picture;
mod print;
mod readouts;

pub(crate) use print::{KeptText, TextPrinter, Unprinted};
pub(crate) use readouts::{Readouts, add_counts};
