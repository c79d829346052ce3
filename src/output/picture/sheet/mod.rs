//! Lays a figure out: where its cells lie, and the text and the boxes around them.
//!
//! Lengths are in the pixels of a PNG, so that a cell is a whole number of them. The text around a
//! large grid grows with it.

mod legend;

use super::Look;
use super::canvas::Canvas;
use super::key::Key;
use super::labels::{COLUMN, clean, columns};
use crate::program::Rgb;

pub(super) const PAPER: Rgb = [0xff; 3];
pub(super) const BORDER: Rgb = [0x80, 0x84, 0x8c];
pub(super) const BORDER_OPACITY: f64 = 0.5;
/// From the middle of a line of text down to its baseline, as a share of the font's size.
pub(super) const BASELINE: f64 = 0.35;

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

#[derive(Clone, Copy)]
pub(super) enum Ink {
    /// These two follow the page on which a figure is shown.
    Strong,
    Faint,
    Fixed(Rgb),
}

impl Ink {
    /// Its colour on [`PAPER`].
    pub fn color(self) -> Rgb {
        match self {
            Ink::Strong => [0x1f, 0x23, 0x28],
            Ink::Faint => [0x65, 0x6d, 0x76],
            Ink::Fixed(color) => color,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

impl Anchor {
    /// As SVG has it.
    pub fn name(self) -> &'static str {
        ["start", "middle", "end"][self as usize]
    }
}

#[derive(Clone)]
pub(super) struct Text {
    /// A point of the baseline.
    pub at: [f64; 2],
    pub anchor: Anchor,
    pub size: f64,
    pub ink: Ink,
    pub text: String,
}

impl Text {
    fn around([x, y]: [f64; 2], anchor: Anchor, size: f64, ink: Ink, text: String) -> Text {
        Text { at: [x, y + BASELINE * size], anchor, size, ink, text }
    }

    /// The furthest to the right that it may reach in any usual font.
    fn end(&self) -> f64 {
        self.at[0] + width_of(&self.text, self.size) * [1.0, 0.5, 0.0][self.anchor as usize]
    }
}

/// No font is at hand, so this goes by DejaVu Sans, the widest of the usual ones.
fn width_of(text: &str, size: f64) -> f64 {
    let width = |c: char| match c {
        _ if " .,:;'!|()-fijlrt".contains(c) => 0.38,
        _ if "mwMW@%…≤≥".contains(c) => 1.0,
        _ if c.is_uppercase() || !c.is_alphanumeric() && columns(&c.to_string()) == 1 => 0.84,
        _ => columns(&c.to_string()) as f64 * COLUMN,
    };
    text.chars().map(width).sum::<f64>() * size
}

pub(super) enum Mark {
    Text(Text),
    /// A box with a border. It is filled with its colours, which blend from the top to the bottom.
    Box {
        at: [f64; 2],
        size: [f64; 2],
        colors: Vec<Rgb>,
    },
}

/// Where the cells lie.
pub(super) struct Lattice {
    /// The width of a cell.
    pub scale: usize,
    /// The top left corner of each layer.
    pub layers: Vec<[usize; 2]>,
    pub rows: usize,
    pub cols: usize,
    /// If the cells are hexagons: whether the first row is shifted right.
    pub is_first_row_shifted: Option<bool>,
    pub has_borders: bool,
    /// The size of the labels, if they fit.
    pub label_size: Option<f64>,
}

impl Lattice {
    pub fn is_hex(&self) -> bool {
        self.is_first_row_shifted.is_some()
    }

    /// The height of a cell, and that from one row to the next.
    pub fn heights(&self) -> [f64; 2] {
        let shares = if self.is_hex() { [2.0 / 3_f64.sqrt(), 0.75_f64.sqrt()] } else { [1.0; 2] };
        shares.map(|share| share * self.scale as f64)
    }

    /// The width and the height of a layer.
    pub fn layer_size(&self) -> [usize; 2] {
        let ([height, pitch], shift) = (self.heights(), self.scale.div_ceil(2));
        let width = self.cols * self.scale + if self.is_hex() { shift } else { 0 };
        [width, (height + (self.rows - 1) as f64 * pitch).ceil() as usize]
    }

    pub fn middle(&self, index: usize) -> [f64; 2] {
        let (row, col) = (index / self.cols % self.rows, index % self.cols);
        let ([left, top], [height, pitch]) =
            (self.layers[index / self.cols / self.rows], self.heights());
        let is_shifted = self.is_first_row_shifted == Some(row % 2 == 0);
        let across = col as f64 + if is_shifted { 1.0 } else { 0.5 };
        [left as f64 + across * self.scale as f64, top as f64 + height / 2.0 + row as f64 * pitch]
    }

    /// The corners of a cell, from its middle.
    pub fn outline(&self) -> Vec<[f64; 2]> {
        let (x, y) = (self.scale as f64 / 2.0, self.heights()[0] / 2.0);
        match self.is_hex() {
            true => vec![
                [0.0, -y],
                [x, -y / 2.0],
                [x, y / 2.0],
                [0.0, y],
                [-x, y / 2.0],
                [-x, -y / 2.0],
            ],
            false => vec![[-x, -y], [x, -y], [x, y], [-x, y]],
        }
    }
}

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
