//! A grid as a file holds it, before a rule file says what its values mean.

use std::collections::BTreeSet;

use super::Projection;
use super::builder::size_in_words;
use crate::diagnostic::codes::input::{GRID_FILE_UNFIT, GRIDS_DIFFER};
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::grid::{Column, Stretch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Numbers,
    Chars,
    /// Only a grid from memory holds these. A file holds their D8 codes, as numbers.
    Directions,
    /// State n is the nth kind declared.
    States,
    /// Each is `0xRRGGBB`.
    Colors,
    /// Numbers that are also shades, from 0 up to this white.
    Greys(u16),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GridFile {
    pub name: String,
    /// Layers, rows and columns.
    pub size: [usize; 3],
    /// In reading order. A missing cell holds 0.
    pub values: Column,
    /// In place of the values, the states of a pattern on an endless plane.
    pub stretches: Option<Vec<Stretch>>,
    pub meaning: Meaning,
    /// One for each cell, or empty if none is missing.
    pub missing: Vec<bool>,
    pub header: Header,
}

/// What a file says besides its cells.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Header {
    pub georeference: Option<Georeference>,
    pub projection: Option<Projection>,
    /// The value that stands for a missing one.
    pub nodata: Option<f64>,
    /// A pattern's rule string.
    pub rule: Option<String>,
    /// The row and column of a pattern's first cell: on an endless plane, or from the middle of
    /// a bounded grid.
    pub position: Option<[i64; 2]>,
    /// It has three dimensions, even if only one layer.
    pub is_layered: bool,
    pub picture: Picture,
    /// A table's names for its rows and for its columns, where it has them.
    pub labels: [Vec<String>; 2],
}

/// What keeps a picture's pixels from being numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Picture {
    /// It stores other numbers than the greys that it shows: indices of a palette, or under 8 bits.
    pub is_scaled: bool,
    /// It was drawn here, so even its greys are the colours of kinds.
    pub is_drawn: bool,
    /// The grid that it was drawn from had values that the colours do not give.
    pub is_view: bool,
}

/// Where a raster lies on a map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Georeference {
    /// The x and y of the lower left cell: its centre if `is_centered`, else its outer corner.
    pub origin: [f64; 2],
    /// The y of the upper left cell, if the file gave that. Working it out again would round it.
    pub top: Option<f64>,
    pub is_centered: bool,
    pub cell_size: [f64; 2],
}

impl Georeference {
    fn corner(&self) -> [f64; 2] {
        let shift = if self.is_centered { 0.5 } else { 0.0 };
        [0, 1].map(|axis| self.origin[axis] - shift * self.cell_size[axis])
    }

    /// The x and y of the upper left cell, and whether they are those of its centre.
    pub fn upper_left(&self, rows: usize) -> ([f64; 2], bool) {
        let [x, y] = self.corner();
        match self.top {
            Some(top) => ([self.origin[0], top], self.is_centered),
            None => ([x, y + rows as f64 * self.cell_size[1]], false),
        }
    }

    /// Programs round these numbers differently, so cells may lie a thousandth of their size apart.
    fn matches(&self, other: &Georeference, [_, rows, cols]: [usize; 3]) -> bool {
        [(0, cols), (1, rows)].into_iter().all(|(axis, cells)| {
            let near = self.corner()[axis] - other.corner()[axis];
            let far = near + (self.cell_size[axis] - other.cell_size[axis]) * cells as f64;
            near.abs().max(far.abs()) <= self.cell_size[axis] / 1000.0
        })
    }

    fn in_words(&self) -> String {
        let ([x, y], [width, height]) = (self.corner(), self.cell_size);
        format!("its corner at {x}, {y} and cells of {width} by {height}")
    }
}

impl GridFile {
    pub fn new(name: &str, size: [usize; 3], values: Column, meaning: Meaning) -> Self {
        let (name, missing, header) = (name.into(), Vec::new(), Header::default());
        Self { name, size, values, stretches: None, meaning, missing, header }
    }

    pub fn of_stretches(name: &str, size: [usize; 3], stretches: Vec<Stretch>) -> Self {
        let empty = Self::new(name, size, Column::U8(Vec::new()), Meaning::States);
        Self { stretches: Some(stretches), ..empty }
    }

    pub fn is_missing(&self, index: usize) -> bool {
        self.missing.get(index) == Some(&true)
    }

    /// Where a cell is, as someone who opens the file would count.
    pub fn place(&self, index: usize) -> String {
        let [_, rows, cols] = self.size;
        self.place_of([index / cols / rows, index / cols % rows, index % cols])
    }

    fn place_of(&self, [layer, row, col]: [usize; 3]) -> String {
        let layer = if self.size[0] > 1 { format!("layer {}, ", layer + 1) } else { String::new() };
        format!("in {layer}row {}, column {} of {}", row + 1, col + 1, self.name)
    }

    /// The first stretch whose state is past this one: that state, and its place.
    pub fn stretch_past(&self, last_state: usize) -> Option<(i64, String)> {
        let found = self.stretches.iter().flatten().find(|stretch| stretch.kind > last_state)?;
        Some((found.kind as i64, self.place_of([0, found.row, found.col])))
    }

    pub fn must_have_size(&self, size: [usize; 3], other: &str) -> Result<()> {
        if self.size == size {
            return Ok(());
        }
        let (this, that) = (size_in_words(self.size), size_in_words(size));
        Err(Diagnostic::new(
            GRIDS_DIFFER,
            format!("{} is {this}, but {other} is {that}", self.name),
        )
        .help("clip or resample one of them, so that they cover the same cells"))
    }

    /// Refuses a raster of this size that covers other ground, or a table that is sorted otherwise.
    pub fn must_line_up_with(&self, other: &GridFile) -> Result<()> {
        for (axis, lines) in ["rows", "columns"].into_iter().enumerate() {
            let [these, those] = [self, other].map(|file| &file.header.labels[axis]);
            if let Some((this, that)) = these.iter().zip(those).find(|(this, that)| this != that)
                && BTreeSet::from_iter(these) == BTreeSet::from_iter(those)
            {
                let (name, this, that) = (&self.name, quoted(this), quoted(that));
                let message = format!(
                    "the {lines} are in another order: {name} has {this} where {} has {that}",
                    other.name
                );
                return Err(Diagnostic::new(GRIDS_DIFFER, message)
                    .help("cells are matched by their place, so sort both tables alike"));
            }
        }
        if let (Some(this), Some(that)) = (&self.header.projection, &other.header.projection)
            && !this.matches(that)
        {
            let [one, two] = [(self, this), (other, that)].map(|(file, projection)| {
                let code = projection.code().map(|code| format!(" (EPSG:{code})"));
                format!("{}{}", file.name, code.unwrap_or_default())
            });
            let fault = match this.is_comparable_with(that) {
                true => "differ",
                false => "are spelt in ways that cannot be compared",
            };
            let message = format!("the projections of {one} and {two} {fault}");
            return Err(Diagnostic::new(GRIDS_DIFFER, message).help(
                "reproject one, as `gdalwarp -t_srs ...` does; if they are one projection in two \
                 spellings, copy one .prj over the other, or give each its code with \
                 `gdal_translate -a_srs EPSG:CODE FILE NEW.tif`",
            ));
        }
        match (self.header.georeference, other.header.georeference) {
            (Some(this), Some(that)) if !this.matches(&that, self.size) => {
                let (this, that) = (this.in_words(), that.in_words());
                let message = format!(
                    "the georeferences differ: {} has {this}, but {} has {that}",
                    self.name, other.name
                );
                Err(Diagnostic::new(GRIDS_DIFFER, message).help(
                    "resample one onto the other's cells, as `gdalwarp -te ... -tr ...` does",
                ))
            }
            _ => Ok(()),
        }
    }

    /// The side of a raster's cells, unless that is no length. `projection` is that of the run.
    pub fn pixel_size(&self, projection: Option<&Projection>) -> Result<Option<f64>> {
        let Some(place) = self.header.georeference else { return Ok(None) };
        let ([x, y], [width, height]) = (place.corner(), place.cell_size);
        let may_be_degrees =
            width <= 0.1 && x.abs() <= 360.0 && y.abs() <= 91.0 && [x, y] != [0.0; 2];
        let reproject = "reproject it to metres, as `gdalwarp -t_srs ...` does";
        let (fault, help) = match projection {
            Some(projection) if projection.is_in_degrees() => {
                ("are measured in degrees".to_owned(), reproject.to_owned())
            }
            None if may_be_degrees => (
                format!("seem to be measured in degrees, as it has {}", place.in_words()),
                format!("{reproject}; if they are lengths, give it a projection that says so"),
            ),
            _ if (width / height - 1.0).abs() > 1e-6 => (
                format!("are {width} by {height}, which is not square"),
                "resample it, as `gdalwarp -tr SIZE SIZE` does".into(),
            ),
            _ => return Ok(Some(width)),
        };
        let message = format!("`pixel_size` is used, but the cells of {} {fault}", self.name);
        Err(Diagnostic::new(GRID_FILE_UNFIT, message).help(help))
    }
}
