//! Gives each live instruction a place in one small block of memory, and runs them in order.

use std::ops::Range;

use fearless_simd::Level;

use super::Code;
use super::instruction::{Instruction, Reg};
use super::loops::{self, Operands};
use crate::eval::draw::Dice;
use crate::grid::{BLOCK, Lane, Layout, Width, prefetch, with_lane};

/// What one batch may keep and load: about the size of the fastest cache. Shorter batches spend
/// more on starting each loop.
const BATCH_BYTES: usize = 48 << 10;
const FEWEST_LANES: usize = 512;
/// A plane up to this size stays in the cache from one pass to the next.
const CACHED_BYTES: usize = 2 << 20;
const WORKSPACE_BYTES: usize = 1 << 20;

/// The cells of one run of the code.
#[derive(Clone, Debug)]
pub(crate) enum Batch<'a> {
    /// Whole blocks of memory, halos and all.
    Span(Range<usize>),
    /// Blocks by their numbers.
    Blocks(&'a [u32]),
    Cells(&'a [u32]),
}

impl Batch<'_> {
    pub fn len(&self) -> usize {
        match self {
            Batch::Span(span) => span.len(),
            Batch::Blocks(blocks) => blocks.len() * BLOCK,
            Batch::Cells(cells) => cells.len(),
        }
    }

    /// Where a lane's cell lies in memory.
    #[inline(always)]
    pub fn index(&self, lane: usize) -> usize {
        match self {
            Batch::Span(span) => span.start + lane,
            Batch::Blocks(blocks) => blocks[lane / BLOCK] as usize * BLOCK + lane % BLOCK,
            Batch::Cells(cells) => cells[lane] as usize,
        }
    }
}

/// What the code reads.
pub(crate) struct Frame<'a> {
    pub sources: &'a [&'a [u8]],
    pub layout: &'a Layout,
    pub dice: Dice,
    pub level: Level,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Home {
    Unused,
    /// A place in the workspace, in bytes.
    Register(usize),
    /// The source itself, so far along.
    View(usize, isize),
    /// One of the caller's own slices.
    Target(usize),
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
    steps: Vec<Reg>,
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
        let mut last_use: Vec<Option<usize>> = vec![None; code.len()];
        outputs
            .iter()
            .chain(targets)
            .for_each(|output| last_use[output.0 as usize] = Some(usize::MAX));
        for (number, slot) in code.slots.iter().enumerate().rev() {
            if last_use[number].is_some() {
                for operand in slot.instruction.operands() {
                    last_use[operand.0 as usize].get_or_insert(number);
                }
            }
        }
        let of_one_block = Schedule::with_lanes(code, &last_use, targets, gathers, BLOCK);
        let lanes = (BATCH_BYTES / (of_one_block.lane_bytes + of_one_block.loads.0).max(2))
            .max(FEWEST_LANES);
        let mut lanes = lanes.min(most_lanes).max(BLOCK) / BLOCK * BLOCK;
        loop {
            let schedule = Schedule::with_lanes(code, &last_use, targets, gathers, lanes);
            if schedule.bytes <= WORKSPACE_BYTES || lanes == BLOCK {
                return schedule;
            }
            lanes = (lanes / 4).next_multiple_of(BLOCK);
        }
    }

    fn with_lanes(
        code: &Code,
        last_use: &[Option<usize>],
        targets: &[Reg],
        gathers: bool,
        lanes: usize,
    ) -> Schedule {
        let homes = vec![Home::Unused; code.len()];
        let mut schedule = Schedule {
            lanes,
            cost: 4,
            loads: (0, 0),
            homes,
            steps: Vec::new(),
            fixed: Vec::new(),
            fronts: Vec::new(),
            targets: targets.to_vec(),
            bytes: 0,
            lane_bytes: 0,
        };
        let is_fixed = |reg: Reg| code.is_fixed(reg);
        let mut free: [Vec<usize>; Width::F64 as usize + 1] = Default::default();
        for (number, slot) in
            code.slots.iter().enumerate().filter(|slot| last_use[slot.0].is_some())
        {
            let reg = Reg(number as u32);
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
            schedule.homes[number] = target.map(Home::Target).unwrap_or_else(|| {
                let reused = if is_fixed(reg) { None } else { free[slot.width as usize].pop() };
                Home::Register(reused.unwrap_or_else(|| {
                    // The odd line between registers keeps them from fighting over one set of the cache.
                    let start = schedule.bytes;
                    schedule.bytes += lanes * slot.width.bytes() + BLOCK;
                    schedule.lane_bytes += slot.width.bytes();
                    start
                }))
            });
            if is_fixed(reg) {
                schedule.fixed.push(reg);
                continue;
            }
            schedule.steps.push(reg);
            let mut operands = slot.instruction.operands();
            schedule.cost += match slot.instruction {
                Instruction::Draw { .. } | Instruction::EitherDraw { .. } => 64,
                Instruction::Function(..) | Instruction::Checked(..) => 256,
                _ => operands
                    .iter()
                    .map(|&operand| code.width(operand).bytes())
                    .sum::<usize>()
                    .max(1),
            };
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
        let streams =
            !targets.is_empty() && frame.sources.iter().any(|source| source.len() > CACHED_BYTES);
        if streams {
            targets.iter().for_each(|target| prefetch(frame.level, target));
        }
        for (nth, &reg) in self.steps.iter().enumerate() {
            if streams && nth == self.steps.len() / 3 {
                self.prefetch_sources(frame, first + lanes, lanes);
            }
            let (slot, home) = (code.slot(reg), self.homes[reg.0 as usize]);
            let mut taken: &mut [u8] = if let Home::Target(target) = home {
                std::mem::take(&mut targets[target])
            } else {
                &mut []
            };
            let (out, operands) = if let Home::Register(start) = home {
                let (below, rest) = memory.split_at_mut(start);
                let (out, above) = rest.split_at_mut(lanes * slot.width.bytes());
                let above_starts = start + out.len();
                (out, Operands { below, above, above_starts, targets, ..all })
            } else {
                (&mut *taken, Operands { above: memory, targets, ..all })
            };
            loops::execute(slot, out, &operands, frame, batch);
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
                frame.level,
                frame.sources[source].get(start..start + lanes * width.bytes()).unwrap_or_default(),
            );
        }
    }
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

    pub fn width(&self, output: Reg) -> Width {
        self.0.code.width(output)
    }

    #[inline]
    pub fn bytes(&self, output: Reg) -> &'a [u8] {
        self.0.bytes(output)
    }
}
