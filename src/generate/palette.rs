//! The values that the cells of a grid, or the items of a list, may have.

use super::clues::{Clues, Promises};
use super::domain::{Domain, MILLION, code_of};
use super::request::{Form, Request};
use super::solve::{Solver, Unknown};
use crate::input::value_type;
use crate::library::Stage;
use crate::program::{Fold, Format, INF, NodeId, Op, Pattern, Program, Type, Value};

/// Cells of which there may be no more than this are placed one by one.
const MOST_MARKERS: i64 = 16;

pub(super) struct Palette {
    pub ty: Type,
    pub is_3d: bool,
    /// For the first grid, the values that give each kind.
    pub kinds: Vec<Domain>,
    /// What to draw from away from the edge, for each kind that may be there.
    pub inks: Vec<Domain>,
    pub inner: Domain,
    pub border: Domain,
    pub markers: Vec<Marker>,
}

/// Cells that are counted, such as the one start.
pub(super) struct Marker {
    pub values: Domain,
    pub count: Domain,
}

/// Finite values that can be written as one word.
pub(super) fn drawable(clues: &Clues, domain: &Domain, ty: Type) -> Domain {
    if ty != Type::Char || domain.is_empty() {
        return domain.bounded(ty);
    } else if domain.low() > 0 && domain.high() < INF {
        return domain.clone();
    }
    let span = |low: u8, high: u8| Domain::between(low.into(), high.into());
    let plain = domain.preferring(&span(b'!', b'~').without(&span(b',', b',')));
    // The last branch of an `if` takes a char that the file does not name, so one of those is kept.
    let (named, other) = (plain.and(&clues.alphabet), plain.preferring(&span(b'a', b'c')));
    match named.len() {
        0 => other.bounded(ty),
        1 => named.or(&Domain::single(plain.without(&named).nearest(b'.'.into()))),
        _ => named,
    }
}

/// The order in which shrinking prefers values.
pub(super) fn rank(value: i64, ty: Type) -> u64 {
    match ty {
        Type::Char if value == i64::from(b'.') => 0,
        Type::Float if value % MILLION != 0 => value.unsigned_abs().saturating_add(1 << 40),
        _ => value.unsigned_abs().saturating_mul(2).saturating_add((value < 0).into()),
    }
}

pub(super) fn simplest(domain: &Domain, ty: Type) -> i64 {
    let dot = b'.'.into();
    if ty == Type::Char && domain.contains(dot) { dot } else { domain.nearest(0) }
}

fn kinds(program: &Program, format: Format) -> Vec<Domain> {
    let mut left = Domain::all();
    let end = |bound: &Option<Value>, none: i64, round: fn(f64) -> f64| match bound {
        None => none,
        Some(value) if format == Format::Floats => code_of(&Value::Float(value.float())),
        Some(Value::Float(x)) => (round(*x) as i64).max(-INF),
        Some(value) => value.code(),
    };
    let kinds = program.kinds.iter().map(|kind| {
        let matched = Domain::of(kind.pattern.iter().filter_map(|pattern| match pattern {
            Pattern::Any => Some((-INF, INF)),
            Pattern::NoData => None,
            Pattern::Between(low, high) => {
                Some((end(low, -INF, f64::ceil), end(high, INF, f64::floor)))
            }
        }));
        let own = left.and(&matched);
        left = left.without(&matched);
        own
    });
    kinds.collect()
}

impl Palette {
    pub fn of(clues: &Clues, stage: &Stage, request: &Request) -> Palette {
        let (program, ty) = (clues.program, value_type(request.format));
        let (name, field, is_first) = match request.form {
            Form::List { name, .. } => (Some(name), None, false),
            Form::Grid { field, is_first, .. } => (None, field, is_first),
        };
        let promises = clues.promises(request.span, name);
        let kinds = if is_first { kinds(program, request.format) } else { Vec::new() };
        let known = |node| promises.known(stage, node);
        let cell = |is_edge| Unknown::Cell { field, kinds: &kinds, is_edge };
        let written =
            if request.format == Format::Digits { Domain::between(0, 9) } else { Domain::all() };
        let groups = if is_first { &kinds[..] } else { &[Domain::all()] };
        let inks = |is_edge| {
            let unknown = name.map_or(cell(Some(is_edge)), Unknown::Name);
            let allowed = Solver::new(program, unknown, &known).under(&promises.facts);
            let within = |allowed: &Domain| -> Vec<Domain> {
                let inks = groups.iter().map(|group| group.and(&written).and(allowed));
                inks.filter(|ink| !ink.is_empty()).map(|ink| drawable(clues, &ink, ty)).collect()
            };
            // A fact may speak of what a `start` makes of the cells, and so rule out every value.
            [within(&allowed), within(&Domain::all())].into_iter().find(|inks| !inks.is_empty())
        };
        let [inks, border] = [false, true].map(|is_edge| inks(is_edge).unwrap_or_default());
        let joined = |inks: &[Domain]| inks.iter().fold(Domain::default(), |all, ink| all.or(ink));
        let (inner, border) = (joined(&inks), joined(&border));
        let markers = markers(program, promises, &known, cell(None), &inner.or(&border));
        Palette { ty, is_3d: program.is_3d, kinds, inks, inner, border, markers }
    }

    pub fn at(&self, size: [usize; 3], place: [usize; 3]) -> &Domain {
        let is_outermost = |axis: usize| place[axis] == 0 || place[axis] + 1 == size[axis];
        if (usize::from(!self.is_3d)..3).any(is_outermost) { &self.border } else { &self.inner }
    }

    pub fn is_marker(&self, value: i64) -> bool {
        self.markers.iter().any(|marker| marker.values.contains(value))
    }

    /// Without the markers, unless nothing else is left.
    pub fn plain(&self, values: &Domain) -> Domain {
        self.markers
            .iter()
            .fold(values.clone(), |values, marker| values.preferring(&marker.values.complement()))
    }
}

fn markers(
    program: &Program,
    promises: &Promises,
    known: &dyn Fn(NodeId) -> Option<Value>,
    cell: Unknown,
    values: &Domain,
) -> Vec<Marker> {
    let marker = |node: NodeId| {
        let Op::Total { fold: Fold::Count, term, filter: None } = program.graph[node].op else {
            return None;
        };
        let count = Solver::new(program, Unknown::Node(node), known).under(&promises.facts);
        let solver = Solver::new(program, cell, known);
        let own = values.and(&solver.solve(term, true));
        let is_exact = own.and(&solver.solve(term, false)).is_empty();
        (is_exact
            && (1..=MOST_MARKERS).contains(&count.high())
            && !own.is_empty()
            && own != *values)
            .then(|| Marker { values: own, count: count.and(&Domain::between(0, INF)) })
    };
    program.graph.below(promises.facts.iter().copied()).into_iter().filter_map(marker).collect()
}
