//! Lints: findings in a well-formed file, which `# allow:` lifts.
//!
//! One that proves that a part cannot mean what it says is denied, which makes it an error. The
//! others warn. A lint on a correct file costs more than a missed one, so each looks for one
//! narrow shape.

mod allow;
mod comparisons;
mod conjunctions;
mod file;
mod kinds;
mod places;
mod rules;
mod search;
mod setup;

use super::checker::Checker;
use search::Search;

impl Checker<'_> {
    pub(super) fn lint(&mut self) {
        if self.report.has_errors() {
            return;
        }
        let report = std::mem::take(&mut self.report);
        let mut search = Search { checker: self, report };
        search.in_file();
        search.in_setup();
        search.in_patterns();
        search.in_rules();
        search.in_conjunctions();
        search.in_comparisons();
        search.in_places();
        self.report = search.report;
    }
}
