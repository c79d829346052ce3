//! Gives each printed value a column of its own, before any run has printed.

use crate::cli::console;
use crate::diagnostic::{Result, Span};
use crate::engine::Printer;
use crate::program::{Graph, NodeId, Op, Print, Printed, Program, Type, Value};

pub(super) struct Columns {
    /// Each value as the file writes it.
    pub names: Vec<String>,
}

impl Columns {
    /// Rewrites each `print` to start with the number of its first column, since which of them
    /// will run is not known. Grids and what `every` prints fit no row, and are dropped.
    pub fn number_prints(program: &mut Program, text: &str) -> Columns {
        let Program { graph, stops, prints, everys, lets, .. } = program;
        let name_of = |graph: &Graph, item: NodeId, print: Span| {
            let span = graph.span_within(item, print);
            match text.get(span.start..span.end).filter(|_| print.contains(span)) {
                Some(written) => Some(written.split_whitespace().collect::<Vec<_>>().join(" ")),
                None => lets.iter().find(|(_, node)| *node == item).map(|(name, _)| name.clone()),
            }
        };
        let mut drops = !std::mem::take(everys).is_empty();
        let mut keep_values = |prints: &mut Vec<Print>| {
            let before = prints.len();
            prints.retain(|print| !matches!(print.what, Printed::Grid { .. }));
            drops |= prints.len() < before;
        };
        // Only one stop ends a run, so the stops share their columns.
        let mut names: Vec<String> = Vec::new();
        for stop in stops {
            keep_values(&mut stop.prints);
            for (nth, name) in number(&mut stop.prints, 0, graph, &name_of).into_iter().enumerate()
            {
                match names.get_mut(nth) {
                    Some(known) if *known != name => *known = format!("value{}", nth + 1),
                    Some(_) => {}
                    None => names.push(name),
                }
            }
        }
        keep_values(prints);
        names.extend(number(prints, names.len(), graph, &name_of));
        if drops {
            console::note("a sweep leaves out what `print grid` and `every` print");
        }
        Columns { names }
    }

    pub fn empty_row(&self) -> Row {
        Row { values: vec![String::new(); self.names.len()] }
    }
}

/// Numbers the values of some prints from `first` on, and gives their names.
fn number(
    prints: &mut [Print],
    first: usize,
    graph: &mut Graph,
    name_of: &impl Fn(&Graph, NodeId, Span) -> Option<String>,
) -> Vec<String> {
    let mut names = Vec::new();
    for print in prints {
        let mut items = match &print.what {
            Printed::Line(items) => items.clone(),
            Printed::Each(list) => vec![*list],
            Printed::Grid { .. } => continue,
        };
        let column = Op::Literal(Value::Int((first + names.len()) as i64));
        for &item in &items {
            let words = name_of(graph, item, print.span);
            names.push(words.unwrap_or_else(|| format!("value{}", first + names.len() + 1)));
        }
        items.insert(0, graph.add(column, Type::Int, Span::default()));
        print.what = Printed::Line(items);
    }
    names
}

pub(super) struct Row {
    pub values: Vec<String>,
}

impl Printer for Row {
    fn line(&mut self, values: &[Value]) -> Result<()> {
        if let Some((first, values)) = values.split_first() {
            let cells = self.values.iter_mut().skip(first.code() as usize);
            cells.zip(values).for_each(|(cell, value)| *cell = value.to_string());
        }
        Ok(())
    }
}
