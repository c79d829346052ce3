//! Everything that an expression can read, with a version stamp on each part.

use std::cell::{Cell, Ref};
use std::ops::Deref;

use super::draw::{Dice, RowDice};
use super::limits::{Guard, during};
use super::locals::{Binding, Marks};
use super::turns::Turn;
use super::{FastPaths, Options, PlanChoice, Tuning, is_far};
use crate::diagnostic::Result;
use crate::grid::{
    Address, Border, Bounds, CellSet, Grid, KINDS, Layout, Plane, PlaneSet, Pos, SINCE, TooLarge,
    Writes, ones, plane_of, plus, same,
};
use crate::program::{BoundId, Edges, FieldId, LocalId, Program, Type, Uses, Value, VarId};

/// A moment in a run. It moves on with every change, so a result that was worked out at one moment
/// holds until something that it uses has a later one.
pub(crate) type Moment = u64;

#[derive(Clone, Debug, Default)]
struct Changed {
    /// Locals are bound while the rest of the world stands still.
    now: Cell<Moment>,
    /// By their bits in [`Uses`].
    locals: Vec<Cell<Moment>>,
    layout: Moment,
    /// The latest of `layout`, `kinds`, `fields` and `ages`.
    cells: Moment,
    bound: Moment,
    kinds: Moment,
    fields: Moment,
    ages: Moment,
    vars: Moment,
    clock: Moment,
}

/// The step, the round, the site, the layer and the row, and their dice.
type DrawnRow = ([i64; 5], RowDice);

/// Anyone may read it, and only this file can change it. So no write can miss the change log.
#[derive(Clone, Debug)]
pub(crate) struct ReadOnly<T>(T);

impl<T> Deref for ReadOnly<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub(crate) struct World<'p> {
    pub program: &'p Program,
    pub grid: ReadOnly<Grid>,
    pub params: Vec<Value>,
    pub case: i64,
    pub pixel_size: Result<f64>,
    /// The fields whose first values come from outside the file.
    pub given_fields: Vec<FieldId>,
    /// Some field began, or is about to begin, with a missing value.
    pub has_missing: bool,
    pub guard: Guard,
    pub plan: PlanChoice,
    pub threads: usize,
    pub tuning: Tuning,
    /// What the pass that is being made will write to vars.
    pub pending: Vec<(VarId, Value)>,
    reads: Vec<Value>,
    locals: Vec<Binding>,
    /// It means nothing unless `is_in_turn`.
    turn: Turn,
    is_in_turn: bool,
    is_displaced: bool,
    /// For a few sites, the row that last drew.
    rows: [Cell<Option<DrawnRow>>; 4],
    vars: Vec<Value>,
    seed: u64,
    time: i64,
    idle: bool,
    period: Option<i64>,
    round: u64,
    changed: Changed,
}

impl<'p> World<'p> {
    /// A world with no cells yet.
    pub fn new(program: &'p Program, options: &Options, case: i64, guard: Guard) -> World<'p> {
        let mut params: Vec<Value> =
            program.params.iter().map(|param| param.default.clone()).collect();
        for (param, value) in &options.params {
            params[param.index()] = value.clone();
        }
        let layout = Layout::new(Border::Tiled, [1; 3], [0; 3]);
        let mut tuning = options.tuning;
        if matches!(options.plan, PlanChoice::Bytecode | PlanChoice::Reference) {
            tuning.fast_paths -= FastPaths::SIMD
                | FastPaths::AUTOMATON
                | FastPaths::BIT_SLICES
                | FastPaths::ROW_WORDS;
        }
        if options.plan == PlanChoice::Reference {
            tuning.fast_paths -= FastPaths::WALKERS;
        }
        if options.plan == PlanChoice::Reference {
            tuning.fast_paths -= FastPaths::CHOICES;
        }
        World {
            program,
            grid: ReadOnly(Grid::new([0; 3], layout, 0, guard.max_bytes)),
            params,
            case,
            pixel_size: options.pixel_size.clone().unwrap_or(Ok(f64::INFINITY)),
            given_fields: options.fields.iter().map(|given| given.0).collect(),
            guard,
            has_missing: options.fields.iter().any(|given| !given.1.missing.is_empty()),
            plan: options.plan,
            threads: options.threads,
            tuning,
            reads: program.reads.iter().map(|read| Value::from_code(0, read.ty)).collect(),
            pending: Vec::new(),
            locals: vec![Binding::default(); program.locals],
            turn: Turn::default(),
            is_in_turn: false,
            is_displaced: false,
            rows: Default::default(),
            vars: vec![Value::Int(0); program.vars.len()],
            seed: options.seed,
            time: 0,
            idle: false,
            period: None,
            round: 0,
            changed: Changed {
                locals: vec![Cell::new(0); program.locals.min(Uses::LOCAL_BITS)],
                ..Changed::default()
            },
        }
    }

    #[inline]
    pub fn read(&self, name: BoundId) -> &Value {
        &self.reads[name.index()]
    }

    #[inline]
    pub fn vars(&self) -> &[Value] {
        &self.vars
    }

    #[inline]
    pub fn time(&self) -> i64 {
        self.time
    }

    pub fn idle(&self) -> bool {
        self.idle
    }

    pub fn period(&self) -> Option<i64> {
        self.period
    }

    pub fn dice_of_case(&self) -> Dice {
        Dice::of_case(self.seed, self.case)
    }

    pub fn dice(&self) -> Dice {
        Dice::new(self.seed, self.case, self.time, self.round)
    }

    #[inline]
    pub fn draw(&self, site: u32, cell: Pos) -> f64 {
        let (dice, col) = self.dice_at(site, cell);
        dice.draw(col)
    }

    /// The dice of a site for a cell, and its column. The one whose turn it is draws where it was listed.
    #[inline(always)]
    pub fn dice_at(&self, site: u32, cell: Pos) -> (RowDice, i64) {
        let [layer, row, col] =
            if self.is_displaced && self.turn.cell.pos == cell { self.turn.listed } else { cell };
        let (key, kept) = (
            [self.time, self.round as i64, site.into(), layer, row],
            &self.rows[site as usize % 4],
        );
        match kept.get() {
            Some((known, dice)) if same(&known, &key) => (dice, col),
            _ => {
                let dice = self.dice().row(site, layer, row);
                kept.set(Some((key, dice)));
                (dice, col)
            }
        }
    }

    pub fn turn(&self) -> Option<Turn> {
        self.is_in_turn.then_some(self.turn)
    }

    /// Whether some cell does not draw at its own place.
    #[inline]
    pub fn displaces_draws(&self) -> bool {
        self.is_displaced
    }

    #[inline(always)]
    pub fn set_turn(&mut self, turn: Option<&Turn>) {
        let was_displaced = self.is_displaced;
        (self.is_in_turn, self.is_displaced) =
            (turn.is_some(), turn.is_some_and(|turn| !same(&turn.cell.pos, &turn.listed)));
        if let Some(turn) = turn {
            self.turn = *turn;
        }
        if was_displaced || self.is_displaced {
            self.changed.clock = self.tick();
        }
    }

    #[inline]
    pub fn local(&self, local: LocalId) -> Value {
        self.locals[local.index()].value.borrow().clone()
    }

    #[inline]
    pub fn marks(&self, local: LocalId) -> Ref<'_, Marks> {
        self.locals[local.index()].marks.borrow()
    }

    #[inline]
    pub fn bind_local(&self, local: LocalId, value: Value) {
        *self.locals[local.index()].value.borrow_mut() = value;
        self.changed.locals[local.index() % Uses::LOCAL_BITS].set(self.tick());
    }

    pub fn mark_local(&self, local: LocalId, mark: impl FnOnce(&mut Marks)) {
        mark(&mut self.locals[local.index()].marks.borrow_mut());
        self.changed.locals[local.index() % Uses::LOCAL_BITS].set(self.tick());
    }

    /// The value that a var will have after the pass that is being made, as far as that is known.
    pub fn coming_value(&self, var: VarId) -> &Value {
        self.pending
            .iter()
            .rfind(|write| write.0 == var)
            .map_or(&self.vars[var.index()], |write| &write.1)
    }

    /// Makes the pending writes, and says whether a var that steers has changed.
    #[inline(always)]
    pub fn write_vars(&mut self) -> bool {
        !self.pending.is_empty() && self.write_pending()
    }

    fn write_pending(&mut self) -> bool {
        let mut steered = false;
        while let Some((var, value)) = self.pending.pop() {
            self.pending.retain(|earlier| earlier.0 != var);
            steered |= self.program.vars[var.index()].steers && self.vars[var.index()] != value;
            self.set_var(var, value);
        }
        steered
    }

    #[inline]
    pub fn now(&self) -> Moment {
        self.changed.now.get()
    }

    /// Whether a result with these uses, worked out at `then`, still holds.
    #[inline]
    pub fn unchanged_since(&self, then: Moment, uses: Uses) -> bool {
        let changed = &self.changed;
        let holds = |part: Uses, moment: Moment| moment <= then || !uses.intersects(part);
        then == changed.now.get()
            || changed.layout <= then
                && holds(Uses::BOUND, changed.bound)
                && holds(Uses::KINDS, changed.kinds)
                && holds(Uses::FIELDS, changed.fields)
                && holds(Uses::AGE, changed.ages)
                && holds(Uses::VARS, changed.vars)
                && holds(Uses::CLOCK | Uses::PERIOD, changed.clock)
                && ones(uses.local_bits()).all(|bit| changed.locals[bit].get() <= then)
    }

    #[inline(always)]
    fn tick(&self) -> Moment {
        self.changed.now.update(|now| now + 1);
        self.changed.now.get()
    }

    #[inline]
    pub fn bind(&mut self, name: BoundId, value: Value) {
        self.reads[name.index()] = value;
        self.changed.bound = self.tick();
    }

    #[inline(always)]
    pub fn bind_integer(&mut self, name: BoundId, number: i64) {
        match &mut self.reads[name.index()] {
            Value::Int(old) => *old = number,
            other => *other = Value::Int(number),
        }
        self.changed.bound = self.tick();
    }

    #[inline]
    pub fn set_var(&mut self, var: VarId, value: Value) {
        if self.vars[var.index()] != value {
            self.vars[var.index()] = value;
            self.changed.vars = self.tick();
        }
    }

    #[inline]
    pub fn set_time(&mut self, time: i64) {
        self.time = time;
        self.changed.clock = self.tick();
    }

    #[inline]
    pub fn set_idle(&mut self, idle: bool) {
        self.idle = idle;
        self.changed.clock = self.tick();
    }

    pub fn set_period(&mut self, period: i64) {
        self.period = Some(period);
        self.changed.clock = self.tick();
    }

    #[inline]
    pub fn set_round(&mut self, round: u64) {
        self.round = round;
        self.changed.clock = self.tick();
    }

    /// When a cell was last written, or the cells last moved in memory.
    #[inline]
    pub fn grid_version(&self) -> Moment {
        self.changed.cells
    }

    #[inline(always)]
    fn stamp(&mut self, planes: PlaneSet) {
        let (now, changed) = (self.tick(), &mut self.changed);
        changed.cells = now;
        if planes.has(KINDS) {
            changed.kinds = now;
        }
        if planes.has(SINCE) {
            changed.ages = now;
        }
        if planes.meets(PlaneSet::ALL.without(KINDS).without(SINCE)) {
            changed.fields = now;
        }
    }

    #[inline(always)]
    pub fn apply(&mut self, writes: &Writes) -> Result<()> {
        self.stamp(writes.planes);
        match self.grid.0.apply(writes) {
            Ok(()) => Ok(()),
            too_large => self.within_memory(too_large),
        }
    }

    /// Lends the planes for writes to a few cells. `edit` must say which it changed at each.
    #[inline(always)]
    pub fn edit<const N: usize>(
        &mut self,
        cells: [&Address; N],
        edit: impl FnOnce(&mut [Plane]) -> [PlaneSet; N],
    ) -> Result<[PlaneSet; N]> {
        let changed = edit(&mut self.grid.0.planes);
        let all = changed[0].union(changed[N - 1]);
        const { assert!(N <= 2) };
        if all != PlaneSet::default() {
            self.stamp(all);
            let is_logged = self.grid.0.log.covers_all(all);
            for nth in 0..N {
                if let too_large @ Err(_) =
                    self.grid.0.follow_up(cells[nth], changed[nth], is_logged)
                {
                    self.within_memory(too_large)?;
                }
            }
        }
        Ok(changed)
    }

    /// Writes one value, as [`Value::bits`] gives it.
    pub fn set(&mut self, plane: usize, at: Address, bits: i64) -> Result<()> {
        let set = |planes: &mut [Plane]| {
            planes[plane].set_bits(at.index, bits);
            [PlaneSet::of(plane)]
        };
        self.edit([&at], set).map(drop)
    }

    /// Writes one value to some cells of a grid that does not grow.
    #[inline]
    pub fn fill(&mut self, plane: usize, cells: &[u32], value: &Value) {
        self.stamp(PlaneSet::of(plane));
        self.grid.0.fill(plane, cells, value);
    }

    /// Lends the grid for writes in bulk. `edit` must say which planes it changed, and where.
    pub fn write(
        &mut self,
        edit: impl FnOnce(&mut Grid) -> std::result::Result<(PlaneSet, CellSet), TooLarge>,
    ) -> Result<PlaneSet> {
        let edited = edit(&mut self.grid.0);
        let (planes, places) = self.within_memory(edited)?;
        if planes == PlaneSet::default() || places.is_empty() {
            return Ok(PlaneSet::default());
        }
        self.stamp(planes);
        let grown = self.grid.0.changed(planes, places);
        self.within_memory(grown).map(|()| planes)
    }

    /// Lends the grid to be replaced or laid out anew, which invalidates every cached result.
    pub fn rebuild(
        &mut self,
        edit: impl FnOnce(&mut Grid) -> std::result::Result<(), TooLarge>,
    ) -> Result<()> {
        self.changed.layout = self.tick();
        self.changed.cells = self.changed.layout;
        let edited = edit(&mut self.grid.0);
        self.within_memory(edited)
    }

    /// Replaces the grid with an earlier copy of it.
    pub fn put_back(&mut self, grid: Grid) {
        (self.grid.0, self.changed.layout) = (grid, self.tick());
        self.changed.cells = self.changed.layout;
    }

    /// Makes room in a plane for values within these bounds, and changes none.
    #[inline]
    pub fn admit(&mut self, plane: usize, bounds: Bounds) {
        self.grid.0.planes[plane].admit(bounds);
    }

    #[inline]
    fn within_memory<T>(&self, grown: std::result::Result<T, TooLarge>) -> Result<T> {
        grown.map_err(|TooLarge(bytes)| self.guard.out_of_memory(bytes, "the growing grid"))
    }

    /// Checks that so many bytes for each stored cell fit beside the grid.
    pub fn allow_per_cell(&self, bytes: usize, what: &str) -> Result<()> {
        let more = (self.grid.layout.len() as u64).saturating_mul(bytes as u64);
        self.guard.allow(self.grid.bytes().saturating_add(more), what)
    }

    #[inline]
    pub fn spend(&self, work: usize) -> Result<()> {
        self.guard.spend(work as u64, self.time)
    }

    /// The planes that go with a cell when it moves, each with its type.
    pub fn carried_planes(&self) -> Vec<(usize, Type)> {
        let mut planes = vec![(KINDS, Type::Kind), (SINCE, Type::Int)];
        for (number, declared) in self.program.fields.iter().enumerate() {
            let field = FieldId::new(number);
            if declared.carried {
                planes.push((plane_of(field), declared.ty));
                planes.extend(self.grid.mask_of(field).map(|mask| (mask, Type::Truth)));
            }
        }
        planes.retain(|plane| self.grid.planes[plane.0].is_used());
        planes
    }

    #[inline]
    pub fn is_endless(&self) -> bool {
        matches!(self.program.edges, Edges::Grow(_))
    }

    /// Whether this is a cell that rules can change.
    #[inline]
    pub fn is_inside(&self, pos: Pos) -> bool {
        self.is_endless() || (0..3).all(|axis| (pos[axis] as u64) < self.grid.size[axis] as u64)
    }

    /// The cell that a position means, if there is one. It may be an outside cell.
    #[inline]
    pub fn cell_at(&self, pos: Pos) -> Option<Pos> {
        match self.program.edges {
            Edges::Nothing => self.is_inside(pos).then_some(pos),
            Edges::Wrap => Some(self.grid.layout.wrapped(pos)),
            Edges::Kind(_) | Edges::Grow(_) => Some(pos),
        }
    }

    /// As [`World::cell_at`], with where the cell lies in memory.
    #[inline(never)]
    pub fn locate(&self, pos: Pos) -> Option<Address> {
        let layout = &self.grid.layout;
        match (layout.address(pos), self.program.edges) {
            (Some(cell), _) => Some(cell),
            (None, Edges::Nothing) => None,
            (None, Edges::Wrap) => layout.address(layout.wrapped(pos)),
            (None, Edges::Kind(_) | Edges::Grow(_)) => Some(Address::unstored(pos)),
        }
    }

    /// Puts the cell at an offset from another in `to`, and says whether there is one.
    #[inline(always)]
    pub fn step(&self, from: &Address, by: &Pos, to: &mut Address) -> bool {
        match self.grid.layout.nearby(from, by) {
            Some(cell) => *to = cell,
            None if matches!(self.program.edges, Edges::Nothing) && from.is_stored() => {
                return false;
            }
            None => return self.step_across(from, by, to),
        }
        true
    }

    #[inline(never)]
    fn step_across(&self, from: &Address, by: &Pos, to: &mut Address) -> bool {
        self.locate(plus(from.pos, *by)).map(|cell| *to = cell).is_some()
    }

    /// Whether this is one of the outermost cells.
    pub fn is_edge(&self, cell: Pos) -> bool {
        let is_outermost =
            |axis: usize| cell[axis] == 0 || cell[axis] + 1 == self.grid.size[axis] as i64;
        self.is_inside(cell) && (usize::from(!self.program.is_3d)..3).any(is_outermost)
    }

    /// Such as `at cell [2, 5] in step 3`.
    pub fn whereabouts(&self, cell: Option<Pos>) -> String {
        let when = during(self.time);
        let case = if self.case > 1 { format!(" of case {}", self.case) } else { String::new() };
        match cell {
            Some(cell) if is_far(cell) => format!("at a blank cell {when}{case}"),
            Some(cell) => format!("at cell {} {when}{case}", self.show(cell)),
            None => format!("{when}{case}"),
        }
    }

    /// Every stored cell in reading order, with its index.
    pub fn cells(&self) -> impl Iterator<Item = (usize, Pos)> {
        self.grid.layout.reading_order().flat_map(|strip| strip.cells())
    }

    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        self.grid.layout.reading_order().flat_map(|strip| strip.addresses())
    }

    /// A position as the file would write it.
    pub fn show(&self, pos: Pos) -> String {
        let [layer, row, col] = pos.map(|n| n.saturating_add(self.program.origin));
        if self.program.is_3d {
            format!("[{layer}, {row}, {col}]")
        } else {
            format!("[{row}, {col}]")
        }
    }
}
