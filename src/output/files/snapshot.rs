//! Turns a per-cell expression into the values that a file will hold.

use crate::diagnostic::{Result, usage};
use crate::engine::Run;
use crate::grid::{Column, Pos, Width};
use crate::input::formats::FileFormat;
use crate::input::{GridFile, Header, Margin, Meaning};
use crate::output::gaps::with_gaps;
use crate::program::{Direction, Edges, NodeId, Op, Program, Type, Uses};

pub(crate) struct Snapshot {
    node: NodeId,
    ty: Type,
}

impl Snapshot {
    /// Refuses values that the format cannot hold. A kind or a direction is saved as its number.
    pub fn new(program: &Program, node: NodeId, format: FileFormat) -> Result<Self> {
        use FileFormat::{Asc, Csv, Npy, Tiff, Tsv};
        match (program.graph[node].ty, format) {
            (ty @ (Type::Truth | Type::Int | Type::Kind | Type::Direction), _)
            | (ty @ Type::Float, Csv | Tsv | Asc | Tiff | Npy)
            | (ty @ Type::Char, Csv | Tsv) => Ok(Self { node, ty }),
            _ => Err(usage(
                "the file's format cannot hold the values to be saved",
                "any grid file holds truths, integers and directions; .csv, .asc, .tif and .npy \
                 also hold floats, and .csv characters",
            )),
        }
    }

    /// Which number stands for what, if kinds or directions are saved.
    pub fn legend(&self, program: &Program) -> Option<String> {
        let mut entries: Vec<(i64, &str)> = match self.ty {
            Type::Kind => (0..32).zip(program.kinds.iter().map(|kind| &*kind.name)).collect(),
            Type::Direction => {
                let ways =
                    Direction::ALL.iter().filter(|way| program.is_3d || !way.crosses_layers());
                ways.map(|way| (way.d8_code(), way.name())).collect()
            }
            _ => return None,
        };
        entries.sort_unstable();
        let entries = entries.iter().map(|(number, name)| format!("{number} is {name}"));
        Some(entries.collect::<Vec<_>>().join(", "))
    }

    /// `inputs` are the grid files that the run read, around which it added `margin`.
    pub fn take<'a>(
        &self,
        run: &Run,
        inputs: impl Iterator<Item = &'a GridFile> + Clone,
        margin: Margin,
    ) -> Result<GridFile> {
        let sources = Sources { run, inputs, margin };
        let (raster, corner) = with_gaps(run, self.node, |pos| sources.lack(0, pos))?;
        let mut values = raster.values.unwrap_or(Column::U8(Vec::new()));
        if self.ty == Type::Direction {
            let code = |index| Direction::ALL[values.code(index) as usize].d8_code() as i16;
            values = Column::I16((0..values.len()).map(code).collect());
        }
        values.widen(if self.ty == Type::Float { Width::F64 } else { Width::U8 });
        let meaning = if self.ty == Type::Char { Meaning::Chars } else { Meaning::Numbers };
        let (missing, header) = (raster.missing, sources.header(corner, raster.size));
        Ok(GridFile { missing, header, ..GridFile::new("", raster.size, values, meaning) })
    }
}

/// The grid files that a run read.
pub(super) struct Sources<'r, I> {
    pub run: &'r Run<'r>,
    pub inputs: I,
    pub margin: Margin,
}

impl<'a, I: Iterator<Item = &'a GridFile> + Clone> Sources<'_, I> {
    /// A position of the run, counted from the files' first cell.
    fn in_files(&self, pos: Pos) -> Pos {
        let corner = self.run.world().grid.corner;
        [0, 1, 2].map(|axis| pos[axis] - corner[axis] - self.margin.0[axis] as i64)
    }

    /// Whether any file, after the first `skipped`, has no value at this position of the run.
    pub fn lack(&self, skipped: usize, pos: Pos) -> bool {
        let pos = self.in_files(pos);
        self.inputs.clone().skip(skipped).any(|file| {
            let index = (0..3).try_fold(0, |index, axis| {
                let at = usize::try_from(pos[axis]).ok().filter(|&at| at < file.size[axis])?;
                Some(index * file.size[axis] + at)
            });
            index.is_some_and(|index| file.is_missing(index))
        })
    }

    /// What the files said of themselves, for a grid whose first cell is the run's at `corner`.
    pub fn header(&self, corner: Pos, size: [usize; 3]) -> Header {
        let (program, [_, top, left]) = (self.run.program(), self.in_files(corner));
        let headers = || self.inputs.clone().map(|input| &input.header);
        let georeference = self.inputs.clone().find_map(|input| {
            let mut moved = input.header.georeference?;
            let rows_up = input.size[1] as i64 - top - size[1] as i64;
            moved.origin[0] += left as f64 * moved.cell_size[0];
            moved.origin[1] += rows_up as f64 * moved.cell_size[1];
            moved.top = moved.top.map(|y| y - top as f64 * moved.cell_size[1]);
            Some(moved)
        });
        let has_place = corner != [0; 3] || headers().any(|header| header.position.is_some());
        let is_endless = matches!(program.edges, Edges::Grow(_));
        Header {
            georeference,
            projection: headers().find_map(|header| header.projection.clone()),
            nodata: headers().find_map(|header| header.nodata),
            rule: headers().find_map(|header| header.rule.clone()),
            position: (is_endless && (has_place || sees_position(program)))
                .then_some([corner[1], corner[2]]),
            is_layered: program.is_3d,
            ..Header::default()
        }
    }
}

/// Whether a grid that lay elsewhere on an endless plane might give another result.
pub(super) fn sees_position(program: &Program) -> bool {
    let sees = |uses: Uses| uses.intersects(Uses::POSITION | Uses::DRAW);
    program.graph.nodes().any(|(_, node)| sees(node.uses) || matches!(node.op, Op::Cell(..)))
        || program.rules().any(|rule| rule.chance.is_some())
}
