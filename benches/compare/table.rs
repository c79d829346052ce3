//! The table of results, printed a row at a time.

use std::io::{self, Write};

use crate::race::{Outcome, Pair};
use crate::workloads::Workload;

const HEADINGS: [&str; 7] =
    ["time ms", "baseline ms", "  ratio", "CPU ratio", "target", "peak MiB", "baseline MiB"];

/// gridrule's peak memory should stay within this multiple of the baseline's, plus the allowance.
const MEMORY_FACTOR: f64 = 2.0;
const MEMORY_ALLOWANCE_MIB: f64 = 16.0;

#[derive(Default)]
pub struct Table {
    ratios: Vec<f64>,
    slow: usize,
    large: usize,
    failed: usize,
}

impl Table {
    pub fn start(set: &str) -> io::Result<Self> {
        print_row(set, HEADINGS, "result")?;
        Ok(Self::default())
    }

    pub fn add(&mut self, workload: &Workload, outcome: &Outcome) -> io::Result<()> {
        match outcome {
            Outcome::Timed(pairs) => self.add_times(workload, pairs),
            Outcome::Failed(reason) => {
                self.failed += 1;
                print_row(workload.name, ["-"; _], &format!("FAILED: {reason}"))
            }
        }
    }

    pub fn skip(&self, workload: &Workload, reason: &str) -> io::Result<()> {
        print_row(workload.name, ["-"; _], &format!("skipped: {reason}"))
    }

    pub fn finish(&self) -> io::Result<()> {
        let Self { ratios, slow, large, failed } = self;
        let (mut out, timed) = (io::stdout(), ratios.len());
        write!(out, "\n{timed} timed, {slow} slow, {large} large, {failed} failed")?;
        if timed > 0 {
            let mean_log = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / timed as f64;
            write!(out, "; geometric mean ratio {:.3}", mean_log.exp())?;
        }
        writeln!(out, "\n")
    }

    pub fn any_failed(&self) -> bool {
        self.failed > 0
    }

    fn add_times(&mut self, workload: &Workload, pairs: &[Pair]) -> io::Result<()> {
        let ratio = median(pairs, |pair| pair.gridrule.seconds / pair.baseline.seconds);
        let cpu_ratio = median(pairs, |pair| pair.gridrule.cpu_seconds / pair.baseline.cpu_seconds);
        let peak = highest(pairs, |pair| pair.gridrule.peak_mib);
        let baseline_peak = highest(pairs, |pair| pair.baseline.peak_mib);
        let slow = workload.target.is_some_and(|target| ratio > target);
        let large = peak > MEMORY_FACTOR * baseline_peak + MEMORY_ALLOWANCE_MIB;
        self.ratios.push(ratio);
        self.slow += usize::from(slow);
        self.large += usize::from(large);

        let figures = [
            format!("{:.1}", median(pairs, |pair| pair.gridrule.seconds * 1000.0)),
            format!("{:.1}", median(pairs, |pair| pair.baseline.seconds * 1000.0)),
            format!("{ratio:.3}"),
            format!("{cpu_ratio:.3}"),
            workload.target.map_or("-".to_owned(), |target| format!("{target:.2}")),
            format!("{peak:.1}"),
            format!("{baseline_peak:.1}"),
        ];
        let result = match (slow, large) {
            (false, false) => "ok",
            (true, false) => "slow",
            (false, true) => "large",
            (true, true) => "slow, large",
        };
        print_row(workload.name, figures.each_ref().map(String::as_str), result)
    }
}

fn print_row(name: &str, figures: [&str; HEADINGS.len()], result: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    write!(out, "{name:16}")?;
    for (figure, heading) in figures.iter().zip(HEADINGS) {
        write!(out, "  {figure:>width$}", width = heading.len())?;
    }
    writeln!(out, "  {result}")
}

fn median(pairs: &[Pair], figure: impl Fn(&Pair) -> f64) -> f64 {
    let mut values: Vec<f64> = pairs.iter().map(figure).collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

fn highest(pairs: &[Pair], figure: impl Fn(&Pair) -> f64) -> f64 {
    pairs.iter().map(figure).fold(0.0, f64::max)
}
