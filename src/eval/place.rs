//! Where an expression is evaluated.

use crate::grid::Pos;
use crate::program::Uses;

/// On an endless grid, the one cell that stands for every blank among blanks.
pub(crate) const FAR_BLANK: Pos = [0, 1 << 62, 1 << 62];

pub(crate) fn is_far(pos: Pos) -> bool {
    pos[2].abs_diff(FAR_BLANK[2]) < 1 << 40
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub cell: Pos,
    /// The owner of the innermost range, and the cell's offset from it.
    pub owner: Pos,
    pub offset: Pos,
}

impl Place {
    pub fn at(cell: Pos) -> Place {
        Place { cell, owner: cell, offset: [0; 3] }
    }

    /// Without the parts that make no difference to a node with these uses.
    pub fn as_seen_by(&self, uses: Uses) -> Place {
        let kept = |part: Uses, pos: Pos| if uses.contains(part) { pos } else { [0; 3] };
        Place {
            cell: kept(Uses::CELL, self.cell),
            owner: kept(Uses::OWNER, self.owner),
            offset: kept(Uses::OFFSET, self.offset),
        }
    }
}
