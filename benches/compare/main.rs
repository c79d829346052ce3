//! Times gridrule against hand-written C++, and against Golly, and checks the answers.
//!
//! `cargo bench -- --help` lists the options; `benches/README.md` explains the table.

mod cache;
mod golly;
mod inputs;
mod options;
mod race;
mod table;
mod workloads;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cache::Cache;
use options::{Options, Request};
use race::{Contest, Stopwatch};
use table::Table;
use workloads::{Rival, Workload};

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
    match Request::parse(std::env::args().skip(1).collect())? {
        Request::Nothing => {}
        Request::Help => write!(io::stdout(), "{}", options::HELP)?,
        Request::List => {
            for workload in workloads::ALL {
                writeln!(io::stdout(), "{}", workload.name)?;
            }
        }
        Request::Compare(options) => return compare(&options),
    }
    Ok(ExitCode::SUCCESS)
}

fn compare(options: &Options) -> Result<ExitCode> {
    let chosen = workloads::matching(&options.filters)?;
    let cache = Cache::open()?;
    let stopwatch = Stopwatch::build(&cache)?;
    let baseline = cache.compiled("baseline", &baseline_sources()?)?;

    let mut table = Table::start()?;
    for workload in chosen {
        if workload.rival == Rival::Golly && !golly::is_installed() {
            table.skip(workload, "bgolly, from the package `golly`, is not on the PATH")?;
            continue;
        }
        let contest = contest(workload, options, &cache, &baseline)?;
        table.add(workload, &stopwatch.race(&contest, options.runs)?)?;
    }
    table.finish()?;
    Ok(if table.any_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn contest(
    workload: &Workload,
    options: &Options,
    cache: &Cache,
    baseline: &Path,
) -> Result<Contest> {
    let input = cache.file(workload.name, inputs::SOURCE, || Ok((workload.input)()))?;
    let rules = in_benches(&format!("rules/{}.rules", workload.problem));
    let gridrule = vec![
        options.binary.clone().into(),
        "run".into(),
        rules.into(),
        format!("--threads={}", options.threads).into(),
    ];
    Ok(match workload.rival {
        Rival::Cpp => {
            let baseline = vec![baseline.into(), workload.problem.into()];
            Contest { input, gridrule, baseline, answer: str::to_owned }
        }
        Rival::Golly => {
            let baseline = golly::command(cache, &input)?;
            Contest { input, gridrule, baseline, answer: golly::population }
        }
    })
}

fn baseline_sources() -> Result<Vec<PathBuf>> {
    let entries = in_benches("baseline").read_dir()?;
    let mut sources = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    sources.retain(|path| path.extension().is_some_and(|end| end == "cpp" || end == "h"));
    sources.sort();
    Ok(sources)
}

fn in_benches(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(path)
}
