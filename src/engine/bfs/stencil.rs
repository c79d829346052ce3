//! Which cells' values the rules of a phase read, as offsets from the cell that they are run at.

use rustc_hash::FxHashSet;

use crate::engine::bytecode::Routine;
use crate::engine::context::Context;
use crate::eval::shape::Part;
use crate::grid::{KINDS, PlaneSet, Pos, SINCE, minus, plane_of, plus};
use crate::program::{Direction, Effect, FieldId, NodeId, Op, Rule, Toward};

/// With more than this, waking the readers of a change would take longer than a sweep is worth.
const MOST_OFFSETS: usize = 256;
const MOST_VISITS: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Stencil {
    /// The planes that are read at the cell itself, and those that are read at others.
    pub own: PlaneSet,
    pub near: PlaneSet,
    /// Those of `near` of which any change matters. The rest only tell a cell to stay active
    /// while a neighbour holds some value.
    pub watched: PlaneSet,
    /// Where the cells that read a value lie, as seen from it, and how far along in memory
    /// if that is within the halo.
    pub readers: Vec<(Pos, Option<isize>)>,
}

impl Stencil {
    /// `None` if it is too large, or a range cannot be worked out.
    pub fn new(context: &Context, rules: &[Rule], routine: &Routine) -> Option<Stencil> {
        // A cell's kind says whether it is a subject, and its age whether it waits.
        let mut stencil = Stencil { own: PlaneSet::of(KINDS).with(SINCE), ..Stencil::default() };
        for effect in rules.iter().flat_map(|rule| &rule.effects) {
            match *effect {
                // A write that changed nothing does once another phase has changed the field.
                Effect::Write(field, _) => stencil.read_field(context, field, [0; 3]),
                Effect::Become(_)
                | Effect::BecomeAs(_)
                | Effect::Move(_)
                | Effect::Elsewhere(_) => {}
            }
        }
        let root = |&(id, way): &(NodeId, Option<Direction>)| {
            (id, way.map_or([0; 3], Direction::offset), [0; 3])
        };
        let roots = |are_awaited: bool| {
            routine.stencil.iter().filter(move |root| root.1.is_some() == are_awaited).map(root)
        };
        stencil.follow(context, roots(false).collect())?;
        stencil.watched = stencil.near;
        stencil.follow(context, roots(true).collect())?;
        Some(stencil)
    }

    fn follow(&mut self, context: &Context, mut open: Vec<(NodeId, Pos, Pos)>) -> Option<()> {
        let mut seen = FxHashSet::default();
        while let Some((id, cell, owner)) = open.pop() {
            if !context.node(id).is_whole_grid() && seen.insert((id, cell, owner)) {
                self.visit(context, (id, cell, owner), &mut open)?;
            }
            (seen.len() + open.len() < MOST_VISITS && self.readers.len() <= MOST_OFFSETS)
                .then_some(())?;
        }
        Some(())
    }

    fn read(&mut self, plane: usize, offset: Pos) {
        if offset == [0; 3] {
            self.own = self.own.with(plane);
        } else {
            self.near = self.near.with(plane);
            let reader = (minus([0; 3], offset), None);
            self.readers.extend((!self.readers.contains(&reader)).then_some(reader));
        }
    }

    fn read_field(&mut self, context: &Context, field: FieldId, offset: Pos) {
        self.read(plane_of(field), offset);
        context.world.grid.mask_of(field).into_iter().for_each(|mask| self.read(mask, offset));
    }

    fn visit(
        &mut self,
        context: &Context,
        (id, cell, owner): (NodeId, Pos, Pos),
        open: &mut Vec<(NodeId, Pos, Pos)>,
    ) -> Option<()> {
        let (program, op) = (context.world.program, &context.node(id).op);
        match *op {
            Op::Kind | Op::IsKind(_) => self.read(KINDS, cell),
            Op::Field(field) => self.read_field(context, field, cell),
            Op::My(inner) => open.push((inner, owner, owner)),
            Op::At(inner, Toward::Offset(offset)) => {
                open.push((inner, plus(cell, context.position(offset).ok()?), owner))
            }
            Op::At(inner, Toward::Direction(way)) => {
                let given = &context.world.given_fields;
                let ways = program.directions_of(way, &|field| given.contains(&field));
                // On a flat grid, a look across layers is an error wherever it is made.
                let ways = ways.into_iter().filter(|way| program.is_3d || !way.crosses_layers());
                open.extend(ways.map(|way| (inner, plus(cell, way.offset()), owner)));
                open.push((way, cell, owner));
            }
            Op::Around { term, range, .. } => {
                let shape =
                    context.shape(range).ok().filter(|shape| shape.len() <= MOST_OFFSETS)?;
                for offset in shape.parts.iter().flat_map(Part::offsets) {
                    let nodes = shape.conditions().chain([term]);
                    open.extend(nodes.map(|node| (node, plus(cell, offset), cell)));
                }
            }
            Op::Coordinate(_) | Op::Edge | Op::Outside | Op::Offset(_) | Op::Dist => {}
            Op::Unary(..)
            | Op::Binary(..)
            | Op::And(..)
            | Op::Or(..)
            | Op::If(..)
            | Op::Fallback(..)
            | Op::Text(_)
            | Op::Item { .. } => {
                open.extend(op.operands().into_iter().map(|part| (part, cell, owner)))
            }
            // These are the same for all cells, or keep their reader active, so none comes here.
            Op::Literal(_)
            | Op::Param(_)
            | Op::Bound(_)
            | Op::Var(_)
            | Op::Local(_)
            | Op::Marked(_)
            | Op::Items(_)
            | Op::For(_)
            | Op::Only(..)
            | Op::Ranked { .. }
            | Op::Best { .. }
            | Op::Time
            | Op::Idle
            | Op::Case
            | Op::Period
            | Op::PixelSize
            | Op::Size(_)
            | Op::Age
            | Op::Random { .. }
            | Op::Pick { .. }
            | Op::Cell(..)
            | Op::Total { .. }
            | Op::List { .. }
            | Op::Regions(_)
            | Op::First(_)
            | Op::Label(_)
            | Op::Search(_)
            | Op::Among(_)
            | Op::Distance(..)
            | Op::Reached(_) => return None,
        }
        Some(())
    }
}
