//! A `phase in turn`: which cells have a turn, and what each does in it.

use super::function::{Function, if_present};
use super::instruction::Gap;
use super::pass::ScalarPass;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::FAR_BLANK;
use crate::eval::turns::{Deed, Roster};
use crate::grid::{Address, BLOCK, Column, KINDS, Strip, ones};
use crate::program::{NodeId, Rule, Value};

fn is_subject(subjects: &mut [Function], cell: Address) -> Try<bool> {
    for subject in subjects {
        match subject.at(cell) {
            Ok(holds) if holds.is_true() => return Ok(true),
            Ok(_) | Err(Failure::Missing(Gap::Own)) => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(false)
}

/// A bit for each of up to 64 kinds.
#[inline(always)]
fn bits_of(kinds: &[u8], table: &[bool; 256]) -> u64 {
    let mut bits = 0;
    for (nth, &kind) in kinds.iter().enumerate() {
        bits |= u64::from(table[usize::from(kind)]) << (nth % 64);
    }
    bits
}

impl Context<'_> {
    pub fn list_turns(&self, rules: &[Rule], keys: &[NodeId], roster: &mut Roster) -> Try<()> {
        let (world, (possible, sure)) = (self.world, self.plan().kinds.with_turns(rules));
        let mut subjects: Vec<_> = rules.iter().map(|rule| self.function(rule.subject)).collect();
        if world.is_endless() && is_subject(&mut subjects, Address::unstored(FAR_BLANK))? {
            return Err(Failure::Error);
        }
        let (mut keys, mut values): (Vec<_>, Vec<Value>) =
            (keys.iter().map(|&key| self.function(key)).collect(), Vec::new());
        let (kinds, table) = (&world.grid.planes[KINDS].cells, possible.as_table());
        for Strip { index, len, pos } in world.grid.layout.reading_order() {
            world.spend(len)?;
            for start in (0..len).step_by(BLOCK) {
                let block = index + start..index + len.min(start + BLOCK);
                // Whether a cell may act is a coin toss to the processor, so no branch asks it.
                let candidates = match (kinds, &table) {
                    (Column::U8(kinds), Some(table)) => bits_of(&kinds[block], table),
                    _ => u64::MAX >> (BLOCK - block.len()),
                };
                for col in ones(candidates).map(|bit| start + bit) {
                    let cell =
                        Address { pos: [pos[0], pos[1], pos[2] + col as i64], index: index + col };
                    if !sure.is_some_and(|sure| sure.has(kinds.bits(cell.index)))
                        && !is_subject(&mut subjects, cell)?
                    {
                        continue;
                    }
                    values.clear();
                    if if_present(
                        keys.iter_mut()
                            .try_for_each(|key| key.at(cell).map(|key| values.push(key))),
                    )?
                    .is_some()
                    {
                        roster.list(cell, &values);
                    }
                }
            }
        }
        Ok(())
    }
}

impl ScalarPass {
    /// Fills in what a cell does in its turn, and says whether any rule matches it.
    #[inline(always)]
    pub fn decide(&mut self, context: &Context, cell: &Address, deed: &mut Deed) -> Try<bool> {
        let Some(rule) = (self.choose(context, cell)? as usize).checked_sub(1) else {
            return Ok(false);
        };
        let (world, action, frame) = (context.world, &self.actions[rule], &self.frame);
        (deed.rule, deed.target) = (rule, action.target_of(frame, cell));
        deed.writes.clear();
        action.stage(&mut deed.writes, &frame.values.numbers, action.since(world, frame, cell));
        deed.parcels.clear();
        for posting in &action.postings {
            let to = posting.cell.map_or(Address::default(), |to| frame.sites[to.at()].at);
            deed.parcels.push((to, frame.values.get(posting.value, posting.ty)));
        }
        Ok(true)
    }
}
