//! The cells of a grid where they stand in an input's text, mistakes and all, so that they can be
//! changed there. The reader says where the grid begins, and its own code splits the rows.

use std::ops::Range;

use super::rows::RowShape;
use super::words;
use crate::grid::as_size;
use crate::input::{FirstGrid, GridRequest, Input, KindFinder, Source, number};
use crate::program::{Action, Format, Program, Record, Value};

pub(crate) struct Sketch<'t> {
    lines: Vec<&'t str>,
    format: Format,
    is_ragged: bool,
    finder: KindFinder,
    layers: Vec<Layer>,
    /// Layers, rows and columns, as the file asks for them or else as the text has them.
    pub size: [usize; 3],
    /// What says how many rows there are, and how many columns.
    sizings: [Sizing; 2],
}

struct Layer {
    lines: Range<usize>,
    /// The line of each row, and the bytes of its cells.
    rows: Vec<(usize, Vec<Range<usize>>)>,
}

#[derive(Clone, PartialEq)]
enum Sizing {
    /// The grid is as large as it is written.
    Free,
    /// These bytes of this line.
    Header(usize, Range<usize>),
    Fixed,
}

impl Input<'_> {
    /// How many lines came before the grid of kinds, if one has been begun since the last call.
    pub fn take_last_grid(&mut self) -> Option<(usize, GridRequest)> {
        let Source::Text(text) = &mut self.source else { return None };
        text.last_grid.take()
    }
}

impl<'t> Sketch<'t> {
    /// `None` if the grid has more than `most_cells`. The lines of `text` end in LF.
    pub fn new(
        program: &Program,
        text: &'t str,
        (start, request): &(usize, GridRequest),
        most_cells: usize,
    ) -> Option<Self> {
        let [layers, rows, cols] = request.size.map(|side| side.map(as_size));
        let fits = |size: [usize; 3]| {
            size.into_iter().fold(1, |cells: usize, side| cells.saturating_mul(side.max(1)))
                <= most_cells
        };
        if !fits([layers, rows, cols].map(|side| side.unwrap_or(1))) {
            return None;
        }
        let (lines, finder): (Vec<&str>, _) = (text.lines().collect(), KindFinder::new(program));
        let mut shape = RowShape::new(request.format, &finder, true, cols);
        shape.indent = request.is_ragged.then_some(0);
        let mut next = lines.len().min(*start);
        let mut layer = |_| {
            let mut layer = Layer { lines: next..next, rows: Vec::new() };
            while next < lines.len() && Some(layer.rows.len()) != rows {
                if !shape.is_gap(lines[next], cols) {
                    let mut cells = Vec::new();
                    shape.split(lines[next], &mut cells);
                    layer.rows.push((next, cells));
                    layer.lines = layer.rows[0].0..next + 1;
                } else if rows.is_none() && !layer.rows.is_empty() {
                    break;
                }
                next += 1;
            }
            layer
        };
        let layers: Vec<Layer> = (0..layers.unwrap_or(1)).map(&mut layer).collect();
        let tallest = layers.iter().map(|layer| layer.rows.len()).max().unwrap_or(0);
        let widest = layers.iter().flat_map(|layer| &layer.rows).map(|row| row.1.len()).max();
        let size = [layers.len(), rows.unwrap_or(tallest), cols.or(widest).unwrap_or(0)];
        let sizings = [1, 2].map(|axis| match request.size[axis] {
            None => Sizing::Free,
            Some(side) => in_header(program, &lines[..lines.len().min(*start)], axis, side)
                .unwrap_or(Sizing::Fixed),
        });
        let (format, is_ragged) = (request.format, request.is_ragged);
        fits(size).then_some(Sketch { lines, format, is_ragged, finder, layers, size, sizings })
    }

    fn words_of(&self, layer: usize, row: usize) -> Vec<&'t str> {
        let row = self.layers[layer].rows.get(row);
        row.iter()
            .flat_map(|(line, cells)| cells.iter().map(|at| &self.lines[*line][at.clone()]))
            .collect()
    }

    /// Each cell's text and its kind, in reading order. A cell has no kind if it is a mistake: no
    /// pattern matches it, it is missing, or it ends a row that is too long.
    pub fn cells(&self) -> Vec<(&'t str, Option<usize>)> {
        let [layers, rows, cols] = self.size;
        let row = |nth| {
            let words = self.words_of(nth / rows, nth % rows);
            (0..cols).map(move |col| match words.get(col) {
                Some(&word) if col + 1 == cols && words.len() > cols => (word, None),
                Some(&word) => (word, self.kind_of(word)),
                None => ("", self.is_ragged.then_some(0)),
            })
        };
        (0..layers * rows).flat_map(row).collect()
    }

    /// The kind of a cell that is written so, if that is one cell.
    pub fn kind_of(&self, word: &str) -> Option<usize> {
        match self.format {
            Format::Chars => self.finder.of_code(Value::Char(word.parse().ok()?).code()),
            Format::Digits if word.len() != 1 => None,
            Format::Digits | Format::Numbers => self.finder.of_code(number::integer(word)?),
            Format::Floats => self.finder.of_float(number::float(word)?),
        }
    }

    /// Whether the number of rows can be changed, and whether that of columns can.
    pub fn is_resizable(&self) -> [bool; 2] {
        // One number for both sides is changed as the rows.
        let is_square = self.sizings[0] == self.sizings[1] && self.sizings[0] != Sizing::Free;
        [self.sizings[0] != Sizing::Fixed, self.sizings[1] != Sizing::Fixed && !is_square]
    }

    /// The whole text, with `word` in the cells that have these places in reading order.
    pub fn painted(&self, cells: &[usize], word: &str, blank: &str) -> String {
        let [_, rows, cols] = self.size;
        self.rewritten(self.lines.iter().map(|&line| line.into()).collect(), rows, |nth, words| {
            let mut here = cells.iter().filter(|&cell| cell / cols.max(1) == nth).peekable();
            if here.peek().is_some() || words.is_empty() {
                words.resize(cols, blank);
            }
            here.for_each(|cell| words[cell % cols] = word);
        })
    }

    /// The whole text, with the grid cut or padded at the bottom and the right, and its header to match.
    pub fn resized(&self, rows: usize, cols: usize, blank: &str) -> String {
        let rows = if self.is_resizable()[0] { rows } else { self.size[1] };
        let cols = match &self.sizings[1] {
            _ if self.is_resizable()[1] => cols,
            Sizing::Header(..) => rows,
            _ => self.size[2],
        };
        let mut numbers: Vec<_> = (self.sizings.iter().zip([rows, cols]))
            .filter_map(|(sizing, side)| match sizing {
                Sizing::Header(line, bytes) => Some((*line, bytes.start, bytes.end, side)),
                Sizing::Free | Sizing::Fixed => None,
            })
            .collect();
        numbers.sort_unstable();
        numbers.dedup();
        let mut lines: Vec<String> = self.lines.iter().map(|&line| line.into()).collect();
        for (line, start, end, side) in numbers.into_iter().rev() {
            lines[line].replace_range(start..end, &side.to_string());
        }
        self.rewritten(lines, rows, |_, words| words.resize(cols, blank))
    }

    /// Gives each layer so many rows, after `edit` has seen the number and the cells of each.
    fn rewritten<'w>(
        &self,
        mut lines: Vec<String>,
        rows: usize,
        edit: impl Fn(usize, &mut Vec<&'w str>),
    ) -> String
    where
        't: 'w,
    {
        for (nth, layer) in self.layers.iter().enumerate().rev() {
            let written = (0..rows).map(|row| {
                let mut words = self.words_of(nth, row);
                edit(nth * rows + row, &mut words);
                self.line(layer.rows.get(row), &words)
            });
            let gap = (nth > 0 && layer.rows.is_empty()).then(String::new);
            lines.splice(layer.lines.clone(), gap.into_iter().chain(written));
        }
        lines.iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// A row that keeps its length keeps its layout. Any other is laid out as the first row is.
    fn line(&self, old: Option<&(usize, Vec<Range<usize>>)>, words: &[&str]) -> String {
        if let Some((line, cells)) = old.filter(|old| old.1.len() == words.len()) {
            let mut line = self.lines[*line].to_owned();
            let changes = cells.iter().zip(words).rev();
            changes.for_each(|(cell, word)| line.replace_range(cell.clone(), word));
            return line;
        }
        let first =
            self.layers[0].rows.first().map(|(line, cells)| (self.lines[*line], &cells[..]));
        let (line, cells) = first.unwrap_or_default();
        let gap = match (cells, self.format) {
            ([left, right, ..], _) => &line[left.end..right.start],
            (_, Format::Chars | Format::Digits) => "",
            (_, Format::Numbers | Format::Floats) => " ",
        };
        line[..cells.first().map_or(0, |cell| cell.start)].to_owned() + &words.join(gap)
    }
}

/// Finds the number that sizes an axis, if only single values are read from there to the grid.
fn in_header(program: &Program, before: &[&str], axis: usize, side: i64) -> Option<Sizing> {
    let name = FirstGrid::sizing_names(program)[axis]?;
    let grid =
        program.setup.iter().position(|each| matches!(each.action, Action::ReadGrid { .. }))?;
    let reads = program.setup[..grid].iter().rev();
    let reads = reads.filter(|each| each.with_inner().any(|inner| inner.action.reads()));
    let names = reads.map_while(|each| match &each.action {
        Action::Read(Record::Values(names)) => Some(names.iter().rev()),
        _ => None,
    });
    let back = names.flatten().position(|read| read.0 == name)?;
    let mut numbers = before.iter().enumerate().rev().flat_map(|(line, text)| {
        words(text).collect::<Vec<_>>().into_iter().rev().map(move |bytes| (line, bytes))
    });
    let (line, bytes) = numbers.nth(back)?;
    (number::integer(&before[line][bytes.clone()]) == Some(side))
        .then_some(Sizing::Header(line, bytes))
}
