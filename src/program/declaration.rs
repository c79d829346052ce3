//! What a file declares: kinds, fields, vars, params and the names that it reads.

use super::{FieldId, KindId, NodeId, Type, Value};
use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub(crate) struct Kind {
    /// Empty for the one kind of a file with no `cell`, whose pattern is `_`.
    pub name: String,
    /// The alternatives; none if no input value becomes this kind.
    pub pattern: Vec<Pattern>,
    /// What `print grid` shows.
    pub face: Option<Face>,
    pub color: Option<[u8; 3]>,
    pub span: Span,
}

/// Its values are chars for a grid of `chars`, and else integers or floats, as written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pattern {
    Any,
    NoData,
    /// Both ends included. A single value is both ends.
    Between(Option<Value>, Option<Value>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Face {
    /// Its glyph, or its pattern's one value.
    Fixed(Value),
    Field(FieldId),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    /// A truth, integer, float, char or direction.
    pub ty: Type,
    /// `None` for an `as` field.
    pub first: Option<NodeId>,
    /// Under `edges KIND` and `edges grow KIND`, its value past the border, if it has one. The
    /// node uses only constants and the cell's kind. Under `grow` every field has one.
    pub outside: Option<NodeId>,
    pub carried: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Var {
    pub name: String,
    pub ty: Type,
    pub first: NodeId,
    /// Part of the state: a rule, a phase's `when` or a stop reads it, perhaps through a `set`.
    pub steers: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub name: String,
    pub ty: Type,
    pub default: Value,
    pub span: Span,
}

/// A call of a function that the file declares.
#[derive(Clone, Debug)]
pub(crate) struct CallSite {
    pub span: Span,
    /// Where the function's value is written.
    pub body: Span,
    pub node: NodeId,
}

/// A name that `read` fills. Reading it again uses the same slot, with the same type.
#[derive(Clone, Debug)]
pub(crate) struct ReadName {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edges {
    Nothing,
    Wrap,
    Kind(KindId),
    Grow(KindId),
}

impl Edges {
    /// The kind of the outside cells, if there are any.
    pub fn outside_cells(self) -> Option<KindId> {
        match self {
            Edges::Kind(kind) => Some(kind),
            Edges::Nothing | Edges::Wrap | Edges::Grow(_) => None,
        }
    }
}
