//! A small picture of a range's cells. It is drawn without an input, so radii must be in the file.

use rustc_hash::FxHashMap;

use crate::program::{NodeId, Op, Program, Range, RangeId, Rays};
use crate::stack::deep;

/// How far from the owner a picture reaches at most.
const REACH: i64 = 6;

/// In rising order, so that a union takes the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Out,
    /// A condition decides.
    Perhaps,
    In,
}

struct Painter<'p> {
    program: &'p Program,
    /// Named ranges may be shared, so each is asked about an offset once.
    known: FxHashMap<(RangeId, i64, i64), Mark>,
}

/// As Markdown.
pub(super) fn picture(program: &Program, range: RangeId) -> Option<String> {
    let mut painter = Painter { program, known: FxHashMap::default() };
    // One ring more than is drawn shows whether the range goes on.
    let (side, mut extent) = (-REACH - 1..=REACH + 1, 1);
    for (row, col) in side.clone().flat_map(|row| side.clone().map(move |col| (row, col))) {
        if painter.mark(range, row, col)? != Mark::Out {
            extent = extent.max(row.abs().max(col.abs()));
        }
    }
    let side = -extent.min(REACH)..=extent.min(REACH);
    let mut sign = |row, col| match painter.mark(range, row, col) {
        Some(Mark::Out) if (row, col) == (0, 0) => "o",
        _ if (row, col) == (0, 0) => "@",
        Some(Mark::In) => "#",
        Some(Mark::Perhaps) => "?",
        _ => ".",
    };
    let line = |row| side.clone().map(|col| sign(row, col)).collect::<Vec<_>>().join(" ") + "\n";
    let drawn: String = side.clone().map(line).collect();
    let notes = [
        (drawn.contains('o'), "`o` is the owner"),
        (drawn.contains('@'), "`@` is the owner, which is in the range"),
        (drawn.contains('?'), "at `?` a condition decides"),
        (extent > REACH, "the range goes on past the picture"),
        (program.is_3d, "only the owner's layer is shown"),
    ];
    let notes: Vec<&str> =
        notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).collect();
    Some(format!("```text\n{drawn}```\n\n{}.", notes.join("; ")))
}

impl Painter<'_> {
    fn number(&self, id: NodeId) -> Option<f64> {
        match &self.program.graph[id].op {
            Op::Literal(value) => Some(value.float()),
            Op::Param(param) => Some(self.program.params[param.index()].default.float()),
            _ => None,
        }
    }

    fn mark(&mut self, id: RangeId, row: i64, col: i64) -> Option<Mark> {
        if let Some(&mark) = self.known.get(&(id, row, col)) {
            return Some(mark);
        }
        let program = self.program;
        let mut inner = |id| deep(|| self.mark(id, row, col));
        let mark = match program.graph[id].range {
            Range::Union(a, b) => inner(a)?.max(inner(b)?),
            Range::Blocked(rays, _) if row.abs().max(col.abs()) == 1 => inner(rays)?,
            Range::Blocked(range, _) | Range::Where(range, _) => inner(range)?.min(Mark::Perhaps),
            ref plain if self.holds(plain, row, col)? => Mark::In,
            _ => Mark::Out,
        };
        self.known.insert((id, row, col), mark);
        Some(mark)
    }

    fn holds(&self, range: &Range, row: i64, col: i64) -> Option<bool> {
        let (far, sum) = (row.abs().max(col.abs()), row.abs() + col.abs());
        let within = |radius, length: f64| Some(length <= self.number(radius)? && far > 0);
        Some(match *range {
            Range::Rays(rays, radius) => {
                let is_on_ray = match rays {
                    Rays::Cross => sum == far,
                    Rays::Star => sum == far || sum == 2 * far,
                    Rays::One(direction) => {
                        direction.offset().map(|step| step * far) == [0, row, col]
                    }
                };
                within(radius, far as f64)? && is_on_ray
            }
            Range::Box(radius) => within(radius, far as f64)?,
            Range::Diamond(radius) => within(radius, sum as f64)?,
            Range::Disc(radius) => within(radius, ((row * row + col * col) as f64).sqrt())?,
            Range::Knight => (row * col).abs() == 2,
            Range::Offsets(ref offsets) => offsets.iter().try_fold(false, |found, offset| {
                let [a, b, c] = offset.map(|id| self.number(id));
                Some(found | ([a?, b?, c?] == [0.0, row as f64, col as f64]))
            })?,
            // The cells of `hex` depend on the row, and those of a region on the grid.
            _ => return None,
        })
    }
}
