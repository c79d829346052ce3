//! The ten directions.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Direction {
    // Clockwise, so that a turn is an addition.
    Up,
    UpRight,
    Right,
    DownRight,
    Down,
    DownLeft,
    Left,
    UpLeft,
    Above,
    Below,
}

use Direction::*;

impl Direction {
    pub const ALL: [Direction; 10] =
        [Up, UpRight, Right, DownRight, Down, DownLeft, Left, UpLeft, Above, Below];

    pub fn name(self) -> &'static str {
        match self {
            Up => "up",
            UpRight => "up_right",
            Right => "right",
            DownRight => "down_right",
            Down => "down",
            DownLeft => "down_left",
            Left => "left",
            UpLeft => "up_left",
            Above => "above",
            Below => "below",
        }
    }

    pub fn named(name: &str) -> Option<Direction> {
        Self::ALL.into_iter().find(|direction| direction.name() == name)
    }

    /// The direction that an arrow or a letter stands for.
    pub fn drawn_as(c: char) -> Option<Direction> {
        match c {
            '^' | 'U' | 'N' => Some(Up),
            'v' | 'D' | 'S' => Some(Down),
            '<' | 'L' | 'W' => Some(Left),
            '>' | 'R' | 'E' => Some(Right),
            _ => None,
        }
    }

    /// The number that a grid file holds for it: ESRI's D8 code of flow directions, which doubles
    /// clockwise from 1 for `right`, and goes on to `above` and `below`.
    pub fn d8_code(self) -> i64 {
        1 << if self.crosses_layers() { self as usize } else { (self as usize + 6) % 8 }
    }

    /// One step this way: layers, rows, columns.
    pub const fn offset(self) -> [i64; 3] {
        match self {
            Up => [0, -1, 0],
            UpRight => [0, -1, 1],
            Right => [0, 0, 1],
            DownRight => [0, 1, 1],
            Down => [0, 1, 0],
            DownLeft => [0, 1, -1],
            Left => [0, 0, -1],
            UpLeft => [0, -1, -1],
            Above => [-1, 0, 0],
            Below => [1, 0, 0],
        }
    }

    pub fn arrow(self) -> char {
        match self.offset() {
            [0, row, col] => {
                ['↖', '↑', '↗', '←', '·', '→', '↙', '↓', '↘'][(4 + 3 * row + col) as usize]
            }
            [-1, ..] => '⊙',
            _ => '⊗',
        }
    }

    pub fn crosses_layers(self) -> bool {
        matches!(self, Above | Below)
    }

    /// Turned clockwise by quarter turns. `above` and `below` cannot turn.
    pub fn turned(self, quarters: usize) -> Option<Direction> {
        (!self.crosses_layers()).then(|| Self::ALL[(self as usize + 2 * quarters) % 8])
    }

    pub fn reversed(self) -> Direction {
        match self {
            Above => Below,
            Below => Above,
            flat => Self::ALL[(flat as usize + 4) % 8],
        }
    }
}
