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
    match Request::parse(std::env::args().skip(1).collect())? {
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
        let baseline =
            cache.compiled(&format!("{}-baseline", set.name), &baseline_sources(set)?)?;
        let mut table = Table::start(set.name)?;
        for workload in chosen {
            if workload.rival == Rival::Golly && !golly::is_installed() {
                table.skip(workload, "bgolly, from the package `golly`, is not on the PATH")?;
                continue;
            }
            let contest = contest((set, workload), options, &cache, &baseline)?;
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
    baseline: &Path,
) -> Result<Contest> {
    let name = format!("{}-{}", set.name, workload.name);
    let input = cache.file(&name, inputs::SOURCE, || Ok((workload.input)()))?;
    let rules = in_benches(&format!("{}/rules/{}.rules", set.name, workload.problem));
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
