//! Saves the grid itself: its kinds, and the values of its `as` field.
//!
//! Each way to write it is put through the reader, and is used only if it gives the same grid.

use super::snapshot::{Sources, sees_position};
use crate::diagnostic::codes::input::CANNOT_WRITE;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::engine::Run;
use crate::grid::{Column, Pos, Raster};
use crate::input::formats::FileFormat;
use crate::input::{
    FirstGrid, GridFile, GridRequest, KindFinder, Margin, Meaning, converted, has_stretches,
    nodata_kind, value_type,
};
use crate::output::Readouts;
use crate::output::gaps::position;
use crate::program::{Face, FieldId, Format, NodeId, Op, Pattern, Program, Type, Value};

pub(crate) struct Lossless {
    file: FileFormat,
    /// How the rule file reads a grid, or would if it did not fill one.
    format: Format,
    field: Option<(FieldId, NodeId)>,
}

/// The first cell that reads back otherwise, and whether its kind does.
struct Loss {
    index: usize,
    is_of_kind: bool,
}

impl Lossless {
    pub fn new(program: &Program, readouts: &Readouts, file: FileFormat) -> Self {
        let first = FirstGrid::of(program);
        let format = first.map_or_else(|| format_of_patterns(program), |grid| grid.format);
        let field = first.and_then(|grid| grid.field).map(|id| (id, readouts.fields[id.index()]));
        Self { file, format, field }
    }

    /// The node of the `as` field, if there is one.
    pub fn values(&self) -> Option<NodeId> {
        self.field.map(|field| field.1)
    }

    /// The run read `input` and `fields`, and added `margin` around them. `name` is for messages.
    pub fn take(
        &self,
        name: &str,
        run: &Run,
        (input, fields): (Option<&GridFile>, &[GridFile]),
        margin: Margin,
    ) -> Result<GridFile> {
        let sources = Sources { run, inputs: input.into_iter().chain(fields), margin };
        let program = run.program();
        if self.file == FileFormat::Rle && has_stretches(program) && self.field.is_none() {
            // An endless plane goes into an RLE without its blank cells ever being laid out.
            let grid = &run.world().grid;
            let ((size, stretches), corner) =
                (grid.stretches(), grid.extent().unwrap_or_default().0);
            let header = sources.header(corner, size);
            return Ok(GridFile { header, ..GridFile::of_stretches(name, size, stretches) });
        }
        let (raster, corner) = run.raster(self.values())?;
        let header = sources.header(corner, raster.size);
        let refuse = |why: String, help: String| {
            let message = format!("{name} would not read back as this grid: {why}");
            Err(Diagnostic::new(CANNOT_WRITE, message).help(help))
        };
        let is_pattern = matches!(self.file, FileFormat::Rle | FileFormat::Cells);
        if raster.size.contains(&0) {
            return match is_pattern && has_stretches(program) {
                true => {
                    Ok(GridFile { header, ..GridFile::of_stretches(name, raster.size, Vec::new()) })
                }
                false => refuse("it has no cells".into(), "save an earlier step".into()),
            };
        }
        if corner != [0; 3] && sees_position(program) && self.file != FileFormat::Rle {
            let why = "the rule file depends on where it lies, which the format does not hold";
            let help = "save a flat grid as .rle; for the cells alone, write `--save kind=FILE`";
            return refuse(why.into(), help.into());
        }
        let uses_pixel_size = program.graph.nodes().any(|(_, node)| node.op == Op::PixelSize);
        if uses_pixel_size
            && !self.file.is_georeferenced()
            && input.is_some_and(|input| input.header.georeference.is_some())
        {
            let why = "the rule file uses `pixel_size`, which the format does not hold";
            return refuse(why.into(), "save it as .asc or .tif".into());
        }

        // A field's file gives the `nodata` kind again when the saved grid is read with it.
        let is_excused =
            |index| sources.lack(input.iter().len(), position(index, corner, raster.size));
        let spelt = (!is_pattern).then(|| self.spelt(program, &raster)).flatten();
        let mut first_loss = None;
        for grid in
            spelt.into_iter().chain(std::iter::once_with(|| self.numbered(program, &raster)))
        {
            match self.loss(program, &grid, &raster, is_excused) {
                None => return Ok(GridFile { name: name.into(), header, ..grid }),
                loss => first_loss = first_loss.or(loss),
            }
        }
        let (why, help) = self.in_words(program, &raster, corner, first_loss);
        refuse(why, help)
    }

    fn file_of(
        &self,
        raster: &Raster,
        values: Column,
        missing: Vec<bool>,
        meaning: Meaning,
    ) -> GridFile {
        let meaning = match meaning {
            Meaning::Numbers if self.file == FileFormat::Png => {
                let is_deep = (0..values.len()).any(|index| values.code(index) > 255);
                Meaning::Greys(if is_deep { u16::MAX } else { 255 })
            }
            other => other,
        };
        GridFile { missing, ..GridFile::new("", raster.size, values, meaning) }
    }

    /// Each cell as the value that it would be read from.
    fn spelt(&self, program: &Program, raster: &Raster) -> Option<GridFile> {
        let (ty, kinds) = (value_type(self.format), raster.kinds.as_ref()?);
        let finder = KindFinder::new(program);
        let spellings: Vec<_> =
            (0..program.kinds.len()).map(|kind| spelling(program, &finder, kind, ty)).collect();
        let missing =
            if raster.values.is_some() { raster.missing.clone() } else { gaps(program, kinds) };
        let value = |index: usize| match &raster.values {
            _ if missing.get(index) == Some(&true) => {
                Some(Value::from_code(u32::from('0').into(), ty))
            }
            Some(values) => Some(values.get(index, ty)),
            None => spellings[kinds.code(index) as usize].clone(),
        };
        let digit = |value| match value {
            Value::Char(c) => Some(Value::Int(c.to_digit(10)?.into())),
            other => converted(&other, Type::Int),
        };
        // A table of nothing but digits is read as numbers.
        let is_table = matches!(self.file, FileFormat::Csv | FileFormat::Tsv);
        let stored = match ty {
            Type::Char
                if is_table
                    && (0..kinds.len()).any(|index| value(index).and_then(digit).is_none()) =>
            {
                ty
            }
            Type::Float if self.file != FileFormat::Png => ty,
            _ => Type::Int,
        };
        let mut values = Column::of(stored);
        for index in 0..kinds.len() {
            values.push(&if stored == ty { value(index)? } else { digit(value(index)?)? });
        }
        let meaning = if stored == Type::Char { Meaning::Chars } else { Meaning::Numbers };
        Some(self.file_of(raster, values, missing, meaning))
    }

    /// Each cell as its kind's number.
    fn numbered(&self, program: &Program, raster: &Raster) -> GridFile {
        let kinds = raster.kinds.clone().unwrap_or(Column::U8(Vec::new()));
        if matches!(self.file, FileFormat::Rle | FileFormat::Cells) {
            return self.file_of(raster, kinds, Vec::new(), Meaning::States);
        }
        let missing = gaps(program, &kinds);
        self.file_of(raster, kinds, missing, Meaning::Numbers)
    }

    fn loss(
        &self,
        program: &Program,
        saved: &GridFile,
        grid: &Raster,
        is_excused: impl Fn(usize) -> bool,
    ) -> Option<Loss> {
        let (kinds, ty) = (grid.kinds.as_ref()?, value_type(self.format));
        let request = GridRequest {
            is_ragged: false,
            size: [None; 3],
            format: self.format,
            first_size: None,
            keep_values: self.field.is_some(),
            max_bytes: u64::MAX,
            span: Span::default(),
        };
        let Ok(read) = saved.raster(program, &request) else {
            let is_unspelt =
                |&index: &usize| program.kinds[kinds.code(index) as usize].pattern.is_empty();
            let index = (0..kinds.len()).find(is_unspelt);
            return Some(Loss { index: index.unwrap_or(usize::MAX), is_of_kind: index.is_some() });
        };
        let value = |of: &Raster, index: usize| {
            let values = of.values.as_ref().filter(|_| of.missing.get(index) != Some(&true));
            values.map(|values| values.get(index, ty))
        };
        let (read_kinds, nodata) = (read.kinds.as_ref()?, nodata_kind(program));
        (0..kinds.len()).find_map(|index| {
            let kind = kinds.code(index);
            let is_of_kind = read_kinds.code(index) != kind
                && !(nodata == Some(kind as usize) && is_excused(index));
            (is_of_kind || value(&read, index) != value(grid, index))
                .then_some(Loss { index, is_of_kind })
        })
    }

    /// Why the grid is refused, and what to write.
    fn in_words(
        &self,
        program: &Program,
        raster: &Raster,
        corner: Pos,
        loss: Option<Loss>,
    ) -> (String, String) {
        let field = self.field.map(|field| &program.fields[field.0.index()].name);
        let why = match (loss, &raster.kinds, field) {
            (Some(Loss { index, is_of_kind: true }), Some(kinds), _) => {
                let kind = &program.kinds[kinds.code(index) as usize].name;
                let at = position(index, corner, raster.size).map(|n| n + program.origin);
                format!("the `{kind}` at {:?} would be lost", &at[usize::from(!program.is_3d)..])
            }
            (_, _, Some(field)) => {
                format!("the format does not hold the values of `{field}` with the kinds")
            }
            _ => "the format does not hold its kinds".into(),
        };
        let help = match field {
            Some(field) => format!(
                "save the two apart: `--save kind=FILE` numbers the kinds, and `--save {field}=FILE` holds the values"
            ),
            None => "save it as .rle, or give each kind a value of its own as its pattern; \
                     for other programs, `--save kind=FILE` numbers the kinds"
                .into(),
        };
        (why, help)
    }
}

fn format_of_patterns(program: &Program) -> Format {
    let bounds = || program.kinds.iter().flat_map(|kind| bounds(&kind.pattern));
    match bounds().next() {
        None | Some(Value::Char(_)) => Format::Chars,
        _ if bounds().any(|bound| matches!(bound, Value::Float(_))) => Format::Floats,
        _ => Format::Numbers,
    }
}

fn bounds(patterns: &[Pattern]) -> impl Iterator<Item = &Value> {
    let ends = patterns.iter().filter_map(|pattern| match pattern {
        Pattern::Between(low, high) => Some([low, high]),
        Pattern::Any | Pattern::NoData => None,
    });
    ends.flatten().flatten()
}

/// The cells of a kind that matches nothing but `nodata`.
fn gaps(program: &Program, kinds: &Column) -> Vec<bool> {
    let kind =
        nodata_kind(program).filter(|&kind| program.kinds[kind].pattern == [Pattern::NoData]);
    kind.map_or(Vec::new(), |kind| {
        (0..kinds.len()).map(|index| kinds.code(index) == kind as i64).collect()
    })
}

/// A value that is read as this kind: one that its pattern spells, its glyph, or else any.
fn spelling(program: &Program, finder: &KindFinder, nth: usize, ty: Type) -> Option<Value> {
    let kind = &program.kinds[nth];
    let glyph = match &kind.face {
        Some(Face::Fixed(glyph @ Value::Char(_))) if ty == Type::Char => Some(glyph.clone()),
        _ => None,
    };
    if kind.pattern.is_empty() {
        return glyph;
    }
    let all = program.kinds.iter().flat_map(|kind| bounds(&kind.pattern)).map(Value::float);
    let beside = all.flat_map(|x| [x.floor() + 1.0, x.ceil() - 1.0]).map(Value::Float);
    let small = (0..10).map(Value::Int).chain(('!'..='~').map(Value::Char));
    let values = bounds(&kind.pattern).cloned().chain(glyph).chain(small).chain(beside);
    values.filter_map(|value| converted(&value, ty)).find(|value| match value {
        Value::Float(x) => finder.of_float(*x) == Some(nth),
        other => finder.of_code(other.code()) == Some(nth),
    })
}
