//! Functions, and the arguments of anything that is called.

use super::checker::{Checker, every};
use super::comprehension::bad_for;
use super::position::NO_LIST_LITERALS;
use super::types::CHAR_AS_NUMBER;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::program::{Binary, NodeId, Op, Type, Unary, Value};
use crate::syntax::builtins::{self, Doc, FUNCTIONS, Function};
use crate::syntax::{Argument, ExprId, ExprKind, Name};

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub name: &'a Name,
    pub arguments: &'a [Argument],
    pub span: Span,
    /// That of the built-in which it calls.
    pub doc: &'static Doc,
}

impl Call<'_> {
    /// Its name in backticks.
    pub fn who(self) -> String {
        format!("`{}`", self.name.text)
    }

    /// An error that shows how the call is written.
    pub fn misused(self, message: String, span: Span) -> Box<Diagnostic> {
        Diagnostic::new(code::WRONG_ARGUMENTS, message).label(span, "").help(format!(
            "the form is `{}`. {}",
            self.doc.usage,
            self.doc.about.trim_end_matches('.')
        ))
    }
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[Argument],
        span: Span,
    ) -> Option<NodeId> {
        if let Some(&function) = self.functions.get(name.text.as_str()) {
            if self.search_head(function).is_some() {
                return self.among_states(function, name, arguments, span);
            }
            return self.call_of(function, name, arguments, span);
        }
        let Some(builtin) = builtins::find(FUNCTIONS, &name.text) else {
            return self.fail(self.unknown_function(&name.text, name.span));
        };
        let call = Call { name, arguments, span, doc: &builtin.doc };
        if let Some(id) = self.comprehension_in(arguments) {
            return self.over_values(builtin.lowering, id, call);
        }
        let first =
            arguments.first().filter(|first| first.label.is_none()).map(|first| first.value);
        if let Some(id) = first.filter(|&id| matches!(self.tree[id].kind, ExprKind::Over { .. })) {
            return self.survey(builtin.lowering, id, call);
        }
        let (op, ty) = match builtin.lowering {
            Function::Map(op, takes, gives) => {
                (Op::Unary(op, self.mapped(op, takes, call)?), gives)
            }
            Function::OfNumber(op) => {
                let number = self.one_number(call)?;
                (Op::Unary(op, number), self.ty(number))
            }
            Function::Rounding(op) => match self.one_number(call)? {
                integer if self.ty(integer) == Type::Int => return Some(integer),
                float => (Op::Unary(op, float), Type::Int),
            },
            Function::Widening => {
                return self.one_number(call).map(|number| self.convert(number, Type::Float, span));
            }
            Function::OfTwoNumbers(op) => {
                let [a, b] = self.plain(call)?.map(|id| self.number(id, &call.who()));
                return Some(self.binary(op, a?, b?, span));
            }
            Function::OfTwoIntegers(op) => {
                let [a, b] = self.plain(call)?.map(|id| self.typed(id, Type::Int, &call.who()));
                let result = self.binary(op, a?, b?, span);
                if op != Binary::Bit {
                    return Some(result);
                }
                (Op::Binary(Binary::NotEqual, result, self.int(0, span)), Type::Truth)
            }
            Function::Sign => {
                let (number, zero) = (self.one_number(call)?, self.int(0, span));
                let [above, below] = [Binary::Greater, Binary::Less].map(|op| {
                    let test = self.binary(op, number, zero, span);
                    self.add(Op::Unary(Unary::Int, test), Type::Int, span)
                });
                (Op::Binary(Binary::Subtract, above, below), Type::Int)
            }
            Function::OfList(op, gives) => {
                let [argument] = self.plain(call)?;
                let list = self.list_value(argument, &call.who())?;
                (Op::Unary(op, list), gives.unwrap_or(self.ty(list)))
            }
            Function::Extreme(_, op) if arguments.len() > 1 => return self.extreme(op, call),
            Function::Query(fold) | Function::Extreme(fold, _) => return self.query(fold, call),
            Function::Size => return self.size(call),
            Function::Regions => (Op::Regions(self.region(call)?), Type::Int),
            Function::OfRegion(op, gives) => (op(self.one_region(call)?), gives),
            Function::Distance => return self.paths(call, true),
            Function::Reached => return self.paths(call, false),
            Function::Path => return self.path(call),
            Function::Listing { sorts } => return self.list(call, sorts),
            Function::Random => {
                self.plain::<0>(call)?;
                (Op::Random { site: self.site(span) }, Type::Float)
            }
            Function::Pick => return self.pick(call),
            Function::Best => return self.best(call),
            Function::Index => return self.index_of(call),
            Function::Directions => return self.directions(call),
            Function::Segment => return self.segment(call),
            Function::Cells | Function::Subsets | Function::Assignments => {
                let error = bad_for(
                    format!("{} stands only after `for NAME in` or `choose NAME in`", call.who()),
                    span,
                );
                return self.fail(error.help(format!(
                    "write it as in `max(... for x in {})`",
                    self.quote_span(span)
                )));
            }
        };
        Some(self.add(op, ty, span))
    }

    /// The one argument of a function that takes this type.
    fn mapped(&mut self, op: Unary, takes: Type, call: Call) -> Option<NodeId> {
        let [argument] = self.plain(call)?;
        let operand = self.value(argument)?;
        if let Some(error) = self.refusal(op, takes, argument, operand, call) {
            return self.fail(error);
        }
        Some(self.convert(operand, takes, call.span))
    }

    /// Why a function of one argument cannot take this one, if it cannot.
    fn refusal(
        &self,
        op: Unary,
        takes: Type,
        id: ExprId,
        node: NodeId,
        call: Call,
    ) -> Option<Box<Diagnostic>> {
        let needs = || self.needs(id, node, takes.described(), &call.who());
        Some(match (op, self.ty(node), self.program.graph.literal(node)) {
            (Unary::Int, Type::Float, _) => {
                needs().help("make a float an integer with `floor`, `ceil` or `round`")
            }
            (Unary::Int, Type::Char, _) => needs().help(CHAR_AS_NUMBER),
            (Unary::Int, Type::Int, _) => needs().help("it is an integer already; drop the `int`"),
            (Unary::Reverse, Type::List(_), _) => {
                needs().help("write `reversed` for a list").fix(call.name.span, "reversed")
            }
            (Unary::TurnLeft | Unary::TurnRight, _, Some(Value::Direction(way)))
                if way.crosses_layers() =>
            {
                Diagnostic::new(code::DIMENSIONS, format!("`{}` cannot turn", way.name()))
                    .label(self.span(id), "")
                    .help("a turn stays in its layer; `reverse` swaps `above` and `below`")
            }
            (_, ty, _) if ty.shared(takes) != Some(takes) => {
                self.wrong_type(id, node, takes, &call.who())
            }
            _ => return None,
        })
    }

    /// The number of the draw that is written here.
    pub(super) fn site(&self, span: Span) -> u32 {
        1 + self.tree.draws.partition_point(|&start| start < span.start) as u32
    }

    /// Arguments with no labels.
    pub(super) fn unlabelled(&mut self, call: Call) -> Option<Vec<ExprId>> {
        if let Some(label) = call.arguments.iter().find_map(|argument| argument.label.as_ref()) {
            return self.fail(
                call.misused(format!("{} takes no `{}:`", call.who(), label.text), label.span),
            );
        }
        Some(call.arguments.iter().map(|argument| argument.value).collect())
    }

    /// Exactly `N` arguments with no labels.
    pub(super) fn plain<const N: usize>(&mut self, call: Call) -> Option<[ExprId; N]> {
        self.unlabelled(call)?.try_into().ok().or_else(|| {
            let (wanted, given) = (counted(N, "argument"), call.arguments.len());
            self.fail(
                call.misused(format!("{} takes {wanted}, not {given}", call.who()), call.span),
            )
        })
    }

    /// The arguments with these labels, in any order.
    pub(super) fn labelled<const N: usize>(
        &mut self,
        call: Call,
        labels: [&str; N],
    ) -> Option<[Option<ExprId>; N]> {
        let mut found = [None; N];
        for argument in call.arguments {
            let Some(label) = &argument.label else {
                let span = self.span(argument.value);
                let free = labels
                    .iter()
                    .zip(&found)
                    .find(|slot| slot.1.is_none())
                    .map_or(labels[0], |slot| slot.0);
                let message =
                    format!("this argument of {} needs a label, such as `{free}:`", call.who());
                return self.fail(call.misused(message, span));
            };
            let Some(slot) = labels.iter().position(|known| *known == label.text) else {
                let error =
                    call.misused(format!("{} takes no `{}:`", call.who(), label.text), label.span);
                return self.fail(match nearest(&label.text, labels) {
                    Some(meant) => {
                        error.help(format!("did you mean `{meant}:`?")).fix(label.span, meant)
                    }
                    None if label.text == "to" => error.help(
                        "it has a value at every cell: take one with `[r, c]` or `min(... where \
                         goal)`",
                    ),
                    None => error,
                });
            };
            if found[slot].replace(argument.value).is_some() {
                return self
                    .fail(call.misused(format!("`{}:` is given twice", label.text), label.span));
            }
        }
        Some(found)
    }

    fn one_number(&mut self, call: Call) -> Option<NodeId> {
        let [argument] = self.plain(call)?;
        self.number(argument, &call.who())
    }

    pub(super) fn list_value(&mut self, id: ExprId, who: &str) -> Option<NodeId> {
        let node = self.value(id)?;
        if matches!(self.ty(node), Type::List(_)) {
            return Some(node);
        }
        let written = self.quote(id);
        let help = match self.ty(node) {
            _ if self.is_position(id) => NO_LIST_LITERALS.to_owned(),
            Type::Direction => "`reverse` gives the opposite direction".to_owned(),
            _ if self.program.graph[node].is_whole_grid() => {
                "a list comes from `read NAME[N]`, `read table`, `list(...)` or `sorted(...)`"
                    .to_owned()
            }
            Type::Truth => format!(
                "`count({written})` counts the cells where it holds, and `list(VALUE where \
                 {written})` lists a value for each"
            ),
            _ => format!("`list({written})` has its value at each cell"),
        };
        self.fail(self.needs(id, node, "a list", who).help(help))
    }

    /// `min(a, b, ...)` and `max(a, b, ...)`.
    fn extreme(&mut self, op: Binary, call: Call) -> Option<NodeId> {
        if let Some(error) = self.range_as_argument(call, true) {
            return self.fail(error);
        }
        let who = call.who();
        let numbers = every(self.unlabelled(call)?.into_iter().map(|id| self.number(id, &who)))?;
        numbers.into_iter().reduce(|a, b| self.binary(op, a, b, call.span))
    }

    fn pick(&mut self, call: Call) -> Option<NodeId> {
        let ids = self.unlabelled(call)?;
        if let [only] = ids[..]
            && self.is_position(only)
        {
            return self.fail(
                call.misused("`pick` takes its values without `[ ]`".to_owned(), self.span(only)),
            );
        }
        let mut nodes = every(ids.iter().map(|&id| self.value(id)))?;
        if nodes.is_empty() {
            return self
                .fail(call.misused("`pick` needs values to pick from".to_owned(), call.span));
        }
        self.match_kinds(&mut nodes);
        let ty = self.one_type(&ids, &nodes, "a `pick`")?;
        let items = nodes.into_iter().map(|node| self.convert(node, ty, call.span)).collect();
        Some(self.add(Op::Pick { site: self.site(call.span), items }, ty, call.span))
    }

    /// The type that all the values of a `pick` or a list can have.
    pub(super) fn one_type(
        &mut self,
        ids: &[ExprId],
        nodes: &[NodeId],
        whose: &str,
    ) -> Option<Type> {
        let (first, mut ty) = (nodes[0], self.ty(nodes[0]));
        for (&id, &node) in ids.iter().zip(nodes) {
            let Some(shared) = ty.shared(self.ty(node)) else {
                let help = match ty {
                    Type::Direction if whose == "a `pick`" => {
                        "to stay put some of the time, give the rule `with chance`"
                    }
                    _ => "give them all the same type",
                };
                return self.fail(
                    self.unlike(
                        &format!("the values of {whose} need one type"),
                        (ids[0], first),
                        (id, node),
                    )
                    .help(help),
                );
            };
            ty = shared;
        }
        Some(ty)
    }
}
