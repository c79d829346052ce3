//! Regions of a picture, and the fewest cells to add to it so that they join.

use std::collections::VecDeque;

use super::draft::{index_of, place_of};

const UNSEEN: u32 = u32::MAX;

/// The cells that share a side with this one.
pub(super) fn neighbours(size: [usize; 3], cell: usize) -> impl Iterator<Item = usize> {
    let (place, strides) = (place_of(size, cell), [size[1] * size[2], size[2], 1]);
    (0..3).flat_map(move |axis| {
        let before = (place[axis] > 0).then(|| cell - strides[axis]);
        before.into_iter().chain((place[axis] + 1 < size[axis]).then(|| cell + strides[axis]))
    })
}

/// The cells that share a side or a corner with this one.
pub(super) fn surroundings(size: [usize; 3], cell: usize) -> impl Iterator<Item = usize> {
    let place = place_of(size, cell);
    let near = move |axis: usize| place[axis].saturating_sub(1)..size[axis].min(place[axis] + 2);
    let lines = near(0).flat_map(move |layer| near(1).map(move |row| (layer, row)));
    let cells = lines.flat_map(move |(l, r)| near(2).map(move |c| index_of(size, [l, r, c])));
    cells.filter(move |&other| other != cell)
}

/// Each region in breadth-first order, so that it stays whole if its end is cut off. Largest first.
pub(super) fn regions(size: [usize; 3], members: &[bool]) -> Vec<Vec<usize>> {
    let (mut left, mut regions) = (members.to_vec(), Vec::new());
    for first in 0..left.len() {
        if !std::mem::take(&mut left[first]) {
            continue;
        }
        let (mut region, mut done) = (vec![first], 0);
        while let Some(&cell) = region.get(done) {
            region.extend(neighbours(size, cell).filter(|&next| std::mem::take(&mut left[next])));
            done += 1;
        }
        regions.push(region);
    }
    regions.sort_by_key(|region| std::cmp::Reverse(region.len()));
    regions
}

/// The cells to open so that each target is reached from a source, by a 0-1 breadth-first search.
pub(super) fn bridges(
    size: [usize; 3],
    is_open: &[bool],
    may_open: impl Fn(usize) -> bool,
    sources: &[usize],
    targets: &[usize],
) -> Vec<usize> {
    let mut parents = vec![UNSEEN; is_open.len()];
    sources.iter().for_each(|&source| parents[source] = source as u32);
    let mut queue: VecDeque<usize> = sources.iter().copied().collect();
    while let Some(cell) = queue.pop_front() {
        for next in neighbours(size, cell) {
            // The cost is that of the cell entered, so the first way to a cell is a cheapest.
            if parents[next] == UNSEEN && (is_open[next] || may_open(next)) {
                parents[next] = cell as u32;
                if is_open[next] { queue.push_front(next) } else { queue.push_back(next) }
            }
        }
    }
    let mut opened = Vec::new();
    for &target in targets {
        let mut cell = target;
        while parents[cell] != UNSEEN && parents[cell] as usize != cell {
            opened.extend((!is_open[cell]).then_some(cell));
            cell = std::mem::replace(&mut parents[cell], cell as u32) as usize;
        }
    }
    opened
}
