//! Grids whose cells change again and again.

use super::grid::{Grid, Noise};

/// 9,999 ice cells, which split in year 478, when almost all have melted.
pub fn iceberg_judge() -> String {
    // A square of full height lasts longest, but would vanish in one piece.
    // A short weak seam through the centre makes the last remnant break in two.
    let mut grid = Grid::filled(300, 300, 0);
    grid.fill(100..199, 100..201, 10);
    grid.fill(148..151, 150..151, 1);
    format!("300 300\n{}", grid.spaced())
}

/// A solid block, whose corner calves along a weak seam after 150 years.
pub fn iceberg_large() -> String {
    // Random heights would shed a crumb in the first few years and end the run.
    // The L-shaped seam of height 1 melts one cell a year from each end.
    let mut grid = Grid::filled(2000, 2000, 10);
    grid.fill_ring(0, 0);
    grid.fill(151..152, 1..152, 1);
    grid.fill(1..152, 151..152, 1);
    format!("2000 2000\n{}", grid.spaced())
}

pub fn life_soup() -> String {
    soup("life", 2048, 1000, &[('#', 35), ('.', 65)])
}

/// Eight gliders that never meet. All fly south-east, and the last crosses the torus's seam.
pub fn life_sparse() -> String {
    let size = 4096;
    let mut grid = Grid::filled(size, size, '.');
    for glider in 0..8 {
        let (top, left) = (300 + 512 * glider, (400 + 1536 * glider) % size);
        for (row, col) in [(0, 1), (1, 2), (2, 0), (2, 1), (2, 2)] {
            grid.set(top + row, left + col, '#');
        }
    }
    format!("{size} {size} 2000\n{}", grid.packed())
}

/// Four to seven grains in every cell: one long, busy avalanche.
pub fn sandpile() -> String {
    let mut noise = Noise::new("sandpile");
    format!("480 480\n{}", Grid::from_fn(480, 480, |_, _| 4 + noise.below(4)).spaced())
}

/// Almost every cell draws in every step.
pub fn forest_fire() -> String {
    soup("forest-fire", 1024, 200, &[('T', 40), ('.', 60)])
}

/// Random temperatures from 0.0 to 99.9.
pub fn heat() -> String {
    let readings: Vec<String> = (0..1000).map(|n| format!("{}.{}", n / 10, n % 10)).collect();
    let mut noise = Noise::new("heat");
    let grid = Grid::from_fn(1024, 1024, |_, _| &readings[noise.below(readings.len())]);
    format!("1024 1024 300\n{}", grid.spaced())
}

/// From 0 to a half.
pub fn fractions() -> String {
    let readings: Vec<String> = (0..500).map(|n| format!("0.{n:03}")).collect();
    let mut noise = Noise::new("fractions");
    let grid = Grid::from_fn(500, 500, |_, _| &readings[noise.below(readings.len())]);
    format!("500 500 400\n{}", grid.spaced())
}

pub fn bosco() -> String {
    soup("bosco", 1024, 100, &[('#', 50), ('.', 50)])
}

/// Sparks keep flying all over the grid.
pub fn brain() -> String {
    soup("brain", 1024, 1000, &[('#', 20), ('+', 20), ('.', 60)])
}

/// The width is prime, so that no vector or word divides a row.
pub fn highlife() -> String {
    soup("highlife", 1021, 1000, &[('#', 35), ('.', 65)])
}

/// The hall fills and empties in turn, and settles only slowly from its corners.
pub fn seats() -> String {
    soup("seats", 500, 300, &[('L', 80), ('.', 20)])
}

/// Thin enough that most animals still move at the end.
pub fn herds() -> String {
    soup("herds", 1000, 500, &[('>', 15), ('v', 15), ('.', 70)])
}

/// A random square under the header `rows cols steps`.
fn soup(seed: &str, size: usize, steps: usize, shares: &[(char, usize)]) -> String {
    format!("{size} {size} {steps}\n{}", Grid::random(seed, size, size, shares).packed())
}

/// Seven cells that take 5,206 steps to settle.
pub fn acorn() -> String {
    "3 7 5206\n.#.....\n...#...\n##..###\n".to_owned()
}
