//! Ranges as offsets.

use std::sync::Arc;

use super::World;
use super::cache::Cache;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Span};
use crate::grid::{Pos, as_size};
use crate::program::{Edges, INF, NodeId, Range, RangeId, Rays, Value};
use crate::stack::deep;

const MOST_OFFSETS: usize = 1 << 22;

pub(crate) fn length(offset: Pos) -> f64 {
    libm::sqrt(offset.iter().map(|&n| n as f64 * n as f64).sum())
}

/// A range that is not a region, with its constants worked out.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    /// A cell is in the range if it is in any part.
    pub parts: Vec<Part>,
    /// In reading order, if the parts are the same for every owner and test nothing.
    pub offsets: Option<Vec<Pos>>,
    /// The conditions on the whole range, innermost first.
    pub filters: Vec<NodeId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub cells: Cells,
    pub filters: Vec<NodeId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cells {
    Offsets(Vec<Pos>),
    /// The offsets for an owner in a row with an even index, and with an odd one.
    ByRow([Vec<Pos>; 2]),
    /// An endless ray has as many cells as it can ever meet, and stops at the first outside one.
    Ray {
        step: Pos,
        cells: i64,
        endless: bool,
        blockers: Vec<NodeId>,
    },
}

pub(crate) fn along(step: Pos, cells: i64) -> impl Iterator<Item = Pos> {
    (1..=cells).map(move |k| step.map(|n| n * k))
}

impl Part {
    /// Every offset that it may have, for any owner.
    pub fn offsets(&self) -> Vec<Pos> {
        match &self.cells {
            Cells::Offsets(offsets) => offsets.clone(),
            Cells::ByRow(offsets) => offsets.concat(),
            Cells::Ray { step, cells, .. } => along(*step, *cells).collect(),
        }
    }

    pub fn len(&self) -> usize {
        match &self.cells {
            Cells::Offsets(offsets) | Cells::ByRow([offsets, _]) => offsets.len(),
            Cells::Ray { cells, .. } => as_size(*cells),
        }
    }

    pub fn is_endless(&self) -> bool {
        matches!(self.cells, Cells::Ray { endless: true, .. })
    }

    fn is_fixed(&self) -> bool {
        self.filters.is_empty()
            && match &self.cells {
                Cells::Offsets(_) => true,
                Cells::ByRow(_) => false,
                Cells::Ray { endless, blockers, .. } => !endless && blockers.is_empty(),
            }
    }
}

impl Shape {
    /// How many cells it has at most.
    pub fn len(&self) -> usize {
        self.offsets.as_ref().map_or_else(|| self.parts.iter().map(Part::len).sum(), Vec::len)
    }

    /// Its filters and blockers.
    pub fn conditions(&self) -> impl Iterator<Item = NodeId> {
        let of_parts = self.parts.iter().flat_map(|part| {
            let blockers =
                if let Cells::Ray { blockers, .. } = &part.cells { &blockers[..] } else { &[] };
            part.filters.iter().chain(blockers)
        });
        of_parts.chain(&self.filters).copied()
    }

    /// How far it goes along each axis. An endless ray counts as one cell.
    pub fn extent(&self) -> Pos {
        let far_ends = self.parts.iter().flat_map(|part| match part.cells {
            Cells::Ray { step, cells, endless, .. } => {
                vec![step.map(|n| if endless { n } else { n * cells })]
            }
            _ => part.offsets(),
        });
        far_ends.fold([0; 3], |far, end| {
            std::array::from_fn(|axis| far[axis].max(end[axis].saturating_abs()))
        })
    }
}

/// Works out shapes, for whichever evaluator gives it the constants.
pub(crate) struct Resolver<'a, E> {
    pub world: &'a World<'a>,
    /// The statement being run, in which errors are underlined if they can be.
    pub statement: Span,
    pub constant: &'a dyn Fn(NodeId) -> Result<Value, E>,
    /// The shape of a range inside the one that is being worked out.
    pub inner: &'a dyn Fn(RangeId) -> Result<Arc<Shape>, E>,
}

impl<E: From<Box<Diagnostic>>> Resolver<'_, E> {
    pub fn shape(&self, id: RangeId, cache: &Cache<RangeId, Arc<Shape>>) -> Result<Arc<Shape>, E> {
        let range = &self.world.program.graph[id];
        let uses = range.uses & range.size_uses;
        cache.get(self.world, id, uses, || deep(|| self.resolve(id)).map(Arc::new))
    }

    fn position(&self, [layer, row, col]: [NodeId; 3]) -> Result<Pos, E> {
        let code = |node| (self.constant)(node).map(|value| value.code());
        Ok([code(layer)?, code(row)?, code(col)?])
    }

    fn resolve(&self, id: RangeId) -> Result<Shape, E> {
        let plain = |cells: Cells| Part { cells, filters: Vec::new() };
        let parts = match &self.world.program.graph[id].range {
            Range::Where(inner, condition) => {
                let mut shape = Shape::clone(&*(self.inner)(*inner)?);
                shape.filters.push(*condition);
                return Ok(shape);
            }
            Range::Union(a, b) => {
                let mut parts = self.parts(*a)?;
                let known: rustc_hash::FxHashSet<Part> = parts.iter().cloned().collect();
                parts.extend(self.parts(*b)?.into_iter().filter(|part| !known.contains(part)));
                parts
            }
            Range::Blocked(rays, blocker) => {
                let mut parts = self.parts(*rays)?;
                for part in &mut parts {
                    if let Cells::Ray { blockers, .. } = &mut part.cells {
                        blockers.push(*blocker);
                    }
                }
                parts
            }
            Range::Rays(rays, length) => {
                let length = self.radius(*length)?.code();
                self.steps(*rays).into_iter().map(|step| plain(self.ray(step, length))).collect()
            }
            Range::Hex { odd_rows_shifted } => vec![plain(self.hex(id, *odd_rows_shifted)?)],
            Range::Offsets(offsets) => {
                let offsets = offsets.iter().map(|&offset| self.position(offset));
                vec![plain(Cells::Offsets(offsets.collect::<Result<_, E>>()?))]
            }
            Range::Knight => {
                let leaps = (-2..=2).flat_map(|row| (-2..=2_i64).map(move |col| [0, row, col]));
                vec![plain(Cells::Offsets(
                    leaps.filter(|[_, row, col]| (row * col).abs() == 2).collect(),
                ))]
            }
            Range::Box(radius) => vec![plain(self.ball(id, *radius, |_, radius| radius)?)],
            Range::Diamond(radius) => {
                vec![plain(
                    self.ball(id, *radius, |[a, b], radius| radius - (a.abs() + b.abs()) as f64)?,
                )]
            }
            Range::Disc(radius) => vec![plain(self.ball(id, *radius, half_chord)?)],
            Range::Region { .. } => Vec::new(),
        };
        if parts
            .iter()
            .filter(|part| !part.is_endless())
            .fold(0, |sum: usize, part| sum.saturating_add(part.len()))
            > MOST_OFFSETS
        {
            return Err(self.too_many_offsets(id));
        }
        let offsets = parts.iter().all(Part::is_fixed).then(|| {
            let mut offsets: Vec<Pos> = parts.iter().flat_map(Part::offsets).collect();
            offsets.sort_unstable();
            offsets.dedup();
            offsets
        });
        Ok(Shape { parts, offsets, filters: Vec::new() })
    }

    /// The parts of a range, each with all the conditions that bear on it.
    fn parts(&self, id: RangeId) -> Result<Vec<Part>, E> {
        let shape = (self.inner)(id)?;
        let mut parts = shape.parts.clone();
        parts.iter_mut().for_each(|part| part.filters.extend(&shape.filters));
        Ok(parts)
    }

    fn radius(&self, id: NodeId) -> Result<Value, E> {
        let radius = (self.constant)(id)?;
        if radius.float() < 0.0 {
            let when = self.world.whereabouts(None);
            let message = format!("a radius cannot be negative, and this is {radius}, {when}");
            return Err(Diagnostic::new(codes::OUT_OF_RANGE, message)
                .label(self.world.program.graph.span_within(id, self.statement), "here")
                .help("check the value that it comes from; a radius of 0 takes in no cells")
                .into());
        }
        Ok(radius)
    }

    fn steps(&self, rays: Rays) -> Vec<Pos> {
        let layers = i64::from(self.world.program.is_3d);
        let all =
            (-layers..=layers).flat_map(|layer| (0..9).map(move |i| [layer, i / 3 - 1, i % 3 - 1]));
        let axes = |step: &Pos| step.iter().filter(|&&n| n != 0).count();
        match rays {
            Rays::One(direction) => vec![direction.offset()],
            Rays::Cross => all.filter(|step| axes(step) == 1).collect(),
            Rays::Star => all.filter(|step| axes(step) > 0).collect(),
        }
    }

    fn ray(&self, step: Pos, length: i64) -> Cells {
        let size = self.world.grid.size;
        let sides = (0..3).filter(|&axis| step[axis] != 0).map(|axis| size[axis] as i64);
        let across = sides.clone().min().unwrap_or(0);
        let (cells, endless) = match (self.world.program.edges, length) {
            (Edges::Nothing, _) => (length.min(across - 1), length >= across.max(2)),
            (Edges::Wrap, INF) => (sides.fold(1, least_common_multiple) - 1, true),
            (Edges::Kind(_), INF) => (across, true),
            _ => (length, false),
        };
        Cells::Ray { step, cells, endless, blockers: Vec::new() }
    }

    fn hex(&self, id: RangeId, odd_rows_shifted: bool) -> Result<Cells, E> {
        let (program, rows) = (self.world.program, self.world.grid.size[1]);
        if program.edges == Edges::Wrap && rows % 2 == 1 {
            return Err(Diagnostic::new(
                codes::OUT_OF_RANGE,
                format!("a hex grid that wraps needs an even number of rows, and this has {rows}"),
            )
            .label(program.graph[id].span, "the first and the last row would be shifted alike")
            .help("add a row, or drop `edges wrap`")
            .into());
        }
        Ok(Cells::ByRow([0, 1].map(|index| {
            let col = if ((index + program.origin) % 2 == 1) == odd_rows_shifted { 0 } else { -1 };
            [(-1, col), (-1, col + 1), (0, -1), (0, 1), (1, col), (1, col + 1)]
                .map(|(r, c)| [0, r, c])
                .to_vec()
        })))
    }

    /// A solid shape. `half_width` says how far it goes sideways at an offset in layers and rows.
    fn ball(
        &self,
        id: RangeId,
        radius: NodeId,
        half_width: fn([i64; 2], f64) -> f64,
    ) -> Result<Cells, E> {
        let (program, radius) = (self.world.program, self.radius(radius)?.float());
        let limit = |axis: usize| match program.edges {
            _ if axis == 0 && !program.is_3d => 0,
            Edges::Nothing => (radius as i64).min(self.world.grid.size[axis] as i64 - 1),
            _ => (radius as i64).min(MOST_OFFSETS as i64),
        };
        let lines = || {
            let lines = (-limit(0)..=limit(0))
                .flat_map(|layer| (-limit(1)..=limit(1)).map(move |row| [layer, row]));
            lines.map(|line| (line, (half_width(line, radius).floor() as i64).clamp(-1, limit(2))))
        };
        let mut count = 0;
        if limit(0).min(limit(1)) > 1 << 11
            || lines().any(|(_, cols)| {
                count += (2 * cols + 1).max(0) as usize;
                count > MOST_OFFSETS + 1
            })
        {
            return Err(self.too_many_offsets(id));
        }
        let offsets = lines()
            .flat_map(|([layer, row], cols)| (-cols..=cols).map(move |col| [layer, row, col]));
        Ok(Cells::Offsets(offsets.filter(|&offset| offset != [0; 3]).collect()))
    }

    fn too_many_offsets(&self, id: RangeId) -> E {
        Diagnostic::new(
            codes::TOO_LARGE,
            format!("this range is too large: the limit is {MOST_OFFSETS} cells"),
        )
        .label(self.world.program.graph[id].span, "here")
        .help("use a smaller radius, or leave the range out to cover the whole grid")
        .into()
    }
}

/// How many columns a disc takes in on each side of this line; negative if it misses the line.
fn half_chord([layers, rows]: [i64; 2], radius: f64) -> f64 {
    let guess = libm::sqrt((radius * radius - (layers * layers + rows * rows) as f64).max(0.0))
        .min(1e12) as i64;
    let within = (guess - 1..=guess + 1)
        .rev()
        .find(|&cols| cols >= 0 && length([layers, rows, cols]) <= radius);
    within.unwrap_or(-1) as f64
}

fn least_common_multiple(a: i64, b: i64) -> i64 {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    a / divisor * b
}
