//! `choose`, and what a file with choices may not do.

use super::checker::{Checker, Facts};
use super::literal::type_of;
use super::place::Place;
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    BoundId, Choice, Node, NodeId, Op, ReadName, StopTest, Type, Uses, Value, Var, VarId,
};
use crate::syntax::builtins::Function;
use crate::syntax::{ExprId, Pattern, Statement, StatementKind};

pub(super) fn bad_choice(message: impl Into<String>, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::BAD_CHOICE, message).label(span, "")
}

impl<'t> Checker<'t> {
    /// The `choose` statements, each with whether it is made in each step.
    pub(super) fn choose_statements(&self) -> impl Iterator<Item = (Span, bool)> + use<'t> {
        self.tree.statements.iter().filter_map(|statement| match statement.kind {
            StatementKind::Choose { each_step, .. } => Some((statement.span, each_step)),
            _ => None,
        })
    }

    /// The keyword of the construct whose source is being checked at this place.
    pub(super) fn binder(&self, span: Span) -> &'static str {
        let is_own = |source: &Pattern| {
            source.alternatives.iter().any(|alternative| alternative.1 == span)
                || self.source_parts(source).into_iter().any(|id| self.span(id) == span)
        };
        match self.open.last().map(|&id| &self.symbol(id).statement.kind) {
            Some(StatementKind::Choose { source, .. }) if is_own(source) => "`choose`",
            _ => "`for`",
        }
    }

    /// The values that are written in a source.
    pub(super) fn source_parts(&self, source: &Pattern) -> Vec<ExprId> {
        let parts = |id: ExprId| match self.builtin_called(self.tree.bare(id)) {
            Some(Function::Cells | Function::Subsets | Function::Assignments) => {
                self.tree[self.tree.bare(id)].kind.parts()
            }
            _ => vec![id],
        };
        source.bounds().flat_map(parts).collect()
    }

    /// Checks the `choose` whose name is being resolved.
    pub(super) fn choice(&mut self) -> Option<()> {
        let symbol = *self.open.last()?;
        let Statement { kind: StatementKind::Choose { name, source, each_step }, span, .. } =
            self.symbol(symbol).statement
        else {
            return None;
        };
        let (written, (source, ty)) = (self.source_parts(source), self.source_of(source)?);
        let place = if *each_step { Place::STEP_CHOICE } else { Place::CHOICE };
        written.into_iter().try_for_each(|id| self.placed(id, place))?;
        let clause = self.clause(source, ty, name.span);
        let node = match clause.source.cells() {
            Some(_) => clause.name,
            None if *each_step => self.unsteering_var(&name.text, ty, name.span),
            None => self.new_bound(&name.text, ty, name.span).1,
        };
        let varies = self.facts[clause.name.index()] & Facts::VARIES;
        self.facts[node.index()] |= varies | if *each_step { Facts::FORKS } else { Facts::CHOSEN };
        self.symbols[symbol.0].node = Some(node);
        let (name, is_each_step) = (name.text.clone(), *each_step);
        self.program.choices.push(Choice { name, clause, node, is_each_step, span: *span });
        Some(())
    }

    pub(super) fn new_bound(&mut self, name: &str, ty: Type, span: Span) -> (BoundId, NodeId) {
        let id = BoundId::new(self.program.reads.len());
        self.program.reads.push(ReadName { name: name.to_owned(), ty });
        (id, self.add(Op::Bound(id), ty, span))
    }

    fn unsteering_var(&mut self, name: &str, ty: Type, span: Span) -> NodeId {
        let (id, zero) = (VarId::new(self.program.vars.len()), Value::from_code(0, ty));
        let first = self.add(Op::Literal(zero.clone()), type_of(&zero), Span::default());
        self.program.vars.push(Var { name: name.to_owned(), ty, first, steers: false, span });
        self.program.var_order.push(id);
        self.add(Op::Var(id), ty, span)
    }

    /// The node of a choice's name that is written at `span`.
    pub(super) fn chosen(&mut self, node: NodeId, span: Span) -> NodeId {
        let Node { op, ty, .. } = self.program.graph[node].clone();
        self.add(op, ty, span)
    }

    /// Refuses a choice, or a query over choices, at a place where it has no value.
    pub(super) fn placed_among_choices(&mut self, id: ExprId, place: Place) -> Option<()> {
        if place != Place::PRINT {
            let message = |_: &str| "a query `over choices` can only be printed".to_owned();
            let help = "it has a value only once all runs have ended; move it into a loose `print`";
            self.refuse(id, Facts::SURVEY, code::BAD_CHOICE, message, help)?;
        }
        let in_a_step = [Place::RULE, Place::TURN, Place::SET, Place::PHASE, Place::STEP_CHOICE];
        let trace = (!in_a_step.contains(&place)).then(|| self.trace(id, Facts::FORKS.into()));
        let Some((_, source)) = trace.flatten() else { return Some(()) };
        let name = self.word(source);
        let message =
            |_: &str| format!("`{name}` is chosen in each step, and has no value between steps");
        let help = format!(
            "only rules, `set`s, a phase's head and later such choices see it; keep it in a var, as in `set last = {name}`"
        );
        self.refuse(id, Facts::FORKS, code::BAD_CHOICE, message, &help)
    }

    /// Checks where the choices stand. It goes before the set-up, whose errors would only follow.
    pub(super) fn order_of_choices(&mut self) {
        self.program.choices.sort_by_key(|choice| choice.span);
        let first = self.choose_statements().find(|choose| !choose.1).map(|choose| choose.0);
        let needs_input = |each: &&Statement| {
            first.is_some_and(|first| first < each.span)
                && (each.kind.is_read()
                    || matches!(each.kind, StatementKind::Fill { .. } | StatementKind::Assume(_)))
        };
        if let Some((last, first)) =
            self.tree.all_statements().filter(needs_input).last().zip(first)
        {
            let message = "a `choose` stands after every `read`, `on`, `fill` and `assume`";
            let error = bad_choice(message, last.span)
                .label(first, "all that follows this is run once for each value")
                .help(format!("move the `choose` below line {}", self.end_of_block(last.span)));
            self.report.add(error);
            self.is_complete = false;
        }
        for (number, choice) in self.program.choices.iter().enumerate() {
            let below = self.program.graph.below(choice.nodes());
            let is_needed = |later: &&Choice| {
                later.is_each_step == choice.is_each_step && below.contains(&later.node)
            };
            if let Some(later) = self.program.choices[number + 1..].iter().find(is_needed) {
                let place = self.program.graph.span_within(later.node, choice.span);
                self.report.add(self.chosen_too_late(later, place));
                self.is_complete = false;
            }
        }
    }

    /// The last line of the top-level statement that holds this one.
    fn end_of_block(&self, inner: Span) -> usize {
        let outer = self.tree.statements.iter().rfind(|each| each.span.start <= inner.start);
        let has_block = outer.is_some_and(|outer| !outer.body.is_empty());
        let end = outer.map_or(inner.end, |outer| outer.body_span().end);
        let brace = self.text[end..].find('}').filter(|_| has_block).unwrap_or(0);
        self.line(Span::new(end + brace, end + brace))
    }

    pub(super) fn chosen_too_late(&self, choice: &Choice, span: Span) -> Box<Diagnostic> {
        let message =
            format!("`{}` is chosen only on line {}", choice.name, self.line(choice.span));
        Diagnostic::new(code::NOT_YET_READ, message)
            .label(span, "too early")
            .label(choice.span, "chosen here")
            .help("choices are made in file order; move the `choose` above what needs it")
    }

    /// Checks that the runs of a file with `each step` come to an end.
    pub(super) fn stops_of_choices(&mut self) {
        let Some((choose, _)) = self.choose_statements().find(|choose| choose.1) else { return };
        let help = "add `stop when repeated` to drop the runs that meet an earlier one, `stop after N` to \
                    bound the steps, or `stop when idle` to end a run whose choice changed nothing";
        let program = &mut self.program;
        let stable = program.stops.iter().find(|stop| stop.test == StopTest::Stable);
        let stable = stable.and_then(|stop| stop.span);
        program.stops.retain(|stop| stop.test != StopTest::Stable);
        let is_bounded = program.stops.iter().any(|stop| match stop.test {
            StopTest::When(node) => program.graph[node].op == Op::Idle,
            StopTest::After(_) | StopTest::Repeated | StopTest::Stable => true,
        });
        if let Some(stable) = stable {
            let error = bad_choice("a file with `each step` cannot stop when stable", stable)
                .label(choose, "another choice may yet change the grid");
            self.report.add(error.help(help.replacen("add", "write", 1)));
        } else if !is_bounded && !self.report.has_errors() {
            let error = Diagnostic::new(code::BAD_CHOICE, "some of these runs may never end")
                .label(choose, "every step forks each run that no stop has ended");
            self.report.add(error.help(help));
        }
    }

    /// Refuses `period` in a file whose runs share their visited states.
    pub(super) fn has_a_period(&mut self, id: ExprId) -> Option<()> {
        let forks = self.choose_statements().any(|choose| choose.1);
        let message = |_: &str| "with `each step` there is no `period`".to_owned();
        let help = "a run may be cut off by a state that another run has had; use `time`";
        let mark = if forks { Uses::PERIOD } else { Uses::empty() };
        self.refuse(id, mark, code::BAD_CHOICE, message, help)
    }

    pub(super) fn declare_choice(&mut self, statement: &'t Statement) {
        if let StatementKind::Choose { name, source, .. } = &statement.kind {
            self.introduce(name, statement, Meaning::Choice, source.bounds().next());
        }
    }
}
