//! The story of a cell, as `gridrule why` tells it.

use serde::Deserialize;

use super::Reply;
use super::job::{Compiled, Job};
use crate::diagnostic::{Result, usage};
use crate::library::Rules;
use crate::output::picture::Wave;
use crate::program::Op;
use crate::why::{Inquiry, Phrasing, Shown, State};

#[derive(Deserialize)]
pub(super) struct Asked {
    /// As the file counts, with a layer first if the grid has layers.
    cell: Vec<i32>,
    /// `None` is the end.
    time: Option<i64>,
    all: bool,
}

pub(super) fn why(job: Job, asked: &Asked) -> Reply {
    let compiled = job.compiled(true)?;
    Ok(tell(&compiled, asked).map_err(|error| compiled.problems(&error))?.into())
}

/// It is about the value that is shown, unless that is the kind.
fn tell(compiled: &Compiled, asked: &Asked) -> Result<String> {
    let (program, start) = (compiled.rules.program(), compiled.start(&compiled.rules)?);
    let words = Phrasing { program, text: compiled.rules.text() };
    let numbers = asked.cell.iter().map(|&number| i64::from(number) - program.origin);
    let cell = (!program.is_3d).then_some(0).into_iter().chain(numbers).collect::<Vec<_>>();
    let cell = cell.try_into().ok().filter(|&cell| start.world().is_inside(cell));
    let probe = program.probes.first().copied();
    let motif = compiled.motif(probe)?;
    let shown = Shown { node: motif.node, text: compiled.subject(motif) };
    let inquiry = Inquiry {
        start: start.inner(),
        set_up: &|program, cell| {
            Ok(State::of(compiled.start(&Rules::new(program, words.text))?.world(), cell))
        },
        words,
        cell: cell.ok_or_else(|| usage("the chosen cell is off the grid", "click another"))?,
        // The frames of a wave are no times.
        time: asked.time.filter(|_| Wave::motif(program, probe).is_none()).map(|time| time.max(0)),
        shown: Some(shown).filter(|_| program.graph[motif.node].op != Op::Kind),
        is_unfolded: asked.all,
    };
    // The output tells of an error that ends the run.
    Ok(inquiry.tell()?.0)
}
