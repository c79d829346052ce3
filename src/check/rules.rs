//! Rules, `start`s, `set`s and phases.

use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::{Checker, optional};
use super::place::Place;
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    Binary, Chance, Edges, Fold, KindId, NodeId, Op, Order, Phase, Range, Rule, Set, Type, Unary,
    Update, Uses, Value,
};
use crate::syntax::{
    Assignment, Change, Clause, Effect, ExprId, ExprKind, Infix, Statement, StatementKind,
};

const MAX_RULES: usize = 65_535;

/// The cells that a subject is known to take.
pub(super) enum Cells {
    All,
    /// In rising order.
    Kinds(Vec<KindId>),
    /// It is not made of `_` and kinds' names joined by `or`.
    Some,
}

/// The rules of a phase so far that take every cell of a kind.
#[derive(Default)]
struct Taken {
    all: Option<Span>,
    kinds: FxHashMap<KindId, Span>,
    /// The subjects found to be reachable since more was last taken. One may name many kinds.
    reachable: FxHashSet<NodeId>,
}

impl Change {
    /// Every expression in it, and whether that belongs to a write.
    pub(super) fn expressions(&self) -> impl Iterator<Item = (ExprId, bool)> {
        let effects = self.effects.iter().flat_map(|(effect, _)| match *effect {
            Effect::Kind(_) => [None, None],
            Effect::Write(Assignment { value, .. }) => [Some((value, true)), None],
            Effect::Elsewhere { place, assignment: Assignment { value, .. } } => {
                [Some((place, true)), Some((value, true))]
            }
            Effect::Move { direction, into, .. } => [Some((direction, false)), Some((into, false))],
        });
        let clauses = [self.condition, self.after, self.chance].into_iter().flatten();
        let tests =
            [self.subject].into_iter().chain(clauses.map(|clause| clause.value)).chain(self.per);
        tests.map(|id| (id, false)).chain(effects.flatten())
    }
}

impl<'t> Checker<'t> {
    pub(super) fn phases(&mut self) {
        let statements = &self.tree.statements;
        let is_loose = |statement: &&Statement| {
            matches!(statement.kind, StatementKind::Rule(_) | StatementKind::Set { .. })
        };
        let is_phase =
            |statement: &&Statement| matches!(statement.kind, StatementKind::Phase { .. });
        let rules = self
            .tree
            .all_statements()
            .filter(|statement| matches!(statement.kind, StatementKind::Rule(_)));
        if let Some(last) = rules.skip(MAX_RULES).map(|rule| rule.span).next() {
            return self.count_within(MAX_RULES, MAX_RULES, "rules", last);
        }
        if let Some(loose) = statements.iter().find(is_loose) {
            if let Some(phase) = statements.iter().find(is_phase).filter(|_| self.is_complete) {
                self.report.add(
                    Diagnostic::new(
                        code::MISPLACED,
                        "a file has either `phase` blocks or loose rules",
                    )
                    .label(loose.span, "this is in no phase")
                    .label(phase.span, "a phase")
                    .help("put the loose rules into a `phase { ... }` of their own"),
                );
            }
            let phase = self.phase(statements, loose.span, Place::RULE);
            self.program.phases.push(phase);
        }
        for statement in statements {
            let StatementKind::Phase { name, in_turn, until_stable, condition } = &statement.kind
            else {
                continue;
            };
            let (order, place) = match *in_turn {
                Some(by) => {
                    let keys = self
                        .keys(by)
                        .filter(|_| by.is_none_or(|id| self.placed(id, Place::TURN).is_some()));
                    (Order::InTurn(keys.unwrap_or_default()), Place::TURN)
                }
                None => (Order::AtOnce, Place::RULE),
            };

            let phase = Phase {
                name: name.as_ref().map(|name| name.text.clone()),
                update: if until_stable.is_some() { Update::UntilStable } else { Update::Once },
                condition: condition
                    .and_then(|id| self.root(id, Type::Truth, "`when`", Place::PHASE)),
                order,
                ..self.phase(&statement.body, statement.span, place)
            };
            self.program.phases.push(phase);
        }
    }

    fn phase(&mut self, statements: &[Statement], span: Span, place: Place) -> Phase {
        let (mut rules, mut sets, mut taken) = (Vec::new(), Vec::new(), Taken::default());
        let last = statements.iter().rposition(|each| matches!(each.kind, StatementKind::Rule(_)));
        for (index, statement) in statements.iter().enumerate() {
            match &statement.kind {
                StatementKind::Rule(change) => {
                    let Some(rule) = self.rule(change, statement.span, place) else { continue };
                    self.reachable(&rule, change.subject, Some(index) == last, &mut taken);
                    rules.push(rule);
                }
                StatementKind::Set { assignment, condition } => {
                    sets.extend(self.set(assignment, *condition, statement.span, Place::SET))
                }
                _ => {}
            }
        }
        Phase {
            name: None,
            update: Update::Once,
            order: Order::AtOnce,
            condition: None,
            rules,
            sets,
            span,
        }
    }

    fn rule(&mut self, change: &Change, span: Span, place: Place) -> Option<Rule> {
        let rule = self.change(change, span, place)?;
        if matches!(self.program.edges, Edges::Grow(_)) {
            let position =
                change.expressions().find_map(|(id, _)| self.trace(id, Uses::POSITION.into()));
            if let Some((entry, _)) = position {
                self.not_under_grow("positions in a `rule`", self.span(entry))?;
            }
            if let Some(after) = change.after {
                self.not_under_grow("`after`", after.span)?;
            }
        }
        Some(rule)
    }

    pub(super) fn start(&mut self, change: &Change, span: Span) -> Option<Rule> {
        let refused = match (change.after, change.per) {
            (Some(after), _) => {
                ("`after`", after.span, "a `start` is applied once, at time 0; make this a `rule`")
            }
            (_, Some(per)) => {
                ("`per`", self.span(per), "give it a plain `with chance`, or make it a `rule`")
            }
            _ => {
                let rule = self.change(change, span, Place::START)?;
                return Some(Rule { cover: self.cover(change.subject), ..rule });
            }
        };
        let error = Diagnostic::new(code::MISPLACED, format!("a `start` takes no {}", refused.0));
        self.fail(error.label(refused.1, "").help(refused.2))
    }

    fn change(&mut self, change: &Change, span: Span, place: Place) -> Option<Rule> {
        let subject = self.root(change.subject, Type::Truth, "a rule's subject", place);
        let effects = self.effects(change, place);
        let mut clause = |clause: Option<Clause>, ty, who| {
            optional(clause.map(|clause| self.root(clause.value, ty, who, place)))
        };
        let condition = clause(change.condition, Type::Truth, "`when`");
        let after = clause(change.after, Type::Int, "`after`");
        let chance = optional(change.chance.map(|chance| self.chance(chance, change.per, place)));
        Some(Rule {
            name: change.name.as_ref().map(|name| name.text.clone()),
            subject: subject?,
            condition: condition?,
            after: after?,
            chance: chance?,
            effects: effects?,
            cover: None,
            span,
        })
    }

    fn chance(&mut self, clause: Clause, per: Option<ExprId>, place: Place) -> Option<Chance> {
        let (id, span) = (clause.value, self.span(clause.value));
        let given = self.number(id, "a chance")?;
        self.between_0_and_1(id, given)?;
        let given = self.convert(given, Type::Float, span);
        let single = self.add(Op::Unary(Unary::Chance, given), Type::Float, span);
        let site = self.site(clause.span);
        let Some(per) = per else {
            return self.placed(id, place).map(|()| Chance {
                probability: single,
                site,
                is_tried: None,
            });
        };
        let Some((tries, cells)) = self.split(per, Infix::In) else {
            let error =
                Diagnostic::new(code::BAD_CHANCE, "`per` needs a range").label(self.span(per), "");
            return self
                .fail(error.help(format!("write it as in `per {} in cross`", self.quote(per))));
        };
        let (tries, range) = (self.truth(tries, "`per`"), self.range(cells));
        let range = self.add_range(Range::Where(range?, tries?), self.span(per));
        for part in [id, per] {
            self.inside_range(part, range)?;
            self.placed_in_range(part, place)?;
        }
        let one = self.add(Op::Literal(Value::Float(1.0)), Type::Float, clause.span);
        let term = self.binary(Binary::Subtract, one, single, clause.span);
        let misses =
            self.add(Op::Around { fold: Fold::Product, term, range }, Type::Float, clause.span);
        let term = self.add(Op::Literal(Value::Truth(true)), Type::Truth, clause.span);
        let is_tried =
            self.add(Op::Around { fold: Fold::Any, term, range }, Type::Truth, clause.span);
        let probability = self.binary(Binary::Subtract, one, misses, clause.span);
        Some(Chance { probability, site, is_tried: Some(is_tried) })
    }

    fn between_0_and_1(&mut self, id: ExprId, node: NodeId) -> Option<()> {
        let value = match &self.program.graph[node].op {
            Op::Literal(value) => value,
            Op::Param(param) => &self.program.params[param.index()].default,
            _ => return Some(()),
        };
        let chance = value.float();
        if (0.0..=1.0).contains(&chance) {
            return Some(());
        }
        let error = Diagnostic::new(
            code::BAD_CHANCE,
            format!("a chance lies in 0..1, and this is {value}"),
        )
        .label(self.span(id), "");
        let share = Value::Float(chance / 100.0).to_string();
        self.fail(match (&self.tree[id].kind, (1.0..=100.0).contains(&chance)) {
            (ExprKind::Literal(_), true) => {
                error.help(format!("for {value}%, write `{share}`")).fix(self.span(id), share)
            }
            (_, true) => {
                error.help(format!("if it is a percentage, write `{} / 100`", self.quote(id)))
            }
            _ => error.help("0 is never, and 1 is always"),
        })
    }

    pub(super) fn set(
        &mut self,
        assignment: &Assignment,
        condition: Option<ExprId>,
        span: Span,
        place: Place,
    ) -> Option<Set> {
        let condition = optional(condition.map(|id| self.root(id, Type::Truth, "`when`", place)));
        let (Meaning::Var(var), old, value) = self.assignment(assignment, place)? else {
            return None;
        };
        Some(Set { var, value: self.updated(assignment, old, value), condition: condition?, span })
    }

    pub(super) fn cells(&self, subject: ExprId) -> Cells {
        let (mut open, mut seen) = (vec![subject], FxHashSet::default());
        let (mut kinds, mut is_all) = (Vec::new(), false);
        while let Some(id) = open.pop().map(|id| self.tree.bare(id)) {
            match (&self.tree[id].kind, self.kind_of(id), self.stands_for(id)) {
                (ExprKind::Any, ..) => is_all = true,
                (ExprKind::Infix(Infix::Or, a, b), ..) => open.extend([a, b]),
                (_, Some(kind), _) => kinds.push(kind),
                (_, _, Some(definition)) => {
                    open.extend(seen.insert(definition).then_some(definition))
                }
                _ => return Cells::Some,
            }
        }
        kinds.sort_unstable();
        kinds.dedup();
        if is_all { Cells::All } else { Cells::Kinds(kinds) }
    }

    fn reachable(&mut self, rule: &Rule, subject: ExprId, is_last: bool, taken: &mut Taken) {
        let has_clause = rule.condition.is_some() || rule.after.is_some() || rule.chance.is_some();
        let hides_later = !has_clause && rule.movement().is_none() && !is_last;
        // A subject may name thousands of kinds through a `let`, so it is walked only if need be.
        let is_first = taken.all.is_none() && taken.kinds.is_empty();
        if !hides_later && (is_first || taken.reachable.contains(&rule.subject)) {
            return;
        }
        let cells = self.cells(subject);
        let hider = taken.all.or_else(|| match &cells {
            Cells::Kinds(kinds) => kinds
                .iter()
                .try_fold(Span::default(), |last, kind| Some(last.max(*taken.kinds.get(kind)?))),
            _ if taken.kinds.len() == self.program.kinds.len() => {
                taken.kinds.values().copied().max()
            }
            _ => None,
        });
        if let Some(hider) = hider.filter(|_| self.is_complete && !self.report.is_full()) {
            let which = if taken.all.is_some() { "every cell" } else { "its cells" };
            let message = format!(
                "this rule never matches, since line {} takes {which} first",
                self.line(hider)
            );
            self.report.add(
                Diagnostic::new(code::UNREACHABLE_RULE, message)
                    .label(rule.span, "never reached")
                    .label(hider, "a cell follows only the first rule that matches it")
                    .help("swap the two, or give each a `phase` of its own if both are to apply"),
            );
        }
        if hider.is_none() {
            taken.reachable.insert(rule.subject);
        }
        if hides_later {
            taken.reachable = FxHashSet::default();
            match cells {
                Cells::All => _ = taken.all.get_or_insert(rule.span),
                Cells::Kinds(kinds) => kinds
                    .into_iter()
                    .for_each(|kind| _ = taken.kinds.entry(kind).or_insert(rule.span)),
                Cells::Some => {}
            }
        }
    }
}
