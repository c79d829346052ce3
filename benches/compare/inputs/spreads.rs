//! Grids in which change travels as a front, and most cells change once.

use super::grid::{Grid, Noise};

pub fn zergling_judge() -> String {
    zergling(100)
}

pub fn zergling_large() -> String {
    zergling(4000)
}

/// 75% filled, and attacked in the centre.
fn zergling(size: usize) -> String {
    let mut grid = Grid::random("zergling", size, size, &[('1', 75), ('0', 25)]);
    let middle = size / 2;
    grid.fill_around(middle, middle, 2, '1'); // so that the attack takes hold
    format!("{size} {size}\n{0}{1} {1}\n", grid.packed(), middle + 1)
}

/// A serpentine corridor: two million waves of one cell each.
pub fn zergling_snake() -> String {
    let size = 2001;
    let grid = Grid::from_fn(size, size, |row, col| match row % 4 {
        1 if col != size - 1 => '0',
        3 if col != 0 => '0',
        _ => '1',
    });
    format!("{size} {size}\n{}1 1\n", grid.packed())
}

pub fn earthquake_judge() -> String {
    earthquake(1000)
}

pub fn earthquake_large() -> String {
    earthquake(4000)
}

/// The cascade reaches most of the map.
fn earthquake(size: usize) -> String {
    let shares = [('*', 65), ('#', 25), ('.', 5), ('|', 5)];
    let mut grid = Grid::random("earthquake", size, size, &shares);
    grid.fill_around(size / 2, size / 2, 2, '*');
    grid.set(size / 2, size / 2, '@');
    format!("{size} {size}\n{}", grid.packed())
}

/// Thousands of ponds merge, then a wide band of ice takes 600 days to melt.
pub fn swans() -> String {
    let size = 1500;
    let mut noise = Noise::new("swans");
    let mut grid = Grid::from_fn(size, size, |row, col| {
        let in_band = (900..2100).contains(&(row + col));
        if !in_band && noise.below(100) < 2 { '.' } else { 'X' }
    });
    grid.set(0, 0, 'L');
    grid.set(size - 1, size - 1, 'L');
    format!("{size} {size}\n{}", grid.packed())
}

/// A serpentine of weak sand crumbles one cell a wave, half a million times.
pub fn sandcastle() -> String {
    let size = 1000;
    // The sand between the serpentine's rows is too strong to fall ahead of it.
    let strong = ['5', '6', '7', '8', '9'].map(|strength| (strength, 1));
    let mut grid = Grid::random("sandcastle", size, size, &strong);
    for row in (2..size - 2).step_by(2) {
        grid.fill(row..row + 1, 2..size - 2, '1');
        if row > 2 {
            grid.set(row - 1, if row % 4 == 0 { size - 3 } else { 2 }, '1');
        }
    }
    for col in [1, size - 2] {
        grid.fill(0..size, col..col + 1, '9');
    }
    grid.fill_ring(0, '.');
    grid.set(2, 1, '1'); // the one way in
    format!("{size} {size}\n{}", grid.packed())
}

/// A cube that is a quarter empty, with about eight ripe tomatoes.
pub fn tomatoes() -> String {
    let size = 160;
    let grid = Grid::random("tomatoes", size * size, size, &[(0, 375_000), (-1, 125_000), (1, 1)]);
    format!("{size} {size} {size}\n{}", grid.spaced())
}

/// 75% floor, with one exit in the far corner. Three fires chase the runner there, and lose.
pub fn escape() -> String {
    let size = 3000;
    let mut grid = Grid::random("escape", size, size, &[('.', 75), ('#', 25)]);
    for (row, col, source) in
        [(1200, 1200, 'J'), (900, 900, 'F'), (100, 1900, 'F'), (1900, 100, 'F')]
    {
        grid.fill_around(row, col, 3, '.');
        grid.set(row, col, source);
    }
    grid.fill_ring(0, '#');
    grid.fill(size - 8..size, size - 8..size, '.');
    format!("{size} {size}\n{}", grid.packed())
}

/// 75% inhabited, with five first cases. The run ends with cells in every stage.
pub fn infection() -> String {
    let size = 3000;
    let mut grid = Grid::random("infection", size, size, &[('o', 75), ('.', 25)]);
    for (row, col) in [(500, 700), (800, 2400), (1500, 1400), (2300, 500), (2500, 2200)] {
        grid.fill_around(row, col, 2, 'o');
        grid.set(row, col, '*');
    }
    format!("{size} {size} 3001\n{}", grid.packed())
}

/// One cheese, 20% holes, each of which joins the outside air when the melting opens it.
pub fn cheese() -> String {
    let size = 2000;
    let mut grid = Grid::random("cheese", size, size, &[('1', 80), ('0', 20)]);
    grid.fill_ring(0, '0');
    format!("{size} {size}\n{}", grid.spaced())
}
