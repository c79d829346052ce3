//! One search, wave by wave: plain BFS if every step costs the same, and else by a [`Queue`].

use std::cell::Ref;
use std::ops::ControlFlow;

use super::Searches;
use super::boundary::{boundary_entries, tested_boundary_entries};
use crate::engine::context::Context;
use crate::engine::incremental::bitmap::Bitmap;
use crate::engine::incremental::bitset::BitSet;
use crate::engine::incremental::cached::Cached;
use crate::engine::incremental::formula::CellTerm;
use crate::engine::incremental::links::Links;
use crate::engine::incremental::planes::View;
use crate::engine::search::Queue;
use crate::engine::simd::Term;
use crate::eval::arithmetic;
use crate::grid::{BLOCK, Column, vectorized};
use crate::program::{Binary, Fold, INF, NodeId, Op, Paths, Type, Uses, Value};

/// Costs and distances are integers, or the bits of floats.
enum Costs<'a> {
    Same(i64),
    /// By the cell entered. The first step into a cell is then a cheapest one.
    OfCell(Ref<'a, Cached<View>>),
    /// For each step, by the cell left.
    OfStep(Vec<Ref<'a, Cached<View>>>),
}

impl Costs<'_> {
    fn are_ever_negative(&self) -> bool {
        let is_negative = |view: &Ref<Cached<View>>| match &view.plane.cells {
            Column::F64(costs) => costs.iter().any(|&cost| cost < 0.0),
            _ => view.plane.bounds.low < 0,
        };
        match self {
            Costs::Same(cost) => *cost < 0,
            Costs::OfCell(view) => is_negative(view),
            Costs::OfStep(views) => views.iter().any(is_negative),
        }
    }
}

pub(super) struct Search<'a> {
    context: Context<'a>,
    pub links: Links<'a>,
    pub sources: Ref<'a, Cached<Bitmap>>,
    /// The cells that may be entered, if that does not depend on the step.
    pub open: Option<Ref<'a, Cached<Bitmap>>>,
    /// The cells that a step from an outside source may enter, in rising order, and its costs.
    pub entries: Vec<(u32, i64)>,
    /// The cells that may yet be entered.
    pub free: BitSet,
    costs: Costs<'a>,
    is_float: bool,
}

#[inline(always)]
fn cost_at(costs: &Column, cell: usize) -> i64 {
    if let Column::F64(costs) = costs {
        (costs[cell] + 0.0).to_bits() as i64
    } else {
        costs.code(cell)
    }
}

impl<'a> Search<'a> {
    pub fn new(context: &Context<'a>, id: NodeId, searches: &Searches) -> Option<Search<'a>> {
        let (paths, cost) = match context.node(id).op {
            Op::Distance(paths, cost) => (paths, Some(cost)),
            Op::Reached(paths) => (paths, None),
            _ => return None,
        };
        let (Paths { from, through, via }, shape) = (paths, context.shape(paths.via).ok()?);
        let is_of_cell = |node: &NodeId| !context.node(*node).uses.intersects(Uses::IN_RANGE);
        let tests = [&shape.filters[..], &[through]].concat();
        let is_plain = shape.offsets.is_some() && tests.iter().chain(&cost).all(is_of_cell);
        let links = context.links(via, (!is_plain).then_some(through))?;
        let open = if is_plain {
            Some(context.bitmap(&CellTerm::all(&shape.filters, through))?)
        } else {
            None
        };
        let ty = cost.map_or(Type::Int, |cost| context.node(cost).ty);
        let costs = match cost {
            None => Costs::Same(1),
            Some(cost) if context.node(cost).is_whole_grid() => {
                Costs::Same(context.whole(cost).ok()?.bits())
            }
            Some(cost) if is_of_cell(&cost) => {
                let filters = tests.into_iter().filter(is_of_cell).collect();
                Costs::OfCell(context.view(
                    &CellTerm::Term(Term { fold: Fold::Sum, value: cost, filters }),
                    Value::from_code(0, ty),
                )?)
            }
            Some(_) => {
                let view = |&offset| {
                    context.view(
                        &CellTerm::Link { via, offset, test: through, cost },
                        Value::from_code(0, ty),
                    )
                };
                Costs::OfStep(links.offsets.iter().map(view).collect::<Option<_>>()?)
            }
        };
        // A search may never come to such a step, but the mistake should be loud all the same.
        if costs.are_ever_negative() {
            return None;
        }
        let entries = if is_plain {
            boundary_entries(context, paths, &links, searches)?
        } else {
            tested_boundary_entries(context, paths, cost)?
        };
        let sources = context.bitmap(&CellTerm::of(from))?;
        Some(Search {
            context: *context,
            links,
            sources,
            open,
            entries,
            free: BitSet::default(),
            costs,
            is_float: ty == Type::Float,
        })
    }

    /// Gives `visit` each wave and its distance, from the sources on.
    pub fn run(&mut self, visit: impl FnMut(&[u32], i64) -> ControlFlow<()>) -> Option<()> {
        self.context.has_room(1)?;
        self.free = self
            .open
            .as_ref()
            .map_or_else(|| self.context.cells().clone(), |open| open.bits.clone());
        let sources: Vec<u32> = self.sources.bits.places().map(|cell| cell as u32).collect();
        let entries: Vec<u32> = self.entries.iter().map(|entry| entry.0).collect();
        match self.costs {
            Costs::OfStep(_) => self.relax(sources, visit),
            _ => self.spread(sources, entries, visit),
        }
    }

    /// `None` if it fails, and `Some(None)` if the step is forbidden.
    #[inline(always)]
    fn add(&self, distance: i64, cost: i64) -> Option<Option<i64>> {
        if self.is_float {
            let [distance, cost] = [distance, cost].map(|bits| f64::from_bits(bits as u64));
            Some(
                Some(arithmetic::on_floats(Binary::Add, distance, cost).ok()?)
                    .filter(|total| total.is_finite())
                    .map(|total| total.to_bits() as i64),
            )
        } else if cost == INF {
            Some(None)
        } else {
            distance.checked_add(cost).filter(|&total| total < INF).map(Some)
        }
    }

    fn queue(&self, views: &[Ref<Cached<View>>]) -> Queue<u32> {
        let dearest = views
            .iter()
            .map(|view| view.plane.bounds.high)
            .chain(self.entries.iter().map(|entry| entry.1))
            .max();
        Queue::new(dearest.filter(|_| !self.is_float))
    }

    /// Goes on from `wave` at distance 0, and from the `entries` one step later, into free cells.
    pub fn spread(
        &mut self,
        mut wave: Vec<u32>,
        mut entries: Vec<u32>,
        mut visit: impl FnMut(&[u32], i64) -> ControlFlow<()>,
    ) -> Option<()> {
        wave.iter().for_each(|&cell| self.free.put(cell as usize, false));
        entries.retain(|&cell| take(&mut self.free.0, cell as usize));
        let mut queue = self.queue(if let Costs::OfCell(view) = &self.costs {
            std::slice::from_ref(view)
        } else {
            &[]
        });
        let (mut distance, mut room) = (0, Vec::new());
        while visit(&wave, distance).is_continue() {
            self.context.world.spend(1 + wave.len() * self.links.shifts.len() / 4).ok()?;
            let entered = claim(&self.context, &self.links, &mut self.free, &wave, &mut room);
            match &self.costs {
                &Costs::Same(cost) => {
                    wave.clear();
                    wave.extend_from_slice(entered);
                    wave.append(&mut entries);
                    if wave.is_empty() {
                        break;
                    }
                    let Some(next) = self.add(distance, cost)? else { break };
                    distance = next;
                }
                Costs::OfCell(view) => {
                    let mut entered = entered;
                    // Small costs can neither forbid a step nor overflow.
                    if let (Column::U8(costs), false) = (&view.plane.cells, self.is_float) {
                        queue.push_all(distance, std::mem::take(&mut entered), |cell| {
                            costs[cell as usize]
                        });
                    }
                    for &cell in entered.iter().chain(&std::mem::take(&mut entries)) {
                        if let Some(total) =
                            self.add(distance, cost_at(&view.plane.cells, cell as usize))?
                        {
                            queue.push(total, cell);
                        }
                    }
                    let Some(next) = queue.pop(&mut wave) else { break };
                    distance = next;
                }
                Costs::OfStep(_) => return None,
            }
        }
        Some(())
    }

    /// Dijkstra's method in full: a cell may wait several times, and the nearest counts.
    fn relax(
        &mut self,
        mut wave: Vec<u32>,
        mut visit: impl FnMut(&[u32], i64) -> ControlFlow<()>,
    ) -> Option<()> {
        let Costs::OfStep(views) = &self.costs else { return None };
        let (mut queue, mut distance) = (self.queue(views), 0);
        for &(cell, cost) in &self.entries {
            self.add(0, cost)?.into_iter().for_each(|total| queue.push(total, cell));
        }
        loop {
            wave.retain(|&cell| take(&mut self.free.0, cell as usize));
            self.context.world.spend(1 + wave.len() * views.len()).ok()?;
            if visit(&wave, distance).is_break() {
                return Some(());
            }
            for cell in wave.iter().map(|&cell| cell as usize) {
                for (step, view) in
                    views.iter().enumerate().filter(|step| self.links.is_open(cell, step.0))
                {
                    let next = self.links.from(cell, self.links.shifts[step]);
                    if let Some(total) = self
                        .add(distance, cost_at(&view.plane.cells, cell))?
                        .filter(|_| self.free.has(next))
                    {
                        queue.push(total, next as u32);
                    }
                }
            }
            let Some(next) = queue.pop(&mut wave) else { return Some(()) };
            distance = next;
        }
    }
}

/// Clears a bit, and says whether it was set.
#[inline(always)]
fn take(words: &mut [u64], place: usize) -> bool {
    let (word, bit) = (&mut words[place / BLOCK], 1 << (place % BLOCK));
    let was_set = *word & bit != 0;
    *word &= !bit;
    was_set
}

/// Takes the free cells one step from a wave. Whether a cell is free is a coin toss to the
/// processor, so each is written down, or 0 in its place, and a second loop keeps it by counting it.
/// In one loop, each load would wait to learn where the last cell was stored.
#[inline(always)]
fn claim<'r>(
    context: &Context,
    links: &Links,
    free: &mut BitSet,
    wave: &[u32],
    room: &'r mut Vec<u32>,
) -> &'r [u32] {
    let plainly = usize::wrapping_add_signed;
    let (free, shifts, mut len) = (&mut free.0[..], &links.shifts[..], 0);
    for wave in wave.chunks(256) {
        if room.len() <= len + wave.len() * shifts.len() {
            room.resize(2 * (len + wave.len() * shifts.len()), 0);
        }
        let room = &mut room[..];
        len = vectorized(
            context.world.tuning.level,
            #[inline(always)]
            || match (shifts, &links.gates[..]) {
                (&[a, b, c, d], _) if links.are_plain() => {
                    claim_by(free, wave, &[a, b, c, d], room, len, |_, _| true, plainly)
                }
                _ if links.are_plain() => {
                    claim_by(free, wave, shifts, room, len, |_, _| true, plainly)
                }
                (&[a, b, c, d], [e, f, g, h]) if !links.wraps() => {
                    let gates = [&e.bits, &f.bits, &g.bits, &h.bits];
                    claim_by(
                        free,
                        wave,
                        &[a, b, c, d],
                        room,
                        len,
                        |cell, step| gates[step].has(cell),
                        plainly,
                    )
                }
                _ => claim_by(
                    free,
                    wave,
                    shifts,
                    room,
                    len,
                    |cell, step| links.is_open(cell, step),
                    |cell, shift| links.from(cell, shift),
                ),
            },
        );
    }
    &room[..len]
}

#[inline(always)]
fn claim_by(
    free: &mut [u64],
    wave: &[u32],
    shifts: &[isize],
    room: &mut [u32],
    mut len: usize,
    is_open: impl Fn(usize, usize) -> bool,
    target: impl Fn(usize, isize) -> usize,
) -> usize {
    let (first, slots) = (len, &mut room[len..][..wave.len() * shifts.len()]);
    for (slots, cell) in slots.chunks_exact_mut(shifts.len().max(1)).zip(wave) {
        for (step, (slot, &shift)) in slots.iter_mut().zip(shifts).enumerate() {
            let (cell, next) = (*cell as usize, target(*cell as usize, shift));
            let word = &mut free[next / BLOCK];
            let entered = *word & u64::from(is_open(cell, step)) << (next % BLOCK);
            *word ^= entered;
            *slot = std::hint::select_unpredictable(entered != 0, next as u32, 0);
        }
    }
    for nth in first..first + wave.len() * shifts.len() {
        let next = room[nth];
        room[len] = next;
        len += usize::from(next != 0);
    }
    len
}
