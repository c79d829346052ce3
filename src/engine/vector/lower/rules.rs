//! A whole pass: which rule each cell follows, and the new value of every plane.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Lanes, Lowering};
use crate::engine::draw::threshold;
use crate::engine::reference::Place;
use crate::engine::vector::instruction::Instruction;
use crate::engine::vector::{Code, Reg};
use crate::grid::{KINDS, Pos, SINCE, Width, plane_of};
use crate::program::{Binary, Direction, NodeId, Rule, Uses};

pub(super) const HERE: Pos = [0; 3];

/// A plane that the pass may write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    pub plane: usize,
    pub value: Reg,
    pub differs: Reg,
}

/// The outputs of a pass. All but the values and `wait` are truths.
#[derive(Clone, Debug)]
pub(crate) struct PassOutputs {
    pub writes: Vec<Write>,
    pub doubt: Reg,
    /// The cell may do something else next time though nothing near it changes.
    pub restless: Reg,
    pub drew: Reg,
    pub waits: Reg,
    /// Where it waits, for how many more steps at least.
    pub wait: Reg,
}

impl PassOutputs {
    pub fn all(&self) -> Vec<Reg> {
        let writes = self.writes.iter().flat_map(|write| [write.value, write.differs]);
        writes.chain([self.doubt, self.restless, self.drew, self.waits, self.wait]).collect()
    }
}

/// What the cell at one offset chooses.
pub(super) struct Choice {
    /// For each rule, whether it is the first that matches.
    pub follows: Vec<Reg>,
    /// For each rule and direction, whether the cell would move that way by it.
    pub moves: Vec<(usize, Direction, Reg)>,
    /// For each rule, its planes and their new values.
    pub effects: Vec<Vec<(usize, Reg)>>,
}

pub(super) struct PassLowering<'l, 'a> {
    pub lowering: &'l mut Lowering<'a>,
    pub rules: &'l [Rule],
    choices: FxHashMap<Pos, Rc<Choice>>,
    /// By rule and cell: a draw that was made along with an earlier rule's.
    shared_draws: FxHashMap<(usize, Pos), Reg>,
    pub outputs: PassOutputs,
}

impl Lowering<'_> {
    pub fn pass(&mut self, rules: &[Rule]) -> PassOutputs {
        let never = Code::FALSE;
        let outputs = PassOutputs {
            writes: Vec::new(),
            doubt: never,
            restless: never,
            drew: never,
            waits: never,
            wait: never,
        };
        let mut pass = PassLowering {
            lowering: self,
            rules,
            choices: FxHashMap::default(),
            shared_draws: FxHashMap::default(),
            outputs,
        };
        if pass.lower().is_none() {
            (pass.outputs.writes, pass.outputs.doubt) = (Vec::new(), Code::TRUE);
        }
        pass.outputs
    }
}

impl PassLowering<'_, '_> {
    pub fn code(&mut self) -> &mut Code {
        &mut self.lowering.code
    }

    pub fn doubt(&mut self, reached: Reg, doubt: Reg) {
        let doubt = self.code().and(reached, doubt);
        self.outputs.doubt = self.lowering.code.or(self.outputs.doubt, doubt);
    }

    fn keep_awake(&mut self, lanes: Reg) {
        self.outputs.restless = self.lowering.code.or(self.outputs.restless, lanes);
    }

    /// A node's value, which matters only in the lanes that have `reached` it.
    pub fn value(&mut self, node: NodeId, cell: Pos, reached: Reg) -> Reg {
        let lanes = self.lowering.value(node, &Place::at(cell));
        self.doubt(reached, lanes.doubt);
        if self.lowering.eval.node(node).uses.intersects(Uses::CLOCK) {
            self.keep_awake(reached);
        }
        lanes.reg
    }

    pub fn test(&mut self, node: NodeId, cell: Pos, reached: Reg) -> Reg {
        if reached == Code::FALSE {
            return reached;
        }
        let holds = self.value(node, cell, reached);
        self.code().and(reached, holds)
    }

    pub fn choice(&mut self, cell: Pos) -> Option<Rc<Choice>> {
        if let Some(choice) = self.choices.get(&cell) {
            return Some(choice.clone());
        }
        let graph = &self.lowering.eval.world.program.graph;
        let mut choice = Choice { follows: Vec::new(), moves: Vec::new(), effects: Vec::new() };
        let is_inside = self.lowering.is_inside(cell);
        // Rules whose subjects cannot both hold need not ask about each other.
        let mut earlier: Vec<(Reg, Reg)> = Vec::new();
        for (number, rule) in self.rules.iter().enumerate() {
            let subject = self.lowering.value(rule.subject, &Place::at(cell));
            let subject = if subject.doubt == Code::FALSE { subject.reg } else { Code::TRUE };
            let mut reached = is_inside;
            for &(other, matched) in &earlier {
                if self.code().and(subject, other) != Code::FALSE {
                    reached = self.code().and_not(reached, matched);
                }
            }
            for test in graph.conjuncts([rule.subject].into_iter().chain(rule.condition)) {
                reached = self.test(test, cell, reached);
            }
            let ways = self.open_ways(rule, cell, &mut reached)?;
            reached = self.wait(rule, cell, reached)?;
            reached = self.draw(number, cell, reached);
            choice.moves.extend(ways.into_iter().map(|(direction, is_open)| {
                (number, direction, self.code().and(is_open, reached))
            }));
            choice.effects.push(self.effects(rule, cell, reached)?);
            choice.follows.push(reached);
            earlier.push((subject, reached));
            if earlier.len() > 16 {
                earlier = vec![(Code::TRUE, self.code().any(earlier.iter().map(|rule| rule.1)))];
            }
            if self.lowering.is_too_long() {
                return None;
            }
        }
        Some(self.choices.entry(cell).or_insert(Rc::new(choice)).clone())
    }

    fn wait(&mut self, rule: &Rule, cell: Pos, reached: Reg) -> Option<Reg> {
        let Some(after) = rule.after else { return Some(reached) };
        let (steps, age) = (self.value(after, cell, reached), self.lowering.age(cell)?);
        let is_young = self.code().compare(Binary::Less, age, steps);
        let waits = self.code().and(reached, is_young);
        self.keep_awake(waits);
        if cell == HERE {
            let left =
                self.lowering.binary(Binary::Subtract, Lanes::sure(steps), Lanes::sure(age)).reg;
            let PassOutputs { waits: waited, wait: so_far, .. } = self.outputs;
            let code = &mut self.lowering.code;
            let least = code.min(left, so_far);
            let left = code.select(waited, least, left);
            self.outputs.wait =
                if waited == Code::FALSE { left } else { code.select(waits, left, so_far) };
            self.outputs.waits = code.or(waited, waits);
        }
        Some(self.code().and_not(reached, is_young))
    }

    fn draw(&mut self, rule: usize, cell: Pos, reached: Reg) -> Reg {
        let Some(draw) = self.rules[rule].chance else { return reached };
        let chance = Lanes::sure(self.value(draw.probability, cell, reached));
        let [never, always] = [0.0, 1.0].map(|x| Lanes::sure(self.code().float(x)));
        let (may, may_not) = (
            self.lowering.binary(Binary::Less, never, chance).reg,
            self.lowering.binary(Binary::Less, chance, always).reg,
        );
        let is_open = self.code().and(may, may_not);
        let draws = self.code().and(reached, is_open);
        self.keep_awake(draws);
        if cell == HERE {
            self.outputs.drew = self.lowering.code.or(self.outputs.drew, draws);
        }
        let shared =
            self.shared_draws.remove(&(rule, cell)).or_else(|| self.share_draw(rule, cell));
        let succeeds =
            shared.unwrap_or_else(|| self.lowering.draw_is_below(draw.site, cell, chance.reg));
        self.code().and(reached, succeeds)
    }

    /// A rule's subject, site and threshold, if its chance is a constant.
    fn plain_draw(&mut self, rule: usize, cell: Pos) -> Option<(Reg, (u32, u64))> {
        let (rule, eval) = (&self.rules[rule], self.lowering.eval);
        let draw = rule.chance.filter(|draw| eval.node(draw.probability).is_constant())?;
        let chance = Some(eval.whole(draw.probability).ok()?.float())
            .filter(|&chance| 0.0 < chance && chance < 1.0)?;
        let subject = Some(self.lowering.value(rule.subject, &Place::at(cell)))
            .filter(|subject| subject.doubt == Code::FALSE)?;
        Some((subject.reg, (draw.site, threshold(chance))))
    }

    /// Draws cost more than all else, so two rules that no cell can both reach make one between them.
    fn share_draw(&mut self, rule: usize, cell: Pos) -> Option<Reg> {
        let (test, own) = self.plain_draw(rule, cell)?;
        for later in (rule + 1..self.rules.len()).take(16) {
            if !self.shared_draws.contains_key(&(later, cell))
                && let Some((subject, other)) = self.plain_draw(later, cell)
                && self.code().and(test, subject) == Code::FALSE
            {
                let succeeds = self.code().test(Instruction::EitherDraw {
                    test,
                    offset: cell,
                    sites: [own, other],
                });
                self.shared_draws.insert((later, cell), succeeds);
                return Some(succeeds);
            }
        }
        None
    }

    /// Each value fits its plane: one that would not is in doubt, and the reference widens the plane.
    fn effects(&mut self, rule: &Rule, cell: Pos, follows: Reg) -> Option<Vec<(usize, Reg)>> {
        let grid = &self.lowering.eval.world.grid;
        let planes = &grid.planes;
        let mut effects = Vec::new();
        if let Some(kind) = rule.kind.map(|kind| kind.index() as i64) {
            effects.push((KINDS, self.code().int(kind)));
            if planes[SINCE].is_used() {
                let (old_kind, since, time) = (
                    self.lowering.load(KINDS, cell)?,
                    self.lowering.load(SINCE, cell)?,
                    self.lowering.time()?,
                );
                let stays = self.code().compare_with(Binary::Equal, old_kind, kind);
                let may_stay = self.lowering.value(rule.subject, &Place::at(cell));
                let is_new = may_stay.doubt == Code::FALSE
                    && self.code().and(may_stay.reg, stays) == Code::FALSE;
                effects.push((
                    SINCE,
                    if is_new { time } else { self.code().select(stays, since, time) },
                ));
            }
        }
        for &(field, value) in &rule.writes {
            effects.push((plane_of(field), self.value(value, cell, follows)));
            effects.extend(grid.mask_of(field).map(|mask| (mask, Code::FALSE)));
        }
        for (plane, value) in &mut effects {
            let (room, is_float) =
                (planes[*plane].bounds, planes[*plane].cells.width() == Width::F64);
            let code = self.code();
            let escapes = match is_float {
                true if room.is_finite() => code.is_infinite(*value),
                true => Code::FALSE,
                false => code.escapes(*value, room),
            };
            if !is_float && !room.covers(code.bounds(*value)) {
                *value = code.narrow(*value, room);
            }
            self.doubt(follows, escapes);
        }
        Some(effects)
    }

    fn lower(&mut self) -> Option<()> {
        let (world, own) = (self.lowering.eval.world, self.choice(HERE)?);
        // For each plane in turn: the lanes in which it takes a value, and that value.
        let mut updates: Vec<(usize, Reg, Reg)> = Vec::new();
        for (number, _) in self.rules.iter().enumerate().filter(|rule| rule.1.movement.is_none()) {
            updates.extend(
                own.effects[number]
                    .iter()
                    .map(|&(plane, value)| (plane, own.follows[number], value)),
            );
        }
        if self.rules.iter().any(|rule| rule.movement.is_some()) {
            let carried: Vec<usize> = world.carried_planes().iter().map(|plane| plane.0).collect();
            self.lower_moves(&own, &carried, &mut updates)?;
        }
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
