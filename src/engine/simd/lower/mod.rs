//! Turns expressions into SIMD code.
//!
//! A [`Place`] here is relative: its cell and its owner are offsets from the lane's own cell.

mod cells;
mod computed;
mod each;
mod integers;
mod numbers;
mod quiet;
mod ranges;
mod rules;
mod shared;
mod sums;
mod tables;

use rustc_hash::FxHashMap;

pub(crate) use rules::{Movers, PassOutputs};

use super::Code;
use super::instruction::{Instruction, Reg};
use crate::engine::context::Context;
use crate::eval::{Place, shape};
use crate::grid::{Bounds, KINDS, Pos, Width, plane_of};
use crate::program::{Binary, Fold, Gather, LocalId, NodeId, Op, Type, Uses, Value};
use crate::stack::deep;

/// Past this much code, whatever is still to be lowered is left to bytecode.
const MOST_INSTRUCTIONS: usize = 200_000;

/// A value in every lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes {
    pub reg: Reg,
    /// The fallback mask, a truth: the value may be wrong, or working it out may fail.
    pub fallback: Reg,
    /// A float that is also invalid wherever it is not finite. Sums and products pass that on, so
    /// a whole formula needs one test.
    unchecked: bool,
}

impl Lanes {
    pub fn valid(reg: Reg) -> Lanes {
        Lanes { reg, fallback: Code::FALSE, unchecked: false }
    }
}

/// What a cell adds to a query: a value, if the cell passes the filters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    pub fold: Fold,
    pub value: NodeId,
    pub filters: Vec<NodeId>,
}

impl Term {
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.filters.iter().copied().chain([self.value])
    }
}

/// A plane that code cannot work out lane by lane, and reads instead.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DerivedPlane {
    /// A distance, in which a negative integer is `inf`, or a query on a region.
    Node(NodeId),
    /// Any value of a cell that is worth computing only once.
    Shared(NodeId),
    /// The sum of the term over all rows before, wrapping round in this width.
    ColumnSums(Term, Width),
    /// The sum of those over all places before.
    AreaSums(Term, Width),
    /// The term combined along an endless ray.
    Ray { term: Term, step: Pos, blocker: Option<NodeId> },
}

/// A plane to read: one of the grid, or one that is worked out from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Grid(usize),
    Derived(DerivedPlane),
}

/// A whole-grid value that may change from one run of the code to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Uniform {
    Time,
    Node(NodeId),
}

impl Uniform {
    pub fn value(self, context: &Context) -> Option<Value> {
        match self {
            Uniform::Time => Some(Value::Int(context.world.time())),
            Uniform::Node(node) => context.whole(node).ok(),
        }
    }
}

/// What code reads, and what it takes for granted. `None` stands for something that had no value.
#[derive(Debug, Default)]
pub(crate) struct Needs {
    pub uniforms: Vec<(Uniform, Option<Bounds>)>,
    pub sources: Vec<(Source, Option<(Bounds, Width)>)>,
    /// The values that a lane depends on: a source by its number here, and how far along.
    pub footprint: Vec<(usize, isize)>,
    /// The tests and chances that it takes to vanish at a quiet cell.
    pub quiet: Vec<quiet::Quiet>,
    /// Some query on a region was left to the fallback.
    pub deferred_regions: bool,
    /// The nodes that are left to bytecode in every lane, and why.
    pub unlowered: Vec<(NodeId, &'static str)>,
}

pub(crate) struct Lowering<'a> {
    pub code: Code,
    pub needs: Needs,
    /// Queries on regions are left to the fallback, which is cheaper when few cells ask.
    pub defers_regions: bool,
    context: Context<'a>,
    known: FxHashMap<(NodeId, Place, bool, usize), Lanes>,
    tables: FxHashMap<Reg, tables::Tabled>,
    /// How many cells the range has whose term is being lowered, if that may read shared planes.
    readers: usize,
    /// The place's cell is taken to be past a border with no `edges`, where planes are blank.
    in_void: bool,
    /// The names of the `for`s that are being unrolled, and how many copies have been made in all.
    unrolled: Vec<LocalId>,
    copies: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(context: Context<'a>) -> Lowering<'a> {
        Lowering {
            code: Code::new(&context.world.tuning),
            needs: Needs::default(),
            defers_regions: false,
            context,
            known: FxHashMap::default(),
            tables: FxHashMap::default(),
            readers: 0,
            in_void: false,
            unrolled: Vec::new(),
            copies: 0,
        }
    }

    /// A node's value, with a `fallback` mask that lacks nothing.
    pub fn value(&mut self, id: NodeId, place: &Place) -> Lanes {
        let lanes = self.unchecked_value(id, place);
        self.checked(lanes)
    }

    fn checked(&mut self, lanes: Lanes) -> Lanes {
        if !lanes.unchecked {
            return lanes;
        }
        let failed = self
            .tabled_failures(lanes.reg)
            .unwrap_or_else(|| self.code.test(Instruction::NotFinite(lanes.reg)));
        self.or_fallback(Lanes { unchecked: false, ..lanes }, failed)
    }

    pub fn or_fallback(&mut self, lanes: Lanes, more: Reg) -> Lanes {
        Lanes { fallback: self.code.or(lanes.fallback, more), ..lanes }
    }

    fn unknown(&mut self, ty: Type) -> Lanes {
        Lanes { fallback: Code::TRUE, ..self.constant(&Value::from_code(0, ty)) }
    }

    fn constant(&mut self, value: &Value) -> Lanes {
        Lanes::valid(self.code.constant(value))
    }

    fn is_too_long(&self) -> bool {
        self.code.len().max(self.known.len()).max(32 * self.copies) > MOST_INSTRUCTIONS
    }

    fn unchecked_value(&mut self, id: NodeId, place: &Place) -> Lanes {
        let node = self.context.node(id);
        let of_cell = node.uses.contains(Uses::CELL);
        let key = (
            id,
            place.as_seen_by(node.uses),
            self.in_void && of_cell,
            if of_cell { self.readers } else { 0 },
        );
        if let Some(&lanes) = self.known.get(&key) {
            return lanes;
        }
        let lowered = match node.ty {
            Type::Text | Type::List(_) => None,
            _ if self.is_too_long() => None,
            _ if node.is_whole_grid() && (self.is_fixed(id) || !self.is_unrolled(id)) => {
                self.whole_grid(id)
            }
            _ => deep(|| self.shared(id, place).or_else(|| self.per_cell(id, place))),
        };
        if lowered.is_none() && !self.in_void && !node.is_whole_grid() {
            self.note_unlowered(id);
        }
        let lanes = lowered.unwrap_or_else(|| self.unknown(node.ty));
        self.known.insert(key, lanes);
        lanes
    }

    fn note_unlowered(&mut self, id: NodeId) {
        let (node, graph) = (self.context.node(id), &self.context.world.program.graph);
        let reason = match node.op {
            _ if node.op.range().is_some_and(|range| graph.region_in(range).is_some()) => return,
            _ if node.ty.is_boxed() => "it has no lanes for text",
            _ if self.is_too_long() => "the code would be too long",
            Op::Item { .. } | Op::Binary(Binary::Index, ..) => "this list changes, or is long",
            Op::For(_) => "this `for` has many values, or no constant ones",
            Op::Cell(..) => "this reads a position that differs from cell to cell",
            Op::Best { .. } => "it has no plane for one cell of an endless grid",
            Op::Unary(..) => "this function has no lanes for so many values",
            _ if !node.locals.is_empty() => "this depends on the name of a `for`",
            Op::Distance(..) | Op::Reached(_) | Op::Search(_) | Op::Among(_) => return,
            _ => "this looks farther than the margin around the grid",
        };
        if self.needs.unlowered.iter().all(|known| known.1 != reason) {
            self.needs.unlowered.push((id, reason));
        }
    }

    fn whole_grid(&mut self, id: NodeId) -> Option<Lanes> {
        let node = self.context.node(id);
        if self.is_fixed(id) {
            return Some(self.constant(&self.context.whole(id).ok()?));
        }
        let uniform = if node.op == Op::Time { Uniform::Time } else { Uniform::Node(id) };
        self.uniform(uniform, node.ty).map(Lanes::valid)
    }

    fn uniform(&mut self, uniform: Uniform, ty: Type) -> Option<Reg> {
        let bounds = uniform.value(&self.context).map(|value| {
            self.context
                .assume(uniform, if ty == Type::Truth { Bounds::TRUTH } else { Bounds::of(&value) })
        });
        let uniforms = &mut self.needs.uniforms;
        let number = uniforms.iter().position(|known| known.0 == uniform).unwrap_or(uniforms.len());
        if number == uniforms.len() {
            uniforms.push((uniform, bounds));
        }
        let width = if ty == Type::Float { Width::F64 } else { bounds?.width() };
        Some(self.code.add(Instruction::Uniform(number), width, bounds?))
    }

    /// `None` if it has no vector form.
    fn per_cell(&mut self, id: NodeId, place: &Place) -> Option<Lanes> {
        let (node, program) = (self.context.node(id), self.context.world.program);
        if self.in_void && matches!(node.op, Op::Distance(..) | Op::Reached(_)) {
            return Some(Lanes::valid(self.unreached(node.ty)));
        } else if self.in_void && node.uses.contains(Uses::CELL) && !is_made_of_own_values(&node.op)
        {
            return None;
        }
        Some(match &node.op {
            Op::Kind => Lanes::valid(self.load(KINDS, place.cell)?),
            Op::IsKind(kind) => {
                let kinds = if self.context.plan().lasting[kind.index()] {
                    self.load_lasting(KINDS, place.cell)
                } else {
                    self.load(KINDS, place.cell)
                }?;
                Lanes::valid(self.code.compare_with(Binary::Equal, kinds, kind.index() as i64))
            }
            Op::Field(field) => {
                let mut lanes = Lanes::valid(self.load(plane_of(*field), place.cell)?);
                if let Some(mask) = self.context.world.grid.mask_of(*field) {
                    lanes.fallback = self.load(mask, place.cell)?;
                }
                if program.fields[field.index()].outside.is_some() {
                    lanes
                } else {
                    self.only_inside(lanes, place.cell)
                }
            }
            Op::Coordinate(axis) => {
                let from_zero = self.coordinate(*axis as usize, place.cell);
                Lanes::valid(self.code.offset(from_zero, program.origin))
            }
            Op::Edge => Lanes::valid(self.is_edge(place.cell)),
            Op::Outside => Lanes::valid(self.is_outside(place.cell)),
            Op::Age => Lanes::valid(self.age(place.cell)?),
            Op::Offset(axis) => self.constant(&Value::Int(place.offset[*axis as usize])),
            Op::Dist => self.constant(&Value::Float(shape::length(place.offset))),
            Op::Random { site } => Lanes::valid(self.draw(*site, place.cell)),
            Op::Pick { site, items } => self.pick(*site, items, place),

            Op::Unary(op, a) => self.unary(*op, *a, node.ty, place)?,
            Op::Binary(op, a, b) => self.binary_node(*op, [*a, *b], node.ty, place)?,
            Op::And(a, b) => {
                let a = self.value(*a, place);
                self.and_then(a, |this| this.value(*b, place))
            }
            Op::Or(a, b) => {
                let a = self.value(*a, place);
                let b = if a.reg == Code::TRUE { a } else { self.value(*b, place) };
                let b_fallback = self.code.and_not(b.fallback, a.reg);
                let reg = self.code.or(a.reg, b.reg);
                self.or_fallback(Lanes { reg, ..a }, b_fallback)
            }
            Op::If(test, a, b) => {
                let test = self.value(*test, place);
                let chosen = match test.reg {
                    Code::TRUE => self.unchecked_value(*a, place),
                    Code::FALSE => self.unchecked_value(*b, place),
                    _ => {
                        let (a, b) =
                            (self.unchecked_value(*a, place), self.unchecked_value(*b, place));
                        self.select(test.reg, a, b)
                    }
                };
                self.or_fallback(chosen, test.fallback)
            }
            Op::Fallback(a, b) => self.coalesce(*a, *b, node.ty, place)?,
            Op::Item { list, index } => self.item(*list, *index, place)?,

            Op::My(inner) => {
                self.at_owner(|this| this.unchecked_value(*inner, &Place::at(place.owner)))
            }
            Op::At(..) => self.at(id, place)?,
            Op::For(query) if let Gather::Fold(fold) = query.gather => {
                self.fold_values(query, fold, place)?
            }
            Op::For(_) => self.at(id, place)?,
            Op::Marked(_) | Op::Best { .. } => {
                Lanes::valid(self.load_derived(DerivedPlane::Node(id), place.cell)?)
            }
            Op::Around { range, .. } if !self.are_unrolled(&program.graph[*range].sized_by) => {
                return None;
            }
            Op::Around { fold, term, range } if program.graph.region_in(*range).is_none() => {
                let readers = self.readers;
                let result = self.around(*fold, *term, *range, place.cell);
                self.readers = readers;
                result?
            }
            Op::Around { .. } | Op::Label(_) if self.defers_regions => {
                self.needs.deferred_regions = true;
                return None;
            }
            Op::Around { .. } | Op::First(_) | Op::Label(_) => {
                let mut lanes =
                    Lanes::valid(self.load_derived(DerivedPlane::Node(id), place.cell)?);
                if matches!(node.op, Op::Around { fold: Fold::Mean, .. }) {
                    lanes.fallback = self.code.is_infinite(lanes.reg);
                }
                self.only_inside(lanes, place.cell)
            }
            Op::Search(_) | Op::Among(_) => {
                let lanes = Lanes::valid(self.load_derived(DerivedPlane::Node(id), place.cell)?);
                self.only_inside(lanes, place.cell)
            }
            Op::Distance(paths, _) | Op::Reached(paths) => {
                self.distance(id, paths.from, place.cell)?
            }
            // These are text, the same for all cells, or a gather.
            Op::Local(_) | Op::Items(_) | Op::Only(..) | Op::Ranked { .. } => return None,
            Op::Text(_) | Op::Cell(..) | Op::Total { .. } | Op::List { .. } | Op::Regions(_) => {
                return None;
            }
            Op::Literal(_) | Op::Param(_) | Op::Bound(_) | Op::Var(_) | Op::Size(_) => return None,
            Op::Time | Op::Idle | Op::Case | Op::Period | Op::PixelSize => return None,
        })
    }

    fn at_owner<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let around = (std::mem::take(&mut self.in_void), std::mem::take(&mut self.readers));
        let lowered = lower(self);
        (self.in_void, self.readers) = around;
        lowered
    }

    /// `a and b`, where `b` matters only in the lanes where `a` holds.
    pub fn and_then(&mut self, a: Lanes, b: impl FnOnce(&mut Self) -> Lanes) -> Lanes {
        if a.reg == Code::FALSE {
            return a;
        }
        let b = b(self);
        let (reg, b_fallback) = (self.code.and(a.reg, b.reg), self.code.and(a.reg, b.fallback));
        self.or_fallback(Lanes { reg, ..a }, b_fallback)
    }

    /// `first` and each of the tests, in their order.
    pub fn all(&mut self, first: Lanes, tests: &[NodeId], place: &Place) -> Lanes {
        tests
            .iter()
            .fold(first, |so_far, &test| self.and_then(so_far, |this| this.value(test, place)))
    }

    pub fn select(&mut self, test: Reg, a: Lanes, b: Lanes) -> Lanes {
        let choose = |[test, a, b]: [Option<&Value>; 3]| {
            if test?.code() != 0 { a.cloned() } else { b.cloned() }
        };
        let is_float = self.code.width(a.reg) == Width::F64 && !self.code.is_fixed(test);
        let table = is_float.then(|| self.table_of([test, a.reg, b.reg], false, choose)).flatten();
        let fallback = self.code.select(test, a.fallback, b.fallback);
        self.looked_up_or(table, fallback, |this| Some(this.blend(test, a, b))).unwrap_or(a)
    }

    fn blend(&mut self, test: Reg, mut a: Lanes, mut b: Lanes) -> Lanes {
        // An infinity that is a proper value must not be taken for a failure.
        if !self.code.bounds(a.reg).is_finite() || !self.code.bounds(b.reg).is_finite() {
            (a, b) = (self.checked(a), self.checked(b));
        }
        Lanes {
            reg: self.code.select(test, a.reg, b.reg),
            fallback: self.code.select(test, a.fallback, b.fallback),
            unchecked: a.unchecked || b.unchecked,
        }
    }
}

/// Whether an operation looks at nothing but its operands and the cell's own kind and fields.
fn is_made_of_own_values(op: &Op) -> bool {
    matches!(
        op,
        Op::Kind
            | Op::IsKind(_)
            | Op::Field(_)
            | Op::Unary(..)
            | Op::Binary(..)
            | Op::And(..)
            | Op::Or(..)
            | Op::If(..)
    )
}
