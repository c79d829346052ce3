//! `search`: cheapest ways over pairs of a cell and a state.
//!
//! States are numbered as they are met ([`pairs`]), cells are sorted into [`classes`], and the
//! steps between them are tabled ([`transitions`]). The [`frontier`] gives the pairs in waves of
//! rising cost. Each question reads as many waves as it needs, so asking for one cell or for the
//! nearest goal ends the search early, and a later question takes it up again.

mod classes;
mod frontier;
mod pairs;
mod plain;
mod queue;
mod trace;
mod transitions;

use std::cell::{RefCell, RefMut};

use elsa::FrozenMap;
use frontier::{Frontier, Test};
use pairs::Pair;
pub(super) use queue::Queue;
use rustc_hash::FxBuildHasher;

use super::context::{Context, Failure, Try};
use super::stats::SearchStats;
use crate::eval::locals::Sources;
use crate::eval::world::Moment;
use crate::grid::{Address, Bounds, Plane};
use crate::program::{Among, Fold, INF, NodeId, Op, Type, Value};

type Slot<T> = RefCell<Option<(Moment, T)>>;

/// What is kept of the searches of a run, by node.
#[derive(Default)]
pub(crate) struct Searches {
    frontiers: FrozenMap<NodeId, Box<Slot<Frontier>>, FxBuildHasher>,
    answers: FrozenMap<NodeId, Box<Slot<Answers>>, FxBuildHasher>,
    pub stats: RefCell<Vec<SearchStats>>,
}

/// What the waves so far say of `NAME`, `NAME(C)` or a `path`, by the index of a cell.
struct Answers {
    test: Option<Test>,
    is_found: Vec<bool>,
    costs: Vec<i64>,
    waves_read: usize,
    is_complete: bool,
    /// How often one cell has been asked for.
    probes: usize,
    /// The pairs of the last wave whose cells had not been found.
    fresh: Vec<Pair>,
}

impl<'a> Context<'a> {
    fn among(&self, id: NodeId) -> Option<&'a Among> {
        if let Op::Among(among) = &self.node(id).op { Some(among) } else { None }
    }

    /// What is kept for a node, made anew if something that the node uses has changed.
    fn kept<T>(
        &self,
        slots: &'a FrozenMap<NodeId, Box<Slot<T>>, FxBuildHasher>,
        id: NodeId,
        make: impl FnOnce() -> Try<T>,
    ) -> Try<&'a Slot<T>> {
        let slot = slots.get(&id).unwrap_or_else(|| slots.insert(id, Box::default()));
        let mut kept = slot.try_borrow_mut().map_err(|_| Failure::Error)?;
        kept.take_if(|kept| !self.world.unchanged_since(kept.0, self.node(id).uses));
        if kept.is_none() {
            let made = make()?;
            *kept = Some((self.world.now(), made));
        }
        Ok(slot)
    }

    fn frontier(&self, asker: NodeId) -> Try<&'a Slot<Frontier>> {
        let id = self.world.search(asker).0;
        // A question with the name of a `for` in it will be asked again.
        let is_read_again = self.node(asker).locals != self.node(id).locals;
        self.kept(&self.caches.searches.frontiers, id, || Frontier::new(self, id, is_read_again))
    }

    fn answers(&self, id: NodeId) -> Try<RefMut<'a, Answers>> {
        opened(self.kept(&self.caches.searches.answers, id, || {
            self.world.allow_per_cell(24, "this search")?;
            let (len, among) = (self.world.grid.layout.len(), self.among(id));
            let mut answers = Answers {
                test: among.map(|among| Test::new(self, among.test, id)).transpose()?,
                is_found: vec![false; len],
                costs: vec![0; len],
                waves_read: 0,
                is_complete: false,
                probes: 0,
                fresh: Vec::new(),
            };
            if among.is_some_and(|among| among.traces) {
                self.trace(id, &mut answers)?;
            }
            Ok(answers)
        })?)
    }

    /// Leaves the pairs of the next wave that pass the test, at cells not yet found, in `fresh`.
    #[inline]
    fn read_wave(
        &self,
        id: NodeId,
        frontier: &Slot<Frontier>,
        answers: &mut Answers,
    ) -> Try<Option<i64>> {
        let Answers { test, is_found, fresh, .. } = answers;
        let mut source = opened(frontier)?;
        let Some((wave, cost)) = source.wave(self, answers.waves_read)? else { return Ok(None) };
        fresh.clear();
        fresh.extend(wave.iter().filter(|pair| !is_found[pair.cell()]));
        self.world.spend(1 + wave.len() / 8)?;
        // The test may ask the same search.
        drop(source);
        if let (Some(test), Some(among)) = (test, self.among(id)) {
            let mut len = 0;
            for nth in 0..fresh.len() {
                let pair = fresh[nth];
                let bind = || {
                    if let Some((_, frontier)) = &*frontier.borrow() {
                        let codes = frontier.transitions.states.codes(pair.state());
                        self.world.bind_state(among.slots.iter().copied(), codes);
                    }
                };
                fresh[len] = pair;
                len += usize::from(test.holds(self, pair, bind)?);
            }
            fresh.truncate(len);
        }
        answers.waves_read += 1;
        Ok(Some(cost))
    }

    /// Reads waves until one finds a cell that `is_wanted`, and gives that cell.
    fn read_until(
        &self,
        id: NodeId,
        answers: &mut Answers,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Try<Option<usize>> {
        if answers.is_complete {
            return Ok(None);
        }
        let (frontier, mut wanted) = (self.frontier(id)?, None);
        while wanted.is_none() {
            let Some(cost) = self.read_wave(id, frontier, answers)? else {
                answers.is_complete = true;
                break;
            };
            for cell in answers.fresh.iter().map(|pair| pair.cell()) {
                (answers.is_found[cell], answers.costs[cell]) = (true, cost);
                if is_wanted(cell) {
                    wanted = Some(cell);
                }
            }
        }
        self.note_search(id, &*opened(frontier)?);
        Ok(wanted)
    }

    fn trace(&self, id: NodeId, answers: &mut Answers) -> Try<()> {
        let (frontier, mut ends, mut least) = (self.frontier(id)?, Vec::new(), None);
        opened(frontier)?.keep_log(self);
        let mut waves = 0;
        while let Some(cost) = self.read_wave(id, frontier, answers)?
            && least.is_none_or(|least| cost == least)
        {
            ends.append(&mut answers.fresh);
            if !ends.is_empty() {
                (least, waves) = (Some(cost), answers.waves_read);
            }
        }
        answers.is_complete = true;
        let is_float = self.node(self.world.search(id).0).ty == Type::Float;
        let mut frontier = opened(frontier)?;
        self.note_search(id, &frontier);
        frontier.trace(self, (ends, waves), is_float, &mut answers.is_found)
    }

    fn note_search(&self, asker: NodeId, frontier: &Frontier) {
        self.world.guard.note_visits(0);
        let (span, transitions) =
            (self.node(self.world.search(asker).0).span, &frontier.transitions);
        let (states, is_tabled) = (transitions.states.len(), transitions.is_tabled());
        SearchStats { span, states, visits: frontier.visits, is_tabled }
            .add_to(&mut self.caches.searches.stats.borrow_mut());
    }

    /// The value of `NAME`, `NAME(C)` or a `path` at a cell.
    pub(super) fn searched_at(&self, id: NodeId, cell: Address) -> Try<Value> {
        if !cell.is_stored() {
            return self.searched_outside(id, cell);
        }
        let mut answers = self.answers(id)?;
        answers.probes += 1;
        // A small grid is asked cell by cell, and is to meet the same errors as a large one.
        if answers.probes == self.world.grid.layout.cells() {
            self.read_until(id, &mut answers, |_| false)?;
        } else if !answers.is_found[cell.index] {
            self.read_until(id, &mut answers, |found| found == cell.index)?;
        }
        Ok(answers.at(cell.index, self.node(id).ty))
    }

    fn searched_outside(&self, id: NodeId, cell: Address) -> Try<Value> {
        let (ty, search, mut cost) = (self.node(id).ty, self.world.search(id).1, INF);
        if ty == Type::Truth {
            return Ok(Value::Truth(false));
        } else if self.passes_at(search.from, cell)? {
            // The test may bind the sources of the first states again, so it waits for them all.
            let mut states = Vec::new();
            self.each_first_state(search, cell, |state| {
                states.push(state.to_vec());
                Ok(self.world.guard.allow(128 * states.len() as u64, "this search")?)
            })?;
            for state in states {
                let among = self
                    .among(id)
                    .inspect(|among| self.world.bind_state(among.slots.iter().copied(), &state));
                if among.map_or(Ok(true), |among| self.passes_at(among.test, cell))? {
                    cost = 0;
                }
            }
        }
        Ok(Value::from_code(cost, ty))
    }

    pub(super) fn searched_plane(&self, id: NodeId) -> Option<Plane> {
        let (ty, mut answers) = (self.node(id).ty, self.answers(id).ok()?);
        self.read_until(id, &mut answers, |_| false).ok()?;
        let nothing =
            if ty == Type::Truth { Value::Truth(false) } else { Value::from_code(INF, ty) };
        let mut plane = Plane::filled(nothing, answers.costs.len());
        for cell in (0..answers.costs.len()).filter(|&cell| answers.is_found[cell]) {
            plane.set(cell, &answers.at(cell, ty));
        }
        if ty == Type::Truth {
            plane.admit(Bounds::TRUTH);
        }
        Some(plane)
    }

    /// `None` unless the node is `min(SEARCH where C)`, which ends at the nearest such cell.
    pub(super) fn nearest_goal(&self, id: NodeId) -> Option<Try<Value>> {
        let Op::Total { fold: Fold::Min, term, filter } = self.node(id).op else { return None };
        matches!(self.node(term).op, Op::Search(_) | Op::Among(_)).then(|| {
            let (layout, ty) = (&self.world.grid.layout, self.node(id).ty);
            let mut is_goal = vec![filter.is_none(); layout.len()];
            if let Some(filter) = filter {
                let goals = self.cells_where(filter)?;
                if goals.is_empty() {
                    return Ok(Value::from_code(INF, ty));
                }
                goals
                    .iter()
                    .filter_map(|&goal| layout.index(goal))
                    .for_each(|goal| is_goal[goal] = true);
            }
            let mut answers = self.answers(term)?;
            let known = (0..layout.len()).filter(|&cell| is_goal[cell] && answers.is_found[cell]);
            let nearest = match known.min_by_key(|&cell| answers.costs[cell]) {
                None => self.read_until(term, &mut answers, |cell| is_goal[cell])?,
                known => known,
            };
            Ok(nearest.map_or(Value::from_code(INF, ty), |cell| answers.at(cell, ty)))
        })
    }
}

fn opened<T>(slot: &Slot<T>) -> Try<RefMut<'_, T>> {
    let kept = slot.try_borrow_mut().map_err(|_| Failure::Error)?;
    RefMut::filter_map(kept, |kept| kept.as_mut().map(|kept| &mut kept.1))
        .map_err(|_| Failure::Error)
}

impl Answers {
    #[inline]
    fn at(&self, cell: usize, ty: Type) -> Value {
        match self.is_found[cell] {
            is_found if ty == Type::Truth => Value::Truth(is_found),
            true => Value::from_bits(self.costs[cell], ty),
            false => Value::from_code(INF, ty),
        }
    }
}
