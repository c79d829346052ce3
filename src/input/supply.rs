//! Gives a grid file's values the meaning that a rule file asks for: kinds, or a field's values.

use std::borrow::Cow;

use super::builder::size_in_words;
use super::kinds::{KindFinder, first_value, nodata_kind, unknown_cell};
use super::margin::placed;
use super::text::value_type;
use super::{GridFile, GridRequest, Meaning};
use crate::diagnostic::codes::input::{BAD_VALUE, GRID_FILE_UNFIT, MISSING_CELL, UNKNOWN_CELL};
use crate::diagnostic::{Diagnostic, Result, counted};
use crate::grid::{Column, Raster, Width};
use crate::program::{Edges, Field, Format, INF, Program, Type, Value};

impl GridFile {
    /// The file as the first grid of a run.
    pub(super) fn raster(&self, program: &Program, request: &GridRequest) -> Result<Raster> {
        let read_here = |error: Box<Diagnostic>| error.label(request.span, "read here");
        if self.size.contains(&0) {
            let error = Diagnostic::new(GRID_FILE_UNFIT, format!("{} has no cells", self.name));
            return Err(read_here(error.help("give it at least one")));
        }
        let finder = KindFinder::new(program);
        let ty = value_type(request.format);
        let (mut kinds, values) = match self.states(program, &finder, request.format)? {
            Some(states) => {
                let values = request.keep_values.then(|| values_of_states(&states, program, ty));
                (states, values)
            }
            None => {
                let values = self.values_as(ty, request.format == Format::Digits);
                let values = values.map_err(read_here)?;
                let kinds = self.match_patterns(&values, ty, program, &finder)?;
                (kinds, request.keep_values.then(|| values.into_owned()))
            }
        };
        if let Some(index) = self.missing.iter().position(|&is_missing| is_missing)
            && nodata_kind(program).is_none()
        {
            let message = format!("a value is missing {}", self.place(index));
            return Err(Diagnostic::new(MISSING_CELL, message)
                .help("fill it in, or give missing cells a kind: `cell unknown = nodata`"));
        }
        self.mark_missing(program, &mut kinds);
        let missing = if request.keep_values { self.missing.clone() } else { Vec::new() };
        let raster = Raster { size: self.size, kinds: Some(kinds), values, missing };
        self.fitted(raster, program, request).map_err(read_here)
    }

    /// The file as the first values of a field.
    pub fn field_values(&self, field: &Field) -> Result<Raster> {
        let values = self.values_as(field.ty, false);
        let values = values.map_err(|error| error.label(field.span, "the field that it fills"))?;
        Ok(Raster {
            size: self.size,
            kinds: None,
            values: Some(values.into_owned()),
            missing: self.missing.clone(),
        })
    }

    /// Gives the missing cells the kind whose pattern is `nodata`, if there is one.
    pub(super) fn mark_missing(&self, program: &Program, kinds: &mut Column) {
        let Some(kind) = nodata_kind(program) else { return };
        for index in (0..self.missing.len()).filter(|&index| self.missing[index]) {
            kinds.set(index, &Value::Int(kind as i64));
        }
    }

    /// Each cell's kind, if the file names kinds directly and not through their patterns.
    fn states(
        &self,
        program: &Program,
        finder: &KindFinder,
        format: Format,
    ) -> Result<Option<Column>> {
        let has_kinds = !program.kinds[0].name.is_empty();
        let has_colors = program.kinds.iter().any(|kind| kind.color.is_some());
        let takes_numbers = format != Format::Chars || ('0'..='9').any(|c| finder.names(c));
        match self.meaning {
            _ if !has_kinds => Ok(None),
            Meaning::Colors if !takes_numbers || has_colors || !self.is_grey() => {
                self.match_colors(program).map(Some)
            }
            Meaning::Greys(_) if !takes_numbers => self.match_colors(program).map(Some),
            Meaning::States => self.checked_states(program).map(Some),
            Meaning::Numbers if !takes_numbers => self.checked_states(program).map(Some),
            _ => Ok(None),
        }
    }

    fn checked_states(&self, program: &Program) -> Result<Column> {
        let (states, count) = (self.values_as(Type::Int, false)?, program.kinds.len());
        let is_known = |index| (0..count as i64).contains(&states.code(index));
        let Some(index) = (0..states.len()).find(|&index| !is_known(index)) else {
            return Ok(states.into_owned());
        };
        Err(self.unknown_state(states.code(index), &self.place(index), count))
    }

    pub(super) fn unknown_state(&self, state: i64, place: &str, count: usize) -> Box<Diagnostic> {
        let help = match (self.meaning, &self.header.rule) {
            (Meaning::States, Some(rule)) => {
                format!("the pattern is for the rule {rule}; try `gridrule new '{rule}'`")
            }
            (Meaning::States, None) => "state n is the nth kind declared, counting from 0".into(),
            _ => "where the kinds match characters, the number n is the nth kind, from 0; \
                  to match the numbers themselves, write `read grid of numbers`"
                .into(),
        };
        let kinds = counted(count, "kind");
        let message = format!("there is a state {state} {place}, but the rule file has {kinds}");
        Diagnostic::new(UNKNOWN_CELL, message).help(help)
    }

    fn color(&self, index: usize) -> i64 {
        match self.meaning {
            Meaning::Greys(white) => self.values.code(index) * 255 / i64::from(white) * 0x01_01_01,
            _ => self.values.code(index),
        }
    }

    fn is_grey(&self) -> bool {
        (0..self.values.len()).all(|index| self.color(index) % 0x01_01_01 == 0)
    }

    fn match_colors(&self, program: &Program) -> Result<Column> {
        let code = |[r, g, b]: [u8; 3]| i64::from_be_bytes([0, 0, 0, 0, 0, r, g, b]);
        let colors: Vec<_> = program.kind_colors().into_iter().map(code).collect();
        self.each_kind(|index| {
            let color = self.color(index);
            colors.iter().position(|&known| known == color).ok_or_else(|| {
                let message =
                    format!("no `cell` has the colour #{color:06x}, {}", self.place(index));
                Diagnostic::new(UNKNOWN_CELL, message).help(format!(
                    "give a kind `color \"#{color:06x}\"`, or draw without smoothing; \
                     a grey picture can also be read `of numbers`"
                ))
            })
        })
    }

    fn match_patterns(
        &self,
        values: &Column,
        ty: Type,
        program: &Program,
        finder: &KindFinder,
    ) -> Result<Column> {
        self.each_kind(|index| {
            let kind = match values {
                Column::F64(floats) => finder.of_float(floats[index]),
                _ => finder.of_code(values.code(index)),
            };
            kind.ok_or_else(|| unknown_cell(program, &values.get(index, ty), &self.place(index)))
        })
    }

    fn each_kind(&self, kind_of: impl Fn(usize) -> Result<usize>) -> Result<Column> {
        let mut kinds = Column::zeros(Width::U8, self.values.len());
        for index in (0..self.values.len()).filter(|&index| !self.is_missing(index)) {
            match (kind_of(index)?, &mut kinds) {
                (kind @ ..256, Column::U8(cells)) => cells[index] = kind as u8,
                (kind, _) => kinds.set(index, &Value::Int(kind as i64)),
            }
        }
        Ok(kinds)
    }

    /// The values as a column of this type. Nothing is rounded.
    fn values_as(&self, ty: Type, are_digits: bool) -> Result<Cow<'_, Column>> {
        let is_float = self.values.width() == Width::F64;
        let stored = match self.meaning {
            Meaning::Chars => Type::Char,
            Meaning::Directions => Type::Direction,
            _ if is_float => Type::Float,
            _ => Type::Int,
        };
        if ty == stored && !are_digits && self.meaning != Meaning::Colors {
            return Ok(Cow::Borrowed(&self.values));
        }
        let width = if ty == Type::Float { Width::F64 } else { Width::U8 };
        let mut column = Column::zeros(width, self.values.len());
        for index in (0..self.values.len()).filter(|&index| !self.is_missing(index)) {
            let mut value = self.values.get(index, stored);
            if self.meaning == Meaning::Colors {
                let color = value.code();
                if color % 0x01_01_01 != 0 {
                    let message = format!("#{color:06x} is no grey, {}", self.place(index));
                    return Err(Diagnostic::new(BAD_VALUE, message)
                        .help("only a grey picture is read as numbers; colours pick kinds"));
                }
                value = Value::Int(color & 0xff);
            }
            let converted = converted(&value, ty).filter(|v| !are_digits || is_digit(v.code()));
            column.set(index, &converted.ok_or_else(|| self.unfit(index, &value, ty, are_digits))?);
        }
        Ok(Cow::Owned(column))
    }

    fn unfit(&self, index: usize, value: &Value, ty: Type, are_digits: bool) -> Box<Diagnostic> {
        let (needed, help) = match ty {
            Type::Char => ("one character", "to read numbers, write `of numbers` or `of floats`"),
            Type::Int if are_digits => ("a digit", "write `of numbers`, or `of floats`"),
            Type::Int => (
                "an integer",
                "for fractions, write `of floats`, or give the field a first value such as `0.0`",
            ),
            Type::Truth => {
                ("0 or 1", "for other numbers, give the field a first value such as `0`")
            }
            Type::Float => ("a number", "to read characters, write `of chars`"),
            _ => ("a direction", "no grid file holds directions; read numbers, and use `if`"),
        };
        let message = format!("each cell must be {needed}, but {value} is {}", self.place(index));
        Diagnostic::new(BAD_VALUE, message).help(help)
    }

    /// Holds the grid to the size asked for. A pattern is set in it where Golly would put it.
    fn fitted(&self, raster: Raster, program: &Program, request: &GridRequest) -> Result<Raster> {
        let asked = |axis: usize| request.size[axis].map(|size| size.max(0) as usize);
        let size = [0, 1, 2].map(|axis| asked(axis).unwrap_or(self.size[axis]));
        // On an endless plane the position says where the whole grid lies.
        let position = self.header.position.filter(|_| !matches!(program.edges, Edges::Grow(_)));
        if size == self.size && position.is_none() {
            return Ok(raster);
        }
        let (this, that) = (size_in_words(self.size), size_in_words(size));
        let message = format!("{} is {this}, but the rule file reads a grid of {that}", self.name);
        let unfit = Diagnostic::new(GRID_FILE_UNFIT, message);
        if size[0] != self.size[0] {
            return Err(unfit.help("a grid of layers is read with `read grid[layers, rows, cols]`"));
        }
        if self.meaning != Meaning::States || size.contains(&0) {
            return Err(unfit.help("to take the file's own size, leave the sizes out"));
        }
        let names = super::FirstGrid::sizing_names(program);
        let fits = self.size[1] <= size[1] && self.size[2] <= size[2];
        let corner = [0, 1, 2].map(|axis| match position {
            _ if axis == 0 || asked(axis).is_none() || names[axis].is_some() => 0,
            Some(position) => position[axis - 1].saturating_add(size[axis] as i64 / 2),
            None if fits => (size[axis] / 2 - self.size[axis] / 2) as i64,
            None => 0,
        });
        let blank = value_of_state(0, program, value_type(request.format));
        let raster = placed(raster, size, corner, &blank, request.max_bytes)?;
        let alive = |cells: &Column| (0..cells.len()).filter(|&i| cells.code(i) != 0).count();
        let kept = raster.kinds.iter().filter(|_| program.kinds.len() > 1).chain(&raster.values);
        if kept.take(1).any(|kept| alive(kept) < alive(&self.values)) {
            return Err(unfit.help("part of the pattern lies outside it; make the grid larger"));
        }
        Ok(raster)
    }
}

fn is_digit(n: i64) -> bool {
    (0..10).contains(&n)
}

fn converted(value: &Value, ty: Type) -> Option<Value> {
    let whole = match *value {
        Value::Char(_) => return (ty == Type::Char).then(|| value.clone()),
        Value::Direction(_) => return None,
        _ if ty == Type::Float => return Some(Value::Float(value.float())),
        Value::Float(x) if x.is_infinite() => x.signum() as i64 * INF,
        Value::Float(x) if x.fract() == 0.0 && x.abs() < INF as f64 => x as i64,
        Value::Int(n) => n,
        _ => return None,
    };
    match ty {
        Type::Int => Some(Value::Int(whole)),
        Type::Truth if matches!(whole, 0 | 1) => Some(Value::Truth(whole == 1)),
        Type::Char => char::from_digit(u32::try_from(whole).ok()?, 10).map(Value::Char),
        _ => None,
    }
}

/// What an `as` field holds for a cell whose kind was named directly.
fn value_of_state(state: usize, program: &Program, ty: Type) -> Value {
    let spelt = first_value(&program.kinds[state]).and_then(|value| converted(value, ty));
    spelt.or_else(|| converted(&Value::Int(state as i64), ty)).unwrap_or(Value::Char(' '))
}

fn values_of_states(states: &Column, program: &Program, ty: Type) -> Column {
    let table: Vec<_> = (0..program.kinds.len()).map(|i| value_of_state(i, program, ty)).collect();
    let mut values = Column::of(ty);
    (0..states.len()).for_each(|index| values.push(&table[states.code(index) as usize]));
    values
}
