//! The instructions for `for`, and for cells that are singled out.

use super::instruction::{CellReg, Reg, SourceReg};
use super::vm::{Site, Values};
use crate::engine::context::{Context, Failure, Try};
use crate::eval::is_far;
use crate::eval::locals::Enumerator;
use crate::grid::Address;
use crate::program::{LocalId, NodeId, Op, Value};

/// Each writes its first register. Those that may find a value missing go to the jump with that
/// [`Gap`](super::Gap)'s number in a table.
#[derive(Clone, Copy, Debug)]
pub(super) enum Each {
    /// Evaluates the source of a query's nth clause. A value may be missing.
    Begin(SourceReg, NodeId, u32),
    /// Binds the next value, in the world as well, where other routines read it. It jumps at the end.
    Next(Reg, SourceReg),
    /// Binds the local that a node reads.
    Bind(NodeId, Reg),
    Local(Reg, LocalId),
    Marked(Reg, CellReg, LocalId),
    /// Offers a number to the next `Pick`.
    Offer(SourceReg, Reg),
    /// One of those, by the draw of this site. It jumps if there is none.
    Pick(Reg, SourceReg, CellReg, u32),
    /// See [`Context::single_out`]. A value may be missing.
    Ask(Reg, NodeId, CellReg),
    /// The cell with this index. It jumps for 0, which gives a cell that is not stored.
    CellAt(CellReg, Reg),
}

#[derive(Clone, Default)]
pub(super) struct SourceState {
    pub values: Enumerator,
    offered: Vec<i64>,
}

impl Each {
    /// If it jumps, this says how far past its target.
    #[inline(never)]
    pub fn run(
        self,
        context: &Context,
        values: &mut Values,
        sites: &mut [Site],
        sources: &mut [SourceState],
    ) -> Try<Option<usize>> {
        let (world, numbers) = (context.world, &mut values.numbers);
        let gap = |result: Try<()>| match result {
            Err(Failure::Missing(gap)) => Ok(Some(gap as usize)),
            other => other.map(|()| None),
        };
        let jumps = match self {
            Each::Begin(source, node, nth) => {
                let (Op::For(query), state) = (&context.node(node).op, &mut sources[source.at()])
                else {
                    return Err(Failure::Error);
                };
                state.offered.clear();
                return gap(state.values.begin(&query.clauses[nth as usize], context));
            }
            Each::Next(..) => unreachable!("the machine's loop takes this"),
            Each::Bind(node, from) => {
                let (&Op::Local(local), ty) = (&context.node(node).op, context.node(node).ty)
                else {
                    return Err(Failure::Error);
                };
                world.bind_local(local, Value::from_bits(numbers[from.at()], ty));
                false
            }
            Each::Local(to, local) => {
                values.put(to, &world.local(local));
                false
            }
            Each::Marked(to, cell, local) => {
                values.put(to, world.marks(local).at(sites[cell.at()].at.pos));
                false
            }
            Each::Offer(source, number) => {
                let offered = &mut sources[source.at()].offered;
                if offered.len() == offered.capacity() {
                    world.guard.allow(16 * offered.len() as u64, "this `pick`")?;
                }
                offered.push(numbers[number.at()]);
                false
            }
            Each::Pick(to, source, cell, site) => {
                let (offered, cell) = (&sources[source.at()].offered, sites[cell.at()].at.pos);
                let Some(last) = offered.len().checked_sub(1) else { return Ok(Some(0)) };
                if is_far(cell) {
                    return Err(Failure::Error);
                }
                numbers[to.at()] =
                    offered[((world.draw(site, cell) * offered.len() as f64) as usize).min(last)];
                false
            }
            Each::Ask(to, node, cell) => {
                return gap(context
                    .single_out(node, sites[cell.at()].at)
                    .map(|bits| numbers[to.at()] = bits));
            }
            Each::CellAt(to, index) => {
                let index = numbers[index.at()] as usize;
                sites[to.at()] = Site::at(if index == 0 {
                    Address::default()
                } else {
                    world.grid.layout.address_at(index)
                });
                index == 0
            }
        };
        Ok(jumps.then_some(0))
    }
}
