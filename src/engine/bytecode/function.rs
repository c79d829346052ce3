//! A node as a function of a cell, and the memoisation of what costs much.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::compile::compile;
use super::instruction::{Entry, Gap};
use super::paths::Distances;
use super::regions::Regions;
use super::table::Table;
use super::vm::{Frame, Site};
use crate::engine::context::{Context, Failure, Try};
use crate::eval::Place;
use crate::eval::cache::Cache;
use crate::eval::world::Moment;
use crate::grid::{Address, Pos};
use crate::program::{NodeId, Op, Program, RangeId, Rule, Type, Value};
use crate::stack::deep;

/// That a result is missing is worth keeping too.
pub(super) type Kept<T> = Result<T, Gap>;

pub(super) fn keepable<T>(result: Try<T>) -> Try<Kept<T>> {
    match result {
        Err(Failure::Missing(gap)) => Ok(Err(gap)),
        other => other.map(Ok),
    }
}

#[derive(Default)]
struct Slot {
    frame: Cell<Option<Box<Frame>>>,
    /// For a whole-grid node: its last value, and when it had that.
    last: RefCell<Option<(Moment, Kept<Value>)>>,
}

/// What the bytecode keeps during a run.
pub(crate) struct Functions {
    /// By node.
    slots: Box<[Slot]>,
    per_cell: Cache<(NodeId, Place), Kept<Value>>,
    pub(super) regions: Cache<RangeId, Kept<Arc<Regions>>>,
    /// A query's value for a whole region, by the region's number.
    pub(super) per_region: Cache<(NodeId, usize), Kept<Value>>,
    pub(super) distances: Cache<NodeId, Kept<Arc<Distances>>>,
    /// The cells where a test holds.
    pub(super) cells: Cache<NodeId, Kept<Arc<Vec<Pos>>>>,
    pub(super) best: Cache<NodeId, Kept<Option<Pos>>>,
    pub(super) tables: Cache<NodeId, Arc<Table>>,
}

impl Functions {
    pub fn new(program: &Program) -> Functions {
        Functions {
            slots: program.graph.nodes().map(|_| Slot::default()).collect(),
            per_cell: Cache::default(),
            regions: Cache::default(),
            per_region: Cache::default(),
            distances: Cache::default(),
            cells: Cache::default(),
            best: Cache::default(),
            tables: Cache::default(),
        }
    }
}

/// A node's frame, on loan for as many cells as the caller has.
pub(super) struct Function<'a> {
    context: Context<'a>,
    ty: Type,
    frame: Option<Box<Frame>>,
    home: &'a Cell<Option<Box<Frame>>>,
}

impl Drop for Function<'_> {
    #[inline]
    fn drop(&mut self) {
        self.home.set(self.frame.take());
    }
}

impl Function<'_> {
    #[inline]
    pub fn at_site(&mut self, cell: Site, owner: Address) -> Try<Value> {
        let frame = self.frame.as_mut().ok_or(Failure::Error)?;
        frame.run_at(&self.context, cell, owner)?;
        Ok(frame.values.get(frame.routine.result, self.ty))
    }

    #[inline]
    pub fn at(&mut self, cell: Address) -> Try<Value> {
        self.at_site(Site::at(cell), cell)
    }
}

/// `None` if a value at or near the cell is missing.
#[inline]
pub(super) fn if_present<T>(result: Try<T>) -> Try<Option<T>> {
    match result {
        Err(Failure::Missing(gap)) if gap != Gap::Far => Ok(None),
        other => other.map(Some),
    }
}

/// Whether a test holds, which it does not where a value is missing.
#[inline]
pub(super) fn passes(test: Try<Value>) -> Try<bool> {
    Ok(if_present(test)?.is_some_and(|holds| holds.is_true()))
}

impl<'a> Context<'a> {
    pub(super) fn frame(&self, entry: Entry, rules: &[Rule]) -> Frame {
        let (world, code) = (self.world, &self.caches.code);
        let make = || {
            compile(world.program, code.analysis(world.program), (entry, rules), world.has_missing)
        };
        Frame::new(code.routine((entry, world.has_missing), make), world)
    }

    #[inline]
    pub(super) fn function(&self, id: NodeId) -> Function<'a> {
        let home = &self.caches.functions.slots[id.index()].frame;
        let frame = home.take().or_else(|| Some(Box::new(self.frame(Entry::Value(id), &[]))));
        Function { context: *self, ty: self.node(id).ty, frame, home }
    }

    /// The value of a whole-grid node.
    #[inline]
    pub fn whole(&self, id: NodeId) -> Try<Value> {
        let (world, node) = (self.world, self.node(id));
        match node.op {
            Op::Literal(ref value) => Ok(value.clone()),
            Op::Bound(name) => Ok(world.read(name).clone()),
            _ => self.computed(id),
        }
    }

    fn computed(&self, id: NodeId) -> Try<Value> {
        let (world, node) = (self.world, self.node(id));
        Ok(match node.op {
            Op::Param(param) => world.params[param.index()].clone(),
            Op::Local(local) => world.local(local),
            Op::Var(var) => world.vars()[var.index()].clone(),
            Op::Time => Value::Int(world.time()),
            Op::Idle => Value::Truth(world.idle()),
            Op::Case => Value::Int(world.case),
            Op::Period => Value::Int(world.period().ok_or(Failure::Error)?),
            Op::PixelSize => Value::Float(world.pixel_size.clone()?),
            Op::Size(axis) => Value::Int(world.grid.size[axis as usize] as i64),
            // Everything else is compiled, or is a query.
            _ => {
                let last = &self.caches.functions.slots[id.index()].last;
                if let Some((then, value)) = &*last.borrow()
                    && world.unchanged_since(*then, node.uses)
                {
                    return value.clone().map_err(Failure::Missing);
                }
                let value =
                    keepable(deep(|| match super::analysis::is_query(&world.program.graph, id) {
                        true => self.query_of_the_grid(id),
                        false => self.function(id).at(Address::default()),
                    }))?;
                *last.borrow_mut() = Some((world.now(), value.clone()));
                value.map_err(Failure::Missing)?
            }
        })
    }

    /// Any node's value at any place.
    pub fn value(&self, id: NodeId, place: &Place) -> Try<Value> {
        let [cell, owner] = [place.cell, place.owner]
            .map(|pos| self.world.grid.layout.address(pos).unwrap_or(Address::unstored(pos)));
        self.call(id, Site { at: cell, offset: place.offset }, owner, false)
    }

    pub fn value_at(&self, id: NodeId, cell: Address) -> Try<Value> {
        self.call(id, Site::at(cell), cell, false)
    }

    pub(super) fn call(
        &self,
        id: NodeId,
        cell: Site,
        owner: Address,
        memoises: bool,
    ) -> Try<Value> {
        let (graph, node) = (&self.world.program.graph, self.node(id));
        if node.is_whole_grid() {
            return self.whole(id);
        } else if super::analysis::is_query(graph, id) {
            return deep(|| self.query_at(id, cell.at));
        }
        let evaluate = || deep(|| self.function(id).at_site(cell, owner));
        if !memoises {
            return evaluate();
        }
        let place = Place { cell: cell.at.pos, owner: owner.pos, offset: cell.offset };
        let (memo, key) = (&self.caches.functions.per_cell, (id, place.as_seen_by(node.uses)));
        memo.get(self.world, key, node.uses, || keepable(evaluate()))?.map_err(Failure::Missing)
    }

    /// From the incremental caches if they take it, and else cell by cell.
    fn query_of_the_grid(&self, id: NodeId) -> Try<Value> {
        if let Some(value) = self.made_list(id).or_else(|| self.nearest_goal(id)) {
            return value;
        }
        if let Some(value) = self.total_by_boards(id).or_else(|| self.cached_total(id)) {
            return Ok(value);
        }
        match self.node(id).op {
            Op::Total { fold, term, filter } => self.total_by_cells(fold, term, filter),
            Op::List { term, filter } => self.list_among(term, filter, self.world.addresses()),
            Op::Regions(range) => Ok(Value::Int(self.plain_regions(range)?.count())),
            _ => Err(Failure::Error),
        }
    }

    fn query_at(&self, id: NodeId, cell: Address) -> Try<Value> {
        if let Op::Best { .. } = self.node(id).op {
            return Ok(Value::Truth(self.best_cell(id)? == Some(cell.pos)));
        } else if let Op::Search(_) | Op::Among(_) = self.node(id).op {
            return self.searched_at(id, cell);
        } else if let Some(value) = self.cached_at(id, cell) {
            return Ok(value);
        }
        match self.node(id).op {
            Op::Distance(paths, cost) => self.plain_distance(id, paths, Some(cost), cell),
            Op::Reached(paths) => self.plain_distance(id, paths, None, cell),
            _ => self.plain_region_query(id, cell),
        }
    }
}
