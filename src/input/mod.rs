//! Turns text and grid files into the values and grids that a file's set-up reads.

mod builder;
mod decode;
mod kinds;
mod lines;
mod number;
mod text;

use std::io::Read;

pub(crate) use decode::decode;

use crate::diagnostic::{Diagnostic, Result, Span};
use crate::grid::Raster;
use crate::program::{Format, Program, ReadId, Type, Value};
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
    pub max_bytes: u64,
    pub span: Span,
}

/// The input of a run, read on demand.
pub(crate) struct Input<'a> {
    text: TextReader<'a>,
}

impl<'a> Input<'a> {
    pub fn text(source: impl Read + 'a) -> Self {
        Self { text: TextReader::new(Box::new(source)) }
    }

    pub fn value(&mut self, program: &Program, name: ReadId, span: Span) -> Result<Value> {
        let name = &program.reads[name.index()];
        self.text.value(&format_args!("`{}`", name.name), name.ty, span)
    }

    /// The count that `cases counted` starts with.
    pub fn case_count(&mut self, span: Span) -> Result<u64> {
        let what = "the number of cases";
        let count = self.text.value(&what, Type::Int, span)?.code();
        u64::try_from(count).map_err(|_| self.text.size_too_small(what, count, 0, span))
    }

    pub fn list(
        &mut self,
        program: &Program,
        name: ReadId,
        length: Option<i64>,
        format: Format,
        span: Span,
    ) -> Result<Value> {
        self.text.list(&program.reads[name.index()].name, length, format, span)
    }

    pub fn grid(&mut self, program: &Program, request: &GridRequest) -> Result<Raster> {
        self.text.grid(program, request).map_err(|mut error| {
            // The implied `read grid of chars` has no place to point at.
            error.labels.retain(|label| label.span.end > label.span.start);
            error
        })
    }

    /// Whether only white space is left.
    pub fn at_end(&mut self) -> Result<bool> {
        self.text.at_end()
    }

    /// Refuses input that is left over.
    pub fn finish(&mut self, program: &Program) -> Result<()> {
        self.text.finish(program)
    }

    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        self.text.take_warnings()
    }
}
