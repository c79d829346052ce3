//! The planner: an allow-list that says, once for a file, which executors may take each phase, or
//! why not. It reads only the shape of the rules, and runs nothing.
//!
//! Bytecode takes everything. SIMD code takes every phase, and leaves to bytecode the lanes and
//! the constructs that it has no form for. So what is decided here is the two kernels.

mod choices;
mod executor;
mod explain;
mod kernels;
mod kinds;
mod local;
mod searches;
mod stop_inputs;
mod style;

pub(crate) use choices::{is_soonest, keeps_all, may_stop_early, takes_counts};
pub(crate) use executor::{Declined, Executor, Method};
pub(crate) use explain::explain;
pub(crate) use kernels::{Kernels, MOST_PHASES, is_time};
pub(crate) use kinds::{KindSet, KindTests};
pub(crate) use local::{Attribute, Fixed, Local, never_changes, rules_of};
pub(crate) use stop_inputs::{MOST_COUNTERS, StopInputs};
pub(crate) use style::Style;

use crate::program::{Program, Update};

pub(crate) struct Plan {
    /// The plan that a run starts on.
    pub style: Style,
    pub kinds: KindTests,
    /// By kind: whether no rule and no `start` ever makes or unmakes it.
    pub lasting: Vec<bool>,
    /// For whole steps, unless a phase runs `until stable` or in turn.
    steps: Option<Kernels>,
    /// By phase, for those that run `until stable`.
    fixpoints: Vec<Option<Kernels>>,
}

impl Plan {
    pub fn new(program: &Program) -> Plan {
        let kinds = KindTests::new(program);
        let planner = kernels::Planner::new(program, &kinds);
        let fixpoints = program.phases.iter().map(|phase| match phase.update {
            _ if phase.rules.is_empty() || phase.is_in_turn() => None,
            Update::Once => None,
            Update::UntilStable => Some(planner.kernels(std::slice::from_ref(phase), false)),
        });
        let are_steps =
            program.phases.iter().all(|phase| phase.update == Update::Once && !phase.is_in_turn());
        Plan {
            style: Style::of(program, &kinds),
            lasting: kinds.lasting(program),
            steps: (are_steps && program.rules().next().is_some())
                .then(|| planner.kernels(&program.phases, true)),
            fixpoints: fixpoints.collect(),
            kinds,
        }
    }

    /// The kernels for whole steps, or else for the passes of one phase that runs `until stable`.
    pub fn kernels(&self, phase: usize, as_steps: bool) -> Option<&Kernels> {
        if as_steps { self.steps.as_ref() } else { self.fixpoints[phase].as_ref() }
    }
}
