//! What an effect elsewhere makes of the value that it finds.

use super::errors::worded;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::eval::World;
use crate::eval::arithmetic::{self, Fault};
use crate::grid::Pos;
use crate::program::{Binary, Delivery, Value};

/// The new value. `sent` is the effect with its rule's cell, and `old` is `None` if it is missing.
#[inline]
pub(crate) fn delivered(
    world: &World,
    sent: (&Delivery, Pos),
    old: Option<&Value>,
    amount: &Value,
) -> Result<Value> {
    match (sent.0.update, old) {
        (None, _) => Ok(amount.clone()),
        (Some(op), Some(old)) => arithmetic::binary(op, old, amount)
            .map_err(|fault| no_sum(world, sent, fault, [old, amount])),
        (Some(_), None) => Err(adds_to_missing(world, sent)),
    }
}

#[cold]
fn no_sum(
    world: &World,
    (delivery, from): (&Delivery, Pos),
    fault: Fault,
    [old, amount]: [&Value; 2],
) -> Box<Diagnostic> {
    let sign = if delivery.update == Some(Binary::Add) { '+' } else { '-' };
    let (code, what, help) = worded(fault, &format!("{old} {sign} {amount}"), &[]);
    Diagnostic::new(code, format!("{what}, {}", world.whereabouts(Some(from))))
        .label(delivery.span, "here")
        .help(help)
}

#[cold]
fn adds_to_missing(world: &World, (delivery, from): (&Delivery, Pos)) -> Box<Diagnostic> {
    let name = delivery.field().map_or("", |field| &world.program.fields[field.index()].name);
    let message =
        format!("`{name}` is missing where this adds to it, {}", world.whereabouts(Some(from)));
    Diagnostic::new(codes::MISSING_VALUE, message).label(delivery.span, "here").help(format!(
        "keep the rule from sending there, with `when`; or fill the gaps first: `start _ -> {name} = {name} ?? VALUE`"
    ))
}
