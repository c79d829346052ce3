//! Works out what `print` statements show.

use std::fmt::Write;

use super::cell_texts::CellTexts;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::engine::machine::Machine;
use crate::eval::FAR_BLANK;
use crate::grid::{
    Column, KINDS, Lane, MAX_CELLS, Pos, Raster, as_size, box_around, extremes, plane_of, plus,
    positions, with_cells,
};
use crate::program::{Every, Face, FieldId, INF, Kind, NodeId, Op, Print, Printed, Type, Value};

/// Takes what a run prints.
pub(crate) trait Printer {
    /// One line of the `print` at this place. A row of a grid comes as one text.
    fn line(&mut self, print: Span, values: &[Value]) -> Result<()>;

    /// The program's series at a time that a kernel has gone past.
    fn row(&mut self, _time: i64, _values: &[Value]) -> Result<()> {
        Ok(())
    }
}

impl Machine<'_> {
    pub fn print(&self, prints: &[Print], out: &mut dyn Printer) -> Result<()> {
        for print in prints {
            let whole = |node| self.whole(node, print.span);
            if !self.allows(print.condition, print.span)? {
                continue;
            }
            match &print.what {
                Printed::Line(items) => out.line(
                    print.span,
                    &items.iter().copied().map(whole).collect::<Result<Vec<_>>>()?,
                )?,
                Printed::Each(list) => whole(*list)?
                    .items()
                    .chunks(1)
                    .try_for_each(|item| out.line(print.span, item))?,
                Printed::Joined(list, separator) => {
                    let items: Vec<String> =
                        whole(*list)?.items().iter().map(Value::to_string).collect();
                    out.line(print.span, &[Value::text(items.join(separator))])?
                }
                Printed::Grid { of, crop, separator } => {
                    self.print_grid(*of, *crop, separator, print.span, out)?
                }
            }
        }
        Ok(())
    }

    pub fn gap_of(&self, every: &Every) -> Result<i64> {
        let gap = self.whole(every.gap, every.span)?;
        if gap.code() < 1 {
            let what = format!("`every` needs at least 1 step, and this is {gap}");
            return Err(self
                .reference()
                .within(every.span)
                .error(codes::OUT_OF_RANGE, every.gap, None, &what, "here")
                .help("check the value that it comes from"));
        }
        Ok(gap.code())
    }

    fn print_grid(
        &self,
        of: Option<NodeId>,
        crop: Option<NodeId>,
        separator: &str,
        span: Span,
        out: &mut dyn Printer,
    ) -> Result<()> {
        let (program, grid) = (self.world.program, &self.world.grid);
        let (corner, size) = self.shown_box(crop, span)?;
        let (of, stand_in) = of.map_or((None, None), |node| self.without_stand_in(node));
        let of = of.or_else(|| self.only_face());
        let ty = of.map_or(Type::Kind, |node| program.graph[node].ty);
        let cells = match of {
            None => grid.cut(KINDS, corner, size),
            Some(_) if ty == Type::Text => Column::of(ty),
            Some(node) => self.column(node, corner, size, span)?,
        };
        let faces: Vec<String> = program
            .kinds
            .iter()
            .map(|kind| {
                if let Some(Face::Fixed(face)) = &kind.face {
                    face.to_string()
                } else {
                    String::new()
                }
            })
            .collect();
        let is_narrow = with_cells!(&cells, cells => extremes(self.world.tuning.level, cells).is_some_and(|(low, high)| {
            high.int() == INF || high.int().abs_diff(low.int()) < 1 << 14
        }));
        let by_code = (is_narrow || stand_in.is_some())
            && match of {
                Some(_) => !matches!(ty, Type::Float | Type::Text),
                None => program.kinds.iter().all(|kind| !matches!(kind.face, Some(Face::Field(_)))),
            };
        let mut texts = by_code.then(|| CellTexts::new(cells.len(), separator));
        let face = |code: i64| match (of, Value::from_code(code, ty)) {
            (None, _) => faces[code as usize].clone(),
            (_, value) => stand_in.filter(|_| value.is_infinite()).unwrap_or(&value).to_string(),
        };
        let mut text = String::new();
        for (line, first) in
            positions(corner, plus(corner, [size[0] as i64 - 1, size[1] as i64 - 1, 0])).enumerate()
        {
            if let Some(texts) = &mut texts {
                text = texts.row(&cells, line * size[2]..(line + 1) * size[2], &face);
            }
            for col in (0..size[2]).take_while(|_| !by_code) {
                let (index, pos) =
                    (line * size[2] + col, [first[0], first[1], first[2] + col as i64]);
                if col > 0 && !separator.is_empty() {
                    text += separator;
                }
                match (of, ty) {
                    // No column holds text.
                    (Some(node), Type::Text) => append(&mut text, &self.value(node, pos, span)?),
                    (Some(_), _) => append(&mut text, &cells.get(index, ty)),
                    (None, _) => match program.kinds[cells.code(index) as usize].face {
                        Some(Face::Field(field)) if grid.is_missing(field, pos) => {
                            return Err(self.reference().within(span).missing_face(field, pos));
                        }
                        Some(Face::Field(field)) => append(
                            &mut text,
                            &grid.get(plane_of(field), pos, program.fields[field.index()].ty),
                        ),
                        _ => text += &faces[cells.code(index) as usize],
                    },
                }
            }
            self.world.spend(size[2])?;
            out.line(span, &[Value::text(std::mem::take(&mut text))])?;
        }
        Ok(())
    }

    /// The node of the field that every kind shows, if none of its values is missing.
    fn only_face(&self) -> Option<NodeId> {
        let program = self.world.program;
        let Some(Face::Field(field)) = program.kinds.first()?.face else { return None };
        let shows_it = |kind: &Kind| matches!(kind.face, Some(Face::Field(own)) if own == field);
        (program.kinds.iter().all(shows_it) && !self.world.has_missing).then_some(())?;
        program.graph.nodes().find(|(_, node)| node.op == Op::Field(field)).map(|(id, _)| id)
    }

    /// Takes `E ?? "text"` apart if all that it replaces is an infinite integer, so that the cells
    /// can be worked out as numbers.
    fn without_stand_in(&self, node: NodeId) -> (Option<NodeId>, Option<&Value>) {
        let graph = &self.world.program.graph;
        if let Op::Fallback(value, other) = graph[node].op
            && let (Type::Int, Some(text @ Value::Text(_))) =
                (graph[value].ty, graph.literal(other))
            && matches!(graph[value].op, Op::Field(_) | Op::Distance(..))
            && !self.world.has_missing
        {
            return (Some(value), Some(text));
        }
        (Some(node), None)
    }

    /// The corner and the size of the cells to show.
    fn shown_box(&self, crop: Option<NodeId>, span: Span) -> Result<(Pos, [usize; 3])> {
        let world = &self.world;
        let corners = match crop {
            Some(crop) if world.is_endless() && self.value(crop, FAR_BLANK, span)?.is_true() => {
                return Err(self.reference().within(span).takes_in_blanks(crop));
            }
            Some(crop) => {
                let holds = self.plane(crop, Value::Truth(false), span)?;
                let strips = world.grid.layout.all_strips();
                let ends = strips.filter_map(|strip| {
                    holds.marked(strip.indices()).map(|(first, last)| {
                        [first, last].map(|col| plus(strip.pos, [0, 0, col as i64]))
                    })
                });
                box_around(ends.flatten())
            }
            None if world.is_endless() => world.grid.extent(),
            None => return Ok(([0; 3], world.grid.size)),
        };
        let Some((low, high)) = corners else { return Ok(([0; 3], [0; 3])) };
        let size: [usize; 3] = std::array::from_fn(|axis| as_size(high[axis] - low[axis] + 1));
        let cells = size.iter().fold(1_u64, |cells, &side| cells.saturating_mul(side as u64));
        if cells > MAX_CELLS {
            let message = format!(
                "the pattern has spread over {} rows and {} columns, which is too large to show",
                size[1], size[2]
            );
            return Err(Diagnostic::new(codes::TOO_LARGE, message)
                .help(format!("the limit is {MAX_CELLS} cells; show a part with `cropped to`")));
        }
        world.guard.allow(cells, "showing the grid")?;
        Ok((low, size))
    }

    pub fn raster(&self, node: Option<NodeId>) -> Result<(Raster, Pos)> {
        let (corner, size) = self.shown_box(None, Span::default())?;
        let kinds = Some(self.world.grid.cut(KINDS, corner, size));
        let mut raster = Raster { size, kinds, values: None, missing: Vec::new() };
        let Some(node) = node else { return Ok((raster, corner)) };
        let (grid, graph) = (&self.world.grid, &self.world.program.graph);
        let has_mask = |&field: &FieldId| grid.mask_of(field).is_some();
        if !graph.fields_below([node]).iter().any(has_mask) {
            raster.values = Some(self.column(node, corner, size, Span::default())?);
            return Ok((raster, corner));
        }
        // A gap in the data stays a gap, unless the expression says what to put there.
        let needed = graph.fields_without_fallback(node);
        let (mut values, ty) = (Column::of(graph[node].ty), graph[node].ty);
        for cell in positions(corner, plus(corner, size.map(|side| side as i64 - 1))) {
            self.world.spend(1)?;
            let value = match needed.iter().any(|&field| grid.is_missing(field, cell)) {
                true => None,
                false => self.value_if_present(node, cell, Span::default())?,
            };
            raster.missing.push(value.is_none());
            values.push(&value.unwrap_or(Value::from_code(0, ty)));
        }
        if !raster.missing.contains(&true) {
            raster.missing = Vec::new();
        }
        raster.values = Some(values);
        Ok((raster, corner))
    }
}

/// As `write!`, which would take most of the time for a large grid.
#[inline]
fn append(text: &mut String, value: &Value) {
    match *value {
        Value::Char(c) => text.push(c),
        Value::Int(digit @ 0..=9) => text.push(char::from(b'0' + digit as u8)),
        Value::Int(n) if !value.is_infinite() => *text += itoa::Buffer::new().format(n),
        _ => _ = write!(text, "{value}"),
    }
}
