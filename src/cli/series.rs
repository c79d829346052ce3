//! `--series`: a CSV row for each time of a run.

use std::io::{self, Seek, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

use super::console::usage;
use super::files::{self, NewFile};
use crate::diagnostic::{Result, Span, printable, quoted};
use crate::input::formats::FileFormat;
use crate::library::{Printer, Run};
use crate::output::files::write_record;
use crate::program::{Cases, KindId, NodeId, Program, StopTest, Value};

/// Past so many bytes, rows that are held back go to a file without a name.
const MOST_IN_MEMORY: usize = 1 << 20;

/// What a series holds.
pub(super) struct Columns {
    delimiter: char,
    has_cases: bool,
    /// Those after `time`.
    named: Vec<(String, NodeId)>,
}

impl Columns {
    /// Takes the node that counts each kind, and one of `probes` for each tracked expression.
    pub fn new(
        path: &Path,
        counts: Vec<(KindId, NodeId)>,
        tracked: &[String],
        probes: &mut impl Iterator<Item = NodeId>,
        program: &Program,
    ) -> Result<Columns> {
        let is_gif = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gif"));
        let delimiter = match files::format_of(path) {
            Some(FileFormat::Tsv) => '\t',
            Some(FileFormat::Csv) | None if !is_gif => ',',
            _ => {
                let message =
                    format!("`--series` writes a table, and {} is not one", path.display());
                return Err(usage(message, "end the name in .csv or .tsv"));
            }
        };
        let counts = counts.into_iter();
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
        Ok(Columns { delimiter, has_cases: !matches!(program.cases, Cases::One), named })
    }
}

pub(super) struct Series<'a> {
    columns: &'a Columns,
    file: NewFile,
    /// Rows that `stop when stable` may yet take back.
    held: Option<io::BufWriter<SpooledTempFile>>,
}

impl<'a> Series<'a> {
    pub fn create(path: &Path, columns: &'a Columns) -> Result<Series<'a>> {
        let mut series = Series { columns, file: NewFile::create(path)?, held: None };
        let names = columns.named.iter().map(|(name, _)| printable(name));
        let header = ["case".into(), "time".into()].into_iter().chain(names);
        series.add(header, false).map_err(|error| series.file.failure(&error))?;
        Ok(series)
    }

    pub fn is_stream(&self) -> bool {
        self.file.is_stream()
    }

    /// Runs a case to its end.
    pub fn follow(&mut self, run: &mut Run, out: &mut dyn Printer) -> Result<()> {
        if run.inner().is_spent() {
            return run.finish_into(out);
        }
        let may_go_back = run.program().stops.iter().any(|stop| stop.test == StopTest::Stable);
        let mut goes_on = run.begin_into(out)?;
        while run.ended_by().is_none_or(|stop| stop.test != StopTest::Stable) {
            let world = run.world();
            let mut row = vec![world.case.to_string(), run.time().to_string()];
            for (_, node) in &self.columns.named {
                row.push(printable(&run.value(*node)?.to_string()));
            }
            let is_unsure = goes_on && may_go_back && world.idle();
            self.add(row.into_iter(), is_unsure).map_err(|error| self.file.failure(&error))?;
            if !goes_on {
                break;
            }
            goes_on = run.step_or_burst_into(&mut Rows { series: self, out, case: world.case })?;
        }
        self.held = None;
        Ok(())
    }

    /// The first field is the case's.
    fn add(&mut self, fields: impl Iterator<Item = String>, is_unsure: bool) -> io::Result<()> {
        let mut row = Vec::new();
        let fields = fields.skip(usize::from(!self.columns.has_cases));
        write_record(&mut row, self.columns.delimiter, fields)?;
        if is_unsure {
            let spool = || io::BufWriter::new(SpooledTempFile::new(MOST_IN_MEMORY));
            return self.held.get_or_insert_with(spool).write_all(&row);
        }
        if let Some(held) = self.held.take() {
            let mut held = held.into_inner()?;
            held.rewind()?;
            io::copy(&mut held, &mut self.file.writer)?;
        }
        self.file.writer.write_all(&row)?;
        // What the run prints may go to the same place, and must fall between whole rows.
        if self.is_stream() { self.file.writer.flush() } else { Ok(()) }
    }

    pub fn commit(self) -> Result<()> {
        self.file.commit()
    }
}

/// Takes the rows that a kernel makes, and passes the printed lines on.
struct Rows<'r, 'a> {
    series: &'r mut Series<'a>,
    out: &'r mut dyn Printer,
    case: i64,
}

impl Printer for Rows<'_, '_> {
    fn line(&mut self, print: Span, values: &[Value]) -> Result<()> {
        self.out.line(print, values)
    }

    fn row(&mut self, time: i64, values: &[Value]) -> Result<()> {
        let values = values.iter().map(|value| printable(&value.to_string()));
        let row = [self.case.to_string(), time.to_string()].into_iter().chain(values);
        self.series.add(row, false).map_err(|error| self.series.file.failure(&error))
    }
}
