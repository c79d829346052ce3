//! Loads and checks a rule file, and shows the errors that point into it.

use std::fs::File;
use std::io;
use std::path::Path;

use super::console::{self, CommandResult, Failure};
use super::encoding::EncodingArgs;
use super::{bundled, files, misnamed};
use crate::check::{MOST_BYTES, check_with_probes, must_be_short};
use crate::diagnostic::{Class, Diagnostic, Excerpt, Label, Result, Sources, Span, Style, render};
use crate::input::{UNDECODED, not_text_at};
use crate::program::Program;
use crate::syntax::{TokenKind, tokens};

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
        encoding: EncodingArgs,
    ) -> Result<RuleFile> {
        must_be_short(&name, bytes.len())?;
        let mut text = encoding.lossy_text(bytes);
        if let Some(at) = undecoded_in_code(&text) {
            let mut error = not_text_at(&name, &text, at);
            error.code.class = Class::Rules;
            let (text, probes_start, diagnostics) = (String::new(), 1, vec![*error]);
            return Ok(RuleFile { name, text, probes_start, program: None, diagnostics });
        }
        let checked = check_with_probes(&text, probes);
        let probes_start = text.len() + 1;
        probes.iter().for_each(|probe| text.extend(["\n", probe]));
        let diagnostics = checked.diagnostics;
        Ok(RuleFile { name, text, probes_start, program: checked.program, diagnostics })
    }

    pub fn sources<'a>(&'a self, input_name: &'a str) -> Sources<'a> {
        Sources { rules_name: &self.name, rules: &self.text, input_name }
    }

    pub fn show_diagnostics(&self) {
        if !self.diagnostics.is_empty() {
            console::write_to_stderr(&self.messages(console::style_of(&io::stderr())));
        }
    }

    /// The errors and warnings, as they are shown.
    pub fn messages(&self, style: Style) -> String {
        self.diagnostics.iter().map(|each| self.rendered(each, "input", style)).collect()
    }

    /// An error or a warning that may point into the file, the command line or the input.
    pub fn rendered(&self, diagnostic: &Diagnostic, input_name: &str, style: Style) -> String {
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
        render(&shown, &self.sources(input_name), style)
    }

    /// Shows the errors and warnings, and hands over the program if there is one.
    pub fn take_program(&mut self) -> CommandResult<Program> {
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
        console::write_to_stderr(&self.rendered(
            error,
            input_name,
            console::style_of(&io::stderr()),
        ));
        Failure::of_class(error.code.class)
    }
}

/// Where the first bytes that did not decode stand, outside of comments.
fn undecoded_in_code(text: &str) -> Option<usize> {
    // UTF-16 that has lost its BOM is full of zeros.
    if text.as_bytes().iter().take(2).any(|&byte| byte == 0) {
        return Some(0);
    }
    text.find(UNDECODED)?;
    let mut code =
        tokens(text, Span::new(0, text.len())).filter(|token| token.kind != TokenKind::Comment);
    code.find_map(|token| Some(token.span.start + token.text.find(UNDECODED)?))
}

fn bytes_of(path: &Path, name: &str) -> Result<Vec<u8>> {
    let read = File::open(path).and_then(|file| files::read_up_to(file, MOST_BYTES as u64));
    // A user's own file comes first, but not a folder or a program that shares the name.
    if let Some(text) = bundled::find(name)
        && !read.as_ref().is_ok_and(|bytes| !bytes.windows(2).any(|pair| pair == [0, 0]))
    {
        // The BOM keeps `--encoding` from applying to it.
        return Ok(format!("\u{feff}{text}").into());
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
