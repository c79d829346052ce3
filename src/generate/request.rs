//! What one `read` asks of the generator.

use crate::diagnostic::Span;
use crate::program::{BoundId, FieldId, Format};

#[derive(Clone, Copy)]
pub(super) enum Form {
    List { name: BoundId, length: Length },
    Grid { field: Option<FieldId>, is_first: bool, is_open: bool, is_ragged: bool },
}

/// A grid or a list that is about to be read.
pub(super) struct Request {
    pub span: Span,
    pub format: Format,
    pub form: Form,
    pub size: [Option<i64>; 3],
}

/// What gives a grid's side, a list or a loop its length.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Length {
    /// Nothing in the input.
    #[default]
    Fixed,
    /// Where its text ends.
    Open,
    Slot(usize),
}
