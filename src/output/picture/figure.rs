//! The one description of a picture: a [`Figure`] for what all times share, and a [`Frame`] for each.

use super::canvas::{Canvas, Hexagons};
use super::cells::{Cell, CellBox};
use super::key::{Key, StandIn, ink_on};
use super::labels::{MOST_LABELS, columns, label};
use super::look::Look;
use super::palette::{Palette, Shade};
use super::sheet::{Contents, Sheet, Text};
use crate::diagnostic::codes::run::TOO_LARGE;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Run;
use crate::grid::{Pos, box_around, plus};
use crate::program::{Cases, Program, Rgb, Type, Value};

/// The most that a GIF can have. A PNG is held to it only by `--scale`.
const LONGEST_SIDE: usize = u16::MAX as usize;

/// What one frame is to show.
pub(crate) struct Shot<'a> {
    pub(super) cells: &'a CellBox,
    pub(super) caption: String,
    /// The cost up to which a wave has come.
    pub(super) horizon: Option<f64>,
    /// The cells of a path, each with the cost at which it comes there, if it is a single way.
    pub(super) path: &'a [(Pos, Option<Value>)],
}

impl<'a> Shot<'a> {
    pub fn of(cells: &'a CellBox, caption: String) -> Shot<'a> {
        Shot { cells, caption, horizon: None, path: &[] }
    }

    #[inline]
    fn has_reached(&self, cell: &Cell) -> bool {
        self.horizon.zip(cell.value.as_ref()).is_none_or(|(most, value)| value.float() <= most)
    }
}

/// Such as `time 12`.
pub(crate) fn caption(run: &Run) -> String {
    match run.program().cases {
        Cases::One => format!("time {}", run.time()),
        _ => format!("case {}, time {}", run.world().case, run.time()),
    }
}

/// Finds the box and the values that the frames cover, all together.
#[derive(Clone)]
pub(crate) struct Survey {
    pub look: Look,
    /// At most every so many cells are drawn, along the rows and the columns.
    pub least_stride: usize,
    ty: Type,
    key: Key,
    /// The first and the last cell.
    extent: Option<(Pos, Pos)>,
    /// The columns of the widest label, while the grid is small enough to have labels.
    widest_label: Option<usize>,
    origin: i64,
    is_3d: bool,
    hexagons: Option<Hexagons>,
}

impl Survey {
    pub fn new(program: &Program, ty: Type, look: &Look) -> Survey {
        Survey {
            look: look.clone(),
            least_stride: 1,
            ty,
            key: Key::new(program, ty, look.has_legend),
            extent: None,
            widest_label: look.has_legend.then_some(0),
            origin: program.origin,
            is_3d: program.is_3d,
            hexagons: Hexagons::of(program).filter(|_| look.has_legend),
        }
    }

    /// Of one time.
    pub fn of(program: &Program, cells: &CellBox, look: &Look) -> Survey {
        let mut survey = Survey::new(program, cells.ty(), look);
        survey.add(cells);
        survey
    }

    pub fn add(&mut self, cells: &CellBox) {
        self.add_shot(&Shot::of(cells, String::new()));
    }

    pub(super) fn add_shot(&mut self, shot: &Shot) {
        let CellBox { corner, size, .. } = *shot.cells;
        if !size.contains(&0) {
            let known = self.extent.into_iter().flat_map(|(first, last)| [first, last]);
            let last = plus(corner, size.map(|side| side as i64 - 1));
            self.extent = box_around(known.chain([corner, last]));
        }
        if !shot.path.is_empty() {
            self.key.admit_stand_in(StandIn::Path);
        }
        if self.ty == Type::Kind && !self.look.has_legend {
            return;
        }
        self.widest_label.take_if(|_| size.iter().product::<usize>() > MOST_LABELS);
        let blank = shot.cells.blank.is_some().then(|| shot.cells.cell(None));
        for cell in blank.into_iter().chain(shot.cells.iter()) {
            let is_reached = shot.has_reached(&cell);
            self.key.admit(&cell, is_reached);
            if let Some(widest) = &mut self.widest_label {
                *widest = columns(&self.key.label(&cell, is_reached)).max(*widest);
            }
        }
    }

    pub fn figure(&self) -> Figure {
        let Survey { ref look, origin, is_3d, .. } = *self;
        let (first, last) = self.extent.unwrap_or_default();
        let size = std::array::from_fn(|axis| (last[axis] - first[axis] + 1) as usize);
        let canvas = Canvas::new(first, size, look.most_across, self.least_stride, self.hexagons);
        let mut key = self.key.clone();
        key.fix_range(look.range, self.ty);
        let colors = key.colors();
        let has_labels = canvas.stride == 1 && canvas.len() <= MOST_LABELS;
        let widest_label = self.widest_label.filter(|_| has_labels).unwrap_or(0);
        let contents = Contents {
            look,
            canvas: &canvas,
            key: &key,
            colors: &colors,
            widest_label,
            origin,
            is_3d,
        };
        let sheet = Sheet::new(&contents);
        Figure { canvas, key, colors, sheet, origin, is_3d, has_legend: look.has_legend }
    }
}

pub(crate) struct Figure {
    pub(super) canvas: Canvas,
    pub(super) key: Key,
    /// The colour of each shade.
    pub(super) colors: Vec<Rgb>,
    pub(super) sheet: Sheet,
    pub(super) origin: i64,
    pub(super) is_3d: bool,
    pub(super) has_legend: bool,
}

/// The cells of a figure at one time, in reading order.
pub(crate) struct Frame {
    pub caption: String,
    /// A cell whose shade has no colour is not drawn.
    pub shades: Vec<Shade>,
    /// Empty if the labels do not fit.
    pub labels: Vec<String>,
}

impl Figure {
    pub fn frame(&self, shot: &Shot) -> Frame {
        let mut shades = self.canvas.map(|at| {
            let cell = shot.cells.at(at);
            self.key.shade(&cell, shot.has_reached(&cell))
        });
        let labels = self.sheet.cells.label_size.map(|_| {
            self.canvas.map(|at| {
                let cell = shot.cells.at(at);
                self.key.label(&cell, shot.has_reached(&cell))
            })
        });
        let mut labels = labels.unwrap_or_default();
        // Where a way crosses itself, the first visit shows.
        for (cell, cost) in shot.path.iter().rev() {
            let Some(index) = self.canvas.index_of(*cell) else { continue };
            shades[index] = self.key.shade_of(StandIn::Path);
            if let Some((text, cost)) = labels.get_mut(index).zip(cost.as_ref()) {
                *text = label(cost);
            }
        }
        Frame { caption: shot.caption.clone(), shades, labels }
    }

    /// The width and the height.
    #[cfg(feature = "playground")]
    pub fn size(&self) -> [usize; 2] {
        self.sheet.size
    }

    /// Only every so many cells are drawn, along the rows and the columns.
    pub fn stride(&self) -> usize {
        self.canvas.stride
    }

    /// The number of cells that are drawn.
    pub fn cell_count(&self) -> usize {
        self.canvas.len()
    }

    #[inline]
    pub(super) fn color(&self, shade: Shade) -> Option<Rgb> {
        self.colors.get(usize::from(shade)).copied()
    }

    /// The caption and the labels of a frame, in their places.
    pub(super) fn texts_of<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = Text> + 'a {
        let caption = self.sheet.caption.clone().filter(|_| !frame.caption.is_empty());
        let labels = frame.labels.iter().zip(&frame.shades).enumerate();
        let labels = labels.filter_map(|(index, (label, &shade))| {
            self.sheet.label(index, label, ink_on(self.color(shade)?))
        });
        caption.map(|slot| Text { text: frame.caption.clone(), ..slot }).into_iter().chain(labels)
    }

    /// How to read a ramp, if the picture does not say that itself.
    pub fn in_words(&self) -> Option<String> {
        match &self.key.palette {
            _ if self.has_legend => None,
            Palette::Ramp(Some((low, high))) if low == high => Some(format!("purple is {low}")),
            Palette::Ramp(Some((low, high))) => Some(format!("purple is {low} and yellow {high}")),
            _ => None,
        }
    }

    /// Refuses a picture that `--scale` has made too long, or that would not fit in memory.
    pub fn must_fit(&self, name: &str, max_bytes: u64) -> Result<()> {
        let bytes_a_pixel = if self.has_legend { 4 } else { 2 };
        let [width, height] = self.sheet.size;
        let is_stretched = self.has_legend || self.sheet.cells.scale > 1;
        if is_stretched && width.max(height) > LONGEST_SIDE
            || (width as u64 * bytes_a_pixel).saturating_mul(height as u64) > max_bytes
        {
            let message = format!("{name} would be too large, at {width} by {height} pixels");
            let help =
                "lower `--scale`: a side is limited to 65535, and the whole by `--max-memory`";
            return Err(Diagnostic::new(TOO_LARGE, message).help(help));
        }
        Ok(())
    }
}
