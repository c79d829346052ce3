//! An input as the values that each statement reads, so that it can be edited and laid out.

use std::ops::Range;
use std::rc::Rc;

use super::palette::Palette;
use super::request::{Form, Length};
use crate::diagnostic::Span;
use crate::program::{BoundId, Format, Template, Type};

#[derive(Clone, Default)]
pub(crate) struct Draft<'p> {
    pub(super) cases: Vec<Rc<Case<'p>>>,
    /// The values that end the input under `cases until`.
    pub(super) closing: Option<Rc<Case<'p>>>,
}

/// The parts say what is read in which order, and point into the three tables.
#[derive(Clone, Default)]
pub(super) struct Case<'p> {
    pub parts: Vec<Part<'p>>,
    pub slots: Vec<Slot>,
    pub sheets: Vec<Sheet>,
    pub loops: Vec<Loop<'p>>,
    /// The size of the grid, read or filled, and what says so.
    pub size: [usize; 3],
    pub sides: [Length; 3],
}

#[derive(Clone)]
pub(super) enum Part<'p> {
    Record {
        text: Option<&'p Template<BoundId>>,
        slots: Range<usize>,
    },
    /// The parts are the text's record, and then the body.
    On {
        which: usize,
        parts: Vec<Part<'p>>,
    },
    Sheet(usize),
    Loop(usize),
}

/// A single value.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub name: Option<BoundId>,
    pub ty: Type,
    pub value: i64,
    /// Where shrinking takes it.
    pub simplest: i64,
}

/// A grid, or a list as a grid of one row.
#[derive(Clone)]
pub(super) struct Sheet {
    pub span: Span,
    pub format: Format,
    pub form: Form,
    pub size: [usize; 3],
    pub cells: Vec<i64>,
    pub palette: Rc<Palette>,
}

/// A `repeat`, or the records of a table.
#[derive(Clone)]
pub(super) struct Loop<'p> {
    pub ending: Ending,
    pub length: Length,
    pub rounds: Vec<Vec<Part<'p>>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Count,
    Input,
    Line,
    BlankLine,
}

pub(super) fn index_of(size: [usize; 3], [layer, row, col]: [usize; 3]) -> usize {
    (layer * size[1] + row) * size[2] + col
}

pub(super) fn place_of(size: [usize; 3], index: usize) -> [usize; 3] {
    [index / (size[1] * size[2]), index / size[2] % size[1], index % size[2]]
}

/// In reading order.
pub(super) fn places([layers, rows, cols]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    let lines = (0..layers).flat_map(move |layer| (0..rows).map(move |row| (layer, row)));
    lines.flat_map(move |(layer, row)| (0..cols).map(move |col| [layer, row, col]))
}

impl Sheet {
    pub fn is_grid(&self) -> bool {
        matches!(self.form, Form::Grid { .. })
    }

    /// The cells at another size: cut off, or with the last of each axis repeated.
    pub fn resized(&self, size: [usize; 3]) -> Vec<i64> {
        if size == self.size {
            return self.cells.clone();
        }
        let within = |place: [usize; 3]| std::array::from_fn(|at| place[at].min(self.size[at] - 1));
        places(size).map(|place| self.cells[index_of(self.size, within(place))]).collect()
    }

    pub fn remove(&mut self, axis: usize, gone: &Range<usize>) {
        let mut places = places(self.size);
        self.cells.retain(|_| places.next().is_some_and(|place| !gone.contains(&place[axis])));
        self.size[axis] -= gone.len();
    }
}

impl<'p> Case<'p> {
    /// How many values it holds, counting the cells of a grid that is filled.
    pub fn weight(&self) -> usize {
        let read: usize = self.sheets.iter().map(|sheet| sheet.cells.len()).sum();
        self.slots.len() + read.max(self.size.iter().product())
    }

    pub fn shorten(&mut self, length: Length, by: usize) {
        if let Length::Slot(slot) = length {
            self.slots[slot].value -= by as i64;
        }
    }

    /// The slots of the records among some parts, without those in inner loops.
    pub fn slots_in(parts: &[Part]) -> Vec<usize> {
        let slots = parts.iter().flat_map(|part| match part {
            Part::Record { slots, .. } => slots.clone().collect(),
            Part::On { parts, .. } => Case::slots_in(parts),
            Part::Sheet(_) | Part::Loop(_) => Vec::new(),
        });
        slots.collect()
    }

    /// Drops the rounds of a loop that fail a test of their slots, and says whether there were any.
    pub fn retain_rounds(&mut self, index: usize, mut keep: impl FnMut(&[Slot]) -> bool) -> bool {
        let (Loop { rounds, length, .. }, slots) = (&mut self.loops[index], &self.slots);
        let (before, length) = (rounds.len(), *length);
        if length == Length::Fixed {
            return false;
        }
        rounds.retain(|round| {
            keep(&Case::slots_in(round).into_iter().map(|at| slots[at]).collect::<Vec<_>>())
        });
        let dropped = before - rounds.len();
        self.shorten(length, dropped);
        dropped > 0
    }
}
