//! Literals where nothing else may stand: patterns, params, `--set` and an example's `set`.

use super::checker::Checker;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Result, Span, printable, usage};
use crate::program::{Direction, Param, Type, Value};
use crate::syntax::{ExprId, ExprKind, Parser, Tree};

pub(super) fn type_of(literal: &Value) -> Type {
    match literal {
        Value::Truth(_) => Type::Truth,
        Value::Int(_) => Type::Int,
        Value::Float(_) => Type::Float,
        Value::Char(_) => Type::Char,
        Value::Direction(_) => Type::Direction,
        Value::Kind(_) => Type::Kind,
        Value::Text(_) | Value::List(_) => Type::Text,
    }
}

pub(super) fn negated(number: &Value) -> Option<Value> {
    match *number {
        Value::Int(n) => Some(Value::Int(-n)),
        Value::Float(x) => Some(Value::Float(0.0 - x)),
        _ => None,
    }
}

/// The value of a number, a char, a truth or a direction that is written out.
pub(super) fn written(tree: &Tree, id: ExprId) -> Option<Value> {
    match &tree[id].kind {
        ExprKind::Literal(Value::Text(_)) => None,
        ExprKind::Literal(value) => Some(value.clone()),
        ExprKind::Name(name) => Direction::named(name).map(Value::Direction),
        ExprKind::Negate(number) => match &tree[*number].kind {
            ExprKind::Literal(number) => negated(number),
            _ => None,
        },
        _ => None,
    }
}

/// The literal as a value of this type, if it can be one.
pub(super) fn fitted(literal: Value, ty: Type) -> Option<Value> {
    match (type_of(&literal), ty) {
        (Type::Int, Type::Float) => Some(Value::Float(literal.float())),
        (own, _) => (own == ty).then_some(literal),
    }
}

/// The value that `--set NAME=TEXT` gives a param. A char needs no quotes, which a shell would eat.
pub(crate) fn param_value(param: &Param, text: &str) -> Result<Value> {
    if let (Type::Char, Ok(c)) = (param.ty, text.parse()) {
        return Ok(Value::Char(c));
    }
    let trimmed = text.trim();
    let (mut parser, all) = (Parser::new(trimmed), Span::new(0, trimmed.len()));
    let id = parser.lone_expression(all);
    let literal = written(&parser.tree, id).filter(|_| parser.tree[id].span == all);
    literal.and_then(|literal| fitted(literal, param.ty)).ok_or_else(|| {
        let (name, ty) = (&param.name, param.ty.described());
        let mut help = format!("give a value like its default: `{name}={}`", param.default);
        if param.ty == Type::Int && trimmed.contains('.') && trimmed.parse::<f64>().is_ok() {
            help = format!(
                "to allow fractions, write `param {name} = {}.0` in the file",
                param.default
            );
        }
        let message = format!("`{name}` is {ty}, and cannot be `{}`", printable(text));
        usage(message, help)
    })
}

impl Checker<'_> {
    pub(super) fn literal(&mut self, id: ExprId, what: &str) -> Option<(Value, Type)> {
        let (span, kind) = (self.span(id), &self.tree[id].kind);
        if self.tree.within(id).any(|part| matches!(self.tree[part].kind, ExprKind::Broken)) {
            return None;
        }
        let Some(value) = written(self.tree, id) else {
            let help = match kind {
                ExprKind::Literal(_) | ExprKind::Text(_) => {
                    "text stands only in `print` and `require`; a char takes single quotes"
                }
                _ => {
                    "write a number, a char, `true`, `false` or a direction; `let` names a value \
                     that is worked out"
                }
            };
            let error = Diagnostic::new(code::BAD_DECLARATION, format!("{what} must be a literal"));
            return self.fail(error.label(span, "").help(help));
        };
        if let Value::Direction(direction) = value {
            self.fits_grid(direction, span)?;
        }
        let ty = type_of(&value);
        Some((value, ty))
    }

    /// Text with no `{ }` in it.
    pub(super) fn plain_text(&mut self, id: ExprId, what: &str, example: &str) -> Option<String> {
        match &self.tree[id].kind {
            ExprKind::Literal(Value::Text(text)) => Some(text.to_string()),
            ExprKind::Broken => None,
            _ => self.fail(
                Diagnostic::new(
                    code::WRONG_TYPE,
                    format!("{what} needs plain text in double quotes"),
                )
                .label(self.span(id), "")
                .help(format!("write it as in `{example}`")),
            ),
        }
    }
}
