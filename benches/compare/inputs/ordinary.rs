//! Inputs of the judge's or the puzzle's size, or larger where the C++ would take under 5 ms.

use std::fmt::Write;

use super::grid::{Grid, Noise};

fn numbers(seed: &str, size: usize, low: usize, high: usize) -> Grid<usize> {
    let mut noise = Noise::new(seed);
    Grid::from_fn(size, size, |_, _| low + noise.below(high - low + 1))
}

fn square(seed: &str, size: usize, shares: &[(char, usize)]) -> Grid<char> {
    Grid::random(seed, size, size, shares)
}

pub fn langton() -> String {
    format!("100 100 400000\n50 50 N\n{}", Grid::filled(100, 100, '.').packed())
}

pub fn warehouse() -> String {
    let mut grid = square("warehouse", 50, &[('O', 25), ('#', 7), ('.', 68)]);
    grid.fill_ring(0, '#');
    grid.set(24, 24, '@');
    let moves = Grid::random("moves", 300, 1000, &[('^', 1), ('v', 1), ('<', 1), ('>', 1)]);
    format!("{}\n{}", grid.packed(), moves.packed())
}

pub fn falling_sand() -> String {
    format!("600 600 1000\n{}", square("sand", 600, &[('o', 30), ('#', 3), ('.', 67)]).packed())
}

pub fn schelling() -> String {
    format!("256 256 300\n{}", square("schelling", 256, &[('R', 2), ('B', 2), ('.', 1)]).packed())
}

pub fn rocks() -> String {
    square("rocks", 100, &[('O', 20), ('#', 17), ('.', 63)]).packed()
}

pub fn octopus() -> String {
    numbers("octopus", 300, 0, 9).packed()
}

pub fn population() -> String {
    format!("50 1 15\n{}", numbers("population", 50, 0, 100).spaced())
}

pub fn safe_area() -> String {
    format!("100\n{}", numbers("safe-area", 100, 1, 100).spaced())
}

pub fn break_wall_4() -> String {
    format!("1000 1000\n{}", square("break-wall-4", 1000, &[('0', 3), ('1', 2)]).packed())
}

/// 1,000 fields of up to 50×50, each as a list of the 40% of its cells that are planted.
pub fn cabbage() -> String {
    let (mut noise, mut text) = (Noise::new("cabbage"), "1000\n".to_owned());
    for _ in 0..1000 {
        let (rows, cols) = (5 + noise.below(46), 5 + noise.below(46));
        let plants: Vec<String> = (0..rows * cols)
            .filter(|_| noise.below(5) < 2)
            .map(|cell| format!("{} {}\n", cell % cols, cell / cols))
            .collect();
        write!(text, "{cols} {rows} {}\n{}", plants.len(), plants.concat())
            .expect("a string takes any text");
    }
    text
}

pub fn treasure() -> String {
    format!("50 50\n{}", square("treasure", 50, &[('L', 4), ('W', 1)]).packed())
}

/// Two viruses and four walls leave 30,856 triples of cells.
pub fn laboratory() -> String {
    let mut grid = Grid::filled(8, 8, 0);
    for (row, col, value) in [(1, 2, 2), (6, 5, 2), (0, 4, 1), (3, 3, 1), (4, 6, 1), (5, 1, 1)] {
        grid.set(row, col, value);
    }
    format!("8 8\n{}", grid.spaced())
}

pub fn monkey() -> String {
    let mut grid = square("monkey", 200, &[('0', 4), ('1', 1)]);
    grid.set(0, 0, '0');
    grid.set(199, 199, '0');
    format!("30\n200 200\n{}", grid.spaced())
}

/// 100 buildings of up to 300×300, each with three fires and the person in the middle.
pub fn fire_multi() -> String {
    let (mut noise, mut text) = (Noise::new("fire-multi"), "100\n".to_owned());
    for case in 0..100 {
        let (rows, cols) = (10 + noise.below(291), 10 + noise.below(291));
        let mut grid = Grid::random(&format!("fire {case}"), rows, cols, &[('.', 4), ('#', 1)]);
        (0..3).for_each(|_| grid.set(noise.below(rows), noise.below(cols), '*'));
        grid.set(rows / 2, cols / 2, '@');
        write!(text, "{cols} {rows}\n{}", grid.packed()).expect("a string takes any text");
    }
    text
}

pub fn easy_distance() -> String {
    let mut grid = square("easy-distance", 1000, &[('1', 4), ('0', 1)]);
    grid.set(300, 400, '2');
    format!("1000 1000\n{}", grid.spaced())
}

pub fn trees() -> String {
    numbers("trees", 700, 0, 9).packed()
}

/// Smooth hills, a little rough, in a wind of 4 m/s. The fire starts in the middle.
pub fn wildfire() -> String {
    let (size, mut noise) = (500, Noise::new("hills"));
    let wave = |at: usize| (at % 96).abs_diff(48) as f64 / 48.0;
    let hills = Grid::from_fn(size, size, |row, col| {
        let height = wave(row) * wave(col) + wave((row + 2 * col) / 3);
        ((10_000.0 * height).round() + noise.below(100) as f64) / 100.0
    });
    let plants = square("veg", size, &[('0', 5), ('1', 25), ('2', 40), ('3', 30)]).packed();
    let density = square("density", size, &[('1', 25), ('2', 40), ('3', 35)]).packed();
    format!("{size} {size}\n4.0 60.0\n{plants}{density}{}250 250\n", hills.spaced())
}

pub fn sirs() -> String {
    format!("300 300 365\n{}", square("sirs", 300, &[('S', 69), ('I', 1), ('R', 30)]).packed())
}

pub fn lumber() -> String {
    square("lumber", 200, &[('.', 3), ('|', 1), ('#', 1)]).packed()
}
