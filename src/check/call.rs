//! Functions, and the arguments of anything that is called.

use super::builtins::{self, FUNCTIONS, RANGES};
use super::checker::{Checker, every};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::program::{Binary, Fold, NodeId, Op, Type, Unary, Value};
use crate::syntax::{Argument, ExprId, Name};

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub name: &'a Name,
    pub arguments: &'a [Argument],
    pub span: Span,
}

impl Call<'_> {
    /// Its name in backticks.
    pub fn who(self) -> String {
        format!("`{}`", self.name.text)
    }

    /// An error that shows how the call is written.
    pub fn misused(self, message: String, span: Span) -> Box<Diagnostic> {
        let name = &self.name.text;
        let builtin = builtins::find(FUNCTIONS, name).or_else(|| builtins::find(RANGES, name));
        let usage = builtin.map_or(name.as_str(), |builtin| builtin.usage);
        Diagnostic::new(code::WRONG_ARGUMENTS, message)
            .label(span, "")
            .help(format!("write `{usage}`"))
    }
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[Argument],
        span: Span,
    ) -> Option<NodeId> {
        let call = Call { name, arguments, span };
        let (int, float, direction) = (Type::Int, Type::Float, Type::Direction);
        let (op, takes, gives) = match name.text.as_str() {
            "min" if arguments.len() > 1 => return self.extreme(Binary::Min, call),
            "max" if arguments.len() > 1 => return self.extreme(Binary::Max, call),
            "count" => return self.query(Fold::Count, call),
            "any" => return self.query(Fold::Any, call),
            "all" => return self.query(Fold::All, call),
            "sum" => return self.query(Fold::Sum, call),
            "product" => return self.query(Fold::Product, call),
            "min" => return self.query(Fold::Min, call),
            "max" => return self.query(Fold::Max, call),
            "mean" => return self.query(Fold::Mean, call),
            "size" => return self.size(call),
            "regions" => {
                return self.region(call).map(|region| self.add(Op::Regions(region), int, span));
            }
            "first" => {
                return self
                    .one_region(call)
                    .map(|region| self.add(Op::First(region), Type::Truth, span));
            }
            "label" => {
                return self.one_region(call).map(|region| self.add(Op::Label(region), int, span));
            }
            "distance" | "reached" => return self.paths(call),
            "list" | "sorted" => return self.list(call),
            "reversed" => return self.of_list(Unary::Reversed, call),
            "length" => return self.of_list(Unary::Length, call),
            "random" => {
                return self
                    .plain::<0>(call)
                    .map(|_| self.add(Op::Random { site: self.site(span) }, float, span));
            }
            "pick" => return self.pick(call),
            "atan2" => {
                let [y, x] = self.plain(call)?.map(|id| self.number(id, "`atan2`"));
                return Some(self.binary(Binary::Atan2, y?, x?, span));
            }
            "abs" => return self.of_number(Unary::Abs, call),
            "float" => return self.of_number(Unary::Float, call),
            "floor" => return self.of_number(Unary::Floor, call),
            "ceil" => return self.of_number(Unary::Ceil, call),
            "round" => return self.of_number(Unary::Round, call),
            "int" => (Unary::Int, Type::Truth, int),
            "digit" => (Unary::Digit, Type::Char, int),
            "sqrt" => (Unary::Sqrt, float, float),
            "exp" => (Unary::Exp, float, float),
            "log" => (Unary::Log, float, float),
            "sin" => (Unary::Sin, float, float),
            "cos" => (Unary::Cos, float, float),
            "tan" => (Unary::Tan, float, float),
            "atan" => (Unary::Atan, float, float),
            "turn_left" => (Unary::TurnLeft, direction, direction),
            "turn_right" => (Unary::TurnRight, direction, direction),
            "reverse" => (Unary::Reverse, direction, direction),
            other => return self.fail(self.unknown_function(other, name.span)),
        };
        let [argument] = self.plain(call)?;
        let operand = self.value(argument)?;
        if let Some(error) = self.refusal(op, takes, argument, operand, call) {
            return self.fail(error);
        }
        let operand = self.convert(operand, takes, span);
        Some(self.add(Op::Unary(op, operand), gives, span))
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
            (Unary::Int, Type::Char, _) => {
                needs().help("`digit(...)` is the value of a digit").fix(call.name.span, "digit")
            }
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

    fn of_number(&mut self, op: Unary, call: Call) -> Option<NodeId> {
        let [argument] = self.plain(call)?;
        let number = self.number(argument, &call.who())?;
        Some(match (op, self.ty(number)) {
            (Unary::Abs, ty) => self.add(Op::Unary(op, number), ty, call.span),
            (Unary::Float, _) => self.convert(number, Type::Float, call.span),
            (_, Type::Int) => number,
            _ => self.add(Op::Unary(op, number), Type::Int, call.span),
        })
    }

    fn of_list(&mut self, op: Unary, call: Call) -> Option<NodeId> {
        let [argument] = self.plain(call)?;
        let list = self.list_value(argument, &call.who())?;
        let ty = if op == Unary::Length { Type::Int } else { self.ty(list) };
        Some(self.add(Op::Unary(op, list), ty, call.span))
    }

    pub(super) fn list_value(&mut self, id: ExprId, who: &str) -> Option<NodeId> {
        let node = self.value(id)?;
        if matches!(self.ty(node), Type::List(_)) {
            return Some(node);
        }
        let help = format!("`list({})` has its value at each cell", self.quote(id));
        self.fail(self.needs(id, node, "a list", who).help(help))
    }

    /// `min(a, b, ...)` and `max(a, b, ...)`.
    fn extreme(&mut self, op: Binary, call: Call) -> Option<NodeId> {
        if let Some(error) = self.range_as_argument(call) {
            return self.fail(error);
        }
        let who = call.who();
        let numbers = every(self.unlabelled(call)?.into_iter().map(|id| self.number(id, &who)))?;
        numbers.into_iter().reduce(|a, b| self.binary(op, a, b, call.span))
    }

    fn pick(&mut self, call: Call) -> Option<NodeId> {
        let ids = self.unlabelled(call)?;
        let nodes = every(ids.iter().map(|&id| self.printable(id)))?;
        let Some(&first) = nodes.first() else {
            return self
                .fail(call.misused("`pick` needs values to pick from".to_owned(), call.span));
        };
        let mut ty = self.ty(first);
        for (&id, &node) in ids.iter().zip(&nodes) {
            let Some(shared) = ty.shared(self.ty(node)) else {
                let help = match ty {
                    Type::Direction => "to stay put some of the time, give the rule `with chance`",
                    _ => "give them all the same type",
                };
                return self.fail(
                    self.unlike(
                        "the values of a `pick` need one type",
                        (ids[0], first),
                        (id, node),
                    )
                    .help(help),
                );
            };
            ty = shared;
        }
        let items = nodes.into_iter().map(|node| self.convert(node, ty, call.span)).collect();
        Some(self.add(Op::Pick { site: self.site(call.span), items }, ty, call.span))
    }
}
