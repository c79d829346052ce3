//! Runs a program: its set-up, then step after step until a stop holds.
//!
//! One loop in [`run`] owns time, stops and skipping. It asks a [`machine`] for each pass, which
//! makes it by the reference plan or by a fast one.

mod draw;
mod fast;
mod guard;
mod kernels;
mod machine;
mod options;
mod print;
mod reach;
pub(crate) mod reference;
mod run;
mod session;
mod sets;
mod setup;
mod shadow;
mod skip;
mod stats;
mod step;
#[cfg(test)]
mod tests;
mod threads;
mod vector;
mod world;

pub(crate) use options::*;
pub(crate) use print::Printer;
pub(crate) use run::Run;
pub(crate) use session::Session;
pub(crate) use stats::Stats;
pub(crate) use threads::count as thread_count;
pub(crate) use world::World;
