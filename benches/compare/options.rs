//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::Result;

pub const HELP: &str = "\
Time gridrule against hand-written C++, and check the answers

Usage: cargo bench -- [OPTIONS] [FILTER]...

Arguments:
  [FILTER]...  Run only the workloads whose names contain one of these

Options:
      --threads <N>    Threads for gridrule; the baselines use one [default: 1]
      --runs <N>       Pairs of runs for each workload [default: 5]
      --binary <PATH>  The gridrule to measure [default: the one that Cargo built]
      --list           Name the workloads
  -h, --help           Print help

CXX names the C++ compiler [default: g++]
";

pub enum Request {
    Nothing,
    Help,
    List,
    Compare(Options),
}

pub struct Options {
    pub filters: Vec<String>,
    pub threads: NonZeroUsize,
    pub runs: NonZeroUsize,
    pub binary: PathBuf,
}

impl Request {
    pub fn parse(arguments: Vec<String>) -> Result<Self> {
        // `cargo test --all-targets` starts benchmarks too, but only `cargo bench` passes this.
        if !arguments.iter().any(|argument| argument == "--bench") {
            return Ok(Self::Nothing);
        }
        let mut options = Options {
            filters: Vec::new(),
            threads: NonZeroUsize::MIN,
            runs: 5.try_into()?,
            binary: env!("CARGO_BIN_EXE_gridrule").into(),
        };
        let mut arguments = arguments.into_iter().filter(|argument| argument != "--bench");
        while let Some(argument) = arguments.next() {
            let (flag, attached) = match argument.split_once('=') {
                Some((flag, value)) => (flag, Some(value.to_owned())),
                None => (argument.as_str(), None),
            };
            let value =
                || attached.or_else(|| arguments.next()).ok_or(format!("{flag} needs a value"));
            match flag {
                "-h" | "--help" => return Ok(Self::Help),
                "--list" => return Ok(Self::List),
                "--threads" => options.threads = count(flag, &value()?)?,
                "--runs" => options.runs = count(flag, &value()?)?,
                "--binary" => options.binary = value()?.into(),
                _ if flag.starts_with('-') => {
                    return Err(format!("no option {flag}; see `cargo bench -- --help`").into());
                }
                _ => options.filters.push(argument),
            }
        }
        Ok(Self::Compare(options))
    }
}

fn count(flag: &str, value: &str) -> Result<NonZeroUsize> {
    value.parse().map_err(|_| format!("{flag} takes a whole number from 1, not {value:?}").into())
}
