//! Lines of a few plain integers, read where they lie in the buffer.

use super::{Last, TextReader};
use crate::diagnostic::Span;

/// Fills `values` from a whole line of just so many short runs of digits, with one space between
/// them. Gives its length without and with its end.
#[inline(always)]
fn parse(ahead: &[u8], values: &mut [i64]) -> Option<(usize, usize)> {
    let mut at = 0;
    for value in values {
        let (start, mut number) = (at, 0_i64);
        while let digit @ 0..10 = ahead.get(at)?.wrapping_sub(b'0') {
            (at, number) = (at + 1, number.wrapping_mul(10).wrapping_add(digit.into()));
        }
        (1..=18).contains(&(at - start)).then_some(())?;
        (*value, at) = (number, at + usize::from(ahead[at] == b' '));
    }
    match ahead[at..] {
        [b'\n', ..] => Some((at, at + 1)),
        [b'\r', b'\n', ..] => Some((at, at + 2)),
        _ => None,
    }
}

impl TextReader<'_> {
    /// Uses up each next line of `count` plain integers for as long as `take` agrees. They are put
    /// at the start of `values`, which at the end holds those of the last line that was taken.
    #[inline(always)]
    pub fn clean_records(
        &mut self,
        (count, span): (usize, Span),
        values: &mut [i64],
        mut take: impl FnMut(&[i64]) -> bool,
    ) {
        let is_used_up = self.header_length.is_some() && matches!(self.rest(), "" | " ");
        if !(self.takes_clean_rows && is_used_up) {
            return;
        }
        let (ahead, mut taken, mut lines, mut last) = (self.lines.ahead(), 0, 0, 0..0);
        while let Some((length, with_end)) = parse(&ahead[taken..], &mut values[..count])
            && take(values)
        {
            (last, taken, lines) = (taken..taken + length, taken + with_end, lines + 1);
        }
        if lines > 0 {
            parse(&ahead[last.start..], &mut values[..count]);
            self.lines.skip_plain(lines, last, taken);
            (self.cursor, self.last, self.last_span) = (self.lines.text.len(), Last::Value, span);
        }
    }
}
