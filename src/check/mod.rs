//! From the text of a rule file to a typed [`Program`], with every error and warning.

use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Param, Program, Value};

pub(crate) struct Checked {
    /// Present if and only if no diagnostic is an error.
    pub program: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn check(text: &str) -> Checked {
    check_with_probes(text, &[])
}

/// Also checks expressions given from outside the file, and puts them in [`Program::probes`].
///
/// Their spans are in `text + "\n" + probes.join("\n")`.
pub(crate) fn check_with_probes(_text: &str, _probes: &[&str]) -> Checked {
    unimplemented!()
}

/// The value that `--set NAME=TEXT` gives a param.
pub(crate) fn param_value(_param: &Param, _text: &str) -> Result<Value> {
    unimplemented!()
}
