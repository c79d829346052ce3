//! Code that jumps on a truth, and stores none.

use super::{Compiler, KIND, Label, Scope};
use crate::engine::bytecode::instruction::Opcode;
use crate::grid::{KINDS, plane_of};
use crate::program::{Binary, FieldId, Fold, NodeId, Op, Type, Unary, Value};
use crate::stack::deep;

impl Compiler<'_> {
    /// Jumps to `to` if the truth is `when`, and else goes on.
    pub(super) fn branch(&mut self, id: NodeId, scope: Scope, when: bool, to: Label) {
        if self.is_inlined(id, scope) && !self.gives_up() {
            deep(|| self.inline_branch(id, scope, when, to));
        } else {
            self.branch_on_value(id, scope, when, to);
        }
    }

    fn branch_on_value(&mut self, id: NodeId, scope: Scope, when: bool, to: Label) {
        let (value, wanted) = (self.value(id, scope), self.constant(when.into()));
        self.jump(Opcode::JumpIfEqual(value, wanted), to);
    }

    pub(super) fn inline_branch(&mut self, id: NodeId, scope: Scope, when: bool, to: Label) {
        let graph = &self.program.graph;
        match graph[id].op {
            Op::Literal(Value::Truth(holds)) if holds == when => self.jump(Opcode::Jump, to),
            Op::Literal(_) => {}
            Op::Unary(Unary::Not, a) => self.branch(a, scope, !when, to),
            Op::And(a, b) | Op::Or(a, b) if matches!(graph[id].op, Op::Or(..)) == when => {
                self.branch(a, scope, when, to);
                self.branch(b, scope, when, to);
            }
            Op::And(a, b) | Op::Or(a, b) => self.past(|this, past| {
                this.branch(a, scope, !when, past);
                this.branch(b, scope, when, to);
            }),
            Op::IsKind(kind) if self.detached.is_some() => {
                let kind = self.constant(kind.index() as i64);
                let jump = if when { Opcode::JumpIfEqual } else { Opcode::JumpIfNotEqual };
                self.jump(jump(KIND, kind), to);
            }
            Op::IsKind(kind) => self.test_plane(scope, (KINDS, kind.index() as u32), when, to),
            Op::Field(field) => self.test_field(scope, (field, 1), when, to),
            Op::Outside if when => self.jump(Opcode::JumpIfOutside(scope.cell), to),
            Op::Outside => self.past(|this, past| {
                this.jump(Opcode::JumpIfOutside(scope.cell), past);
                this.jump(Opcode::Jump, to);
            }),
            Op::Binary(op, a, b) if op.compares() && !graph[a].ty.is_boxed() => {
                self.compare(op, [a, b], scope, when, to)
            }
            Op::My(inner) => self.branch(inner, scope.my(), when, to),
            Op::At(inner, _) | Op::Cell(inner, _) | Op::Only(inner, _) => {
                self.past(|this, past| {
                    let there = this.look(id, scope, if when { past } else { to });
                    this.branch(inner, there, when, to);
                })
            }
            Op::Around { fold, term, range } if (fold == Fold::Any) == when => {
                self.find(term, range, scope, when, to)
            }
            Op::Around { term, range, .. } => self.past(|this, past| {
                this.find(term, range, scope, !when, past);
                this.jump(Opcode::Jump, to);
            }),
            // The rest have no better form than their value.
            _ => self.branch_on_value(id, scope, when, to),
        }
    }

    /// Compiles code that may jump to its own end.
    pub(super) fn past(&mut self, compile: impl FnOnce(&mut Self, Label)) {
        let past = self.label();
        self.conditionally(|this| compile(this, past));
        self.place(past);
    }

    fn test_plane(&mut self, scope: Scope, (plane, code): (usize, u32), when: bool, to: Label) {
        let jump = if when { Opcode::JumpIfHolds } else { Opcode::JumpIfLacks };
        self.jump(jump(scope.cell, plane as u32, code), to);
    }

    fn test_field(&mut self, scope: Scope, (field, code): (FieldId, u32), when: bool, to: Label) {
        self.require_value(field, scope);
        self.test_plane(scope, (plane_of(field), code), when, to);
    }

    fn compare(&mut self, op: Binary, operands: [NodeId; 2], scope: Scope, when: bool, to: Label) {
        let graph = &self.program.graph;
        let is_float = graph[operands[0]].ty == Type::Float;
        if let (Binary::Equal | Binary::NotEqual, &Op::Field(field), Some(value)) =
            (op, &graph[operands[0]].op, graph.literal(operands[1]))
            && let Ok(code) = u32::try_from(value.bits())
            && self.is_inlined(operands[0], scope)
        {
            return self.test_field(scope, (field, code), (op == Binary::Equal) == when, to);
        }
        let [a, b] = self.operands(operands, scope);
        // No float is NaN or `-0.0`, so two are equal if their bits are, and `>=` is not `<`.
        let (a, b, if_less) = match op {
            Binary::Equal | Binary::NotEqual => {
                let if_equal = (op == Binary::Equal) == when;
                let jump = if if_equal { Opcode::JumpIfEqual } else { Opcode::JumpIfNotEqual };
                return self.jump(jump(a, b), to);
            }
            Binary::Less | Binary::GreaterOrEqual => (a, b, (op == Binary::Less) == when),
            _ => (b, a, (op == Binary::Greater) == when),
        };
        let jump = match (is_float, if_less) {
            (false, true) => Opcode::JumpIfLess,
            (false, false) => Opcode::JumpIfNotLess,
            (true, true) => Opcode::JumpIfLessFloat,
            (true, false) => Opcode::JumpIfNotLessFloat,
        };
        self.jump(jump(a, b), to);
    }
}
