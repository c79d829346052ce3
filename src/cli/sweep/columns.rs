//! Gives each printed value a column of its own, before any run has printed.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Result, Span};
use crate::library::Printer;
use crate::program::{NodeId, Print, Printed, Program, Value};

/// Grids and what `every` prints fit no row, so they are not worked out. Says if there were any.
pub(super) fn drop_unfit_prints(Program { stops, prints, everys, .. }: &mut Program) -> bool {
    let mut has_dropped = !std::mem::take(everys).is_empty();
    for prints in stops.iter_mut().map(|stop| &mut stop.prints).chain([prints]) {
        let before = prints.len();
        prints.retain(|print| !matches!(print.what, Printed::Grid { .. }));
        has_dropped |= prints.len() < before;
    }
    has_dropped
}

#[derive(Default)]
pub(super) struct Columns {
    /// Each value as the file writes it.
    pub names: Vec<String>,
    /// The column of each `print`'s first value, by its place.
    firsts: FxHashMap<Span, usize>,
}

impl Columns {
    pub fn of(program: &Program, text: &str) -> Columns {
        let name_of = |item: NodeId, print: Span| {
            let span = program.graph.span_within(item, print);
            match text.get(span.start..span.end).filter(|_| print.contains(span)) {
                Some(written) => Some(written.split_whitespace().collect::<Vec<_>>().join(" ")),
                None => {
                    program.lets.iter().find(|named| named.1 == item).map(|named| named.0.clone())
                }
            }
        };
        let mut columns = Columns::default();
        // Only one stop ends a run, so the stops share their columns.
        program.stops.iter().for_each(|stop| columns.add(&stop.prints, 0, name_of));
        columns.add(&program.prints, columns.names.len(), name_of);
        columns
    }

    /// Gives the values of some prints the columns from `column` on.
    fn add(
        &mut self,
        prints: &[Print],
        mut column: usize,
        name_of: impl Fn(NodeId, Span) -> Option<String>,
    ) {
        for print in prints {
            let items = match &print.what {
                Printed::Line(items) => items,
                Printed::Each(list) | Printed::Joined(list, _) => std::slice::from_ref(list),
                Printed::Grid { .. } => continue,
            };
            self.firsts.insert(print.span, column);
            for &item in items {
                let unnamed = || format!("value{}", column + 1);
                let name = name_of(item, print.span).unwrap_or_else(unnamed);
                match self.names.get_mut(column) {
                    Some(known) if *known != name => *known = unnamed(),
                    Some(_) => {}
                    None => self.names.push(name),
                }
                column += 1;
            }
        }
    }

    pub fn empty_row(&self) -> Row<'_> {
        Row { columns: self, values: vec![String::new(); self.names.len()], last: None }
    }
}

pub(super) struct Row<'a> {
    columns: &'a Columns,
    pub values: Vec<String>,
    last: Option<Span>,
}

impl Printer for Row<'_> {
    fn line(&mut self, print: Span, values: &[Value]) -> Result<()> {
        // The lines of a `print each` share its column.
        let gap = if self.last.replace(print) == Some(print) { " " } else { "" };
        if let Some(&first) = self.columns.firsts.get(&print) {
            let cells = self.values.iter_mut().skip(first);
            cells.zip(values).for_each(|(cell, value)| *cell += &format!("{gap}{value}"));
        }
        Ok(())
    }
}
