//! Lines that do not start with a statement's keyword.

use super::site::{Guess, Site};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::grammar::Rule;
use crate::syntax::text::quote;
use crate::syntax::token::{Token, TokenKind};
use crate::syntax::words;

/// The word that other languages and other habits use for a statement.
fn counterpart(word: &str) -> Option<&'static str> {
    Some(match word {
        "kind" | "state" | "type" | "tile" => "cell",
        "const" | "constant" | "parameter" => "param",
        "define" | "val" => "let",
        "echo" | "puts" | "show" | "write" | "println" | "printf" | "return" => "print",
        "assert" => "require",
        "scan" | "load" => "read",
        "init" => "start",
        "test" => "example",
        "neighborhood" | "neighbourhood" => "range",
        "boundary" | "border" => "edges",
        _ => return None,
    })
}

fn advice(word: &str) -> Option<&'static str> {
    Some(match word {
        "if" | "unless" | "when" | "elif" | "else" => {
            "a condition ends a statement, as in `rule tree -> fire when ...` or `print 1 when ...`"
        }
        "for" | "foreach" => {
            "a `rule` applies to every cell by itself, and `count(...)` or `sum(...)` runs over \
             them all; `sum(E for k in 1..n)` runs over values"
        }
        "while" | "loop" | "do" | "until" => {
            "the rules repeat by themselves; say when they end with `stop when ...`"
        }
        "def" | "fn" | "func" | "function" => "declare a function with `let NAME(A, B) = ...`",
        "import" | "include" | "use" | "from" => "a rule file stands alone; remove this line",
        "int" | "float" | "bool" | "char" | "double" => {
            "types are inferred; declare a name with `let`, `param`, `field` or `var`"
        }
        "blocked" | "per" | "into" | "glyph" | "color" | "cropped" | "joined" => {
            "it goes on from the statement above, and must stand on that line"
        }
        "move" => {
            "a way of a `search` starts with `go`; a rule moves with `rule KIND -> move DIRECTION into KIND`"
        }
        "end" | "done" => "a block ends with `}`",
        "grid" => "write `read grid[rows, cols] of chars` or `fill grid[rows, cols]`",
        _ => return None,
    })
}

impl Site<'_> {
    pub(super) fn bad_start(&self) -> Guess {
        let token = self.token(0).filter(|_| self.rule == Rule::line)?;
        let before = self.text[..token.span.start].trim_end_matches([' ', '\t']);
        let is_first = self.at == 0;
        if !is_first && (!before.ends_with('\n') || !self.open_brackets().is_empty()) {
            return None;
        }
        let has_line_before = !before.trim_end().is_empty();
        let is_linking = matches!(token.text, "->" | "," | "=" | "|" | "&&" | "||" | "{")
            || words::is_operator(token.text) && !words::is_joining(token.text);
        if is_linking && has_line_before && (is_first || !self.expects_value()) {
            let sign = token.text;
            let error = self.error(code::SYNTAX, format!("a line cannot start with `{sign}`"));
            return Some(error.help(format!("put the `{sign}` at the end of the line before")));
        }
        if is_first { Some(self.no_keyword(token)) } else { self.broken_line(token) }
    }

    /// A statement that would parse on one line.
    fn broken_line(&self, next: Token) -> Guess {
        let (last, gap) = (self.token(-1)?, Span::new(self.gap().end, next.span.start));
        let word = quote(self.text, last.span);
        let error = Diagnostic::new(code::SYNTAX, format!("a line cannot end in `{word}`"));
        self.parses_with(gap, " ").then(|| {
            error.label(last.span, "the statement would end here").help(
                "join the two lines, or break after an operator, `,` or `->`; inside parentheses \
                 a line may end anywhere",
            )
        })
    }

    fn no_keyword(&self, first: Token) -> Box<Diagnostic> {
        let word = quote(self.text, first.span);
        let unknown = self.error(code::UNKNOWN_STATEMENT, format!("`{word}` is not a statement"));
        let keywords = words::STATEMENTS.iter().map(|keyword| keyword.word);
        let meant = counterpart(first.text).or_else(|| nearest(first.text, keywords.clone()));
        let start = Span::new(first.span.start, first.span.start);
        let fits = |keyword: &str| self.parses_with(start, &format!("{keyword} "));
        let missing = self.error(code::UNKNOWN_STATEMENT, "a statement starts with a keyword");
        match (meant, advice(first.text)) {
            (Some(meant), _) if self.parses_with(first.span, meant) => {
                unknown.help(format!("did you mean `{meant}`?")).fix(first.span, meant)
            }
            (_, Some(advice)) => unknown.help(advice),
            _ if fits("rule") => self.offer(missing, start, "rule "),
            _ if fits("cell")
                && self.token(2).is_some_and(|token| token.kind == TokenKind::Char) =>
            {
                self.offer(missing, start, "cell ")
            }
            _ if fits("let") => missing.help(format!(
                "write `let {word} = ...` to name a value, or `set {word} = ...` to change a var"
            )),
            _ if fits("set") => missing.help(format!(
                "write `{}` for a var, or `{}` for a field",
                self.mended(start, "set "),
                self.mended(start, "rule _ -> ")
            )),
            (Some(meant), _) => unknown.help(format!("did you mean `{meant}`?")),
            _ if first.kind != TokenKind::Word => missing.help(
                "a grid and its sizes belong in the input, which is named after the rule file; a \
                 comment starts with `#`",
            ),
            _ if self.word(1) == "(" && fits("print") => self.offer(missing, start, "print "),
            _ => unknown.help(
                "a statement starts with a keyword such as `read`, `cell`, `let`, `rule`, `stop` \
                 or `print`; a comment starts with `#`",
            ),
        }
    }
}
