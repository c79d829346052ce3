//! The words that may stand at the cursor, judged by the tokens before it.

use gen_lsp_types::{CompletionItem, CompletionItemKind as Icon};

use super::document::Document;
use super::hover::described;
use crate::check::COLORS;
use crate::check::outline::Meaning;
use crate::diagnostic::Span;
use crate::syntax::builtins::{Builtin, FUNCTIONS, RANGES, VALUES};
use crate::syntax::{Token, TokenKind, tokens, words};

fn item(label: &str, icon: Icon, detail: &str, about: &str) -> CompletionItem {
    CompletionItem {
        label: label.into(),
        kind: Some(icon),
        detail: Some(detail.into()),
        documentation: Some(about.into()),
        ..Default::default()
    }
}

fn keywords(words: &[&str]) -> Vec<CompletionItem> {
    words.iter().map(|word| item(word, Icon::Keyword, "", "")).collect()
}

fn built_in<L>(table: &[Builtin<L>], icon: Icon) -> Vec<CompletionItem> {
    table
        .iter()
        .map(|builtin| item(builtin.doc.name(), icon, builtin.doc.usage, builtin.doc.about))
        .collect()
}

impl Document {
    pub fn completions(&self, offset: usize) -> Vec<CompletionItem> {
        let mut before: Vec<Token> = tokens(&self.text, Span::new(0, offset)).collect();
        before.pop_if(|typed| typed.kind == TokenKind::Word && typed.span.end == offset);
        if before
            .last()
            .is_some_and(|last| matches!(last.kind, TokenKind::Comment | TokenKind::Unclosed))
        {
            return Vec::new();
        }
        let statement = statement_so_far(&before);
        let words: Vec<&str> =
            statement.iter().filter(|token| token.is_code()).map(|token| token.text).collect();
        let declared = |is_wanted: fn(Meaning) -> bool| self.declared(offset, is_wanted);
        let kinds = || declared(|meaning| matches!(meaning, Meaning::Kind(_)));
        let ranges = || {
            [declared(|meaning| meaning == Meaning::Range), built_in(RANGES, Icon::Class)].concat()
        };
        let values = || {
            [
                declared(|meaning| meaning != Meaning::Range),
                built_in(VALUES, Icon::Constant),
                built_in(FUNCTIONS, Icon::Function),
                keywords(words::INNER),
                keywords(&["true", "false", "inf"]),
            ]
            .concat()
        };
        match words[..] {
            [] => {
                let statements = words::STATEMENTS.iter();
                let statements = statements.map(|each| {
                    item(each.word, Icon::Keyword, &each.usage.replace('`', ""), each.about)
                });
                [statements.collect(), keywords(&["when", "after", "with", "and", "or", "else"])]
                    .concat()
            }
            ["cell" | "field" | "let" | "param" | "var" | "range" | "choose"]
            | [.., "as" | "for"] => Vec::new(),
            ["phase", .., "in"] if words.len() < 4 => keywords(&["turn"]),
            ["repeat", "until"] => keywords(&["end", "line ends"]),
            [.., "for", _, "in"] | ["choose", _, "in"] => values(),
            ["choose", .., "each"] => keywords(&["step"]),
            [.., "over"]
                if !self.declared(offset, |meaning| meaning == Meaning::Choice).is_empty() =>
            {
                keywords(&["choices"])
            }
            [.., "in"] | [.., "via", ":"] | ["range", _, "="] | ["range", .., "+"] => ranges(),
            [.., "->"] => {
                let stores =
                    declared(|meaning| matches!(meaning, Meaning::Field(_) | Meaning::Var(_)));
                [kinds(), stores, keywords(&["move", "kind"])].concat()
            }
            ["cell", .., "color"] => {
                COLORS.iter().map(|color| item(color.0, Icon::Color, "", "")).collect()
            }
            ["read", .., "of"] => keywords(&["chars", "digits", "numbers", "floats"]),
            ["edges"] => [kinds(), keywords(&["wrap", "grow"])].concat(),
            ["edges", "grow"] | ["fill", .., "with"] => kinds(),
            ["stop"] => keywords(&["when", "after"]),
            ["set"] => declared(|meaning| matches!(meaning, Meaning::Var(_) | Meaning::Param(_))),
            _ => values(),
        }
    }

    /// The names that can be seen from this byte.
    fn declared(&self, offset: usize, is_wanted: impl Fn(Meaning) -> bool) -> Vec<CompletionItem> {
        let sound = self.outline.declarations.iter().filter(|each| each.meaning != Meaning::Broken);
        let sound = sound.filter(|each| {
            each.scope.is_none_or(|scope| (scope.start..=scope.end).contains(&offset))
        });
        let items = sound.filter(|each| is_wanted(each.meaning)).map(|declaration| {
            let icon = match declaration.meaning {
                Meaning::Kind(_) => Icon::EnumMember,
                Meaning::Field(_) => Icon::Field,
                Meaning::Range => Icon::Class,
                Meaning::Function => Icon::Function,
                Meaning::Param(_) | Meaning::Read(_) | Meaning::Choice => Icon::Constant,
                _ => Icon::Variable,
            };
            let detail = declaration.sense.map(described).unwrap_or_default();
            item(&declaration.name, icon, &detail, self.source(declaration.statement))
        });
        items.collect()
    }
}

/// The last tokens, back to a brace or to the end of a line that nothing leaves open.
fn statement_so_far<'a, 't>(tokens: &'a [Token<'t>]) -> &'a [Token<'t>] {
    let (mut start, mut last) = (0, "");
    for (index, token) in tokens.iter().enumerate() {
        let is_open = last == "(" || words::is_continuing(last);
        if matches!(token.text, "{" | "}") || token.kind == TokenKind::LineEnd && !is_open {
            start = index + 1;
        }
        if token.is_code() {
            last = token.text;
        }
    }
    &tokens[start..]
}
