//! Makes the grid, and gives its planes their first values.

use super::SetUp;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::engine::halo;
use crate::eval::{FAR_BLANK, PlanChoice};
use crate::grid::{
    Border, CellSet, Column, Grid, KINDS, Layout, MAX_CELLS, Plane, PlaneSet, Raster, SINCE,
    Stretch, Width, as_size, plane_of,
};
use crate::input::GridRequest;
use crate::program::{
    Edges, FieldId, Fold, Format, INF, KindId, NodeId, Op, Program, Type, Uses, Value,
};

fn in_words([layers, rows, cols]: [usize; 3]) -> String {
    if layers == 1 { format!("{rows} by {cols}") } else { format!("{layers} by {rows} by {cols}") }
}

enum Kinds<'a> {
    Each(Column),
    Stretches(&'a [Stretch]),
}

impl SetUp<'_, '_, '_> {
    pub(super) fn read_grid(
        &mut self,
        nodes: [Option<NodeId>; 3],
        format: Format,
        field: Option<FieldId>,
        is_ragged: bool,
        span: Span,
    ) -> Result<()> {
        let world = &self.machine.world;
        if let Some((size, stretches)) = self.input.stretches(world.program)? {
            return self.make_grid(size, Kinds::Stretches(stretches));
        }
        let mut size = [None; 3];
        for (side, node) in size.iter_mut().zip(nodes) {
            *side = node.map(|node| self.whole(node, span)).transpose()?.map(|side| side.code());
        }
        let request = GridRequest {
            size,
            format,
            first_size: self.has_grid.then_some(world.grid.size),
            keep_values: field.is_some(),
            is_ragged,
            max_bytes: world.guard.max_bytes.saturating_sub(world.grid.bytes()),
            span,
        };
        let raster = self.input.grid(world.program, &request)?;
        self.take_grid(raster, field)
    }

    pub(super) fn take_grid(&mut self, raster: Raster, field: Option<FieldId>) -> Result<()> {
        if let Some(kinds) = raster.kinds {
            self.make_grid(raster.size, Kinds::Each(kinds))?;
        }
        match (field, raster.values) {
            (Some(field), Some(values)) => {
                let (values, missing) = self.given(field)?.unwrap_or((values, raster.missing));
                self.install_field(field, values, &missing)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn fill(&mut self, nodes: [NodeId; 3], kind: KindId, span: Span) -> Result<()> {
        let mut size = [1; 3];
        for (side, node) in size.iter_mut().zip(nodes) {
            *side = as_size(self.at_least(1, node, "a grid's size", span)?);
        }
        let cells = size.iter().try_fold(1_usize, |cells, &side| cells.checked_mul(side));
        let Some(cells) = cells.filter(|&cells| cells as u64 <= MAX_CELLS) else {
            return Err(Diagnostic::new(codes::TOO_LARGE, format!("a grid of {} is too large", in_words(size)))
                .label(span, "filled here")
                .help(format!("the limit is {MAX_CELLS} cells; for a pattern on an endless plane, use `edges grow`")));
        };
        let fields = self.machine.world.program.fields.iter();
        let bytes =
            1 + fields.map(|field| if field.ty == Type::Float { 8 } else { 1 }).sum::<u64>();
        self.machine
            .world
            .guard
            .allow(cells as u64 * bytes, "this grid")
            .map_err(|error| error.label(span, "filled here"))?;
        self.make_grid(size, Kinds::Each(Plane::filled(Value::Kind(kind), cells).cells))
    }

    fn make_grid(&mut self, size: [usize; 3], kinds: Kinds) -> Result<()> {
        let program = self.machine.world.program;
        // Ranges are cut to the grid's size, and the halo depends on them.
        self.machine.world.rebuild(|grid| {
            grid.size = size;
            Ok(())
        })?;
        let halo = halo::wanted(&self.machine.context());
        let world = &mut self.machine.world;
        // With no edges the halo holds a kind that no cell has, so that no test for a kind passes.
        let (layout, blank) = match program.edges {
            Edges::Nothing => {
                (Layout::new(Border::Closed, size, halo), KindId::new(program.kinds.len()))
            }
            Edges::Kind(kind) => (Layout::new(Border::Closed, size, halo), kind),
            Edges::Wrap => (Layout::new(Border::Wrap, size, halo), KindId::new(0)),
            Edges::Grow(kind) => {
                // The reference evaluates every stored cell, so it gains from storing few blanks.
                let [flat, deep] = world.tuning.thresholds.tile_sides;
                let side = match world.plan {
                    PlanChoice::Reference => 4,
                    _ if program.is_3d => deep,
                    _ => halo[1].max(halo[2]).next_power_of_two().max(flat),
                };
                let tile = [if program.is_3d { side } else { 1 }, side, side];
                (Layout::new(Border::Tiled, tile, halo.map(|halo| halo.min(side))), kind)
            }
        };
        world.guard.allow(layout.len() as u64, "this grid")?;
        let mut made = Grid::new(size, layout, program.fields.len(), world.guard.max_bytes);
        made.corner = self.input.corner(program);
        self.has_grid = true;
        let has_timers = program.rules().any(|rule| rule.after.is_some());
        let has_ages =
            has_timers || program.graph.nodes().any(|(_, node)| node.uses.contains(Uses::AGE));
        world.rebuild(|grid| {
            *grid = made;
            match kinds {
                Kinds::Each(kinds) => grid.install(KINDS, kinds, Value::Kind(blank))?,
                Kinds::Stretches(stretches) => grid.install_stretches(stretches)?,
            }
            if has_ages {
                grid.planes[SINCE] = Plane::filled(Value::Int(0), grid.layout.len());
            }
            Ok(())
        })
    }

    fn install(&mut self, plane: usize, cells: Column, blank: Value) -> Result<()> {
        let world = &mut self.machine.world;
        world.allow_per_cell(cells.width().bytes(), "this grid")?;
        world.rebuild(|grid| grid.install(plane, cells, blank))
    }

    /// `missing` is empty, or says it of each value.
    fn install_field(
        &mut self,
        field: FieldId,
        mut values: Column,
        missing: &[bool],
    ) -> Result<()> {
        if missing.contains(&true) {
            self.machine.world.has_missing = true;
            // Equal states must be stored alike.
            let zero = Value::from_code(0, self.machine.world.program.fields[field.index()].ty);
            (0..missing.len()).filter(|&at| missing[at]).for_each(|at| values.set(at, &zero));
            let mask = Column::U8(missing.iter().map(|&is_missing| is_missing.into()).collect());
            self.install(self.machine.world.grid.place_for_mask(field), mask, Value::Truth(false))?;
        }
        self.install(plane_of(field), values, self.blank_of(field)?)
    }

    /// A field's value past the border, or else a zero of its type.
    fn blank_of(&self, field: FieldId) -> Result<Value> {
        let declared = &self.machine.world.program.fields[field.index()];
        match declared.outside {
            Some(node) => self.machine.value(node, FAR_BLANK, declared.span),
            None => Ok(Value::from_code(0, declared.ty)),
        }
    }

    /// The values that the options give a field in place of its own, and which are missing.
    fn given(&self, field: FieldId) -> Result<Option<(Column, Vec<bool>)>> {
        let world = &self.machine.world;
        let Some((_, raster)) = self.options.fields.iter().rfind(|given| given.0 == field) else {
            return Ok(None);
        };
        let declared = &world.program.fields[field.index()];
        let refuse = |what: String, help: &str| {
            Err(Diagnostic::new(
                codes::BAD_SIZE,
                format!("the values given for `{}` {what}", declared.name),
            )
            .label(declared.span, "this field")
            .help(help))
        };
        let mut values = raster.values.clone();
        match &mut values {
            _ if raster.size != world.grid.size => {
                let sizes = format!(
                    "are {}, and the grid is {}",
                    in_words(raster.size),
                    in_words(world.grid.size)
                );
                return refuse(sizes, "give grids of one size");
            }
            Some(values) if declared.ty == Type::Float => values.widen(Width::F64),
            Some(Column::F64(_)) => {
                return refuse(
                    "are floats, and it is not".to_owned(),
                    "give it a float first value, such as `0.0`",
                );
            }
            _ => {}
        }
        Ok(values.map(|values| (values, raster.missing.clone())))
    }

    pub(super) fn first_value(&mut self, field: FieldId) -> Result<()> {
        let (blank, declared) =
            (self.blank_of(field)?, &self.machine.world.program.fields[field.index()]);
        if let Some((values, missing)) = self.given(field)? {
            return self.install_field(field, values, &missing);
        }
        let Some(first) = declared.first else { return Ok(()) };
        self.machine.world.allow_per_cell(
            if declared.ty == Type::Float { 8 } else { 1 },
            &format!("the field `{}`", declared.name),
        )?;
        let (mut plane, mask) = self.machine.plane_with_mask(first, blank, declared.span)?;
        let world = &self.machine.world;
        // Nothing reads this halo, so it can hold what a `min` need not be told to leave out.
        if world.program.edges == Edges::Nothing
            && plane.bounds.high == INF
            && is_only_minimised(world.program, field)
        {
            plane.blank = Value::from_code(INF, declared.ty);
            world.grid.layout.gaps(0..world.grid.layout.len(), |gap| plane.clear(gap));
        }
        let written = self.machine.world.write(|grid| {
            let place = grid.place_for_mask(field);
            (grid.planes[plane_of(field)], grid.planes[place]) = (plane, mask);
            Ok((PlaneSet::of(plane_of(field)).with(place), CellSet::Everywhere))
        });
        written.map(drop)
    }
}

/// Whether the queries over ranges that read a field are all `min`s, as they are of a distance.
fn is_only_minimised(program: &Program, field: FieldId) -> bool {
    let graph = &program.graph;
    let terms = graph.nodes().filter_map(|(_, node)| match node.op {
        Op::Around { fold, term, .. } if fold != Fold::Min => Some(term),
        _ => None,
    });
    graph.below(terms).into_iter().all(|id| graph[id].op != Op::Field(field))
}
