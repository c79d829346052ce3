//! Equivalence classes of cells: those that some expressions cannot tell apart, in any state.
//!
//! What is worked out for one cell of a class holds for all of it, so it can be tabled.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::context::{Context, Failure, Try};
use crate::eval::shape::{Cells, Part};
use crate::grid::{Address, Pos, plus};
use crate::program::{LocalId, NodeId, Op, RangeId, Toward, Uses, Value};
use crate::stack::deep;

/// Each takes a pass over the grid.
const MOST_READINGS: usize = 64;
const MOST_NODES: usize = 1 << 14;
/// Values below this are looked up without hashing.
const SMALL: usize = 128;

/// A cell, as seen from one end of a step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    is_entered: bool,
    offset: Pos,
}

impl Spot {
    pub const LEFT: Spot = Spot { is_entered: false, offset: [0; 3] };
    pub const ENTERED: Spot = Spot { is_entered: true, offset: [0; 3] };

    fn moved(self, by: Pos) -> Spot {
        Spot { offset: plus(self.offset, by), ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// It depends on nothing but its cell.
    Value(NodeId),
    /// Whether there is a cell, and whether it is an outside one.
    Border,
    RowParity,
}

/// Finds all that some expressions read of the grid. A method gives `None` if that has no bound.
pub(super) struct Survey<'a> {
    context: Context<'a>,
    /// The locals that keep their values for as long as the classes are used.
    fixed: &'a [LocalId],
    /// What is surveyed next is evaluated only if this holds at the cell left.
    pub guard: Option<NodeId>,
    readings: Vec<(Spot, Reading, Option<NodeId>)>,
    seen: FxHashSet<(NodeId, [Spot; 2], bool, Option<NodeId>)>,
}

pub(super) struct Classes {
    /// By index. A place that holds no cell has the class 0.
    pub of_cell: Vec<u16>,
    pub count: usize,
}

impl<'a> Survey<'a> {
    /// For parts of the node `whole`.
    pub fn new(context: &Context<'a>, whole: NodeId) -> Survey<'a> {
        let (fixed, seen) = (&context.node(whole).locals, FxHashSet::default());
        Survey { context: *context, fixed, guard: None, readings: Vec::new(), seen }
    }

    /// Whether a node depends on nothing but its cell.
    pub fn is_of_cell(&self, id: NodeId) -> bool {
        let node = self.context.node(id);
        !node.uses.intersects(Uses::IN_RANGE) && self.are_fixed(&node.locals)
    }

    fn are_fixed(&self, locals: &[LocalId]) -> bool {
        locals.iter().all(|local| self.fixed.contains(local))
    }

    fn read(&mut self, spot: Spot, reading: Reading) -> Option<()> {
        let entry = (spot, reading, self.guard.filter(|_| !spot.is_entered));
        if !self.readings.contains(&entry) && !self.readings.contains(&(spot, reading, None)) {
            self.readings.push(entry);
        }
        (self.readings.len() <= MOST_READINGS).then_some(())
    }

    /// Takes in nodes that are evaluated at a cell, with an owner.
    pub fn nodes(&mut self, ids: &[NodeId], place: [Spot; 2]) -> Option<()> {
        ids.iter().try_for_each(|&id| self.node(id, place, false))
    }

    /// Of a head, which stands before `??`, it matters also whether it lies off the grid.
    fn node(&mut self, id: NodeId, place @ [cell, owner]: [Spot; 2], is_head: bool) -> Option<()> {
        let (node, program) = (self.context.node(id), self.context.world.program);
        if !node.uses.intersects(Uses::CELL | Uses::OWNER)
            || !self.seen.insert((id, place, is_head, self.guard))
        {
            return Some(());
        } else if self.is_of_cell(id) && !node.ty.is_boxed() && !(is_head && node.op.may_lie_off())
        {
            return self.read(cell, Reading::Value(id));
        }
        (self.seen.len() < MOST_NODES).then_some(())?;
        deep(|| match &node.op {
            Op::My(inner) => self.node(*inner, [owner; 2], is_head),
            Op::Fallback(head, other) => {
                self.node(*head, place, true)?;
                self.node(*other, place, false)
            }
            Op::For(query) => {
                self.node(query.term, place, is_head)?;
                self.nodes(&node.op.operands(), place)
            }
            Op::Unary(..)
            | Op::Binary(..)
            | Op::And(..)
            | Op::Or(..)
            | Op::If(..)
            | Op::Items(_)
            | Op::Item { .. } => self.nodes(&node.op.operands(), place),
            Op::Cell(_, position) => self.nodes(position, place),
            Op::At(inner, toward) => {
                self.nodes(toward.nodes(), place)?;
                let offsets = match *toward {
                    Toward::Direction(way) => {
                        let is_given = |field| self.context.world.given_fields.contains(&field);
                        program
                            .directions_of(way, &is_given)
                            .iter()
                            .map(|way| way.offset())
                            .collect()
                    }
                    Toward::Offset(offset) => {
                        offset
                            .iter()
                            .all(|&part| program.graph[part].is_constant())
                            .then_some(())?;
                        vec![self.context.position(offset).ok()?]
                    }
                };
                offsets.into_iter().try_for_each(|offset| {
                    self.read(cell.moved(offset), Reading::Border)?;
                    self.node(*inner, [cell.moved(offset), owner], is_head)
                })
            }
            Op::Around { term, range, .. } if program.graph.region_in(*range).is_none() => {
                self.range(*range, cell, Some(*term))
            }
            _ => None,
        })
    }

    /// Takes in the way of a `go`.
    pub fn way(&mut self, range: RangeId) -> Option<()> {
        self.are_fixed(&self.context.world.program.graph[range].sized_by).then_some(())?;
        let shape = self.context.shape(range).ok()?;
        match shape.offsets {
            Some(_) => self.nodes(&shape.filters, [Spot::ENTERED, Spot::LEFT]),
            None => self.range(range, Spot::LEFT, None),
        }
    }

    fn range(&mut self, range: RangeId, owner: Spot, term: Option<NodeId>) -> Option<()> {
        self.are_fixed(&self.context.world.program.graph[range].sized_by).then_some(())?;
        let shape = self.context.shape(range).ok().filter(|shape| shape.len() <= MOST_READINGS)?;
        if shape.parts.iter().any(|part| matches!(part.cells, Cells::ByRow(_))) {
            self.read(owner, Reading::RowParity)?;
        }
        let nodes: Vec<NodeId> = shape.conditions().chain(term).collect();
        shape.parts.iter().flat_map(Part::offsets).try_for_each(|offset| {
            self.read(owner.moved(offset), Reading::Border)?;
            self.nodes(&nodes, [owner.moved(offset), owner])
        })
    }

    /// The classes of the cells at one end of a step, unless there are too many.
    pub fn classes(&self, end: Spot) -> Try<Option<Classes>> {
        let (context, world) = (&self.context, self.context.world);
        let layout = &world.grid.layout;
        let mut classes = Classes { of_cell: vec![0; layout.len()], count: 2 };
        layout.all_strips().for_each(|strip| classes.of_cell[strip.indices()].fill(1));
        let is_large = layout.cells() as u64 >= 40 * world.tuning.thresholds.query_cells;
        let mut open = self.readings.clone();
        open.retain(|reading| reading.0.is_entered == end.is_entered);
        let mut done = Vec::new();
        while let Some(entry @ (spot, reading, guard)) = open.pop() {
            if done.contains(&entry) {
                continue;
            }
            done.push(entry);
            world.spend(layout.cells())?;
            let plane_of = |id| context.plane_by_simd(id, Value::from_code(0, context.node(id).ty));
            let plane = if let Reading::Value(id) = reading { plane_of(id) } else { None };
            // It fails at some cells, as `2 ^ (ch - 'a')` may. Its operands are quicker to get.
            if let (Reading::Value(id), None, true) =
                (reading, &plane, is_large && done.len() < MOST_READINGS)
                && let op @ (Op::Unary(..) | Op::Binary(..)) = &context.node(id).op
                && op.operands().iter().all(|&part| !context.node(part).ty.is_boxed())
            {
                let parts =
                    op.operands().into_iter().filter(|&part| !context.node(part).is_whole_grid());
                open.extend(parts.map(|part| (spot, Reading::Value(part), guard)));
                continue;
            }
            let guard = guard.and_then(plane_of);
            let fits = match (&plane, &guard) {
                (Some(plane), None) if spot == end => {
                    classes.split(context, |cell| Ok((0, plane.cells.bits(cell.index))))
                }
                _ => classes.split(context, |cell| {
                    let mut there = cell;
                    if guard.as_ref().is_some_and(|guard| guard.cells.bits(cell.index) == 0) {
                        return Ok((0, 0));
                    } else if !world.step(&cell, &spot.offset, &mut there) {
                        return Ok((1, 0));
                    }
                    Ok(match (reading, &plane) {
                        (Reading::Border, _) => (0, there.is_stored().into()),
                        (Reading::RowParity, _) => (0, there.pos[1] & 1),
                        (_, Some(plane)) if there.is_stored() => (0, plane.cells.bits(there.index)),
                        (Reading::Value(id), _) => match context.value_at(id, there) {
                            Ok(value) => (0, value.bits()),
                            Err(Failure::Error) => (2, 0),
                            Err(Failure::Missing(gap)) => (3, gap as i64),
                            Err(limit) => return Err(limit),
                        },
                    })
                }),
            }?;
            if !fits {
                return Ok(None);
            }
        }
        Ok(Some(classes))
    }
}

impl Classes {
    /// Partition refinement, by a tag and a value. It says whether the new classes can be numbered.
    fn split(&mut self, context: &Context, key: impl Fn(Address) -> Try<(u8, i64)>) -> Try<bool> {
        let (mut small, mut large) =
            (vec![0; self.count.min(1 << 10) * SMALL], FxHashMap::default());
        let mut count = 1;
        for strip in context.world.grid.layout.all_strips() {
            for cell in strip.addresses() {
                let (class, (tag, value)) = (&mut self.of_cell[cell.index], key(cell)?);
                let first = usize::from(*class) * SMALL;
                let new = if tag == 0 && (value as u64) < SMALL as u64 && first < small.len() {
                    &mut small[first + value as usize]
                } else {
                    large.entry((*class, tag, value)).or_insert(0)
                };
                if *new == 0 {
                    let Ok(number) = u16::try_from(count) else { return Ok(false) };
                    (*new, count) = (number, count + 1);
                }
                *class = *new;
            }
        }
        self.count = count;
        Ok(true)
    }
}
