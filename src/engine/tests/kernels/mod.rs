//! Each kernel against the reference plan, on generated files and on edits of known ones.

mod cases;
mod edits;
mod generated;
mod spreads;

use crate::engine::{Options, PlanChoice, Session, Stats, Tuning};
use crate::eval::Thresholds;
use crate::input::Input;
use crate::output::TextPrinter;
use crate::program::Program;

fn program(text: &str) -> Program {
    let checked = crate::check::check_without_lints(text);
    checked.program.unwrap_or_else(|| panic!("{text}\n{:?}", checked.diagnostics))
}

/// What a run prints, or the code of its error, and how it went.
fn run(program: &Program, input: &str, options: Options) -> (String, Stats) {
    let mut session = Session::new(program, Input::text(input.as_bytes()), options);
    let mut run = session.next_case().unwrap().unwrap();
    let mut printer = TextPrinter::new(Vec::new());
    let printed = match run.finish(&mut printer) {
        Ok(()) => String::from_utf8(printer.writer).unwrap(),
        Err(error) => format!("{:?}", error.code),
    };
    (printed, run.stats())
}

fn at_any_size(plan: PlanChoice) -> Options {
    Options {
        plan,
        threads: 1,
        tuning: Tuning { thresholds: Thresholds::LOWEST, ..Tuning::default() },
        ..Options::default()
    }
}

/// Checks that a run prints what the reference does, and says how it went.
fn checked_run(text: &str, input: &str, options: Options) -> Stats {
    let program = program(text);
    let reference = Options { plan: PlanChoice::Reference, ..Options::default() };
    let (printed, stats) = run(&program, input, options);
    assert_eq!(printed, run(&program, input, reference).0, "\n{text}\n{input}");
    stats
}
