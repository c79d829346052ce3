//! The seeded inputs. Each one's format is described beside its solver in `benches/baseline`.

mod grid;
pub mod searches;
pub mod spreads;
pub mod steps;

/// The text of the generators: a cached input is stale once this changes.
pub const SOURCE: [&str; 5] = [
    include_str!("grid.rs"),
    include_str!("searches.rs"),
    include_str!("spreads.rs"),
    include_str!("steps.rs"),
    include_str!("../workloads.rs"),
];
