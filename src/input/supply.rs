//! Gives a grid file's values the meaning that a rule file asks for: kinds, or a field's values.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::builder::size_in_words;
use super::kinds::{KindFinder, first_value, nodata_kind, only_value, unknown_cell};
use super::margin::placed;
use super::text::value_type;
use super::{GridFile, GridRequest, Meaning, Picture};
use crate::diagnostic::codes::input::{BAD_VALUE, GRID_FILE_UNFIT, MISSING_CELL, UNKNOWN_CELL};
use crate::diagnostic::{Diagnostic, Result, counted};
use crate::grid::{Column, Raster, Width};
use crate::program::{Edges, Face, Field, Format, INF, Kind, Pattern, Program, Type, Value};

/// Below this size, every integer is a float of its own.
pub(crate) const EXACT_FLOATS: u64 = 1 << 53;

impl GridFile {
    /// The file as the first grid of a run.
    pub fn raster(&self, program: &Program, request: &GridRequest) -> Result<Raster> {
        let read_here = |error: Box<Diagnostic>| error.label(request.span, "read here");
        if self.size.contains(&0) {
            let error = Diagnostic::new(GRID_FILE_UNFIT, format!("{} has no cells", self.name));
            return Err(read_here(error.help("give it at least one")));
        }
        let finder = KindFinder::new(program);
        let states = self.states(program, &finder, request.format)?;
        let (mut kinds, values, missing) = match states {
            Some(states) if request.keep_values => {
                let (values, missing) =
                    self.values_of_states(&states, program, request.format).map_err(read_here)?;
                (states, Some(values), missing)
            }
            Some(states) => (states, None, Vec::new()),
            None => {
                self.must_hold_values().map_err(read_here)?;
                let values = self
                    .values_as(value_type(request.format), request.format == Format::Digits)
                    .map_err(read_here)?;
                let kinds = self.match_patterns(&values, program, &finder, request.format)?;
                let missing = if request.keep_values { self.missing.clone() } else { Vec::new() };
                (kinds, request.keep_values.then(|| values.into_owned()), missing)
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
        let raster = Raster { size: self.size, kinds: Some(kinds), values, missing };
        self.fitted(raster, program, request).map_err(read_here)
    }

    /// The file as the first values of a field.
    pub fn field_values(&self, field: &Field) -> Result<Raster> {
        let values = self.must_hold_values().and_then(|()| self.values_as(field.ty, false));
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
        let takes_numbers = format != Format::Chars || ('0'..='9').any(|c| finder.names(c));
        match self.meaning {
            _ if !has_kinds => Ok(None),
            Meaning::Colors
                if !takes_numbers || self.header.picture.is_drawn || !self.is_grey() =>
            {
                self.match_colors(program).map(Some)
            }
            Meaning::Colors => self.match_greys(program, finder, format),
            Meaning::Greys(_) if !takes_numbers => {
                let states = |error| {
                    self.must_hold_values()
                        .and_then(|()| self.checked_states(program))
                        .map_err(|_| error)
                };
                self.match_colors(program).or_else(states).map(Some)
            }
            Meaning::States => self.checked_states(program).map(Some),
            Meaning::Numbers if !takes_numbers => self.checked_states(program).map(Some),
            _ => Ok(None),
        }
    }

    /// Grey pixels that are stored as colours may be numbers, or the colours of kinds.
    fn match_greys(
        &self,
        program: &Program,
        finder: &KindFinder,
        format: Format,
    ) -> Result<Option<Column>> {
        let Ok(by_color) = self.match_colors(program) else { return Ok(None) };
        let values = self.values_as(value_type(format), format == Format::Digits);
        match values.and_then(|values| self.match_patterns(&values, program, finder, format)) {
            Err(_) => Ok(Some(by_color)),
            Ok(by_number) if by_number == by_color => {
                Ok(self.header.picture.is_scaled.then_some(by_color))
            }
            Ok(_) => {
                let message =
                    format!("the greys of {} may be numbers, or the kinds' colours", self.name);
                Err(Diagnostic::new(GRID_FILE_UNFIT, message).help(
                    "for numbers, save it as a greyscale PNG; for colours, give the kinds patterns that are characters",
                ))
            }
        }
    }

    /// What an `as` field holds where the kinds were named directly, and where it is missing.
    fn values_of_states(
        &self,
        states: &Column,
        program: &Program,
        format: Format,
    ) -> Result<(Column, Vec<bool>)> {
        let ty = value_type(format);
        let known = program.kinds.iter().map(|kind| converted(only_value(kind)?, ty));
        let known: Vec<_> = known.collect();
        let (mut values, mut missing) = (Column::of(ty), Vec::new());
        for index in 0..states.len() {
            let state = states.code(index) as usize;
            let kind = &program.kinds[state];
            let fault = match &known[state] {
                _ if self.header.picture.is_view => "and its grid had values besides".into(),
                _ if self.is_missing(index) || kind.pattern == [Pattern::NoData] => {
                    missing.resize(states.len(), false);
                    missing[index] = true;
                    values.push(&Value::Int(0));
                    continue;
                }
                Some(value) => {
                    values.push(value);
                    continue;
                }
                None => format!("and `{}` stands for no one value", kind.name),
            };
            let message = format!(
                "the rule file keeps each cell's value, but {} holds only kinds, {fault}",
                self.name
            );
            return Err(Diagnostic::new(GRID_FILE_UNFIT, message)
                .help("give the values themselves, as text or in a .csv, .asc or .npy"));
        }
        Ok((values, missing))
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
        // For each colour, its first kind and any second one.
        let mut kinds = FxHashMap::<i64, (usize, Option<usize>)>::default();
        for (kind, color) in program.kind_colors().into_iter().enumerate() {
            kinds
                .entry(code(color))
                .and_modify(|known| known.1 = Some(kind))
                .or_insert((kind, None));
        }
        self.each_kind(|index| {
            let color = self.color(index);
            if let Some(&(first, Some(second))) = kinds.get(&color) {
                let [first, second] = [first, second].map(|kind: usize| &program.kinds[kind].name);
                let message = format!(
                    "both `{first}` and `{second}` have the colour #{color:06x}, {}",
                    self.place(index)
                );
                return Err(Diagnostic::new(UNKNOWN_CELL, message)
                    .help("give each kind a `color` of its own"));
            }
            kinds.get(&color).map(|kinds| kinds.0).ok_or_else(|| {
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
        program: &Program,
        finder: &KindFinder,
        format: Format,
    ) -> Result<Column> {
        let ty = value_type(format);
        // A saved table spells a kind that has no pattern with its glyph.
        let by_glyph = |value: Value| {
            let glyph = Some(Face::Fixed(value)).filter(|_| self.meaning == Meaning::Chars);
            let has_it =
                |kind: &Kind| kind.pattern.is_empty() && glyph.is_some() && kind.face == glyph;
            let first = program.kinds.iter().position(has_it);
            first.filter(|_| first == program.kinds.iter().rposition(has_it))
        };
        self.each_kind(|index| {
            let kind = match values {
                Column::F64(floats) => finder.of_float(floats[index]),
                _ => finder.of_code(values.code(index)),
            };
            kind.or_else(|| by_glyph(values.get(index, ty)))
                .ok_or_else(|| unknown_cell(program, &values.get(index, ty), &self.place(index)))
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

    /// Refuses a picture whose greys may not be the numbers that are meant.
    fn must_hold_values(&self) -> Result<()> {
        let (fault, help) = match self.header.picture {
            Picture { is_drawn: true, .. } => (
                "was drawn to be looked at",
                "save numbers with `--grey`, or as .asc, .csv or .npy",
            ),
            Picture { is_scaled: true, .. } => (
                "has a palette or under 8 bits, so it stores other numbers than it shows",
                "for the greys, save it as an 8-bit greyscale PNG; \
                 for the stored numbers, convert it with `gdal_translate -of AAIGrid`",
            ),
            _ => return Ok(()),
        };
        let message = format!("numbers are needed, but {} {fault}", self.name);
        Err(Diagnostic::new(GRID_FILE_UNFIT, message).help(help))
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
            Type::Int if value.float().abs() >= EXACT_FLOATS as f64 => (
                "an exact integer",
                "a file with fractions holds large numbers rounded; write `of floats`, or save only integers",
            ),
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
        let (position, is_endless) =
            (self.header.position, matches!(program.edges, Edges::Grow(_)));
        if size == self.size
            && (position.is_none() || is_endless || self.meaning != Meaning::States)
        {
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
            Some(_) if is_endless => 0,
            Some(position) => position[axis - 1].saturating_add(size[axis] as i64 / 2),
            None if fits => (size[axis] / 2 - self.size[axis] / 2) as i64,
            None => 0,
        });
        let blank = blank_value(program, value_type(request.format));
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

pub(crate) fn converted(value: &Value, ty: Type) -> Option<Value> {
    let whole = match *value {
        Value::Char(_) => return (ty == Type::Char).then(|| value.clone()),
        Value::Direction(_) => return None,
        _ if ty == Type::Float => return Some(Value::Float(value.float())),
        Value::Float(x) if x.is_infinite() => x.signum() as i64 * INF,
        // A larger float may be an integer that has been rounded.
        Value::Float(x) if x.fract() == 0.0 && x.abs() < EXACT_FLOATS as f64 => x as i64,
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

/// What an `as` field holds around a pattern.
fn blank_value(program: &Program, ty: Type) -> Value {
    let spelt = first_value(&program.kinds[0]).and_then(|value| converted(value, ty));
    spelt.or_else(|| converted(&Value::Int(0), ty)).unwrap_or(Value::Char(' '))
}
