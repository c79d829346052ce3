//! Where paths from outside cells enter the grid.

use std::ops::ControlFlow;

use super::Searches;
use crate::engine::fast::Context;
use crate::engine::fast::links::Links;
use crate::grid::plus;
use crate::program::{NodeId, Paths, Uses};

/// Every cell one step from an outside source, open or not.
pub(super) fn plain_doors(
    context: &Context,
    paths: Paths,
    links: &Links,
    searches: &Searches,
) -> Option<Vec<(u32, i64)>> {
    let eval = context.eval;
    let with_costs = |doors: &[u32]| Some(doors.iter().map(|&door| (door, 0)).collect());
    if let Some(doors) = searches.doors.get() {
        return with_costs(doors);
    }
    let sources = eval.outside_sources(paths.from, eval.shape(paths.via).ok()?.extent()).ok()?;
    let steps = sources
        .iter()
        .flat_map(|&source| links.offsets.iter().map(move |&offset| plus(source, offset)));
    let mut doors: Vec<u32> =
        steps.filter_map(|cell| links.layout.index(cell)).map(|door| door as u32).collect();
    doors.sort_unstable();
    doors.dedup();
    if eval.node(paths.from).uses.intersects(Uses::VARS | Uses::CLOCK | Uses::OTHER_CELLS) {
        return with_costs(&doors);
    }
    with_costs(searches.doors.get_or_init(|| doors))
}

/// The steps from outside sources that pass their tests, made by the reference.
pub(super) fn tested_doors(
    context: &Context,
    paths: Paths,
    cost: Option<NodeId>,
) -> Option<Vec<(u32, i64)>> {
    let (eval, mut doors) = (context.eval, Vec::new());
    let shape = eval.shape(paths.via).ok()?;
    for source in eval.outside_sources(paths.from, shape.extent()).ok()? {
        let walked = eval.walk(&shape, source, &mut |place| {
            if let Some(door) = context.world.grid.layout.index(place.cell)
                && eval.holds(paths.through, place)?
            {
                doors.push((
                    door as u32,
                    cost.map_or(Ok(1), |cost| eval.value(cost, place).map(|cost| cost.bits()))?,
                ));
            }
            Ok(ControlFlow::Continue(()))
        });
        walked.ok()?;
    }
    doors.sort_unstable();
    doors.iter().all(|door| door.1 >= 0).then_some(doors)
}
