//! What a pass tells the run loop.

use crate::grid::{PlaneSet, SINCE};

/// What a pass, or several, did.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PassReport {
    /// The planes in which some value changed.
    pub changed: PlaneSet,
    /// Some rule waited for `after`, and no such wait ends before this time.
    pub due: Option<i64>,
    /// Some rule drew with a chance between 0 and 1.
    pub drew: bool,
}

impl PassReport {
    pub fn wait_until(&mut self, due: i64) {
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
    }

    /// Notes a wait whose end is not known, so that no step is skipped.
    pub fn wait(&mut self) {
        self.wait_until(0);
    }

    pub fn absorb(&mut self, other: PassReport) {
        self.changed = self.changed.union(other.changed);
        other.due.into_iter().for_each(|due| self.wait_until(due));
        self.drew |= other.drew;
    }

    /// Ages are no part of the state.
    pub fn changed_state(&self) -> bool {
        self.changed.meets(PlaneSet::ALL.without(SINCE))
    }
}
