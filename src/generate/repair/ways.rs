//! Repairs of what hangs together: regions, and ways from cell to cell.

use super::Repair;
use crate::generate::blame::CellTest;
use crate::generate::clues::stands_alone;
use crate::generate::connect::{bridges, regions, surroundings};
use crate::generate::draft::{index_of, place_of};
use crate::generate::paint::spot;
use crate::program::{Fold, NodeId, Op, Paths, Type, Uses};

impl Repair<'_, '_, '_, '_> {
    /// Makes more regions, each a lone cell.
    pub(super) fn split(&mut self, test: CellTest, count: usize) -> Option<()> {
        let (inside, outside, size) =
            (self.brush(test, true)?, self.brush(test, false)?, self.walk.case.size);
        for _ in 0..count.min(size.iter().product()) {
            let spots = (0..20).map(|_| index_of(size, spot(size, self.luck)));
            let cell = spots.into_iter().find(|&cell| !inside.at(size, cell).is_empty())?;
            self.paint(&outside, surroundings(size, cell), usize::MAX);
            self.paint(&inside, [cell], 1);
        }
        Some(())
    }

    /// Leaves so many regions, by joining the others to the largest or by wiping them out.
    pub(super) fn merge(&mut self, test: CellTest, count: usize) -> Option<()> {
        let members: Vec<bool> = test.results(&self.walk.stage).collect();
        let regions = regions(self.walk.case.size, &members);
        let (kept, spare) = regions.split_at(count.min(regions.len().saturating_sub(1)));
        if kept.is_empty() || self.luck.one_in(3) {
            return self.paint(&self.brush(test, false)?, spare.concat(), usize::MAX);
        }
        let targets: Vec<usize> = spare.iter().map(|region| region[0]).collect();
        self.join(test, &members, &kept[0], &targets)
    }

    fn join(
        &mut self,
        test: CellTest,
        is_open: &[bool],
        sources: &[usize],
        targets: &[usize],
    ) -> Option<()> {
        let brush = self.brush(test, true)?;
        let sheet = &self.walk.case.sheets[brush.sheet];
        let may_open = |cell| {
            !brush.at(sheet.size, cell).is_empty() && !brush.palette.is_marker(sheet.cells[cell])
        };
        let opened = bridges(sheet.size, is_open, may_open, sources, targets);
        self.paint(&brush, opened, usize::MAX)
    }

    /// For a test that reads a `distance` or a `reached`: digs to the cells where it does so.
    pub(super) fn open_a_way(&mut self, node: NodeId) -> Option<()> {
        let (graph, stage) = (&self.program.graph, &self.walk.stage);
        let paths_in = |node| {
            graph.below([node]).into_iter().rev().find_map(|id| match graph[id].op {
                Op::Distance(paths, _) | Op::Reached(paths) => Some(paths),
                _ => None,
            })
        };
        let Paths { from, through, .. } = paths_in(node)?;
        let is_local = |test: &NodeId| paths_in(*test).is_none();
        let mut queries =
            graph.below([node]).into_iter().rev().filter(|&id| stands_alone(self.program, id));
        let targets = queries.find_map(|query| match graph[query].op {
            Op::Cell(term, position) if !is_local(&term) => Some(vec![self.cell_at(position)?]),
            Op::Total { fold: Fold::All, term, filter } if !is_local(&query) => {
                Some(CellTest { term, is: false, filter }.cells(stage))
            }
            Op::Total { term, filter, .. } if !is_local(&query) => {
                let tests = graph.conjuncts(filter.into_iter().chain([term]));
                let test = tests
                    .into_iter()
                    .filter(is_local)
                    .find(|&test| graph[test].ty == Type::Truth)?;
                let cells = CellTest::holds(test).cells(stage);
                Some(vec![*cells.get(self.luck.below(cells.len().max(1)))?])
            }
            _ => None,
        })?;
        if graph[through].uses.intersects(Uses::IN_RANGE) {
            return None;
        }
        let (test, size) = (CellTest::holds(through), self.walk.case.size);
        let mut sources = CellTest::holds(from).cells(stage);
        if sources.is_empty() {
            // The way starts outside.
            let is_edge =
                |cell: &usize| stage.world().is_edge(place_of(size, *cell).map(|at| at as i64));
            sources = (0..size.iter().product()).filter(is_edge).collect();
        }
        let is_open: Vec<bool> = test.results(stage).collect();
        self.join(test, &is_open, &sources, &targets)
    }
}
