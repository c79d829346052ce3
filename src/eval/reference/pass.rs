//! One pass: every cell reads the grid as it was, and all write together.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::errors::rule_label;
use super::rule::Choice;
use super::{Eval, delivered};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::eval::{PassReport, World};
use crate::grid::{KINDS, Pos, SINCE, plane_of, positions};
use crate::program::{Delivery, Rule, Target, Type, Value, VarId};

/// The cells that a pass covers.
#[derive(Clone, Copy)]
pub(crate) enum Cells<'a> {
    All,
    /// These, in reading order.
    Listed(&'a [Pos]),
    /// Those of a box, by its corners.
    Within(Pos, Pos),
}

/// The writes of a pass, before they are made.
#[derive(Default)]
pub(crate) struct PendingWrites {
    /// By a cell and a plane: a value that differs from the old one.
    writes: BTreeMap<(Pos, usize), Value>,
    vars: BTreeMap<VarId, Value>,
    /// The effects elsewhere that are made, in their order.
    pub sent: Vec<Sent>,
    /// For each rule, the first cell that it changes.
    pub first_change: BTreeMap<usize, Pos>,
    /// The moves that are made: from, to, and the rule.
    pub moves: Vec<(Pos, Pos, usize)>,
    pub report: PassReport,
}

/// An effect elsewhere.
pub(crate) struct Sent {
    pub rule: usize,
    pub delivery: Delivery,
    pub from: Pos,
    pub to: Option<Pos>,
    pub value: Value,
}

impl PendingWrites {
    fn write(&mut self, world: &World, rule: usize, cell: Pos, plane: usize, value: Value) {
        let cells = &world.grid.planes[plane].cells;
        let ty = if matches!(value, Value::Float(_)) { Type::Float } else { Type::Int };
        if let Some(index) = world.grid.layout.index(cell)
            && cells.get(index, ty).bits() != value.bits()
        {
            self.writes.insert((cell, plane), value);
            if plane != SINCE {
                self.first_change.entry(rule).or_insert(cell);
            }
        } else {
            self.writes.remove(&(cell, plane));
        }
    }

    /// Adds the effects of a rule that does not move.
    fn follow(&mut self, world: &World, rules: &[Rule], cell: Pos, choice: Choice) {
        for (plane, value) in choice.writes {
            self.write(world, choice.rule, cell, plane, value);
        }
        let sent =
            |(&delivery, (to, value))| Sent { rule: choice.rule, delivery, from: cell, to, value };
        self.sent.extend(rules[choice.rule].deliveries().zip(choice.parcels).map(sent));
    }

    /// Makes the effects elsewhere, on top of all other writes.
    fn deliver(&mut self, world: &World) -> Result<()> {
        let (grid, mut all) = (&world.grid, std::mem::take(&mut self.sent));
        all.sort_by_key(|sent| sent.from);
        for &Sent { rule, ref delivery, from, to, ref value } in &all {
            match (delivery.to, to) {
                (Target::Var(var), _) => {
                    let old = self.vars.get(&var).unwrap_or(world.coming_value(var));
                    let new = delivered(world, (delivery, from), Some(old), value)?;
                    if world.program.vars[var.index()].steers && new != *old {
                        self.first_change.entry(rule).or_insert(from);
                    }
                    self.vars.insert(var, new);
                }
                (Target::Field(field, _), Some(to)) => {
                    let coming = |plane, ty| {
                        self.writes
                            .get(&(to, plane))
                            .cloned()
                            .unwrap_or_else(|| grid.get(plane, to, ty))
                    };
                    let is_missing =
                        grid.mask_of(field).is_some_and(|mask| coming(mask, Type::Truth).is_true());
                    let old = coming(plane_of(field), world.program.fields[field.index()].ty);
                    let new = delivered(
                        world,
                        (delivery, from),
                        Some(&old).filter(|_| !is_missing),
                        value,
                    )?;
                    self.write(world, rule, to, plane_of(field), new);
                }
                (Target::Kind(_), Some(to)) => self.write(world, rule, to, KINDS, value.clone()),
                (Target::Field(..) | Target::Kind(_), None) => {}
            }
        }
        self.sent = all;
        Ok(())
    }

    /// The writes to vars are left pending in the world.
    pub fn commit(&self, world: &mut World) -> Result<PassReport> {
        let mut report = self.report;
        for (&(cell, plane), value) in &self.writes {
            if let Some(at) = world.grid.layout.address(cell) {
                world.set(plane, at, value.bits())?;
                report.changed = report.changed.with(plane);
            }
        }
        world.pending.extend(self.vars.clone());
        Ok(report)
    }
}

impl Eval<'_> {
    pub fn draft(&self, rules: &[Rule], cells: Cells) -> Result<PendingWrites> {
        let world = self.world;
        let cells: Box<dyn Iterator<Item = Pos>> = match cells {
            Cells::All => {
                self.check_blanks(rules)?;
                Box::new(world.cells().map(|cell| cell.1))
            }
            Cells::Listed(cells) => Box::new(cells.iter().copied()),
            Cells::Within(low, high) => Box::new(positions(low, high)),
        };
        let has_moves = rules.iter().any(|rule| rule.movement().is_some());
        let mut draft = PendingWrites::default();
        // By target: the cells that would move there, in reading order.
        let mut claims: BTreeMap<Pos, Vec<(Pos, Choice)>> = BTreeMap::new();
        let mut taken: FxHashSet<Pos> = FxHashSet::default();
        for cell in cells {
            world.spend(1)?;
            let Some(choice) = self.choose(rules, cell, &mut draft.report)? else { continue };
            let bytes = 96 * draft.writes.len() + 256 * draft.sent.len() + 512 * claims.len();
            world.guard.allow(bytes as u64, "a pass, cell by cell,")?;
            if has_moves
                && (choice.target.is_some() || world.program.holds_its_cell(&rules[choice.rule]))
            {
                taken.insert(cell);
            }
            match choice.target {
                Some(target) => claims.entry(target).or_default().push((cell, choice)),
                None => draft.follow(world, rules, cell, choice),
            }
        }
        for (target, movers) in claims.into_iter().filter(|claim| !taken.contains(&claim.0)) {
            if let Some((cell, choice)) = self.winner(rules, target, movers)? {
                self.swap(&mut draft, rules, [cell, target], choice);
            }
        }
        draft.deliver(world)?;
        Ok(draft)
    }

    fn winner(
        &self,
        rules: &[Rule],
        target: Pos,
        mut movers: Vec<(Pos, Choice)>,
    ) -> Result<Option<(Pos, Choice)>> {
        if movers.len() > 1 {
            movers.retain(|mover| {
                rules[mover.1.rule].movement().is_some_and(|movement| !movement.alone)
            });
            movers.sort_by_key(|mover| mover.1.rule);
        }
        if let [(first, choice), (second, rival), ..] = &movers[..]
            && choice.rule == rival.rule
        {
            let ([first, second, target], rule) =
                ([*first, *second, target].map(|pos| self.world.show(pos)), &rules[choice.rule]);
            let message = format!(
                "cells {first} and {second} both move into {target}, {}",
                self.world.whereabouts(None)
            );
            return Err(Diagnostic::new(codes::MOVE_TIE, message)
                .label(rule.span, format!("both by {}", rule_label(rule)))
                .help("add `alone`, so that neither moves, or write a rule for each direction: the earlier one wins"));
        }
        Ok(movers.into_iter().next())
    }

    fn swap(
        &self,
        draft: &mut PendingWrites,
        rules: &[Rule],
        [cell, target]: [Pos; 2],
        mut choice: Choice,
    ) {
        let (world, grid) = (self.world, &self.world.grid);
        draft.moves.push((cell, target, choice.rule));
        for (plane, ty) in world.carried_planes() {
            let written = choice.writes.iter().position(|write| write.0 == plane);
            let leaving = written
                .map_or_else(|| grid.get(plane, cell, ty), |i| choice.writes.swap_remove(i).1);
            draft.write(world, choice.rule, target, plane, leaving);
            draft.write(world, choice.rule, cell, plane, grid.get(plane, target, ty));
        }
        draft.follow(world, rules, cell, choice);
    }
}
