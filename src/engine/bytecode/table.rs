//! A `for` whose name reaches into a query over the grid, as in `min(steps(p) for p in cells(shop))`.
//!
//! Cell after cell, each value would make its query anew. So the loops are interchanged: for one
//! value after another, all cells take it in, and their results are kept as a table.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

use super::instruction::Gap;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::arithmetic::rank;
use crate::eval::fold::{Accumulator, Adding};
use crate::eval::locals::each_binding;
use crate::grid::{Address, Plane};
use crate::program::{Comprehension, Gather, NodeId, Value};

/// A cell's result. Its error, or its missing value, counts only if the cell is asked for.
type Entry = Result<i64, Option<Gap>>;

/// By the index of a cell.
pub(super) struct Table(Vec<Entry>);

enum Progress {
    Fold(Accumulator),
    /// The least keys so far, and the number of the combination that has them, or -1.
    Best(Vec<i64>, i64),
    Done(Entry),
}

fn failed(failure: Failure) -> Try<Entry> {
    match failure {
        Failure::Error => Ok(Err(None)),
        Failure::Missing(gap) => Ok(Err(Some(gap))),
        limit @ Failure::Limit(_) => Err(limit),
    }
}

impl Progress {
    /// Takes in the combination that is bound, and says whether that settles the result.
    fn take_in(
        &mut self,
        query: &Comprehension,
        number: u64,
        value: impl Fn(NodeId) -> Try<Value>,
        ranks: &mut Vec<i64>,
    ) -> Try<bool> {
        if let Some(filter) = query.filter
            && !value(filter)?.is_true()
        {
            return Ok(false);
        }
        match self {
            Progress::Fold(total) => {
                Ok(total.push(&value(query.term)?).map(|()| total.is_settled())?)
            }
            Progress::Best(least, best) => {
                ranks.clear();
                for &key in query.keys() {
                    ranks.push(rank(&value(key)?));
                }
                if *best < 0 || ranks < least {
                    least.clone_from(ranks);
                    *best = number as i64;
                }
                Ok(ranks.is_empty())
            }
            Progress::Done(_) => Ok(true),
        }
    }

    fn entry(&self) -> Entry {
        match self {
            Progress::Fold(total) => total.finish().map(|value| value.bits()).map_err(|_| None),
            Progress::Best(_, best) => Ok(*best),
            Progress::Done(entry) => *entry,
        }
    }
}

impl Context<'_> {
    /// For a fold, the bits of its value. For `best`, the number of the best combination, or -1.
    pub(super) fn tabled(&self, id: NodeId, query: &Comprehension, cell: Address) -> Try<i64> {
        let (world, node) = (self.world, self.node(id));
        let table = || {
            if node.is_whole_grid() {
                return Ok(Arc::new(Table(self.tabulate(query, &[cell])?)));
            }
            world.allow_per_cell(size_of::<Progress>() + 112, "this `for`")?;
            let (cells, mut table) =
                (world.addresses().collect::<Vec<_>>(), vec![Ok(0); world.grid.layout.len()]);
            cells
                .iter()
                .zip(self.tabulate(query, &cells)?)
                .for_each(|(cell, entry)| table[cell.index] = entry);
            Ok::<_, Failure>(Arc::new(Table(table)))
        };
        let entry = if node.is_whole_grid() || cell.is_stored() {
            // An endless grid may have gained tiles that the table lacks.
            let table = self.caches.functions.tables.get(world, id, node.uses, table)?;
            table.0.get(if node.is_whole_grid() { 0 } else { cell.index }).copied()
        } else {
            None
        };
        let entry =
            entry.map_or_else(|| self.tabulate(query, &[cell]).map(|entries| entries[0]), Ok)?;
        entry.map_err(|gap| gap.map_or(Failure::Error, Failure::Missing))
    }

    fn tabulate(&self, query: &Comprehension, cells: &[Address]) -> Try<Vec<Entry>> {
        let fresh = |_| match query.gather {
            Gather::Fold(fold) => {
                Progress::Fold(Accumulator::new(fold, self.node(query.term).ty, Adding::InOrder))
            }
            Gather::Best(_) | Gather::List(_) | Gather::Pick { .. } => {
                Progress::Best(Vec::new(), -1)
            }
        };
        let (mut all, mut ranks): (Vec<Progress>, _) =
            (cells.iter().map(fresh).collect(), Vec::new());
        let is_read = |id: &NodeId| *id != query.term || matches!(query.gather, Gather::Fold(_));
        let has_plane = |&id: &NodeId| cells.len() > 1 && !self.node(id).is_whole_grid();
        let by_simd: Vec<NodeId> = query.body().filter(is_read).filter(has_plane).collect();
        let mut open = cells.len();
        let ended = each_binding(&query.clauses, self, |number| {
            let plane = |&id: &NodeId| {
                Some((id, self.plane_by_simd(id, Value::from_code(0, self.node(id).ty))?))
            };
            let planes: Vec<(NodeId, Plane)> = by_simd.iter().filter_map(plane).collect();
            self.world.spend(cells.len())?;
            for (progress, &cell) in
                all.iter_mut().zip(cells).filter(|each| !matches!(each.0, Progress::Done(_)))
            {
                let value = |id: NodeId| match planes.iter().find(|plane| plane.0 == id) {
                    Some((_, plane)) => Ok(plane.cells.get(cell.index, self.node(id).ty)),
                    None => self.value_at(id, cell),
                };
                *progress =
                    Progress::Done(match progress.take_in(query, number, value, &mut ranks) {
                        Ok(false) => continue,
                        Ok(true) => progress.entry(),
                        Err(failure) => failed(failure)?,
                    });
                open -= 1;
            }
            Ok(if open == 0 { Break(()) } else { Continue(()) })
        });
        let of_source = ended.err().map(failed).transpose()?;
        let entry = |progress: &Progress| {
            of_source
                .filter(|_| !matches!(progress, Progress::Done(_)))
                .unwrap_or_else(|| progress.entry())
        };
        Ok(all.iter().map(entry).collect())
    }
}
