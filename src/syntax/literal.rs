//! Builds numbers, chars and text.

use super::explain;
use super::grammar::{self, Failure, Pair, Parts, Rule};
use super::parser::Parser;
use super::text::normalized;
use super::tree::{ExprId, ExprKind};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::program::{INF, Value};

/// A double has no more decimals than this.
const MAX_DECIMALS: u16 = 1074;

impl<'t> Parser<'t> {
    pub(super) fn literal(&mut self, pair: Pair<'t>) -> ExprId {
        let span = self.span(&pair);
        let kind = match (pair.as_rule(), pair.as_str()) {
            (Rule::number, written) => number(written, span).map(ExprKind::Literal),
            (Rule::char, _) => self.char(span).map(|c| ExprKind::Literal(Value::Char(c))),
            (Rule::text, _) => self.text(span),
            (_, "_") => Ok(ExprKind::Any),
            (_, "inf") => Ok(ExprKind::Literal(Value::Int(INF))),
            (_, truth) => Ok(ExprKind::Literal(Value::Truth(truth == "true"))),
        };
        match kind {
            Ok(kind) => self.add(kind, span),
            Err(error) => self.broken(error, span),
        }
    }

    pub(super) fn unsigned(&mut self, pair: Pair<'t>) -> u64 {
        pair.as_str().replace('_', "").parse().unwrap_or_else(|_| {
            self.report.add(
                Diagnostic::new(code::BAD_LITERAL, "this number is too large")
                    .label(self.span(&pair), "")
                    .help(format!("the largest is {}", u64::MAX)),
            );
            0
        })
    }

    /// Runs `build` on the pieces between the quotes at `span`.
    fn quoted<T>(
        &mut self,
        rule: Rule,
        span: Span,
        build: impl FnOnce(&mut Self, Parts<'t>) -> Result<T>,
    ) -> Result<T> {
        let inner = Span::new(span.start + 1, span.end - 1);
        let mut pairs = grammar::parse(rule, &self.text[inner.start..inner.end])
            .map_err(|failure| self.bad_quoted(inner, failure))?;
        let base = std::mem::replace(&mut self.base, inner.start);
        let built = build(self, Parts::of(pairs.next().expect("a match has a pair")));
        self.base = base;
        built
    }

    pub(super) fn bad_quoted(&self, inner: Span, failure: Failure) -> Box<Diagnostic> {
        let Failure::Unexpected { offset, expected } = &failure else {
            return super::limits::too_nested(Span::new(inner.start, inner.start));
        };
        let at = inner.start + offset;
        let rest = &self.text[at..inner.end];
        let first =
            |count| Span::new(at, at + rest.chars().take(count).map(char::len_utf8).sum::<usize>());
        let brace = inner.start + self.text[inner.start..at].rfind('{').unwrap_or(0);
        let error = |message: &str| Diagnostic::new(code::BAD_LITERAL, message);
        let in_hole = !expected.iter().any(|rule| {
            matches!(rule, Rule::escape | Rule::text_body | Rule::char_body | Rule::template_body)
        });
        if rest.starts_with('\\') && !in_hole {
            error(&format!("`{}` is not an escape", self.quote(first(2))))
                .label(first(2), "")
                .help(r#"the escapes are `\n`, `\t`, `\\`, `\'`, `\"` and `\u{..}`"#)
        } else if rest.starts_with('}') && !in_hole {
            error("this `}` closes nothing")
                .label(first(1), "")
                .help("write `}}` for a brace")
                .fix(first(1), "}}")
        } else if rest.starts_with(':') {
            error("this is not a number of decimals")
                .label(first(1), "")
                .help("the only format is a number of decimals, as in `{value:.2}`")
        } else if rest.is_empty() || self.text[..at].ends_with('{') {
            error("a `{` in text needs a value and a `}`").label(Span::new(brace, at), "").help(
                "write `{time}` for a value, or `{{` for a brace; no `\"` can stand between the \
                 braces",
            )
        } else {
            let failure = Failure::Unexpected { offset: at - brace, expected: expected.clone() };
            explain::failure(self.text, Rule::text_body, Span::new(brace, inner.end), failure)
        }
    }

    /// The characters that a piece of quoted text stands for.
    pub(super) fn piece(&self, pair: &Pair<'t>, into: &mut String) -> Result<()> {
        let written = pair.as_str();
        match (pair.as_rule(), written) {
            (Rule::doubled_brace, _) => into.push_str(&written[1..]),
            (Rule::escape, "\\n") => into.push('\n'),
            (Rule::escape, "\\t") => into.push('\t'),
            (Rule::escape, _) if written.len() == 2 => into.push_str(&written[1..]),
            (Rule::escape, _) => {
                let point = u32::from_str_radix(&written[3..written.len() - 1], 16).ok();
                into.push(point.and_then(char::from_u32).ok_or_else(|| {
                    Diagnostic::new(code::BAD_LITERAL, "no character has this number")
                        .label(self.span(pair), "")
                        .help("characters run up to `\\u{10FFFF}`, without D800 to DFFF")
                })?);
            }
            _ => into.push_str(written),
        }
        Ok(())
    }

    fn char(&mut self, span: Span) -> Result<char> {
        if let [b'\'', byte, b'\''] = self.text.as_bytes()[span.start..span.end] {
            return Ok(char::from(byte));
        }
        let content = self.quoted(Rule::char_body, span, |parser, parts| {
            let mut content = String::new();
            parts.iter().try_for_each(|pair| parser.piece(&pair, &mut content))?;
            Ok(content)
        })?;
        content.parse().or_else(|_| normalized(&content).parse()).map_err(|_| {
            let error = Diagnostic::new(code::BAD_LITERAL, "a char is exactly one character");
            if content.is_empty() {
                return error
                    .label(span, "this has none")
                    .help("write `' '` for a space and `'\\''` for a quote");
            }
            let inner = self.quote(Span::new(span.start + 1, span.end - 1));
            error.label(span, format!("this has {}", content.chars().count())).help(format!(
                "text takes double quotes, as in `\"{inner}\"`; a pattern joins chars with `|`, \
                 as in `'a' | 'b'`"
            ))
        })
    }

    fn text(&mut self, span: Span) -> Result<ExprKind> {
        self.quoted(Rule::text_body, span, |parser, pieces| {
            let (mut parts, mut plain) = (Vec::new(), String::new());
            let flush = |parser: &mut Self, plain: &mut String| {
                let text = ExprKind::Literal(Value::text(std::mem::take(plain)));
                (parser.add(text, span), None)
            };
            for piece in pieces.iter() {
                if piece.as_rule() != Rule::hole {
                    parser.piece(&piece, &mut plain)?;
                    continue;
                }
                if !plain.is_empty() {
                    parts.push(flush(parser, &mut plain));
                }
                parts.push(parser.hole(&Parts::of(piece))?);
            }
            if parts.is_empty() {
                return Ok(ExprKind::Literal(Value::text(plain)));
            }
            if !plain.is_empty() {
                parts.push(flush(parser, &mut plain));
            }
            Ok(ExprKind::Text(parts))
        })
    }

    fn hole(&mut self, parts: &Parts<'t>) -> Result<(ExprId, Option<u16>)> {
        let value = self.expression(parts.get(Rule::expression));
        let Some(decimals) = parts.find(Rule::decimals) else { return Ok((value, None)) };
        match decimals.as_str()[2..].parse() {
            Ok(count) if count <= MAX_DECIMALS => Ok((value, Some(count))),
            _ => Err(Diagnostic::new(code::BAD_LITERAL, "these are too many decimals")
                .label(self.span(&decimals), "")
                .help(format!(
                    "the limit is {MAX_DECIMALS}, and a float is good for about 16 digits"
                ))),
        }
    }

    /// An example's name, in which a single brace is only a brace.
    pub(super) fn title(&mut self, pair: Pair<'t>) -> String {
        let written = &pair.as_str()[1..pair.as_str().len() - 1];
        if written.contains(['{', '}']) {
            return written.to_owned();
        }
        let id = self.literal(pair);
        match &self.tree[id].kind {
            ExprKind::Literal(text) => text.to_string(),
            _ => written.to_owned(),
        }
    }

    /// The whole lines between the `"""`, without their common indent.
    pub(super) fn long_text(&mut self, pair: Pair<'t>) -> String {
        let (span, written) = (self.span(&pair), pair.as_str());
        let inner = written[3..written.len() - 3].replace("\r\r\n", "\n").replace("\r\n", "\n");
        let lines: Vec<&str> = inner.split(['\n', '\r']).collect();
        let is_blank = |line: &str| line.trim().is_empty();
        match lines[..] {
            [first, ref lines @ .., last] if is_blank(first) && is_blank(last) => dedented(lines),
            [_, .., last] if let next @ ("input" | "output") = last.trim() => {
                self.resume_at = written.rfind(next).map(|at| span.start + at);
                self.report.add(explain::unclosed_long_text(span.start));
                String::new()
            }
            _ => {
                let start = if is_blank(lines[0]) { span.end - 3 } else { span.start };
                self.report.add(
                    Diagnostic::new(code::BAD_LITERAL, "an example's text is made of whole lines")
                        .label(Span::new(start, start + 3), "no text may share a line with this")
                        .help(
                            "start the text on the line after the first `\"\"\"`, and give the \
                             second a line of its own",
                        ),
                );
                String::new()
            }
        }
    }
}

fn dedented(lines: &[&str]) -> String {
    let filled = lines.iter().filter(|line| !line.trim().is_empty());
    let indents = filled.map(|line| &line[..line.len() - line.trim_start().len()]);
    let common = indents.reduce(|a, b| {
        let shared = a.chars().zip(b.chars()).take_while(|(x, y)| x == y);
        &a[..shared.map(|(x, _)| x.len_utf8()).sum()]
    });
    let strip = |line: &'_ str| {
        common.and_then(|indent| line.strip_prefix(indent)).unwrap_or("").to_owned()
    };
    lines.iter().map(|line| strip(line) + "\n").collect()
}

fn number(written: &str, span: Span) -> Result<Value> {
    let digits = written.replace('_', "");
    let (value, help) = if digits.contains(['.', 'e', 'E']) {
        let float = digits.parse().ok().filter(|x: &f64| x.is_finite());
        (float.map(Value::Float), "a float goes up to about 1.8e308; beyond every number is `inf`")
    } else {
        let integer = digits.parse().ok().filter(|&n| n < INF);
        (
            integer.map(Value::Int),
            "an integer goes up to 2 ^ 63 - 2; write a float such as `1e19`, or `inf`",
        )
    };
    value.ok_or_else(|| {
        Diagnostic::new(code::BAD_LITERAL, "this number is too large").label(span, "").help(help)
    })
}
