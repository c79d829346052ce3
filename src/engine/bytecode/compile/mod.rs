//! Compiles the graph into routines, in one pass, with local value numbering.
//!
//! A missing value is handled as an exception whose handler is known when the code is compiled, so
//! each read jumps straight to it. A run with no missing value gets code without those tests.

mod branches;
mod heads;
mod loops;
mod ranges;
mod rules;
mod values;

use rustc_hash::FxHashMap;

use super::Analysis;
use super::instruction::{
    CELL, CellReg, Entry, Gap, Instruction, OWNER, Opcode, Reg, Routine, WalkReg,
};
use crate::program::{NodeId, Program, Rule, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Label(u32);

/// Where to go if a value is missing, for each [`Gap`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Handlers([Label; Gap::ALL.len()]);

impl Handlers {
    fn all(label: Label) -> Handlers {
        Handlers([label; Gap::ALL.len()])
    }

    fn of(self, gap: Gap) -> Label {
        self.0[gap as usize]
    }

    fn with(mut self, gap: Gap, label: Label) -> Handlers {
        self.0[gap as usize] = label;
        self
    }
}

/// The place at which an expression is evaluated.
#[derive(Clone, Copy)]
struct Scope {
    cell: CellReg,
    owner: CellReg,
    handlers: Handlers,
    /// Other cells are likely to ask for the same value at the same place.
    is_elsewhere: bool,
}

impl Scope {
    fn catching(self, handlers: Handlers) -> Scope {
        Scope { handlers, ..self }
    }

    /// Inside `at`.
    fn at(self, cell: CellReg) -> Scope {
        let handlers = self.handlers.with(Gap::Own, self.handlers.of(Gap::Neighbour));
        Scope { cell, handlers, is_elsewhere: true, ..self }
    }

    /// Inside `my`.
    fn my(self) -> Scope {
        let handlers = (self.handlers)
            .with(Gap::Own, self.handlers.of(Gap::OwnersOwn))
            .with(Gap::Neighbour, self.handlers.of(Gap::OwnersNeighbour));
        Scope { cell: self.owner, handlers, ..self }
    }

    /// Inside `E[r, c]`.
    fn far(self, cell: CellReg) -> Scope {
        let handlers = Handlers::all(self.handlers.of(Gap::Far));
        Scope { cell, owner: cell, handlers, is_elsewhere: true }
    }
}

/// A node, and the cell and the owner at which it is evaluated, as far as those matter to it.
type Key = (NodeId, Option<CellReg>, Option<CellReg>);

/// What stands in for the grid in a [formula](super::formula).
pub(super) struct Detached<'c> {
    pub is_input: &'c dyn Fn(NodeId) -> bool,
    /// Each exits with its number, from 1, for the caller to fill its register.
    pub inputs: Vec<(NodeId, Reg)>,
}

/// The register from which a formula reads the cell's kind.
pub(super) const KIND: Reg = Reg(0);
/// A formula inlines everything, and fails where it would pass this length.
const LONGEST_FORMULA: usize = 20_000;

struct Compiler<'c> {
    program: &'c Program,
    analysis: &'c Analysis,
    checks_missing: bool,
    /// The node that the routine is for. It is never called.
    root: Option<NodeId>,
    detached: Option<Detached<'c>>,
    routine: Routine,
    /// Where each label stands.
    labels: Vec<u32>,
    /// Code that is seldom run, and so goes at the end: where it starts, and its instructions.
    stubs: Vec<(Label, Vec<(Opcode, Label)>)>,
    jump_tables: FxHashMap<Handlers, Label>,
    constants: FxHashMap<i64, Reg>,
    /// The values that have been computed on every way to this point, and their order.
    known: FxHashMap<Key, Reg>,
    learnt: Vec<Key>,
    /// The `for`s around this point, outermost first.
    loops: Vec<loops::Loop>,
    fail: Label,
}

/// `rules` are those that the entry names, if any.
pub(super) fn compile(
    program: &Program,
    analysis: &Analysis,
    (entry, rules): (Entry, &[Rule]),
    checks_missing: bool,
) -> Routine {
    let (mut compiler, scope) = Compiler::new(program, analysis, checks_missing);
    match entry {
        Entry::Value(node) => {
            compiler.root = Some(node);
            compiler.routine.result = compiler.value(node, scope);
        }
        Entry::Range(range) => compiler.yield_each(range, scope),
        Entry::Rules(_) => compiler.rules(rules, scope, true),
        Entry::Untested(_) => compiler.rules(rules, scope, false),
    }
    compiler.finish()
}

/// A routine that reads no cell, and its inputs.
pub(super) fn compile_detached<'c>(
    program: &'c Program,
    analysis: &'c Analysis,
    node: NodeId,
    is_input: &'c dyn Fn(NodeId) -> bool,
) -> (Routine, Vec<(NodeId, Reg)>) {
    let (mut compiler, scope) = Compiler::new(program, analysis, false);
    compiler.detached = Some(Detached { is_input, inputs: Vec::new() });
    compiler.routine.result = compiler.value(node, scope);
    let inputs = compiler.detached.take().map(|detached| detached.inputs);
    (compiler.finish(), inputs.unwrap_or_default())
}

impl<'c> Compiler<'c> {
    fn new(program: &'c Program, analysis: &'c Analysis, checks_missing: bool) -> (Self, Scope) {
        let mut compiler = Compiler {
            program,
            analysis,
            checks_missing,
            root: None,
            detached: None,
            routine: Routine { cells: 2, numbers: vec![0], ..Routine::default() },
            labels: Vec::new(),
            stubs: Vec::new(),
            jump_tables: FxHashMap::default(),
            constants: FxHashMap::default(),
            known: FxHashMap::default(),
            learnt: Vec::new(),
            loops: Vec::new(),
            fail: Label(0),
        };
        compiler.fail = compiler.stub(vec![(Opcode::Fail, Label(0))]);
        let handlers = match checks_missing {
            true => {
                Handlers(Gap::ALL.map(|gap| compiler.stub(vec![(Opcode::Missing(gap), Label(0))])))
            }
            false => Handlers::all(compiler.fail),
        };
        (compiler, Scope { cell: CELL, owner: OWNER, handlers, is_elsewhere: false })
    }

    fn finish(mut self) -> Routine {
        self.emit(Opcode::Exit(0));
        for (label, code) in std::mem::take(&mut self.stubs) {
            self.place(label);
            code.into_iter().for_each(|(opcode, to)| self.jump(opcode, to));
        }
        for instruction in &mut self.routine.code {
            instruction.to = self.labels[instruction.to as usize];
            self.routine.reads_offsets |= matches!(
                instruction.opcode,
                Opcode::Offset(..) | Opcode::Dist(..) | Opcode::Call { .. }
            );
        }
        self.routine
    }

    fn emit(&mut self, opcode: Opcode) {
        self.jump(opcode, self.fail);
    }

    fn jump(&mut self, opcode: Opcode, to: Label) {
        self.routine.code.push(Instruction { opcode, to: to.0 });
    }

    /// Emits an instruction that writes a new register.
    fn compute(&mut self, ty: Type, opcode: impl FnOnce(Reg) -> Opcode) -> Reg {
        let result = self.register(ty);
        self.emit(opcode(result));
        result
    }

    fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.routine.code.len() as u32;
    }

    fn stub(&mut self, code: Vec<(Opcode, Label)>) -> Label {
        let label = self.label();
        self.stubs.push((label, code));
        label
    }

    fn jump_table(&mut self, handlers: Handlers) -> Label {
        if !self.jump_tables.contains_key(&handlers) {
            let table = self.stub(handlers.0.map(|label| (Opcode::Jump, label)).to_vec());
            self.jump_tables.insert(handlers, table);
        }
        self.jump_tables[&handlers]
    }

    fn register(&mut self, ty: Type) -> Reg {
        if ty.is_boxed() {
            self.routine.boxes.push(Value::Int(0));
            Reg(self.routine.boxes.len() as u32 - 1)
        } else {
            self.routine.numbers.push(0);
            Reg(self.routine.numbers.len() as u32 - 1)
        }
    }

    fn constant(&mut self, bits: i64) -> Reg {
        *self.constants.entry(bits).or_insert_with(|| {
            self.routine.numbers.push(bits);
            Reg(self.routine.numbers.len() as u32 - 1)
        })
    }

    fn cell(&mut self) -> CellReg {
        self.routine.cells += 1;
        CellReg(self.routine.cells - 1)
    }

    fn walk(&mut self) -> WalkReg {
        self.routine.walks += 1;
        WalkReg(self.routine.walks - 1)
    }

    fn copy(&mut self, ty: Type, to: Reg, from: Reg) {
        self.emit(if ty.is_boxed() { Opcode::CopyBoxed(to, from) } else { Opcode::Copy(to, from) });
    }

    /// Compiles code that may be jumped over or out of, and forgets the values that it computes.
    fn conditionally<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.learnt.len();
        let result = compile(self);
        self.learnt.drain(before..).for_each(|key| _ = self.known.remove(&key));
        result
    }
}
