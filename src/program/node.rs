//! The expressions and ranges of a checked file.
//!
//! Sugar is gone by here. `is` and `[r, c]` are comparisons joined by `and` and `or`; `size(R)` is
//! a count; `min(a, b, c)` is a chain; a `let` is a shared node; every conversion is a node. A
//! call of a function is its body with the arguments' nodes in it. `sign` and `segment` are
//! arithmetic, and `ray(D)` is a union of rays of which all but one end at once.

use super::{
    Among, BoundId, Comprehension, Direction, FieldId, KindId, LocalId, NodeId, ParamId, RangeId,
    Search, Value, VarId,
};

/// Positions and offsets are always `[layer, row, col]`; a flat grid has one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Axis {
    Layer,
    Row,
    Col,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Literal(Value),
    Param(ParamId),
    /// The value last read under this name.
    Bound(BoundId),
    /// The whole-grid value that a `for` has given its name.
    Local(LocalId),
    Var(VarId),
    Time,
    Idle,
    Case,
    Period,
    PixelSize,
    /// The built-in `layers`, `rows` or `cols`.
    Size(Axis),

    Kind,
    /// A kind's name. `_` is the literal `true`.
    IsKind(KindId),
    Field(FieldId),
    /// The per-cell value that a `for` over cells, subsets or assignments has given its name.
    Marked(LocalId),
    /// `layer`, `row` or `col`, counted from the origin.
    Coordinate(Axis),
    Edge,
    Outside,
    Age,
    /// `dlayer`, `drow` or `dcol`.
    Offset(Axis),
    Dist,
    Random {
        site: u32,
    },
    /// The items have the node's type.
    Pick {
        site: u32,
        items: Vec<NodeId>,
    },

    Unary(Unary, NodeId),
    /// Both sides have one type, except in char ± integer (the char is on the left).
    Binary(Binary, NodeId, NodeId),
    And(NodeId, NodeId),
    Or(NodeId, NodeId),
    /// Both branches have the node's type.
    If(NodeId, NodeId, NodeId),
    /// `A ?? B`. `B` has the node's type. `A` keeps its own, so that its head and its infinity
    /// stay visible, and is converted when it is the result.
    Fallback(NodeId, NodeId),
    /// Text: the parts, one after the other, each as `print` shows it or with so many decimals.
    Text(Vec<(NodeId, Option<u16>)>),
    /// `list(a, b, ...)`.
    Items(Vec<NodeId>),
    For(Box<Comprehension>),
    /// `L[i]`.
    Item {
        list: NodeId,
        index: NodeId,
    },

    At(NodeId, Toward),
    My(NodeId),
    /// `E[r, c]`, counted from the origin. On a flat grid the layer is the literal origin.
    Cell(NodeId, [NodeId; 3]),
    /// `E[C]`.
    Only(NodeId, NodeId),

    /// A query over a range. Its `where` is part of the range.
    Around {
        fold: Fold,
        term: NodeId,
        range: RangeId,
    },
    /// A query over the whole grid.
    Total {
        fold: Fold,
        term: NodeId,
        filter: Option<NodeId>,
    },
    /// `list(E where C)`. `sorted(E)` is [`Unary::Sorted`] of it.
    List {
        term: NodeId,
        filter: Option<NodeId>,
    },
    /// `sorted(E where C, by: K)`.
    Ranked {
        term: NodeId,
        filter: NodeId,
        keys: Vec<NodeId>,
    },
    /// `best(C, by: K)`.
    Best {
        filter: NodeId,
        keys: Vec<NodeId>,
    },
    /// These three take a plain [`Range::Region`].
    Regions(RangeId),
    First(RangeId),
    Label(RangeId),
    /// The cost has the node's type; left out, it is the literal 1.
    Distance(Paths, NodeId),
    Reached(Paths),
    Search(Box<Search>),
    Among(Box<Among>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Toward {
    Direction(NodeId),
    Offset([NodeId; 3]),
}

impl Toward {
    pub fn nodes(&self) -> &[NodeId] {
        match self {
            Toward::Direction(direction) => std::slice::from_ref(direction),
            Toward::Offset(offset) => offset,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Paths {
    pub from: NodeId,
    pub through: NodeId,
    pub via: RangeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Not,
    Negate,
    Abs,
    /// `int(C)`.
    Int,
    /// An integer, widened.
    Float,
    Digit,
    /// These three take a float and give an integer.
    Floor,
    Ceil,
    Round,
    /// These seven take a float.
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Atan,
    TurnLeft,
    TurnRight,
    Reverse,
    /// `direction(CHAR)`.
    Direction,
    /// A direction's offset along an axis.
    Step(Axis),
    BitCount,
    /// An integer, unchanged; a run error if it is infinite.
    Finite,
    Length,
    Sorted,
    Reversed,
    /// A float, unchanged; a run error outside 0..1.
    Chance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    /// `/`, on floats.
    Divide,
    FloorDivide,
    Remainder,
    Power,
    Min,
    Max,
    Atan2,
    /// 0 or 1.
    Bit,
    BitAnd,
    BitOr,
    BitXor,
    Gcd,
    /// Of a value in a list, counted from 0; or `inf`.
    Index,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Binary {
    pub fn compares(self) -> bool {
        self.mirrored() != self || matches!(self, Binary::Equal | Binary::NotEqual)
    }

    /// The comparison that says the same with its sides swapped.
    pub fn mirrored(self) -> Binary {
        match self {
            Binary::Less => Binary::Greater,
            Binary::LessOrEqual => Binary::GreaterOrEqual,
            Binary::Greater => Binary::Less,
            Binary::GreaterOrEqual => Binary::LessOrEqual,
            other => other,
        }
    }
}

/// The term of `Count`, `Any` and `All` is a truth, and of the others a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fold {
    Count,
    Any,
    All,
    Sum,
    Product,
    Min,
    Max,
    Mean,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Range {
    /// Radii and offsets are constants, or made of locals. Only a disc's may be a float.
    Rays(Rays, NodeId),
    Box(NodeId),
    Diamond(NodeId),
    Disc(NodeId),
    Knight,
    Hex {
        odd_rows_shifted: bool,
    },
    /// `here` is the one offset of zeros.
    Offsets(Vec<[NodeId; 3]>),
    /// Holds no region.
    Union(RangeId, RangeId),
    /// The inner range is made of rays, through unions and other `Blocked`s.
    Blocked(RangeId, NodeId),
    Where(RangeId, NodeId),
    Region {
        member: NodeId,
        via: RangeId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rays {
    Cross,
    Star,
    One(Direction),
}

/// A pattern for the nodes that have no parts. With it, a `match` needs no wildcard arm, and so
/// fails to compile when an `Op` is added.
macro_rules! leaves {
    () => {
        Op::Literal(_)
            | Op::Param(_)
            | Op::Bound(_)
            | Op::Local(_)
            | Op::Marked(_)
            | Op::Var(_)
            | Op::Time
            | Op::Idle
            | Op::Case
            | Op::Period
            | Op::PixelSize
            | Op::Size(_)
            | Op::Kind
            | Op::IsKind(_)
            | Op::Field(_)
            | Op::Coordinate(_)
            | Op::Edge
            | Op::Outside
            | Op::Age
            | Op::Offset(_)
            | Op::Dist
            | Op::Random { .. }
    };
}

/// A pattern for the nodes that only combine their operands, at the same place.
macro_rules! combinations {
    () => {
        Op::Pick { .. }
            | Op::Unary(..)
            | Op::Binary(..)
            | Op::And(..)
            | Op::Or(..)
            | Op::If(..)
            | Op::Fallback(..)
            | Op::Text(_)
            | Op::Items(_)
            | Op::For(_)
            | Op::Item { .. }
    };
}

impl Op {
    /// The nodes that this one is made of, without those inside its range.
    pub fn operands(&self) -> Vec<NodeId> {
        match self {
            Op::Pick { items, .. } | Op::Items(items) => items.clone(),
            Op::For(query) => query.sources().chain(query.body()).collect(),
            Op::Ranked { term, filter, keys } => [&[*filter], &keys[..], &[*term]].concat(),
            Op::Best { filter, keys } => [&[*filter], &keys[..]].concat(),
            Op::Text(parts) => parts.iter().map(|part| part.0).collect(),
            Op::Unary(_, a) | Op::My(a) | Op::Around { term: a, .. } => vec![*a],
            Op::Binary(_, a, b)
            | Op::And(a, b)
            | Op::Or(a, b)
            | Op::Fallback(a, b)
            | Op::Only(a, b)
            | Op::Item { list: a, index: b }
            | Op::At(a, Toward::Direction(b)) => vec![*a, *b],
            Op::If(a, b, c) => vec![*a, *b, *c],
            Op::At(a, Toward::Offset([l, r, c])) | Op::Cell(a, [l, r, c]) => vec![*a, *l, *r, *c],
            Op::Total { term, filter, .. } | Op::List { term, filter } => {
                filter.iter().copied().chain([*term]).collect()
            }
            Op::Distance(paths, cost) => vec![paths.from, paths.through, *cost],
            Op::Reached(paths) => vec![paths.from, paths.through],
            Op::Search(search) => search.nodes(),
            Op::Among(among) => vec![among.search, among.test],
            Op::Regions(_) | Op::First(_) | Op::Label(_) => Vec::new(),
            leaves!() => Vec::new(),
        }
    }

    pub fn range(&self) -> Option<RangeId> {
        match self {
            Op::Around { range, .. } | Op::Regions(range) | Op::First(range) | Op::Label(range) => {
                Some(*range)
            }
            Op::Distance(paths, _) | Op::Reached(paths) => Some(paths.via),
            Op::Total { .. } | Op::List { .. } | Op::At(..) | Op::My(_) | Op::Cell(..) => None,
            Op::Only(..) | Op::Ranked { .. } | Op::Best { .. } => None,
            Op::Search(_) | Op::Among(_) => None,
            leaves!() | combinations!() => None,
        }
    }

    /// Whether it takes a pass or a search over the whole grid. A query over a region does too,
    /// but only its range says so.
    pub fn covers_the_grid(&self) -> bool {
        match self {
            Op::Total { .. } | Op::List { .. } | Op::Distance(..) | Op::Reached(_) => true,
            Op::Regions(_) | Op::First(_) | Op::Label(_) => true,
            Op::Ranked { .. } | Op::Best { .. } | Op::Search(_) | Op::Among(_) => true,
            Op::At(..) | Op::My(_) | Op::Cell(..) | Op::Only(..) | Op::Around { .. } => false,
            leaves!() | combinations!() => false,
        }
    }

    /// Whether it may lie off the grid, or pass that on from its head.
    pub fn may_lie_off(&self) -> bool {
        matches!(self, Op::At(..) | Op::Cell(..) | Op::Only(..) | Op::My(_) | Op::Item { .. })
            || matches!(self, Op::For(query) if query.chooses())
    }
}

impl Range {
    /// Its own radius or offsets.
    pub fn sizes(&self) -> Vec<NodeId> {
        let has_test = matches!(self, Range::Blocked(..) | Range::Where(..) | Range::Region { .. });
        if has_test { Vec::new() } else { self.parts().0 }
    }

    /// The nodes and the ranges that this one is made of.
    pub fn parts(&self) -> (Vec<NodeId>, Vec<RangeId>) {
        match self {
            Range::Rays(_, r) | Range::Box(r) | Range::Diamond(r) | Range::Disc(r) => {
                (vec![*r], Vec::new())
            }
            Range::Knight | Range::Hex { .. } => (Vec::new(), Vec::new()),
            Range::Offsets(offsets) => (offsets.concat(), Vec::new()),
            Range::Union(a, b) => (Vec::new(), vec![*a, *b]),
            Range::Blocked(range, node)
            | Range::Where(range, node)
            | Range::Region { member: node, via: range } => (vec![*node], vec![*range]),
        }
    }
}
