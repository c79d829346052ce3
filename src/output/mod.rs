//! Turns what a run gives into text, grid files and pictures.

mod print;

pub(crate) use print::TextPrinter;
