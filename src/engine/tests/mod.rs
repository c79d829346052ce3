//! Holds every plan against the reference, on random rule files and on those in the repository.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `GRIDRULE_FILES` | how many random files to try |
//! | `GRIDRULE_SEED` | which files |
//! | `GRIDRULE_FILE` | a rule file whose examples are run in place of the repository's |
//!
//! A failure is printed as a rule file. Once it is mended, give its example an `output` and keep it
//! in `tests/semantics`.

mod choices;
mod compare;
mod coverage;
mod generate;
mod kernels;
mod phrases;
mod sample;
mod shapes;
mod shrink;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

use self::compare::Job;
use self::sample::{Sample, Way};
use super::{Options, Stats};
use crate::check::check_without_lints;
use crate::luck::Luck;
use crate::program::{ParamId, Value};

const QUICK_FILES: u64 = 300;
const NO_ERROR: &str = "no error";

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// How the reference ended and what the plans did, or else how one of them differs.
fn try_sample(sample: &Sample) -> Result<(&'static str, Stats), String> {
    let mut stats = Stats::default();
    let Some(program) = &check_without_lints(&sample.rules()).program else {
        return Ok(("refused", stats));
    };
    let Some(options) = sample.options(program) else { return Ok(("refused", stats)) };
    let job = Job::new(program, sample.input(), options);
    let Some(wanted) = job.reference() else { return Ok(("too slow", stats)) };
    // Code that was compiled for another input must not be taken for this one's.
    let decoy = sample.decoy();
    if let Some(options) = decoy.options(program).filter(|_| sample.seed.is_multiple_of(3)) {
        let params = vec![(ParamId::new(0), Value::Int(3)), (ParamId::new(1), Value::Float(0.6))];
        let params = if sample.seed.is_multiple_of(2) && program.params.len() == 2 {
            params
        } else {
            Vec::new()
        };
        job.beside(decoy.input(), Options { params, ..options }).compile(&sample.ways);
    }
    for way in &sample.ways {
        stats += job.compare(*way, &wanted)?;
    }
    Ok((wanted.error.map_or(NO_ERROR, |error| error.code.name), stats))
}

#[test]
fn every_plan_agrees_with_the_reference_on_random_files() {
    let files = setting("GRIDRULE_FILES", QUICK_FILES);
    let mut runner = TestRunner::new(Config {
        cases: files as u32,
        rng_seed: RngSeed::Fixed(setting("GRIDRULE_SEED", 0)),
        failure_persistence: None,
        max_shrink_iters: 100_000,
        max_shrink_time: 60_000,
        ..Config::default()
    });
    let (endings, stats) = (RefCell::new(BTreeMap::new()), RefCell::new(Stats::default()));
    let outcome = runner.run(&shrink::Samples, |sample| {
        let (ending, mut work) = try_sample(&sample).map_err(TestCaseError::fail)?;
        // These name lines of one file, and mean nothing in the total.
        (work.declined, work.searches) = Default::default();
        *endings.borrow_mut().entry(ending).or_insert(0_u64) += 1;
        *stats.borrow_mut() += work;
        Ok(())
    });
    if let Err(TestError::Fail(why, sample)) = &outcome {
        panic!("{why}\n\n{sample:?}");
    }
    outcome.unwrap();
    let endings = endings.into_inner();
    println!("{endings:?}\n{}", stats.borrow().describe(""));
    assert!(4 * endings[NO_ERROR] >= 3 * files, "too few files run to their end: {endings:?}");
}

fn kept_files() -> Vec<PathBuf> {
    if let Some(path) = env::var_os("GRIDRULE_FILE") {
        return vec![path.into()];
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["rules", "rules/examples", "tests/problems", "tests/semantics"];
    let entries = folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut paths: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    paths.sort();
    paths
}

#[test]
fn every_plan_agrees_with_the_reference_on_the_examples() {
    let paths = kept_files();
    let (luck, rounds) = (Luck::new(0), if paths.len() == 1 { 50 } else { 1 });
    for path in paths {
        let program = &check_without_lints(&fs::read_to_string(&path).unwrap()).program.unwrap();
        for example in &program.examples {
            let options = Options {
                seed: example.seed,
                params: example.params.clone(),
                ..Options::default()
            };
            let job = Job::new(program, example.input.clone(), options);
            let wanted = job.reference_within(Duration::MAX).unwrap();
            for way in (0..rounds).flat_map(|_| Way::some(&luck)) {
                if let Err(why) = job.compare(way, &wanted) {
                    panic!("{}, {:?}: {why}", path.display(), example.name);
                }
            }
        }
    }
}
