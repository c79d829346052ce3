//! The value of an expression at a place.

use std::fmt::Write;
use std::sync::Arc;

use super::Memo;
use super::missing::{Attempt, Halt, Missing, Scope, keepable, seen};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::eval::shape::{Resolver, Shape};
use crate::eval::world::World;
use crate::eval::{Place, arithmetic, is_far, shape};
use crate::grid::{KINDS, Pos, SINCE, minus, plane_of, plus};
use crate::program::{Direction, FieldId, Node, NodeId, Op, RangeId, Toward, Type, Value};
use crate::stack::deep;

/// An expression, and the place at which to evaluate it or else the position with no cell.
pub(crate) type Look = (NodeId, std::result::Result<Place, Pos>);

#[derive(Clone, Copy)]
pub(crate) struct Eval<'a> {
    pub world: &'a World<'a>,
    pub memo: &'a Memo,
    /// The statement being run, in which errors are underlined if they can be.
    pub statement: Span,
}

impl<'a> Eval<'a> {
    pub fn new(world: &'a World<'a>, memo: &'a Memo) -> Eval<'a> {
        Eval { world, memo, statement: Span::default() }
    }

    pub fn shape(&self, id: RangeId) -> Result<Arc<Shape>> {
        let resolver = Resolver {
            world: self.world,
            statement: self.statement,
            constant: &|node| self.whole(node),
            inner: &|range| self.shape(range),
        };
        resolver.shape(id, &self.memo.shapes)
    }

    pub fn within(self, statement: Span) -> Eval<'a> {
        Eval { statement, ..self }
    }

    pub fn node(&self, id: NodeId) -> &'a Node {
        &self.world.program.graph[id]
    }

    pub fn whole(&self, id: NodeId) -> Result<Value> {
        self.value(id, &Place::default())
    }

    pub fn holds(&self, id: NodeId, place: &Place) -> Result<bool> {
        Ok(self.value(id, place)?.is_true())
    }

    /// Whether a condition holds, or is left out.
    pub fn allows(&self, condition: Option<NodeId>, place: &Place) -> Result<bool> {
        condition.map_or(Ok(true), |condition| self.holds(condition, place))
    }

    pub fn value(&self, id: NodeId, place: &Place) -> Result<Value> {
        self.strictly(self.try_value(id, place))
    }

    pub(super) fn try_holds(&self, id: NodeId, place: &Place) -> Attempt<bool> {
        Ok(self.try_value(id, place)?.is_true())
    }

    pub(super) fn try_value(&self, id: NodeId, place: &Place) -> Attempt<Value> {
        let node = self.node(id);
        let is_leaf = node.depth == 1;
        if is_leaf || !(node.is_whole_grid() || self.memo.is_shared[id.index()]) {
            return self.compute_with_room(id, node, place);
        }
        let seen = place.as_seen_by(node.uses);
        if let Some((then, there, value)) = &self.memo.last.borrow()[id.index()]
            && *there == seen
            && self.world.unchanged_since(*then, node.uses)
        {
            return value.clone().map_err(Halt::Missing);
        }
        let value = keepable(self.compute_with_room(id, node, place))?;
        self.memo.last.borrow_mut()[id.index()] = Some((self.world.now(), seen, value.clone()));
        value.map_err(Halt::Missing)
    }

    #[inline]
    fn compute_with_room(&self, id: NodeId, node: &Node, place: &Place) -> Attempt<Value> {
        if node.depth > 4 {
            deep(|| self.compute(id, node, place))
        } else {
            self.compute(id, node, place)
        }
    }

    fn compute(&self, id: NodeId, node: &Node, place: &Place) -> Attempt<Value> {
        let world = self.world;
        Ok(match &node.op {
            Op::Literal(value) => value.clone(),
            Op::Param(param) => world.params[param.index()].clone(),
            Op::Bound(name) => world.read(*name).clone(),
            Op::Local(local) => world.local(*local),
            Op::Marked(local) => world.marks(*local).at(place.cell).clone(),
            Op::Var(var) => world.vars()[var.index()].clone(),
            Op::Time => Value::Int(world.time()),
            Op::Idle => Value::Truth(world.idle()),
            Op::Case => Value::Int(world.case),
            Op::PixelSize => Value::Float(world.pixel_size.clone()?),
            Op::Period => Value::Int(world.period().ok_or_else(|| self.no_period(id))?),
            Op::Size(axis) => Value::Int(world.grid.size[*axis as usize] as i64),

            Op::Kind => self.kind(place.cell),
            Op::IsKind(kind) => Value::Truth(self.kind(place.cell) == Value::Kind(*kind)),
            Op::Field(field) => self.field(id, *field, place.cell)?,
            Op::Coordinate(_) if is_far(place.cell) => {
                return Err(self.position_of_blank(id).into());
            }
            Op::Coordinate(axis) => {
                Value::Int(place.cell[*axis as usize].saturating_add(world.program.origin))
            }
            Op::Edge => Value::Truth(world.is_edge(place.cell)),
            Op::Outside => Value::Truth(!world.is_inside(place.cell)),
            Op::Age => Value::Int(self.age(place.cell)),
            Op::Offset(axis) => Value::Int(place.offset[*axis as usize]),
            Op::Dist => Value::Float(shape::length(place.offset)),
            Op::Random { site } => Value::Float(self.draw(id, *site, place.cell)?),
            Op::Pick { site, items } => {
                let item = self.draw(id, *site, place.cell)? * items.len() as f64;
                self.try_value(items[(item as usize).min(items.len() - 1)], place)?
            }

            Op::Unary(op, a) => {
                let a = self.try_value(*a, place)?;
                arithmetic::unary(*op, &a).map_err(|fault| self.fault(id, fault, &[a], place))?
            }
            Op::Binary(op, a, b) => {
                let [a, b] = if self.world.program.graph.is_right_first(*a, *b) {
                    let b = self.try_value(*b, place)?;
                    [self.try_value(*a, place)?, b]
                } else {
                    [self.try_value(*a, place)?, self.try_value(*b, place)?]
                };
                arithmetic::binary(*op, &a, &b)
                    .map_err(|fault| self.fault(id, fault, &[a, b], place))?
            }
            Op::And(a, b) => Value::Truth(self.try_holds(*a, place)? && self.try_holds(*b, place)?),
            Op::Or(a, b) => Value::Truth(self.try_holds(*a, place)? || self.try_holds(*b, place)?),
            Op::If(test, a, b) => {
                self.try_value(if self.try_holds(*test, place)? { *a } else { *b }, place)?
            }
            Op::Fallback(a, b) => match keepable(self.found(*a, place))? {
                Ok(Some(value)) if !value.is_infinite() => converted(value, node.ty),
                _ => self.try_value(*b, place)?,
            },
            Op::Text(parts) => self.text(parts, place)?,
            Op::Items(items) => {
                let items = items.iter().map(|&item| self.try_value(item, place));
                Value::List(Arc::new(items.collect::<Attempt<_>>()?))
            }
            Op::For(query) => self.over_values(id, query, place)?,
            Op::Item { list, index } => match self.item(id, *list, *index, place)? {
                Ok(item) => item,
                Err(error) => self.nowhere(id, || error)?,
            },

            Op::My(inner) => {
                seen(self.try_value(*inner, &Place::at(place.owner)), Missing::through_my)?
            }
            Op::At(inner, _) if self.node(*inner).depth == 1 => self.elsewhere(id, place)?,
            Op::At(..) => self.nested(id, place, || self.elsewhere(id, place))?,
            Op::Cell(..) => self.elsewhere(id, place)?,
            Op::Only(inner, test) => match self.only_cell(*test)? {
                Some(cell) => seen(self.try_value(*inner, &Place::at(cell)), |missing| {
                    missing.with_scope(Scope::Far)
                })?,
                None => self.nowhere(id, || self.no_cell(id))?,
            },
            Op::Around { fold, term, range } => {
                self.around(id, *fold, *term, *range, place.cell)?
            }
            Op::Total { fold, term, filter } => self.total(id, *fold, *term, *filter)?,
            Op::List { term, filter } => self.list(id, *term, *filter)?,
            Op::Ranked { term, filter, keys } => self.ranked(*term, *filter, keys)?,
            Op::Best { filter, keys } => {
                Value::Truth(self.best_cell(id, *filter, keys)? == Some(place.cell))
            }
            Op::Regions(range) => Value::Int(self.regions(*range)?.count()),
            Op::First(range) | Op::Label(range) => self.in_region(id, *range, place.cell)?,
            Op::Distance(paths, cost) => self.distance(id, *paths, Some(*cost), place.cell)?,
            Op::Search(_) | Op::Among(_) => self.searched(id, place.cell)?,
            Op::Reached(paths) => self.distance(id, *paths, None, place.cell)?,
        })
    }

    /// Works out a node that looks at other cells, and keeps the result if another such node asked:
    /// a tower of them would otherwise take exponential time.
    pub(super) fn nested(
        &self,
        id: NodeId,
        place: &Place,
        make: impl FnOnce() -> Attempt<Value>,
    ) -> Attempt<Value> {
        let (uses, nesting) = (self.node(id).uses, &self.memo.nesting);
        nesting.set(nesting.get() + 1);
        let value = match nesting.get() {
            1 => make(),
            _ => self.memo.nested.attempt(self.world, (id, place.as_seen_by(uses)), uses, make),
        };
        nesting.set(nesting.get() - 1);
        value
    }

    pub fn kind(&self, cell: Pos) -> Value {
        self.world.grid.get(KINDS, cell, Type::Kind)
    }

    pub fn age(&self, cell: Pos) -> i64 {
        self.world.time() - self.world.grid.get(SINCE, cell, Type::Int).code()
    }

    fn field(&self, id: NodeId, field: FieldId, cell: Pos) -> Attempt<Value> {
        let declared = &self.world.program.fields[field.index()];
        if declared.outside.is_none() && !self.world.is_inside(cell) {
            return Err(self.field_outside(id, declared, cell).into());
        }
        if self.world.grid.is_missing(field, cell) {
            return Err(Halt::Missing(Missing::new(id, cell)));
        }
        Ok(self.world.grid.get(plane_of(field), cell, declared.ty))
    }

    pub(super) fn draw(&self, id: NodeId, site: u32, cell: Pos) -> Result<f64> {
        if is_far(cell) {
            return Err(self.draw_for_blank(id));
        }
        Ok(self.world.draw(site, cell))
    }

    fn text(&self, parts: &[(NodeId, Option<u16>)], place: &Place) -> Attempt<Value> {
        let mut text = String::new();
        for &(part, decimals) in parts {
            let value = self.try_value(part, place)?;
            if let Value::Text(more) = &value {
                self.world.guard.allow(3 * (text.len() + more.len()) as u64, "this text")?;
                self.world.spend(more.len() / 64)?;
            }
            match decimals {
                Some(decimals) => text += &value.with_decimals(decimals),
                None => _ = write!(text, "{value}"),
            }
        }
        Ok(Value::text(text))
    }

    /// `L[i]`, or else the error for an infinite index, with which it lies off the grid.
    fn item(
        &self,
        id: NodeId,
        list: NodeId,
        index: NodeId,
        place: &Place,
    ) -> Attempt<Result<Value>> {
        let (list, index) = (self.try_value(list, place)?, self.try_value(index, place)?);
        let items = list.items();
        let from_zero =
            usize::try_from(index.code().saturating_sub(self.world.program.origin)).ok();
        let item = from_zero.and_then(|index| items.get(index).cloned());
        let item = item.ok_or_else(|| self.no_item(id, items.len(), index.code(), place));
        Ok(if index.is_infinite() { item } else { Ok(item?) })
    }

    /// The value of a node that lies off the grid: a truth is false, and anything else an error.
    pub(super) fn nowhere(
        &self,
        id: NodeId,
        error: impl FnOnce() -> Box<Diagnostic>,
    ) -> Attempt<Value> {
        if self.node(id).ty == Type::Truth { Ok(Value::Truth(false)) } else { Err(error().into()) }
    }

    /// The value of `E at D` or `E[r, c]`.
    fn elsewhere(&self, id: NodeId, place: &Place) -> Attempt<Value> {
        match self.try_look(id, place)? {
            Some((inner, Ok(there))) => {
                seen(self.try_value(inner, &there), |missing| match self.node(id).op {
                    Op::At(..) => missing.through_at(),
                    _ => missing.with_scope(Scope::Far),
                })
            }
            Some((_, Err(pos))) if self.node(id).ty != Type::Truth => {
                Err(self.off_the_grid(id, pos, place).into())
            }
            _ => Ok(Value::Truth(false)),
        }
    }

    /// For `E at D` and `E[r, c]`: `E`, and where it is evaluated, or else the position with no cell.
    pub fn look(&self, id: NodeId, place: &Place) -> Result<Option<Look>> {
        self.strictly(self.try_look(id, place))
    }

    fn try_look(&self, id: NodeId, place: &Place) -> Attempt<Option<Look>> {
        Ok(Some(match self.node(id).op {
            Op::At(inner, toward) => {
                if !self.world.is_inside(place.cell) {
                    return Err(self.looks_from_outside(id, place.cell).into());
                }
                let step = match toward {
                    Toward::Direction(direction) => {
                        self.step(direction, &self.try_value(direction, place)?)?
                    }
                    Toward::Offset(offset) => self.numbers(offset, place)?,
                };
                let (pos, offset) = (plus(place.cell, step), plus(place.offset, step));
                (
                    inner,
                    self.world.cell_at(pos).map(|cell| Place { cell, offset, ..*place }).ok_or(pos),
                )
            }
            Op::Cell(inner, position) => {
                let pos = minus(self.numbers(position, place)?, [self.world.program.origin; 3]);
                (inner, self.world.cell_at(pos).map(Place::at).ok_or(pos))
            }
            _ => return Ok(None),
        }))
    }

    /// The left side of `??`, or a move's direction: `None` if its head lies off the grid.
    pub(super) fn found(&self, id: NodeId, place: &Place) -> Attempt<Option<Value>> {
        let head = |inner, there: &Place| deep(|| self.found(inner, there));
        match self.node(id).op {
            Op::My(inner) => return head(inner, &Place::at(place.owner)),
            Op::Item { list, index } => return Ok(self.item(id, list, index, place)?.ok()),
            Op::Only(inner, test) => {
                return self
                    .only_cell(test)?
                    .map_or(Ok(None), |cell| head(inner, &Place::at(cell)));
            }
            Op::For(ref query) if query.chooses() => {
                return if self.choose_value(id, query, place)? {
                    head(query.term, place)
                } else {
                    Ok(None)
                };
            }
            _ => {}
        }
        match self.try_look(id, place)? {
            Some((_, Err(_))) => Ok(None),
            Some((inner, Ok(there))) if self.node(inner).op.may_lie_off() => head(inner, &there),
            _ => self.try_value(id, place).map(Some),
        }
    }

    pub(super) fn numbers(&self, [layer, row, col]: [NodeId; 3], place: &Place) -> Attempt<Pos> {
        let code = |node| self.try_value(node, place).map(|value| value.code());
        Ok([code(layer)?, code(row)?, code(col)?])
    }

    /// One step in the direction that a node has given.
    pub(super) fn step(&self, id: NodeId, direction: &Value) -> Result<Pos> {
        let direction = Direction::ALL[direction.code() as usize];
        if direction.crosses_layers() && !self.world.program.is_3d {
            return Err(self.no_layers(id, direction));
        }
        Ok(direction.offset())
    }
}

fn converted(value: Value, ty: Type) -> Value {
    match (ty, &value) {
        (Type::Float, Value::Int(_)) => Value::Float(value.float()),
        (Type::Text, Value::Text(_)) => value,
        (Type::Text, _) => Value::text(value.to_string()),
        _ => value,
    }
}
