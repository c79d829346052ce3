//! Cells, values and statements, in the words of the rule file.

use super::pass_time::State;
use crate::diagnostic::{Span, line_and_column, printable};
use crate::grid::Pos;
use crate::program::{Axis, NodeId, Op, Program, Stop, StopTest, Value};

const LONGEST_QUOTE: usize = 120;

#[derive(Clone, Copy)]
pub(crate) struct Phrasing<'a> {
    pub program: &'a Program,
    /// The rule file's text.
    pub text: &'a str,
}

impl Phrasing<'_> {
    /// As `--cell` takes it.
    pub fn position(&self, cell: Pos) -> String {
        let axes = cell[usize::from(!self.program.is_3d)..].iter();
        axes.map(|n| n.saturating_add(self.program.origin).to_string())
            .collect::<Vec<_>>()
            .join(",")
    }

    pub fn value(&self, value: &Value) -> String {
        match value {
            Value::Kind(kind) => match &*self.program.kinds[kind.index()].name {
                "" => "a cell".into(),
                name => name.into(),
            },
            Value::Char(c) => format!("{c:?}"),
            other => clipped(&other.to_string()),
        }
    }

    fn stored(&self, value: Option<&Value>) -> String {
        value.map_or("missing".into(), |value| self.value(value))
    }

    /// Such as `ice (height = 3)`.
    pub fn state(&self, state: &State) -> String {
        let fields = self.program.fields.iter().zip(state.values().skip(1));
        let fields: Vec<String> = fields
            .map(|(field, value)| format!("{} = {}", field.name, self.stored(value)))
            .collect();
        match self.value(&state.0[0]) {
            kind if fields.is_empty() => kind,
            kind => format!("{kind} ({})", fields.join(", ")),
        }
    }

    /// Such as `ice -> sea, height 2 -> 0`.
    pub fn difference(&self, before: &State, after: &State) -> String {
        let names = self.program.fields.iter().map(|field| format!("{} ", field.name));
        let parts =
            [String::new()].into_iter().chain(names).zip(before.values().zip(after.values()));
        let changed = parts.filter(|(_, (old, new))| old != new);
        let shown = changed.map(|(name, (old, new))| {
            format!("{name}{} -> {}", self.stored(old), self.stored(new))
        });
        shown.collect::<Vec<_>>().join(", ")
    }

    /// What the file calls a node.
    pub fn name(&self, id: NodeId) -> Option<&str> {
        Some(match self.program.graph[id].op {
            Op::Coordinate(Axis::Layer) => "layer",
            Op::Coordinate(Axis::Row) => "row",
            Op::Coordinate(Axis::Col) => "col",
            Op::Kind => "kind",
            _ => self.program.name_of(id)?,
        })
    }

    /// A stretch of the file, on one line.
    pub fn source(&self, span: Span) -> String {
        let lines = self.text.get(span.start..span.end).unwrap_or_default().lines();
        clipped(&lines.map(str::trim).collect::<Vec<_>>().join(" "))
    }

    pub fn line(&self, span: Span) -> String {
        format!("line {}", line_and_column(self.text, span.start).0)
    }

    pub fn stop(&self, stop: &Stop) -> String {
        match (stop.span, stop.test) {
            (Some(span), _) => {
                let source = self.source(span);
                let head = source.split('{').next().unwrap_or_default().trim_end();
                format!("`{head}` ({})", self.line(span))
            }
            (None, StopTest::Stable) => "becoming stable".into(),
            (None, _) => "`--steps`".into(),
        }
    }

    /// The line on which something starts.
    pub fn whole_line(&self, span: Span) -> String {
        let start = self.text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let line = self.text[start..].lines().next().unwrap_or_default();
        format!("{}: {}", self.line(span), clipped(line.trim().trim_end_matches([' ', '{'])))
    }

    pub fn statement(&self, span: Span) -> String {
        format!("{}: {}", self.line(span), self.source(span))
    }
}

pub(super) fn clipped(text: &str) -> String {
    let head: String = text.chars().take(LONGEST_QUOTE).collect();
    printable(&head.replace('\n', " ")) + if head.len() < text.len() { "…" } else { "" }
}

/// `a`, `a and b`, `a, b and c`.
pub(super) fn listed(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// A chance or a draw, to four digits.
pub(super) fn roughly(share: f64) -> Value {
    Value::Float(format!("{share:.3e}").parse().unwrap_or(share))
}

pub(super) fn indented(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    lines.into_iter().map(|line| format!("  {}", line.as_ref())).collect()
}
