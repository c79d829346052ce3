//! Which kind an input value becomes.

use crate::diagnostic::codes::input::UNKNOWN_CELL;
use crate::diagnostic::{Diagnostic, quoted};
use crate::program::{Kind, Pattern, Program, Value};

/// In a table of bytes: the plain path must decide.
pub(super) const UNSURE: u8 = u8::MAX;

/// A file's patterns, flattened in the order in which they are tried.
pub(crate) struct KindFinder {
    /// Integers, or the codes of chars: lowest, highest, kind.
    codes: Vec<(i64, i64, usize)>,
    floats: Vec<(f64, f64, usize)>,
    /// The kind of each code below 256, or [`UNSURE`].
    pub small: [u8; 256],
}

impl KindFinder {
    pub fn new(program: &Program) -> Self {
        let mut finder = Self { codes: Vec::new(), floats: Vec::new(), small: [UNSURE; 256] };
        for (kind, declared) in program.kinds.iter().enumerate() {
            for pattern in &declared.pattern {
                let (low, high) = match pattern {
                    Pattern::Any => (None, None),
                    Pattern::Between(low, high) => (low.as_ref(), high.as_ref()),
                    Pattern::NoData => continue,
                };
                finder.codes.push((
                    low.map_or(i64::MIN, |low| rounded(low, f64::ceil)),
                    high.map_or(i64::MAX, |high| rounded(high, f64::floor)),
                    kind,
                ));
                finder.floats.push((
                    low.map_or(f64::NEG_INFINITY, Value::float),
                    high.map_or(f64::INFINITY, Value::float),
                    kind,
                ));
            }
        }
        for &(low, high, kind) in finder.codes.iter().rev() {
            let codes = low.clamp(0, 256) as usize..(high.clamp(-1, 255) + 1) as usize;
            if let Some(entries) = finder.small.get_mut(codes) {
                entries.fill(u8::try_from(kind).unwrap_or(UNSURE));
            }
        }
        finder
    }

    /// Whether every value is of the first kind.
    pub fn takes_all(&self) -> bool {
        self.floats.first() == Some(&(f64::NEG_INFINITY, f64::INFINITY, 0))
    }

    #[inline]
    pub fn of_code(&self, code: i64) -> Option<usize> {
        match u8::try_from(code).map(|code| self.small[usize::from(code)]) {
            Ok(kind) if kind != UNSURE => Some(kind.into()),
            _ => first_holding(&self.codes, code),
        }
    }

    #[inline]
    pub fn of_float(&self, x: f64) -> Option<usize> {
        first_holding(&self.floats, x)
    }

    pub fn matches_only_as_any(&self, c: char) -> bool {
        self.of_code(u32::from(c).into()).is_some() && !self.names(c)
    }

    /// Whether a pattern other than `_` matches it.
    pub fn names(&self, c: char) -> bool {
        let code = i64::from(u32::from(c));
        let is_any = |low, high| (low, high) == (i64::MIN, i64::MAX);
        self.codes.iter().any(|&(low, high, _)| (low..=high).contains(&code) && !is_any(low, high))
    }
}

#[inline]
fn first_holding<T: PartialOrd + Copy>(spans: &[(T, T, usize)], value: T) -> Option<usize> {
    spans.iter().find(|(low, high, _)| *low <= value && value <= *high).map(|span| span.2)
}

fn rounded(bound: &Value, round: fn(f64) -> f64) -> i64 {
    match bound {
        Value::Float(x) => round(*x) as i64,
        other => other.code(),
    }
}

/// The first value that a kind's pattern spells out.
pub(crate) fn first_value(kind: &Kind) -> Option<&Value> {
    kind.pattern.iter().find_map(|pattern| match pattern {
        Pattern::Between(low, high) => low.as_ref().or(high.as_ref()),
        Pattern::Any | Pattern::NoData => None,
    })
}

/// The value that a kind's pattern matches, if it matches just one.
pub(super) fn only_value(kind: &Kind) -> Option<&Value> {
    let mut patterns = kind.pattern.iter().filter(|pattern| **pattern != Pattern::NoData);
    match (patterns.next()?, patterns.next()) {
        (Pattern::Between(Some(low), Some(high)), None) if low == high => Some(low),
        _ => None,
    }
}

/// The kind that a raster's missing cells take.
pub(crate) fn nodata_kind(program: &Program) -> Option<usize> {
    program.kinds.iter().position(|kind| kind.pattern.contains(&Pattern::NoData))
}

/// A value as a pattern would spell it.
pub(super) fn as_pattern(value: &Value) -> String {
    match value {
        Value::Char('"') => "'\"'".into(),
        Value::Char(c) => format!("'{}'", c.escape_debug()),
        other => other.to_string(),
    }
}

/// The error for a value that no pattern matches; `place` says where it stands.
pub(super) fn unknown_cell(program: &Program, value: &Value, place: &str) -> Box<Diagnostic> {
    const LISTED: usize = 12;
    let shown = as_pattern(value);
    let bound = |bound: &Option<Value>| bound.as_ref().map(as_pattern).unwrap_or_default();
    let patterns = program.kinds.iter().flat_map(|kind| &kind.pattern);
    let mut known: Vec<String> = (patterns.take(LISTED + 1))
        .map(|pattern| match pattern {
            Pattern::Any => "_".into(),
            Pattern::NoData => "nodata".into(),
            Pattern::Between(low, high) if low == high => bound(low),
            Pattern::Between(low, high) => format!("{}..{}", bound(low), bound(high)),
        })
        .collect();
    if let Some(last) = known.get_mut(LISTED) {
        *last = "…".into();
    }
    let declaration = quoted(&format!("cell NAME = {shown}"));
    let error = Diagnostic::new(UNKNOWN_CELL, format!("no `cell` matches {shown}, {place}"))
        .help(format!("mend the input, or give it a kind: {declaration}"));
    match program.kinds.iter().find(|kind| !kind.pattern.is_empty()) {
        Some(kind) => error.label(kind.span, format!("the kinds match only {}", known.join(", "))),
        None => error,
    }
}
