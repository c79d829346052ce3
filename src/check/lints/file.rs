//! Lints on declarations, and on what a file lacks.

use super::search::Search;
use crate::check::symbol::Meaning;

use crate::diagnostic::Span;
use crate::diagnostic::codes::rules as code;
use crate::program::{Print, Printed, StopTest, Uses, Value};
use crate::syntax::{Repetition, StatementKind};

impl<'c> Search<'c, '_> {
    pub(super) fn in_file(&mut self) {
        self.unused();
        self.reads_above_cases();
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
                Meaning::Function => true,
                // It multiplies the runs even so.
                Meaning::Choice => false,
                _ => symbol.definition.is_some(),
            };
            let name = &symbol.name.text;
            if is_needless && !name.starts_with('_') {
                self.warn(code::UNUSED, symbol.name.span, |_, draft| {
                    draft
                        .says(format!("the {} `{name}` is never used", symbol.meaning.noun()), "")
                        .help(format!("use it or remove it; to keep it unused, call it `_{name}`"))
                });
            }
        }
    }

    /// `cases` may stand anywhere, so a `read` above it only looks as if it ran once.
    fn reads_above_cases(&mut self) {
        let all = || self.checker.tree.all_statements();
        let cases = all().find_map(|statement| match statement.kind {
            StatementKind::Cases(repetition) => Some((repetition, statement.span)),
            _ => None,
        });
        let Some((repetition, cases)) = cases else { return };
        let (above, below): (Vec<_>, Vec<_>) =
            all().filter(|each| each.kind.is_read()).partition(|read| read.span < cases);
        for (index, read) in above.into_iter().enumerate() {
            let is_natural = match (repetition, &read.kind) {
                // The test may well follow the `read` that it tests.
                (Repetition::Until(_), StatementKind::Read(_)) if index == 0 => true,
                (Repetition::Counted, _)
                | (_, StatementKind::ReadList { .. } | StatementKind::ReadTable { .. }) => false,
                _ => below.is_empty(),
            };
            if is_natural {
                continue;
            }
            self.warn(code::READ_ABOVE_CASES, read.span, |_, draft| {
                let label = match repetition {
                    Repetition::Counted => "this reads its own count, before anything else",
                    Repetition::Until(_) | Repetition::UntilEnd => "this repeats the whole file",
                };
                draft
                    .says("this is read again in each case, though it stands above `cases`", "")
                    .label(cases, label)
                    .help(
                        "if each case has its own, move `cases` above it; what the input gives \
                         only once cannot be read in a file with `cases`",
                    )
            });
        }
    }

    fn sizes_without_grid(&mut self) {
        let mut statements = self.checker.tree.statements.iter();
        let read = statements.find_map(|statement| match &statement.kind {
            StatementKind::Read(record) => Some((record.names(), statement.span)),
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
        self.warn(code::SIZES_WITHOUT_GRID, span, |_, draft| {
            let message = "with no `read grid`, a grid is read before this line";
            draft.says(message, "the grid would take these numbers as its first row").help(format!(
                "read the grid after it, rows first, as in `read grid[{sizes}] of chars`"
            ))
        });
    }

    fn no_print(&mut self) {
        let is_allowed = self.program.allows(code::NO_PRINT, Span::default());
        if is_allowed || self.all_prints().next().is_some() || !self.program.probes.is_empty() {
            return;
        }
        let mut statements = self.tree.statements.iter();
        let last = statements.rfind(|each| !matches!(each.kind, StatementKind::Example(_)));
        self.warn(code::NO_PRINT, last.map_or(Span::default(), |last| last.span), |_, draft| {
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
            let surveyed = program.surveys.iter().flat_map(|survey| survey.nodes());
            let uses = program.uses(self.all_prints().flat_map(Print::nodes).chain(surveyed));
            !program.everys.is_empty() || uses.intersects(Uses::CLOCK)
        };
        let steps = program.graph.literal(steps).map(Value::code);
        if program.phases.is_empty() && !program.forks() && steps != Some(0) && !counts_time() {
            self.warn(code::NO_RULE, span, |_, draft| {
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
                self.warn(code::EARLY_PRINT, print.span, |checker, draft| {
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
