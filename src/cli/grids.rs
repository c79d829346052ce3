//! The grid files of a job: its input, if that is one, and those that fill fields.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;

use super::args::{JobArgs, assignment};
use super::console::usage;
use super::job::Job;
use super::{files, new};
use crate::check::declared;
use crate::diagnostic::Result;
use crate::input::formats::{self, DecimalMark, FileFormat, ReadOptions, TableOptions};
use crate::input::{FirstGrid, GridFile, Input, Margin, Projection, nodata_kind};
use crate::program::{FieldId, Format, Op, Type, Value};

#[derive(clap::Args)]
#[command(next_help_heading = "Grid files")]
pub(super) struct GridArgs {
    /// Fill a field from a grid file
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    pub field: Vec<(String, String)>,
    /// Add a margin of the first kind around the grid
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub pad: u32,
    /// Whether a CSV's first row names the columns
    #[arg(long, value_enum)]
    header: Option<Answer>,
    /// Whether a CSV's first column names the rows
    #[arg(long, value_enum)]
    index: Option<Answer>,
    /// Whether a CSV's rows and columns that look like totals are to be left out
    #[arg(long, value_enum)]
    totals: Option<Answer>,
    /// Whether the empty rows and columns around a CSV are a margin, and not missing cells
    #[arg(long, value_enum)]
    margin: Option<Answer>,
    /// What starts a fraction in a CSV
    #[arg(long, value_enum)]
    decimal: Option<Decimal>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Answer {
    Yes,
    No,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

impl GridArgs {
    pub fn table(&self) -> TableOptions {
        TableOptions {
            has_header: self.header.map(|answer| answer == Answer::Yes),
            has_index: self.index.map(|answer| answer == Answer::Yes),
            has_totals: self.totals.map(|answer| answer == Answer::Yes),
            has_margin: self.margin.map(|answer| answer == Answer::Yes),
            decimal: self.decimal.map(|mark| match mark {
                Decimal::Point => DecimalMark::Point,
                Decimal::Comma => DecimalMark::Comma,
            }),
        }
    }
}

#[derive(Default)]
pub(super) struct Grids {
    /// The input, if it is a grid file.
    pub input: Option<GridFile>,
    fields: Vec<GridFile>,
    pub margin: Margin,
}

impl Grids {
    /// The input if it is a grid file, and the files that fill fields.
    pub fn files(&self) -> (Option<&GridFile>, &[GridFile]) {
        (self.input.as_ref(), &self.fields)
    }
}

impl Job {
    pub fn load_grids(&mut self, args: &JobArgs) -> Result<()> {
        let first = FirstGrid::of(&self.program);
        if args.grids.pad > 0 && first.is_none() {
            let message = "`--pad` adds to a grid that is read, and this file fills its own";
            return Err(usage(message, "give `fill grid` a larger size"));
        }
        let fields = args.grids.field.iter().map(|(_, path)| Path::new(path));
        let is_table =
            |path| matches!(files::format_of(path), Some(FileFormat::Csv | FileFormat::Tsv));
        if args.grids.table() != TableOptions::default()
            && !fields.chain(args.input.as_deref()).any(is_table)
        {
            let message = "`--header`, `--index`, `--totals`, `--margin` and `--decimal` are for tables, and none is read";
            return Err(usage(message, "a table is a file whose name ends in .csv or .tsv"));
        }
        self.grids.margin = Margin::new(&self.program, args.grids.pad);
        if let Some(path) = args.input.as_deref().filter(|path| files::format_of(path).is_some()) {
            let wants_chars = first.is_some_and(|grid| grid.format == Format::Chars);
            let grid =
                self.read_grid(path, wants_chars, nodata_kind(&self.program).is_some(), args)?;
            new::must_share_rule(&self.file, &self.program, &grid)?;
            self.grids.input = Some(grid);
        }
        for (name, path) in &args.grids.field {
            let fields = &self.program.fields;
            let index = declared("field", name, fields.iter().map(|field| &*field.name))?;
            let file =
                self.read_grid(Path::new(path), fields[index].ty == Type::Char, true, args)?;
            for other in self.grid_files() {
                file.must_have_size(other.size, &other.name)?;
                file.must_line_up_with(other)?;
            }
            let blank =
                if fields[index].ty == Type::Char { Value::Char(' ') } else { Value::Int(0) };
            let values = file.field_values(&fields[index])?;
            let values = self.grids.margin.filled_with(values, &blank, self.max_bytes())?;
            self.options.fields.push((FieldId::new(index), Arc::new(values)));
            self.grids.fields.push(file);
        }
        self.options.pixel_size = self.pixel_size().transpose();
        Ok(())
    }

    /// Only a program that asks for it needs square cells that are measured as lengths.
    fn pixel_size(&self) -> Result<Option<f64>> {
        let Some((_, node)) = self.program.graph.nodes().find(|(_, node)| node.op == Op::PixelSize)
        else {
            return Ok(None);
        };
        let projection = self.projection();
        let size = self.grid_files().find_map(|file| file.pixel_size(projection).transpose());
        size.transpose().map_err(|error| error.label(node.span, "used here"))
    }

    /// The one that the rasters of the run share.
    pub fn projection(&self) -> Option<&Projection> {
        self.grid_files().find_map(|file| file.header.projection.as_ref())
    }

    fn read_grid(
        &self,
        path: &Path,
        wants_chars: bool,
        takes_missing: bool,
        args: &JobArgs,
    ) -> Result<GridFile> {
        let (format, max_bytes) = (files::needed_format_of(path)?, self.max_bytes());
        let bytes = files::read_all(files::open(path)?, path, max_bytes)?;
        let is_alone = args.grids.field.is_empty() && args.grids.pad == 0;
        let takes_stretches = is_alone && FirstGrid::takes_stretches(&self.program);
        let table = args.grids.table();
        let options = ReadOptions { table, wants_chars, takes_missing, takes_stretches, max_bytes };
        let decode = |bytes| self.encoding.lossy_text(bytes);
        let mut grid = formats::read(format, &path.to_string_lossy(), bytes, &options, decode)?;
        if let Some(prj) = projection_of(path).filter(|_| format == FileFormat::Asc) {
            let bytes = files::read_all(files::open(&prj)?, &prj, max_bytes)?;
            grid.header.projection =
                Some(bytes).filter(|bytes| !bytes.trim_ascii().is_empty()).map(Projection::new);
        }
        Ok(grid)
    }

    /// The input if it is a grid file, then the files that fill fields.
    pub fn grid_files(&self) -> impl Iterator<Item = &GridFile> + Clone {
        self.grids.input.iter().chain(&self.grids.fields)
    }

    pub fn input<'a>(&'a self, text: impl Read + 'a) -> Input<'a> {
        let input =
            self.grids.input.as_ref().map_or_else(|| self.encoding.input(text), Input::file);
        input.with_margin(self.grids.margin).beside(&self.grids.fields)
    }
}

/// The file beside a raster that holds its map projection.
pub(super) fn projection_of(raster: &Path) -> Option<PathBuf> {
    ["prj", "PRJ", "Prj"]
        .into_iter()
        .map(|end| raster.with_extension(end))
        .find(|path| path.is_file())
}
