//! The command. It is public only so that the binary can call it, and is no part of the library.

mod args;
mod bundled;
mod check;
mod console;
mod explain;
mod files;
#[cfg(target_os = "linux")]
mod huge_pages;
mod job;
mod new;
mod rule_file;
mod run;
mod save;
mod sweep;
mod test;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Args, Command};
use console::Outcome;
#[cfg(target_os = "linux")]
pub use huge_pages::HugePages;

pub fn main() -> ExitCode {
    match dispatch(Args::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => ExitCode::from(failure.report()),
    }
}

fn dispatch(command: Command) -> Outcome {
    match command {
        Command::Run(args) => run::run(&args),
        Command::Check(args) => check::check(&args),
        Command::Test(args) => test::test(&args),
        Command::Plan(args) => run::plan(&args),
        Command::Sweep(args) => sweep::sweep(&args),
        Command::New { rulestring } => console::print(new::rule_file(&rulestring)?),
        Command::List => console::print(bundled::listing()),
        Command::Show { name } => console::print(bundled::shown(&name)?),
        Command::Explain { code } => console::print(explain::explain(code.as_deref())?),
        Command::Completions { shell } => {
            // Written to memory first, since the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "gridrule", &mut script);
            console::print(script)
        }
    }
}
