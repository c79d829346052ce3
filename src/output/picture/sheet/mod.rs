//! Lays a figure out: where its cells lie, and the text and the boxes around them.
//!
//! Lengths are in the pixels of a PNG, so that a cell is a whole number of them. The text around a
//! large grid grows with it.

mod lattice;
mod legend;
mod marks;

use lattice::Lattice;
use marks::{Anchor, width_of};
pub(super) use marks::{BASELINE, Ink, Mark, Text};

use super::Look;
use super::canvas::Canvas;
use super::key::Key;
use super::labels::{COLUMN, clean};
use crate::program::Rgb;

pub(super) const PAPER: Rgb = [0xff; 3];
pub(super) const BORDER: Rgb = [0x80, 0x84, 0x8c];
pub(super) const BORDER_OPACITY: f64 = 0.5;

/// These lengths are multiplied by [`Sheet::zoom`].
const MARGIN: f64 = 14.0;
const TITLE_SIZE: f64 = 16.0;
const TEXT_SIZE: f64 = 13.0;
const TICK_SIZE: f64 = 10.0;
/// A grid that is longer than this, or whose cells are wider than that, is drawn as if enlarged.
const USUAL_SIDE: f64 = 720.0;
const USUAL_CELL: usize = 40;
const LARGEST_PLAIN_CELL: usize = 32;
const SMALLEST_LABEL: f64 = 6.0;
const SMALLEST_BORDERED: usize = 6;
/// With more layers than these, the rows and columns are not numbered, and then nor are the layers.
const MOST_TICKED_LAYERS: usize = 16;
const MOST_NAMED_LAYERS: usize = 144;
const LONGEST_TITLE: usize = 80;
/// The room for a caption, such as `time 1000000000`.
const CAPTION_COLUMNS: usize = 24;

pub(super) struct Sheet {
    /// The width and the height.
    pub size: [usize; 2],
    /// The pixels to one of a page, at which the text has its usual size.
    pub zoom: f64,
    /// The user has chosen the size, so a page shows it pixel for pixel.
    pub is_sized: bool,
    pub title: String,
    pub cells: Lattice,
    /// They are drawn over the cells.
    pub marks: Vec<Mark>,
    /// Where a frame's caption goes.
    pub caption: Option<Text>,
}

/// What is to be laid out.
pub(super) struct Contents<'a> {
    pub look: &'a Look,
    pub canvas: &'a Canvas,
    pub key: &'a Key,
    pub colors: &'a [Rgb],
    pub widest_label: usize,
    pub origin: i64,
    pub is_3d: bool,
}

impl Sheet {
    pub fn new(contents: &Contents) -> Sheet {
        let Contents { look, canvas, widest_label, .. } = *contents;
        let roomy = USUAL_CELL.max(8 * widest_label + 8);
        let pleasant =
            canvas.pleasant_scale(if look.has_legend { roomy } else { LARGEST_PLAIN_CELL });
        let scale = look.scale.map_or(pleasant, usize::from);
        let room = if canvas.is_first_row_shifted.is_some() { 0.8 } else { 0.86 };
        let label_size = scale as f64 * f64::min(0.44, room / COLUMN / widest_label as f64);
        let cells = Lattice {
            scale,
            layers: Vec::new(),
            rows: canvas.size[1],
            cols: canvas.size[2],
            is_first_row_shifted: canvas.is_first_row_shifted,
            has_borders: look.has_legend && scale >= SMALLEST_BORDERED && canvas.stride == 1,
            label_size: Some(label_size).filter(|&size| widest_label > 0 && size >= SMALLEST_LABEL),
        };
        let side = canvas.longer_side() as f64 * scale as f64;
        let mut sheet = Sheet {
            size: canvas.cells().map(|side| side * scale),
            zoom: (side / USUAL_SIDE).max(scale as f64 / roomy as f64).max(1.0),
            is_sized: look.scale.is_some(),
            title: clean(&look.title, LONGEST_TITLE),
            cells,
            marks: Vec::new(),
            caption: None,
        };
        if look.has_legend {
            sheet.dress(contents);
        } else {
            sheet.place_layers(canvas, [0; 2], [scale; 2]);
        }
        sheet
    }

    /// The width of borders.
    pub fn line(&self) -> usize {
        (self.zoom as usize).min(self.cells.scale / SMALLEST_BORDERED).max(1)
    }

    /// A cell's label, in its place.
    pub fn label(&self, index: usize, text: &str, ink: Rgb) -> Option<Text> {
        let size = self.cells.label_size.filter(|_| !text.trim().is_empty())?;
        let middle = self.cells.middle(index);
        Some(Text::around(middle, Anchor::Middle, size, Ink::Fixed(ink), text.into()))
    }

    /// Gives the bottom right corner of them all.
    fn place_layers(&mut self, canvas: &Canvas, first: [usize; 2], gap: [usize; 2]) -> [usize; 2] {
        let (size, across) = (self.cells.layer_size(), canvas.layers_across);
        let corner = |nth: [usize; 2]| [0, 1].map(|n| first[n] + nth[n] * (size[n] + gap[n]));
        self.cells.layers = (0..canvas.size[0]).map(|n| corner([n % across, n / across])).collect();
        let [right, bottom] = corner([across, canvas.layers_down()]);
        [right - gap[0], bottom - gap[1]]
    }

    fn write(&mut self, middle: [f64; 2], anchor: Anchor, size: f64, ink: Ink, text: String) {
        self.marks.push(Mark::Text(Text::around(middle, anchor, size * self.zoom, ink, text)));
    }

    fn dress(&mut self, contents: &Contents) {
        let Contents { canvas, origin, is_3d, .. } = *contents;
        let (zoom, layers, layer_size) = (self.zoom, canvas.size[0], self.cells.layer_size());
        let (margin, mut top) = (MARGIN * zoom, MARGIN * zoom);
        if !self.title.is_empty() {
            let middle = [margin, top + 9.0 * zoom];
            self.write(middle, Anchor::Start, TITLE_SIZE, Ink::Strong, self.title.clone());
            top += 22.0 * zoom;
        }
        let (middle, size) = ([margin, top + 8.0 * zoom], TEXT_SIZE * zoom);
        self.caption = Some(Text::around(middle, Anchor::Start, size, Ink::Faint, String::new()));
        top += 26.0 * zoom;

        let number = |axis: usize, nth: usize| {
            canvas.corner[axis] + origin + (nth * if axis == 0 { 1 } else { canvas.stride }) as i64
        };
        let ends = |axis: usize| [number(axis, 0), number(axis, canvas.size[axis] - 1)];
        let widest = |axis: usize| {
            let [first, last] = ends(axis).map(|end| width_of(&end.to_string(), TICK_SIZE * zoom));
            first.max(last)
        };
        let (has_ticks, has_names) =
            (layers <= MOST_TICKED_LAYERS, is_3d && layers <= MOST_NAMED_LAYERS);
        let [beside, above] =
            if has_ticks { [widest(1) + 5.0 * zoom, 15.0 * zoom] } else { [0.0; 2] };
        let name = |layer: usize| format!("layer {}", number(0, layer));
        let (head, gap) = match has_names {
            true => {
                let overhang = width_of(&name(layers - 1), 11.0 * zoom) - layer_size[0] as f64;
                (above + 17.0 * zoom, (12.0 * zoom).max(overhang + 4.0 * zoom))
            }
            false => (above, self.cells.scale as f64),
        };
        let first = [margin + beside, top + head].map(|length| length.ceil() as usize);
        let gap = [gap + beside, gap.min(12.0 * zoom) + head].map(|length| length.ceil() as usize);
        let [right, bottom] = self.place_layers(canvas, first, gap).map(|length| length as f64);

        let pitches = [self.cells.heights()[1], self.cells.scale as f64];
        let [down, across] = pitches.map(|pitch| pitch / canvas.stride as f64);
        let room = (widest(2) + 6.0 * zoom).max(14.0 * zoom);
        for layer in (0..layers).take_while(|_| has_ticks || has_names) {
            let at = self.cells.layers[layer].map(|length| length as f64);
            let is_thin = layer_size.iter().any(|&length| length < SMALLEST_BORDERED);
            if !self.cells.is_hex() && !self.cells.has_borders && !is_thin {
                let size = layer_size.map(|length| length as f64);
                self.marks.push(Mark::Box { at, size, colors: Vec::new() });
            }
            if has_names {
                let middle = [at[0], at[1] - above - 9.0 * zoom];
                self.write(middle, Anchor::Start, 11.0, Ink::Strong, name(layer));
            }
            if has_ticks {
                let [x, y] = self.cells.middle(layer * canvas.size[1] * canvas.size[2]);
                for (offset, text) in ticks(ends(1), down, room) {
                    let middle = [at[0] - 4.0 * zoom, y + offset];
                    self.write(middle, Anchor::End, TICK_SIZE, Ink::Faint, text);
                }
                for (offset, text) in ticks(ends(2), across, room) {
                    let middle = [x + offset, at[1] - 8.0 * zoom];
                    self.write(middle, Anchor::Middle, TICK_SIZE, Ink::Faint, text);
                }
            }
        }

        let [left, top] = [right + 20.0 * zoom, first[1] as f64];
        let bottom = bottom.max(self.add_legend(contents, [left, top], bottom - top));
        let end = |mark: &Mark| match mark {
            Mark::Text(text) => text.end(),
            Mark::Box { at, size, .. } => at[0] + size[0],
        };
        let caption_end = margin + CAPTION_COLUMNS as f64 * COLUMN * size;
        let right = self.marks.iter().map(end).fold(right.max(caption_end), f64::max);
        self.size = [right, bottom].map(|length| (length + margin).ceil() as usize);
    }
}

/// The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = libm::pow(10.0, libm::log10(least).floor());
    [1.0, 2.0, 5.0].map(|n| n * power).into_iter().find(|&n| n >= least).unwrap_or(10.0 * power)
}

/// Round numbers of rows or columns that lie at least `room` apart, each with its offset.
fn ticks([first, last]: [i64; 2], pitch: f64, room: f64) -> Vec<(f64, String)> {
    // Once numbers are left out, they look better with space between them.
    let step = if pitch >= room { 1 } else { round_step(2.0 * room / pitch).round() as i64 };
    let round = (first + (-first).rem_euclid(step)..=last).step_by(step as usize);
    round.map(|number| ((number - first) as f64 * pitch, number.to_string())).collect()
}
