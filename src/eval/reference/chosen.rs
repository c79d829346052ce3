//! Cells that are singled out or put in order: `E[C]`, `best(C)` and `sorted(E, by: K)`.

use std::sync::Arc;

use super::Eval;
use super::missing::{Attempt, if_present};
use crate::eval::Place;
use crate::grid::Pos;
use crate::program::{NodeId, Value};

impl Eval<'_> {
    /// In reading order.
    pub(super) fn cells_passing(&self, test: NodeId) -> Attempt<Arc<Vec<Pos>>> {
        self.memo.cells.attempt(self.world, test, self.node(test).uses, || {
            if self.takes_blanks(Some(test))? {
                return Err(self.holds_on_blanks(test).into());
            }
            let mut cells = Vec::new();
            for (_, cell) in self.world.cells() {
                self.world.spend(1)?;
                if self.passes(test, &Place::at(cell))? {
                    self.world.guard.allow(48 * cells.len() as u64, "this list of cells")?;
                    cells.push(cell);
                }
            }
            Ok(Arc::new(cells))
        })
    }

    /// The one cell where the test of an `E[C]` holds.
    pub(super) fn only_cell(&self, test: NodeId) -> Attempt<Option<Pos>> {
        match self.cells_passing(test)?[..] {
            [] => Ok(None),
            [cell] => Ok(Some(cell)),
            ref several => Err(self.many_cells(test, several).into()),
        }
    }

    /// By rising keys, and then in reading order. A cell with a missing key is left out.
    fn ranked_cells(&self, filter: NodeId, keys: &[NodeId]) -> Attempt<Vec<Pos>> {
        let (cells, mut ranked) = (self.cells_passing(filter)?, Vec::new());
        self.world.guard.allow(160 * cells.len() as u64, "sorting cells")?;
        for &cell in cells.iter() {
            self.world.spend(1)?;
            ranked
                .extend(if_present(self.ranks(keys, &Place::at(cell)))?.map(|ranks| (ranks, cell)));
        }
        ranked.sort();
        Ok(ranked.into_iter().map(|entry| entry.1).collect())
    }

    pub(crate) fn best_cell(
        &self,
        id: NodeId,
        filter: NodeId,
        keys: &[NodeId],
    ) -> Attempt<Option<Pos>> {
        let find = || Ok(self.ranked_cells(filter, keys)?.first().copied());
        self.memo.best.attempt(self.world, id, self.node(id).uses, find)
    }

    pub(super) fn ranked(&self, term: NodeId, filter: NodeId, keys: &[NodeId]) -> Attempt<Value> {
        let mut items = Vec::new();
        for cell in self.ranked_cells(filter, keys)? {
            self.world.spend(1)?;
            items.extend(if_present(self.try_value(term, &Place::at(cell)))?);
        }
        Ok(Value::List(Arc::new(items)))
    }
}
