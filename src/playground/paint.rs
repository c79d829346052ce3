//! The input's grid, to paint. The text stays the only copy of it: a stroke gives a new text.

use serde_json::{Value, json};

use super::Reply;
use super::job::{Compiled, Job};
use super::view::picture;
use crate::diagnostic::{self, quoted, usage};
use crate::input::{FirstGrid, KindFinder, Sketch};
use crate::library::Purpose;
use crate::output::picture::{CellBox, Look, Shot, Survey};
use crate::program::{self, Format, Pattern, Program, Type};

/// Past this a cell is too small to hit.
const MOST_CELLS: usize = 200 * 200;
/// The colour of a cell that is a mistake.
const WRONG: &str = "#d1242f";
/// The brushes that one range of values gives.
const MOST_OF_A_RANGE: usize = 10;

/// The grid as a figure whose cells about fill a pane of this width and height, and the brushes.
pub(super) fn sketch(job: Job, [width, height]: [usize; 2]) -> Reply {
    with_sketch(job, |program, sketch, brushes| {
        let cells = sketch.cells();
        let written = cells.iter().map(|&(word, kind)| match (word, kind) {
            ("", None) => ("?", 0),
            _ => (word, kind.unwrap_or(0)),
        });
        let boxed = CellBox::of_words(sketch.size, written);
        let [_, rows, cols] = sketch.size.map(|side| side.max(1));
        let scale = ((width - width / (2 * cols + 1)) / cols).min(height.saturating_sub(3) / rows);
        let look = Look { scale: Some(scale.clamp(2, 44) as u16), ..Look::default() };
        let figure = Survey::of(program, &boxed, &look).figure();
        let mut reply = picture(&figure, &figure.frame(&Shot::of(&boxed, String::new())));
        for (key, color) in [("colors", WRONG), ("inks", "#ffffff")] {
            reply["figure"][key].as_array_mut().into_iter().for_each(|all| all.push(color.into()));
        }
        let wrong = reply["figure"]["colors"].as_array().map_or(0, |all| all.len() - 1);
        for (nth, _) in cells.iter().enumerate().filter(|(_, cell)| cell.1.is_none()) {
            reply["frame"]["shades"].get_mut(nth).into_iter().for_each(|it| *it = wrong.into());
        }
        let brush = |(word, kind): &Brush| json!({ "word": word, "kind": program.kinds[*kind].name, "shade": kind });
        reply["brushes"] = brushes.iter().map(brush).collect();
        (reply["size"], reply["isResizable"]) = (json!(sketch.size), json!(sketch.is_resizable()));
        Ok(reply)
    })
}

pub(super) fn paint(job: Job, cells: &[usize], word: &str) -> Reply {
    with_sketch(job, |_, sketch, brushes| match sketch.kind_of(word) {
        Some(_) => Ok(sketch.painted(cells, word, blank(brushes)).into()),
        None => Err(usage(format!("no `cell` matches {}", quoted(word)), "choose another brush")),
    })
}

pub(super) fn resize(job: Job, rows: usize, cols: usize) -> Reply {
    with_sketch(job, |_, sketch, brushes| {
        match sketch.size[0].saturating_mul(rows).saturating_mul(cols) {
            0 => Err(usage("a grid needs a row and a column", "give sizes of 1 or more")),
            1..=MOST_CELLS => Ok(sketch.resized(rows, cols, blank(brushes)).into()),
            _ => Err(too_large()),
        }
    })
}

/// A cell's text, and the kind that it gives.
type Brush = (String, usize);

fn with_sketch(
    job: Job,
    work: impl FnOnce(&Program, &Sketch, &[Brush]) -> diagnostic::Result<Value>,
) -> Reply {
    let compiled = job.compiled(false)?;
    let program = compiled.rules.program();
    let done =
        sketch_of(&compiled).and_then(|sketch| work(program, &sketch, &brushes(program, &sketch)));
    done.map_err(|error| compiled.problems(&error))
}

/// A mistake in the grid, or after it, does not keep it from being painted.
fn sketch_of(compiled: &Compiled) -> diagnostic::Result<Sketch<'_>> {
    let program = compiled.rules.program();
    if FirstGrid::of(program).is_none() {
        let message = "these rules fill their grid, so the input has none to paint";
        return Err(usage(message, "to paint one, write `read grid` for `fill grid`"));
    }
    let mut cases = compiled.cases(&compiled.rules)?.meant_to(Purpose::Read);
    for _ in 1..compiled.job.case {
        if cases.set_up_next()?.is_none() {
            break;
        }
    }
    cases.stage(0).input().take_last_grid();
    let read = cases.set_up_next();
    let Some(grid) = cases.stage(0).input().take_last_grid() else {
        read?;
        return Err(usage("this case has no grid to paint", "add one to the text"));
    };
    Sketch::new(program, compiled.input(), &grid, MOST_CELLS).ok_or_else(too_large)
}

fn too_large() -> Box<diagnostic::Diagnostic> {
    usage(format!("a grid to paint has at most {MOST_CELLS} cells"), "edit a larger one as text")
}

/// The values that the patterns spell out, and the first few of each range.
fn brushes(program: &Program, sketch: &Sketch) -> Vec<Brush> {
    let is_chars = FirstGrid::of(program).is_some_and(|grid| grid.format == Format::Chars);
    let spelled = |code| {
        program::Value::from_code(code, if is_chars { Type::Char } else { Type::Int }).to_string()
    };
    let finder = KindFinder::new(program);
    let values = |pattern: &Pattern| -> Vec<String> {
        match pattern {
            Pattern::NoData => Vec::new(),
            Pattern::Any | Pattern::Between(None, None) if is_chars => {
                let free = ".#o".chars().filter(|&c| !finder.names(c)).map(String::from);
                free.take(if program.kinds.len() == 1 { 2 } else { 1 }).collect()
            }
            Pattern::Any | Pattern::Between(None, None) => (0..10).map(spelled).collect(),
            Pattern::Between(Some(low), high) if !matches!(low, program::Value::Float(_)) => {
                let high = high.as_ref().map_or(i64::MAX, |high| match high {
                    program::Value::Float(x) => x.floor() as i64,
                    whole => whole.code(),
                });
                (low.code()..=high).take(MOST_OF_A_RANGE).map(spelled).collect()
            }
            Pattern::Between(low, high) => {
                low.iter().chain(high).map(ToString::to_string).collect()
            }
        }
    };
    let mut brushes = Vec::new();
    for (kind, declared) in program.kinds.iter().enumerate() {
        for word in declared.pattern.iter().flat_map(values) {
            let brush = (word, kind);
            if sketch.kind_of(&brush.0) == Some(kind) && !brushes.contains(&brush) {
                brushes.push(brush);
            }
        }
    }
    brushes
}

/// What a new cell holds: a dot or a zero, which are open ground by custom, or else the first value.
fn blank(brushes: &[Brush]) -> &str {
    let usual = [".", "0"].into_iter().find(|usual| brushes.iter().any(|brush| brush.0 == *usual));
    usual.or(brushes.first().map(|brush| &*brush.0)).unwrap_or("0")
}
