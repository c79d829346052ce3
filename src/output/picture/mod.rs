//! Pictures of a grid: a PNG of one time, or a GIF of many.

mod canvas;
mod film;
mod palette;
mod still;

pub(crate) use canvas::Canvas;
pub(crate) use film::Film;
pub(crate) use palette::Palette;
pub(crate) use still::write_png;

use crate::diagnostic::{Result, Span, usage};
use crate::engine::Run;
use crate::engine::reference::{FAR_BLANK, Place};
use crate::grid::{Column, Pos};
use crate::input::GridFile;
use crate::program::{FieldId, NodeId, Op, Pattern, Program, Type, Value};

/// What a picture shows of each cell.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Motif {
    pub node: NodeId,
    pub ty: Type,
}

impl Motif {
    /// An expression, or else the kinds; in a file that has none, its first field.
    pub fn new(program: &mut Program, node: Option<NodeId>) -> Result<Motif> {
        let node = node.unwrap_or_else(|| {
            let field = program.fields.first().filter(|_| program.kinds[0].name.is_empty());
            let (op, ty) = field
                .map_or((Op::Kind, Type::Kind), |field| (Op::Field(FieldId::new(0)), field.ty));
            program.graph.add(op, ty, Span::default())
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
pub(crate) struct Cells {
    pub corner: Pos,
    pub size: [usize; 3],
    values: Column,
    ty: Type,
    /// One for each cell, or empty if none is missing.
    missing: Vec<bool>,
    /// What lies around the box on an endless grid.
    blank: Option<Value>,
}

impl Cells {
    pub fn of_run(run: &Run, motif: Motif) -> Result<Cells> {
        let (program, eval) = (run.program(), run.eval());
        let is_kind = program.graph[motif.node].op == Op::Kind;
        let (raster, corner) = run.raster(Some(motif.node).filter(|_| !is_kind))?;
        let kinds = raster.kinds.unwrap_or(Column::U8(Vec::new()));
        let nodata = program.kinds.iter().position(|kind| kind.pattern == [Pattern::NoData]);
        let missing = nodata.filter(|_| !is_kind).map_or(Vec::new(), |nodata| {
            (0..kinds.len()).map(|index| kinds.code(index) == nodata as i64).collect()
        });
        let blank = eval.world.is_endless().then(|| eval.value(motif.node, &Place::at(FAR_BLANK)));
        let (values, blank) = (raster.values.unwrap_or(kinds), blank.and_then(Result::ok));
        Ok(Cells { corner, size: raster.size, values, ty: motif.ty, missing, blank })
    }

    pub fn of_floats(grid: GridFile) -> Cells {
        let GridFile { size, values, missing, .. } = grid;
        Cells { corner: [0; 3], size, values, ty: Type::Float, missing, blank: None }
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
