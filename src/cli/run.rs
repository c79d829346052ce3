//! `run` and `plan`.

use std::io::{self, BufWriter, Cursor, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::args::JobArgs;
use super::console::{self, Failure, Outcome};
use super::interrupt;
use super::job::Job;
use super::progress::{self, Progress};
use super::record::Recording;
use super::save::{Save, SaveArgs};
use super::series::{Columns, Series};
use super::target::Target;
use crate::diagnostic::Result;
use crate::engine::Stats;
use crate::input::size_in_words;
use crate::memory;
use crate::output::TextPrinter;

const EXAMPLES: &str = "\
Examples:
  gridrule run iceberg --example
  gridrule run iceberg input.txt
  gridrule run mine.rules --set chance=0.3 --seed 7 < input.txt
  gridrule run life glider.rle --steps 40 --save later.rle
  gridrule run zergling input.txt --record spread.gif --series counts.csv
  gridrule run fire.rules fuel.asc --field elevation=dem.asc --save arrival=arrival.asc";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct RunArgs {
    /// Show the plan used, steps, cells evaluated, time and memory on standard error
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    saves: SaveArgs,
    /// Write the run, or a per-cell expression, as an animation
    #[arg(long, value_name = "[EXPR=]FILE.gif", value_parser = Target::parse)]
    record: Vec<Target>,
    /// Write a row for each time, with the count of each kind
    #[arg(long, value_name = "FILE.csv")]
    series: Option<PathBuf>,
    /// Add a whole-grid expression to each row of the series
    #[arg(long, value_name = "EXPR", requires = "series", allow_hyphen_values = true)]
    track: Vec<String>,
    #[command(flatten, next_help_heading = None)]
    job: JobArgs,
}

/// The files that a run is to write.
struct Results<'a> {
    saves: Vec<Save>,
    recordings: Vec<Recording>,
    series: Option<(&'a Path, Columns)>,
}

impl<'a> Results<'a> {
    fn prepare(args: &'a RunArgs) -> Outcome<(Job, Results<'a>)> {
        let drawn = Target::expressions(&args.saves.save).chain(Target::expressions(&args.record));
        let probes: Vec<&str> = drawn.chain(args.track.iter().map(String::as_str)).collect();
        let mut job = Job::prepare(&args.job, &probes)?;
        let probes = &mut job.program.probes.clone().into_iter();
        let saves = Save::prepare_all(&args.saves, probes, &mut job)?;
        let recording = |to| Recording::prepare(to, args.saves.scale, probes, &mut job.program);
        let recordings = args.record.iter().map(recording).collect::<Result<_>>()?;
        let series = match &args.series {
            Some(path) => Some((&**path, Columns::new(&args.track, probes, &mut job.program)?)),
            None => None,
        };
        Ok((job, Results { saves, recordings, series }))
    }

    fn is_empty(&self) -> bool {
        self.saves.is_empty() && self.recordings.is_empty() && self.series.is_none()
    }
}

pub(super) fn run(args: &RunArgs) -> Outcome {
    let started = Instant::now();
    let (mut job, results) = Results::prepare(args)?;
    let monitor = interrupt::catch(!results.is_empty());
    let _progress = Progress::of_run(&monitor);
    job.options.monitor = Some(monitor);

    // Standard output sends each line at once, which only someone who is watching needs.
    let capacity = if io::stdout().is_terminal() { 0 } else { 16 << 10 };
    let mut out = TextPrinter::new(BufWriter::with_capacity(capacity, progress::stdout()));
    let mut stats = Stats::default();
    let ran = run_cases(&job, &results, &mut out, &mut stats);
    let ran = ran.and(out.flush());
    if args.stats {
        show_stats(&stats, started);
    }
    ran.map_err(|error| if out.is_closed { Failure::PIPE_CLOSED } else { job.fail(&error) })
}

fn run_cases(
    job: &Job,
    results: &Results,
    out: &mut TextPrinter<impl Write>,
    stats: &mut Stats,
) -> Result<()> {
    // No input may be awaited while the series is half written.
    let (text, mut series): (Box<dyn Read>, _) = match &results.series {
        Some((path, columns)) => {
            (Box::new(Cursor::new(job.read_text()?)), Some(Series::create(path, columns)?))
        }
        None => (job.open_text()?, None),
    };
    let mut session = job.session(text, job.options.clone());
    let (mut start, mut last) = (None, None);
    while let Some(mut run) = job.next_case(&mut session)? {
        start = (!results.recordings.is_empty()).then(|| run.clone());
        let finished = match &mut series {
            Some(series) => series.follow(&mut run, out),
            None => run.finish(out),
        };
        *stats += run.stats();
        finished?;
        last = Some(run).filter(|_| !results.is_empty());
    }
    out.flush()?;
    series.map_or(Ok(()), Series::commit)?;
    let Some(run) = last else { return Ok(()) };
    results.saves.iter().try_for_each(|save| save.write(&run, job))?;
    let Some(start) = start else { return Ok(()) };
    results.recordings.iter().try_for_each(|recording| recording.write(&start, run.time(), job))
}

fn show_stats(stats: &Stats, started: Instant) {
    let milliseconds = started.elapsed().as_secs_f64() * 1000.0;
    let mebibytes = |bytes: u64| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
    let peak = memory::peak().map(|peak| format!("{} at most, ", mebibytes(peak)));
    let (peak, grid) = (peak.unwrap_or_default(), mebibytes(stats.grid_bytes));
    console::note(&format!(
        "{stats}\ntime: {milliseconds:.1} ms\nmemory: {peak}{grid} for the grid"
    ));
}

pub(super) fn plan(args: &JobArgs) -> Outcome {
    let job = Job::prepare(args, &[])?;
    let mut text = crate::plan::explain(&job.program, &job.file.text);
    if args.input.is_some() || args.example.is_some() {
        text += &first_grid(&job).map_err(|error| job.fail(&error))?;
    }
    console::print(text)
}

fn first_grid(job: &Job) -> Result<String> {
    let mut session = job.session(job.open_text()?, job.options.clone());
    Ok(match job.next_case(&mut session)? {
        Some(run) => {
            format!("The input's grid is {}.\n", size_in_words(run.eval().world.grid.size))
        }
        None => "The input holds no case.\n".into(),
    })
}
