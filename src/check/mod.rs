//! From the text of a rule file to a typed [`Program`], with every error and warning.

mod call;
mod checker;
mod choice;
mod clock;
mod comprehension;
mod declare;
mod effects;
mod example;
mod expression;
mod function;
mod go;
mod kinds;
mod lints;
mod lists;
mod literal;
mod marks;
mod misread;
mod names;
mod operator;
pub(crate) mod outline;
mod outside;
mod passes;
mod place;
mod position;
mod print;
mod query;
mod range;
mod readiness;
mod rules;
mod scopes;
mod search;
mod setup;
mod source;
mod survey;
mod symbol;
mod target;
mod types;
mod unknown;

use checker::Checker;
pub(crate) use kinds::COLORS;

pub(crate) use outside::*;

use crate::diagnostic::{Diagnostic, Span};
use crate::program::Program;
use crate::syntax::{ExprId, Parser};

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
pub(crate) fn check_with_probes(text: &str, probes: &[&str]) -> Checked {
    check_then(text, probes, |checker| checker.lint())
}

/// For generated files, which test what a file means and not whether anyone would mean it.
#[cfg(test)]
pub(crate) fn check_without_lints(text: &str) -> Checked {
    check_then(text, &[], |_| {})
}

fn check_then(text: &str, probes: &[&str], last_pass: fn(&mut Checker)) -> Checked {
    let joined;
    let source = if probes.is_empty() {
        text
    } else {
        joined = format!("{text}\n{}", probes.join("\n"));
        &joined
    };
    let mut parser = Parser::new(source);
    parser.file(text.len());
    if parser.has_given_up {
        return Checked { program: None, diagnostics: parser.report.finish() };
    }
    let mut end = text.len();
    let probe = |probe: &&str| {
        let start = end + 1;
        end = start + probe.len();
        parser.lone_expression(Span::new(start, end))
    };
    let probes: Vec<ExprId> = probes.iter().map(probe).collect();
    let mut checker = Checker::new(source, &parser.tree, parser.report);
    checker.run(&probes);
    last_pass(&mut checker);
    let program = (!checker.report.has_errors()).then_some(checker.program);
    Checked { program, diagnostics: checker.report.finish() }
}
