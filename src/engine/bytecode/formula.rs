//! An expression that is evaluated away from any cell, for a kind and for given inputs. The kernels
//! write rules out as tables with it, and test stops on their own counts.

use std::sync::Arc;

use super::compile::{KIND, compile_detached};
use super::instruction::Reg;
use super::vm::Frame;
use crate::engine::context::Context;
use crate::program::{NodeId, Type, Value};

pub(crate) struct Formula {
    frame: Frame,
    ty: Type,
    inputs: Vec<(NodeId, Reg)>,
}

impl Formula {
    /// All that the node reads of the grid, but for the cell's kind, must be among the inputs.
    pub fn new(context: &Context, node: NodeId, is_input: &dyn Fn(NodeId) -> bool) -> Formula {
        let program = context.world.program;
        let analysis = context.caches.code.analysis(program);
        let (routine, inputs) = compile_detached(program, analysis, node, is_input);
        Formula {
            frame: Frame::new(Arc::new(routine), context.world),
            ty: program.graph[node].ty,
            inputs,
        }
    }

    /// Asks `input` only for what it needs. `None`, from that or from this, is a run error.
    #[inline]
    pub fn evaluate(
        &mut self,
        context: &Context,
        kind: usize,
        mut input: impl FnMut(NodeId) -> Option<Value>,
    ) -> Option<Value> {
        self.frame.values.numbers[KIND.at()] = kind as i64;
        let mut exit = self.frame.run_from(0, context).ok()?;
        while let Some(&(node, register)) = self.inputs.get((exit as usize).wrapping_sub(1)) {
            self.frame.values.put(register, &input(node)?);
            exit = self.frame.resume(context).ok()?;
        }
        Some(self.frame.values.get(self.frame.routine.result, self.ty))
    }

    /// How many instructions a run takes at most.
    pub fn cost(&self) -> usize {
        self.frame.routine.code.len()
    }
}
