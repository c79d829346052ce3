//! The state of one check.

use rustc_hash::{FxHashMap, FxHashSet};

use super::function::Calls;
use super::search::Searches;
use super::symbol::{Symbol, SymbolId};

use crate::diagnostic::report::Report;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    Cases, Cover, Edges, Graph, NodeId, Op, Program, Range, RangeId, Type, Value,
};
use crate::stack::deep;
use crate::syntax::{self, ExprId, ExprKind, MAX_DEPTH, Statement, StatementKind, Tree};

bitflags::bitflags! {
    /// What the checker must know of a node or a range, beyond its `Uses`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Facts: u16 {
        /// A `dist` that no range inside it closes.
        const DIST = 1;
        const TEXT = 1 << 1;
        const HEX = 1 << 2;
        const NOT_RAYS = 1 << 3;
        const REGION = 1 << 4;
        /// The name of a `for` whose source is no constant.
        const VARIES = 1 << 5;
        /// The name of a set-up choice, that of a choice in each step, and a query over choices.
        const CHOSEN = 1 << 10;
        const FORKS = 1 << 11;
        const SURVEY = 1 << 12;
        const CHOICES = Self::CHOSEN.bits() | Self::FORKS.bits() | Self::SURVEY.bits();
    }
}

/// What an expression of the tree became.
#[derive(Clone, Copy)]
pub(super) enum Lowered {
    Nothing,
    Node(NodeId),
    Range(RangeId),
}

/// A method that gives `None` has reported why, or has met a mistake that was reported before.
pub(super) struct Checker<'t> {
    pub text: &'t str,
    pub tree: &'t Tree,
    pub report: Report,
    pub program: Program,
    /// Every statement parsed, so one that the file lacks is really missing.
    pub is_complete: bool,
    /// The `read grid` or `fill` that sets the kinds.
    pub first_grid: Option<&'t Statement>,
    pub edges_span: Span,

    pub symbols: Vec<Symbol<'t>>,
    pub values: FxHashMap<&'t str, SymbolId>,
    pub ranges: FxHashMap<&'t str, SymbolId>,
    pub functions: FxHashMap<&'t str, SymbolId>,
    pub calls: Calls,
    pub searches: Searches,
    /// The local names, by the place of their declaration and by each use.
    pub declared_locals: FxHashMap<Span, SymbolId>,
    pub locals: FxHashMap<ExprId, SymbolId>,
    pub references: Vec<(Span, SymbolId)>,
    /// The symbols whose definitions are being checked, outermost first.
    pub open: Vec<SymbolId>,
    /// The symbols that have been checked, each after those it uses.
    pub resolved: Vec<SymbolId>,
    /// The names after `at` and `move` that mean a built-in direction, whatever else they name.
    pub headings: FxHashSet<ExprId>,
    /// The built-in directions that are hidden even there, by directions of the file's own.
    pub own_directions: Vec<&'static str>,

    pub lowered: Vec<Lowered>,
    /// The cells that a position or a segment names, by its node.
    pub covers: FxHashMap<NodeId, Cover>,
    /// Truths that are made of kinds' names, and the kinds that they then stand for.
    pub as_kinds: FxHashMap<NodeId, Option<NodeId>>,
    pub facts: Vec<Facts>,
    pub range_facts: Vec<Facts>,
    depth: usize,
}

/// Sugar and conversions add a few nodes to a chain that is itself within the limit.
const SLACK: usize = 100;

impl<'t> Checker<'t> {
    pub fn new(text: &'t str, tree: &'t Tree, report: Report) -> Self {
        let is_broken = |statement: &Statement| matches!(statement.kind, StatementKind::Broken(_));
        Self {
            text,
            tree,
            report,
            program: empty_program(),
            is_complete: !tree.all_statements().any(is_broken),
            first_grid: None,
            edges_span: Span::default(),
            symbols: Vec::new(),
            values: FxHashMap::default(),
            ranges: FxHashMap::default(),
            functions: FxHashMap::default(),
            calls: Calls::default(),
            searches: Searches::default(),
            declared_locals: FxHashMap::default(),
            locals: FxHashMap::default(),
            references: Vec::new(),
            open: Vec::new(),
            resolved: Vec::new(),
            headings: FxHashSet::default(),
            own_directions: Vec::new(),
            lowered: vec![Lowered::Nothing; tree.expressions.len()],
            covers: FxHashMap::default(),
            as_kinds: FxHashMap::default(),
            facts: Vec::new(),
            range_facts: Vec::new(),
            depth: 0,
        }
    }

    pub fn fail<T>(&mut self, error: Box<Diagnostic>) -> Option<T> {
        self.report.add(self.calls.shown_in(self.reconsidered(error)));
        None
    }

    /// Runs one level of the recursion over expressions, `let`s and ranges.
    pub fn descend<T>(
        &mut self,
        id: ExprId,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if self.report.is_full() {
            return None;
        }
        // A level of the limit may be a `let`, its parentheses and its operator.
        if self.depth > 3 * MAX_DEPTH + SLACK {
            return self.fail(syntax::too_deep(self.span(id)));
        }
        self.depth += 1;
        let result = deep(|| work(self));
        self.depth -= 1;
        result
    }

    pub fn within_depth(&mut self, depth: u32, id: ExprId) -> Option<()> {
        if depth as usize > MAX_DEPTH + SLACK {
            let end = self.span(id).end;
            return self.fail(syntax::too_deep(Span::new(end, end)));
        }
        Some(())
    }

    pub fn add(&mut self, op: Op, ty: Type, span: Span) -> NodeId {
        let id = self.program.graph.add(op, ty, span);
        if id.index() == self.facts.len() {
            let op = &self.program.graph[id].op;
            let mut facts = self.facts_of(op.operands(), op.range());
            facts &= Facts::TEXT
                | Facts::VARIES
                | Facts::CHOICES
                | if op.range().is_some() || matches!(op, Op::Search(_)) {
                    Facts::empty()
                } else {
                    Facts::DIST
                };
            facts.set(Facts::DIST, facts.contains(Facts::DIST) || *op == Op::Dist);
            facts.set(Facts::TEXT, facts.contains(Facts::TEXT) || ty == Type::Text);
            self.facts.push(facts);
        }
        id
    }

    pub fn add_range(&mut self, range: Range, span: Span) -> RangeId {
        let (nodes, inner) = range.parts();
        let parts = self.facts_of(nodes, inner);
        let facts = match range {
            Range::Rays(..) | Range::Union(..) | Range::Blocked(..) => parts,
            Range::Hex { .. } => Facts::HEX | Facts::NOT_RAYS,
            Range::Region { .. } => {
                (parts & (Facts::TEXT | Facts::CHOICES)) | Facts::REGION | Facts::NOT_RAYS
            }
            Range::Box(_)
            | Range::Diamond(_)
            | Range::Disc(_)
            | Range::Knight
            | Range::Offsets(_)
            | Range::Where(..) => parts | Facts::NOT_RAYS,
        };
        let id = self.program.graph.add_range(range, span);
        if id.index() == self.range_facts.len() {
            self.range_facts.push(facts);
        }
        id
    }

    fn facts_of(&self, nodes: Vec<NodeId>, ranges: impl IntoIterator<Item = RangeId>) -> Facts {
        let nodes = nodes.into_iter().map(|id| self.facts[id.index()]);
        nodes.chain(ranges.into_iter().map(|id| self.range_facts[id.index()])).collect()
    }

    pub fn int(&mut self, n: i64, span: Span) -> NodeId {
        self.add(Op::Literal(Value::Int(n)), Type::Int, span)
    }

    pub fn always(&mut self, span: Span) -> NodeId {
        self.add(Op::Literal(Value::Truth(true)), Type::Truth, span)
    }

    pub fn ty(&self, id: NodeId) -> Type {
        self.program.graph[id].ty
    }

    pub fn span(&self, id: ExprId) -> Span {
        self.tree[id].span
    }

    pub fn lowered(&self, id: ExprId) -> Lowered {
        self.calls.viewed(id).unwrap_or(self.lowered[id.0])
    }

    /// The node that an expression became, if it did.
    pub fn node(&self, id: ExprId) -> Option<NodeId> {
        match self.lowered(id) {
            Lowered::Node(node) => Some(node),
            _ => None,
        }
    }

    /// Every expression that became a node, and the same one in every call.
    pub fn values_written(&self) -> impl Iterator<Item = (ExprId, NodeId)> {
        let all =
            (0..self.lowered.len()).map(ExprId).filter(|id| !self.calls.parametric.contains(id));
        all.filter_map(|id| Some((id, self.node(id)?)))
    }

    /// An expression for a message, in parentheses unless it binds tighter than any operator.
    pub fn operand(&self, id: ExprId) -> String {
        use ExprKind::{Call, Group, Index, Literal, Name};
        match self.tree[id].kind {
            Name(_) | Literal(_) | Call(..) | Group(_) | Index(..) => self.quote(id),
            _ => format!("({})", self.quote(id)),
        }
    }

    /// An expression as it is written, for a message.
    pub fn quote(&self, id: ExprId) -> String {
        self.quote_span(self.span(id))
    }

    pub fn quote_span(&self, span: Span) -> String {
        syntax::quote(self.text, span)
    }

    /// An expression as it is written, for a fix.
    pub fn source(&self, id: ExprId) -> &'t str {
        &self.text[self.span(id).start..self.span(id).end]
    }

    pub fn line(&self, span: Span) -> usize {
        1 + self.text.as_bytes()[..span.start].iter().filter(|&&byte| byte == b'\n').count()
    }
}

fn empty_program() -> Program {
    Program {
        graph: Graph::default(),
        kinds: Vec::new(),
        fields: Vec::new(),
        vars: Vec::new(),
        var_order: Vec::new(),
        params: Vec::new(),
        reads: Vec::new(),
        lets: Vec::new(),
        searches: Vec::new(),
        locals: 0,
        calls: Vec::new(),
        edges: Edges::Nothing,
        origin: 0,
        is_3d: false,
        cases: Cases::One,
        setup: Vec::new(),
        choices: Vec::new(),
        surveys: Vec::new(),
        phases: Vec::new(),
        stops: Vec::new(),
        everys: Vec::new(),
        prints: Vec::new(),
        examples: Vec::new(),
        clocked: None,
        probes: Vec::new(),
        series: Vec::new(),
        allowed: Vec::new(),
    }
}

/// All the values, if none is missing. Unlike `collect`, it has every one checked.
pub(super) fn every<T>(items: impl IntoIterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.into_iter().collect::<Vec<_>>().into_iter().collect()
}

/// A part that may be left out: `None` only if it is there and wrong.
pub(super) fn optional<T>(part: Option<Option<T>>) -> Option<Option<T>> {
    part.map_or(Some(None), |checked| checked.map(Some))
}
