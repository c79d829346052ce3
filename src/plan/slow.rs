//! The constructs that have no fast form, and so are worked out cell by cell by the reference.

use crate::diagnostic::Span;
use crate::program::{
    Edges, Fold, Graph, INF, NodeId, Op, Program, Range, RangeId, Type, Uses, Value,
};

/// The first place of each such construct, and what it is.
pub(super) fn slow_places(program: &Program) -> Vec<(&'static str, Span)> {
    let mut places: Vec<(&'static str, Span)> = Vec::new();
    for (id, node) in program.graph.nodes() {
        if let Some(what) =
            slow_construct(program, id).filter(|&what| places.iter().all(|place| place.0 != what))
        {
            places.push((what, node.span));
        }
    }
    places
}

fn slow_construct(program: &Program, id: NodeId) -> Option<&'static str> {
    let (graph, node) = (&program.graph, &program.graph[id]);
    let region = node.op.range().and_then(|range| graph.region_in(range));
    match (&node.op, region) {
        (_, Some((region, _))) if has_open_ray(graph, graph.region(region)?.1, true) => {
            Some("a region along endless rays")
        }
        (Op::Distance(paths, _) | Op::Reached(paths), _)
            if has_open_ray(graph, paths.via, true) =>
        {
            Some("a path along endless rays")
        }
        (&Op::Around { term, .. }, Some((_, filters))) => program
            .uses(filters.into_iter().chain([term]))
            .contains(Uses::OWNER)
            .then_some("a query over a region that uses `my`"),
        (&Op::Around { fold, term, range }, None) if has_open_ray(graph, range, false) => {
            match fold {
                Fold::Any | Fold::All => None,
                _ if program.edges == Edges::Wrap => {
                    Some("an endless ray with no blocker on a grid that wraps")
                }
                _ if (graph[term].uses | graph[range].uses).intersects(Uses::IN_RANGE) => {
                    Some("an endless ray with no blocker that uses `my` or an offset")
                }
                Fold::Mean | Fold::Product => {
                    Some("a mean or a product along an endless ray with no blocker")
                }
                _ => (graph[term].ty == Type::Float)
                    .then_some("a query of floats along an endless ray with no blocker"),
            }
        }
        (&Op::Item { list, .. }, _) if !node.is_whole_grid() && !graph[list].is_constant() => {
            Some("a look-up, for each cell, in a list that changes")
        }
        _ => None,
    }
}

/// Whether a range has a ray of length `inf` that has no blocker, or `even_if_blocked`.
fn has_open_ray(graph: &Graph, range: RangeId, even_if_blocked: bool) -> bool {
    let (mut open, mut seen) = (vec![range], rustc_hash::FxHashSet::default());
    while let Some(range) = open.pop() {
        match &graph[range].range {
            Range::Rays(_, length) if graph.literal(*length) == Some(&Value::Int(INF)) => {
                return true;
            }
            Range::Blocked(..) if !even_if_blocked => {}
            other => open.extend(other.parts().1.into_iter().filter(|&inner| seen.insert(inner))),
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use crate::check::check;
    use crate::plan::explain;

    fn explained(query: &str) -> String {
        let text = format!("read grid of digits as h\nprint max({query})\n");
        explain(&check(&text).program.unwrap(), &text)
    }

    #[test]
    fn the_plan_names_what_is_left_to_the_reference() {
        for query in [
            "distance(from: h == 0, via: cross(inf) blocked by h > 5)",
            "count(h > my h in region(h > 0))",
            "count(h > my h in up(inf))",
        ] {
            assert!(
                explained(query).ends_with(&format!("slow:\n  line 2: print max({query})\n")),
                "{query}"
            );
        }
        for query in
            ["sum(h in star(inf))", "size(up(inf) blocked by h >= my h)", "size(region(h == my h))"]
        {
            assert!(!explained(query).contains("slow"), "{query}");
        }
    }
}
