//! Which colour stands for which value.

use crate::program::{Direction, Program, Rgb, Type, Value, distinct_colors};

/// An index into [`Palette::colors`].
pub(crate) type Shade = u16;

/// With one for infinity, one for no value and one for no change, these fill a GIF's palette.
pub(super) const RAMP_SHADES: Shade = 253;
/// The ramp has no grey.
pub(super) const INFINITY: Rgb = [0xb0; 3];

#[derive(Clone)]
pub(crate) enum Palette {
    Kinds(Vec<Rgb>),
    /// The finite numbers seen so far lie within these, if there were any.
    Ramp(Option<(Value, Value)>),
    /// Values that are no numbers, in the order of their codes.
    Classes(Vec<Value>),
}

impl Palette {
    pub fn new(program: &Program, ty: Type) -> Palette {
        match ty {
            Type::Kind => Palette::Kinds(program.kind_colors()),
            Type::Truth => Palette::Classes([false, true].map(Value::Truth).into()),
            Type::Direction => Palette::Classes(Direction::ALL.map(Value::Direction).into()),
            Type::Int | Type::Float => Palette::Ramp(None),
            Type::Char | Type::Text | Type::List(_) => Palette::Classes(Vec::new()),
        }
    }

    /// Makes room for a value. That may change the shades of others.
    pub fn admit(&mut self, value: &Value) {
        match self {
            Palette::Ramp(bounds) if !value.is_infinite() => {
                let (low, high) = bounds.get_or_insert_with(|| (value.clone(), value.clone()));
                if value.float() < low.float() {
                    *low = value.clone();
                } else if value.float() > high.float() {
                    *high = value.clone();
                }
            }
            Palette::Classes(seen) if seen.len() < (Shade::MAX - 2).into() => {
                if let Err(at) = seen.binary_search_by_key(&value.code(), Value::code) {
                    seen.insert(at, value.clone());
                }
            }
            _ => {}
        }
    }

    #[inline]
    pub fn shade(&self, value: &Value) -> Shade {
        match self {
            Palette::Kinds(_) => value.code() as Shade,
            Palette::Ramp(Some((low, high))) if !value.is_infinite() => {
                // Halved, so that the widest span of floats does not overflow.
                let [low, high, value] = [low, high, value].map(|number| number.float() / 2.0);
                let share =
                    if low < high { (value - low) / (high - low) } else { f64::from(value > high) };
                (share.clamp(0.0, 1.0) * f64::from(RAMP_SHADES - 1)).round() as Shade
            }
            Palette::Ramp(_) => RAMP_SHADES,
            Palette::Classes(seen) => {
                seen.binary_search_by_key(&value.code(), Value::code).unwrap_or(seen.len()) as Shade
            }
        }
    }

    pub fn colors(&self) -> Vec<Rgb> {
        match self {
            Palette::Kinds(colors) => colors.clone(),
            Palette::Ramp(_) => {
                let level =
                    |n: Shade| colorous::VIRIDIS.eval_rational(n.into(), RAMP_SHADES.into());
                (0..RAMP_SHADES).map(|n| level(n).into_array()).chain([INFINITY]).collect()
            }
            Palette::Classes(seen) => distinct_colors().take(seen.len() + 1).collect(),
        }
    }

    /// How many [`Palette::colors`] there are. The last of a ramp or of classes is for no value.
    #[inline]
    pub(super) fn len(&self) -> usize {
        match self {
            Palette::Kinds(colors) => colors.len(),
            Palette::Ramp(_) => usize::from(RAMP_SHADES) + 1,
            Palette::Classes(seen) => seen.len() + 1,
        }
    }
}
