//! What a pass tells the run loop.

use crate::grid::{PlaneSet, SINCE};

/// What a pass, or several, did.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PassReport {
    /// The planes in which some value changed.
    pub changed: PlaneSet,
    /// How far the earliest end of a wait lies before `u64::MAX`, so that 0 means no wait.
    urgency: u64,
    /// It is a whole word, since a report is copied straight after it is written.
    drew: u64,
}

impl PassReport {
    pub fn changing(changed: PlaneSet) -> PassReport {
        PassReport { changed, ..PassReport::default() }
    }

    /// If some rule waited for `after`, a time before which no such wait ends.
    #[inline(always)]
    pub fn due(&self) -> Option<i64> {
        (self.urgency > 0).then_some(!self.urgency as i64)
    }

    /// Whether some rule drew with a chance between 0 and 1.
    #[inline(always)]
    pub fn drew(&self) -> bool {
        self.drew != 0
    }

    #[inline(always)]
    pub fn note_draw(&mut self, drew: bool) {
        self.drew |= u64::from(drew);
    }

    #[inline(always)]
    pub fn wait_until(&mut self, due: i64) {
        self.urgency = self.urgency.max(!(due.max(0) as u64));
    }

    /// Notes a wait whose end is not known, so that no step is skipped.
    pub fn wait(&mut self) {
        self.wait_until(0);
    }

    #[inline(always)]
    pub fn absorb(&mut self, other: PassReport) {
        self.changed = self.changed.union(other.changed);
        self.urgency = self.urgency.max(other.urgency);
        self.drew |= other.drew;
    }

    /// Ages are no part of the state.
    #[inline(always)]
    pub fn changed_state(&self) -> bool {
        self.changed.meets(PlaneSet::ALL.without(SINCE))
    }
}
