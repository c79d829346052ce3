//! Lints on how rules and `set`s work together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::search::Search;
use crate::diagnostic::Span;
use crate::diagnostic::codes::rules as code;
use crate::program::{
    Binary, Face, Fold, KindId, NodeId, Op, Phase, Printed, Rule, StopTest, Unary, Uses, Value,
};
use crate::syntax::StatementKind;

/// Each rule that is looked into may take a walk over the whole file, so their number is capped.
/// Only warnings depend on this.
const MOST_RULES: usize = 200;

impl Search<'_, '_> {
    pub(super) fn in_rules(&mut self) {
        let program = &self.checker.program;
        let moves = program.rules().filter(|rule| rule.movement().is_some()).take(MOST_RULES);
        let movers: Vec<_> = moves.map(|rule| (rule, self.kinds_in(rule.subject))).collect();
        self.not_carried(&movers);
        let moving: FxHashSet<KindId> = movers.into_iter().flat_map(|mover| mover.1).collect();
        let mut left = MOST_RULES;
        for phase in &program.phases {
            let rules = &phase.rules[..left.min(phase.rules.len())];
            left -= rules.len();
            self.hidden_rules(rules, &moving);
            rules.iter().for_each(|rule| self.forgotten_range(rule));
            self.stacked_chances(phase);
            self.unreachable_sets(phase);
            phase.rules.iter().for_each(|rule| self.lost_addition(rule));
        }
        if let [phase] = &program.phases[..] {
            self.stale_grid(phase);
        }
    }

    /// The kinds that a subject names, if it is only kinds' names joined by `or`.
    fn kinds_in(&self, subject: NodeId) -> Vec<KindId> {
        let graph = &self.program.graph;
        let (mut open, mut seen, mut kinds) = (vec![subject], FxHashSet::default(), Vec::new());
        while let Some(id) = open.pop() {
            match graph[id].op {
                _ if !seen.insert(id) => {}
                Op::Or(a, b) => open.extend([b, a]),
                Op::IsKind(kind) => kinds.push(kind),
                _ => return Vec::new(),
            }
        }
        kinds
    }

    fn not_carried(&mut self, movers: &[(&Rule, Vec<KindId>)]) {
        let program = &self.checker.program;
        let (Some(id), Some(grid)) = (self.first_field(), self.first_grid) else { return };
        let field = &program.fields[id.index()];
        let is_shown = |kind: &KindId| program.kinds[kind.index()].face == Some(Face::Field(id));
        let mover = movers.iter().find_map(|(rule, kinds)| {
            let kind = kinds.iter().map(|&kind| rule.kind().unwrap_or(kind)).find(is_shown)?;
            Some((rule.span, &program.kinds[kind.index()].name))
        });
        let is_plain = |what: &Printed| matches!(what, Printed::Grid { of: None, .. });
        if let Some((rule, kind)) = mover
            && !field.carried
            && self.all_prints().any(|print| is_plain(&print.what))
        {
            let name = &field.name;
            self.warn(code::NOT_CARRIED, grid.span, |_, draft| {
                draft
                    .says(format!("`{name}` stays behind when `{kind}` moves"), "")
                    .label(rule, format!("`print grid` shows `{kind}` by its `{name}`"))
                    .help(format!("write `as {name} carried`"))
                    .fix(Span::new(grid.span.end, grid.span.end), " carried")
            });
        }
    }

    fn hidden_rules(&mut self, rules: &[Rule], moving: &FxHashSet<KindId>) {
        let graph = &self.checker.program.graph;
        let mut hiders: FxHashMap<KindId, &Rule> = FxHashMap::default();
        let mut hider_of_all = None;
        for rule in rules {
            let mut kinds = self.kinds_in(rule.subject);
            kinds.retain(|kind| !moving.contains(kind));
            let hider = kinds.iter().find_map(|kind| hiders.get(kind).copied().or(hider_of_all));
            if let Some(hider) = hider.filter(|hider| self.is_unaware_of(rule, hider)) {
                self.warn(code::HIDDEN_RULE, rule.span, |checker, draft| {
                    let line = checker.line(hider.span);
                    draft
                        .says(
                            format!("while the rule on line {line} matches, it hides this one"),
                            "not tried then",
                        )
                        .label(
                            hider.span,
                            "this writes only fields, but a cell follows just one rule",
                        )
                        .help(
                            "give each a `phase` of its own if both are to apply, or put this one \
                             first",
                        )
                });
            }
            let is_plain = rule.after.is_none() && rule.chance.is_none();
            if is_plain && rule.writes().count() == rule.effects.len() {
                kinds.into_iter().for_each(|kind| _ = hiders.entry(kind).or_insert(rule));
                let takes_all = graph.literal(rule.subject) == Some(&Value::Truth(true));
                hider_of_all = hider_of_all.or(takes_all.then_some(rule));
            }
        }
    }

    /// A rule with no test is a fallback, and one that tests what the other does is its other half.
    fn is_unaware_of(&self, rule: &Rule, hider: &Rule) -> bool {
        let graph = &self.program.graph;
        let writes = |field| hider.writes().any(|write| write.0 == field);
        if rule.condition.is_none()
            || !rule.writes_kind() && rule.writes().any(|write| writes(write.0))
        {
            return false;
        }
        let theirs = graph.below(hider.condition);
        !graph.below(rule.condition).into_iter().any(|id| match graph[id].op {
            Op::Field(field) if writes(field) => true,
            Op::Literal(_) => false,
            _ => theirs.binary_search(&id).is_ok(),
        })
    }

    fn forgotten_range(&mut self, rule: &Rule) {
        let program = &self.checker.program;
        let graph = &program.graph;
        let Some(made) = rule.kind() else { return };
        let is_query = |id: NodeId, wanted| {
            matches!(graph[id].op, Op::Total { fold, term, filter: None }
                if fold == wanted && graph[term].op == Op::IsKind(made))
        };
        let is_small = |id| graph.literal(id).is_some_and(|n| (0.0..=8.0).contains(&n.float()));
        let query =
            graph.conjuncts(rule.condition).into_iter().find_map(|test| match graph[test].op {
                Op::Binary(op, count, n) if is_query(count, Fold::Count) && is_small(n) => {
                    let is_none = op == Binary::Equal && graph.literal(n)?.float() == 0.0;
                    let wants_some =
                        matches!(op, Binary::Equal | Binary::Greater | Binary::GreaterOrEqual);
                    (wants_some && !is_none).then_some((count, "count"))
                }
                _ => is_query(test, Fold::Any).then_some((test, "any")),
            });
        let Some((query, function)) = query else { return };
        let looks_around = |id: NodeId| graph[id].uses.contains(Uses::CELL | Uses::OTHER_CELLS);
        if graph
            .below(rule.tests())
            .into_iter()
            .any(|id| looks_around(id) && !matches!(graph[id].op, Op::And(..)))
        {
            return;
        }
        let kind = &program.kinds[made.index()].name;
        self.warn(code::FORGOTTEN_RANGE, graph.span_within(query, rule.span), |_, draft| {
            let message = format!(
                "`{function}({kind})` covers the whole grid, so the cells all become `{kind}` at \
                 once"
            );
            draft.says(message, "no range").help(format!(
                "for the neighbours, write `{function}({kind} in cross)` or `{function}({kind} in \
                 star)`"
            ))
        });
    }

    /// The chance of a rule that has no other test, if the file gives it as a number.
    fn lone_chance(&self, rule: &Rule) -> Option<f64> {
        let program = &self.program;
        let is_lone = rule.condition.is_none() && rule.after.is_none() && rule.movement().is_none();
        let chance = rule.chance.filter(|_| is_lone)?;
        let Op::Unary(Unary::Chance, given) = program.graph[chance.probability].op else {
            return None;
        };
        match &program.graph[given].op {
            Op::Literal(value) => Some(value.float()),
            Op::Param(param) => Some(program.params[param.index()].default.float()),
            _ => None,
        }
    }

    fn stacked_chances(&mut self, phase: &Phase) {
        let mut firsts: FxHashMap<NodeId, (&Rule, f64)> = FxHashMap::default();
        for rule in &phase.rules {
            let Some(chance) = self.lone_chance(rule) else { continue };
            let &mut (first, taken) = firsts.entry(rule.subject).or_insert((rule, chance));
            // Chances that add up to more than 1 are not meant as shares, and a rare first one
            // takes next to nothing.
            let are_shares = taken >= 0.05 && chance > 0.0 && taken + chance <= 1.0;
            if first.span != rule.span && first.kind() != rule.kind() && are_shares {
                self.warn(code::STACKED_CHANCES, rule.span, |checker, draft| {
                    let rounded = |share: f64| (share * 1e6).round() / 1e6;
                    let (line, share) = (checker.line(first.span), rounded(chance * (1.0 - taken)));
                    let message = format!(
                        "line {line} draws first, so this chance covers only the cells left over"
                    );
                    draft
                        .says(message, &format!("at most {share} in all"))
                        .label(first.span, "the same subject")
                        .help(format!(
                            "for shares of all the cells, write `let roll = random()`, and `when \
                             roll < {taken}` and `when roll < {}` for the chances",
                            rounded(taken + chance)
                        ))
                });
            }
        }
    }

    fn unreachable_sets(&mut self, phase: &Phase) {
        let mut always = FxHashMap::default();
        for set in &phase.sets {
            if let Some(&first) = always.get(&set.var) {
                self.deny(code::UNREACHABLE_SET, set.span, |checker, draft| {
                    let line = checker.line(first);
                    draft
                        .says(
                            format!(
                                "this `set` never counts, since the one on line {line} has no \
                                 `when`"
                            ),
                            "",
                        )
                        .label(first, "only the first that holds counts")
                        .help(match set.condition {
 Some(_) => "swap the two, or give each a `phase` of its own if both are to apply",
 None => "join the two, or give each a `phase` of its own if both are to apply",
})
                });
            } else if set.condition.is_none() {
                always.insert(set.var, set.span);
            }
        }
    }

    fn lost_addition(&mut self, rule: &Rule) {
        let program = &self.checker.program;
        let vars = rule
            .deliveries()
            .filter_map(|delivery| delivery.var())
            .map(|var| &program.vars[var.index()]);
        let idle: Vec<_> = vars.filter(|var| !var.steers).collect();
        if idle.len() == rule.effects.len()
            && program.stops.iter().any(|stop| stop.test == StopTest::Stable)
        {
            self.warn(code::LOST_ADDITION, rule.span, |_, draft| {
                let name = &idle[0].name;
                draft
                    .says(format!("this rule changes only `{name}`, which no rule or stop reads"), "a step in which nothing else changes is idle, and `stop when stable` takes it back")
                    .help("for one total, print a query such as `count(...)`; or end with `stop after N`, or make the rule change its cell")
            });
        }
    }

    fn stale_grid(&mut self, phase: &Phase) {
        let program = &self.checker.program;
        let mut statements = self.tree.statements.iter();
        if phase.rules.is_empty()
            || statements.any(|each| matches!(each.kind, StatementKind::Phase { .. }))
        {
            return;
        }
        for set in &phase.sets {
            let reads_grid = program.uses(set.condition).intersects(Uses::KINDS | Uses::FIELDS);
            if reads_grid && program.graph[set.value].op == Op::Time {
                self.warn(code::STALE_GRID, set.span, |_, draft| {
                    draft
                        .says(
                            "a loose `set` sees the new `time`, but the grid of the step before",
                            "",
                        )
                        .help(
                            "put the rules in a `phase` and the `set`s in another after it, or \
                             write `time - 1`",
                        )
                });
            }
        }
    }
}
