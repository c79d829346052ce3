//! Repairs for a test that gives no hint of what it needs.

use rustc_hash::FxHashSet;

use super::Repair;
use crate::generate::clues::{Role, names_in};
use crate::generate::domain::Domain;
use crate::generate::draft::index_of;
use crate::generate::paint::{paint, spot};
use crate::generate::request::Form;
use crate::program::{BoundId, NodeId};

impl Repair<'_, '_, '_, '_> {
    /// Changes something that the test depends on.
    pub(super) fn at_random(&mut self, node: NodeId) {
        let (names, luck) = (names_in(self.program, node), self.luck);
        let reads_state = !self.program.graph[node].is_constant();
        if reads_state && self.drop_repeated_places() {
            return;
        }
        let (case, roles) = (&mut self.walk.case, &self.walk.clues.roles);
        let is_about = |at: &usize| match case.sheets[*at].form {
            Form::List { name, .. } => names.contains(&name) && !case.sheets[*at].cells.is_empty(),
            Form::Grid { .. } => reads_state,
        };
        let sheets: Vec<usize> = (0..case.sheets.len()).filter(is_about).collect();
        let is_read = |name: &Option<_>| name.is_some_and(|name| names.contains(&name));
        let is_free = |at: &usize| {
            let name = case.slots[*at].name;
            let is_size =
                name.is_some_and(|name| matches!(roles[name.index()], Role::Side(_) | Role::Count));
            let is_current = name.is_some_and(|name| {
                self.walk.latest[name.index()].is_none_or(|latest| latest == *at)
            });
            is_read(&name) && is_current && !(is_size && (reads_state || !sheets.is_empty()))
        };
        // A test in a loop fails in many rounds, and each can only be about the last few values.
        let first = if self.walk.depth > 0 { case.slots.len().saturating_sub(16) } else { 0 };
        let slots: Vec<usize> = (first..case.slots.len()).filter(is_free).collect();
        if !sheets.is_empty() && (slots.is_empty() || luck.one_in(2)) {
            let sheet = &mut case.sheets[luck.pick(&sheets)];
            if !sheet.is_grid() && luck.one_in(2) {
                return sheet.cells = paint(&sheet.palette, sheet.size, luck);
            }
            for _ in 0..=luck.below(sheet.cells.len().isqrt()) {
                let place = spot(sheet.size, luck);
                let values = sheet.palette.plain(sheet.palette.at(sheet.size, place));
                let (cell, drawn) =
                    (index_of(sheet.size, place), values.draw(sheet.palette.ty, luck));
                // A marker moves, so that its count stays.
                if sheet.palette.is_marker(sheet.cells[cell]) {
                    let other = index_of(sheet.size, spot(sheet.size, luck));
                    sheet.cells.swap(cell, other);
                } else {
                    sheet.cells[cell] = drawn;
                }
            }
        } else if !slots.is_empty() {
            let slot = &mut case.slots[luck.pick(&slots)];
            let reach = slot.value.abs_diff(slot.simplest).clamp(1, 1 << 60) as i64;
            let near =
                Domain::between(slot.simplest, slot.simplest.saturating_add(reach + reach / 2 + 1));
            slot.value = near.draw(slot.ty, luck);
        }
    }

    /// Drops each round of a loop that names the same cell as an earlier one.
    fn drop_repeated_places(&mut self) -> bool {
        let (case, roles) = (&mut self.walk.case, &self.walk.clues.roles);
        (0..case.loops.len()).any(|index| {
            let mut seen = FxHashSet::default();
            case.retain_rounds(index, |slots| {
                let is_place = |name: BoundId| matches!(roles[name.index()], Role::Position { .. });
                let places = slots.iter().filter(|slot| slot.name.is_some_and(is_place));
                let place: Vec<i64> = places.map(|slot| slot.value).collect();
                place.is_empty() || seen.insert(place)
            })
        })
    }
}
