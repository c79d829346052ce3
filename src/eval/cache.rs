//! Memoisation that is invalidated by version stamps.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::world::{Moment, World};
use crate::program::Uses;

const MOST_ENTRIES: usize = 1 << 20;

/// Keeps a result for each key until something that it uses changes.
pub(crate) struct Cache<K, V>(RefCell<FxHashMap<K, (Moment, V)>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Cache(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub fn get<E>(
        &self,
        world: &World,
        key: K,
        uses: Uses,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<V, E> {
        if let Some((then, value)) = self.0.borrow().get(&key)
            && world.unchanged_since(*then, uses)
        {
            return Ok(value.clone());
        }
        let value = make()?;
        let mut entries = self.0.borrow_mut();
        if entries.len() >= MOST_ENTRIES {
            entries.clear();
        }
        entries.insert(key, (world.now(), value.clone()));
        Ok(value)
    }
}
