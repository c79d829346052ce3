//! Each kernel against the reference plan, on generated files and on edits of known ones.

mod edits;
mod generated;

use fearless_simd::Level;

use crate::engine::draw::mix;
use crate::engine::{Options, PlanChoice, Session, Stats, Tuning};
use crate::input::Input;
use crate::output::TextPrinter;
use crate::program::Program;

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = mix(self.0, 1);
        (self.0 % bound as u64) as usize
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Lines of symbols, each as likely as it is frequent among `symbols`.
    fn grid(&mut self, lines: usize, cols: usize, symbols: &str) -> String {
        let mut line = || (0..cols).map(|_| char::from(self.pick(symbols.as_bytes()))).collect();
        (0..lines).map(|_| line()).map(|line: String| line + "\n").collect()
    }
}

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

/// The best level of vectors that this computer has, and those below it.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_sse2().map(Level::Sse2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [None];
    lower.into_iter().flatten().chain([best]).collect()
}

fn eagerly(plan: PlanChoice) -> Options {
    Options {
        plan,
        threads: 1,
        tuning: Tuning { eager: true, ..Tuning::default() },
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
