//! The instructions, and the routines that are made of them.

use std::hint::select_unpredictable;

use super::each::Each;
use crate::diagnostic::Span;
use crate::program::{
    Axis, Binary, BoundId, Direction, FieldId, Fold, NodeId, ParamId, RangeId, Type, Unary, Value,
    VarId,
};

macro_rules! registers {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub(super) struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub fn at(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

registers! {
    /// A value as [`Value::bits`] gives it. Text and lists are numbered apart, and are boxed.
    Reg,
    /// A cell, with its offset from the owner of the range that it is in.
    CellReg,
    /// The state of a loop over a range.
    WalkReg,
    /// The state of a sum, a product or a mean.
    FoldReg,
    /// A place in the source of a `for`.
    SourceReg,
}

/// It holds 0, unless the routine is a formula.
pub(super) const ZERO: Reg = Reg(0);

/// The cell at which a routine is run, and the owner of the range around it.
pub(super) const CELL: CellReg = CellReg(0);
pub(super) const OWNER: CellReg = CellReg(1);

/// Whose value is missing, as seen from the cell at which a routine is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    Own,
    Neighbour,
    /// Only `??` takes it.
    Far,
    /// These two were read through `my`.
    OwnersOwn,
    OwnersNeighbour,
}

impl Gap {
    pub(super) const ALL: [Gap; 5] =
        [Gap::Own, Gap::Neighbour, Gap::Far, Gap::OwnersOwn, Gap::OwnersNeighbour];
}

/// Each writes its first register. Those that say "jumps" go to [`Instruction::to`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Opcode {
    Copy(Reg, Reg),
    CopyBoxed(Reg, Reg),
    Bound(Reg, BoundId),
    Var(Reg, VarId),
    Time(Reg),

    /// A value of the plane with this number.
    Load(Reg, CellReg, u32),
    Coordinate(Reg, CellReg, Axis),
    Offset(Reg, CellReg, Axis),
    Dist(Reg, CellReg),
    Edge(Reg, CellReg),
    Age(Reg, CellReg),
    /// The draw of the site with this number.
    Draw(Reg, CellReg, u32),
    /// By that draw, one of so many registers from this one on.
    DrawAmong(Reg, CellReg, u32, u32, Reg),

    Add(Reg, Reg, Reg),
    Subtract(Reg, Reg, Reg),
    Integers(Reg, Binary, Reg, Reg),
    Floats(Reg, Binary, Reg, Reg),
    Widen(Reg, Reg),
    Function(Reg, Unary, Reg),
    Round(Reg, Unary, Reg),
    /// The value for a key, from so many pairs of a key and a value in the registers from this one
    /// on. The register after those holds the value for any other key.
    Switch(Reg, Reg, u32, Reg),
    /// A direction, turned clockwise by so many quarters.
    Turn(Reg, Reg, u8),
    /// A direction's offset along an axis.
    Component(Reg, Reg, Axis),
    /// This node's operator, on tagged values. It serves the operators that are seldom used.
    Generic(Reg, NodeId, Reg, Reg),
    /// The text with this number among the routine's.
    Text(Reg, u32),
    Item(Reg, Reg, Reg),
    ItemOfBound(Reg, BoundId, Reg),

    Jump,
    JumpIfEqual(Reg, Reg),
    JumpIfNotEqual(Reg, Reg),
    JumpIfLess(Reg, Reg),
    JumpIfNotLess(Reg, Reg),
    JumpIfLessFloat(Reg, Reg),
    JumpIfNotLessFloat(Reg, Reg),
    /// These two test whether the plane with this number holds this code at a cell.
    JumpIfHolds(CellReg, u32, u32),
    JumpIfLacks(CellReg, u32, u32),
    /// Jumps if no neighbour holds it, in the directions whose bits are set. It may err by not jumping.
    JumpIfNoneHolds(CellReg, u32, u32, u8),
    JumpIfMissing(CellReg, FieldId),
    JumpIfOutside(CellReg),
    JumpIfSame(CellReg, CellReg),

    /// These three find a cell, and jump if there is none.
    StepBy(CellReg, CellReg, [Reg; 3]),
    StepToward(CellReg, CellReg, Reg),
    Locate(CellReg, [Reg; 3]),

    /// Starts a walk, and jumps if the range has the same offsets for every owner. If only cells
    /// that pass a test will be taken, it may leave out the others around an owner.
    Open(WalkReg, RangeId, Option<(NodeId, CellReg)>),
    /// The next cell of a walk, part after part, for an owner. It jumps at the end.
    NextInParts(CellReg, WalkReg, CellReg),
    /// Jumps unless the walk is on a ray that a blocker could still end.
    JumpIfRayEnded(WalkReg),
    EndRay(WalkReg),
    /// Adds a cell's offset to those of a walk.
    Keep(WalkReg, CellReg),
    /// Puts the offsets that were kept in reading order.
    Sort(WalkReg),
    /// The cell at the next of a walk's offsets from an owner. It jumps at the end.
    Next(CellReg, WalkReg, CellReg),

    BeginFold(FoldReg),
    Fold(FoldReg, Reg),
    /// Jumps for a mean of nothing.
    EndFold(Reg, FoldReg),

    /// Evaluates a node outside this routine, at a cell and an owner. If a value is missing, it
    /// goes to the jump with that [`Gap`]'s number in a table.
    Call {
        result: Reg,
        node: NodeId,
        cell: CellReg,
        owner: CellReg,
        memoises: bool,
    },

    Each(Each),

    /// Notes that the cell must be visited again, even if nothing near it changes.
    StayActive,
    /// Jumps if the cell is younger than this.
    Wait(CellReg, Reg),
    /// Jumps unless the draw of this site is below the chance.
    Chance(CellReg, Reg, u32),

    /// Returns this number. The routine can be resumed after it.
    Exit(u32),
    Missing(Gap),
    Fail,
}

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Instruction {
    pub opcode: Opcode,
    /// Where it jumps to. While a routine is compiled, this is the number of a label.
    pub to: u32,
}

/// What a routine is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entry {
    /// It exits with the value in [`Routine::result`].
    Value(NodeId),
    /// It exits with 1 for each cell of the range, which is in [`Routine::found`], and then with 0.
    Range(RangeId),
    /// It exits with the number, from 1, of the rule that the cell follows, or with 0.
    /// The rules are known by the span of the first.
    Rules(Span),
    /// The same for one rule, without its subject and its condition.
    Untested(Span),
}

/// Where a rule leaves what it does.
#[derive(Clone, Debug, Default)]
pub(super) struct Effects {
    pub kind: Option<Reg>,
    pub writes: Vec<(FieldId, Reg)>,
    pub target: Option<CellReg>,
    /// For each effect elsewhere, its cell and its value. A cell that is not stored drops it.
    pub parcels: Vec<(Option<CellReg>, Reg)>,
}

#[derive(Debug, Default)]
pub(crate) struct Routine {
    pub(super) code: Vec<Instruction>,
    /// The registers as a frame begins, with the constants in place.
    pub(super) numbers: Vec<i64>,
    /// The registers that hold params. No run changes one, so a frame begins with them too.
    pub(super) params: Vec<(Reg, ParamId)>,
    pub(super) boxes: Vec<Value>,
    pub(super) cells: u32,
    pub(super) walks: u32,
    /// Some instruction asks for a cell's offset from its owner.
    pub(super) reads_offsets: bool,
    pub(super) sources: u32,
    pub(super) folds: Vec<(Fold, Type)>,
    /// The parts of each text, with their decimals.
    pub(super) texts: Vec<Vec<(Reg, Type, Option<u16>)>>,
    pub(super) result: Reg,
    pub(super) found: CellReg,
    /// By rule.
    pub(super) effects: Vec<Effects>,
    /// All that the rules read at a cell that does not stay active: nodes, each at the cell itself
    /// or at its neighbour in a direction.
    pub stencil: Vec<(NodeId, Option<Direction>)>,
    /// Roughly how many instructions the rules take at a cell that is their subject.
    pub cost: u64,
}

/// For [`Opcode::Switch`]. Which key comes is often a coin toss, so no branch asks it.
#[inline(always)]
pub(super) fn switch(key: i64, pairs: usize, table: &[i64]) -> i64 {
    let (cases, otherwise) = (table[..2 * pairs].as_chunks().0, table[2 * pairs]);
    let choose = |later, &[own, value]: &[i64; 2]| select_unpredictable(own == key, value, later);
    cases.iter().rev().fold(otherwise, choose)
}
