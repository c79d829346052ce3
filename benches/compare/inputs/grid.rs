//! Grids to draw inputs on, and the noise to fill them with.

use std::fmt::{Display, Write};
use std::ops::Range;

/// SplitMix64, so that an input is the same on every platform and with every compiler.
pub struct Noise(u64);

impl Noise {
    pub fn new(seed: &str) -> Self {
        Self(seed.bytes().fold(0, |state, byte| state.rotate_left(7) ^ u64::from(byte)))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((z ^ z >> 31) % bound as u64) as usize
    }
}

pub struct Grid<T> {
    cols: usize,
    cells: Vec<T>,
}

impl<T: Copy> Grid<T> {
    pub fn from_fn(rows: usize, cols: usize, mut cell: impl FnMut(usize, usize) -> T) -> Self {
        Self { cols, cells: (0..rows * cols).map(|i| cell(i / cols, i % cols)).collect() }
    }

    pub fn filled(rows: usize, cols: usize, value: T) -> Self {
        Self { cols, cells: vec![value; rows * cols] }
    }

    /// Draws each cell from `shares`, which pairs a value with its weight.
    pub fn random(seed: &str, rows: usize, cols: usize, shares: &[(T, usize)]) -> Self {
        let urn: Vec<T> = shares.iter().flat_map(|&(value, share)| vec![value; share]).collect();
        let mut noise = Noise::new(seed);
        Self::from_fn(rows, cols, |_, _| urn[noise.below(urn.len())])
    }

    pub fn set(&mut self, row: usize, col: usize, value: T) {
        self.cells[row * self.cols + col] = value;
    }

    pub fn fill(&mut self, rows: Range<usize>, cols: Range<usize>, value: T) {
        for row in rows {
            self.cells[row * self.cols..][cols.clone()].fill(value);
        }
    }

    /// Fills the cells within `radius` rows and columns of one.
    pub fn fill_around(&mut self, row: usize, col: usize, radius: usize, value: T) {
        self.fill(row - radius..row + radius + 1, col - radius..col + radius + 1, value);
    }

    /// Fills the ring of cells that lie `depth` in from the border.
    pub fn fill_ring(&mut self, depth: usize, value: T) {
        let (bottom, right) = (self.rows() - depth, self.cols - depth);
        self.fill(depth..depth + 1, depth..right, value);
        self.fill(bottom - 1..bottom, depth..right, value);
        self.fill(depth..bottom, depth..depth + 1, value);
        self.fill(depth..bottom, right - 1..right, value);
    }

    /// The place one step away and what it holds, unless that is off the grid.
    pub fn step(&self, from: (usize, usize), by: (isize, isize)) -> Option<((usize, usize), T)> {
        let row = from.0.checked_add_signed(by.0).filter(|&row| row < self.rows())?;
        let col = from.1.checked_add_signed(by.1).filter(|&col| col < self.cols)?;
        Some(((row, col), self.cells[row * self.cols + col]))
    }

    pub fn places_of(&self, value: T) -> Vec<(usize, usize)>
    where
        T: PartialEq,
    {
        let cells = (0..self.cells.len()).filter(|&cell| self.cells[cell] == value);
        cells.map(|cell| (cell / self.cols, cell % self.cols)).collect()
    }

    fn rows(&self) -> usize {
        self.cells.len() / self.cols
    }
}

impl<T: Copy + Display> Grid<T> {
    /// The rows, with nothing between cells.
    pub fn packed(&self) -> String {
        self.joined_by("")
    }

    /// The rows, with a space between cells.
    pub fn spaced(&self) -> String {
        self.joined_by(" ")
    }

    fn joined_by(&self, gap: &str) -> String {
        let mut text = String::new();
        for row in self.cells.chunks(self.cols) {
            for (col, cell) in row.iter().enumerate() {
                text += if col == 0 { "" } else { gap };
                write!(text, "{cell}").expect("a string takes any text");
            }
            text.push('\n');
        }
        text
    }
}
