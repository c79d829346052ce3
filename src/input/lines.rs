//! Streams an input line by line through one small buffer.

use std::io::{self, Read};
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::plain::{UNDECODED, not_text};
use crate::diagnostic::codes::input::CANNOT_READ;
use crate::diagnostic::{Diagnostic, Excerpt, Result};

/// Small inputs touch few pages; large ones move up to a buffer that still fits the cache.
const FIRST_BUFFER: usize = 4 << 10;
const FULL_BUFFER: usize = 64 << 10;

/// The marks of no width that editors and web pages leave behind. Variation selectors are among them.
fn is_invisible(c: char) -> bool {
    matches!(c, '\x1a' | '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}')
}

/// Whether it is shown as one with a neighbour: an accent, a joiner, a skin tone or half a flag.
pub(super) fn is_attached(c: char) -> bool {
    unicode_normalization::char::is_combining_mark(c)
        || matches!(c, '\u{200c}' | '\u{200d}' | '\u{1f1e6}'..='\u{1f1ff}' | '\u{1f3fb}'..='\u{1f3ff}')
}

pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || is_invisible(c)
}

pub(super) fn is_blank(text: &str) -> bool {
    text.chars().all(is_space)
}

/// Lines end in LF, CR LF, CR CR LF or a lone CR.
pub(super) struct Lines<'a> {
    source: Box<dyn Read + 'a>,
    has_ended: bool,
    buffer: Vec<u8>,
    /// The bytes of the buffer that follow the current line.
    unread: Range<usize>,
    current: Range<usize>,
    /// The current line's number, from 1.
    pub number: usize,
    /// The line that was last [loaded](Lines::load).
    pub text: String,
}

impl<'a> Lines<'a> {
    pub fn new(source: Box<dyn Read + 'a>) -> Self {
        Self {
            source,
            has_ended: false,
            buffer: Vec::new(),
            unread: 0..0,
            current: 0..0,
            number: 0,
            text: String::new(),
        }
    }

    /// Moves to the next line, if there is one, without loading it.
    pub fn advance(&mut self) -> Result<bool> {
        let Some((length, with_end)) = self.measure(0)? else { return Ok(false) };
        self.current = self.unread.start..self.unread.start + length;
        self.unread.start += with_end;
        self.number += 1;
        Ok(true)
    }

    /// The current line, straight after [`Lines::advance`].
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.current.clone()]
    }

    /// Puts the current line into [`Lines::text`] as it is seen, straight after [`Lines::advance`].
    pub fn load(&mut self) -> Result<()> {
        decode(&self.buffer[self.current.clone()], self.number, &mut self.text)
    }

    /// Puts the line that starts `skipped` bytes ahead into `text`, and says where the next starts.
    /// It is not used up. `number` is its own.
    pub fn peek(
        &mut self,
        skipped: usize,
        number: usize,
        text: &mut String,
    ) -> Result<Option<usize>> {
        let Some((length, with_end)) = self.measure(skipped)? else { return Ok(None) };
        decode(&self.buffer[self.unread.start + skipped..][..length], number, text)?;
        Ok(Some(skipped + with_end))
    }

    /// Moves to the next line, if there is one, and loads it.
    pub fn read(&mut self) -> Result<bool> {
        // On a short, plain line, the general checks would take longer than all the rest.
        let ahead = self.ahead();
        if let Some(length) = ahead.iter().take(16).position(|byte| !(b' '..=b'~').contains(byte))
            && ahead[length] == b'\n'
        {
            self.skip_plain(1, 0..length, length + 1);
            return Ok(true);
        }
        Ok(self.advance()? && self.load().map(|()| true)?)
    }

    /// What the buffer holds after the current line.
    #[inline]
    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    /// Moves on by so many lines and bytes, and loads the last line, which must be printable ASCII.
    #[inline]
    pub fn skip_plain(&mut self, lines: usize, last: Range<usize>, bytes: usize) {
        self.current = self.unread.start + last.start..self.unread.start + last.end;
        self.text.clear();
        let line = &self.buffer[self.current.clone()];
        self.text.extend(line.iter().map(|&byte| char::from(byte & 0x7f)));
        (self.unread.start, self.number) = (self.unread.start + bytes, self.number + lines);
    }

    /// Whether every later line is blank. None of them is used up.
    pub fn rest_is_blank(&mut self) -> Result<bool> {
        let mut skipped = 0;
        while let Some((length, with_end)) = self.measure(skipped)? {
            let line = &self.buffer[self.unread.start + skipped..][..length];
            if !str::from_utf8(line).is_ok_and(is_blank) {
                return Ok(false);
            }
            skipped += with_end;
        }
        Ok(true)
    }

    /// The loaded line, with these bytes of it marked.
    pub fn excerpt(&self, mark: Range<usize>, label: impl Into<String>) -> Excerpt {
        Excerpt::new(self.number, &self.text, mark, label)
    }

    /// The length of the line that starts `skipped` bytes ahead, without and with its end.
    fn measure(&mut self, skipped: usize) -> Result<Option<(usize, usize)>> {
        let mut length = 0;
        loop {
            let ahead = &self.buffer[self.unread.start + skipped..self.unread.end];
            let found = memchr::memchr2(b'\n', b'\r', &ahead[length..]);
            length = found.map_or(ahead.len(), |at| length + at);
            let end = match &ahead[length..] {
                [] | [b'\r'] | [b'\r', b'\r'] if !self.has_ended => {
                    self.fill()?;
                    continue;
                }
                [] => return Ok((length > 0).then_some((length, length))),
                [b'\r', b'\r', b'\n', ..] => 3,
                [b'\r', b'\n', ..] => 2,
                _ => 1,
            };
            return Ok(Some((length, length + end)));
        }
    }

    /// Reads more, keeping what is unread.
    fn fill(&mut self) -> Result<()> {
        let was_full = self.unread.end == self.buffer.len();
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        self.current = 0..0;
        if was_full
            && (self.buffer.len() < FULL_BUFFER || self.unread.len() > self.buffer.len() / 2)
        {
            let old = self.buffer.len();
            self.buffer.resize(if old == 0 { FIRST_BUFFER } else { (2 * old).max(FULL_BUFFER) }, 0);
        }
        let count = loop {
            match self.source.read(&mut self.buffer[self.unread.end..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => break other.map_err(cannot_read)?,
            }
        };
        self.unread.end += count;
        self.has_ended = count == 0;
        Ok(())
    }
}

/// A line as it is seen.
#[inline]
fn decode(bytes: &[u8], number: usize, text: &mut String) -> Result<()> {
    // Every other byte of UTF-16 is 0, which is also a character of UTF-8.
    let is_wide = || 3 * memchr::memchr_iter(0, bytes).count() >= bytes.len();
    let is_text = |line: &&str| {
        !(bytes.contains(&0) && is_wide() || !line.is_ascii() && line.contains(UNDECODED))
    };
    let Some(line) = str::from_utf8(bytes).ok().filter(is_text) else {
        return Err(not_text("the input", number, &String::from_utf8_lossy(bytes)));
    };
    text.clear();
    if bytes.is_ascii() {
        text.push_str(line.trim_end_matches('\x1a'));
    } else {
        text.extend(line.chars().filter(|&c| !is_invisible(c)).nfc());
    }
    Ok(())
}

fn cannot_read(error: io::Error) -> Box<Diagnostic> {
    Diagnostic::new(CANNOT_READ, format!("cannot read the input: {error}"))
}
