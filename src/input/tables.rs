//! Tables that come from files of their own, in place of the input's text.

use super::{Input, Source, only_a_grid};
use crate::diagnostic::codes::input::GRID_FILE_UNFIT;
use crate::diagnostic::{Diagnostic, Result, Span, counted};
use crate::program::{Action, BoundId, Op, Program, Value};

/// What a file gives one `read table`.
pub(crate) struct TableFile {
    pub name: String,
    /// That of the statement.
    pub span: Span,
    pub records: usize,
    /// A list for each of the statement's names.
    pub lists: Vec<Value>,
}

impl<'a> Input<'a> {
    pub fn with_tables(self, tables: &'a [TableFile]) -> Self {
        Self { tables, ..self }
    }

    /// The lists of the `read table` at `span`, or `None` if they are to be read from the text.
    pub fn table(&self, length: Option<u64>, span: Span) -> Result<Option<&'a [Value]>> {
        let Some(table) = self.tables.iter().find(|table| table.span == span) else {
            return match self.source {
                Source::Text(_) => Ok(None),
                Source::File { file, .. } => {
                    Err(only_a_grid(file, "a table", span).help("give it with `--table FILE.csv`"))
                }
            };
        };
        if length.map_or(table.records > 0, |length| length == table.records as u64) {
            return Ok(Some(&table.lists));
        }
        let (wanted, help) = match length {
            Some(length) => (length.to_string(), "to take all that it has, write `read table[_]`"),
            None => ("at least one".into(), "put the records below the header"),
        };
        let found = counted(table.records, "record");
        let message = format!("{} has {found}, but the rule file reads {wanted}", table.name);
        Err(Diagnostic::new(GRID_FILE_UNFIT, message).label(span, "read here").help(help))
    }

    /// The length of the table that this name sizes, if a file gives that table.
    pub(super) fn length_named(&self, program: &Program, name: BoundId) -> Option<usize> {
        program.setup.iter().find_map(|setup| {
            let Action::ReadTable { length: Some(length), .. } = setup.action else { return None };
            let table = self.tables.iter().find(|table| table.span == setup.span)?;
            (program.graph[length].op == Op::Bound(name)).then_some(table.records)
        })
    }
}
