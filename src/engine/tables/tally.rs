//! A count of the neighbours of some kinds: the one way in which a kernel looks at other cells.

use crate::engine::bytecode::Formula;
use crate::engine::context::Context;
use crate::eval::shape::{Cells, Part, Shape};
use crate::eval::{FastPaths, World};
use crate::grid::{KINDS, Pos, any_set, translate, vectorized};
use crate::program::{Direction, Edges, Fold, NodeId, Op, Toward, Value};

/// A count fits a byte.
const MOST_CELLS: usize = 250;
const LONGEST_CUT_RAY: i64 = 48;

/// Some kinds, a bit for each. What lies past a border with no `edges` is in no set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(pub u64);

impl Kinds {
    #[inline(always)]
    pub fn has(self, kind: usize) -> bool {
        self.0 >> (kind % 64) & 1 == 1
    }

    /// A table of 1 for these kinds and 0 for the rest.
    pub fn marks(self) -> [u8; 256] {
        std::array::from_fn(|kind| u8::from(kind < 64 && self.has(kind)))
    }
}

/// Offsets of which each counts only if no earlier one holds a blocker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ray {
    pub offsets: Vec<Pos>,
    pub blockers: Kinds,
    /// It is endless, and has been cut to the longest way between the blockers that are there now.
    pub is_cut: bool,
}

impl Ray {
    /// `None` if some cell sees too far, or past the border.
    fn cut(world: &World, step: Pos, blockers: Kinds) -> Option<Ray> {
        match world.program.edges {
            _ if !world.tuning.allows(FastPaths::CUT_RAYS) => return None,
            Edges::Nothing => {}
            Edges::Kind(outside) if blockers.has(outside.index()) => {}
            _ => return None,
        }
        let kinds = world.grid.planes[KINDS].cells.bytes();
        let passable = Kinds(!blockers.0 & !(!0 << world.program.kinds.len()));
        // 1 where `length` passable cells lie in a line.
        let [mut open, mut longer] = [(); 2].map(|()| vec![0; kinds.len()]);
        translate(&passable.marks(), kinds, &mut open);
        let (shift, level) = (world.grid.layout.shift(step).unsigned_abs(), world.tuning.level);
        for length in 1..=LONGEST_CUT_RAY {
            let further = open.get(shift..).unwrap_or_default();
            longer.truncate(further.len());
            if !any_set(level, &open) {
                let offsets = (1..=length).map(|cells| step.map(|n| n * cells)).collect();
                return Some(Ray { offsets, blockers, is_cut: true });
            }
            let cells = longer.iter_mut().zip(open.iter().zip(further));
            vectorized(
                level,
                #[inline(always)]
                move || cells.for_each(|(both, (a, b))| *both = a & b),
            );
            std::mem::swap(&mut open, &mut longer);
        }
        None
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub members: Kinds,
    /// For an owner in a row with an even index, and with an odd one. They are equally many.
    pub offsets: [Vec<Pos>; 2],
    pub rays: Vec<Ray>,
}

impl Tally {
    /// What a node counts for an owner of this kind, if a kernel can count it.
    pub fn of(context: &Context, node: NodeId, owner: usize) -> Option<Tally> {
        let (fold, term, range) = match context.node(node).op {
            Op::Around { fold, term, range } => (fold, term, range),
            Op::At(term, toward) => return Tally::at(context, term, toward, owner),
            _ => return None,
        };
        let shape = context.shape(range).ok()?;
        let bounded = shape.parts.iter().filter(|part| !part.is_endless());
        if shape.len().min(bounded.map(Part::len).sum()) > MOST_CELLS {
            return None;
        }
        // `all` holds when there is no exception.
        let members =
            kinds_where(context, term, &shape.filters, owner, i64::from(fold != Fold::All))?;
        Tally { members, ..Tally::default() }.over(context, &shape, owner)
    }

    /// Whether a test holds at one neighbour.
    pub fn at(context: &Context, test: NodeId, toward: Toward, owner: usize) -> Option<Tally> {
        let (members, offset) =
            (kinds_where(context, test, &[], owner, 1)?, offset_of(context, toward)?);
        Some(Tally { members, offsets: [vec![offset], vec![offset]], rays: vec![] })
    }

    fn over(mut self, context: &Context, shape: &Shape, owner: usize) -> Option<Tally> {
        for part in &shape.parts {
            if !part.filters.is_empty() {
                return None;
            }
            let mut blockers = Kinds(0);
            if let Cells::Ray { blockers: tests, cells: 2.., .. }
            | Cells::Ray { blockers: tests, endless: true, .. } = &part.cells
            {
                for &test in tests {
                    blockers.0 |= kinds_where(context, test, &[], owner, 1)?.0;
                }
            } else if let Cells::Ray { blockers: tests, .. } = &part.cells {
                // The tests make no difference, but for their errors.
                tests
                    .iter()
                    .try_for_each(|&test| kinds_where(context, test, &[], owner, 1).map(drop))?;
            }
            match &part.cells {
                Cells::ByRow(by_row) => {
                    (0..2).for_each(|odd| self.offsets[odd].extend(&by_row[odd]))
                }
                &Cells::Ray { step, endless: true, .. } => {
                    self.rays.push(Ray::cut(context.world, step, blockers)?)
                }
                _ if blockers.0 != 0 => {
                    self.rays.push(Ray { offsets: part.offsets(), blockers, is_cut: false })
                }
                _ => self.offsets.iter_mut().for_each(|offsets| offsets.extend(part.offsets())),
            }
        }
        for offsets in &mut self.offsets {
            offsets.sort_unstable();
            offsets.dedup();
        }
        // A cell that two parts share counts once, which rays that are blocked apart cannot tell.
        let on_rays = self.rays.iter().flat_map(|ray| &ray.offsets);
        let is_alone =
            |offset: &Pos| self.every_offset().filter(|other| other == offset).count() == 1;
        let fits =
            self.offsets[0].len() == self.offsets[1].len() && on_rays.into_iter().all(is_alone);
        (fits && self.most() <= MOST_CELLS).then_some(self)
    }

    /// The highest count there can be.
    pub fn most(&self) -> usize {
        let on_ray = |ray: &Ray| if self.is_first_seen(ray) { 1 } else { ray.offsets.len() };
        self.offsets[0].len() + self.rays.iter().map(on_ray).sum::<usize>()
    }

    /// Whether a member can only be the first blocker on this ray.
    pub fn is_first_seen(&self, ray: &Ray) -> bool {
        self.members.0 & !ray.blockers.0 == 0
    }

    pub fn goes_by_row(&self) -> bool {
        self.offsets[0] != self.offsets[1]
    }

    pub fn every_offset(&self) -> impl Iterator<Item = Pos> {
        self.offsets.iter().chain(self.rays.iter().map(|ray| &ray.offsets)).flatten().copied()
    }
}

/// The value of a tally's node at this count.
pub(crate) fn value_at(context: &Context, node: NodeId, count: usize) -> Value {
    match context.node(node).op {
        Op::Around { fold: Fold::Count | Fold::Sum, .. } => {
            Value::from_code(count as i64, context.node(node).ty)
        }
        Op::Around { fold: Fold::All, .. } => Value::Truth(count == 0),
        _ => Value::Truth(count > 0),
    }
}

fn offset_of(context: &Context, toward: Toward) -> Option<Pos> {
    match toward {
        Toward::Offset(offset) => context.position(offset).ok(),
        Toward::Direction(way) => {
            let way = Direction::ALL[context.whole(way).ok()?.code() as usize];
            (context.world.program.is_3d || !way.crosses_layers()).then(|| way.offset())
        }
    }
}

/// The kinds that pass the filters and for which `term` is `wanted`, if it is always 0 or 1.
fn kinds_where(
    context: &Context,
    term: NodeId,
    filters: &[NodeId],
    owner: usize,
    wanted: i64,
) -> Option<Kinds> {
    let inner =
        |node: NodeId| if let Op::My(inner) = context.node(node).op { Some(inner) } else { None };
    let formula = |node| Formula::new(context, node, &|node| inner(node).is_some());
    let (mut term, mut filters): (_, Vec<_>) =
        (formula(term), filters.iter().copied().map(formula).collect());
    let at_owner =
        |my| Formula::new(context, inner(my)?, &|_| false).evaluate(context, owner, |_| None);
    let mut kinds = Kinds(0);
    'kinds: for kind in 0..context.world.program.kinds.len() {
        for filter in &mut filters {
            if !filter.evaluate(context, kind, at_owner)?.is_true() {
                continue 'kinds;
            }
        }
        let value = Some(term.evaluate(context, kind, at_owner)?.float())
            .filter(|&x| x == 0.0 || x == 1.0)?;
        kinds.0 |= u64::from(value as i64 == wanted) << kind;
    }
    Some(kinds)
}
