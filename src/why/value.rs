//! Why an expression has its value at a cell: its terms, and the way behind each distance.

use rustc_hash::FxHashSet;

use super::fold::Folded;
use super::left_out;
use super::parts::{deciding_operands, is_query};
use super::phrasing::{Phrasing, clipped, indented};
use super::terms::Terms;
use crate::diagnostic::{Result, Span, counted};
use crate::engine::Run;
use crate::eval::Place;
use crate::eval::reference::{Goal, Leg};
use crate::grid::{Pos, plus, positions};
use crate::program::{Fold, NodeId, Op, Search, Uses, Value};

/// How many cells are told at each end of a long way.
const ENDS: usize = 20;
/// These keep a huge expression from taking a search for each of its parts.
const MOST_WAYS: usize = 4;
const MOST_NODES: usize = 200;

/// An expression that is asked about.
#[derive(Clone, Copy)]
pub(crate) struct Shown<'a> {
    pub node: NodeId,
    /// As the user wrote it.
    pub text: &'a str,
}

pub(super) struct Explanation {
    pub paragraphs: Vec<Vec<String>>,
    /// The value comes from the cell's own kind or fields, which have a story of their own.
    pub reads_the_cell: bool,
}

pub(super) struct Asking<'a, 'p> {
    pub run: &'a Run<'p>,
    pub words: Phrasing<'a>,
    pub is_unfolded: bool,
}

impl Asking<'_, '_> {
    pub fn explain(&self, Shown { node, text }: Shown, cell: Pos) -> Result<Explanation> {
        let (run, words) = (self.run, self.words);
        // An expression from the command line stands after the file's text.
        let start = words.text.strip_suffix(text).map_or(words.text.len(), str::len);
        let statement = Span::new(start, words.text.len());
        let value = run.value_at(node, cell)?.map_or("missing".into(), |value| words.value(&value));
        let when = match words.program.phases.is_empty() {
            true => String::new(),
            false => format!(" at time {}", run.time()),
        };
        let (text, place) = (clipped(text.trim()), words.position(cell));
        let head = format!("In cell {place}{when}, `{text}` is {value}.");

        let (ways, reads_the_cell) = self.parts(node, cell);
        let mut terms = Terms::at(cell, run.eval(), words);
        terms.names_blockers = true;
        terms.by_the_plan = Some(run);
        terms.add(node, statement);
        let mut lines = terms.lines();
        lines.retain(|line| *line != format!("{text} = {value}"));
        let written = words.program.graph[node].span;
        if words.name(node) == Some(&text) && !is_stored(run, node) {
            lines.insert(0, words.whole_line(written));
        }
        let mut paragraphs = vec![[head].into_iter().chain(indented(lines)).collect()];
        for (node, cell) in ways {
            paragraphs.push(self.way(node, cell, statement)?);
        }
        Ok(Explanation { paragraphs, reads_the_cell })
    }

    /// The distances that had a say in a value, each with its cell, and whether the cell's state had.
    fn parts(&self, root: NodeId, home: Pos) -> (Vec<(NodeId, Pos)>, bool) {
        let (eval, mut seen) = (self.run.eval(), FxHashSet::default());
        let (mut open, mut ways, mut reads_the_cell) = (vec![(root, home)], Vec::new(), false);
        while let Some((id, cell)) = open.pop().filter(|_| seen.len() < MOST_NODES) {
            let (op, place) = (&eval.node(id).op, Place::at(cell));
            match op {
                _ if !seen.insert((id, cell)) => {}
                _ if has_way(op) => ways.push((id, cell)),
                Op::Kind | Op::IsKind(_) | Op::Field(_) | Op::Age => reads_the_cell |= cell == home,
                Op::At(..) | Op::Cell(..) => {
                    if let Ok(Some((inner, Ok(there)))) = eval.look(id, &place) {
                        open.push((inner, there.cell));
                    }
                }
                Op::Fallback(first, other) => {
                    let is_kept = matches!(self.run.value_at(*first, cell), Ok(Some(value)) if !value.is_infinite());
                    open.extend([(*other, cell)].into_iter().filter(|_| !is_kept));
                    open.push((*first, cell));
                }
                _ if is_query(op) => {
                    open.extend(picked_cell(self.run, id, |term| has_way(&eval.node(term).op)))
                }
                _ => open.extend(
                    deciding_operands(&eval, id, &place).into_iter().rev().map(|id| (id, cell)),
                ),
            }
        }
        ways.truncate(MOST_WAYS);
        (ways, reads_the_cell)
    }

    fn way(&self, id: NodeId, cell: Pos, statement: Span) -> Result<Vec<String>> {
        let (eval, words) = (self.run.eval(), self.words);
        let (name, search) = match &eval.node(id).op {
            Op::Distance(..) => (words.name(id), None),
            _ => {
                let search = eval.world.search(id).1;
                (Some(&*search.name), Some(search))
            }
        };
        let name = name.filter(|&name| name != "distance");
        let of = name.map_or(String::new(), |name| format!(" of `{name}`"));
        let traces = matches!(&eval.node(id).op, Op::Among(among) if among.traces);
        let is_reached = self.run.value_at(id, cell)?.is_some_and(|cost| !cost.is_infinite());
        let way = match traces {
            true => eval.cheapest_way(id, Goal::Own)?,
            false if is_reached => eval.cheapest_way(id, Goal::Cell(cell))?,
            false => Vec::new(),
        };
        let Some(last) = way.last() else {
            let place = if traces { "its `to:`".into() } else { words.position(cell) };
            let head = match is_reached && !traces {
                true => {
                    return Ok(vec![format!(
                        "{place} lies past the edge, where a way{of} starts."
                    )]);
                }
                false => format!("No way{of} gets to {place}:"),
            };
            let reason = self.obstacle(id, search, (!traces).then_some(cell), statement)?;
            return Ok(vec![head, format!("  {reason}")]);
        };
        let (end, steps) = (words.position(last.cell), counted(way.len() - 1, "step"));
        let mut lines = vec![format!("A cheapest way{of} to {end} takes {steps}:")];
        let mut legs = Folded::new(if self.is_unfolded { usize::MAX } else { ENDS });
        way.iter().enumerate().for_each(|leg| legs.push(leg));
        lines.extend(indented(legs.iter().map(|leg| match leg {
            Some((0, leg)) => self.leg(leg, search) + ", where it starts",
            Some((_, leg)) => self.leg(leg, search),
            None => left_out(legs.left_out, "more step"),
        })));
        lines.extend(
            traces.then(|| {
                "`path` marks its cells, and those of every other way of that cost.".into()
            }),
        );
        Ok(lines)
    }

    /// Such as `7: door at 2,3, with keys = 1`.
    fn leg(&self, Leg { cell, state, cost }: &Leg, search: Option<&Search>) -> String {
        let words = self.words;
        let names = search.into_iter().flat_map(|search| &search.states);
        let state = names
            .zip(state)
            .map(|(state, value)| format!("{} = {}", state.name, words.value(value)));
        let state = state.collect::<Vec<_>>().join(", ");
        let with = if state.is_empty() { "" } else { " with " };
        format!("{cost}: {}{with}{state}", self.cell(*cell))
    }

    fn cell(&self, cell: Pos) -> String {
        match self.words.program.kinds[0].name.is_empty() {
            true => format!("at {}", self.words.position(cell)),
            false => Terms::at(cell, self.run.eval(), self.words).cell(cell),
        }
    }

    /// Why no way gets to a cell, or else to the goal of a `path`.
    fn obstacle(
        &self,
        id: NodeId,
        search: Option<&Search>,
        cell: Option<Pos>,
        statement: Span,
    ) -> Result<String> {
        let (run, words, graph) = (self.run, self.words, &self.words.program.graph);
        let source = |node: NodeId| words.source(graph.whole_span_within(node, graph[id].span));
        let (costs, gates) = match (&graph[id].op, search) {
            (Op::Distance(paths, _), _) => (id, vec![paths.through]),
            (_, search) => (
                run.world().search(id).0,
                search.iter().flat_map(|search| &search.gos).map(|go| go.into).collect(),
            ),
        };
        let (raster, corner) = run.raster(Some(costs))?;
        let cells = positions(corner, plus(corner, raster.size.map(|side| side as i64 - 1)));
        let reached = cells.enumerate().filter_map(|(index, at)| {
            let cost = raster.values.as_ref()?.get(index, graph[costs].ty);
            (!cost.is_infinite()).then_some((at, cost))
        });
        let apart = |at: Pos| {
            (0..3).map(|n| u128::from(at[n].abs_diff(cell.unwrap_or(at)[n])).pow(2)).sum::<u128>()
        };
        let Some((nearest, cost)) = reached.min_by_key(|(at, _)| apart(*at)) else {
            return Ok("it reaches no cell at all, as when its `from` holds nowhere".into());
        };
        let Some(cell) = cell else { return Ok("that holds in no cell that is reached".into()) };
        if let Op::Among(among) = &graph[id].op
            && nearest == cell
        {
            let test = words.source(graph.whole_span_within(among.test, statement));
            return Ok(format!(
                "it is reached at a cost of {cost}, but never so that `{test}` holds"
            ));
        }
        let is_shut = |&gate: &NodeId| {
            graph[gate].locals.is_empty()
                && !graph[gate].uses.intersects(Uses::IN_RANGE)
                && run.value_at(gate, cell).is_ok_and(|is_open| is_open != Some(Value::Truth(true)))
        };
        if gates.iter().all(is_shut) {
            let tests: Vec<String> =
                gates.iter().map(|&gate| format!("`{}`", source(gate))).collect();
            let kind = words.value(&run.eval().kind(cell));
            return Ok(format!(
                "it is {kind}, and a way enters only where {} holds",
                tests.join(" or ")
            ));
        }
        let nearest = format!(
            "the nearest cell that is reached is {}, at a cost of {cost}",
            words.position(nearest)
        );
        let has_goal = search.is_some_and(|search| search.goal.is_some());
        Ok(
            match has_goal
                .then(|| run.eval().cheapest_way(costs, Goal::Own))
                .transpose()?
                .and_then(|mut way| way.pop())
            {
                Some(last) => {
                    format!("the search ends at its goal, at a cost of {}; {nearest}", last.cost)
                }
                None => nearest,
            },
        )
    }
}

fn has_way(op: &Op) -> bool {
    matches!(op, Op::Distance(..) | Op::Search(_) | Op::Among(_))
}

fn is_stored(run: &Run, node: NodeId) -> bool {
    matches!(run.program().graph[node].op, Op::Kind | Op::Field(_) | Op::Coordinate(_))
}

/// The term and the cell whose value a whole-grid node gives, as `steps[2, 3]`, `steps[home]` and
/// `min(steps where exit)` do. Only a term that `is_wanted` is looked for.
pub(crate) fn picked_cell(
    run: &Run,
    id: NodeId,
    is_wanted: impl Fn(NodeId) -> bool,
) -> Option<(NodeId, Pos)> {
    let node = &run.program().graph[id];
    let (term, filter) = match node.op {
        _ if !node.is_whole_grid() || !node.locals.is_empty() => return None,
        Op::Cell(term, _) if is_wanted(term) => {
            return Some((term, run.eval().look(id, &Place::at([0; 3])).ok()??.1.ok()?.cell));
        }
        Op::Only(term, filter) if is_wanted(term) => (term, Some(filter)),
        Op::Total { fold: Fold::Min | Fold::Max, term, filter } if is_wanted(term) => {
            (term, filter)
        }
        _ => return None,
    };
    let result = run.value(id).ok()?;
    let gives = |node: NodeId, cell: Pos, value: &Value| {
        run.value_at(node, cell).is_ok_and(|found| found.as_ref() == Some(value))
    };
    let is_picked = |&cell: &Pos| {
        filter.is_none_or(|filter| gives(filter, cell, &Value::Truth(true)))
            && gives(term, cell, &result)
    };
    run.world().cells().map(|(_, cell)| cell).find(is_picked).map(|cell| (term, cell))
}
