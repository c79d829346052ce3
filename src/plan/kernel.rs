//! Which of the two kernels suits some phases, as far as the file's text tells.
//!
//! The phases are either one that runs `until stable`, or all of a file that has no such phase.

use super::KindTests;
use super::local::{Local, Miss, never_changes, rules_of};
use super::watch::Watch;
use crate::diagnostic::Span;
use crate::program::{Edges, KindId, NodeId, Op, Phase, Program, Rule, StopTest, Unary};

pub(crate) const MOST_PHASES: usize = 4;
/// Bit slices keep a cell in a byte, of which its kind takes at least a bit.
const LONGEST_SLICED_WAIT: i64 = 128;
/// Whether a node is `time`, perhaps as a float.
pub(crate) fn is_time(program: &Program, node: NodeId) -> bool {
    match program.graph[node].op {
        Op::Unary(Unary::Float, inner) => program.graph[inner].op == Op::Time,
        ref op => *op == Op::Time,
    }
}

/// Checks that the run loop can ask for several passes of the phases at once.
fn runs_in_bursts(program: &Program, phases: &[Phase]) -> Result<(), Miss> {
    let set = phases.iter().flat_map(|phase| &phase.sets).next();
    let are_steps = phases.iter().all(|phase| !phase.until_stable);
    let guarded = phases.iter().find(|phase| are_steps && phase.condition.is_some());
    let repeat = program.stops.iter().find(|stop| are_steps && stop.test == StopTest::Repeated);
    first_miss([
        ("this `set` is due in every pass", set.map(|set| set.span)),
        ("this phase has a `when`", guarded.map(|phase| phase.span)),
        ("this is one phase too many", phases.get(MOST_PHASES).map(|phase| phase.span)),
        ("this stop compares every step with the earlier ones", repeat.and_then(|stop| stop.span)),
    ])
}

fn first_miss<const N: usize>(misses: [(&'static str, Option<Span>); N]) -> Result<(), Miss> {
    let miss = misses.into_iter().find_map(|(reason, span)| Some(Miss { reason, span: span? }));
    miss.map_or(Ok(()), Err)
}

fn with_subjects<'p>(tests: &KindTests, phases: &'p [Phase]) -> Vec<(&'p Rule, Vec<KindId>)> {
    rules_of(phases).map(|rule| (rule, tests.subjects(rule))).collect()
}

/// Whether a cell may return to a kind that it has left.
pub(crate) fn has_cycle(program: &Program, phases: &[Phase]) -> bool {
    let tests = KindTests::new(program);
    tests.rules_on_cycles(&with_subjects(&tests, phases)).contains(&true)
}

const SHIFTS_BLOCKERS: &str = "this rule changes which cells block a ray";

/// The first rule by which a cell may begin or cease to block a ray.
fn blocker_shifter(program: &Program, phases: &[Phase], local: &Local) -> Option<Span> {
    let tests = KindTests::new(program);
    let shifts = |rule: &&Rule, blocker: NodeId| {
        let differs = |from, to| from != to && !tests.agrees_on(blocker, from, to);
        rule.movement.is_some()
            || rule
                .kind
                .is_some_and(|to| tests.subjects(rule).into_iter().any(|from| differs(from, to)))
    };
    let shifter =
        rules_of(phases).find(|rule| local.blockers.iter().any(|&blocker| shifts(rule, blocker)));
    shifter.map(|rule| rule.span)
}

/// The push table needs cells that stay put, and rays that are always blocked alike.
pub(crate) fn fits_push_table(program: &Program, phases: &[Phase]) -> Result<Local, Miss> {
    let local = Local::of(program, phases)?;
    runs_in_bursts(program, phases)?;
    let tests = KindTests::new(program);
    let rules = with_subjects(&tests, phases);
    let on_cycles = tests.rules_on_cycles(&rules);
    for ((rule, subjects), &is_on_cycle) in rules.iter().zip(&on_cycles) {
        let miss = |reason| Err(Miss { reason, span: rule.span });
        let is_known = |value| never_changes(program, value) || is_time(program, value);
        // A cell that came back would be woken by the timer of its last stay.
        let may_come_back_early = |((other, its), &is_on_cycle): (&(&Rule, Vec<KindId>), &bool)| {
            is_on_cycle
                && other.after != rule.after
                && its.iter().any(|kind| subjects.contains(kind))
        };
        if rule.movement.is_some() {
            return miss("this rule moves cells");
        } else if phases.len() > 1 && is_on_cycle {
            return miss("this rule changes a kind that other rules bring back");
        } else if rule.after.is_some() && rules.iter().zip(&on_cycles).any(may_come_back_early) {
            return miss("a cell may leave this rule's kind and return before its `after` is over");
        } else if !rule.writes.is_empty() && rule.kind.is_none_or(|to| subjects.contains(&to)) {
            return miss("this rule writes a field of a cell that keeps its kind");
        } else if local.fixed.iter().any(|fixed| fixed.is_written_by(rule)) {
            return miss("this rule writes a field that a rule tests");
        } else if !rule.writes.iter().all(|write| is_known(write.1)) {
            return miss("this rule writes something other than `time` or a constant");
        }
    }
    let blank = match program.edges {
        Edges::Grow(blank) => Some(program.kinds[blank.index()].span),
        _ => None,
    };
    first_miss([
        ("this rule looks along endless rays", local.endless),
        (SHIFTS_BLOCKERS, blocker_shifter(program, phases, &local)),
        ("the grid grows into blanks of this kind", blank),
    ])
    .map(|()| local)
}

/// Bit slices hold a few bits of a cell: its kind, how long it has waited, and what never changes.
pub(crate) fn fits_bit_slices(program: &Program, phases: &[Phase]) -> Result<Local, Miss> {
    let local = Local::of(program, phases)?;
    runs_in_bursts(program, phases)?;
    let first =
        |test: fn(&Rule) -> bool| rules_of(phases).find(|rule| test(rule)).map(|rule| rule.span);
    let mover = first(|rule| rule.movement.is_some());
    let timer = program.rules().find(|rule| rule.after.is_some()).map(|rule| rule.span);
    let age = program.graph.nodes().find(|(_, node)| node.op == Op::Age);
    let is_long =
        |wait| program.graph.literal(wait).is_some_and(|wait| wait.code() > LONGEST_SLICED_WAIT);
    let long_timer = rules_of(phases).find(|rule| rule.after.is_some_and(is_long));
    let is_carried = program.fields.iter().any(|field| field.carried);
    let fixed = local.fixed.first().filter(|_| matches!(program.edges, Edges::Grow(_)));
    first_miss([
        ("this rule writes a field", first(|rule| !rule.writes.is_empty())),
        (
            "this rule looks along rays that nothing ends",
            local.endless.filter(|_| local.blockers.is_empty() || program.edges == Edges::Wrap),
        ),
        (SHIFTS_BLOCKERS, local.endless.and_then(|_| blocker_shifter(program, phases, &local))),
        ("this rule waits too long", long_timer.map(|rule| rule.span)),
        ("this needs every cell's age", age.map(|(_, node)| node.span)),
        (
            "this rule has an `after`, in a file with phases",
            timer.filter(|_| program.phases.len() > 1),
        ),
        ("this rule has an `after`, and cells move", timer.filter(|_| mover.is_some())),
        ("this rule reads a field of an endless grid", fixed.map(|fixed| fixed.used_in)),
        ("this rule moves a `carried` field", mover.filter(|_| is_carried)),
        (
            "this rule moves cells next to outside ones",
            mover.filter(|_| matches!(program.edges, Edges::Kind(_))),
        ),
    ])
    .map(|()| local)
}

/// Bit slices repay their making only over several steps at which nothing else looks.
pub(super) fn is_left_alone(program: &Program) -> Result<(), Miss> {
    let is_one = |node| program.graph.literal(node).is_some_and(|gap| gap.code() == 1);
    let mut everys =
        program.everys.iter().filter(|every| is_one(every.gap)).map(|every| every.span);
    first_miss([("this looks at the grid after every step", everys.next())])?;
    Watch::of(program).map(drop)
}
