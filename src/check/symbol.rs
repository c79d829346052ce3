//! A name that the file declares.

use crate::program::{BoundId, FieldId, KindId, NodeId, ParamId, VarId};
use crate::syntax::{ExprId, Name, Statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SymbolId(pub usize);

pub(super) struct Symbol<'t> {
    pub name: &'t Name,
    pub statement: &'t Statement,
    pub meaning: Meaning,
    pub definition: Option<ExprId>,
    pub state: State,
    pub is_used: bool,
    /// It is seen only in a part of the file.
    pub is_local: bool,
    /// For a search, a state, a parameter or the name of a `for`: what it stands for where it is being checked.
    pub node: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Kind(KindId),
    Field(FieldId),
    Var(VarId),
    Param(ParamId),
    Read(BoundId),
    Let,
    Range,
    Function,
    Parameter,
    /// The name of a `for`.
    Item,
    Choice,
    Search,
    /// A state of a search.
    Carried,
    /// Declared by a statement that did not parse.
    Broken,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Waiting,
    Open,
    Sound,
    Failed,
}

impl Meaning {
    pub fn noun(self) -> &'static str {
        match self {
            Meaning::Kind(_) => "kind",
            Meaning::Field(_) => "field",
            Meaning::Var(_) => "var",
            Meaning::Param(_) => "param",
            Meaning::Read(_) => "value from the input",
            Meaning::Let => "`let`",
            Meaning::Range => "range",
            Meaning::Function => "function",
            Meaning::Parameter => "parameter",
            Meaning::Item => "`for` name",
            Meaning::Choice => "choice",
            Meaning::Search => "search",
            Meaning::Carried => "state",
            Meaning::Broken => "name",
        }
    }
}
