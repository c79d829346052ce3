//! Records a run, and holds a plan's record against the reference's.

use std::sync::Arc;
use std::time::Duration;

use super::sample::Way;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::{
    CodeCache, FastPaths, Limits, Options, PlanChoice, Run, Session, Stats, Tuning,
};
use crate::eval::Thresholds;
use crate::grid::{Pos, plane_of, plus, positions};
use crate::input::Input;
use crate::output::TextPrinter;
use crate::plan::{Executor, Plan, may_stop_early};
use crate::program::{FieldId, Op, Program, Uses, Value};

const MOST_STEPS: u64 = 100;
/// A file that takes the reference longer is left out; a plan that takes ten times as long hangs.
const PATIENCE: Duration = Duration::from_secs(10);

/// What a file is run on.
pub(super) struct Job<'a> {
    program: &'a Program,
    input: String,
    /// The seed and the params.
    options: Options,
    /// Every way to run it shares this.
    code: Arc<CodeCache>,
}

/// All that can be seen of a run between two steps.
#[derive(PartialEq)]
struct Moment {
    case: i64,
    time: i64,
    is_last: bool,
    printed: String,
    vars: Vec<Value>,
    /// The kind and the fields of each cell, which of those are missing, and its age if the file reads ages.
    cells: Vec<(Pos, Vec<Value>)>,
}

pub(super) struct Record {
    moments: Vec<Moment>,
    pub error: Option<Box<Diagnostic>>,
    stats: Stats,
}

impl Moment {
    fn of(run: &Run, printed: &mut Vec<u8>) -> Result<Moment> {
        let (program, eval) = (run.program(), run.eval());
        let reads_ages = program.graph.nodes().any(|(_, node)| node.uses.contains(Uses::AGE));
        let cell = |pos: Pos| {
            let fields = (program.fields.iter().enumerate())
                .map(|(n, field)| eval.world.grid.get(plane_of(FieldId::new(n)), pos, field.ty));
            let age = reads_ages.then(|| Value::Int(eval.age(pos)));
            let gaps = (0..program.fields.len())
                .map(|n| Value::Truth(eval.world.grid.is_missing(FieldId::new(n), pos)));
            (pos, [eval.kind(pos)].into_iter().chain(fields).chain(gaps).chain(age).collect())
        };
        let (raster, corner) = run.raster(None)?;
        let last = plus(corner, raster.size.map(|side| side as i64 - 1));
        Ok(Moment {
            case: eval.world.case,
            time: run.time(),
            is_last: run.ended_by().is_some(),
            printed: String::from_utf8(std::mem::take(printed)).unwrap(),
            vars: eval.world.vars().to_vec(),
            cells: positions(corner, last).map(cell).collect(),
        })
    }

    fn difference_from(&self, wanted: &Moment) -> String {
        let cell = self.cells.iter().zip(&wanted.cells).find(|(got, wanted)| got != wanted);
        let describe = |moment: &Moment| {
            let Moment { time, is_last, vars, printed, .. } = moment;
            let cells = moment.cells.len();
            format!(
                "time {time}, ended: {is_last}, {cells} cells, vars {vars:?}, printed {printed:?}"
            )
        };
        let (got, wanted) = match cell {
            Some((got, wanted)) => (format!("{got:?}"), format!("{wanted:?}")),
            None => (describe(self), describe(wanted)),
        };
        format!(
            "in case {} at time {}\n  the plan has      {got}\n  the reference has {wanted}",
            self.case, self.time
        )
    }
}

impl<'a> Job<'a> {
    pub fn new(program: &'a Program, input: String, options: Options) -> Job<'a> {
        Job { program, input, options, code: Arc::default() }
    }

    /// Another job that shares this one's compiled code.
    pub fn beside(&self, input: String, options: Options) -> Job<'a> {
        Job { input, options, code: self.code.clone(), ..*self }
    }

    /// Runs it, only for the code that this leaves behind.
    pub fn compile(&self, ways: &[Way]) {
        ways.iter()
            .filter(|way| !way.step_by_step)
            .for_each(|&way| drop(self.record(way, PATIENCE)));
    }

    /// By the reference plan, with no shortcut. `None` if that takes too long.
    pub fn reference(&self) -> Option<Record> {
        self.reference_within(PATIENCE)
    }

    pub fn reference_within(&self, patience: Duration) -> Option<Record> {
        // These thresholds make tiles small, and find cycles at once.
        let thresholds = Thresholds::LOWEST;
        let tuning = Tuning { fast_paths: FastPaths::empty(), thresholds, ..Tuning::default() };
        let plan = PlanChoice::Reference;
        let way = Way { plan, tuning, threads: 1, step_by_step: true };
        let record = self.record(way, patience);
        record.error.as_ref().is_none_or(|error| error.code != codes::TIME_LIMIT).then_some(record)
    }

    fn record(&self, way: Way, timeout: Duration) -> Record {
        let limits = Limits {
            max_steps: Some(MOST_STEPS),
            timeout: Some(timeout),
            max_memory: Some(1 << 30),
        };
        let Way { plan, tuning, threads, step_by_step } = way;
        let options = Options { plan, tuning, threads, limits, ..self.options.clone() };
        let mut session = Session::new(self.program, Input::text(self.input.as_bytes()), options)
            .sharing(&self.code);
        let (mut moments, mut stats) = (Vec::new(), Stats::default());
        let mut run_all = || -> Result<()> {
            let mut out = TextPrinter::new(Vec::new());
            while let Some(mut run) = session.next_case()? {
                let mut goes_on = step_by_step && run.begin(&mut out)?;
                while goes_on {
                    moments.push(Moment::of(&run, &mut out.writer)?);
                    goes_on = run.step(&mut out, None)?;
                }
                run.finish(&mut out)?;
                moments.push(Moment::of(&run, &mut out.writer)?);
                stats += run.stats();
            }
            Ok(())
        };
        let error = run_all().err();
        Record { moments, error, stats }
    }

    /// Runs it this way, and says how that differs from the reference's record.
    pub fn compare(&self, way: Way, wanted: &Record) -> std::result::Result<Stats, String> {
        let got = self.record(way, 10 * PATIENCE);
        let ends;
        let moments = if way.step_by_step {
            &wanted.moments
        } else {
            ends = ends_of_cases(&wanted.moments);
            &ends
        };
        if let Some((got, wanted)) = got.moments.iter().zip(moments).find(|(a, b)| a != b) {
            return Err(format!("{way:?}\n{}", got.difference_from(wanted)));
        }
        let goes_further = got.moments.len().cmp(&moments.len());
        let agrees = match (&got.error, &wanted.error) {
            (None, None) => goes_further.is_eq(),
            (Some(_), None) => false,
            (_, Some(error)) if goes_further.is_ge() && self.may_be_skipped(error) => true,
            (None, Some(_)) => false,
            (Some(got), Some(wanted)) => {
                let is_endless = |error: &Diagnostic| {
                    [codes::NEVER_STOPS, codes::STEP_LIMIT].contains(&error.code)
                };
                is_endless(got) && is_endless(wanted)
                    || goes_further.is_eq() && got.code == wanted.code
            }
        };
        let ending = |moments: &[Moment], error: &Option<Box<Diagnostic>>| {
            let error = error.as_ref().map_or("no error", |error| &error.message);
            format!("{error}, after {} moments", moments.len())
        };
        if agrees {
            return self
                .keeps_to_the_plan(way, &got.stats)
                .map(|()| got.stats)
                .map_err(|why| format!("{way:?}\n{why}"));
        }
        let (got, wanted) = (ending(&got.moments, &got.error), ending(moments, &wanted.error));
        Err(format!("{way:?}\n  the plan ends with      {got}\n  the reference ends with {wanted}"))
    }

    /// Whatever `--stats` says has run, `gridrule plan` must have allowed. The reference may only
    /// word errors.
    fn keeps_to_the_plan(&self, way: Way, stats: &Stats) -> std::result::Result<(), String> {
        let plan = Plan::new(self.program);
        let phases = (0..self.program.phases.len()).filter_map(|phase| plan.kernels(phase, false));
        let kernels: Vec<_> = plan.kernels(0, true).into_iter().chain(phases).collect();
        for method in stats.methods() {
            let is_planned = match method.executor() {
                Executor::Reference => way.plan == PlanChoice::Reference,
                Executor::Bytecode => true,
                _ if way.plan == PlanChoice::Bytecode => false,
                Executor::Simd => true,
                kernel => kernels.iter().any(|kernels| kernels.allows(kernel).is_ok()),
            };
            if !is_planned {
                return Err(format!("{method:?} ran, against the plan"));
            }
        }
        match stats.false_alarms {
            0 => Ok(()),
            _ => Err("the bytecode failed where the reference did not".into()),
        }
    }

    /// The language lets a plan skip any error that cannot affect the output. Ours may do so only
    /// inside a `distance` or a `search`, which ends when it has found the cell that was asked for, and in
    /// the runs that come after the queries over choices have their answers.
    fn may_be_skipped(&self, error: &Diagnostic) -> bool {
        let surveys = &self.program.surveys;
        if !surveys.is_empty() && surveys.iter().all(|survey| may_stop_early(self.program, survey))
        {
            return true;
        }
        let graph = &self.program.graph;
        let mut searches = graph.nodes().filter(|(_, node)| matches!(node.op, Op::Distance(..)));
        let place = error.labels.first().map(|label| label.span);
        let walkers =
            graph.nodes().filter(|(_, node)| matches!(node.op, Op::Search(_) | Op::Among(_)));
        let parts = graph.below(walkers.map(|walker| walker.0));
        place.is_some_and(|place| parts.iter().any(|&part| graph.span_within(part, place) == place))
            || error.code == codes::OVERFLOW
                && place.is_some_and(|place| searches.any(|(_, node)| node.span.contains(place)))
    }
}

/// The last moment of each case, with all that the case printed.
fn ends_of_cases(moments: &[Moment]) -> Vec<Moment> {
    let cases = moments.split_inclusive(|moment| moment.is_last);
    let end = |case: &[Moment]| {
        let last = case.last().filter(|last| last.is_last)?;
        let printed = case.iter().map(|moment| &*moment.printed).collect();
        Some(Moment { printed, vars: last.vars.clone(), cells: last.cells.clone(), ..*last })
    };
    cases.filter_map(end).collect()
}
