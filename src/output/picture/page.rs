//! Many times of a run, as one HTML page that plays them.
//!
//! A frame is some columns with a value for each cell: its shade, its label, and what is told of it
//! on hover. The page holds the first frame, and of each other the values that have changed, as
//! lines of JSON that are compressed together. `replay.js` reads them.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value as Json, json};

use super::labels::{clean, rounded};
use super::palette::Shade;
use super::svg::escaped;
use super::{CellBox, Figure, Frame};
use crate::program::{Program, Type, Value};

const TEMPLATE: &str = include_str!("replay.html");
const PAINTER: &str = include_str!("painter.js");
const REPLAY: &str = include_str!("replay.js");

pub(crate) struct Page<'a> {
    figure: &'a Figure,
    lines: ZlibEncoder<Vec<u8>>,
    shades: Vec<Shade>,
    labels: Vec<String>,
    readings: Vec<CellBox>,
}

impl<'a> Page<'a> {
    pub fn new(figure: &'a Figure) -> Page<'a> {
        let lines = ZlibEncoder::new(Vec::new(), Compression::new(4));
        Page { figure, lines, shades: Vec::new(), labels: Vec::new(), readings: Vec::new() }
    }

    /// The bytes of the frames so far, as a browser has them once they are unpacked.
    pub fn bytes(&self) -> u64 {
        self.lines.total_in()
    }

    /// Adds a frame, with the values that are told of its cells unless they are as before.
    pub fn add(&mut self, frame: Frame, readings: Option<Vec<CellBox>>) -> io::Result<()> {
        let mut columns = vec![
            Changes::between(&self.shades, &frame.shades, |&shade| shade.into()),
            Changes::between(&self.labels, &frame.labels, |label| (**label).into()),
        ];
        (self.shades, self.labels) = (frame.shades, frame.labels);
        if let Some(readings) = readings {
            let changes = |(nth, cells)| self.changes_of(self.readings.get(nth), cells);
            columns.extend(readings.iter().enumerate().map(changes));
            self.readings = readings;
        }
        let columns: Vec<String> = columns.iter().map(Changes::json).collect();
        let (caption, columns) = (Json::from(frame.caption), columns.join(","));
        writeln!(self.lines, r#"{{"caption":{caption},"columns":[{columns}]}}"#)
    }

    fn changes_of(&self, old: Option<&CellBox>, new: &CellBox) -> Changes {
        let (canvas, mut changes) = (&self.figure.canvas, Changes::default());
        for (row, first) in canvas.rows().enumerate() {
            if old.is_some_and(|old| old.has_row_of(new, first)) {
                continue;
            }
            for (col, cell) in canvas.row(first).enumerate() {
                let value = new.at(cell).value;
                if old.is_none_or(|old| old.at(cell).value != value) {
                    changes.push(row * canvas.size[2] + col, &told(&value));
                }
            }
        }
        changes
    }

    /// `readings` has the name and the type of each of those that the frames were given.
    pub fn write(
        self,
        readings: &[(&str, Type)],
        program: &Program,
        frames_a_second: f64,
        mut out: impl Write,
    ) -> io::Result<()> {
        let kinds: Vec<&str> = program.kinds.iter().map(|kind| &*kind.name).collect();
        let reading = |&(name, ty): &(&str, Type)| json!({ "name": clean(name, 60), "words": (ty == Type::Kind).then_some(&kinds) });
        let replay = json!({
            "figure": self.figure.json(),
            "readings": readings.iter().map(reading).collect::<Vec<_>>(),
            "isSized": self.figure.sheet.is_sized,
            "framesASecond": frames_a_second,
            "frames": BASE64_STANDARD.encode(self.lines.finish()?),
        });
        // The two modules become one script.
        let own = REPLAY.lines().filter(|line| !line.starts_with("import "));
        let script = PAINTER.lines().chain(own).collect::<Vec<_>>().join("\n");
        // The template is filled in one pass, so that no title is taken for a slot.
        for (nth, piece) in TEMPLATE.split("@@").enumerate() {
            match (nth % 2, piece) {
                (1, "title") => write!(out, "{}", escaped(&self.figure.sheet.title))?,
                // With no `<`, no text can end the element or open a comment.
                (1, "replay") => write!(out, "{}", replay.to_string().replace('<', "\\u003c"))?,
                (1, _) => write!(out, "{script}")?,
                _ => write!(out, "{piece}")?,
            }
        }
        Ok(())
    }
}

/// What has changed in a column. Each value comes after so many cells that stay as they were.
#[derive(Default)]
struct Changes {
    skips: String,
    values: String,
    next: usize,
}

impl Changes {
    fn between<T: PartialEq>(old: &[T], new: &[T], json: impl Fn(&T) -> Json) -> Changes {
        let mut changes = Changes::default();
        let changed =
            new.iter().enumerate().filter(|&(index, value)| old.get(index) != Some(value));
        changed.for_each(|(index, value)| changes.push(index, &json(value)));
        changes
    }

    fn push(&mut self, index: usize, value: &Json) {
        let comma = if self.next == 0 { "" } else { "," };
        self.skips.extend([comma, itoa::Buffer::new().format(index - self.next)]);
        self.values.extend([comma, &value.to_string()]);
        self.next = index + 1;
    }

    fn json(&self) -> String {
        format!("[[{}],[{}]]", self.skips, self.values)
    }
}

fn told(value: &Option<Value>) -> Json {
    match value {
        None => Json::Null,
        Some(Value::Kind(kind)) => kind.index().into(),
        // A browser's numbers are floats.
        Some(Value::Int(n)) if n.unsigned_abs() < 1 << 53 => (*n).into(),
        Some(Value::Float(x)) if x.is_finite() => rounded(*x, 6).into(),
        Some(other) => clean(&other.to_string(), 24).into(),
    }
}
