//! Loops over the values of a `for`. Its name is a register, and what does not depend on the name
//! is computed when it is first needed, and then kept for the rest of the loop.

use super::{Compiler, Label, Scope};
use crate::engine::bytecode::analysis::is_query;
use crate::engine::bytecode::each::Each;
use crate::engine::bytecode::instruction::{FoldReg, Opcode, Reg, SourceReg};
use crate::eval::fold::identity;
use crate::program::{Binary, Comprehension, Fold, Gather, LocalId, NodeId, Op, Type, Uses};

/// Keeping a value that costs no more than this would not save anything.
const NOT_WORTH_KEEPING: u32 = 6;

pub(super) struct Loop {
    locals: Vec<LocalId>,
    /// How often it has been entered.
    entries: Reg,
    /// The cell registers below this stay as they are while it runs.
    cells: u32,
}

impl Compiler<'_> {
    fn step(&mut self, each: Each, to: Label) {
        self.jump(Opcode::Each(each), to);
    }

    fn count_up(&mut self, counter: Reg) {
        let one = self.constant(1);
        self.emit(Opcode::Add(counter, counter, one));
    }

    fn starting_at(&mut self, bits: i64) -> Reg {
        let first = self.constant(bits);
        self.compute(Type::Int, |to| Opcode::Copy(to, first))
    }

    /// Whether a node reads a name that a loop around this point binds.
    pub(super) fn varies_in_a_loop(&self, id: NodeId) -> bool {
        let locals = &self.program.graph[id].locals;
        self.loops.iter().any(|each| each.locals.iter().any(|local| locals.contains(local)))
    }

    /// The outermost loop throughout which a node has one value, if that is worth keeping.
    pub(super) fn invariant_in(&self, id: NodeId, scope: Scope) -> Option<usize> {
        let graph = &self.program.graph;
        let is_costly = is_query(graph, id) || graph[id].uses.contains(Uses::DRAW);
        if self.loops.is_empty() || self.analysis.cost(id) <= NOT_WORTH_KEEPING && !is_costly {
            return None;
        }
        let (_, cell, owner) = self.key(id, scope);
        let is_kept = |each: &Loop| {
            cell.into_iter().chain(owner).all(|cell| cell.0 < each.cells)
                && each.locals.iter().all(|local| !graph[id].locals.contains(local))
        };
        let depth = self.loops.iter().rposition(|each| !is_kept(each)).map_or(0, |last| last + 1);
        (depth < self.loops.len()).then_some(depth)
    }

    /// Computes a node once for each entry into the loop at this depth.
    pub(super) fn once(&mut self, id: NodeId, scope: Scope, depth: usize) -> Reg {
        let (ty, inner) = (self.program.graph[id].ty, self.loops.split_off(depth));
        let (result, computed) = (self.register(ty), self.register(Type::Int));
        self.past(|this, past| {
            this.jump(Opcode::JumpIfEqual(computed, inner[0].entries), past);
            let value = this.value(id, scope);
            this.copy(ty, result, value);
            this.emit(Opcode::Copy(computed, inner[0].entries));
        });
        self.loops.extend(inner);
        result
    }

    /// Opens a loop for each clause. It gives the first one's source, and the label at which the
    /// next combination is taken. After the last, the loops go to `done`.
    fn open(
        &mut self,
        id: NodeId,
        query: &Comprehension,
        scope: Scope,
        done: Label,
    ) -> (SourceReg, Label) {
        let (first, table, mut outer) =
            (SourceReg(self.routine.sources), self.jump_table(scope.handlers), done);
        for (nth, clause) in (0..).zip(&query.clauses) {
            let (source, next, bits) =
                (SourceReg(self.routine.sources), self.label(), self.register(Type::Int));
            self.routine.sources += 1;
            self.step(Each::Begin(source, id, nth), table);
            self.place(next);
            self.step(Each::Next(bits, source), std::mem::replace(&mut outer, next));
            if self.is_in_register(clause.name) {
                self.learn(clause.name, scope, bits);
            }
        }
        (first, outer)
    }

    fn is_in_register(&self, name: NodeId) -> bool {
        let node = &self.program.graph[name];
        matches!(node.op, Op::Local(_)) && !node.ty.is_boxed()
    }

    /// Runs `body` for each combination that passes the filter, having counted it in `counter`.
    /// `body` is given the first source, and the labels for the next combination and for the end.
    fn each_passing(
        &mut self,
        (id, query): (NodeId, &Comprehension),
        scope: Scope,
        counter: Option<Reg>,
        body: impl FnOnce(&mut Self, SourceReg, [Label; 2]),
    ) {
        self.past(|this, done| {
            let (locals, entries) = (
                query.clauses.iter().map(|clause| clause.local).collect(),
                this.register(Type::Int),
            );
            this.count_up(entries);
            this.loops.push(Loop { locals, entries, cells: this.routine.cells });
            let (source, next) = this.open(id, query, scope, done);
            counter.into_iter().for_each(|counter| this.count_up(counter));
            query.filter.into_iter().for_each(|filter| this.branch(filter, scope, false, next));
            body(this, source, [next, done]);
            this.jump(Opcode::Jump, next);
            this.loops.pop();
        });
    }

    fn ask(&mut self, id: NodeId, scope: Scope) -> Reg {
        let (result, table) = (self.register(Type::Int), self.jump_table(scope.handlers));
        self.step(Each::Ask(result, id, scope.cell), table);
        result
    }

    /// Finds the one cell of an `E[C]`, or else goes to `nowhere`.
    pub(super) fn look_for_only(&mut self, id: NodeId, scope: Scope, nowhere: Label) -> Scope {
        let (index, there) = (self.ask(id, scope), self.cell());
        self.step(Each::CellAt(there, index), nowhere);
        scope.far(there)
    }

    pub(super) fn fold(
        &mut self,
        id: NodeId,
        query: &Comprehension,
        fold: Fold,
        scope: Scope,
    ) -> Reg {
        if self.analysis.is_tabled(id) {
            return self.ask(id, scope);
        }
        let (term, ty) = (query.term, self.program.graph[query.term].ty);
        let (result, total) =
            (self.starting_at(identity(fold, ty).bits()), FoldReg(self.routine.folds.len() as u32));
        let accumulates = matches!(fold, Fold::Sum | Fold::Product | Fold::Mean);
        if accumulates {
            self.routine.folds.push((fold, ty));
            self.emit(Opcode::BeginFold(total));
        }
        self.each_passing((id, query), scope, None, |this, _, [next, done]| match fold {
            Fold::Count => {
                this.branch(term, scope, false, next);
                this.count_up(result);
            }
            Fold::Any | Fold::All => {
                this.branch(term, scope, fold == Fold::All, next);
                let settled = this.constant((fold == Fold::Any).into());
                this.emit(Opcode::Copy(result, settled));
                this.jump(Opcode::Jump, done);
            }
            Fold::Min | Fold::Max => {
                let (op, value) = (
                    if fold == Fold::Min { Binary::Min } else { Binary::Max },
                    this.value(term, scope),
                );
                let combine = if ty == Type::Float { Opcode::Floats } else { Opcode::Integers };
                this.emit(combine(result, op, result, value));
            }
            Fold::Sum | Fold::Product | Fold::Mean => {
                let value = this.value(term, scope);
                this.emit(Opcode::Fold(total, value));
            }
        });
        if accumulates {
            self.emit(Opcode::EndFold(result, total));
        }
        result
    }

    /// For `best` and `pick`: binds the chosen combination, or else goes to `nowhere`. A lone name
    /// is remembered by its value. Several are remembered by their number, and found again by that.
    pub(super) fn choose(
        &mut self,
        id: NodeId,
        query: &Comprehension,
        scope: Scope,
        nowhere: Label,
    ) {
        let name = query.clauses[0].name;
        let is_lone =
            query.clauses.len() == 1 && self.is_in_register(name) && !self.analysis.is_tabled(id);
        let counter = (!is_lone).then(|| self.starting_at(-1));
        let ticket = |this: &mut Self| counter.unwrap_or_else(|| this.value(name, scope));
        let chosen = match query.gather {
            Gather::Pick { site } => {
                let (source, chosen) = (SourceReg(self.routine.sources), self.register(Type::Int));
                self.each_passing((id, query), scope, counter, |this, source, _| {
                    let ticket = ticket(this);
                    this.step(Each::Offer(source, ticket), this.fail);
                });
                self.step(Each::Pick(chosen, source, scope.cell, site), nowhere);
                chosen
            }
            _ if self.analysis.is_tabled(id) => {
                let (chosen, zero) = (self.ask(id, scope), self.constant(0));
                self.jump(Opcode::JumpIfLess(chosen, zero), nowhere);
                chosen
            }
            _ => self.least((id, query), scope, (counter, ticket), nowhere),
        };
        if is_lone {
            self.step(Each::Bind(name, chosen), self.fail);
            return self.learn(name, scope, chosen);
        }
        let (counter, (_, next)) = (self.starting_at(-1), self.open(id, query, scope, self.fail));
        self.count_up(counter);
        self.jump(Opcode::JumpIfNotEqual(counter, chosen), next);
    }

    /// The ticket of the first combination with the least keys.
    fn least(
        &mut self,
        (id, query): (NodeId, &Comprehension),
        scope: Scope,
        (counter, ticket): (Option<Reg>, impl FnOnce(&mut Self) -> Reg),
        nowhere: Label,
    ) -> Reg {
        let (found, chosen, [no, yes]) =
            (self.starting_at(0), self.register(Type::Int), [0, 1].map(|bits| self.constant(bits)));
        self.each_passing((id, query), scope, counter, |this, _, [next, done]| {
            let key = |&key: &NodeId| {
                (this.value(key, scope), this.register(Type::Int), this.program.graph[key].ty)
            };
            let (keys, is_less): (Vec<_>, _) =
                (query.keys().iter().map(key).collect(), this.label());
            this.jump(Opcode::JumpIfEqual(found, no), is_less);
            for &(key, least, ty) in &keys {
                this.jump(
                    if ty == Type::Float {
                        Opcode::JumpIfLessFloat(key, least)
                    } else {
                        Opcode::JumpIfLess(key, least)
                    },
                    is_less,
                );
                this.jump(Opcode::JumpIfNotEqual(key, least), next);
            }
            this.jump(Opcode::Jump, next);
            this.place(is_less);
            let ticket = ticket(this);
            for (to, from) in
                keys.iter().map(|key| (key.1, key.0)).chain([(chosen, ticket), (found, yes)])
            {
                this.emit(Opcode::Copy(to, from));
            }
            this.jump(Opcode::Jump, if keys.is_empty() { done } else { next });
        });
        self.jump(Opcode::JumpIfEqual(found, no), nowhere);
        chosen
    }
}
