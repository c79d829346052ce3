//! Collects a grid's cells into columns that are as narrow as their values, within the limits.

use super::GridRequest;
use super::kinds::{KindFinder, UNSURE};
use crate::diagnostic::codes::input::INPUT_TOO_LARGE;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::grid::{Column, MAX_CELLS, Raster, Width, translate, with_cells};
use crate::program::{Format, Program};

/// Room for a claimed size is taken once this share of its cells has really come.
const TRUSTED_SHARE: usize = 1024;

pub(super) struct GridBuilder {
    pub finder: KindFinder,
    kinds: Option<Column>,
    values: Option<Column>,
    cells: usize,
    /// The cells that the size claims, with the padding that the engine adds in place.
    claimed: usize,
    max_bytes: u64,
    span: Span,
    found: Vec<i64>,
}

impl GridBuilder {
    pub fn new(program: &Program, request: &GridRequest) -> Self {
        let width = if request.format == Format::Floats { Width::F64 } else { Width::U8 };
        Self {
            finder: KindFinder::new(program),
            kinds: request.first_size.is_none().then(|| Column::U8(Vec::new())),
            values: request.keep_values.then(|| Column::zeros(width, 0)),
            cells: 0,
            claimed: 0,
            max_bytes: request.max_bytes,
            span: request.span,
            found: Vec::new(),
        }
    }

    pub fn sets_kinds(&self) -> bool {
        self.kinds.is_some()
    }

    /// Takes note of the size to come, and refuses one past the limits.
    pub fn expect(&mut self, size: [usize; 3]) -> Result<()> {
        let bytes = bytes_a_cell(self.kinds.iter().chain(&self.values));
        affordable(size, bytes, self.max_bytes)
            .map_err(|error| error.label(self.span, "read here"))?;
        let [layers, rows, cols] = size;
        let layers = if layers > 1 { layers + 2 } else { 1 };
        self.claimed =
            layers.saturating_mul(rows + 4).saturating_mul(cols + 4).saturating_add(4096);
        Ok(())
    }

    /// Makes room for all the cells that are claimed, once enough of them have come.
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        if cell_count([1, 1, self.cells + more])? >= self.claimed / TRUSTED_SHARE {
            let wanted = self.claimed.saturating_sub(self.cells);
            for column in self.kinds.iter_mut().chain(&mut self.values) {
                // The room only saves a copy, so the lack of it is no error.
                _ = with_cells!(column, cells => cells.try_reserve_exact(wanted));
            }
        }
        Ok(())
    }

    /// Adds cells of one byte each, looked up in a table of kinds and one of values. If either
    /// gives [`UNSURE`] for any of them, it adds none and gives `false`.
    pub fn add_bytes(&mut self, bytes: &[u8], tables: &ByteTables) -> bool {
        let start = self.cells;
        let columns = [(&mut self.kinds, &tables.kinds), (&mut self.values, &tables.values)];
        let mut is_sure = columns.iter().any(|(column, _)| column.is_some());
        for (column, table) in columns {
            match column {
                Some(Column::U8(cells)) if is_sure => {
                    cells.resize(start + bytes.len(), 0);
                    translate(table, bytes, &mut cells[start..]);
                    is_sure = memchr::memchr(UNSURE, &cells[start..]).is_none();
                }
                Some(_) => is_sure = false,
                None => {}
            }
        }
        if is_sure {
            self.cells += bytes.len();
        } else {
            self.drop_unfinished();
        }
        is_sure
    }

    fn drop_unfinished(&mut self) {
        for column in self.kinds.iter_mut().chain(&mut self.values) {
            with_cells!(column, cells => cells.truncate(self.cells));
        }
    }

    /// Adds integers, or the codes of chars. If one has no kind, it adds none and gives its index.
    pub fn add_codes(&mut self, codes: &[i64]) -> Option<usize> {
        let unknown = self.add_kinds(codes, KindFinder::of_code);
        if unknown.is_none() {
            self.values.iter_mut().for_each(|values| extend(values, codes));
            self.cells += codes.len();
        }
        unknown
    }

    /// As [`GridBuilder::add_codes`], for a grid of floats.
    pub fn add_floats(&mut self, floats: &[f64]) -> Option<usize> {
        let unknown = self.add_kinds(floats, KindFinder::of_float);
        if unknown.is_none() {
            if let Some(Column::F64(values)) = &mut self.values {
                values.extend_from_slice(floats);
            }
            self.cells += floats.len();
        }
        unknown
    }

    fn add_kinds<T: Copy>(
        &mut self,
        values: &[T],
        kind_of: impl Fn(&KindFinder, T) -> Option<usize>,
    ) -> Option<usize> {
        let kinds = self.kinds.as_mut()?;
        if self.finder.takes_all() {
            with_cells!(kinds, cells => cells.resize(self.cells + values.len(), Default::default()));
            return None;
        }
        self.found.resize(values.len(), 0);
        for (index, (found, &value)) in self.found.iter_mut().zip(values).enumerate() {
            match kind_of(&self.finder, value) {
                Some(kind) => *found = kind as i64,
                None => return Some(index),
            }
        }
        extend(kinds, &self.found);
        None
    }

    pub fn finish(self, size: [usize; 3]) -> Raster {
        Raster { size, kinds: self.kinds, values: self.values, missing: Vec::new() }
    }
}

/// What each byte of a clean row stands for.
pub(super) struct ByteTables {
    pub kinds: [u8; 256],
    pub values: [u8; 256],
}

fn extend(column: &mut Column, codes: &[i64]) {
    // Passes of `or`s settle the width far sooner than a minimum and a maximum.
    if !(0..=255).contains(&codes.iter().fold(0, |bits, code| bits | code)) {
        let largest = codes.iter().fold(0, |bits, &n| bits | (if n < 0 { !n } else { n }));
        column.widen(Width::holding(-1, largest));
    }
    match column {
        Column::U8(cells) => cells.extend(codes.iter().map(|&code| code as u8)),
        Column::I16(cells) => cells.extend(codes.iter().map(|&code| code as i16)),
        Column::U16(cells) => cells.extend(codes.iter().map(|&code| code as u16)),
        Column::I32(cells) => cells.extend(codes.iter().map(|&code| code as i32)),
        Column::I64(cells) => cells.extend_from_slice(codes),
        Column::F64(cells) => cells.extend(codes.iter().map(|&code| code as f64)),
    }
}

/// `3 by 5`, or with layers `2 by 3 by 5`.
pub(crate) fn size_in_words([layers, rows, cols]: [usize; 3]) -> String {
    if layers == 1 { format!("{rows} by {cols}") } else { format!("{layers} by {rows} by {cols}") }
}

/// The number of cells, unless it is past the limit.
fn cell_count(size: [usize; 3]) -> Result<usize> {
    let cells = size.iter().try_fold(1usize, |cells, &side| cells.checked_mul(side));
    cells.filter(|&cells| cells as u64 <= MAX_CELLS).ok_or_else(|| {
        Diagnostic::new(INPUT_TOO_LARGE, format!("a grid of {} is too large", size_in_words(size)))
            .help(format!("the limit is {MAX_CELLS} cells; check the sizes in the input"))
    })
}

pub(super) fn bytes_a_cell<'c>(columns: impl Iterator<Item = &'c Column>) -> usize {
    columns.map(|column| column.width().bytes()).sum()
}

/// The number of cells, unless they are past the limits at so many bytes each.
pub(super) fn affordable(size: [usize; 3], bytes: usize, max_bytes: u64) -> Result<usize> {
    let cells = cell_count(size)?;
    let limit = match max_bytes {
        _ if cells as u64 * bytes as u64 <= max_bytes => return Ok(cells),
        ..1_048_576 => format!("{max_bytes} bytes"),
        _ => format!("{} MiB", max_bytes >> 20),
    };
    let message = format!("a grid of {cells} cells needs more memory than the {limit} allowed");
    Err(Diagnostic::new(INPUT_TOO_LARGE, message)
        .help("check the input, or raise the limit with `--max-memory`"))
}
