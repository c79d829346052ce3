//! The command. It is public only so that the binary can call it, and is no part of the library.

mod args;
mod assignments;
mod check;
mod commands;
mod console;
mod drawing;
mod encoding;
mod explain;
pub(crate) mod files;
mod flags;
mod fmt;
mod grids;
mod job;
mod judge;
mod misnamed;
mod new;
mod process;
mod progress;
mod record;
mod replay;
mod rule_file;
mod run;
mod save;
mod save_args;
mod series;
mod serve;
mod stdout;
mod stress;
mod sweep;
mod tables;
mod target;
mod test;
mod watch;
mod why;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::bundled;
use commands::{Args, Command};
use console::{CommandResult, Failure};
pub use process::CountingAllocator;
use process::{account, ending, signals, watchdog};

pub fn main() -> ExitCode {
    ending::prepare_for_panics();
    let code = parsed().and_then(dispatch).map_or_else(Failure::report, |()| 0);
    ending::begin();
    signals::pass_on();
    ExitCode::from(code)
}

fn parsed() -> CommandResult<Command> {
    Args::try_parse().map(|args| args.command).map_err(|error| {
        let is_rules = |word: &String| word.ends_with(".rules") || bundled::find(word).is_some();
        match error.get(clap::error::ContextKind::InvalidSubcommand) {
            Some(clap::error::ContextValue::String(word)) if is_rules(word) => {
                let help = format!("to run it, write `gridrule run {word}`");
                console::usage(format!("{word} is a rule file, not a command"), help).into()
            }
            _ => match error.print() {
                Err(fault) if !error.use_stderr() && fault.kind() != ErrorKind::BrokenPipe => {
                    Failure::of_writing(&fault)
                }
                _ => Failure::Exit(error.exit_code() as u8),
            },
        }
    })
}

fn dispatch(command: Command) -> CommandResult {
    account::open(command.max_memory());
    watchdog::allow(command.engine().and_then(|engine| engine.timeout));
    match command {
        Command::Run(args) => run::run(&args),
        Command::Check(args) => check::check(&args),
        Command::Test(args) => test::test(&args),
        Command::Gen(args) => stress::generate(&args),
        Command::Validate(args) => stress::validate(&args),
        Command::Stress(args) => stress::stress(&args),
        Command::Plan(args) => run::plan(&args),
        Command::Watch(args) => watch::watch(&args),
        Command::Why(args) => why::why(&args),
        Command::Sweep(args) => sweep::sweep(&args),
        Command::New { rulestring } => console::print(new::rule_file(&rulestring)?),
        Command::Fmt(args) => fmt::fmt(&args),
        Command::Lsp(args) => serve::serve(&args),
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
