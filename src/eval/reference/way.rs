//! One cheapest way of a `distance` or a `search`, step by step, for those who ask to see it.
//!
//! This is Dijkstra's method once more. It keeps where each pair came from, and ends at the goal.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::Eval;
use super::missing::Attempt;
use super::search::Pair;
use crate::diagnostic::Result;
use crate::eval::Place;
use crate::grid::Pos;
use crate::program::{NodeId, Op, Value};

const BYTES_PER_VISIT: usize = 96;

/// Where a way is to end. The test of `NAME(C)` or of a `path` must hold there too.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    Cell(Pos),
    /// Anywhere for a `path`, and else at the search's `to`.
    Own,
}

/// A cell of a way, with the walker's state and the cost so far.
pub(crate) struct Leg {
    pub cell: Pos,
    pub state: Vec<Value>,
    pub cost: Value,
}

/// A cell and the number of a state.
type Spot = ([i32; 3], u32);

/// The spots that have been reached, each with its least cost so far and the spot before it.
#[derive(Default)]
struct Visits {
    best: FxHashMap<Spot, (i64, Spot)>,
    /// Of equal costs, the one that was found first comes first.
    open: BinaryHeap<Reverse<(i64, u64, Spot)>>,
    found: u64,
    numbers: FxHashMap<Vec<i64>, u32>,
    states: Vec<Vec<i64>>,
}

impl Visits {
    /// A start comes after itself.
    fn reach(&mut self, (cell, state): Pair, cost: i64, before: Option<Spot>) {
        let number = *self.numbers.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() as u32 - 1
        });
        // No side is longer than 2^32, so the low bits tell the cells apart.
        let spot = (cell.map(|n| n as i32), number);
        if self.best.get(&spot).is_none_or(|best| cost < best.0) {
            self.best.insert(spot, (cost, before.unwrap_or(spot)));
            self.found += 1;
            self.open.push(Reverse((cost, self.found, spot)));
        }
    }

    fn pair(&self, (cell, state): Spot) -> Pair {
        (cell.map(i64::from), self.states[state as usize].clone())
    }
}

impl Eval<'_> {
    /// A cheapest way from its start, or none if there is no way. The node is a distance, a search,
    /// or a question that is put to one.
    pub fn cheapest_way(&self, id: NodeId, goal: Goal) -> Result<Vec<Leg>> {
        self.strictly(self.try_way(id, goal))
    }

    fn try_way(&self, id: NodeId, goal: Goal) -> Attempt<Vec<Leg>> {
        let among = if let Op::Among(among) = &self.node(id).op { Some(&**among) } else { None };
        let id = among.map_or(id, |among| among.search);
        let (op, ty) = (&self.node(id).op, self.node(id).ty);
        let search = if let Op::Search(search) = op { Some(&**search) } else { None };
        let mut visits = Visits::default();
        let sources = match *op {
            Op::Distance(paths, _) => self.sources(paths.from, Some(paths.via))?,
            _ => self.sources(self.world.search(id).1.from, self.world.search(id).1.via)?,
        };
        for cell in sources {
            let pairs = if search.is_some() {
                self.first_pairs(id, cell)?
            } else {
                vec![(cell, Vec::new())]
            };
            pairs.into_iter().for_each(|pair| visits.reach(pair, 0, None));
        }
        let is_at_goal = |pair: &Pair| match search.and_then(|search| Some((search, search.goal?)))
        {
            Some((search, test)) => {
                self.world.bind_state(search.slots(), &pair.1);
                self.passes(test, &Place::at(pair.0))
            }
            None => Ok(false),
        };
        let mut last = i64::MAX;
        while let Some(Reverse((cost, _, spot))) = visits.open.pop().filter(|next| next.0.0 <= last)
        {
            if visits.best[&spot].0 < cost {
                continue;
            }
            let pair = visits.pair(spot);
            if self.world.is_inside(pair.0) {
                let ends_the_search = is_at_goal(&pair)?;
                last = if ends_the_search { cost } else { last };
                let is_there = match goal {
                    Goal::Cell(cell) => cell == pair.0,
                    Goal::Own => among.is_some() || ends_the_search,
                };
                if is_there && self.is_among(among, &pair)? {
                    let before =
                        |spot: &Spot| Some(visits.best[spot].1).filter(|other| other != spot);
                    let leg = |spot: Spot| {
                        let (cell, codes) = visits.pair(spot);
                        let slots = search.into_iter().flat_map(|search| search.slots());
                        let state =
                            slots.zip(codes).map(|(slot, code)| Value::from_code(code, slot.ty));
                        Leg {
                            cell,
                            state: state.collect(),
                            cost: Value::from_bits(visits.best[&spot].0, ty),
                        }
                    };
                    let mut way: Vec<Leg> =
                        std::iter::successors(Some(spot), before).map(leg).collect();
                    way.reverse();
                    return Ok(way);
                }
            }
            if let Op::Distance(paths, price) = *op {
                let so_far = Value::from_bits(cost, ty);
                self.each_step(id, paths, Some(price), (pair.0, &so_far), &mut |cell, total| {
                    if !total.is_infinite() {
                        visits.reach((cell, Vec::new()), total.bits(), Some(spot));
                    }
                })?;
            } else {
                for (total, next) in self.steps(id, &pair, cost)? {
                    visits.reach(next, total, Some(spot));
                }
            }
            let bytes = BYTES_PER_VISIT * (visits.best.len() + 2 * visits.states.len());
            self.world.guard.allow(bytes as u64, "finding the way")?;
        }
        Ok(Vec::new())
    }
}
