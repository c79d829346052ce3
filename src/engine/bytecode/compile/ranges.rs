//! Loops over the cells of a range.
//!
//! If a range's cells depend on the owner, as a blocked ray's do, one loop for each of its parts
//! first gathers the offsets. The loop proper then visits them once each, in reading order.

use rustc_hash::FxHashSet;

use super::{Compiler, Handlers, Label, Scope};
use crate::engine::bytecode::instruction::{CellReg, FoldReg, Gap, Opcode, Reg, WalkReg};
use crate::eval::fold::identity;
use crate::program::{Binary, Edges, Fold, NodeId, Range, RangeId, Type, Uses};

/// Only a tower of unions with conditions has more parts, and the reference takes that.
const MOST_PARTS: usize = 1 << 16;

/// What a loop makes of a cell at which a value is missing.
#[derive(Clone, Copy)]
enum Gaps {
    /// It leaves the cell out, and sets this register if there is one.
    Skip(Option<Reg>),
    /// It also leaves a cell out for the owner's missing value.
    Block,
    Fail,
}

/// A range with no conditions inside, and those that bear on it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Part {
    range: RangeId,
    filters: Vec<NodeId>,
    blockers: Vec<NodeId>,
}

impl Compiler<'_> {
    pub(super) fn around(
        &mut self,
        ty: Type,
        fold: Fold,
        term: NodeId,
        range: RangeId,
        scope: Scope,
    ) -> Reg {
        let (result, of_term) = (self.register(ty), self.program.graph[term].ty);
        let nothing = self.constant(identity(fold, of_term).bits());
        self.emit(Opcode::Copy(result, nothing));
        match fold {
            Fold::Any | Fold::All => self.past(|this, done| {
                let (found, settled) = (this.label(), this.constant((fold == Fold::Any).into()));
                this.find(term, range, scope, fold == Fold::Any, found);
                this.jump(Opcode::Jump, done);
                this.place(found);
                this.emit(Opcode::Copy(result, settled));
            }),
            Fold::Count => self.each_in_any_order(range, scope, |this, there, next| {
                this.branch(term, there, false, next);
                let one = this.constant(1);
                this.emit(Opcode::Add(result, result, one));
            }),
            Fold::Min | Fold::Max => self.each_in_any_order(range, scope, |this, there, _| {
                let op = if fold == Fold::Min { Binary::Min } else { Binary::Max };
                let combine = if ty == Type::Float { Opcode::Floats } else { Opcode::Integers };
                let value = this.value(term, there);
                this.emit(combine(result, op, result, value));
            }),
            Fold::Sum | Fold::Product | Fold::Mean => {
                let total = FoldReg(self.routine.folds.len() as u32);
                self.routine.folds.push((fold, of_term));
                // Until the end, the result says whether a cell was left out.
                let gaps = if fold == Fold::Mean { Gaps::Skip(Some(result)) } else { Gaps::Fail };
                self.emit(Opcode::BeginFold(total));
                self.each(range, scope, gaps, |this, there, _| {
                    let value = this.value(term, there);
                    this.emit(Opcode::Fold(total, value));
                });
                let is_missing =
                    (Opcode::JumpIfNotEqual(result, nothing), scope.handlers.of(Gap::Own));
                let of_nothing = self.stub(vec![is_missing, (Opcode::Jump, self.fail)]);
                self.jump(Opcode::EndFold(result, total), of_nothing);
            }
        }
        result
    }

    /// Jumps to `found` at the first cell of a range where a truth is as `wanted`.
    pub(super) fn find(
        &mut self,
        test: NodeId,
        range: RangeId,
        scope: Scope,
        wanted: bool,
        found: Label,
    ) {
        self.each(range, scope, Gaps::Skip(None), |this, there, _| {
            this.branch(test, there, wanted, found)
        });
    }

    pub(super) fn yield_each(&mut self, range: RangeId, scope: Scope) {
        self.each(range, scope, Gaps::Block, |this, there, _| {
            this.routine.found = there.cell;
            this.emit(Opcode::Exit(1));
        });
    }

    /// As [`Compiler::each`]. The rays of one `blocked by` share no offset, so
    /// they are walked outwards with no gathering.
    fn each_in_any_order(
        &mut self,
        range: RangeId,
        scope: Scope,
        body: impl FnOnce(&mut Self, Scope, Label),
    ) {
        let (graph, gaps) = (&self.program.graph, Gaps::Skip(None));
        let rays = match graph[range].range {
            Range::Blocked(rays, blocker) if matches!(graph[rays].range, Range::Rays(..)) => {
                Some((rays, blocker))
            }
            _ => None,
        };
        let Some((rays, blocker)) = rays.filter(|_| !self.checks_missing) else {
            return self.each(range, scope, gaps, body);
        };
        self.require_inside(scope);
        let (walk, cell, next, done) = (self.walk(), self.cell(), self.label(), self.label());
        self.jump(Opcode::Open(walk, rays, None), next);
        self.place(next);
        self.jump(Opcode::NextInParts(cell, walk, scope.cell), done);
        let there = self.inside(scope, cell, gaps, next);
        self.past(|this, past| body(this, there, past));
        self.jump(Opcode::JumpIfRayEnded(walk), next);
        self.conditionally(|this| this.branch(blocker, there, false, next));
        self.jump(Opcode::EndRay(walk), next);
        self.place(done);
    }

    /// `body` is given the scope of a cell, and the label at which the next one is taken.
    fn each(
        &mut self,
        range: RangeId,
        scope: Scope,
        gaps: Gaps,
        body: impl FnOnce(&mut Self, Scope, Label),
    ) {
        // A path may leave an outside cell, but a query may not.
        if !matches!(gaps, Gaps::Block) {
            self.require_inside(scope);
        }
        let (range, filters) = self.program.graph.without_filters(range);
        let (walk, cell, next, done) = (self.walk(), self.cell(), self.label(), self.label());
        let sieve = filters.first().filter(|&&test| self.is_sieve(test));
        self.jump(Opcode::Open(walk, range, sieve.map(|&test| (test, scope.cell))), next);
        if !self.is_surely_fixed(range) {
            self.gather(walk, range, scope, gaps);
        }
        self.place(next);
        self.jump(Opcode::Next(cell, walk, scope.cell), done);
        self.conditionally(|this| {
            let there = this.inside(scope, cell, gaps, next);
            filters.iter().for_each(|&filter| this.branch(filter, there, false, next));
            body(this, there, next);
        });
        self.jump(Opcode::Jump, next);
        self.place(done);
    }

    /// Whether a test has one result at a cell, whoever asks, until the grid changes.
    fn is_sieve(&self, test: NodeId) -> bool {
        let (node, own) = (&self.program.graph[test], Uses::CELL | Uses::KINDS | Uses::FIELDS);
        (own | Uses::POSITION | Uses::OTHER_CELLS | Uses::BOUND).contains(node.uses)
            && self.program.edges == Edges::Nothing
            && !self.checks_missing
    }

    fn is_surely_fixed(&self, range: RangeId) -> bool {
        let graph = &self.program.graph;
        match graph[range].range {
            Range::Rays(_, length) => graph.literal(length).is_some_and(|length| length.code() < 2),
            Range::Box(_) | Range::Diamond(_) | Range::Disc(_) => true,
            Range::Knight | Range::Offsets(_) => true,
            Range::Hex { .. } | Range::Union(..) | Range::Blocked(..) | Range::Where(..) => false,
            Range::Region { .. } => false,
        }
    }

    /// The scope of a range's cell. Leaving it out for a missing value goes on at `skip`.
    fn inside(&mut self, scope: Scope, cell: CellReg, gaps: Gaps, skip: Label) -> Scope {
        let outer = scope.handlers;
        let own = match gaps {
            Gaps::Skip(Some(flag)) if self.checks_missing => {
                let one = self.constant(1);
                self.stub(vec![(Opcode::Copy(flag, one), skip), (Opcode::Jump, skip)])
            }
            Gaps::Skip(_) | Gaps::Block => skip,
            Gaps::Fail => outer.of(Gap::Far),
        };
        let mut handlers = Handlers::all(own).with(Gap::Far, outer.of(Gap::Far));
        if !matches!(gaps, Gaps::Block) {
            handlers = (handlers.with(Gap::OwnersOwn, outer.of(Gap::Own)))
                .with(Gap::OwnersNeighbour, outer.of(Gap::Neighbour));
        }
        Scope { cell, owner: scope.cell, handlers, is_elsewhere: true }
    }

    fn gather(&mut self, into: WalkReg, range: RangeId, scope: Scope, gaps: Gaps) {
        let Some(parts) = self.parts(range) else { return self.emit(Opcode::Fail) };
        for Part { range, filters, blockers } in parts {
            let (walk, cell, next, done) = (self.walk(), self.cell(), self.label(), self.label());
            self.jump(Opcode::Open(walk, range, None), next);
            self.place(next);
            self.jump(Opcode::NextInParts(cell, walk, scope.cell), done);
            self.past(|this, past| {
                let there = this.inside(scope, cell, gaps, past);
                filters.iter().for_each(|&filter| this.branch(filter, there, false, past));
                this.emit(Opcode::Keep(into, cell));
            });
            if !blockers.is_empty() {
                self.jump(Opcode::JumpIfRayEnded(walk), next);
            }
            for blocker in blockers {
                self.past(|this, past| {
                    let there = this.inside(scope, cell, gaps, past);
                    this.branch(blocker, there, false, past);
                    this.jump(Opcode::EndRay(walk), next);
                });
            }
            self.jump(Opcode::Jump, next);
            self.place(done);
        }
        self.emit(Opcode::Sort(into));
    }

    /// From left to right, with each condition before those that were written around it.
    fn parts(&self, range: RangeId) -> Option<Vec<Part>> {
        let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
        let mut open = vec![Part { range, filters: Vec::new(), blockers: Vec::new() }];
        while let Some(mut part) = open.pop() {
            if !seen.insert(part.clone()) {
                continue;
            } else if seen.len() > MOST_PARTS {
                return None;
            }
            part.range = match self.program.graph[part.range].range {
                Range::Where(inner, filter) => {
                    part.filters.insert(0, filter);
                    inner
                }
                Range::Blocked(inner, blocker) => {
                    part.blockers.insert(0, blocker);
                    inner
                }
                Range::Union(a, b) => {
                    open.push(Part { range: b, ..part.clone() });
                    a
                }
                Range::Rays(..)
                | Range::Box(_)
                | Range::Diamond(_)
                | Range::Disc(_)
                | Range::Knight
                | Range::Hex { .. }
                | Range::Offsets(_)
                | Range::Region { .. } => {
                    parts.push(part);
                    continue;
                }
            };
            open.push(part);
        }
        Some(parts)
    }
}
