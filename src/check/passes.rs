//! The order of the checker's passes.

use super::checker::Checker;
use super::place::Place;
use crate::syntax::ExprId;

impl Checker<'_> {
    pub(super) fn run(&mut self, probes: &[ExprId]) {
        self.declare();
        self.find_own_directions();
        self.kinds();
        self.resolve_all();
        self.outside_values();
        self.order_of_choices();
        self.setup();
        self.phases();
        self.stops_and_prints();
        self.stops_of_choices();
        self.prints_of_choices();
        self.clock();
        self.examples();
        let probe = |&probe: &ExprId| match self.source(probe) {
            // It can be saved and drawn, although no kind can be stored or printed.
            "kind" => self.value(probe),
            _ => self.shown(probe, Place::PROBE),
        };
        self.program.probes = probes.iter().filter_map(probe).collect();
        self.functions_in_themselves();
        if !self.report.has_errors() {
            self.read_allows(probes);
        }
    }
}
