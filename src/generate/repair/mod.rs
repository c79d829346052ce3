//! Edits a draft so that a test which failed is likely to hold: one step of a local search.

mod cells;
mod random;
mod ways;

use crate::generate::blame::{CellTest, culprit};
use crate::generate::clues::{Role, stands_alone};
use crate::generate::domain::{Domain, MILLION, code_of};
use crate::generate::draft::index_of;
use crate::generate::solve::opposite;
use crate::generate::walk::Walk;
use crate::luck::Luck;
use crate::program::{Binary, Fold, NodeId, Op, Program, Unary};

pub(super) fn repair(walk: &mut Walk, condition: NodeId, luck: &Luck) {
    let (node, wanted) = culprit(&walk.stage, condition, || Some(luck.one_in(2)));
    let program = walk.clues.program;
    let mut repair = Repair { walk, program, luck };
    if repair.aimed(node, wanted).is_none() {
        repair.at_random(node);
    }
}

struct Repair<'a, 'w, 'p, 'i> {
    walk: &'a mut Walk<'w, 'p, 'i>,
    program: &'p Program,
    luck: &'a Luck,
}

impl Repair<'_, '_, '_, '_> {
    /// `None` if it knows no way, or changed nothing.
    fn aimed(&mut self, node: NodeId, wanted: bool) -> Option<()> {
        let graph = &self.program.graph;
        if wanted && self.open_a_way(node).is_some() {
            return Some(());
        }
        if let Some(test) = CellTest::against(&graph[node].op, wanted) {
            let cells = test.cells(&self.walk.stage);
            let is_extended = self.luck.one_in(2) && self.extend(test.term, &cells).is_some();
            return if is_extended {
                Some(())
            } else {
                self.paint(&self.brush(test, false)?, cells, usize::MAX)
            };
        }
        match graph[node].op {
            Op::Total { term, filter, .. } => self.add(CellTest { term, is: wanted, filter }, 1),
            Op::Cell(term, position) => {
                let brush = self.brush(CellTest { term, is: wanted, filter: None }, true)?;
                self.paint(&brush, [self.cell_at(position)?], 1)
            }
            Op::Binary(op, a, b) if op.compares() => {
                let op = if wanted { op } else { opposite(op) };
                let mut ways = [(a, op, b), (b, op.mirrored(), a)];
                self.luck.shuffle(&mut ways);
                ways.into_iter().find_map(|(side, op, other)| {
                    let other = code_of(&self.walk.stage.peek(other)?);
                    self.bring(side, &Domain::compared(op, other))
                })
            }
            _ => None,
        }
    }

    /// Brings a whole-grid number to one of these values.
    fn bring(&mut self, node: NodeId, values: &Domain) -> Option<()> {
        let graph = &self.program.graph;
        let now = code_of(&self.walk.stage.peek(node)?);
        let goal = values.nearest(now);
        let gap = goal.abs_diff(now) as usize;
        match graph[node].op {
            Op::Bound(name) if self.walk.clues.roles[name.index()] == Role::Value => {
                // The test may lie against its bounds, and then only the other side can give way.
                let slot = self.walk.latest[name.index()].filter(|_| self.luck.one_in(2))?;
                self.walk.case.slots[slot].value = goal;
                Some(())
            }
            Op::Total { fold: Fold::Count, term, filter } => {
                let test = CellTest { term, is: true, filter };
                if goal > now { self.add(test, gap) } else { self.take_away(test, gap) }
            }
            Op::Total { fold: Fold::Sum | Fold::Max | Fold::Min, term, filter } => {
                let is_sum = matches!(graph[node].op, Op::Total { fold: Fold::Sum, .. });
                self.shift(term, filter, now, goal, is_sum)
            }
            Op::Regions(range) => {
                let test = CellTest::holds(graph.region(range)?.0);
                if goal > now {
                    self.split(test, gap)
                } else {
                    self.merge(test, goal.max(0) as usize)
                }
            }
            Op::Cell(term, position) if matches!(graph[term].op, Op::Field(_)) => {
                let brush = self.brush_of(self.sheet_for(term)?, values, true);
                self.paint(&brush, [self.cell_at(position)?], 1)
            }
            Op::Unary(Unary::Float, inner) => self.bring(inner, &values.divided(MILLION)),
            Op::Binary(op @ (Binary::Add | Binary::Subtract), a, b) => {
                let (side, sign) = match self.luck.one_in(2) {
                    true => (a, 1),
                    false => (b, if op == Binary::Add { 1 } else { -1 }),
                };
                let change = goal.checked_sub(now)?.checked_mul(sign)?;
                let part = code_of(&self.walk.stage.peek(side)?).checked_add(change)?;
                self.bring(side, &Domain::single(part))
            }
            _ => None,
        }
    }

    fn cell_at(&self, position: [NodeId; 3]) -> Option<usize> {
        let (size, mut place) = (self.walk.case.size, [0; 3]);
        for axis in 0..3 {
            let node = Some(position[axis]).filter(|&node| stands_alone(self.program, node))?;
            let at = self.walk.stage.peek(node)?.code().checked_sub(self.program.origin)?;
            place[axis] = usize::try_from(at).ok().filter(|&at| at < size[axis])?;
        }
        Some(index_of(size, place))
    }
}
