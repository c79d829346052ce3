//! Landscapes, as ESRI ASCII rasters.

use super::grid::{Grid, Noise};

pub const FIRE_SIDE: usize = 1500;
/// That of the lower right cell, which shows that a raster was read to its end.
pub const LAST_HEIGHT: f64 = 1234.5;

const NODATA: i32 = -9999;
const HEADER_LINES: usize = 6;

fn header(side: usize) -> String {
    format!(
        "ncols {side}\nnrows {side}\nxllcorner 420000\nyllcorner 4180000\ncellsize 30\n\
         NODATA_value {NODATA}\n"
    )
}

/// Rough hills, to the centimetre.
fn hills(side: usize, is_missing: impl Fn(usize, usize) -> bool) -> String {
    let mut noise = Noise::new("hills");
    let wave = |at: usize, period: usize| (at % period).abs_diff(period / 2);
    let mut grid = Grid::from_fn(side, side, |row, col| {
        let centimetres = 90 * wave(row, 420) + 120 * wave(row / 2 + col, 640) + noise.below(150);
        if is_missing(row, col) { NODATA.into() } else { centimetres as f64 / 100.0 }
    });
    grid.set(side - 1, side - 1, LAST_HEIGHT);
    header(side) + &grid.spaced()
}

pub fn heights() -> String {
    hills(4000, |_, _| false)
}

/// The heights that go with a raster of fuel, and lack the same cells.
pub fn heights_under(fuel: &str) -> String {
    let cells = fuel.lines().skip(HEADER_LINES).flat_map(|line| line.split(' '));
    let missing: Vec<bool> = cells.map(|cell| cell.parse() == Ok(NODATA)).collect();
    hills(FIRE_SIDE, |row, col| missing[row * FIRE_SIDE + col])
}

/// A raster of fuel, with bare ground in place of its missing cells.
pub fn filled(fuel: &str) -> String {
    let header = header(FIRE_SIDE);
    let cells = fuel[header.len()..].replace(&NODATA.to_string(), "0");
    header + &cells
}

fn fuel(mut is_missing: impl FnMut(usize, usize) -> bool) -> String {
    let mut noise = Noise::new("fuel");
    let mut grid = Grid::from_fn(FIRE_SIDE, FIRE_SIDE, |row, col| {
        if is_missing(row, col) { NODATA } else { 1 + noise.below(3) as i32 }
    });
    grid.fill_around(FIRE_SIDE / 2, FIRE_SIDE / 2, 3, 3);
    header(FIRE_SIDE) + &grid.spaced()
}

/// Cut to a circle that leaves a third outside, as a raster is cut to a district.
pub fn clipped_fuel() -> String {
    let square = |at: usize| at.abs_diff(FIRE_SIDE / 2).pow(2);
    let radius_squared = 2.0 / 3.0 * FIRE_SIDE.pow(2) as f64 / std::f64::consts::PI;
    fuel(|row, col| (square(row) + square(col)) as f64 > radius_squared)
}

/// A third of the cells are missing at random, so that nearly every cell has such a neighbour.
pub fn speckled_fuel() -> String {
    let mut noise = Noise::new("gaps");
    fuel(|_, _| noise.below(3) == 0)
}
