//! The text and the boxes that stand around the cells.

use crate::output::picture::labels::{COLUMN, columns};
use crate::program::Rgb;

/// From the middle of a line of text down to its baseline, as a share of the font's size.
pub(crate) const BASELINE: f64 = 0.35;

#[derive(Clone, Copy)]
pub(crate) enum Ink {
    /// These two follow the page on which a figure is shown.
    Strong,
    Faint,
    Fixed(Rgb),
}

impl Ink {
    /// Its colour on paper.
    pub fn color(self) -> Rgb {
        match self {
            Ink::Strong => [0x1f, 0x23, 0x28],
            Ink::Faint => [0x65, 0x6d, 0x76],
            Ink::Fixed(color) => color,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Anchor {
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
pub(crate) struct Text {
    /// A point of the baseline.
    pub at: [f64; 2],
    pub anchor: Anchor,
    pub size: f64,
    pub ink: Ink,
    pub text: String,
}

impl Text {
    pub(super) fn around(
        [x, y]: [f64; 2],
        anchor: Anchor,
        size: f64,
        ink: Ink,
        text: String,
    ) -> Text {
        Text { at: [x, y + BASELINE * size], anchor, size, ink, text }
    }

    /// The furthest to the right that it may reach in any usual font.
    pub(super) fn end(&self) -> f64 {
        self.at[0] + width_of(&self.text, self.size) * [1.0, 0.5, 0.0][self.anchor as usize]
    }
}

/// No font is at hand, so this goes by DejaVu Sans, the widest of the usual ones.
pub(super) fn width_of(text: &str, size: f64) -> f64 {
    let width = |c: char| match c {
        _ if " .,:;'!|()-fijlrt".contains(c) => 0.38,
        _ if "mwMW@%…≤≥".contains(c) => 1.0,
        _ if c.is_uppercase() || !c.is_alphanumeric() && columns(&c.to_string()) == 1 => 0.84,
        _ => columns(&c.to_string()) as f64 * COLUMN,
    };
    text.chars().map(width).sum::<f64>() * size
}

pub(crate) enum Mark {
    Text(Text),
    /// A box with a border. It is filled with its colours, which blend from the top to the bottom.
    Box {
        at: [f64; 2],
        size: [f64; 2],
        colors: Vec<Rgb>,
    },
}
