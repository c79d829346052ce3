//! A set-up that its caller walks through, and so can choose each value from what came before.

use super::SetUp;
use crate::diagnostic::{Result, Span};
use crate::eval::World;
use crate::grid::{Pos, Raster};
use crate::input::Input;
use crate::program::{BoundId, FieldId, NodeId, Setup, Value};

/// The caller does the `read`s and the blocks, and hands every other statement to [`Stage::run`].
pub(crate) struct Stage<'s, 'p, 'i>(pub(in crate::engine::run) SetUp<'s, 'p, 'i>);

impl<'p, 'i> Stage<'_, 'p, 'i> {
    pub fn world(&self) -> &World<'p> {
        &self.0.machine.world
    }

    pub fn input(&mut self) -> &mut Input<'i> {
        self.0.input
    }

    pub fn value(&self, node: NodeId, statement: Span) -> Result<Value> {
        self.0.whole(node, statement)
    }

    /// The value of a whole-grid node, unless it fails.
    pub fn peek(&self, node: NodeId) -> Option<Value> {
        self.0.machine.peek(node)
    }

    pub fn peek_at(&self, node: NodeId, cell: Pos) -> Option<Value> {
        self.0.machine.value(node, cell, Span::default()).ok()
    }

    pub fn bind(&mut self, name: BoundId, value: Value) {
        self.0.machine.world.bind(name, value);
        self.0.may_need_fitting = true;
    }

    pub fn take_grid(&mut self, raster: Raster, field: Option<FieldId>) -> Result<()> {
        self.0.may_need_fitting = true;
        self.0.take_grid(raster, field)
    }

    pub fn run(&mut self, statement: &'p Setup) -> Result<()> {
        self.0.statement(statement, 1)
    }
}
