//! The rows of the table: what is run, against what, and how fast it should be.

use crate::Result;
use crate::inputs::{searches, spreads, steps};

pub struct Workload {
    pub name: &'static str,
    /// The stem of the rule file, which is also the C++ baseline's argument.
    pub problem: &'static str,
    pub input: fn() -> String,
    /// The highest ratio of gridrule's time to the baseline's that is ok, on one thread.
    pub target: Option<f64>,
    pub rival: Rival,
}

#[derive(PartialEq)]
pub enum Rival {
    Cpp,
    Golly,
}

pub const ALL: &[Workload] = &[
    row("iceberg-judge", "iceberg", steps::iceberg_judge, Some(0.7)),
    row("iceberg-large", "iceberg", steps::iceberg_large, Some(0.06)),
    row("zergling-judge", "zergling", spreads::zergling_judge, Some(1.3)),
    row("zergling-large", "zergling", spreads::zergling_large, Some(0.7)),
    row("zergling-snake", "zergling", spreads::zergling_snake, Some(1.3)),
    row("earthquake-judge", "earthquake", spreads::earthquake_judge, Some(0.7)),
    row("earthquake-large", "earthquake", spreads::earthquake_large, Some(0.55)),
    row("life-soup", "life", steps::life_soup, Some(0.4)),
    row("life-sparse", "life", steps::life_sparse, Some(0.03)),
    row("sandpile", "sandpile", steps::sandpile, Some(2.0)),
    row("maze-large", "maze", searches::maze, Some(0.8)),
    row("islands-large", "islands", searches::islands, Some(0.6)),
    row("risk-large", "risk", searches::risk, Some(1.2)),
    row("swans-judge", "swans", spreads::swans, Some(2.0)),
    row("sandcastle-judge", "sandcastle", spreads::sandcastle, Some(1.5)),
    row("forest-fire", "forest-fire", steps::forest_fire, Some(1.5)),
    row("heat", "heat", steps::heat, Some(1.5)),
    row("bosco", "bosco", steps::bosco, Some(2.0)),
    row("tomatoes", "tomatoes", spreads::tomatoes, None),
    row("escape", "escape", spreads::escape, None),
    row("infection", "infection", spreads::infection, None),
    row("brain", "brain", steps::brain, None),
    row("highlife", "highlife", steps::highlife, None),
    row("seats", "seats", steps::seats, None),
    row("herds", "herds", steps::herds, None),
    row("cheese", "cheese", spreads::cheese, None),
    row("hill", "hill", searches::hill, None),
    row("crucible", "crucible", searches::crucible, Some(2.0)),
    row("keys", "keys", searches::keys, Some(2.0)),
    row("break-walls", "break-walls", searches::break_walls, Some(2.0)),
    Workload {
        rival: Rival::Golly,
        ..row("life-plane-golly", "life-plane", steps::life_soup, Some(0.5))
    },
];

const fn row(
    name: &'static str,
    problem: &'static str,
    input: fn() -> String,
    target: Option<f64>,
) -> Workload {
    Workload { name, problem, input, target, rival: Rival::Cpp }
}

/// The workloads whose names contain one of the filters, or all if there is no filter.
pub fn matching(filters: &[String]) -> Result<Vec<&'static Workload>> {
    let selects = |filter: &str, workload: &Workload| workload.name.contains(filter);
    if let Some(idle) = filters.iter().find(|filter| !ALL.iter().any(|w| selects(filter, w))) {
        return Err(format!("no workload matches {idle:?}; see `cargo bench -- --list`").into());
    }
    let chosen = |w: &&Workload| filters.is_empty() || filters.iter().any(|f| selects(f, w));
    Ok(ALL.iter().filter(chosen).collect())
}
