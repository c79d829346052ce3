//! Slips in the head of a `search` and in a `go`.

use super::site::{Guess, Site};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};

const PARTS: [&str; 4] = ["into", "when", "cost", "with"];

impl Site<'_> {
    pub(super) fn bad_way(&self) -> Guess {
        let is_go = self.keyword() == "go";
        (is_go || self.keyword() == "search").then_some(())?;
        self.open_brackets().is_empty().then_some(())?;
        let (token, last) = (self.token(0)?, self.word(-1));
        let error = |message: &str| self.error(code::SYNTAX, message);
        let second = self.tokens.get(1).filter(|second| is_go && PARTS.contains(&second.text));
        if let Some(second) = second.filter(|_| self.at <= 2) {
            let start = Span::new(second.span.start, second.span.start);
            let error =
                Diagnostic::new(code::SYNTAX, "a `go` needs a way first").label(second.span, "");
            return Some(error.help(format!(
                "a way is a range, a direction or an offset, as in `{}`",
                self.mended(start, "cross ")
            )));
        }
        let starts_a_line =
            self.text[..token.span.start].trim_end_matches([' ', '\t']).ends_with('\n');
        let is_after_a_part = PARTS.iter().any(|part| self.follows(part));
        Some(match token.text {
            ":" if matches!(last, "from" | "to" | "into" | "cost") => {
                self.offer(error(&format!("`{last}` takes no colon here")), token.span, "")
            }
            "to" if !is_go && self.follows("with") => {
                error("`to` comes before `with`").help("write `search NAME from START to GOAL with STATE = ...`")
            }
            _ if !is_go => return None,
            "," if PARTS.contains(&self.word(1)) => {
                self.offer(error("no comma stands between the parts of a `go`"), token.span, "")
            }
            "|" | "," if !is_after_a_part && !self.follows("for") => error("a `go` has one way")
                .help("join ranges with `+`, as in `left + right`; for directions that are worked out, write `go d for d in A | B`"),
            "through" => self.offer(error("in a `go`, the cells that may be entered follow `into`"), token.span, "into"),
            "for" if is_after_a_part => error("the `for` of a `go` comes right after its way")
                .help("move it before `into`, `when`, `cost` and `with`"),
            _ if starts_a_line && self.expects_operator() => error("this line continues the `go` above, and does not fit there")
                .help("start each way with `go`, and end the search with `}`"),
            _ => return None,
        })
    }
}
