//! Evaluates expressions away from any grid, for a kind and for given values of their inputs.

use crate::engine::reference::{Eval, arithmetic};
use crate::plan::never_changes;
use crate::program::{KindId, NodeId, Op, Program, Value};

/// A value of `None` is a run error, or an input that has not been given.
pub(super) struct Formula<'a> {
    program: &'a Program,
    /// The nodes to work out, parts first.
    steps: Vec<NodeId>,
    inputs: Vec<NodeId>,
    values: Vec<Option<Value>>,
}

impl<'a> Formula<'a> {
    pub fn new(
        eval: &Eval<'a>,
        roots: impl IntoIterator<Item = NodeId>,
        is_input: impl Fn(NodeId) -> bool,
    ) -> Formula<'a> {
        Formula::detached(eval.world.program, eval, roots, is_input)
    }

    /// One that may be kept while the world changes.
    pub fn detached(
        program: &'a Program,
        eval: &Eval,
        roots: impl IntoIterator<Item = NodeId>,
        is_input: impl Fn(NodeId) -> bool,
    ) -> Formula<'a> {
        let (mut steps, mut inputs) = (Vec::new(), Vec::new());
        let mut values = vec![None; program.graph.len()];
        let mut seen = vec![false; program.graph.len()];
        let mut open: Vec<NodeId> = roots.into_iter().collect();
        while let Some(node) = open.pop() {
            if std::mem::replace(&mut seen[node.index()], true) {
                continue;
            }
            if never_changes(program, node) {
                values[node.index()] = eval.whole(node).ok();
            } else if is_input(node) {
                inputs.push(node);
            } else {
                steps.push(node);
                open.extend(program.graph[node].op.operands());
            }
        }
        steps.sort_unstable();
        Formula { program, steps, inputs, values }
    }

    pub fn inputs(&self) -> &[NodeId] {
        &self.inputs
    }

    /// How many nodes a run works out.
    pub fn cost(&self) -> usize {
        self.steps.len()
    }

    pub fn set(&mut self, input: NodeId, value: Option<Value>) {
        self.values[input.index()] = value;
    }

    pub fn value(&self, node: NodeId) -> Option<&Value> {
        self.values[node.index()].as_ref()
    }

    pub fn holds(&self, node: NodeId) -> Option<bool> {
        self.value(node).map(Value::is_true)
    }

    pub fn run(&mut self, kind: usize) {
        for &node in &self.steps {
            self.values[node.index()] = self.compute(node, KindId::new(kind));
        }
    }

    fn compute(&self, node: NodeId, kind: KindId) -> Option<Value> {
        let copy = |node: NodeId| self.value(node).cloned();
        match self.program.graph[node].op {
            Op::Kind => Some(Value::Kind(kind)),
            Op::IsKind(other) => Some(Value::Truth(kind == other)),
            Op::Unary(op, a) => arithmetic::unary(op, self.value(a)?).ok(),
            Op::Binary(op, a, b) => arithmetic::binary(op, self.value(a)?, self.value(b)?).ok(),
            Op::And(a, b) => copy(if self.holds(a)? { b } else { a }),
            Op::Or(a, b) => copy(if self.holds(a)? { a } else { b }),
            Op::If(test, a, b) => copy(if self.holds(test)? { a } else { b }),
            Op::Item { list, index } => {
                let index = self.value(index)?.code().checked_sub(self.program.origin)?;
                self.value(list)?.items().get(usize::try_from(index).ok()?).cloned()
            }
            _ => None,
        }
    }

    /// After a run with no inputs given: the inputs for want of which these nodes have no value.
    pub fn wanted_by(&self, mut open: Vec<NodeId>) -> Vec<NodeId> {
        let (mut wanted, mut seen) = (Vec::new(), vec![false; self.values.len()]);
        while let Some(node) = open.pop() {
            if self.value(node).is_some() || std::mem::replace(&mut seen[node.index()], true) {
                continue;
            }
            match self.program.graph[node].op {
                _ if self.inputs.contains(&node) => wanted.push(node),
                Op::If(test, a, b) if self.value(test).is_some() => {
                    open.push(if self.holds(test) == Some(true) { a } else { b })
                }
                ref op => open.extend(op.operands()),
            }
        }
        wanted.sort_unstable();
        wanted
    }
}
