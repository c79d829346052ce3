//! Loads and checks a rule file, and shows the errors that point into it.

use std::fs::File;
use std::path::Path;

use super::console::{self, Failure, Outcome, usage};
use super::{bundled, files};
use crate::check::{check_with_probes, param_value};
use crate::diagnostic::codes::run::TOO_LARGE;
use crate::diagnostic::{Class, Diagnostic, Result, Sources, quoted};
use crate::input::{decode, with_plain_lines};
use crate::program::{ParamId, Program, Value};

const MOST_BYTES: u64 = 16 << 20;

pub(super) struct RuleFile {
    pub name: String,
    /// The file's text, then a line for each expression from the command line.
    pub text: String,
    /// `None` if the file has errors.
    pub program: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
}

impl RuleFile {
    /// Checks a file, or a bundled one. `probes` are expressions from the command line.
    pub fn load(path: &Path, probes: &[&str]) -> Result<RuleFile> {
        let name = path.display().to_string();
        let (text, warning) = match decode(&name, bytes_of(path, &name)?) {
            Ok(decoded) => decoded,
            Err(mut error) => {
                error.code.class = Class::Rules;
                error.excerpt.iter_mut().for_each(|excerpt| excerpt.file = Some(name.clone()));
                let diagnostics = vec![*error];
                return Ok(RuleFile { name, text: String::new(), program: None, diagnostics });
            }
        };
        let mut text = with_plain_lines(text);
        let checked = check_with_probes(&text, probes);
        probes.iter().for_each(|probe| text.extend(["\n", probe]));
        let diagnostics = warning.into_iter().chain(checked.diagnostics).collect();
        Ok(RuleFile { name, text, program: checked.program, diagnostics })
    }

    pub fn sources<'a>(&'a self, input_name: &'a str) -> Sources<'a> {
        Sources { rules_name: &self.name, rules: &self.text, input_name }
    }

    pub fn show_diagnostics(&self) {
        self.diagnostics.iter().for_each(|each| console::show(each, &self.sources("input")));
    }

    /// Shows the errors and warnings, and hands over the program if there is one.
    pub fn take_program(&mut self) -> Outcome<Program> {
        self.show_diagnostics();
        self.program.take().ok_or_else(|| self.failure())
    }

    /// How a command ends because of this file's errors.
    pub fn failure(&self) -> Failure {
        let error = self.diagnostics.iter().find(|each| !each.is_warning());
        Failure::of_class(error.map_or(Class::Rules, |error| error.code.class))
    }

    /// Shows an error of a run of this file.
    pub fn fail(&self, error: &Diagnostic, input_name: &str) -> Failure {
        console::show(error, &self.sources(input_name));
        Failure::of_class(error.code.class)
    }
}

fn bytes_of(path: &Path, name: &str) -> Result<Vec<u8>> {
    let read = File::open(path).and_then(|file| files::read_up_to(file, MOST_BYTES));
    // A user's own file comes first, but not a folder or a program that shares the name.
    if let Some(text) = bundled::find(name)
        && !read.as_ref().is_ok_and(|bytes| !bytes.windows(2).any(|pair| pair == [0, 0]))
    {
        return Ok(text.into());
    }
    let bytes = read.map_err(|error| {
        let error = files::cannot_read(path, &error);
        match path.file_stem().and_then(|stem| stem.to_str()) {
            _ if path.exists() => error,
            Some(stem) if bundled::find(stem).is_some() => {
                error.help(format!("for the bundled file, write just `{stem}`"))
            }
            _ => error.help("check the name; `gridrule list` names the bundled files"),
        }
    })?;
    if bytes.len() as u64 > MOST_BYTES {
        let message = format!("{name} is too large: the limit for a rule file is 16 MiB");
        return Err(Diagnostic::new(TOO_LARGE, message)
            .help("name the rule file first, and the input after it"));
    }
    Ok(bytes)
}

/// The place of a name among those declared. `what` is `param` or `field`.
pub(super) fn declared<'a>(
    what: &str,
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize> {
    names.clone().position(|known| known == name).ok_or_else(|| {
        let known: Vec<_> = names.take(20).map(quoted).collect();
        let help = match known[..] {
            [] => format!("it has none; declare one with `{what} {name} = ...`"),
            _ => format!("it has {}", known.join(", ")),
        };
        usage(format!("the rule file has no {what} {}", quoted(name)), help)
    })
}

pub(super) fn param_named(program: &Program, name: &str) -> Result<ParamId> {
    declared("param", name, program.params.iter().map(|param| &*param.name)).map(ParamId::new)
}

/// What a param's value on the command line means. A wrong one is wrong usage.
pub(super) fn value_for(program: &Program, param: ParamId, text: &str) -> Result<Value> {
    param_value(&program.params[param.index()], text).map_err(|error| {
        usage(error.message, error.help.unwrap_or("give it a value like its default".into()))
    })
}

pub(super) fn settings(
    program: &Program,
    given: &[(String, String)],
) -> Result<Vec<(ParamId, Value)>> {
    let setting = |(name, text): &(String, String)| {
        let param = param_named(program, name)?;
        Ok((param, value_for(program, param, text)?))
    };
    given.iter().map(setting).collect()
}
