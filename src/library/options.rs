//! What a caller may choose about a run.

use std::sync::Arc;
use std::time::Duration;

use super::{Grid, Value};
use crate::check::{declared, param_named};
use crate::diagnostic::{Result, usage};
use crate::engine::{self, Limits, PlanChoice};
use crate::memory;
use crate::program::{FieldId, Program, Type, Value as Stored};

/// How to compute. Every plan gives the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    seed: u64,
    plan: Plan,
    threads: usize,
    limits: Limits,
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
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Chooses the plan.
    pub fn plan(self, plan: Plan) -> Self {
        Self { plan, ..self }
    }

    /// Uses at most so many threads, where 0 is all cores. It never changes the result.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Fails a case that takes more steps.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.limits.max_steps = Some(steps);
        self
    }

    /// Fails once this time has passed since the input was opened, pauses between steps included.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.limits.timeout = Some(timeout);
        self
    }

    /// Fails a run that needs more bytes. On Linux the default is 75% of what the process may use.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.limits.max_memory = Some(bytes);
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
        let max_memory = self.limits.max_memory.or_else(memory::default_limit);
        Ok(engine::Options {
            plan: match self.plan {
                Plan::Auto => PlanChoice::Auto,
                Plan::Bfs => PlanChoice::Bfs,
                Plan::Stepwise => PlanChoice::Stepwise,
                Plan::Bytecode => PlanChoice::Bytecode,
                Plan::Reference => PlanChoice::Reference,
            },
            seed: self.seed,
            params: self.params.iter().map(param).collect::<Result<_>>()?,
            fields: self.fields.iter().map(field).collect::<Result<_>>()?,
            threads: self.threads,
            limits: Limits { max_memory, ..self.limits },
            ..engine::Options::default()
        })
    }
}
