//! What the grammar would have taken, in the user's words.

use super::site::Site;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::rules as code;
use crate::syntax::grammar::Rule;
use crate::syntax::text::quote;
use crate::syntax::words;

const VALUE: &str = "a value";
const OPERATOR: &str = "an operator";

fn keyword(rule: Rule) -> Option<String> {
    format!("{rule:?}").strip_prefix("kw_").map(str::to_owned)
}

/// `None` for what is not worth naming.
fn described(rule: Rule) -> Option<String> {
    use Rule::*;
    let words = match rule {
        phrase | expression | bound | number | constant | char | position | prefix | choice => {
            VALUE
        }
        pattern | alternative => "a pattern",
        name | named | target | assignment | parameter | first_state => "a name",
        kind | movement => "an effect",
        arithmetic | logic | test | kw_is | kw_at => OPERATOR,
        integer => "a whole number",
        text => "text in double quotes",
        long_text => "`\"\"\"`",
        format => "`chars`, `digits`, `numbers` or `floats`",
        end | EOI => "the end of the line",
        condition => "`when`",
        after => "`after`",
        entry => "`into`",
        price => "`cost`",
        changes => "`with`",
        chance => "`with chance`",
        sizes | open_square => "`[`",
        close_square => "`]`",
        close_round => "`)`",
        open_brace => "`{`",
        close_brace => "`}`",
        equals => "`=`",
        arrow => "`->`",
        comma => "`,`",
        bar => "`|`",
        _ => return keyword(rule).map(|key| std::format!("`{key}`")),
    };
    Some(words.to_owned())
}

impl Site<'_> {
    fn expects_described(&self, words: &str) -> bool {
        self.expected.iter().any(|&rule| described(rule).is_some_and(|found| found == words))
    }

    pub(super) fn expected_keywords(&self) -> impl Iterator<Item = String> {
        let keywords = self.expected.iter().filter_map(|&rule| keyword(rule));
        keywords.filter(|word| !words::is_operator(word))
    }

    pub(super) fn expects_value(&self) -> bool {
        self.expects_described(VALUE) || self.expects(Rule::kind)
    }

    pub(super) fn expects_operator(&self) -> bool {
        self.expects(Rule::arithmetic)
    }

    pub(super) fn expects_when(&self) -> bool {
        self.expects_described("`when`")
    }

    /// The token that does not fit, for a message.
    pub(super) fn found(&self) -> String {
        match self.token(0) {
            Some(token) if token.text.len() > 32 => "this".to_owned(),
            Some(token) => format!("`{}`", quote(self.text, token.span)),
            None => "the end of the line".to_owned(),
        }
    }

    /// What could stand at the failure, joined by commas and `or`.
    fn choices(&self) -> String {
        match self.word(-1) {
            "->" => return "an effect".to_owned(),
            "at" | "move" if !self.expects_operator() => return "a direction".to_owned(),
            "go" if self.expects_value() => return "a range, a direction or an offset".to_owned(),
            "in" => return "a range".to_owned(),
            "glyph" => return "a char".to_owned(),
            "color" => return "a colour".to_owned(),
            "when" | "where" | "and" | "or" | "not" | "if" => return "a condition".to_owned(),
            _ if self.expects_value() => return VALUE.to_owned(),
            _ => {}
        }
        let mut choices: Vec<String> = Vec::new();
        for choice in self.expected.iter().filter_map(|&rule| described(rule)) {
            // After a value, `[` is as good as an operator.
            let is_operator = choice == "`[`" && self.expects_operator();
            if !is_operator && !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        choices.sort_by_key(|choice| (choice.starts_with("the "), choice == OPERATOR));
        match choices.split_last() {
            Some((last, rest @ [_, ..])) => format!("{} or {last}", rest.join(", ")),
            _ => choices.pop().unwrap_or_else(|| "the end of the pattern".to_owned()),
        }
    }

    /// The error when there is no better guess.
    pub(super) fn unexpected(&self) -> Box<Diagnostic> {
        let (choices, last) = (self.choices(), self.token(-1));
        let error = match (self.token(0), last) {
            (None, Some(last)) => {
                let message = format!("expected {choices} after `{}`", quote(self.text, last.span));
                Diagnostic::new(code::SYNTAX, message).label(last.span, "nothing follows this")
            }
            (None, None) => self.error(code::SYNTAX, "a value is missing"),
            (Some(_), _) => {
                self.error(code::SYNTAX, format!("expected {choices}, not {}", self.found()))
            }
        };
        let is_after_value = self.expects_operator() && self.token(0).is_some();
        error.help(match words::statement(self.keyword()) {
            _ if is_after_value && self.parses_with(self.gap(), " and ") => {
                "two values need an operator between them, such as `and`, `==` or `*`".to_owned()
            }
            _ if self.word(-1) == "," && self.expects_value() => {
                "remove the comma, or put a value after it".to_owned()
            }
            Some(keyword) => format!("the form is `{}`", keyword.usage),
            None => "write an expression, such as `count(fire)` or `height + 1`".to_owned(),
        })
    }
}
