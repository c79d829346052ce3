//! Queries on regions, worked out once for each region.

use std::cell::Ref;

use super::Regions;
use super::components::Components;
use crate::engine::FastPaths;
use crate::engine::context::Context;
use crate::engine::incremental::cached::Cached;
use crate::engine::incremental::formula::CellTerm;
use crate::engine::simd::Term;
use crate::eval::arithmetic;
use crate::eval::fold::{Accumulator, Adding, identity};
use crate::grid::{
    BLOCK, Bounds, CellSet, Cursor, Lane, Plane, Width, extremes, ones, vectorized, with_cells,
};
use crate::program::{Fold, INF, NodeId, Op, RangeId, Type, Uses, Value};

/// It is no integer, and as a float it is `-0.0`, which no value is.
const NO_VALUE: i64 = i64::MIN;

enum Query {
    First,
    Label,
    /// A `count`, an `any` or an `all`.
    Tally(Term),
    Numbers(Term),
}

/// By a region's number.
#[derive(Default)]
pub(crate) struct Answers {
    /// Its first cell, its label, or how many of its cells pass a test (for `all`, fail it).
    counts: Vec<u32>,
    /// The bits of its value, or [`NO_VALUE`].
    values: Vec<i64>,
    cursors: [Cursor; 2],
    merges_seen: usize,
}

/// A query with all that is needed to read its answers.
struct Asked<'a> {
    query: Query,
    range: RangeId,
    ty: Type,
    regions: Ref<'a, Cached<Regions>>,
    answers: Ref<'a, Cached<Answers>>,
}

impl Asked<'_> {
    /// The answer for a region, or for a cell that is in none. `first` is false here.
    fn answer(&self, region: Option<usize>) -> Option<Value> {
        let count = || region.map_or(0, |region| self.answers.counts[region]);
        Some(match (&self.query, region) {
            (Query::First, _) => Value::Truth(false),
            (Query::Tally(Term { fold: Fold::Any, .. }), _) => Value::Truth(count() > 0),
            (Query::Tally(Term { fold: Fold::All, .. }), _) => Value::Truth(count() == 0),
            (Query::Label | Query::Tally(_), _) => Value::Int(count().into()),
            (Query::Numbers(_), Some(region)) => Value::from_bits(
                Some(self.answers.values[region]).filter(|&bits| bits != NO_VALUE)?,
                self.ty,
            ),
            (Query::Numbers(term), None) => {
                Some(identity(term.fold, self.ty)).filter(|_| term.fold != Fold::Mean)?
            }
        })
    }
}

impl<'a> Context<'a> {
    fn ask(&self, id: NodeId) -> Option<Asked<'a>> {
        let (graph, node) = (&self.world.program.graph, self.node(id));
        let (query, range) = match node.op {
            Op::First(range) => (Query::First, range),
            Op::Label(range) => (Query::Label, range),
            Op::Around { fold, term: value, range } => {
                let (range, filters) = graph.region_in(range)?;
                let term = Term { fold, value, filters };
                if CellTerm::Term(term.clone()).uses(self.world.program).contains(Uses::OWNER) {
                    return None;
                }
                (
                    if graph[value].ty == Type::Truth {
                        Query::Tally(term)
                    } else {
                        Query::Numbers(term)
                    },
                    range,
                )
            }
            _ => return None,
        };
        let regions = self.regions(range)?;
        let answers =
            self.caches.incremental.answers.current(self.world, &id, node.uses, |answers| {
                let components = regions.components(self, range)?;
                match &query {
                    Query::First | Query::Label => {
                        answers.find_firsts(&regions, components, matches!(query, Query::Label))
                    }
                    Query::Tally(term) => answers.tally(self, &regions, components, term)?,
                    Query::Numbers(term) => {
                        answers.combine(self, &regions, components, term, graph.region(range)?.0)?
                    }
                }
                Some(CellSet::Everywhere)
            })?;
        Some(Asked { query, range, ty: node.ty, regions, answers })
    }

    pub(crate) fn region_query_at(&self, id: NodeId, cell: usize) -> Option<Value> {
        let asked = self.ask(id)?;
        let components = asked.regions.components(self, asked.range)?;
        let region = asked.regions.members.has(cell).then(|| components.region(cell));
        match (&asked.query, region) {
            (Query::First, Some(region)) => {
                Some(Value::Truth(asked.answers.counts[region] as usize == cell))
            }
            _ => asked.answer(region),
        }
    }

    /// A `mean` over no cells is `inf` here, which makes a fallback lane.
    pub(crate) fn region_query_plane(&self, id: NodeId) -> Option<Plane> {
        let asked = self.ask(id)?;
        let components = asked.regions.components(self, asked.range)?;
        let is_mean = matches!(asked.query, Query::Numbers(Term { fold: Fold::Mean, .. }));
        let answer = |region: Option<usize>| {
            asked.answer(region).or(is_mean.then(|| Value::from_code(INF, Type::Float)))
        };
        let regions = || (0..components.sets()).filter(|&region| components.is_root(region));
        let (blank, counts) = (answer(None)?, asked.answers.counts.iter());
        let mut bits: Vec<i64> = match &asked.query {
            Query::Label | Query::Tally(Term { fold: Fold::Count, .. }) => {
                counts.map(|&count| count.into()).collect()
            }
            Query::Numbers(_) if !asked.answers.values.contains(&NO_VALUE) => {
                asked.answers.values.clone()
            }
            _ => {
                let of = |region| {
                    if components.is_root(region) {
                        answer(Some(region))
                    } else {
                        Some(blank.clone())
                    }
                };
                (0..components.sets())
                    .map(|region| Some(of(region)?.bits()))
                    .collect::<Option<_>>()?
            }
        };
        bits.push(blank.bits());
        let bounds = match asked.ty {
            Type::Float if bits.iter().any(|&bits| f64::from_bits(bits as u64).is_infinite()) => {
                Bounds::ANY
            }
            Type::Float => Bounds::TRUTH,
            _ => extremes(self.world.tuning.level, &bits)
                .map(|(low, high)| Bounds::new(low, high))?
                .hull(Bounds::TRUTH),
        };
        self.has_room(if asked.ty == Type::Float {
            8
        } else {
            bounds.hull(Bounds::of(&blank)).width().bytes()
        })?;
        let mut plane = Plane::filled(blank, self.world.grid.layout.len());
        plane.admit(bounds);
        if matches!(asked.query, Query::First) {
            regions().for_each(|region| {
                plane.set(asked.answers.counts[region] as usize, &Value::Truth(true))
            });
        } else {
            with_cells!(&mut plane.cells, cells => components.each_block(&asked.regions.members, |block, regions| {
                for (cell, &region) in cells[block * BLOCK..][..BLOCK].iter_mut().zip(regions) {
                    *cell = Lane::from_bits(bits[region as usize]);
                }
            }));
        }
        Some(plane)
    }

    /// The `min` or `max` over the grid of a query on regions, which needs a look at each region only.
    pub(crate) fn extreme_of_regions(&self, term: &Term) -> Option<Value> {
        let graph = &self.world.program.graph;
        let member = graph.region(graph.region_in(graph[term.value].op.range()?)?.0)?.0;
        if !matches!(graph[term.value].op, Op::Around { .. })
            || term.filters.iter().any(|&filter| filter != member)
        {
            return None;
        }
        let asked = self.ask(term.value)?;
        let components = asked.regions.components(self, asked.range)?;
        let takes_in_others = term.filters.is_empty()
            && self.bitmap(&CellTerm::of(member))?.count < self.world.grid.layout.cells();
        let mut regions = (0..components.sets()).filter(|&region| components.is_root(region));
        // Of counts, only the extreme one has to become a value.
        let count = |&region: &usize| asked.answers.counts[region];
        let extreme = match asked.query {
            Query::Tally(_) if term.fold == Fold::Min => regions.by_ref().min_by_key(count),
            Query::Tally(_) => regions.by_ref().max_by_key(count),
            _ => None,
        };
        regions.chain(extreme).map(Some).chain(takes_in_others.then_some(None)).try_fold(
            identity(term.fold, asked.ty),
            |extreme, region| {
                let value = asked.answer(region)?;
                Some(if arithmetic::compare(&value, &extreme).is_lt() == (term.fold == Fold::Min) {
                    value
                } else {
                    extreme
                })
            },
        )
    }
}

impl Answers {
    fn find_firsts(&mut self, regions: &Regions, components: &Components, as_labels: bool) {
        let mut found = 0;
        self.counts = vec![0; components.sets()];
        components.each_piece(&regions.members, |block, piece, region| {
            if self.counts[region] == 0 {
                found += 1;
                self.counts[region] =
                    if as_labels { found } else { (block * BLOCK) as u32 + piece.trailing_zeros() };
            }
        });
    }

    fn tally(
        &mut self,
        context: &Context,
        regions: &Cached<Regions>,
        components: &Components,
        term: &Term,
    ) -> Option<()> {
        let is_all = term.fold == Fold::All;
        let test = context.bitmap(&CellTerm::Term(Term {
            fold: if is_all { Fold::All } else { Fold::Any },
            ..term.clone()
        }))?;
        let is_same_test = test.changes(&mut self.cursors[0]).next().is_none();
        let may_follow = is_same_test && context.world.tuning.allows(FastPaths::INCREMENTAL);
        let counts = &mut self.counts;
        if let Some(added) = regions.changed_cells(&mut self.cursors[1]).filter(|_| may_follow) {
            counts.resize(components.sets(), 0);
            for &(kept, gone) in &components.merges[self.merges_seen..] {
                counts[kept as usize] += counts[gone as usize];
            }
            added
                .iter()
                .map(|&cell| cell as usize)
                .filter(|&cell| test.bits.has(cell) != is_all)
                .for_each(|cell| counts[components.region(cell)] += 1);
        } else {
            *counts = vec![0; components.sets()];
            let (passes, turned) = (&test.bits.0[..], if is_all { u64::MAX } else { 0 });
            let counts = &mut counts[..];
            vectorized(
                context.world.tuning.level,
                #[inline(always)]
                || {
                    components.each_piece(
                        &regions.members,
                        #[inline(always)]
                        |block, piece, region| {
                            counts[region] += (piece & (passes[block] ^ turned)).count_ones()
                        },
                    );
                },
            );
        }
        self.merges_seen = components.merges.len();
        Some(())
    }

    /// Sorts the cells by region, and then combines each region's as the reference does.
    fn combine(
        &mut self,
        context: &Context,
        regions: &Regions,
        components: &Components,
        term: &Term,
        member: NodeId,
    ) -> Option<()> {
        let (ty, filters) = (context.node(term.value).ty, [&[member], &term.filters[..]].concat());
        let (last, earlier) = filters.split_last()?;
        let passes = context.bitmap(&CellTerm::all(earlier, *last))?;
        let values =
            context.view(&CellTerm::Term(Term { filters, ..*term }), identity(term.fold, ty))?;
        context.has_room(12)?;
        // A cell that fails a filter holds what changes nothing, and so needs no test.
        if ty == Type::Int
            && Bounds::of_width(Width::I32).covers(values.plane.bounds.finite())
            && term.fold != Fold::Product
            && term.fold != Fold::Mean
            && (term.fold != Fold::Sum || values.plane.bounds.is_finite())
        {
            let totals = &mut self.values;
            totals.clear();
            totals.resize(components.sets() + 1, identity(term.fold, ty).code());
            with_cells!(&values.plane.cells, cells => components.each_block(&regions.members, |block, regions| {
                let pairs = regions.iter().map(|&region| region as usize).zip(&cells[block * BLOCK..][..BLOCK]);
                match term.fold {
                    Fold::Min => pairs.for_each(|(region, x)| totals[region] = totals[region].min(x.int())),
                    Fold::Max => pairs.for_each(|(region, x)| totals[region] = totals[region].max(x.int())),
                    _ => pairs.for_each(|(region, x)| totals[region] += x.int()),
                }
            }));
            totals.pop();
            return Some(());
        }
        let mut ends = vec![0; components.sets() + 1];
        components.each_piece(&regions.members, |block, piece, region| {
            ends[region + 1] += (piece & passes.bits.0[block]).count_ones() as usize
        });
        (1..ends.len()).for_each(|region| ends[region] += ends[region - 1]);
        let mut cells = vec![0; passes.count];
        components.each_piece(&regions.members, |block, piece, region| {
            for bit in ones(piece & passes.bits.0[block]) {
                cells[ends[region]] = (block * BLOCK + bit) as u32;
                ends[region] += 1;
            }
        });
        let mut start = 0;
        let combine = |&end: &usize| {
            let mut result = Accumulator::new(term.fold, ty, Adding::Exactly);
            let of_region = &cells[std::mem::replace(&mut start, end)..end];
            of_region
                .iter()
                .try_for_each(|&cell| result.push(&values.plane.cells.get(cell as usize, ty)))
                .ok()?;
            result.finish().ok()
        };
        self.values = ends[..components.sets()]
            .iter()
            .map(combine)
            .map(|value| value.map_or(NO_VALUE, |value| value.bits()))
            .collect();
        Some(())
    }
}
