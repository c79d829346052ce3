//! The reference plan: the language manual, written as code. It walks the expression for each
//! cell, and is never tuned.
//!
//! The other plans must agree with it. They also lean on it for any cell that their vector code is
//! not sure of, and so every run error is worded here.

pub(crate) mod arithmetic;
mod errors;
mod eval;
mod exact_sum;
pub(crate) mod fold;
mod memo;
mod missing;
mod pass;
mod paths;
mod queries;
mod regions;
pub(crate) mod rule;
pub(crate) mod shape;
mod walk;

pub(crate) use errors::rule_label;
pub(crate) use eval::{Eval, FAR_BLANK, Place, Shortcuts};
pub(crate) use memo::Memo;
pub(crate) use pass::{Cells, Draft, PassReport};
