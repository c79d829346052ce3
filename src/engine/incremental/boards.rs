//! Bitboards: a count, or a total of distances, that is asked again and again of one grid, for each
//! set of cells in a `for` or for each value of some vars.
//!
//! On a small grid each row is one word. What stays the same is worked out once, and the rest is a
//! few operations for each row.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::engine::context::Context;
use crate::eval::FastPaths;
use crate::eval::locals::Sources;
use crate::eval::world::Moment;
use crate::grid::{Address, Pos, vectorized};
use crate::program::{
    Binary, Edges, Fold, Graph, INF, LocalId, Node, NodeId, Op, Paths, Range, Rays, Type, Unary,
    Uses, Value,
};

const MOST_SIDE: usize = u64::BITS as usize;
const MOST_STEPS: usize = 64;

/// How one board is made. The numbers are those of earlier steps.
enum Step {
    /// A truth that uses no name of a `for`, and when it was last worked out.
    Fixed(Option<Moment>),
    /// Whether a cell's value equals a whole-grid one, or does not.
    Equals(Index, NodeId, bool),
    Marked(LocalId),
    Not(usize),
    And(usize, usize),
    Or(usize, usize),
    Reached(Walks),
}

#[derive(Clone, Copy)]
struct Walks {
    from: usize,
    through: usize,
    has_diagonals: bool,
}

/// The cells, sorted by the value of an integer, and when that was worked out.
struct Index {
    term: NodeId,
    then: Moment,
    cells: Vec<(i64, [u8; 2])>,
}

impl Index {
    fn of(context: &Context, term: NodeId) -> Option<Index> {
        let entry = |cell: Address| {
            Some((
                context.value_at(term, cell).ok()?.code(),
                [cell.pos[1] as u8, cell.pos[2] as u8],
            ))
        };
        let mut cells: Vec<_> = context.world.addresses().map(entry).collect::<Option<_>>()?;
        cells.sort_unstable();
        Some(Index { term, then: context.world.now(), cells })
    }

    /// Starts each row as `others`, and flips the cells that have this value.
    fn mark(&self, board: &mut [u64], value: i64, others: u64) {
        board.fill(others);
        let from = &self.cells[self.cells.partition_point(|cell| cell.0 < value)..];
        for &(_, [row, col]) in from.iter().take_while(|cell| cell.0 == value) {
            board[usize::from(row)] ^= 1 << col;
        }
    }
}

/// Whether a node may be asked again of the same cells, and have another value.
fn varies(node: &Node) -> bool {
    !node.locals.is_empty() || node.uses.intersects(Uses::VARS | Uses::CLOCK)
}

/// The paths of a distance in which each move costs 1.
fn unit_paths(graph: &Graph, id: NodeId) -> Option<Paths> {
    let Op::Distance(paths, cost) = graph[id].op else { return None };
    (graph.literal(cost) == Some(&Value::Int(1))).then_some(paths)
}

#[derive(Default)]
struct Recipe {
    steps: Vec<(NodeId, Step)>,
    /// A truth, unless it is the distance along some `walks`.
    term: usize,
    walks: Option<Walks>,
    filter: Option<usize>,
    /// The rows of each step's board.
    rows: Vec<u64>,
}

/// By query. `None` if it has some other part.
#[derive(Default)]
pub(super) struct Boards(RefCell<FxHashMap<NodeId, Option<Recipe>>>);

impl Recipe {
    fn of(
        context: &Context,
        (fold, term, filter): (Fold, NodeId, Option<NodeId>),
        is_in_a_for: bool,
    ) -> Option<Recipe> {
        let mut recipe = Recipe::default();
        match fold {
            Fold::Count | Fold::Any | Fold::All => recipe.term = recipe.add(context, term)?,
            Fold::Min | Fold::Max | Fold::Sum => {
                recipe.walks =
                    Some(recipe.walks(context, unit_paths(&context.world.program.graph, term)?)?)
            }
            Fold::Product | Fold::Mean => return None,
        }
        if let Some(filter) = filter {
            recipe.filter = Some(recipe.add(context, filter)?);
        }
        // Outside a `for`, SIMD code is as fast at all but paths.
        let is_path = |step: &(NodeId, Step)| matches!(step.1, Step::Reached(_));
        (is_in_a_for || recipe.walks.is_some() || recipe.steps.iter().any(is_path))
            .then_some(recipe)
    }

    fn walks(&mut self, context: &Context, paths: Paths) -> Option<Walks> {
        let graph = &context.world.program.graph;
        let Range::Rays(rays @ (Rays::Cross | Rays::Star), length) = graph[paths.via].range else {
            return None;
        };
        (graph.literal(length) == Some(&Value::Int(1))).then_some(())?;
        let (from, through) = (self.add(context, paths.from)?, self.add(context, paths.through)?);
        Some(Walks { from, through, has_diagonals: rays == Rays::Star })
    }

    fn add(&mut self, context: &Context, id: NodeId) -> Option<usize> {
        let (graph, node) = (&context.world.program.graph, context.node(id));
        if let Some(known) = self.steps.iter().position(|step| step.0 == id) {
            return Some(known);
        } else if node.uses.intersects(Uses::IN_RANGE | Uses::DRAW)
            || self.steps.len().max(node.depth as usize) > MOST_STEPS
        {
            return None;
        }
        let step = match node.op {
            _ if !varies(node) => Step::Fixed(None),
            Op::Marked(local) => Step::Marked(local),
            Op::Unary(Unary::Not, a) => Step::Not(self.add(context, a)?),
            Op::And(a, b) => Step::And(self.add(context, a)?, self.add(context, b)?),
            Op::Or(a, b) => Step::Or(self.add(context, a)?, self.add(context, b)?),
            Op::Reached(paths) => Step::Reached(self.walks(context, paths)?),
            Op::Binary(Binary::Less | Binary::NotEqual, distance, bound)
                if graph.literal(bound) == Some(&Value::Int(INF)) =>
            {
                Step::Reached(self.walks(context, unit_paths(graph, distance)?)?)
            }
            Op::Binary(op @ (Binary::Equal | Binary::NotEqual), a, b)
                if let (term, key) = if graph[a].is_whole_grid() { (b, a) } else { (a, b) }
                    && node.locals.is_empty()
                    && graph[key].is_whole_grid()
                    && graph[term].ty == Type::Int
                    && !varies(&graph[term]) =>
            {
                Step::Equals(Index::of(context, term)?, key, op == Binary::Equal)
            }
            _ if node.locals.is_empty() => Step::Fixed(None),
            _ => return None,
        };
        self.steps.push((id, step));
        Some(self.steps.len() - 1)
    }

    /// `whole` has a bit for each column.
    fn make_boards(&mut self, context: &Context, height: usize, whole: u64) -> Option<()> {
        let world = context.world;
        self.rows.resize(self.steps.len() * height, 0);
        for (number, &mut (id, ref mut step)) in self.steps.iter_mut().enumerate() {
            let (earlier, rest) = self.rows.split_at_mut(number * height);
            let (board, of) =
                (&mut rest[..height], |step: usize| &earlier[step * height..][..height]);
            match *step {
                Step::Fixed(Some(then)) if world.unchanged_since(then, context.node(id).uses) => {}
                Step::Equals(ref index, key, is_equal)
                    if world.unchanged_since(index.then, context.node(index.term).uses) =>
                {
                    index.mark(board, context.integer(key).ok()?, if is_equal { 0 } else { whole })
                }
                // An index of values that change would not repay its sorting.
                Step::Fixed(_) | Step::Equals(..) => {
                    mark(board, &context.cells_where(id).ok()?);
                    *step = Step::Fixed(Some(world.now()));
                }
                Step::Marked(local) => {
                    mark(board, &Some(world.marks(local)).filter(|marks| marks.is_set())?.cells)
                }
                Step::Not(a) => combine(board, [of(a); 2], |a, _| whole & !a),
                Step::And(a, b) => combine(board, [of(a), of(b)], |a, b| a & b),
                Step::Or(a, b) => combine(board, [of(a), of(b)], |a, b| a | b),
                Step::Reached(Walks { from, through, has_diagonals }) => {
                    flood(board, [of(from), of(through)], has_diagonals)
                }
            }
        }
        Some(())
    }
}

fn mark(board: &mut [u64], cells: &[Pos]) {
    board.fill(0);
    cells.iter().for_each(|&[_, row, col]| board[row as usize] |= 1 << col);
}

#[inline(always)]
fn combine(board: &mut [u64], [a, b]: [&[u64]; 2], op: impl Fn(u64, u64) -> u64) {
    board.iter_mut().zip(a.iter().zip(b)).for_each(|(row, (&a, &b))| *row = op(a, b));
}

/// Spreads cells along their row, as far as it is open.
#[inline(always)]
fn spread(mut row: u64, open: u64) -> u64 {
    // A carry runs through a whole stretch of ones.
    row |= open & !open.wrapping_add((row << 1) & open) | (row << 1) & open;
    loop {
        let wider = row | (row >> 1) & open;
        if wider == row {
            return row;
        }
        row = wider;
    }
}

fn flood(board: &mut [u64], [from, through]: [&[u64]; 2], has_diagonals: bool) {
    let last = board.len() - 1;
    // The rows that have gained cells, which their neighbours have yet to see.
    let mut fresh = 0_u64;
    for row in (0..=last).rev() {
        board[row] = if from[row] == 0 { 0 } else { spread(from[row], through[row]) };
        fresh = fresh << 1 | u64::from(from[row] != 0);
    }
    while fresh != 0 {
        let row = fresh.trailing_zeros() as usize;
        fresh &= fresh - 1;
        let cells = board[row];
        let touched = if has_diagonals { cells | cells << 1 | cells >> 1 } else { cells };
        for next in [row.saturating_sub(1), last.min(row + 1)] {
            let gained = touched & through[next] & !board[next];
            if gained != 0 {
                board[next] = spread(board[next] | gained, through[next]);
                fresh |= 1 << next;
            }
        }
    }
}

/// Folds the distances of the `wanted` cells, which it finds one layer after another.
#[inline(always)]
fn fold_layers(fold: Fold, [from, through, wanted]: [&[u64]; 3], has_diagonals: bool) -> i64 {
    let height = from.len();
    // A layer has an empty row at each end.
    let ([mut even, mut odd], mut open) = ([[0; MOST_SIDE + 2]; 2], [0; MOST_SIDE]);
    let (mut layer, mut next) = (&mut even, &mut odd);
    layer[1..=height].copy_from_slice(from);
    combine(&mut open[..height], [through, from], |through, from| through & !from);
    let (mut distance, mut result, mut is_going) =
        (0, if fold == Fold::Max { -INF } else { 0 }, true);
    while is_going {
        let found = layer[1..].iter().zip(wanted).map(|(layer, wanted)| layer & wanted);
        match fold {
            Fold::Sum => result += distance * i64::from(found.map(u64::count_ones).sum::<u32>()),
            _ if found.fold(0, |any, row| any | row) == 0 => {}
            Fold::Min => return distance,
            _ => result = distance,
        }
        let (mut gained, diagonals) = (0, if has_diagonals { u64::MAX } else { 0 });
        for row in 0..height.min(MOST_SIDE) {
            let beyond = layer[row] | layer[row + 2];
            let beside = layer[row + 1] | beyond & diagonals;
            next[row + 1] = (beyond | beside << 1 | beside >> 1) & open[row];
            open[row] ^= next[row + 1];
            gained |= next[row + 1];
        }
        (layer, next, distance, is_going) = (next, layer, distance + 1, gained != 0);
    }
    let is_missed = |row: usize| wanted[row] & (open[row] | !(through[row] | from[row])) != 0;
    if fold == Fold::Min || (0..height).any(is_missed) { INF } else { result }
}

impl Context<'_> {
    pub(in crate::engine) fn total_by_boards(&self, id: NodeId) -> Option<Value> {
        let (world, node) = (self.world, self.node(id));
        let Op::Total { fold, term, filter } = node.op else { return None };
        let [_, height, width] = world.grid.size;
        let is_in_a_for = !node.locals.is_empty();
        // Only after a step is it known to be asked again.
        if !is_in_a_for && (!varies(node) || world.time() < 2)
            || height.max(width) > MOST_SIDE
            || world.program.is_3d
            || world.program.edges != Edges::Nothing
            || world.has_missing
            || !world.tuning.allows(FastPaths::ROW_WORDS)
        {
            return None;
        }
        // A fixed part may hold another such query, which then goes the usual way.
        let mut recipes = self.caches.incremental.boards.0.try_borrow_mut().ok()?;
        let recipe = recipes
            .entry(id)
            .or_insert_with(|| Recipe::of(self, (fold, term, filter), is_in_a_for))
            .as_mut()?;
        let whole = u64::MAX >> (MOST_SIDE - width);
        recipe.make_boards(self, height, whole)?;
        let (board, all) =
            (|step: usize| &recipe.rows[step * height..][..height], [whole; MOST_SIDE]);
        let wanted = recipe.filter.map_or(&all[..height], board);
        if let Some(Walks { from, through, has_diagonals }) = recipe.walks {
            let boards = [board(from), board(through), wanted];
            return Some(Value::Int(vectorized(
                world.tuning.level,
                #[inline(always)]
                || fold_layers(fold, boards, has_diagonals),
            )));
        }
        let count = board(recipe.term).iter().zip(wanted);
        let count = count.map(|(&holds, passes)| {
            (passes & if fold == Fold::All { !holds } else { holds }).count_ones()
        });
        Some(match (fold, count.sum::<u32>()) {
            (Fold::Count, count) => Value::Int(count.into()),
            (_, count) => Value::Truth((count > 0) == (fold == Fold::Any)),
        })
    }
}
