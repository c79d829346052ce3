//! Gives each live instruction a place in one small block of memory, and runs them in order.

use std::cmp::Reverse;

use fearless_simd::Level;
use rustc_hash::FxHashMap;

use super::formula::Formula;
use super::fusion::fused;
use super::guards::{Guard, guards};
use super::instruction::{Instruction, Reg, Slot};
use super::loops::{self, Home, Operands};
use super::{Batch, Code, Frame};
use crate::grid::{
    BLOCK, Lane, Width, any_set, each_word, extremes, ones, pack_blocks, prefetch, with_lane,
};

const FASTEST_CACHE: usize = 32 << 10;
/// A batch that fits that cache with fewer lanes spends more on starting each loop than it saves.
const MANY_LANES: usize = 4096;
/// What any other batch may keep and load.
const BATCH_BYTES: usize = 3 * FASTEST_CACHE;
const FEWEST_LANES: usize = 512;
/// A plane up to this size stays in the cache from one pass to the next.
const CACHED_BYTES: usize = 2 << 20;
const WORKSPACE_BYTES: usize = 1 << 20;
/// A guard is tested in each batch if what it could skip takes so many cycles for a block.
const WORTH_A_TEST: usize = 96;
/// In cycles for a block.
const COST_OF_A_LINK: usize = 10;
/// No batch is longer if it has an instruction that goes lane by lane.
const MOST_GUARDED_LANES: usize = 4096;
/// About one lane in so many is live under a guard.
const LIVE_SHARE: usize = 8;

#[derive(Debug)]
struct Step {
    slot: Slot,
    home: Home,
    /// The bytes of one lane.
    size: usize,
    /// Among [`Schedule::tests`], those that let a batch skip it, as bits.
    tests: u64,
    /// If it goes lane by lane, its guards.
    live: Option<Vec<Guard>>,
}

/// What all schedules of some code have in common, whatever their lanes.
struct Liveness {
    /// The live instructions in order, with what a [`Step`] has of them.
    steps: Vec<(Reg, Slot, u64, Option<Vec<Guard>>)>,
    tests: Vec<Guard>,
    last_use: Vec<Option<usize>>,
}

impl Liveness {
    fn new(code: &Code, outputs: impl Iterator<Item = Reg> + Clone, has_guards: bool) -> Liveness {
        let mut demands = guards(code, outputs.clone());
        let mut savings: FxHashMap<Guard, usize> = FxHashMap::default();
        for (number, guards) in (0..).zip(&mut demands) {
            guards.iter_mut().filter(|_| !has_guards).for_each(Vec::clear);
            for guard in guards.iter().flatten() {
                *savings.entry(*guard).or_default() += code.cost(Reg(number));
            }
        }
        let mut tests: Vec<Guard> = savings
            .iter()
            .filter(|saving| *saving.1 >= WORTH_A_TEST && !code.common.contains(&saving.0.0))
            .map(|saving| *saving.0)
            .collect();
        tests.sort_unstable_by_key(|guard| (Reverse(savings[guard]), *guard));
        tests.truncate(u64::BITS as usize);
        tests.sort_unstable();

        let tests_of = |reg: Reg| {
            let guards = demands[reg.0 as usize].iter().flatten();
            guards
                .filter_map(|guard| tests.binary_search(guard).ok())
                .fold(0, |bits, nth| bits | 1 << nth)
        };
        let live = (0..code.len() as u32).map(Reg).filter(|reg| demands[reg.0 as usize].is_some());
        let mut uses = vec![0; code.len()];
        let operands = live.clone().flat_map(|reg| code.slot(reg).instruction.operands());
        operands.chain(outputs.clone()).for_each(|used| uses[used.0 as usize] += 1);

        let (mut last_use, mut steps) = (vec![None; code.len()], Vec::new());
        outputs.for_each(|output| last_use[output.0 as usize] = Some(usize::MAX));
        for reg in live.rev() {
            let (number, bits) = (reg.0 as usize, tests_of(reg));
            let Some(mut guards) = last_use[number].and_then(|_| demands[number].clone()) else {
                continue;
            };
            // What has a guard of its own stays apart, so that a batch can still skip it.
            let may_join = |part: Reg, uses_inside: usize| {
                code.fuses_formulas
                    && uses[part.0 as usize] == uses_inside
                    && tests_of(part) & !bits == 0
            };
            let slot @ Slot { instruction, .. } = &match Formula::of(code, reg, may_join) {
                Some(formula) => {
                    Slot { instruction: Instruction::Formula(formula), ..*code.slot(reg) }
                }
                None => fused(code, reg),
            };
            let by_lane = instruction.goes_lane_by_lane(true);
            guards.retain(|guard| by_lane || tests.contains(guard));
            for used in instruction.operands().into_iter().chain(guards.iter().map(|guard| guard.0))
            {
                last_use[used.0 as usize].get_or_insert(number);
            }
            steps.push((reg, slot.clone(), bits, by_lane.then_some(guards)));
        }
        steps.reverse();
        Liveness { steps, tests, last_use }
    }
}

#[derive(Debug)]
pub(crate) struct Schedule {
    /// The most lanes in a batch.
    pub lanes: usize,
    /// Roughly the processor cycles for one block.
    pub cost: usize,
    /// The bytes that it loads for one lane, and in how many loads.
    loads: (usize, usize),
    homes: Vec<Home>,
    steps: Vec<Step>,
    /// The guards that each batch tests.
    tests: Vec<Guard>,
    /// The constants and uniforms, which keep their registers.
    fixed: Vec<Reg>,
    /// For each source that is read in place: its width, and the farthest along that it is read.
    fronts: Vec<(usize, Width, isize)>,
    targets: Vec<Reg>,
    bytes: usize,
    lane_bytes: usize,
}

impl Schedule {
    /// For batches of blocks or cells if it `gathers`, and else for spans, of up to `most_lanes`.
    /// The values of the `targets` go straight into slices that each run is given.
    pub fn new(
        code: &Code,
        outputs: &[Reg],
        targets: &[Reg],
        gathers: bool,
        most_lanes: usize,
    ) -> Schedule {
        let liveness = Liveness::new(code, outputs.iter().chain(targets).copied(), code.has_guards);
        let by_lane = liveness.steps.iter().any(|step| step.3.is_some());
        let most_lanes = if by_lane { most_lanes.min(MOST_GUARDED_LANES) } else { most_lanes };
        let of_one_block = Schedule::with_lanes(code, &liveness, targets, gathers, BLOCK);
        // Loads of neighbours mostly overlap.
        let read: usize = of_one_block.fronts.iter().map(|front| front.1.bytes()).sum();
        let per_lane = (of_one_block.lane_bytes + of_one_block.loads.0.min(2 * read)).max(2);
        let is_formula = |step: &Step| match &step.slot.instruction {
            Instruction::Formula(formula) => formula.links.len() > 3,
            _ => false,
        };
        let bytes = match FASTEST_CACHE / per_lane {
            MANY_LANES.. => FASTEST_CACHE,
            // A formula reads its planes only once, so it has less to gain from the cache.
            _ if of_one_block.steps.iter().any(is_formula) => 4 * BATCH_BYTES,
            _ => BATCH_BYTES,
        };
        let lanes = (bytes / per_lane).max(FEWEST_LANES);
        let mut lanes = lanes.min(most_lanes).max(BLOCK) / BLOCK * BLOCK;
        loop {
            let schedule = Schedule::with_lanes(code, &liveness, targets, gathers, lanes);
            if schedule.bytes <= WORKSPACE_BYTES || lanes == BLOCK {
                return schedule;
            }
            lanes = (lanes / 4).next_multiple_of(BLOCK);
        }
    }

    fn with_lanes(
        code: &Code,
        liveness: &Liveness,
        targets: &[Reg],
        gathers: bool,
        lanes: usize,
    ) -> Schedule {
        let (homes, last_use) = (vec![Home::Unused; code.len()], &liveness.last_use);
        let mut schedule = Schedule {
            lanes,
            cost: 4,
            loads: (0, 0),
            homes,
            steps: Vec::new(),
            tests: liveness.tests.clone(),
            fixed: Vec::new(),
            fronts: Vec::new(),
            targets: targets.to_vec(),
            bytes: 0,
            lane_bytes: 0,
        };
        let is_fixed = |reg: Reg| code.is_fixed(reg);
        let mut free: [Vec<usize>; Width::F64 as usize + 1] = Default::default();
        for &(reg, ref slot, tests, ref live) in &liveness.steps {
            let number = reg.0 as usize;
            if matches!(
                slot.instruction,
                Instruction::Load(..)
                    | Instruction::Coordinate(_)
                    | Instruction::Draw { .. }
                    | Instruction::EitherDraw { .. }
            ) {
                schedule.loads = (schedule.loads.0 + slot.width.bytes(), schedule.loads.1 + 1);
            }
            if let (Instruction::Load(source, shift), false) = (&slot.instruction, gathers) {
                schedule.homes[number] = Home::View(*source, *shift);
                match schedule.fronts.iter_mut().find(|front| front.0 == *source) {
                    Some(front) => front.2 = front.2.max(*shift),
                    None => schedule.fronts.push((*source, slot.width, *shift)),
                }
                continue;
            }
            let target = targets.iter().position(|&target| target == reg && !is_fixed(reg));
            // A cast that only narrows the bounds takes over the register that it would copy.
            if let (&Instruction::Cast(from), None) = (&slot.instruction, target)
                && let Home::Register(start) = schedule.homes[from.0 as usize]
                && code.width(from) == slot.width
                && last_use[from.0 as usize] == Some(number)
                && !is_fixed(from)
            {
                schedule.homes[number] = Home::Register(start);
                continue;
            }
            schedule.homes[number] = target.map(Home::Target).unwrap_or_else(|| {
                let reused = if is_fixed(reg) { None } else { free[slot.width as usize].pop() };
                Home::Register(reused.unwrap_or_else(|| {
                    // The odd line between registers keeps them from fighting over one set of the cache.
                    let start = schedule.bytes;
                    schedule.bytes += lanes * slot.width.bytes() + BLOCK;
                    // Of a fixed float, a formula reads only one lane.
                    let is_read = !is_fixed(reg) || slot.width != Width::F64;
                    schedule.lane_bytes += slot.width.bytes() * usize::from(is_read);
                    start
                }))
            });
            if is_fixed(reg) {
                schedule.fixed.push(reg);
                continue;
            }
            let mut operands = slot.instruction.operands();
            let guards = live.iter().flatten().chain(ones(tests).map(|nth| &liveness.tests[nth]));
            operands.extend(guards.map(|guard| guard.0));
            let is_sparse = slot.instruction.goes_lane_by_lane(gathers)
                && live.as_ref().is_some_and(|guards| !guards.is_empty());
            schedule.cost += match &slot.instruction {
                Instruction::Formula(formula) => COST_OF_A_LINK * formula.links.len(),
                _ => (code.cost(reg) / if is_sparse { LIVE_SHARE } else { 1 }).max(1),
            };
            let (home, size) = (schedule.homes[number], slot.width.bytes());
            schedule.steps.push(Step { slot: slot.clone(), home, size, tests, live: live.clone() });
            operands.sort_unstable();
            operands.dedup();
            for operand in operands.into_iter().filter(|&operand| {
                last_use[operand.0 as usize] == Some(number) && !is_fixed(operand)
            }) {
                if let Home::Register(start) = schedule.homes[operand.0 as usize] {
                    free[code.width(operand) as usize].push(start);
                }
            }
        }
        schedule
    }

    /// As [`Schedule::cost`], for a block that has to be gathered.
    pub fn cost_of_lone_block(&self) -> usize {
        self.cost + 4 * self.loads.0 + 24
    }

    pub fn cost_of_cell(&self) -> usize {
        self.cost / BLOCK + 3 * self.loads.1 / 2 + 4
    }

    /// Readies a workspace: all of it the first time, and later only its uniforms.
    pub fn fill(&self, code: &Code, workspace: &mut Vec<u64>, uniforms: &[i64]) {
        let is_new = workspace.is_empty();
        workspace.resize((self.bytes + BLOCK) / 8, 0);
        let memory = aligned(workspace);
        for &reg in &self.fixed {
            let (slot, Home::Register(start)) = (code.slot(reg), self.homes[reg.0 as usize]) else {
                continue;
            };
            let bits = match slot.instruction {
                Instruction::Constant(bits) if is_new => bits,
                Instruction::Uniform(number) => uniforms[number],
                _ => continue,
            };
            let register = &mut memory[start..][..self.lanes * slot.width.bytes()];
            with_lane!(slot.width, T => bytemuck::cast_slice_mut::<u8, T>(register).fill(Lane::from_bits(bits)));
        }
    }

    pub fn run<'a>(
        &'a self,
        code: &'a Code,
        frame: &'a Frame,
        workspace: &'a mut [u64],
        batch: &Batch,
        targets: &'a mut [&mut [u8]],
    ) -> Results<'a> {
        let memory = aligned(workspace);
        let lanes = batch.len().next_multiple_of(BLOCK);
        let first = if let Batch::Span(span) = batch { span.start } else { 0 };
        let all = Operands {
            code,
            homes: &self.homes,
            sources: frame.sources,
            targets: &[],
            first,
            lanes,
            below: &[],
            above: &[],
            above_starts: 0,
        };
        // One loop at a time keeps only one stream of memory going, so the others are asked for.
        // A lone loop and its check keep all going by themselves.
        let streams = !targets.is_empty()
            && frame.sources.iter().any(|source| source.len() > CACHED_BYTES)
            && self.steps.len() > 2;
        if streams {
            targets.iter().for_each(|target| prefetch(target));
        }
        let (mut tested, mut empty, mut words, mut finite) = (0, 0, None, None);
        for (nth, step) in self.steps.iter().enumerate() {
            if streams && nth == self.steps.len() / 3 {
                self.prefetch_sources(frame, first + lanes, lanes);
            }
            while step.tests & !tested != 0 && step.tests & empty == 0 {
                let test = (step.tests & !tested).trailing_zeros();
                let operands = Operands { above: memory, targets, ..all };
                let is_empty =
                    is_empty(frame.level, &operands, self.tests[test as usize], batch.len());
                (tested, empty) = (tested | 1 << test, empty | u64::from(is_empty) << test);
            }
            if step.tests & empty != 0 {
                continue;
            }
            let (slot, home, mut live) = (&step.slot, step.home, &[][..]);
            if let Some(guards) = &step.live {
                let words = words.get_or_insert([0; MOST_GUARDED_LANES / BLOCK]);
                live = live_lanes(
                    frame.level,
                    &Operands { above: memory, targets, ..all },
                    guards,
                    batch.len(),
                    words,
                );
            }
            let mut taken: &mut [u8] = if let Home::Target(target) = home {
                std::mem::take(&mut targets[target])
            } else {
                &mut []
            };
            let (out, operands) = if let Home::Register(start) = home {
                let (below, rest) = memory.split_at_mut(start);
                let (out, above) = rest.split_at_mut(lanes * step.size);
                let above_starts = start + out.len();
                (out, Operands { below, above, above_starts, targets, ..all })
            } else {
                (&mut *taken, Operands { above: memory, targets, ..all })
            };
            loops::execute(slot, out, &operands, (frame, batch), live, &mut finite);
            if let Home::Target(target) = home {
                targets[target] = std::mem::take(&mut taken);
            }
        }
        for (number, &reg) in self.targets.iter().enumerate() {
            if !matches!(self.homes[reg.0 as usize], Home::Target(target) if target == number) {
                let out = std::mem::take(&mut targets[number]);
                out.copy_from_slice(Operands { above: memory, targets, ..all }.bytes(reg));
                targets[number] = out;
            }
        }
        Results(Operands { above: memory, targets, ..all })
    }

    fn prefetch_sources(&self, frame: &Frame, first: usize, lanes: usize) {
        for &(source, width, shift) in &self.fronts {
            let start = first.wrapping_add_signed(shift) * width.bytes();
            prefetch(
                frame.sources[source].get(start..start + lanes * width.bytes()).unwrap_or_default(),
            );
        }
    }
}

#[inline(never)]
fn is_empty(level: Level, operands: &Operands, (mask, is_set): Guard, lanes: usize) -> bool {
    let mask = &operands.get::<u8>(mask)[..lanes];
    if is_set { !any_set(level, mask) } else { extremes(level, mask).is_none_or(|ends| ends.0 > 0) }
}

/// A bit for each of so many lanes that passes all the guards.
#[inline(never)]
fn live_lanes<'w>(
    level: Level,
    operands: &Operands,
    guards: &[Guard],
    lanes: usize,
    words: &'w mut [u64],
) -> &'w [u64] {
    let (words, mut set) = (&mut words[..lanes.div_ceil(BLOCK)], [0; MOST_GUARDED_LANES / BLOCK]);
    each_word(0..lanes, |word, bits| words[word] = bits);
    for &(mask, is_set) in guards {
        pack_blocks(level, operands.get(mask), &mut set);
        words
            .iter_mut()
            .zip(&set)
            .for_each(|(word, set)| *word &= if is_set { *set } else { !set });
    }
    words
}

fn aligned(workspace: &mut [u64]) -> &mut [u8] {
    let memory: &mut [u8] = bytemuck::cast_slice_mut(workspace);
    let start = memory.as_ptr().addr().wrapping_neg() % BLOCK;
    &mut memory[start..]
}

/// The outputs for one batch, in whole blocks.
pub(crate) struct Results<'a>(Operands<'a>);

impl<'a> Results<'a> {
    #[inline]
    pub fn lanes<T: Lane>(&self, output: Reg) -> &'a [T] {
        self.0.get(output)
    }

    /// One lane, as [`Value::bits`](crate::program::Value::bits) gives it.
    #[inline]
    pub fn bits(&self, output: Reg, lane: usize) -> i64 {
        match self.width(output) {
            Width::F64 => (self.lanes::<f64>(output)[lane] + 0.0).to_bits() as i64,
            width => with_lane!(width, T => self.lanes::<T>(output)[lane].int()),
        }
    }

    pub fn width(&self, output: Reg) -> Width {
        self.0.code.width(output)
    }

    #[inline]
    pub fn bytes(&self, output: Reg) -> &'a [u8] {
        self.0.bytes(output)
    }
}
