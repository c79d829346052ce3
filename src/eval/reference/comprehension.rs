//! Queries with a `for`.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use super::Eval;
use super::missing::{Attempt, Halt};
use crate::diagnostic::{Result, Span};
use crate::eval::arithmetic::rank;
use crate::eval::fold::{Accumulator, Adding};
use crate::eval::locals::{Enumerator, Sources, each_binding};
use crate::eval::{Place, World};
use crate::grid::Pos;
use crate::program::{Clause, Comprehension, Gather, NodeId, Value};

impl Sources for Eval<'_> {
    type Error = Halt;

    fn world(&self) -> &World<'_> {
        self.world
    }

    fn statement(&self) -> Span {
        self.statement
    }

    fn source_value(&self, node: NodeId) -> Attempt<Value> {
        self.try_value(node, &Place::default())
    }

    fn cells_where(&self, test: NodeId) -> Attempt<Arc<Vec<Pos>>> {
        self.cells_passing(test)
    }
}

impl Eval<'_> {
    /// Evaluates the source of a `choose`.
    pub fn values_of(&self, clause: &Clause) -> Result<Enumerator> {
        let mut values = Enumerator::default();
        self.strictly(values.begin(clause, self)).map(|()| values)
    }

    /// Calls `visit` with each combination that passes the filter bound, and with its number among all.
    pub(crate) fn each_passing(
        &self,
        query: &Comprehension,
        place: &Place,
        mut visit: impl FnMut(u64) -> Attempt<ControlFlow<()>>,
    ) -> Attempt<()> {
        each_binding(&query.clauses, self, |number| {
            match self.all_hold(query.filter.as_slice(), place)? {
                true => visit(number),
                false => Ok(Continue(())),
            }
        })
    }

    pub(super) fn ranks(&self, keys: &[NodeId], place: &Place) -> Attempt<Vec<i64>> {
        keys.iter().map(|&key| Ok(rank(&self.try_value(key, place)?))).collect()
    }

    pub(super) fn over_values(
        &self,
        id: NodeId,
        query: &Comprehension,
        place: &Place,
    ) -> Attempt<Value> {
        match &query.gather {
            &Gather::Fold(fold) => {
                let mut result = Accumulator::new(fold, self.node(query.term).ty, Adding::InOrder);
                self.each_passing(query, place, |_| {
                    let term = self.try_value(query.term, place)?;
                    result.push(&term).map_err(|fault| self.fault(id, fault, &[term], place))?;
                    Ok(if result.is_settled() { Break(()) } else { Continue(()) })
                })?;
                Ok(result.finish().map_err(|fault| self.fault(id, fault, &[], place))?)
            }
            Gather::List(keys) => {
                let mut items = Vec::new();
                self.each_passing(query, place, |_| {
                    self.world.guard.allow(128 * items.len() as u64, "this list")?;
                    items.push((self.ranks(keys, place)?, self.try_value(query.term, place)?));
                    Ok(Continue(()))
                })?;
                items.sort_by(|a, b| a.0.cmp(&b.0));
                Ok(Value::List(Arc::new(items.into_iter().map(|item| item.1).collect())))
            }
            Gather::Best(_) | Gather::Pick { .. } if self.choose_value(id, query, place)? => {
                self.try_value(query.term, place)
            }
            Gather::Best(_) | Gather::Pick { .. } => self.nowhere(id, || self.no_values(id, place)),
        }
    }

    /// For `best` and `pick`: binds the chosen combination, and says whether there is one.
    pub(crate) fn choose_value(
        &self,
        id: NodeId,
        query: &Comprehension,
        place: &Place,
    ) -> Attempt<bool> {
        let chosen = if let Gather::Pick { site } = query.gather {
            let mut passing = Vec::new();
            self.each_passing(query, place, |number| {
                self.world.guard.allow(16 * passing.len() as u64, "this `pick`")?;
                passing.push(number);
                Ok(Continue(()))
            })?;
            let Some(last) = passing.len().checked_sub(1) else { return Ok(false) };
            passing[((self.draw(id, site, place.cell)? * passing.len() as f64) as usize).min(last)]
        } else {
            let mut best: Option<(Vec<i64>, u64)> = None;
            self.each_passing(query, place, |number| {
                let ranks = self.ranks(query.keys(), place)?;
                if best.as_ref().is_none_or(|best| ranks < best.0) {
                    best = Some((ranks, number));
                }
                Ok(if query.keys().is_empty() { Break(()) } else { Continue(()) })
            })?;
            let Some((_, number)) = best else { return Ok(false) };
            number
        };
        each_binding(&query.clauses, self, |number| {
            Ok(if number == chosen { Break(()) } else { Continue(()) })
        })?;
        Ok(true)
    }
}
