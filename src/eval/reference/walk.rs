//! The walk over the cells of a range.

use std::ops::ControlFlow;

use super::Eval;
use super::missing::{Attempt, Halt, Missing, Scope};
use crate::diagnostic::Result;
use crate::eval::Place;
use crate::eval::shape::{Cells, Shape, along};
use crate::grid::{Pos, plus};
use crate::program::NodeId;

/// What a walk makes of a cell at which a value is missing.
pub(super) enum Gaps {
    /// It leaves the cell out, and notes the last such read.
    Skip(Option<Missing>),
    /// It also leaves a cell out for the owner's missing value, as a path or a region does.
    Block,
    /// This sum or product fails.
    Fail(NodeId),
}

impl Gaps {
    /// `None` if the cell is left out.
    pub fn handle<T>(&mut self, attempt: Attempt<T>) -> Attempt<Option<T>> {
        let Err(Halt::Missing(missing)) = attempt else { return attempt.map(Some) };
        match self {
            Gaps::Block if missing.scope != Scope::Far => Ok(None),
            _ if !missing.blames_the_cell() => Err(Halt::Missing(missing.out_of_range())),
            Gaps::Fail(sum) => Err(Halt::Missing(missing.summed_by(*sum))),
            Gaps::Skip(_) | Gaps::Block => {
                *self = Gaps::Skip(Some(missing));
                Ok(None)
            }
        }
    }
}

impl Eval<'_> {
    /// Calls `visit` for each cell of the range, in reading order of the offsets.
    pub fn walk(
        &self,
        shape: &Shape,
        owner: Pos,
        visit: &mut dyn FnMut(&Place) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut visit = |place: &Place| Ok(visit(place)?);
        self.strictly(self.try_walk(shape, owner, &mut Gaps::Block, &mut visit))
    }

    pub(super) fn try_walk(
        &self,
        shape: &Shape,
        owner: Pos,
        gaps: &mut Gaps,
        visit: &mut dyn FnMut(&Place) -> Attempt<ControlFlow<()>>,
    ) -> Attempt<()> {
        let found;
        let offsets = match &shape.offsets {
            Some(offsets) => offsets,
            None => {
                found = self.offsets_for(shape, owner, gaps)?;
                &found
            }
        };
        self.world.spend(offsets.len())?;
        for &offset in offsets {
            if let Some(place) = self.neighbour(owner, offset)
                && gaps.handle(self.all_hold(&shape.filters, &place))? == Some(true)
                && gaps.handle(visit(&place))?.is_some_and(|flow| flow.is_break())
            {
                break;
            }
        }
        Ok(())
    }

    fn neighbour(&self, owner: Pos, offset: Pos) -> Option<Place> {
        self.world.cell_at(plus(owner, offset)).map(|cell| Place { cell, owner, offset })
    }

    pub(super) fn all_hold(&self, conditions: &[NodeId], place: &Place) -> Attempt<bool> {
        for &condition in conditions {
            if !self.try_holds(condition, place)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn offsets_for(&self, shape: &Shape, owner: Pos, gaps: &mut Gaps) -> Attempt<Vec<Pos>> {
        let mut found = Vec::new();
        for part in &shape.parts {
            let (offsets, blockers): (Box<dyn Iterator<Item = Pos>>, &[NodeId]) = match &part.cells
            {
                Cells::Offsets(offsets) => (Box::new(offsets.iter().copied()), &[]),
                Cells::ByRow(offsets) => {
                    (Box::new(offsets[(owner[1] & 1) as usize].iter().copied()), &[])
                }
                Cells::Ray { step, cells, blockers, .. } => {
                    (Box::new(along(*step, *cells)), blockers)
                }
            };
            'part: for offset in offsets {
                let Some(place) = self.neighbour(owner, offset) else {
                    if part.is_endless() { break } else { continue }
                };
                if gaps.handle(self.all_hold(&part.filters, &place))? == Some(true) {
                    found.push(offset);
                }
                if part.is_endless() && !self.world.is_inside(place.cell) {
                    break;
                }
                for &blocker in blockers {
                    if gaps.handle(self.try_holds(blocker, &place))? == Some(true) {
                        break 'part;
                    }
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }
}
