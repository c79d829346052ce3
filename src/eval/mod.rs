//! What a file means: the state of a run, what each operator and range does, and the
//! [`reference`] interpreter that every faster executor must agree with.
//!
//! Nothing here calls the engine, so the reference is an independent test oracle.

pub(crate) mod arithmetic;
pub(crate) mod cache;
pub(crate) mod draw;
pub(crate) mod exact_sum;
pub(crate) mod fold;
pub(crate) mod limits;
pub(crate) mod locals;
mod options;
mod place;
pub(crate) mod reference;
mod report;
pub(crate) mod search;
pub(crate) mod shape;
mod tuning;
pub(crate) mod turns;
pub(crate) mod union_find;
pub(crate) mod world;

pub(crate) use options::{Limits, Monitor, Options, PlanChoice};
pub(crate) use place::{FAR_BLANK, Place, is_far};
pub(crate) use report::PassReport;
pub(crate) use tuning::{FastPaths, Thresholds, Tuning};
pub(crate) use world::World;
