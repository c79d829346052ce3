//! How far from a cell an expression looks.

use super::reference::Eval;
use super::reference::shape::Cells;
use crate::grid::{Pos, plus};
use crate::program::{Edges, Fold, NodeId, Op, Range, RangeId, Toward, Uses};

/// So much of an endless ray is written out if it cannot be swept, in the hope that it ends there.
const RAY_CELLS: i64 = 24;

fn farthest(a: Pos, b: Pos) -> Pos {
    std::array::from_fn(|axis| a[axis].max(b[axis].saturating_abs()))
}

/// For each node, how far it looks along each axis. A region, a distance and a whole-grid query
/// count as a value of the cell itself.
pub(super) struct Reaches {
    of_node: Vec<Pos>,
    /// The farthest that anything in the file looks, the links of paths and regions included.
    pub most: Pos,
}

impl Reaches {
    /// A range or an offset that cannot be worked out counts as nothing, since using it fails.
    pub fn new(eval: &Eval) -> Reaches {
        let program = eval.world.program;
        let step = [i64::from(program.is_3d), 1, 1];
        let mut reaches =
            Reaches { of_node: Vec::with_capacity(program.graph.len()), most: [0; 3] };
        for (_, node) in program.graph.nodes() {
            let inner = reaches.of(node.op.operands());
            let (own, links) = match node.op {
                Op::At(_, Toward::Offset(offset)) => (
                    plus(inner, farthest([0; 3], eval.position(offset).unwrap_or_default())),
                    [0; 3],
                ),
                Op::At(..) => (plus(inner, step), [0; 3]),
                Op::Around { fold, term, range } if program.graph.region_in(range).is_none() => {
                    (reaches.over(eval, range, inner, Some((fold, term))), [0; 3])
                }
                _ if node.is_whole_grid() || node.op.range().is_some() => (
                    [0; 3],
                    node.op.range().map_or([0; 3], |range| reaches.over(eval, range, inner, None)),
                ),
                _ => (inner, [0; 3]),
            };
            reaches.most = farthest(farthest(reaches.most, own), links);
            reaches.of_node.push(own);
        }
        // A mover depends on its target's rivals, and on what they see.
        for phase in program
            .phases
            .iter()
            .filter(|phase| phase.rules.iter().any(|rule| rule.movement.is_some()))
        {
            let seen = reaches.of(phase.rules.iter().flat_map(|rule| rule.nodes()));
            reaches.most = farthest(reaches.most, plus(seen, step.map(|n| 3 * n)));
        }
        reaches
    }

    fn of(&self, nodes: impl IntoIterator<Item = NodeId>) -> Pos {
        nodes.into_iter().fold([0; 3], |far, node| farthest(far, self.of_node[node.index()]))
    }

    fn over(
        &self,
        eval: &Eval,
        mut range: RangeId,
        mut inner: Pos,
        query: Option<(Fold, NodeId)>,
    ) -> Pos {
        let graph = &eval.world.program.graph;
        if let Some((region, _)) = graph.region_in(range)
            && let Range::Region { member, via } = graph[region].range
        {
            (range, inner) = (via, self.of([member]));
        }
        let Ok(shape) = eval.shape(range) else { return [0; 3] };
        let program = eval.world.program;
        let has_no_sweep = program.edges == Edges::Wrap
            || program
                .uses(shape.conditions().chain(query.map(|query| query.1)))
                .intersects(Uses::IN_RANGE);
        let written_out = shape.parts.iter().filter_map(|part| match &part.cells {
            Cells::Ray { step, cells, endless: true, blockers }
                if has_no_sweep
                    && (!blockers.is_empty()
                        || matches!(query, Some((Fold::Any | Fold::All, _)))) =>
            {
                Some(step.map(|n| n * RAY_CELLS.min(*cells)))
            }
            _ => None,
        });
        plus(
            farthest(inner, self.of(shape.conditions())),
            written_out.fold(shape.extent(), farthest),
        )
    }
}
