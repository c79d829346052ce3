//! Queries `over choices`, and the prints of a file that has choices.

use super::call::Call;
use super::checker::{Checker, Facts, optional};
use super::choice::bad_choice;
use super::place::{Mark, Place};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    Comprehension, Fold, Gather, NodeId, Op, Print, Source, StopTest, Survey, Type, Uses,
};
use crate::syntax::builtins::Function;
use crate::syntax::{ExprId, ExprKind, Infix, Shown, Statement, StatementKind};

const SHOW_A_RUN: &str = "`gridrule watch` shows the best run, and `--save` writes its last grid";

impl Checker<'_> {
    pub(super) fn stray_survey(&self, id: ExprId) -> Box<Diagnostic> {
        bad_choice("`over choices` cannot stand here", self.span(id)).help(
            "it is in the first argument of `count`, `any`, `all`, `sum`, `product`, `min`, `max`, `mean`, `list`, `sorted` or `best`",
        )
    }

    /// A call of a built-in whose first argument is `id`, which is `over choices`.
    pub(super) fn survey(&mut self, function: Function, id: ExprId, call: Call) -> Option<NodeId> {
        let ExprKind::Over { term: value, filter: condition } = self.tree[id].kind else {
            return None;
        };
        let rest = Call { arguments: &call.arguments[1..], ..call };
        let by = match function {
            Function::Best | Function::Listing { sorts: true } => self.labelled(rest, ["by"])?[0],
            Function::Query(_) | Function::Extreme(..) | Function::Listing { .. } => {
                self.plain::<1>(call).map(|_| None)?
            }
            _ => return self.fail(self.stray_survey(id)),
        };
        self.may_survey(value, id, call)?;
        let term = match function {
            Function::Query(fold) | Function::Extreme(fold, _) => self.term(fold, value, call),
            _ => self.printable(value),
        };
        let filter = optional(condition.map(|id| self.truth(id, "`where`")));
        let (keys, term, filter) = (self.keys(by)?, term?, filter?);
        [value].into_iter().chain(condition).chain(by).try_for_each(|id| self.as_a_run_ends(id))?;
        let (gather, item) = match function {
            Function::Query(fold) | Function::Extreme(fold, _) => {
                (Gather::Fold(fold), fold.ty(self.ty(term)))
            }
            Function::Best => (Gather::Best(keys), self.ty(term)),
            _ => (Gather::List(keys), self.ty(term)),
        };
        let node = match (&gather, item.list()) {
            (Gather::Fold(Fold::Mean), Some(list)) => {
                let result = self.result_of(term, filter, gather, list, call.span);
                self.over_list(Fold::Mean, result, item, call.span)
            }
            (Gather::Fold(_), _) => self.result_of(term, filter, gather, item, call.span),
            (Gather::List(_), Some(list)) => self.result_of(term, filter, gather, list, call.span),
            (_, Some(list)) => {
                let result = self.result_of(term, filter, gather, list, call.span);
                let clause = self.clause(Source::List(result), item, call.span);
                let (term, gather) = (clause.name, Gather::Best(Vec::new()));
                let query = Comprehension { clauses: vec![clause], filter: None, term, gather };
                self.add(Op::For(Box::new(query)), item, call.span)
            }
            (_, None) => {
                let help = format!("make it a text: `\"{{{}}}\"`", self.quote(value));
                return self.fail(self.needs(value, term, "single values", &call.who()).help(help));
            }
        };
        match function {
            Function::Listing { sorts: true } if by.is_none() => {
                self.sorted(node, (value, term), call)
            }
            _ => Some(node),
        }
    }

    /// The node that reads a query's result. Equal queries share one.
    fn result_of(
        &mut self,
        term: NodeId,
        filter: Option<NodeId>,
        gather: Gather,
        ty: Type,
        span: Span,
    ) -> NodeId {
        let is_same =
            |old: &&mut Survey| (old.term, old.filter, &old.gather) == (term, filter, &gather);
        if let Some(old) = self.program.surveys.iter_mut().find(is_same) {
            old.span = old.span.min(span);
            let result = old.result;
            return self.add(Op::Bound(result), ty, span);
        }
        let (result, node) = self.new_bound("over choices", ty, span);
        self.facts[node.index()] |= Facts::SURVEY;
        self.program.surveys.push(Survey { term, filter, gather, result, span });
        node
    }

    fn may_survey(&mut self, term: ExprId, whole: ExprId, call: Call) -> Option<()> {
        let (written, name) = (self.quote(term), &call.name.text);
        let error = if self.split(term, Infix::Where).is_some() {
            bad_choice("`where` comes after `over choices`", self.span(term)).help(
                "move it to the end; if it is to choose cells, put a query around the value, as in `max(sum(h where land) over choices)`",
            )
        } else if self.split(term, Infix::In).is_some() {
            bad_choice("`over choices` and an `in RANGE` do not share a query", self.span(whole))
                .help("each run gives one value; put a query over the grid around the one over the range")
        } else if self.is_complete && self.choose_statements().next().is_none() {
            bad_choice("this file has no `choose`, and so makes one run", self.span(whole)).help(format!(
                "add `choose NAME in SOURCE`, or run over values: `{name}({written} for NAME in SOURCE)`"
            ))
        } else {
            return Some(());
        };
        self.fail(error)
    }

    /// Checks a part of a query over choices.
    fn as_a_run_ends(&mut self, id: ExprId) -> Option<()> {
        let message = |_: &str| "a query `over choices` cannot stand inside another".to_owned();
        let help = "for a value at the run with the least key, write `best(E over choices, by: K)`";
        self.refuse(id, Facts::SURVEY, code::BAD_CHOICE, message, help)?;
        self.placed(id, Place::SURVEY)?;
        self.has_a_period(id)?;
        let nodes: Vec<NodeId> = match &self.tree[id].kind {
            ExprKind::Tuple(keys) => keys.iter().filter_map(|&key| self.node(key)).collect(),
            _ => self.node(id).into_iter().collect(),
        };
        let is_chosen = |local| self.program.choices.iter().any(|each| each.clause.local == local);
        if self.program.graph.locals_of(&nodes, &[]).into_iter().all(is_chosen) {
            return Some(());
        }
        self.fail(
            bad_choice("the name of a `for` cannot reach into `over choices`", self.span(id))
                .help("make it a choice, with `choose NAME in SOURCE`, or move the `for` inside"),
        )
    }

    /// Checks the prints of a file with choices, and keeps the queries that those need.
    pub(super) fn prints_of_choices(&mut self) {
        let Some((choose, _)) = self.choose_statements().next() else { return };
        for Statement { kind, span, body } in &self.tree.statements {
            let (what, span, help) = match kind {
                StatementKind::Every(_) => ("`every`", *span, SHOW_A_RUN),
                StatementKind::Stop(_) if !body.is_empty() => (
                    "prints in a stop",
                    body[0].span,
                    "print loosely, and pick the runs with `where`, as in `min(time over choices where solved)`",
                ),
                StatementKind::Print { what, condition } => {
                    let shown = match *what {
                        Shown::Line(ref items) => Some(items.clone()),
                        Shown::Each(list) | Shown::Joined(list, _) => Some(vec![list]),
                        Shown::Grid { .. } => None,
                    };
                    let Some(shown) = shown else {
                        self.report.add(many_runs("`print grid`", *span, choose, SHOW_A_RUN));
                        continue;
                    };
                    _ = shown
                        .into_iter()
                        .chain(*condition)
                        .try_for_each(|id| self.for_all_runs(id));
                    continue;
                }
                _ => continue,
            };
            self.report.add(many_runs(what, span, choose, help));
        }
        let program = &mut self.program;
        let printed = program.graph.below(program.prints.iter().flat_map(Print::nodes));
        let graph = &program.graph;
        program
            .surveys
            .retain(|survey| printed.iter().any(|&id| graph[id].op == Op::Bound(survey.result)));
        program.surveys.sort_by_key(|survey| survey.span);
        self.no_totals_beside_repeated();
    }

    /// Refuses a part of a loose print that differs from run to run.
    fn for_all_runs(&mut self, mut id: ExprId) -> Option<()> {
        // Whatever else is wrong with it has been reported.
        let is_sound = self.node(id).is_some_and(|node| self.program.graph[node].is_whole_grid())
            && !self.carries(id, Facts::FORKS.into());
        let mark = Mark(Uses::all() - Uses::BOUND - Uses::LOCALS, Facts::CHOSEN);
        if !is_sound || !self.carries(id, mark) {
            return Some(());
        }
        while self.carries(id, Facts::SURVEY.into())
            || matches!(self.tree[id].kind, ExprKind::Text(_))
        {
            let parts = self.stands_for(id).into_iter().chain(self.tree[id].kind.parts());
            match parts.into_iter().find(|&part| self.carries(part, mark)) {
                Some(part) => id = part,
                None => break,
            }
        }
        let written = self.quote(id);
        let [one, other] = match self.node(id).map(|node| self.ty(node)) {
            Some(Type::Truth) => ["any", "count"],
            Some(Type::Int | Type::Float) => ["min", "list"],
            _ => ["best", "list"],
        };
        let error = bad_choice(format!("`{written}` differs from run to run"), self.span(id));
        self.fail(error.help(format!(
            "a print runs once, after all runs; fold them, as in `{one}({written} over choices)` or `{other}({written} over choices)`"
        )))
    }

    fn no_totals_beside_repeated(&mut self) {
        let program = &self.program;
        let repeated = program.stops.iter().find(|stop| stop.test == StopTest::Repeated);
        let Some(stop) = repeated.and_then(|stop| stop.span).filter(|_| program.forks()) else {
            return;
        };
        let is_total = |survey: &&Survey| {
            !matches!(
                survey.gather,
                Gather::Fold(Fold::Min | Fold::Max | Fold::Any | Fold::All) | Gather::Best(_)
            )
        };
        for survey in program.surveys.iter().filter(is_total) {
            self.report.add(
                bad_choice("this would miss the runs that `stop when repeated` drops", survey.span)
                    .label(stop, "of the runs that meet, only the first goes on")
                    .help("write `stop when idle` or `stop after N` in its place; or ask for a `min`, `max`, `any`, `all` or `best`"),
            );
        }
    }
}

fn many_runs(what: &str, span: Span, choose: Span, help: &str) -> Box<Diagnostic> {
    bad_choice(format!("a file with a `choose` has no {what}"), span)
        .label(choose, "this makes many runs, each with a grid of its own")
        .help(help)
}
