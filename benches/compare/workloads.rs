//! The rows of the table: what is run, against what, and how fast it should be.

use crate::Result;
use crate::inputs::{constructs, ordinary, rasters, searches, spreads, steps};

/// Workloads that share a folder of `benches`, with their rule files and their baseline.
pub struct Set {
    pub name: &'static str,
    pub workloads: &'static [Workload],
}

pub struct Workload {
    pub name: &'static str,
    /// The stem of the rule file, which is also the C++ baseline's argument.
    pub problem: &'static str,
    pub input: fn() -> String,
    /// The highest ratio of gridrule's time to the baseline's that is ok, on one thread.
    pub target: Option<f64>,
    pub rival: Rival,
}

pub enum Rival {
    Cpp,
    Golly,
    /// It decodes the input, once that is a GeoTIFF made with these options.
    Gdal(&'static str),
    /// gridrule itself, on the same landscape with no missing cell.
    NoGaps,
}

impl Rival {
    /// The program that it needs, and the Debian package that has it.
    pub fn needs(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Rival::Golly => Some((crate::golly::PROGRAM, "golly")),
            Rival::Gdal(_) => Some((crate::rasters::GDAL, "gdal-bin")),
            Rival::Cpp | Rival::NoGaps => None,
        }
    }
}

pub const SETS: [Set; 4] = [
    Set { name: "ordinary", workloads: ORDINARY },
    Set { name: "constructs", workloads: CONSTRUCTS },
    Set { name: "tuned", workloads: TUNED },
    Set { name: "rasters", workloads: RASTERS },
];

const ORDINARY: &[Workload] = &[
    plain("langton", ordinary::langton, 6.0),
    plain("warehouse", ordinary::warehouse, 25.0),
    plain("falling-sand", ordinary::falling_sand, 1.0),
    plain("schelling", ordinary::schelling, 4.0),
    plain("rocks", ordinary::rocks, 2.0),
    plain("octopus", ordinary::octopus, 3.0),
    plain("population", ordinary::population, 2.5),
    plain("safe-area", ordinary::safe_area, 0.8),
    plain("break-wall-4", ordinary::break_wall_4, 1.2),
    plain("cabbage", ordinary::cabbage, 2.5),
    plain("treasure", ordinary::treasure, 2.0),
    plain("laboratory", ordinary::laboratory, 4.0),
    plain("monkey", ordinary::monkey, 2.5),
    plain("fire-multi", ordinary::fire_multi, 1.3),
    plain("easy-distance", ordinary::easy_distance, 1.0),
    plain("trees", ordinary::trees, 2.5),
    plain("wildfire", ordinary::wildfire, 2.5),
    plain("sirs", ordinary::sirs, 2.0),
    plain("lumber", ordinary::lumber, 1.3),
];

const CONSTRUCTS: &[Workload] = &[
    plain("crucible", constructs::crucible, 2.0),
    plain("keys", constructs::keys, 2.0),
    plain("break-walls", constructs::break_walls, 2.0),
    plain("treasure", constructs::treasure, 2.0),
    plain("laboratory", constructs::laboratory, 3.0),
    plain("guard-loops", constructs::guard_loops, 8.0),
    plain("tilt", constructs::tilt, 3.0),
    plain("wator", constructs::wator, 8.0),
];

const TUNED: &[Workload] = &[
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
    row("reaction", "reaction", steps::fractions, None),
    row("seepage", "seepage", steps::fractions, None),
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
    Workload {
        rival: Rival::Golly,
        ..row("life-plane-golly", "life-plane", steps::life_soup, Some(0.5))
    },
    Workload { rival: Rival::Golly, ..row("acorn-golly", "life-plane", steps::acorn, Some(2.0)) },
];

const RASTERS: &[Workload] = &[
    load("load-plain", ""),
    load("load-deflate", "-co TILED=YES -co COMPRESS=DEFLATE -co PREDICTOR=3"),
    load("load-lzw", "-co COMPRESS=LZW"),
    Workload { rival: Rival::NoGaps, ..plain("fire-clipped", rasters::clipped_fuel, 1.5) },
    Workload { rival: Rival::NoGaps, ..plain("fire-speckled", rasters::speckled_fuel, 1.5) },
];

const fn load(name: &'static str, options: &'static str) -> Workload {
    Workload { rival: Rival::Gdal(options), ..plain(name, rasters::heights, 2.0) }
}

const fn plain(name: &'static str, input: fn() -> String, target: f64) -> Workload {
    row(name, name, input, Some(target))
}

const fn row(
    name: &'static str,
    problem: &'static str,
    input: fn() -> String,
    target: Option<f64>,
) -> Workload {
    Workload { name, problem, input, target, rival: Rival::Cpp }
}

impl Set {
    /// Its workloads whose full names contain one of the filters, or all if there is no filter.
    pub fn matching(&self, filters: &[String]) -> Vec<&'static Workload> {
        let is_chosen = |workload: &&Workload| {
            let name = self.name_of(workload);
            filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
        };
        self.workloads.iter().filter(is_chosen).collect()
    }

    pub fn name_of(&self, workload: &Workload) -> String {
        format!("{}/{}", self.name, workload.name)
    }
}

pub fn check_filters(filters: &[String]) -> Result<()> {
    let is_idle = |filter: &&[String]| SETS.iter().all(|set| set.matching(filter).is_empty());
    match filters.chunks(1).find(is_idle) {
        Some([idle]) => {
            Err(format!("no workload matches {idle:?}; see `cargo bench -- --list`").into())
        }
        _ => Ok(()),
    }
}
