//! The runs that packed states fork into, as a thread's board makes them.

use super::has_stop;
use super::state_set::hash;
use super::tally::Sample;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::stats::Stats;
use crate::eval::limits::Guard;
use crate::program::{Program, Stop, StopTest};

/// Something on which any run of one search can be made to take its next step.
pub(super) trait Board: Send {
    /// Adds the run at time 0.
    fn begin(&mut self, brood: &mut Brood) -> Result<()>;
    /// Adds the runs that a state forks into in the step `time`.
    fn expand(&mut self, state: &[u8], time: i64, brood: &mut Brood) -> Result<()>;
    /// It is told how many of its runs were taken in.
    fn stats(&self, runs: u64) -> Stats;
}

/// A run after its latest step.
pub(super) struct Child {
    pub parent: u32,
    pub number: u32,
    /// Where its state ends in the brood's bytes, and where the part that `repeated` compares does.
    pub end: usize,
    pub key_end: usize,
    pub hash: u32,
    /// Whether some stop holds, if it is no repeat.
    pub ends: bool,
    /// Whether it has an [`Ending`]. Most that are cut off give nothing to any query.
    pub has_ending: bool,
}

/// What is needed only of a run that ends. Until then it is not known whether an error counts.
pub(super) struct Ending {
    pub stops: Result<()>,
    pub sample: Result<Sample>,
}

/// The runs that one thread has made in one round.
#[derive(Default)]
pub(super) struct Brood {
    /// A board writes each state here before it calls [`Brood::add`].
    pub bytes: Vec<u8>,
    pub children: Vec<Child>,
    pub endings: Vec<Ending>,
    /// The state that is being expanded, and the number of its next child.
    pub parent: u32,
    pub number: u32,
    pub failure: Option<Box<Diagnostic>>,
    /// How many children it has had, in all rounds.
    pub taken: u64,
}

/// A state that a board holds, as the stops and the queries see it.
pub(super) trait Judged {
    fn meets(&mut self, stop: &Stop) -> Result<bool>;
    fn sample(&mut self) -> Result<Sample>;
}

impl Brood {
    /// Ends the state that has just been written. Its last `extra` bytes are not compared by `repeated`.
    #[inline]
    pub fn add(
        &mut self,
        (program, guard): (&Program, &Guard),
        extra: usize,
        run: &mut impl Judged,
    ) -> Result<()> {
        let (mut may_repeat, mut stops) = (false, Ok(false));
        for stop in &program.stops {
            if stop.test == StopTest::Repeated {
                may_repeat = true;
                continue;
            }
            stops = run.meets(stop);
            match stops {
                Ok(false) => {}
                Err(error) if !may_repeat => return Err(error),
                _ => break,
            }
        }
        let ends = matches!(stops, Ok(true));
        let sample = if ends || may_repeat { run.sample() } else { Ok(Sample::new()) };
        let has_ending = stops.is_err() || !sample.as_ref().is_ok_and(Vec::is_empty);
        if has_ending {
            self.endings.push(Ending { stops: stops.map(drop), sample });
        }
        let (start, end) = (self.children.last().map_or(0, |last| last.end), self.bytes.len());
        let key_end = if has_stop(program, StopTest::Repeated) { end - extra } else { end };
        let hash = hash(&self.bytes[start..key_end]);
        self.children.push(Child {
            parent: self.parent,
            number: self.number,
            end,
            key_end,
            hash,
            ends,
            has_ending,
        });
        self.number += 1;
        // One state may have more children than memory holds.
        if self.number.is_multiple_of(1024) {
            guard.allow(8 * (end as u64 + 256 * u64::from(self.number)), "one step's choices")?;
            guard.spend(1024, 0)?;
        }
        Ok(())
    }
}
