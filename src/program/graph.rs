//! The one graph that holds every expression and range of a file.
//!
//! Equal expressions are one node, however they were written, so a `let` and its written-out form
//! cost the same. A node's parts always have lower ids than it has.

use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FieldId, Gather, LocalId, NodeId, Op, Range, RangeId, Type, Value};
use crate::diagnostic::Span;

const FIRST_LOCAL: usize = 20;

bitflags::bitflags! {
    /// What an expression's value depends on.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Uses: u64 {
        /// The cell at which it is evaluated.
        const CELL = 1;
        /// A `my` that no range inside it closes.
        const OWNER = 1 << 1;
        /// A `drow`, `dcol`, `dlayer` or `dist` that no range inside it closes.
        const OFFSET = 1 << 2;
        const KINDS = 1 << 3;
        const FIELDS = 1 << 4;
        const VARS = 1 << 5;
        const TIME = 1 << 6;
        const AGE = 1 << 7;
        const IDLE = 1 << 8;
        const DRAW = 1 << 9;
        const PERIOD = 1 << 10;
        /// `row`, `col`, `layer`, `edge` or `outside`.
        const POSITION = 1 << 11;
        /// A query, `at` or `E[r, c]`.
        const OTHER_CELLS = 1 << 12;
        /// A bound name. It is a constant to the statements that can see it, but may be bound
        /// anew, as by a `read` in a `repeat`.
        const BOUND = 1 << 13;
        /// A local that no `for` inside it binds. Each has a bit, so that a change of one leaves
        /// what depends on the others cached. If there are too many, some share one.
        const LOCALS = u64::MAX << FIRST_LOCAL;

        const IN_RANGE = Self::OWNER.bits() | Self::OFFSET.bits();
        const PLACE = Self::CELL.bits() | Self::IN_RANGE.bits();
        const CLOCK = Self::TIME.bits() | Self::AGE.bits() | Self::IDLE.bits() | Self::DRAW.bits();
    }
}

impl Uses {
    pub const LOCAL_BITS: usize = 64 - FIRST_LOCAL;

    pub fn of_locals(locals: &[LocalId]) -> Uses {
        let bit = |local: &LocalId| {
            Uses::from_bits_retain(1 << (FIRST_LOCAL + local.index() % Uses::LOCAL_BITS))
        };
        locals.iter().map(bit).collect()
    }

    /// The bits of its locals, from bit 0 on.
    #[inline]
    pub fn local_bits(self) -> u64 {
        self.bits() >> FIRST_LOCAL
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub ty: Type,
    pub uses: Uses,
    /// The locals that it reads and does not bind, in rising order.
    pub locals: Vec<LocalId>,
    /// Where it was first written.
    pub span: Span,
    /// The longest chain of nodes below it, itself included.
    pub depth: u32,
}

impl Node {
    pub fn is_whole_grid(&self) -> bool {
        !self.uses.intersects(Uses::PLACE)
    }

    /// Made only of literals, params, names that were read, sizes and `case`.
    pub fn is_constant(&self) -> bool {
        Uses::BOUND.contains(self.uses)
    }

    /// Made only of constants and whole-grid locals.
    pub fn is_fixed_by_locals(&self) -> bool {
        (Uses::BOUND | Uses::LOCALS).contains(self.uses)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RangeNode {
    pub range: Range,
    /// `OWNER` and `OFFSET` here are those of its conditions, which the query over it closes.
    pub uses: Uses,
    locals: Vec<LocalId>,
    /// The locals in its radii and offsets, and all that those may depend on.
    pub sized_by: Vec<LocalId>,
    pub size_uses: Uses,
    pub span: Span,
    pub depth: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    ranges: Vec<RangeNode>,
    node_ids: FxHashMap<(Op, Type), NodeId>,
    range_ids: FxHashMap<Range, RangeId>,
    /// The second and later places at which a node was written.
    repeats: Vec<(NodeId, Span)>,
}

#[derive(Default)]
pub(crate) struct Seen {
    nodes: FxHashSet<NodeId>,
    ranges: FxHashSet<RangeId>,
}

impl Graph {
    pub fn add(&mut self, op: Op, ty: Type, span: Span) -> NodeId {
        let key = (op, ty);
        if let Some(&id) = self.node_ids.get(&key) {
            self.repeats.push((id, span));
            return id;
        }
        let op = key.0.clone();
        let (inner, depth) = self.combine(&op.operands(), op.range().as_slice());
        let mut locals = self.locals_of(&op.operands(), op.range().as_slice());
        match &op {
            Op::Local(local) | Op::Marked(local) => locals.push(*local),
            Op::For(query) => locals.retain(|&local| !query.binds(local)),
            Op::Search(search) => locals.retain(|&local| !search.binds(local)),
            Op::Among(among) => {
                locals.retain(|&local| among.slots.iter().all(|slot| slot.local != local))
            }
            _ => {}
        }
        let uses = (self.uses_of(&op, inner) - Uses::LOCALS) | Uses::of_locals(&locals);
        let id = NodeId::new(self.nodes.len());
        self.nodes.push(Node { op, ty, uses, locals, span, depth });
        self.node_ids.insert(key, id);
        id
    }

    pub fn add_range(&mut self, range: Range, span: Span) -> RangeId {
        if let Some(&id) = self.range_ids.get(&range) {
            return id;
        }
        let (nodes, ranges) = range.parts();
        let (mut uses, depth) = self.combine(&nodes, &ranges);
        if matches!(range, Range::Region { .. }) {
            uses -= Uses::IN_RANGE;
        }
        let id = RangeId::new(self.ranges.len());
        self.range_ids.insert(range.clone(), id);
        let (locals, mut sized_by) =
            (self.locals_of(&nodes, &ranges), self.locals_of(&range.sizes(), &[]));
        sized_by.extend(ranges.iter().flat_map(|&inner| &self[inner].sized_by));
        sized_by.sort_unstable();
        sized_by.dedup();
        let size_uses = Uses::BOUND | Uses::of_locals(&sized_by);
        self.ranges.push(RangeNode { range, uses, locals, sized_by, size_uses, span, depth });
        id
    }

    pub fn locals_of(&self, nodes: &[NodeId], ranges: &[RangeId]) -> Vec<LocalId> {
        let of_nodes = nodes.iter().flat_map(|&id| &self[id].locals);
        let mut locals: Vec<LocalId> =
            of_nodes.chain(ranges.iter().flat_map(|&id| &self[id].locals)).copied().collect();
        locals.sort_unstable();
        locals.dedup();
        locals
    }

    fn combine(&self, nodes: &[NodeId], ranges: &[RangeId]) -> (Uses, u32) {
        let nodes = nodes.iter().map(|&id| (self[id].uses, self[id].depth));
        let ranges = ranges.iter().map(|&id| (self[id].uses, self[id].depth));
        nodes
            .chain(ranges)
            .fold((Uses::empty(), 1), |(uses, depth), part| (uses | part.0, depth.max(part.1 + 1)))
    }

    fn uses_of(&self, op: &Op, inner: Uses) -> Uses {
        let closed = (inner - Uses::PLACE) | Uses::OTHER_CELLS;
        match op {
            Op::Bound(_) => Uses::BOUND,
            Op::Local(_) => inner,
            Op::Var(_) => Uses::VARS,
            Op::Time => Uses::TIME,
            Op::Idle => Uses::IDLE,
            Op::Period => Uses::PERIOD,
            Op::Kind | Op::IsKind(_) => Uses::CELL | Uses::KINDS,
            Op::Field(_) => Uses::CELL | Uses::FIELDS,
            Op::Coordinate(_) | Op::Edge | Op::Outside | Op::Marked(_) => {
                Uses::CELL | Uses::POSITION
            }
            Op::Age => Uses::CELL | Uses::AGE,
            Op::Offset(_) | Op::Dist => Uses::OFFSET,
            Op::Random { .. } | Op::Pick { .. } => inner | Uses::CELL | Uses::DRAW,
            Op::At(..) => inner | Uses::CELL | Uses::OTHER_CELLS,
            Op::My(_) => (inner - Uses::PLACE) | Uses::OWNER,
            Op::Cell(_, position) => closed | self.combine(position, &[]).0,
            Op::Total { .. }
            | Op::List { .. }
            | Op::Regions(_)
            | Op::Only(..)
            | Op::Ranked { .. } => closed,
            Op::Best { .. } | Op::Search(_) | Op::Among(_) => closed | Uses::CELL,
            Op::For(query) => {
                let mut uses =
                    (inner - Uses::PLACE) | query.body().map(|id| self[id].uses).collect();
                if query.clauses.iter().any(|clause| clause.source.cells().is_some()) {
                    uses |= Uses::OTHER_CELLS;
                }
                if matches!(query.gather, Gather::Pick { .. }) {
                    uses | Uses::CELL | Uses::DRAW
                } else {
                    uses
                }
            }
            Op::Around { .. } | Op::First(_) | Op::Label(_) | Op::Distance(..) | Op::Reached(_) => {
                closed | Uses::CELL
            }
            Op::Literal(_) | Op::Param(_) | Op::Case | Op::PixelSize | Op::Size(_) => inner,
            Op::Unary(..) | Op::Binary(..) | Op::And(..) | Op::Or(..) | Op::If(..) => inner,
            Op::Fallback(..) | Op::Text(_) | Op::Items(_) | Op::Item { .. } => inner,
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(i, node)| (NodeId::new(i), node))
    }

    pub fn ranges(&self) -> impl Iterator<Item = &Range> {
        self.ranges.iter().map(|node| &node.range)
    }

    pub fn literal(&self, id: NodeId) -> Option<&Value> {
        match &self[id].op {
            Op::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// Whether the right operand of an operator is evaluated first. What reads `my` is, so that an
    /// owner's missing value is met even if the neighbour's is missing too.
    pub fn is_right_first(&self, left: NodeId, right: NodeId) -> bool {
        self[right].uses.contains(Uses::OWNER) && !self[left].uses.contains(Uses::OWNER)
    }

    /// The member test and the links of a plain region.
    pub fn region(&self, id: RangeId) -> Option<(NodeId, RangeId)> {
        match self[id].range {
            Range::Region { member, via } => Some((member, via)),
            _ => None,
        }
    }

    /// The region that a range is, if it is one, and the `where`s on it, innermost first.
    pub fn region_in(&self, id: RangeId) -> Option<(RangeId, Vec<NodeId>)> {
        Some(self.without_filters(id)).filter(|plain| self.region(plain.0).is_some())
    }

    /// A range without the `where`s on the whole of it, and those, innermost first.
    pub fn without_filters(&self, mut id: RangeId) -> (RangeId, Vec<NodeId>) {
        let mut filters = Vec::new();
        while let Range::Where(inner, filter) = self[id].range {
            filters.insert(0, filter);
            id = inner;
        }
        (id, filters)
    }

    /// The tests that `and` joins, in the order in which they are made.
    pub fn conjuncts(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let mut open: Vec<NodeId> = roots.into_iter().collect();
        open.reverse();
        let (mut tests, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(id) = open.pop() {
            match self[id].op {
                _ if !seen.insert(id) => {}
                Op::And(a, b) => open.extend([b, a]),
                _ => tests.push(id),
            }
        }
        tests
    }

    /// Where `id` is written inside `statement`, or else where it was first written.
    pub fn span_within(&self, id: NodeId, statement: Span) -> Span {
        let first = self[id].span;
        let repeats = self.repeats.iter().filter(|repeat| repeat.0 == id).map(|repeat| repeat.1);
        [first].into_iter().chain(repeats).find(|&span| statement.contains(span)).unwrap_or(first)
    }

    /// For a node that is made from a part of what it stands for, as `x is 1..3` is from its pattern.
    pub fn also_written_at(&mut self, id: NodeId, span: Span) {
        self.repeats.push((id, span));
    }

    /// As [`Graph::span_within`], with all that the node stands for there.
    pub fn whole_span_within(&self, id: NodeId, statement: Span) -> Span {
        let spans = self.repeats.iter().filter(|repeat| repeat.0 == id).map(|repeat| repeat.1);
        let wider = |span: Span, other: Span| if other.contains(span) { other } else { span };
        spans.fold(self.span_within(id, statement), wider)
    }

    /// The roots and every node below them, through ranges too, each once, parts first.
    pub fn below(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        self.newly_below(roots, &mut Seen::default())
    }

    /// The radii, offsets and conditions of a range.
    pub fn nodes_in(&self, range: RangeId) -> Vec<NodeId> {
        let (mut open, mut seen, mut found) = (vec![range], FxHashSet::default(), Vec::new());
        while let Some(range) = open.pop() {
            let (nodes, inner) = self[range].range.parts();
            found.extend(nodes);
            open.extend(inner.into_iter().filter(|&inner| seen.insert(inner)));
        }
        found
    }

    /// The fields that these nodes read.
    pub fn fields_below(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<FieldId> {
        let field =
            |id: NodeId| if let Op::Field(field) = self[id].op { Some(field) } else { None };
        self.below(roots).into_iter().filter_map(field).collect()
    }

    /// The fields that a node reads at or near its cell, and nowhere on the left of a `??`.
    pub fn fields_without_fallback(&self, root: NodeId) -> Vec<FieldId> {
        let (mut seen, below) = (Seen::default(), self.below([root]));
        let left = |id: &NodeId| if let Op::Fallback(a, _) = self[*id].op { Some(a) } else { None };
        self.newly_below(below.iter().filter_map(left), &mut seen);
        // A whole-grid value and a distance leave missing cells out, and have a value at them.
        seen.nodes.extend(below.iter().filter(|&&id| {
            self[id].is_whole_grid()
                || matches!(
                    self[id].op,
                    Op::Distance(..) | Op::Reached(_) | Op::Search(_) | Op::Among(_)
                )
        }));
        let field =
            |id: NodeId| if let Op::Field(field) = self[id].op { Some(field) } else { None };
        self.newly_below([root], &mut seen).into_iter().filter_map(field).collect()
    }

    /// As [`Graph::below`], without what earlier calls with the same `seen` gave.
    pub fn newly_below(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
        seen: &mut Seen,
    ) -> Vec<NodeId> {
        let mut open: Vec<NodeId> = roots.into_iter().collect();
        let mut found = Vec::new();
        while let Some(id) = open.pop() {
            if !seen.nodes.insert(id) {
                continue;
            }
            found.push(id);
            open.extend(self[id].op.operands());
            let mut ranges: Vec<RangeId> = self[id].op.range().into_iter().collect();
            while let Some(range) = ranges.pop() {
                if seen.ranges.insert(range) {
                    let (nodes, inner) = self[range].range.parts();
                    open.extend(nodes);
                    ranges.extend(inner);
                }
            }
        }
        found.sort_unstable();
        found
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Index<RangeId> for Graph {
    type Output = RangeNode;

    fn index(&self, id: RangeId) -> &RangeNode {
        &self.ranges[id.index()]
    }
}
