//! Turns what a run gives into text, grid files and pictures.

mod census;
#[cfg(feature = "cli")]
pub(crate) mod files;
#[cfg(feature = "cli")]
mod gaps;
#[cfg(feature = "cli")]
pub(crate) mod picture;
mod print;

pub(crate) use census::add_counts;
pub(crate) use print::{KeptText, TextPrinter, Unprinted};
