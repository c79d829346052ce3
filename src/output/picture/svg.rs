//! A frame as SVG.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::bitmap::Bitmap;
use super::sheet::{BORDER, BORDER_OPACITY, Mark, PAPER, Text};
use super::{Figure, Frame};
use crate::program::Rgb;

/// More cells than these are one embedded image, unless they have labels.
const MOST_SHAPES: usize = 10_000;

impl Figure {
    pub fn svg(&self, frame: &Frame) -> String {
        Svg { figure: self, frame }.to_string()
    }
}

/// Such as `#1e222a`.
pub(super) fn css([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A user's text, as that of an element of XML or HTML.
pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A length, to a hundredth.
pub(super) fn short(length: f64) -> f64 {
    (length * 100.0).round() / 100.0 + 0.0
}

struct Svg<'a> {
    figure: &'a Figure,
    frame: &'a Frame,
}

impl Display for Svg<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let sheet = &self.figure.sheet;
        let [width, height] = sheet.size;
        let zoom = if sheet.is_sized { 1.0 } else { sheet.zoom };
        let [shown_width, shown_height] = sheet.size.map(|side| (side as f64 / zoom).round());
        writeln!(
            f,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{shown_width}\" height=\"{shown_height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"sans-serif\" role=\"img\">"
        )?;
        let title =
            [&*sheet.title, &*self.frame.caption].into_iter().filter(|part| !part.is_empty());
        writeln!(f, "<title>{}</title>", escaped(&title.collect::<Vec<_>>().join(", ")))?;
        writeln!(f, r#"<rect width="{width}" height="{height}" fill="{}"/>"#, css(PAPER))?;
        if self.frame.shades.len() <= MOST_SHAPES || !self.frame.labels.is_empty() {
            self.shapes(f)?;
        } else {
            self.image(f)?;
        }
        for (nth, mark) in sheet.marks.iter().enumerate() {
            match mark {
                Mark::Text(text) => write_text(f, text)?,
                Mark::Box { at, size, colors } => self.write_box(f, nth, [*at, *size], colors)?,
            }
        }
        self.figure.texts_of(self.frame).try_for_each(|text| write_text(f, &text))?;
        writeln!(f, "</svg>")
    }
}

impl Svg<'_> {
    /// The attributes of a border.
    fn stroke(&self) -> String {
        let (color, width) = (css(BORDER), self.figure.sheet.line());
        format!(r#"stroke="{color}" stroke-opacity="{BORDER_OPACITY}" stroke-width="{width}""#)
    }

    /// The cells, in a group for each colour, and their borders.
    fn shapes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cells = &self.figure.sheet.cells;
        let (scale, outline) = (cells.scale, cells.outline());
        let points = |index: usize| {
            let [x, y] = cells.middle(index);
            let point = |[dx, dy]: &[f64; 2]| format!("{},{}", short(x + dx), short(y + dy));
            outline.iter().map(point).collect::<Vec<_>>().join(" ")
        };
        let mut groups: BTreeMap<Rgb, Vec<usize>> = BTreeMap::new();
        for (index, &shade) in self.frame.shades.iter().enumerate() {
            self.figure.color(shade).inspect(|&color| groups.entry(color).or_default().push(index));
        }
        // Smoothed edges would let the paper show between cells that have no border.
        let is_smooth = cells.is_hex() && cells.has_borders;
        let rendering = if is_smooth { "auto" } else { "crispEdges" };
        writeln!(f, r#"<g id="cells" shape-rendering="{rendering}">"#)?;
        for (color, members) in groups {
            write!(f, r#"<g fill="{}">"#, css(color))?;
            for index in members {
                if cells.is_hex() {
                    write!(f, r#"<polygon points="{}"/>"#, points(index))?;
                } else {
                    let [x, y] = cells.middle(index).map(|middle| middle - scale as f64 / 2.0);
                    write!(f, r#"<rect x="{x}" y="{y}" width="{scale}" height="{scale}"/>"#)?;
                }
            }
            writeln!(f, "</g>")?;
        }
        writeln!(f, "</g>")?;
        if !cells.has_borders {
            return Ok(());
        }
        write!(f, r#"<path id="borders" fill="none" {} d=""#, self.stroke())?;
        if cells.is_hex() {
            (0..self.frame.shades.len()).try_for_each(|index| write!(f, "M{}z", points(index)))?;
        } else {
            let [width, height] = cells.layer_size();
            for [left, top] in &cells.layers {
                (0..=cells.rows)
                    .try_for_each(|n| write!(f, "M{left},{}h{width}", top + n * scale))?;
                (0..=cells.cols)
                    .try_for_each(|n| write!(f, "M{},{top}v{height}", left + n * scale))?;
            }
        }
        writeln!(f, r#""/>"#)
    }

    fn image(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cells = &self.figure.sheet.cells;
        let first @ [x, y] = cells.layers[0];
        let furthest = |n: usize| cells.layers.iter().map(|layer| layer[n]).max().unwrap_or(0);
        let last = [0, 1].map(|n| furthest(n) + cells.layer_size()[n]);
        let (bitmap, mut png) = (Bitmap::of_cells(self.figure, self.frame), Vec::new());
        bitmap.cut(first, last).write_png(None, &mut png).map_err(|_| fmt::Error)?;
        let (width, height, data) = (last[0] - x, last[1] - y, BASE64_STANDARD.encode(png));
        // Cells of one pixel are mostly seen reduced, where smoothing is right.
        let rendering = match cells.scale {
            1 => "",
            _ => r#" image-rendering="optimizeSpeed" style="image-rendering:pixelated""#,
        };
        writeln!(
            f,
            "<image id=\"cells\" x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"{rendering} \
             xlink:href=\"data:image/png;base64,{data}\"/>"
        )
    }

    fn write_box(
        &self,
        f: &mut Formatter<'_>,
        nth: usize,
        place: [[f64; 2]; 2],
        colors: &[Rgb],
    ) -> fmt::Result {
        let fill = match *colors {
            [] => "none".into(),
            [color] => css(color),
            _ => {
                write!(f, r#"<linearGradient id="ramp{nth}" x2="0" y2="1">"#)?;
                for (stop, &color) in colors.iter().enumerate() {
                    let offset = stop as f64 / (colors.len() - 1) as f64;
                    write!(f, r#"<stop offset="{offset:.3}" stop-color="{}"/>"#, css(color))?;
                }
                writeln!(f, "</linearGradient>")?;
                format!("url(#ramp{nth})")
            }
        };
        let ([[x, y], [width, height]], stroke) = (place, self.stroke());
        writeln!(
            f,
            r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}" {stroke}/>"#
        )
    }
}

fn write_text(f: &mut Formatter<'_>, Text { at, anchor, size, ink, text }: &Text) -> fmt::Result {
    let ([x, y], size, anchor) = (at.map(short), short(*size), anchor.name());
    let (fill, text) = (css(ink.color()), escaped(text));
    writeln!(
        f,
        r#"<text x="{x}" y="{y}" font-size="{size}" text-anchor="{anchor}" fill="{fill}">{text}</text>"#
    )
}
