//! The grid files of a job: its input, if that is one, and those that fill fields.

mod write;

use std::path::{Path, PathBuf};

use super::args::JobArgs;
use super::console::usage;
use super::rule_file::RuleFile;
use super::{files, new};
use crate::check::declared;
use crate::diagnostic::Result;
use crate::input::formats::{self, FileFormat, ReadOptions, Sidecar, TableOptions};
use crate::input::{FirstGrid, GridFile, Margin, Projection, nodata_kind};
use crate::library::Options;
use crate::program::{FieldId, Format, Op, Program, Type, Value};
pub(super) use write::{remove_sidecar, writable_format, write_grid};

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

    /// Reads the files, and puts into `options` what they give to fields and to `pixel_size`.
    pub fn load(
        args: &JobArgs,
        rules: &RuleFile,
        program: &Program,
        options: &mut Options,
    ) -> Result<Grids> {
        let max_bytes = options.max_bytes();
        let read = |path, wants_chars, takes_missing| {
            read_grid(path, wants_chars, takes_missing, args, program, max_bytes)
        };
        let first = FirstGrid::of(program);
        if args.grids.pad > 0 && first.is_none() {
            let message = "`--pad` adds to a grid that is read, and this file fills its own";
            return Err(usage(message, "give `fill grid` a larger size"));
        }
        let fields = args.grids.field.iter().map(|(_, path)| Path::new(path));
        let is_table =
            |path| matches!(files::format_of(path), Some(FileFormat::Csv | FileFormat::Tsv));
        let said = args.grids.table_options();
        let for_cells = TableOptions {
            has_header: said.has_header,
            has_margin: said.has_margin,
            ..TableOptions::default()
        };
        if said != TableOptions::default() && !fields.chain(args.input.as_deref()).any(is_table) {
            if args.grids.table.is_empty() {
                let message = "`--header`, `--index`, `--totals`, `--margin` and `--decimal` are for tables, and none is read";
                return Err(usage(message, "a table is a file whose name ends in .csv or .tsv"));
            } else if for_cells != TableOptions::default() {
                let message =
                    "`--header` and `--margin` are for a table of cells, and none is read";
                return Err(usage(message, "drop it: `--table` finds the header by its names"));
            }
        }
        let mut grids = Grids { margin: Margin::new(program, args.grids.pad), ..Grids::default() };
        if let Some(path) = args.input.as_deref().filter(|path| files::format_of(path).is_some()) {
            let wants_chars = first.is_some_and(|grid| grid.format == Format::Chars);
            let grid = read(path, wants_chars, nodata_kind(program).is_some())?;
            new::must_share_rule(rules, program, &grid)?;
            grids.input = Some(grid);
        }
        for (name, path) in &args.grids.field {
            let fields = &program.fields;
            let index = declared("field", name, fields.iter().map(|field| &*field.name))?;
            let file = read(Path::new(path), fields[index].ty == Type::Char, true)?;
            for other in grids.iter() {
                file.must_have_size(other.size, &other.name)?;
                file.must_line_up_with(other)?;
            }
            let blank =
                if fields[index].ty == Type::Char { Value::Char(' ') } else { Value::Int(0) };
            let values = file.field_values(&fields[index])?;
            let values = grids.margin.filled_with(values, &blank, max_bytes)?;
            options.set_field(FieldId::new(index), values);
            grids.fields.push(file);
        }
        options.set_pixel_size(grids.pixel_size(program).transpose());
        Ok(grids)
    }

    /// Only a program that asks for it needs square cells that are measured as lengths.
    fn pixel_size(&self, program: &Program) -> Result<Option<f64>> {
        let Some((_, node)) = program.graph.nodes().find(|(_, node)| node.op == Op::PixelSize)
        else {
            return Ok(None);
        };
        let projection = self.projection();
        let size = self.iter().find_map(|file| file.pixel_size(projection).transpose());
        size.transpose().map_err(|error| error.label(node.span, "used here"))
    }

    /// The one that the rasters of the run share.
    pub fn projection(&self) -> Option<&Projection> {
        self.iter().find_map(|file| file.header.projection.as_ref())
    }

    /// The input if it is a grid file, then the files that fill fields.
    pub fn iter(&self) -> impl Iterator<Item = &GridFile> + Clone {
        self.input.iter().chain(&self.fields)
    }
}

fn read_grid(
    path: &Path,
    wants_chars: bool,
    takes_missing: bool,
    args: &JobArgs,
    program: &Program,
    max_bytes: u64,
) -> Result<GridFile> {
    let format = files::needed_format_of(path)?;
    let bytes = files::read_all(files::open(path)?, path, max_bytes)?;
    let is_alone = args.grids.field.is_empty() && args.grids.pad == 0;
    let takes_stretches = is_alone && FirstGrid::takes_stretches(program);
    let table = args.grids.table_options();
    let options = ReadOptions { table, wants_chars, takes_missing, takes_stretches, max_bytes };
    let decode = |bytes| args.engine.text.lossy_text(bytes);
    let beside = |sidecar| {
        let Some(path) = sidecar_of(path, sidecar) else { return Ok(None) };
        let bytes = files::read_all(files::open(&path)?, &path, max_bytes)?;
        Ok(Some((path.display().to_string(), bytes)))
    };
    formats::read(format, &path.to_string_lossy(), bytes, &options, &beside, decode)
}

fn sidecar_of(raster: &Path, sidecar: Sidecar) -> Option<PathBuf> {
    sidecar.paths(raster).into_iter().find(|path| path.is_file())
}
