//! Kinds whose patterns no input value can reach.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::search::Search;
use crate::diagnostic::codes::rules as code;
use crate::program::{Edges, Format, Kind, KindId, Op, Pattern, Value};
use crate::syntax::{Effect, StatementKind};

/// Input values, numbered in rising order without gaps. Both ends are included.
type Interval = (i64, i64);

/// The union of some intervals: the last value of each maximal one, by its first.
#[derive(Default)]
struct IntervalSet(BTreeMap<i64, i64>);

impl IntervalSet {
    fn covers(&self, (low, high): Interval) -> bool {
        self.0.range(..=low).next_back().is_some_and(|(_, &end)| high <= end)
    }

    fn insert(&mut self, (mut low, mut high): Interval) {
        while let Some((&start, &end)) = self.0.range(..=high.saturating_add(1)).next_back()
            && low <= end.saturating_add(1)
        {
            self.0.remove(&start);
            (low, high) = (low.min(start), high.max(end));
        }
        self.0.insert(low, high);
    }
}

/// The values of this format that a pattern matches, if there are any.
fn interval(pattern: &Pattern, format: Format) -> Option<Interval> {
    let (low, high) = match pattern {
        Pattern::NoData => return None,
        Pattern::Any => (&None, &None),
        Pattern::Between(low, high) => (low, high),
    };
    let number = |bound: &Value, round: fn(f64) -> f64| match (format, bound) {
        // Floats of one sign are ordered as their bits are.
        (Format::Floats, _) => match bound.float() {
            x if x < 0.0 => -(x.abs().to_bits() as i64),
            x => x.to_bits() as i64,
        },
        (_, Value::Float(x)) => round(*x) as i64,
        _ => bound.code(),
    };
    let (least, most) = if format == Format::Digits { (0, 9) } else { (i64::MIN, i64::MAX) };
    let low = low.as_ref().map_or(least, |low| number(low, f64::ceil).max(least));
    let high = high.as_ref().map_or(most, |high| number(high, f64::floor).min(most));
    (low <= high).then_some((low, high))
}

fn intervals(kind: &Kind, format: Format) -> impl Iterator<Item = Interval> {
    kind.pattern.iter().filter_map(move |pattern| interval(pattern, format))
}

impl Search<'_, '_> {
    pub(super) fn in_patterns(&mut self) {
        let Some(format) = self.first_format() else { return };
        let (kinds, made) = (&self.checker.program.kinds, self.kinds_made());
        let (mut taken, mut has_any, mut has_nodata) = (IntervalSet::default(), false, false);
        for (index, kind) in kinds.iter().enumerate() {
            let is_any = kind.pattern.contains(&Pattern::Any);
            let is_nodata = kind.pattern.contains(&Pattern::NoData);
            // A `_` after kinds that take every value is only a precaution.
            let is_reached = is_any && !has_any
                || is_nodata && !has_nodata
                || intervals(kind, format).any(|values| !taken.covers(values));
            if is_reached || kind.pattern.is_empty() {
            } else if is_nodata || intervals(kind, format).next().is_some() {
                self.hidden_kind(kind, &kinds[..index], format);
            } else if !made.contains(&KindId::new(index)) {
                self.impossible_kind(kind, format);
            }
            intervals(kind, format).for_each(|values| taken.insert(values));
            (has_any, has_nodata) = (has_any || is_any, has_nodata || is_nodata);
        }
    }

    /// The kinds that cells get without being read as them. `--pad` makes the first.
    fn kinds_made(&self) -> FxHashSet<KindId> {
        let effects = self.tree.all_statements().flat_map(|statement| match &statement.kind {
            StatementKind::Rule(change) | StatementKind::Start(change) => &change.effects[..],
            _ => &[],
        });
        let written = effects.filter_map(|effect| match effect.0 {
            Effect::Kind(id) => self.kind_of(id),
            Effect::Write(_) | Effect::Elsewhere { .. } | Effect::Move { .. } => None,
        });
        let literals = self.program.graph.nodes().filter_map(|(_, node)| match node.op {
            Op::Literal(Value::Kind(kind)) => Some(kind),
            _ => None,
        });
        let written = written.chain(literals);
        let outside = match self.program.edges {
            Edges::Kind(kind) | Edges::Grow(kind) => Some(kind),
            Edges::Nothing | Edges::Wrap => None,
        };
        written.chain(outside).chain([KindId::new(0)]).collect()
    }

    fn hidden_kind(&mut self, kind: &Kind, earlier: &[Kind], format: Format) {
        self.deny(code::UNREACHABLE_KIND, kind.span, |checker, draft| {
            let first_value = intervals(kind, format).next().map(|values| values.0);
            let taker = earlier.iter().find(|other| match first_value {
                Some(value) => intervals(other, format).any(|(a, b)| (a..=b).contains(&value)),
                None => other.pattern.contains(&Pattern::NoData),
            });
            let (name, taker) = (&kind.name, taker.unwrap_or(kind));
            let mut theirs = IntervalSet::default();
            intervals(taker, format).for_each(|values| theirs.insert(values));
            let (first, line) = (&taker.name, checker.line(taker.span));
            let (cause, label) = match intervals(kind, format).all(|values| theirs.covers(values)) {
                true => (format!("`{first}` on line {line} matches"), "this takes them all"),
                false => ("the kinds above it match".to_owned(), "this takes some of them"),
            };
            let glyph = format!("if only rules make `{name}`, give it a `glyph` and no pattern");
            let help = if taker.pattern == kind.pattern {
                format!("give each kind its own pattern; {glyph}")
            } else if taker.pattern.contains(&Pattern::Any) {
                format!("put the kind with `_` last; {glyph}")
            } else {
                format!("put `{name}` above `{first}`; {glyph}")
            };
            let message = format!("no input value can become `{name}`, since {cause} first");
            draft.says(message, "").label(taker.span, label).help(help)
        });
    }

    fn impossible_kind(&mut self, kind: &Kind, format: Format) {
        let (holds, wider) = match format {
            Format::Digits => ("`digits` holds only 0 to 9", "`numbers` or `floats`"),
            _ => ("`numbers` holds only integers", "`floats`"),
        };
        self.deny(code::UNREACHABLE_KIND, kind.span, |_, draft| {
            let name = &kind.name;
            draft
                .says(format!("no input value can become `{name}`, since a grid of {holds}"), "")
                .help(format!("mend the pattern, or read the grid as {wider}"))
        });
    }
}
