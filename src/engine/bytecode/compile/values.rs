//! Code that leaves a node's value in a register.

use super::{Compiler, Handlers, KIND, Key, LONGEST_FORMULA, Label, Scope};
use crate::engine::bytecode::analysis::is_query;
use crate::engine::bytecode::each::Each;
use crate::engine::bytecode::instruction::{Gap, Opcode, Reg};
use crate::grid::{KINDS, plane_of};
use crate::program::{
    Binary, Edges, FieldId, Gather, INF, NodeId, Op, Toward, Type, Unary, Uses, Value,
};
use crate::stack::deep;

/// A whole-grid value that costs no more than this is quicker to compute than to look up.
const CHEAP: u32 = 5;
/// A switch looks at all its cases, so a longer chain is left to jumps.
const MOST_CASES: usize = 12;

impl Compiler<'_> {
    pub(super) fn key(&self, id: NodeId, scope: Scope) -> Key {
        let uses = self.program.graph[id].uses;
        let cell = uses.intersects(Uses::CELL | Uses::OFFSET).then_some(scope.cell);
        (id, cell, uses.contains(Uses::OWNER).then_some(scope.owner))
    }

    /// Whether a node's own code belongs at this point.
    pub(super) fn is_inlined(&self, id: NodeId, scope: Scope) -> bool {
        !self.known.contains_key(&self.key(id, scope))
            && !self.is_input(id)
            && !self.is_called(id)
            && self.invariant_in(id, scope).is_none()
    }

    fn is_input(&self, id: NodeId) -> bool {
        self.detached.as_ref().is_some_and(|detached| (detached.is_input)(id))
    }

    fn is_called(&self, id: NodeId) -> bool {
        let (graph, analysis) = (&self.program.graph, self.analysis);
        let looks = graph[id].uses.contains(Uses::OTHER_CELLS);
        let is_per_cell = self.root.is_none_or(|root| !graph[root].is_whole_grid());
        match () {
            () if is_query(graph, id) => true,
            () if self.detached.is_some() => graph[id].is_constant() && analysis.cost(id) > CHEAP,
            () if self.root == Some(id) => false,
            () if self.varies_in_a_loop(id) && !looks => analysis.is_outlined(id),
            () if graph[id].is_whole_grid() && is_per_cell => looks || analysis.cost(id) > CHEAP,
            () => analysis.is_outlined(id),
        }
    }

    /// Whether a formula has passed its length. It then fails at this point.
    pub(super) fn gives_up(&mut self) -> bool {
        let is_too_long = self.detached.is_some() && self.routine.code.len() > LONGEST_FORMULA;
        if is_too_long {
            self.emit(Opcode::Fail);
        }
        is_too_long
    }

    pub(super) fn value(&mut self, id: NodeId, scope: Scope) -> Reg {
        let (key, ty) = (self.key(id, scope), self.program.graph[id].ty);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let result = if self.gives_up() {
            self.register(ty)
        } else if self.is_input(id) {
            self.input(id)
        } else if let Some(depth) = self.invariant_in(id, scope) {
            self.once(id, scope, depth)
        } else if self.is_called(id) {
            self.call(id, scope)
        } else {
            deep(|| self.inline(id, scope))
        };
        self.learn(id, scope, result);
        result
    }

    pub(super) fn learn(&mut self, id: NodeId, scope: Scope, value: Reg) {
        let key = self.key(id, scope);
        self.known.insert(key, value);
        self.learnt.push(key);
    }

    fn input(&mut self, id: NodeId) -> Reg {
        let result = self.register(self.program.graph[id].ty);
        let number = self.detached.as_mut().map_or(0, |detached| {
            detached.inputs.push((id, result));
            detached.inputs.len()
        });
        self.emit(Opcode::Exit(number as u32));
        result
    }

    fn call(&mut self, node: NodeId, scope: Scope) -> Reg {
        let result = self.register(self.program.graph[node].ty);
        let memoises = scope.is_elsewhere || self.analysis.is_shared(node);
        let table = self.jump_table(scope.handlers);
        let Scope { cell, owner, .. } = scope;
        self.jump(Opcode::Call { result, node, cell, owner, memoises }, table);
        result
    }

    fn inline(&mut self, id: NodeId, scope: Scope) -> Reg {
        let (node, cell) = (&self.program.graph[id], scope.cell);
        let ty = node.ty;
        match node.op {
            Op::Literal(ref value) if ty.is_boxed() => {
                let result = self.register(ty);
                self.routine.boxes[result.at()] = value.clone();
                result
            }
            Op::Literal(ref value) => self.constant(value.bits()),
            Op::Param(param) if !ty.is_boxed() => {
                let result = self.register(ty);
                self.routine.params.push((result, param));
                result
            }
            Op::Bound(name) if !ty.is_boxed() => self.compute(ty, |to| Opcode::Bound(to, name)),
            Op::Var(var) if !ty.is_boxed() => self.compute(ty, |to| Opcode::Var(to, var)),
            Op::Time => self.compute(ty, Opcode::Time),
            Op::Local(local) => self.compute(ty, |to| Opcode::Each(Each::Local(to, local))),
            Op::Marked(local) => self.compute(ty, |to| Opcode::Each(Each::Marked(to, cell, local))),
            Op::For(ref query) => match query.gather {
                Gather::Fold(fold) => self.fold(id, query, fold, scope),
                Gather::Best(_) | Gather::Pick { .. } => self.headless(id, scope),
                Gather::List(_) => self.call(id, scope),
            },
            Op::Param(_)
            | Op::Bound(_)
            | Op::Var(_)
            | Op::Idle
            | Op::Case
            | Op::Period
            | Op::PixelSize
            | Op::Size(_)
            | Op::Total { .. }
            | Op::List { .. }
            | Op::Items(_)
            | Op::Ranked { .. }
            | Op::Best { .. }
            | Op::Regions(_)
            | Op::First(_)
            | Op::Label(_)
            | Op::Search(_)
            | Op::Among(_)
            | Op::Distance(..)
            | Op::Reached(_) => self.call(id, scope),

            Op::Kind if self.detached.is_some() => KIND,
            Op::Kind => self.compute(ty, |to| Opcode::Load(to, cell, KINDS as u32)),
            Op::Field(field) => {
                self.require_value(field, scope);
                self.compute(ty, |to| Opcode::Load(to, cell, plane_of(field) as u32))
            }
            Op::Coordinate(axis) => self.compute(ty, |to| Opcode::Coordinate(to, cell, axis)),
            Op::Edge => self.compute(ty, |to| Opcode::Edge(to, cell)),
            Op::Age => self.compute(ty, |to| Opcode::Age(to, cell)),
            Op::Offset(axis) => self.compute(ty, |to| Opcode::Offset(to, cell, axis)),
            Op::Dist => self.compute(ty, |to| Opcode::Dist(to, cell)),
            Op::Random { site } => self.compute(ty, |to| Opcode::Draw(to, cell, site)),
            Op::Pick { site, ref items } => self.pick(ty, site, items, scope),

            Op::IsKind(_) | Op::Outside | Op::And(..) | Op::Or(..) | Op::Unary(Unary::Not, _) => {
                self.truth(id, scope)
            }
            Op::Binary(op, a, _) if op.compares() && !self.program.graph[a].ty.is_boxed() => {
                self.truth(id, scope)
            }
            Op::Unary(op, a) => self.unary(id, op, a, scope),
            Op::Binary(op, a, b) => self.binary(id, op, [a, b], scope),
            Op::If(test, a, b) => {
                self.switch(id, scope).unwrap_or_else(|| self.either(ty, [test, a, b], scope))
            }
            Op::Fallback(a, b) => self.fallback(ty, a, b, scope),
            Op::Text(ref parts) => {
                let part = |&(part, decimals): &(NodeId, Option<u16>)| {
                    (self.value(part, scope), self.program.graph[part].ty, decimals)
                };
                let parts = parts.iter().map(part).collect();
                self.text(parts)
            }
            Op::Item { .. } => self.headless(id, scope),
            Op::My(inner) => self.value(inner, scope.my()),
            Op::At(..) | Op::Cell(..) | Op::Only(..) if ty == Type::Truth => self.truth(id, scope),
            Op::At(inner, _) | Op::Cell(inner, _) | Op::Only(inner, _) => {
                let there = self.look(id, scope, self.fail);
                self.value(inner, there)
            }
            Op::Around { fold, term, range } => self.around(ty, fold, term, range, scope),
        }
    }

    fn text(&mut self, parts: Vec<(Reg, Type, Option<u16>)>) -> Reg {
        let number = self.routine.texts.len() as u32;
        self.routine.texts.push(parts);
        self.compute(Type::Text, |to| Opcode::Text(to, number))
    }

    pub(super) fn require_value(&mut self, field: FieldId, scope: Scope) {
        if self.program.fields[field.index()].outside.is_none() {
            self.require_inside(scope);
        }
        if self.checks_missing {
            self.jump(Opcode::JumpIfMissing(scope.cell, field), scope.handlers.of(Gap::Own));
        }
    }

    pub(super) fn require_inside(&mut self, scope: Scope) {
        if matches!(self.program.edges, Edges::Kind(_)) {
            self.jump(Opcode::JumpIfOutside(scope.cell), self.fail);
        }
    }

    /// Finds the cell that an `at`, an `E[r, c]` or an `E[C]` means, or else goes to `nowhere`.
    pub(super) fn look(&mut self, id: NodeId, scope: Scope, nowhere: Label) -> Scope {
        let there = self.cell();
        match self.program.graph[id].op {
            Op::At(_, toward) => {
                self.require_inside(scope);
                let step = match toward {
                    Toward::Direction(way) => {
                        Opcode::StepToward(there, scope.cell, self.value(way, scope))
                    }
                    Toward::Offset(offset) => {
                        Opcode::StepBy(there, scope.cell, offset.map(|n| self.value(n, scope)))
                    }
                };
                self.jump(step, nowhere);
                scope.at(there)
            }
            Op::Cell(_, position) => {
                let position = position.map(|n| self.value(n, scope));
                self.jump(Opcode::Locate(there, position), nowhere);
                scope.far(there)
            }
            Op::Only(..) => self.look_for_only(id, scope, nowhere),
            _ => scope,
        }
    }

    /// A truth that is computed by jumps.
    fn truth(&mut self, id: NodeId, scope: Scope) -> Reg {
        let (result, done) = (self.register(Type::Truth), self.label());
        let [no, yes] = [0, 1].map(|bits| self.constant(bits));
        self.emit(Opcode::Copy(result, no));
        self.conditionally(|this| this.inline_branch(id, scope, false, done));
        self.emit(Opcode::Copy(result, yes));
        self.place(done);
        result
    }

    /// A chain of `else if`s that maps some literal values of one node to literals.
    fn switch(&mut self, mut id: NodeId, scope: Scope) -> Option<Reg> {
        let (graph, mut key, mut table) = (&self.program.graph, None, Vec::new());
        let (ty, bits) = (graph[id].ty, |id| {
            graph.literal(id).filter(|_| !graph[id].ty.is_boxed()).map(Value::bits)
        });
        while let Op::If(test, a, b) = graph[id].op {
            let Op::Binary(Binary::Equal, own, case) = graph[test].op else { return None };
            let is_plain =
                self.is_inlined(test, scope) && (table.is_empty() || self.is_inlined(id, scope));
            (is_plain && *key.get_or_insert(own) == own && table.len() < 2 * MOST_CASES)
                .then_some(())?;
            table.extend([bits(case)?, bits(a)?]);
            id = b;
        }
        table.push(bits(id)?);
        let key = self.value(key?, scope);
        let (first, pairs) = (Reg(self.routine.numbers.len() as u32), table.len() as u32 / 2);
        self.routine.numbers.extend(table);
        Some(self.compute(ty, |to| Opcode::Switch(to, key, pairs, first)))
    }

    /// An `if`. All the arms of a chain of `else if`s write one register.
    fn either(&mut self, ty: Type, mut parts: [NodeId; 3], scope: Scope) -> Reg {
        let result = self.register(ty);
        self.past(|this, done| {
            loop {
                let [test, a, b] = parts;
                this.past(|this, otherwise| {
                    this.branch(test, scope, false, otherwise);
                    let value = this.value(a, scope);
                    this.copy(ty, result, value);
                    this.jump(Opcode::Jump, done);
                });
                match this.program.graph[b].op {
                    Op::If(test, a, c) if this.is_inlined(b, scope) && !this.gives_up() => {
                        parts = [test, a, c]
                    }
                    _ => {
                        let value = this.value(b, scope);
                        return this.copy(ty, result, value);
                    }
                }
            }
        });
        result
    }

    fn pick(&mut self, ty: Type, site: u32, items: &[NodeId], scope: Scope) -> Reg {
        let literals = items.iter().map(|&item| {
            self.program.graph.literal(item).filter(|_| !ty.is_boxed()).map(Value::bits)
        });
        if let Some(literals) = literals.collect::<Option<Vec<i64>>>() {
            let (first, count) = (Reg(self.routine.numbers.len() as u32), literals.len() as u32);
            self.routine.numbers.extend(literals);
            return self.compute(ty, |to| Opcode::DrawAmong(to, scope.cell, site, count, first));
        }
        let draw = self.compute(Type::Float, |to| Opcode::Draw(to, scope.cell, site));
        let count = self.constant(Value::Float(items.len() as f64).bits());
        let scaled =
            self.compute(Type::Float, |to| Opcode::Floats(to, Binary::Multiply, draw, count));
        let (result, done) = (self.register(ty), self.label());
        for (number, &item) in (1..).zip(items) {
            let (later, end) = (self.label(), self.constant(Value::Float(number.into()).bits()));
            if (number as usize) < items.len() {
                self.jump(Opcode::JumpIfNotLessFloat(scaled, end), later);
            }
            let value = self.conditionally(|this| this.value(item, scope));
            self.copy(ty, result, value);
            self.jump(Opcode::Jump, done);
            self.place(later);
        }
        self.place(done);
        result
    }

    fn fallback(&mut self, ty: Type, a: NodeId, b: NodeId, scope: Scope) -> Reg {
        let (result, otherwise, done) = (self.register(ty), self.label(), self.label());
        self.conditionally(|this| {
            let there = scope.catching(Handlers::all(otherwise));
            let (from, value) = (this.program.graph[a].ty, this.found(a, there, otherwise));
            for infinity in
                [INF, -INF].into_iter().filter(|_| matches!(from, Type::Int | Type::Float))
            {
                let infinity = this.constant(Value::from_code(infinity, from).bits());
                this.jump(Opcode::JumpIfEqual(value, infinity), otherwise);
            }
            let value = match ty {
                _ if ty == from => value,
                Type::Text => this.text(vec![(value, from, None)]),
                _ => this.compute(ty, |to| Opcode::Widen(to, value)),
            };
            this.copy(ty, result, value);
        });
        self.jump(Opcode::Jump, done);
        self.place(otherwise);
        let value = self.conditionally(|this| this.value(b, scope));
        self.copy(ty, result, value);
        self.place(done);
        result
    }

    fn unary(&mut self, id: NodeId, op: Unary, operand: NodeId, scope: Scope) -> Reg {
        let (ty, from) = (self.program.graph[id].ty, self.program.graph[operand].ty);
        let a = self.value(operand, scope);
        if matches!(op, Unary::Negate | Unary::Abs) && from == Type::Int {
            let zero = self.constant(0);
            let negated = self.compute(ty, |to| Opcode::Subtract(to, zero, a));
            return match op {
                Unary::Abs => self.compute(ty, |to| Opcode::Integers(to, Binary::Max, a, negated)),
                _ => negated,
            };
        } else if op == Unary::Finite && from == Type::Int {
            for infinity in [INF, -INF] {
                let infinity = self.constant(infinity);
                self.jump(Opcode::JumpIfEqual(a, infinity), self.fail);
            }
            return a;
        }
        let opcode = |to| match op {
            Unary::Step(axis) => Opcode::Component(to, a, axis),
            Unary::Float if from == Type::Int => Opcode::Widen(to, a),
            Unary::TurnRight => Opcode::Turn(to, a, 1),
            Unary::Reverse => Opcode::Turn(to, a, 2),
            Unary::TurnLeft => Opcode::Turn(to, a, 3),
            Unary::Floor | Unary::Ceil | Unary::Round if from == Type::Float => {
                Opcode::Round(to, op, a)
            }
            _ if (from, ty) == (Type::Float, Type::Float) => Opcode::Function(to, op, a),
            _ => Opcode::Generic(to, id, a, a),
        };
        if op == Unary::Int && from == Type::Truth { a } else { self.compute(ty, opcode) }
    }

    pub(super) fn operands(&mut self, [a, b]: [NodeId; 2], scope: Scope) -> [Reg; 2] {
        if self.program.graph.is_right_first(a, b) {
            let b = self.value(b, scope);
            [self.value(a, scope), b]
        } else {
            [self.value(a, scope), self.value(b, scope)]
        }
    }

    fn binary(&mut self, id: NodeId, op: Binary, operands: [NodeId; 2], scope: Scope) -> Reg {
        let (ty, [a, b]) = (self.program.graph[id].ty, self.operands(operands, scope));
        self.compute(ty, |to| match (ty, op) {
            (_, Binary::Index) => Opcode::Generic(to, id, a, b),
            (Type::Int, Binary::Add) => Opcode::Add(to, a, b),
            (Type::Int, Binary::Subtract) => Opcode::Subtract(to, a, b),
            (Type::Int, _) => Opcode::Integers(to, op, a, b),
            (Type::Float, _) => Opcode::Floats(to, op, a, b),
            _ => Opcode::Generic(to, id, a, b),
        })
    }
}
