//! Everything that an expression can read, and when each part of it last changed.

use super::draw::Dice;
use super::guard::Guard;
use super::{Options, Tuning};
use crate::diagnostic::Result;
use crate::grid::{Border, Grid, KINDS, Layout, PlaneSet, Pos, SINCE, Spots, TooLarge, plane_of};
use crate::program::{Edges, FieldId, Program, ReadId, Type, Uses, Value, VarId};

/// A moment in a run. It moves on with every change, so a result that was worked out at one moment
/// holds until something that it uses has a later one.
pub(crate) type Moment = u64;

#[derive(Clone, Copy, Debug, Default)]
struct Changed {
    now: Moment,
    constants: Moment,
    kinds: Moment,
    fields: Moment,
    ages: Moment,
    vars: Moment,
    clock: Moment,
}

#[derive(Clone, Debug)]
pub(crate) struct World<'p> {
    pub program: &'p Program,
    pub grid: Grid,
    pub params: Vec<Value>,
    pub case: i64,
    pub pixel_size: Result<f64>,
    /// The fields whose first values come from outside the file.
    pub given_fields: Vec<FieldId>,
    pub guard: Guard,
    pub tuning: Tuning,
    reads: Vec<Value>,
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
        World {
            program,
            grid: Grid::new([0; 3], layout, 0, guard.max_bytes),
            params,
            case,
            pixel_size: options.pixel_size.clone().unwrap_or(Ok(f64::INFINITY)),
            given_fields: options.fields.iter().map(|given| given.0).collect(),
            guard,
            tuning: options.tuning,
            reads: vec![Value::Int(0); program.reads.len()],
            vars: vec![Value::Int(0); program.vars.len()],
            seed: options.seed,
            time: 0,
            idle: false,
            period: None,
            round: 0,
            changed: Changed::default(),
        }
    }

    pub fn read(&self, name: ReadId) -> &Value {
        &self.reads[name.index()]
    }

    pub fn vars(&self) -> &[Value] {
        &self.vars
    }

    pub fn time(&self) -> i64 {
        self.time
    }

    pub fn idle(&self) -> bool {
        self.idle
    }

    pub fn period(&self) -> Option<i64> {
        self.period
    }

    pub fn dice(&self) -> Dice {
        Dice::new(self.seed, self.case, self.time, self.round)
    }

    pub fn now(&self) -> Moment {
        self.changed.now
    }

    /// Whether a result with these uses, worked out at `then`, still holds.
    #[inline]
    pub fn unchanged_since(&self, then: Moment, uses: Uses) -> bool {
        let changed = &self.changed;
        let holds = |part: Uses, moment: Moment| moment <= then || !uses.intersects(part);
        then == changed.now
            || changed.constants <= then
                && holds(Uses::KINDS, changed.kinds)
                && holds(Uses::FIELDS, changed.fields)
                && holds(Uses::AGE, changed.ages)
                && holds(Uses::VARS, changed.vars)
                && holds(Uses::CLOCK | Uses::PERIOD, changed.clock)
    }

    fn tick(&mut self) -> Moment {
        self.changed.now += 1;
        self.changed.now
    }

    /// To be called when a constant or the grid's layout has changed.
    pub fn forget_results(&mut self) {
        self.changed.constants = self.tick();
    }

    pub fn set_read(&mut self, name: ReadId, value: Value) {
        self.reads[name.index()] = value;
        self.forget_results();
    }

    pub fn set_var(&mut self, var: VarId, value: Value) {
        if self.vars[var.index()] != value {
            self.vars[var.index()] = value;
            self.changed.vars = self.tick();
        }
    }

    pub fn set_time(&mut self, time: i64) {
        self.time = time;
        self.changed.clock = self.tick();
    }

    pub fn set_idle(&mut self, idle: bool) {
        self.idle = idle;
        self.changed.clock = self.tick();
    }

    pub fn set_period(&mut self, period: i64) {
        self.period = Some(period);
        self.changed.clock = self.tick();
    }

    pub fn set_round(&mut self, round: u64) {
        self.round = round;
        self.changed.clock = self.tick();
    }

    /// To be called after every write to the grid.
    pub fn wrote(&mut self, planes: PlaneSet, spots: Spots) -> Result<()> {
        if spots.is_empty() {
            return Ok(());
        }
        let now = self.tick();
        let fields = PlaneSet::ALL.without(KINDS).without(SINCE);
        let changed = &mut self.changed;
        let parts = [
            (PlaneSet::of(KINDS), &mut changed.kinds),
            (PlaneSet::of(SINCE), &mut changed.ages),
            (fields, &mut changed.fields),
        ];
        parts.into_iter().filter(|part| planes.meets(part.0)).for_each(|part| *part.1 = now);
        let grown = self.grid.changed(planes, spots);
        self.within_memory(grown)
    }

    pub fn within_memory(&self, grown: std::result::Result<(), TooLarge>) -> Result<()> {
        grown.map_err(|TooLarge(bytes)| self.guard.out_of_memory(bytes, "the growing grid"))
    }

    /// Checks that so many bytes for each stored cell fit beside the grid.
    pub fn allow_per_cell(&self, bytes: usize, what: &str) -> Result<()> {
        let more = (self.grid.layout.len() as u64).saturating_mul(bytes as u64);
        self.guard.allow(self.grid.bytes().saturating_add(more), what)
    }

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

    /// Every stored cell in reading order, with its index.
    pub fn cells(&self) -> impl Iterator<Item = (usize, Pos)> {
        self.grid.layout.reading_order().flat_map(|strip| strip.cells())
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
