//! A whole pass: which rule each cell follows, and the new value of every plane.
//!
//! Of a move it finds only who would go where, so that one scalar loop settles all claims. Of an
//! addition to a var it finds the amounts. A cell that jumps, writes to another cell, or writes what
//! others add to is a fallback lane.

use rustc_hash::FxHashMap;

use super::{Lanes, Lowering};
use crate::engine::simd::ceiling::Ceilings;
use crate::engine::simd::instruction::Instruction;
use crate::engine::simd::{Code, Reg};
use crate::eval::draw::threshold;
use crate::eval::{FastPaths, Place};
use crate::grid::{KINDS, Pos, SINCE, Width, plane_of};
use crate::program::{
    Binary, Delivery, Effect, FieldId, Move, NodeId, Rule, Toward, Uses, delivered_fields,
};

const HERE: Pos = [0; 3];

/// A plane that the pass may write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    pub plane: usize,
    pub value: Reg,
    pub differs: Reg,
}

/// The cells that follow a rule with a move.
#[derive(Clone, Debug)]
pub(crate) struct Movers {
    pub rule: usize,
    pub follows: Reg,
    /// A byte.
    pub direction: Reg,
    /// The planes and the values of the rule's other effects.
    pub effects: Vec<(usize, Reg)>,
}

/// The cells that add to a var by one effect of a rule.
#[derive(Clone, Debug)]
pub(crate) struct Senders {
    pub rule: usize,
    /// Among the rule's effects elsewhere.
    pub nth: usize,
    pub follows: Reg,
    pub amount: Reg,
}

/// The outputs of a pass. All but the values and `wait` are truths, and begin as false.
#[derive(Clone, Debug, Default)]
pub(crate) struct PassOutputs {
    pub writes: Vec<Write>,
    pub moves: Vec<Movers>,
    pub senders: Vec<Senders>,
    pub fallback: Reg,
    /// The cell may do something else next time though nothing near it changes.
    pub always_active: Reg,
    pub drew: Reg,
    pub waits: Reg,
    /// Where it waits, for how many more steps at least.
    pub wait: Reg,
}

impl PassOutputs {
    /// Those that are read cell by cell.
    pub fn of_lists(&self) -> impl Iterator<Item = Reg> {
        let moves = self.moves.iter().flat_map(|movers| {
            movers.effects.iter().map(|effect| effect.1).chain([movers.follows, movers.direction])
        });
        moves.chain(self.senders.iter().flat_map(|senders| [senders.follows, senders.amount]))
    }

    pub fn all(&self) -> Vec<Reg> {
        let writes = self.writes.iter().flat_map(|write| [write.value, write.differs]);
        let writes = writes.chain(self.of_lists());
        writes
            .chain([self.fallback, self.always_active, self.drew, self.waits, self.wait])
            .collect()
    }
}

struct PassLowering<'l, 'a> {
    lowering: &'l mut Lowering<'a>,
    rules: &'l [Rule],
    delivered: Vec<FieldId>,
    minds_uniforms: bool,
    ceilings: Ceilings,
    /// By rule: a draw that was made along with an earlier rule's.
    shared_draws: FxHashMap<usize, Reg>,
    /// A plane, the lanes in which it takes a value, and that value.
    updates: Vec<(usize, Reg, Reg)>,
    outputs: PassOutputs,
}

impl Lowering<'_> {
    /// The cells that read the clock are always active, and so are those that read any uniform if
    /// the code `minds_uniforms`.
    pub fn pass(&mut self, rules: &[Rule], minds_uniforms: bool) -> PassOutputs {
        let mut pass = PassLowering {
            lowering: self,
            rules,
            delivered: delivered_fields(rules),
            minds_uniforms,
            ceilings: Ceilings::default(),
            shared_draws: FxHashMap::default(),
            updates: Vec::new(),
            outputs: PassOutputs::default(),
        };
        if pass.choose().and_then(|()| pass.write()).is_none() {
            pass.outputs = PassOutputs { fallback: Code::TRUE, ..PassOutputs::default() };
        }
        pass.outputs
    }
}

impl PassLowering<'_, '_> {
    fn code(&mut self) -> &mut Code {
        &mut self.lowering.code
    }

    fn fall_back(&mut self, reached: Reg, fallback: Reg) {
        let fallback = self.code().and(reached, fallback);
        self.outputs.fallback = self.lowering.code.or(self.outputs.fallback, fallback);
    }

    fn keep_awake(&mut self, lanes: Reg) {
        self.outputs.always_active = self.lowering.code.or(self.outputs.always_active, lanes);
    }

    /// Whether a value may change though no cell that it reads does.
    fn is_volatile(&self, node: NodeId, lanes: Lanes) -> bool {
        let (code, uses) = (&self.lowering.code, self.lowering.context.node(node).uses);
        uses.intersects(Uses::CLOCK)
            || self.minds_uniforms && (code.varies(lanes.reg) || code.varies(lanes.fallback))
    }

    /// A node's value, which matters only in the lanes that have `reached` it.
    fn value(&mut self, node: NodeId, cell: Pos, reached: Reg) -> Reg {
        let lanes = self.lowering.value(node, &Place { cell, ..Place::at(HERE) });
        self.fall_back(reached, lanes.fallback);
        if self.is_volatile(node, lanes) {
            self.keep_awake(reached);
        }
        lanes.reg
    }

    fn test(&mut self, node: NodeId, cell: Pos, reached: Reg) -> Reg {
        if reached == Code::FALSE {
            return reached;
        }
        let holds = self.value(node, cell, reached);
        self.code().and(reached, holds)
    }

    /// Given the lanes in which a node is not 0 and those in which it fails, those in which it ever may.
    fn ceilings(&mut self, node: NodeId, truths: [Reg; 2]) -> [Reg; 2] {
        let varies = truths.iter().any(|&truth| self.lowering.code.varies(truth));
        let unquiet = if varies { self.lowering.unless_quiet(node) } else { Code::TRUE };
        truths.map(|truth| {
            let ceiling = self.ceilings.of(&mut self.lowering.code, truth);
            self.code().and(ceiling, unquiet)
        })
    }

    /// The lanes that pass all the tests. One that meets a volatile test stays active only if, at
    /// some time, it could pass that and those after it, or come to one that fails.
    fn tests(&mut self, tests: Vec<NodeId>, mut reached: Reg) -> Reg {
        let mut may_yet_pass = Code::FALSE;
        for test in tests {
            if reached == Code::FALSE {
                break;
            }
            let lanes = self.lowering.value(test, &Place::at(HERE));
            self.fall_back(reached, lanes.fallback);
            if may_yet_pass == Code::FALSE && self.is_volatile(test, lanes) {
                may_yet_pass = reached;
            }
            if may_yet_pass != Code::FALSE {
                let [holds, fails] = self.ceilings(test, [lanes.reg, lanes.fallback]);
                let may_yet_fail = self.code().and(may_yet_pass, fails);
                may_yet_pass = self.code().and(may_yet_pass, holds);
                self.keep_awake(may_yet_fail);
            }
            reached = self.code().and(reached, lanes.reg);
        }
        self.keep_awake(may_yet_pass);
        reached
    }

    /// Finds, for each rule, the lanes in which it is the first that matches.
    fn choose(&mut self) -> Option<()> {
        let graph = &self.lowering.context.world.program.graph;
        // Rules whose subjects cannot both hold need not ask about each other.
        let mut earlier: Vec<(Reg, Reg)> = Vec::new();
        for (number, rule) in self.rules.iter().enumerate() {
            let subject = self.lowering.value(rule.subject, &Place::at(HERE));
            let subject = if subject.fallback == Code::FALSE { subject.reg } else { Code::TRUE };
            let mut reached = Code::TRUE;
            for &(other, matched) in &earlier {
                if self.code().and(subject, other) != Code::FALSE {
                    reached = self.code().and_not(reached, matched);
                }
            }
            let tests = graph.conjuncts([rule.subject].into_iter().chain(rule.condition));
            reached = self.tests(tests, reached);
            if let Some(movement) = rule.movement().filter(|_| reached != Code::FALSE) {
                reached = self.has_target(movement, reached)?;
            }
            reached = self.wait(rule, reached)?;
            reached = self.draw(number, reached);
            self.effects(number, reached)?;
            earlier.push((subject, reached));
            if earlier.len() > 16 {
                earlier = vec![(Code::TRUE, self.code().any(earlier.iter().map(|rule| rule.1)))];
            }
            if self.lowering.is_too_long() {
                return None;
            }
        }
        Some(())
    }

    /// The lanes among those `reached` whose move finds a cell that it may enter.
    fn has_target(&mut self, movement: Move, reached: Reg) -> Option<Reg> {
        let Toward::Direction(direction) = movement.toward else {
            self.fall_back(reached, Code::TRUE);
            return Some(Code::FALSE);
        };
        self.value(direction, HERE, reached);
        let (ways, fallback) = self.lowering.directions(direction, &Place::at(HERE));
        self.fall_back(reached, fallback);
        let mut any = Code::FALSE;
        for (direction, is_it) in ways {
            let layout = &self.lowering.context.world.grid.layout;
            let target = Some(direction.offset()).filter(|&target| layout.within_halo(target))?;
            let (is_inside, aims) =
                (self.lowering.is_inside(target), self.code().and(reached, is_it));
            let aims_inside = self.code().and(aims, is_inside);
            let is_open = self.test(movement.into, target, aims_inside);
            any = self.code().or(any, is_open);
        }
        Some(any)
    }

    fn wait(&mut self, rule: &Rule, reached: Reg) -> Option<Reg> {
        let Some(after) = rule.after else { return Some(reached) };
        let (steps, age) = (self.value(after, HERE, reached), self.lowering.age(HERE)?);
        let is_young = self.code().compare(Binary::Less, age, steps);
        let waits = self.code().and(reached, is_young);
        self.keep_awake(waits);
        let left =
            self.lowering.binary(Binary::Subtract, Lanes::valid(steps), Lanes::valid(age)).reg;
        let PassOutputs { waits: waited, wait: so_far, .. } = self.outputs;
        let code = &mut self.lowering.code;
        let least = code.min(left, so_far);
        let left = code.select(waited, least, left);
        self.outputs.wait =
            if waited == Code::FALSE { left } else { code.select(waits, left, so_far) };
        self.outputs.waits = code.or(waited, waits);
        Some(self.code().and_not(reached, is_young))
    }

    fn draw(&mut self, rule: usize, reached: Reg) -> Reg {
        let Some(draw) = self.rules[rule].chance else { return reached };
        let world = self.lowering.context.world;
        let is_tried = draw.shortcut(&world.program.graph, world.has_missing);
        let reached = is_tried.map_or(reached, |is_tried| self.test(is_tried, HERE, reached));
        let given = self.lowering.value(draw.probability, &Place::at(HERE));
        self.fall_back(reached, given.fallback);
        let chance = Lanes::valid(given.reg);
        let [never, always] = [0.0, 1.0].map(|x| Lanes::valid(self.code().float(x)));
        let (may, may_not) = (
            self.lowering.binary(Binary::Less, never, chance).reg,
            self.lowering.binary(Binary::Less, chance, always).reg,
        );
        if self.is_volatile(draw.probability, given) {
            let ceilings = self.ceilings(draw.probability, [may, given.fallback]);
            let may_yet_act = self.code().any(ceilings);
            let may_yet_act = self.code().and(reached, may_yet_act);
            self.keep_awake(may_yet_act);
        }
        let is_open = self.code().and(may, may_not);
        let draws = self.code().and(reached, is_open);
        self.keep_awake(draws);
        self.outputs.drew = self.lowering.code.or(self.outputs.drew, draws);
        let shared = self.shared_draws.remove(&rule).or_else(|| self.share_draw(rule));
        let succeeds =
            shared.unwrap_or_else(|| self.lowering.draw_is_below(draw.site, HERE, chance.reg));
        self.code().and(reached, succeeds)
    }

    /// A rule's subject, site and threshold, if its chance is a constant.
    fn plain_draw(&mut self, rule: usize) -> Option<(Reg, (u32, u64))> {
        let (rule, context) = (&self.rules[rule], self.lowering.context);
        let draw = rule.chance.filter(|draw| context.node(draw.probability).is_constant())?;
        let chance = Some(context.whole(draw.probability).ok()?.float())
            .filter(|&chance| 0.0 < chance && chance < 1.0)?;
        let subject = Some(self.lowering.value(rule.subject, &Place::at(HERE)))
            .filter(|subject| subject.fallback == Code::FALSE)?;
        Some((subject.reg, (draw.site, threshold(chance))))
    }

    /// Draws cost more than all else, so two rules that no cell can both reach make one between them.
    fn share_draw(&mut self, rule: usize) -> Option<Reg> {
        self.lowering.context.world.tuning.allows(FastPaths::SHARED_DRAWS).then_some(())?;
        let (test, own) = self.plain_draw(rule)?;
        for later in (rule + 1..self.rules.len()).take(16) {
            if !self.shared_draws.contains_key(&later)
                && let Some((subject, other)) = self.plain_draw(later)
                && self.code().and(test, subject) == Code::FALSE
            {
                let draw = Instruction::EitherDraw { test, offset: HERE, sites: [own, other] };
                let succeeds = self.code().test(draw);
                self.shared_draws.insert(later, succeeds);
                return Some(succeeds);
            }
        }
        None
    }

    fn effects(&mut self, number: usize, follows: Reg) -> Option<()> {
        let rule = &self.rules[number];
        let needs_more =
            |delivery: &Delivery| delivery.var().is_none() || rule.movement().is_some();
        if rule.deliveries().any(needs_more)
            || rule.writes().any(|write| self.delivered.contains(&write.0))
        {
            self.fall_back(follows, Code::TRUE);
            return Some(());
        }
        for (nth, delivery) in rule.deliveries().enumerate() {
            let amount = self.value(delivery.value, HERE, follows);
            self.keep_awake(follows);
            self.outputs.senders.push(Senders { rule: number, nth, follows, amount });
        }
        let (grid, before) = (&self.lowering.context.world.grid, self.updates.len());
        for effect in &rule.effects {
            match *effect {
                Effect::Become(kind) => {
                    let new = self.code().int(kind.index() as i64);
                    self.becomes(rule, new, follows)?
                }
                Effect::BecomeAs(kind) => {
                    let new = self.value(kind, HERE, follows);
                    self.becomes(rule, new, follows)?
                }
                Effect::Write(field, value) => {
                    let value = self.value(value, HERE, follows);
                    self.update(plane_of(field), follows, value);
                    grid.mask_of(field)
                        .into_iter()
                        .for_each(|mask| self.update(mask, follows, Code::FALSE));
                }
                Effect::Move(_) | Effect::Elsewhere(_) => {}
            }
        }
        let Some(movement) = rule.movement() else { return Some(()) };
        let effects = self.updates.drain(before..).map(|update| (update.0, update.2)).collect();
        if !self.lowering.context.world.tuning.allows(FastPaths::SIMD_MOVES) {
            self.fall_back(follows, Code::TRUE);
        } else if follows != Code::FALSE
            && let Toward::Direction(direction) = movement.toward
        {
            // Whether the move succeeds depends on the target and on the rivals for it.
            self.keep_awake(follows);
            let direction = self.value(direction, HERE, follows);
            let direction = self.code().select(follows, direction, Code::FALSE);
            let direction = self.code().cast(direction, Width::U8);
            self.outputs.moves.push(Movers { rule: number, follows, direction, effects });
        }
        Some(())
    }

    fn becomes(&mut self, rule: &Rule, new: Reg, follows: Reg) -> Option<()> {
        let world = self.lowering.context.world;
        self.update(KINDS, follows, new);
        if world.grid.planes[SINCE].is_used() {
            let (old, since) = (self.lowering.load(KINDS, HERE)?, self.lowering.load(SINCE, HERE)?);
            let (time, stays) =
                (self.lowering.time()?, self.code().compare(Binary::Equal, old, new));
            let may_stay = self.lowering.value(rule.subject, &Place::at(HERE));
            let is_new = may_stay.fallback == Code::FALSE
                && self.code().and(may_stay.reg, stays) == Code::FALSE;
            let since = if is_new { time } else { self.code().select(stays, since, time) };
            self.update(SINCE, follows, since);
        }
        Some(())
    }

    /// A value that does not fit its plane makes a fallback lane, and the plane is then widened.
    fn update(&mut self, plane: usize, follows: Reg, mut value: Reg) {
        let stored = &self.lowering.context.world.grid.planes[plane];
        let (room, is_float, code) =
            (stored.bounds, stored.cells.width() == Width::F64, self.code());
        let escapes = match is_float {
            true if room.is_finite() => code.is_infinite(value),
            true => Code::FALSE,
            false => code.escapes(value, room),
        };
        if !is_float && !room.covers(code.bounds(value)) {
            value = code.narrow(value, room);
        }
        self.fall_back(follows, escapes);
        self.updates.push((plane, follows, value));
    }

    fn write(&mut self) -> Option<()> {
        let (world, mut updates) = (self.lowering.context.world, std::mem::take(&mut self.updates));
        updates.sort_by_key(|update| update.0);
        for of_plane in updates.chunk_by(|a, b| a.0 == b.0) {
            let (plane, width) = (of_plane[0].0, world.grid.planes[of_plane[0].0].cells.width());
            let old = self.lowering.load(plane, HERE)?;
            let code = self.code();
            let value = of_plane.iter().fold(old, |value, &(_, lanes, new)| {
                let new = code.cast(new, width);
                code.select(lanes, new, value)
            });
            let (value, differs) =
                (code.cast(value, width), code.compare(Binary::NotEqual, value, old));
            if differs != Code::FALSE {
                self.outputs.writes.push(Write { plane, value, differs });
            }
        }
        Some(())
    }
}
