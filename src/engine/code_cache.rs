//! All that is compiled from a file, kept apart from the state of any run. Cases, the runs of a
//! sweep and copies of a run share one, on any threads.
//!
//! The plan and the bytecode depend on the file alone. SIMD code and the kernels' tables are
//! specialised for constants and a layout, and are kept with those [`Assumptions`].

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::bfs::Design;
use super::bytecode::{Analysis, Entry, Routine};
use super::context::Context;
use super::incremental::{Compiled, Purpose};
use super::stepwise::SlicedTables;
use crate::eval::{FastPaths, World};
use crate::plan::Plan;
use crate::program::{FieldId, NodeId, Op, Program, Value};

/// Past this, the oldest variant of some code is dropped.
const MOST_VARIANTS: usize = 16;

/// It must only ever be used with one program.
#[derive(Default)]
pub(crate) struct CodeCache {
    plan: OnceLock<Plan>,
    analysis: OnceLock<Analysis>,
    /// By whether they test for missing values.
    routines: Mutex<FxHashMap<(Entry, bool), Arc<Routine>>>,
    pub(super) simd: Variants<Purpose, Compiled>,
    /// Both by the first phase; the automaton's also by whether it tests the stops.
    pub(super) automata: Variants<(usize, bool), Design>,
    pub(super) sliced: Variants<usize, SlicedTables>,
}

impl CodeCache {
    pub fn plan(&self, program: &Program) -> &Plan {
        self.plan.get_or_init(|| Plan::new(program))
    }

    pub(super) fn analysis(&self, program: &Program) -> &Analysis {
        self.analysis.get_or_init(|| Analysis::new(&program.graph))
    }

    pub(super) fn routine(
        &self,
        key: (Entry, bool),
        make: impl FnOnce() -> Routine,
    ) -> Arc<Routine> {
        let mut routines = self.routines.lock().unwrap_or_else(PoisonError::into_inner);
        routines.entry(key).or_insert_with(|| Arc::new(make())).clone()
    }
}

/// What specialised code takes for granted of a run.
pub(super) struct Assumptions {
    constants: Vec<(NodeId, Option<Value>)>,
    /// `None` if the code reads no other cell.
    geometry: Option<Geometry>,
    /// The fields that have missing values, and those that were given their values.
    fields: [Vec<FieldId>; 2],
    fast_paths: FastPaths,
}

/// The grid's size, and its slabs' size and halo.
type Geometry = [[usize; 3]; 3];

fn geometry(world: &World) -> Geometry {
    [world.grid.size, world.grid.layout.slab, world.grid.layout.halo]
}

fn masked(world: &World) -> Vec<FieldId> {
    let fields = (0..world.program.fields.len()).map(FieldId::new);
    fields.filter(|&field| world.grid.mask_of(field).is_some()).collect()
}

impl Assumptions {
    /// For code that is made from these nodes, and folds the leaves that are `is_folded`.
    pub fn new(
        context: &Context,
        nodes: impl IntoIterator<Item = NodeId>,
        is_folded: impl Fn(NodeId) -> bool,
        needs_geometry: bool,
    ) -> Assumptions {
        let (world, graph) = (context.world, &context.world.program.graph);
        let may_differ = |&id: &NodeId| {
            graph[id].depth == 1 && !matches!(graph[id].op, Op::Literal(_)) && is_folded(id)
        };
        let leaves = graph.below(nodes).into_iter().filter(may_differ);
        Assumptions {
            constants: leaves.map(|id| (id, context.whole(id).ok())).collect(),
            geometry: needs_geometry.then(|| geometry(world)),
            fields: [masked(world), world.given_fields.clone()],
            fast_paths: world.tuning.fast_paths,
        }
    }

    /// All but those of the geometry.
    fn hold(&self, context: &Context) -> bool {
        let world = context.world;
        self.fast_paths == world.tuning.fast_paths
            && (self.fields[0] == masked(world) && self.fields[1] == world.given_fields)
            && self.constants.iter().all(|(id, value)| context.whole(*id).ok() == *value)
    }
}

type Variant<V> = Arc<(Assumptions, Arc<V>)>;

/// For each key, the code that has been made under various assumptions.
pub(super) struct Variants<K, V>(Mutex<FxHashMap<K, Vec<Variant<V>>>>);

impl<K, V> Default for Variants<K, V> {
    fn default() -> Self {
        Variants(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Variants<K, V> {
    /// Those whose assumptions hold, the newest first.
    pub fn fitting(&self, context: &Context, key: &K) -> impl Iterator<Item = Arc<V>> {
        self.fitting_where(context, key, |assumed| assumed == geometry(context.world))
    }

    /// The same for any size of grid, if both it and this one are so much wider than their one halo
    /// that neither has cut a range short.
    pub fn fitting_but_for_size(&self, context: &Context, key: &K) -> impl Iterator<Item = Arc<V>> {
        let (own, is_flat) = (geometry(context.world), !context.world.program.is_3d);
        let is_roomy = move |[size, _, halo]: Geometry| {
            (usize::from(is_flat)..3).all(|axis| size[axis] > 2 * halo[axis] + 1)
        };
        self.fitting_where(context, key, move |other| {
            other[2] == own[2] && is_roomy(own) && is_roomy(other)
        })
    }

    fn fitting_where(
        &self,
        context: &Context,
        key: &K,
        suits: impl Fn(Geometry) -> bool,
    ) -> impl Iterator<Item = Arc<V>> {
        // They are copied out, since testing one may compile something else.
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned();
        let all = all.filter(|_| context.world.tuning.allows(FastPaths::SHARED_CODE));
        let fits = move |variant: &Variant<V>| {
            variant.0.geometry.is_none_or(&suits) && variant.0.hold(context)
        };
        all.unwrap_or_default().into_iter().rev().filter(fits).map(|variant| variant.1.clone())
    }

    pub fn add(&self, key: K, assumptions: Assumptions, code: Arc<V>) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let variants = all.entry(key).or_default();
        if variants.len() == MOST_VARIANTS {
            variants.remove(0);
        }
        variants.push(Arc::new((assumptions, code)));
    }
}
