//! Builds the text after `read` and `on`.

use rustc_hash::FxHashMap;

use super::grammar::{self, Failure, Pair, Parts, Rule};
use super::parser::Parser;
use super::text::normalized;
use super::tree::Name;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::program::{Piece, Template};

impl<'t> Parser<'t> {
    /// A text with a mistake gives the words in it, which it may have been meant to declare.
    pub(super) fn template(
        &mut self,
        pair: Pair<'t>,
    ) -> std::result::Result<Template<Name>, Vec<Name>> {
        let span = self.span(&pair);
        let inner = Span::new(span.start + 1, span.end - 1);
        let base = std::mem::replace(&mut self.base, inner.start);
        let pieces = match grammar::parse(Rule::template_body, &self.text[inner.start..inner.end]) {
            Ok(mut pairs) => self.pieces(&Parts::of(pairs.next().expect("a match has a pair"))),
            Err(failure) => Err(self.bad_template(inner, failure)),
        };
        self.base = base;
        pieces.and_then(|pieces| checked(Template(pieces), span)).map_err(|error| {
            self.report.add(error);
            let words = pair.as_str().split(|c: char| !c.is_alphanumeric() && c != '_');
            words.map(|word| Name { text: normalized(word), span }).collect()
        })
    }

    fn pieces(&self, parts: &Parts<'t>) -> Result<Vec<Piece<Name>>> {
        let mut pieces = Vec::new();
        for part in parts.iter() {
            if part.as_rule() == Rule::slot {
                let slot = Parts::of(part);
                let name = slot.find(Rule::name).map(|name| self.name(name));
                pieces.push(Piece::Hole(super::statement::read_type(&slot), name));
                continue;
            }
            let mut plain = String::new();
            self.piece(&part, &mut plain)?;
            for c in normalized(&plain).chars() {
                match (pieces.last(), c) {
                    // The first takes all that there is, and would leave the second nothing.
                    (Some(Piece::LineEnd), '\n' | ' ') | (Some(Piece::Space) | None, ' ') => {}
                    (_, '\n') => pieces.push(Piece::LineEnd),
                    (_, ' ') => pieces.push(Piece::Space),
                    _ => pieces.push(Piece::Char(c)),
                }
            }
        }
        Ok(pieces)
    }

    fn bad_template(&self, inner: Span, failure: Failure) -> Box<Diagnostic> {
        let before = &self.text[inner.start..inner.start + failure.offset()];
        let is_in_hole = matches!(&failure, Failure::Unexpected { expected, .. } if !expected.contains(&Rule::escape));
        let Some(brace) = before.rfind('{').filter(|_| is_in_hole) else {
            return self.bad_quoted(inner, failure);
        };
        let rest = &self.text[inner.start + brace..inner.end];
        let end = rest.find('}').map_or(inner.end, |end| inner.start + brace + end + 1);
        Diagnostic::new(code::BAD_LITERAL, "a hole in a text that is read holds one name")
            .label(Span::new(inner.start + brace, end), "")
            .help("write `{n}` for an integer, `{float x}`, `{char c}`, `{_}` to drop a value, or `{{` for a brace")
    }
}

fn checked(text: Template<Name>, span: Span) -> Result<Template<Name>> {
    let error = |message: &str| Diagnostic::new(code::BAD_LITERAL, message).label(span, "");
    if text.0.iter().all(|piece| matches!(piece, Piece::Space | Piece::LineEnd | Piece::Char('\t')))
    {
        return Err(error("this text is blank, so it would read nothing")
            .help("drop it: white space and line ends are skipped before whatever is read"));
    } else if matches!(text.0[0], Piece::LineEnd) {
        return Err(error("a text that is read cannot begin with `\\n`")
            .help("drop it: white space and line ends are skipped before each text"));
    }
    let mut seen = FxHashMap::default();
    for (name, _) in text.holes() {
        if let Some(first) = seen.insert(&name.text, name.span) {
            return Err(Diagnostic::new(
                code::DECLARED_TWICE,
                format!("this text reads `{}` twice", name.text),
            )
            .label(name.span, "the second")
            .label(first, "the first")
            .help("give one of them another name, or drop its value with `{_}`"));
        }
    }
    Ok(text)
}
