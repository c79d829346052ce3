//! Numbers as spreadsheets write them: with a decimal point or comma, and perhaps in thousands.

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
