//! Checks what a caller gives from outside a rule file: its length, and values for its names.

use unicode_normalization::UnicodeNormalization;

use super::literal::param_value;
use crate::diagnostic::codes::run::TOO_LARGE;
use crate::diagnostic::{Diagnostic, Result, quoted, usage};
use crate::program::{ParamId, Program, Value};

pub(crate) const MOST_BYTES: usize = crate::syntax::MAX_FILE_BYTES;

pub(crate) fn must_be_short(name: &str, bytes: usize) -> Result<()> {
    if bytes <= MOST_BYTES {
        return Ok(());
    }
    let message = format!("{name} is too large: the limit for a rule file is 16 MiB");
    Err(Diagnostic::new(TOO_LARGE, message)
        .help("name the rule file first, and the input after it"))
}

/// The place of a name among those declared. `what` is `param` or `field`.
pub(crate) fn declared<'a>(
    what: &str,
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize> {
    let composed: String = name.nfc().collect();
    names.clone().position(|known| known == composed).ok_or_else(|| {
        let known: Vec<_> = names.take(20).map(quoted).collect();
        let help = match known[..] {
            [] => format!("it has none; declare one with `{what} {name} = ...`"),
            _ => format!("it has {}", known.join(", ")),
        };
        usage(format!("the rule file has no {what} {}", quoted(name)), help)
    })
}

pub(crate) fn param_named(program: &Program, name: &str) -> Result<ParamId> {
    declared("param", name, program.params.iter().map(|param| &*param.name)).map(ParamId::new)
}

/// What a param's value from outside the file means. A wrong one is wrong usage.
pub(crate) fn value_for(program: &Program, param: ParamId, text: &str) -> Result<Value> {
    param_value(&program.params[param.index()], text)
}
