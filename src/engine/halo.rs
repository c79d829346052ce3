//! How far from a cell the file looks, and so how wide a halo the grid needs.

use std::ops::ControlFlow::{Break, Continue};

use super::context::Context;
use crate::eval::FastPaths;
use crate::eval::locals::each_binding;
use crate::eval::shape::Cells;
use crate::grid::{Pos, plus};
use crate::program::{
    Clause, Edges, Fold, LocalId, NodeId, Op, Range, RangeId, Toward, Type, Uses, Way,
};

/// A halo may make the grid this many times as large, or as large as the spare cells. What looks
/// farther than the halo is left to bytecode, which needs none.
const MOST_PADDING: usize = 5;
const SPARE_CELLS: usize = 1 << 18;
const WIDEST_TILE: i64 = 512;
/// So much of an endless ray is written out if it cannot be swept, in the hope that it ends there.
const RAY_CELLS: i64 = 24;
/// A halo only bears on speed unless the grid is endless, so only these values of a `for` are tried.
const MOST_BINDINGS: u64 = 1024;

/// The farthest that anything in the file looks along each axis.
pub(super) fn reach(context: &Context) -> Pos {
    Reaches::new(context).most
}

/// The halo that the executors want, as far as the constants read so far tell.
pub(super) fn wanted(context: &Context) -> [usize; 3] {
    let (world, size) = (context.world, context.world.grid.size);
    if !world
        .tuning
        .fast_paths
        .intersects(FastPaths::SIMD | FastPaths::AUTOMATON | FastPaths::WALKERS)
    {
        return [0; 3];
    }
    let reach = reach(context);
    let up_to = |widest: i64| reach.map(|reach| reach.min(widest) as usize);
    // An endless plane's tiles are made to suit the halo, whatever size was read.
    if world.is_endless() && !world.program.is_3d {
        return up_to(WIDEST_TILE);
    }
    let padded = |halo: [usize; 3]| {
        (0..3).fold(1, |cells: usize, axis| cells.saturating_mul(size[axis] + 2 * halo[axis]))
    };
    let room = padded([0; 3]).saturating_mul(MOST_PADDING).max(SPARE_CELLS);
    let mut widths = (2..=16).rev().map(|bits| up_to(1 << bits));
    let mut halo = widths.find(|&halo| padded(halo) <= room).unwrap_or(up_to(2));
    // Rows of floats that start alike in a line of the cache are read much faster.
    let has_floats = world.program.fields.iter().any(|field| field.ty == Type::Float);
    if has_floats && halo[2] > 0 && size[2] >= 256 && !world.is_endless() {
        let row = size[2] + 2 * halo[2];
        halo[2] += (row.next_multiple_of(8) - row) / 2;
    }
    halo
}

fn farthest(a: Pos, b: Pos) -> Pos {
    std::array::from_fn(|axis| a[axis].max(b[axis].saturating_abs()))
}

/// For each node, how far it looks along each axis. A region, a distance and a whole-grid query
/// count as a value of the cell itself.
struct Reaches<'a> {
    /// By their locals.
    clauses: Vec<Option<&'a Clause>>,
    of_node: Vec<Pos>,
    /// The farthest that anything in the file looks, the links of paths and regions included.
    most: Pos,
}

impl<'a> Reaches<'a> {
    /// A range or an offset that cannot be worked out counts as nothing, since using it fails.
    fn new(context: &Context<'a>) -> Reaches<'a> {
        let program = context.world.program;
        let step = [i64::from(program.is_3d), 1, 1];
        let mut clauses = vec![None; program.locals];
        for (_, node) in program.graph.nodes() {
            if let Op::For(query) = &node.op {
                query
                    .clauses
                    .iter()
                    .for_each(|clause| clauses[clause.local.index()] = Some(clause));
            } else if let Op::Search(search) = &node.op {
                search.clauses().for_each(|clause| clauses[clause.local.index()] = Some(clause));
            }
        }
        let mut reaches =
            Reaches { clauses, of_node: Vec::with_capacity(program.graph.len()), most: [0; 3] };
        for (_, node) in program.graph.nodes() {
            let inner = reaches.of(node.op.operands());
            let (own, links) = match node.op {
                Op::At(_, toward) => (plus(inner, reaches.toward(context, toward)), [0; 3]),
                Op::Around { fold, term, range } if program.graph.region_in(range).is_none() => {
                    (reaches.over(context, range, inner, Some((fold, term))), [0; 3])
                }
                Op::Search(ref search) => {
                    let ways = search.gos.iter().filter_map(|go| match go.way {
                        Way::Toward(toward) => Some(reaches.toward(context, toward)),
                        Way::Range { .. } => None,
                    });
                    ([0; 3], ways.fold([0; 3], farthest))
                }
                Op::Among(_) => ([0; 3], [0; 3]),
                _ if node.is_whole_grid() || node.op.range().is_some() => (
                    [0; 3],
                    node.op
                        .range()
                        .map_or([0; 3], |range| reaches.over(context, range, inner, None)),
                ),
                _ => (inner, [0; 3]),
            };
            reaches.most = farthest(farthest(reaches.most, own), links);
            reaches.of_node.push(own);
        }
        // A mover looks from its target. An endless grid must also store the target of a blank.
        let phases = program.phases.iter().map(|phase| &phase.rules[..]);
        let passes = phases.chain(program.starts().map(std::slice::from_ref));
        for rules in passes.filter(|rules| rules.iter().any(|rule| rule.movement().is_some())) {
            let seen = reaches.of(rules.iter().flat_map(|rule| rule.nodes()));
            let moves = rules.iter().filter_map(|rule| rule.movement());
            let step = moves.fold(step, |far, movement| {
                farthest(far, reaches.toward(context, movement.toward))
            });
            reaches.most = farthest(
                reaches.most,
                plus(seen, step.map(|n| n * (1 + i64::from(context.world.is_endless())))),
            );
        }
        reaches
    }

    /// An offset that differs from cell to cell counts as one step, which is a guess.
    fn toward(&self, context: &Context, toward: Toward) -> Pos {
        let (graph, step) =
            (&context.world.program.graph, [i64::from(context.world.program.is_3d), 1, 1]);
        match toward {
            Toward::Offset(offset)
                if offset.iter().all(|&part| graph[part].is_fixed_by_locals()) =>
            {
                let locals = graph.locals_of(&offset, &[]);
                self.for_any(context, &locals, || context.position(offset).unwrap_or_default())
                    .unwrap_or(step)
            }
            Toward::Offset(_) | Toward::Direction(_) => step,
        }
    }

    /// The farthest that `reach` gives for any values of some locals, if their sources are constants.
    fn for_any(
        &self,
        context: &Context,
        locals: &[LocalId],
        reach: impl Fn() -> Pos,
    ) -> Option<Pos> {
        if locals.is_empty() {
            return Some(farthest([0; 3], reach()));
        }
        let (mut open, mut clauses) = (locals.to_vec(), Vec::<Clause>::new());
        while let Some(local) = open.pop() {
            let clause = self.clauses[local.index()]?;
            if !clauses.contains(clause) {
                let values = clause.source.values();
                values
                    .iter()
                    .all(|&value| context.node(value).is_fixed_by_locals())
                    .then_some(())?;
                open.extend(context.world.program.graph.locals_of(&values, &[]));
                clauses.push(clause.clone());
            }
        }
        // A source sees only the names before it.
        clauses.sort_by_key(|clause| clause.local);
        let mut far = [0; 3];
        let _ = each_binding(&clauses, context, |number| {
            far = farthest(far, reach());
            Ok(if number < MOST_BINDINGS || context.world.is_endless() {
                Continue(())
            } else {
                Break(())
            })
        });
        Some(far)
    }

    fn over(
        &self,
        context: &Context,
        range: RangeId,
        inner: Pos,
        query: Option<(Fold, NodeId)>,
    ) -> Pos {
        let locals = &context.world.program.graph[range].sized_by;
        self.for_any(context, locals, || self.over_shape(context, range, inner, query))
            .unwrap_or_default()
    }

    fn of(&self, nodes: impl IntoIterator<Item = NodeId>) -> Pos {
        nodes.into_iter().fold([0; 3], |far, node| farthest(far, self.of_node[node.index()]))
    }

    fn over_shape(
        &self,
        context: &Context,
        mut range: RangeId,
        mut inner: Pos,
        query: Option<(Fold, NodeId)>,
    ) -> Pos {
        let graph = &context.world.program.graph;
        if let Some((region, _)) = graph.region_in(range)
            && let Range::Region { member, via } = graph[region].range
        {
            (range, inner) = (via, self.of([member]));
        }
        let Ok(shape) = context.shape(range) else { return [0; 3] };
        let program = context.world.program;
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
