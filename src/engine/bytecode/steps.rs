//! The `go`s of a search, evaluated for one cell and the state that is bound.

use std::sync::Arc;

use super::function::{if_present, passes};
use super::paths::Links;
use super::vm::Site;
use crate::diagnostic::Span;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::World;
use crate::eval::locals::Sources;
use crate::eval::search::each_combination;
use crate::grid::{Address, Pos};
use crate::program::{Direction, Go, NodeId, Op, Search, Toward, Value, Way};

/// The sources of a `go`, as they are at the cell left.
struct AtCell<'a>(Context<'a>, Address);

impl Sources for AtCell<'_> {
    type Error = Failure;

    fn world(&self) -> &World<'_> {
        self.0.world
    }

    fn statement(&self) -> Span {
        Span::default()
    }

    fn source_value(&self, node: NodeId) -> Try<Value> {
        let Op::Items(items) = &self.0.node(node).op else { return self.0.value_at(node, self.1) };
        let items = items.iter().map(|&item| self.0.value_at(item, self.1));
        Ok(Value::List(Arc::new(items.collect::<Try<_>>()?)))
    }

    fn cells_where(&self, test: NodeId) -> Try<Arc<Vec<Pos>>> {
        self.0.cells_where(test)
    }
}

/// What is told of each step: the index of the cell entered, the new state, and the cost's bits.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(usize, &[i64], i64) -> Try<()>;

#[derive(Default)]
pub(crate) struct Stepper {
    /// By `go`, for the ranges whose offsets differ from cell to cell.
    links: Vec<Option<Links>>,
    state: Vec<i64>,
}

impl Stepper {
    /// Takes the steps whose offsets are `wanted`. That is also asked of those that lead off the
    /// grid, unless a range's offsets differ from cell to cell.
    pub fn each(
        &mut self,
        context: &Context,
        (search, from): (&Search, Address),
        wanted: &mut dyn FnMut(Pos) -> bool,
        visit: Visit,
    ) -> Try<()> {
        self.links.resize_with(search.gos.len(), || None);
        for (go, links) in search.gos.iter().zip(&mut self.links) {
            let mut enter = |to: Site, filters: &[NodeId]| {
                let value = |id| context.call(id, to, from, false);
                for &test in filters.iter().chain([&go.into]) {
                    if !value(test)?.is_true() {
                        return Ok(());
                    }
                }
                let cost = value(go.cost)?;
                if cost.float() < 0.0 {
                    return Err(Failure::Error);
                } else if cost.is_infinite() {
                    return Ok(());
                }
                self.state.clear();
                for &next in &go.next {
                    self.state.push(value(next)?.code());
                }
                visit(to.at.index, &self.state, cost.bits())
            };
            if_present(each_combination(&go.clauses, &AtCell(*context, from), || {
                let mut enter = |to, filters: &[NodeId]| if_present(enter(to, filters)).map(drop);
                if_present(follow(context, (go, links), from, wanted, &mut enter)).map(drop)
            }))?;
        }
        Ok(())
    }
}

/// Calls `enter` at each cell of the grid that a `go` leads to, with the tests still to be made.
fn follow(
    context: &Context,
    (go, links): (&Go, &mut Option<Links>),
    from: Address,
    wanted: &mut dyn FnMut(Pos) -> bool,
    enter: &mut impl FnMut(Site, &[NodeId]) -> Try<()>,
) -> Try<()> {
    let (world, code) = (context.world, |id| context.value_at(id, from).map(|value| value.code()));
    if code(go.when)? == 0 {
        return Ok(());
    }
    let (shape, one);
    let (offsets, filters): (&[Pos], &[NodeId]) = match go.way {
        Way::Range { range, .. } => {
            shape = context.shape(range)?;
            let Some(offsets) = &shape.offsets else {
                let links = links.get_or_insert_with(|| Links::new(context, range));
                return links.each(context, from, |to| {
                    if wanted(to.offset) { enter(to, &[]) } else { Ok(()) }
                });
            };
            (offsets, &shape.filters)
        }
        Way::Toward(Toward::Offset([layers, rows, cols])) => {
            one = [[code(layers)?, code(rows)?, code(cols)?]];
            (&one, &[])
        }
        Way::Toward(Toward::Direction(way)) => {
            let way = Direction::ALL[code(way)? as usize];
            if way.crosses_layers() && !world.program.is_3d {
                return Err(Failure::Error);
            }
            one = [way.offset()];
            (&one, &[])
        }
    };
    world.spend(4 * offsets.len())?;
    for &offset in offsets {
        let mut at = from;
        if wanted(offset) && world.step(&from, &offset, &mut at) && at.is_stored() {
            enter(Site { at, offset }, filters)?;
        }
    }
    Ok(())
}

impl Context<'_> {
    /// Whether a test holds at a cell, which it does not where a value is missing.
    pub fn passes_at(&self, test: NodeId, cell: Address) -> Try<bool> {
        passes(self.value_at(test, cell))
    }

    /// Gives `visit` each state in which a search starts at a cell.
    pub fn each_first_state(
        &self,
        search: &Search,
        cell: Address,
        mut visit: impl FnMut(&[i64]) -> Try<()>,
    ) -> Try<()> {
        each_combination(&search.starts, self, || {
            let codes =
                search.states.iter().map(|state| Ok(self.value_at(state.first, cell)?.code()));
            if_present(codes.collect::<Try<Vec<i64>>>())?.map_or(Ok(()), |state| visit(&state))
        })
    }
}
