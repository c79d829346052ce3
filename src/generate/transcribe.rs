//! The supply that reads a text, and so turns an input into a draft.

use std::rc::Rc;

use super::domain::code_of;
use super::draft::{Ending, Sheet, Slot};
use super::invent::domains;
use super::palette::{Palette, simplest};
use super::request::{Form, Request};
use super::walk::{Head, Outlook, Supply, Walk};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::input::GridRequest;
use crate::library::Stage;
use crate::program::{Alternative, BoundId, Piece, Setup, Template, Value};

/// Is told of each statement that reads nothing, and of its error. It may give another error.
pub(super) type Observer<'a> =
    &'a mut dyn FnMut(&Stage, &Setup, Option<Box<Diagnostic>>) -> Result<()>;

pub(super) struct Transcriber<'a> {
    observer: Observer<'a>,
    /// The values of the `on` that has just matched.
    matched: Option<Vec<Value>>,
}

/// The same text with a name for every hole, so that the values which it drops are given too.
fn with_every_hole(text: &Template<BoundId>) -> Template<BoundId> {
    let piece = |piece: &Piece<BoundId>| match *piece {
        Piece::Hole(ty, None) => Piece::Hole(ty, Some(BoundId::new(0))),
        ref other => other.clone(),
    };
    Template(text.0.iter().map(piece).collect())
}

impl<'a> Transcriber<'a> {
    pub fn new(observer: Observer<'a>) -> Self {
        Transcriber { observer, matched: None }
    }
}

impl<'p> Supply<'p> for Transcriber<'_> {
    fn record(
        &mut self,
        walk: &mut Walk,
        head: &Head,
        _: &[Slot],
    ) -> Result<(Vec<Slot>, Vec<Value>)> {
        let (program, input, mut values) = (walk.clues.program, walk.stage.input(), Vec::new());
        match (self.matched.take(), head.text) {
            (Some(matched), _) => values = matched,
            (None, Some(text)) => {
                input
                    .first_match([(&with_every_hole(text), head.span)].into_iter(), &mut values)?;
            }
            (None, None) => {
                for name in head.holes.iter().filter_map(|hole| hole.0) {
                    values.push(input.value(program, name, head.span)?);
                }
            }
        }
        let (mut slots, mut named) = (Vec::new(), Vec::new());
        for (&(name, ty), value) in head.holes.iter().zip(values) {
            let simplest = simplest(&domains(walk, head.span, name, ty)[1], ty);
            slots.push(Slot { name, ty, value: code_of(&value), simplest });
            if let Some(name) = name.filter(|_| !head.is_in_table) {
                walk.stage.bind(name, value.clone());
            }
            named.extend(name.map(|_| value));
        }
        Ok((slots, named))
    }

    fn alternative(
        &mut self,
        walk: &mut Walk,
        row: &[Alternative],
        _: Option<usize>,
    ) -> Result<usize> {
        let texts: Vec<_> = row.iter().map(|on| (with_every_hole(&on.text), on.span)).collect();
        let texts = texts.iter().map(|(text, span)| (text, *span));
        walk.stage.input().first_match(texts, self.matched.insert(Vec::new()))
    }

    fn sheet(&mut self, walk: &mut Walk, request: &Request, _: Option<&Sheet>) -> Result<Sheet> {
        let (program, palette) =
            (walk.clues.program, Rc::new(Palette::of(walk.clues, &walk.stage, request)));
        let &Request { span, format, form, size } = request;
        let (size, cells) = match form {
            Form::List { name, .. } => {
                let list = walk.stage.input().list(program, name, size[2], format, span)?;
                let cells: Vec<i64> = list.items().iter().map(code_of).collect();
                walk.stage.bind(name, list);
                ([1, 1, cells.len()], cells)
            }
            Form::Grid { field, is_first, is_ragged, .. } => {
                let (first_size, keep_values) = ((!is_first).then_some(walk.case.size), true);
                let max_bytes = walk.stage.world().guard.max_bytes;
                let request = GridRequest {
                    size,
                    format,
                    first_size,
                    keep_values,
                    is_ragged,
                    max_bytes,
                    span,
                };
                let raster = walk.stage.input().grid(program, &request)?;
                let cells = raster.values.iter().flat_map(|values| {
                    (0..values.len()).map(|cell| code_of(&values.get(cell, palette.ty)))
                });
                let read = (raster.size, cells.collect());
                walk.stage.take_grid(raster, field)?;
                read
            }
        };
        Ok(Sheet { span, format, form, size, cells, palette })
    }

    fn rounds(&mut self, _: &Walk, _: &Outlook, _: Option<usize>) -> usize {
        usize::MAX
    }

    fn ends(&mut self, walk: &mut Walk, ending: Ending, span: Span, done: usize) -> Result<bool> {
        let input = walk.stage.input();
        Ok(match ending {
            Ending::Input => input.at_end()?,
            Ending::Line => done > 0 && input.at_line_end(),
            Ending::BlankLine => done > 0 && input.at_table_end(span)?,
            Ending::Count => false,
        })
    }

    fn run(&mut self, walk: &mut Walk<'_, 'p, '_>, statement: &'p Setup) -> Result<()> {
        let error = walk.stage.run(statement).err();
        (self.observer)(&walk.stage, statement, error)
    }
}
