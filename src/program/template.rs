//! The form of a text that is read, as in `read "p={x},{y}"`.

use std::fmt::{self, Display, Formatter};

use super::Type;

/// `N` names the value that a hole reads.
#[derive(Clone, Debug)]
pub(crate) struct Template<N>(pub Vec<Piece<N>>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece<N> {
    Char(char),
    /// Any spaces and tabs, or none.
    Space,
    /// One or more line ends with the space around them, or the end of the input.
    LineEnd,
    /// An integer, a float or a char. With no name, it is dropped.
    Hole(Type, Option<N>),
}

impl<N> Template<N> {
    /// The named holes, in order.
    pub fn holes(&self) -> impl Iterator<Item = (&N, Type)> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Hole(ty, name) => Some((name.as_ref()?, *ty)),
            Piece::Char(_) | Piece::Space | Piece::LineEnd => None,
        })
    }

    pub fn renamed<M>(&self, mut rename: impl FnMut(&N) -> Option<M>) -> Template<M> {
        let piece = |piece: &Piece<N>| match piece {
            Piece::Char(c) => Piece::Char(*c),
            Piece::Space => Piece::Space,
            Piece::LineEnd => Piece::LineEnd,
            Piece::Hole(ty, name) => Piece::Hole(*ty, name.as_ref().and_then(&mut rename)),
        };
        Template(self.0.iter().map(piece).collect())
    }
}

/// As a message names what the input lacks.
impl<N> Display for Piece<N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Piece::Char(c) => write!(f, "`{}`", c.escape_debug()),
            Piece::Space => f.write_str("a space"),
            Piece::LineEnd => f.write_str("the end of the line"),
            Piece::Hole(Type::Float, _) => f.write_str("a number"),
            Piece::Hole(Type::Char, _) => f.write_str("a character"),
            Piece::Hole(..) => f.write_str("an integer"),
        }
    }
}
