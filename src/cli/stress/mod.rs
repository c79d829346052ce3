//! `stress`, which hunts for an input that breaks a program, and its parts `gen` and `validate`.

mod find;
mod generate;
mod model;
mod schedule;
mod validate;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::args::seconds;
use super::console::{self, CommandResult, Failure, usage};
use super::files;
use super::judge::{JudgeArgs, TIME_FOR_A_TOOL, must_have_started, tool_failed};
use super::process::child::{self, Words};
use super::progress::Progress;
use crate::diagnostic::{Diagnostic, Result, counted, printable};
use crate::generate::{Generator, Sample};
pub(super) use find::remarks;
use find::{Find, section};
pub(super) use generate::{GenArgs, generate};
use model::{Model, ModelArgs, answer_path, write_case};
use schedule::Schedule;
pub(super) use validate::{ValidateArgs, validate};

const EXAMPLES: &str = "\
Examples:
  gridrule stress iceberg -- python3 mine.py
  gridrule stress mine.rules --seconds 60 --out finds/1.in -- ./mine
  gridrule stress mine.rules --gen 'python3 gen.py' -- ./mine

It exits with 1 if it found an input, and with 0 if not.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct StressArgs {
    /// Search for so long
    #[arg(long, value_name = "S", value_parser = seconds, default_value = "10")]
    seconds: Duration,
    /// Make the inputs of the seeds from this one on
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    seed: u64,
    /// Write the input that is found to this file, and its answer beside it as .ans
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Take the inputs from this generator, which gets a seed as its last argument
    #[arg(long = "gen", value_name = "COMMAND", value_parser = child::words)]
    generator: Option<Words>,
    #[command(flatten)]
    pub model: ModelArgs,
    /// The program to test, with its arguments. No shell runs it
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    judge: JudgeArgs,
}

struct Hunt<'r> {
    args: &'r StressArgs,
    model: &'r Model,
    generator: Generator<'r>,
    command: Words,
    /// What the line of progress says.
    news: Arc<Mutex<String>>,
}

pub(super) fn stress(args: &StressArgs) -> CommandResult {
    let model = args.model.load()?;
    let (command, news) = (Words(args.command.clone()), Arc::<Mutex<String>>::default());
    let hunt =
        Hunt { args, model: &model, generator: model.generator(), command, news: news.clone() };
    args.out.iter().try_for_each(|out| hunt.claim(out))?;
    let _progress =
        Progress::start(move || news.lock().unwrap_or_else(PoisonError::into_inner).clone());
    let mut schedule = Schedule::new(args.seed, args.seconds, args.generator.is_some());
    while let Some(seed) = schedule.next() {
        hunt.tell(format!("{} tried", counted(schedule.tried(), "input")));
        let started = Instant::now();
        let sample = hunt.sample(seed)?;
        let answer = match model.answer(&sample.text) {
            Ok(answer) => answer,
            Err(error) => return Err(hunt.own_failure(seed, sample, error)),
        };
        if schedule.passes_over(seed, &answer, started.elapsed()) {
            continue;
        }
        let limit = args.judge.time_limit();
        let trial = args.judge.try_out(&hunt.command, sample.text.as_bytes(), &answer, limit)?;
        if schedule.tried() == 0 {
            must_have_started(&hunt.command, &trial.ran)?;
        }
        if trial.fault.is_some() {
            return hunt.report(seed, Find { sample, answer, trial }, schedule.fastest);
        }
        schedule.note(seed, sample.text.len(), trial.ran.took, started.elapsed());
    }
    console::print(schedule.summary())
}

impl<'r> Hunt<'r> {
    fn tell(&self, news: String) {
        *self.news.lock().unwrap_or_else(PoisonError::into_inner) = news;
    }

    fn claim(&self, out: &Path) -> Result<()> {
        if out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ans")) {
            return Err(usage(
                "`--out` names the input, and its answer takes `.ans`",
                "end the name in `.in`",
            ));
        }
        let (mut claims, args) = (self.args.model.claims()?, self.args);
        let commands = [Some(&self.command), args.generator.as_ref(), args.judge.checker.as_ref()];
        for path in commands.into_iter().flatten().flat_map(|words| &words.0).map(Path::new) {
            if path.is_file() {
                claims.input(path, "a file of a command", Vec::new())?;
            }
        }
        claims.result(out, "--out", None)?;
        claims.result(&answer_path(out), "--out", None)
    }

    fn sample(&self, seed: u64) -> CommandResult<Sample<'r>> {
        let Some(own) = &self.args.generator else {
            return self.generator.sample(seed, None).map_err(|error| self.model.fail(&error));
        };
        let room = usize::try_from(self.model.options.max_bytes() / 16).unwrap_or(usize::MAX);
        let ran = own.run(&[seed.to_string().into()], &[], TIME_FOR_A_TOOL, room)?;
        if ran.mishap().is_some() {
            let help = format!(
                "it gets a seed as its last argument, here {seed}, and is to print one input"
            );
            return Err(tool_failed("the generator", own, &ran, &help).into());
        }
        let text = self.args.model.text.text("the generator's output", ran.output);
        let valid = text.and_then(|text| self.generator.validate(&text).map(|()| text));
        valid.and_then(|text| self.generator.read(text, None)).map_err(|error| {
            console::note(&format!(
                "the input that {} makes of seed {seed} is not valid",
                own.name()
            ));
            self.model.fail(&error)
        })
    }

    fn own_failure(&self, seed: u64, sample: Sample<'r>, error: Box<Diagnostic>) -> Failure {
        let (input, error) = self.shrink_own(sample, error);
        console::note(&format!("the rule file itself fails on a valid input, from seed {seed}"));
        console::write_to_stderr(&section("input", &input));
        let failure = self.model.fail(&error);
        console::note("mend the rule file, or rule such inputs out with an `assume`");
        failure
    }

    fn report(&self, seed: u64, mut find: Find<'r>, fastest: Option<Duration>) -> CommandResult {
        let keep = |find: &Find| {
            let write = |out: &PathBuf| {
                files::together(|| write_case(out, &find.sample.text, &find.answer))
            };
            self.args.out.iter().try_for_each(write)
        };
        // It is kept at once, so that Ctrl-C does not lose it.
        let (found, is_a_file) =
            (find.sample.text.len(), |out: &PathBuf| out.is_file() || !out.exists());
        let first = if self.args.out.iter().all(is_a_file) { keep(&find) } else { Ok(()) };
        self.tell(format!("found one; shrinking, at {found} bytes"));
        let shrunk = first.and_then(|()| self.shrink(&mut find, fastest));
        let (fault, length) =
            (find.trial.fault.as_deref().unwrap_or_default(), find.sample.text.len());
        let how = if length < found {
            format!(", shrunk from {found} to {length} bytes")
        } else {
            String::new()
        };
        console::print(
            printable(&format!("{} {fault}: seed {seed}{how}\n", self.command.name()))
                + &find.shown(),
        )?;
        shrunk.and_then(|()| keep(&find))?;
        if let Some(out) = &self.args.out {
            let (input, answer) = (out.display(), answer_path(out));
            console::print(printable(&format!(
                "--- written to {input} and {}\n",
                answer.display()
            )))?;
        } else if section("", &find.sample.text).contains('…') {
            console::note("to have the whole input, give `--out FILE`");
        }
        Err(Failure::DIFFERENCE)
    }
}
