//! Numbers as spreadsheets write them: with a decimal point or comma, and perhaps in thousands.

use super::Table;
use crate::diagnostic::codes::input::AMBIGUOUS_TABLE;
use crate::diagnostic::{Result, quoted};
use crate::input::formats::raster_number;
use crate::program::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub(super) fn number(self, text: &str) -> Option<Value> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        if (mark == '.' || !text.contains('.'))
            && let Some(value) = raster_number(text)
        {
            return Some(value);
        }
        if let Some(truth) = ["false", "true"].iter().position(|t| text.eq_ignore_ascii_case(t)) {
            return Some(Value::Int(truth as i64));
        }
        let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
        let groups = || whole.split(|c: char| c == other || c.is_whitespace() || "'’".contains(c));
        let head = groups().next()?.trim_start_matches(['-', '+', '−']);
        let is_group = |group: &str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
        let starts_groups = (1..=3).contains(&head.len()) && !head.starts_with('0');
        if groups().count() > 1 && !(starts_groups && groups().skip(1).all(is_group)) {
            return None;
        }
        raster_number(&(groups().collect::<String>() + &fraction.replacen(mark, ".", 1)))
    }
}

pub(super) fn is_number(text: &str) -> bool {
    DecimalMark::Point.number(text).or_else(|| DecimalMark::Comma.number(text)).is_some()
}

impl Table<'_> {
    /// The first number that reads only one way decides for all.
    pub(super) fn decimal_mark(&self, columns: &[usize]) -> Result<DecimalMark> {
        if let Some(said) = self.options.decimal {
            return Ok(said);
        }
        let field = |row, col| self.field(row, col);
        let mut doubtful = None;
        for (row, col) in
            self.places(columns).filter(|&(row, col)| field(row, col).contains(['.', ',']))
        {
            let reads = |mark: DecimalMark| mark.number(field(row, col)).is_some();
            match (reads(DecimalMark::Point), reads(DecimalMark::Comma)) {
                (true, false) => return Ok(DecimalMark::Point),
                (false, true) => return Ok(DecimalMark::Comma),
                (true, true) => doubtful = doubtful.or(Some((row, col))),
                (false, false) => {}
            }
        }
        let Some((row, col)) = doubtful else { return Ok(DecimalMark::Point) };
        // Semicolons go with decimal commas, and all else with points.
        match (field(row, col).contains(','), self.delimiter == b';') {
            (true, true) => Ok(DecimalMark::Comma),
            (false, false) => Ok(DecimalMark::Point),
            _ => {
                let message =
                    format!("{} may be a fraction, or thousands", quoted(field(row, col)));
                Err(self.fault(AMBIGUOUS_TABLE, row, col, &message).help(
                    "say which mark starts a fraction: `--decimal point` or `--decimal comma`",
                ))
            }
        }
    }
}
