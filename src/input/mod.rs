//! Turns text and grid files into the values and grids that a file's set-up reads.

mod builder;
mod colors;
#[cfg(feature = "cli")]
pub(crate) mod formats;
mod grid_file;
mod kinds;
mod lines;
mod margin;
mod number;
mod plain;
mod projection;
mod supply;
mod tables;
mod text;
mod values;

use std::io::Read;

pub(crate) use builder::size_in_words;
pub(crate) use grid_file::*;
pub(crate) use kinds::{KindFinder, first_value, nodata_kind};
pub(crate) use lines::is_space;
pub(crate) use margin::{Margin, blank_value};
pub(crate) use plain::{UNDECODED, not_text_at, with_plain_lines};
pub(crate) use projection::{GeoKeys, KeyTags, Projection};
pub(crate) use tables::TableFile;
#[cfg(feature = "playground")]
pub(crate) use text::sketch::Sketch;
pub(crate) use text::value_type;
pub(crate) use values::{EXACT_FLOATS, converted};

use crate::diagnostic::codes::input::GRID_FILE_UNFIT;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::grid::{Pos, Raster, Stretch};
use crate::program::{
    Action, BoundId, Edges, FieldId, Format, NodeId, Op, Program, Record, Template, Type, Value,
};
use text::TextReader;

/// What one `read grid` asks for.
#[derive(Clone, Debug)]
pub(crate) struct GridRequest {
    /// Layers, rows and columns as evaluated; `None` is taken from the text.
    pub size: [Option<i64>; 3],
    pub format: Format,
    /// `None` for the first grid, which gives the kinds; else the size that this one must have.
    pub first_size: Option<[usize; 3]>,
    pub keep_values: bool,
    pub is_ragged: bool,
    pub max_bytes: u64,
    pub span: Span,
}

/// The `read grid` that gives the kinds.
#[derive(Clone, Copy)]
pub(crate) struct FirstGrid {
    size: [Option<NodeId>; 3],
    pub format: Format,
    pub field: Option<FieldId>,
}

impl FirstGrid {
    /// `None` if the file fills its grid.
    pub fn of(program: &Program) -> Option<FirstGrid> {
        program.setup.iter().find_map(|setup| match setup.action {
            Action::ReadGrid { size, format, field, .. } => {
                Some(Some(Self { size, format, field }))
            }
            Action::Fill { .. } => Some(None),
            _ => None,
        })?
    }

    /// Whether the file needs nothing of its input but the cells that are not of the first kind.
    pub fn takes_stretches(program: &Program) -> bool {
        let is_plain = |action: &Action| match action {
            Action::ReadGrid { size: [_, None, None], field: None, .. } => true,
            other => matches!(
                other,
                Action::FirstValue(_)
                    | Action::FirstOfVar(_)
                    | Action::Require { .. }
                    | Action::Assume { .. }
            ),
        };
        has_stretches(program) && program.setup.iter().all(|setup| is_plain(&setup.action))
    }

    fn axis_sized_by(program: &Program, name: BoundId) -> Option<usize> {
        FirstGrid::sizing_names(program).iter().position(|&id| id == Some(name))
    }

    /// For each axis, the name that was read to size it.
    fn sizing_names(program: &Program) -> [Option<BoundId>; 3] {
        let size = FirstGrid::of(program).map_or([None; 3], |grid| grid.size);
        size.map(|node| match program.graph[node?].op {
            Op::Bound(name) => Some(name),
            _ => None,
        })
    }
}

/// Whether the grid is flat and endless, with blank cells of the first kind.
pub(crate) fn has_stretches(program: &Program) -> bool {
    !program.is_3d && matches!(program.edges, Edges::Grow(blank) if blank.index() == 0)
}

enum Source<'a> {
    Text(Box<TextReader<'a>>),
    File { file: &'a GridFile, is_used: bool },
}

/// The input of a run, read on demand.
pub(crate) struct Input<'a> {
    source: Source<'a>,
    margin: Margin,
    /// The files that fill fields. They must fit the first grid, and can give it `nodata` cells.
    field_files: &'a [GridFile],
    tables: &'a [TableFile],
}

impl<'a> Input<'a> {
    pub fn text(source: impl Read + 'a) -> Self {
        Self::new(Source::Text(Box::new(TextReader::new(Box::new(source)))))
    }

    /// Supplies the first grid and the names that size it, and nothing else.
    pub fn file(file: &'a GridFile) -> Self {
        Self::new(Source::File { file, is_used: false })
    }

    fn new(source: Source<'a>) -> Self {
        Self { source, margin: Margin::default(), field_files: &[], tables: &[] }
    }

    pub fn with_margin(self, margin: Margin) -> Self {
        Self { margin, ..self }
    }

    pub fn beside(self, field_files: &'a [GridFile]) -> Self {
        Self { field_files, ..self }
    }

    #[cfg(any(test, fuzzing))]
    pub fn by_the_plain_path(mut self) -> Self {
        if let Source::Text(text) = &mut self.source {
            text.takes_clean_rows = false;
        }
        self
    }

    /// Reads one value. For a table, it is an item of the list with this name.
    #[inline]
    pub fn value(&mut self, program: &Program, name: BoundId, span: Span) -> Result<Value> {
        match self.clean_integer(program, name, span)? {
            Some(number) => Ok(Value::Int(number)),
            None => self.any_value(program, name, span),
        }
    }

    /// Reads a value only if it is a plainly written integer.
    #[inline(always)]
    pub fn clean_integer(
        &mut self,
        program: &Program,
        name: BoundId,
        span: Span,
    ) -> Result<Option<i64>> {
        let is_plain = program.reads[name.index()].ty == Type::Int && self.margin.is_none();
        match &mut self.source {
            Source::Text(text) if is_plain => text.clean_integer(span),
            _ => Ok(None),
        }
    }

    /// Offers lines that hold plain integers for just these names, as [`TextReader::clean_records`].
    #[inline(always)]
    pub fn clean_records(
        &mut self,
        names: &[(BoundId, Span)],
        values: &mut [i64],
        take: impl FnMut(&[i64]) -> bool,
    ) {
        if let (Source::Text(text), Some(last)) = (&mut self.source, names.last())
            && self.margin.is_none()
        {
            text.clean_records((names.len(), last.1), values, take);
        }
    }

    fn any_value(&mut self, program: &Program, name: BoundId, span: Span) -> Result<Value> {
        let read = &program.reads[name.index()];
        let ty = if let Type::List(item) = read.ty { *item } else { read.ty };
        let value = match &mut self.source {
            Source::Text(text) => text.value(&format_args!("`{}`", read.name), ty, span)?,
            &mut Source::File { file, is_used } => {
                let axis = FirstGrid::axis_sized_by(program, name).filter(|_| !is_used);
                match axis.map(|axis| file.size[axis]).or(self.length_named(program, name)) {
                    Some(size) => Value::Int(size as i64),
                    None => return Err(only_a_grid(file, &format!("`{}`", read.name), span)),
                }
            }
        };
        Ok(self.with_margin_added(program, name, value))
    }

    /// The names that size the first grid count its margin.
    fn with_margin_added(&self, program: &Program, name: BoundId, value: Value) -> Value {
        match value {
            Value::Int(size @ 1..) if !self.margin.is_none() => {
                let axis = FirstGrid::axis_sized_by(program, name);
                Value::Int(size.saturating_add(axis.map_or(0, |axis| self.margin.across(axis))))
            }
            other => other,
        }
    }

    /// Adds the value of each of a record's names to `values`.
    pub fn record(
        &mut self,
        program: &Program,
        record: &Record,
        span: Span,
        values: &mut Vec<Value>,
    ) -> Result<()> {
        match (record, &self.source) {
            (Record::Values(names), _) => {
                for &(name, span) in names {
                    values.push(self.value(program, name, span)?);
                }
            }
            (Record::Text(text), Source::File { .. }) => {
                for (&name, _) in text.holes() {
                    values.push(self.value(program, name, span)?);
                }
            }
            (Record::Text(text), Source::Text(_)) => {
                let first = values.len();
                self.first_match([(text, span)].into_iter(), values)?;
                for (value, (&name, _)) in values[first..].iter_mut().zip(text.holes()) {
                    *value = self.with_margin_added(program, name, value.clone());
                }
            }
        }
        Ok(())
    }

    /// Reads the first of some texts that matches, adds its values to `values`, and gives its number.
    pub fn first_match<'t>(
        &mut self,
        texts: impl Iterator<Item = (&'t Template<BoundId>, Span)> + Clone,
        values: &mut Vec<Value>,
    ) -> Result<usize> {
        let span = texts.clone().next().map(|text| text.1).unwrap_or_default();
        self.only_text("a text", span)?.first_match(texts, values)
    }

    /// Whether a table of no given length ends here.
    pub fn at_table_end(&mut self, span: Span) -> Result<bool> {
        self.only_text("a table", span)?.at_table_end()
    }

    /// Whether only white space and at most one comma are left on the line of the last read.
    pub fn at_line_end(&self) -> bool {
        match &self.source {
            Source::Text(text) => text.at_line_end(),
            Source::File { .. } => true,
        }
    }

    /// The count that `cases counted` starts with.
    pub fn case_count(&mut self, span: Span) -> Result<u64> {
        let what = "the number of cases";
        let text = self.only_text(what, span)?;
        let count = text.value(&what, Type::Int, span)?.code();
        u64::try_from(count).map_err(|_| text.size_too_small(what, count, 0, span))
    }

    pub fn list(
        &mut self,
        program: &Program,
        name: BoundId,
        length: Option<i64>,
        format: Format,
        span: Span,
    ) -> Result<Value> {
        let name = &program.reads[name.index()].name;
        self.only_text("a list", span)?.list(name, length, format, span)
    }

    fn only_text(&mut self, what: &str, span: Span) -> Result<&mut TextReader<'a>> {
        match &mut self.source {
            Source::Text(text) => Ok(text),
            Source::File { file, .. } => Err(only_a_grid(file, what, span)),
        }
    }

    /// Where the first grid's first cell lies. Only a pattern on an endless plane has a place.
    pub fn corner(&self, program: &Program) -> Pos {
        match (&self.source, program.edges) {
            (Source::File { file, .. }, Edges::Grow(_)) if !program.is_3d => {
                let Margin([_, top, left]) = self.margin;
                let place = |[row, col]: [i64; 2]| [0, row - top as i64, col - left as i64];
                file.header.position.map_or([0; 3], place)
            }
            _ => [0; 3],
        }
    }

    /// Takes the first grid, with its size, if it is kept as stretches.
    pub fn stretches(&mut self, program: &Program) -> Result<Option<([usize; 3], &'a [Stretch])>> {
        let Source::File { file, is_used: is_used @ false } = &mut self.source else {
            return Ok(None);
        };
        if let Some((state, place)) = file.stretch_past(program.kinds.len() - 1) {
            return Err(file.unknown_state(state, &place, program.kinds.len()));
        }
        *is_used = file.stretches.is_some();
        Ok(file.stretches.as_deref().map(|stretches| (file.size, stretches)))
    }

    pub fn grid(&mut self, program: &Program, request: &GridRequest) -> Result<Raster> {
        self.grid_with_margin(program, request).map_err(|mut error| {
            // The implied `read grid of chars` has no place to point at.
            error.labels.retain(|label| label.span.end > label.span.start);
            error
        })
    }

    fn grid_with_margin(&mut self, program: &Program, request: &GridRequest) -> Result<Raster> {
        let request = &self.margin.taken_from(program, request);
        let (mut raster, name) = match &mut self.source {
            Source::Text(text) => (text.grid(program, request)?, "the input's grid"),
            Source::File { file, is_used } if *is_used || request.first_size.is_some() => {
                return Err(only_a_grid(file, "a second grid", request.span)
                    .help("declare it as `field NAME = 0`, and fill it with `--field NAME=FILE`"));
            }
            Source::File { file, is_used } => {
                *is_used = true;
                (file.raster(program, request)?, file.name.as_str())
            }
        };
        if let Some(kinds) = &mut raster.kinds {
            for file in self.field_files {
                file.must_have_size(raster.size, name)?;
                file.mark_missing(program, kinds);
            }
        }
        self.margin.around(raster, program, request)
    }

    /// Whether only white space is left.
    pub fn at_end(&mut self) -> Result<bool> {
        match &mut self.source {
            Source::Text(text) => text.at_end(),
            Source::File { is_used, .. } => Ok(*is_used),
        }
    }

    /// Refuses input that is left over.
    pub fn finish(&mut self, program: &Program) -> Result<()> {
        match &mut self.source {
            Source::Text(text) => text.finish(program),
            Source::File { is_used: true, .. } => Ok(()),
            Source::File { file, .. } => {
                let message = format!("{} is a grid, but the rule file reads none", file.name);
                Err(Diagnostic::new(GRID_FILE_UNFIT, message)
                    .help("write `read grid of chars` for `fill grid`, or leave the input out"))
            }
        }
    }
}

fn only_a_grid(file: &GridFile, what: &str, span: Span) -> Box<Diagnostic> {
    let message = format!("{} holds only a grid, but the rule file also reads {what}", file.name);
    Diagnostic::new(GRID_FILE_UNFIT, message)
        .label(span, "not in a grid file")
        .help("make it a `param` and give it with `--set`, or give the whole input as text")
}
