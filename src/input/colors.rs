//! Whether a picture's pixels are the colours of kinds, or numbers.

use rustc_hash::FxHashMap;

use super::{GridFile, KindFinder, Meaning, Picture, value_type};
use crate::diagnostic::codes::input::{GRID_FILE_UNFIT, UNKNOWN_CELL};
use crate::diagnostic::{Diagnostic, Result};
use crate::grid::Column;
use crate::program::{Format, Program};

impl GridFile {
    /// Grey pixels that are stored as colours may be numbers, or the colours of kinds.
    pub(super) fn match_greys(
        &self,
        program: &Program,
        finder: &KindFinder,
        format: Format,
    ) -> Result<Option<Column>> {
        let Ok(by_color) = self.match_colors(program) else { return Ok(None) };
        let values = self.values_as(value_type(format), format == Format::Digits);
        match values.and_then(|values| self.match_patterns(&values, program, finder, format)) {
            Err(_) => Ok(Some(by_color)),
            Ok(by_number) if by_number == by_color => {
                Ok(self.header.picture.is_scaled.then_some(by_color))
            }
            Ok(_) => {
                let message =
                    format!("the greys of {} may be numbers, or the kinds' colours", self.name);
                Err(Diagnostic::new(GRID_FILE_UNFIT, message).help(
                    "for numbers, save it as a greyscale PNG; for colours, give the kinds patterns that are characters",
                ))
            }
        }
    }

    fn color(&self, index: usize) -> i64 {
        match self.meaning {
            Meaning::Greys(white) => self.values.code(index) * 255 / i64::from(white) * 0x01_01_01,
            _ => self.values.code(index),
        }
    }

    pub(super) fn is_grey(&self) -> bool {
        (0..self.values.len()).all(|index| self.color(index) % 0x01_01_01 == 0)
    }

    pub(super) fn match_colors(&self, program: &Program) -> Result<Column> {
        let code = |[r, g, b]: [u8; 3]| i64::from_be_bytes([0, 0, 0, 0, 0, r, g, b]);
        // For each colour, its first kind and any second one.
        let mut kinds = FxHashMap::<i64, (usize, Option<usize>)>::default();
        for (kind, color) in program.kind_colors().into_iter().enumerate() {
            kinds
                .entry(code(color))
                .and_modify(|known| known.1 = Some(kind))
                .or_insert((kind, None));
        }
        self.each_kind(|index| {
            let color = self.color(index);
            if let Some(&(first, Some(second))) = kinds.get(&color) {
                let [first, second] = [first, second].map(|kind: usize| &program.kinds[kind].name);
                let message = format!(
                    "both `{first}` and `{second}` have the colour #{color:06x}, {}",
                    self.place(index)
                );
                return Err(Diagnostic::new(UNKNOWN_CELL, message)
                    .help("give each kind a `color` of its own"));
            }
            kinds.get(&color).map(|kinds| kinds.0).ok_or_else(|| {
                let message =
                    format!("no `cell` has the colour #{color:06x}, {}", self.place(index));
                Diagnostic::new(UNKNOWN_CELL, message).help(format!(
                    "give a kind `color \"#{color:06x}\"`, or draw without smoothing; \
                     a grey picture can also be read `of numbers`"
                ))
            })
        })
    }

    /// Refuses a picture whose greys may not be the numbers that are meant.
    pub(super) fn must_hold_values(&self) -> Result<()> {
        let (fault, help) = match self.header.picture {
            Picture { is_drawn: true, .. } => (
                "was drawn to be looked at",
                "save numbers with `--grey`, or as .asc, .csv or .npy",
            ),
            Picture { is_scaled: true, .. } => (
                "has a palette or under 8 bits, so it stores other numbers than it shows",
                "for the greys, save it as an 8-bit greyscale PNG; \
                 for the stored numbers, convert it with `gdal_translate -of AAIGrid`",
            ),
            _ => return Ok(()),
        };
        let message = format!("numbers are needed, but {} {fault}", self.name);
        Err(Diagnostic::new(GRID_FILE_UNFIT, message).help(help))
    }
}
