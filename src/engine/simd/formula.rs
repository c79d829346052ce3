//! Loop fusion for floats: compiles a whole formula for the [accumulator machine](super::accumulator).

use std::collections::BTreeMap;

use Operation::*;

use super::Code;
use super::instruction::{Instruction, Pair, Reg};
use crate::grid::Width;
use crate::program::Unary;

/// A longer formula is cut up, so that what it keeps stays in the fastest cache.
const MOST_MEMBERS: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    Outer(Reg),
    /// By its place among the values that the formula keeps.
    Kept(usize),
}

/// What a link makes of the accumulator `a` and its operand `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Load,
    /// Sets `b` to `a`.
    Keep,
    Add,
    /// Also does the two links after it, so that the three wait for memory together.
    AddThree,
    Subtract,
    SubtractFrom,
    /// `b` is first multiplied by the link's extra value, which is fixed.
    AddScaled,
    SubtractScaled,
    Multiply,
    Divide,
    DivideInto,
    Min,
    Max,
    FiniteMin,
    FiniteMax,
    Abs,
    Sqrt,
    /// `b` where the link's extra value holds, or does not, and else `a`.
    LoadIf,
    LoadUnless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Link {
    pub operation: Operation,
    pub operand: Option<Operand>,
    pub extra: Option<Reg>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Formula {
    pub root: Reg,
    pub links: Vec<Link>,
    pub places: usize,
}

/// An instruction that can be part of a formula.
#[derive(Clone, Copy)]
struct Member {
    reg: Reg,
    operation: Operation,
    a: Reg,
    b: Option<Reg>,
    extra: Option<Reg>,
}

/// A plane and a fixed factor, if a value is their product.
fn as_scaled(code: &Code, reg: Reg) -> Option<(Reg, Reg)> {
    let Instruction::Pair(Pair::Multiply, a, b) = code.slot(reg).instruction else { return None };
    [(a, b), (b, a)].into_iter().find(|&(plane, factor)| {
        matches!(code.slot(plane).instruction, Instruction::Load(..)) && code.is_fixed(factor)
    })
}

impl Member {
    fn of(code: &Code, reg: Reg) -> Option<Member> {
        (code.width(reg) == Width::F64).then_some(())?;
        let (operation, a, b, extra) = match code.slot(reg).instruction {
            Instruction::Pair(op @ (Pair::Add | Pair::Subtract), a, b)
                if let Some((b, factor)) = as_scaled(code, b) =>
            {
                (if op == Pair::Add { AddScaled } else { SubtractScaled }, a, Some(b), Some(factor))
            }
            Instruction::Pair(op, a, b) => {
                let operation = match op {
                    Pair::Add => Add,
                    Pair::Subtract => Subtract,
                    Pair::Multiply => Multiply,
                    Pair::Divide => Divide,
                    Pair::Min => Min,
                    Pair::Max => Max,
                    Pair::FiniteMin => FiniteMin,
                    Pair::FiniteMax => FiniteMax,
                    Pair::Mask | Pair::Or | Pair::Xor => return None,
                };
                (operation, a, Some(b), None)
            }
            Instruction::Function(Unary::Abs, a) => (Abs, a, None, None),
            Instruction::Function(Unary::Sqrt, a) => (Sqrt, a, None, None),
            Instruction::Select(test, a, b) => (LoadUnless, a, Some(b), Some(test)),
            _ => return None,
        };
        Some(Member { reg, operation, a, b, extra })
    }

    /// The same with this value as its first operand, if it is the second.
    fn starting_with(self, value: Reg) -> Member {
        let operation = match self.operation {
            _ if self.b != Some(value) => return self,
            Subtract => SubtractFrom,
            Divide => DivideInto,
            LoadUnless => LoadIf,
            commutative => commutative,
        };
        Member { operation, a: value, b: Some(self.a), ..self }
    }
}

impl Formula {
    /// The formula of a float, unless one plain loop does the same. It takes in each operand that
    /// `may_join`, given how often the formula uses it.
    pub fn of(code: &Code, root: Reg, may_join: impl Fn(Reg, usize) -> bool) -> Option<Formula> {
        // Every user of a value comes after it, so the last open one has its whole count.
        let (mut members, mut open) = (vec![Member::of(code, root)?], BTreeMap::new());
        while let Some(last) = members.last().filter(|_| members.len() < MOST_MEMBERS) {
            [last.a].into_iter().chain(last.b).for_each(|used| *open.entry(used).or_default() += 1);
            let mut joining = std::iter::from_fn(|| open.pop_last())
                .filter_map(|(reg, uses)| Member::of(code, reg).filter(|_| may_join(reg, uses)));
            let Some(member) = joining.next() else { break };
            members.push(member);
        }
        if let [Member { operation: Add | Subtract | Multiply | Min | Max | LoadUnless, .. }] =
            members[..]
        {
            return None;
        }
        // From the last link back, a place is taken from the last use of a value to its making.
        let (mut links, mut owners): (_, Vec<Option<Reg>>) = (Vec::new(), Vec::new());
        let link = |operation, operand| Link { operation, operand: Some(operand), extra: None };
        for (nth, member) in members.iter().enumerate() {
            if let Some(place) = owners.iter().position(|&owner| owner == Some(member.reg)) {
                owners[place] = None;
                links.push(link(Keep, Operand::Kept(place)));
            }
            let before = members.get(nth + 1).map(|member| member.reg);
            let Member { operation, a, b, extra, .. } =
                before.map_or(*member, |before| member.starting_with(before));
            let mut operand = |reg: Reg| match members.iter().any(|member| member.reg == reg) {
                true => Operand::Kept(place_for(&mut owners, reg)),
                false => Operand::Outer(reg),
            };
            links.push(Link { operation, operand: b.map(&mut operand), extra });
            links.extend((before != Some(a)).then(|| link(Load, operand(a))));
        }
        links.reverse();
        let adds_lanes = |link: &Link| {
            link.operation == Add
                && matches!(link.operand, Some(Operand::Outer(reg)) if !code.is_fixed(reg))
        };
        for adds in links.chunk_by_mut(|a, b| adds_lanes(a) && adds_lanes(b)) {
            adds.as_chunks_mut::<3>().0.iter_mut().for_each(|three| three[0].operation = AddThree);
        }
        Some(Formula { root, links, places: owners.len() })
    }

    pub fn operands(&self) -> Vec<Reg> {
        let outer = self.links.iter().filter_map(|link| match link.operand? {
            Operand::Outer(reg) => Some(reg),
            Operand::Kept(_) => None,
        });
        outer.chain(self.links.iter().filter_map(|link| link.extra)).collect()
    }
}

fn place_for(owners: &mut Vec<Option<Reg>>, reg: Reg) -> usize {
    let find = |owner: Option<Reg>| owners.iter().position(|&other| other == owner);
    let place = find(Some(reg)).or(find(None)).unwrap_or(owners.len());
    owners.resize(owners.len().max(place + 1), None);
    owners[place] = Some(reg);
    place
}
