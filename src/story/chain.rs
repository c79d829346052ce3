//! The chain of causes, from a change back to the set-up.

use super::fold::Folded;
use super::moment::{Change, State};
use super::past::{Pass, Past};
use super::readings::{Cause, Readings};
use super::verdict::Scene;
use super::words::Words;
use crate::diagnostic::Result;
use crate::engine::Run;
use crate::grid::Pos;
use crate::program::Phase;

/// On a busy grid a chain is given up after undoing so many writes, which takes a few seconds.
const MOST_UNDONE: usize = 1 << 23;

pub(super) struct Chain {
    /// The step of the change that it leads to. That may be an earlier one of the same cell, where
    /// each has led to the next: the story has told those.
    pub time: i64,
    /// The lines of each link, the latest first.
    pub links: Folded<Vec<String>>,
    pub end: End,
}

pub(super) enum End {
    /// The earliest link relied on this cell as it was set up.
    SetUp(Pos),
    /// The causes of this cell's change in this step were not looked for.
    GivenUp(Pos, i64),
}

/// What led to a change that `phase` made. Only so many links are kept at each end.
pub(super) fn trace<'p>(
    change: &Change,
    phase: &'p Phase,
    start: &Run<'p>,
    words: Words,
    ends: usize,
) -> Result<Chain> {
    let (mut past, mut links) = (Past::at(change.moment, start)?, Folded::new(ends));
    let (mut cell, mut moment, mut phase, mut undone) = (change.cell, change.moment, phase, 0);
    let mut time = moment.time;
    loop {
        let scene = Scene { eval: past.eval(), phase, words };
        let readings = scene.actor(cell).map(|actor| Readings::of(&scene.eval, &actor));
        let is_tired = undone > MOST_UNDONE && ends < usize::MAX;
        let Some(readings) = readings.filter(|_| !is_tired) else {
            return Ok(Chain { time, links, end: End::GivenUp(cell, moment.time) });
        };
        let (cause, pass) = loop {
            let Some(pass) = past.back()? else {
                return Ok(Chain { time, links, end: End::SetUp(readings.source()) });
            };
            undone += pass.weight();
            if let Some(cause) = readings.cause_among(&pass.writes, &past.eval()) {
                break (cause, pass);
            }
        };
        (cell, moment, phase) = (cause.cell, pass.moment, pass.phase);
        if links.last().is_none() && cell == change.cell && cause.through.is_none() {
            time = moment.time;
        } else {
            links.push(link(Scene { eval: past.eval(), phase, words }, &cause, &pass));
        }
    }
}

fn link(scene: Scene, cause: &Cause, pass: &Pass) -> Vec<String> {
    let (words, cell, moment) = (scene.words, cause.cell, pass.moment);
    let mut after = State::of(scene.eval.world, cell);
    for write in pass.writes.iter().filter(|write| write.cell == cell) {
        let slot = State::planes(words.program).position(|(plane, _)| plane == write.plane);
        slot.into_iter().for_each(|slot| after.0[slot] = write.new.clone());
    }
    let Some(account) = scene.account(&Change { cell, moment, after }) else { return Vec::new() };
    let (when, place) = (&account.when, words.position(cell));
    let head = format!("{when}: at {place}, {}, by {}", account.difference, account.short_rule);
    let through = cause.through.map(|query| {
        format!(
            "the nearest change when `{}` last changed",
            words.source(scene.eval.node(query).span)
        )
    });
    let below = through.iter().chain(&account.reasons).map(|reason| format!("  {reason}"));
    [head].into_iter().chain(below).collect()
}
