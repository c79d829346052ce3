//! Missing values. Reading one ends the evaluation as an exception would, as far as the nearest
//! construct that says what a missing value means there. Past them all, it is a run error.

use super::Eval;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::eval::Place;
use crate::grid::Pos;
use crate::program::{FieldId, NodeId, Op, Value};

/// Whose value is missing, as seen from the cell at which an expression is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Own,
    /// It was read through `at`.
    Neighbour,
    /// It was read by `E[r, c]`, a sum or a product. Leaving this cell out would hide it, so only
    /// `??` takes it.
    Far,
}

/// A read of a missing value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Missing {
    /// The node that names the field.
    read: NodeId,
    cell: Pos,
    pub scope: Scope,
    /// It was read through `my`, so it is not the fault of the range's cell.
    pub is_owners: bool,
    /// The sum or product that could not leave it out.
    summed_by: Option<NodeId>,
}

/// Why an expression has no value.
#[derive(Debug)]
pub(crate) enum Halt {
    Error(Box<Diagnostic>),
    Missing(Missing),
}

pub(crate) type Attempt<T> = std::result::Result<T, Halt>;

impl From<Box<Diagnostic>> for Halt {
    fn from(error: Box<Diagnostic>) -> Halt {
        Halt::Error(error)
    }
}

impl Missing {
    pub fn new(read: NodeId, cell: Pos) -> Missing {
        Missing { read, cell, scope: Scope::Own, is_owners: false, summed_by: None }
    }

    /// Whether a query may leave out the cell at which this was met.
    pub fn blames_the_cell(&self) -> bool {
        self.scope != Scope::Far && !self.is_owners
    }

    pub fn through_at(self) -> Missing {
        if self.blames_the_cell() { Missing { scope: Scope::Neighbour, ..self } } else { self }
    }

    pub fn through_my(self) -> Missing {
        Missing { is_owners: true, ..self }
    }

    pub fn out_of_range(self) -> Missing {
        Missing { is_owners: false, ..self }
    }

    pub fn with_scope(self, scope: Scope) -> Missing {
        Missing { scope, ..self }
    }

    pub fn summed_by(self, sum: NodeId) -> Missing {
        Missing { scope: Scope::Far, summed_by: Some(sum), ..self }
    }
}

/// Changes how a missing value is seen from outside a construct.
pub(super) fn seen<T>(attempt: Attempt<T>, change: impl FnOnce(Missing) -> Missing) -> Attempt<T> {
    attempt.map_err(|halt| match halt {
        Halt::Missing(missing) => Halt::Missing(change(missing)),
        error @ Halt::Error(_) => error,
    })
}

/// `None` if a value at or near the cell is missing.
pub(super) fn if_present<T>(attempt: Attempt<T>) -> Attempt<Option<T>> {
    match attempt {
        Err(Halt::Missing(missing)) if missing.scope != Scope::Far => Ok(None),
        other => other.map(Some),
    }
}

/// Sets the errors apart, since only the rest is worth keeping.
pub(super) fn keepable<T>(attempt: Attempt<T>) -> Result<std::result::Result<T, Missing>> {
    match attempt {
        Ok(value) => Ok(Ok(value)),
        Err(Halt::Missing(missing)) => Ok(Err(missing)),
        Err(Halt::Error(error)) => Err(error),
    }
}

impl Eval<'_> {
    /// A node's value, or `None` if it is missing at this place.
    pub fn value_if_present(&self, id: NodeId, place: &Place) -> Result<Option<Value>> {
        self.strictly(if_present(self.try_value(id, place)))
    }

    /// Whether a test holds, which it does not where a value is missing.
    pub(super) fn passes(&self, test: NodeId, place: &Place) -> Attempt<bool> {
        Ok(if_present(self.try_holds(test, place))? == Some(true))
    }

    /// Makes a run error of a missing value.
    pub fn strictly<T>(&self, attempt: Attempt<T>) -> Result<T> {
        keepable(attempt)?.map_err(|missing| self.missing_value(missing))
    }

    /// For `print grid`, at a cell that would show a field's value.
    #[cold]
    pub fn missing_face(&self, field: FieldId, cell: Pos) -> Box<Diagnostic> {
        let name = &self.world.program.fields[field.index()].name;
        let message = format!("`{name}` is missing, {}", self.world.whereabouts(Some(cell)));
        Diagnostic::new(codes::MISSING_VALUE, message)
            .label(self.statement, "this shows it")
            .help(format!("give the cell's kind a `glyph`, or use `print grid of {name} ?? \"-\"`"))
    }

    #[cold]
    fn missing_value(&self, missing: Missing) -> Box<Diagnostic> {
        let name = match self.node(missing.read).op {
            Op::Field(field) => &self.world.program.fields[field.index()].name,
            _ => "this",
        };
        let what = format!("`{name}` is missing");
        let error =
            self.error(codes::MISSING_VALUE, missing.read, Some(missing.cell), &what, "read here");
        match missing.summed_by {
            Some(sum) => error.label(self.span(sum), "this would come out too small or too large").help(format!(
                "leave such cells out on purpose with `where`, or say what they count as: `{name} ?? VALUE`"
            )),
            None => error.help(format!(
                "keep such cells out with `when` or `where`, or say what stands in: `{name} ?? VALUE`"
            )),
        }
    }
}
