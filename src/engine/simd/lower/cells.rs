//! What a cell has: its planes, its position, its age and its draws, also at a neighbour.

use super::{DerivedPlane, Lanes, Lowering, Source, Uniform};
use crate::engine::simd::instruction::{Drawn, Instruction, Pair};
use crate::engine::simd::{Code, Reg};
use crate::eval::Place;
use crate::eval::draw::threshold;
use crate::grid::{Bounds, KINDS, Pos, SINCE, Width, plus};
use crate::program::{Binary, Direction, Edges, INF, NodeId, Op, Toward, Type, Value};
use crate::stack::deep;

const HERE: Pos = [0; 3];
/// No pattern gets this far, since each step takes it a bounded way.
const ENDLESS: Bounds = Bounds::new(-(1 << 56), 1 << 56);

/// A value at another cell, and whether there is such a cell.
pub(super) struct Sought {
    pub value: Lanes,
    pub found: Reg,
}

impl Lowering<'_> {
    fn edges(&self) -> Edges {
        self.context.world.program.edges
    }

    pub(super) fn source_number(
        &mut self,
        source: Source,
        known: Option<(Bounds, Width)>,
    ) -> usize {
        let sources = &mut self.needs.sources;
        sources.iter().position(|needed| needed.0 == source).unwrap_or_else(|| {
            sources.push((source, known));
            sources.len() - 1
        })
    }

    /// A plane's value at an offset, for a test whose result never changes.
    pub(super) fn load_lasting(&mut self, plane: usize, cell: Pos) -> Option<Reg> {
        let grid = &self.context.world.grid;
        let stored = grid
            .planes
            .get(plane)
            .filter(|stored| stored.is_used() && grid.layout.within_halo(cell))?;
        if self.in_void {
            return Some(self.code.constant(&stored.blank));
        }
        let number =
            self.source_number(Source::Grid(plane), Some((stored.bounds, stored.cells.width())));
        Some(self.code.add(
            Instruction::Load(number, grid.layout.shift(cell)),
            stored.cells.width(),
            stored.bounds,
        ))
    }

    pub fn load(&mut self, plane: usize, cell: Pos) -> Option<Reg> {
        let reg = self.load_lasting(plane, cell)?;
        if !self.in_void {
            let number = self.source_number(Source::Grid(plane), None);
            self.needs.footprint.push((number, self.context.world.grid.layout.shift(cell)));
        }
        Some(reg)
    }

    pub(super) fn load_derived(&mut self, recipe: DerivedPlane, cell: Pos) -> Option<Reg> {
        let layout = &self.context.world.grid.layout;
        layout.within_halo(cell).then(|| self.load_derived_along(recipe, layout.shift(cell)))?
    }

    pub(super) fn load_derived_along(&mut self, recipe: DerivedPlane, shift: isize) -> Option<Reg> {
        self.can_derive(&recipe).then_some(())?;
        let known = self.context.derive(&recipe);
        let (number, (bounds, width)) =
            (self.source_number(Source::Derived(recipe), known), known?);
        self.needs.footprint.push((number, shift));
        Some(self.code.add(Instruction::Load(number, shift), width, bounds))
    }

    /// Counted from 0.
    pub(super) fn coordinate(&mut self, axis: usize, cell: Pos) -> Reg {
        let side = self.context.world.grid.size[axis] as i64;
        let bounds =
            if self.context.world.is_endless() { ENDLESS } else { Bounds::new(0, side - 1) };
        let own = self.code.add(Instruction::Coordinate(axis), bounds.width(), bounds);
        if self.edges() != Edges::Wrap {
            return self.code.offset(own, cell[axis]);
        }
        let ahead = self.code.offset(own, cell[axis].rem_euclid(side));
        let (is_past, back) = (
            self.code.compare_with(Binary::GreaterOrEqual, ahead, side),
            self.code.offset(ahead, -side),
        );
        let wrapped = self.code.select(is_past, back, ahead);
        self.code.narrow(wrapped, bounds)
    }

    /// Whether a position, on any of these axes, lies `margin` or less inside the border, or past it.
    fn is_within_of_border(
        &mut self,
        cell: Pos,
        axes: impl Iterator<Item = usize>,
        margin: i64,
    ) -> Reg {
        axes.fold(Code::FALSE, |any, axis| {
            let (at, side) =
                (self.coordinate(axis, cell), self.context.world.grid.size[axis] as i64);
            let is_near = self.code.escapes(at, Bounds::new(margin, side - 1 - margin));
            self.code.or(any, is_near)
        })
    }

    pub(super) fn is_outside(&mut self, cell: Pos) -> Reg {
        match self.edges() {
            Edges::Kind(_) => {
                self.is_within_of_border(cell, (0..3).filter(|&axis| cell[axis] != 0), 0)
            }
            _ => Code::FALSE,
        }
    }

    pub(super) fn is_edge(&mut self, cell: Pos) -> Reg {
        let first_axis = usize::from(!self.context.world.program.is_3d);
        let has_halo =
            self.context.world.grid.layout.halo[first_axis..].iter().all(|&halo| halo > 0);
        // The halo tells it in one loop, where coordinates would have to be made row by row.
        if self.edges() == Edges::Nothing && cell == HERE && has_halo && !self.in_void {
            let steps = (first_axis..3).flat_map(|axis| [-1, 1].map(|by| (axis, by)));
            let beside =
                steps.map(|(axis, by)| std::array::from_fn(|n| if n == axis { by } else { 0 }));
            let there: Vec<Reg> = beside.map(|offset| self.exists(offset)).collect();
            if let Some(count) = self.code.sum(&there) {
                return self.code.compare_with(Binary::Less, count, there.len() as i64);
            }
        }
        let (is_outermost, is_outside) =
            (self.is_within_of_border(cell, first_axis..3, 1), self.is_outside(cell));
        self.code.and_not(is_outermost, is_outside)
    }

    /// Whether there is a cell, perhaps an outside one, at this offset.
    pub(super) fn exists(&mut self, cell: Pos) -> Reg {
        if self.edges() != Edges::Nothing || cell == HERE {
            return Code::TRUE;
        }
        let exists = match self.load_lasting(KINDS, cell) {
            Some(kind) => self.code.compare_with(
                Binary::Less,
                kind,
                self.context.world.program.kinds.len() as i64,
            ),
            None => {
                let is_off = self.is_within_of_border(cell, 0..3, 0);
                self.code.not(is_off)
            }
        };
        self.code.common.insert(exists);
        exists
    }

    /// Whether rules can change the cell at this offset.
    pub(super) fn is_inside(&mut self, cell: Pos) -> Reg {
        let (exists, is_outside) = (self.exists(cell), self.is_outside(cell));
        self.code.and_not(exists, is_outside)
    }

    pub(super) fn only_inside(&mut self, lanes: Lanes, cell: Pos) -> Lanes {
        let is_outside = self.is_outside(cell);
        self.or_fallback(lanes, is_outside)
    }

    pub(super) fn time(&mut self) -> Option<Reg> {
        self.uniform(Uniform::Time, Type::Int)
    }

    pub(super) fn age(&mut self, cell: Pos) -> Option<Reg> {
        let (time, since) = (self.time()?, self.load(SINCE, cell)?);
        Some(self.code.pair(
            Pair::Subtract,
            time,
            since,
            Bounds::new(0, self.code.bounds(time).high),
        ))
    }

    pub(super) fn draw(&mut self, site: u32, offset: Pos) -> Reg {
        self.code.add(
            Instruction::Draw { site, offset, gives: Drawn::Float },
            Width::F64,
            Bounds::default(),
        )
    }

    /// Whether a draw is below a float. Against a constant, it is never made a float.
    pub(super) fn draw_is_below(&mut self, site: u32, offset: Pos, chance: Reg) -> Reg {
        match self.code.constant_bits(chance).map(|bits| f64::from_bits(bits as u64)) {
            Some(..=0.0) => Code::FALSE,
            Some(1.0..) => Code::TRUE,
            Some(chance) => self.code.test(Instruction::Draw {
                site,
                offset,
                gives: Drawn::Below(threshold(chance)),
            }),
            None => {
                let draw = self.draw(site, offset);
                self.code.compare(Binary::Less, draw, chance)
            }
        }
    }

    pub(super) fn pick(&mut self, site: u32, items: &[NodeId], place: &Place) -> Lanes {
        let nth = match items.len() {
            count @ 2..=256 if count.is_power_of_two() => {
                let gives = Drawn::HighBits(count.ilog2());
                let draw = Instruction::Draw { site, offset: place.cell, gives };
                self.code.add(draw, Width::U8, Bounds::new(0, count as i64 - 1))
            }
            count => {
                let (draw, count) = (self.draw(site, place.cell), self.code.float(count as f64));
                self.code.pair(Pair::Multiply, draw, count, Bounds::default())
            }
        };
        let mut picked = self.unchecked_value(items[0], place);
        for (number, &item) in items.iter().enumerate().skip(1) {
            let least = match self.code.width(nth) {
                Width::F64 => self.code.float(number as f64),
                _ => self.code.int(number as i64),
            };
            let item = self.unchecked_value(item, place);
            let is_reached = self.code.compare(Binary::GreaterOrEqual, nth, least);
            picked = self.select(is_reached, item, picked);
        }
        picked
    }

    /// On a large grid, code is made for the value that a uniform direction has now. Code for all
    /// its values would look in each direction, and at each depth of `at` in as many again.
    fn pinned(&mut self, direction: Reg) -> Option<Direction> {
        let world = self.context.world;
        let &Instruction::Uniform(number) = &self.code.slot(direction).instruction else {
            return None;
        };
        (2 * world.grid.layout.cells() as u64 >= world.tuning.thresholds.simd_build)
            .then_some(())?;
        let (uniform, assumed) = &mut self.needs.uniforms[number];
        let code = uniform.value(&self.context)?.code();
        let way = Some(Direction::ALL[code as usize])
            .filter(|way| world.program.is_3d || !way.crosses_layers())?;
        *assumed = Some(Bounds::new(code, code));
        Some(way)
    }

    /// The directions that a node may be, each with the lanes in which it is, and the fallback mask.
    pub(super) fn directions(&mut self, id: NodeId, place: &Place) -> (Vec<(Direction, Reg)>, Reg) {
        let (program, lanes) = (self.context.world.program, self.value(id, place));
        if let Some(way) = self.pinned(lanes.reg) {
            return (vec![(way, Code::TRUE)], lanes.fallback);
        }
        let (mut cases, mut fallback) = (Vec::new(), lanes.fallback);
        let given = &self.context.world.given_fields;
        let named = program.directions_of(id, &|field| given.contains(&field));
        for direction in named {
            let is_it = self.code.compare_with(Binary::Equal, lanes.reg, direction as i64);
            if direction.crosses_layers() && !program.is_3d {
                fallback = self.code.or(fallback, is_it);
            } else if is_it != Code::FALSE {
                cases.push((direction, is_it));
            }
        }
        if program.graph.literal(id).is_none() {
            // A lane that matches no case must not be taken for one of them.
            let is_known = self.code.any(cases.iter().map(|case| case.1));
            let is_other = self.code.not(is_known);
            fallback = self.code.or(fallback, is_other);
        }
        (cases, fallback)
    }

    /// `E at D`, and with `through_heads` any `at` or `my` at the head of `E` as well.
    fn seek(&mut self, id: NodeId, place: &Place, through_heads: bool) -> Option<Sought> {
        let node = self.context.node(id);
        // Such a value fails if it lies off the grid, and so leaves its lanes to bytecode.
        let is_uniform = through_heads && node.is_whole_grid() && node.ty != Type::Truth;
        let (inner, toward) = match node.op {
            Op::For(ref query) if query.chooses() && !is_uniform => {
                return self.choose(query, place);
            }
            Op::Item { list, index } if !is_uniform => return self.sought_item(list, index, place),
            Op::Only(..) if !is_uniform => return None,
            Op::At(inner, toward) if !self.in_void => (inner, toward),
            Op::My(inner) => {
                return self
                    .at_owner(|this| deep(|| this.seek(inner, &Place::at(place.owner), true)));
            }
            Op::Cell(..) => return None,
            _ => return Some(Sought { value: self.value(id, place), found: Code::TRUE }),
        };
        let (steps, fallback) = match toward {
            Toward::Offset(offset) => self.offsets(offset, place)?,
            Toward::Direction(direction) => {
                let (cases, fallback) = self.directions(direction, place);
                (
                    cases
                        .into_iter()
                        .map(|(direction, is_it)| (direction.offset(), is_it))
                        .collect(),
                    fallback,
                )
            }
        };
        let mut result: Option<Sought> = None;
        for (step, is_it) in steps {
            let there =
                Place { cell: plus(place.cell, step), offset: plus(place.offset, step), ..*place };
            if !self.context.world.grid.layout.within_halo(there.cell) || self.is_too_long() {
                return None;
            }
            let mut next = if through_heads {
                deep(|| self.seek(inner, &there, true))?
            } else {
                Sought { value: self.value(inner, &there), found: Code::TRUE }
            };
            let exists = self.exists(there.cell);
            (next.found, next.value.fallback) =
                (self.code.and(exists, next.found), self.code.and(exists, next.value.fallback));
            result = Some(match result {
                Some(other) => Sought {
                    value: self.select(is_it, next.value, other.value),
                    found: self.code.select(is_it, next.found, other.found),
                },
                None => next,
            });
        }
        let Sought { value, found } = result?;
        let value = self.or_fallback(value, fallback);
        Some(Sought { value: self.only_inside(value, place.cell), found })
    }

    pub(super) fn at(&mut self, id: NodeId, place: &Place) -> Option<Lanes> {
        let Sought { value, found } = self.seek(id, place, false)?;
        if self.context.node(id).ty == Type::Truth {
            return Some(Lanes { reg: self.code.and(value.reg, found), ..value });
        }
        let is_missing = self.code.not(found);
        Some(self.or_fallback(value, is_missing))
    }

    pub(super) fn coalesce(
        &mut self,
        a: NodeId,
        b: NodeId,
        ty: Type,
        place: &Place,
    ) -> Option<Lanes> {
        let Sought { value, found } = self.seek(a, place, true)?;
        let is_infinite = self.code.is_infinite(value.reg);
        let stands = self.code.and_not(found, is_infinite);
        let bounds = self.code.bounds(value.reg);
        let finite = match self.code.width(value.reg) {
            Width::F64 => value.reg,
            _ if ty == Type::Float => self.code.cast(value.reg, Width::F64),
            _ if bounds.is_finite() => value.reg,
            _ => self.code.narrow(value.reg, bounds.finite()),
        };
        let other = self.unchecked_value(b, place);
        let chosen = self.select(stands, Lanes::valid(finite), other);
        Some(self.or_fallback(chosen, value.fallback))
    }

    pub(super) fn distance(&mut self, id: NodeId, from: NodeId, cell: Pos) -> Option<Lanes> {
        let (ty, mut reg) =
            (self.context.node(id).ty, self.load_derived(DerivedPlane::Node(id), cell)?);
        let near = if ty == Type::Truth { Value::Truth(true) } else { Value::from_code(0, ty) };
        let (near, far) = (self.code.constant(&near), self.unreached(ty));
        if ty == Type::Int {
            let has_no_way = self.code.compare_with(Binary::Less, reg, 0);
            reg = self.code.select(has_no_way, far, reg);
        }
        let is_outside = self.is_outside(cell);
        if is_outside == Code::FALSE {
            return Some(Lanes::valid(reg));
        }
        let is_source = self.value(from, &Place::at(cell));
        let outside = Lanes { reg: self.code.select(is_source.reg, near, far), ..is_source };
        Some(self.select(is_outside, outside, Lanes::valid(reg)))
    }

    /// What a `distance` or a `reached` is where no way leads, and so where there is no cell.
    pub(super) fn unreached(&mut self, ty: Type) -> Reg {
        if ty == Type::Truth { Code::FALSE } else { self.code.constant(&Value::from_code(INF, ty)) }
    }
}
