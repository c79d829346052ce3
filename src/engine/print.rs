//! Works out what `print` statements show.

use std::fmt::Write;

use super::machine::Machine;
use super::reference::{FAR_BLANK, Place};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::grid::{Column, KINDS, MAX_CELLS, Pos, Raster, box_around, plane_of, plus, positions};
use crate::program::{Every, Face, NodeId, Print, Printed, Type, Value};

/// Takes what a run prints.
pub(crate) trait Printer {
    /// One line. A row of a grid comes as one text.
    fn line(&mut self, values: &[Value]) -> Result<()>;
}

impl Machine<'_> {
    pub fn print(&self, prints: &[Print], out: &mut dyn Printer) -> Result<()> {
        for print in prints {
            let eval = self.eval().within(print.span);
            if !eval.allows(print.condition, &Place::default())? {
                continue;
            }
            match &print.what {
                Printed::Line(items) => out.line(
                    &items.iter().map(|&item| eval.whole(item)).collect::<Result<Vec<_>>>()?,
                )?,
                Printed::Each(list) => {
                    eval.whole(*list)?.items().chunks(1).try_for_each(|item| out.line(item))?
                }
                Printed::Grid { of, crop, separator } => {
                    self.print_grid(*of, *crop, separator, print.span, out)?
                }
            }
        }
        Ok(())
    }

    pub fn gap_of(&self, every: &Every) -> Result<i64> {
        let eval = self.eval().within(every.span);
        let gap = eval.whole(every.gap)?;
        if gap.code() < 1 {
            let what = format!("`every` needs at least 1 step, and this is {gap}");
            return Err(eval
                .error(codes::OUT_OF_RANGE, every.gap, None, &what, "here")
                .help("use `max(1, n)`"));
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
        let eval = self.eval().within(span);
        let value_at: Box<dyn Fn(usize, Pos) -> Result<Value>> = match of {
            // No column holds text.
            Some(node) if program.graph[node].ty == Type::Text => {
                Box::new(move |_, pos| eval.value(node, &Place::at(pos)))
            }
            Some(node) => {
                let column = self.column(node, corner, size, span)?;
                Box::new(move |index, _| Ok(column.get(index, program.graph[node].ty)))
            }
            None => {
                let kinds = grid.cut(KINDS, corner, size);
                Box::new(move |index, _| Ok(kinds.get(index, Type::Kind)))
            }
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
        let mut row = String::new();
        for (index, pos) in
            positions(corner, plus(corner, size.map(|side| side as i64 - 1))).enumerate()
        {
            match value_at(index, pos)? {
                Value::Kind(kind) => match program.kinds[kind.index()].face {
                    Some(Face::Field(field)) => {
                        _ = write!(
                            row,
                            "{}",
                            grid.get(plane_of(field), pos, program.fields[field.index()].ty)
                        )
                    }
                    _ => row += &faces[kind.index()],
                },
                Value::Char(c) => row.push(c),
                value => _ = write!(row, "{value}"),
            }
            if pos[2] + 1 < corner[2] + size[2] as i64 {
                row += separator;
            } else {
                self.world.spend(size[2])?;
                out.line(&[Value::text(row.as_str())])?;
                row.clear();
            }
        }
        Ok(())
    }

    /// The corner and the size of the cells to show.
    fn shown_box(&self, crop: Option<NodeId>, span: Span) -> Result<(Pos, [usize; 3])> {
        let (world, eval) = (&self.world, self.eval().within(span));
        let corners = match crop {
            Some(crop) if world.is_endless() && eval.holds(crop, &Place::at(FAR_BLANK))? => {
                return Err(eval.takes_in_blanks(crop));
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
        let size: [usize; 3] = std::array::from_fn(|axis| (high[axis] - low[axis] + 1) as usize);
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
        let values: Option<Column> =
            node.map(|node| self.column(node, corner, size, Span::default())).transpose()?;
        Ok((Raster { size, kinds: Some(self.world.grid.cut(KINDS, corner, size)), values }, corner))
    }
}
