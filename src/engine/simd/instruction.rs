//! The instructions. Each gives one value for every lane, and is named by its place in the code.

use super::formula::Formula;
use crate::grid::{Bounds, Pos, Width};
use crate::program::{Binary, Unary};

/// The default is the one that is always 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reg(pub(super) u32);

/// The bytes from `start` to `start + span`, going round after 255. So its opposite is one too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ByteRange {
    pub start: u8,
    pub span: u8,
}

impl ByteRange {
    #[inline(always)]
    pub fn contains(self, byte: u8) -> bool {
        // Only signed bytes compare in one instruction before AVX-512.
        byte.wrapping_sub(self.start ^ 0x80).cast_signed() <= (self.span ^ 0x80).cast_signed()
    }
}

/// Whether a byte is in a range, which neither is empty nor holds all.
pub(super) type ByteTest = (Reg, ByteRange);

/// What each byte adds to an [`Instruction::Tally`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ByteTerm {
    Within(ByteRange),
    ShiftedRight(u32),
}

/// What a draw is turned into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Drawn {
    Float,
    /// Whether its bits are below a threshold.
    Below(u64),
    /// So many of its highest bits, from 1 to 8, which pick among a power of two.
    HighBits(u32),
}

/// An operation whose two operands and result have one width. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pair {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    /// These two give NaN unless both floats are finite, and so hide no failure.
    FiniteMin,
    FiniteMax,
    Mask,
    Or,
    Xor,
}

/// What [`Instruction::Checked`] gives where an integer operation fails. It is no integer's code.
pub(super) const FAILED: i64 = i64::MIN;

/// A truth is a byte that is 0 or 1, even in a lane that holds no cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Instruction {
    /// An integer, or the bits of a float.
    Constant(i64),
    /// The same in every lane, and given anew for each run.
    Uniform(usize),
    /// The source by its number among the code's, so far along in memory.
    Load(usize, isize),
    Coordinate(usize),
    /// A draw for the cell at an offset.
    Draw {
        site: u32,
        offset: Pos,
        gives: Drawn,
    },
    /// Whether a draw is below its threshold: by the first site where the test holds, else the second.
    EitherDraw {
        test: Reg,
        offset: Pos,
        sites: [(u32, u64); 2],
    },
    Cast(Reg),
    Pair(Pair, Reg, Reg),
    ShiftRight(Reg, u32),
    /// The upper half of a product without signs, of 16 or 32 bits, shifted right by so many more.
    MultiplyHigh(Reg, u32, u32),
    /// `==`, `!=`, `<` or `<=`.
    Compare(Binary, Reg, Reg),
    Within(Reg, ByteRange),
    NotFinite(Reg),
    Select(Reg, Reg, Reg),
    /// The same for bytes.
    SelectWithin(ByteTest, Reg, Reg),
    /// The given truth where both tests hold, and else its opposite.
    Both([ByteTest; 2], bool),
    /// 2, 3, 4 or 8 values, added from the left.
    Sum(Vec<Reg>),
    /// The least or the greatest of four integers.
    Extreme(Pair, [Reg; 4]),
    /// The total that 2, 3, 4 or 8 bytes add.
    Tally(Vec<Reg>, ByteTerm),
    /// Several operations on floats. Only a schedule has these.
    Formula(Formula),
    /// An entry of one of the code's tables.
    Table(Reg, usize),
    /// A function of a float. It gives NaN where it fails.
    Function(Unary, Reg),
    /// The reference's own arithmetic, lane by lane. It gives NaN or [`FAILED`] where it fails.
    Checked(Binary, Reg, Reg),
}

impl Instruction {
    pub fn operands(&self) -> Vec<Reg> {
        use Instruction::*;
        match self {
            Constant(_) | Uniform(_) | Load(..) | Coordinate(_) | Draw { .. } => Vec::new(),
            EitherDraw { test: a, .. }
            | Cast(a)
            | ShiftRight(a, _)
            | MultiplyHigh(a, ..)
            | Within(a, _)
            | NotFinite(a)
            | Table(a, _)
            | Function(_, a) => vec![*a],
            Pair(_, a, b) | Compare(_, a, b) | Checked(_, a, b) => vec![*a, *b],
            Both([(a, _), (b, _)], _) => vec![*a, *b],
            Select(test, a, b) | SelectWithin((test, _), a, b) => vec![*test, *a, *b],
            Sum(terms) | Tally(terms, _) => terms.clone(),
            Extreme(_, operands) => operands.to_vec(),
            Formula(formula) => formula.operands(),
        }
    }

    /// Whether it costs so much for each lane that it skips those whose value nothing uses.
    pub fn goes_lane_by_lane(&self, gathers: bool) -> bool {
        use Unary::{Abs, Ceil, Floor, Round, Sqrt};
        match self {
            Instruction::Function(op, _) => !matches!(op, Abs | Sqrt | Floor | Ceil | Round),
            Instruction::Checked(..) => true,
            Instruction::Draw { .. } => gathers,
            _ => false,
        }
    }
}

/// An instruction with what is known of its result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub instruction: Instruction,
    pub width: Width,
    /// They hold in every lane that is a cell and does not fall back, and they fit the width.
    pub bounds: Bounds,
}
