//! What a caller may choose about a run.

use std::sync::Arc;
use std::time::Duration;

use super::{Grid, Value};
use crate::check::{declared, param_named};
use crate::diagnostic::{Result, usage};
use crate::engine::{self, FastPaths, Limits, Monitor, PlanChoice, Tuning};
use crate::grid::Raster;
use crate::memory;
use crate::program::{FieldId, ParamId, Program, Type, Value as Stored};

/// How to compute. Every plan gives the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Plan {
    /// Whichever suits the file and the grid.
    #[default]
    Auto,
    /// Visits only the cells near a change.
    Bfs,
    /// Visits the whole grid in each step, many cells at a time.
    Stepwise,
    /// One cell at a time, with no SIMD code and no kernel.
    Bytecode,
    /// The slow and plain one, which the others are tested against.
    Reference,
}

/// Params, the seed and the limits. Names and types are checked when a run starts.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    params: Vec<(String, Value)>,
    fields: Vec<(String, Grid)>,
    /// All that needs no looking up by name.
    fitted: engine::Options,
}

impl Options {
    /// The file's own params, seed 0, all cores, and no limit on steps or time.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a `param` another value.
    pub fn param(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.params.push((name.into(), value.into()));
        self
    }

    /// Gives a `field` its first values. They must have the size of the run's grid.
    pub fn field(mut self, name: &str, values: Grid) -> Self {
        self.fields.push((name.into(), values));
        self
    }

    /// Seeds the draws. One seed gives the same run on every machine.
    pub fn seed(mut self, seed: u64) -> Self {
        self.fitted.seed = seed;
        self
    }

    /// Chooses the plan.
    pub fn plan(mut self, plan: Plan) -> Self {
        self.fitted.plan = match plan {
            Plan::Auto => PlanChoice::Auto,
            Plan::Bfs => PlanChoice::Bfs,
            Plan::Stepwise => PlanChoice::Stepwise,
            Plan::Bytecode => PlanChoice::Bytecode,
            Plan::Reference => PlanChoice::Reference,
        };
        self
    }

    /// Uses at most so many threads, where 0 is all cores. It never changes the result.
    pub fn threads(mut self, threads: usize) -> Self {
        self.fitted.threads = threads;
        self
    }

    /// Fails a case that takes more steps.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.fitted.limits.max_steps = Some(steps);
        self
    }

    /// Fails once this time has passed since the input was opened, pauses between steps included.
    ///
    /// Only this option reads the clock, so leave it out on a target that has none, such as
    /// `wasm32-unknown-unknown`.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.fitted.limits.timeout = Some(timeout);
        self
    }

    /// Fails a run that needs more bytes. On Linux the default is 75% of what the process may use.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.fitted.limits.max_memory = Some(bytes);
        self
    }

    pub(super) fn fitted_to(&self, program: &Program) -> Result<engine::Options> {
        let param = |(name, value): &(String, Value)| {
            let param = param_named(program, name)?;
            match (value.stored()?, program.params[param.index()].ty) {
                ((stored, given), wanted) if given == wanted => Ok((param, stored)),
                ((stored, Type::Int), Type::Float) => Ok((param, Stored::Float(stored.float()))),
                (_, wanted) => {
                    let message = format!("`{name}` is {}, not {value:?}", wanted.described());
                    Err(usage(message, "give a value like its default"))
                }
            }
        };
        let field = |(name, grid): &(String, Grid)| {
            let index = declared("field", name, program.fields.iter().map(|field| &*field.name))?;
            Ok((FieldId::new(index), Arc::new(grid.file.field_values(&program.fields[index])?)))
        };
        let mut fitted = self.fitted.clone();
        fitted.params.extend(self.params.iter().map(param).collect::<Result<Vec<_>>>()?);
        fitted.fields.extend(self.fields.iter().map(field).collect::<Result<Vec<_>>>()?);
        fitted.limits = Limits { max_memory: Some(self.max_bytes()), ..fitted.limits };
        Ok(fitted)
    }
}

/// For the command. It reads values by the types in the rule file, so it gives them by id.
impl Options {
    /// Of two values for one param, the later wins.
    pub(crate) fn set_params(&mut self, values: impl IntoIterator<Item = (ParamId, Stored)>) {
        self.fitted.params.extend(values);
    }

    pub(crate) fn set_field(&mut self, field: FieldId, values: Raster) {
        self.fitted.fields.push((field, Arc::new(values)));
    }

    /// The side of the raster's cells, if there is a raster, or the error that reading it gives.
    pub(crate) fn set_pixel_size(&mut self, size: Option<Result<f64>>) {
        self.fitted.pixel_size = size;
    }

    pub(crate) fn set_monitor(&mut self, monitor: Arc<Monitor>) {
        self.fitted.monitor = Some(monitor);
    }

    pub(crate) fn without(mut self, paths: FastPaths) -> Self {
        self.fitted.tuning = Tuning { fast_paths: !paths, ..self.fitted.tuning };
        self
    }

    /// Tests each `assume`.
    pub(crate) fn validating(mut self) -> Self {
        self.fitted.validates = true;
        self
    }

    pub(crate) fn given_seed(&self) -> u64 {
        self.fitted.seed
    }

    /// How many threads a run may use.
    pub(crate) fn thread_count(&self) -> usize {
        engine::thread_count(self.fitted.threads)
    }

    /// The limit on memory: the one given, or else the default.
    pub(crate) fn max_bytes(&self) -> u64 {
        self.fitted.limits.max_memory.or_else(memory::default_limit).unwrap_or(u64::MAX)
    }
}
