//! Runs two programs in turn, as whole processes, and compares what they print.

use std::ffi::OsString;
use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::Cache;
use crate::{Result, in_benches};

const BASELINE_LIMIT_SECONDS: f64 = 300.0;
/// gridrule may take this many times as long as the baseline, or the least limit if that is more.
const LIMIT_FACTOR: f64 = 100.0;
const LEAST_LIMIT_SECONDS: f64 = 30.0;

/// One input, and the two commands that read it.
pub struct Contest {
    pub input: PathBuf,
    pub gridrule: Vec<OsString>,
    pub baseline: Vec<OsString>,
    /// Turns the baseline's output into what gridrule must print.
    pub answer: fn(&str) -> String,
}

/// What one run took.
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

pub struct Pair {
    pub gridrule: Cost,
    pub baseline: Cost,
}

pub enum Outcome {
    Timed(Vec<Pair>),
    /// gridrule failed, ran too long or printed another answer.
    Failed(String),
}

/// The program in `stopwatch.cpp`.
pub struct Stopwatch {
    program: PathBuf,
    report: PathBuf,
}

impl Stopwatch {
    pub fn build(cache: &Cache) -> Result<Self> {
        let program = cache.compiled("stopwatch", &[in_benches("stopwatch.cpp")])?;
        Ok(Self { program, report: cache.scratch("report") })
    }

    /// Alternates the programs, so that a busy moment slows both sides of a pair.
    pub fn race(&self, contest: &Contest, runs: NonZeroUsize) -> Result<Outcome> {
        let mut pairs = Vec::new();
        for _ in 0..runs.get() {
            let (baseline, output) = self
                .time(&contest.baseline, &contest.input, BASELINE_LIMIT_SECONDS)
                .map_err(|error| format!("the baseline {:?} failed: {error}", contest.baseline))?;
            let expected = (contest.answer)(&output);
            let limit = LEAST_LIMIT_SECONDS.max(LIMIT_FACTOR * baseline.seconds);
            let failure = match self.time(&contest.gridrule, &contest.input, limit) {
                Ok((gridrule, output)) if output == expected => {
                    pairs.push(Pair { gridrule, baseline });
                    continue;
                }
                Ok((_, output)) => {
                    format!("printed {}, not {}", excerpt(&output), excerpt(&expected))
                }
                Err(error) => error.to_string(),
            };
            return Ok(Outcome::Failed(failure));
        }
        Ok(Outcome::Timed(pairs))
    }

    fn time(&self, command: &[OsString], input: &Path, limit: f64) -> Result<(Cost, String)> {
        let finished = Command::new(&self.program)
            .arg(&self.report)
            .arg(format!("{limit:.0}"))
            .args(command)
            .stdin(File::open(input)?)
            .output()?;
        if !finished.status.success() {
            let complaint = String::from_utf8_lossy(&finished.stderr);
            let first_line = complaint.trim().lines().next();
            return Err(first_line.unwrap_or("the stopwatch was stopped").into());
        }
        let report = fs::read_to_string(&self.report)?;
        fs::remove_file(&self.report)?;
        let figures: Vec<f64> = report.split_whitespace().flat_map(str::parse).collect();
        let [seconds, cpu_seconds, peak_kib] = figures[..] else {
            return Err(format!("the stopwatch reported {report:?}").into());
        };
        let cost = Cost { seconds, cpu_seconds, peak_mib: peak_kib / 1024.0 };
        Ok((cost, String::from_utf8_lossy(&finished.stdout).into_owned()))
    }
}

fn excerpt(output: &str) -> String {
    format!("{:?}", output.chars().take(60).collect::<String>())
}
