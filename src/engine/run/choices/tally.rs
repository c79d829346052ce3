//! The results so far of the queries over choices. Runs may come in any order.

use std::sync::Arc;

use super::replay::Path;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::machine::Machine;
use crate::eval::arithmetic::{Fault, rank};
use crate::eval::fold::{Accumulator, Adding};
use crate::eval::{FastPaths, World};
use crate::plan::{is_soonest, keeps_all, may_stop_early};
use crate::program::{Fold, Gather, INF, NodeId, Program, Survey, Value};

/// Roughly what a kept value takes beside its path, with room for its list to grow.
const KEPT_BYTES: u64 = 384;

/// What a run that has ended gives to one query.
pub(super) struct Entry {
    survey: usize,
    keys: Vec<i64>,
    /// For a `best`, an error counts only if the run is the best.
    value: Result<Value>,
}

/// An entry for each query whose filter a run passes.
pub(super) type Sample = Vec<Entry>;

/// Evaluates the queries on one run.
#[inline]
pub(super) fn sample(
    program: &Program,
    mut value_of: impl FnMut(NodeId, &Survey) -> Result<Value>,
) -> Result<Sample> {
    let mut sample = Sample::new();
    for (number, survey) in program.surveys.iter().enumerate() {
        if let Some(filter) = survey.filter
            && !value_of(filter, survey)?.is_true()
        {
            continue;
        }
        let keys = survey.keys().iter().map(|&key| Ok(rank(&value_of(key, survey)?)));
        let keys = keys.collect::<Result<_>>()?;
        let value = match value_of(survey.term, survey) {
            Err(error) if !matches!(survey.gather, Gather::Best(_)) => return Err(error),
            value => value,
        };
        sample.push(Entry { survey: number, keys, value });
    }
    Ok(sample)
}

impl Machine<'_> {
    pub(super) fn sample(&self) -> Result<Sample> {
        sample(self.world.program, |node, survey| self.whole(node, survey.span))
    }
}

struct Kept {
    keys: Vec<i64>,
    path: Path,
    value: Result<Value>,
}

struct Total {
    accumulator: Accumulator,
    /// Every run if their order matters, and else the best if it is wanted.
    kept: Vec<Kept>,
    /// No run that comes later, and ends at this time or after it, can change the result.
    horizon: i64,
}

pub(super) struct Tally<'p> {
    program: &'p Program,
    totals: Vec<Total>,
    /// The query whose best run is to be shown.
    lead: Option<usize>,
    shows_a_run: bool,
    first: Option<Path>,
    stops_early: bool,
    horizon: i64,
    bytes: u64,
}

fn overflow(survey: &Survey, fault: Fault) -> Box<Diagnostic> {
    let (code, message, help) = match fault {
        Fault::Overflow => (
            codes::OVERFLOW,
            "this total over choices is too large",
            "integers have 64 bits; make fewer runs count",
        ),
        _ => (
            codes::NO_VALUE,
            "this total over choices has no value",
            "leave out the runs with an infinity, by a `where`",
        ),
    };
    Diagnostic::new(code, message).label(survey.span, "").help(help)
}

impl<'p> Tally<'p> {
    pub fn new(world: &World<'p>, shows_a_run: bool) -> Tally<'p> {
        let (program, surveys) = (world.program, &world.program.surveys);
        let total = |survey: &Survey| {
            let fold = if let Gather::Fold(fold) = survey.gather { fold } else { Fold::Count };
            let accumulator =
                Accumulator::new(fold, program.graph[survey.term].ty, Adding::Exactly);
            Total { accumulator, kept: Vec::new(), horizon: INF }
        };
        let has_a_best = |survey: &Survey| {
            matches!(survey.gather, Gather::Fold(Fold::Min | Fold::Max) | Gather::Best(_))
        };
        let lead = surveys.iter().position(has_a_best).filter(|_| shows_a_run);
        // The first run of a search may be the last to end.
        let awaits_the_first = shows_a_run && lead.is_none() && program.forks();
        Tally {
            program,
            totals: surveys.iter().map(total).collect(),
            lead,
            shows_a_run,
            first: None,
            stops_early: world.tuning.allows(FastPaths::EARLY_STOP) && !awaits_the_first,
            horizon: INF,
            bytes: 0,
        }
    }

    /// Runs that come later, and end at this time or after it, need not be made.
    #[inline]
    pub fn horizon(&self) -> i64 {
        self.horizon
    }

    /// Whether one run could make all later ones needless.
    pub fn may_settle(&self) -> bool {
        let settles =
            |survey| may_stop_early(self.program, survey) && !is_soonest(self.program, survey);
        !self.totals.is_empty() && self.program.surveys.iter().all(settles)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Takes in so many runs, of which `path` gives the first.
    #[inline]
    pub fn add(&mut self, sample: Sample, runs: u64, path: impl Fn() -> Path) -> Result<()> {
        if self.shows_a_run && self.lead.is_none_or(|lead| self.totals[lead].kept.is_empty()) {
            self.first = self.first.take().into_iter().chain([path()]).min();
        }
        sample.into_iter().try_for_each(|entry| self.add_entry(entry, runs, &path))
    }

    fn add_entry(&mut self, entry: Entry, runs: u64, path: &dyn Fn() -> Path) -> Result<()> {
        let Entry { survey: number, mut keys, value } = entry;
        let (survey, total) = (&self.program.surveys[number], &mut self.totals[number]);
        if keeps_all(survey) {
            let path = path();
            let text = if let Ok(Value::Text(text)) = &value { text.len() } else { 0 };
            self.bytes += KEPT_BYTES + (8 * (path.steps.len() + path.set_up.len()) + text) as u64;
            total.kept.push(Kept { keys, path, value });
            return Ok(());
        }
        let mut horizon = match keys[..] {
            _ if !is_soonest(self.program, survey) => INF,
            [time, _, ..] => time + 1,
            [time] => time,
            [] => value.as_ref().map_or(INF, Value::code),
        };
        if let (Gather::Fold(fold), Ok(value)) = (&survey.gather, &value) {
            total.accumulator.push_many(value, runs).map_err(|fault| overflow(survey, fault))?;
            horizon = if total.accumulator.is_settled() { 0 } else { horizon };
            if self.lead == Some(number) {
                keys.push(if *fold == Fold::Max { !rank(value) } else { rank(value) });
            }
        } else if keys.is_empty() && !self.program.forks() {
            horizon = 0;
        }
        let keeps_the_best = self.lead == Some(number) || matches!(survey.gather, Gather::Best(_));
        if keeps_the_best && total.kept.first().is_none_or(|best| keys <= best.keys) {
            let path = path();
            if total.kept.first().is_none_or(|best| (&keys, &path) < (&best.keys, &best.path)) {
                total.kept = vec![Kept { keys, path, value }];
            }
        }
        if horizon < total.horizon && self.stops_early {
            total.horizon = horizon;
            self.horizon = self.totals.iter().map(|total| total.horizon).max().unwrap_or(INF);
        }
        Ok(())
    }

    /// The run to show, if one is wanted and there is one.
    pub fn shown(&self) -> Option<&Path> {
        let best = self.lead.and_then(|lead| self.totals[lead].kept.first());
        best.map(|best| &best.path).or(self.first.as_ref())
    }

    /// Gives the queries their results.
    pub fn publish(self, world: &mut World) -> Result<()> {
        for (survey, Total { mut accumulator, mut kept, .. }) in
            self.program.surveys.iter().zip(self.totals)
        {
            kept.sort_by(|a, b| (&a.keys, &a.path).cmp(&(&b.keys, &b.path)));
            let values: Vec<Value> =
                kept.into_iter().map(|kept| kept.value).collect::<Result<_>>()?;
            let result = match survey.gather {
                Gather::Fold(Fold::Mean) if accumulator.is_empty() => {
                    Ok(Value::List(Arc::default()))
                }
                Gather::Fold(Fold::Mean) => {
                    accumulator.finish().map(|mean| Value::List(Arc::new(vec![mean])))
                }
                Gather::Fold(Fold::Product) => values
                    .iter()
                    .try_for_each(|value| accumulator.push(value))
                    .and_then(|()| accumulator.finish()),
                Gather::Fold(_) => accumulator.finish(),
                Gather::List(_) | Gather::Best(_) | Gather::Pick { .. } => {
                    Ok(Value::List(Arc::new(values)))
                }
            };
            world.bind(survey.result, result.map_err(|fault| overflow(survey, fault))?);
        }
        Ok(())
    }
}
