//! An input that breaks the program: how it is made small, and how it is shown.

use std::time::{Duration, Instant};

use super::Hunt;
use crate::cli::judge::Trial;
use crate::cli::process::child::End;
use crate::diagnostic::{Class, Diagnostic, Result, counted, printable};
use crate::generate::{Sample, Verdict};

const TIME_TO_SHRINK: Duration = Duration::from_secs(30);
const TIME_TO_WANDER: Duration = Duration::from_secs(3);
/// An input with no more values than this is not worth a wider search.
const FEW_VALUES: usize = 24;
/// The program is tried on so many of the smallest inputs of that search.
const MOST_OUTCOMES: usize = 30;
/// No time limit that is meant to save time is shorter.
const SHORTEST_LIMIT: Duration = Duration::from_millis(100);
const SHOWN_LINES: usize = 30;
const SHOWN_COLUMNS: usize = 160;

pub(super) struct Find<'r> {
    pub sample: Sample<'r>,
    pub answer: String,
    pub trial: Trial,
}

impl Find<'_> {
    fn hangs(&self) -> bool {
        self.trial.ran.end == End::OutOfTime
    }

    pub fn shown(&self) -> String {
        let (ran, mut text) = (&self.trial.ran, section("input", &self.sample.text));
        text += &section("wanted", &self.answer);
        text += &section("printed", &String::from_utf8_lossy(&ran.output));
        if let Some(line) = self.first_difference().filter(|&line| line > SHOWN_LINES) {
            text += &format!("--- the two first differ on line {line}\n");
        }
        text + &remarks(&self.trial)
    }

    fn first_difference(&self) -> Option<usize> {
        let printed = String::from_utf8_lossy(&self.trial.ran.output);
        let mut pairs = self.answer.lines().zip(printed.lines().chain(std::iter::repeat("")));
        pairs
            .position(|(wanted, printed)| wanted.trim_end() != printed.trim_end())
            .map(|index| index + 1)
    }
}

/// Whether it has the same words as the other, but for numbers that are larger.
fn is_as_large(answer: &str, other: &str) -> bool {
    let (words, others) = (answer.split_whitespace(), other.split_whitespace());
    let is_larger =
        |a: &str, b: &str| matches!((a.parse::<u64>(), b.parse()), (Ok(a), Ok(b @ 1..)) if a > b);
    words.clone().count() == others.clone().count()
        && words.zip(others).all(|(a, b)| a == b || is_larger(a, b))
}

/// The end of what the program wrote to standard error, and what the checker said.
pub(in crate::cli) fn remarks(trial: &Trial) -> String {
    let errors = String::from_utf8_lossy(&trial.ran.errors);
    let lines: Vec<&str> = errors.lines().collect();
    let errors = lines[lines.len().saturating_sub(SHOWN_LINES / 3)..].join("\n");
    let said = [("standard error", &errors), ("the checker", &trial.remark)];
    said.iter()
        .filter(|said| !said.1.trim().is_empty())
        .map(|(title, text)| section(title, text))
        .collect()
}

/// A text under a heading, cut short if it is long.
pub(super) fn section(title: &str, text: &str) -> String {
    let shown = |line: &str| match line.char_indices().nth(SHOWN_COLUMNS) {
        Some((end, _)) => format!("{}…\n", &line[..end]),
        None => format!("{line}\n"),
    };
    let mut lines: String = text.lines().take(SHOWN_LINES).map(shown).collect();
    if let more @ 1.. = text.lines().count().saturating_sub(SHOWN_LINES) {
        lines += &format!("… and {}\n", counted(more, "more line"));
    }
    format!("--- {title}\n{}", printable(&lines))
}

impl<'r> Hunt<'r> {
    /// `None` if the program is right, or the rule file has no answer.
    fn attempt(&self, sample: &Sample<'r>, limit: Duration) -> Result<Option<Find<'r>>> {
        let Ok(answer) = self.model.answer(&sample.text) else { return Ok(None) };
        let trial =
            self.args.judge.try_out(&self.command, sample.text.as_bytes(), &answer, limit)?;
        Ok(trial.fault.is_some().then(|| Find { sample: sample.clone(), answer, trial }))
    }

    /// Leaves the smallest find so far in `best`, even after an error.
    ///
    /// To wait out each hang would take too long. So it shrinks under a short limit first, and then
    /// takes the last of those suspects that also hangs under the real one.
    pub(super) fn shrink(&self, best: &mut Find<'r>, fastest: Option<Duration>) -> Result<()> {
        let (limit, started) = (self.args.judge.time_limit(), Instant::now());
        let allowed = TIME_TO_SHRINK.max(limit.saturating_mul(3)).min(100 * TIME_TO_SHRINK);
        let usual = if best.hangs() { fastest.unwrap_or_default() } else { best.trial.ran.took };
        let short = (limit / 20).max(5 * usual).max(SHORTEST_LIMIT).min(limit);
        let (pause, deadline) = (started + allowed / 3, started + allowed);
        let mut suspects = self.shrink_under(best, short, pause)?;
        let (mut is_done, mut skipped) = (Instant::now() < pause, 0);
        while let Some(suspect) = suspects.pop() {
            if let Some(find) = self.attempt(&suspect, limit)? {
                *best = find;
                break;
            }
            suspects.truncate(suspects.len().saturating_sub(skipped / 2));
            (is_done, skipped) = (false, skipped + 1);
        }
        if !best.hangs() && best.sample.weight() > FEW_VALUES {
            is_done &= !self.follow_the_answer(best, short)?;
        }
        if !is_done {
            self.shrink_under(best, if best.hangs() { limit } else { short }, deadline)?;
        }
        Ok(())
    }

    /// Many mistakes need a large answer, as an overflow does. The rule file tells that far faster
    /// than the program runs, so it leads a wider search, and the program only judges the outcome.
    fn follow_the_answer(&self, best: &mut Find<'r>, limit: Duration) -> Result<bool> {
        let (mut smaller, mut weight) = (Vec::new(), best.sample.weight());
        self.generator.wander(
            best.sample.clone(),
            Instant::now() + TIME_TO_WANDER,
            &mut |sample| {
                if !self
                    .model
                    .answer(&sample.text)
                    .is_ok_and(|answer| is_as_large(&answer, &best.answer))
                {
                    return Verdict::Passes;
                } else if sample.weight() < weight {
                    weight = sample.weight();
                    smaller.push(sample.clone());
                }
                Verdict::Fails
            },
        );
        for sample in smaller.iter().rev().take(MOST_OUTCOMES) {
            if let Some(find) = self.attempt(sample, limit)?.filter(|find| !find.hangs()) {
                *best = find;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives the ever smaller inputs that took longer than `limit`, if that is not the real one.
    fn shrink_under(
        &self,
        best: &mut Find<'r>,
        limit: Duration,
        deadline: Instant,
    ) -> Result<Vec<Sample<'r>>> {
        let (mut suspects, mut outcome) = (Vec::new(), Ok(()));
        self.generator.shrink(best.sample.clone(), deadline, &mut |sample| {
            match self.attempt(sample, limit) {
                Ok(Some(find)) if find.hangs() && !best.hangs() => return Verdict::Passes,
                Ok(Some(find)) if find.hangs() && limit < self.args.judge.time_limit() => {
                    suspects.push(find.sample)
                }
                Ok(Some(find)) => (*best, suspects) = (find, Vec::new()),
                Ok(None) => return Verdict::Passes,
                Err(error) => {
                    outcome = Err(error);
                    return Verdict::Stop;
                }
            }
            self.tell(format!("found one; shrinking, at {} bytes", sample.text.len()));
            Verdict::Fails
        });
        outcome.map(|()| suspects)
    }

    /// Shrinks an input on which the rule file fails.
    pub(super) fn shrink_own(
        &self,
        sample: Sample<'r>,
        error: Box<Diagnostic>,
    ) -> (String, Box<Diagnostic>) {
        let mut best = (sample.text.clone(), error);
        // A limit is slow to reach, and may be the input's size at fault.
        if best.1.code.class != Class::Limit {
            self.generator.shrink(sample, Instant::now() + TIME_TO_SHRINK / 3, &mut |sample| {
                match self.model.answer(&sample.text) {
                    Err(error) if error.code == best.1.code => best = (sample.text.clone(), error),
                    _ => return Verdict::Passes,
                }
                Verdict::Fails
            });
        }
        best
    }
}
