//! Pictures of a grid.
//!
//! A [`Survey`] looks at the [`CellBox`] of each time that is to be shown, and gives a [`Figure`]:
//! where the cells lie, which colour stands for what, and the title, the numbers of the rows and
//! columns and the legend, as text and boxes in their places. The figure turns each time into a
//! [`Frame`]. All choices are made by then, and these only draw what the two describe:
//!
//! | Module | Draws |
//! | --- | --- |
//! | `svg` | a frame as SVG |
//! | `bitmap`, `lettering` | a frame as pixels, for `still` (PNG) and `film` (GIF) |
//! | `painter.js` | a frame on a browser's canvas, from `json`, for `page` (HTML) |
//!
//! Nothing here touches a file or the clock.

mod bitmap;
mod canvas;
mod cells;
mod figure;
#[cfg(feature = "cli")]
mod film;
mod json;
mod key;
mod labels;
#[cfg(feature = "cli")]
mod lettering;
mod look;
#[cfg(feature = "cli")]
mod page;
mod palette;
mod sheet;
#[cfg(feature = "cli")]
mod still;
mod svg;
mod wave;

pub(crate) use cells::CellBox;
pub(crate) use figure::{Figure, Frame, Shot, Survey, caption};
#[cfg(feature = "cli")]
pub(crate) use film::Film;
pub(crate) use look::{Look, MOST_CELLS_ACROSS};
#[cfg(feature = "cli")]
pub(crate) use page::Page;
pub(crate) use palette::Palette;
#[cfg(feature = "cli")]
pub(crate) use still::write_png;
pub(crate) use wave::Wave;

use super::Readouts;
use crate::diagnostic::{Result, usage};
use crate::input::FirstGrid;
use crate::program::{FieldId, NodeId, Op, Program, Type, Uses};

/// What a picture shows of each cell.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Motif {
    pub node: NodeId,
    pub ty: Type,
}

impl Motif {
    /// An expression, or else the kinds; in a file that has none, its `as` field or its first.
    pub fn new(program: &Program, readouts: &Readouts, node: Option<NodeId>) -> Result<Motif> {
        let node = node.unwrap_or_else(|| {
            let id = FirstGrid::of(program).and_then(|grid| grid.field).unwrap_or(FieldId::new(0));
            let field =
                readouts.fields.get(id.index()).filter(|_| program.kinds[0].name.is_empty());
            field.copied().unwrap_or(readouts.kind)
        });
        match program.graph[node].ty {
            Type::Text | Type::List(_) => Err(usage(
                "text and lists cannot be drawn",
                "give a number, a truth, a char or a direction for each cell",
            )),
            ty => Ok(Motif { node, ty }),
        }
    }

    /// What a run stores of each cell, by name: its kind, and each field.
    pub fn stored(program: &Program, readouts: &Readouts) -> Vec<(String, Motif)> {
        let has_kinds = program.fields.is_empty() || !program.kinds[0].name.is_empty();
        let kind = has_kinds.then(|| ("kind".to_owned(), readouts.kind));
        let fields = program.fields.iter().map(|field| field.name.clone());
        let named = kind.into_iter().chain(fields.zip(readouts.fields.iter().copied()));
        named.map(|(name, node)| (name, Motif { node, ty: program.graph[node].ty })).collect()
    }

    /// All that can be shown by name: what is stored, each per-cell `let`, and each search.
    pub fn all(program: &Program, readouts: &Readouts) -> Vec<(String, Motif)> {
        let mut motifs = Motif::stored(program, readouts);
        for (name, node) in program.lets.iter().chain(&program.searches) {
            let uses = program.graph[*node].uses;
            if uses.contains(Uses::CELL)
                && !uses.intersects(Uses::IN_RANGE | Uses::DRAW)
                && motifs.iter().all(|(known, _)| known != name)
                && let Ok(motif) = Motif::new(program, readouts, Some(*node))
            {
                motifs.push((name.clone(), motif));
            }
        }
        motifs
    }

    /// What the file calls it, for the heading of a legend. The kinds need none.
    pub fn name(self, program: &Program) -> &str {
        match &program.graph[self.node].op {
            _ if let Some(name) = program.name_of(self.node) => name,
            Op::Distance(..) => "distance",
            Op::Among(among) => Motif { node: among.search, ..self }.name(program),
            _ => "",
        }
    }
}
