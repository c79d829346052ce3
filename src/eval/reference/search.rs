//! A `search`, by Dijkstra's method over pairs of a cell and a state.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::ControlFlow::Continue;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Eval;
use super::missing::{Attempt, Halt, if_present};
use super::walk::Gaps;
use crate::diagnostic::Span;
use crate::eval::locals::Sources;
use crate::eval::search::{MOST_STATES, MOST_VISITS, each_combination, outgrown};
use crate::eval::{Place, World, arithmetic};
use crate::grid::{Pos, plus};
use crate::program::{Among, Binary, Go, INF, NodeId, Op, RangeId, Search, Toward, Value, Way};

/// A cell, and the codes of a state.
pub(super) type Pair = (Pos, Vec<i64>);

/// The least cost of each pair on the grid. Floats that are not negative have the order of their bits.
pub(super) type Costs = BTreeMap<Pair, i64>;

const BYTES_PER_PAIR: usize = 256;

/// The sources of a `go`, as they are at the cell left.
struct AtCell<'a>(Eval<'a>, Place);

impl Sources for AtCell<'_> {
    type Error = Halt;

    fn world(&self) -> &World<'_> {
        self.0.world
    }

    fn statement(&self) -> Span {
        self.0.statement
    }

    fn source_value(&self, node: NodeId) -> Attempt<Value> {
        self.0.try_value(node, &self.1)
    }

    fn cells_where(&self, test: NodeId) -> Attempt<Arc<Vec<Pos>>> {
        self.0.cells_passing(test)
    }
}

impl Eval<'_> {
    /// The value of `NAME`, `NAME(C)` or `path(NAME, to: C)`.
    pub(super) fn searched(&self, id: NodeId, cell: Pos) -> Attempt<Value> {
        let (node, (search_id, search)) = (self.node(id), self.world.search(id));
        let among = if let Op::Among(among) = &node.op { Some(&**among) } else { None };
        let traces = among.filter(|among| among.traces);
        let nothing = traces.map_or(Value::from_code(INF, node.ty), |_| Value::Truth(false));
        let layout = &self.world.grid.layout;
        let Some(index) = layout.index(cell) else {
            let mut value = nothing;
            if traces.is_none() && self.passes(search.from, &Place::at(cell))? {
                for pair in self.first_pairs(search_id, cell)? {
                    if self.is_among(among, &pair)? {
                        value = Value::from_code(0, node.ty);
                    }
                }
            }
            return Ok(value);
        };
        let table = || {
            self.world.allow_per_cell(size_of::<Value>(), "this search")?;
            let explore = || self.explore(search_id).map(Arc::new);
            let uses = self.node(search_id).uses;
            let costs = self.memo.searches.attempt(self.world, search_id, uses, explore)?;
            let mut ends = Vec::new();
            for (pair, &cost) in costs.iter() {
                self.world.spend(1)?;
                if self.is_among(among, pair)? {
                    ends.push((cost, pair));
                }
            }
            ends.sort();
            let mut values = vec![nothing; layout.len()];
            let mut put = |cell, value| layout.index(cell).map(|index| values[index] = value);
            if traces.is_some() {
                let nearest = ends.iter().take_while(|end| end.0 == ends[0].0).map(|end| end.1);
                for cell in self.trace(search_id, &costs, nearest.cloned().collect())? {
                    put(cell, Value::Truth(true));
                }
            } else {
                for (cost, pair) in ends.into_iter().rev() {
                    put(pair.0, Value::from_bits(cost, node.ty));
                }
            }
            Ok(Arc::new(values))
        };
        Ok(self.memo.distances.attempt(self.world, id, node.uses, table)?[index].clone())
    }

    pub(super) fn is_among(&self, among: Option<&Among>, (cell, state): &Pair) -> Attempt<bool> {
        let Some(among) = among else { return Ok(true) };
        self.world.bind_state(among.slots.iter().copied(), state);
        self.passes(among.test, &Place::at(*cell))
    }

    fn codes(&self, nodes: impl Iterator<Item = NodeId>, place: &Place) -> Attempt<Vec<i64>> {
        nodes.map(|node| Ok(self.try_value(node, place)?.code())).collect()
    }

    pub(super) fn first_pairs(&self, id: NodeId, cell: Pos) -> Attempt<Vec<Pair>> {
        let (search, mut pairs) = (self.world.search(id).1, Vec::new());
        each_combination(&search.starts, self, || {
            let firsts = search.states.iter().map(|state| state.first);
            pairs.extend(
                if_present(self.codes(firsts, &Place::at(cell)))?.map(|state| (cell, state)),
            );
            self.has_room(id, pairs.iter(), pairs.len())
        })?;
        Ok(pairs)
    }

    fn has_room<'p>(
        &self,
        id: NodeId,
        pairs: impl Iterator<Item = &'p Pair> + Clone,
        count: usize,
    ) -> Attempt<()> {
        let each = BYTES_PER_PAIR + 16 * self.world.search(id).1.states.len();
        let bytes = self.world.grid.bytes() + (count * each) as u64;
        if bytes <= self.world.guard.max_bytes && count < MOST_VISITS {
            return Ok(());
        }
        Err(outgrown(self.world, id, pairs.map(|pair| &pair.1[..]), (count, bytes)).into())
    }

    /// The cells at which a way may start. `via` says how far outside the grid those may lie.
    pub(super) fn sources(&self, from: NodeId, via: Option<RangeId>) -> Attempt<Vec<Pos>> {
        let extent = match via {
            Some(via) => self.shape(via)?.extent(),
            None => [i64::from(self.world.program.is_3d), 1, 1],
        };
        Ok([&self.cells_passing(from)?[..], &self.outside_sources(from, extent)?].concat())
    }

    fn explore(&self, id: NodeId) -> Attempt<Costs> {
        let (world, search) = (self.world, self.world.search(id).1);
        let (mut open, mut costs, mut last) = (BinaryHeap::new(), Costs::new(), i64::MAX);
        let mut states = FxHashSet::default();
        for cell in self.sources(search.from, search.via)? {
            open.extend(self.first_pairs(id, cell)?.into_iter().map(|pair| Reverse((0, pair))));
            self.has_room(id, open.iter().map(|next| &next.0.1), open.len())?;
        }
        while let Some(Reverse((cost, pair))) = open.pop().filter(|next| next.0.0 <= last) {
            if costs.contains_key(&pair) {
                continue;
            }
            if states.insert(pair.1.clone()) && states.len() == MOST_STATES {
                let states = states.iter().map(Vec::as_slice);
                return Err(outgrown(world, id, states, (costs.len(), 0)).into());
            }
            if world.is_inside(pair.0) {
                costs.insert(pair.clone(), cost);
                world.bind_state(search.slots(), &pair.1);
                if search.goal.map_or(Ok(false), |goal| self.passes(goal, &Place::at(pair.0)))? {
                    last = cost;
                }
            }
            open.extend(self.steps(id, &pair, cost)?.into_iter().map(Reverse));
            self.has_room(id, costs.keys(), costs.len() + open.len())?;
        }
        Ok(costs)
    }

    /// The cells of all cheapest ways to these pairs.
    fn trace(&self, id: NodeId, costs: &Costs, mut open: Vec<Pair>) -> Attempt<Vec<Pos>> {
        let mut before: BTreeMap<Pair, Vec<Pair>> = BTreeMap::new();
        let mut links = 0;
        for (pair, &cost) in costs {
            for (total, next) in self.steps(id, pair, cost)? {
                if costs.get(&next) == Some(&total) {
                    before.entry(next).or_default().push(pair.clone());
                    links += 1;
                }
            }
            self.has_room(id, costs.keys(), costs.len() + links)?;
        }
        let mut cells = Vec::new();
        while let Some(pair) = open.pop() {
            cells.push(pair.0);
            open.extend(before.remove(&pair).unwrap_or_default());
        }
        Ok(cells)
    }

    /// Where each step from a pair leads, and the total cost there.
    pub(super) fn steps(
        &self,
        id: NodeId,
        (cell, state): &Pair,
        so_far: i64,
    ) -> Attempt<Vec<(i64, Pair)>> {
        let search: &Search = self.world.search(id).1;
        let (so_far, mut steps) = (Value::from_bits(so_far, self.node(id).ty), Vec::new());
        self.world.bind_state(search.slots(), state);
        for go in &search.gos {
            let mut enter = |place: &Place| {
                if !self.world.is_inside(place.cell) || !self.try_holds(go.into, place)? {
                    return Ok(());
                }
                let cost = self.cost(go.cost, place, "`into`")?;
                if !cost.is_infinite() {
                    let next = self.codes(go.next.iter().copied(), place)?;
                    let total = arithmetic::binary(Binary::Add, &so_far, &cost)
                        .map_err(|fault| self.fault(id, fault, &[so_far.clone(), cost], place))?;
                    steps.push((total.bits(), (place.cell, next)));
                }
                self.has_room(id, steps.iter().map(|step| &step.1), steps.len())
            };
            let sources = AtCell(*self, Place::at(*cell));
            if_present(each_combination(&go.clauses, &sources, || {
                if_present(self.follow(go, *cell, &mut enter)).map(drop)
            }))?;
        }
        Ok(steps)
    }

    /// Calls `enter` at each cell that a `go` leads to.
    fn follow(
        &self,
        go: &Go,
        owner: Pos,
        enter: &mut dyn FnMut(&Place) -> Attempt<()>,
    ) -> Attempt<()> {
        let here = Place::at(owner);
        self.world.spend(1)?;
        if !self.try_holds(go.when, &here)? {
            return Ok(());
        }
        let offset = match go.way {
            Way::Range { range, .. } => {
                let mut visit = |place: &Place| enter(place).map(Continue);
                return self.try_walk(&*self.shape(range)?, owner, &mut Gaps::Block, &mut visit);
            }
            Way::Toward(Toward::Offset(offset)) => self.numbers(offset, &here)?,
            Way::Toward(Toward::Direction(way)) => self.step(way, &self.try_value(way, &here)?)?,
        };
        let entered = self.world.cell_at(plus(owner, offset));
        entered.map_or(Ok(()), |cell| enter(&Place { cell, owner, offset }))
    }
}
