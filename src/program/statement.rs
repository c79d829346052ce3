//! What a file does: its set-up, rules, stops and prints.

use super::{Binary, BoundId, FieldId, KindId, NodeId, ParamId, Template, Toward, Value, VarId};
use crate::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Chars,
    Digits,
    Numbers,
    Floats,
}

#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub action: Action,
    pub span: Span,
}

/// The checker spells out the implied `read grid of chars` and when each field and var gets its
/// first value, so the set-up is simply these in order. The vars that it does not use follow, in
/// [`Program::var_order`].
///
/// [`Program::var_order`]: super::Program::var_order
#[derive(Clone, Debug)]
pub(crate) enum Action {
    Read(Record),
    /// Each of the record's names becomes a list. A length of `None` is `_`.
    ReadTable {
        length: Option<NodeId>,
        record: Record,
    },
    /// A row of `on`s.
    On(Vec<Alternative>),
    /// A length of `None` is `_`.
    ReadList {
        name: BoundId,
        length: Option<NodeId>,
        format: Format,
    },
    /// The first grid, read or filled, sets the kinds. A size of `None` is taken from the text.
    /// The layers of a flat grid are the literal 1.
    ReadGrid {
        size: [Option<NodeId>; 3],
        format: Format,
        field: Option<FieldId>,
        is_ragged: bool,
    },
    Fill {
        size: [NodeId; 3],
        kind: KindId,
    },
    FirstValue(FieldId),
    FirstOfVar(VarId),
    Start(Rule),
    /// The rest of the set-up is made once for each value.
    Choose(super::Choice),
    Set(Set),
    Repeat {
        rounds: Rounds<NodeId>,
        body: Vec<Setup>,
    },
    Require {
        condition: NodeId,
        message: NodeId,
    },
    /// Only a run that validates its input makes it.
    Assume {
        condition: NodeId,
        /// The first values that it reads before they are due. Each is made again when it is.
        needs: Vec<Setup>,
    },
}

/// What one `read` of single values takes from the input.
#[derive(Clone, Debug)]
pub(crate) enum Record {
    Values(Vec<(BoundId, Span)>),
    Text(Template<BoundId>),
}

/// One `on`.
#[derive(Clone, Debug)]
pub(crate) struct Alternative {
    pub text: Template<BoundId>,
    pub body: Vec<Setup>,
    /// Its head.
    pub span: Span,
}

/// How often a `repeat` runs its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounds<Count> {
    Count(Count),
    UntilEnd,
    UntilLineEnds,
}

impl Record {
    pub fn names(&self) -> Vec<BoundId> {
        match self {
            Record::Values(names) => names.iter().map(|name| name.0).collect(),
            Record::Text(text) => text.holes().map(|hole| *hole.0).collect(),
        }
    }
}

impl Action {
    /// Whether it takes something from the input itself, and not through a block.
    pub fn reads(&self) -> bool {
        match self {
            Action::Read(_) | Action::ReadTable { .. } | Action::On(_) => true,
            Action::ReadList { .. } | Action::ReadGrid { .. } => true,
            Action::Fill { .. } | Action::FirstValue(_) | Action::FirstOfVar(_) => false,
            Action::Start(_) | Action::Set(_) | Action::Repeat { .. } => false,
            Action::Require { .. } | Action::Assume { .. } | Action::Choose(_) => false,
        }
    }
}

impl Setup {
    /// Itself, and then every statement in its blocks, in file order.
    pub fn with_inner(&self) -> impl Iterator<Item = &Setup> {
        let (mut first, mut open) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let statement = first.take().or_else(|| open.pop())?;
            if let Action::Repeat { body, .. } = &statement.action {
                open.extend(body.iter().rev());
            } else if let Action::On(row) = &statement.action {
                open.extend(row.iter().flat_map(|on| &on.body).rev());
            }
            Some(statement)
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cases {
    One,
    Counted(Span),
    /// Tested after the first `read` statement of each case.
    Until(NodeId, Span),
    UntilEnd(Span),
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub name: Option<String>,
    pub subject: NodeId,
    pub condition: Option<NodeId>,
    /// An integer.
    pub after: Option<NodeId>,
    pub chance: Option<Chance>,
    /// As written. None is there twice for the cell's own kind, one of its fields, or a move.
    pub effects: Vec<Effect>,
    /// For a `start`, the cells that its subject names.
    pub cover: Option<Cover>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Effect {
    Become(KindId),
    /// `kind = E`, unless that is one kind's name.
    BecomeAs(NodeId),
    /// `+=` and `-=` are spelt out. The value has its field's type.
    Write(FieldId, NodeId),
    Move(Move),
    Elsewhere(Delivery),
}

/// An effect on a var or on another place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delivery {
    pub to: Target,
    /// The operator of `+=` or `-=`. Only a turn may have none.
    pub update: Option<Binary>,
    pub value: NodeId,
    pub span: Span,
}

/// A place is an `at` or an `E[r, c]`, which says which cell is meant and is not evaluated further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Var(VarId),
    Field(FieldId, NodeId),
    Kind(NodeId),
}

impl Delivery {
    pub fn place(&self) -> Option<NodeId> {
        match self.to {
            Target::Field(_, place) | Target::Kind(place) => Some(place),
            Target::Var(_) => None,
        }
    }

    pub fn var(&self) -> Option<VarId> {
        if let Target::Var(var) = self.to { Some(var) } else { None }
    }

    pub fn field(&self) -> Option<FieldId> {
        if let Target::Field(field, _) = self.to { Some(field) } else { None }
    }
}

/// A subject that is one position or one segment. Its parts are whole-grid, and count from the origin.
#[derive(Clone, Debug)]
pub(crate) enum Cover {
    /// For each axis, the two ends of each span.
    Position(Box<[Vec<[NodeId; 2]>; 3]>),
    /// A row and a column for each end.
    Segment([NodeId; 4]),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chance {
    /// A float in 0..1: `Chance(P)`, or with `per`, `1 - product(1 - Chance(P) in RANGE where C)`.
    pub probability: NodeId,
    pub site: u32,
    /// With `per`: whether any cell tries. Where none does, the chance is 0 and needs no working out.
    pub is_tried: Option<NodeId>,
}

impl Chance {
    /// [`Chance::is_tried`], unless it may pass over a missing value at which the chance would fail.
    pub fn shortcut(self, graph: &super::Graph, has_missing: bool) -> Option<NodeId> {
        self.is_tried.filter(|&test| !has_missing || graph.fields_below([test]).is_empty())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub toward: Toward,
    /// Evaluated at the target, with the mover as its owner.
    pub into: NodeId,
    pub alone: bool,
}

impl Rule {
    /// The kind that the cell takes, if that is always the same. See also [`Rule::writes_kind`].
    pub fn kind(&self) -> Option<KindId> {
        self.effects.iter().find_map(|effect| match *effect {
            Effect::Become(kind) => Some(kind),
            Effect::BecomeAs(_) | Effect::Write(..) | Effect::Move(_) | Effect::Elsewhere(_) => {
                None
            }
        })
    }

    /// The `E` of `kind = E`.
    pub fn computed_kind(&self) -> Option<NodeId> {
        self.effects.iter().find_map(|effect| match *effect {
            Effect::BecomeAs(kind) => Some(kind),
            Effect::Become(_) | Effect::Write(..) | Effect::Move(_) | Effect::Elsewhere(_) => None,
        })
    }

    pub fn writes_kind(&self) -> bool {
        self.kind().is_some() || self.computed_kind().is_some()
    }

    /// The cell's own fields that it writes, with their values.
    pub fn writes(&self) -> impl Iterator<Item = (FieldId, NodeId)> + Clone {
        self.effects.iter().filter_map(|effect| match *effect {
            Effect::Write(field, value) => Some((field, value)),
            Effect::Become(_) | Effect::BecomeAs(_) | Effect::Move(_) | Effect::Elsewhere(_) => {
                None
            }
        })
    }

    pub fn movement(&self) -> Option<Move> {
        self.effects.iter().find_map(|effect| match *effect {
            Effect::Move(movement) => Some(movement),
            Effect::Become(_) | Effect::BecomeAs(_) | Effect::Write(..) | Effect::Elsewhere(_) => {
                None
            }
        })
    }

    pub fn deliveries(&self) -> impl Iterator<Item = &Delivery> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Elsewhere(delivery) => Some(delivery),
            Effect::Become(_) | Effect::BecomeAs(_) | Effect::Write(..) | Effect::Move(_) => None,
        })
    }

    /// Whether its writes must be added up with those of other cells. `delivered` are the fields
    /// that the rules of its pass write elsewhere.
    pub fn meets_deliveries(&self, delivered: &[FieldId]) -> bool {
        self.deliveries().next().is_some()
            || self.writes().any(|write| delivered.contains(&write.0))
    }

    /// The expressions that decide whether it matches.
    pub fn tests(&self) -> impl Iterator<Item = NodeId> + use<> {
        let movement = self
            .movement()
            .into_iter()
            .flat_map(|step| [step.toward.nodes(), &[step.into]].concat());
        let chance = self.chance.map(|chance| chance.probability);
        [self.subject]
            .into_iter()
            .chain(self.condition)
            .chain(movement)
            .chain(self.after)
            .chain(chance)
    }

    /// The expressions of its effects, but for the move.
    pub fn values(&self) -> impl Iterator<Item = NodeId> {
        let of_effect = |effect: &Effect| match *effect {
            Effect::BecomeAs(value) | Effect::Write(_, value) => [Some(value), None],
            Effect::Elsewhere(delivery) => [delivery.place(), Some(delivery.value)],
            Effect::Become(_) | Effect::Move(_) => [None, None],
        };
        self.effects.iter().flat_map(of_effect).flatten()
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.tests().chain(self.values())
    }
}

/// The fields that some rules write elsewhere, each once.
pub(crate) fn delivered_fields(rules: &[Rule]) -> Vec<FieldId> {
    let mut fields: Vec<_> =
        rules.iter().flat_map(Rule::deliveries).filter_map(Delivery::field).collect();
    fields.sort_unstable();
    fields.dedup();
    fields
}

#[derive(Clone, Debug)]
pub(crate) struct Set {
    pub var: VarId,
    /// `+=` and `-=` are spelt out. It has the var's type.
    pub value: NodeId,
    pub condition: Option<NodeId>,
    pub span: Span,
}

/// How a phase applies its rules in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Update {
    /// In one pass.
    Once,
    /// In such passes, until one changes no state.
    UntilStable,
}

/// How the cells act in a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    AtOnce,
    /// One at a time: by these rising keys, and then in reading order.
    InTurn(Vec<NodeId>),
}

#[derive(Clone, Debug)]
pub(crate) struct Phase {
    pub name: Option<String>,
    pub update: Update,
    pub order: Order,
    pub condition: Option<NodeId>,
    pub rules: Vec<Rule>,
    pub sets: Vec<Set>,
    /// Its head; for loose rules, the first of them.
    pub span: Span,
}

impl Phase {
    pub fn is_in_turn(&self) -> bool {
        self.order != Order::AtOnce
    }

    /// Its keys and its condition.
    pub fn head(&self) -> impl Iterator<Item = NodeId> {
        let keys = match &self.order {
            Order::AtOnce => &[][..],
            Order::InTurn(keys) => keys,
        };
        keys.iter().copied().chain(self.condition)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub test: StopTest,
    pub prints: Vec<Print>,
    /// `None` for the `stop when stable` of a file with no stop, and for `--steps`.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopTest {
    When(NodeId),
    /// An integer.
    After(NodeId),
    Stable,
    Repeated,
}

#[derive(Clone, Debug)]
pub(crate) struct Every {
    /// A constant integer; the literal 1 for `every step`.
    pub gap: NodeId,
    pub prints: Vec<Print>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Print {
    pub what: Printed,
    pub condition: Option<NodeId>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Printed {
    Line(Vec<NodeId>),
    Each(NodeId),
    /// A list on one line, with this between its values.
    Joined(NodeId, String),
    /// Without `of`, every kind has a face. The separator is settled, defaults included.
    Grid {
        of: Option<NodeId>,
        crop: Option<NodeId>,
        separator: String,
    },
}

impl Print {
    pub fn nodes(&self) -> Vec<NodeId> {
        let shown = match &self.what {
            Printed::Line(items) => items.clone(),
            Printed::Each(list) | Printed::Joined(list, _) => vec![*list],
            Printed::Grid { of, crop, .. } => of.iter().chain(crop).copied().collect(),
        };
        shown.into_iter().chain(self.condition).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Example {
    pub name: String,
    pub input: String,
    pub output: Option<String>,
    pub seed: u64,
    pub params: Vec<(ParamId, Value)>,
}
