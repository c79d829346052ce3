//! A `phase in turn`: which cells have a turn, and what each does in it.

use super::Eval;
use super::errors::rule_label;
use super::missing::if_present;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::eval::turns::{Deed, Roster};
use crate::eval::{FAR_BLANK, PassReport, Place};
use crate::grid::Pos;
use crate::program::{NodeId, Phase, Rule, Value};

impl Eval<'_> {
    /// The first rule whose subject holds at a cell.
    pub fn subject_of<'r>(&self, rules: &'r [Rule], cell: Pos) -> Result<Option<&'r Rule>> {
        for rule in rules {
            let eval = self.within(rule.span);
            if eval
                .admits(rule.subject, &Place::at(cell))
                .map_err(|error| eval.blame(error, rule, cell))?
            {
                return Ok(Some(rule));
            }
        }
        Ok(None)
    }

    pub fn list_turns(&self, phase: &Phase, keys: &[NodeId], roster: &mut Roster) -> Result<()> {
        if self.world.is_endless()
            && let Some(rule) = self.subject_of(&phase.rules, FAR_BLANK)?
        {
            let message = format!(
                "endlessly many blank cells would have a turn, {}",
                self.world.whereabouts(None)
            );
            return Err(Diagnostic::new(codes::ENDLESS_BLANKS, message)
                .label(rule.span, format!("the subject of {} holds on a blank cell among blanks", rule_label(rule)))
                .help("put the test for a neighbour into the subject, since a `when` plays no part in who has a turn"));
        }
        let eval = self.within(phase.span);
        for cell in self.world.addresses() {
            self.world.spend(1)?;
            if self.subject_of(&phase.rules, cell.pos)?.is_some() {
                let keys = keys.iter().map(|&key| eval.try_value(key, &Place::at(cell.pos)));
                let keys: Option<Vec<Value>> = eval.strictly(if_present(keys.collect()))?;
                keys.into_iter().for_each(|keys| roster.list(cell, &keys));
            }
        }
        Ok(())
    }

    /// What a cell does in its turn, if any rule matches it.
    pub fn deed(&self, rules: &[Rule], cell: Pos, report: &mut PassReport) -> Result<Option<Deed>> {
        let address = |pos: Option<Pos>| {
            pos.and_then(|pos| self.world.grid.layout.address(pos)).unwrap_or_default()
        };
        Ok(self.choose(rules, cell, report)?.map(|choice| Deed {
            rule: choice.rule,
            writes: choice.writes.iter().map(|(plane, value)| (*plane, value.bits())).collect(),
            target: choice.target.map(|target| address(Some(target))),
            parcels: choice.parcels.into_iter().map(|(to, value)| (address(to), value)).collect(),
        }))
    }
}
