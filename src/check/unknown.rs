//! The errors for a name that does not mean what its place needs.

use super::checker::Checker;
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::builtins::{self, Builtin, FUNCTIONS, RANGES, VALUES};

/// What people call things elsewhere, and what they are called here.
const OTHER_VALUES: &[(&[&str], &str)] = &[
    (&["True", "TRUE"], "true"),
    (&["False", "FALSE"], "false"),
    (&["infinity", "Infinity", "INF", "Inf"], "inf"),
    (&["column"], "col"),
    (&["columns"], "cols"),
    (&["step", "generation", "tick"], "time"),
    (&["border"], "edge"),
    (&["north"], "up"),
    (&["south"], "down"),
    (&["west"], "left"),
    (&["east"], "right"),
];
const OTHER_FUNCTIONS: &[(&[&str], &str)] = &[
    (&["len"], "length"),
    (&["avg", "average"], "mean"),
    (&["rand"], "random"),
    (&["choice", "choose"], "pick"),
    (&["ln"], "log"),
    (&["sort"], "sorted"),
    (&["exists", "some"], "any"),
    (&["total"], "sum"),
    (&["components"], "regions"),
    (&["bfs", "dist"], "distance"),
    (&["reachable"], "reached"),
];
const OTHER_RANGES: &[(&[&str], &str)] = &[
    (&["moore", "king"], "star"),
    (&["von_neumann", "neumann", "orthogonal", "plus"], "cross"),
    (&["square"], "box"),
    (&["circle", "disk"], "disc"),
    (&["self", "me"], "here"),
    (&["component"], "region"),
];

fn likely<'a, L>(
    name: &str,
    declared: impl Iterator<Item = &'a str>,
    table: &'static [Builtin<L>],
    others: &[(&[&str], &'static str)],
) -> Option<&'a str> {
    let built_in = table.iter().map(|builtin| -> &'a str { builtin.doc.name() });
    let other = others.iter().find(|other| other.0.contains(&name)).map(|other| other.1);
    nearest(name, declared.chain(built_in)).or(other)
}

fn unknown(
    what: &str,
    name: &str,
    span: Span,
    meant: Option<&str>,
    otherwise: String,
) -> Box<Diagnostic> {
    let error =
        Diagnostic::new(code::UNKNOWN_NAME, format!("unknown {what} `{name}`")).label(span, "");
    offer(error, span, meant, otherwise)
}

fn offer(
    error: Box<Diagnostic>,
    span: Span,
    meant: Option<&str>,
    otherwise: String,
) -> Box<Diagnostic> {
    match meant {
        Some(meant) => error.help(format!("did you mean `{meant}`?")).fix(span, meant),
        None => error.help(otherwise),
    }
}

fn other_sort(name: &str, span: Span, is: &str, wanted: &str) -> Box<Diagnostic> {
    Diagnostic::new(code::UNKNOWN_NAME, format!("`{name}` is a {is}, not a {wanted}"))
        .label(span, format!("a {wanted} is needed here"))
}

impl<'t> Checker<'t> {
    fn declared(&self, wanted: impl Fn(Meaning) -> bool) -> impl Iterator<Item = &'t str> {
        let symbols = self.symbols.iter().filter(move |symbol| wanted(symbol.meaning));
        symbols.map(|symbol| symbol.name.text.as_str())
    }

    pub(super) fn is_range_name(&self, name: &str) -> bool {
        self.ranges.contains_key(name) || builtins::find(RANGES, name).is_some()
    }

    pub(super) fn is_value_name(&self, name: &str) -> bool {
        self.values.contains_key(name) || builtins::find(VALUES, name).is_some()
    }

    fn range_as_value(&self, name: &str, span: Span) -> Box<Diagnostic> {
        let error = other_sort(name, span, "range", "value");
        match self.open.last().map(|&id| self.symbol(id)) {
            Some(symbol)
                if symbol.meaning == Meaning::Let
                    && symbol.definition.is_some_and(|id| self.span(id).start == span.start) =>
            {
                let keyword = Span::new(
                    symbol.statement.span.start,
                    symbol.statement.span.start + "let".len(),
                );
                error
                    .help(format!("name a range with `range {} = ...`", symbol.name.text))
                    .fix(keyword, "range")
            }
            _ if name == "region" => error.help(
                "ask something of it, as in `size(region(...))`, or count them with `regions(...)`",
            ),
            _ => error.help(format!(
                "a range follows `in`, as in `count(... in {name})`; `size({name})` is how many \
                 cells it has"
            )),
        }
    }

    pub(super) fn unknown_value(&self, name: &str, span: Span) -> Box<Diagnostic> {
        let declared = self.declared(|meaning| meaning != Meaning::Range);
        let keywords = match self.text[..span.start].split_whitespace().next_back() {
            Some("when") => &["stable", "repeated"][..],
            Some("print") => &["grid"],
            _ => &["true", "false"],
        };
        let meant = likely(name, declared.chain(keywords.iter().copied()), VALUES, OTHER_VALUES);
        if self.is_range_name(name) {
            return self.range_as_value(name, span);
        }
        if let (None, Some(function)) = (meant, builtins::find(FUNCTIONS, name)) {
            return other_sort(name, span, "function", "value")
                .help(format!("write `{}`", function.doc.usage));
        }
        let otherwise = match name {
            "x" | "y" => format!(
                "a cell's position is `row` and `col`; or take it from the input with `read \
                 {name}`"
            ),
            "width" | "height" => "the grid's size is `rows` and `cols`; `read grid of numbers as \
                                   NAME` keeps each cell's value"
                .to_owned(),
            _ => format!("declare it, as with `cell {name}`, `let {name} = ...` or `read {name}`"),
        };
        unknown("name", name, span, meant, otherwise)
    }

    pub(super) fn unknown_function(&self, name: &str, span: Span) -> Box<Diagnostic> {
        if self.is_range_name(name) {
            return self.range_as_value(name, span);
        }
        let meant = likely(name, [].into_iter(), FUNCTIONS, OTHER_FUNCTIONS);
        if meant.is_none() && self.is_value_name(name) {
            let is = self.meaning(name).map_or("value", Meaning::noun);
            return other_sort(name, span, is, "function")
                .help(format!("write plain `{name}`; `{name}[r, c]` is its value at a position"));
        }
        let otherwise = match name {
            "pow" => "write `a ^ b`",
            "mod" => "write `a % b`",
            "none" | "no" => "write `not any(...)`",
            _ => {
                "a file cannot declare functions; name an expression with `let`, and use it \
                 without parentheses"
            }
        };
        unknown("function", name, span, meant, otherwise.to_owned())
    }

    pub(super) fn unknown_range(&self, name: &str, span: Span) -> Box<Diagnostic> {
        let otherwise = format!(
            "use `cross` (4 cells) or `star` (8 cells), or declare it: `range {name} = ...`"
        );
        if let Some(meaning) = self.meaning(name) {
            let otherwise = match meaning {
                Meaning::Kind(_) => {
                    format!("write `where {name}` to keep to the cells of that kind")
                }
                _ => format!(
                    "a range is fixed; for one neighbour in a direction that varies, write `... \
                     at {name}`"
                ),
            };
            return other_sort(name, span, meaning.noun(), "range").help(otherwise);
        }
        let declared = self.declared(|meaning| meaning == Meaning::Range);
        unknown("range", name, span, likely(name, declared, RANGES, OTHER_RANGES), otherwise)
    }

    pub(super) fn not_a_kind(&self, name: &str, span: Span) -> Box<Diagnostic> {
        match self.meaning(name) {
            Some(meaning @ Meaning::Field(_)) => other_sort(name, span, meaning.noun(), "kind")
                .help(format!("a rule changes a field with `{name} = ...`")),
            Some(meaning) => {
                other_sort(name, span, meaning.noun(), "kind").help("only `cell` declares a kind")
            }
            None => {
                let kinds = self.declared(|meaning| matches!(meaning, Meaning::Kind(_)));
                let wrap = self.edges_span.contains(span).then_some("wrap");
                let error = Diagnostic::new(code::UNKNOWN_NAME, format!("`{name}` is not a kind"));
                let is_torus = name.starts_with("wrap") || matches!(name, "torus" | "periodic");
                let meant = nearest(name, kinds.chain(wrap)).or(wrap.filter(|_| is_torus));
                offer(error.label(span, ""), span, meant, format!("declare it with `cell {name}`"))
            }
        }
    }

    /// For a name that is written to, and that the file does not declare.
    pub(super) fn unknown_target(&self, name: &str, span: Span, sort: Meaning) -> Box<Diagnostic> {
        let noun = sort.noun();
        let meant = nearest(name, self.declared(|meaning| meaning.noun() == noun));
        unknown(noun, name, span, meant, format!("declare it, as in `{noun} {name} = 0`"))
    }
}
