//! Sets of cells as lists and as planes.

use super::formula::CellTerm;
use crate::engine::context::Context;
use crate::grid::{Bounds, Plane, Pos};
use crate::program::{NodeId, Op, Type, Value};

impl Context<'_> {
    /// The cells where a test holds, in reading order.
    pub(in crate::engine) fn cached_cells(&self, test: NodeId) -> Option<Vec<Pos>> {
        self.repays_caching(test).then_some(())?;
        let (bitmap, layout) = (self.bitmap(&CellTerm::of(test))?, &self.world.grid.layout);
        self.world.guard.allow((bitmap.count * size_of::<Pos>()) as u64, "").ok()?;
        let mut cells: Vec<Pos> = bitmap.bits.places().map(|cell| layout.position(cell)).collect();
        if self.world.is_endless() {
            cells.sort_unstable();
        }
        Some(cells)
    }

    /// The plane of a `best`, or of the name of a `for` over cells.
    pub(super) fn marked_plane(&self, id: NodeId) -> Option<Plane> {
        let (node, layout) = (self.node(id), &self.world.grid.layout);
        self.has_room(16).filter(|()| !self.world.is_endless())?;
        let mut plane;
        if let Op::Marked(local) = node.op {
            let marks = self.world.marks(local);
            plane = Plane::filled(marks.elsewhere.clone(), layout.len());
            for (nth, &cell) in marks.cells.iter().enumerate() {
                plane.set(layout.index(cell)?, marks.of(nth));
            }
        } else {
            plane = Plane::filled(Value::Truth(false), layout.len());
            if let Some(cell) = self.best_cell(id).ok()? {
                plane.set(layout.index(cell)?, &Value::Truth(true));
            }
        }
        if node.ty == Type::Truth {
            plane.admit(Bounds::TRUTH);
        }
        Some(plane)
    }
}
