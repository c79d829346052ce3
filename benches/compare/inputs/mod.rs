//! The seeded inputs. Each has the form that its rule file reads.

pub mod constructs;
mod grid;
pub mod ordinary;
pub mod rasters;
pub mod searches;
pub mod spreads;
pub mod steps;

/// The text of the generators: a cached input is stale once this changes.
pub const SOURCE: [&str; 8] = [
    include_str!("constructs.rs"),
    include_str!("ordinary.rs"),
    include_str!("grid.rs"),
    include_str!("rasters.rs"),
    include_str!("searches.rs"),
    include_str!("spreads.rs"),
    include_str!("steps.rs"),
    include_str!("../workloads.rs"),
];
