//! What the compiler knows of each node before it begins.

use crate::program::{Binary, Gather, Graph, NodeId, Op, Range, RangeId, Toward, Type, Uses};

/// A node that costs more than this gets a routine of its own. That bounds the code and the time
/// for a tower of `let`s or of ranges, which would otherwise grow exponentially.
const MOST_INLINED: u32 = 128;
const COST_OF_A_CALL: u32 = 4;
const WORK_OF_A_FUNCTION: u32 = 16;
const MOST_WORK: u32 = 1 << 14;
const CELLS_IN_A_USUAL_RANGE: u32 = 6;

#[derive(Clone, Copy, Default)]
struct Facts {
    /// Roughly the instructions that it takes.
    cost: u32,
    /// The same with all that it calls, and with costly functions at their weight.
    work: u32,
    is_shared: bool,
    /// Its value can change though no cell within a fixed distance does.
    is_volatile: bool,
    /// The locals that reach into a query below it.
    queried: Uses,
    is_tabled: bool,
    /// What a `??` after it has to write out, if that is a loop.
    head_cost: u32,
}

pub(crate) struct Analysis {
    nodes: Vec<Facts>,
}

/// Whether a node is answered by a search, a pass over the grid or a list, and not by a routine.
pub(super) fn is_query(graph: &Graph, id: NodeId) -> bool {
    match graph[id].op {
        Op::Around { range, .. } => graph.region_in(range).is_some(),
        Op::Items(_) => true,
        Op::For(ref query) => matches!(query.gather, Gather::List(_)),
        ref op => op.covers_the_grid(),
    }
}

impl Analysis {
    pub fn new(graph: &Graph) -> Analysis {
        let (mut nodes, mut ranges) = (Vec::with_capacity(graph.len()), Vec::<Facts>::new());
        let mut is_used = vec![false; graph.len()];
        for (id, node) in graph.nodes() {
            while node.op.range().is_some_and(|range| ranges.len() <= range.index()) {
                let range = &graph[RangeId::new(ranges.len())].range;
                let (parts, inner) = range.parts();
                let parts = parts.iter().map(|part| nodes[part.index()]);
                let mut facts =
                    joined(parts.chain(inner.iter().map(|inner| ranges[inner.index()])));
                facts.is_volatile |= matches!(*range, Range::Rays(_, length)
                    if graph.literal(length).is_some_and(|length| length.is_infinite()));
                ranges.push(facts);
            }
            let operands = node.op.operands();
            for operand in &operands {
                let facts: &mut Facts = &mut nodes[operand.index()];
                facts.is_shared |= std::mem::replace(&mut is_used[operand.index()], true);
            }
            let range = node.op.range().map(|range| ranges[range.index()]);
            let mut facts = joined(operands.iter().map(|part| nodes[part.index()]).chain(range));
            if is_query(graph, id) {
                (facts.cost, facts.is_volatile) = (COST_OF_A_CALL, !node.is_constant());
                (facts.work, facts.queried) = (WORK_OF_A_FUNCTION, node.uses & Uses::LOCALS);
            } else if let Op::For(query) = &node.op {
                let locals: Vec<_> = query.clauses.iter().map(|clause| clause.local).collect();
                let is_best = matches!(query.gather, Gather::Best(_));
                let each_time = query
                    .body()
                    .filter(|&part| !is_best || part != query.term || query.keys().contains(&part));
                let queried: Uses = each_time.map(|part| nodes[part.index()].queried).collect();
                facts.is_tabled = queried.intersects(Uses::of_locals(&locals))
                    && !node.uses.intersects(Uses::IN_RANGE)
                    && (is_best
                        || matches!(query.gather, Gather::Fold(_)) && !node.is_whole_grid());
                facts.cost = (facts.cost + 2).saturating_mul(CELLS_IN_A_USUAL_RANGE);
                facts.work = (facts.work + 4) * CELLS_IN_A_USUAL_RANGE;
                facts.head_cost = if query.chooses() { facts.cost } else { 0 };
            } else if range.is_some() {
                facts.cost = (facts.cost + 2).saturating_mul(CELLS_IN_A_USUAL_RANGE);
                facts.work = (facts.work + 4) * CELLS_IN_A_USUAL_RANGE;
            } else if node.is_whole_grid() {
                facts.work = facts.work.min(WORK_OF_A_FUNCTION);
            } else if node.ty == Type::Float
                && matches!(node.op, Op::Unary(..) | Op::Binary(Binary::Power | Binary::Atan2, ..))
            {
                facts.work += WORK_OF_A_FUNCTION;
            }
            match node.op {
                Op::Fallback(head, _) => facts.cost = facts.cost.max(nodes[head.index()].head_cost),
                Op::At(head, _) | Op::Cell(head, _) | Op::Only(head, _) | Op::My(head) => {
                    facts.head_cost = nodes[head.index()].head_cost
                }
                _ => {}
            }
            if let Op::Only(_, test) = node.op {
                facts.queried |= graph[test].uses & Uses::LOCALS;
            }
            facts.is_volatile |= match node.op {
                Op::At(_, Toward::Offset(offset)) => {
                    offset.iter().any(|&part| !graph[part].is_constant())
                }
                Op::Cell(..) | Op::Marked(_) | Op::For(_) => !node.is_constant(),
                _ => false,
            };
            facts.is_volatile |= node.uses.intersects(Uses::CLOCK | Uses::VARS | Uses::PERIOD)
                || node.is_whole_grid() && !node.is_constant();
            nodes.push(facts);
        }
        Analysis { nodes }
    }

    pub(super) fn cost(&self, id: NodeId) -> u32 {
        self.nodes[id.index()].cost
    }

    pub(super) fn work(&self, id: NodeId) -> u32 {
        self.nodes[id.index()].work
    }

    pub(super) fn is_outlined(&self, id: NodeId) -> bool {
        self.cost(id) > MOST_INLINED
    }

    pub(super) fn is_shared(&self, id: NodeId) -> bool {
        self.nodes[id.index()].is_shared
    }

    /// Whether a `for` is answered from a [table](super::table).
    pub(super) fn is_tabled(&self, id: NodeId) -> bool {
        self.nodes[id.index()].is_tabled
    }

    pub(super) fn is_volatile(&self, id: NodeId) -> bool {
        self.nodes[id.index()].is_volatile
    }
}

fn joined(parts: impl Iterator<Item = Facts>) -> Facts {
    parts.fold(Facts { cost: 1, work: 1, ..Facts::default() }, |all, part| {
        let cost = if part.cost > MOST_INLINED { COST_OF_A_CALL } else { part.cost };
        Facts {
            cost: all.cost.saturating_add(cost),
            work: (all.work + part.work).min(MOST_WORK),

            is_volatile: all.is_volatile | part.is_volatile,
            queried: all.queried | part.queried,
            ..Facts::default()
        }
    })
}
