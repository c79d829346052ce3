//! The values that the name of a `for` takes, one after the other.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::World;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Span};
use crate::grid::{Pos, as_size};
use crate::program::{Clause, LocalId, NodeId, Source, Type, Value};

/// The codes that are no chars.
const SURROGATES: std::ops::Range<i64> = 0xD800..0xE000;

/// What a local stands for now. It is whole-grid or per-cell, and uses one of the two.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub value: RefCell<Value>,
    pub marks: RefCell<Marks>,
}

/// A per-cell value that is the same on all but a few cells.
#[derive(Clone, Debug)]
pub(crate) struct Marks {
    /// In reading order.
    pub cells: Vec<Pos>,
    /// One for each of those, or none if it is a set of cells.
    values: Vec<Value>,
    pub elsewhere: Value,
}

impl Default for Binding {
    fn default() -> Binding {
        let marks = Marks { cells: Vec::new(), values: Vec::new(), elsewhere: Value::Truth(false) };
        Binding { value: Value::Int(0).into(), marks: marks.into() }
    }
}

impl Marks {
    pub fn of(&self, nth: usize) -> &Value {
        self.values.get(nth).unwrap_or(&Value::Truth(true))
    }

    #[inline]
    pub fn at(&self, cell: Pos) -> &Value {
        self.cells.binary_search(&cell).map_or(&self.elsewhere, |nth| self.of(nth))
    }

    /// Whether it is a truth that holds on just its cells.
    pub fn is_set(&self) -> bool {
        self.values.is_empty() && !self.elsewhere.is_true()
    }
}

/// Whichever evaluator works out the sources.
pub(crate) trait Sources {
    type Error: From<Box<Diagnostic>>;

    fn world(&self) -> &World<'_>;
    /// The statement in which errors are underlined if they can be.
    fn statement(&self) -> Span;
    fn source_value(&self, node: NodeId) -> Result<Value, Self::Error>;
    /// The cells where a test holds, in reading order.
    fn cells_where(&self, test: NodeId) -> Result<Arc<Vec<Pos>>, Self::Error>;
}

#[derive(Clone, Copy, Default)]
enum Mode {
    #[default]
    Spent,
    List,
    Spans(Type),
    Subsets,
    Assignments,
}

/// A place in a source. It can be begun again without allocating.
#[derive(Clone, Default)]
pub(crate) struct Enumerator {
    local: Option<LocalId>,
    mode: Mode,
    /// How many values it has given.
    taken: usize,
    list: Option<Arc<Vec<Value>>>,
    /// What is left of the spans, the last first.
    spans: Vec<(i64, i64)>,
    cells: Option<Arc<Vec<Pos>>>,
    /// The cells of a subset, or each cell's item, by their numbers.
    digits: Vec<usize>,
}

#[cold]
fn refusal(sources: &impl Sources, node: NodeId, what: String, help: &str) -> Box<Diagnostic> {
    let world = sources.world();
    Diagnostic::new(codes::OUT_OF_RANGE, format!("{what}, {}", world.whereabouts(None)))
        .label(world.program.graph.span_within(node, sources.statement()), "here")
        .help(help)
}

impl Enumerator {
    #[inline]
    pub fn begin<S: Sources>(&mut self, clause: &Clause, sources: &S) -> Result<(), S::Error> {
        (self.local, self.taken, self.mode) = (Some(clause.local), 0, Mode::Spent);
        let list = |node| {
            sources
                .source_value(node)
                .map(|list| if let Value::List(items) = list { Some(items) } else { None })
        };
        self.mode = match clause.source {
            Source::List(items) => {
                self.list = list(items)?;
                Mode::List
            }
            Source::Spans(ref spans) => {
                self.spans.clear();
                for &(low, high) in spans {
                    let end = |node| match sources.source_value(node)? {
                        end if end.is_infinite() && high.is_some() => {
                            let what = format!("a span has two finite ends, and this one is {end}");
                            Err(refusal(
                                sources,
                                node,
                                what,
                                "say what stands in for an infinity, with `(... ?? VALUE)`",
                            )
                            .into())
                        }
                        end => Ok::<_, S::Error>(end.code()),
                    };
                    let first = end(low)?;
                    self.spans.push((first, high.map_or(Ok(first), end)?));
                }
                self.spans.retain(|span| span.0 <= span.1);
                self.spans.reverse();
                Mode::Spans(sources.world().program.graph[clause.name].ty)
            }
            Source::Subsets { cells, size } => {
                let (count, wanted) = (
                    self.cells.insert(sources.cells_where(cells)?).len(),
                    sources.source_value(size)?,
                );
                let Some(wanted) = (wanted.code() >= 0).then(|| as_size(wanted.code())) else {
                    let what = format!("a subset cannot have {wanted} cells");
                    return Err(
                        refusal(sources, size, what, "check the value that it comes from").into()
                    );
                };
                self.digits.clear();
                self.digits.extend(0..wanted.min(count));
                if wanted <= count { Mode::Subsets } else { Mode::Spent }
            }
            Source::Assignments { cells, items } => {
                let count = self.cells.insert(sources.cells_where(cells)?).len();
                self.list = list(items)?;
                self.digits.clear();
                self.digits.resize(count, 0);
                Mode::Assignments
            }
        };
        Ok(())
    }

    /// About how many values it has, as it begins.
    pub fn size(&self) -> f64 {
        let items = self.list.as_ref().map_or(0.0, |items| items.len() as f64);
        let cells = self.cells.as_ref().map_or(0, |cells| cells.len());
        match self.mode {
            Mode::Spent => 0.0,
            Mode::List => items,
            Mode::Spans(_) => {
                self.spans.iter().map(|span| span.1.abs_diff(span.0) as f64 + 1.0).sum()
            }
            Mode::Subsets => {
                let taken = self.digits.len().min(cells - self.digits.len());
                (0..taken).map(|nth| (cells - nth) as f64 / (nth + 1) as f64).product()
            }
            Mode::Assignments => libm::pow(items, cells as f64),
        }
    }

    /// Binds the local to the next value, if there is one. A whole-grid one is given as bits.
    #[inline]
    pub fn next(&mut self, world: &World) -> Option<i64> {
        if let (Mode::Spans(Type::Int), Some((next, last))) = (self.mode, self.spans.last_mut())
            && *next < *last
        {
            let number = std::mem::replace(next, *next + 1);
            world.bind_local(self.local?, Value::Int(number));
            return Some(number);
        }
        self.next_of_any_kind(world)
    }

    #[inline(never)]
    fn next_of_any_kind(&mut self, world: &World) -> Option<i64> {
        let value = match self.mode {
            Mode::Spent => return None,
            Mode::List => self.list.as_ref()?.get(self.taken)?.clone(),
            Mode::Spans(ty) => {
                let span = self.spans.last_mut()?;
                let code = span.0;
                if code == span.1 {
                    self.spans.pop();
                } else {
                    span.0 = if ty == Type::Char && code + 1 == SURROGATES.start {
                        SURROGATES.end
                    } else {
                        code + 1
                    };
                }
                Value::from_code(code, ty)
            }
            Mode::Subsets | Mode::Assignments => return self.next_marks(world).map(|()| 0),
        };
        self.taken += 1;
        let bits = value.bits();
        world.bind_local(self.local?, value);
        Some(bits)
    }

    #[inline(never)]
    fn next_marks(&mut self, world: &World) -> Option<()> {
        let (cells, digits) = (self.cells.as_ref()?, &mut self.digits);
        let is_first = std::mem::replace(&mut self.taken, 1) == 0;
        if let Mode::Subsets = self.mode {
            if !is_first {
                let spare = cells.len() - digits.len();
                let place = (0..digits.len()).rfind(|&place| digits[place] < spare + place)?;
                let first = digits[place] + 1;
                digits[place..].iter_mut().zip(first..).for_each(|(digit, next)| *digit = next);
            }
            world.mark_local(self.local?, |marks| {
                marks.cells.clear();
                marks.cells.extend(digits.iter().map(|&digit| cells[digit]));
            });
            return Some(());
        }
        let items = self.list.as_ref().filter(|items| !items.is_empty())?;
        if !is_first {
            let place = digits.iter().rposition(|&digit| digit + 1 < items.len())?;
            digits[place] += 1;
            digits[place + 1..].fill(0);
        }
        world.mark_local(self.local?, |marks| {
            marks.cells.clone_from(cells);
            marks.values.clear();
            marks.values.extend(digits.iter().map(|&digit| items[digit].clone()));
            marks.elsewhere = items[0].clone();
        });
        Some(())
    }
}

/// Calls `visit` with each combination of the clauses' values bound, and with its number from 0.
/// If `visit` breaks off, that combination stays bound.
pub(crate) fn each_binding<S: Sources>(
    clauses: &[Clause],
    sources: &S,
    mut visit: impl FnMut(u64) -> Result<ControlFlow<()>, S::Error>,
) -> Result<(), S::Error> {
    let (world, mut places) = (sources.world(), vec![Enumerator::default(); clauses.len()]);
    let (mut depth, mut number) = (0, 0);
    places[0].begin(&clauses[0], sources)?;
    loop {
        world.spend(4)?;
        if places[depth].next(world).is_none() {
            let Some(outer) = depth.checked_sub(1) else { return Ok(()) };
            depth = outer;
        } else if depth + 1 < clauses.len() {
            depth += 1;
            places[depth].begin(&clauses[depth], sources)?;
        } else if visit(number)?.is_break() {
            return Ok(());
        } else {
            number += 1;
        }
    }
}
