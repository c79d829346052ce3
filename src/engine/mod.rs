//! Runs a program: its set-up, then step after step until a stop holds.
//!
//! The loop in [`run`] owns time, stops and skipping. It asks the [`scheduler`] for passes, which
//! makes them by one of two plans:
//!
//! - [`bfs`] visits a frontier: the cells near a change;
//! - [`stepwise`] sweeps the grid.
//!
//! Each plan has a kernel of its own, made from the rules' [`tables`], and can also run [`simd`]
//! code or scalar [`bytecode`]. Those two and the [`incremental`] caches call each other through
//! one [`context`], as does a [`search`].

mod bfs;
mod bytecode;
mod code_cache;
mod context;
mod cost;
mod halo;
mod incremental;
mod machine;
mod run;
mod scheduler;
mod search;
mod simd;
mod stats;
mod stepwise;
mod tables;
#[cfg(test)]
mod tests;
mod threads;

pub(crate) use code_cache::CodeCache;
pub(crate) use run::{Printer, Purpose, Run, Session, Stage};
pub(crate) use stats::Stats;
pub(crate) use threads::count as thread_count;

pub(crate) use crate::eval::{FastPaths, Limits, Monitor, Options, PlanChoice, Tuning, World};
