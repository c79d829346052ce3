//! Repairs that change some cells of a grid.

use std::rc::Rc;

use super::Repair;
use crate::generate::blame::CellTest;
use crate::generate::clues::stands_alone;
use crate::generate::connect::{neighbours, regions};
use crate::generate::domain::Domain;
use crate::generate::draft::{Sheet, index_of, place_of};
use crate::generate::palette::Palette;
use crate::generate::request::Form;
use crate::generate::solve::{Solver, Unknown};
use crate::program::{NodeId, Op, Toward, Uses, Value};

/// The values to give cells of one grid.
pub(super) struct Brush {
    pub sheet: usize,
    pub palette: Rc<Palette>,
    inner: Domain,
    border: Domain,
    /// Whether such a value is enough. If not, a cell should at least become something else.
    is_sure: bool,
}

impl Brush {
    pub(super) fn at(&self, size: [usize; 3], cell: usize) -> &Domain {
        let is_inner =
            std::ptr::eq(self.palette.at(size, place_of(size, cell)), &self.palette.inner);
        if is_inner { &self.inner } else { &self.border }
    }
}

impl Repair<'_, '_, '_, '_> {
    /// The grid that a test of cells is mainly about.
    pub(super) fn sheet_for(&self, node: NodeId) -> Option<usize> {
        let (fields, sheets) = (self.program.graph.fields_below([node]), &self.walk.case.sheets);
        let is_read =
            |form| matches!(form, Form::Grid { field: Some(own), .. } if fields.contains(&own));
        let of_a_field = sheets.iter().rposition(|sheet| is_read(sheet.form));
        of_a_field.or_else(|| sheets.iter().position(|sheet| sheet.is_grid()))
    }

    /// The values with which a cell may pass a test, or else those with which it may fail it.
    pub(super) fn brush(&self, test: CellTest, passes: bool) -> Option<Brush> {
        let index = self.sheet_for(test.term)?;
        let sheet = &self.walk.case.sheets[index];
        let Form::Grid { field, .. } = sheet.form else { return None };
        let known = |node| stands_alone(self.program, node).then(|| self.walk.stage.peek(node))?;
        let unknown = Unknown::Cell { field, kinds: &sheet.palette.kinds, is_edge: None };
        let solver = Solver::new(self.program, unknown, &known);
        let [term_fits, term_fails] = [test.is, !test.is].map(|is| solver.solve(test.term, is));
        let [is_in, is_out] = match test.filter {
            Some(filter) => [true, false].map(|is| solver.solve(filter, is)),
            None => [Domain::all(), Domain::default()],
        };
        let surely = match passes {
            true => term_fails.or(&is_out).complement(),
            false => term_fits.and(&is_in).complement(),
        };
        let perhaps = if passes { term_fits.and(&is_in) } else { term_fails.or(&is_out) };
        // A filter on the place, as in `where edge`, is no reason to doubt what the term says.
        let by_term = if passes { term_fails.complement().and(&is_in) } else { Domain::default() };
        let all = sheet.palette.inner.or(&sheet.palette.border);
        let sure = [surely, by_term].into_iter().find(|values| !values.and(&all).is_empty());
        Some(self.brush_of(index, sure.as_ref().unwrap_or(&perhaps), sure.is_some()))
    }

    pub(super) fn brush_of(&self, sheet: usize, values: &Domain, is_sure: bool) -> Brush {
        let palette = self.walk.case.sheets[sheet].palette.clone();
        let [inner, border] =
            [&palette.inner, &palette.border].map(|all| palette.plain(&all.and(values)));
        Brush { sheet, palette, inner, border, is_sure }
    }

    /// Changes up to `most` of these cells, and copies a neighbour where that will do.
    pub(super) fn paint(
        &mut self,
        brush: &Brush,
        cells: impl IntoIterator<Item = usize>,
        most: usize,
    ) -> Option<()> {
        let (sheet, mut changed) = (&mut self.walk.case.sheets[brush.sheet], 0);
        for cell in cells {
            let (values, old) = (brush.at(sheet.size, cell), sheet.cells[cell]);
            if changed == most {
                break;
            } else if values.is_empty() || brush.is_sure && values.contains(old) {
                continue;
            }
            let near = neighbours(sheet.size, cell).map(|near| sheet.cells[near]);
            let drawn = (0..8).map(|_| values.draw(brush.palette.ty, self.luck));
            let mut candidates =
                near.filter(|&value| brush.is_sure && values.contains(value)).chain(drawn);
            if let Some(value) = candidates.find(|&value| value != old) {
                sheet.cells[cell] = value;
                changed += 1;
            }
        }
        (changed > 0).then_some(())
    }

    /// For a test that looks one way, as at what a piece rests on: adds more of each cell's kind there.
    pub(super) fn extend(&mut self, term: NodeId, cells: &[usize]) -> Option<()> {
        let graph = &self.program.graph;
        let step = graph.below([term]).into_iter().find_map(|node| match graph[node].op {
            Op::At(_, Toward::Direction(way)) => match graph.literal(way)? {
                Value::Direction(direction) => Some(direction.offset()),
                _ => None,
            },
            _ => None,
        })?;
        let index = self.sheet_for(term)?;
        let Sheet { size, cells: values, palette, .. } = &mut self.walk.case.sheets[index];
        for &cell in cells {
            let ink = palette.inks.iter().find(|ink| ink.contains(values[cell]))?;
            let mut place = place_of(*size, cell);
            loop {
                place = std::array::from_fn(|axis| {
                    place[axis].wrapping_add_signed(step[axis] as isize)
                });
                if (0..3).any(|axis| place[axis] >= size[axis])
                    || ink.contains(values[index_of(*size, place)])
                {
                    break;
                }
                values[index_of(*size, place)] = ink.draw(palette.ty, self.luck);
            }
        }
        Some(())
    }

    /// Makes so many more cells pass a test.
    pub(super) fn add(&mut self, test: CellTest, count: usize) -> Option<()> {
        let brush = self.brush(test, true)?;
        let sheet = &self.walk.case.sheets[brush.sheet];
        let mut cells = match test.filter {
            Some(filter)
                if !self.program.graph[filter].uses.intersects(Uses::KINDS | Uses::FIELDS) =>
            {
                CellTest::holds(filter).cells(&self.walk.stage)
            }
            _ => (0..sheet.cells.len()).collect(),
        };
        cells.retain(|&cell| !brush.palette.is_marker(sheet.cells[cell]));
        self.luck.shuffle(&mut cells);
        self.paint(&brush, cells, count)
    }

    /// Makes so many fewer cells pass a test, and splits no region.
    pub(super) fn take_away(&mut self, test: CellTest, count: usize) -> Option<()> {
        let brush = self.brush(test, false)?;
        let members: Vec<bool> = test.results(&self.walk.stage).collect();
        let mut regions = regions(self.walk.case.size, &members);
        self.luck.shuffle(&mut regions);
        self.paint(&brush, regions.into_iter().flatten().rev(), count)
    }

    /// Moves a field's sum from `now` to `goal`, or its least or greatest value.
    pub(super) fn shift(
        &mut self,
        term: NodeId,
        filter: Option<NodeId>,
        now: i64,
        goal: i64,
        is_sum: bool,
    ) -> Option<()> {
        let Op::Field(_) = self.program.graph[term].op else { return None };
        let index = self.sheet_for(term)?;
        let mut cells = match filter {
            Some(filter) => CellTest::holds(filter).cells(&self.walk.stage),
            None => (0..self.walk.case.sheets[index].cells.len()).collect(),
        };
        self.luck.shuffle(&mut cells);
        let (sheet, mut gap) = (&mut self.walk.case.sheets[index], goal.checked_sub(now)?);
        for cell in cells.into_iter().take(if is_sum { usize::MAX } else { 1 }) {
            let (old, values) =
                (sheet.cells[cell], sheet.palette.at(sheet.size, place_of(sheet.size, cell)));
            sheet.cells[cell] = values.nearest(if is_sum { old.saturating_add(gap) } else { goal });
            gap = gap.saturating_sub(sheet.cells[cell].saturating_sub(old));
        }
        Some(())
    }
}
