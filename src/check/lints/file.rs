//! Warnings on declarations, and on what a file lacks.

use rustc_hash::FxHashMap;

use super::Search;
use crate::check::names::Meaning;
use crate::check::types::matches;
use crate::diagnostic::Span;
use crate::diagnostic::codes::rules as code;
use crate::program::{Kind, Pattern, Print, Printed, StopTest, Uses, Value};
use crate::syntax::StatementKind;

/// A pattern is held against only so many earlier spans, which keeps the time linear.
const MOST_SPANS: usize = 64;

impl<'c> Search<'c, '_> {
    pub(super) fn in_file(&mut self) {
        self.unused();
        self.unreachable_kinds();
        self.sizes_without_grid();
        self.no_print();
        self.no_rule();
        self.early_print();
    }

    pub(super) fn all_prints(&self) -> impl Iterator<Item = &'c Print> + use<'c> {
        let program = &self.checker.program;
        let at_stops = program.stops.iter().flat_map(|stop| &stop.prints);
        let on_the_way = program.everys.iter().flat_map(|every| &every.prints);
        program.prints.iter().chain(at_stops).chain(on_the_way)
    }

    fn unused(&mut self) {
        for symbol in self.checker.symbols.iter().filter(|symbol| !symbol.is_used) {
            let is_needless = match symbol.meaning {
                // The first kind is what `fill` and `--pad` make.
                Meaning::Kind(id) => {
                    id.index() > 0 && self.program.kinds[id.index()].pattern.is_empty()
                }
                _ => symbol.definition.is_some(),
            };
            let name = &symbol.name.text;
            if is_needless && !name.starts_with('_') {
                self.add(code::UNUSED, symbol.name.span, |_, draft| {
                    draft
                        .says(format!("the {} `{name}` is never used", symbol.meaning.noun()), "")
                        .help(format!("remove it, or call it `_{name}` if it is meant to stay"))
                });
            }
        }
    }

    fn unreachable_kinds(&mut self) {
        if self.first_format().is_none() {
            return;
        }
        let mut singles: FxHashMap<&Value, &Kind> = FxHashMap::default();
        let mut spans: Vec<(&Pattern, &Kind)> = Vec::new();
        for kind in &self.checker.program.kinds {
            let taker = |pattern: &Pattern| {
                let wider =
                    spans.iter().find(|earlier| covers(earlier.0, pattern)).map(|span| span.1);
                wider.or_else(|| singles.get(single(pattern)?).copied())
            };
            let takers: Option<Vec<&Kind>> = kind.pattern.iter().map(taker).collect();
            if let Some(&taker) = takers.as_deref().and_then(<[_]>::last) {
                self.add(code::UNREACHABLE_KIND, kind.span, |checker, draft| {
                    let (name, first, line) = (&kind.name, &taker.name, checker.line(taker.span));
                    let message = format!(
                        "no input value can become `{name}`, since `{first}` on line {line} \
                         matches first"
                    );
                    let help = match taker.pattern.contains(&Pattern::Any) {
                        true => "put the kind with `_` last".to_owned(),
                        false => format!(
                            "put `{name}` above it; if only rules make `{name}`, give it a \
                             `glyph` and no pattern"
                        ),
                    };
                    draft.says(message, "").label(taker.span, "this takes them all").help(help)
                });
            }
            for pattern in &kind.pattern {
                match single(pattern) {
                    Some(value) => _ = singles.entry(value).or_insert(kind),
                    None if spans.len() < MOST_SPANS => spans.push((pattern, kind)),
                    None => {}
                }
            }
        }
    }

    fn sizes_without_grid(&mut self) {
        let mut statements = self.checker.tree.statements.iter();
        let read = statements.find_map(|statement| match &statement.kind {
            StatementKind::ReadValues(names) => Some((names, statement.span)),
            _ => None,
        });
        let (Some((names, span)), None) = (read, self.first_grid) else { return };
        let names: Vec<&str> = names.iter().map(|name| name.0.text.as_str()).collect();
        let is_unused =
            |name: &&str| self.values.get(name).is_some_and(|&id| !self.symbol(id).is_used);
        let sizes = match names[..] {
            _ if names.contains(&"rows") && names.contains(&"cols") => "rows, cols".to_owned(),
            _ if !names.iter().all(is_unused) => return,
            [side] => format!("{side}, {side}"),
            ["w" | "width", height] => format!("{height}, {}", names[0]),
            [rows, cols] => format!("{rows}, {cols}"),
            _ => return,
        };
        self.add(code::SIZES_WITHOUT_GRID, span, |_, draft| {
            let message = "with no `read grid`, a grid is read before this line";
            draft
                .says(message, "the grid would take these numbers as its first row")
                .help(format!("add `read grid[{sizes}] of chars` after it"))
        });
    }

    fn no_print(&mut self) {
        // This one is about the whole file, so its comment may stand anywhere.
        let is_allowed = self.program.allowed.iter().any(|allowed| allowed.1 == code::NO_PRINT);
        if is_allowed || self.all_prints().next().is_some() || !self.program.probes.is_empty() {
            return;
        }
        let mut statements = self.tree.statements.iter();
        let last = statements.rfind(|each| !matches!(each.kind, StatementKind::Example(_)));
        self.add(code::NO_PRINT, last.map_or(Span::default(), |last| last.span), |_, draft| {
            draft
                .says("the file prints nothing", "it ends here, without a `print`")
                .help("add `print grid` or `print time`")
        });
    }

    fn no_rule(&mut self) {
        let program = &self.checker.program;
        let [stop] = &program.stops[..] else { return };
        let (StopTest::After(steps), Some(span)) = (stop.test, stop.span) else { return };
        let counts_time = || {
            let uses = program.uses(self.all_prints().flat_map(Print::nodes));
            !program.everys.is_empty() || uses.intersects(Uses::CLOCK)
        };
        let steps = program.graph.literal(steps).map(Value::code);
        if program.phases.is_empty() && steps != Some(0) && !counts_time() {
            self.add(code::NO_RULE, span, |_, draft| {
                draft
                    .says(
                        "the file has neither a `rule` nor a `set`, so these steps change nothing",
                        "",
                    )
                    .help("add a `rule`, or drop the `stop`")
            });
        }
    }

    /// Only where another `print` follows the rules: then the two were meant for different times.
    fn early_print(&mut self) {
        let program = &self.checker.program;
        let Some(rule) = program.rules().next().map(|rule| rule.span) else { return };
        if program.prints.last().is_none_or(|last| last.span < rule) {
            return;
        }
        for print in program.prints.iter().take_while(|print| print.span < rule) {
            if matches!(print.what, Printed::Grid { .. }) || !program.uses(print.nodes()).is_empty()
            {
                self.add(code::EARLY_PRINT, print.span, |checker, draft| {
                    let written = checker.quote_span(print.span);
                    draft
                        .says("a loose `print` runs only at the end, wherever it stands", "")
                        .label(rule, "the rules run first")
                        .help(format!(
                            "write `every step {{ {written} }}`; with `when time == 0` it shows \
                             only the start"
                        ))
                });
            }
        }
    }
}

fn single(pattern: &Pattern) -> Option<&Value> {
    match pattern {
        Pattern::Between(Some(low), Some(high)) if low == high => Some(low),
        _ => None,
    }
}

/// Whether `wide` takes every value that `narrow` does.
fn covers(wide: &Pattern, narrow: &Pattern) -> bool {
    match (wide, narrow) {
        (_, Pattern::NoData) | (Pattern::NoData, _) => wide == narrow,
        (Pattern::Any, _) => true,
        (_, Pattern::Any) => false,
        (Pattern::Between(floor, ceiling), Pattern::Between(low, high)) => {
            let holds = |end: &Option<Value>, limit: &Option<Value>| {
                end.as_ref().map_or(limit.is_none(), |end| matches(wide, end))
            };
            holds(low, floor) && holds(high, ceiling)
        }
    }
}
