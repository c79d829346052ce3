//! What holds for the process as a whole: its limits on memory and time, signals and children.
//!
//! The engine ends a run with an error where it can. What is here holds in every other stage too,
//! and ends the process from wherever it is.

pub(super) mod account;
pub(super) mod child;
pub(super) mod ending;
pub(super) mod signals;
mod system;
pub(super) mod watchdog;

pub use system::CountingAllocator;
