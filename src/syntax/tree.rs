//! A rule file as it is written.

use std::ops::Index;

use crate::diagnostic::Span;
use crate::program::{Binary, Format, Rounds, Template, Type, Value};

#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub statements: Vec<Statement>,
    /// In one list, since dropping a deep tree of boxes would overflow the stack.
    pub expressions: Vec<Expr>,
    /// Where each `random`, `pick` and `chance` starts, in rising order.
    pub draws: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ExprId(pub usize);

impl Index<ExprId> for Tree {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.expressions[id.0]
    }
}

impl Tree {
    /// The expression inside any parentheses.
    pub fn bare(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Group(inner) = self[id].kind {
            id = inner;
        }
        id
    }

    /// The name that an expression is, inside any parentheses.
    pub fn name(&self, id: ExprId) -> Option<&str> {
        match &self[self.bare(id)].kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// An expression and all that are written inside it.
    pub fn within(&self, root: ExprId) -> impl Iterator<Item = ExprId> {
        let mut open = vec![root];
        std::iter::from_fn(move || {
            let id = open.pop()?;
            open.extend(self[id].kind.parts().into_iter().rev());
            Some(id)
        })
    }

    /// Every statement in file order, those inside blocks too.
    pub fn all_statements(&self) -> impl Iterator<Item = &Statement> {
        let mut open = vec![self.statements.iter()];
        std::iter::from_fn(move || {
            loop {
                let Some(statement) = open.last_mut()?.next() else {
                    open.pop();
                    continue;
                };
                open.push(statement.body.iter());
                return Some(statement);
            }
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    /// In NFC.
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    /// Its mistake has been reported.
    Broken,
    Literal(Value),
    /// `_`.
    Any,
    Name(String),
    /// Text with at least one `{ }`; the other parts are literals.
    Text(Vec<(ExprId, Option<u16>)>),
    Group(ExprId),
    Tuple(Vec<ExprId>),
    Position(Vec<Pattern>),
    Call(Name, Vec<Argument>),
    Not(ExprId),
    Negate(ExprId),
    My(ExprId),
    Infix(Infix, ExprId, ExprId),
    Is {
        value: ExprId,
        negated: bool,
        pattern: Pattern,
    },
    If(ExprId, ExprId, ExprId),
    At(ExprId, ExprId),
    Index(ExprId, Vec<ExprId>),
    /// `E over choices where C`. It stands only as an argument.
    Over {
        term: ExprId,
        filter: Option<ExprId>,
    },
    /// It stands only as an argument.
    For {
        term: ExprId,
        clauses: Vec<(Name, Pattern)>,
        filter: Option<ExprId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Infix {
    In,
    Where,
    BlockedBy,
    Or,
    And,
    Compare(Binary),
    Fallback,
    Arithmetic(Binary),
}

impl ExprKind {
    pub fn parts(&self) -> Vec<ExprId> {
        use ExprKind::*;
        match self {
            Broken | Literal(_) | Any | Name(_) => Vec::new(),
            Text(parts) => parts.iter().map(|part| part.0).collect(),
            Group(a) | Not(a) | Negate(a) | My(a) => vec![*a],
            Tuple(items) => items.clone(),
            Position(patterns) => patterns.iter().flat_map(Pattern::bounds).collect(),
            Call(_, arguments) => arguments.iter().map(|argument| argument.value).collect(),
            Infix(_, a, b) | At(a, b) => vec![*a, *b],
            Is { value, pattern, .. } => [*value].into_iter().chain(pattern.bounds()).collect(),
            If(a, b, c) => vec![*a, *b, *c],
            For { term, clauses, filter } => {
                let sources = clauses.iter().flat_map(|clause| clause.1.bounds());
                [*term].into_iter().chain(sources).chain(*filter).collect()
            }
            Over { term, filter } => [*term].into_iter().chain(*filter).collect(),
            Index(a, indices) => [*a].into_iter().chain(indices.iter().copied()).collect(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Argument {
    pub label: Option<Name>,
    pub value: ExprId,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub alternatives: Vec<(Alternative, Span)>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Alternative {
    One(ExprId),
    Between(Option<ExprId>, Option<ExprId>),
}

impl Pattern {
    pub fn bounds(&self) -> impl Iterator<Item = ExprId> {
        let ends = self.alternatives.iter().flat_map(|alternative| match alternative.0 {
            Alternative::One(value) => [Some(value), None],
            Alternative::Between(low, high) => [low, high],
        });
        ends.flatten()
    }
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    /// Without its block.
    pub span: Span,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub(crate) enum StatementKind {
    /// It did not parse, or stood in the wrong place. It may have declared these names.
    Broken(Vec<Name>),
    Cell {
        name: Name,
        pattern: Option<Pattern>,
        glyph: Option<ExprId>,
        color: Option<ExprId>,
    },
    Define {
        sort: Sort,
        name: Name,
        value: ExprId,
        carried: bool,
    },
    Function {
        name: Name,
        parameters: Vec<Parameter>,
        body: ExprId,
    },
    Search(SearchHead),
    Go(GoLine),
    Edges(Border),
    Origin(u64),
    Cases(Repetition),
    Read(Record),
    ReadTable {
        length: Sizes,
        record: Record,
    },
    On(Template<Name>),
    ReadList {
        name: Name,
        length: Sizes,
        format: Format,
    },
    ReadGrid {
        sizes: Option<Sizes>,
        format: Format,
        field: Option<Name>,
        carried: bool,
        ragged: Option<Span>,
    },
    Fill {
        sizes: Sizes,
        kind: Option<Name>,
    },
    Start(Change),
    Repeat(Rounds<ExprId>),
    Assume(ExprId),
    Choose {
        name: Name,
        source: Pattern,
        each_step: bool,
    },
    Require {
        condition: ExprId,
        message: ExprId,
    },
    Rule(Change),
    Set {
        assignment: Assignment,
        condition: Option<ExprId>,
    },
    Phase {
        name: Option<Name>,
        /// With what follows `by`.
        in_turn: Option<Option<ExprId>>,
        until_stable: Option<Span>,
        condition: Option<ExprId>,
    },
    Stop(Ending),
    /// `None` is `every step`.
    Every(Option<ExprId>),
    Print {
        what: Shown,
        condition: Option<ExprId>,
    },
    Example(String),
    Input(String),
    Output(String),
    Seed(u64),
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: Name,
    pub is_each: bool,
}

/// What one `read` of single values takes from the input.
#[derive(Debug)]
pub(crate) enum Record {
    Values(Vec<(Name, Type)>),
    Text(Template<Name>),
}

impl Record {
    pub fn names(&self) -> Vec<(&Name, Type)> {
        match self {
            Record::Values(targets) => targets.iter().map(|(name, ty)| (name, *ty)).collect(),
            Record::Text(text) => text.holes().collect(),
        }
    }
}

/// The declarations of the form `KEYWORD NAME = EXPR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Field,
    Let,
    Param,
    Var,
    Range,
}

#[derive(Debug)]
pub(crate) enum Border {
    Wrap,
    Kind(Name),
    Grow(Name),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Repetition {
    Counted,
    Until(ExprId),
    UntilEnd,
}

#[derive(Debug)]
pub(crate) struct Sizes {
    pub items: Vec<ExprId>,
    pub span: Span,
}

/// What a `rule` or a `start` says.
#[derive(Debug)]
pub(crate) struct Change {
    pub name: Option<Name>,
    pub subject: ExprId,
    pub effects: Vec<(Effect, Span)>,
    pub condition: Option<Clause>,
    pub after: Option<Clause>,
    pub chance: Option<Clause>,
    pub per: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Clause {
    pub value: ExprId,
    /// From its first keyword.
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Effect {
    Kind(ExprId),
    Write(Assignment),
    /// The place is the assignment's name with an `at` or a `[r, c]`.
    Elsewhere {
        place: ExprId,
        assignment: Assignment,
    },
    Move {
        direction: ExprId,
        into: ExprId,
        alone: bool,
    },
}

#[derive(Debug)]
pub(crate) struct SearchHead {
    pub name: Name,
    pub from: ExprId,
    pub goal: Option<ExprId>,
    pub states: Vec<(Name, FirstState)>,
}

#[derive(Debug)]
pub(crate) enum FirstState {
    Value(ExprId),
    Each(Pattern),
}

#[derive(Debug)]
pub(crate) struct GoLine {
    pub way: ExprId,
    pub clauses: Vec<(Name, Pattern)>,
    pub into: Option<ExprId>,
    pub when: Option<ExprId>,
    pub cost: Option<ExprId>,
    pub changes: Vec<Assignment>,
}

#[derive(Debug)]
pub(crate) struct Assignment {
    pub name: Name,
    /// The operator of `+=` or `-=`.
    pub update: Option<Binary>,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Ending {
    When(ExprId),
    After(ExprId),
    Stable,
    Repeated,
}

#[derive(Debug)]
pub(crate) enum Shown {
    Line(Vec<ExprId>),
    Each(ExprId),
    Joined(ExprId, ExprId),
    Grid { of: Option<ExprId>, crop: Option<ExprId>, separator: Option<ExprId> },
}

impl Statement {
    /// From the end of its head to the end of the last statement in its block.
    pub fn body_span(&self) -> Span {
        let last = std::iter::successors(Some(self), |statement| statement.body.last()).last();
        Span::new(self.span.end, last.unwrap_or(self).span.end)
    }
}

impl StatementKind {
    pub fn is_read(&self) -> bool {
        use StatementKind::*;
        matches!(self, Read(_) | ReadTable { .. } | On(_) | ReadList { .. } | ReadGrid { .. })
    }

    pub fn is_declaration(&self) -> bool {
        use StatementKind::*;
        matches!(
            self,
            Cell { .. }
                | Define { .. }
                | Function { .. }
                | Search(_)
                | Edges(_)
                | Origin(_)
                | Cases(_)
        )
    }
}
