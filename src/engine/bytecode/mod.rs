//! Typed scalar register bytecode: the executor that takes every file.
//!
//! Each expression, range and phase is [compiled](compile) once into a routine that depends on the
//! file alone, so all cases and runs share it. The [`vm`] runs a routine for one cell at a time, in
//! a frame of untagged registers that is kept, so a step allocates nothing. That is about ten times
//! as fast as the reference, and ten to a hundred times as slow as SIMD code on a busy grid.
//!
//! It runs whatever the other executors decline, the lanes that SIMD code cannot vouch for, and
//! passes with so few active cells that setting up anything else would take longer. It words no
//! error: it only says that evaluating failed, and a [`pass`] says at which cells.

mod action;
mod analysis;
mod chosen;
mod compile;
mod deliveries;
mod each;
mod formula;
mod function;
mod instruction;
mod moves;
mod pass;
mod paths;
mod regions;
mod steps;
mod table;
mod totals;
mod turns;
mod vm;
mod walk;
mod walkers;

pub(super) use analysis::Analysis;
pub(super) use formula::Formula;
pub(super) use function::Functions;
pub(super) use instruction::{Entry, Gap, Routine};
pub(super) use moves::MoverList;
pub(super) use pass::ScalarPass;
pub(super) use steps::Stepper;
pub(super) use walkers::{Wakes, Walkers, Wanted};
