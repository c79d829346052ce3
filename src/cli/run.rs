//! `run` and `plan`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::args::JobArgs;
use super::console::{self, CommandResult, Failure, usage};
use super::drawing::title;
use super::files::{self, Claims};
use super::flags;
use super::job::Job;
use super::process::signals;
use super::progress::Progress;
use super::record::Recording;
use super::save::Save;
use super::save_args::SaveArgs;
use super::series::{Columns, Series};
use super::stdout::Stdout;
use super::target::Target;
use crate::diagnostic::{Result, printable};
use crate::input::size_in_words;
use crate::library::{Purpose, Run, Stats};
use crate::memory::small_file;
use crate::output::{TextPrinter, add_counts};
use crate::program::Cases;

const EXAMPLES: &str = "\
Examples:
  gridrule run iceberg --example
  gridrule run iceberg input.txt
  gridrule run mine.rules --set chance=0.3 --seed 7 < input.txt
  gridrule run life glider.rle --steps 40 --save later.rle
  gridrule run maze --example --save steps=maze.svg --record wave.html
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
    /// Write a row for each time, with the count of each kind
    #[arg(long, value_name = "FILE.csv")]
    series: Option<PathBuf>,
    /// Add a whole-grid expression to each row of the series
    #[arg(long, value_name = "EXPR", requires = "series", allow_hyphen_values = true)]
    track: Vec<String>,
    #[command(flatten, next_help_heading = None)]
    pub job: JobArgs,
}

/// The files that a run is to write.
struct Results<'a> {
    saves: Vec<Save>,
    recordings: Vec<Recording>,
    series: Option<(&'a Path, Columns)>,
}

impl<'a> Results<'a> {
    fn prepare(args: &'a RunArgs) -> CommandResult<(Job, Results<'a>)> {
        let SaveArgs { save, record, look, .. } = &args.saves;
        let drawn = Target::expressions(save).chain(Target::expressions(record));
        let probes: Vec<&str> = drawn.chain(args.track.iter().map(String::as_str)).collect();
        args.saves.must_be_used()?;
        let mut counts = Vec::new();
        let mut job = Job::prepare(&args.job, &probes, &[], |program| {
            if args.series.is_some() {
                counts = add_counts(program);
                let tracked = &program.probes[program.probes.len() - args.track.len()..];
                let tracked = tracked.iter().filter(|&&node| program.graph[node].is_whole_grid());
                program.series =
                    counts.iter().map(|count| count.1).chain(tracked.copied()).collect();
            }
        })?;
        args.saves.claim(&mut job)?;
        args.series.iter().try_for_each(|path| job.claims.result(path, "--series", None))?;
        let probes = &mut job.rules.program().probes.clone().into_iter();
        let title = title(&job, args.job.example);
        let saves = save.iter().map(|to| Save::prepare(to, &args.saves, &title, probes, &job));
        let saves: Vec<Save> = saves.collect::<Result<_>>()?;
        let recordings =
            record.iter().map(|to| Recording::prepare(to, &args.saves, &title, probes, &job));
        let recordings: Vec<Recording> = recordings.collect::<Result<_>>()?;
        let pictures =
            saves.iter().filter_map(Save::picture).chain(recordings.iter().map(Recording::picture));
        look.must_be_used(&pictures.collect::<Vec<_>>())?;
        let series = match &args.series {
            Some(path) => Some((
                &**path,
                Columns::new(path, counts, &args.track, probes, job.rules.program())?,
            )),
            None => None,
        };
        Ok((job, Results { saves, recordings, series }))
    }

    fn is_empty(&self) -> bool {
        self.saves.is_empty() && self.recordings.is_empty() && self.series.is_none()
    }
}

pub(super) fn run(args: &RunArgs) -> CommandResult {
    let started = Instant::now();
    let (mut job, results) = Results::prepare(args)?;
    let text = job.open_text()?;
    let monitor = signals::catch_ctrl_c();
    let _progress = Progress::of_run(&monitor);
    job.options.set_monitor(monitor);

    let mut out = TextPrinter::new(Stdout::new());
    out.writer.needs_a_reader = results.is_empty();
    let mut stats = Stats::default();
    let mut claims = std::mem::take(&mut job.claims);
    let ran =
        files::together(|| run_cases(&job, &mut claims, text, &results, &mut out, &mut stats));
    let ran = ran.and(out.flush());
    if args.stats {
        show_stats(&stats.describe(&job.file.text), stats.grid_bytes, started);
    }
    ran.map_err(|error| if out.is_closed { Failure::PIPE_CLOSED } else { job.fail(&error) })
}

fn run_cases(
    job: &Job,
    claims: &mut Claims,
    text: impl Read,
    results: &Results,
    out: &mut TextPrinter<Stdout>,
    stats: &mut Stats,
) -> Result<()> {
    let series = results.series.as_ref().map(|(path, columns)| Series::create(path, columns));
    let mut series = series.transpose()?;
    out.writer.is_prompt |= series.as_ref().is_some_and(Series::is_stream);
    let purpose = if results.is_empty() { Purpose::Print } else { Purpose::Show };
    let mut cases = job.cases(text, &job.options)?.meant_to(purpose);
    let needs_a_grid = !results.saves.is_empty() || !results.recordings.is_empty();
    let needs_a_replay =
        !results.recordings.is_empty() || results.saves.iter().any(Save::needs_a_replay);
    let (mut start, mut last) = (None, None);
    while let Some(mut run) = cases.set_up_next()? {
        if !results.is_empty() {
            name_the_run(&run, out)?;
        }
        start = needs_a_replay.then(|| run.clone());
        let finished = match &mut series {
            Some(series) => series.follow(&mut run, out),
            None => run.finish_into(out),
        };
        *stats += run.stats();
        finished?;
        last = Some(run).filter(|_| needs_a_grid);
    }
    out.flush()?;
    series.map_or(Ok(()), Series::commit)?;
    let run = match last {
        Some(run) => run,
        None if needs_a_grid => {
            let message = "the input holds no case, so there is no grid to write";
            return Err(usage(message, "check that this is the input that you meant"));
        }
        None => return Ok(()),
    };
    run.must_be_there()?;
    results.saves.iter().try_for_each(|save| save.claim_the_rest(run.now(), claims))?;
    results.saves.iter().try_for_each(|save| save.write(start.as_ref(), &run, job))?;
    let Some(start) = start else { return Ok(()) };
    results.recordings.iter().try_for_each(|recording| recording.write(&start, &run, job))
}

/// Says which of the runs of a file with choices the results show.
fn name_the_run(run: &Run, out: &mut TextPrinter<Stdout>) -> Result<()> {
    if run.choices().is_empty() {
        return Ok(());
    }
    out.flush()?;
    let case = match run.program().cases {
        Cases::One => String::new(),
        _ => format!(" of case {}", run.world().case),
    };
    console::note(&printable(&format!(
        "the run that is written{case} has {}",
        run.choices().join("; ")
    )));
    Ok(())
}

fn show_stats(stats: &str, grid_bytes: u64, started: Instant) {
    let milliseconds = started.elapsed().as_secs_f64() * 1000.0;
    let mebibytes = |bytes: u64| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
    let peak = peak_memory().map(|peak| format!("{} at most, ", mebibytes(peak)));
    let (peak, grid) = (peak.unwrap_or_default(), mebibytes(grid_bytes));
    console::note(&format!(
        "{stats}\ntime: {milliseconds:.1} ms\nmemory: {peak}{grid} for the grid"
    ));
}

/// The most bytes that have been resident at once.
fn peak_memory() -> Option<u64> {
    let status = small_file(Path::new("/proc/self/status"))?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

pub(super) fn plan(args: &JobArgs) -> CommandResult {
    let has_input = args.input.is_some() || args.example.is_some();
    flags::must_suit_plan(args, has_input)?;
    let job = Job::prepare(args, &[], &[], |_| ())?;
    let mut text = job.rules.explain_plan();
    if has_input {
        text += &first_grid(&job).map_err(|error| job.fail(&error))?;
    }
    console::print(printable(&text))
}

fn first_grid(job: &Job) -> Result<String> {
    Ok(match job.cases(job.open_text()?, &job.options)?.meant_to(Purpose::Read).set_up_next()? {
        Some(run) => {
            format!("The input's grid is {}.\n", size_in_words(run.world().grid.size))
        }
        None => "The input holds no case.\n".into(),
    })
}
