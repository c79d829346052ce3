//! The readers of text and of grid files. The first byte picks how the rest is read.

use std::io::{self, Read};
use std::sync::LazyLock;

use crate::check::check;
use crate::diagnostic::{Diagnostic, Result, Sources, Span, Style, render};
use crate::engine::{Limits, Options, PlanChoice, Session};
use crate::grid::Raster;
use crate::input::formats::{self, FileFormat, ReadOptions, TableOptions};
use crate::input::{GridFile, Input, Margin, Meaning, with_plain_lines};
use crate::output::files::{must_fit, write};
use crate::program::{BoundId, FieldId, Op, Program, Type, Value};

const MAX_BYTES: u64 = 1 << 20;

pub(super) const RULE_FILES: [&str; 10] = [
    "read r, c\nread grid[r, c] of chars\ncell a = '.'\ncell b = '#' | '0'..'9' | '물'\n",
    "read r, c\nread grid[r, c] of digits as x\ncell a = 0\ncell b = 1..8\n",
    "read r, c\nread grid[r, c] of numbers as x\ncell a = ..0\ncell b = 1..\ncell none = nodata\n",
    "read r, c\nread grid[r, c] of floats as x\ncell a = ..0.5\ncell b = _\n",
    "read grid of chars as x\n",
    "read grid of chars as x\ncell a = ' '\ncell b = '#' | ','\n",
    "read grid of numbers as x\nread grid of digits as y\n",
    "read grid[2, _, _] of floats as x\n",
    "cases counted\nread n, char c, float f\nread l[n] of chars\nread m[_] of numbers\nfill grid[1, 1]\n",
    "read grid[6, 7] of chars\ncell a = '.' color \"#000000\"\ncell b = '#' color \"#ffffff\"\n",
];

/// The rule file that a byte picks, and its program.
fn rule_file(pick: u8) -> (&'static str, &'static Program) {
    static PROGRAMS: LazyLock<[Program; RULE_FILES.len()]> =
        LazyLock::new(|| RULE_FILES.map(with_a_node_for_each_value));
    let index = usize::from(pick) % RULE_FILES.len();
    (RULE_FILES[index], &PROGRAMS[index])
}

fn with_a_node_for_each_value(text: &str) -> Program {
    let mut program = check(text).program.expect(text);
    for (index, field) in program.fields.iter().enumerate() {
        program.graph.add(Op::Field(FieldId::new(index)), field.ty, Span::default());
    }
    for (index, read) in program.reads.iter().enumerate() {
        program.graph.add(Op::Bound(BoundId::new(index)), read.ty, Span::default());
    }
    program
}

/// Every case's kinds and values that were read.
type Contents = Vec<(Vec<Raster>, Vec<Value>)>;

fn set_up(program: &Program, input: Input) -> Result<Contents> {
    let limits = Limits { max_memory: Some(MAX_BYTES), ..Limits::default() };
    let options = Options { plan: PlanChoice::Reference, limits, ..Options::default() };
    let mut session = Session::new(program, input, options);
    let nodes = |is_wanted: fn(&Op) -> bool| {
        program.graph.nodes().filter(move |(_, node)| is_wanted(&node.op)).map(|(id, _)| id)
    };
    let mut contents = Vec::new();
    while let Some(run) = session.next_case()? {
        let planes = nodes(|op| matches!(op, Op::Field(_))).map(Some).chain([None]);
        let rasters = planes.map(|node| Ok(run.raster(node)?.0)).collect::<Result<_>>()?;
        let values = nodes(|op| matches!(op, Op::Bound(_))).map(|node| run.value(node));
        contents.push((rasters, values.collect::<Result<_>>()?));
    }
    Ok(contents)
}

pub(super) fn assert_is_drawn_safely(error: &Diagnostic, rules: &str) {
    let sources = Sources { rules_name: "a.rules", rules, input_name: "input" };
    let text = render(error, &sources, Style::Plain);
    assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{text:?}");
    assert!(text.contains("help:") && text.len() < 4000, "{text}");
}

/// Gives a few bytes at a time, as a slow pipe does.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(1 + self.0.len() % 3);
        self.0.read(&mut buffer[..length])
    }
}

/// The fast path must read what the plain one does, however the bytes arrive.
pub fn text_input(data: &[u8]) {
    let [pick, text @ ..] = data else { return };
    let (rules, program) = rule_file(*pick);
    let fast = set_up(program, Input::text(text));
    let plain = set_up(program, Input::text(text).by_the_plain_path());
    assert_eq!(fast.as_ref().ok(), plain.as_ref().ok());
    assert_eq!(fast, set_up(program, Input::text(Trickle(text))));
    fast.err().inspect(|error| assert_is_drawn_safely(error, rules));
}

fn read(format: FileFormat, bytes: &[u8], options: &ReadOptions) -> Result<GridFile> {
    let decode = |bytes: Vec<u8>| with_plain_lines(String::from_utf8_lossy(&bytes).into());
    formats::read(format, "grid", bytes.into(), options, &|_| Ok(None), decode)
}

/// What is read must survive being written and read again, and be fit for any rule file or refused.
pub fn grid_file(data: &[u8]) {
    let [format, pick, bytes @ ..] = data else { return };
    let format = FileFormat::ALL[usize::from(*format) % FileFormat::ALL.len()].1;
    let (rules, program) = rule_file(*pick);
    let options = ReadOptions {
        table: TableOptions::default(),
        wants_chars: rules.contains("chars"),
        takes_missing: rules.contains("nodata"),
        takes_stretches: false,
        max_bytes: MAX_BYTES,
    };
    let grid = match read(format, bytes, &options) {
        Ok(grid) => grid,
        Err(error) => return assert_is_drawn_safely(&error, rules),
    };
    assert_eq!(grid.values.len(), grid.size.iter().product::<usize>());
    if grid.values.len() > 10_000 {
        return;
    }
    let input = Input::file(&grid).with_margin(Margin::new(program, (pick >> 7).into()));
    set_up(program, input).err().inspect(|error| assert_is_drawn_safely(error, rules));

    if matches!(grid.meaning, Meaning::Colors | Meaning::Greys(_))
        || must_fit(format, &grid).is_err()
    {
        return;
    }
    let options = ReadOptions { max_bytes: u64::MAX, ..options };
    let saved_and_read = |grid: &GridFile| {
        let mut written = Vec::new();
        write(format, grid, &mut written).unwrap();
        read(format, &written, &options).unwrap()
    };
    let again = saved_and_read(&grid);
    if format == FileFormat::Rle {
        let sparse = read(format, bytes, &ReadOptions { takes_stretches: true, ..options });
        assert_eq!(saved_and_read(&sparse.unwrap()), again);
    }
    let cells = |grid: &GridFile| -> Vec<_> {
        let cell = |index| (grid.is_missing(index), grid.values.get(index, Type::Float));
        (0..grid.values.len()).map(cell).collect()
    };
    assert_eq!((again.size, cells(&again)), (grid.size, cells(&grid)));
}
