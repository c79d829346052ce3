//! The values of an expression's terms, such as `shocks = 2: epicenter at 3,4 and rubble at 2,5`.

use rustc_hash::FxHashSet;

use super::parts::{deciding_operands, is_query, members};
use super::phrasing::{Phrasing, listed};
use crate::diagnostic::Span;
use crate::engine::Run;
use crate::eval::Place;
use crate::eval::reference::Eval;
use crate::eval::shape::Cells;
use crate::grid::Pos;
use crate::program::{Fold, NodeId, Op, RangeId, Value};

/// These keep a huge expression, or a huge range, from filling the screen.
const MOST_NODES: usize = 200;
const MOST_CELLS: usize = 8;

struct Term {
    /// `name = value`.
    head: String,
    /// The cells that gave it that value.
    cells: Vec<String>,
    blockers: Vec<String>,
}

pub(super) struct Terms<'a> {
    eval: Eval<'a>,
    words: Phrasing<'a>,
    place: Place,
    seen: FxHashSet<NodeId>,
    found: Vec<Term>,
    /// Also names the cells that cut rays short.
    pub names_blockers: bool,
    /// The run that the reference stands on, if its faster plans may give the values.
    pub by_the_plan: Option<&'a Run<'a>>,
}

impl<'a> Terms<'a> {
    pub fn at(cell: Pos, eval: Eval<'a>, words: Phrasing<'a>) -> Terms<'a> {
        let (seen, found) = Default::default();
        Terms {
            eval,
            words,
            place: Place::at(cell),
            seen,
            found,
            names_blockers: false,
            by_the_plan: None,
        }
    }

    /// Adds the terms of a node that is written in `statement`.
    pub fn add(&mut self, id: NodeId, statement: Span) {
        self.visit(id, statement, None);
    }

    pub fn lines(self) -> Vec<String> {
        let line = |Term { mut head, cells, blockers }| {
            if !cells.is_empty() {
                head += &format!(": {}", some_of(cells));
            }
            if !blockers.is_empty() {
                head += &format!(" (blocked by {})", some_of(blockers));
            }
            head
        };
        self.found.into_iter().map(line).collect()
    }

    /// `host` is the term of the `let` that the node stands in, which takes the cells that it counts.
    fn visit(&mut self, id: NodeId, statement: Span, host: Option<usize>) {
        let (eval, node) = (self.eval, self.eval.node(id));
        let is_silent = matches!(node.op, Op::Literal(_) | Op::IsKind(_));
        if is_silent || self.seen.len() >= MOST_NODES || !self.seen.insert(id) {
            return;
        }
        let value = match self.by_the_plan {
            Some(run) => run.value_at(id, self.place.cell).ok().flatten(),
            None => eval.value(id, &self.place).ok(),
        };
        let Some(value) = value else { return };
        let is_counted = matches!(node.op, Op::Around { fold: Fold::Count | Fold::Any, range, .. }
            if eval.world.program.graph.region_in(range).is_none());
        let is_query = is_query(&node.op) || matches!(node.op, Op::At(..) | Op::Cell(..));
        let is_atom = node.depth == 1 || matches!(node.op, Op::Pick { .. } | Op::Item { .. });
        let name = self.words.name(id).map(String::from).or_else(|| {
            let has_line = is_atom || is_query && !(is_counted && host.is_some());
            has_line.then(|| self.words.source(eval.within(statement).span(id)))
        });
        let (statement, host) = match name {
            Some(name) => {
                let head = format!("{name} = {}", self.words.value(&value));
                self.found.push(Term { head, cells: Vec::new(), blockers: Vec::new() });
                (eval.within(statement).span(id), Some(self.found.len() - 1))
            }
            None => (statement, host),
        };
        match (&node.op, host) {
            (&Op::Around { fold, term, range }, Some(host)) => {
                self.name_members(host, fold, term, range, &value);
            }
            (Op::At(..), Some(host)) => {
                let there = eval.look(id, &self.place).ok().flatten().and_then(|(_, at)| at.ok());
                let there = there.map_or("no cell is there".into(), |at| self.cell(at.cell));
                self.found[host].cells.push(there);
            }
            (Op::Item { index, .. }, _) => self.visit(*index, statement, None),
            _ if is_query || is_atom => {}
            _ => {
                for operand in deciding_operands(&eval, id, &self.place) {
                    self.visit(operand, statement, host);
                }
            }
        }
    }

    fn name_members(
        &mut self,
        host: usize,
        fold: Fold,
        term: NodeId,
        range: RangeId,
        result: &Value,
    ) {
        let members = members(&self.eval, term, range, self.place.cell).unwrap_or_default();
        let blockers = self.blockers_of(range);
        for (place, value) in &members {
            let matters = match fold {
                Fold::Count | Fold::Any | Fold::Sum => value.float() != 0.0,
                Fold::All | Fold::Product => value.float() != 1.0,
                Fold::Min | Fold::Max => value == result && !value.is_infinite(),
                Fold::Mean => true,
            };
            if matters {
                let cell = match value {
                    Value::Truth(_) => self.cell(place.cell),
                    number => format!("{number} at {}", self.words.position(place.cell)),
                };
                self.found[host].cells.push(cell);
            } else if blockers.iter().any(|&blocker| self.eval.holds(blocker, place) == Ok(true)) {
                let cell = self.cell(place.cell);
                self.found[host].blockers.push(cell);
            }
        }
    }

    fn blockers_of(&self, range: RangeId) -> Vec<NodeId> {
        let is_wanted = self.names_blockers && self.words.program.graph.region_in(range).is_none();
        let Some(Ok(shape)) = is_wanted.then(|| self.eval.shape(range)) else { return Vec::new() };
        let of_part = |cells: &Cells| match cells {
            Cells::Ray { blockers, .. } => blockers.clone(),
            _ => Vec::new(),
        };
        shape.parts.iter().flat_map(|part| of_part(&part.cells)).collect()
    }

    /// Such as `rubble at 2,5`.
    pub fn cell(&self, cell: Pos) -> String {
        format!("{} at {}", self.words.value(&self.eval.kind(cell)), self.words.position(cell))
    }
}

pub(super) fn some_of(mut cells: Vec<String>) -> String {
    if cells.len() > MOST_CELLS + 1 {
        let more = cells.len() - MOST_CELLS;
        cells.splice(MOST_CELLS.., [format!("{more} more")]);
    }
    listed(&cells)
}
