//! Queries over a range and over the whole grid.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::Eval;
use super::missing::{Attempt, Halt, Scope, if_present};
use super::walk::Gaps;
use crate::eval::arithmetic::Fault;
use crate::eval::fold::{Accumulator, Adding, identity};
use crate::eval::{FAR_BLANK, Place};
use crate::grid::Pos;
use crate::program::{Fold, NodeId, RangeId, Value};

impl Eval<'_> {
    pub(super) fn around(
        &self,
        id: NodeId,
        fold: Fold,
        term: NodeId,
        range: RangeId,
        owner: Pos,
    ) -> Attempt<Value> {
        if let Some((region, filters)) = self.world.program.graph.region_in(range) {
            return self.over_region(id, fold, term, (region, &filters), owner);
        }
        if !self.world.is_inside(owner) {
            return Err(self.looks_from_outside(id, owner).into());
        }
        let at_owner = Place::at(owner);
        self.nested(id, &at_owner, || {
            let mut result = Accumulator::new(fold, self.node(term).ty, Adding::InOrder);
            let is_sum = matches!(fold, Fold::Sum | Fold::Product);
            let mut gaps = if is_sum { Gaps::Fail(id) } else { Gaps::Skip(None) };
            self.try_walk(&*self.shape(range)?, owner, &mut gaps, &mut |place| {
                self.take_in(id, &mut result, term, place)
            })?;
            self.finish(id, result, gaps, &at_owner)
        })
    }

    fn take_in(
        &self,
        id: NodeId,
        result: &mut Accumulator,
        term: NodeId,
        place: &Place,
    ) -> Attempt<ControlFlow<()>> {
        let term = self.try_value(term, place)?;
        result
            .push(&term)
            .map_err(|fault| self.fault(id, fault, &[term], &Place::at(place.owner)))?;
        Ok(if result.is_settled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// Combines a term over those of some places that pass the filters.
    pub(super) fn combine(
        &self,
        (id, mut result): (NodeId, Accumulator),
        (term, filters): (NodeId, &[NodeId]),
        places: impl Iterator<Item = Place>,
        at: &Place,
    ) -> Attempt<Value> {
        let mut gaps = Gaps::Skip(None);
        for place in places {
            self.world.spend(1)?;
            if gaps.handle(self.all_hold(filters, &place))? == Some(true)
                && gaps.handle(self.take_in(id, &mut result, term, &place))?
                    == Some(ControlFlow::Break(()))
            {
                break;
            }
        }
        self.finish(id, result, gaps, at)
    }

    /// A mean of nothing but missing values is missing itself.
    fn finish(&self, id: NodeId, result: Accumulator, gaps: Gaps, place: &Place) -> Attempt<Value> {
        result.finish().map_err(|fault| match (fault, gaps) {
            (Fault::NoCells, Gaps::Skip(Some(missing))) => {
                let scope = if self.node(id).is_whole_grid() { Scope::Far } else { Scope::Own };
                Halt::Missing(missing.with_scope(scope))
            }
            _ => self.fault(id, fault, &[], place).into(),
        })
    }

    /// Whether the blanks of an endless grid pass a filter. A `??` can still take a missing value.
    pub(super) fn takes_blanks(&self, filter: Option<NodeId>) -> Attempt<bool> {
        let holds = |test: NodeId| self.try_holds(test, &Place::at(FAR_BLANK));
        Ok(self.world.is_endless() && filter.map_or(Ok(true), holds)?)
    }

    /// An accumulator that has taken in what the blanks of an endless grid add, if they may.
    fn begin_total(
        &self,
        id: NodeId,
        fold: Fold,
        term: NodeId,
        filter: Option<NodeId>,
    ) -> Attempt<Accumulator> {
        let ty = self.node(term).ty;
        let mut result = Accumulator::new(fold, ty, Adding::Exactly);
        let blank = Place::at(FAR_BLANK);
        if self.takes_blanks(filter)? {
            let value = self.try_value(term, &blank)?;
            if fold == Fold::Mean || value.float() != 0.0 && value != identity(fold, ty) {
                return Err(self.takes_in_blanks(id).into());
            }
            let _ = self.take_in(id, &mut result, term, &blank)?;
        }
        Ok(result)
    }

    pub(super) fn total(
        &self,
        id: NodeId,
        fold: Fold,
        term: NodeId,
        filter: Option<NodeId>,
    ) -> Attempt<Value> {
        let result = self.begin_total(id, fold, term, filter)?;
        let places = self.world.cells().map(|(_, cell)| Place::at(cell));
        self.combine((id, result), (term, filter.as_slice()), places, &Place::default())
    }

    pub(super) fn list(&self, id: NodeId, term: NodeId, filter: Option<NodeId>) -> Attempt<Value> {
        if self.takes_blanks(filter)? {
            return Err(self.takes_in_blanks(id).into());
        }
        let mut items = Vec::new();
        for place in self.world.cells().map(|(_, cell)| Place::at(cell)) {
            self.world.spend(1)?;
            if filter.map_or(Ok(true), |filter| self.passes(filter, &place))? {
                if items.len() == items.capacity() {
                    let bytes =
                        self.world.grid.bytes() + (2 * items.len() * size_of::<Value>()) as u64;
                    self.world.guard.allow(bytes, "this list")?;
                }
                items.extend(if_present(self.try_value(term, &place))?);
            }
        }
        Ok(Value::List(Arc::new(items)))
    }
}
