//! Values as short texts, and how much room a text takes.

use unicode_width::UnicodeWidthStr;

use crate::diagnostic::printable;
use crate::program::Value;

/// A picture of more cells has no values in them.
pub(super) const MOST_LABELS: usize = 40_000;
/// The width of a digit in the usual sans-serif fonts, at most, as a share of the font's size.
pub(super) const COLUMN: f64 = 0.64;

/// What stands in a cell for a value that is no kind.
pub(super) fn label(value: &Value) -> String {
    match value {
        Value::Truth(_) | Value::Kind(_) => String::new(),
        Value::Direction(way) => way.arrow().into(),
        _ if value.is_infinite() => if value.float() < 0.0 { "-∞" } else { "∞" }.into(),
        Value::Float(x) => rounded(*x, 3),
        other => clean(&other.to_string(), 24),
    }
}

/// A finite number to so many digits, but with all those before the point unless it is huge.
pub(super) fn rounded(x: f64, digits: usize) -> String {
    let scientific = format!("{x:.*e}", digits - 1);
    let near: f64 = scientific.parse().unwrap_or(x);
    match x.abs() {
        0.0 => "0".into(),
        _ if !near.is_finite() => scientific,
        size if !(1e-3..1e7).contains(&size) => format!("{near:e}"),
        size if size >= 10_f64.powi(digits as i32) => format!("{x:.0}"),
        _ => near.to_string(),
    }
}

/// A user's text on one line, in at most so many characters, all of which XML allows.
pub(super) fn clean(text: &str, most: usize) -> String {
    let text = printable(&text.replace(['\n', '\t'], " "));
    let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    match text.chars().count() > most {
        true => text.chars().take(most - 1).chain(['…']).collect(),
        false => text,
    }
}

pub(super) fn columns(text: &str) -> usize {
    text.width()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_to_what_fits_a_cell() {
        for (x, text) in [
            (0.0, "0"),
            (0.1 + 0.2, "0.3"),
            (-2.0 / 3.0, "-0.667"),
            (99.96, "100"),
            (1234.56, "1235"),
            (1.5e-9, "1.5e-9"),
            (2.0e12, "2e12"),
            (-f64::MAX, "-1.80e308"),
        ] {
            assert_eq!(rounded(x, 3), text);
        }
    }
}
