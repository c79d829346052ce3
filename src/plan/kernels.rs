//! Which of the two kernels may take some phases, as far as the file's text tells.
//!
//! The phases are either one that runs `until stable`, or all of a file that has no such phase.

use super::local::{COMPUTES_KIND, Local, WRITES_ELSEWHERE, never_changes, rules_of};
use super::{Declined, Executor, KindTests, StopInputs};
use crate::diagnostic::Span;
use crate::program::{Edges, Effect, KindId, NodeId, Op, Phase, Program, Rule, StopTest, Unary};

pub(crate) const MOST_PHASES: usize = 4;
/// Bit slices keep a cell in a byte, of which its kind takes at least a bit.
const LONGEST_SLICED_WAIT: i64 = 128;
const SHIFTS_BLOCKERS: &str = "this rule changes which cells block a ray";

pub(crate) struct Kernels {
    /// What the rules read, if the kernel may take them.
    pub automaton: Result<Local, Declined>,
    pub bit_slices: Result<Local, Declined>,
    /// What a kernel has to count so as to go on from step to step. Without it, the automaton
    /// makes one step at a time.
    pub stop_inputs: Result<StopInputs, Declined>,
    /// A cell may return to a kind that it has left, or move.
    pub is_cyclic: bool,
}

impl Kernels {
    /// The first is the one that a run starts on.
    pub fn in_order(&self) -> [Executor; 2] {
        match self.is_cyclic {
            true => [Executor::BitSlices, Executor::Automaton],
            false => [Executor::Automaton, Executor::BitSlices],
        }
    }

    pub fn allows(&self, executor: Executor) -> Result<(), Declined> {
        let of = |kernel: &Result<Local, Declined>| kernel.as_ref().map(drop).map_err(|why| *why);
        match executor {
            Executor::Automaton => of(&self.automaton),
            Executor::BitSlices => of(&self.bit_slices),
            Executor::Simd | Executor::Bytecode | Executor::Reference => Ok(()),
        }
    }
}

/// Whether a node is `time`, perhaps as a float.
pub(crate) fn is_time(program: &Program, node: NodeId) -> bool {
    match program.graph[node].op {
        Op::Unary(Unary::Float, inner) => program.graph[inner].op == Op::Time,
        ref op => *op == Op::Time,
    }
}

fn first_of<const N: usize>(objections: [(&'static str, Option<Span>); N]) -> Result<(), Declined> {
    let found = |(reason, span): (_, Option<Span>)| Some(Declined { reason, span: span? });
    objections.into_iter().find_map(found).map_or(Ok(()), Err)
}

/// What is known of the whole file.
pub(super) struct Planner<'p> {
    program: &'p Program,
    tests: &'p KindTests,
    /// The first rule with an `after`, and the first use of `age`.
    timer: Option<Span>,
    age: Option<Span>,
}

/// Some phases, with what both kernels ask of them.
struct Unit<'p> {
    phases: &'p [Phase],
    local: Local,
    /// Each rule with its subjects, and whether other rules may bring back a kind that it changes.
    rules: Vec<(&'p Rule, Vec<KindId>)>,
    on_cycles: Vec<bool>,
}

impl<'p> Planner<'p> {
    pub fn new(program: &'p Program, tests: &'p KindTests) -> Planner<'p> {
        let timer = program.rules().find(|rule| rule.after.is_some()).map(|rule| rule.span);
        let age = program.graph.nodes().find(|(_, node)| node.op == Op::Age);
        Planner { program, tests, timer, age: age.map(|(_, node)| node.span) }
    }

    pub fn kernels(&self, phases: &'p [Phase], are_steps: bool) -> Kernels {
        let rules: Vec<_> =
            rules_of(phases).map(|rule| (rule, self.tests.subjects(rule))).collect();
        let on_cycles = self.tests.rules_on_cycles(&rules);
        let moves = rules_of(phases).any(|rule| rule.movement().is_some());
        let is_cyclic = moves || on_cycles.contains(&true);
        let stop_inputs =
            if are_steps { StopInputs::of(self.program) } else { Ok(StopInputs::default()) };
        let unit = Local::of(self.program, phases).and_then(|local| {
            self.runs_in_bursts(phases, are_steps, &stop_inputs)?;
            Ok(Unit { phases, local, rules, on_cycles })
        });
        let admit = |test: &dyn Fn(&Unit) -> Result<(), Declined>| {
            let unit = unit.as_ref().map_err(|why| *why)?;
            test(unit).map(|()| unit.local.clone())
        };
        Kernels {
            automaton: admit(&|unit| self.fits_automaton(unit)),
            bit_slices: admit(&|unit| {
                self.fits_bit_slices(unit)?;
                if are_steps { self.is_left_alone(&stop_inputs) } else { Ok(()) }
            }),
            stop_inputs,
            is_cyclic,
        }
    }

    /// Checks that the run loop can ask for several passes of the phases at once.
    fn runs_in_bursts(
        &self,
        phases: &[Phase],
        are_steps: bool,
        stop_inputs: &Result<StopInputs, Declined>,
    ) -> Result<(), Declined> {
        let first_set = |phases: &[Phase]| {
            phases.iter().flat_map(|phase| &phase.sets).next().map(|set| set.span)
        };
        let guarded = phases.iter().find(|phase| are_steps && phase.condition.is_some());
        let mut stops = self.program.stops.iter().filter(|_| are_steps);
        let repeat = stops.find(|stop| stop.test == StopTest::Repeated);
        first_of([
            (
                "this `set` is due in the middle of a step",
                first_set(&phases[usize::from(are_steps)..]),
            ),
            (
                "this forks the run before a kernel could repay its start",
                self.program.step_choices().next().map(|choice| choice.span),
            ),
            ("this phase has a `when`", guarded.map(|phase| phase.span)),
            ("this is one phase too many", phases.get(MOST_PHASES).map(|phase| phase.span)),
            (
                "this stop compares every step with the earlier ones",
                repeat.and_then(|stop| stop.span),
            ),
        ])?;
        match stop_inputs {
            Err(why) if first_set(phases).is_some() => Err(*why),
            _ => Ok(()),
        }
    }

    /// The first rule by which a cell may begin or cease to block a ray.
    fn blocker_shifter(&self, unit: &Unit) -> Option<Span> {
        let shifts = |(rule, subjects): &&(&Rule, Vec<KindId>), blocker: NodeId| {
            rule.effects.iter().any(|effect| match *effect {
                Effect::Become(to) => subjects
                    .iter()
                    .any(|&from| from != to && !self.tests.agrees_on(blocker, from, to)),
                Effect::Write(..) => false,
                Effect::BecomeAs(_) | Effect::Move(_) | Effect::Elsewhere(_) => true,
            })
        };
        let blockers = &unit.local.blockers;
        let shifter =
            unit.rules.iter().find(|rule| blockers.iter().any(|&test| shifts(rule, test)));
        shifter.map(|rule| rule.0.span)
    }

    /// The automaton needs cells that stay put, and rays that are always blocked alike.
    fn fits_automaton(&self, unit: &Unit) -> Result<(), Declined> {
        let (program, rules) = (self.program, || unit.rules.iter().zip(&unit.on_cycles));
        for ((rule, subjects), &is_on_cycle) in rules() {
            let decline = |reason| Err(Declined { reason, span: rule.span });
            for effect in &rule.effects {
                match *effect {
                    Effect::Become(_) => {}
                    Effect::Move(_) => return decline("this rule moves cells"),
                    Effect::BecomeAs(_) => return decline(COMPUTES_KIND),
                    Effect::Elsewhere(_) => return decline(WRITES_ELSEWHERE),
                    Effect::Write(..) if rule.kind().is_none_or(|to| subjects.contains(&to)) => {
                        return decline("this rule writes a field of a cell that keeps its kind");
                    }
                    Effect::Write(field, _)
                        if unit.local.fixed.iter().any(|fixed| fixed.reads(field)) =>
                    {
                        return decline("this rule writes a field that a rule tests");
                    }
                    Effect::Write(_, value)
                        if never_changes(program, value) || is_time(program, value) => {}
                    Effect::Write(..) => {
                        return decline(
                            "this rule writes something other than `time` or a constant",
                        );
                    }
                }
            }
            // A cell that came back would be woken by the timer of its last stay.
            let may_come_back_early =
                |((other, its), &is_on_cycle): (&(&Rule, Vec<KindId>), &bool)| {
                    is_on_cycle
                        && other.after != rule.after
                        && its.iter().any(|kind| subjects.contains(kind))
                };
            if unit.phases.len() > 1 && is_on_cycle {
                return decline("this rule changes a kind that other rules bring back");
            } else if rule.after.is_some() && rules().any(may_come_back_early) {
                return decline(
                    "a cell may leave this rule's kind and return before its `after` is over",
                );
            }
        }
        let blank = match program.edges {
            Edges::Grow(blank) => Some(program.kinds[blank.index()].span),
            Edges::Nothing | Edges::Wrap | Edges::Kind(_) => None,
        };
        first_of([
            ("this rule looks along endless rays", unit.local.endless),
            (SHIFTS_BLOCKERS, self.blocker_shifter(unit)),
            ("the grid grows into blanks of this kind", blank),
        ])
    }

    /// Bit slices hold a few bits of a cell: its kind, how long it has waited, and what never changes.
    fn fits_bit_slices(&self, unit: &Unit) -> Result<(), Declined> {
        let (program, local, mut mover) = (self.program, &unit.local, None);
        for rule in rules_of(unit.phases) {
            for effect in &rule.effects {
                match effect {
                    Effect::Become(_) => {}
                    Effect::Move(_) => mover = mover.or(Some(rule.span)),
                    Effect::BecomeAs(_) => return first_of([(COMPUTES_KIND, Some(rule.span))]),
                    Effect::Elsewhere(_) => return first_of([(WRITES_ELSEWHERE, Some(rule.span))]),
                    Effect::Write(..) => {
                        return first_of([("this rule writes a field", Some(rule.span))]);
                    }
                }
            }
        }
        let is_long = |wait| {
            program.graph.literal(wait).is_some_and(|wait| wait.code() > LONGEST_SLICED_WAIT)
        };
        let long_timer = rules_of(unit.phases).find(|rule| rule.after.is_some_and(is_long));
        let is_carried = program.fields.iter().any(|field| field.carried);
        let fixed = local.fixed.first().filter(|_| matches!(program.edges, Edges::Grow(_)));
        let has_sets = unit.phases.iter().any(|phase| !phase.sets.is_empty());
        first_of([
            (
                "this rule looks along rays that nothing ends",
                local.endless.filter(|_| local.blockers.is_empty() || program.edges == Edges::Wrap),
            ),
            (SHIFTS_BLOCKERS, local.endless.and_then(|_| self.blocker_shifter(unit))),
            ("this rule waits too long", long_timer.map(|rule| rule.span)),
            ("this needs every cell's age", self.age),
            (
                "this rule has an `after`, in a file with phases",
                self.timer.filter(|_| program.phases.len() > 1),
            ),
            ("this rule has an `after`, and cells move", self.timer.filter(|_| mover.is_some())),
            ("this rule has an `after`, beside a `set`", self.timer.filter(|_| has_sets)),
            ("this rule reads a field of an endless grid", fixed.map(|fixed| fixed.used_in)),
            ("this rule moves a `carried` field", mover.filter(|_| is_carried)),
            (
                "this rule moves cells next to outside ones",
                mover.filter(|_| program.edges.outside_cells().is_some()),
            ),
        ])
    }

    /// Bit slices repay their making only over several steps at which nothing else looks.
    fn is_left_alone(&self, stop_inputs: &Result<StopInputs, Declined>) -> Result<(), Declined> {
        let is_one = |node| self.program.graph.literal(node).is_some_and(|gap| gap.code() == 1);
        let is_printed = stop_inputs.as_ref().is_ok_and(|inputs| inputs.has_prints);
        let every = self.program.everys.iter().find(|every| is_one(every.gap) && !is_printed);
        first_of([(
            "this does more than count kinds after every step",
            every.map(|every| every.span),
        )])?;
        stop_inputs.as_ref().map(drop).map_err(|why| *why)
    }
}
