//! Code for what may lie off the grid.

use super::{Compiler, Label, Scope};
use crate::engine::bytecode::instruction::{Opcode, Reg};
use crate::program::{INF, NodeId, Op, Type};

impl Compiler<'_> {
    /// A node's value; but if it lies off the grid, or what stands at its head does, this goes to `nowhere`.
    pub(super) fn found(&mut self, mut id: NodeId, mut scope: Scope, nowhere: Label) -> Reg {
        if !self.program.graph[id].op.may_lie_off() {
            return self.value(id, scope);
        }
        // What depends on a chosen value must not be taken for that of another choice.
        self.conditionally(|this| {
            loop {
                (id, scope) = match this.program.graph[id].op {
                    Op::My(inner) => (inner, scope.my()),
                    Op::At(inner, _) | Op::Cell(inner, _) | Op::Only(inner, _) => {
                        (inner, this.look(id, scope, nowhere))
                    }
                    Op::Item { list, index } => {
                        return this.item(id, [list, index], scope, Some(nowhere));
                    }
                    Op::For(ref query) if query.chooses() => {
                        this.choose(id, query, scope, nowhere);
                        (query.term, scope)
                    }
                    _ => return this.value(id, scope),
                };
            }
        })
    }

    /// `L[i]`. For an infinite index it goes to `nowhere`, or else fails.
    pub(super) fn item(
        &mut self,
        id: NodeId,
        [list, index]: [NodeId; 2],
        scope: Scope,
        nowhere: Option<Label>,
    ) -> Reg {
        let (ty, op) = (self.program.graph[id].ty, &self.program.graph[list].op);
        let items = if let &Op::Bound(name) = op { Err(name) } else { Ok(self.value(list, scope)) };
        let index = self.value(index, scope);
        for (nowhere, infinity) in
            nowhere.into_iter().flat_map(|label| [(label, INF), (label, -INF)])
        {
            let infinity = self.constant(infinity);
            self.jump(Opcode::JumpIfEqual(index, infinity), nowhere);
        }
        self.compute(ty, |to| match items {
            Ok(list) => Opcode::Item(to, list, index),
            Err(name) => Opcode::ItemOfBound(to, name, index),
        })
    }

    /// `L[i]`, `best` or `pick`, with no `??` after it. A truth that lies off the grid is false.
    pub(super) fn headless(&mut self, id: NodeId, scope: Scope) -> Reg {
        let node = &self.program.graph[id];
        let value = |this: &mut Self, nowhere: Option<Label>| match node.op {
            Op::For(ref query) => this.conditionally(|this| {
                this.choose(id, query, scope, nowhere.unwrap_or(this.fail));
                this.value(query.term, scope)
            }),
            Op::Item { list, index } => this.item(id, [list, index], scope, nowhere),
            _ => this.value(id, scope),
        };
        if node.ty != Type::Truth {
            return value(self, None);
        }
        let no = self.constant(0);
        let result = self.compute(Type::Truth, |to| Opcode::Copy(to, no));
        self.past(|this, past| {
            let value = value(this, Some(past));
            this.emit(Opcode::Copy(result, value));
        });
        result
    }
}
