//! Which cells are on the screen, and how large.

use crate::grid::{Pos, minus, plus};
use crate::library::World;

const CLOSEST: i32 = 4;
const FARTHEST: i32 = -48;

/// How many cells lie along a spot's side: 1, 2, 3, 4, 6, 8, 12 and so on.
fn cells_a_spot(zoom: i32) -> i64 {
    let level = (-zoom).max(0);
    if level % 2 == 1 { 2 << (level / 2) } else { (3 << (level / 2)) / 2 }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Camera {
    /// From 1 on, a cell is so many rows high. At 0 it is a dot, and below that less than one.
    zoom: i32,
    /// Its layer is the one shown.
    centre: Pos,
    /// The user has taken over; until then, the whole grid is kept in view.
    is_steered: bool,
    is_placed: bool,
    pub cursor: Option<Pos>,
}

/// The room for the grid.
#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    pub cols: usize,
    pub rows: usize,
    /// In colour a character holds two dots.
    pub dots_a_row: usize,
}

/// The cells in view. Each spot shows one cell, or stands for a square of them.
pub(super) struct Window {
    pub corner: Pos,
    /// Rows and columns of spots.
    pub spots: [usize; 2],
    pub cells_a_spot: i64,
    /// The rows of the screen that a spot takes, or 0 if it is a dot.
    pub height: usize,
}

impl Window {
    fn at(zoom: i32, room: Room) -> Window {
        let height = zoom.max(0) as usize;
        let spots = match height {
            0 => [room.rows * room.dots_a_row, room.cols],
            _ => [room.rows / height, room.cols / (2 * height)],
        };
        Window {
            corner: [0; 3],
            spots: spots.map(|n| n.max(1)),
            cells_a_spot: cells_a_spot(zoom),
            height,
        }
    }

    /// How many cells it covers along the rows (1) or the columns (2).
    fn reach(&self, axis: usize) -> i64 {
        self.spots[axis - 1] as i64 * self.cells_a_spot
    }

    /// The number of a cell's spot, in reading order.
    pub fn spot_of(&self, cell: Pos) -> Option<usize> {
        let offset = minus(cell, self.corner);
        let is_in =
            offset[0] == 0 && (1..3).all(|axis| (0..self.reach(axis)).contains(&offset[axis]));
        let [_, row, col] = offset.map(|n| (n / self.cells_a_spot) as usize);
        is_in.then(|| row * self.spots[1] + col)
    }

    /// The cell in the middle of each spot.
    pub fn middles(&self) -> impl Iterator<Item = Pos> {
        let ([rows, cols], size) = (self.spots.map(|n| n as i64), self.cells_a_spot);
        let spots = (0..rows).flat_map(move |row| (0..cols).map(move |col| (row, col)));
        spots.map(move |(row, col)| {
            plus(self.corner, [0, row * size + size / 2, col * size + size / 2])
        })
    }
}

/// The nearest cell that the grid has.
pub(super) fn on_grid(cell: Pos, world: &World) -> Pos {
    let is_open = |axis: usize| world.is_endless() && (axis > 0 || world.program.is_3d);
    let last = |axis: usize| world.grid.size[axis] as i64 - 1;
    std::array::from_fn(
        |axis| if is_open(axis) { cell[axis] } else { cell[axis].clamp(0, last(axis)) },
    )
}

impl Camera {
    pub fn window(&mut self, world: &World, room: Room) -> Window {
        // The cursor takes rows from the grid, which is no reason to leave cells out.
        let is_held = self.cursor.is_some() && self.is_placed && self.zoom <= 1;
        if !self.is_steered && !is_held {
            self.fit(world, room);
        }
        self.centre = on_grid(self.centre, world);
        self.cursor = self.cursor.map(|cursor| on_grid(cursor, world));
        let mut window = self.around_centre(world, room);
        if let Some(cursor) = self.cursor.filter(|&cursor| window.spot_of(cursor).is_none()) {
            self.centre = cursor;
            window = self.around_centre(world, room);
        }
        window
    }

    fn around_centre(&mut self, world: &World, room: Room) -> Window {
        let mut window = Window::at(self.zoom, room);
        window.corner[0] = self.centre[0];
        for axis in 1..3 {
            let (side, size) = (world.grid.size[axis] as i64, window.cells_a_spot);
            let mut first = self.centre[axis].div_euclid(size) - window.spots[axis - 1] as i64 / 2;
            if !world.is_endless() {
                let (all, spots) = ((side + size - 1) / size, &mut window.spots[axis - 1]);
                *spots = (*spots).min(all as usize);
                first = first.clamp(0, all - *spots as i64);
                self.centre[axis] = ((first + *spots as i64 / 2) * size).min(side - 1);
            }
            window.corner[axis] = first * size;
        }
        window
    }

    /// On an endless grid, moves only when the pattern leaves the view.
    fn fit(&mut self, world: &World, room: Room) {
        let whole = ([0; 3], world.grid.size.map(|side| side as i64 - 1));
        let (low, high) =
            world.is_endless().then(|| world.grid.extent()).flatten().unwrap_or(whole);
        if world.is_endless() && self.is_placed {
            let window = self.around_centre(world, room);
            let is_seen = |[_, row, col]: Pos| window.spot_of([self.centre[0], row, col]).is_some();
            if is_seen(low) && is_seen(high) {
                return;
            }
        }
        let (closest, spare) = if world.is_endless() { (1, 1) } else { (3, 0) };
        let fits = |&zoom: &i32| {
            let sides = |axis: usize| high[axis] - low[axis] + 1;
            (1..3).all(|axis| sides(axis) * (4 + spare) / 4 <= Window::at(zoom, room).reach(axis))
        };
        self.zoom = (FARTHEST..=closest).rev().find(fits).unwrap_or(FARTHEST);
        self.centre = [self.centre[0], low[1].midpoint(high[1]), low[2].midpoint(high[2])];
        self.is_placed = true;
    }

    pub fn show_all(&mut self) {
        (self.is_steered, self.is_placed) = (false, false);
    }

    pub fn zoom_by(&mut self, levels: i32) {
        self.zoom = (self.zoom + levels).clamp(FARTHEST, CLOSEST);
        (self.centre, self.is_steered) = (self.cursor.unwrap_or(self.centre), true);
    }

    /// By a third of the screen, or by a layer.
    pub fn pan(&mut self, way: Pos, room: Room) {
        let window = Window::at(self.zoom, room);
        let third = |axis: usize| (window.spots[axis - 1] as i64 / 3).max(1) * window.cells_a_spot;
        let offset = [way[0], way[1] * third(1), way[2] * third(2)];
        self.centre = plus(self.centre, offset);
        self.cursor = self.cursor.map(|cursor| plus(cursor, offset));
        self.is_steered |= way[0] == 0;
    }

    /// The first time, it only appears.
    pub fn move_cursor(&mut self, way: Pos) {
        let offset = way.map(|n| n * cells_a_spot(self.zoom));
        self.cursor = Some(self.cursor.map_or(self.centre, |cursor| plus(cursor, offset)));
    }

    pub fn visit(&mut self, cell: Pos) {
        (self.cursor, self.centre) = (Some(cell), cell);
        if self.zoom < 0 {
            self.zoom_by(1 - self.zoom);
        }
    }
}
