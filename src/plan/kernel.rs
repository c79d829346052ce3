//! Which of the two kernels suits a phase, as far as the file's text tells.

use super::KindTests;
use super::local::{Local, Miss, Trait, never_changes};
use crate::program::{Edges, NodeId, Op, Phase, Program, StopTest, Unary, Uses};

/// Bit slices keep a cell's kind in at most this many bits, of which each counted kind takes one.
pub(crate) const MOST_SLICES: usize = 8;

/// Whether a node is `time`, perhaps as a float.
pub(crate) fn is_time(program: &Program, node: NodeId) -> bool {
    match program.graph[node].op {
        Op::Unary(Unary::Float, inner) => program.graph[inner].op == Op::Time,
        ref op => *op == Op::Time,
    }
}

/// Checks that the run loop can ask for several passes of the phase at once.
fn runs_in_bursts(program: &Program, phase: &Phase) -> Result<(), Miss> {
    let repeat = program.stops.iter().find(|stop| stop.test == StopTest::Repeated);
    let (reason, span) = match (phase.sets.first(), repeat.and_then(|stop| stop.span)) {
        (Some(set), _) => ("this `set` is due in every pass", set.span),
        _ if phase.until_stable => return Ok(()),
        _ if program.phases.len() > 1 => ("this phase takes turns with others", phase.span),
        _ if phase.condition.is_some() => ("this phase has a `when`", phase.span),
        (_, Some(span)) => ("this stop compares every step with the earlier ones", span),
        _ => return Ok(()),
    };
    Err(Miss { reason, span })
}

/// The push table needs every cell to come to rest, and rays that are always blocked alike.
pub(crate) fn fits_push_table(program: &Program, phase: &Phase) -> Result<Local, Miss> {
    let local = Local::of(program, phase)?;
    runs_in_bursts(program, phase)?;
    let tests = KindTests::new(program);
    let rules: Vec<_> = phase.rules.iter().map(|rule| (rule, tests.subjects(rule))).collect();
    for ((rule, subjects), is_on_cycle) in rules.iter().zip(tests.rules_on_cycles(&rules)) {
        let miss = |reason| Err(Miss { reason, span: rule.span });
        let is_read = |field| local.fixed.iter().any(|fixed| fixed.reads == Trait::Field(field));
        let is_known = |value| never_changes(program, value) || is_time(program, value);
        let shifts = |&(blocker, _): &(NodeId, _)| {
            let differs = |from, to| from != to && !tests.agrees_on(blocker, from, to);
            rule.kind.is_some_and(|to| subjects.iter().any(|&from| differs(from, to)))
        };
        if is_on_cycle {
            return miss("this rule changes a kind that other rules bring back");
        } else if !rule.writes.is_empty() && rule.kind.is_none_or(|to| subjects.contains(&to)) {
            return miss("this rule writes a field of a cell that keeps its kind");
        } else if rule.writes.iter().any(|write| is_read(write.0)) {
            return miss("this rule writes a field that a rule tests");
        } else if !rule.writes.iter().all(|write| is_known(write.1)) {
            return miss("this rule writes something other than `time` or a constant");
        } else if local.blockers.iter().any(shifts) {
            return miss("this rule changes which cells block a ray");
        }
    }
    match program.edges {
        Edges::Grow(blank) => Err(Miss {
            reason: "the grid grows into blanks of this kind",
            span: program.kinds[blank.index()].span,
        }),
        _ => Ok(local),
    }
}

/// Bit slices hold nothing of a cell but its kind.
pub(crate) fn fits_bit_slices(program: &Program, phase: &Phase) -> Result<Local, Miss> {
    let local = Local::of(program, phase)?;
    runs_in_bursts(program, phase)?;
    let timer = program.rules().find(|rule| rule.after.is_some());
    let writer = phase.rules.iter().find(|rule| !rule.writes.is_empty());
    let age = program.graph.nodes().find(|(_, node)| node.op == Op::Age);
    let misses = [
        ("this rule has an `after`", timer.map(|rule| rule.span)),
        ("this rule writes a field", writer.map(|rule| rule.span)),
        ("this rule reads a field or a position", local.fixed.first().map(|fixed| fixed.rule)),
        ("this needs every cell's age", age.map(|(_, node)| node.span)),
    ];
    let miss = misses.into_iter().find_map(|(reason, span)| Some(Miss { reason, span: span? }));
    miss.map_or(Ok(local), Err)
}

/// Bit slices repay their making only over several steps at which nothing looks.
pub(super) fn is_left_alone(program: &Program, phase: &Phase) -> Result<(), Miss> {
    let watches = |node: NodeId| !(program.graph[node].uses - Uses::TIME).is_empty();
    let stops = program.stops.iter().filter_map(|stop| match stop.test {
        StopTest::When(node) | StopTest::After(node) if watches(node) => stop.span,
        _ => None,
    });
    let is_one = |node| program.graph.literal(node).is_some_and(|gap| gap.code() == 1);
    let everys = program.everys.iter().filter(|every| is_one(every.gap)).map(|every| every.span);
    match stops.chain(everys).next().filter(|_| !phase.until_stable) {
        Some(span) => Err(Miss { reason: "this looks at the grid after every step", span }),
        None => Ok(()),
    }
}
