//! `why`: the story of one cell.

use super::args::JobArgs;
use super::console::{self, CommandResult, usage};
use super::job::Job;
use super::process::signals;
use super::progress::Progress;
use crate::diagnostic::{Diagnostic, Result, printable};
use crate::grid::Pos;
use crate::library::{Rules, Run};
use crate::program::INF;
use crate::why::{Inquiry, Phrasing, Shown, State};

const EXAMPLES: &str = "\
Examples:
  gridrule why earthquake input.txt --cell 2,4             each change, and what led to the last
  gridrule why mine.rules input.txt --cell 0,3 --time 5    why it changed in step 5, or did not
  gridrule why maze --example --cell 4,4 --show steps      the way that gave a distance";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct WhyArgs {
    /// The cell, counted from the file's origin; in 3-D, its layer comes first
    #[arg(long, value_name = "ROW,COL", value_parser = Position::parse, allow_hyphen_values = true)]
    cell: Position,
    /// End the story with this step [default: the last]
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(i64).range(0..INF))]
    time: Option<i64>,
    /// Explain this value at the cell; a distance or a search, by the way that gave it
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    show: Option<String>,
    /// Tell every change, cause and step of a way, however many
    #[arg(long)]
    all: bool,
    /// Which case of the input
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    case: u64,
    #[command(flatten)]
    pub job: JobArgs,
}

#[derive(Clone)]
pub(super) struct Position(Vec<i64>);

impl Position {
    pub fn parse(text: &str) -> std::result::Result<Position, &'static str> {
        let numbers = text.trim_matches(['[', ']']).split(',').map(|n| n.trim().parse::<i32>());
        let numbers = numbers.map(|number| number.ok().map(i64::from)).collect::<Option<_>>();
        numbers.map(Position).ok_or("write a row and a column, such as 2,4")
    }

    pub fn on(&self, run: &Run, words: Phrasing) -> Result<Pos> {
        let (program, world) = (run.program(), run.world());
        let cell = match (&self.0[..], program.is_3d) {
            (&[row, col], false) => [0, row - program.origin, col - program.origin],
            (&[layer, row, col], true) => [layer, row, col].map(|n| n - program.origin),
            (_, false) => {
                return Err(usage("a cell of this grid has two numbers", "write `--cell ROW,COL`"));
            }
            (_, true) => {
                return Err(usage(
                    "a cell of this grid has three numbers",
                    "write `--cell LAYER,ROW,COL`",
                ));
            }
        };
        if world.is_inside(cell) {
            return Ok(cell);
        }
        let [cell, first, last] = [cell, [0; 3], world.grid.size.map(|side| side as i64 - 1)]
            .map(|at| words.position(at));
        let help = format!("cells run from {first} to {last}, rows before columns");
        Err(usage(format!("the cell {cell} is off the grid"), help))
    }
}

pub(super) fn why(args: &WhyArgs) -> CommandResult {
    let mut job = Job::prepare(&args.job, args.show.as_deref().as_slice(), &[], |_| ())?;
    let text = job.read_text()?;
    let monitor = signals::catch_ctrl_c();
    let progress = Progress::of_run(&monitor);
    job.options.set_monitor(monitor);
    let told = tell(args, &job, &text);
    drop(progress);
    let (story, failure) = told.map_err(|error| job.fail(&error))?;
    console::print(printable(&story))?;
    failure.map_or(Ok(()), |error| Err(job.fail(&error)))
}

fn tell(args: &WhyArgs, job: &Job, text: &[u8]) -> Result<(String, Option<Box<Diagnostic>>)> {
    let words = Phrasing { program: job.rules.program(), text: &job.file.text };
    let start = job.case(&job.rules, text, args.case)?;
    let shown = args.show.as_deref().zip(words.program.probes.first());
    let inquiry = Inquiry {
        start: start.inner(),
        set_up: &|program, cell| {
            let variant = Rules::new(program, words.text);
            Ok(State::of(job.case(&variant, text, args.case)?.world(), cell))
        },
        words,
        cell: args.cell.on(&start, words)?,
        time: args.time,
        shown: shown.map(|(text, &node)| Shown { node, text }),
        is_unfolded: args.all,
    };
    inquiry.tell()
}
