//! Results that are kept, and brought up to date when they are next asked for.

use std::borrow::Cow;
use std::cell::{Ref, RefCell};
use std::hash::Hash;
use std::ops::Deref;

use elsa::FrozenMap;
use rustc_hash::FxBuildHasher;

use crate::eval::world::{Moment, World};
use crate::grid::{CellSet, Cursor, Log, PlaneSet};
use crate::program::Uses;

#[derive(Default)]
pub(super) struct Cached<V> {
    value: V,
    /// The log is kept when the value is dropped, so that a reader's cursor always means something.
    log: Log,
    updated: Option<Moment>,
    has_failed: bool,
}

impl<V> Deref for Cached<V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.value
    }
}

impl<V> Cached<V> {
    /// Where it has changed since a reader last looked. The reader is then up to date.
    pub fn changes(
        &self,
        cursor: &mut Cursor,
    ) -> impl Iterator<Item = &CellSet> + Clone + use<'_, V> {
        self.log.since(std::mem::replace(cursor, self.log.end()), PlaneSet::ALL)
    }

    /// The cells of those changes, if each is known.
    pub fn changed_cells(&self, cursor: &mut Cursor) -> Option<Cow<'_, [u32]>> {
        self.changes(cursor).try_fold(Cow::Borrowed(&[][..]), |mut all, places| {
            let CellSet::Cells(cells) = places else { return None };
            if all.is_empty() {
                return Some(Cow::Borrowed(&cells[..]));
            }
            all.to_mut().extend_from_slice(cells);
            Some(all)
        })
    }
}

/// An update may ask for other results, but never for its own: expressions have no cycles.
pub(super) struct Store<K, V>(FrozenMap<K, Box<RefCell<Cached<V>>>, FxBuildHasher>);

impl<K: Hash + Eq, V> Default for Store<K, V> {
    fn default() -> Self {
        Store(FrozenMap::default())
    }
}

impl<K: Hash + Eq + Clone, V: Default> Store<K, V> {
    pub fn has(&self, key: &K) -> bool {
        self.0.get(key).is_some()
    }

    /// Calls `update` first if something that the result `uses` has changed. It is given the old
    /// value, or the default if a constant has changed, and says where the new one differs.
    pub fn current(
        &self,
        world: &World,
        key: &K,
        uses: Uses,
        update: impl FnOnce(&mut V) -> Option<CellSet>,
    ) -> Option<Ref<'_, Cached<V>>> {
        let entry = self.0.get(key).unwrap_or_else(|| self.0.insert(key.clone(), Box::default()));
        let updated = entry.try_borrow().ok()?.updated;
        let holds_for = |uses: Uses| updated.is_some_and(|then| world.unchanged_since(then, uses));
        // The tiles of an endless grid come and go with any plane.
        if !holds_for(if world.is_endless() { uses | Uses::KINDS | Uses::FIELDS } else { uses }) {
            // Someone may be reading it, if two locals share their stamp.
            let kept = &mut *entry.try_borrow_mut().ok()?;
            let is_afresh = kept.has_failed || !holds_for(uses & Uses::BOUND);
            if is_afresh {
                kept.value = V::default();
            }
            let places = crate::stack::deep(|| update(&mut kept.value));
            (kept.updated, kept.has_failed) = (Some(world.now()), places.is_none());
            let places = places.filter(|_| !is_afresh).unwrap_or(CellSet::Everywhere);
            if kept.has_failed {
                kept.value = V::default();
            }
            if !places.is_empty() {
                kept.log.push(PlaneSet::ALL, places, world.grid.layout.cells());
            }
        }
        Some(entry.borrow()).filter(|kept| !kept.has_failed)
    }
}
