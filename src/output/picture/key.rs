//! Which colour and which label each cell of a figure gets, and the legend that says so.

use super::cells::Cell;
use super::labels::{clean, label};
use super::palette::{INFINITY, Palette, Shade};
use crate::program::{Face, KindId, Program, Rgb, Type, Value};

/// The shade of a cell that is not drawn.
pub(super) const NOTHING: Shade = Shade::MAX;

const PATH: Rgb = [0xe5, 0x2d, 0x5c];
const MINUS_INFINITY: Rgb = [0x70; 3];
/// Beside values, these go to kinds with no `color`: the dark one to the first that never has a
/// value, such as a wall, and the light one to the first that may have.
const GREYS: [Rgb; 2] = [[0x48; 3], [0xe6; 3]];
const WHITE: Rgb = [0xff; 3];
/// A legend lists every kind of a file with so few, and else those that are shown.
const FEW_KINDS: usize = 16;
const LONGEST_NAME: usize = 32;

/// What a cell shows in the place of a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum StandIn {
    Path,
    Kind(KindId),
    /// These three are for a file with no kinds.
    Infinity,
    MinusInfinity,
    Missing,
}

#[derive(Clone)]
struct KindLook {
    name: String,
    color: Rgb,
    glyph: String,
    is_seen: bool,
    is_color_declared: bool,
    /// Some cell of the kind has a value that is drawn.
    has_values: bool,
}

#[derive(Clone)]
pub(super) struct Key {
    pub palette: Palette,
    /// Whether some values lie below the ramp, and whether some lie above it.
    pub is_clipped: [bool; 2],
    kinds: Vec<KindLook>,
    /// In order. Their shades follow those of the palette.
    stand_ins: Vec<StandIn>,
    /// A bit for each direction that is shown. Each has its colour, whether it is shown or not.
    directions: u16,
    /// Otherwise a missing cell is not drawn.
    shows_missing: bool,
    /// Why cells show their kinds, each said once.
    reasons: Vec<&'static str>,
}

/// A line of a legend.
pub(super) enum Entry {
    Heading(String),
    Swatch { color: Rgb, glyph: String, name: String },
}

impl Key {
    pub fn new(program: &Program, ty: Type, shows_missing: bool) -> Key {
        let kinds = program.kinds.iter().zip(program.kind_colors()).map(|(kind, color)| KindLook {
            name: clean(&kind.name, LONGEST_NAME),
            color,
            glyph: if let Some(Face::Fixed(face)) = &kind.face { label(face) } else { "".into() },
            is_color_declared: kind.color.is_some(),
            has_values: false,
            is_seen: program.kinds.len() <= FEW_KINDS,
        });
        Key {
            palette: Palette::new(program, ty),
            is_clipped: [false; 2],
            kinds: kinds.collect(),
            stand_ins: Vec::new(),
            directions: 0,
            shows_missing,
            reasons: Vec::new(),
        }
    }

    /// Makes room for a cell. That may change the shades of others.
    #[inline]
    pub fn admit(&mut self, cell: &Cell, is_reached: bool) {
        match (self.stand_in(cell, is_reached), &cell.value) {
            (Some(stand_in), value) => {
                let reason = match value {
                    None => "missing",
                    Some(_) if is_reached => "infinite",
                    Some(_) => "not reached",
                };
                if !self.reasons.contains(&reason) {
                    self.reasons.push(reason);
                }
                self.admit_stand_in(stand_in);
            }
            (None, Some(Value::Kind(kind))) => self.kinds[kind.index()].is_seen = true,
            (None, Some(value)) => {
                cell.kind().inspect(|kind| self.kinds[kind.index()].has_values = true);
                if let Value::Direction(way) = *value {
                    self.directions |= 1 << way as u16;
                }
                self.palette.admit(value);
            }
            (None, None) => {}
        }
    }

    pub fn admit_stand_in(&mut self, stand_in: StandIn) {
        if let Err(at) = self.stand_ins.binary_search(&stand_in) {
            self.stand_ins.insert(at, stand_in);
        }
    }

    /// Moves the ends of the ramp, once all cells are admitted.
    pub fn fix_range(&mut self, ends: [Option<f64>; 2], ty: Type) {
        let Palette::Ramp(bounds) = &mut self.palette else { return };
        let as_value = |end: f64| match ty {
            Type::Int if end.fract() == 0.0 && end.abs() < 1e18 => Value::Int(end as i64),
            _ => Value::Float(end),
        };
        let [low, high] = ends.map(|end| end.map(as_value));
        let Some(given) = low.clone().or(high.clone()) else { return };
        let (least, most) = bounds.clone().unwrap_or((given.clone(), given.clone()));
        let low =
            low.unwrap_or(if least.float() < given.float() { &least } else { &given }.clone());
        let high =
            high.unwrap_or(if most.float() > given.float() { &most } else { &given }.clone());
        self.is_clipped = [least.float() < low.float(), most.float() > high.float()];
        *bounds = Some((low, high));
    }

    /// A cell that a wave has not reached stands as one that it never will.
    #[inline]
    fn stand_in(&self, cell: &Cell, is_reached: bool) -> Option<StandIn> {
        let plain = match &cell.value {
            None if self.shows_missing => StandIn::Missing,
            Some(value) if value.is_infinite() && value.float() < 0.0 => StandIn::MinusInfinity,
            Some(value) if value.is_infinite() || !is_reached => StandIn::Infinity,
            _ => return None,
        };
        Some(cell.kind().map_or(plain, StandIn::Kind))
    }

    #[inline]
    pub fn shade(&self, cell: &Cell, is_reached: bool) -> Shade {
        match (self.stand_in(cell, is_reached), &cell.value) {
            (Some(stand_in), _) => self.shade_of(stand_in),
            (None, Some(value)) => self.palette.shade(value),
            (None, None) => NOTHING,
        }
    }

    pub fn shade_of(&self, stand_in: StandIn) -> Shade {
        let nth = self.stand_ins.binary_search(&stand_in).ok();
        nth.and_then(|nth| (self.palette.len() + nth).try_into().ok()).unwrap_or(NOTHING)
    }

    pub fn label(&self, cell: &Cell, is_reached: bool) -> String {
        match (self.stand_in(cell, is_reached), &cell.value) {
            (Some(StandIn::Kind(kind)), _) | (None, &Some(Value::Kind(kind))) => {
                // Among numbers, a kind's own number would be taken for a value.
                let is_among_numbers = matches!(self.palette, Palette::Ramp(_));
                let face =
                    cell.face().map_or_else(|| self.kinds[kind.index()].glyph.clone(), label);
                if is_among_numbers && face.parse::<f64>().is_ok() { String::new() } else { face }
            }
            (_, Some(value)) if is_reached => label(value),
            _ => String::new(),
        }
    }

    /// The colour of each shade.
    pub fn colors(&self) -> Vec<Rgb> {
        let mut colors = self.palette.colors();
        let mut taken = colors[..colors.len() - 1].to_vec();
        taken.extend(self.stand_ins.contains(&StandIn::Path).then_some(PATH));
        let mut greys = GREYS.map(Some);
        colors.extend(self.stand_ins.iter().map(|stand_in| match *stand_in {
            StandIn::Path => PATH,
            StandIn::Kind(kind) => {
                let kind = &self.kinds[kind.index()];
                let grey = greys[usize::from(kind.has_values)].take_if(|_| !kind.is_color_declared);
                apart_from(grey.unwrap_or(kind.color), &taken)
            }
            StandIn::Infinity => INFINITY,
            StandIn::MinusInfinity => MINUS_INFINITY,
            StandIn::Missing => WHITE,
        }));
        colors
    }

    /// All of the legend but its colour bar. `colors` are [`Key::colors`].
    pub fn entries(&self, colors: &[Rgb]) -> Vec<Entry> {
        let swatch = |color: Rgb, glyph: &str, name: &str| Entry::Swatch {
            color,
            glyph: glyph.into(),
            name: name.into(),
        };
        let mut entries: Vec<Entry> = match &self.palette {
            Palette::Kinds(_) => (self.kinds.iter())
                .filter(|kind| kind.is_seen && !kind.name.is_empty())
                .map(|kind| swatch(kind.color, &kind.glyph, &kind.name))
                .collect(),
            Palette::Classes(seen) => (seen.iter().zip(colors))
                .filter(|(value, _)| !matches!(**value, Value::Direction(way) if self.directions >> way as u16 & 1 == 0))
                .map(|(value, &color)| match value {
                    Value::Char(c) => swatch(color, "", &clean(&format!("'{c}'"), LONGEST_NAME)),
                    _ => swatch(color, &label(value), &value.to_string()),
                })
                .collect(),
            Palette::Ramp(_) => Vec::new(),
        };
        let mut heading = Some(Entry::Heading(self.reasons.join(" or ")));
        for (stand_in, &color) in self.stand_ins.iter().zip(&colors[self.palette.len()..]) {
            let entry = match *stand_in {
                StandIn::Path => swatch(color, "", "path"),
                StandIn::Kind(kind) => {
                    entries.extend(heading.take());
                    let KindLook { glyph, name, .. } = &self.kinds[kind.index()];
                    swatch(color, if glyph.parse::<f64>().is_ok() { "" } else { glyph }, name)
                }
                StandIn::Infinity if self.reasons.contains(&"infinite") => swatch(color, "", "inf"),
                StandIn::Infinity => swatch(color, "", "not reached"),
                StandIn::MinusInfinity => swatch(color, "", "-inf"),
                StandIn::Missing => swatch(color, "", "missing"),
            };
            entries.push(entry);
        }
        entries
    }
}

/// A colour, made pale if it could be taken for one of the others. The ramp has no pale colour.
fn apart_from(color: Rgb, others: &[Rgb]) -> Rgb {
    const LEAST_DISTANCE: u32 = 40;
    let is_near = |&other: &Rgb| squared_distance(color, other) < LEAST_DISTANCE.pow(2);
    if others.iter().any(is_near) { mix(color, WHITE, 0.65) } else { color }
}

pub(super) fn squared_distance(this: Rgb, that: Rgb) -> u32 {
    this.into_iter().zip(that).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

/// A colour with a share of another laid over it.
#[inline]
pub(super) fn mix(under: Rgb, over: Rgb, share: f64) -> Rgb {
    let share = share.clamp(0.0, 1.0);
    [0, 1, 2]
        .map(|n| (f64::from(under[n]) * (1.0 - share) + f64::from(over[n]) * share + 0.5) as u8)
}

/// Black or white, whichever is easier to read on a colour.
pub(super) fn ink_on([red, green, blue]: Rgb) -> Rgb {
    let luma = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
    if luma > 130_000 { [0x11; 3] } else { WHITE }
}
