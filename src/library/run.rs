//! A run under the caller's control.

use std::fmt::{self, Debug, Formatter};

use super::{Error, Grid, Rules};
use crate::check::declared;
use crate::diagnostic;
use crate::engine::{self, Printer, Stats, World};
use crate::grid::{Column, Pos};
use crate::output::KeptText;
use crate::program::{INF, NodeId, Program, Stop, Type, Value};

/// One case, from its set-up to its stop. A clone goes on from where the original was.
///
/// In a file with a `choose`, all runs have been made before this one begins. It is the first that
/// attains the file's first `min`, `max` or `best` over choices, or else the first of all. As it ends,
/// it prints the results of them all. If the choices allow no run, it has ended at time 0.
///
/// Once a step has failed, every later call that can fail gives the same error.
#[derive(Clone)]
pub struct Run<'r> {
    rules: &'r Rules,
    inner: engine::Run<'r>,
    output: KeptText,
    failure: Option<Error>,
}

impl<'r> Run<'r> {
    #[inline]
    pub(super) fn new(rules: &'r Rules, inner: engine::Run<'r>, max_bytes: u64) -> Self {
        Run { rules, inner, output: KeptText { text: String::new(), max_bytes }, failure: None }
    }

    /// Makes one step, unless the run has ended, and says whether it goes on.
    ///
    /// The idle step with which `stop when stable` ends a run does not count in [`Run::time`].
    ///
    /// # Errors
    ///
    /// On a run error, or at a limit.
    pub fn step(&mut self) -> Result<bool, Error> {
        self.advance(|run, output| run.step(output, None))
    }

    /// Runs to the end. That can be far faster than step by step.
    ///
    /// # Errors
    ///
    /// On a run error, or at a limit.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.advance(|run, output| run.finish(output))
    }

    /// Runs until [`Run::time`] is `time`, or to the end if that comes first, as fast as
    /// [`Run::finish`]. A time that has passed changes nothing.
    ///
    /// # Errors
    ///
    /// On a run error, or at a limit.
    pub fn run_until(&mut self, time: u64) -> Result<(), Error> {
        self.advance(|run, output| run.run_until(time.try_into().unwrap_or(INF), output))
    }

    /// The number of steps made.
    pub fn time(&self) -> u64 {
        self.inner.time().unsigned_abs()
    }

    /// Whether a `stop` has held.
    pub fn has_ended(&self) -> bool {
        self.inner.ended_by().is_some()
    }

    /// For each `choose`, a line with the values that this run takes, such as `way = up, left`.
    pub fn choices(&self) -> &[String] {
        self.inner.choices()
    }

    /// What the file has printed since the last call.
    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut self.output.text)
    }

    /// A copy of each cell's kind, as a [`Value::Kind`](super::Value::Kind).
    ///
    /// # Errors
    ///
    /// If an endless grid has spread too far to be copied.
    pub fn kinds(&self) -> Result<Grid, Error> {
        self.grid(None)
    }

    /// A copy of each cell's value of a field.
    ///
    /// # Errors
    ///
    /// If there is no such field, or as for [`Run::kinds`].
    pub fn field(&self, name: &str) -> Result<Grid, Error> {
        let index = declared("field", name, self.rules.fields());
        self.grid(Some(
            self.rules.readouts().fields[index.map_err(|error| self.rules.error(*error))?],
        ))
    }

    pub(super) fn advance<T>(
        &mut self,
        work: impl FnOnce(&mut engine::Run<'r>, &mut KeptText) -> diagnostic::Result<T>,
    ) -> Result<T, Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        work(&mut self.inner, &mut self.output)
            .map_err(|error| self.failure.insert(self.rules.error(*error)).clone())
    }

    fn grid(&self, node: Option<NodeId>) -> Result<Grid, Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let (raster, corner) = self.inner.raster(node).map_err(|error| self.rules.error(*error))?;
        let program = self.program();
        let ty = node.map_or(Type::Kind, |node| program.graph[node].ty);
        let values = raster.values.or(raster.kinds).unwrap_or(Column::of(ty));
        Ok(Grid::of(raster.size, values, ty, corner, program.is_3d).lacking(raster.missing))
    }
}

/// For the command, which takes each line as it is printed and shows errors in its own way.
impl<'r> Run<'r> {
    pub(crate) fn program(&self) -> &'r Program {
        self.rules.program()
    }

    pub(crate) fn world(&self) -> &World<'r> {
        self.inner.world()
    }

    /// [`Run::time`] as the language counts it.
    pub(crate) fn now(&self) -> i64 {
        self.inner.time()
    }

    pub(crate) fn ended_by(&self) -> Option<&'r Stop> {
        self.inner.ended_by()
    }

    /// Refuses to show a case whose choices have left it no run.
    pub(crate) fn must_be_there(&self) -> diagnostic::Result<()> {
        if !self.inner.is_spent() {
            return Ok(());
        }
        Err(diagnostic::usage(
            "the choices leave no run to show",
            "a source with no values drops its run; check each `choose` against this input",
        ))
    }

    pub(crate) fn stats(&self) -> Stats {
        self.inner.stats()
    }

    /// The value of a whole-grid node.
    pub(crate) fn value(&self, node: NodeId) -> diagnostic::Result<Value> {
        self.inner.value(node)
    }

    /// A node's value at a cell, unless it is missing there.
    pub(crate) fn value_at(&self, node: NodeId, cell: Pos) -> diagnostic::Result<Option<Value>> {
        self.inner.value_at(node, cell)
    }

    /// Does what is due at time 0, unless that is done, and says whether the run goes on.
    pub(crate) fn begin_into(&mut self, out: &mut dyn Printer) -> diagnostic::Result<bool> {
        self.inner.begin(out)
    }

    pub(crate) fn step_or_burst_into(&mut self, out: &mut dyn Printer) -> diagnostic::Result<bool> {
        self.inner.step_or_burst(out)
    }

    pub(crate) fn run_into(&mut self, until: i64, out: &mut dyn Printer) -> diagnostic::Result<()> {
        self.inner.run_until(until, out)
    }

    pub(crate) fn finish_into(&mut self, out: &mut dyn Printer) -> diagnostic::Result<()> {
        self.inner.finish(out)
    }

    /// To hand to `output` and `why`, which lie below the library.
    pub(crate) fn inner(&self) -> &engine::Run<'r> {
        &self.inner
    }

    pub(crate) fn inner_mut(&mut self) -> &mut engine::Run<'r> {
        &mut self.inner
    }
}

impl Debug for Run<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("time", &self.time()).finish_non_exhaustive()
    }
}
