//! How a run is to be made. Only the seed, the params and the fields can change its result.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};
use std::time::Duration;

use super::Tuning;
use crate::diagnostic::Result;
use crate::grid::Raster;
use crate::program::{FieldId, ParamId, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PlanChoice {
    #[default]
    Auto,
    Bfs,
    Stepwise,
    /// `Auto` with every executor but the bytecode switched off.
    Bytecode,
    Reference,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    pub max_steps: Option<u64>,
    pub timeout: Option<Duration>,
    pub max_memory: Option<u64>,
}

/// A window on a run for another thread.
#[derive(Debug, Default)]
pub(crate) struct Monitor {
    /// The step that the run has reached.
    pub time: AtomicI64,
    /// How many runs the choices of this case have made.
    pub runs: AtomicU64,
    /// How many pairs of a cell and a state the search that is under way has visited.
    pub visits: AtomicU64,
    /// Set it, and the run soon ends with an error that names that step.
    pub interrupt: Arc<AtomicBool>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub plan: PlanChoice,
    pub seed: u64,
    pub params: Vec<(ParamId, Value)>,
    /// 0 is all cores.
    pub threads: usize,
    pub limits: Limits,
    /// Values that take the place of a field's first ones.
    pub fields: Vec<(FieldId, Arc<Raster>)>,
    /// The side of the raster's cells, if there is a raster, or the error that reading it gives.
    pub pixel_size: Option<Result<f64>>,
    /// Each `assume` is tested where it stands, like a `require`.
    pub validates: bool,
    pub monitor: Option<Arc<Monitor>>,
    pub tuning: Tuning,
}
