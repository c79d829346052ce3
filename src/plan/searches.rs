//! How each search will be made, as far as the file alone tells.

use crate::program::{Binary, Go, NodeId, Op, Program, Search, State, Type};

/// A few lines for each search.
pub(super) fn explain(program: &Program) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, id) in &program.searches {
        let node = &program.graph[*id];
        let (search, toll) = match &node.op {
            Op::Search(search) => (Some(&**search), search.cost_of_entering(&program.graph)),
            &Op::Distance(_, cost) => (None, Some(cost)),
            _ => continue,
        };
        let method = match node.ty {
            _ if toll.is_some_and(|cost| program.graph[cost].is_whole_grid()) => {
                "is breadth-first, since all its steps cost the same"
            }
            Type::Float => "is Dijkstra's with a heap, since its costs are floats",
            _ => "is Dijkstra's with buckets, or with a heap if a step costs thousands",
        };
        lines.extend([String::new(), format!("The search `{name}` {method}.")]);
        let Some(search) = search.filter(|search| !search.states.is_empty()) else {
            lines.push("  It has no state, so it visits a cell at most once.".to_owned());
            continue;
        };
        let counts: Vec<_> =
            (0..search.states.len()).map(|nth| count(program, search, nth)).collect();
        lines.push(match counts.iter().try_fold(1, |all: i64, &count| all.checked_mul(count?)) {
            Some(all) => format!("  It has at most {all} states for each cell:"),
            None => "  Its states are numbered as they are met, and `run --stats` counts them:"
                .to_owned(),
        });
        lines.extend(search.states.iter().zip(counts).map(
            |(State { name, .. }, count)| match count {
                Some(count) => format!("    `{name}` has at most {count} values"),
                None => format!("    `{name}` has as many values as the input leads to"),
            },
        ));
    }
    lines
}

/// How many values a state has at most, if its type or plain numbers in the file bound them.
fn count(program: &Program, search: &Search, nth: usize) -> Option<i64> {
    let (state, graph) = (&search.states[nth], &program.graph);
    let number = |id: NodeId| graph.literal(id).map(|value| value.code());
    let is_state = |id: NodeId| graph[id].op == Op::Local(state.slot.local);
    // The bound that a `when` sets to the state, by the strict comparison or the weak one.
    let bound = |go: &Go, [strict, weak]: [Binary; 2], step: i64| {
        graph.conjuncts([go.when]).into_iter().find_map(|test| match graph[test].op {
            Op::Binary(op, a, b) if op == strict && is_state(a) => number(b)?.checked_sub(step),
            Op::Binary(op, a, b) if op == weak && is_state(a) => number(b),
            _ => None,
        })
    };
    match state.slot.ty {
        Type::Truth => return Some(2),
        Type::Direction => return Some(directions(program, search, nth)),
        _ => {}
    }
    let mut ends = vec![number(state.first)?];
    for go in search.gos.iter().filter(|go| !is_state(go.next[nth])) {
        match graph[go.next[nth]].op {
            Op::Binary(Binary::Add, a, b) if is_state(a) => {
                let highest = bound(go, [Binary::Less, Binary::LessOrEqual], 1)?;
                ends.push(highest.checked_add(number(b).filter(|&by| by >= 0)?)?);
            }
            Op::Binary(Binary::Subtract, a, b) if is_state(a) => {
                let lowest = bound(go, [Binary::Greater, Binary::GreaterOrEqual], -1)?;
                ends.push(lowest.checked_sub(number(b).filter(|&by| by >= 0)?)?);
            }
            Op::Binary(Binary::Remainder, _, b) => {
                ends.extend([0, number(b).filter(|&by| by > 0)? - 1])
            }
            _ => ends.push(number(go.next[nth])?),
        }
    }
    ends.iter().max()?.checked_sub(*ends.iter().min()?)?.checked_add(1)
}

fn directions(program: &Program, search: &Search, nth: usize) -> i64 {
    let values = search.gos.iter().map(|go| go.next[nth]).chain([search.states[nth].first]);
    let mut all: Vec<_> = values.flat_map(|id| program.directions_of(id, &|_| true)).collect();
    all.retain(|way| program.is_3d || !way.crosses_layers());
    all.sort_unstable();
    all.dedup();
    all.len() as i64
}
