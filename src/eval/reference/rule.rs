//! Which rule a cell follows, and what that rule writes.

use super::Eval;
use super::errors::rule_label;
use super::missing::{Halt, Scope};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Class, Diagnostic, Result};
use crate::eval::{FAR_BLANK, PassReport, Place};
use crate::grid::{KINDS, Pos, SINCE, plane_of, plus};
use crate::program::{Effect, NodeId, Rule, Toward, Value};

/// How far a rule got at a cell: the test that failed, or that all passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Subject,
    Condition,
    /// The direction of its move lies off the grid.
    NoDirection,
    Target(Pos),
    /// The cell is old enough from this time on.
    Waits(i64),
    Draw {
        chance: f64,
        drawn: f64,
    },
    Matches {
        target: Option<Pos>,
        chance: f64,
    },
}

/// The rule that a cell follows.
pub(crate) struct Choice {
    pub rule: usize,
    pub target: Option<Pos>,
    /// A plane and its new value, for each effect on the cell itself.
    pub writes: Vec<(usize, Value)>,
    /// For each effect elsewhere: its cell, if it has one on the grid, and its value.
    pub parcels: Vec<(Option<Pos>, Value)>,
}

impl Eval<'_> {
    /// Makes a rule's tests, in their order, as far as the first that fails.
    pub fn test(&self, rule: &Rule, cell: Pos) -> Result<Verdict> {
        let place = Place::at(cell);
        if !self.admits(rule.subject, &place)? {
            return Ok(Verdict::Subject);
        }
        if !rule.condition.map_or(Ok(true), |condition| self.admits(condition, &place))? {
            return Ok(Verdict::Condition);
        }
        let mut target = None;
        if let Some(movement) = rule.movement() {
            let (step, is_jump) = match movement.toward {
                Toward::Offset(offset) => (self.strictly(self.numbers(offset, &place))?, true),
                Toward::Direction(way) => match self.strictly(self.found(way, &place))? {
                    Some(direction) => (self.step(way, &direction)?, false),
                    None => return Ok(Verdict::NoDirection),
                },
            };
            let ahead = plus(cell, step);
            target = self.world.cell_at(ahead).filter(|&there| self.world.is_inside(there));
            match target {
                Some(there) if there == cell && is_jump => target = None,
                Some(there) if there == cell && self.world.turn().is_some() => {
                    return Ok(Verdict::Target(there));
                }
                Some(there) if self.holds(movement.into, &Place { cell: there, ..place })? => {}
                _ => return Ok(Verdict::Target(target.unwrap_or(ahead))),
            }
        }
        if let Some(after) = rule.after {
            let (wait, age) = (self.value(after, &place)?.code(), self.age(cell));
            if age < wait {
                return Ok(Verdict::Waits(self.world.time().saturating_add(wait - age)));
            }
        }
        let Some(draw) = rule.chance else { return Ok(Verdict::Matches { target, chance: 1.0 }) };
        let chance = self.value(draw.probability, &place)?.float();
        let is_open = 0.0 < chance && chance < 1.0;
        let drawn = if is_open { self.draw(draw.probability, draw.site, cell)? } else { 0.0 };
        Ok(if drawn < chance {
            Verdict::Matches { target, chance }
        } else {
            Verdict::Draw { chance, drawn }
        })
    }

    /// Whether a subject or a condition holds. It does not if the cell's own value is missing.
    pub(super) fn admits(&self, test: NodeId, place: &Place) -> Result<bool> {
        match self.try_holds(test, place) {
            Err(Halt::Missing(missing)) if missing.scope == Scope::Own => Ok(false),
            other => self.strictly(other),
        }
    }

    /// The first rule that matches the cell. Waits and draws on the way go into `report`.
    pub fn choose(
        &self,
        rules: &[Rule],
        cell: Pos,
        report: &mut PassReport,
    ) -> Result<Option<Choice>> {
        for (number, rule) in rules.iter().enumerate() {
            let eval = self.within(rule.span);
            let blame = |error| eval.blame(error, rule, cell);
            match eval.test(rule, cell).map_err(blame)? {
                Verdict::Waits(due) => report.wait_until(due),
                Verdict::Draw { chance, .. } => report.note_draw(chance > 0.0),
                Verdict::Matches { target, chance } => {
                    report.note_draw(chance < 1.0);
                    let writes = eval.writes(rule, cell).map_err(blame)?;
                    let parcels = eval.parcels(rule, cell).map_err(blame)?;
                    return Ok(Some(Choice { rule: number, target, writes, parcels }));
                }
                Verdict::Subject
                | Verdict::Condition
                | Verdict::NoDirection
                | Verdict::Target(_) => {}
            }
        }
        Ok(None)
    }

    fn writes(&self, rule: &Rule, cell: Pos) -> Result<Vec<(usize, Value)>> {
        let (grid, mut writes) = (&self.world.grid, Vec::new());
        for effect in &rule.effects {
            let kind = match *effect {
                Effect::Become(kind) => Value::Kind(kind),
                Effect::BecomeAs(kind) => self.value(kind, &Place::at(cell))?,
                Effect::Write(field, value) => {
                    writes.push((plane_of(field), self.value(value, &Place::at(cell))?));
                    writes.extend(grid.mask_of(field).map(|mask| (mask, Value::Truth(false))));
                    continue;
                }
                Effect::Move(_) | Effect::Elsewhere(_) => continue,
            };
            if self.kind(cell) != kind {
                writes.push((KINDS, kind));
                writes.extend(
                    grid.planes[SINCE].is_used().then(|| (SINCE, Value::Int(self.world.time()))),
                );
            }
        }
        Ok(writes)
    }

    fn parcels(&self, rule: &Rule, cell: Pos) -> Result<Vec<(Option<Pos>, Value)>> {
        let (place, mut parcels) = (Place::at(cell), Vec::new());
        for delivery in rule.deliveries() {
            let look = delivery.place().map(|id| self.look(id, &place)).transpose()?.flatten();
            let to = look.and_then(|look| look.1.ok()).map(|there| there.cell);
            parcels.push((
                to.filter(|&to| self.world.is_inside(to)),
                self.value(delivery.value, &place)?,
            ));
        }
        Ok(parcels)
    }

    pub(super) fn blame(&self, error: Box<Diagnostic>, rule: &Rule, cell: Pos) -> Box<Diagnostic> {
        if error.code.class != Class::Run {
            return error;
        }
        let whose = if cell == FAR_BLANK {
            "a blank cell".to_owned()
        } else {
            format!("cell {}", self.world.show(cell))
        };
        error.label(rule.span, format!("in {}, for {whose}", rule_label(rule)))
    }

    /// On an endless grid, checks that the rules leave a blank among blanks alone.
    pub(super) fn check_blanks(&self, rules: &[Rule]) -> Result<()> {
        if !self.world.is_endless() {
            return Ok(());
        }
        let Some(choice) = self.choose(rules, FAR_BLANK, &mut PassReport::default())? else {
            return Ok(());
        };
        let planes = &self.world.grid.planes;
        let adds = choice.parcels.iter().any(|parcel| parcel.1.float() != 0.0);
        if choice.target.is_none()
            && !adds
            && choice.writes.iter().all(|(plane, value)| planes[*plane].blank == *value)
        {
            return Ok(());
        }
        let rule = &rules[choice.rule];
        let message = format!(
            "{} would {} endlessly many blank cells, {}",
            rule_label(rule),
            if adds { "add something for each of" } else { "change" },
            self.world.whereabouts(None)
        );
        Err(Diagnostic::new(codes::ENDLESS_BLANKS, message)
            .label(rule.span, "it matches a blank cell among blanks")
            .help(
                "make it need a neighbour that is not blank, or use `edges wrap` or a fixed grid",
            ))
    }
}
