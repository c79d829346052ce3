//! Sorts cells into classes by the things about them that never change.

use std::ops::Range;

use crate::engine::bytecode::Formula;
use crate::engine::context::Context;
use crate::engine::tables::number_in;
use crate::eval::world::World;
use crate::grid::{Column, Lane, Strip, extremes, plane_of, translate, vectorized, with_cells};
use crate::plan::{Attribute, Fixed, never_changes};
use crate::program::{Axis, NodeId, Op, Type, Unary, Value};

/// A class is a byte.
const MOST_CLASSES: usize = 256;
/// A field is tabulated if its values lie this close together.
const MOST_CODES: u64 = 1 << 14;

/// How to find, for a cell, the number of an expression's value.
enum Sorter {
    /// By a field's code, from `low`.
    Codes {
        plane: usize,
        low: i64,
        numbers: Vec<u8>,
    },
    /// By whether a field is below, at or above a constant.
    Sides {
        plane: usize,
        pivot: Value,
        numbers: Vec<u8>,
    },
    Along {
        axis: usize,
        numbers: Vec<u8>,
    },
    Edge {
        numbers: Vec<u8>,
    },
    /// 1 for the cell at this index.
    One(usize),
}

/// A class has a digit for each unchanging expression, then one for whether the row is odd.
#[derive(Default)]
pub(crate) struct Classes {
    /// Each with the number of its digit's values.
    sorters: Vec<(Sorter, usize)>,
    /// For each expression, the value that each digit stands for.
    pub values: Vec<Vec<Option<Value>>>,
}

impl Classes {
    pub fn new(context: &Context, fixed: &[Fixed]) -> Option<Classes> {
        let mut classes = Classes::default();
        for fixed in fixed {
            let mut values = Vec::new();
            classes.add(Sorter::new(context, fixed, &mut values)?, values.len())?;
            classes.values.push(values);
        }
        Some(classes)
    }

    /// Adds a digit that is 1 for a single cell, and gives its place.
    pub fn single_out(&mut self, index: usize) -> Option<usize> {
        self.add(Sorter::One(index), 2)?;
        self.values.push([false, true].map(|is_it| Some(Value::Truth(is_it))).to_vec());
        Some(self.values.len() - 1)
    }

    pub fn tell_rows_apart(&mut self, rows: usize) -> Option<()> {
        let numbers = (0..rows).map(|row| (row % 2) as u8).collect();
        self.add(Sorter::Along { axis: Axis::Row as usize, numbers }, 2)
    }

    fn add(&mut self, sorter: Sorter, values: usize) -> Option<()> {
        self.sorters.push((sorter, values));
        (self.count() <= MOST_CLASSES).then_some(())
    }

    /// Whether they suit only a grid of the size that they were made for.
    pub fn go_by_size(&self) -> bool {
        self.sorters.iter().any(|sorter| matches!(sorter.0, Sorter::Along { .. } | Sorter::One(_)))
    }

    pub fn count(&self) -> usize {
        self.sorters.iter().map(|sorter| sorter.1).product()
    }

    pub fn digit(&self, class: usize, place: usize) -> usize {
        let below: usize = self.sorters[..place].iter().map(|sorter| sorter.1).product();
        self.sorters.get(place).map_or(0, |sorter| class / below % sorter.1)
    }

    /// Whether two classes that differ only in this digit can give different results.
    pub fn goes_by_digit<T: PartialEq>(&self, place: usize, result: impl Fn(usize) -> T) -> bool {
        let below: usize = self.sorters[..place].iter().map(|sorter| sorter.1).product();
        (0..self.count())
            .any(|class| result(class) != result(class - below * self.digit(class, place)))
    }

    pub fn is_in_odd_row(&self, class: usize) -> bool {
        self.digit(class, self.values.len()) == 1
    }

    /// Finds the classes of these cells. Those of halos are arbitrary.
    pub fn sort(&self, world: &World, span: Range<usize>, classes: &mut [u8], digits: &mut [u8]) {
        classes.fill(0);
        for (sorter, values) in self.sorters.iter().rev() {
            sorter.sort(world, span.clone(), digits);
            let (pairs, base) = (classes.iter_mut().zip(&*digits), *values as u8);
            vectorized(
                world.tuning.level,
                #[inline(always)]
                move || {
                    pairs.for_each(move |(class, &digit)| {
                        *class = class.wrapping_mul(base).wrapping_add(digit)
                    })
                },
            );
        }
    }
}

impl Sorter {
    fn new(context: &Context, fixed: &Fixed, values: &mut Vec<Option<Value>>) -> Option<Sorter> {
        let (world, ty) = (context.world, context.node(fixed.leaf).ty);
        let mut formula = Formula::new(context, fixed.node, &|node| node == fixed.leaf);
        let mut numbered = |inputs: &mut dyn Iterator<Item = Value>| -> Option<Vec<u8>> {
            let number = |input: Value| {
                u8::try_from(number_in(
                    values,
                    formula.evaluate(context, 0, |_| Some(input.clone())),
                ))
                .ok()
            };
            inputs.map(number).collect()
        };
        let plane = match fixed.reads {
            Attribute::Field(field) if world.grid.mask_of(field).is_some() => return None,
            Attribute::Field(field) => plane_of(field),
            Attribute::Edge => {
                let numbers = numbered(&mut [false, true].into_iter().map(Value::Truth))?;
                return Some(Sorter::Edge { numbers });
            }
            Attribute::Coordinate(axis) => {
                let places = 0..world.grid.size[axis as usize] as i64;
                let numbers =
                    numbered(&mut places.map(|at| Value::Int(at + world.program.origin)))?;
                return Some(Sorter::Along { axis: axis as usize, numbers });
            }
        };
        let cells = &world.grid.planes[plane].cells;
        let (low, high) = with_cells!(cells, cells => {
            extremes(world.tuning.level, cells).map(|(low, high)| (low.int(), high.int()))?
        });
        if ty != Type::Float && high.abs_diff(low) < MOST_CODES {
            let numbers = numbered(&mut (low..=high).map(|code| Value::from_code(code, ty)))?;
            return Some(Sorter::Codes { plane, low, numbers });
        }
        let pivot = pivot_of(context, fixed)?;
        let beside = match pivot {
            Value::Float(x) => [x.next_down(), x, x.next_up()].map(|x| Value::Float(x + 0.0)),
            Value::Int(n) => [n.saturating_sub(1), n, n.saturating_add(1)].map(Value::Int),
            _ => return None,
        };
        // An integer field that is compared as a float stands in as one.
        let leaf = if let Op::Binary(_, a, b) = context.node(fixed.node).op {
            if never_changes(world.program, a) { b } else { a }
        } else {
            fixed.leaf
        };
        let mut formula = Formula::new(context, fixed.node, &|node| node == leaf);
        let numbers = beside.map(|input| {
            number_in(values, formula.evaluate(context, 0, |_| Some(input.clone()))) as u8
        });
        Some(Sorter::Sides { plane, pivot, numbers: numbers.to_vec() })
    }

    fn sort(&self, world: &World, span: Range<usize>, digits: &mut [u8]) {
        let grid = &world.grid;
        let mut by_strips = |digit: &dyn Fn(Strip, &mut [u8])| {
            for strip in grid.layout.strips(span.clone()) {
                digit(strip, &mut digits[strip.index - span.start..][..strip.len]);
            }
        };
        match self {
            Sorter::One(index) => {
                digits.fill(0);
                if span.contains(index) {
                    digits[index - span.start] = 1;
                }
            }
            Sorter::Along { axis: 2, numbers } => by_strips(&|strip, digits| {
                digits.copy_from_slice(&numbers[strip.pos[2] as usize..][..strip.len])
            }),
            Sorter::Along { axis, numbers } => {
                by_strips(&|strip, digits| digits.fill(numbers[strip.pos[*axis] as usize]))
            }
            Sorter::Edge { numbers } => by_strips(&|strip, digits| {
                let is_outermost =
                    |axis: usize, at: i64| at == 0 || at + 1 == grid.size[axis] as i64;
                let mut axes = usize::from(!world.program.is_3d)..2;
                digits.fill(
                    numbers[usize::from(axes.any(|axis| is_outermost(axis, strip.pos[axis])))],
                );
                for end in [0, strip.len - 1] {
                    if is_outermost(2, strip.pos[2] + end as i64) {
                        digits[end] = numbers[1];
                    }
                }
            }),
            Sorter::Codes { plane, low, numbers } => match &grid.planes[*plane].cells {
                Column::U8(codes) => {
                    let mut table = [0; 256];
                    table[*low as usize..][..numbers.len()].copy_from_slice(numbers);
                    translate(&table, &codes[span], digits);
                }
                cells => with_cells!(cells, codes => {
                    for (digit, code) in digits.iter_mut().zip(&codes[span]) {
                        *digit = numbers[(code.int() - low) as usize];
                    }
                }),
            },
            Sorter::Sides { plane, pivot, numbers } => {
                let cells = &grid.planes[*plane].cells;
                match (cells, pivot) {
                    (Column::F64(floats), _) => {
                        by_side(floats[span].iter().copied(), pivot.float(), numbers, digits)
                    }
                    (_, Value::Float(pivot)) => {
                        let floats = span.map(|index| Value::Int(cells.code(index)).float());
                        by_side(floats, *pivot, numbers, digits)
                    }
                    _ => {
                        by_side(span.map(|index| cells.code(index)), pivot.code(), numbers, digits)
                    }
                }
            }
        }
    }
}

fn by_side<T: PartialOrd>(
    values: impl Iterator<Item = T>,
    pivot: T,
    numbers: &[u8],
    digits: &mut [u8],
) {
    for (digit, value) in digits.iter_mut().zip(values) {
        *digit = numbers[usize::from(value >= pivot) + usize::from(value > pivot)];
    }
}

/// The constant with which an expression compares a field, if that is all it does.
fn pivot_of(context: &Context, fixed: &Fixed) -> Option<Value> {
    let is_field = |node: NodeId| {
        node == fixed.leaf || context.node(node).op == Op::Unary(Unary::Float, fixed.leaf)
    };
    match context.node(fixed.node).op {
        Op::Binary(op, field, other) | Op::Binary(op, other, field)
            if op.compares() && is_field(field) && never_changes(context.world.program, other) =>
        {
            context.whole(other).ok()
        }
        _ => None,
    }
}
