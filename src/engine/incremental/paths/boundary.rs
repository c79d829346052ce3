//! Where paths from outside cells enter the grid.

use super::Searches;
use crate::engine::context::Context;
use crate::engine::incremental::links::Links;
use crate::grid::{Address, plus};
use crate::program::{NodeId, Paths, Uses, Value};

/// Every cell one step from an outside source, open or not.
pub(super) fn boundary_entries(
    context: &Context,
    paths: Paths,
    links: &Links,
    searches: &Searches,
) -> Option<Vec<(u32, i64)>> {
    let with_costs = |entries: &[u32]| Some(entries.iter().map(|&entry| (entry, 0)).collect());
    if let Some(entries) = searches.entries.get() {
        return with_costs(entries);
    }
    let sources = context.outside_sources(paths).ok()?;
    let steps = sources
        .iter()
        .flat_map(|&source| links.offsets.iter().map(move |&offset| plus(source, offset)));
    let mut entries: Vec<u32> =
        steps.filter_map(|cell| links.layout.index(cell)).map(|entry| entry as u32).collect();
    entries.sort_unstable();
    entries.dedup();
    if context
        .node(paths.from)
        .uses
        .intersects(Uses::VARS | Uses::LOCALS | Uses::CLOCK | Uses::OTHER_CELLS)
    {
        return with_costs(&entries);
    }
    with_costs(searches.entries.get_or_init(|| entries))
}

/// The steps from outside sources that pass their tests, made by bytecode.
pub(super) fn tested_boundary_entries(
    context: &Context,
    paths: Paths,
    cost: Option<NodeId>,
) -> Option<Vec<(u32, i64)>> {
    let (sources, mut entries) = (context.outside_sources(paths).ok()?, Vec::new());
    if !sources.is_empty() {
        let mut steps = context.steps(paths, cost);
        let mut note = |entry: usize, cost: Value| {
            entries.push((entry as u32, cost.bits()));
            Ok(())
        };
        sources
            .into_iter()
            .try_for_each(|source| steps(Address::unstored(source), &mut note))
            .ok()?;
    }
    entries.sort_unstable();
    Some(entries)
}
