//! Runs on bitboards: a few words for each kind, so that a pass over a whole small grid is a few
//! shifts, and a state is its own packed form.

mod bits;
mod carried;
mod compile;
mod position;

use bits::Bits;
use carried::Carried;
use compile::{Compiler, Gates, MOST_WORDS, Pass, Reg, Stage};
use position::{Position, run};

use super::brood::{Board, Brood, Judged};
use super::state_set::{StateSet, hash};
use super::tally::Sample;
use super::workbench::steps_read_idle;
use super::{Shortcut, has_stop};
use crate::diagnostic::Result;
use crate::engine::machine::Machine;
use crate::engine::stats::Stats;
use crate::eval::limits::Guard;
use crate::eval::{FastPaths, Options, World};
use crate::grid::SINCE;
use crate::program::{Action, Choice, Edges, LocalId, Op, Setup, Source, StopTest, Uses};

const MOST_KINDS: usize = 32;
/// The rules are compiled for each combination of the values that a step may choose.
const MOST_VARIANTS: usize = 256;
const MOST_CHOICES: usize = 8;
const LARGEST_SUBSET: i64 = 16;
/// A longer run gains more from the skipping of cycles.
const MOST_STEPS: u64 = 1 << 12;

fn compiler<'p>(machine: &Machine<'p>, marked: Vec<LocalId>) -> Option<Compiler<'p>> {
    let (world, program) = (&machine.world, machine.world.program);
    let fits = world.tuning.allows(FastPaths::BITBOARDS)
        && world.grid.layout.cells() <= 64 * MOST_WORDS
        && program.edges == Edges::Nothing
        && program.kinds.len() <= MOST_KINDS
        && !(program.is_3d || world.has_missing || world.grid.planes[SINCE].is_used())
        && !steps_read_idle(program)
        && program.graph.nodes().all(|(_, node)| node.op != Op::Period);
    let carried = fits.then(|| Carried::new(world))??;
    Some(Compiler::new(machine.clone(), marked, carried))
}

fn stages(compiler: &mut Compiler) -> Option<Vec<Stage>> {
    compiler.machine.world.program.phases.iter().map(|phase| compiler.stage(phase)).collect()
}

/// Makes `$made` with `$words` as the fewest words that hold the grid.
macro_rules! with_words {
    ($machine:expr, $words:ident => $made:expr) => {
        match $machine.world.grid.layout.cells().div_ceil(64) {
            ..=1 => {
                const $words: usize = 1;
                Box::new($made)
            }
            2..=4 => {
                const $words: usize = 4;
                Box::new($made)
            }
            _ => {
                const $words: usize = MOST_WORDS;
                Box::new($made)
            }
        }
    };
}

/// A choice that each step makes.
enum Fork {
    Values(usize),
    Subsets { test: (Gates, Reg), size: i64, marks: Reg },
}

struct Steps {
    forks: Vec<Fork>,
    /// By the numbers of the values, of which the last changes fastest.
    variants: Vec<Vec<Stage>>,
    guard: Guard,
}

/// Compiles the phases for each combination of these choices.
fn add_variants(
    compiler: &mut Compiler,
    choices: &[&Choice],
    variants: &mut Vec<Vec<Stage>>,
) -> Option<()> {
    let Some((choice, later)) = choices.split_first() else {
        variants.push(stages(compiler)?);
        return Some(());
    };
    let mut values = compiler.machine.values_of(choice).ok()?;
    while compiler.machine.bind_next(choice, &mut values) {
        add_variants(compiler, later, variants)?;
    }
    Some(())
}

/// For the search of `each step`.
pub(super) fn board<'p>(machine: &Machine<'p>) -> Option<Box<dyn Board + 'p>> {
    let program = machine.world.program;
    let (of_cells, of_values): (Vec<_>, Vec<_>) =
        program.step_choices().partition(|choice| choice.clause.source.cells().is_some());
    let mut compiler =
        compiler(machine, of_cells.iter().map(|choice| choice.clause.local).collect())?;
    let (mut forks, mut combinations) = (Vec::new(), 1.0);
    for choice in program.step_choices() {
        forks.push(match choice.clause.source {
            _ if program.uses(choice.nodes()).contains(Uses::VARS)
                || forks.len() == MOST_CHOICES =>
            {
                return None;
            }
            Source::Subsets { cells, size } => Fork::Subsets {
                test: compiler.test(cells)?,
                size: compiler.fixed(size).filter(|size| (0..=LARGEST_SUBSET).contains(size))?,
                marks: compiler.register_of(choice.clause.local)?,
            },
            Source::Assignments { .. } => return None,
            Source::List(_) | Source::Spans(_) => {
                choice
                    .nodes()
                    .iter()
                    .all(|&node| program.graph[node].is_constant())
                    .then_some(())?;
                let size = machine.values_of(choice).ok()?.size();
                combinations *= size.max(1.0);
                Fork::Values(size as usize)
            }
        });
    }
    let mut steps = Steps { forks, variants: Vec::new(), guard: machine.world.guard.clone() };
    (combinations <= MOST_VARIANTS as f64).then_some(())?;
    add_variants(&mut compiler, &of_values, &mut steps.variants)?;
    Some(with_words!(machine, WORDS => (steps, Forker::<WORDS>::new(Position::new(compiler)))))
}

struct Forker<'p, const WORDS: usize> {
    position: Position<'p, WORDS>,
    /// The changing sets of the state that is being expanded, and all the cells that its kinds cover.
    parent: Vec<Bits<WORDS>>,
    area: Bits<WORDS>,
}

#[inline(always)]
fn pack<const WORDS: usize>(position: &Position<WORDS>, bytes: &mut Vec<u8>) {
    for &kind in position.packed() {
        bytes.extend_from_slice(bytemuck::cast_slice(&position.registers[kind].0));
    }
}

impl<'p, const WORDS: usize> Forker<'p, WORDS> {
    fn new(position: Position<'p, WORDS>) -> Self {
        let mut parent = Vec::new();
        position.save(&mut parent);
        Forker {
            area: parent[position.slices..].iter().fold(Bits::NONE, |all, &cells| all | cells),
            position,
            parent,
        }
    }

    #[inline(always)]
    fn add(&mut self, steps: &Steps, brood: &mut Brood) -> Result<()> {
        pack(&self.position, &mut brood.bytes);
        brood.add((self.position.machine.world.program, &steps.guard), 0, &mut self.position)
    }

    /// Makes the choices from the nth on, and then the step.
    #[inline(always)]
    fn fork(
        &mut self,
        steps: &Steps,
        (nth, variant): (usize, usize),
        brood: &mut Brood,
    ) -> Result<()> {
        if nth < steps.forks.len() {
            return self.choose(steps, (nth, variant), brood);
        }
        self.position.step(&steps.variants[variant])?;
        self.position.is_idle = self.position.equals(&self.parent);
        self.add(steps, brood)?;
        self.position.load(&self.parent);
        Ok(())
    }

    fn choose(
        &mut self,
        steps: &Steps,
        (nth, variant): (usize, usize),
        brood: &mut Brood,
    ) -> Result<()> {
        match steps.forks[nth] {
            Fork::Values(count) => (0..count)
                .try_for_each(|value| self.fork(steps, (nth + 1, variant * count + value), brood)),
            Fork::Subsets { test: (ref gates, cells), size, marks } => {
                run(gates, &mut self.position.registers);
                each_subset(self.position.registers[cells], size, Bits::NONE, &mut |subset| {
                    self.position.registers[marks] = subset;
                    steps.guard.spend(4, self.position.time)?;
                    self.fork(steps, (nth + 1, variant), brood)
                })
            }
        }
    }
}

/// Visits `taken` with each set of `size` more of these cells, in lexicographic order.
fn each_subset<const WORDS: usize>(
    mut cells: Bits<WORDS>,
    size: i64,
    taken: Bits<WORDS>,
    visit: &mut dyn FnMut(Bits<WORDS>) -> Result<()>,
) -> Result<()> {
    if size == 0 {
        return visit(taken);
    }
    for first in
        cells.cells().take((cells.count() + 1 - size).max(0) as usize).map(|cell| Bits::of([cell]))
    {
        cells = cells ^ first;
        each_subset(cells, size - 1, taken | first, visit)?;
    }
    Ok(())
}

impl<const WORDS: usize> Board for (Steps, Forker<'_, WORDS>) {
    fn begin(&mut self, brood: &mut Brood) -> Result<()> {
        self.1.add(&self.0, brood)
    }

    fn expand(&mut self, state: &[u8], time: i64, brood: &mut Brood) -> Result<()> {
        let (steps, forker) = self;
        let (packed, last) = forker.parent.split_at_mut(forker.position.packed().len());
        for (cells, bytes) in packed.iter_mut().zip(state.chunks_exact(8 * WORDS)) {
            bytemuck::cast_slice_mut(&mut cells.0).copy_from_slice(bytes);
        }
        last.fill(
            packed[forker.position.slices..].iter().fold(forker.area, |left, &cells| left ^ cells),
        );
        forker.position.time = time;
        forker.position.load(&forker.parent);
        forker.choose(steps, (0, 0), brood)
    }

    fn stats(&self, runs: u64) -> Stats {
        let mut stats = Stats::default();
        stats.runs_on_bitboards = runs;
        stats
    }
}

/// The runs of a last set-up choice of cells, after which come only `start`s.
struct Trials<'p, const WORDS: usize> {
    position: Position<'p, WORDS>,
    code: TrialCode,
    first: Vec<Bits<WORDS>>,
    before: Vec<Bits<WORDS>>,
    has_given_up: bool,
}

struct TrialCode {
    local: LocalId,
    marks: Reg,
    starts: Vec<Pass>,
    stages: Vec<Stage>,
    most_steps: i64,
}

pub(super) fn shortcut<'a, 'p: 'a>(
    machine: &Machine<'p>,
    options: &Options,
    choice: &Choice,
    rest: &[Setup],
) -> Option<Box<dyn Shortcut + 'a>> {
    let (graph, local) = (&machine.world.program.graph, choice.clause.local);
    matches!(choice.clause.source, Source::Subsets { .. }).then_some(())?;
    let mut compiler = compiler(machine, vec![local])?;
    let start = |statement: &Setup| {
        let Action::Start(rule) = &statement.action else { return None };
        // One that names a position is an error if that lies off the grid.
        graph
            .below(rule.nodes())
            .iter()
            .all(|&node| !matches!(graph[node].op, Op::Coordinate(_)))
            .then_some(())?;
        compiler.pass(std::slice::from_ref(rule))
    };
    let code = TrialCode {
        local,
        starts: rest.iter().map(start).collect::<Option<_>>()?,
        stages: stages(&mut compiler)?,
        marks: compiler.register_of(local)?,
        most_steps: options.limits.max_steps.unwrap_or(u64::MAX).min(MOST_STEPS) as i64,
    };
    // With no rules, the machine would be asked for everything.
    (compiler.changing != 0).then_some(())?;
    Some(with_words!(machine, WORDS => Trials::<WORDS>::new(Position::new(compiler), code)))
}

impl<'p, const WORDS: usize> Trials<'p, WORDS> {
    fn new(position: Position<'p, WORDS>, code: TrialCode) -> Self {
        let mut first = Vec::new();
        position.save(&mut first);
        Trials { position, code, first, before: Vec::new(), has_given_up: false }
    }

    fn run_to_the_end(&mut self, world: &World) -> Option<Sample> {
        let Trials { position, code, first, before, .. } = self;
        let (program, marks, cols) =
            (world.program, world.marks(code.local), world.grid.size[2] as i64);
        position.machine.world.mark_local(code.local, |own| own.cells.clone_from(&marks.cells));
        position.registers[code.marks] =
            Bits::of(marks.cells.iter().map(|cell| (cell[1] * cols + cell[2]) as usize));
        position.load(first);
        (position.time, position.is_idle) = (0, false);
        code.starts.iter().for_each(|start| _ = position.pass(start));
        let (stops_when_stable, mut visited, mut bytes) =
            (has_stop(program, StopTest::Stable), StateSet::default(), Vec::new());
        loop {
            for stop in &program.stops {
                let holds = stop.test == StopTest::Repeated && {
                    bytes.clear();
                    pack(position, &mut bytes);
                    !visited.insert(&bytes, hash(&bytes)).1
                };
                if holds || position.meets(stop).ok()? {
                    return position.sample().ok();
                }
            }
            position.save(before);
            position.time += 1;
            position.step(&code.stages).ok()?;
            position.is_idle = position.equals(before);
            if position.is_idle && stops_when_stable {
                position.time -= 1;
                return position.sample().ok();
            }
            (position.time <= code.most_steps).then_some(())?;
        }
    }
}

impl<const WORDS: usize> Shortcut for Trials<'_, WORDS> {
    fn run(&mut self, chooser: &Machine, stats: &mut Stats) -> Option<Sample> {
        let sample = if self.has_given_up { None } else { self.run_to_the_end(&chooser.world) };
        self.has_given_up = sample.is_none();
        stats.runs_on_bitboards += u64::from(sample.is_some());
        sample
    }
}
