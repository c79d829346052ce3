//! A search that is made wave by wave, no further than anyone has asked.

use super::classes::{Classes, Spot, Survey};
use super::pairs::{Pair, PairSet};
use super::queue::Queue;
use super::transitions::{Harvest, Step, Transitions};
use crate::engine::context::{Context, Failure, Try};
use crate::eval::arithmetic;
use crate::eval::locals::Sources;
use crate::grid::Address;
use crate::program::{Binary, INF, NodeId, Type};

/// So many pairs are swept at once.
const CHUNK: usize = 512;
const MOST_ANSWERS: usize = 1 << 24;

/// A condition on a cell and a state, with its answers by the state and the cell's class.
pub(super) struct Test {
    node: NodeId,
    classes: Option<Classes>,
    answers: Vec<Option<bool>>,
}

impl Test {
    /// For a part of the node `whole`.
    pub fn new(context: &Context, node: NodeId, whole: NodeId) -> Try<Test> {
        let mut survey = Survey::new(context, whole);
        let classes = survey.nodes(&[node], [Spot::LEFT; 2]).map(|()| survey.classes(Spot::LEFT));
        Ok(Test { node, classes: classes.transpose()?.flatten(), answers: Vec::new() })
    }

    /// `bind` is to bind the pair's state.
    #[inline(always)]
    pub fn holds(&mut self, context: &Context, pair: Pair, bind: impl FnOnce()) -> Try<bool> {
        let place = self.classes.as_ref().map_or(usize::MAX, |classes| {
            pair.state() * classes.count + usize::from(classes.of_cell[pair.cell()])
        });
        if let Some(&Some(answer)) = self.answers.get(place) {
            return Ok(answer);
        }
        bind();
        self.evaluate(context, pair, place)
    }

    #[inline(never)]
    fn evaluate(&mut self, context: &Context, pair: Pair, place: usize) -> Try<bool> {
        let world = context.world;
        let answer = context.passes_at(self.node, world.grid.layout.address_at(pair.cell()))?;
        if place < MOST_ANSWERS.min((world.guard.max_bytes >> 7) as usize) {
            self.answers.resize(self.answers.len().max(place + 1), None);
            self.answers[place] = Some(answer);
        }
        Ok(answer)
    }
}

/// The waves so far: their pairs, and where each ends, with its cost.
#[derive(Default)]
pub(super) struct Log {
    pub pairs: Vec<Pair>,
    pub waves: Vec<(usize, i64)>,
}

impl Log {
    pub fn start_of(&self, wave: usize) -> usize {
        wave.checked_sub(1).map_or(0, |last| self.waves[last].0)
    }
}

/// The pairs that wait. Costs are integers, or the bits of floats.
struct Waiting {
    queue: Queue<Pair>,
    seen: PairSet,
    /// The first way to a pair is a cheapest one, so a pair is seen from when it waits. Otherwise
    /// it may wait several times, and is seen when it is taken up.
    claims: bool,
    is_float: bool,
}

/// The cost after a step, or `None` if the step is barred.
#[inline(always)]
pub(super) fn total(is_float: bool, so_far: i64, cost: i64) -> Try<Option<i64>> {
    if is_float {
        let [so_far, cost] = [so_far, cost].map(|bits| f64::from_bits(bits as u64));
        let total = arithmetic::on_floats(Binary::Add, so_far, cost)?;
        Ok(total.is_finite().then_some(total.to_bits() as i64))
    } else {
        Ok(Some(arithmetic::add(so_far, cost)?).filter(|&total| total != INF))
    }
}

impl Waiting {
    #[inline(always)]
    fn push(&mut self, so_far: i64, (pair, cost): Step) -> Try<()> {
        if let Some(total) = total(self.is_float, so_far, cost)? {
            self.queue.admit(total);
            self.queue.push(total, pair);
        }
        Ok(())
    }

    fn offer(&mut self, so_far: i64, step: Step) -> Try<()> {
        if self.seen.lacks(step.0, self.claims) { self.push(so_far, step) } else { Ok(()) }
    }
}

pub(super) struct Frontier {
    id: NodeId,
    pub transitions: Transitions,
    goal: Option<Test>,
    waiting: Waiting,
    /// The cost of every step, if they all have the same.
    fare: Option<i64>,
    /// The last wave, and its cost. Several waves have one cost if some steps are free.
    wave: Vec<Pair>,
    cost: i64,
    waves: usize,
    pub visits: usize,
    /// The cost at which the goal was found.
    last_cost: Option<i64>,
    /// It is kept only once someone has asked for an earlier wave than the last.
    pub log: Option<Log>,
    end: Option<Try<()>>,
    harvest: Harvest,
    steps: Vec<Step>,
}

impl Frontier {
    pub fn new(context: &Context, id: NodeId, keeps_log: bool) -> Try<Frontier> {
        let (world, search) = (context.world, context.world.search(id).1);
        world.allow_per_cell(24, "this search")?;
        let toll = search.cost_of_entering(&world.program.graph);
        let fare = toll.filter(|&cost| context.node(cost).is_whole_grid());
        let fare =
            fare.and_then(|cost| context.whole(cost).ok()).filter(|cost| cost.float() >= 0.0);
        let is_float = context.node(id).ty == Type::Float;
        let queue = Queue::new((!is_float).then_some(1));
        Ok(Frontier {
            id,
            transitions: Transitions::new(context, id)?,
            goal: search.goal.map(|goal| Test::new(context, goal, id)).transpose()?,
            waiting: Waiting {
                queue,
                seen: PairSet::new(context),
                claims: toll.is_some(),
                is_float,
            },
            fare: fare.map(|cost| cost.bits()),
            wave: Vec::new(),
            cost: 0,
            waves: 0,
            visits: 0,
            last_cost: None,
            log: keeps_log.then(Log::default),
            end: None,
            harvest: Harvest::default(),
            steps: Vec::new(),
        })
    }

    /// Begins again, unless it has a log. States keep their numbers.
    pub fn keep_log(&mut self, context: &Context) {
        if self.log.is_none() {
            self.waiting.queue = Queue::new((!self.waiting.is_float).then_some(1));
            self.waiting.seen = PairSet::new(context);
            (self.waves, self.visits, self.cost, self.last_cost) = (0, 0, 0, None);
            (self.log, self.end) = (Some(Log::default()), None);
        }
    }

    /// The pairs of a wave and their cost, unless the search ends before it.
    #[inline]
    pub fn wave(&mut self, context: &Context, nth: usize) -> Try<Option<(&[Pair], i64)>> {
        if nth + usize::from(self.end.is_none()) < self.waves {
            self.keep_log(context);
        }
        while self.waves <= nth {
            match &self.end {
                Some(Ok(())) => return Ok(None),
                Some(Err(Failure::Error)) => return Err(Failure::Error),
                Some(Err(Failure::Missing(gap))) => return Err(Failure::Missing(*gap)),
                Some(Err(Failure::Limit(error))) => return Err(Failure::Limit(error.clone())),
                None => match self.advance(context) {
                    Ok(true) => self.waves += 1,
                    ended => self.end = Some(ended.map(drop)),
                },
            }
        }
        Ok(Some(match &self.log {
            Some(log) => (&log.pairs[log.start_of(nth)..log.waves[nth].0], log.waves[nth].1),
            None => (&self.wave, self.cost),
        }))
    }

    /// Checks the limits, with so many more bytes in use.
    pub fn has_room(&self, context: &Context, more: usize) -> Try<()> {
        let logged =
            self.log.as_ref().map_or(0, |log| 8 * log.pairs.capacity() + 16 * log.waves.capacity());
        let lists = 16 * (self.waiting.queue.len() + self.wave.capacity() + self.steps.capacity());
        let bytes = more + logged + lists + self.waiting.seen.bytes() + self.transitions.bytes();
        self.transitions.states.have_room(context, self.visits, bytes)
    }

    /// Makes the next wave, and says whether there is one.
    fn advance(&mut self, context: &Context) -> Try<bool> {
        if self.waves == 0 { self.start(context) } else { self.expand(context) }?;
        let Waiting { queue, seen, claims, .. } = &mut self.waiting;
        self.wave.clear();
        while self.wave.is_empty() {
            match queue.pop(&mut self.wave) {
                Some(cost) if self.last_cost.is_none_or(|last| cost <= last) => self.cost = cost,
                _ => return Ok(false),
            }
            if !*claims {
                let mut len = 0;
                for nth in 0..self.wave.len() {
                    self.wave[len] = self.wave[nth];
                    len += usize::from(seen.lacks(self.wave[len], true));
                }
                self.wave.truncate(len);
            }
        }
        if let Some(log) = &mut self.log {
            log.pairs.extend_from_slice(&self.wave);
            log.waves.push((log.pairs.len(), self.cost));
        }
        if let (Some(goal), None) = (&mut self.goal, self.last_cost) {
            let (search, states) = (context.world.search(self.id).1, &self.transitions.states);
            for &pair in &self.wave {
                let bind = || context.world.bind_state(search.slots(), states.codes(pair.state()));
                if goal.holds(context, pair, bind)? {
                    self.last_cost = Some(self.cost);
                    break;
                }
            }
        }
        Ok(true)
    }

    fn start(&mut self, context: &Context) -> Try<()> {
        let (world, search) = (context.world, context.world.search(self.id).1);
        let extent = match search.via {
            Some(via) => context.shape(via)?.extent(),
            None => [i64::from(world.program.is_3d), 1, 1],
        };
        let (inside, outside) =
            (context.cells_where(search.from)?, context.outside_cells(search.from, extent)?);
        for &pos in inside.iter().chain(&outside) {
            let cell = world.grid.layout.address(pos).unwrap_or(Address::unstored(pos));
            context.each_first_state(search, cell, |state| {
                let state = self.transitions.states.number(state);
                self.steps.clear();
                if cell.is_stored() {
                    self.steps.push((Pair::new(state, cell.index), 0));
                } else {
                    self.transitions.evaluate(
                        context,
                        (state as usize, cell),
                        &mut |_| true,
                        &mut self.steps,
                    )?;
                }
                self.steps.iter().try_for_each(|&step| self.waiting.offer(0, step))?;
                world.spend(4)?;
                self.has_room(context, 0)
            })?;
        }
        Ok(())
    }

    /// Puts what lies one step from the last wave in the queue.
    fn expand(&mut self, context: &Context) -> Try<()> {
        for first in (0..self.wave.len()).step_by(CHUNK) {
            let Frontier { transitions, waiting, harvest, cost, .. } = self;
            let chunk = &self.wave[first..self.wave.len().min(first + CHUNK)];
            context.world.spend(chunk.len())?;
            transitions.sweep(
                chunk,
                &mut waiting.seen,
                (waiting.claims, self.fare.is_some()),
                harvest,
            );
            match self.fare {
                _ if harvest.len == 0 => {}
                Some(fare) => {
                    if let Some(total) = total(waiting.is_float, *cost, fare)? {
                        waiting.queue.extend(total, &harvest.pairs[..harvest.len]);
                    }
                }
                None if let Some((tolls, dearest)) = transitions.small_tolls()
                    && !waiting.is_float
                    && *cost < INF - dearest =>
                {
                    waiting.queue.admit(*cost + dearest);
                    waiting
                        .queue
                        .push_all(*cost, &harvest.pairs[..harvest.len], |pair| tolls[pair.cell()]);
                }
                None => {
                    transitions.harvested(harvest).try_for_each(|step| waiting.push(*cost, step))?
                }
            }
            let is_due = self.visits % CHUNK + chunk.len() >= CHUNK;
            self.visits += chunk.len();
            for nth in 0..self.harvest.rest.len() {
                let ((pair, row), known) = (self.harvest.rest[nth], self.transitions.states.len());
                self.steps.clear();
                self.transitions.steps(context, pair, row, &mut self.steps)?;
                self.steps.iter().try_for_each(|&step| self.waiting.offer(self.cost, step))?;
                if self.steps.len() > 16 || self.transitions.states.len() > known {
                    self.has_room(context, 0)?;
                }
            }
            if is_due {
                context.world.guard.note_visits(self.visits);
                self.has_room(context, 0)?;
            }
        }
        Ok(())
    }
}
