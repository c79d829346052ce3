//! Demands on an expression's type, and the conversions that meet them.

use super::checker::Checker;
use super::literal::fitted;
use super::position::NO_LIST_LITERALS;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Fold, NodeId, Op, Pattern, Type, Unary, Uses, Value};
use crate::syntax::{ExprId, ExprKind};

pub(super) const CHAR_AS_NUMBER: &str =
    "`digit(c)` is the value of a digit, and `c - 'a'` the place of a letter, from 0";

impl Type {
    /// With its article.
    pub(crate) fn described(self) -> &'static str {
        match self {
            Type::Truth => "a truth",
            Type::Int => "an integer",
            Type::Float => "a float",
            Type::Char => "a char",
            Type::Direction => "a direction",
            Type::Kind => "a kind",
            Type::Text => "text",
            Type::List(Type::Int) => "a list of integers",
            Type::List(Type::Float) => "a list of floats",
            Type::List(Type::Char) => "a list of chars",
            Type::List(_) => "a list",
        }
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self, Type::Int | Type::Float)
    }

    /// The type that values of both can have, with integers widened.
    pub(super) fn shared(self, other: Type) -> Option<Type> {
        match self == other {
            true => Some(self),
            false => (self.is_number() && other.is_number()).then_some(Type::Float),
        }
    }

    /// The same for the two sides of `if` and `??`, where unlike values may become text.
    pub(super) fn shared_or_text(self, other: Type) -> Option<Type> {
        let is_text = |a: Type, b: Type| {
            (a == Type::Text && b != Type::Kind) || (a == Type::Char && b.is_number())
        };
        self.shared(other).or((is_text(self, other) || is_text(other, self)).then_some(Type::Text))
    }
}

impl Checker<'_> {
    /// Checks an expression that `who` needs to be of one type. An integer widens to a float.
    pub(super) fn typed(&mut self, id: ExprId, ty: Type, who: &str) -> Option<NodeId> {
        let node = self.value(id)?;
        self.as_type(id, node, ty, who)
    }

    pub(super) fn as_type(
        &mut self,
        id: ExprId,
        node: NodeId,
        ty: Type,
        who: &str,
    ) -> Option<NodeId> {
        if self.ty(node).shared(ty) != Some(ty) {
            return self.fail(self.wrong_type(id, node, ty, who));
        }
        Some(self.convert(node, ty, self.span(id)))
    }

    pub(super) fn truth(&mut self, id: ExprId, who: &str) -> Option<NodeId> {
        self.typed(id, Type::Truth, who)
    }

    /// An integer or a float, as it is.
    pub(super) fn number(&mut self, id: ExprId, who: &str) -> Option<NodeId> {
        let node = self.value(id)?;
        self.as_number(id, node, who)
    }

    pub(super) fn as_number(&mut self, id: ExprId, node: NodeId, who: &str) -> Option<NodeId> {
        match self.ty(node).is_number() {
            true => Some(node),
            false => self.fail(self.wrong_type(id, node, Type::Float, who)),
        }
    }

    /// Widens an integer, or makes any value text.
    pub(super) fn convert(&mut self, node: NodeId, ty: Type, span: Span) -> NodeId {
        let literal = self.program.graph.literal(node).cloned();
        let op = match ty {
            _ if self.ty(node) == ty => return node,
            Type::Text => Op::Text(vec![(node, None)]),
            _ => literal
                .and_then(|value| fitted(value, ty))
                .map_or(Op::Unary(Unary::Float, node), Op::Literal),
        };
        self.add(op, ty, span)
    }

    /// "`who` needs `wanted`, and this is ...", without help.
    pub(super) fn needs(
        &self,
        id: ExprId,
        node: NodeId,
        wanted: &str,
        who: &str,
    ) -> Box<Diagnostic> {
        let (found, written) = (self.ty(node).described(), self.quote(id));
        let subject = if written.len() > 32 { "this".to_owned() } else { format!("`{written}`") };
        Diagnostic::new(code::WRONG_TYPE, format!("{who} needs {wanted}, and {subject} is {found}"))
            .label(self.span(id), found)
    }

    /// A `wanted` float stands for any number.
    pub(super) fn wrong_type(
        &self,
        id: ExprId,
        node: NodeId,
        wanted: Type,
        who: &str,
    ) -> Box<Diagnostic> {
        let described = if wanted == Type::Float { "a number" } else { wanted.described() };
        let written = self.quote(self.tree.bare(id));
        let counts = matches!(
            self.program.graph[node].op,
            Op::Around { fold: Fold::Count, .. } | Op::Total { fold: Fold::Count, .. }
        );
        let graph = &self.program.graph;
        let is_literal = graph.literal(node).is_some();
        let is_share = graph[node].is_constant() || graph[node].uses.contains(Uses::DRAW);
        let help = match (wanted, self.ty(node)) {
            _ if self.is_position(id) => NO_LIST_LITERALS.to_owned(),
            (Type::Truth, Type::Int)
                if counts
                    && written.starts_with("count(")
                    && matches!(self.tree[id].kind, ExprKind::Call(..)) =>
            {
                format!("write `any{}` or `{written} > 0`", &written["count".len()..])
            }
            (Type::Truth, Type::Float) if is_share => {
                "for a probability, write `with chance P` in a rule; else compare it with a bound"
                    .to_owned()
            }
            (Type::Truth, Type::Int | Type::Float | Type::Char) if is_literal => {
                let several =
                    format!("to test a value for several, write `VALUE is ... | {written}`");
                match self.kind_matching(node) {
                    Some(kind) => {
                        format!("a cell that was read as {written} is `{kind}`; {several}")
                    }
                    None => format!("test a kind by its name, and any cell with `_`; {several}"),
                }
            }
            (Type::Truth, Type::Int | Type::Float) => {
                let total = if who == "`count`" { "; `sum` adds the values up" } else { "" };
                format!("compare it, as in `{written} != 0`{total}")
            }
            (Type::Truth, Type::Char) => format!("compare it, as in `{written} == 'a'`"),
            (Type::Truth, Type::Direction) => {
                format!("test the neighbour there, as in `KIND at {written}`")
            }
            (Type::Truth, Type::Kind) => {
                "compare it with a kind's name, or write only that name".to_owned()
            }
            (Type::Int | Type::Float, Type::Truth) => {
                format!(
                    "`int({written})` is 0 or 1, and `count({written})` counts the cells where it \
                     holds"
                )
            }
            (Type::Int, Type::Float) => {
                "round it with `floor`, `ceil` or `round`; `//` divides integers, and rounds down"
                    .to_owned()
            }
            (Type::Int | Type::Float, Type::Char) => CHAR_AS_NUMBER.to_owned(),
            (Type::Char, Type::Text) => "a char takes single quotes".to_owned(),
            (Type::Char, _) => "a char is written in single quotes, as in `'7'`".to_owned(),
            (Type::Direction, _) => "the directions are `up`, `down`, `left`, `right` and the \
                                     diagonals, such as `up_left`"
                .to_owned(),
            (Type::Text, _) => "write text in double quotes, with any value in `{ }`".to_owned(),
            (_, Type::List(_)) => format!(
                "take one value, as in `{written}[{}]`, or its `length`",
                self.program.origin
            ),
            (_, Type::Text) => "text can only be printed; put values into it with `{ }`".to_owned(),
            (_, Type::Kind) => {
                "kinds have no order or number; compare with `==`, `!=` or `is`".to_owned()
            }
            _ => format!("write {described} here"),
        };
        self.needs(id, node, described, who).help(help)
    }

    /// The name of the kind that stands for just this input value, which is given as a literal.
    pub(super) fn kind_matching(&self, node: NodeId) -> Option<&str> {
        let value = self.program.graph.literal(node).filter(|_| !self.report.is_full())?;
        let kind = self
            .program
            .kinds
            .iter()
            .find(|kind| kind.pattern.iter().any(|pattern| matches(pattern, value)))?;
        let only = Pattern::Between(Some(value.clone()), Some(value.clone()));
        (kind.pattern == [only]).then_some(&kind.name)
    }
}

/// Whether a kind's pattern takes this char or number.
fn matches(pattern: &Pattern, value: &Value) -> bool {
    let at_most = |a: &Value, b: &Value| match (a, b) {
        (Value::Char(_), Value::Char(_)) | (Value::Int(_), Value::Int(_)) => a.code() <= b.code(),
        (Value::Char(_), _) | (_, Value::Char(_)) => false,
        _ => a.float() <= b.float(),
    };
    match pattern {
        Pattern::Any => true,
        Pattern::NoData => false,
        Pattern::Between(low, high) => {
            low.as_ref().is_none_or(|low| at_most(low, value))
                && high.as_ref().is_none_or(|high| at_most(value, high))
        }
    }
}
