//! The errors for a name that does not mean what its place needs.

use super::checker::Checker;
use super::symbol::{Meaning, Symbol, SymbolId};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::{all_nearest, is_slip_for};
use crate::diagnostic::{Diagnostic, Span};
use crate::program::Type;
use crate::syntax::StatementKind;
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
    (&["choice"], "pick"),
    (&["ceiling"], "ceil"),
    (&["prod"], "product"),
    (&["maximum"], "max"),
    (&["minimum"], "min"),
    (&["ln"], "log"),
    (&["sort"], "sorted"),
    (&["exists", "some"], "any"),
    (&["total"], "sum"),
    (&["components"], "regions"),
    (&["bfs"], "distance"),
    (&["reachable"], "reached"),
    (&["sgn", "signum"], "sign"),
    (&["argmin"], "best"),
    (&["popcount"], "bit_count"),
    (&["xor"], "bit_xor"),
    (&["combinations"], "subsets"),
    (&["find", "index_of"], "index"),
];
const OTHER_RANGES: &[(&[&str], &str)] = &[
    (&["moore", "king", "square"], "box"),
    (&["von_neumann", "neumann", "manhattan"], "diamond"),
    (&["orthogonal", "plus"], "cross"),
    (&["circle", "disk"], "disc"),
    (&["self", "me"], "here"),
    (&["component"], "region"),
    (&["north"], "up"),
    (&["south"], "down"),
    (&["west"], "left"),
    (&["east"], "right"),
    (&["stay", "wait"], "here"),
];

/// How to say what a function does that other languages have and this one lacks.
fn without_function(name: &str) -> Option<&'static str> {
    Some(match name {
        "pow" | "power" => "write `a ^ b`",
        "sqr" => "the square is `x ^ 2`, and the square root `sqrt(x)`",
        "isqrt" => "write `floor(sqrt(x))`",
        "mod" => "write `a % b`, which has the sign of `b`",
        "none" | "no" => "write `not any(...)`",
        "median" => "`sorted(...)` lists the values in rising order; take the middle of that list",
        "log2" | "log10" => "`log` is the natural logarithm; write `log(x) / log(BASE)`",
        "argmax" => "`best(C, by: -K)` is the cell with the greatest `K`",
        "lcm" => "write `a // gcd(a, b) * b`",
        "clamp" | "clip" => "write `min(max(x, LOW), HIGH)`",
        "randint" => "`floor(random() * N)` is one of 0 to N - 1",
        "dist" => "plain `dist` is the straight way inside a range; `distance(...)` follows paths",
        _ => return None,
    })
}

/// The names that `name` may stand for. Those that the file declares come first.
fn likely<'a, L>(
    name: &str,
    declared: impl Iterator<Item = &'a str>,
    table: &'static [Builtin<L>],
    others: &[(&[&str], &'static str)],
) -> Vec<&'a str> {
    let other = others.iter().find(|other| other.0.contains(&name)).map(|other| other.1);
    let slips = builtins::names(table).filter(|known| other.is_none() && is_slip_for(name, known));
    let mut found = all_nearest(name, declared.chain(slips.map(|slip| -> &'a str { slip })));
    found.extend(other.filter(|other| !found.contains(other)));
    found
}

fn unknown(what: &str, name: &str, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::UNKNOWN_NAME, format!("unknown {what} `{name}`")).label(span, "")
}

/// Offers what may have been meant. The name may also be right, and only lack its declaration.
fn offer(
    error: Box<Diagnostic>,
    span: Span,
    meant: &[&str],
    otherwise: Option<String>,
) -> Box<Diagnostic> {
    let names: Vec<String> = meant.iter().take(3).map(|name| format!("`{name}`")).collect();
    let question = format!("did you mean {}?", names.join(" or "));
    let error = error.help(match (meant, otherwise) {
        ([], otherwise) => otherwise.unwrap_or_default(),
        (_, Some(otherwise)) => format!("{question} If not, {otherwise}"),
        (_, None) => question,
    });
    if let [only] = meant { error.fix(span, *only) } else { error }
}

fn other_sort(name: &str, span: Span, is: &str, wanted: &str) -> Box<Diagnostic> {
    Diagnostic::new(code::UNKNOWN_NAME, format!("`{name}` is a {is}, not a {wanted}"))
        .label(span, format!("a {wanted} is needed here"))
}

impl<'t> Checker<'t> {
    /// The names to offer. Comparing with them all is worth it only for an error that is shown.
    fn declared(&self, wanted: impl Fn(Meaning) -> bool) -> impl Iterator<Item = &'t str> {
        let symbols = if self.report.is_full() { &[] } else { &self.symbols[..] };
        let symbols =
            symbols.iter().filter(move |symbol| !symbol.is_local && wanted(symbol.meaning));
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

    /// For a name that only some other part of the file can see.
    fn out_of_scope(&self, name: &str, span: Span) -> Option<Box<Diagnostic>> {
        let symbols = if self.report.is_full() { &[] } else { &self.symbols[..] };
        let locals = symbols.iter().filter(|symbol| symbol.is_local && symbol.name.text == name);
        let symbol = locals.min_by_key(|symbol| symbol.name.span.start.abs_diff(span.start))?;
        let user = self
            .open
            .last()
            .map(|&id| self.symbol(id))
            .filter(|user| user.statement.span != symbol.statement.span);
        let help = match (user.map(|user| (user.meaning, &user.name.text)), symbol.meaning) {
            (Some((Meaning::Let, user)), _) => format!(
                "make this a function, `let {user}({name}) = ...`, and call it as `{user}({name})`"
            ),
            (Some((Meaning::Function, user)), _) => {
                format!("add `{name}` to the parameters of `{user}`")
            }
            (_, Meaning::Carried) => self.state_elsewhere(symbol, span),
            (_, Meaning::Read(_)) => {
                format!("keep it in a var there, as with `set last_{name} = {name}`")
            }
            _ => "use it there, or declare another name for this".to_owned(),
        };
        let message = match symbol.meaning {
            Meaning::Parameter => {
                format!("the parameter `{name}` is seen only in its own function")
            }
            Meaning::Carried => format!("the state `{name}` is seen only in its search"),
            Meaning::Item if matches!(symbol.statement.kind, StatementKind::Go(_)) => {
                format!("`{name}` is seen only in the `go` of its `for`")
            }
            Meaning::Item => format!(
                "`{name}` is seen only in the query of its `for`, and not in a `let` that the query uses"
            ),
            _ => format!("`{name}` is seen only in the body of its `on`"),
        };
        let error = Diagnostic::new(code::UNKNOWN_NAME, message).label(span, "");
        Some(error.label(symbol.name.span, "declared here").help(help))
    }

    pub(super) fn unknown_value(&self, name: &str, span: Span) -> Box<Diagnostic> {
        if let Some(error) = self.out_of_scope(name, span) {
            return error;
        }
        if self.functions.contains_key(name) {
            return other_sort(name, span, "function", "value")
                .help(format!("give it its arguments: `{name}(...)`"));
        }
        let declared =
            self.declared(|meaning| !matches!(meaning, Meaning::Range | Meaning::Function));
        let is_near = |symbol: &&Symbol| {
            symbol.is_local && symbol.statement.span.to(symbol.statement.body_span()).contains(span)
        };
        let symbols = if self.report.is_full() { &[] } else { &self.symbols[..] };
        let declared =
            symbols.iter().filter(is_near).map(|symbol| symbol.name.text.as_str()).chain(declared);
        let keywords =
            match self.text[..span.start].trim_end().rsplit(|c: char| !c.is_alphabetic()).next() {
                Some("when") => &["stable", "repeated"][..],
                Some("print") => &["grid"],
                _ => &["true", "false"],
            };
        let meant = likely(name, declared.chain(keywords.iter().copied()), VALUES, OTHER_VALUES);
        if self.is_range_name(name) {
            return self.range_as_value(name, span);
        }
        if let ([], Some(function)) = (&meant[..], builtins::find(FUNCTIONS, name)) {
            return other_sort(name, span, "function", "value")
                .help(format!("write `{}`", function.doc.usage));
        }
        let otherwise = match name {
            "x" | "y" => format!(
                "`col` counts across and `row` down; or take it from the input with `read {name}`"
            ),
            "width" | "height" => "the grid is `cols` wide and `rows` high; `read grid of numbers \
                                   as NAME` keeps each cell's value"
                .to_owned(),
            _ if !meant.is_empty() => "declare it".to_owned(),
            _ => format!("declare it, as with `cell {name}`, `let {name} = ...` or `read {name}`"),
        };
        offer(unknown("name", name, span), span, &meant, Some(otherwise))
    }

    pub(super) fn unknown_function(&self, name: &str, span: Span) -> Box<Diagnostic> {
        if self.is_range_name(name) {
            return self.range_as_value(name, span);
        }
        if let Some(help) = without_function(name).filter(|_| !self.values.contains_key(name)) {
            return unknown("function", name, span).help(help);
        }
        let meant = likely(
            name,
            self.declared(|meaning| meaning == Meaning::Function),
            FUNCTIONS,
            OTHER_FUNCTIONS,
        );
        if (meant.is_empty() || self.values.contains_key(name)) && self.is_value_name(name) {
            let is = self.meaning(name).map_or("value", Meaning::noun);
            return other_sort(name, span, is, "function")
                .help(format!("write plain `{name}`; `{name}[r, c]` is its value at a position"));
        }
        let otherwise =
            meant.is_empty().then(|| format!("declare it, as with `let {name}(x) = ...`"));
        offer(unknown("function", name, span), span, &meant, otherwise)
    }

    pub(super) fn local_as_range(&self, symbol: SymbolId, span: Span) -> Box<Diagnostic> {
        let symbol = self.symbol(symbol);
        let name = &symbol.name.text;
        other_sort(name, span, symbol.meaning.noun(), "range").help(match symbol.node.map(|node| self.ty(node)) {
            Some(Type::Direction) => format!("the ray in that direction is `ray({name})`"),
            _ => format!("it stands for a value, and never for a range; make it a radius, as in `box({name})`"),
        })
    }

    pub(super) fn unknown_range(&self, name: &str, span: Span) -> Box<Diagnostic> {
        if self.functions.contains_key(name) {
            return other_sort(name, span, "function", "range").help(format!("put the whole query into the function, as in `let {name}(r) = count(... in box(r))`"));
        }
        if let Some(meaning) = self.meaning(name) {
            let help = match meaning {
                Meaning::Kind(_) => format!(
                    "`where {name}` keeps a query to that kind, `count({name})` counts its cells, \
                     and `region({name})` is a connected patch of it"
                ),
                Meaning::Read(id) if matches!(self.program.reads[id.index()].ty, Type::List(_)) => {
                    format!(
                        "a `for` runs over a list, as in `sum(x for x in {name})`; `index({name}, x) < inf` says whether it has `x`"
                    )
                }
                Meaning::Read(_) => format!("a radius follows a shape, as in `box({name})`"),
                _ => format!(
                    "a condition follows `where`, a direction follows `at`, and a radius a shape, \
                     as in `box({name})`"
                ),
            };
            return other_sort(name, span, meaning.noun(), "range").help(help);
        }
        let otherwise = match name {
            "row" => "the cell's whole row is `left(inf) + here + right(inf)`".to_owned(),
            "col" | "column" => {
                "the cell's whole column is `up(inf) + here + down(inf)`".to_owned()
            }
            _ => format!(
                "the nearest cells are `cross` (4) or `star` (8); build another shape from `box(R)`, \
                 `where` and `offsets(...)`, with `range {name} = ...`"
            ),
        };
        let declared = self.declared(|meaning| meaning == Meaning::Range);
        let meant = likely(name, declared, RANGES, OTHER_RANGES);
        offer(unknown("range", name, span), span, &meant, meant.is_empty().then_some(otherwise))
    }

    pub(super) fn not_a_kind(&self, name: &str, span: Span) -> Box<Diagnostic> {
        match self.meaning(name) {
            Some(meaning @ Meaning::Field(_)) => other_sort(name, span, meaning.noun(), "kind")
                .help(format!("a rule changes a field with `{name} = ...`")),
            Some(Meaning::Let) if !self.edges_span.contains(span) => {
                other_sort(name, span, "`let`", "kind").help(format!(
                    "only `cell` declares a kind; if this gives one, the effect is `kind = {name}`"
                ))
            }
            Some(meaning) => {
                other_sort(name, span, meaning.noun(), "kind").help("only `cell` declares a kind")
            }
            None => {
                let kinds = self.declared(|meaning| matches!(meaning, Meaning::Kind(_)));
                let wrap = self.edges_span.contains(span).then_some("wrap");
                let error = Diagnostic::new(code::UNKNOWN_NAME, format!("`{name}` is not a kind"));
                let is_torus = name.starts_with("wrap") || matches!(name, "torus" | "periodic");
                let meant = match wrap.filter(|_| is_torus) {
                    Some(wrap) => vec![wrap],
                    None => all_nearest(name, kinds.chain(wrap)),
                };
                let otherwise = match wrap {
Some(_) => "past the border lies nothing (with no `edges`), the other side (`edges wrap`), \
                        or cells of a kind that `cell` declares; there are no other borders".to_owned(),
None => format!("declare it with `cell {name}`"),
};
                let otherwise = (wrap.is_none() || meant.is_empty()).then_some(otherwise);
                offer(error.label(span, ""), span, &meant, otherwise)
            }
        }
    }

    /// For a name that is written to, and that the file does not declare.
    pub(super) fn unknown_target(&self, name: &str, span: Span, sort: Meaning) -> Box<Diagnostic> {
        let noun = sort.noun();
        let meant = all_nearest(name, self.declared(|meaning| meaning.noun() == noun));
        let otherwise = format!("declare it, with its first value: `{noun} {name} = ...`");
        offer(unknown(noun, name, span), span, &meant, Some(otherwise))
    }
}
