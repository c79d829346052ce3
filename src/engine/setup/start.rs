//! `start`: a rule applied once. One that names its cells costs only those.

use super::SetUp;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::grid::{Pos, plus};
use crate::program::{Binary, NodeId, Op, Rule, Type, Uses};

impl SetUp<'_, '_, '_> {
    pub(super) fn start(&mut self, rule: &Rule) -> Result<()> {
        let round = self.rounds.entry(rule.span).or_default();
        self.machine.world.set_round(*round);
        *round += 1;

        let (low, high) = self.box_named_by(rule);
        let world = &self.machine.world;
        let first = world.grid.corner;
        let last = plus(first, world.grid.size.map(|side| side as i64 - 1));
        let first_axis = usize::from(!world.program.is_3d);
        let is_position = (first_axis..3).all(|axis| low[axis] == high[axis]);
        let (low_inside, high_inside): (Pos, Pos) = (
            std::array::from_fn(|axis| low[axis].max(first[axis])),
            std::array::from_fn(|axis| high[axis].min(last[axis])),
        );
        if (0..3).all(|axis| low_inside[axis] <= high_inside[axis]) {
            self.machine.start(rule, low_inside, high_inside)?;
        } else if is_position
            && !world.program.allows(codes::START_OFF_GRID, rule.span)
            && !self.is_guarded(rule)
        {
            let case =
                if world.case > 1 { format!(" of case {}", world.case) } else { String::new() };
            let message = format!("the position {} is off the grid{case}", world.show(low));
            let help = format!(
                "cells run from {} to {}, rows before columns, and `origin` says whether they count \
                 from 0 or 1; if such a start is meant to do nothing, add `# allow: start-off-grid`",
                world.show(first),
                world.show(last)
            );
            let error = Diagnostic::new(codes::START_OFF_GRID, message);
            return Err(error.label(rule.span, "so this would change nothing").help(help));
        }
        self.machine.world.set_round(0);
        Ok(())
    }

    /// Whether a test that is the same for every cell fails, as in `when y < rows`.
    fn is_guarded(&self, rule: &Rule) -> bool {
        let (graph, eval) = (&self.machine.world.program.graph, self.machine.eval());
        let fails = |test: NodeId| {
            graph[test].is_whole_grid() && eval.whole(test).is_ok_and(|holds| !holds.is_true())
        };
        graph.conjuncts([rule.subject].into_iter().chain(rule.condition)).into_iter().any(fails)
    }

    /// The corners of a box outside which the rule's tests of `row`, `col` and `layer` fail.
    fn box_named_by(&self, rule: &Rule) -> (Pos, Pos) {
        let (program, eval) = (self.machine.world.program, self.machine.eval());
        let (mut low, mut high) = ([i64::MIN; 3], [i64::MAX; 3]);
        for test in program.graph.conjuncts([rule.subject].into_iter().chain(rule.condition)) {
            let Op::Binary(op, a, b) = eval.node(test).op else { continue };
            let (axis, op, bound) = match (&eval.node(a).op, &eval.node(b).op) {
                (Op::Coordinate(axis), _) => (*axis as usize, op, b),
                (_, Op::Coordinate(axis)) => (*axis as usize, op.mirrored(), a),
                _ => continue,
            };
            let is_simple =
                eval.node(bound).ty == Type::Int && !eval.node(bound).uses.intersects(Uses::PLACE);
            let Some(bound) = is_simple.then(|| eval.integer(bound).ok()).flatten() else {
                continue;
            };
            let bound = bound.saturating_sub(program.origin);
            let (least, most) = match op {
                Binary::Equal => (bound, bound),
                Binary::Less => (i64::MIN, bound.saturating_sub(1)),
                Binary::LessOrEqual => (i64::MIN, bound),
                Binary::Greater => (bound.saturating_add(1), i64::MAX),
                Binary::GreaterOrEqual => (bound, i64::MAX),
                _ => continue,
            };
            (low[axis], high[axis]) = (low[axis].max(least), high[axis].min(most));
        }
        (low, high)
    }
}
