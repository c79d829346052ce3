//! The chain of causes, from a change back to the set-up.

use super::fold::Folded;
use super::pass_time::{Change, State};
use super::past::{Pass, Past};
use super::phrasing::{Phrasing, indented};
use super::readings::Readings;
use super::verdict::{Account, Scene, account};
use crate::diagnostic::Result;
use crate::engine::Run;
use crate::grid::Pos;
use crate::program::{NodeId, Phase};

/// On a busy grid a chain is given up after undoing so many writes, which takes a few seconds.
const MOST_UNDONE: usize = 1 << 23;

pub(super) struct Chain {
    /// The step of the change that it leads to. That may be an earlier one of the same cell, where
    /// each has led to the next: the story has told those.
    pub time: i64,
    /// The latest first.
    pub links: Folded<Link>,
    pub end: End,
}

pub(super) struct Link {
    change: Change,
    through: Option<NodeId>,
    /// Wording takes as long as tracing, so a link that may be folded away waits for it.
    account: Option<Account>,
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
    words: Phrasing,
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
            let scene = Scene { eval: past.eval(), phase, words };
            let change = change_of(cell, &pass, &scene);
            let account = (links.head.len() < ends).then(|| scene.account(&change)).flatten();
            links.push(Link { change, through: cause.through, account });
        }
    }
}

fn change_of(cell: Pos, pass: &Pass, before: &Scene) -> Change {
    let mut after = State::of(before.eval.world, cell);
    for write in pass.writes.iter().filter(|write| write.cell == cell) {
        let slot = State::planes(before.eval.world).position(|(plane, _)| plane == write.plane);
        slot.into_iter().for_each(|slot| after.0[slot] = write.new.clone());
    }
    Change { cell, moment: pass.moment, after }
}

impl Link {
    pub fn lines(&self, start: &Run, words: Phrasing) -> Result<Vec<String>> {
        let told = match &self.account {
            Some(account) => Some(account.clone()),
            None => account(&self.change, start, words)?.map(|(account, _)| account),
        };
        let Some(Account { when, difference, short_rule, reasons, .. }) = told else {
            return Ok(Vec::new());
        };
        let place = words.position(self.change.cell);
        let head = format!("{when}: at {place}, {difference}, by {short_rule}");
        let through = self.through.map(|query| {
            let query = words.source(words.program.graph[query].span);
            format!("the nearest change when `{query}` last changed")
        });
        Ok([head].into_iter().chain(indented(through.into_iter().chain(reasons))).collect())
    }
}
