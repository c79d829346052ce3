//! The cells of a `start` whose subject is one segment, or one position on an endless grid.

use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::bytecode::ScalarPass;
use crate::engine::context::{Failure, Try};
use crate::engine::halo;
use crate::engine::machine::Machine;
use crate::eval::arithmetic::gcd;
use crate::eval::reference::Cells;
use crate::grid::{Grid, Pos, as_size, minus, plus};
use crate::program::{Cover, NodeId, Rule};

/// Far beyond any pattern, and far below the position that stands for all blanks.
const FARTHEST: i64 = 1 << 40;

/// Spans in rising order, of which none touches the next.
fn merged(mut spans: Vec<[i64; 2]>) -> Vec<[i64; 2]> {
    spans.retain(|span| span[0] <= span[1]);
    spans.sort_unstable();
    spans.dedup_by(|next, last| {
        let touches = next[0] <= last[1] + 1;
        last[1] = if touches { last[1].max(next[1]) } else { last[1] };
        touches
    });
    spans
}

impl Machine<'_> {
    /// A finite coordinate, counted from 0. `None` leaves it to the subject to say what it means.
    fn coordinate(&self, node: NodeId, rule: &Rule) -> Result<Option<i64>> {
        let Some(value) = self.peek(node).filter(|value| !value.is_infinite()) else {
            return Ok(None);
        };
        if value.code().abs() <= FARTHEST {
            return Ok(Some(value.code() - self.world.program.origin));
        } else if !self.world.is_endless() {
            return Ok(None);
        }
        Err(Diagnostic::new(codes::TOO_LARGE, format!("the coordinate {value} is too far out"))
            .label(self.world.program.graph.span_within(node, rule.span), "here")
            .help(format!("positions on an endless grid are limited to ±{FARTHEST}")))
    }

    fn allow_cells(&self, count: u64, rule: &Rule) -> Result<()> {
        let bytes = count.saturating_mul(size_of::<Pos>() as u64);
        match count > u64::from(u32::MAX) {
            true => Err(self.world.guard.out_of_memory(bytes, "this `start`")),
            false => self.world.guard.allow(bytes, "this `start`"),
        }
        .map_err(|error| error.label(rule.span, "it covers too many cells"))
    }

    /// In reading order. `None` if the `start` covers the grid as it was read.
    pub(super) fn covered(&self, rule: &Rule) -> Result<Option<Vec<Pos>>> {
        let all = |nodes: &[NodeId]| {
            nodes
                .iter()
                .map(|&node| self.coordinate(node, rule))
                .collect::<Result<Option<Vec<i64>>>>()
        };
        match &rule.cover {
            None => Ok(None),
            Some(Cover::Segment(ends)) => {
                let Some(&[r0, c0, r1, c1]) = all(ends)?.as_deref() else { return Ok(None) };
                let (first, last) = ([0, r0, c0].min([0, r1, c1]), [0, r0, c0].max([0, r1, c1]));
                let (way, world) = (minus(last, first), &self.world);
                let steps = gcd(way[1].abs(), way[2].abs());
                if !world.is_endless() && as_size(steps) > world.grid.layout.cells() {
                    return Ok(None);
                }
                self.allow_cells(steps as u64, rule)?;
                let cells = (0..=steps).map(|nth| plus(first, way.map(|n| n / steps.max(1) * nth)));
                Ok(Some(cells.filter(|&cell| world.is_inside(cell)).collect()))
            }
            Some(Cover::Position(axes)) => {
                let mut spans = Vec::new();
                for axis in axes.iter() {
                    let Some(ends) = all(axis.as_flattened())? else { return Ok(None) };
                    spans.push(merged(ends.as_chunks().0.to_vec()));
                }
                let length = |axis: &Vec<[i64; 2]>| {
                    axis.iter().map(|span| span[0].abs_diff(span[1]) + 1).sum::<u64>()
                };
                let count = spans.iter().map(length).fold(1, u64::saturating_mul);
                self.allow_cells(count, rule)?;
                let along = |axis: usize| {
                    spans[axis].iter().filter(move |_| count > 0).flat_map(|span| span[0]..=span[1])
                };
                Ok(Some(
                    along(0)
                        .flat_map(|layer| {
                            along(1).flat_map(move |row| along(2).map(move |col| [layer, row, col]))
                        })
                        .collect(),
                ))
            }
        }
    }

    /// Applies a `start` to these cells. `scalar` is its own.
    pub(super) fn start_over(
        &mut self,
        rule: &Rule,
        scalar: &mut Option<ScalarPass>,
        cells: &[Pos],
    ) -> Result<()> {
        if self.world.is_endless() {
            let reach =
                if rule.movement().is_some() { halo::reach(&self.context()) } else { [0; 3] };
            let lacks =
                |grid: &Grid, cell: Pos| reach != [0; 3] || grid.layout.index(cell).is_none();
            self.world.rebuild(|grid| {
                cells.iter().try_for_each(|&cell| {
                    if lacks(grid, cell) {
                        grid.cover(minus(cell, reach), plus(cell, reach))
                    } else {
                        Ok(())
                    }
                })
            })?;
        }
        let rules = std::slice::from_ref(rule);
        let scalar = (!self.is_reference())
            .then(|| scalar.get_or_insert_with(|| ScalarPass::new(&self.context(), rules)));
        match scalar.map(|scalar| self.start_by_bytecode(scalar, cells)) {
            Some(Ok(())) => Ok(()),
            Some(Err(Failure::Limit(error))) => Err(error),
            _ => self.by_reference(rules, &[], Cells::Listed(cells)).map(drop),
        }
    }

    fn start_by_bytecode(&mut self, scalar: &mut ScalarPass, cells: &[Pos]) -> Try<()> {
        let context = self.context();
        scalar.begin();
        for cell in cells.iter().filter_map(|&pos| context.world.grid.layout.address(pos)) {
            context.world.spend(1)?;
            scalar.visit(&context, &cell)?;
        }
        scalar.resolve(&context)?;
        scalar.commit(&mut self.world).map(drop)
    }
}
