//! Turns a run's grid into the values that a file will hold.

use crate::diagnostic::codes::input::BAD_USAGE;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::engine::Run;
use crate::grid::{Column, Pos, Width};
use crate::input::formats::FileFormat;
use crate::input::{
    FirstGrid, GridFile, Header, Margin, Meaning, first_value, has_stretches, nodata_kind,
};
use crate::program::{Face, Format, Kind, NodeId, Op, Pattern, Program, Type, Value};

/// What is saved for a cell of some kind.
#[derive(Clone, PartialEq)]
enum Saved {
    Fixed(Value),
    /// What the snapshot's node gives there.
    Computed,
}

pub(crate) struct Snapshot {
    node: Option<NodeId>,
    /// One for each kind.
    saved: Vec<Saved>,
    meaning: Meaning,
    ty: Type,
    /// The kinds are saved by number, although the input's numbers meant something else.
    needs_legend: bool,
    /// An endless plane goes into an RLE without its blank cells ever being laid out.
    as_stretches: bool,
}

impl Snapshot {
    /// Of a per-cell expression, or else of the kinds.
    pub fn new(program: &mut Program, node: Option<NodeId>, format: FileFormat) -> Result<Self> {
        let as_stretches = format == FileFormat::Rle && has_stretches(program);
        let is_table = matches!(format, FileFormat::Csv | FileFormat::Tsv);
        let is_pattern = matches!(format, FileFormat::Rle | FileFormat::Cells);
        let is_grey = format == FileFormat::Png;
        let first = FirstGrid::of(program);
        let field = first.and_then(|grid| grid.field).map(|field| {
            program.graph.add(Op::Field(field), program.fields[field.index()].ty, Span::default())
        });
        let node = node.filter(|&node| program.graph[node].ty != Type::Kind);
        if let Some(node) = node.or(field.filter(|_| program.kinds[0].name.is_empty())) {
            let (ty, meaning) = match program.graph[node].ty {
                Type::Truth | Type::Int => (Type::Int, Meaning::Numbers),
                Type::Float if !is_pattern && !is_grey => (Type::Float, Meaning::Numbers),
                Type::Char if is_table => (Type::Char, Meaning::Chars),
                _ => {
                    let message = "the file's format cannot hold the values to be saved";
                    return Err(Diagnostic::new(BAD_USAGE, message).help(
                        "any grid file holds truths and integers; .csv, .asc and .npy also \
                         hold floats, and .csv characters",
                    ));
                }
            };
            let saved = vec![Saved::Computed; program.kinds.len()];
            return Ok(Self {
                node: Some(node),
                saved,
                meaning,
                ty,
                needs_legend: false,
                as_stretches: false,
            });
        }

        let format = first.map_or(Format::Chars, |grid| grid.format);
        let ty = match format {
            Format::Chars if is_table => Type::Char,
            Format::Floats if !is_grey => Type::Float,
            _ => Type::Int,
        };
        let field = field.filter(|&field| program.graph[field].ty == ty);
        let spelt = program.kinds.iter().map(|kind| as_read(kind, ty, field.is_some()));
        Ok(match spelt.collect::<Option<Vec<_>>>().filter(|_| !is_pattern) {
            Some(saved) => Self {
                node: field.filter(|_| saved.contains(&Saved::Computed)),
                meaning: if ty == Type::Char { Meaning::Chars } else { Meaning::Numbers },
                saved,
                ty,
                needs_legend: false,
                as_stretches: false,
            },
            None => Self {
                node: None,
                saved: (0..program.kinds.len() as i64).map(Value::Int).map(Saved::Fixed).collect(),
                meaning: Meaning::States,
                ty: Type::Int,
                needs_legend: !is_pattern && format != Format::Chars,
                as_stretches,
            },
        })
    }

    /// Which number stands for which kind, where that could be mistaken.
    pub fn legend(&self, program: &Program) -> Option<String> {
        let kinds = program.kinds.iter().enumerate().filter(|(_, kind)| !is_only_nodata(kind));
        let entries = kinds.take(32).map(|(number, kind)| format!("{number} is {}", kind.name));
        self.needs_legend.then(|| entries.collect::<Vec<_>>().join(", "))
    }

    /// `inputs` are the grid files that the run read, around which it added `margin`.
    pub fn take<'a>(
        &self,
        run: &Run,
        inputs: impl Iterator<Item = &'a GridFile> + Clone,
        margin: Margin,
    ) -> Result<GridFile> {
        if self.as_stretches {
            let (size, stretches) = run.eval().world.grid.stretches();
            let header = header(inputs, [0; 3], size);
            return Ok(GridFile { header, ..GridFile::of_stretches("", size, stretches) });
        }
        let (raster, corner) = run.raster(self.node)?;
        let (size, program) = (raster.size, run.program());
        let corner: Pos = [0, 1, 2].map(|axis| corner[axis] - margin.0[axis] as i64);
        let kinds = raster.kinds.unwrap_or(Column::U8(Vec::new()));
        let width = if self.ty == Type::Float { Width::F64 } else { Width::U8 };
        let mut values = raster.values.unwrap_or_else(|| Column::zeros(width, kinds.len()));
        values.widen(width);
        if self.saved.iter().any(|saved| *saved != Saved::Computed) {
            for index in 0..kinds.len() {
                if let Saved::Fixed(value) = &self.saved[kinds.code(index) as usize] {
                    values.set(index, value);
                }
            }
        }

        let mut grid = GridFile::new("", size, values, self.meaning);
        if let Some(kind) = nodata_kind(program) {
            let is_always = is_only_nodata(&program.kinds[kind]);
            let was_missing = |index: usize| {
                let offset =
                    [index / size[2] / size[1], index / size[2] % size[1], index % size[2]];
                let pos = [0, 1, 2].map(|axis| corner[axis] + offset[axis] as i64);
                inputs
                    .clone()
                    .any(|input| index_in(input, pos).is_some_and(|i| input.is_missing(i)))
            };
            let is_missing = |i| kinds.code(i) == kind as i64 && (is_always || was_missing(i));
            grid.missing = (0..kinds.len()).map(is_missing).collect();
        }
        grid.header = header(inputs, corner, size);
        Ok(grid)
    }
}

fn is_only_nodata(kind: &Kind) -> bool {
    kind.pattern == [Pattern::NoData]
}

/// The value that would be read as this kind; among characters, else its glyph.
fn as_read(kind: &Kind, ty: Type, has_field: bool) -> Option<Saved> {
    let is_one_value = matches!(&kind.pattern[..], [Pattern::Between(low, high)] if low == high);
    let value = match (first_value(kind), &kind.face) {
        _ if is_only_nodata(kind) => Value::Int(0),
        _ if has_field && !is_one_value && !kind.pattern.is_empty() => {
            return Some(Saved::Computed);
        }
        (Some(Value::Char(c)), _) if ty != Type::Char => Value::Int(c.to_digit(10)?.into()),
        (Some(Value::Float(_)), _) if ty != Type::Float => return None,
        (Some(value), _) => value.clone(),
        (None, Some(Face::Fixed(glyph @ Value::Char(_)))) if ty == Type::Char => glyph.clone(),
        (None, _) => return None,
    };
    Some(Saved::Fixed(value))
}

fn index_in(file: &GridFile, pos: Pos) -> Option<usize> {
    (0..3).try_fold(0, |index, axis| {
        let at = usize::try_from(pos[axis]).ok().filter(|&at| at < file.size[axis])?;
        Some(index * file.size[axis] + at)
    })
}

/// What the inputs said of themselves, for a grid whose first cell is their cell at `corner`.
fn header<'a>(
    mut inputs: impl Iterator<Item = &'a GridFile> + Clone,
    corner: Pos,
    size: [usize; 3],
) -> Header {
    let georeference = inputs.clone().find_map(|input| {
        let mut moved = input.header.georeference?;
        let rows_up = input.size[1] as i64 - corner[1] - size[1] as i64;
        moved.origin[0] += corner[2] as f64 * moved.cell_size[0];
        moved.origin[1] += rows_up as f64 * moved.cell_size[1];
        Some(moved)
    });
    let projection = inputs.clone().find_map(|input| input.header.projection.clone());
    let nodata = inputs.clone().find_map(|input| input.header.nodata);
    let rule = inputs.find_map(|input| input.header.rule.clone());
    Header { georeference, projection, nodata, rule, position: None }
}
