//! Kernels that make whole runs of passes, for rules of two common shapes.

use super::machine::Burst;
use super::reference::Memo;
use super::world::World;
use super::{PlanChoice, Stats};
use crate::diagnostic::Result;

/// What the kernels keep between bursts.
#[derive(Default)]
pub(super) struct Kernels {}

/// The passes that are asked for, and how they may be made.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub choice: PlanChoice,
    pub threads: usize,
    pub phase: usize,
    pub most: i64,
    pub as_steps: bool,
}

impl Kernels {
    pub fn burst(
        &mut self,
        _world: &mut World,
        _memo: &Memo,
        _stats: &mut Stats,
        _request: Request,
    ) -> Result<Option<Burst>> {
        Ok(None)
    }
}
