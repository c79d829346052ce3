//! Loads and checks a rule file, and shows the errors that point into it.

use std::fs::File;
use std::path::Path;

use super::console::{self, Failure, Outcome};
use super::encoding::EncodingArgs;
use super::{bundled, files, misnamed};
use crate::check::{MOST_BYTES, check_with_probes, must_be_short, param_named, value_for};
use crate::diagnostic::{Class, Diagnostic, Excerpt, Label, Result, Sources};
use crate::input::{decode, with_plain_lines};
use crate::program::{ParamId, Program, Value};

pub(super) struct RuleFile {
    pub name: String,
    /// The file's text, then a line for each expression from the command line.
    pub text: String,
    /// Where the first of those lines starts.
    probes_start: usize,
    /// `None` if the file has errors.
    pub program: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
}

impl RuleFile {
    /// Checks a file, or a bundled one. `probes` are expressions from the command line.
    pub fn load(path: &Path, probes: &[&str], encoding: EncodingArgs) -> Result<RuleFile> {
        let name = path.display().to_string();
        let bytes = bytes_of(path, &name)?;
        Self::of_bytes(name, bytes, probes, encoding)
    }

    pub fn of_bytes(
        name: String,
        bytes: Vec<u8>,
        probes: &[&str],
        _encoding: EncodingArgs,
    ) -> Result<RuleFile> {
        must_be_short(&name, bytes.len())?;
        let (text, warning) = match decode(&name, bytes) {
            Ok(decoded) => decoded,
            Err(mut error) => {
                error.code.class = Class::Rules;
                error.excerpt.iter_mut().for_each(|excerpt| excerpt.file = Some(name.clone()));
                let diagnostics = vec![*error];
                let (text, probes_start) = (String::new(), 1);
                return Ok(RuleFile { name, text, probes_start, program: None, diagnostics });
            }
        };
        let mut text = with_plain_lines(text);
        let checked = check_with_probes(&text, probes);
        let probes_start = text.len() + 1;
        probes.iter().for_each(|probe| text.extend(["\n", probe]));
        let diagnostics = warning.into_iter().chain(checked.diagnostics).collect();
        Ok(RuleFile { name, text, probes_start, program: checked.program, diagnostics })
    }

    pub fn sources<'a>(&'a self, input_name: &'a str) -> Sources<'a> {
        Sources { rules_name: &self.name, rules: &self.text, input_name }
    }

    pub fn show_diagnostics(&self) {
        self.diagnostics.iter().for_each(|each| self.show(each, "input"));
    }

    /// Shows an error or a warning that may point into the file, the command line or the input.
    pub fn show(&self, diagnostic: &Diagnostic, input_name: &str) {
        let mut shown = diagnostic.clone();
        shown.help = misnamed::help(diagnostic, input_name).or(shown.help);
        let is_in_probe =
            |label: &&Label| (self.probes_start..=self.text.len()).contains(&label.span.start);
        shown.labels.retain(|label| !is_in_probe(&label));
        if let Some(Label { span, text }) = diagnostic.labels.iter().find(is_in_probe) {
            let start = self.text[..self.text.floor_char_boundary(span.start)]
                .rfind('\n')
                .map_or(0, |at| at + 1);
            let line = self.text[start..].lines().next().unwrap_or_default();
            let excerpt = Excerpt::new(1, line, span.start - start..span.end - start, text);
            shown.excerpt.get_or_insert(Excerpt { file: Some("command line".into()), ..excerpt });
        }
        console::show(&shown, &self.sources(input_name));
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
        self.show(error, input_name);
        Failure::of_class(error.code.class)
    }
}

fn bytes_of(path: &Path, name: &str) -> Result<Vec<u8>> {
    let read = File::open(path).and_then(|file| files::read_up_to(file, MOST_BYTES as u64));
    // A user's own file comes first, but not a folder or a program that shares the name.
    if let Some(text) = bundled::find(name)
        && !read.as_ref().is_ok_and(|bytes| !bytes.windows(2).any(|pair| pair == [0, 0]))
    {
        return Ok(text.into());
    }
    read.map_err(|error| {
        let error = files::cannot_read(path, &error);
        match path.file_stem().and_then(|stem| stem.to_str()) {
            _ if path.exists() => error,
            Some(stem) if bundled::find(stem).is_some() => {
                error.help(format!("for the bundled file, write just `{stem}`"))
            }
            stem => error.help(bundled::help_for(stem.unwrap_or_default())),
        }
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
