//! Code that finds the rule that a cell follows, and what that rule writes.
//!
//! It also tells whether the cell stays active. One that does not gives the same result until a
//! cell in the routine's stencil changes.

use super::{Compiler, Label, Scope};
use crate::engine::bytecode::each::Each;
use crate::engine::bytecode::instruction::{CellReg, Effects, Gap, Opcode, Reg};
use crate::grid::{KINDS, plane_of};
use crate::program::{
    Delivery, Edges, Effect, FieldId, Move, NodeId, Op, Phase, Rule, Toward, Uses, delivered_fields,
};

impl Compiler<'_> {
    pub(super) fn rules(&mut self, rules: &[Rule], scope: Scope, has_tests: bool) {
        let scope = Scope { owner: scope.cell, ..scope };
        let is_own =
            |phase: &&Phase| phase.rules.first().is_some_and(|first| first.span == rules[0].span);
        let is_in_turn = self.program.phases.iter().find(is_own).is_some_and(Phase::is_in_turn);
        let delivered = delivered_fields(rules);
        // Rules in a row that are for one kind test it once.
        for group in rules.chunk_by(|a, b| a.subject == b.subject) {
            let is_kind = |&test: &NodeId| matches!(self.program.graph[test].op, Op::IsKind(_));
            let kind = Some(group[0].subject).filter(is_kind).filter(|_| has_tests);
            self.past(|this, end| {
                kind.into_iter().for_each(|kind| this.branch(kind, scope, false, end));
                if is_in_turn && kind.is_some() {
                    this.hoist_picks(group, scope);
                }
                for rule in group {
                    this.past(|this, next| {
                        let phase = (is_in_turn, &delivered[..]);
                        let effects = this.rule(rule, phase, scope, next, (has_tests, kind));
                        this.routine.effects.push(effects);
                        this.emit(Opcode::Exit(this.routine.effects.len() as u32));
                    });
                }
            });
        }
    }

    /// Makes once each `pick` of literals that several rules for one kind read, such as the way that
    /// a creature tries. It cannot fail, since no blank of an endless grid has a turn.
    fn hoist_picks(&mut self, rules: &[Rule], scope: Scope) {
        let graph = &self.program.graph;
        let is_pick = |&id: &NodeId| match &graph[id].op {
            Op::Pick { items, .. } => items.iter().all(|&item| graph.literal(item).is_some()),
            _ => false,
        };
        let draws = |&id: &NodeId| graph[id].uses.contains(Uses::DRAW);
        let of_rule =
            |rule: &Rule| graph.below(rule.nodes().filter(draws)).into_iter().filter(is_pick);
        let mut picks: Vec<NodeId> = rules.iter().flat_map(of_rule).collect();
        picks.sort_unstable();
        for same in picks.chunk_by(NodeId::eq).filter(|same| same.len() > 1) {
            self.value(same[0], scope);
        }
    }

    fn rule(
        &mut self,
        rule: &Rule,
        (is_in_turn, delivered): (bool, &[FieldId]),
        scope: Scope,
        next: Label,
        (has_tests, passed): (bool, Option<NodeId>),
    ) -> Effects {
        // Turns keep no list of active cells.
        let (mut is_active, mut effects) = (is_in_turn, Effects::default());
        let tolerant = scope.catching(scope.handlers.with(Gap::Own, next));
        let tests = [rule.subject].into_iter().chain(rule.condition).filter(|_| has_tests);
        for test in self.program.graph.conjuncts(tests) {
            if is_active || !self.gate_on_neighbours(test, scope, next) {
                self.note_read(test, &mut is_active);
            }
            is_active |= self.analysis.is_volatile(test);
            if Some(test) != passed {
                self.branch(test, tolerant, false, next);
            }
        }
        if let Some(movement) = rule.movement() {
            // Whether the move succeeds depends on the target and on the rivals for it.
            self.stay_active(&mut is_active);
            effects.target = Some(self.target(movement, is_in_turn, scope, next));
        }
        if let Some(after) = rule.after {
            self.note_read(after, &mut is_active);
            let steps = self.value(after, scope);
            self.jump(Opcode::Wait(scope.cell, steps), next);
        }
        if let Some(chance) = rule.chance {
            if let Some(is_tried) = chance.shortcut(&self.program.graph, self.checks_missing) {
                self.note_read(is_tried, &mut is_active);
                self.branch(is_tried, scope, false, next);
            }
            self.note_read(chance.probability, &mut is_active);
            let probability = self.value(chance.probability, scope);
            self.jump(Opcode::Chance(scope.cell, probability, chance.site), next);
        }
        if rule.meets_deliveries(delivered) {
            self.stay_active(&mut is_active);
        }
        for effect in &rule.effects {
            match *effect {
                Effect::Become(kind) => effects.kind = Some(self.constant(kind.index() as i64)),
                Effect::Write(field, value) => {
                    self.note_read(value, &mut is_active);
                    effects.writes.push((field, self.value(value, scope)));
                }
                Effect::BecomeAs(kind) => {
                    self.note_read(kind, &mut is_active);
                    effects.kind = Some(self.value(kind, scope));
                }
                Effect::Elsewhere(delivery) => effects.parcels.push(self.parcel(delivery, scope)),
                Effect::Move(_) => {}
            }
        }
        self.routine.cost += rule.nodes().map(|id| u64::from(self.analysis.work(id))).sum::<u64>();
        effects
    }

    /// Finds the cell that a move enters, or else goes to `next`. A jump may find the mover's own.
    fn target(&mut self, movement: Move, is_in_turn: bool, scope: Scope, next: Label) -> CellReg {
        let target = self.cell();
        let step = match movement.toward {
            Toward::Direction(way) => {
                Opcode::StepToward(target, scope.cell, self.found(way, scope, next))
            }
            Toward::Offset(offset) => {
                Opcode::StepBy(target, scope.cell, offset.map(|n| self.value(n, scope)))
            }
        };
        self.jump(step, next);
        if self.program.edges.outside_cells().is_some() {
            self.jump(Opcode::JumpIfOutside(target), next);
        }
        self.past(|this, past| {
            let stays = Opcode::JumpIfSame(target, scope.cell);
            match movement.toward {
                Toward::Offset(_) => this.jump(stays, past),
                Toward::Direction(_) if is_in_turn && this.program.edges == Edges::Wrap => {
                    this.jump(stays, next)
                }
                Toward::Direction(_) => {}
            }
            this.branch(movement.into, Scope { cell: target, ..scope }, false, next);
        });
        target
    }

    fn parcel(&mut self, delivery: Delivery, scope: Scope) -> (Option<CellReg>, Reg) {
        let cell = delivery.place().map(|place| {
            let (nowhere, done, none) = (self.label(), self.label(), self.constant(0));
            let there = self.look(place, scope, nowhere).cell;
            self.stubs.push((nowhere, vec![(Opcode::Each(Each::CellAt(there, none)), done)]));
            self.place(done);
            there
        });
        (cell, self.value(delivery.value, scope))
    }

    fn stay_active(&mut self, is_active: &mut bool) {
        if !std::mem::replace(is_active, true) {
            self.emit(Opcode::StayActive);
        }
    }

    /// Sees to it that a cell that gets as far as this node is visited when its value may change.
    fn note_read(&mut self, id: NodeId, is_active: &mut bool) {
        if self.analysis.is_volatile(id) {
            self.stay_active(is_active);
        } else if !*is_active {
            self.routine.stencil.push((id, None));
        }
    }

    /// For a test such as `pushed at heading`, where a var gives the direction. A cell at none of
    /// whose neighbours the test holds fails it in any direction, and so need not stay active.
    fn gate_on_neighbours(&mut self, test: NodeId, scope: Scope, next: Label) -> bool {
        let (program, graph) = (self.program, &self.program.graph);
        let Op::At(inner, Toward::Direction(way)) = graph[test].op else { return false };
        let (plane, code) = match graph[inner].op {
            Op::IsKind(kind) => (KINDS, kind.index() as u32),
            Op::Field(field)
                if !self.checks_missing
                    && (program.fields[field.index()].outside.is_some()
                        || program.edges.outside_cells().is_none()) =>
            {
                (plane_of(field), 1)
            }
            _ => return false,
        };
        if graph[way].uses != Uses::VARS || program.is_3d {
            return false;
        }
        let mut ways = 0;
        for direction in
            program.directions_of(way, &|_| true).into_iter().filter(|way| !way.crosses_layers())
        {
            self.routine.stencil.push((inner, Some(direction)));
            ways |= 1 << direction as u8;
        }
        self.jump(Opcode::JumpIfNoneHolds(scope.cell, plane as u32, code, ways), next);
        self.emit(Opcode::StayActive);
        true
    }
}
