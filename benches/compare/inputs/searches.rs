//! Grids that never change: distances and regions.

use super::grid::{Grid, Noise};

/// 70% open; the search covers it all before it finds the far corner.
pub fn maze() -> String {
    let size = 4000;
    let mut grid = Grid::random("maze", size, size, &[('1', 70), ('0', 30)]);
    for corner in [0..8, size - 8..size] {
        grid.fill(corner.clone(), corner, '1'); // so that neither end is walled in
    }
    format!("{size} {size}\n{}", grid.packed())
}

/// 59% land: near the percolation threshold, with islands of every size.
pub fn islands() -> String {
    let grid = Grid::random("islands", 4000, 4000, &[('1', 59), ('0', 41)]);
    format!("4000 4000\n{}", grid.packed())
}

/// Random costs from 1 to 9.
pub fn risk() -> String {
    let mut noise = Noise::new("risk");
    Grid::from_fn(2000, 2000, |_, _| 1 + noise.below(9)).packed()
}

/// A rough slope up to the far corner, across ridges whose passes lie left and right in turn.
pub fn hill() -> String {
    let size = 2000;
    let mut noise = Noise::new("hill");
    let grid = Grid::from_fn(size, size, |row, col| {
        let near_an_end = row + col < 16 || row + col >= 2 * size - 16;
        let roughness = if near_an_end { 1 } else { noise.below(4) };
        let pass = if row / 500 % 2 == 0 { 1500..1600 } else { 400..500 };
        let ridge = if row % 500 == 250 && !pass.contains(&col) { 9 } else { 0 };
        (row + col) / 40 + roughness + ridge
    });
    format!("{size} {size}\n{}", grid.spaced())
}
