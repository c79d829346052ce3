//! One row of the screen: pieces of text, each with its look.

use std::io::{self, Write};

use crossterm::queue;
use crossterm::style::{Attribute, Color, SetAttribute, SetBackgroundColor, SetForegroundColor};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::diagnostic::printable;
use crate::program::Rgb;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Colors {
    None,
    Of256,
    Exact,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Look {
    pub ink: Option<Rgb>,
    pub paper: Option<Rgb>,
    pub is_reversed: bool,
}

impl Look {
    pub const PLAIN: Look = Look { ink: None, paper: None, is_reversed: false };
    pub const REVERSED: Look = Look { is_reversed: true, ..Look::PLAIN };

    /// With an ink that can be read on it, and does not shout.
    pub fn on(paper: Rgb) -> Look {
        let [red, green, blue] = paper.map(u32::from);
        let is_light = 3 * red + 6 * green + blue > 1200;
        let ink = paper.map(|part| if is_light { part / 4 } else { part / 2 + 127 });
        Look { ink: Some(ink), paper: Some(paper), is_reversed: false }
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Line(Vec<(Look, String)>);

impl Line {
    pub fn of(look: Look, text: &str) -> Line {
        let mut line = Line::default();
        line.push(look, text);
        line
    }

    pub fn plain(text: impl AsRef<str>) -> Line {
        Line::of(Look::PLAIN, text.as_ref())
    }

    pub fn push(&mut self, look: Look, text: &str) {
        let text = printable(text).replace(['\n', '\t'], " ");
        match self.0.last_mut() {
            Some((last, pieces)) if *last == look => *pieces += &text,
            _ => self.0.push((look, text)),
        }
    }

    pub fn append(&mut self, other: Line) {
        self.0.extend(other.0);
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }

    /// Writes as much as fits in `room` columns, and says how many that took.
    pub fn write(&self, room: usize, colors: Colors, out: &mut Vec<u8>) -> io::Result<usize> {
        let mut used = 0;
        for (look, text) in &self.0 {
            let color = |rgb: Option<Rgb>| rgb.and_then(|rgb| nearest(rgb, colors));
            color(look.ink).map_or(Ok(()), |ink| queue!(out, SetForegroundColor(ink)))?;
            color(look.paper).map_or(Ok(()), |paper| queue!(out, SetBackgroundColor(paper)))?;
            if look.is_reversed {
                queue!(out, SetAttribute(Attribute::Reverse))?;
            }
            let mut rest = text.chars().peekable();
            while let Some(c) = rest.next_if(|c| used + c.width().unwrap_or(0) <= room) {
                used += c.width().unwrap_or(0);
                write!(out, "{c}")?;
            }
            if *look != Look::PLAIN {
                queue!(out, SetAttribute(Attribute::Reset))?;
            }
            if rest.peek().is_some() {
                break;
            }
        }
        Ok(used)
    }
}

fn nearest(rgb @ [r, g, b]: Rgb, colors: Colors) -> Option<Color> {
    const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];
    match colors {
        Colors::None => None,
        Colors::Exact => Some(Color::Rgb { r, g, b }),
        Colors::Of256 => {
            let levels =
                rgb.map(|part| (0..6).min_by_key(|&n| CUBE[n].abs_diff(part)).unwrap_or(0));
            let cube = (16 + 36 * levels[0] + 6 * levels[1] + levels[2]) as u8;
            let grey = ((r / 3 + g / 3 + b / 3).saturating_sub(3) / 10).min(23);
            let gap = |other: Rgb| {
                (0..3).map(|n| u32::from(other[n].abs_diff(rgb[n])).pow(2)).sum::<u32>()
            };
            let is_grey = gap([8 + 10 * grey; 3]) < gap(levels.map(|level| CUBE[level]));
            Some(Color::AnsiValue(if is_grey { 232 + grey } else { cube }))
        }
    }
}
