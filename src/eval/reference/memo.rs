//! Results that are worth keeping while what they read stays the same.

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::sync::Arc;

use super::missing::{Attempt, Halt, Missing, keepable};
use super::regions::Regions;
use super::search::Costs;
use crate::eval::Place;
use crate::eval::cache::Cache;
use crate::eval::shape::Shape;
use crate::eval::world::{Moment, World};
use crate::grid::Pos;
use crate::program::{NodeId, Program, RangeId, Uses, Value};

impl<K: Hash + Eq, V: Clone> Cache<K, Kept<V>> {
    pub fn attempt(
        &self,
        world: &World,
        key: K,
        uses: Uses,
        make: impl FnOnce() -> Attempt<V>,
    ) -> Attempt<V> {
        self.get(world, key, uses, || keepable(make()))?.map_err(Halt::Missing)
    }
}

/// That a result is missing is worth keeping too.
type Kept<V> = std::result::Result<V, Missing>;

/// A node's last value, with when and where it had that.
type Last = Option<(Moment, Place, Kept<Value>)>;

pub(crate) struct Memo {
    /// The last value of each node, so that a shared one is worked out once for a place.
    pub(super) last: RefCell<Vec<Last>>,
    pub(super) is_shared: Vec<bool>,
    /// Values of queries inside queries, which many neighbours ask for.
    pub(super) nested: Cache<(NodeId, Place), Kept<Value>>,
    pub(super) nesting: Cell<u32>,
    pub(super) shapes: Cache<RangeId, Arc<Shape>>,
    pub(super) regions: Cache<RangeId, Kept<Arc<Regions>>>,
    /// A query's value for a whole region, by the region's number.
    pub(super) per_region: Cache<(NodeId, usize), Kept<Value>>,
    /// The cells where a test holds.
    pub(super) cells: Cache<NodeId, Kept<Arc<Vec<Pos>>>>,
    pub(super) best: Cache<NodeId, Kept<Option<Pos>>>,
    /// By the index of a cell.
    pub(super) distances: Cache<NodeId, Kept<Arc<Vec<Value>>>>,
    pub(super) searches: Cache<NodeId, Kept<Arc<Costs>>>,
}

impl Memo {
    pub fn new(program: &Program) -> Memo {
        let graph = &program.graph;
        let mut readers = vec![0_u32; graph.len()];
        for (_, node) in graph.nodes() {
            node.op.operands().into_iter().for_each(|operand| readers[operand.index()] += 1);
        }
        program.lets.iter().for_each(|(_, node)| readers[node.index()] += 1);
        Memo {
            last: RefCell::new(vec![None; graph.len()]),
            is_shared: readers.into_iter().map(|readers| readers > 1).collect(),
            nested: Cache::default(),
            nesting: Cell::new(0),
            shapes: Cache::default(),
            regions: Cache::default(),
            per_region: Cache::default(),
            cells: Cache::default(),
            best: Cache::default(),
            distances: Cache::default(),
            searches: Cache::default(),
        }
    }
}
