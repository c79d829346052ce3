//! Finds rules that depend on little: a cell's own kind, how many of its neighbours are of some
//! kinds, and things about the cell that never change. Such rules can be written out as a table.
//!
//! Only what the rules read matters here, never how they combine it, so a file keeps its shape
//! under any rewording.

use rustc_hash::FxHashSet;

use super::Declined;
use crate::diagnostic::Span;
use crate::program::{
    Axis, FieldId, Fold, NodeId, Op, Phase, Program, Range, RangeId, Rule, Toward, Type, Unary,
    Uses,
};

/// Sets of kinds are the bits of a word, with one to spare for what lies past the border.
pub(crate) const MOST_KINDS: usize = 63;

pub(super) const COMPUTES_KIND: &str = "this rule works out the kind that it gives";
pub(super) const WRITES_ELSEWHERE: &str = "this rule writes elsewhere";

/// The one thing about a cell that an unchanging expression reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attribute {
    Field(FieldId),
    Coordinate(Axis),
    Edge,
}

/// An expression that no pass changes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixed {
    pub node: NodeId,
    /// The node that reads the trait.
    pub leaf: NodeId,
    pub reads: Attribute,
    /// The first statement that uses it.
    pub used_in: Span,
}

/// All that the rules of some phases read, beside a cell's own kind and constants.
#[derive(Clone, Debug, Default)]
pub(crate) struct Local {
    /// Queries over a range, and `at`s, that test only kinds.
    pub tallies: Vec<NodeId>,
    pub fixed: Vec<Fixed>,
    /// The conditions after `blocked by`.
    pub blockers: Vec<NodeId>,
    /// The first rule that looks along an endless ray.
    pub endless: Option<Span>,
}

pub(crate) fn rules_of(phases: &[Phase]) -> impl Iterator<Item = &Rule> {
    phases.iter().flat_map(|phase| &phase.rules)
}

/// Whether a node has one value for all cells and steps.
pub(crate) fn never_changes(program: &Program, node: NodeId) -> bool {
    let uses = program.graph[node].uses - Uses::BOUND;
    uses.is_empty() || uses == Uses::VARS && !program.changes_vars()
}

/// Whether a node is plain arithmetic or logic on its operands, or on the cell's kind.
pub(super) fn is_formula(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        Kind | IsKind(_) | Unary(..) | Binary(..) | And(..) | Or(..) | If(..) | Item { .. }
    )
}

impl Local {
    pub(super) fn of(program: &Program, phases: &[Phase]) -> Result<Local, Declined> {
        if let Some(kind) = program.kinds.get(MOST_KINDS) {
            return Err(Declined { reason: "this is one kind too many", span: kind.span });
        }
        let (mut local, mut seen) = (Local::default(), FxHashSet::default());
        for rule in rules_of(phases) {
            let decline = |reason| Declined { reason, span: rule.span };
            if let Some(movement) = rule.movement() {
                match movement.toward {
                    Toward::Offset(_) => return Err(decline("this rule makes cells jump")),
                    Toward::Direction(way) if !never_changes(program, way) => {
                        return Err(decline("this rule moves cells in a direction that varies"));
                    }
                    Toward::Direction(_)
                        if program.graph[movement.into].uses.contains(Uses::OWNER) =>
                    {
                        return Err(decline("this rule compares a mover with its target"));
                    }
                    Toward::Direction(_) => {}
                }
                tests_kinds(program, movement.into).map_err(decline)?;
            }
            if rule.computed_kind().is_some() {
                return Err(decline(COMPUTES_KIND));
            } else if rule.deliveries().next().is_some() {
                return Err(decline(WRITES_ELSEWHERE));
            } else if rule.chance.is_some() {
                return Err(decline("this rule has a chance"));
            } else if rule.after.is_some_and(|wait| !never_changes(program, wait)) {
                return Err(decline("this rule's `after` is not a constant"));
            }
            let mut open: Vec<NodeId> = rule.condition.into_iter().chain([rule.subject]).collect();
            while let Some(node) = open.pop() {
                if seen.insert(node) && !never_changes(program, node) {
                    open.extend(local.take_in(program, rule, node).map_err(decline)?);
                }
            }
        }
        Ok(local)
    }

    /// Notes a node if it is an input of the table, or else returns its operands.
    fn take_in(
        &mut self,
        program: &Program,
        rule: &Rule,
        id: NodeId,
    ) -> Result<Vec<NodeId>, &'static str> {
        let node = &program.graph[id];
        if let Some(fixed) = Fixed::of(program, id, rule.span) {
            self.fixed.push(fixed);
            return Ok(Vec::new());
        }
        match node.op {
            ref op if is_formula(op) => return Ok(op.operands()),
            Op::Around { fold: Fold::Count | Fold::Any | Fold::All | Fold::Sum, term, range } => {
                tests_kinds(program, term)?;
                self.take_in_range(program, rule, range)?;
            }
            Op::At(inner, toward) if node.ty == Type::Truth => {
                tests_kinds(program, inner)?;
                if matches!(toward, Toward::Direction(way) if !never_changes(program, way)) {
                    return Err("this rule looks in a direction that varies");
                } else if matches!(toward, Toward::Offset(offset) if offset.iter().any(|&part| !program.graph[part].is_constant()))
                {
                    return Err("this rule looks at an offset that varies");
                }
            }
            Op::For(_) => return Err("this rule has a `for`"),
            Op::Best { .. } => return Err("this rule singles out a cell"),
            _ if node.uses.contains(Uses::DRAW) => return Err("this rule draws"),
            _ if node.uses.intersects(Uses::CLOCK) => return Err("this rule reads the clock"),
            Op::Var(_) => return Err("this rule reads a var that changes"),
            _ if node.is_whole_grid() => return Err("this rule asks about the whole grid"),
            _ => return Err("this rule does more than count kinds of neighbours"),
        }
        self.tallies.push(id);
        Ok(Vec::new())
    }

    fn take_in_range(
        &mut self,
        program: &Program,
        rule: &Rule,
        range: RangeId,
    ) -> Result<(), &'static str> {
        let (mut open, mut seen) = (vec![(range, true)], FxHashSet::default());
        while let Some((range, is_whole)) = open.pop() {
            match program.graph[range].range {
                _ if !seen.insert(range) => {}
                Range::Region { .. } => return Err("this rule looks at a region"),
                Range::Where(..) if !is_whole => {
                    return Err("this rule has a `where` on a part of a range");
                }
                Range::Where(inner, test) => {
                    tests_kinds(program, test)?;
                    open.push((inner, true));
                }
                Range::Blocked(inner, test) => {
                    tests_kinds(program, test)?;
                    self.blockers.push(test);
                    open.push((inner, false));
                }
                Range::Union(a, b) => open.extend([(a, false), (b, false)]),
                Range::Rays(_, length)
                    if program.graph.literal(length).is_some_and(|length| length.is_infinite()) =>
                {
                    self.endless.get_or_insert(rule.span);
                }
                Range::Rays(..) | Range::Box(_) | Range::Diamond(_) | Range::Disc(_) => {}
                Range::Knight | Range::Hex { .. } | Range::Offsets(_) => {}
            }
        }
        Ok(())
    }
}

/// Checks that an expression in a range reads only the kinds of the neighbour and of the owner.
fn tests_kinds(program: &Program, node: NodeId) -> Result<(), &'static str> {
    let is_plain = |id: NodeId| {
        let op = &program.graph[id].op;
        never_changes(program, id) || is_formula(op) || matches!(op, Op::My(_))
    };
    if program.graph[node].uses.contains(Uses::FIELDS) {
        Err("this rule reads a field inside a range")
    } else if program.graph.below([node]).into_iter().all(is_plain) {
        Ok(())
    } else {
        Err("this rule asks more of a neighbour than its kind")
    }
}

impl Fixed {
    /// An expression that reads one trait and nothing else but constants. Logic is never one, so
    /// that its operands, which are simpler, are.
    pub(super) fn of(program: &Program, node: NodeId, used_in: Span) -> Option<Fixed> {
        let allowed = Uses::CELL | Uses::FIELDS | Uses::POSITION | Uses::VARS | Uses::BOUND;
        let is_logic =
            matches!(program.graph[node].op, Op::And(..) | Op::Or(..) | Op::Unary(Unary::Not, _));
        if is_logic || !allowed.contains(program.graph[node].uses) {
            return None;
        }
        let below = program.graph.below([node]).into_iter();
        let mut leaves =
            below.filter(|&id| !never_changes(program, id) && !is_formula(&program.graph[id].op));
        let leaf = leaves.next().filter(|_| leaves.next().is_none())?;
        let reads = match program.graph[leaf].op {
            Op::Field(field) => Attribute::Field(field),
            Op::Coordinate(axis) => Attribute::Coordinate(axis),
            Op::Edge => Attribute::Edge,
            _ => return None,
        };
        Some(Fixed { node, leaf, reads, used_in })
    }

    pub(super) fn reads(&self, field: FieldId) -> bool {
        self.reads == Attribute::Field(field)
    }
}
