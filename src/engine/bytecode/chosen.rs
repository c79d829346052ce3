//! Cells that are singled out or put in order, and lists that are made of values.

use std::ops::ControlFlow::Continue;
use std::sync::Arc;

use super::function::{if_present, keepable, passes};
use crate::diagnostic::Span;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::World;
use crate::eval::arithmetic::rank;
use crate::eval::locals::{Sources, each_binding};
use crate::grid::{Address, Pos};
use crate::program::{Comprehension, NodeId, Op, Value};

impl Sources for Context<'_> {
    type Error = Failure;

    #[inline]
    fn world(&self) -> &World<'_> {
        self.world
    }

    fn statement(&self) -> Span {
        Span::default()
    }

    #[inline]
    fn source_value(&self, node: NodeId) -> Try<Value> {
        self.whole(node)
    }

    fn cells_where(&self, test: NodeId) -> Try<Arc<Vec<Pos>>> {
        let find = || keepable(self.find_cells(test).map(Arc::new));
        self.caches
            .functions
            .cells
            .get(self.world, test, self.node(test).uses, find)?
            .map_err(Failure::Missing)
    }
}

/// Values with their keys.
#[derive(Default)]
struct Ranking {
    keys: Vec<i64>,
    values: Vec<Value>,
}

impl Ranking {
    fn push(&mut self, world: &World, keys: &[i64], value: Value) -> Try<()> {
        if self.values.len() == self.values.capacity() {
            world.guard.allow(
                world.grid.bytes() + ((56 + 16 * keys.len()) * self.values.len()) as u64,
                "this list",
            )?;
        }
        self.keys.extend(keys);
        self.values.push(value);
        Ok(())
    }

    fn sorted(self) -> Value {
        if self.keys.is_empty() {
            return Value::List(Arc::new(self.values));
        }
        let mut entries: Vec<_> =
            self.keys.chunks(self.keys.len() / self.values.len()).zip(self.values).collect();
        entries.sort_by_key(|entry| entry.0);
        Value::List(Arc::new(entries.into_iter().map(|entry| entry.1).collect()))
    }
}

impl Context<'_> {
    fn address(&self, pos: Pos) -> Address {
        self.world.grid.layout.address(pos).unwrap_or(Address::unstored(pos))
    }

    /// The few cells where a test can hold, if it begins with a set of cells or with `best`.
    fn candidates(&self, mut test: NodeId) -> Try<Option<Vec<Pos>>> {
        while let Op::And(first, _) = self.node(test).op {
            test = first;
        }
        Ok(match self.node(test).op {
            Op::Marked(local) => Some(self.world.marks(local))
                .filter(|marks| marks.is_set())
                .map(|marks| marks.cells.clone()),
            Op::Best { .. } => Some(self.best_cell(test)?.into_iter().collect()),
            _ => None,
        })
    }

    fn find_cells(&self, test: NodeId) -> Try<Vec<Pos>> {
        let candidates: Box<dyn Iterator<Item = Address>> = match self.candidates(test)? {
            Some(cells) => Box::new(cells.into_iter().map(|pos| self.address(pos))),
            None if self.takes_blanks(Some(test))? => return Err(Failure::Error),
            None if let Some(cells) = self.cached_cells(test) => return Ok(cells),
            None => Box::new(self.world.addresses()),
        };
        let (mut test, mut cells) = (self.function(test), Vec::new());
        for cell in candidates {
            self.world.spend(1)?;
            if passes(test.at(cell))? {
                self.world.guard.allow(48 * cells.len() as u64, "this list of cells")?;
                cells.push(cell.pos);
            }
        }
        Ok(cells)
    }

    /// Gives `visit` each cell that passes a filter, with its keys, unless one is missing.
    fn each_ranked(
        &self,
        filter: NodeId,
        keys: &[NodeId],
        mut visit: impl FnMut(Address, &[i64]) -> Try<()>,
    ) -> Try<()> {
        let (cells, mut ranks) = (self.cells_where(filter)?, vec![0; keys.len()]);
        let mut keys: Vec<_> = keys.iter().map(|&key| self.function(key)).collect();
        for cell in cells.iter().map(|&pos| self.address(pos)) {
            self.world.spend(1)?;
            let mut each = keys.iter_mut().zip(&mut ranks);
            if if_present(
                each.try_for_each(|(key, slot)| key.at(cell).map(|key| *slot = rank(&key))),
            )?
            .is_some()
            {
                visit(cell, &ranks)?;
            }
        }
        Ok(())
    }

    /// The cell on which a `best` holds.
    pub fn best_cell(&self, id: NodeId) -> Try<Option<Pos>> {
        let Op::Best { filter, ref keys } = self.node(id).op else { return Err(Failure::Error) };
        let find = || {
            let (mut best, mut least) = (None, Vec::new());
            let found = self.each_ranked(filter, keys, |cell, ranks| {
                if best.is_none() || *ranks < *least {
                    best = Some(cell.pos);
                    ranks.clone_into(&mut least);
                }
                Ok(())
            });
            keepable(found.map(|()| best))
        };
        self.caches
            .functions
            .best
            .get(self.world, id, self.node(id).uses, find)?
            .map_err(Failure::Missing)
    }

    /// For `E[C]`, the index of the one cell, or 0. For a `for`, see [`Context::tabled`].
    pub(super) fn single_out(&self, id: NodeId, cell: Address) -> Try<i64> {
        crate::stack::deep(|| match self.node(id).op {
            Op::Only(_, test) => match self.cells_where(test)?[..] {
                [] => Ok(0),
                [only] => Ok(self.address(only).index as i64),
                _ => Err(Failure::Error),
            },
            Op::For(ref query) => self.tabled(id, query, cell),
            _ => Err(Failure::Error),
        })
    }

    /// `None` unless the node is a list that is written out, is made by a `for`, or has keys.
    pub(super) fn made_list(&self, id: NodeId) -> Option<Try<Value>> {
        Some(match &self.node(id).op {
            Op::Items(items) => items
                .iter()
                .map(|&item| self.whole(item))
                .collect::<Try<_>>()
                .map(|items| Value::List(Arc::new(items))),
            Op::For(query) => self.list_of_values(query),
            Op::Ranked { term, filter, keys } => self.ranked(*term, *filter, keys),
            _ => return None,
        })
    }

    fn list_of_values(&self, query: &Comprehension) -> Try<Value> {
        let (mut list, mut ranks) = (Ranking::default(), Vec::new());
        each_binding(&query.clauses, self, |_| {
            if query
                .filter
                .map_or(Ok(true), |filter| self.whole(filter).map(|holds| holds.is_true()))?
            {
                ranks.clear();
                for &key in query.keys() {
                    ranks.push(rank(&self.whole(key)?));
                }
                list.push(self.world, &ranks, self.whole(query.term)?)?;
            }
            Ok(Continue(()))
        })?;
        Ok(list.sorted())
    }

    fn ranked(&self, term: NodeId, filter: NodeId, keys: &[NodeId]) -> Try<Value> {
        let (mut list, mut term) = (Ranking::default(), self.function(term));
        self.each_ranked(filter, keys, |cell, ranks| {
            if_present(term.at(cell))?.map_or(Ok(()), |value| list.push(self.world, ranks, value))
        })?;
        Ok(list.sorted())
    }
}
