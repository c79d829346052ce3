//! Pictures in two tones, of the sorts that break programs.

use super::draft::{index_of, place_of, places};
use crate::luck::Luck;

type Draw = fn(&mut Picture, &Luck);

/// Each is as likely as it is frequent here.
const SHAPES: [Draw; 16] = [
    |_, _| {},
    |_, _| {},
    noise,
    noise,
    noise,
    noise,
    noise,
    blobs,
    blobs,
    caves,
    maze,
    maze,
    corridor,
    corridor,
    spiral,
    lattice,
];

struct Picture {
    rows: usize,
    cols: usize,
    cells: Vec<bool>,
}

impl Picture {
    fn paint(&mut self, mut tone: impl FnMut(usize, usize, bool) -> bool) {
        for (row, cells) in self.cells.chunks_mut(self.cols).enumerate() {
            cells.iter_mut().enumerate().for_each(|(col, cell)| *cell = tone(row, col, *cell));
        }
    }
}

/// A tone for each cell, in reading order. The ways of a maze or a corridor are `false`.
pub(super) fn picture(size: [usize; 3], luck: &Luck) -> Vec<bool> {
    let [layers, rows, cols] = size;
    let (mut shape, is_mixed) = (luck.pick(&SHAPES), luck.one_in(2));
    let (is_turned, is_mirrored) = (luck.one_in(2), luck.one_in(4));
    let wall = (rows.min(cols) > 2 && luck.one_in(5)).then(|| luck.one_in(2));
    let mut cells = Vec::with_capacity(layers * rows * cols);
    for _ in 0..layers {
        let (down, across) = if is_turned { (cols, rows) } else { (rows, cols) };
        let mut picture = Picture { rows: down, cols: across, cells: vec![false; rows * cols] };
        shape(&mut picture, luck);
        if let Some(wall) = wall {
            let is_edge = |row, col| row == 0 || col == 0 || row + 1 == down || col + 1 == across;
            picture.paint(|row, col, tone| if is_edge(row, col) { wall } else { tone });
        }
        cells.extend(places([1, rows, cols]).map(|[_, row, col]| {
            let col = if is_mirrored { cols - 1 - col } else { col };
            picture.cells[if is_turned { col * rows + row } else { row * cols + col }]
        }));
        shape = if is_mixed { luck.pick(&SHAPES) } else { shape };
    }
    if luck.one_in(3) {
        for _ in 0..=luck.below(cells.len().isqrt()) {
            let flaw = luck.below(cells.len());
            cells[flaw] = !cells[flaw];
        }
    }
    cells
}

fn noise(picture: &mut Picture, luck: &Luck) {
    let share = luck.pick(&[3, 10, 20, 30, 40, 50]);
    picture.paint(|_, _, _| luck.percent(share));
}

/// Boxes and diamonds on top of each other, which makes rings and holes.
fn blobs(picture: &mut Picture, luck: &Luck) {
    let (rows, cols, is_nested) = (picture.rows, picture.cols, luck.one_in(2));
    for nth in 0..1 + luck.below(5) {
        let mut reach = [rows, cols].map(|side| luck.below(side.div_ceil(2)));
        let mut middle = [rows, cols].map(|side| luck.below(side));
        if is_nested {
            reach = [rows, cols].map(|side| side / 2 / (nth + 1));
            middle = [rows, cols].map(|side| (side + luck.below(3)).saturating_sub(1) / 2);
        }
        let corners = reach[0] + reach[1] - luck.below(reach[0].min(reach[1]) + 1);
        picture.paint(|row, col, tone| {
            let (down, across) = (row.abs_diff(middle[0]), col.abs_diff(middle[1]));
            tone != (down <= reach[0] && across <= reach[1] && down + across <= corners)
        });
    }
}

/// Noise, in which each cell then follows the majority around it.
fn caves(picture: &mut Picture, luck: &Luck) {
    let (rows, cols, share) = (picture.rows, picture.cols, 40 + luck.below(15));
    picture.paint(|_, _, _| luck.percent(share));
    for _ in 0..2 {
        let old = picture.cells.clone();
        picture.paint(|row, col, _| {
            let near = |at: usize, side: usize| [at.saturating_sub(1), at, (at + 1).min(side - 1)];
            let count = |row| near(col, cols).iter().filter(|&col| old[row * cols + col]).count();
            near(row, rows).into_iter().map(count).sum::<usize>() > 4
        });
    }
}

/// A spanning tree by depth-first search, which has long ways and no loops.
fn maze(picture: &mut Picture, luck: &Luck) {
    let (rows, cols) = (picture.rows, picture.cols);
    picture.cells.fill(true);
    picture.cells[0] = false;
    let mut way = vec![(0_usize, 0_usize)];
    while let Some(&(row, col)) = way.last() {
        let mut next = [
            (row.wrapping_sub(2), col),
            (row + 2, col),
            (row, col.wrapping_sub(2)),
            (row, col + 2),
        ];
        luck.shuffle(&mut next);
        match next.into_iter().find(|&(r, c)| r < rows && c < cols && picture.cells[r * cols + c]) {
            Some((r, c)) => {
                picture.cells[r * cols + c] = false;
                picture.cells[(r + row) / 2 * cols + (c + col) / 2] = false;
                way.push((r, c));
            }
            None => drop(way.pop()),
        }
    }
}

/// One way that winds to and fro.
fn corridor(picture: &mut Picture, _: &Luck) {
    let last = picture.cols - 1;
    picture.paint(|row, col, _| row % 2 == 1 && col != if row % 4 == 1 { last } else { 0 });
}

/// Rings, each opened towards the next if it is to be one way.
fn spiral(picture: &mut Picture, luck: &Luck) {
    let (rows, cols, is_one_way) = (picture.rows, picture.cols, !luck.one_in(3));
    picture.paint(|row, col, _| {
        let ring = row.min(col).min(rows - 1 - row).min(cols - 1 - col);
        (ring % 2 == 1) != (is_one_way && row == ring + 1 && col == ring)
    });
}

/// A chessboard, stripes, diagonals or pillars.
fn lattice(picture: &mut Picture, luck: &Luck) {
    let (period, sort) = (luck.pick(&[2, 2, 3, 4]), luck.below(4));
    picture.paint(|row, col, _| match sort {
        0 | 1 => (row + col) % period == 1,
        2 => row % period == 1,
        _ => row % period == 1 && col % period == 1,
    });
}

/// Every cell once, such that the first few of them make a picture.
pub(super) fn order(size: [usize; 3], luck: &Luck) -> Vec<usize> {
    let tones = picture(size, luck);
    let mut order: Vec<usize> = (0..tones.len()).collect();
    match luck.below(5) {
        0 => {}
        1 => order.reverse(),
        2 => {
            let middle = place_of(size, luck.below(order.len()));
            let steps = |place: [usize; 3]| (0..3).map(move |at| place[at].abs_diff(middle[at]));
            order.sort_by_cached_key(|&cell| steps(place_of(size, cell)).sum::<usize>());
        }
        _ => luck.shuffle(&mut order),
    }
    let first = luck.one_in(4);
    order.sort_by_key(|&cell| tones[cell] != first);
    order
}

/// For each cell, its turn in a sweep that goes to and fro, so that each lies beside the last.
pub(super) fn turns(size: [usize; 3]) -> impl Iterator<Item = usize> {
    places(size).map(move |[layer, row, col]| {
        index_of(size, [layer, row, if row % 2 == 1 { size[2] - 1 - col } else { col }])
    })
}
