//! The lines that one diagnostic shows, as a source for miette.
//!
//! miette gets only these lines, clipped and cleaned. Given whole files it would count columns in
//! bytes, print control characters raw, and panic on a label far along a line.

use std::ops::Range;

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::excerpt::Clipped;
use super::{Diagnostic, Excerpt, Label, Sources, line_and_column, printable};

/// A label over more lines than this marks only its first.
const TALLEST_LABEL: usize = 5;

#[derive(Debug, Default)]
pub(super) struct Snippets {
    text: String,
    lines: Vec<Line>,
    pub labels: Vec<LabeledSpan>,
    /// The true column at which each label starts.
    columns: Vec<usize>,
}

#[derive(Debug)]
struct Line {
    file: String,
    number: usize,
    /// Bytes of [`Snippets::text`], with the line end.
    bytes: Range<usize>,
}

/// A shown line of the rule file.
struct RuleLine<'a> {
    start: usize,
    clipped: Clipped<'a>,
    shown_at: usize,
}

impl Snippets {
    pub fn of(diagnostic: &Diagnostic, sources: &Sources) -> Self {
        let mut snippets = Self::default();
        if let Some(excerpt) = &diagnostic.excerpt {
            snippets.add_excerpt(excerpt, sources.input_name);
        }
        let mut labels: Vec<_> = diagnostic.labels.iter().enumerate().collect();
        labels.sort_by_key(|(_, label)| label.span);
        let mut shown = Vec::new();
        for (rank, label) in labels {
            snippets.add_label(label, rank == 0, sources, &mut shown);
        }
        snippets
    }

    fn add_excerpt(&mut self, excerpt: &Excerpt, input_name: &str) {
        self.add_line(excerpt.file.as_deref().unwrap_or(input_name), excerpt.line, &excerpt.text);
        self.mark(excerpt.mark.clone(), excerpt.column, &excerpt.label, true);
    }

    fn add_label<'a>(
        &mut self,
        label: &Label,
        is_primary: bool,
        sources: &Sources<'a>,
        shown: &mut Vec<RuleLine<'a>>,
    ) {
        let text = sources.rules;
        // A place past the last line, such as the end of the file, is shown at that line's end.
        let last = text.trim_end_matches(['\r', '\n']).len();
        let start = text.floor_char_boundary(label.span.start.min(last));
        let marked = text[start..text.floor_char_boundary(label.span.end).max(start)].trim_end();
        let height = marked.split('\n').count();
        let height = if height > TALLEST_LABEL { 1 } else { height };
        let (first_number, column) = line_and_column(text, start);

        let mut line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let mut mark = 0..0;
        for (index, whole) in text[line_start..].split('\n').take(height).enumerate() {
            let focus = start.saturating_sub(line_start);
            let known = shown.iter().position(|l| l.start == line_start && l.clipped.shows(focus));
            let known = known.unwrap_or_else(|| {
                let clipped = Clipped::around(whole.trim_end_matches('\r'), focus);
                let shown_at = self.text.len();
                self.add_line(sources.rules_name, first_number + index, &clipped.text());
                shown.push(RuleLine { start: line_start, clipped, shown_at });
                shown.len() - 1
            });
            let RuleLine { clipped, shown_at, .. } = &shown[known];
            if index == 0 {
                mark.start = shown_at + clipped.offset(focus);
            }
            mark.end = shown_at + clipped.offset(start + marked.len() - line_start);
            line_start += whole.len() + 1;
        }
        self.mark(mark, column, &label.text, is_primary);
    }

    fn add_line(&mut self, file: &str, number: usize, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        self.text.push('\n');
        self.lines.push(Line { file: printable(file), number, bytes: start..self.text.len() });
    }

    fn mark(&mut self, bytes: Range<usize>, column: usize, text: &str, is_primary: bool) {
        let text = (!text.is_empty()).then(|| printable(text));
        let span = SourceSpan::from(bytes.start..bytes.end.max(bytes.start));
        self.columns.push(column);
        self.labels.push(if is_primary {
            LabeledSpan::new_primary_with_span(text, span)
        } else {
            LabeledSpan::new_with_span(text, span)
        });
    }
}

impl SourceCode for Snippets {
    /// Refusing a span over lines that are not neighbours makes miette draw them apart.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _before: usize,
        _after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let line_of = |offset| self.lines.iter().position(|line| line.bytes.contains(&offset));
        let (first, last) = line_of(span.offset())
            .zip(line_of(span.offset() + span.len()))
            .ok_or(MietteError::OutOfBounds)?;
        let lines = &self.lines[first..=last];
        if !lines.is_sorted_by(|a, b| a.file == b.file && a.number + 1 == b.number) {
            return Err(MietteError::OutOfBounds);
        }
        let bytes = lines[0].bytes.start..self.lines[last].bytes.end;
        let label = self.labels.iter().position(|label| label.offset() == span.offset());
        Ok(Box::new(MietteSpanContents::new_named(
            lines[0].file.clone(),
            self.text[bytes.clone()].as_bytes(),
            bytes.into(),
            lines[0].number - 1,
            label.map_or(0, |label| self.columns[label] - 1),
            lines.len(),
        )))
    }
}
