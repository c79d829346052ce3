//! The cells in view as rows of the screen, and the legend that goes with them.

use unicode_width::UnicodeWidthStr;

use super::camera::{Window, on_grid};
use super::line::{Line, Look};
use crate::grid::{KINDS, Pos, plane_of};
use crate::library::{Run, World};
use crate::output::picture::{Motif, Palette};
use crate::program::{Face, KindId, Op, Rgb, Type, Value};

/// Stands in for the ramp where there is no colour.
const DENSITY: [char; 9] = ['.', ':', '-', '=', '+', '*', '#', '%', '@'];
/// A cell at which the expression fails.
const NO_VALUE: Rgb = [0x50, 0, 0];
const CURSOR: Rgb = [0xff, 0, 0xff];

pub(super) struct Painter<'a> {
    world: &'a World<'a>,
    window: &'a Window,
    palette: &'a Palette,
    colors: Vec<Rgb>,
    /// The cell that each spot shows, and its value.
    spots: Vec<(Pos, Option<Value>)>,
}

impl<'a> Painter<'a> {
    /// Widens the palette to the values in view. `counts` are those of the kinds.
    pub fn new(
        run: &'a Run<'a>,
        window: &'a Window,
        motif: Motif,
        palette: &'a mut Palette,
        counts: &[(KindId, i64)],
    ) -> Painter<'a> {
        let world = run.world();
        let mut cells: Vec<Pos> = window.middles().map(|cell| on_grid(cell, world)).collect();
        if window.cells_a_spot > 1 && world.program.graph[motif.node].op == Op::Kind {
            prefer_rare_kinds(&mut cells, world, window, counts);
        }
        let value = |cell| run.value_at(motif.node, cell).ok().flatten();
        let spots: Vec<_> = cells.into_iter().map(|cell| (cell, value(cell))).collect();
        spots.iter().flat_map(|spot| &spot.1).for_each(|value| palette.admit(value));
        Painter { world, window, colors: palette.colors(), palette, spots }
    }

    fn color(&self, value: Option<&Value>) -> Rgb {
        value.map_or(NO_VALUE, |value| self.colors[usize::from(self.palette.shade(value))])
    }

    /// What stands for a value in so many columns: itself if it fits.
    fn label(&self, value: Option<&Value>, cell: Option<Pos>, room: usize) -> String {
        let (world, Some(value)) = (self.world, value) else { return "?".into() };
        let choices = match value {
            Value::Kind(kind) => {
                let kind = &world.program.kinds[kind.index()];
                let face = match (&kind.face, cell) {
                    (Some(Face::Fixed(face)), _) => Some(face.clone()),
                    (&Some(Face::Field(field)), Some(cell)) if room > 1 => Some(world.grid.get(
                        plane_of(field),
                        cell,
                        world.program.fields[field.index()].ty,
                    )),
                    _ => None,
                };
                let initial = kind.name.chars().next().unwrap_or('.').to_string();
                face.iter().map(Value::to_string).chain([initial]).collect()
            }
            Value::Truth(holds) => vec![if *holds { "#" } else { "." }.into()],
            Value::Direction(way) => vec![way.arrow().into()],
            number if number.is_infinite() => vec![number.to_string(), "∞".into()],
            Value::Int(_) | Value::Float(_) => {
                let share =
                    usize::from(self.palette.shade(value)) * DENSITY.len() / self.colors.len();
                let rounded = [2, 1, 0].map(|decimals| value.with_decimals(decimals));
                let digits = [value.to_string()].into_iter().chain(rounded);
                let digits = digits
                    .filter(|text| room > 1 && (room > 2 || text.parse() == Ok(value.float())));
                digits.chain([DENSITY[share].into()]).collect()
            }
            other => vec![other.to_string()],
        };
        let fits =
            |text: &String| (1..=room).contains(&text.width()) && !text.contains(char::is_control);
        choices.into_iter().find(fits).unwrap_or("?".into())
    }

    pub fn rows(&self, cursor: Option<Pos>, has_color: bool) -> Vec<Line> {
        let ([rows, cols], height) = (self.window.spots, self.window.height);
        let cursor = cursor.and_then(|cell| self.window.spot_of(cell));
        if height == 0 && has_color {
            let dot = |spot: usize| {
                let color = self.spots.get(spot).map(|spot| self.color(spot.1.as_ref()));
                if cursor == Some(spot) { Some(CURSOR) } else { color }
            };
            let two_rows = |row: usize| {
                let mut line = Line::default();
                for spot in row * cols..(row + 1) * cols {
                    line.push(
                        Look { ink: dot(spot), paper: dot(spot + cols), is_reversed: false },
                        "▀",
                    );
                }
                line
            };
            return (0..rows).step_by(2).map(two_rows).collect();
        }
        let (width, height) = ((2 * height).max(1), height.max(1));
        let mut lines = vec![Line::default(); rows * height];
        for (spot, (cell, value)) in self.spots.iter().enumerate() {
            let look = match (cursor == Some(spot), has_color) {
                (true, true) => Look { ink: Some([0xff; 3]), ..Look::on(CURSOR) },
                (true, false) => Look::REVERSED,
                (false, true) => Look::on(self.color(value.as_ref())),
                (false, false) => Look::PLAIN,
            };
            let label =
                self.label(value.as_ref(), Some(*cell), if width > 2 { width - 1 } else { width });
            for (nth, line) in lines[spot / cols * height..][..height].iter_mut().enumerate() {
                let text = if nth == (height - 1) / 2 { &label } else { "" };
                let spare = width - text.width();
                line.push(look, &(" ".repeat(spare / 2) + text + &" ".repeat(spare - spare / 2)));
            }
        }
        lines
    }

    /// One entry for each kind or class, or one for a ramp.
    pub fn legend(&self, name: &str, counts: &[(KindId, i64)], has_color: bool) -> Vec<Line> {
        let entry = |value: &Value, text: String| {
            let mut line = Line::default();
            let label = self.label(Some(value), None, 2);
            let pad = if has_color && label.width() < 2 { " " } else { "" };
            line.push(Look::on(self.color(Some(value))), &(label + pad));
            line.push(Look::PLAIN, &format!(" {text}"));
            line
        };
        let mut entries = vec![Line::plain(format!("{name}:"))];
        match self.palette {
            Palette::Kinds(_) => {
                let kinds = self.world.program.kinds.iter().enumerate().take(100);
                let entries =
                    kinds.filter(|(_, kind)| !kind.name.is_empty()).map(|(index, kind)| {
                        let count = counts.iter().find(|count| count.0.index() == index);
                        let count = count.map(|(_, count)| format!(" {count}")).unwrap_or_default();
                        entry(&Value::Kind(KindId::new(index)), format!("{}{count}", kind.name))
                    });
                return entries.collect();
            }
            Palette::Classes(seen) => {
                entries.extend(seen.iter().map(|each| entry(each, each.to_string())))
            }
            Palette::Ramp(bounds) => {
                if let Some((low, high)) = bounds {
                    let mut ramp = Line::plain(format!("{low} "));
                    for (nth, mark) in DENSITY.into_iter().enumerate() {
                        let color =
                            self.colors[nth * (self.colors.len() - 2) / (DENSITY.len() - 1)];
                        ramp.push(Look::on(color), &mark.to_string());
                    }
                    ramp.push(Look::PLAIN, &format!(" {high}"));
                    entries.push(ramp);
                }
                let infinity =
                    self.spots.iter().flat_map(|spot| &spot.1).find(|value| value.is_infinite());
                entries.extend(infinity.map(|value| entry(value, "infinite".into())));
            }
        }
        if self.spots.iter().any(|spot| spot.1.is_none()) {
            entries.push(Line::of(Look::on(NO_VALUE), "? no value"));
        }
        entries
    }
}

/// From afar, a spot shows any cell in it of a kind so rare that it would else be missed.
fn prefer_rare_kinds(cells: &mut [Pos], world: &World, window: &Window, counts: &[(KindId, i64)]) {
    let grid = &world.grid;
    let mut rarity = vec![i64::MAX; world.program.kinds.len()];
    let few = if world.is_endless() { i64::MAX } else { cells.len() as i64 / 4 };
    for &(kind, count) in counts.iter().filter(|count| (1..=few).contains(&count.1)) {
        rarity[kind.index()] = count;
    }
    if rarity.iter().all(|&count| count == i64::MAX) {
        return;
    }
    let mut rarest = vec![i64::MAX; cells.len()];
    for (index, cell) in world.cells() {
        let count = rarity[grid.planes[KINDS].cells.get(index, Type::Kind).code() as usize];
        if count < i64::MAX
            && let Some(spot) = window.spot_of(cell).filter(|&spot| count < rarest[spot])
        {
            (rarest[spot], cells[spot]) = (count, cell);
        }
    }
}
