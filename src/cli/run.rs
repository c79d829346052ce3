//! `run` and `plan`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Instant;

use super::args::JobArgs;
use super::console::{self, Failure, Outcome};
use super::job::Job;
use super::save::{Save, Target};
use crate::diagnostic::Result;
use crate::engine::{Printer, Stats};
use crate::input::size_in_words;
use crate::memory;
use crate::output::TextPrinter;

const EXAMPLES: &str = "\
Examples:
  gridrule run iceberg input.txt
  gridrule run mine.rules --set chance=0.3 --seed 7 < input.txt
  gridrule run life glider.rle --steps 40 --save later.rle
  gridrule run fire.rules fuel.asc --field elevation=dem.asc --save arrival=arrival.asc";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct RunArgs {
    /// Show the plan used, steps, cells evaluated, time and memory on standard error
    #[arg(long)]
    stats: bool,
    /// Write the last grid, or a per-cell expression, in the format that the extension names
    #[arg(long, value_name = "[EXPR=]FILE", value_parser = Target::parse)]
    save: Vec<Target>,
    #[command(flatten)]
    job: JobArgs,
}

pub(super) fn run(args: &RunArgs) -> Outcome {
    let started = Instant::now();
    let probes: Vec<&str> = Target::expressions(&args.save).collect();
    let mut job = Job::prepare(&args.job, &probes)?;
    let mut probes = job.program.probes.clone().into_iter();
    let saves = Save::prepare_all(&args.save, &mut probes, &mut job)?;

    // Standard output sends each line at once, which only someone who is watching needs.
    let capacity = if io::stdout().is_terminal() { 0 } else { 16 << 10 };
    let mut out = TextPrinter::new(BufWriter::with_capacity(capacity, io::stdout().lock()));
    let mut stats = Stats::default();
    let ran = run_cases(&job, &saves, &mut out, &mut stats);
    let ran = ran.and(out.flush());
    if args.stats {
        show_stats(&stats, started);
    }
    ran.map_err(|error| if out.is_closed { Failure::PIPE_CLOSED } else { job.fail(&error) })
}

fn run_cases(
    job: &Job,
    saves: &[Save],
    out: &mut TextPrinter<impl Write>,
    stats: &mut Stats,
) -> Result<()> {
    let mut session = job.session(job.open_text()?, job.options.clone());
    let mut last = None;
    while let Some(mut run) = job.next_case(&mut session)? {
        let finished = run.finish(out as &mut dyn Printer);
        *stats += run.stats();
        finished?;
        last = Some(run).filter(|_| !saves.is_empty());
    }
    last.map_or(Ok(()), |run| saves.iter().try_for_each(|save| save.write(&run, job)))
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
    if args.input.is_some() {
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
