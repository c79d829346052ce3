//! All that a command needs to start runs: the rules, the options and the input's files.

use std::io::{self, Cursor, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::JobArgs;
use super::console::{self, CommandResult, Failure, usage};
use super::encoding::EncodingArgs;
use super::files::{self, Claims, Part};
use super::grids::Grids;
use super::process::signals::Awaited;
use super::rule_file::RuleFile;
use super::{assignments, flags, tables};
use crate::check::declared;
use crate::diagnostic::{Diagnostic, Result, Span, counted};
use crate::input::{FirstGrid, Input, TableFile};
use crate::library::{Cases, Options, Rules, Run};
use crate::program::{
    self, Action, Example, FieldId, Op, Program, Setup, Stop, StopTest, Type, Value,
};

const STDIN_NAME: &str = "input";
pub(super) const EXAMPLE_NAME: &str = "the example's input";

pub(super) struct Job {
    pub file: Arc<RuleFile>,
    pub rules: Rules,
    pub options: Options,
    pub input_name: String,
    input_path: Option<PathBuf>,
    /// The input of `--example`.
    example: Option<String>,
    pub encoding: EncodingArgs,
    pub grids: Grids,
    tables: Vec<TableFile>,
    /// Each result is to be claimed here before the run.
    pub claims: Claims,
}

impl Job {
    /// Shows what is wrong with the rule file or the flags. `probes` become [`Program::probes`],
    /// and `varied` are the params of a sweep.
    pub fn prepare(
        args: &JobArgs,
        probes: &[&str],
        varied: &[(String, String)],
        edit: impl FnOnce(&mut Program),
    ) -> CommandResult<Job> {
        let mut file = Job::rule_file(args, probes)?;
        let program = file.take_program()?;
        let file = Arc::new(file);
        Job::new(args, &file, program, varied, edit)
            .map_err(|error| file.fail(&error, &input_name(args)))
    }

    pub fn rule_file(args: &JobArgs, probes: &[&str]) -> Result<RuleFile> {
        if files::format_of(&args.rules).is_some() {
            let message = format!("{} is a grid, not a rule file", args.rules.display());
            return Err(usage(message, "name the rule file first, and the input after it"));
        }
        RuleFile::load(&args.rules, probes, args.engine.text)
    }

    /// Shows nothing. `edit` makes the last change to the file's program before it is compiled.
    pub fn new(
        args: &JobArgs,
        file: &Arc<RuleFile>,
        mut program: Program,
        varied: &[(String, String)],
        edit: impl FnOnce(&mut Program),
    ) -> Result<Job> {
        assignments::must_differ(assignments::names("--field", &args.grids.field))?;
        flags::must_stay_in_use(&program, args, varied)?;
        if let Some(steps) = args.steps {
            let steps = Op::Literal(Value::Int(steps));
            let test = StopTest::After(program.graph.add(steps, Type::Int, Span::default()));
            program.stops = vec![Stop { test, prints: Vec::new(), span: None }];
        }
        edit(&mut program);
        let example = args.example.map(|nth| example(&program, nth, &file.name)).transpose()?;
        let mut job = Job {
            options: args.engine.options(&program, example)?,
            input_name: input_name(args),
            // The text is decoded already, and the byte order mark keeps `--encoding` off it.
            example: example.map(|example| format!("\u{feff}{}", example.input)),
            input_path: args.input.clone(),
            encoding: args.engine.text,
            grids: Grids::default(),
            tables: Vec::new(),
            claims: Claims::default(),
            file: file.clone(),
            rules: Rules::new(program, &*file.text),
        };
        job.claim_inputs(args)?;
        job.grids = Grids::load(args, file, job.rules.program(), &mut job.options)?;
        job.tables = tables::load(args, job.rules.program(), job.max_bytes())?;
        Ok(job)
    }

    fn claim_inputs(&mut self, args: &JobArgs) -> Result<()> {
        let (program, claims) = (self.rules.program(), &mut self.claims);
        claims.input(&args.rules, "the rule file", Vec::new())?;
        let field = FirstGrid::of(program).and_then(|grid| grid.field);
        let grid = || [Part::Grid].into_iter().chain(field.map(Part::Field)).collect();
        let text = if reads_only_a_grid(program) { grid() } else { Vec::new() };
        match &args.input {
            Some(path) if files::format_of(path).is_some() => {
                claims.input(path, "the input", grid())?
            }
            Some(path) if path.as_os_str() != "-" => claims.input(path, "the input", text)?,
            None if args.example.is_some()
                || first_read(program, args.grids.table.len()).is_none() => {}
            _ => claims.standard_input(text)?,
        }
        for (name, path) in &args.grids.field {
            let field = declared("field", name, program.fields.iter().map(|field| &*field.name))?;
            let what = format!("the file of `--field {name}`");
            claims.input(Path::new(path), &what, vec![Part::Field(FieldId::new(field))])?;
        }
        for path in &args.grids.table {
            claims.input(path, "the file of `--table`", Vec::new())?;
        }
        claims.standard_outputs()
    }

    pub fn max_bytes(&self) -> u64 {
        self.options.max_bytes()
    }

    /// Opens the input's text, which is empty if there is none to read.
    pub fn open_text(&self) -> Result<Box<dyn Read>> {
        if let Some(text) = &self.example {
            return Ok(Box::new(Cursor::new(text.clone())));
        }
        match &self.input_path {
            _ if self.grids.input.is_some() => Ok(Box::new(io::empty())),
            Some(path) if path.as_os_str() == "-" => Ok(Box::new(Awaited(io::stdin().lock()))),
            Some(path) => Ok(Box::new(Awaited(files::open(path)?))),
            None => {
                let Some(span) = first_read(self.rules.program(), self.tables.len()) else {
                    return Ok(Box::new(io::empty()));
                };
                if io::stdin().is_terminal() {
                    self.say_what_is_awaited(span);
                }
                Ok(Box::new(Awaited(io::stdin().lock())))
            }
        }
    }

    /// All of the input's text, for a command that runs it more than once.
    pub fn read_text(&self) -> Result<Vec<u8>> {
        files::read_all(self.open_text()?, Path::new(&self.input_name), self.max_bytes())
    }

    fn say_what_is_awaited(&self, span: Span) {
        let statement =
            self.file.text.get(span.start..span.end).and_then(|text| text.lines().next());
        let end = if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" };
        console::note(&format!(
            "waiting for the input, which starts with `{}`\n\
             type or paste it and end with {end}, or name a file after {}",
            statement.unwrap_or("read grid of chars"),
            self.file.name,
        ));
    }

    /// The cases of the input. `text` is from [`Job::open_text`] or [`Job::read_text`].
    pub fn cases<'a>(&'a self, text: impl Read + 'a, options: &Options) -> Result<Cases<'a, 'a>> {
        self.rules.open(self.input(text), options)
    }

    fn input<'a>(&'a self, text: impl Read + 'a) -> Input<'a> {
        let (grid, fields) = self.grids.files();
        let input = grid.map_or_else(|| self.encoding.input(text), Input::file);
        input.with_margin(self.grids.margin).beside(fields).with_tables(&self.tables)
    }

    /// Sets up one case, counted from 1, for the job's rules or a variant of them.
    pub fn case<'r>(&self, rules: &'r Rules, text: &[u8], number: u64) -> Result<Run<'r>> {
        rules.open(self.input(text), &self.options)?.nth_to_show(number)
    }

    /// Shows an error that may point into the rule file or the input.
    pub fn fail(&self, error: &Diagnostic) -> Failure {
        self.file.fail(error, &self.input_name)
    }
}

/// What messages call the input.
pub(super) fn input_name(args: &JobArgs) -> String {
    let unnamed = if args.example.is_some() { EXAMPLE_NAME } else { STDIN_NAME };
    let named = args.input.as_ref().filter(|path| path.as_os_str() != "-");
    named.map_or(unnamed.into(), |path| path.display().to_string())
}

/// The program's nth example, counted from 1.
fn example<'p>(program: &'p Program, nth: usize, name: &str) -> Result<&'p Example> {
    program.examples.get(nth - 1).ok_or_else(|| match program.examples.len() {
        0 => usage(format!("{name} has no `example`"), "drop `--example`, and give it an input"),
        count => usage(
            format!("there is no example {nth}"),
            format!("{name} has {}", counted(count, "example")),
        ),
    })
}

/// Whether a saved grid holds all that the input does.
fn reads_only_a_grid(program: &Program) -> bool {
    let is_read =
        |setup: &&Setup| setup.action.reads() || matches!(setup.action, Action::Repeat { .. });
    matches!(program.cases, program::Cases::One)
        && program.reads.is_empty()
        && program.setup.iter().filter(is_read).count() == 1
}

/// The first statement that takes anything from the input, when files supply so many tables.
fn first_read(program: &Program, mut tables: usize) -> Option<Span> {
    let is_from_input = |setup: &&Setup| match setup.action {
        Action::ReadTable { .. } if tables > 0 => {
            tables -= 1;
            false
        }
        _ => setup.action.reads(),
    };
    let first = program.all_setup().find(is_from_input).map(|setup| setup.span);
    match program.cases {
        program::Cases::Counted(span) => Some(span),
        program::Cases::UntilEnd(span) => first.or(Some(span)),
        _ => first,
    }
}
