//! Pictures of a grid: a PNG of one time, or a GIF of many.

mod canvas;
mod film;
mod palette;
mod still;

pub(crate) use canvas::Canvas;
pub(crate) use film::Film;
pub(crate) use palette::Palette;
pub(crate) use still::write_png;

use super::Readouts;
use super::gaps::with_gaps;
use crate::diagnostic::codes::input::CANNOT_WRITE;
use crate::diagnostic::{Diagnostic, Result, usage};
use crate::engine::Run;
use crate::eval::FAR_BLANK;
use crate::grid::{Column, Pos};
use crate::input::{FirstGrid, GridFile};
use crate::program::{FieldId, NodeId, Op, Program, Type, Value};

/// What a picture shows of each cell.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Motif {
    pub node: NodeId,
    pub ty: Type,
}

impl Motif {
    /// An expression, or else the kinds; in a file that has none, its `as` field or its first.
    pub fn new(program: &Program, readouts: &Readouts, node: Option<NodeId>) -> Result<Motif> {
        let node = node.unwrap_or_else(|| {
            let id = FirstGrid::of(program).and_then(|grid| grid.field).unwrap_or(FieldId::new(0));
            let field =
                readouts.fields.get(id.index()).filter(|_| program.kinds[0].name.is_empty());
            field.copied().unwrap_or(readouts.kind)
        });
        match program.graph[node].ty {
            Type::Text | Type::List(_) => Err(usage(
                "text and lists cannot be drawn",
                "give a number, a truth, a char or a direction for each cell",
            )),
            ty => Ok(Motif { node, ty }),
        }
    }
}

/// The values of a box of cells, at one time.
pub(crate) struct CellBox {
    pub corner: Pos,
    pub size: [usize; 3],
    values: Column,
    ty: Type,
    /// One for each cell, or empty if none is missing.
    missing: Vec<bool>,
    /// What lies around the box on an endless grid.
    blank: Option<Value>,
    /// The grid has values that its kinds do not give.
    pub has_hidden_values: bool,
}

impl CellBox {
    pub fn of_run(run: &Run, motif: Motif) -> Result<CellBox> {
        let program = run.program();
        let is_kind = program.graph[motif.node].op == Op::Kind;
        let (raster, corner) =
            if is_kind { run.raster(None)? } else { with_gaps(run, motif.node, |_| false)? };
        let (kinds, missing) = (raster.kinds.unwrap_or(Column::U8(Vec::new())), raster.missing);
        let blank = run.world().is_endless().then(|| run.value_at(motif.node, FAR_BLANK));
        let (values, blank) = (raster.values.unwrap_or(kinds), blank.and_then(|value| value.ok()?));
        Ok(CellBox {
            corner,
            size: raster.size,
            values,
            ty: motif.ty,
            missing,
            blank,
            has_hidden_values: false,
        })
    }

    pub fn of_floats(grid: GridFile) -> CellBox {
        let GridFile { size, values, missing, .. } = grid;
        CellBox {
            corner: [0; 3],
            size,
            values,
            ty: Type::Float,
            missing,
            blank: None,
            has_hidden_values: false,
        }
    }

    /// Refuses a picture of kinds in which one could be taken for another.
    pub fn must_tell_kinds_apart(&self, name: &str, program: &Program) -> Result<()> {
        let colors = program.kind_colors();
        let mut is_shown = vec![false; colors.len()];
        (0..self.values.len()).for_each(|index| is_shown[self.values.code(index) as usize] = true);
        let twin = |kind: usize| {
            (0..colors.len()).find(|&other| other != kind && colors[other] == colors[kind])
        };
        let mut shown = (0..colors.len()).filter(|&kind| is_shown[kind]);
        let Some(pair) = shown.find_map(|kind| Some([kind, twin(kind)?])) else { return Ok(()) };
        let [this, that] = pair.map(|kind| &program.kinds[kind].name);
        let message = format!(
            "{name} would not read back as this grid: `{this}` and `{that}` have one colour"
        );
        Err(Diagnostic::new(CANNOT_WRITE, message)
            .help("give each a `color` of its own; for a picture only to look at, write `--save kind=FILE.png`"))
    }

    /// Makes room in a palette for every value here.
    pub fn widen(&self, palette: &mut Palette) {
        if self.ty != Type::Kind {
            let values = (0..self.values.len()).filter_map(|index| self.value(index));
            self.blank.clone().into_iter().chain(values).for_each(|value| palette.admit(&value));
        }
    }

    pub fn palette(&self, program: &Program) -> Palette {
        let mut palette = Palette::new(program, self.ty);
        self.widen(&mut palette);
        palette
    }

    #[inline]
    fn value(&self, index: usize) -> Option<Value> {
        (self.missing.get(index) != Some(&true)).then(|| self.values.get(index, self.ty))
    }

    /// The value at an offset from the corner.
    #[inline]
    fn get(&self, offset: Pos) -> Option<Value> {
        let ([layer, row, col], [layers, rows, cols]) = (offset.map(|n| n as usize), self.size);
        if layer < layers && row < rows && col < cols {
            self.value((layer * rows + row) * cols + col)
        } else {
            self.blank.clone()
        }
    }
}
