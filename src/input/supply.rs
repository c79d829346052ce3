//! Gives a grid file's values the meaning that a rule file asks for: kinds, or a field's values.

use super::builder::size_in_words;
use super::kinds::{KindFinder, first_value, nodata_kind, only_value, unknown_cell};
use super::margin::placed;
use super::text::value_type;
use super::{GridFile, GridRequest, Meaning, converted};
use crate::diagnostic::codes::input::{GRID_FILE_UNFIT, MISSING_CELL, UNKNOWN_CELL};
use crate::diagnostic::{Diagnostic, Result, counted};
use crate::grid::{Column, Raster, Width};
use crate::program::{Edges, Face, Field, Format, Kind, Pattern, Program, Type, Value};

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
                .help("give the values themselves, as text or in a .csv, .asc, .tif or .npy"));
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

    pub(super) fn match_patterns(
        &self,
        values: &Column,
        program: &Program,
        finder: &KindFinder,
        format: Format,
    ) -> Result<Column> {
        if finder.takes_all() {
            return Ok(Column::zeros(Width::U8, values.len()));
        }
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

    pub(super) fn each_kind(&self, kind_of: impl Fn(usize) -> Result<usize>) -> Result<Column> {
        let mut kinds = Column::zeros(Width::U8, self.values.len());
        for index in (0..self.values.len()).filter(|&index| !self.is_missing(index)) {
            match (kind_of(index)?, &mut kinds) {
                (kind @ ..256, Column::U8(cells)) => cells[index] = kind as u8,
                (kind, _) => kinds.set(index, &Value::Int(kind as i64)),
            }
        }
        Ok(kinds)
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

/// What an `as` field holds around a pattern.
fn blank_value(program: &Program, ty: Type) -> Value {
    let spelt = first_value(&program.kinds[0]).and_then(|value| converted(value, ty));
    spelt.or_else(|| converted(&Value::Int(0), ty)).unwrap_or(Value::Char(' '))
}
