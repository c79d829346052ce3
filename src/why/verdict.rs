//! Why a rule changed a cell in a pass, or why none did.

use super::parts::{inputs_of_effects, members};
use super::pass_time::{Change, State, step_watched};
use super::phrasing::{Phrasing, roughly};
use super::terms::{Terms, some_of};
use crate::diagnostic::Result;
use crate::engine::Run;
use crate::eval::reference::rule::{Choice, Verdict};
use crate::eval::reference::{Cells, Eval, Sent};
use crate::eval::{PassReport, Place};
use crate::grid::{Pos, minus};
use crate::output::Unprinted;
use crate::program::{Binary, Direction, Field, NodeId, Op, Phase, Rule, Target, Toward, Uses};

/// A cell that follows a rule.
pub(super) struct Actor<'a> {
    pub cell: Pos,
    pub rule: &'a Rule,
    pub target: Option<Pos>,
}

/// The world just before a pass of a phase, or before a turn.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub eval: Eval<'a>,
    pub phase: &'a Phase,
    pub words: Phrasing<'a>,
}

/// A change, told.
#[derive(Clone)]
pub(crate) struct Account {
    /// Such as `step 2`, with the phase if it has a name.
    pub when: String,
    pub difference: String,
    /// The rule's line and text.
    pub rule: String,
    /// Its name and its line.
    pub short_rule: String,
    pub reasons: Vec<String>,
}

impl<'a> Scene<'a> {
    fn choice(&self, cell: Pos) -> Option<Choice> {
        self.eval.choose(&self.phase.rules, cell, &mut PassReport::default()).ok().flatten()
    }

    fn holds_its_cell(&self, choice: &Choice) -> bool {
        choice.target.is_some() || self.words.program.holds_its_cell(&self.phase.rules[choice.rule])
    }

    /// The cell that moves into this one. The reference settles the claims of those that would.
    fn arrival(&self, target: Pos) -> Option<Actor<'a>> {
        let (world, rules) = (self.eval.world, &self.phase.rules);
        if rules.iter().all(|rule| rule.movement().is_none()) {
            return None;
        }
        let jumps = |rule: &Rule| {
            rule.movement().is_some_and(|movement| matches!(movement.toward, Toward::Offset(_)))
        };
        let around =
            Direction::ALL.iter().filter_map(|way| world.cell_at(minus(target, way.offset())));
        let mut cells: Vec<Pos> = around
            .filter(|&cell| world.is_inside(cell) && (self.words.program.is_3d || cell[0] == 0))
            .filter(|&cell| self.choice(cell).is_some_and(|choice| choice.target == Some(target)))
            .chain([target])
            .collect();
        cells.sort_unstable();
        cells.dedup();
        let cells = if rules.iter().any(jumps) { Cells::All } else { Cells::Listed(&cells) };
        let moves = self.eval.draft(rules, cells).ok()?.moves;
        let (cell, _, rule) = moves.into_iter().find(|made| made.1 == target)?;
        Some(Actor { cell, rule: &rules[rule], target: Some(target) })
    }

    /// The effects that reach a cell from elsewhere, in a pass in which all cells act at once.
    fn received(&self, cell: Pos) -> Vec<Sent> {
        let rules = &self.phase.rules;
        if self.phase.is_in_turn()
            || rules.iter().flat_map(Rule::deliveries).all(|delivery| delivery.var().is_some())
        {
            return Vec::new();
        }
        let sent = self.eval.draft(rules, Cells::All).map(|draft| draft.sent).unwrap_or_default();
        sent.into_iter().filter(|sent| sent.to == Some(cell)).collect()
    }

    /// Who changes a cell in this pass: one that moves in, the cell itself, or one that adds to it.
    pub(super) fn actor(&self, cell: Pos) -> Option<Actor<'a>> {
        if self.phase.is_in_turn() {
            return self.own_actor(self.eval.world.turn()?.cell.pos);
        }
        let is_passive =
            self.choice(cell).is_none_or(|own| own.writes.is_empty() && own.target.is_none());
        self.arrival(cell).or_else(|| {
            let sender = is_passive.then(|| self.received(cell).first().map(|sent| sent.from));
            self.own_actor(sender.flatten().unwrap_or(cell))
        })
    }

    /// Such as `mass gets 2 from sand at 3,4 and 1 from sand at 4,5`, for each field.
    fn additions(&self, cell: Pos) -> Vec<String> {
        let (received, terms) = (self.received(cell), self.terms(cell));
        let line = |(number, field): (usize, &Field)| {
            let to_it = received.iter().filter(
                |sent| matches!(sent.delivery.to, Target::Field(to, _) if to.index() == number),
            );
            let amount = |sent: &Sent| {
                let less =
                    if sent.delivery.update == Some(Binary::Subtract) { " less" } else { "" };
                format!("{}{less} from {}", self.words.value(&sent.value), terms.cell(sent.from))
            };
            let amounts: Vec<String> = to_it.map(amount).collect();
            (!amounts.is_empty()).then(|| format!("{} gets {}", field.name, some_of(amounts)))
        };
        self.words.program.fields.iter().enumerate().filter_map(line).collect()
    }

    fn own_actor(&self, cell: Pos) -> Option<Actor<'a>> {
        let choice = self.choice(cell)?;
        Some(Actor { cell, rule: &self.phase.rules[choice.rule], target: choice.target })
    }

    pub fn account(&self, change: &Change) -> Option<Account> {
        let (actor, words) = (self.actor(change.cell)?, self.words);
        let phase = self.phase.name.as_ref().map(|name| format!(", phase {name}"));
        let line = words.line(actor.rule.span);
        let mut reasons = self.reasons(&actor);
        // A cell that is moved into may still write its own fields.
        if self.phase.is_in_turn() {
            reasons.insert(
                0,
                format!("it is the turn of {}", self.terms(actor.cell).cell(actor.cell)),
            );
        } else if let Some(own) = self
            .own_actor(change.cell)
            .filter(|own| own.cell != actor.cell && own.rule.writes().next().is_some())
        {
            reasons.push(format!("also {}", words.statement(own.rule.span)));
        }
        reasons.extend(self.additions(change.cell));
        Some(Account {
            when: format!("step {}{}", change.moment.time, phase.unwrap_or_default()),
            difference: words.difference(&State::of(self.eval.world, change.cell), &change.after),
            rule: words.statement(actor.rule.span),
            short_rule: actor
                .rule
                .name
                .as_ref()
                .map_or(line.clone(), |name| format!("{name} ({line})")),
            reasons,
        })
    }

    fn terms(&self, cell: Pos) -> Terms<'a> {
        Terms::at(cell, self.eval, self.words)
    }

    fn reasons(&self, &Actor { cell, rule, target }: &Actor) -> Vec<String> {
        let mut terms = self.terms(cell);
        let moved = target.map(|to| format!("{} swaps with {}", terms.cell(cell), terms.cell(to)));
        let read = [rule.subject].into_iter().chain(rule.condition).chain(rule.after);
        read.chain(inputs_of_effects(rule)).for_each(|id| terms.add(id, rule.span));
        let waited = rule.after.map(|_| format!("age = {}", self.eval.age(cell)));
        let lines = moved.into_iter().chain(terms.lines()).chain(waited);
        lines.chain(self.draw(rule, cell)).collect()
    }

    fn draw(&self, rule: &Rule, cell: Pos) -> Vec<String> {
        let (Some(draw), place) = (rule.chance, Place::at(cell)) else { return Vec::new() };
        let Ok(chance) = self.eval.value(draw.probability, &place) else { return Vec::new() };
        let (chance, drawn) = (chance.float(), self.eval.world.draw(draw.site, cell));
        let outcome = match chance {
            0.0 | 1.0 => format!("the chance is {chance}"),
            _ => {
                let not = if drawn < chance { "" } else { "not " };
                format!("it drew {}, {not}below the chance of {}", roughly(drawn), roughly(chance))
            }
        };
        let mut terms = self.terms(cell);
        // Only a chance with `per` is a difference: 1 less the product of the misses.
        let tries = match self.eval.node(draw.probability).op {
            Op::Binary(Binary::Subtract, _, misses) => match self.eval.node(misses).op {
                Op::Around { term, range, .. } => members(&self.eval, term, range, cell),
                _ => None,
            },
            _ => {
                terms.add(draw.probability, rule.span);
                None
            }
        };
        let tries = tries.map(|tries| {
            let each = tries.iter().map(|(place, miss)| {
                format!("{} ({})", terms.cell(place.cell), roughly(1.0 - miss.float()))
            });
            if tries.is_empty() {
                "no cell tries".into()
            } else {
                format!("tries: {}", some_of(each.collect()))
            }
        });
        tries.into_iter().chain(terms.lines()).chain([outcome]).collect()
    }

    /// Whether the subject of any rule takes in this cell.
    pub(super) fn concerns(&self, cell: Pos) -> bool {
        self.phase.rules.iter().any(|rule| self.eval.test(rule, cell) != Ok(Verdict::Subject))
    }

    /// For a cell that the pass leaves alone: each rule, and under it the test that fails.
    pub(super) fn failures(&self, cell: Pos) -> Vec<String> {
        if self.phase.is_in_turn() && self.eval.world.turn().is_none() && self.concerns(cell) {
            return vec![
                self.words.statement(self.phase.span),
                "  no turn is taken at this cell".into(),
            ];
        }
        let (mut lines, mut matched) = (Vec::new(), None);
        for rule in &self.phase.rules {
            lines.push(self.words.statement(rule.span));
            let reasons = match (matched, self.eval.test(rule, cell)) {
                (Some(first), _) => {
                    vec![format!("not tried, since the cell follows {}", self.words.line(first))]
                }
                (None, Ok(verdict)) => {
                    matched = matches!(verdict, Verdict::Matches { .. }).then_some(rule.span);
                    self.failure(rule, cell, verdict)
                }
                (None, Err(error)) => vec![error.message],
            };
            lines.extend(reasons.iter().map(|reason| format!("  {reason}")));
        }
        lines
    }

    fn failure(&self, rule: &Rule, cell: Pos, verdict: Verdict) -> Vec<String> {
        let (eval, words) = (self.eval.within(rule.span), self.words);
        match verdict {
            Verdict::Subject if eval.node(rule.subject).uses == Uses::CELL | Uses::KINDS => {
                let subject = words.source(eval.span(rule.subject));
                vec![format!(
                    "the cell is {}, so `{subject}` is false",
                    words.value(&eval.kind(cell))
                )]
            }
            Verdict::Subject => self.false_test(Some(rule.subject), rule, cell),
            Verdict::Condition => self.false_test(rule.condition, rule, cell),
            Verdict::NoDirection => vec!["it has no direction to move in".into()],
            Verdict::Target(there) if !eval.world.is_inside(there) => {
                vec![format!("the target {} is off the grid", words.position(there))]
            }
            Verdict::Target(there) => {
                let target = format!("the target is {}", self.terms(cell).cell(there));
                let into = rule.movement().map(|movement| movement.into);
                [target].into_iter().chain(self.false_test(into, rule, there)).collect()
            }
            Verdict::Waits(due) => {
                vec![format!("age = {}, so it waits until step {due}", eval.age(cell))]
            }
            Verdict::Draw { .. } => self.draw(rule, cell),
            Verdict::Matches { target: Some(target), .. } if self.phase.is_in_turn() => {
                vec![format!("it matches, but {} is just like this cell", words.position(target))]
            }
            Verdict::Matches { target: Some(target), .. } => vec![self.failed_move(cell, target)],
            Verdict::Matches { target: None, .. } => {
                let reasons = self.reasons(&Actor { cell, rule, target: None });
                ["it matches, and leaves the cell as it is".into()]
                    .into_iter()
                    .chain(reasons)
                    .collect()
            }
        }
    }

    /// The first part of a test that is false, and its terms.
    fn false_test(&self, test: Option<NodeId>, rule: &Rule, cell: Pos) -> Vec<String> {
        let (eval, place) = (self.eval.within(rule.span), Place::at(cell));
        let span = |id| self.words.program.graph.whole_span_within(id, rule.span);
        let Some(mut part) = test else { return Vec::new() };
        if eval.value_if_present(part, &place) == Ok(None) {
            return vec![format!(
                "`{}` reads a value that is missing",
                self.words.source(span(part))
            )];
        }
        while let Op::And(a, b) = eval.node(part).op {
            // `is` and `[r, c]` are made of these too, but nobody wrote their parts.
            let between = self.words.text.get(span(a).end..span(b).start);
            if between.is_none_or(|text| text.trim_matches(|c: char| !c.is_alphabetic()) != "and") {
                break;
            }
            part = if eval.holds(a, &place) == Ok(false) { a } else { b };
        }
        let mut terms = self.terms(cell);
        terms.names_blockers = true;
        terms.add(part, rule.span);
        let (source, mut lines) = (self.words.source(span(part)), terms.lines());
        let said = format!("{source} = false");
        match lines.first().and_then(|first| first.strip_prefix(&said)) {
            Some(cells) => lines[0] = format!("`{source}` is false{cells}"),
            None => lines.insert(0, format!("`{source}` is false")),
        }
        lines
    }

    fn failed_move(&self, cell: Pos, target: Pos) -> String {
        let (terms, there) = (self.terms(cell), self.words.position(target));
        let own = self.choice(target).filter(|choice| self.holds_its_cell(choice));
        let why = match (self.arrival(target), own) {
            (_, Some(own)) => {
                format!(
                    "{there} itself follows {}",
                    self.words.line(self.phase.rules[own.rule].span)
                )
            }
            (Some(winner), _) if winner.cell == cell => format!("{there} is just like this cell"),
            (Some(winner), _) => format!("{} gets to {there} instead", terms.cell(winner.cell)),
            (None, _) => format!("it moves only `alone`, and has a rival for {there}"),
        };
        format!("it matches, but {why}")
    }
}

/// Tells a change, given the run at any time before that step, with the phase that made it.
pub(crate) fn account<'p>(
    change: &Change,
    before: &Run<'p>,
    words: Phrasing,
) -> Result<Option<(Account, &'p Phase)>> {
    let (mut run, mut told) = (before.clone(), None);
    run.run_until(change.moment.time - 1, &mut Unprinted)?;
    step_watched(&mut run, |moment, eval, phase| {
        if moment == change.moment {
            told = Scene { eval, phase, words }.account(change).map(|account| (account, phase));
        }
    })?;
    Ok(told)
}
