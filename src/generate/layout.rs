//! Writes a draft as a judge would.

use super::domain::{MILLION, code_of, value_of};
use super::draft::{Case, Draft, Ending, Part, Sheet, Slot};
use super::request::{Form, Length};
use crate::diagnostic::Span;
use crate::input::blank_value;
use crate::program::{BoundId, Cases, Format, Piece, Program, Template, Type};

/// A place where judges differ on whether a blank line stands.
#[derive(Clone, Copy, PartialEq)]
enum Gap {
    Layers,
    AfterCount,
    Cases,
    BeforeClosing,
}

/// What the file's first example shows of its judge's habits.
#[derive(Default)]
pub(super) struct Layout {
    blank_lines: Vec<Gap>,
    /// The statements whose chars or digits have spaces between them.
    spaced: Vec<Span>,
}

struct Writer<'a> {
    program: &'a Program,
    layout: &'a Layout,
    text: String,
    /// What was written last has no size, so a blank line must end it.
    is_open: bool,
    /// The lines that are not blank.
    lines: usize,
    /// Each gap, and the first row of each grid or list, with the number of such lines before it.
    gaps: Vec<(usize, Gap)>,
    rows: Vec<(usize, Span, usize)>,
}

impl Layout {
    /// `draft` is that of the example's `text`.
    pub fn of_example(program: &Program, draft: &Draft, text: &str) -> Layout {
        let plain = Layout::default();
        let written = plain.writer(program, draft);
        // Each line that is not blank, and whether a blank one stands before it.
        let before = text.lines().take(1).chain(text.lines());
        let lines: Vec<(&str, bool)> = (text.lines().zip(before))
            .filter(|(line, _)| !line.trim().is_empty())
            .map(|(line, before)| (line.trim(), before.trim().is_empty()))
            .collect();
        if lines.len() != written.lines {
            return plain;
        }
        let shown = |gap: Gap| {
            let (line, _) = written.gaps.iter().find(|each| each.1 == gap)?;
            Some(lines.get(*line)?.1)
        };
        let cases = shown(Gap::Cases).or(shown(Gap::BeforeClosing)).or(shown(Gap::AfterCount));
        let gaps = [Gap::Layers, Gap::AfterCount, Gap::BeforeClosing].map(|gap| (gap, shown(gap)));
        let is_spaced = |&&(line, _, cells): &&(usize, Span, usize)| {
            let line = lines.get(line).map_or("", |line| line.0);
            cells > 1 && line.chars().count() > cells && line.split_whitespace().count() == cells
        };
        let gaps = gaps.into_iter().chain([(Gap::Cases, cases)]);
        Layout {
            blank_lines: gaps.filter_map(|(gap, is_blank)| is_blank?.then_some(gap)).collect(),
            spaced: written.rows.iter().filter(is_spaced).map(|row| row.1).collect(),
        }
    }

    pub fn text(&self, program: &Program, draft: &Draft) -> String {
        self.writer(program, draft).text
    }

    fn writer<'a>(&'a self, program: &'a Program, draft: &Draft) -> Writer<'a> {
        let (text, gaps, rows) = Default::default();
        let mut writer =
            Writer { program, layout: self, text, is_open: false, lines: 0, gaps, rows };
        if let Cases::Counted(_) = program.cases {
            writer.value(draft.cases.len() as i64, Type::Int);
            writer.end_line();
        }
        for (number, case) in draft.cases.iter().enumerate() {
            if !writer.text.is_empty() {
                writer.gap(if number == 0 { Gap::AfterCount } else { Gap::Cases });
            }
            writer.parts(case, &case.parts, false);
        }
        if let Some(closing) = &draft.closing {
            if !draft.cases.is_empty() {
                writer.gap(Gap::BeforeClosing);
            }
            writer.parts(closing, &closing.parts, false);
        }
        writer
    }
}

impl Writer<'_> {
    fn is_in_line(&self) -> bool {
        !self.text.is_empty() && !self.text.ends_with('\n')
    }

    fn end_line(&mut self) {
        if self.is_in_line() {
            self.text.push('\n');
            self.lines += 1;
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.gaps.push((self.lines, gap));
        self.is_open |= self.layout.blank_lines.contains(&gap);
    }

    fn begin(&mut self) {
        if std::mem::take(&mut self.is_open) {
            self.text.push('\n');
        } else if self.is_in_line() {
            self.text.push(' ');
        }
    }

    fn value(&mut self, value: i64, ty: Type) {
        match ty {
            Type::Char => self.text.push(char::from_u32(value as u32).unwrap_or('?')),
            Type::Float if value % MILLION == 0 => self.text += &format!("{}.0", value / MILLION),
            Type::Float => self.text += &value_of(value, ty).float().to_string(),
            _ => self.text += itoa::Buffer::new().format(value),
        }
    }

    /// With `shares_line`, they are one round of a `repeat until line ends`.
    fn parts(&mut self, case: &Case, parts: &[Part], shares_line: bool) {
        for (index, part) in parts.iter().enumerate() {
            // A text such as "Game {id}:" begins the line that a `repeat` goes on with.
            let is_prefix = matches!(part, Part::Record { text: Some(_), .. })
                && matches!(parts.get(index + 1), Some(&Part::Loop(at)) if case.loops[at].ending == Ending::Line);
            match part {
                Part::Record { text, slots } => self.record(*text, &case.slots[slots.clone()]),
                Part::On { parts, .. } => self.parts(case, parts, shares_line),
                Part::Sheet(at) => self.sheet(&case.sheets[*at]),
                Part::Loop(at) => {
                    let ending = case.loops[*at].ending;
                    for round in &case.loops[*at].rounds {
                        self.parts(case, round, shares_line || ending == Ending::Line);
                    }
                    self.is_open |= ending == Ending::BlankLine;
                }
            }
            if !shares_line && !is_prefix {
                self.end_line();
            }
        }
    }

    fn record(&mut self, text: Option<&Template<BoundId>>, slots: &[Slot]) {
        let Some(text) = text else {
            return slots.iter().for_each(|slot| {
                self.begin();
                self.value(slot.value, slot.ty);
            });
        };
        self.begin();
        let (mut slots, mut follows_number) = (slots.iter(), false);
        for piece in &text.0 {
            match *piece {
                Piece::Char(c) => self.text.push(c),
                Piece::Space => self.text.push(' '),
                Piece::LineEnd => self.end_line(),
                Piece::Hole(ty, _) => {
                    self.text.extend((follows_number && ty != Type::Char).then_some(' '));
                    slots.next().into_iter().for_each(|slot| self.value(slot.value, ty));
                }
            }
            follows_number = matches!(piece, Piece::Hole(Type::Int | Type::Float, _));
        }
    }

    fn sheet(&mut self, sheet: &Sheet) {
        let (is_open, is_ragged) = match sheet.form {
            Form::List { length, .. } => (length == Length::Open, false),
            Form::Grid { is_open, is_ragged, .. } => (is_open, is_ragged),
        };
        let is_spaced = matches!(sheet.format, Format::Numbers | Format::Floats)
            || self.layout.spaced.contains(&sheet.span);
        let blank = is_ragged.then(|| code_of(&blank_value(self.program, sheet.format)));
        if sheet.cells.is_empty() {
            self.begin();
            return self.text.push('\n');
        }
        for (number, mut row) in sheet.cells.chunks(sheet.size[2]).enumerate() {
            if number > 0 && number % sheet.size[1] == 0 {
                self.gap(Gap::Layers);
                self.is_open |= is_open;
            }
            // One row stays whole, so that the width does.
            while number > 0 && row.len() > 1 && row.last() == blank.as_ref() {
                row = &row[..row.len() - 1];
            }
            self.begin();
            self.rows.extend((number == 0).then_some((self.lines, sheet.span, row.len())));
            for (col, &cell) in row.iter().enumerate() {
                self.text.extend((is_spaced && col > 0).then_some(' '));
                self.value(cell, sheet.palette.ty);
            }
            self.end_line();
        }
        self.is_open = is_open;
    }
}
