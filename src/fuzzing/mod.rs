//! What the targets in `tests/fuzz` call. Each takes any bytes, and panics only on a fault of ours.

mod input;
#[cfg(test)]
mod mutations;
mod rules;

pub use input::{grid_file, text_input};
pub use rules::rule_file;
