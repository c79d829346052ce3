//! Matches the input against the text of a `read` or an `on`. A text that does not match uses
//! nothing up, even if it has looked at later lines.

use super::{Last, TextReader, word_from};
use crate::diagnostic::codes::input::{BAD_VALUE, TEXT_MISMATCH};
use crate::diagnostic::{Diagnostic, Excerpt, Result, Span, quoted};
use crate::input::lines::{is_attached, is_blank, is_space};
use crate::input::number;
use crate::program::{BoundId, Piece, Template, Type, Value};

/// So many texts of a row of `on`s are shown when none matches.
const MOST_SHOWN: usize = 8;

/// How far a match has come.
#[derive(Clone, Copy, Default)]
struct Probe {
    /// How many lines past the loaded one it is. Such a line is in [`TextReader::ahead`].
    lines: usize,
    /// Where the next line starts, among the unread bytes.
    skipped: usize,
    cursor: usize,
}

/// The length of the number at the start of a text.
fn number_length(text: &str, is_float: bool) -> usize {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let signed = |from: usize| {
        text.len() - text[from..].strip_prefix(['-', '+', '−']).unwrap_or(&text[from..]).len()
    };
    let (start, mut end) = (signed(0), digits(signed(0)));
    if is_float && text[end..].starts_with('.') && digits(end + 1) > end + 1 {
        end = digits(end + 1);
    }
    if end == start {
        return 0;
    }
    let has_exponent = is_float
        && text[end..].starts_with(['e', 'E'])
        && digits(signed(end + 1)) > signed(end + 1);
    if has_exponent { digits(signed(end + 1)) } else { end }
}

/// The value at the start of a text, and its length.
fn value_at(text: &str, ty: Type) -> Option<(Value, usize)> {
    if ty == Type::Char {
        return text
            .chars()
            .next()
            .filter(|&c| !is_attached(c))
            .map(|c| (Value::Char(c), c.len_utf8()));
    }
    let word = &text[..number_length(text, ty == Type::Float)];
    let value = match ty {
        Type::Float => Value::Float(number::float(word)?),
        _ => Value::Int(number::integer(word)?),
    };
    Some((value, word.len()))
}

impl TextReader<'_> {
    /// Reads the first of some texts that matches, and gives its number. The values of its named
    /// holes are added to `values`.
    pub fn first_match<'t>(
        &mut self,
        texts: impl Iterator<Item = (&'t Template<BoundId>, Span)> + Clone,
        values: &mut Vec<Value>,
    ) -> Result<usize> {
        while is_blank(self.rest()) && self.next_line()? {}
        let before = values.len();
        for (number, (text, span)) in texts.clone().enumerate() {
            let mut probe = Probe { cursor: self.cursor, ..Probe::default() };
            if self.try_text(text, &mut probe, values)?.is_none() {
                for _ in 0..probe.lines {
                    self.next_line()?;
                }
                self.cursor = probe.cursor;
                (self.last, self.last_span) = (Last::Value, span);
                return Ok(number);
            }
            values.truncate(before);
        }
        Err(self.mismatch(texts.collect())?)
    }

    fn line_of(&self, probe: &Probe) -> &str {
        if probe.lines == 0 { &self.lines.text } else { &self.ahead }
    }

    /// Skips spaces and tabs, and gives the rest of the line.
    fn skip_spaces(&self, probe: &mut Probe) -> &str {
        let line = self.line_of(probe);
        let rest = line[probe.cursor..].trim_start_matches(is_space);
        probe.cursor = line.len() - rest.len();
        rest
    }

    /// Skips white space, also over the ends of lines. If it `stays_before` the next line with
    /// anything on it, that line can still be a grid's row.
    fn skip_lines(&mut self, probe: &mut Probe, stays_before: bool) -> Result<()> {
        while self.skip_spaces(probe).is_empty() {
            let number = self.lines.number + probe.lines + 1;
            let Some(skipped) = self.lines.peek(probe.skipped, number, &mut self.ahead)? else {
                break;
            };
            if stays_before && !is_blank(&self.ahead) {
                break;
            }
            *probe = Probe { lines: probe.lines + 1, skipped, cursor: 0 };
        }
        Ok(())
    }

    /// Gives the piece that does not match, if one does not.
    fn try_text<'t>(
        &mut self,
        text: &'t Template<BoundId>,
        probe: &mut Probe,
        values: &mut Vec<Value>,
    ) -> Result<Option<&'t Piece<BoundId>>> {
        if self.skip_spaces(probe).starts_with(',') && text.0[0] != Piece::Char(',') {
            probe.cursor += 1;
            self.skip_lines(probe, false)?;
        }
        for (index, piece) in text.0.iter().enumerate() {
            match *piece {
                Piece::Char(c) if self.line_of(probe)[probe.cursor..].starts_with(c) => {
                    probe.cursor += c.len_utf8()
                }
                Piece::Space => _ = self.skip_spaces(probe),
                Piece::LineEnd if self.skip_spaces(probe).is_empty() => {
                    self.skip_lines(probe, index + 1 == text.0.len())?
                }
                Piece::Hole(ty, name) => {
                    let Some((value, length)) = value_at(self.skip_spaces(probe), ty) else {
                        return Ok(Some(piece));
                    };
                    probe.cursor += length;
                    values.extend(name.map(|_| value));
                }
                Piece::Char(_) | Piece::LineEnd => return Ok(Some(piece)),
            }
        }
        Ok(None)
    }

    /// Shows where the input leaves the text that it follows farthest.
    #[cold]
    fn mismatch(&mut self, texts: Vec<(&Template<BoundId>, Span)>) -> Result<Box<Diagnostic>> {
        if is_blank(self.rest()) {
            return Ok(self.ends("before this text".into(), texts[0].1));
        }
        let (start, mut tried) = (Probe { cursor: self.cursor, ..Probe::default() }, Vec::new());
        for &(text, span) in texts.iter().rev() {
            let mut probe = start;
            if let Some(piece) = self.try_text(text, &mut probe, &mut Vec::new())? {
                tried.push((probe, self.line_of(&probe).to_owned(), piece, span));
            }
        }
        let farthest = tried.into_iter().max_by_key(|one| (one.0.lines, one.0.cursor));
        let (probe, line, piece, span) = farthest.expect("no text matches");
        let (number, rest) = (self.lines.number + probe.lines, &line[probe.cursor..]);
        let excerpt = |length: usize, label: String| {
            Excerpt::new(number, &line, probe.cursor..probe.cursor + length, label)
        };
        if let Piece::Hole(ty @ (Type::Int | Type::Float), _) = piece
            && let length @ 1.. = number_length(rest, *ty == Type::Float)
        {
            let message = format!("{} on line {number} is too large", quoted(&rest[..length]));
            return Ok(Diagnostic::new(BAD_VALUE, message)
                .excerpt(excerpt(length, "too large".into()))
                .label(span, "read here")
                .help("integers lie within ±(2^63 − 2), and floats within ±1.8e308"));
        }
        let found = match rest.chars().next() {
            None => "ends".to_owned(),
            Some(c) if is_space(c) => "has a space".to_owned(),
            Some(_) => format!("has {}", quoted(rest.trim_end_matches(is_space))),
        };
        let is_fraction = rest
            .strip_prefix('.')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let help = match rest.chars().next() {
            _ if is_fraction => "to allow a fraction, write the hole as `{float NAME}`",
            _ if matches!(piece, Piece::Char('0'..='9'))
                && line[..probe.cursor].ends_with(|c: char| c.is_ascii_digit()) =>
            {
                "a hole takes all the digits that follow, and gives none back; read the whole number, and split it with `//` and `%`"
            }
            _ if texts.len() > 1 => "mend the input, or add an `on` for this form",
            Some(c) if is_space(c) => {
                "put a space into the text there: it matches any spaces, or none"
            }
            None => "mend the input; if the text goes on in the next line, write `\\n` there",
            Some(_) => {
                "mend the input, or make the text follow it; a text is matched from left to right, with no going back"
            }
        };
        let length = rest.chars().next().map_or(0, char::len_utf8);
        let (message, label) = match texts.len() {
            1 => (
                format!("line {number} {found} where the text needs {piece}"),
                format!("not {piece}"),
            ),
            _ => (
                format!("no `on` matches line {number}"),
                format!("the nearest needs {piece} here"),
            ),
        };
        let error =
            Diagnostic::new(TEXT_MISMATCH, message).excerpt(excerpt(length, label)).help(help);
        let error = error.label(span, if texts.len() == 1 { "read here" } else { "the nearest" });
        let others = texts.iter().filter(|text| text.1 != span).take(MOST_SHOWN);
        Ok(others.fold(error, |error, text| error.label(text.1, "")))
    }

    /// Whether only white space and at most one comma are left on the line.
    pub fn at_line_end(&self) -> bool {
        let rest = self.rest().trim_start_matches(is_space);
        is_blank(rest.strip_prefix(',').unwrap_or(rest))
    }

    /// Whether a table of no given length ends here, at a blank line or the end of the input.
    pub fn at_table_end(&mut self) -> Result<bool> {
        if word_from(&self.lines.text, self.cursor).is_some() {
            return Ok(false);
        }
        let next = self.lines.peek(0, self.lines.number + 1, &mut self.ahead)?;
        let is_over = next.is_none() || is_blank(&self.ahead);
        if is_over {
            self.last = Last::List { is_open: true };
        }
        Ok(is_over)
    }
}
