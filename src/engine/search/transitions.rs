//! The steps of a search, tabled as they are met, as in a lazy DFA.
//!
//! A state and the class of the cell left give a row of moves. A move and the class of the cell
//! entered give the new state and the cost. Bytecode fills the gaps, and takes every step of a
//! search whose cells fall into no classes.

use super::classes::{Classes, Spot, Survey};
use super::pairs::{Pair, PairSet, States};
use super::plain::{self, PlainRows, keep_new};
use crate::engine::FastPaths;
use crate::engine::bytecode::Stepper;
use crate::engine::context::{Context, Try};
use crate::grid::{Address, Border, Column, Plane, Pos};
use crate::program::{INF, NodeId, Search, Value, Way};

/// Filling a row takes time by the square of its moves.
const MOST_MOVES: usize = 64;
/// A full table is begun again if it has served a pair for so many outcomes, and else dropped.
const OUTCOMES_PER_USE: usize = 16;

/// Where a step leads, and its cost.
pub(super) type Step = (Pair, i64);

#[derive(Clone, Copy)]
struct Outcome {
    state: u32,
    /// An index into the costs, or for [`SEVERAL`] into the lists.
    cost: u32,
}

const BARRED: Outcome = Outcome { state: 0, cost: 0 };
const UNKNOWN: Outcome = Outcome { state: u32::MAX, cost: 0 };
const SEVERAL: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
struct Move {
    shift: i32,
    /// Where its outcomes start. A move that may pass the halo has 0 here, where all are unknown.
    outcomes: u32,
}

/// Some moves.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Row {
    start: u32,
    end: u32,
}

impl Row {
    /// It stands for all the moves of a pair, before they are known.
    pub const ALL: Row = Row { start: u32::MAX, end: 0 };
    const UNTABLED: Row = Row { start: u32::MAX, end: 1 };
}

struct Table {
    left: Classes,
    entered: Classes,
    rows: Vec<Row>,
    moves: Vec<Move>,
    longest_row: usize,
    /// For each move, its offset and where its outcomes really start.
    offsets: Vec<(Pos, usize)>,
    outcomes: Vec<Outcome>,
    costs: Vec<i64>,
    lists: Vec<Vec<(u32, i64)>>,
    /// The most rows, and the most outcomes.
    room: usize,
    is_full: bool,
    uses: usize,
    known_rows: usize,
    /// `None` if no row can be plain. With the places of those that may have become so.
    plain: Option<(PlainRows, Vec<usize>)>,
}

/// What a sweep over some pairs has found.
#[derive(Default)]
pub(super) struct Harvest {
    /// Only the first `len` count.
    pub pairs: Vec<Pair>,
    costs: Vec<u32>,
    are_new: Vec<bool>,
    /// The pairs whose rows are not plain.
    others: Vec<Pair>,
    pub len: usize,
    /// What the table could not answer at once.
    pub rest: Vec<(Pair, Row)>,
}

pub(super) struct Transitions {
    id: NodeId,
    pub states: States,
    table: Option<Table>,
    /// The cost of entering each cell, if nothing else bears on it. Classes then leave it out.
    tolls: Option<Plane>,
    stepper: Stepper,
}

impl Table {
    fn new(context: &Context, id: NodeId, has_tolls: bool) -> Try<Option<Table>> {
        let (world, mut survey) = (context.world, Survey::new(context, id));
        if !world.tuning.allows(FastPaths::PATHS)
            || survey_steps(context, &mut survey, world.search(id).1, has_tolls).is_none()
        {
            return Ok(None);
        }
        // A row is of use only to another cell of the same class.
        let is_shared = |left: &Classes| left.count <= 64.max(world.grid.layout.cells() / 4);
        let Some(left) = survey.classes(Spot::LEFT)?.filter(is_shared) else { return Ok(None) };
        Ok(survey.classes(Spot::ENTERED)?.map(|entered| Table {
            outcomes: vec![UNKNOWN; entered.count],
            plain: (world.tuning.allows(FastPaths::PLAIN_MOVES)
                && entered.count <= plain::MOST_CLASSES
                && world.grid.layout.border != Border::Wrap)
                .then(Default::default),
            known_rows: 0,
            left,
            entered,
            rows: Vec::new(),
            moves: Vec::new(),
            longest_row: 0,
            offsets: Vec::new(),
            costs: vec![0],
            lists: Vec::new(),
            room: world.tuning.thresholds.tabled_steps.min((world.guard.max_bytes >> 10) as usize),
            is_full: false,
            uses: 0,
        }))
    }

    #[inline(always)]
    fn row_of(&self, pair: Pair) -> usize {
        pair.state() * self.left.count + usize::from(self.left.of_cell[pair.cell()])
    }

    /// As [`Table::row_of`], where a class is known without a look. Class 0 is the halo.
    #[inline(always)]
    fn quick_row_of(&self) -> impl Fn(Pair) -> usize {
        let has_one_class = self.left.count == 2;
        move |pair| if has_one_class { 2 * pair.state() + 1 } else { self.row_of(pair) }
    }

    /// Notes that more has become known of a pair's row.
    fn note_filled(&mut self, pair: Pair) {
        let place = self.row_of(pair);
        if let (Some((_, filled)), ..plain::MOST_ROWS) = (&mut self.plain, place) {
            filled.push(place);
        }
    }

    /// A move as [`PlainRows::add`] takes it, if it is plain. One that is always barred enters no class.
    fn as_plain(&self, step: Move, dense_states: u32) -> Option<(i32, u32, u8)> {
        let outcomes = &self.outcomes[step.outcomes as usize..][..self.entered.count];
        let state = outcomes.iter().map(|outcome| outcome.state).max()?;
        let is_plain =
            outcomes.iter().all(|outcome| [BARRED.state, state].contains(&outcome.state));
        let classes = outcomes
            .iter()
            .rev()
            .fold(0, |bits, to| bits << 1 | u8::from(to.state != BARRED.state));
        (is_plain && state < dense_states).then_some((step.shift, state, classes))
    }

    /// Takes in the rows that have become plain, and says whether nearly all are.
    fn is_mostly_plain(&mut self, dense_states: u32) -> bool {
        while let Some(place) = self.plain.as_mut().and_then(|plain| plain.1.pop()) {
            let Row { start, end } = self.rows[place];
            let moves = self.moves[start as usize..end as usize].iter();
            let moves: Option<Vec<_>> =
                moves.map(|&step| self.as_plain(step, dense_states)).collect();
            if let (Some(mut moves), Some((plain, _))) = (moves, &mut self.plain) {
                moves.retain(|step| step.2 != 0);
                plain.add(place, &moves, &self.entered);
            }
        }
        self.plain.as_ref().is_some_and(|plain| 4 * plain.0.count > 3 * self.known_rows)
    }

    fn add_row(&mut self, context: &Context, offsets: &[Pos]) -> Row {
        let (layout, start) = (&context.world.grid.layout, self.moves.len() as u32);
        (self.longest_row, self.known_rows) =
            (self.longest_row.max(offsets.len()), self.known_rows + 1);
        for &offset in offsets {
            let first = self.outcomes.len();
            self.outcomes.resize(first + self.entered.count, UNKNOWN);
            if layout.border != Border::Wrap {
                self.outcomes[first] = BARRED;
            }
            let shift = layout.within_halo(offset).then(|| layout.shift(offset).try_into().ok());
            self.moves.push(match shift.flatten() {
                Some(shift) => Move { shift, outcomes: first as u32 },
                None => Move { shift: 0, outcomes: 0 },
            });
            self.offsets.push((offset, first));
        }
        Row { start, end: self.moves.len() as u32 }
    }

    fn outcome_of(&mut self, steps: &[Step]) -> Outcome {
        match *steps {
            [] => BARRED,
            [(pair, cost)] => {
                if self.costs.last() != Some(&cost) {
                    self.costs.push(cost);
                }
                Outcome { state: pair.state() as u32, cost: self.costs.len() as u32 - 1 }
            }
            _ if steps.len() > MOST_MOVES || self.lists.len() * MOST_MOVES > self.room => UNKNOWN,
            _ => {
                self.lists.push(steps.iter().map(|step| (step.0.state() as u32, step.1)).collect());
                Outcome { state: SEVERAL, cost: self.lists.len() as u32 - 1 }
            }
        }
    }

    /// Writes down where every move of these pairs leads, and says how many there are.
    #[inline(never)]
    fn expand<const NOTES_COSTS: bool>(
        &self,
        wave: &[Pair],
        dense_states: u32,
        harvest: &mut Harvest,
    ) -> usize {
        let (place_of, mut len) = (self.quick_row_of(), 0);
        let (entered, outcomes, moves) =
            (&self.entered.of_cell[..], &self.outcomes[..], &self.moves[..]);
        let (pairs, costs) = (&mut harvest.pairs[harvest.len..], &mut harvest.costs[..]);
        for &pair in wave {
            let row = self.rows.get(place_of(pair)).unwrap_or(&Row::ALL);
            let Some((moves, slots)) = moves
                .get(row.start as usize..row.end as usize)
                .and_then(|moves| Some((moves, pairs.get_mut(len..len + moves.len())?)))
            else {
                harvest.rest.push((pair, Row::ALL));
                continue;
            };
            for (nth, (step, slot)) in moves.iter().zip(slots).enumerate() {
                let to = pair.cell().wrapping_add_signed(step.shift as isize);
                let Outcome { mut state, cost } =
                    outcomes[step.outcomes as usize + usize::from(entered[to])];
                if state >= dense_states {
                    std::hint::cold_path();
                    let start = row.start + nth as u32;
                    harvest.rest.push((pair, Row { start, end: start + 1 }));
                    state = BARRED.state;
                }
                *slot = Pair::new(state, to);
                if NOTES_COSTS {
                    costs[len + nth] = cost;
                }
            }
            len += moves.len();
        }
        len
    }

    /// Whether a pair is new is a coin toss to the processor, so each is kept by counting it. That
    /// has a loop of its own, since loads would else wait to learn where the last pair was stored.
    #[inline(never)]
    fn sweep<const CLAIMS: bool, const NOTES_COSTS: bool>(
        &self,
        wave: &[Pair],
        seen: &mut PairSet,
        harvest: &mut Harvest,
    ) {
        let (stride, words) = (seen.stride, &mut seen.dense[..]);
        let all = self.expand::<NOTES_COSTS>(wave, (words.len() / stride) as u32, harvest);
        let (pairs, are_new) =
            (&mut harvest.pairs[harvest.len..][..all], &mut harvest.are_new[..all]);
        for (pair, is_new) in pairs.iter().zip(&mut *are_new) {
            let (word, bit) =
                (&mut words[pair.state() * stride + pair.cell() / 64], pair.cell() % 64);
            *is_new = *word >> bit & 1 == 0;
            if CLAIMS {
                *word |= 1 << bit;
            }
        }
        if NOTES_COSTS {
            keep_new(&mut harvest.costs[..all], are_new);
        }
        harvest.len += keep_new(pairs, are_new);
    }
}

fn survey_steps(
    context: &Context,
    survey: &mut Survey,
    search: &Search,
    has_tolls: bool,
) -> Option<()> {
    let (left, entered) = ([Spot::LEFT; 2], [Spot::ENTERED, Spot::LEFT]);
    for go in &search.gos {
        survey.guard = None;
        survey.nodes(&[go.when], left)?;
        go.clauses.iter().try_for_each(|clause| survey.nodes(&clause.source.values(), left))?;
        let tests = context.world.program.graph.conjuncts([go.when]);
        survey.guard = tests
            .into_iter()
            .find(|&test| survey.is_of_cell(test) && !context.node(test).is_whole_grid());
        match go.way {
            Way::Range { range, .. } => survey.way(range)?,
            Way::Toward(toward) => survey.nodes(toward.nodes(), left)?,
        }
        survey.nodes(&[go.into], entered)?;
        survey.nodes(&go.next, entered)?;
        if !has_tolls {
            survey.nodes(&[go.cost], entered)?;
        }
    }
    Some(())
}

/// The cost at each cell, unless some cell has none or one below 0.
fn tolls(context: &Context, cost: NodeId) -> Option<Plane> {
    let node = Some(context.node(cost)).filter(|node| !node.is_whole_grid())?;
    let mut plane = context.plane_by_simd(cost, Value::from_code(0, node.ty))?;
    let are_sound = match &mut plane.cells {
        Column::F64(costs) => {
            // This makes a plain zero of -0.0.
            costs.iter_mut().for_each(|cost| *cost += 0.0);
            costs.iter().all(|&cost| cost >= 0.0)
        }
        _ => plane.bounds.low >= 0,
    };
    are_sound.then_some(plane)
}

impl Transitions {
    pub fn new(context: &Context, id: NodeId) -> Try<Transitions> {
        let search = context.world.search(id).1;
        let tolls = search
            .cost_of_entering(&context.world.program.graph)
            .and_then(|cost| tolls(context, cost));
        let (table, states) =
            (Table::new(context, id, tolls.is_some())?, States::new(id, search.states.len()));
        Ok(Transitions { id, states, table, tolls, stepper: Stepper::default() })
    }

    pub fn is_tabled(&self) -> bool {
        self.table.is_some()
    }

    pub fn bytes(&self) -> usize {
        self.table.as_ref().map_or(0, |table| {
            8 * (table.rows.capacity() + table.outcomes.capacity() + table.costs.capacity())
                + 40 * table.moves.capacity()
        })
    }

    /// Finds the pairs one step from these that `seen` lacks, and adds them to it if it `claims`.
    /// A search that `has_fare` pays the same for every step, and is not told the costs.
    pub fn sweep(
        &mut self,
        wave: &[Pair],
        seen: &mut PairSet,
        (claims, has_fare): (bool, bool),
        harvest: &mut Harvest,
    ) {
        harvest.len = 0;
        harvest.rest.clear();
        self.table.take_if(|table| {
            table.is_full
                && (table.uses * OUTCOMES_PER_USE < table.room || table.rows.len() >= table.room)
        });
        let Some(table) = &mut self.table else {
            return harvest.rest.extend(wave.iter().map(|&pair| (pair, Row::ALL)));
        };
        if std::mem::take(&mut table.is_full) {
            table.rows.fill(Row::ALL);
            table.outcomes.truncate(table.entered.count);
            table.costs.truncate(1);
            (table.moves, table.offsets, table.lists, table.uses) = Default::default();
            table.plain = None;
        }
        table.uses += wave.len();
        // A plain row writes a whole vector, however short it is.
        let room = table.longest_row * wave.len() + 8;
        if harvest.pairs.len() < room {
            harvest.pairs.resize(room, Pair::default());
            harvest.costs.resize(room, 0);
            harvest.are_new.resize(room, false);
        }
        match claims {
            true if has_fare || self.tolls.is_some() => {
                let mut others = std::mem::take(&mut harvest.others);
                others.clear();
                let is_plain = table.is_mostly_plain((seen.dense.len() / seen.stride) as u32);
                if let (true, Some((plain, _))) = (is_plain, &table.plain) {
                    let found = (&mut harvest.pairs[..], &mut harvest.are_new[..]);
                    harvest.len =
                        plain.sweep((wave, table.quick_row_of()), seen, found, &mut others);
                }
                table.sweep::<true, false>(if is_plain { &others } else { wave }, seen, harvest);
                harvest.others = others;
            }
            true => table.sweep::<true, true>(wave, seen, harvest),
            false => table.sweep::<false, true>(wave, seen, harvest),
        }
    }

    /// The steps that the last sweep found at once. A cost may be infinite.
    #[inline(always)]
    pub fn harvested<'h>(&'h self, harvest: &'h Harvest) -> impl Iterator<Item = Step> + 'h {
        let costs = self.table.as_ref().map_or(&[][..], |table| &table.costs);
        harvest.pairs[..harvest.len].iter().zip(&harvest.costs).map(move |(&pair, &cost)| {
            (
                pair,
                self.tolls
                    .as_ref()
                    .map_or_else(|| costs[cost as usize], |tolls| tolls.cells.bits(pair.cell())),
            )
        })
    }

    /// The costs of entering each cell and the dearest of them, if they are all bytes.
    pub fn small_tolls(&self) -> Option<(&[u8], i64)> {
        let plane = self.tolls.as_ref()?;
        let Column::U8(tolls) = &plane.cells else { return None };
        Some((tolls, plane.bounds.high))
    }

    /// Adds the steps by some moves of a pair.
    pub fn steps(
        &mut self,
        context: &Context,
        pair: Pair,
        mut row: Row,
        steps: &mut Vec<Step>,
    ) -> Try<()> {
        if row == Row::ALL {
            row = self.row(context, pair)?;
        }
        if row == Row::UNTABLED {
            let from = context.world.grid.layout.address_at(pair.cell());
            return self.evaluate(context, (pair.state(), from), &mut |_| true, steps);
        }
        (row.start..row.end).try_for_each(|nth| self.follow(context, pair, nth as usize, steps))
    }

    fn row(&mut self, context: &Context, pair: Pair) -> Try<Row> {
        let Some(table) = &mut self.table else { return Ok(Row::UNTABLED) };
        let place = table.row_of(pair);
        if place >= table.rows.len() {
            table.rows.resize((place + 1).min(table.room), Row::ALL);
        }
        table.is_full |= place >= table.room;
        match table.rows.get(place) {
            Some(&row) if row != Row::ALL => return Ok(row),
            _ if table.is_full => return Ok(Row::UNTABLED),
            _ => {}
        }
        let (from, mut offsets) = (context.world.grid.layout.address_at(pair.cell()), Vec::new());
        let mut note = |offset| {
            if offsets.len() <= MOST_MOVES && !offsets.contains(&offset) {
                offsets.push(offset);
            }
            false
        };
        self.evaluate(context, (pair.state(), from), &mut note, &mut Vec::new())?;
        let Some(table) = &mut self.table else { return Ok(Row::UNTABLED) };
        table.is_full = table.outcomes.len() + offsets.len() * table.entered.count > table.room;
        let is_tabled = offsets.len() <= MOST_MOVES && !table.is_full;
        table.rows[place] =
            if is_tabled { table.add_row(context, &offsets) } else { Row::UNTABLED };
        Ok(table.rows[place])
    }

    fn follow(
        &mut self,
        context: &Context,
        pair: Pair,
        nth: usize,
        steps: &mut Vec<Step>,
    ) -> Try<()> {
        let (world, Some(table)) = (context.world, &self.table) else { return Ok(()) };
        let (step, (offset, first)) = (table.moves[nth], table.offsets[nth]);
        let from = || world.grid.layout.address_at(pair.cell());
        let mut to = pair.cell().wrapping_add_signed(step.shift as isize);
        if step.outcomes == 0 || table.entered.of_cell[to] == 0 {
            let mut there = Address::default();
            if !world.step(&from(), &offset, &mut there) || !there.is_stored() {
                return Ok(());
            }
            to = there.index;
        }
        let toll = self.tolls.as_ref().map(|tolls| tolls.cells.bits(to));
        if toll == Some(Value::from_code(INF, context.node(self.id).ty).bits()) {
            return Ok(());
        }
        let place = first + usize::from(table.entered.of_cell[to]);
        let step = |state, cost| (Pair::new(state, to), toll.unwrap_or(cost));
        match table.outcomes[place] {
            Outcome { state: 0, .. } => {}
            Outcome { state: SEVERAL, cost } => steps
                .extend(table.lists[cost as usize].iter().map(|&(state, cost)| step(state, cost))),
            Outcome { state, cost } if state != UNKNOWN.state => {
                steps.push(step(state, table.costs[cost as usize]))
            }
            _ => {
                let known = steps.len();
                self.evaluate(
                    context,
                    (pair.state(), from()),
                    &mut |other| other == offset,
                    steps,
                )?;
                if let Some(table) = &mut self.table {
                    table.outcomes[place] = table.outcome_of(&steps[known..]);
                    table.note_filled(pair);
                }
            }
        }
        Ok(())
    }

    /// Adds the steps with the `wanted` offsets from a state at any cell, by bytecode.
    pub fn evaluate(
        &mut self,
        context: &Context,
        (state, from): (usize, Address),
        wanted: &mut dyn FnMut(Pos) -> bool,
        steps: &mut Vec<Step>,
    ) -> Try<()> {
        let (search, states) = (context.world.search(self.id).1, &mut self.states);
        context.world.bind_state(search.slots(), states.codes(state));
        self.stepper.each(context, (search, from), wanted, &mut |to, state, cost| {
            steps.push((Pair::new(states.number(state), to), cost));
            if steps.len().is_multiple_of(1 << 10) {
                states.have_room(context, steps.len(), 2 * size_of::<Step>() * steps.capacity())?;
            }
            Ok(())
        })
    }
}
