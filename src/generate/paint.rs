//! Fills a grid or a list with values from its palette.

use super::domain::Domain;
use super::draft::{index_of, places};
use super::palette::Palette;
use super::shapes;
use crate::luck::Luck;
use crate::program::Type;

pub(super) fn paint(palette: &Palette, size: [usize; 3], luck: &Luck) -> Vec<i64> {
    // A border that has rules of its own is no part of the picture.
    let has_frame = palette.inner != palette.border;
    let margin = [palette.is_3d, true, true].map(|is_side| usize::from(is_side && has_frame));
    let inner: [usize; 3] = std::array::from_fn(|axis| size[axis].saturating_sub(2 * margin[axis]));
    let mut cells = if inner.contains(&0) { Vec::new() } else { picture(palette, inner, luck) };
    if has_frame {
        let (mut picture, frame) = (cells.into_iter(), palette.plain(&palette.border));
        let cell = |place| match std::ptr::eq(palette.at(size, place), &palette.inner) {
            true => picture.next(),
            false => None,
        };
        let drawn = |cell: Option<i64>| cell.unwrap_or_else(|| frame.draw(palette.ty, luck));
        cells = places(size).map(cell).map(drawn).collect();
    }
    for marker in palette.markers.iter().filter(|_| !cells.is_empty()).collect::<Vec<_>>() {
        for _ in 0..marker.count.draw(Type::Int, luck) {
            let value = marker.values.draw(palette.ty, luck);
            let fits = |&place: &[usize; 3]| {
                palette.at(size, place).contains(value)
                    && !palette.is_marker(cells[index_of(size, place)])
            };
            if let Some(place) = (0..20).map(|_| spot(size, luck)).find(fits) {
                cells[index_of(size, place)] = value;
            }
        }
    }
    cells
}

/// Any cell, but often one in a corner, on the edge or in the middle.
pub(super) fn spot(size: [usize; 3], luck: &Luck) -> [usize; 3] {
    let is_special = luck.one_in(3);
    size.map(|side| match luck.below(6) {
        0 | 1 if is_special => 0,
        2 | 3 if is_special => side - 1,
        4 if is_special => side / 2,
        _ => luck.below(side),
    })
}

fn picture(palette: &Palette, size: [usize; 3], luck: &Luck) -> Vec<i64> {
    let (ty, count) = (palette.ty, size.iter().product::<usize>());
    let plain = palette.plain(&palette.inner);
    let mut inks: Vec<Domain> = palette.inks.iter().map(|ink| ink.and(&plain)).collect();
    inks.retain(|ink| !ink.is_empty());
    if plain.len() > 2 && luck.one_in(12) {
        return vec![luck.pick(&[plain.low(), plain.low(), plain.high()]); count];
    } else if plain.len() > 4 && luck.one_in(if inks.len() == 1 { 4 } else { 10 }) {
        return ramp(&plain, size, luck);
    }
    if inks.len() < 2 {
        inks = vec![plain.clone(); 2];
    }
    luck.shuffle(&mut inks);
    let inks: Vec<Domain> = inks.iter().map(|ink| narrowed(ink, ty, luck)).collect();
    if luck.one_in(if count < 30 { 3 } else { 8 }) {
        return (0..count).map(|_| inks[luck.below(inks.len())].draw(ty, luck)).collect();
    }
    let tones = shapes::picture(size, luck).into_iter();
    let mut cells: Vec<i64> = tones.map(|tone| inks[usize::from(tone)].draw(ty, luck)).collect();
    for ink in &inks[2..] {
        let most = luck.pick(&[0, 1, 1, 2, 3, count.isqrt(), count / 8, count / 3]);
        for _ in 0..most {
            cells[index_of(size, spot(size, luck))] = ink.draw(ty, luck);
        }
    }
    cells
}

/// Some of an ink's values, such as only the highest, so that there are ties and extremes.
fn narrowed(ink: &Domain, ty: Type, luck: &Luck) -> Domain {
    let last = ink.len().saturating_sub(1);
    let few = (luck.below(3) as u64).max(if luck.one_in(3) { last / 3 } else { 0 });
    let bottom = || Domain::between(ink.low(), ink.nth(few));
    let top = || Domain::between(ink.nth(last.saturating_sub(few)), ink.high());
    ink.preferring(&match luck.below(10) {
        0 | 1 => bottom(),
        2 | 3 => top(),
        4 => bottom().or(&top()),
        5 => Domain::of((0..=luck.below(3)).map(|_| ink.draw(ty, luck)).map(|one| (one, one))),
        _ => Domain::all(),
    })
}

/// Values that rise along a slope or a winding way, or the same ones shuffled. They all differ if
/// there are enough, so a sorted list and a permutation are among these.
fn ramp(values: &Domain, size: [usize; 3], luck: &Luck) -> Vec<i64> {
    let is_slope = luck.one_in(4);
    let steps: Vec<usize> = match is_slope {
        true => places(size).map(|place| place.iter().sum()).collect(),
        false => shapes::turns(size).collect(),
    };
    let last = steps.iter().max().map_or(1, |&last| last.max(1)) as u128;
    let top = u128::from(values.len() - 1).min(if luck.one_in(2) { last } else { u128::MAX });
    let value = |step: usize| values.nth((step as u128 * top / last) as u64);
    let mut cells: Vec<i64> = steps.into_iter().map(value).collect();
    match luck.below(3) {
        0 => {}
        1 => cells.reverse(),
        _ => luck.shuffle(&mut cells),
    }
    cells
}
