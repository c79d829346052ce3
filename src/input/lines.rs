//! Streams an input line by line through one small buffer.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::builder::out_of_memory;
use super::decode::{cp949_warning, from_cp949, marked_encoding, not_text};
use crate::diagnostic::codes::input::CANNOT_READ;
use crate::diagnostic::{Diagnostic, Excerpt, Result};

/// Small inputs touch few pages; large ones move up to a buffer that still fits the cache.
const FIRST_BUFFER: usize = 4 << 10;
const FULL_BUFFER: usize = 64 << 10;

/// White space, and the invisible marks that editors and web pages leave behind.
pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a')
}

pub(super) fn is_blank(text: &str) -> bool {
    text.chars().all(is_space)
}

/// Lines end in LF, CR LF, CR CR LF or a lone CR.
pub(super) struct Lines<'a> {
    source: Box<dyn Read + 'a>,
    has_started: bool,
    has_ended: bool,
    buffer: Vec<u8>,
    /// The bytes of the buffer that follow the current line.
    unread: Range<usize>,
    current: Range<usize>,
    /// `None` until a line that is not ASCII settles it.
    is_cp949: Option<bool>,
    /// The current line's number, from 1.
    pub number: usize,
    /// The line that was last [loaded](Lines::load).
    pub text: String,
    /// The memory limit, which one line may not exceed.
    pub max_bytes: u64,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Lines<'a> {
    pub fn new(source: Box<dyn Read + 'a>) -> Self {
        Self {
            source,
            has_started: false,
            has_ended: false,
            buffer: Vec::new(),
            unread: 0..0,
            current: 0..0,
            is_cp949: None,
            number: 0,
            text: String::new(),
            max_bytes: u64::MAX,
            warnings: Vec::new(),
        }
    }

    /// Moves to the next line, if there is one, without decoding it.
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

    /// Decodes the current line into [`Lines::text`], straight after [`Lines::advance`].
    pub fn load(&mut self) -> Result<()> {
        if self.is_cp949.is_none() && !self.bytes().is_ascii() {
            // One short line of CP949 may happen to be valid UTF-8, so look at all that is at hand.
            let ahead = &self.buffer[self.current.start..self.unread.end];
            let is_broken = str::from_utf8(ahead).is_err_and(|error| error.error_len().is_some());
            let whole_lines = memchr::memrchr(b'\n', ahead).unwrap_or(self.current.len());
            let is_cp949 = is_broken && from_cp949(&ahead[..whole_lines]).is_some();
            self.warnings.extend(is_cp949.then(|| cp949_warning("the input")));
            self.is_cp949 = Some(is_cp949);
        }
        let mut text = std::mem::take(&mut self.text);
        text.clear();
        let line = self.decoded(self.bytes());
        text.push_str(&line.ok_or_else(|| not_text("the input", self.bytes(), self.number))?);
        self.text = text;
        Ok(())
    }

    /// Moves to the next line, if there is one, and decodes it.
    pub fn read(&mut self) -> Result<bool> {
        Ok(self.advance()? && self.load().map(|()| true)?)
    }

    /// Whether every later line is blank. None of them is used up.
    pub fn rest_is_blank(&mut self) -> Result<bool> {
        let mut skipped = 0;
        while let Some((length, with_end)) = self.measure(skipped)? {
            let line = &self.buffer[self.unread.start + skipped..][..length];
            if !self.decoded(line).is_some_and(|text| is_blank(&text)) {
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

    fn decoded<'b>(&self, bytes: &'b [u8]) -> Option<Cow<'b, str>> {
        match self.is_cp949 {
            Some(true) => from_cp949(bytes),
            _ => str::from_utf8(bytes).ok().map(Cow::Borrowed),
        }
    }

    /// The length of the line that starts `skipped` bytes ahead, without and with its end.
    fn measure(&mut self, skipped: usize) -> Result<Option<(usize, usize)>> {
        if !self.has_started {
            self.start()?;
        }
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

    /// Drops a byte order mark, and puts a decoder before UTF-16.
    #[cold]
    fn start(&mut self) -> Result<()> {
        self.has_started = true;
        while self.unread.len() < 3 && !self.has_ended {
            self.fill()?;
        }
        let (encoding, mark) = marked_encoding(&self.buffer[self.unread.clone()]);
        self.unread.start += mark;
        if encoding != UTF_8 {
            let taken = io::Cursor::new(self.buffer[self.unread.clone()].to_vec());
            let rest = std::mem::replace(&mut self.source, Box::new(io::empty()));
            let mut decoder = DecodeReaderBytesBuilder::new();
            self.source = Box::new(decoder.encoding(Some(encoding)).build(taken.chain(rest)));
            (self.unread, self.has_ended) = (0..0, false);
        }
        Ok(())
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
            self.grow()?;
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

    fn grow(&mut self) -> Result<()> {
        let old = self.buffer.len();
        let new = if old == 0 { FIRST_BUFFER } else { (2 * old).max(FULL_BUFFER) };
        let is_allowed = new <= FULL_BUFFER || new as u64 <= self.max_bytes / 2;
        if !is_allowed || self.buffer.try_reserve_exact(new - old).is_err() {
            let what = format!("line {} of the input", self.number + 1);
            return Err(out_of_memory(&what, self.max_bytes));
        }
        self.buffer.resize(new, 0);
        Ok(())
    }
}

pub(super) fn cannot_read(error: io::Error) -> Box<Diagnostic> {
    Diagnostic::new(CANNOT_READ, format!("cannot read the input: {error}"))
}
