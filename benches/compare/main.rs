//! Times gridrule against hand-written C++, Golly and GDAL, and checks the answers.
//!
//! `cargo bench -- --help` lists the options; `benches/README.md` explains the table.

mod cache;
mod golly;
mod inputs;
mod options;
mod race;
mod rasters;
mod table;
mod workloads;

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cache::Cache;
use options::{Options, Request};
use race::{Contest, Stopwatch};
use table::Table;
use workloads::{Rival, SETS, Set, Workload};

/// An error here is one that stops the whole comparison, such as a missing compiler.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        let closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        if error.downcast_ref().is_some_and(closed_pipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode> {
    match Request::parse(env::args().skip(1).collect())? {
        Request::Nothing => {}
        Request::Help => write!(io::stdout(), "{}", options::HELP)?,
        Request::List => {
            for set in &SETS {
                for workload in set.workloads {
                    writeln!(io::stdout(), "{}", set.name_of(workload))?;
                }
            }
        }
        Request::Compare(options) => return compare(&options),
    }
    Ok(ExitCode::SUCCESS)
}

fn compare(options: &Options) -> Result<ExitCode> {
    workloads::check_filters(&options.filters)?;
    let cache = Cache::open()?;
    let (stopwatch, mut any_failed) = (Stopwatch::build(&cache)?, false);
    for set in &SETS {
        let chosen = set.matching(&options.filters);
        if chosen.is_empty() {
            continue;
        }
        let mut table = Table::start(set.name)?;
        for workload in chosen {
            if let Some((program, package)) = workload.rival.needs()
                && !is_installed(program)
            {
                let reason = format!("{program}, from the package `{package}`, is not on the PATH");
                table.skip(workload, &reason)?;
                continue;
            }
            let contest = contest((set, workload), options, &cache)?;
            table.add(workload, &stopwatch.race(&contest, options.runs)?)?;
        }
        table.finish()?;
        any_failed |= table.any_failed();
    }
    Ok(if any_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn contest(
    (set, workload): (&Set, &Workload),
    options: &Options,
    cache: &Cache,
) -> Result<Contest> {
    let name = format!("{}-{}", set.name, workload.name);
    let input = cache.file(&name, inputs::SOURCE, || Ok((workload.input)()))?;
    let rules = in_benches(&format!("{}/rules/{}.rules", set.name, workload.problem));
    let threads = format!("--threads={}", options.threads);
    let run = [options.binary.clone().into(), "run".into(), threads.into()];
    let gridrule = [&run[..], &[rules.into()]].concat();
    Ok(match workload.rival {
        Rival::Cpp => {
            let name = format!("{}-baseline", set.name);
            let baseline = cache.compiled(&name, &baseline_sources(set)?)?;
            let baseline = vec![baseline.into(), workload.problem.into()];
            Contest { input, gridrule, baseline, answer: str::to_owned }
        }
        Rival::Golly => {
            let baseline = golly::command(cache, &input)?;
            Contest { input, gridrule, baseline, answer: golly::population }
        }
        Rival::Gdal(options) => rasters::load(&run, input, options, cache)?,
        Rival::NoGaps => rasters::wildfire(&run, input, cache)?,
    })
}

fn is_installed(program: &str) -> bool {
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders).any(|folder| folder.join(program).is_file())
}

fn baseline_sources(set: &Set) -> Result<Vec<PathBuf>> {
    let entries = in_benches(set.name).join("baseline").read_dir()?;
    let mut sources = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    sources.retain(|path| path.extension().is_some_and(|end| end == "cpp" || end == "h"));
    sources.sort();
    Ok(sources)
}

fn in_benches(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(path)
}
