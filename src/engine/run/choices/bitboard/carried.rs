//! The `carried` fields of a grid whose rules move cells and write no field.
//!
//! The values that cells carry are then only shuffled. So their few combinations are numbered, and
//! a cell's number is kept in bit slices, which each move swaps.

use crate::eval::World;
use crate::grid::{Grid, plane_of};
use crate::program::{FieldId, NodeId, Op};

const MOST_COMBINATIONS: usize = 64;

#[derive(Default)]
pub(super) struct Carried {
    pub planes: Vec<usize>,
    /// By number: a value for each of those planes.
    combinations: Vec<Vec<i64>>,
    /// Each cell's number at first, in reading order.
    pub numbers: Vec<usize>,
    /// By node: whether it reads such a field.
    readers: Vec<bool>,
}

impl Carried {
    pub fn new(world: &World) -> Option<Carried> {
        let (program, graph, mut carried) =
            (world.program, &world.program.graph, Carried::default());
        if program.rules().chain(program.starts()).all(|rule| rule.movement().is_none()) {
            return Some(carried);
        }
        let fields = (0..program.fields.len()).filter(|&field| program.fields[field].carried);
        carried.planes = fields.map(FieldId::new).map(plane_of).collect();
        for (index, _) in world.cells() {
            let values: Vec<i64> = carried
                .planes
                .iter()
                .map(|&plane| world.grid.planes[plane].cells.bits(index))
                .collect();
            let known = carried.combinations.iter().position(|known| *known == values);
            carried.numbers.push(known.unwrap_or(carried.combinations.len()));
            carried.combinations.extend(known.is_none().then_some(values));
            (carried.combinations.len() <= MOST_COMBINATIONS).then_some(())?;
        }
        for (_, node) in graph.nodes() {
            let in_range = node.op.range().map(|range| graph.nodes_in(range)).unwrap_or_default();
            let is_own =
                matches!(node.op, Op::Field(field) if program.fields[field.index()].carried);
            let reads = is_own
                || node
                    .op
                    .operands()
                    .into_iter()
                    .chain(in_range)
                    .any(|part| carried.readers[part.index()]);
            carried.readers.push(reads);
        }
        Some(carried)
    }

    pub fn combinations(&self) -> usize {
        self.combinations.len()
    }

    /// How many bits a number has.
    pub fn slices(&self) -> usize {
        self.combinations.len().next_power_of_two().ilog2() as usize
    }

    /// Whether a move may change a node's value through what it carries.
    pub fn bears_on(&self, node: NodeId) -> bool {
        self.combinations.len() > 1 && self.readers[node.index()]
    }

    /// Gives a cell the values with this number.
    pub fn put(&self, grid: &mut Grid, index: usize, number: usize) {
        for (&plane, &bits) in self.planes.iter().zip(&self.combinations[number]) {
            grid.planes[plane].set_bits(index, bits);
        }
    }
}
