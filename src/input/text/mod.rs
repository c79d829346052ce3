//! Reads values, lists and grids from text, as people save and paste it.

mod causes;
mod clean_numbers;
mod clean_records;
mod clean_rows;
mod doubts;
mod grid;
mod ragged;
mod rows;
#[cfg(feature = "playground")]
pub(super) mod sketch;
mod template;

use std::fmt::Display;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use super::lines::{Lines, is_attached, is_blank, is_space};
use super::number;
use crate::diagnostic::codes::input::{INPUT_ENDS, INPUT_LEFT_OVER};
use crate::diagnostic::codes::run::BAD_SIZE;
use crate::diagnostic::{Diagnostic, Result, Span, counted};
use crate::grid::as_size;
use crate::program::{Cases, Format, Program, Type, Value};

fn is_separator(c: char) -> bool {
    c == ',' || is_space(c)
}

/// The bytes of the next word of `text`, from byte `from` on.
fn word_from(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find(|c| !is_separator(c))?;
    Some(start..text[start..].find(is_separator).map_or(text.len(), |length| start + length))
}

fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors(word_from(text, 0), |word| word_from(text, word.end))
}

/// The last thing read, which often explains why the next is missing or left over.
#[derive(Clone, Copy)]
enum Last {
    Nothing,
    Value,
    /// Is open if it had no length, and so ran to a blank line or the end.
    List {
        is_open: bool,
    },
    Grid {
        is_open: bool,
    },
}

pub(super) struct TextReader<'a> {
    pub lines: Lines<'a>,
    /// How many bytes of the loaded line are used up.
    cursor: usize,
    /// A later line, which is not used up.
    ahead: String,
    last: Last,
    last_span: Span,
    /// The length of the first line that values came from, to tell a header from a row.
    header_length: Option<usize>,
    /// Off only in the test that holds the two paths against each other.
    pub takes_clean_rows: bool,
    /// The last grid of kinds that was asked for, and how many lines came before it.
    #[cfg(feature = "playground")]
    pub last_grid: Option<(usize, super::GridRequest)>,
}

impl<'a> TextReader<'a> {
    pub fn new(source: Box<dyn Read + 'a>) -> Self {
        Self {
            lines: Lines::new(source),
            cursor: 0,
            ahead: String::new(),
            last: Last::Nothing,
            last_span: Span::default(),
            header_length: None,
            takes_clean_rows: true,
            #[cfg(feature = "playground")]
            last_grid: None,
        }
    }

    fn rest(&self) -> &str {
        &self.lines.text[self.cursor..]
    }

    fn next_line(&mut self) -> Result<bool> {
        let has_line = self.lines.read()?;
        self.cursor = if has_line { 0 } else { self.lines.text.len() };
        Ok(has_line)
    }

    /// Takes the next word, on this line or a later one.
    fn next_word(&mut self) -> Result<Option<Range<usize>>> {
        loop {
            if let Some(word) = word_from(&self.lines.text, self.cursor) {
                self.cursor = word.end;
                return Ok(Some(word));
            }
            if !self.next_line()? {
                return Ok(None);
            }
        }
    }

    /// The next value if it is a short run of digits before a space or the end of a line.
    #[inline]
    pub fn clean_integer(&mut self, span: Span) -> Result<Option<i64>> {
        if !self.takes_clean_rows || self.header_length.is_none() {
            return Ok(None);
        }
        if self.cursor == self.lines.text.len() && !self.next_line()? {
            return Ok(None);
        }
        let bytes = self.lines.text.as_bytes();
        let start = self.cursor + usize::from(bytes.get(self.cursor) == Some(&b' '));
        let (mut end, mut number) = (start, 0);
        while let Some(digit @ b'0'..=b'9') = bytes.get(end).filter(|_| end - start < 18) {
            (end, number) = (end + 1, 10 * number + i64::from(digit - b'0'));
        }
        if end == start || bytes.get(end).is_some_and(|&byte| byte != b' ') {
            return Ok(None);
        }
        (self.cursor, self.last, self.last_span) = (end, Last::Value, span);
        Ok(Some(number))
    }

    pub fn value(&mut self, what: &dyn Display, ty: Type, span: Span) -> Result<Value> {
        let Some(word) = self.next_word()? else {
            return Err(self.ends(format!("before {what}"), span));
        };
        let text = &self.lines.text;
        self.header_length.get_or_insert_with(|| text.trim_matches(is_space).len());
        let value = self.parse(word, what, ty, span)?;
        (self.last, self.last_span) = (Last::Value, span);
        Ok(value)
    }

    fn parse(&self, word: Range<usize>, what: &dyn Display, ty: Type, span: Span) -> Result<Value> {
        let text = &self.lines.text[word.clone()];
        let value = match ty {
            Type::Float => number::float(text).map(Value::Float),
            Type::Char => text.parse().ok().filter(|&c| !is_attached(c)).map(Value::Char),
            _ => number::integer(text).map(Value::Int),
        };
        value.ok_or_else(|| self.bad_value(word, what, ty, span))
    }

    pub fn list(
        &mut self,
        name: &str,
        length: Option<i64>,
        format: Format,
        span: Span,
    ) -> Result<Value> {
        if let Some(length @ ..0) = length {
            return Err(self.size_too_small(&format!("the length of `{name}`"), length, 0, span));
        }
        let wanted = length.map_or(usize::MAX, as_size);
        let what = format!("each value of `{name}`");
        let mut items = Vec::new();
        loop {
            if length.is_none() && matches!(format, Format::Numbers | Format::Floats) {
                let doubt = doubts::split_number(&self.lines, format == Format::Numbers);
                doubt.map_or(Ok(()), |error| Err(error.label(span, "read here")))?;
            }
            self.list_items(&mut items, wanted, &what, format, span)?;
            if items.len() == wanted || !self.next_line()? {
                break;
            }
            if length.is_none() && !items.is_empty() && is_blank(self.rest()) {
                break;
            }
        }
        if length.is_some() && items.len() < wanted {
            let (found, wanted) = (items.len(), counted(wanted, "value"));
            return Err(self.ends(format!("after {found} of the {wanted} of `{name}`"), span));
        }
        (self.last, self.last_span) = (Last::List { is_open: length.is_none() }, span);
        Ok(Value::List(Arc::new(items)))
    }

    /// Takes a list's values from the rest of this line, until it has `wanted`.
    fn list_items(
        &mut self,
        items: &mut Vec<Value>,
        wanted: usize,
        what: &str,
        format: Format,
        span: Span,
    ) -> Result<()> {
        let takes_commas = format == Format::Chars && !self.commas_divide(wanted - items.len());
        if format == Format::Chars && self.takes_clean_rows {
            let plain = self.rest().bytes().take(wanted - items.len());
            let plain = plain.take_while(|&byte| byte.is_ascii_graphic() && byte != b',');
            let before = items.len();
            items.extend(plain.map(|byte| Value::Char(byte.into())));
            if items.len() > before {
                (self.cursor, self.last) = (self.cursor + items.len() - before, Last::Value);
            }
        }
        while items.len() < wanted {
            let is_value = |c| !is_separator(c) || c == ',' && takes_commas;
            let Some((skipped, c)) = self.rest().char_indices().find(|&(_, c)| is_value(c)) else {
                break;
            };
            let start = self.cursor + skipped;
            let mut word = start..start + c.len_utf8();
            if matches!(format, Format::Numbers | Format::Floats) {
                word = word_from(&self.lines.text, start).unwrap_or(word);
            }
            self.cursor = word.end;
            self.last = Last::Value;
            items.push(self.parse(word, &what, value_type(format), span)?);
        }
        Ok(())
    }

    /// Whether the length of a list of chars shows that this line's commas are no values.
    fn commas_divide(&self, wanted: usize) -> bool {
        let mut chars = self.rest().chars().filter(|&c| !is_space(c)).enumerate();
        wanted < self.rest().len()
            && chars.clone().nth(wanted).is_some()
            && chars.by_ref().take(2 * wanted).all(|(index, c)| (c == ',') == (index % 2 == 1))
    }

    pub fn at_end(&mut self) -> Result<bool> {
        Ok(word_from(&self.lines.text, self.cursor).is_none() && self.lines.rest_is_blank()?)
    }

    pub fn finish(&mut self, program: &Program) -> Result<()> {
        let last_line = self.lines.number;
        let Some(word) = self.next_word()? else { return Ok(()) };
        let line = self.lines.number;
        let help = match (self.last, program.cases) {
            (Last::Nothing, _) => "this file reads no input; leave it out, or add a `read`",
            (Last::Grid { is_open: true } | Last::List { is_open: true }, _) => {
                "with no size given, a blank line ends what is read; remove it, or add a `read`"
            }
            (_, Cases::Counted(_)) => "the input may hold more cases than its first number says",
            (_, Cases::Until(..)) => "nothing may follow the line that ends the cases",
            (Last::Grid { .. }, _) if line == last_line + 1 => {
                "the grid may have more rows than its size says; if not, add a `read` for the rest"
            }
            _ => "remove it, or add a `read` for it; for several inputs in one, use `cases`",
        };
        let end = self.lines.text.trim_end_matches(is_space).len();
        let error =
            Diagnostic::new(INPUT_LEFT_OVER, format!("input is left over, from line {line} on"))
                .excerpt(self.lines.excerpt(word.start..end, "never read"))
                .help(help);
        let is_written = self.last_span.end > self.last_span.start;
        Err(if is_written { error.label(self.last_span, "the last thing read") } else { error })
    }

    /// The error for an input that ends too soon; `when` starts with "before" or "after".
    fn ends(&self, when: String, span: Span) -> Box<Diagnostic> {
        let lines = counted(self.lines.number, "line");
        let (message, help) = match self.last {
            _ if self.lines.number == 0 => (
                "the input is empty".into(),
                "name an input file after the rule file, or pipe one in".into(),
            ),
            Last::List { is_open: true } | Last::Grid { is_open: true } => (
                format!("the input ends {when}"),
                "what was read before has no size, so it ran on to the end; \
                 end it with a blank line, or give its size"
                    .into(),
            ),
            _ => (
                format!("the input ends {when}"),
                format!("it has {lines}; check that it is whole, and that its counts are right"),
            ),
        };
        Diagnostic::new(INPUT_ENDS, message).label(span, "this needs more input").help(help)
    }

    /// The error for a size or a count below `least`.
    pub fn size_too_small(&self, what: &str, size: i64, least: i64, span: Span) -> Box<Diagnostic> {
        let text = &self.lines.text;
        let word = words(text).find(|word| number::integer(&text[word.clone()]) == Some(size));
        let message = format!("{what} must be at least {least}, but is {size}");
        let mut error = Diagnostic::new(BAD_SIZE, message)
            .label(span, "needed here")
            .help("check that the input gives its sizes where the `read` lines expect them");
        error.excerpt = word.map(|word| self.lines.excerpt(word, "too small"));
        error
    }
}

/// The type of a format's values.
pub(crate) fn value_type(format: Format) -> Type {
    match format {
        Format::Chars => Type::Char,
        Format::Digits | Format::Numbers => Type::Int,
        Format::Floats => Type::Float,
    }
}
