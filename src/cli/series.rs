//! `--series`: a CSV row for each time of a run.

use std::io::Write;
use std::path::Path;

use super::console::usage;
use super::files::NewFile;
use crate::diagnostic::{Result, quoted};
use crate::engine::{Printer, Run};
use crate::output::add_counts;
use crate::output::files::write_record;
use crate::program::{Cases, NodeId, Program, StopTest};

/// Rows of idle steps are held back only up to so many bytes.
const MOST_HELD: usize = 16 << 20;

/// What a series holds.
pub(super) struct Columns {
    has_cases: bool,
    /// Those after `time`.
    named: Vec<(String, NodeId)>,
}

impl Columns {
    /// Takes one of `probes` for each tracked expression.
    pub fn new(
        tracked: &[String],
        probes: &mut impl Iterator<Item = NodeId>,
        program: &mut Program,
    ) -> Result<Columns> {
        let counts = add_counts(program).into_iter();
        let mut named: Vec<_> =
            counts.map(|(kind, count)| (program.kinds[kind.index()].name.clone(), count)).collect();
        for (text, node) in tracked.iter().zip(probes) {
            if !program.graph[node].is_whole_grid() {
                return Err(usage(
                    format!(
                        "`--track` needs one value a step, and {} has one a cell",
                        quoted(text)
                    ),
                    "put it in `count(...)`, `sum(...)` or `max(...)`, or pick a cell with `[r, c]`",
                ));
            }
            named.push((text.trim().into(), node));
        }
        Ok(Columns { has_cases: !matches!(program.cases, Cases::One), named })
    }
}

pub(super) struct Series<'a> {
    columns: &'a Columns,
    file: NewFile,
    /// Rows that `stop when stable` may yet take back.
    held: Vec<u8>,
}

impl<'a> Series<'a> {
    pub fn create(path: &Path, columns: &'a Columns) -> Result<Series<'a>> {
        let mut series = Series { columns, file: NewFile::create(path)?, held: Vec::new() };
        let names = columns.named.iter().map(|(name, _)| name.clone());
        series.hold("case".into(), "time".into(), names)?;
        series.release()?;
        Ok(series)
    }

    /// Runs a case to its end, step by step.
    pub fn follow(&mut self, run: &mut Run, out: &mut dyn Printer) -> Result<()> {
        let may_go_back = run.program().stops.iter().any(|stop| stop.test == StopTest::Stable);
        let mut goes_on = run.begin(out)?;
        while run.ended_by().is_none_or(|stop| stop.test != StopTest::Stable) {
            let world = run.eval().world;
            let values =
                self.columns.named.iter().map(|(_, node)| Ok(run.value(*node)?.to_string()));
            let values = values.collect::<Result<Vec<String>>>()?;
            self.hold(world.case.to_string(), run.time().to_string(), values.into_iter())?;
            if !(goes_on && may_go_back && world.idle()) || self.held.len() > MOST_HELD {
                self.release()?;
            }
            if !goes_on {
                break;
            }
            goes_on = run.step(out, None)?;
        }
        self.held.clear();
        Ok(())
    }

    fn hold(
        &mut self,
        case: String,
        time: String,
        rest: impl Iterator<Item = String>,
    ) -> Result<()> {
        let fields = self.columns.has_cases.then_some(case).into_iter().chain([time]).chain(rest);
        write_record(&mut self.held, ',', fields).map_err(|error| self.file.failure(&error))
    }

    fn release(&mut self) -> Result<()> {
        let written = self.file.writer.write_all(&self.held);
        self.held.clear();
        written.map_err(|error| self.file.failure(&error))
    }

    pub fn commit(self) -> Result<()> {
        self.file.commit()
    }
}
