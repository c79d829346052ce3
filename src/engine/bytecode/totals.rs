//! Queries over the whole grid or a region, cell by cell.

use std::sync::Arc;

use super::function::{Function, if_present, passes};
use super::instruction::Gap;
use super::vm::Site;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::FAR_BLANK;
use crate::eval::fold::{Accumulator, Adding, identity};
use crate::grid::Address;
use crate::program::{Fold, NodeId, Value};

impl Context<'_> {
    /// Whether the blanks of an endless grid pass a filter.
    pub(super) fn takes_blanks(&self, filter: Option<NodeId>) -> Try<bool> {
        let holds = |test| Ok(self.value_at(test, Address::unstored(FAR_BLANK))?.is_true());
        Ok(self.world.is_endless() && filter.map_or(Ok::<_, Failure>(true), holds)?)
    }

    /// An accumulator that has taken in what the blanks of an endless grid add, if they may.
    pub fn begin_total(
        &self,
        fold: Fold,
        term: NodeId,
        filter: Option<NodeId>,
    ) -> Try<Accumulator> {
        let ty = self.node(term).ty;
        let mut total = Accumulator::new(fold, ty, Adding::Exactly);
        if self.takes_blanks(filter)? {
            let value = self.value_at(term, Address::unstored(FAR_BLANK))?;
            if fold == Fold::Mean || value.float() != 0.0 && value != identity(fold, ty) {
                return Err(Failure::Error);
            }
            total.push(&value)?;
        }
        Ok(total)
    }

    pub fn total_by_cells(&self, fold: Fold, term: NodeId, filter: Option<NodeId>) -> Try<Value> {
        let total = self.begin_total(fold, term, filter)?;
        let cells = self.world.addresses().map(|cell| (cell, cell));
        self.combine((fold, total), (term, filter.as_slice()), cells, Gap::Far)
    }

    /// Combines a term over those of some cells that pass the filters. Each comes with its owner.
    /// A mean of nothing but missing values is missing as `if_all_missing` says.
    pub(super) fn combine(
        &self,
        (fold, mut total): (Fold, Accumulator),
        (term, filters): (NodeId, &[NodeId]),
        cells: impl Iterator<Item = (Address, Address)>,
        if_all_missing: Gap,
    ) -> Try<Value> {
        let mut filters: Vec<Function> = filters.iter().map(|&id| self.function(id)).collect();
        let (mut term, mut has_gaps) = (self.function(term), false);
        let mut term_at = |cell: Site, owner: Address| {
            for filter in &mut filters {
                if !filter.at_site(cell, owner)?.is_true() {
                    return Ok(None);
                }
            }
            term.at_site(cell, owner).map(Some)
        };
        for (cell, owner) in cells {
            self.world.spend(1)?;
            match term_at(Site::at(cell), owner) {
                Ok(None) => {}
                Ok(Some(value)) => {
                    total.push(&value)?;
                    if total.is_settled() {
                        break;
                    }
                }
                Err(Failure::Missing(Gap::Own | Gap::Neighbour)) => has_gaps = true,
                Err(Failure::Missing(Gap::OwnersOwn)) => return Err(Failure::Missing(Gap::Own)),
                Err(Failure::Missing(Gap::OwnersNeighbour)) => {
                    return Err(Failure::Missing(Gap::Neighbour));
                }
                Err(failure) => return Err(failure),
            }
        }
        if fold == Fold::Mean && total.is_empty() && has_gaps {
            return Err(Failure::Missing(if_all_missing));
        }
        Ok(total.finish()?)
    }

    /// `list(term where filter)`, given cells in reading order that include all that pass.
    pub fn list_among(
        &self,
        term: NodeId,
        filter: Option<NodeId>,
        cells: impl Iterator<Item = Address>,
    ) -> Try<Value> {
        if self.takes_blanks(filter)? {
            return Err(Failure::Error);
        }
        let (mut term, mut filter) = (self.function(term), filter.map(|id| self.function(id)));
        let mut items = Vec::new();
        for cell in cells {
            self.world.spend(1)?;
            if filter.as_mut().map_or(Ok(true), |filter| passes(filter.at(cell)))? {
                if items.len() == items.capacity() {
                    let more = (2 * items.len() * size_of::<Value>()) as u64;
                    self.world.guard.allow(self.world.grid.bytes() + more, "this list")?;
                }
                items.extend(if_present(term.at(cell))?);
            }
        }
        Ok(Value::List(Arc::new(items)))
    }
}
