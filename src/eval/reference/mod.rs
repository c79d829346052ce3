//! The reference: the language manual as a tree-walking interpreter, for one cell after another.
//!
//! It is never tuned. Tests hold every other executor against it. In a run they only report that
//! something failed, and where; the reference then evaluates that again and words the error.

mod chosen;
mod comprehension;
mod delivery;
mod errors;
mod eval;
mod memo;
mod missing;
mod pass;
mod paths;
mod queries;
mod regions;
pub(crate) mod rule;
mod search;
mod turns;
mod walk;
mod way;

pub(crate) use delivery::delivered;
pub(crate) use errors::rule_label;
pub(crate) use eval::Eval;
pub(crate) use memo::Memo;
pub(crate) use pass::{Cells, Sent};
pub(crate) use way::{Goal, Leg};
