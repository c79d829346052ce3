//! What a rule relied on: the last of these to come about is the cause of its change.
//!
//! Only what helped counts. Where a rule needs enough fire nearby, a neighbour that has burnt out is
//! no cause; where it needs little enough, that neighbour is.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{deciding_operands, inputs_of_effects, is_query, members};
use super::past::Write;
use super::verdict::Actor;
use crate::eval::Place;
use crate::eval::reference::Eval;
use crate::grid::{KINDS, Pos, SINCE, plane_of};
use crate::program::{Binary, Fold, KindId, NodeId, Op, Range, Unary, Uses, Value};

const MOST_NODES: usize = 1 << 18;

/// Which way a value had to lie for the rule to match. True is high.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    High,
    Low,
    Exact,
}

impl Need {
    fn reversed(self) -> Need {
        match self {
            Need::High => Need::Low,
            Need::Low => Need::High,
            Need::Exact => Need::Exact,
        }
    }
}

#[derive(Clone, Copy)]
enum Reading {
    Is(KindId, bool),
    Plane(usize),
}

impl Reading {
    fn came_about_by(self, write: &Write) -> bool {
        match self {
            Reading::Is(kind, holds) => {
                write.plane == KINDS && (write.old == Value::Kind(kind)) != holds
            }
            Reading::Plane(plane) => write.plane == plane,
        }
    }
}

pub(super) struct Cause {
    pub cell: Pos,
    /// The query that it took part in changing, if it is only the nearest cell to have done so.
    pub through: Option<NodeId>,
}

pub(super) struct Readings {
    owner: Pos,
    is_moving: bool,
    by_cell: FxHashMap<Pos, Vec<Reading>>,
    /// Queries that may read any cell: they are worked out again for each pass.
    far: Vec<(NodeId, Place, Value)>,
}

impl Readings {
    pub fn of(eval: &Eval, actor: &Actor) -> Readings {
        let (rule, here) = (actor.rule, Place::at(actor.cell));
        let helps = [rule.subject].into_iter().chain(rule.condition);
        let helps = helps.chain(rule.chance.map(|chance| chance.probability));
        let exact = inputs_of_effects(rule).into_iter();
        let room = rule.movement().zip(actor.target);
        let mut open: Vec<(NodeId, Place, Need)> = (helps.map(|id| (id, here, Need::High)))
            .chain(exact.map(|id| (id, here, Need::Exact)))
            .chain(rule.after.map(|id| (id, here, Need::Low)))
            .chain(room.map(|(movement, target)| (movement.into, Place::at(target), Need::High)))
            .collect();
        let mut readings = Readings {
            owner: actor.cell,
            is_moving: room.is_some(),
            by_cell: Default::default(),
            far: Vec::new(),
        };
        if rule.after.is_some() {
            readings.note(actor.cell, Reading::Plane(KINDS));
        }
        let mut seen = FxHashSet::with_capacity_and_hasher(48, Default::default());
        while let Some(part) = open.pop().filter(|_| seen.len() < MOST_NODES) {
            if seen.insert(part) {
                readings.visit(eval, part, &mut open);
            }
        }
        readings
    }

    fn note(&mut self, cell: Pos, reading: Reading) {
        self.by_cell.entry(cell).or_default().push(reading);
    }

    fn visit(
        &mut self,
        eval: &Eval,
        (id, place, need): (NodeId, Place, Need),
        open: &mut Vec<(NodeId, Place, Need)>,
    ) {
        let node = eval.node(id);
        let reads_cells = node.uses.intersects(Uses::KINDS | Uses::FIELDS | Uses::AGE);
        let Some(Ok(value)) = reads_cells.then(|| eval.value(id, &place)) else { return };
        let need = match (&value, need) {
            (Value::Truth(false), Need::High) | (Value::Truth(true), Need::Low) => return,
            (Value::Truth(holds), _) => {
                if *holds {
                    Need::High
                } else {
                    Need::Low
                }
            }
            _ => need,
        };
        match node.op {
            Op::IsKind(kind) => self.note(place.cell, Reading::Is(kind, value.is_true())),
            Op::Kind | Op::Age => self.note(place.cell, Reading::Plane(KINDS)),
            Op::Field(field) => self.note(place.cell, Reading::Plane(plane_of(field))),
            Op::My(inner) => open.push((inner, Place::at(place.owner), need)),
            Op::At(..) | Op::Cell(..) => {
                if let Ok(Some((inner, Ok(there)))) = eval.look(id, &place) {
                    open.push((inner, there, need));
                }
            }
            Op::Around { fold, term, mut range }
                if let Some(members) = members(eval, term, range, place.cell) =>
            {
                let is_extreme = matches!(fold, Fold::Min | Fold::Max);
                let members = members.iter().filter(|member| !is_extreme || member.1 == value);
                open.extend(members.clone().map(|member| (term, member.0, need)));
                while let Range::Where(inner, filter) = eval.world.program.graph[range].range {
                    open.extend(members.clone().map(|member| (filter, member.0, Need::High)));
                    range = inner;
                }
            }
            ref op if is_query(op) => {
                if !node.uses.intersects(Uses::VARS | Uses::CLOCK) {
                    self.far.push((id, place, value));
                }
            }
            ref op => {
                let operands = deciding_operands(eval, id, &place).into_iter().enumerate();
                open.extend(operands.map(|(nth, part)| (part, place, need_of(op, nth, need))));
            }
        }
    }

    /// The cell by whose change one of these came about, if that was in the pass just undone.
    pub fn cause_among(&self, writes: &[Write], before: &Eval) -> Option<Cause> {
        let direct = writes.iter().filter(|write| {
            let readings = self.by_cell.get(&write.cell).map_or(&[][..], Vec::as_slice);
            readings.iter().any(|reading| reading.came_about_by(write))
        });
        // What came from a neighbour says more than the cell's own past.
        let direct = direct.map(|write| write.cell).min_by_key(|&cell| (cell == self.owner, cell));
        if let Some(cell) = direct {
            return Some(Cause { cell, through: None });
        }
        let differs = |(id, place, value): &&(NodeId, Place, Value)| {
            before.value(*id, place).as_ref() != Ok(value)
        };
        let (id, place, _) = self.far.iter().find(differs)?;
        let uses = before.node(*id).uses;
        let is_read = |write: &&Write| match write.plane {
            KINDS => uses.contains(Uses::KINDS),
            plane => plane != SINCE && uses.contains(Uses::FIELDS),
        };
        let gap = |cell: Pos| (0..3).map(|axis| cell[axis].abs_diff(place.cell[axis])).sum::<u64>();
        let cells = writes.iter().filter(is_read).map(|write| write.cell);
        Some(Cause { cell: cells.min_by_key(|&cell| (gap(cell), cell))?, through: Some(*id) })
    }

    /// Of the cells that have been so from the start, the one to name.
    pub fn source(&self) -> Pos {
        let is_present = |reading: &Reading| !matches!(reading, Reading::Is(_, false));
        let cells = self.by_cell.iter().filter(|(_, readings)| readings.iter().any(is_present));
        cells
            .map(|(&cell, _)| cell)
            .filter(|&cell| cell != self.owner && !self.is_moving)
            .min()
            .unwrap_or(self.owner)
    }
}

/// What a node's need asks of its `nth` deciding operand.
fn need_of(op: &Op, nth: usize, need: Need) -> Need {
    use Binary::{Add, Greater, GreaterOrEqual, Less, LessOrEqual, Max, Min, Subtract};
    match op {
        Op::And(..) | Op::Or(..) | Op::Fallback(..) | Op::Binary(Add | Min | Max, ..) => need,
        Op::If(..) if nth == 1 => need,
        Op::Unary(Unary::Int | Unary::Float | Unary::Chance, _) => need,
        Op::Unary(Unary::Not | Unary::Negate, _) => need.reversed(),
        Op::Binary(Subtract | Greater | GreaterOrEqual, ..) => [need, need.reversed()][nth],
        Op::Binary(Less | LessOrEqual, ..) => [need.reversed(), need][nth],
        _ => Need::Exact,
    }
}
