//! Chooses, as a run goes on, among the executors that the [plan](crate::plan) allows.
//!
//! The order is fixed: a kernel, which makes many passes at a time; then SIMD code; then bytecode,
//! which takes everything. Costs only decide when to hand over, and [`Regret`] decides that alone.

use super::bfs::{self, ActiveLists, Automaton};
use super::bytecode::{ScalarPass, Walkers, Wanted};
use super::context::{Caches, Context, Try};
use super::cost::{self, Cost, Made, Regret};
use super::incremental::{SimdPass, Work};
use super::stats::Stats;
use super::stepwise::{self, BitSlices, Sweeps};
use super::tables::{Answer, Burst, Request};
use crate::diagnostic::Result;
use crate::eval::{FastPaths, PassReport, PlanChoice, World};
use crate::grid::Pos;
use crate::plan::{Executor, Method};
use crate::program::Rule;

#[derive(Default)]
pub(super) struct Scheduler {
    /// By the first phase that they take, from the first request on.
    kernels: Vec<Option<Box<Kernels>>>,
    /// By phase, from its first pass on.
    phases: Vec<Option<Box<General>>>,
    active: ActiveLists,
    walkers: Walkers,
}

impl Scheduler {
    /// Makes the passes asked for, or the first few of them, if it is a kernel's turn.
    #[inline(always)]
    pub fn burst(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        request: Request,
    ) -> Result<Option<Burst>> {
        let make = || Kernels::new(&caches.on(world), request);
        let kernels = slot(&mut self.kernels, request.phase, make);
        if kernels.current.is_none() {
            Ok(None)
        } else {
            kernels.burst(world, caches, stats, request)
        }
    }

    /// Whether a kernel would be asked for the next steps.
    #[inline]
    pub fn awaits_a_kernel(&self) -> bool {
        matches!(self.kernels.first(), Some(Some(kernels)) if kernels.are_steps && kernels.current.is_some())
    }

    #[inline(always)]
    pub fn may_walk(&self, world: &World) -> bool {
        self.walkers.is_due(world) && world.tuning.allows(FastPaths::WALKERS)
    }

    /// Makes a stint of steps, if all phases are on short lists, and says whether any drew.
    pub fn walk(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        wanted: &Wanted,
    ) -> Result<bool> {
        let (walkers, start) = (&mut self.walkers, world.time());
        let Some(progress) =
            self.active.lend(world, |world, lists| walkers.stint((world, caches), lists, wanted))
        else {
            walkers.back_off(world);
            return Ok(false);
        };
        let progress = progress?;
        stats.count(Method::ActiveList, progress.passes, progress.cells);
        stats.walked_steps += (world.time() - start) as u64;
        Ok(progress.drew)
    }

    /// A pass over a few cells. No executor beats bytecode there, and weighing that would take as
    /// long as the pass. `None` if there are more.
    #[inline(always)]
    pub fn short_pass(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        phase: usize,
    ) -> Option<Try<PassReport>> {
        let cells = self.active.few_waiting(world, phase)?;
        stats.count_short(cells);
        if cells == 0 && !world.is_endless() {
            return Some(Ok(PassReport::default()));
        }
        Some(self.active.pass_over_list(
            world,
            caches,
            &mut self.phases[phase].as_mut()?.scalar,
            phase,
        ))
    }

    /// One pass of a phase, by SIMD code or bytecode.
    pub fn pass(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        phase: usize,
    ) -> Try<PassReport> {
        let rules = &world.program.phases[phase].rules;
        let general = slot(&mut self.phases, phase, || General::new(&caches.on(world), rules));
        let made = match &mut general.simd {
            Some(simd) if general.is_on_simd => {
                let made = simd.pass(world, caches, &mut general.scalar, rules)?;
                stats.fallback_cells += simd.pass.fallback_cells();
                made
            }
            _ => self.active.pass(world, caches, &mut general.scalar, phase)?,
        };
        stats.count(made.method, 1, made.cells);
        if general.weigh(world, &made) {
            self.active.forget(phase);
        }
        let (first, instructions) = (
            if self.kernels.first().is_some_and(takes_steps) { 0 } else { phase },
            general.scalar.cost(),
        );
        let mut few_cells =
            (world.tuning.thresholds.simd_pass / cost::of_bytecode(1, instructions)) as usize;
        if let Some(Some(kernels)) = self.kernels.get_mut(first)
            && kernels.is_resting
        {
            kernels.weigh(world, &made, stats.all_passes());
            few_cells = few_cells.min(2);
        }
        self.active.set_few(phase, few_cells);
        Ok(made.report)
    }

    /// After a pass has failed: the cells at which the reference will fail too, if any are known.
    pub fn culprits(&self, phase: usize) -> &[Pos] {
        self.phases[phase].as_ref().map_or(&[], |general| &general.scalar.culprits)
    }
}

#[inline]
fn takes_steps(kernels: &Option<Box<Kernels>>) -> bool {
    kernels.as_ref().is_some_and(|kernels| kernels.are_steps)
}

#[inline(always)]
fn slot<T>(slots: &mut Vec<Option<Box<T>>>, nth: usize, make: impl FnOnce() -> T) -> &mut T {
    #[cold]
    fn fill<T>(slots: &mut Vec<Option<Box<T>>>, nth: usize, make: impl FnOnce() -> T) {
        slots.resize_with(slots.len().max(nth + 1), || None);
        slots[nth] = Some(Box::new(make()));
    }
    if slots.get(nth).is_none_or(Option::is_none) {
        fill(slots, nth, make);
    }
    slots[nth].as_mut().expect("it was filled above")
}

/// SIMD code for some rules, under either plan.
pub(super) struct Simd {
    pass: SimdPass,
    sweeps: Sweeps,
}

impl Simd {
    pub fn new(is_busy: bool) -> Simd {
        Simd { pass: SimdPass::default(), sweeps: Sweeps::new(is_busy) }
    }

    #[inline(never)]
    pub fn pass(
        &mut self,
        world: &mut World,
        caches: &Caches,
        scalar: &mut ScalarPass,
        rules: &[Rule],
    ) -> Try<Made> {
        SimdPass::make_room(world, rules);
        // It goes round again if the code has to be rebuilt for what the pass has found.
        loop {
            scalar.begin_everywhere(&caches.on(world))?;
            let work = self.pass.dirty_cells(&caches.on(world), rules, scalar.subjects)?;
            let made = match work {
                Work::Cells(_) => bfs::by_simd(world, caches, (&mut self.pass, scalar), &work)?,
                Work::Blocks(_) | Work::All => {
                    self.sweeps.by_simd(world, caches, (&mut self.pass, scalar), &work)?
                }
            };
            if let Some(made) = made {
                return Ok(made);
            }
        }
    }
}

/// The two executors that take any phase.
struct General {
    scalar: ScalarPass,
    /// `None` if it is switched off.
    simd: Option<Simd>,
    is_on_simd: bool,
    regret: Regret,
    /// How many cells a sweep would evaluate, once SIMD code has lost the time to count them.
    subjects: Option<u64>,
}

/// Whether SIMD code is worth building for one pass that bytecode would make over so many cells.
pub(super) fn repays_simd(world: &World, scalar: &ScalarPass, cells: u64) -> bool {
    let by_simd = world.tuning.thresholds.simd_build + world.grid.layout.cells() as u64 / 16;
    SimdPass::suits(world) && cost::of_bytecode(cells, scalar.cost()) > by_simd / 4
}

impl General {
    fn new(context: &Context, rules: &[Rule]) -> General {
        let (world, scalar) = (context.world, ScalarPass::new(context, rules));
        let is_busy = world.plan != PlanChoice::Bfs && context.plan().style.writes_everywhere();
        General {
            simd: SimdPass::suits(world).then(|| Simd::new(is_busy)),
            is_on_simd: repays_simd(world, &scalar, world.grid.layout.cells() as u64),
            scalar,
            regret: Regret::default(),
            subjects: None,
        }
    }

    /// Says whether the phase has just changed executors.
    #[inline(always)]
    fn weigh(&mut self, world: &World, made: &Made) -> bool {
        let thresholds = &world.tuning.thresholds;
        if !self.is_on_simd && made.cost <= thresholds.simd_pass {
            return self.regret.add(made.cost, thresholds.simd_pass, 0);
        }
        let (cells, instructions) = (world.grid.layout.cells() as u64, self.scalar.cost());
        let sweep = cost::of_bytecode(cells, instructions);
        let hands_over = if self.is_on_simd {
            // A change wakes the cells that see it, and the active list has to be found by a sweep.
            let woken = (4 + self.scalar.wide_cells).saturating_mul(made.busy_cells);
            let by_list = cost::of_bytecode(woken.saturating_add(1), instructions).min(sweep);
            let rival = if ActiveLists::are_kept(world) { by_list } else { sweep };
            let price = cells + cost::of_bytecode(self.subjects.unwrap_or(0), instructions);
            let is_due = self.regret.add(made.cost, rival, price);
            self.subjects = match (is_due, self.subjects) {
                (true, None) => Some(stepwise::count_subjects(world, &self.scalar)),
                (true, Some(_)) => None,
                (false, known) => known,
            };
            is_due && self.subjects.is_none()
        } else {
            let rival = thresholds.simd_pass + (sweep / 50).min(made.cost / 4);
            self.simd.is_some()
                && self.regret.add(made.cost, rival, thresholds.simd_build + sweep / 50)
        };
        if hands_over {
            self.regret.hand_over();
            self.is_on_simd = !self.is_on_simd;
            self.simd.iter_mut().for_each(|simd| simd.pass.forget());
        }
        hands_over
    }
}

/// The kernels that may yet take some phases.
struct Kernels {
    automaton: Option<Automaton>,
    bit_slices: Option<BitSlices>,
    /// The one whose turn it is.
    current: Option<Executor>,
    /// It is neither's turn, but one may come back.
    is_resting: bool,
    are_steps: bool,
    /// The last request was long enough for bit slices.
    repays_slicing: bool,
    request: Request,
    regret: Regret,
}

impl Kernels {
    fn new(context: &Context, request: Request) -> Kernels {
        let (world, plan) = (context.world, context.plan());
        let allowed = plan.kernels(request.phase, request.as_steps);
        let may_use = |path: FastPaths, choice: PlanChoice| {
            allowed.filter(|_| {
                world.tuning.allows(path) && [PlanChoice::Auto, choice].contains(&world.plan)
            })
        };
        let automaton = may_use(FastPaths::AUTOMATON, PlanChoice::Bfs).and_then(Automaton::new);
        let bit_slices =
            may_use(FastPaths::BIT_SLICES, PlanChoice::Stepwise).and_then(BitSlices::new);
        let mut kernels = Kernels {
            automaton,
            bit_slices,
            current: None,
            is_resting: false,
            are_steps: request.as_steps,
            repays_slicing: false,
            request,
            regret: Regret::default(),
        };
        let order = allowed.iter().flat_map(|allowed| allowed.in_order());
        kernels.current = order.into_iter().find(|&kernel| kernels.has(kernel));
        kernels
    }

    fn has(&self, kernel: Executor) -> bool {
        kernel == Executor::Automaton && self.automaton.is_some()
            || kernel == Executor::BitSlices && self.bit_slices.is_some()
    }

    fn turn_to(&mut self, kernel: Option<Executor>) {
        self.current = kernel.filter(|&kernel| self.has(kernel));
        self.is_resting =
            self.current.is_none() && (self.automaton.is_some() || self.bit_slices.is_some());
    }

    fn handover(world: &World) -> Cost {
        world.tuning.thresholds.handover + world.grid.layout.cells() as u64
    }

    #[inline(never)]
    fn burst(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        request: Request,
    ) -> Result<Option<Burst>> {
        self.repays_slicing = stepwise::repays_slicing(world, request, stats.all_passes());
        self.request = request;
        // One kernel may decline in favour of the other, and that one hand back.
        for _ in 0..3 {
            let (kernel, rival, answer) = match self.current {
                Some(Executor::BitSlices) if self.repays_slicing => {
                    let answer = self.by_bit_slices(world, caches, stats, request)?;
                    (Executor::BitSlices, Some(Executor::Automaton), answer)
                }
                Some(_) if self.automaton.is_some() => {
                    let answer = self.by_automaton(world, caches, stats, request)?;
                    (
                        Executor::Automaton,
                        self.repays_slicing.then_some(Executor::BitSlices),
                        answer,
                    )
                }
                // Few passes to go may be many next time, but a small grid stays small.
                _ if request.most < world.tuning.thresholds.sliced_passes => break,
                _ => {
                    self.turn_to(None);
                    break;
                }
            };
            match answer {
                Answer::Made(burst) => return Ok(Some(burst)),
                Answer::NotNow => break,
                Answer::Outrun(burst) if world.plan != PlanChoice::Auto => return Ok(burst),
                Answer::Outrun(burst) => {
                    self.regret.hand_over();
                    self.turn_to(rival);
                    if burst.is_some() {
                        return Ok(burst);
                    }
                }
                Answer::Declined(reason) => {
                    caches.decline(kernel, reason, world.program.phases[request.phase].span);
                    self.automaton.take_if(|_| kernel == Executor::Automaton);
                    self.bit_slices.take_if(|_| kernel == Executor::BitSlices);
                    let other = [Executor::Automaton, Executor::BitSlices];
                    self.turn_to(other.into_iter().find(|&other| self.has(other)));
                }
            }
        }
        Ok(None)
    }

    fn by_automaton(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        request: Request,
    ) -> Result<Answer> {
        let Some(automaton) = &mut self.automaton else { return Ok(Answer::NotNow) };
        let (cells, is_free) = (world.grid.layout.cells() as u64, world.plan == PlanChoice::Auto);
        // Another phase has changed the grid, so it must be loaded again, at a look for each cell.
        if let Some(changes) = automaton.unload_if_stale(world)
            && changes * cost::CHANGE_IN_SIMD < cells
        {
            self.regret.hand_over();
            self.turn_to(None);
            return Ok(Answer::NotNow);
        }
        let by_simd = world.tuning.thresholds.simd_pass + cells / cost::SIMD_CELLS_PER_NS;
        let by_slices = self.bit_slices.as_ref().filter(|_| self.repays_slicing);
        let rival = by_slices.map(|slices| slices.pass_cost(world));
        let rival = rival.or((automaton.is_cyclic && is_free).then_some(by_simd));
        let (regret, handover) = (&mut self.regret, Kernels::handover(world));
        let goes_on = |passes: i64, spent: Cost| {
            let rival = rival.map(|pass| pass.saturating_mul(passes.max(1) as u64));
            !rival.is_some_and(|rival| regret.add(spent, rival, handover))
        };
        let declines_a_crowd = automaton.is_cyclic && rival.is_some();
        automaton.burst(world, caches, stats, request, declines_a_crowd, goes_on)
    }

    fn by_bit_slices(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        request: Request,
    ) -> Result<Answer> {
        let Some(bit_slices) = &mut self.bit_slices else { return Ok(Answer::NotNow) };
        let change = match self.automaton {
            _ if world.plan != PlanChoice::Auto => Cost::MAX,
            Some(_) => cost::CHANGE_IN_AUTOMATON,
            None => cost::CHANGE_IN_SIMD,
        };
        bit_slices.burst(
            world,
            caches,
            stats,
            request,
            change.saturating_mul(self.regret.patience()),
        )
    }

    /// Brings a kernel back once the general executors have lost enough time to it.
    #[inline(never)]
    fn weigh(&mut self, world: &World, made: &Made, passes: u64) {
        self.repays_slicing = stepwise::repays_slicing(world, self.request, passes);
        let phases = if self.are_steps { world.program.phases.len() as u64 } else { 1 };
        let by_automaton = self.automaton.as_ref();
        let by_automaton = by_automaton.map(|_| (1 + made.busy_cells) * cost::CHANGE_IN_AUTOMATON);
        let by_slices = self.bit_slices.as_ref().filter(|_| self.repays_slicing);
        // They must promise twice the speed, since they gave way or never began.
        let by_slices = by_slices.map(|slices| 2 * slices.pass_cost(world) / phases);
        let rivals =
            [by_automaton.zip(Some(Executor::Automaton)), by_slices.zip(Some(Executor::BitSlices))];
        if let Some((rival, kernel)) = rivals.into_iter().flatten().min_by_key(|rival| rival.0)
            && self.regret.add(made.cost, rival, Kernels::handover(world))
        {
            self.regret.hand_over();
            self.turn_to(Some(kernel));
        }
    }
}
