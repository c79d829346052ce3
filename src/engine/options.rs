//! How a run is to be made. Only the seed, the params and the fields can change its result.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::Duration;

use fearless_simd::Level;

use crate::diagnostic::Result;
use crate::grid::Raster;
use crate::program::{FieldId, ParamId, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PlanChoice {
    #[default]
    Auto,
    Bfs,
    Stepwise,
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
    /// Set it, and the run soon ends with an error that names that step.
    pub interrupt: Arc<AtomicBool>,
}

bitflags::bitflags! {
    /// The shortcuts that a run may take. Tests switch them off one by one.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct FastPaths: u16 {
        const SKIP_STEPS = 1;
        const SKIP_CELLS = 1 << 1;
        const PUSH_TABLE = 1 << 2;
        const BIT_SLICES = 1 << 3;
        const RUNNING_SUMS = 1 << 4;
        const RAY_SWEEPS = 1 << 5;
        const REGIONS = 1 << 6;
        const PATHS = 1 << 7;
        const INCREMENTAL = 1 << 8;
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    pub fast_paths: FastPaths,
    /// Takes each fast path even where the job is too small to repay it, so that tests reach it.
    pub eager: bool,
    pub level: Level,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning { fast_paths: FastPaths::all(), eager: false, level: Level::new() }
    }
}

impl Tuning {
    pub fn allows(&self, path: FastPaths) -> bool {
        self.fast_paths.contains(path)
    }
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
    pub monitor: Option<Arc<Monitor>>,
    pub tuning: Tuning,
}
