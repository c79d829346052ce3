//! One pass of a `phase in turn`.

use super::Watcher;
use crate::diagnostic::Result;
use crate::engine::bytecode::ScalarPass;
use crate::engine::context::Failure;
use crate::engine::machine::{Machine, Turns};
use crate::eval::PassReport;
use crate::eval::turns::{Deed, Roster};
use crate::plan::Method;
use crate::program::{NodeId, Phase};

impl Machine<'_> {
    /// Also says whether a var that steers changed. The watcher is called before each turn.
    #[inline(never)]
    pub(super) fn pass_in_turn(
        &mut self,
        number: usize,
        keys: &[NodeId],
        watcher: &mut Option<Watcher>,
    ) -> Result<(PassReport, bool)> {
        let (program, vars) = (self.world.program, self.world.vars().to_vec());
        let phase = &program.phases[number];
        if phase.rules.is_empty() {
            return Ok((PassReport::default(), false));
        }
        self.turns.resize_with(program.phases.len(), || None);
        let mut turns = self.turns[number].take().unwrap_or_else(|| {
            let scalar =
                (!self.is_reference()).then(|| ScalarPass::new(&self.context(), &phase.rules));
            Box::new(Turns { roster: Roster::default(), deed: Deed::default(), scalar })
        });
        let report = self
            .list_turns(phase, keys, &mut turns)
            .and_then(|()| self.take_turns(phase, &mut turns, watcher));
        self.world.set_turn(None);
        self.turns[number] = Some(turns);
        Ok((report?, !super::same_steering(program, &vars, self.world.vars())))
    }

    fn list_turns(&mut self, phase: &Phase, keys: &[NodeId], turns: &mut Turns) -> Result<()> {
        let roster = &mut turns.roster;
        roster.begin(&self.world)?;
        match turns.scalar.as_ref().map(|_| self.context().list_turns(&phase.rules, keys, roster)) {
            Some(Ok(())) => {}
            Some(Err(Failure::Limit(error))) => return Err(error),
            _ => {
                roster.begin(&self.world)?;
                self.reference().list_turns(phase, keys, roster)?;
                self.note_false_alarm();
            }
        }
        let method = if self.is_reference() { Method::Reference } else { Method::BytecodeSweep };
        self.stats.count(method, 1, (roster.sort() + self.world.grid.layout.cells() / 16) as u64);
        Ok(())
    }

    fn take_turns(
        &mut self,
        phase: &Phase,
        turns: &mut Turns,
        watcher: &mut Option<Watcher>,
    ) -> Result<PassReport> {
        let (Turns { roster, deed, scalar }, mut report) = (turns, PassReport::default());
        scalar.iter_mut().for_each(ScalarPass::begin);
        while let Some(turn) = roster.next() {
            self.world.spend(4)?;
            self.world.set_turn(Some(turn));
            let cell = turn.cell;
            if let Some(watcher) = watcher {
                watcher(self.reference(), phase);
            }
            let matches = match scalar
                .as_mut()
                .map(|scalar| scalar.decide(&self.context(), &turn.cell, deed))
            {
                Some(Ok(matches)) => matches,
                Some(Err(Failure::Limit(error))) => return Err(error),
                _ => {
                    let found = self.reference().deed(&phase.rules, turn.cell.pos, &mut report)?;
                    self.note_false_alarm();
                    found.map(|found| *deed = found).is_some()
                }
            };
            if matches {
                roster.act(&mut self.world, &phase.rules[deed.rule], &cell, deed)?;
            }
        }
        scalar.iter().for_each(|scalar| report.absorb(scalar.report()));
        report.changed = roster.changed(&self.world);
        Ok(report)
    }
}
