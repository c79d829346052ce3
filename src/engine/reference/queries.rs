//! Queries over a range and over the whole grid.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::fold::{Accumulator, Adding, identity};
use super::{Eval, FAR_BLANK, Place};
use crate::diagnostic::Result;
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
    ) -> Result<Value> {
        if let Some((region, filters)) = self.world.program.graph.region_in(range) {
            return self.over_region(id, fold, term, (region, &filters), owner);
        }
        if !self.world.is_inside(owner) {
            return Err(self.looks_from_outside(id, owner));
        }
        let at_owner = Place::at(owner);
        self.nested(id, &at_owner, || {
            let mut result = Accumulator::new(fold, self.node(term).ty, Adding::InOrder);
            self.walk(&*self.shape(range)?, owner, &mut |place| {
                self.take_in(id, &mut result, term, place)
            })?;
            self.finish(id, result, &at_owner)
        })
    }

    pub(super) fn take_in(
        &self,
        id: NodeId,
        result: &mut Accumulator,
        term: NodeId,
        place: &Place,
    ) -> Result<ControlFlow<()>> {
        let term = self.value(term, place)?;
        result
            .push(&term)
            .map_err(|fault| self.fault(id, fault, &[term], &Place::at(place.owner)))?;
        Ok(if result.is_settled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    pub(super) fn finish(&self, id: NodeId, result: Accumulator, place: &Place) -> Result<Value> {
        result.finish().map_err(|fault| self.fault(id, fault, &[], place))
    }

    /// An accumulator that has taken in what the blanks of an endless grid add, if they may.
    pub fn begin_total(
        &self,
        id: NodeId,
        fold: Fold,
        term: NodeId,
        filter: Option<NodeId>,
    ) -> Result<Accumulator> {
        let ty = self.node(term).ty;
        let mut result = Accumulator::new(fold, ty, Adding::Exactly);
        let blank = Place::at(FAR_BLANK);
        if self.world.is_endless() && self.allows(filter, &blank)? {
            let value = self.value(term, &blank)?;
            if fold == Fold::Mean || value.float() != 0.0 && value != identity(fold, ty) {
                return Err(self.takes_in_blanks(id));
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
    ) -> Result<Value> {
        self.note_plain_query();
        let mut result = self.begin_total(id, fold, term, filter)?;
        for (_, cell) in self.world.cells() {
            self.world.spend(1)?;
            let place = Place::at(cell);
            if self.allows(filter, &place)?
                && self.take_in(id, &mut result, term, &place)?.is_break()
            {
                break;
            }
        }
        self.finish(id, result, &Place::default())
    }

    pub(super) fn list(&self, id: NodeId, term: NodeId, filter: Option<NodeId>) -> Result<Value> {
        self.list_among(id, term, filter, self.world.cells().map(|(_, cell)| cell))
    }

    /// `list(term where filter)`, given cells in reading order that include all that pass.
    pub fn list_among(
        &self,
        id: NodeId,
        term: NodeId,
        filter: Option<NodeId>,
        cells: impl Iterator<Item = Pos>,
    ) -> Result<Value> {
        if self.world.is_endless() && self.allows(filter, &Place::at(FAR_BLANK))? {
            return Err(self.takes_in_blanks(id));
        }
        let mut items = Vec::new();
        for cell in cells {
            self.world.spend(1)?;
            if self.allows(filter, &Place::at(cell))? {
                if items.len() == items.capacity() {
                    let bytes =
                        self.world.grid.bytes() + (2 * items.len() * size_of::<Value>()) as u64;
                    self.world.guard.allow(bytes, "this list")?;
                }
                items.push(self.value(term, &Place::at(cell))?);
            }
        }
        Ok(Value::List(Arc::new(items)))
    }
}
