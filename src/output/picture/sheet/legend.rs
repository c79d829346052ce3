//! The column beside the cells: a heading, a colour bar, and a swatch for each other colour.

use super::{Anchor, Contents, Ink, Mark, Sheet, TEXT_SIZE, round_step};
use crate::output::picture::key::{Entry, ink_on};
use crate::output::picture::labels::{COLUMN, clean, columns, rounded};
use crate::output::picture::palette::{Palette, RAMP_SHADES};
use crate::program::Value;

const LINE: f64 = 23.0;
const SWATCH: f64 = 18.0;
const BAR_HEIGHTS: [f64; 2] = [110.0, 260.0];
/// The ramp is drawn as a blend of so many of its colours.
const BAR_COLORS: usize = 19;
const MOST_ENTRIES: usize = 24;
const LONGEST_HEADING: usize = 40;

impl Sheet {
    /// Gives the height at which it ends. `room` is the height of the cells beside it.
    pub(super) fn add_legend(
        &mut self,
        contents: &Contents,
        [left, mut top]: [f64; 2],
        room: f64,
    ) -> f64 {
        let (zoom, left) = (self.zoom, left.round());
        let (line, swatch) = (LINE * zoom, (SWATCH * zoom).round());
        let heading = clean(contents.look.subject.trim(), LONGEST_HEADING);
        if !heading.is_empty() {
            self.write([left, top + 6.0 * zoom], Anchor::Start, TEXT_SIZE, Ink::Strong, heading);
            top += line;
        }
        let mut entries = contents.key.entries(contents.colors);
        if entries.len() > MOST_ENTRIES + 1 {
            let more = format!("and {} more", entries.len() - MOST_ENTRIES);
            entries.splice(MOST_ENTRIES.., [Entry::Heading(more)]);
        }
        match &contents.key.palette {
            Palette::Ramp(Some((low, high))) if low.float() < high.float() => {
                let spare = (room - line * (entries.len() + 2) as f64) / zoom;
                let height = (spare.clamp(BAR_HEIGHTS[0], BAR_HEIGHTS[1]) * zoom).round();
                self.add_bar(contents, [low, high], [left, top.round()], [swatch, height]);
                top += height + 14.0 * zoom;
            }
            Palette::Ramp(Some((only, _))) => {
                let name = end_of_bar(only, 6);
                entries
                    .insert(0, Entry::Swatch { color: contents.colors[0], glyph: "".into(), name });
            }
            _ => {}
        }
        for entry in entries {
            let (at, y) = ([left, top.round()], top.round() + swatch / 2.0);
            match entry {
                Entry::Heading(text) => {
                    self.write([left, y], Anchor::Start, 12.0, Ink::Faint, text)
                }
                Entry::Swatch { color, glyph, name } => {
                    self.marks.push(Mark::Box { at, size: [swatch; 2], colors: vec![color] });
                    if self.cells.label_size.is_some() && (1..=2).contains(&columns(&glyph)) {
                        let (middle, ink) = ([left + swatch / 2.0, y], Ink::Fixed(ink_on(color)));
                        let size = f64::min(12.0, 0.8 * SWATCH / COLUMN / columns(&glyph) as f64);
                        self.write(middle, Anchor::Middle, size, ink, glyph);
                    }
                    let start = [left + swatch + 7.0 * zoom, y];
                    self.write(start, Anchor::Start, TEXT_SIZE, Ink::Strong, name);
                }
            }
            top += line;
        }
        top
    }

    fn add_bar(&mut self, contents: &Contents, ends: [&Value; 2], at: [f64; 2], size: [f64; 2]) {
        let shade = |nth: usize| nth * usize::from(RAMP_SHADES - 1) / (BAR_COLORS - 1);
        let colors = (0..BAR_COLORS).rev().map(|nth| contents.colors[shade(nth)]).collect();
        self.marks.push(Mark::Box { at, size, colors });

        // Halved, so that the widest span of floats does not overflow.
        let [low, high] = ends.map(|end| end.float() / 2.0);
        // Values that are close together need more digits to be told apart.
        let closeness = libm::log10(low.abs().max(high.abs()) / (high - low));
        let digits = 4 + closeness.clamp(0.0, 12.0) as usize;
        let mut ticks = Vec::new();
        for (nth, sign) in ["≤ ", "≥ "].into_iter().enumerate() {
            let sign = if contents.key.is_clipped[nth] { sign } else { "" };
            ticks.push((nth as f64, format!("{sign}{}", end_of_bar(ends[nth], digits))));
        }
        let room = 16.0 * self.zoom / size[1];
        let least_step = if matches!(ends, [Value::Int(_), Value::Int(_)]) { 1.0 } else { 0.0 };
        let step = round_step((high - low) * (3.0 * room)).max(least_step);
        let first = (low / step * 2.0).ceil();
        for number in (0..20).map(|nth| (first + f64::from(nth)) * step) {
            let share = (number / 2.0 - low) / (high - low);
            if (room..=1.0 - room).contains(&share) {
                ticks.push((share, rounded(number, digits)));
            }
        }
        for (share, text) in ticks {
            let middle = [at[0] + size[0] + 6.0 * self.zoom, at[1] + (1.0 - share) * size[1]];
            self.write(middle, Anchor::Start, 11.0, Ink::Strong, text);
        }
    }
}

fn end_of_bar(value: &Value, digits: usize) -> String {
    if let Value::Float(x) = *value { rounded(x, digits) } else { value.to_string() }
}
