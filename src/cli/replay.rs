//! Goes through a run again, for the results that show many of its times.
//!
//! A run can be repeated exactly. In a replay its length is known, so the times can be spaced
//! evenly, and their pictures can share one box and one colour ramp.

use crate::cli::console::usage;
use crate::diagnostic::Result;
use crate::library::Run;
use crate::output::Unprinted;
use crate::output::picture::{CellBox, Look, Motif, Survey};
use crate::program::Type;

/// `--every` gives at most so many frames, or files.
const MOST_TIMES: i64 = 100_000;

/// 0, and every so many up to `last`.
pub(super) fn every(gap: i64, last: i64) -> Result<Vec<i64>> {
    if last / gap > MOST_TIMES {
        let message = format!("`--every {gap}` would keep more than {MOST_TIMES} of {last} steps");
        let help = format!(
            "write `--every {}` or more, or end sooner with `--steps`",
            last / MOST_TIMES + 1
        );
        return Err(usage(message, help));
    }
    Ok((0..=last / gap).map(|nth| nth * gap).collect())
}

/// A run that is made again, and stands at one time after another.
pub(super) struct Replay<'r>(Run<'r>);

impl<'r> Replay<'r> {
    pub fn of(start: &Run<'r>) -> Replay<'r> {
        Replay(start.clone())
    }

    /// The run at a time that is no earlier than the last. Whoever asks will go over its grid, and
    /// that counts towards the next look at the limits.
    pub fn at(&mut self, time: i64) -> Result<&Run<'r>> {
        self.0.run_into(time, &mut Unprinted)?;
        self.0.world().spend(self.0.world().grid.layout.cells().max(1 << 16))?;
        Ok(&self.0)
    }
}

pub(super) fn survey(start: &Run, times: &[i64], motif: Motif, look: &Look) -> Result<Survey> {
    let mut survey = Survey::new(start.program(), motif.ty, look);
    let may_vary = look.has_legend || motif.ty != Type::Kind || start.world().is_endless();
    let mut replay = Replay::of(start);
    for &time in if may_vary { times } else { &times[..1] } {
        survey.add(&CellBox::of_run(replay.at(time)?.inner(), motif)?);
    }
    Ok(survey)
}
