//! Works back from a condition to the values of one unknown for which it may hold.
//!
//! What it cannot see through rules nothing out, so the answer may be too wide.

use std::cell::Cell;

use super::clues::list_behind;
use super::domain::{Domain, MILLION, code_of};
use crate::program::{
    Binary, BoundId, Comprehension, FieldId, Fold, Gather, INF, NodeId, Op, Program, Type, Unary,
    Value,
};

/// Shared nodes can make a small file a huge tree.
const MOST_VISITS: u32 = 400;

#[derive(Clone, Copy)]
pub(super) enum Unknown<'a> {
    /// A name that is read. For a list, it is every item.
    Name(BoundId),
    /// A size or a count, whose fellow factors and terms are not below 1 and 0.
    Size(BoundId),
    /// The value of a cell, and for each kind the values that give it.
    Cell {
        field: Option<FieldId>,
        kinds: &'a [Domain],
        is_edge: Option<bool>,
    },
    Node(NodeId),
}

pub(super) struct Solver<'a> {
    program: &'a Program,
    unknown: Unknown<'a>,
    /// The value of a node that does not wait for anything still to be read.
    known: &'a dyn Fn(NodeId) -> Option<Value>,
    /// All that is promised, for the bounds of a name that comes later.
    facts: &'a [NodeId],
    /// The `for` that it has last entered.
    query: Cell<Option<&'a Comprehension>>,
    visits: Cell<u32>,
}

impl<'a> Solver<'a> {
    pub fn new(
        program: &'a Program,
        unknown: Unknown<'a>,
        known: &'a dyn Fn(NodeId) -> Option<Value>,
    ) -> Self {
        Solver { program, unknown, known, facts: &[], query: Cell::new(None), visits: Cell::new(0) }
    }

    /// The values that all of the facts allow.
    pub fn under(self, facts: &'a [NodeId]) -> Domain {
        Solver { facts, ..self }.under_each(facts)
    }

    fn under_each(&self, facts: &[NodeId]) -> Domain {
        // A fact that no value helps is for a repair of something else.
        let each = facts.iter().map(|&fact| self.solve(fact, true)).filter(|own| !own.is_empty());
        each.fold(Domain::all(), |domain, own| domain.and(&own))
    }

    pub fn solve(&self, condition: NodeId, wanted: bool) -> Domain {
        self.visits.set(0);
        self.allowed(condition, wanted)
    }

    fn is_spent(&self) -> bool {
        self.visits.replace(self.visits.get() + 1) > MOST_VISITS
    }

    fn allowed(&self, node: NodeId, wanted: bool) -> Domain {
        let settled = |holds: bool| if holds == wanted { Domain::all() } else { Domain::default() };
        if self.is_spent() {
            return Domain::all();
        } else if let Some(value) = (self.known)(node) {
            return settled(value.is_true());
        }
        match (&self.program.graph[node].op, self.unknown) {
            (&Op::Unary(Unary::Not, inner), _) => self.allowed(inner, !wanted),
            (op @ (&Op::And(a, b) | &Op::Or(a, b)), _) => {
                let (a, b) = (self.allowed(a, wanted), self.allowed(b, wanted));
                if matches!(op, Op::And(..)) == wanted { a.and(&b) } else { a.or(&b) }
            }
            (&Op::If(test, yes, no), _) => {
                let branch =
                    |taken, then| self.allowed(test, taken).and(&self.allowed(then, wanted));
                branch(true, yes).or(&branch(false, no))
            }
            (&Op::Binary(op, a, b), _) if op.compares() => {
                let op = if wanted { op } else { opposite(op) };
                self.compared(a, op, b).and(&self.compared(b, op.mirrored(), a))
            }
            (Op::IsKind(kind), Unknown::Cell { kinds: kinds @ [_, ..], .. }) => {
                let values = &kinds[kind.index()];
                if wanted { values.clone() } else { values.complement() }
            }
            (Op::Edge, Unknown::Cell { is_edge: Some(is_edge), .. }) => settled(is_edge),
            _ => match self.over_all(node) {
                Some((fold, term, filter))
                    if fold == if wanted { Fold::All } else { Fold::Any } =>
                {
                    self.unless_left_out(self.allowed(term, wanted), filter)
                }
                _ => Domain::all(),
            },
        }
    }

    /// The fold, the term and the filter of a query that goes over every cell or item of the unknown.
    fn over_all(&self, node: NodeId) -> Option<(Fold, NodeId, Option<NodeId>)> {
        match (&self.program.graph[node].op, self.unknown) {
            (&Op::Total { fold, term, filter }, Unknown::Cell { .. }) => Some((fold, term, filter)),
            (Op::For(query), Unknown::Name(name)) => {
                let Gather::Fold(fold) = query.gather else { return None };
                self.query.set(Some(query));
                let is_list = matches!(self.program.reads[name.index()].ty, Type::List(_));
                is_list.then_some((fold, query.term, query.filter))
            }
            _ => None,
        }
    }

    fn unless_left_out(&self, domain: Domain, filter: Option<NodeId>) -> Domain {
        filter.into_iter().fold(domain, |domain, filter| domain.or(&self.allowed(filter, false)))
    }

    fn compared(&self, side: NodeId, op: Binary, other: NodeId) -> Domain {
        let values = match ((self.known)(other), &self.program.graph[other].op) {
            (Some(value), _) => Domain::compared(op, code_of(&value)),
            (None, &Op::Bound(later)) if !self.facts.is_empty() && self.is_unknown(side) => {
                let unknown = Unknown::Name(later);
                let later = Solver::new(self.program, unknown, self.known).under_each(self.facts);
                match op {
                    Binary::Less | Binary::LessOrEqual => Domain::compared(op, later.high()),
                    Binary::Greater | Binary::GreaterOrEqual => Domain::compared(op, later.low()),
                    Binary::Equal => later,
                    _ => return Domain::all(),
                }
            }
            _ => return Domain::all(),
        };
        self.preimage(side, values)
    }

    fn is_unknown(&self, node: NodeId) -> bool {
        match (&self.program.graph[node].op, self.unknown) {
            (_, Unknown::Node(unknown)) => node == unknown,
            (Op::Bound(name), Unknown::Name(unknown) | Unknown::Size(unknown)) => *name == unknown,
            (Op::Field(field), Unknown::Cell { field: unknown, .. }) => Some(*field) == unknown,
            (_, Unknown::Name(list)) => self
                .query
                .get()
                .is_some_and(|query| list_behind(self.program, query, node) == Some(list)),
            _ => false,
        }
    }

    /// The values of the unknown that may give a node one of these.
    fn preimage(&self, node: NodeId, values: Domain) -> Domain {
        if self.is_unknown(node) {
            return values;
        } else if self.is_spent() {
            return Domain::all();
        }
        let known = |node| (self.known)(node).map(|value| code_of(&value));
        let is_size = matches!(self.unknown, Unknown::Size(_));
        let at_most = Domain::between(-INF, values.high());
        match self.program.graph[node].op {
            Op::Unary(Unary::Float, inner) => self.preimage(inner, values.divided(MILLION)),
            Op::Unary(Unary::Digit, inner) => self.preimage(inner, values.shifted(b'0'.into())),
            Op::Unary(Unary::Negate, inner) => self.preimage(inner, values.negated()),
            Op::Unary(Unary::Abs, inner) => {
                let positive = values.and(&Domain::between(0, INF));
                self.preimage(inner, positive.or(&positive.negated()))
            }
            Op::Binary(Binary::Subtract, a, b) => match (known(a), known(b)) {
                (_, Some(b)) => self.preimage(a, values.shifted(-b)),
                (Some(a), _) => self.preimage(b, values.negated().shifted(a)),
                _ => Domain::all(),
            },
            Op::Binary(op @ (Binary::Add | Binary::Multiply), a, b) => {
                let through = |side, other| match (op, known(other)) {
                    (Binary::Add, Some(term)) => self.preimage(side, values.shifted(-term)),
                    (_, Some(factor @ 1..)) if is_size => {
                        self.preimage(side, values.divided(factor))
                    }
                    (_, None) if is_size => self.preimage(side, at_most.clone()),
                    _ => Domain::all(),
                };
                through(a, b).and(&through(b, a))
            }
            Op::Binary(Binary::Max, a, b) => {
                self.preimage(a, at_most.clone()).and(&self.preimage(b, at_most))
            }
            _ => {
                let Some((fold, term, filter)) = self.over_all(node) else { return Domain::all() };
                let each = match fold {
                    Fold::Max => self.preimage(term, at_most),
                    Fold::Min => self.preimage(term, Domain::between(values.low(), INF)),
                    Fold::Count if values.high() <= 0 => self.allowed(term, false),
                    _ => return Domain::all(),
                };
                self.unless_left_out(each, filter)
            }
        }
    }
}

/// The comparison that holds where this one does not.
pub(super) fn opposite(op: Binary) -> Binary {
    match op {
        Binary::Equal => Binary::NotEqual,
        Binary::NotEqual => Binary::Equal,
        Binary::Less => Binary::GreaterOrEqual,
        Binary::LessOrEqual => Binary::Greater,
        Binary::Greater => Binary::LessOrEqual,
        Binary::GreaterOrEqual => Binary::Less,
        other => other,
    }
}
