//! Edits that take something away.

use std::ops::Range;

use super::Shrinker;
use crate::generate::clues::Role;
use crate::generate::draft::{Case, Sheet, Slot};
use crate::generate::palette::{Palette, simplest};
use crate::generate::request::{Form, Length};

/// A corner is filled with each of so many values.
const MOST_FILLS: usize = 3;

impl Shrinker<'_, '_> {
    /// Fewer cases, rows, columns, rounds and items.
    pub(super) fn cut(&mut self) -> bool {
        let cases = |shrinker: &Self| shrinker.best.draft.cases.len();
        let mut has_gained = self.stretches(cases, 1..usize::MAX, |shrinker, gone| {
            let mut draft = shrinker.best.draft.clone();
            draft.cases.drain(gone);
            !draft.cases.is_empty() && shrinker.offer(draft)
        });
        for index in 0..cases(self) {
            has_gained |= self.crop(index);
            // Every axis loses its long stretches before any is gone through cell by cell.
            for widths in [16..usize::MAX, 4..9, 1..3] {
                for axis in 0..3 {
                    has_gained |= self.cut_axis(index, axis, widths.clone());
                }
                has_gained |= self.cut_sequences(index, widths);
            }
        }
        has_gained
    }

    /// Keeps only a corner or a strip of the grid, as it is or all alike, the smallest first. A hang
    /// is slow to see, and this needs to see just one.
    fn crop(&mut self, index: usize) -> bool {
        let Case { size, sides, ref sheets, .. } = *self.case(index);
        let grid = sheets.iter().position(Sheet::is_grid);
        let fills = grid.map(|at| fills(&sheets[at].palette)).unwrap_or_default();
        let roles = &self.generator.clues.roles;
        let corners = std::iter::successors(Some(2_usize), |side| Some(side + side.div_ceil(3)));
        let corners = corners.take_while(|&side| size.iter().any(|whole| side < whole * 3 / 4));
        let strips = (1..=3).flat_map(|side| (0..3).map(move |axis| (side, Some(axis))));
        corners.map(|side| (side, None)).chain(strips).any(|(side, only)| {
            let is_cut = |&axis: &usize| {
                size[axis] > side
                    && sides[axis] != Length::Fixed
                    && only.is_none_or(|only| only == axis)
            };
            let cuts: Vec<_> = (0..3).filter(is_cut).map(|axis| (axis, side..size[axis])).collect();
            let mut fills =
                [None].into_iter().chain(fills.iter().map(|&value| grid.zip(Some(value))));
            !cuts.is_empty()
                && fills.any(|fill| {
                    self.edit(index, |case| {
                        remove(case, roles, &cuts);
                        fill.into_iter().for_each(|(at, value)| flood(&mut case.sheets[at], value));
                    })
                })
        })
    }

    fn cut_axis(&mut self, index: usize, axis: usize, widths: Range<usize>) -> bool {
        let sides = self.case(index).sides;
        let is_tied = |other: &usize| {
            *other == axis || sides[*other] == sides[axis] && sides[axis] != Length::Open
        };
        let tied: Vec<usize> = (0..3).filter(is_tied).collect();
        if sides[axis] == Length::Fixed || tied[0] != axis {
            return false;
        }
        let roles = &self.generator.clues.roles;
        self.stretches(
            |shrinker| shrinker.case(index).size[axis],
            widths,
            |shrinker, gone| {
                let side = shrinker.case(index).size[axis];
                // A square loses as many columns as rows, but they need not be the same ones.
                let mut starts = vec![gone.start];
                if tied.len() > 1 {
                    let last = side - gone.len();
                    starts.extend(if side <= 8 { (0..=last).collect() } else { vec![0, last] });
                }
                gone.len() < side
                    && starts.into_iter().any(|start| {
                        let cut = |&other: &usize| {
                            (
                                other,
                                if other == axis {
                                    gone.clone()
                                } else {
                                    start..start + gone.len()
                                },
                            )
                        };
                        let cuts: Vec<_> = tied.iter().map(cut).collect();
                        shrinker.edit(index, |case| remove(case, roles, &cuts))
                    })
            },
        )
    }

    fn cut_sequences(&mut self, index: usize, widths: Range<usize>) -> bool {
        let mut has_gained = false;
        // An outer loop comes after those inside it, so this takes it first.
        for at in (0..self.case(index).loops.len()).rev() {
            let rounds = |shrinker: &Self| {
                let found = shrinker
                    .case(index)
                    .loops
                    .get(at)
                    .filter(|found| found.length != Length::Fixed);
                found.map_or(0, |found| found.rounds.len())
            };
            has_gained |= self.stretches(rounds, widths.clone(), |shrinker, gone| {
                shrinker.edit(index, |case| {
                    case.shorten(case.loops[at].length, gone.len());
                    case.loops[at].rounds.drain(gone);
                })
            });
        }
        for at in 0..self.case(index).sheets.len() {
            let list = |case: &Case| match case.sheets.get(at)?.form {
                Form::List { length, .. } if length != Length::Fixed => {
                    Some((length, case.sheets[at].size[2]))
                }
                _ => None,
            };
            let items = |shrinker: &Self| list(shrinker.case(index)).map_or(0, |list| list.1);
            has_gained |= self.stretches(items, widths.clone(), |shrinker, gone| {
                shrinker.edit(index, |case| {
                    let Some(own @ (length, _)) = list(case) else { return };
                    // Lists of one length are most likely the columns of a table.
                    for (other, sheet) in case.sheets.iter_mut().enumerate() {
                        let is_tied = matches!(sheet.form, Form::List { length: its @ Length::Slot(_), .. } if (its, sheet.size[2]) == own);
                        if other == at || is_tied {
                            sheet.remove(2, &gone);
                        }
                    }
                    case.shorten(length, gone.len());
                })
            });
        }
        has_gained
    }
}

/// The simplest and the highest value of each kind.
fn fills(palette: &Palette) -> Vec<i64> {
    let ends = palette.inks.iter().flat_map(|ink| [simplest(ink, palette.ty), ink.high()]);
    let mut values: Vec<i64> = ends.filter(|&value| !palette.is_marker(value)).collect();
    values.dedup();
    values.truncate(MOST_FILLS);
    values
}

fn flood(Sheet { cells, palette, .. }: &mut Sheet, value: i64) {
    cells.iter_mut().filter(|cell| !palette.is_marker(**cell)).for_each(|cell| *cell = value);
}

/// Takes stretches out of some axes. Positions follow their cells, and rounds go with theirs.
pub(super) fn remove(case: &mut Case, roles: &[Role], cuts: &[(usize, Range<usize>)]) {
    for (nth, (axis, gone)) in cuts.iter().enumerate() {
        let side = case.sides[*axis];
        if !cuts[..nth].iter().any(|earlier| case.sides[earlier.0] == side) {
            case.shorten(side, gone.len());
        }
        case.sheets
            .iter_mut()
            .filter(|sheet| sheet.is_grid())
            .for_each(|sheet| sheet.remove(*axis, gone));
        let place = |slot: &Slot| match roles[slot.name?.index()] {
            Role::Position { axis: its, first } if its == *axis => {
                usize::try_from(slot.value.checked_sub(first)?).ok()
            }
            _ => None,
        };
        for at in 0..case.loops.len() {
            let is_one_cell = |slots: &[Slot]| slots.iter().filter_map(place).count() == 1;
            case.retain_rounds(at, |slots| {
                !is_one_cell(slots) || !slots.iter().filter_map(place).any(|at| gone.contains(&at))
            });
        }
        let last = case.size[*axis] - gone.len() - 1;
        for slot in &mut case.slots {
            if let Some(at) = place(slot).filter(|&at| at >= gone.start) {
                slot.value -= (at - at.saturating_sub(gone.len()).max(gone.start).min(last)) as i64;
            }
        }
    }
}
