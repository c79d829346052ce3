//! The one interface through which bytecode, SIMD code and the incremental caches read the world
//! and call each other.

use std::cell::RefCell;
use std::sync::Arc;

use super::bytecode::{Functions, Gap};
use super::code_cache::CodeCache;
use super::incremental::Incremental;
use super::search::Searches;
use crate::diagnostic::{Class, Diagnostic, Span};
use crate::eval::World;
use crate::eval::arithmetic::Fault;
use crate::eval::cache::Cache;
use crate::eval::shape::{Resolver, Shape};
use crate::grid::Pos;
use crate::plan::{Declined, Executor, Plan};
use crate::program::{Node, NodeId, Program, RangeId};

/// Only so many are worth showing.
const MOST_DECLINED: usize = 32;

/// Why evaluating gave no value.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A run error, which the reference will word.
    Error,
    Missing(Gap),
    /// A limit was reached, or the run was interrupted.
    Limit(Box<Diagnostic>),
}

pub(crate) type Try<T> = Result<T, Failure>;

impl From<Fault> for Failure {
    #[inline]
    fn from(_: Fault) -> Failure {
        Failure::Error
    }
}

impl From<Box<Diagnostic>> for Failure {
    #[cold]
    fn from(error: Box<Diagnostic>) -> Failure {
        if error.code.class == Class::Limit { Failure::Limit(error) } else { Failure::Error }
    }
}

/// All that is worked out from the state of one run. A copy of the run starts with none of it, but
/// for the compiled code.
pub(crate) struct Caches {
    pub code: Arc<CodeCache>,
    pub functions: Functions,
    pub incremental: Incremental,
    pub searches: Searches,
    shapes: Cache<RangeId, Arc<Shape>>,
    pub declined: RefCell<Vec<(Executor, Declined)>>,
}

impl Caches {
    pub fn new(program: &Program, code: Arc<CodeCache>) -> Caches {
        Caches {
            code,
            functions: Functions::new(program),
            incremental: Incremental::default(),
            searches: Searches::default(),
            shapes: Cache::default(),
            declined: RefCell::default(),
        }
    }

    /// Notes, for `--stats`, that an executor would not take a part of the file.
    pub fn decline(&self, executor: Executor, reason: &'static str, span: Span) {
        let (mut all, new) = (self.declined.borrow_mut(), (executor, Declined { reason, span }));
        if all.len() < MOST_DECLINED && !all.contains(&new) {
            all.push(new);
        }
    }

    #[inline(always)]
    pub fn on<'a>(&'a self, world: &'a World<'a>) -> Context<'a> {
        Context { world, caches: self }
    }
}

/// A world that stands still, with its caches.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub world: &'a World<'a>,
    pub caches: &'a Caches,
}

impl<'a> Context<'a> {
    #[inline]
    pub fn node(&self, id: NodeId) -> &'a Node {
        &self.world.program.graph[id]
    }

    pub fn plan(&self) -> &'a Plan {
        self.caches.code.plan(self.world.program)
    }

    #[inline]
    pub fn integer(&self, id: NodeId) -> Try<i64> {
        Ok(self.whole(id)?.code())
    }

    pub fn position(&self, [layer, row, col]: [NodeId; 3]) -> Try<Pos> {
        Ok([self.integer(layer)?, self.integer(row)?, self.integer(col)?])
    }

    pub fn shape(&self, id: RangeId) -> Try<Arc<Shape>> {
        let resolver = Resolver {
            world: self.world,
            statement: Span::default(),
            constant: &|node| self.whole(node),
            inner: &|range| self.shape(range),
        };
        resolver.shape(id, &self.caches.shapes)
    }
}
