//! Common subexpressions across cells: a value that many neighbours read gets a plane of its own.

use super::{DerivedPlane, Lanes, Lowering};
use crate::engine::simd::Code;
use crate::eval::{FastPaths, Place};
use crate::program::{Edges, NodeId, Uses, Value};

/// What it takes to store a plane, in cycles for a block: this, and so much for each byte of a lane.
const COST_OF_A_PLANE: usize = 24;
const COST_PER_BYTE: usize = 8;

impl Lowering<'_> {
    /// A node's value from its plane, if that is cheaper than computing it at each cell of a range.
    pub(super) fn shared(&mut self, id: NodeId, place: &Place) -> Option<Lanes> {
        let (world, node) = (self.context.world, self.context.node(id));
        // Past other borders, a neighbour may be a cell that no plane stores.
        let is_storable = matches!(world.program.edges, Edges::Nothing | Edges::Wrap)
            && !node.uses.intersects(Uses::IN_RANGE | Uses::CLOCK)
            && node.locals.is_empty()
            && !world.has_missing;
        if self.readers < 2
            || node.depth < 2
            || !is_storable
            || !world.tuning.allows(FastPaths::SHARED_PLANES)
        {
            return None;
        }
        let own = self.at_owner(|this| this.value(id, &Place::default()));
        let price = COST_OF_A_PLANE + COST_PER_BYTE * self.code.width(own.reg).bytes();
        if own.fallback == Code::TRUE
            || !self.code.costs_over(own.reg, price / (self.readers - 1) + 2)
        {
            return None;
        }
        let reg = self.load_derived(DerivedPlane::Shared(id), place.cell)?;
        Some(if self.in_void {
            self.constant(&Value::from_code(0, node.ty))
        } else {
            Lanes::valid(reg)
        })
    }
}
