//! Moves, which need no second pass: each cell also works out what its neighbours choose, and so
//! knows both whether its own move is made and who arrives.

use super::rules::{Choice, HERE, PassLowering};
use crate::engine::reference::Place;
use crate::engine::vector::{Code, Reg};
use crate::grid::{Pos, minus, plus};
use crate::program::{Direction, Rule};

impl PassLowering<'_, '_> {
    /// The directions in which a rule's move finds a target, to which it narrows `reached`.
    pub(super) fn open_ways(
        &mut self,
        rule: &Rule,
        cell: Pos,
        reached: &mut Reg,
    ) -> Option<Vec<(Direction, Reg)>> {
        let Some(movement) = rule.movement.filter(|_| *reached != Code::FALSE) else {
            return Some(Vec::new());
        };
        self.value(movement.direction, cell, *reached);
        let (mut ways, doubt) = self.lowering.directions(movement.direction, &Place::at(cell));
        self.doubt(*reached, doubt);
        for (direction, is_open) in &mut ways {
            let target = Some(plus(cell, direction.offset()))
                .filter(|&target| self.lowering.eval.world.grid.layout.within_halo(target))?;
            let is_inside = self.lowering.is_inside(target);
            let aims = self.code().and(*reached, *is_open);
            let aims_inside = self.code().and(aims, is_inside);
            *is_open = self.test(movement.into, target, aims_inside);
        }
        *reached = self.code().any(ways.iter().map(|way| way.1));
        Some(ways)
    }

    /// The moves into the cell at an offset that are made: each one's rule, direction and lanes.
    fn arrivals(
        &mut self,
        target: Pos,
        ways: &[(usize, Direction, Reg)],
    ) -> Option<Vec<(usize, Direction, Reg)>> {
        let (program, own) = (self.lowering.eval.world.program, self.choice(target)?);
        let holding =
            self.rules.iter().zip(&own.follows).filter(|(rule, _)| program.holds_its_cell(rule));
        let is_held = self.code().any(holding.map(|rule| *rule.1));
        let mut claims = Vec::new();
        for &(rule, direction, _) in ways {
            let mover = self.choice(minus(target, direction.offset()))?;
            let claim = mover.moves.iter().find(|other| (other.0, other.1) == (rule, direction));
            claims.push((rule, direction, claim.map_or(Code::FALSE, |claim| claim.2)));
        }
        let is_alone =
            |rule: usize| self.rules[rule].movement.is_some_and(|movement| movement.alone);
        let mut arrivals = Vec::new();
        for &(rule, direction, claim) in &claims {
            let others = || claims.iter().filter(|other| other.1 != direction);
            let beaten_by =
                others().filter(|other| is_alone(rule) || other.0 < rule && !is_alone(other.0));
            let fails = self.lowering.code.any(beaten_by.map(|other| other.2).chain([is_held]));
            let wins = self.lowering.code.and_not(claim, fails);
            if target == HERE && !is_alone(rule) {
                let is_tied = self
                    .lowering
                    .code
                    .any(others().filter(|other| other.0 == rule).map(|other| other.2));
                let tie = self.lowering.code.and(wins, is_tied);
                self.outputs.doubt = self.lowering.code.or(self.outputs.doubt, tie);
            }
            arrivals.push((rule, direction, wins));
        }
        Some(arrivals)
    }

    pub(super) fn lower_moves(
        &mut self,
        own: &Choice,
        carried: &[usize],
        updates: &mut Vec<(usize, Reg, Reg)>,
    ) -> Option<()> {
        for (rule, direction, arrives) in self.arrivals(HERE, &own.moves)? {
            let from = minus(HERE, direction.offset());
            let mover = self.choice(from)?;
            for &plane in carried {
                let written = mover.effects[rule]
                    .iter()
                    .find(|effect| effect.0 == plane)
                    .map(|effect| effect.1);
                updates.push((
                    plane,
                    arrives,
                    written.or_else(|| self.lowering.load(plane, from))?,
                ));
            }
        }
        for (number, &(rule, direction, _)) in own.moves.iter().enumerate() {
            let leaves = self.arrivals(direction.offset(), &own.moves)?[number].2;
            for &plane in carried {
                updates.push((plane, leaves, self.lowering.load(plane, direction.offset())?));
            }
            let staying = own.effects[rule].iter().filter(|effect| !carried.contains(&effect.0));
            updates.extend(staying.map(|&(plane, value)| (plane, leaves, value)));
        }
        Some(())
    }
}
