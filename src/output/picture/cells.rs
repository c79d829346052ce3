//! The values that a picture is drawn from.

use super::Motif;
use super::labels::MOST_LABELS;
use crate::diagnostic::codes::input::CANNOT_WRITE;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Run;
use crate::eval::FAR_BLANK;
use crate::grid::{Column, Pos, minus, plane_of};
use crate::input::GridFile;
use crate::output::gaps::{position, with_gaps};
use crate::program::{Edges, Face, KindId, Op, Program, Type, Value};

/// The values of a box of cells, at one time.
pub(crate) struct CellBox {
    pub corner: Pos,
    pub size: [usize; 3],
    values: Column,
    ty: Type,
    /// One for each cell, or empty if none is missing.
    missing: Vec<bool>,
    /// The kinds under the values, if the file names any.
    kinds: Option<Column>,
    /// For each cell of a small grid, its value if its kind is shown by a field. Else it is empty.
    faces: Vec<Option<Value>>,
    /// The value and the kind of what lies around the box on an endless grid.
    pub(super) blank: Option<(Value, KindId)>,
    /// The grid has values that its kinds do not give.
    pub has_hidden_values: bool,
}

/// What a picture knows of one cell.
pub(super) struct Cell<'a> {
    pub value: Option<Value>,
    cells: &'a CellBox,
    /// `None` outside the box.
    index: Option<usize>,
}

impl CellBox {
    pub fn of_run(run: &Run, motif: Motif) -> Result<CellBox> {
        let (program, world) = (run.program(), run.world());
        let (raster, corner) = match program.graph[motif.node].op {
            Op::Kind => run.raster(None)?,
            // To copy a field with gaps is far faster than to evaluate it.
            Op::Field(field) if let Some(mask) = world.grid.mask_of(field) => {
                let (mut raster, corner) = run.raster(None)?;
                let [values, mask] =
                    [plane_of(field), mask].map(|plane| world.grid.cut(plane, corner, raster.size));
                raster.missing = (0..mask.len()).map(|index| mask.code(index) != 0).collect();
                raster.values = Some(values);
                (raster, corner)
            }
            _ => with_gaps(run, motif.node, |_| false)?,
        };
        let (size, kinds) = (raster.size, raster.kinds.unwrap_or(Column::U8(Vec::new())));
        let face = |index: usize| match program.kinds[kinds.code(index) as usize].face {
            Some(Face::Field(field)) => {
                let (cell, ty) = (position(index, corner, size), program.fields[field.index()].ty);
                (!world.grid.is_missing(field, cell))
                    .then(|| world.grid.get(plane_of(field), cell, ty))
            }
            _ => None,
        };
        let labelled = if kinds.len() <= MOST_LABELS { kinds.len() } else { 0 };
        let faces = (0..labelled).map(face).collect();
        let blank = match program.edges {
            Edges::Grow(kind) => {
                run.value_at(motif.node, FAR_BLANK).ok().flatten().map(|value| (value, kind))
            }
            _ => None,
        };
        let (values, kinds) = match raster.values {
            Some(values) => (values, Some(kinds).filter(|_| !program.kinds[0].name.is_empty())),
            None => (kinds, None),
        };
        let (ty, missing) = (motif.ty, raster.missing);
        let has_hidden_values = false;
        Ok(CellBox { corner, size, values, ty, missing, kinds, faces, blank, has_hidden_values })
    }

    pub fn of_floats(grid: GridFile) -> CellBox {
        let GridFile { size, values, missing, .. } = grid;
        CellBox {
            corner: [0; 3],
            size,
            values,
            ty: Type::Float,
            missing,
            kinds: None,
            faces: Vec::new(),
            blank: None,
            has_hidden_values: false,
        }
    }

    /// A grid as an input writes it: each cell's text, and the number of its kind.
    #[cfg(feature = "playground")]
    pub fn of_words<'w>(
        size: [usize; 3],
        cells: impl Iterator<Item = (&'w str, usize)>,
    ) -> CellBox {
        let (mut values, mut faces) = (Column::of(Type::Kind), Vec::new());
        for (word, kind) in cells {
            values.push(&Value::Kind(KindId::new(kind)));
            faces.push(Some(Value::Text(word.to_owned().into())));
        }
        let grid = GridFile::new("", size, values, crate::input::Meaning::States);
        CellBox { ty: Type::Kind, faces, ..CellBox::of_floats(grid) }
    }

    pub(super) fn ty(&self) -> Type {
        self.ty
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

    /// Whether the two are sure to have the same values in the row of this cell.
    pub(super) fn has_row_of(&self, other: &CellBox, [layer, row, _]: Pos) -> bool {
        let form =
            |cells: &CellBox| (cells.corner, cells.size, cells.values.width(), cells.missing.len());
        if form(self) != form(other) || self.blank != other.blank {
            return false;
        }
        self.at([layer, row, self.corner[2]]).index.is_none_or(|start| {
            let row = start..start + self.size[2];
            self.values.agrees(&other.values, row.clone())
                && self.missing.get(row.clone()) == other.missing.get(row)
        })
    }

    /// The cells in reading order, without the blank around them.
    pub(super) fn iter(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.values.len()).map(|index| self.cell(Some(index)))
    }

    #[inline]
    pub(super) fn at(&self, cell: Pos) -> Cell<'_> {
        let [layer, row, col] = minus(cell, self.corner).map(|n| n as u64);
        let [layers, rows, cols] = self.size.map(|side| side as u64);
        let is_inside = layer < layers && row < rows && col < cols;
        self.cell(is_inside.then(|| ((layer * rows + row) * cols + col) as usize))
    }

    /// `None` gives the blank.
    #[inline]
    pub(super) fn cell(&self, index: Option<usize>) -> Cell<'_> {
        let value = match index {
            Some(index) if self.missing.get(index) == Some(&true) => None,
            Some(index) => Some(self.values.get(index, self.ty)),
            None => self.blank.as_ref().map(|blank| blank.0.clone()),
        };
        Cell { value, cells: self, index }
    }
}

impl Cell<'_> {
    /// The kind under its value, if the file names any.
    #[inline]
    pub fn kind(&self) -> Option<KindId> {
        let kinds = self.cells.kinds.as_ref()?;
        match self.index {
            Some(index) => Some(KindId::new(kinds.code(index) as usize)),
            None => self.cells.blank.as_ref().map(|blank| blank.1),
        }
    }

    /// Its value of the field that its kind is shown by.
    pub fn face(&self) -> Option<&Value> {
        self.cells.faces.get(self.index?)?.as_ref()
    }
}
