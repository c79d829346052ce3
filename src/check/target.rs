//! What an assignment writes to, and that its value fits.

use super::checker::Checker;
use super::place::Place;
use super::symbol::{Meaning, SymbolId};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{FieldId, NodeId, Op, Type, Value, VarId};
use crate::syntax::{Assignment, ExprId, ExprKind, Name};

pub(super) fn bad_effect(message: impl Into<String>, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::BAD_EFFECT, message).label(span, "")
}

impl Checker<'_> {
    /// The field or the var that is written, the node that reads it, and the value on the right.
    pub(super) fn assignment(
        &mut self,
        assignment: &Assignment,
        place: Place,
    ) -> Option<(Meaning, NodeId, NodeId)> {
        let Assignment { name, update, value: id } = assignment;
        let (target, value) = (self.target(name, place.is_set()), self.value(*id));
        let ((symbol, old), value) = (target?, value?);
        self.placed(*id, place)?;
        let (ty, span) = (self.ty(old), name.span.to(self.span(*id)));
        let wanted = match (update, ty) {
            (Some(_), Type::Char) => Type::Int,
            (Some(_), _) if !ty.is_number() => {
                let message = format!(
                    "`{}` is {}, and only a number or a char can grow or shrink",
                    name.text,
                    ty.described()
                );
                return self.fail(
                    Diagnostic::new(code::WRONG_TYPE, message)
                        .label(span, "")
                        .help("give it a new value with `=`"),
                );
            }
            _ => ty,
        };
        if self.ty(value).shared(wanted) != Some(wanted) {
            return self.fail(self.does_not_fit(symbol, wanted, *id, value));
        }
        let value = self.convert(value, wanted, self.span(*id));
        Some((self.symbol(symbol).meaning, old, value))
    }

    /// The new value, with `+=` and `-=` spelt out.
    pub(super) fn updated(
        &mut self,
        assignment: &Assignment,
        old: NodeId,
        value: NodeId,
    ) -> NodeId {
        let span = assignment.name.span.to(self.span(assignment.value));
        assignment
            .update
            .map_or(value, |op| self.add(Op::Binary(op, old, value), self.ty(old), span))
    }

    /// The symbol that is written to, and the node of its old value.
    fn target(&mut self, name: &Name, is_set: bool) -> Option<(SymbolId, NodeId)> {
        let (text, span) = (&name.text, name.span);
        let wanted =
            if is_set { Meaning::Var(VarId::new(0)) } else { Meaning::Field(FieldId::new(0)) };
        let Some(&symbol) = self.values.get(text.as_str()) else {
            return self.fail(self.unknown_target(text, span, wanted));
        };
        let meaning = self.refer(symbol, span)?;
        let help = match (meaning, is_set) {
            (Meaning::Var(id), _) => {
                return Some((
                    symbol,
                    self.add(Op::Var(id), self.program.vars[id.index()].ty, span),
                ));
            }
            (Meaning::Field(id), false) => {
                return Some((
                    symbol,
                    self.add(Op::Field(id), self.program.fields[id.index()].ty, span),
                ));
            }

            (Meaning::Field(_), _) => {
                format!("change it with a rule, as in `rule _ -> {text} = ...`")
            }
            (Meaning::Read(_) | Meaning::Param(_), _) => {
                format!("it never changes; copy it, as in `{} now = {text}`", wanted.noun())
            }
            _ => format!("declare what changes with `{}`", wanted.noun()),
        };
        let writes =
            if is_set { "a `set` writes only vars" } else { "a rule writes only fields and vars" };
        let message = format!("`{text}` is a {}, and {writes}", meaning.noun());
        self.fail(
            bad_effect(message, span)
                .label(self.symbol(symbol).name.span, "declared here")
                .help(help),
        )
    }

    fn does_not_fit(
        &self,
        symbol: SymbolId,
        wanted: Type,
        id: ExprId,
        value: NodeId,
    ) -> Box<Diagnostic> {
        let symbol = self.symbol(symbol);
        let (name, noun) = (&symbol.name.text, symbol.meaning.noun());
        let error = self.wrong_type(id, value, wanted, &format!("`{name}`"));
        let Some(first) = symbol.definition else {
            let error = error.label(symbol.statement.span, "its type comes from here");
            return match (wanted, self.ty(value)) {
                (Type::Int, Type::Float) => error.help(
                    "read the grid `of floats`, or round this with `floor`, `ceil` or `round`",
                ),
                _ => error,
            };
        };
        let mut error = error.label(self.span(first), "its type is that of its first value");
        if (wanted, self.ty(value)) != (Type::Int, Type::Float)
            || self.node(first).is_none_or(|node| self.ty(node) != wanted)
        {
            return error;
        }
        error.message =
            format!("`{name}` is an integer because its first value is, and this is a float");
        let float = match &self.tree[first].kind {
            ExprKind::Literal(number @ Value::Int(_)) if !number.is_infinite() => {
                format!("{}.0", self.source(first))
            }
            _ => format!("float({})", self.source(first)),
        };
        error
            .help(format!("write `{noun} {name} = {float}`, or round this with `floor` or `round`"))
            .fix(self.span(first), float)
    }
}
