//! `sweep`: many runs of one file, as rows of CSV.

mod columns;
mod condition;
mod design;
mod mean;
mod ordered;

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::args::JobArgs;
use super::assignments::assignment;
use super::console::{self, CommandResult, Failure};
use super::drawing::LookArgs;
use super::job::Job;
use super::process::{account, watchdog};
use super::progress::Progress;
use super::target::Target;
use super::{files, stdout};
use crate::diagnostic::codes::run::TIME_LIMIT;
use crate::diagnostic::{Diagnostic, Result, counted, printable};
use crate::library::{Monitor, Options};
use crate::output::files::write_record;
use crate::program::Cases;
use columns::Columns;
use design::{Design, Shard};
use mean::{Mean, Sample};

const EXAMPLES: &str = "\
Examples:
  gridrule sweep percolation.rules --vary p=0.55..0.65:0.01 --runs 200 > runs.csv
  gridrule sweep fire.rules fuel.tif --table weather.csv --runs 1000 --mean burnt=chance.tif > runs.csv
  gridrule sweep fire.rules fuel.tif --runs 1000 --mean 'arrival where burnt=arrival.tif' > runs.csv
  seq 8 | parallel 'gridrule sweep m.rules --runs 80 --shard {}/8 > part-{}.csv'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct SweepArgs {
    /// Give a param each of these values: a,b,c or from..to:step
    #[arg(long, value_name = "NAME=VALUES", value_parser = assignment)]
    vary: Vec<(String, String)>,
    /// Run each combination so often, with the seeds from --seed on
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Make only the Ith of N slices of the runs, counting from 1
    #[arg(long, value_name = "I/N", value_parser = Shard::parse, default_value = "1/1")]
    shard: Shard,
    /// Write each cell's mean over the runs, or over those in which C holds there; {NAME} in FILE
    /// gives a file for each of its values
    #[arg(long, value_name = "EXPR[ where C]=FILE", value_parser = Mean::parse)]
    mean: Vec<Target>,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    pub job: JobArgs,
}

struct Sweep<'a> {
    job: &'a Job,
    design: &'a Design,
    columns: &'a Columns,
    means: &'a [Mean],
    text: &'a [u8],
    options: Options,
}

/// What one run gave.
#[derive(Default)]
struct Report {
    cases: Vec<Case>,
    error: Option<Box<Diagnostic>>,
}

struct Case {
    steps: i64,
    values: Vec<String>,
    /// One for each `--mean`.
    grids: Vec<Sample>,
}

pub(super) fn sweep(args: &SweepArgs) -> CommandResult {
    let parts: Vec<_> = Target::expressions(&args.mean).map(condition::split).collect();
    let texts: Vec<&str> = parts.iter().flat_map(|part| [Some(part.0), part.1]).flatten().collect();
    let (mut has_dropped, mut probes) = (false, Vec::new());
    let mut job = Job::prepare(&args.job, &texts, &args.vary, |program| {
        has_dropped = columns::drop_unfit_prints(program);
        probes = condition::probes(program, parts.iter().map(|part| part.1.is_some()));
    })?;
    let design = Design::new(&job, &args.job.engine.set, &args.vary, args.runs)?;
    let runs = args.shard.of(design.len());
    let means = Mean::prepare_all(&args.mean, &probes, &design, runs.clone(), &mut job)?;
    args.look.must_be_used(&means.iter().filter_map(Mean::picture).collect::<Vec<_>>())?;
    let columns = Columns::of(job.rules.program(), &job.file.text);
    if has_dropped {
        console::note("a sweep leaves out what `print grid` and `every` print");
    }
    let text = job.read_text()?;

    let workers = job.options.thread_count();
    let workers = workers.min((runs.end - runs.start).try_into().unwrap_or(workers)).max(1);
    let monitor = Arc::new(Monitor::default());
    let mut options = job.options.clone().threads(1);
    options.set_monitor(monitor.clone());
    let sweep = Sweep {
        job: &job,
        design: &design,
        columns: &columns,
        means: &means,
        text: &text,
        options,
    };

    sweep.print_header()?;
    let mut sums: Vec<_> = means.iter().map(Mean::sums).collect();
    let (mut failures, mut outcome) = (0_u64, Ok(()));
    let (made, all) = (Arc::new(AtomicU64::new(0)), runs.end - runs.start);
    let counter = made.clone();
    let _progress = Progress::start(move || format!("{} of {all} runs", counter.load(Relaxed)));
    let timeout = args.job.engine.timeout;
    let mut take = |index, report: Report| -> CommandResult {
        made.fetch_add(1, Relaxed);
        watchdog::allow_run(timeout);
        sweep.print_rows(index, &report)?;
        if let Some(error) = report.error {
            failures += 1;
            if outcome.is_ok() {
                outcome = Err(job.fail(&error));
            }
            // A mean that leaves out the runs that failed would be biased.
            sums.clear();
        }
        if stdout::is_closed() && sums.is_empty() {
            return Err(Failure::PIPE_CLOSED);
        }
        for Case { grids, .. } in report.cases {
            sums.iter_mut()
                .zip(grids)
                .try_for_each(|(sums, grid)| sums.add(&design, index, grid))?;
        }
        watchdog::allow_run(timeout);
        Ok(())
    };
    watchdog::allow_run(timeout);
    let swept = ordered::each(
        runs,
        workers,
        |index| sweep.run(index),
        |index, report| take(index, report).inspect_err(|_| monitor.interrupt.store(true, Relaxed)),
    );
    watchdog::allow(timeout);
    if failures > 0 {
        let runs = counted(failures, "run");
        console::note(&format!("{runs} failed, the first as shown above; see the `error` column"));
        if !means.is_empty() {
            console::note("no mean is written, since one that leaves out failed runs is biased");
        }
        let _ = swept.map_err(Failure::report);
        return outcome;
    }
    swept?;
    Ok(files::together(|| sums.into_iter().try_for_each(|sums| sums.write(&args.look, &job)))?)
}

impl Sweep<'_> {
    fn run(&self, index: u64) -> Report {
        loop {
            let report = self.attempt(index);
            let is_late = report.error.as_ref().is_some_and(|error| error.code == TIME_LIMIT);
            // Time spent waiting for other runs' memory must not count against this one.
            if !(account::has_waited() && is_late) {
                return report;
            }
        }
    }

    fn attempt(&self, index: u64) -> Report {
        let mut options = self.options.clone().seed(self.design.seed(index));
        options.set_params(self.design.settings(index).map(|(id, value)| (id, value.clone())));
        let mut cases = Vec::new();
        let mut run_cases = || -> Result<()> {
            let mut all = self.job.cases(self.text, &options)?;
            while let Some(mut run) = all.set_up_next()? {
                let mut row = self.columns.empty_row();
                run.finish_into(&mut row)?;
                self.means.iter().try_for_each(|_| run.must_be_there())?;
                let grids = self.means.iter().map(|mean| mean.sample(&run, self.job));
                let grids = grids.collect::<Result<_>>()?;
                cases.push(Case { steps: run.now(), values: row.values, grids });
            }
            Ok(())
        };
        let error = run_cases().err();
        Report { cases, error }
    }

    fn has_cases(&self) -> bool {
        !matches!(self.job.rules.program().cases, Cases::One)
    }

    fn print_header(&self) -> CommandResult {
        let params = self.design.names().map(String::from);
        let own =
            ["seed", "case", "steps"].into_iter().filter(|&n| n != "case" || self.has_cases());
        let mut names: Vec<String> = Vec::new();
        for name in params.chain(own.map(String::from)).chain(self.columns.names.iter().cloned()) {
            let mut choices = (2..).map(|nth| format!("{name}_{nth}"));
            let is_free = |name: &String| !names.contains(name) && name != "error";
            let unique = Some(name.clone()).filter(is_free).or_else(|| choices.find(is_free));
            names.extend(unique);
        }
        print_record(names.into_iter().chain(["error".into()]))
    }

    fn print_rows(&self, index: u64, report: &Report) -> CommandResult {
        let start = |nth: usize| {
            let params = self.design.settings(index).map(|(_, value)| value.to_string());
            let case = self.has_cases().then(|| (nth + 1).to_string());
            params.chain([self.design.seed(index).to_string()]).chain(case)
        };
        for (nth, case) in report.cases.iter().enumerate() {
            let values = [case.steps.to_string()].into_iter().chain(case.values.iter().cloned());
            print_record(start(nth).chain(values).chain([String::new()]))?;
        }
        let Some(error) = &report.error else { return Ok(()) };
        let blanks = std::iter::repeat_n(String::new(), 1 + self.columns.names.len());
        let message = format!("{}: {}", error.code.name, error.message);
        print_record(start(report.cases.len()).chain(blanks).chain([message]))
    }
}

/// A row leaves in one write, so a sweep that is killed leaves whole rows.
fn print_record(fields: impl Iterator<Item = String>) -> CommandResult {
    let mut line = Vec::new();
    write_record(&mut line, ',', fields.map(|field| printable(&field)))
        .map_err(|error: io::Error| Failure::of_writing(&error))?;
    console::print(line)
}
