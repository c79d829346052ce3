//! The supply that makes values up. It keeps those of an old draft, as far as they fit.

use std::rc::Rc;
use std::sync::Arc;

use super::clues::{Promises, Role, condition_of, names_in};
use super::domain::{Domain, value_of};
use super::draft::{Ending, Sheet, Slot, place_of};
use super::palette::{Palette, drawable, simplest};
use super::repair::repair;
use super::request::{Form, Request};
use super::scale::{MOST_CELLS, MOST_ROUNDS, Scale, Size};
use super::solve::{Solver, Unknown};
use super::walk::{Head, Outlook, Supply, Walk, too_large};
use super::{paint, shapes};
use crate::diagnostic::codes::input::UNKNOWN_CELL;
use crate::diagnostic::codes::run::BAD_SIZE;
use crate::diagnostic::{Class, Diagnostic, Result, Span};
use crate::grid::{Column, Raster, Width};
use crate::input::KindFinder;
use crate::luck::Luck;
use crate::program::{
    Action, Alternative, BoundId, Cases, INF, NodeId, Op, Setup, Type, Unary, Value,
};

/// How often a value is drawn anew for the tests that its bounds do not settle.
const REDRAWS: usize = 30;

pub(super) struct Inventor<'a> {
    luck: &'a Luck,
    scale: Scale,
    /// It makes the values that end the cases.
    is_closing: bool,
    /// The cells that the rounds of a loop are still to name, last first, and the one of this round.
    cells: Vec<usize>,
    cell: [Option<usize>; 3],
    /// The first test that failed. The draft has been repaired since, and must be walked again.
    pub failure: Option<Box<Diagnostic>>,
}

/// The values that a name's bounds allow, and the finite ones among them that suit its use.
pub(super) fn domains(walk: &Walk, span: Span, name: Option<BoundId>, ty: Type) -> [Domain; 2] {
    let clues = walk.clues;
    let Some(name) = name else { return [Domain::all(), drawable(clues, &Domain::all(), ty)] };
    let (promises, role) = (clues.promises(span, Some(name)), clues.roles[name.index()]);
    let stated = allowed_by(walk, promises, name);
    let from = |least| stated.preferring(&Domain::between(least, INF));
    let suited = match role {
        Role::Value => stated.clone(),
        Role::Side(_) => from(1),
        Role::Count => from(if stated.low() == -INF { 1 } else { 0 }),
        Role::Position { axis, first } => match side(walk, axis) {
            Some(side) if stated.low() == -INF || stated.high() == INF => {
                stated.preferring(&Domain::between(first, first + side - 1))
            }
            _ if stated.low() == -INF => from(first),
            _ => stated.clone(),
        },
    };
    [stated, drawable(clues, &suited, ty)]
}

fn allowed_by(walk: &Walk, promises: &Promises, name: BoundId) -> Domain {
    let unknown = match walk.clues.roles[name.index()] {
        Role::Side(_) | Role::Count => Unknown::Size(name),
        Role::Value | Role::Position { .. } => Unknown::Name(name),
    };
    let known = |node| promises.known(&walk.stage, node);
    Solver::new(walk.clues.program, unknown, &known).under(&promises.facts)
}

/// The length of an axis of the grid, if what gives it has been read.
fn side(walk: &Walk, axis: usize) -> Option<i64> {
    if walk.has_grid() {
        return Some(walk.case.size[axis] as i64);
    }
    let (node, program) = (walk.clues.sides[axis]?, walk.clues.program);
    let is_read = |name: &BoundId| {
        walk.latest[name.index()].is_some() || walk.stage.world().read(*name).code() != 0
    };
    let is_ready = program.graph[node].is_constant() && names_in(program, node).iter().all(is_read);
    is_ready.then(|| walk.stage.peek(node))?.map(|side| side.code().clamp(1, MOST_CELLS))
}

impl<'a> Inventor<'a> {
    pub fn new(luck: &'a Luck, scale: Scale, is_closing: bool) -> Self {
        Inventor { luck, scale, is_closing, cells: Vec::new(), cell: [None; 3], failure: None }
    }

    fn draw(&mut self, walk: &Walk, role: Role, suited: &Domain, ty: Type) -> i64 {
        let (luck, is_3d) = (self.luck, walk.clues.program.is_3d);
        let at_most = |most: i64| suited.preferring(&Domain::between(-INF, most));
        let cells = || (0..3).filter_map(|axis| side(walk, axis)).fold(1, i64::saturating_mul);
        match role {
            Role::Value => self.scale.value(suited, ty, luck),
            Role::Side(axes) => {
                let room = MOST_CELLS / cells();
                let most = [room, room.isqrt(), 256][axes.count_ones() as usize - 1];
                self.scale.side(&at_most(most), axes, is_3d, luck)
            }
            Role::Count if walk.depth > 0 => {
                let room = (MOST_ROUNDS - walk.case.slots.len() as i64).max(0);
                self.scale.count(&at_most(room / 16), luck)
            }
            Role::Count if luck.one_in(2) && self.scale.size < Size::Max && cells() > 1 => {
                self.scale.count(&at_most(cells().min(MOST_ROUNDS)), luck)
            }
            Role::Count => self.scale.count(&at_most(MOST_ROUNDS), luck),
            Role::Position { axis, first } => {
                if self.cell[axis].is_none()
                    && let Some(cell) = self.cells.pop()
                {
                    self.cell = place_of(walk.case.size, cell).map(Some);
                }
                match (self.cell[axis].take(), luck.below(8)) {
                    (Some(place), _) => suited.nearest(first + place as i64),
                    (_, 0) => suited.low(),
                    (_, 1) => suited.high(),
                    _ => suited.draw(ty, luck),
                }
            }
        }
    }

    /// `before` is the value just before it in the same record.
    fn slot(
        &mut self,
        walk: &mut Walk,
        head: &Head,
        (name, ty): (Option<BoundId>, Type),
        old: Option<i64>,
        before: Option<&Slot>,
    ) -> Slot {
        let (clues, [stated, suited]) = (walk.clues, domains(walk, head.span, name, ty));
        let slot = |value| Slot { name, ty, value, simplest: simplest(&suited, ty) };
        if self.is_closing {
            // A closing line is the same value all along, as in `-1 -1`, where it is not said.
            let usual = if ty == Type::Char { b'0'.into() } else { 0 };
            let usual = before.filter(|slot| slot.ty == ty).map_or(usual, |slot| slot.value);
            let allowed =
                name.and_then(|name| Some(allowed_by(walk, clues.closing.get(&name)?, name)));
            return slot(allowed.map_or(usual, |allowed| allowed.nearest(usual)));
        } else if let Some(old) = old {
            return slot(stated.nearest(old));
        } else if suited.is_empty() {
            // The test that cannot hold will say so.
            return slot(if ty == Type::Char { b'a'.into() } else { 1 });
        }
        let role = name.map_or(Role::Value, |name| clues.roles[name.index()]);
        let mut value = self.draw(walk, role, &suited, ty);
        let Some(name) = name.filter(|_| !head.is_in_table) else { return slot(value) };
        let tests = &clues.promises(head.span, Some(name)).tests;
        for redraw in 1..=REDRAWS {
            walk.stage.bind(name, value_of(value, ty));
            if tests.iter().all(|&test| walk.stage.peek(test) == Some(Value::Truth(true))) {
                break;
            }
            // A neighbour keeps the size, and is enough for a test such as `n % 2 == 1`.
            let lower = suited.and(&Domain::between(-INF, value - 1));
            value = match redraw {
                ..=4 if !lower.is_empty() && matches!(role, Role::Side(_) | Role::Count) => {
                    lower.high()
                }
                _ if redraw % 2 == 0 && !lower.is_empty() => lower.draw(ty, self.luck),
                _ => suited.draw(ty, self.luck),
            };
        }
        slot(value)
    }

    fn size(&self, walk: &Walk, request: &Request, old: Option<&Sheet>) -> Result<[usize; 3]> {
        let (program, mut size) = (walk.clues.program, [0; 3]);
        let (least, name) = match request.form {
            Form::List { name, .. } => (0, Some(name)),
            Form::Grid { .. } => (1, None),
        };
        for (axis, length) in size.iter_mut().enumerate() {
            *length = match (request.size[axis], old) {
                (Some(side), _) if side < least => {
                    return Err(Diagnostic::new(BAD_SIZE, format!("a size is {side}"))
                        .label(request.span, "too small for this")
                        .help("bound it with an `assume`"));
                }
                (Some(side), _) => side as usize,
                _ if name.is_none() && walk.has_grid() => walk.case.size[axis],
                (None, old) => {
                    let promises = walk.clues.promises(request.span, name);
                    let stated = open_length(walk, promises, name, axis);
                    let suited = stated.bounded(Type::Int).preferring(&Domain::between(1, 1 << 12));
                    (match (old, name) {
                        (Some(old), _) => stated.nearest(old.size[axis] as i64),
                        (None, Some(_)) => self.scale.count(&stated.bounded(Type::Int), self.luck),
                        _ => self.scale.side(&suited, 1 << axis, program.is_3d, self.luck),
                    })
                    .clamp(1, MOST_ROUNDS) as usize
                }
            };
        }
        let cells = size.iter().fold(1_usize, |cells, &side| cells.saturating_mul(side));
        if cells > 2 * MOST_CELLS as usize { Err(too_large(request.span)) } else { Ok(size) }
    }
}

/// What the facts allow of `rows`, `cols` or a list's `length`, where the text decides them.
fn open_length(walk: &Walk, promises: &Promises, list: Option<BoundId>, axis: usize) -> Domain {
    let program = walk.clues.program;
    let is_length = |&node: &NodeId| match (&program.graph[node].op, list) {
        (Op::Size(sized), None) => *sized as usize == axis,
        (&Op::Unary(Unary::Length, of), Some(list)) => program.graph[of].op == Op::Bound(list),
        _ => false,
    };
    let length = program.graph.below(promises.facts.iter().copied()).into_iter().find(is_length);
    let known = |node| promises.known(&walk.stage, node);
    let stated = length.map_or_else(Domain::all, |length| {
        Solver::new(program, Unknown::Node(length), &known).under(&promises.facts)
    });
    Domain::between(1, INF).preferring(&stated)
}

fn hand_over(walk: &mut Walk, sheet: &Sheet) -> Result<()> {
    let ty = sheet.palette.ty;
    let (field, is_first) = match sheet.form {
        Form::Grid { field, is_first, .. } => (field, is_first),
        Form::List { name, .. } => {
            let items = sheet.cells.iter().map(|&cell| value_of(cell, ty)).collect();
            walk.stage.bind(name, Value::List(Arc::new(items)));
            return Ok(());
        }
    };
    let narrow = |codes: Vec<i64>| {
        let (low, high) = codes.iter().fold((0, 0), |(low, high), &n| (n.min(low), n.max(high)));
        Column::I64(codes).converted(Width::holding(low, high))
    };
    let floats = || sheet.cells.iter().map(|&cell| value_of(cell, ty).float());
    let kinds = is_first.then(|| {
        let finder = KindFinder::new(walk.clues.program);
        let code = |kind: Option<usize>| kind.unwrap_or(0) as i64;
        narrow(match ty {
            Type::Float => floats().map(|cell| code(finder.of_float(cell))).collect(),
            _ => sheet.cells.iter().map(|&cell| code(finder.of_code(cell))).collect(),
        })
    });
    let values = field.map(|_| match ty {
        Type::Float => Column::F64(floats().collect()),
        _ => narrow(sheet.cells.clone()),
    });
    walk.stage.take_grid(Raster { size: sheet.size, kinds, values, missing: Vec::new() }, field)
}

impl<'p> Supply<'p> for Inventor<'_> {
    fn record(
        &mut self,
        walk: &mut Walk<'_, 'p, '_>,
        head: &Head<'p>,
        old: &[Slot],
    ) -> Result<(Vec<Slot>, Vec<Value>)> {
        let (mut slots, mut values) = (Vec::new(), Vec::new());
        for (index, &(name, ty)) in head.holes.iter().enumerate() {
            let old = old.get(index).map(|slot| slot.value);
            let slot = self.slot(walk, head, (name, ty), old, slots.last());
            if let Some(name) = name {
                values.push(value_of(slot.value, ty));
                if !head.is_in_table {
                    walk.stage.bind(name, value_of(slot.value, ty));
                }
            }
            slots.push(slot);
        }
        Ok((slots, values))
    }

    fn alternative(
        &mut self,
        _: &mut Walk,
        row: &[Alternative],
        old: Option<usize>,
    ) -> Result<usize> {
        Ok(old.unwrap_or_else(|| self.luck.below(row.len())))
    }

    fn sheet(&mut self, walk: &mut Walk, request: &Request, old: Option<&Sheet>) -> Result<Sheet> {
        let (size, palette) = (
            self.size(walk, request, old)?,
            Rc::new(Palette::of(walk.clues, &walk.stage, request)),
        );
        if palette.inks.is_empty() {
            return Err(Diagnostic::new(UNKNOWN_CELL, "no `cell` matches any value")
                .label(request.span, "read here")
                .help("give a kind a pattern"));
        }
        let cells = match old.filter(|old| !old.cells.is_empty()) {
            _ if size.contains(&0) => Vec::new(),
            Some(old) => old.resized(size),
            None => paint::paint(&palette, size, self.luck),
        };
        let &Request { span, format, form, .. } = request;
        let sheet = Sheet { span, format, form, size, cells, palette };
        hand_over(walk, &sheet).map(|()| sheet)
    }

    fn rounds(&mut self, walk: &Walk, outlook: &Outlook, old: Option<usize>) -> usize {
        let names = outlook.body.iter().flat_map(|statement| match &statement.action {
            Action::Read(record) => record.names(),
            _ => Vec::new(),
        });
        let is_place =
            |name: &BoundId| matches!(walk.clues.roles[name.index()], Role::Position { .. });
        let names_cells = names.filter(is_place).count() >= 2 && walk.has_grid();
        if names_cells && old.is_none() && walk.depth == 0 && !self.luck.one_in(4) {
            self.cells = shapes::order(walk.case.size, self.luck);
            self.cells.reverse();
        }
        match (outlook.count, old) {
            (Some(_), _) => (4 * MOST_ROUNDS as usize).saturating_sub(walk.case.slots.len()),
            (None, Some(old)) => old.max(1),
            (None, None) => {
                let most = if names_cells { walk.case.size.iter().product() } else { 10 };
                self.scale.count(&Domain::between(1, most.min(1 << 16) as i64), self.luck) as usize
            }
        }
    }

    fn ends(&mut self, _: &mut Walk, _: Ending, _: Span, _: usize) -> Result<bool> {
        Ok(false)
    }

    fn run(&mut self, walk: &mut Walk<'_, 'p, '_>, statement: &'p Setup) -> Result<()> {
        let condition = condition_of(statement);
        // After a repair the stage is behind the draft, so only a loop's own tests still say much.
        let is_stale = self.failure.is_some();
        if is_stale && condition.is_some() && walk.depth == 0 {
            return Ok(());
        }
        let Err(error) = walk.stage.run(statement) else { return Ok(()) };
        match condition.filter(|_| error.code.class != Class::Limit) {
            Some(condition) => repair(walk, condition, self.luck),
            None if is_stale && matches!(statement.action, Action::Start(_)) => {}
            None => return Err(self.failure.take().unwrap_or(error)),
        }
        self.failure.get_or_insert(error);
        Ok(())
    }
}

/// The error for values that were to begin a case and end the input, or the other way round.
pub(super) fn wrong_end(cases: Cases) -> Box<Diagnostic> {
    let span = if let Cases::Until(_, span) = cases { span } else { Span::default() };
    Diagnostic::new(BAD_SIZE, "values were not found both for a case and for the end of the cases")
        .label(span, "for this test")
        .help("give the file an `example` whose input ends as it should")
}
