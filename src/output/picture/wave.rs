//! The wave of a `distance` or a `search`: the cells that each cost reaches, and then the path.

use super::labels::rounded;
use super::{CellBox, Look, Motif, Shot, Survey};
use crate::diagnostic::Result;
use crate::engine::Run;
use crate::eval::reference::Goal;
use crate::grid::Pos;
use crate::output::gaps::position;
use crate::program::{NodeId, Op, Print, Program, Value};
use crate::why::picked_cell;

pub(crate) struct Wave {
    motif: Motif,
    cells: CellBox,
    /// Each cost that some cell has, from the least.
    costs: Vec<Value>,
    path: Option<Path>,
}

/// The cells of [`Shot::path`], and the cost at its end.
type Path = (Vec<(Pos, Option<Value>)>, Value);

impl Wave {
    /// The distance or search that is recorded as a wave: the one that is `asked` for, or else the
    /// last that the file prints something of. A file with rules has none.
    pub fn motif(program: &Program, asked: Option<NodeId>) -> Option<Motif> {
        let graph = &program.graph;
        let costs = |mut node: NodeId| loop {
            match &graph[node].op {
                Op::Among(among) if among.traces => node = among.search,
                Op::Fallback(costs, _) => node = *costs,
                Op::Distance(..) | Op::Search(_) | Op::Among(_) => {
                    return graph[node].locals.is_empty().then_some(node);
                }
                _ => return None,
            }
        };
        let node = match asked {
            _ if program.rules().next().is_some() => None,
            Some(asked) => costs(asked),
            None => printed(program).into_iter().rev().find_map(costs),
        };
        node.map(|node| Motif { node, ty: graph[node].ty })
    }

    /// The wave of [`Wave::motif`], on the grid as it stands.
    pub fn of(run: &Run, asked: Option<NodeId>) -> Result<Option<Wave>> {
        let program = run.program();
        let Some(motif) = Wave::motif(program, asked) else { return Ok(None) };
        let cells = CellBox::of_run(run, motif)?;
        let finite = cells.iter().filter_map(|cell| cell.value).filter(|cost| !cost.is_infinite());
        // Floats that are not negative have the order of their bits.
        let mut costs: Vec<i64> = finite.map(|cost| cost.bits()).collect();
        costs.sort_unstable();
        costs.dedup();
        let costs = costs.into_iter().map(|bits| Value::from_bits(bits, motif.ty)).collect();
        let mut wave = Wave { motif, cells, costs, path: None };
        wave.path = wave.find_path(run, asked)?;
        Ok(Some(wave))
    }

    /// The number of frames.
    pub fn len(&self) -> usize {
        self.costs.len().max(1) + usize::from(self.path.is_some())
    }

    pub fn shot(&self, nth: usize) -> Shot<'_> {
        let words = |cost: &Value| match *cost {
            Value::Float(x) => format!("cost {}", rounded(x, 6)),
            _ => format!("cost {cost}"),
        };
        let (caption, horizon, path) = match (self.costs.get(nth), &self.path) {
            (Some(cost), _) => (words(cost), cost.float(), &[][..]),
            (None, Some((path, cost))) => (format!("path of {}", words(cost)), f64::MAX, &path[..]),
            (None, None) => ("nothing is reached".into(), f64::MAX, &[][..]),
        };
        Shot { cells: &self.cells, caption, horizon: Some(horizon), path }
    }

    pub fn survey(&self, program: &Program, look: &Look) -> Survey {
        let mut survey = Survey::new(program, self.motif.ty, look);
        [0, self.len() - 1].into_iter().for_each(|nth| survey.add_shot(&self.shot(nth)));
        survey
    }

    /// The file's own `path`, with all the ways that tie. Or else one way to the cell whose cost it
    /// prints, or to the search's goal.
    fn find_path(&self, run: &Run, asked: Option<NodeId>) -> Result<Option<Path>> {
        let (program, node) = (run.program(), self.motif.node);
        let mut shown = printed(program);
        shown.extend(asked);
        shown.retain(|&id| program.graph[id].locals.is_empty());
        let is_path = |&&id: &&NodeId| match &program.graph[id].op {
            Op::Among(among) => among.traces && is_same_search(program, among.search, node),
            _ => false,
        };
        let traced = shown.iter().rfind(is_path).copied();
        let (question, goal) = match traced {
            Some(path) => (path, Goal::Own),
            None => {
                let end =
                    shown.iter().rev().find_map(|&id| picked_cell(run, id, |term| term == node));
                let is_reached =
                    |cell| self.cells.at(cell).value.is_some_and(|cost| !cost.is_infinite());
                match (end.map(|(_, cell)| cell), &program.graph[node].op) {
                    (Some(cell), _) if !is_reached(cell) => return Ok(None),
                    (Some(cell), _) => (node, Goal::Cell(cell)),
                    (None, Op::Search(search)) if search.goal.is_some() => (node, Goal::Own),
                    (None, _) => return Ok(None),
                }
            }
        };
        let mut way = run.eval().cheapest_way(question, goal)?;
        let cells = match traced {
            Some(path) => cells_where(run, path)?.into_iter().map(|cell| (cell, None)).collect(),
            None => way.iter().map(|leg| (leg.cell, Some(leg.cost.clone()))).collect(),
        };
        Ok(way.pop().map(|last| (cells, last.cost)))
    }
}

/// The nodes that the file prints, and all their parts, parts first.
fn printed(program: &Program) -> Vec<NodeId> {
    let stops = program.stops.iter().flat_map(|stop| &stop.prints);
    let everys = program.everys.iter().flat_map(|every| &every.prints);
    program.graph.below(program.prints.iter().chain(stops).chain(everys).flat_map(Print::nodes))
}

/// `path` turns a distance into a search with the same parts.
fn is_same_search(program: &Program, search: NodeId, other: NodeId) -> bool {
    match (&program.graph[search].op, &program.graph[other].op) {
        (_, Op::Among(among)) => among.search == search,
        (Op::Search(search), &Op::Distance(paths, cost)) => {
            let go = &search.gos[0];
            (search.from, search.via, go.into, go.cost)
                == (paths.from, Some(paths.via), paths.through, cost)
        }
        _ => search == other,
    }
}

fn cells_where(run: &Run, test: NodeId) -> Result<Vec<Pos>> {
    let (raster, corner) = run.raster(Some(test))?;
    let holds =
        |&index: &usize| raster.values.as_ref().is_some_and(|values| values.code(index) != 0);
    let cells = (0..raster.size.iter().product()).filter(holds);
    Ok(cells.map(|index| position(index, corner, raster.size)).collect())
}
