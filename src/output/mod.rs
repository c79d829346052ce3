//! Turns what a run gives into text, grid files and pictures.

#[cfg(feature = "cli")]
pub(crate) mod files;
mod print;

pub(crate) use print::{KeptText, TextPrinter};
