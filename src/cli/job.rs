//! All that a command needs to start runs: the program, the options and the input's files.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::JobArgs;
use super::console::{self, Failure, Outcome, usage};
use super::interrupt::Awaited;
use super::rule_file::{RuleFile, settings};
use super::{files, new};
use crate::check::declared;
use crate::diagnostic::{Diagnostic, Result, Span, counted};
use crate::engine::{Options, Run, Session};
use crate::input::formats::{self, ReadOptions};
use crate::input::{FirstGrid, GridFile, Input, Margin};
use crate::program::{Action, Cases, FieldId, Format, Op, Program, Setup, Stop, StopTest};
use crate::program::{Type, Value};

const STDIN_NAME: &str = "input";

pub(super) struct Job {
    pub file: RuleFile,
    pub program: Program,
    pub options: Options,
    pub input_name: String,
    input_path: Option<PathBuf>,
    /// The input, if it is a grid file.
    grid: Option<GridFile>,
    field_files: Vec<GridFile>,
    pub margin: Margin,
}

impl Job {
    /// Shows what is wrong with the rule file. `probes` become [`Program::probes`].
    pub fn prepare(args: &JobArgs, probes: &[&str]) -> Outcome<Job> {
        if files::format_of(&args.rules).is_some() {
            let message = format!("{} is a grid, not a rule file", args.rules.display());
            return Err(usage(message, "name the rule file first, and the input after it").into());
        }
        let mut file = RuleFile::load(&args.rules, probes)?;
        let mut program = file.take_program()?;
        if let Some(steps) = args.steps {
            let steps = Op::Literal(Value::Int(steps));
            let test = StopTest::After(program.graph.add(steps, Type::Int, Span::default()));
            program.stops = vec![Stop { test, prints: Vec::new(), span: None }];
        }
        if args.grids.pad > 0 && FirstGrid::of(&program).is_none() {
            let message = "`--pad` adds to a grid that is read, and this file fills its own";
            return Err(usage(message, "give `fill grid` a larger size").into());
        }
        let named = args.input.as_ref().filter(|path| path.as_os_str() != "-");
        let mut job = Job {
            options: Options {
                params: settings(&program, &args.engine.set)?,
                ..args.engine.options()
            },
            input_name: named.map_or(STDIN_NAME.into(), |path| path.display().to_string()),
            input_path: args.input.clone(),
            grid: None,
            field_files: Vec::new(),
            margin: Margin::new(&program, args.grids.pad),
            file,
            program,
        };
        job.load_grids(args).map_err(|error| job.fail(&error))?;
        Ok(job)
    }

    pub fn max_bytes(&self) -> u64 {
        self.options.limits.max_memory.unwrap_or(u64::MAX)
    }

    fn load_grids(&mut self, args: &JobArgs) -> Result<()> {
        let first = FirstGrid::of(&self.program);
        if let Some(path) = args.input.as_deref().filter(|path| files::format_of(path).is_some()) {
            let wants_chars = first.is_some_and(|grid| grid.format == Format::Chars);
            let grid = self.read_grid(path, wants_chars, args)?;
            new::other_rule(&self.file, &grid).inspect(|warning| self.show(warning));
            self.grid = Some(grid);
        }
        for (name, path) in &args.grids.field {
            let fields = &self.program.fields;
            let index = declared("field", name, fields.iter().map(|field| &*field.name))?;
            let file = self.read_grid(Path::new(path), fields[index].ty == Type::Char, args)?;
            for other in self.grid_files() {
                file.must_have_size(other.size, &other.name)?;
                file.must_line_up_with(other)?;
            }
            if first.is_none() && !file.missing.is_empty() {
                let message = format!("{} has missing cells, and no grid is read", file.name);
                return Err(usage(message, "give it as the input, to a file with `read grid`"));
            }
            let blank =
                if fields[index].ty == Type::Char { Value::Char(' ') } else { Value::Int(0) };
            let values = file.field_values(&fields[index])?;
            let values = self.margin.filled_with(values, &blank, self.max_bytes())?;
            self.options.fields.push((FieldId::new(index), Arc::new(values)));
            self.field_files.push(file);
        }
        Ok(())
    }

    fn read_grid(&self, path: &Path, wants_chars: bool, args: &JobArgs) -> Result<GridFile> {
        let (format, max_bytes) = (files::needed_format_of(path)?, self.max_bytes());
        let bytes = files::read_all(files::open(path)?, path, max_bytes)?;
        let is_alone = args.grids.field.is_empty() && args.grids.pad == 0;
        let takes_stretches = is_alone && FirstGrid::takes_stretches(&self.program);
        let options =
            ReadOptions { table: args.grids.table(), wants_chars, takes_stretches, max_bytes };
        let mut warnings = Vec::new();
        let grid = formats::read(format, &path.to_string_lossy(), bytes, &options, &mut warnings);
        warnings.iter().for_each(|warning| self.show(warning));
        grid
    }

    /// The input if it is a grid file, then the files that fill fields.
    pub fn grid_files(&self) -> impl Iterator<Item = &GridFile> + Clone {
        self.grid.iter().chain(&self.field_files)
    }

    /// Opens the input's text, which is empty if there is none to read.
    pub fn open_text(&self) -> Result<Box<dyn Read>> {
        match &self.input_path {
            _ if self.grid.is_some() => Ok(Box::new(io::empty())),
            Some(path) if path.as_os_str() == "-" => Ok(Box::new(Awaited(io::stdin().lock()))),
            Some(path) => Ok(Box::new(Awaited(files::open(path)?))),
            None => {
                let Some(span) = first_read(&self.program) else {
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
    pub fn session<'a>(&'a self, text: impl Read + 'a, options: Options) -> Session<'a, 'a> {
        Session::new(&self.program, self.input(text), options)
    }

    fn input<'a>(&'a self, text: impl Read + 'a) -> Input<'a> {
        let input = self.grid.as_ref().map_or_else(|| Input::text(text), Input::file);
        input.with_margin(self.margin).beside(&self.field_files).within(self.max_bytes())
    }

    /// Sets up one case, counted from 1, for the job's program or a variant of it.
    pub fn case<'p>(
        &self,
        program: &'p Program,
        text: &[u8],
        number: u64,
        warn: impl Fn(&Diagnostic),
    ) -> Result<Run<'p>> {
        let mut session = Session::new(program, self.input(text), self.options.clone());
        let mut cases = 0;
        loop {
            let run = session.next_case();
            session.take_warnings().iter().for_each(&warn);
            match run? {
                Some(run) if cases + 1 == number => return Ok(run),
                Some(_) => cases += 1,
                None => {
                    let help = format!("the input has {}", counted(cases, "case"));
                    return Err(usage(format!("there is no case {number}"), help));
                }
            }
        }
    }

    /// Sets up the next case, and shows the warnings that this brings.
    pub fn next_case<'a>(&self, session: &mut Session<'a, '_>) -> Result<Option<Run<'a>>> {
        let run = session.next_case();
        session.take_warnings().iter().for_each(|warning| self.show(warning));
        run
    }

    pub fn show(&self, diagnostic: &Diagnostic) {
        self.file.show(diagnostic, &self.input_name);
    }

    /// Shows an error that may point into the rule file or the input.
    pub fn fail(&self, error: &Diagnostic) -> Failure {
        self.file.fail(error, &self.input_name)
    }
}

/// The first statement that takes anything from the input.
fn first_read(program: &Program) -> Option<Span> {
    fn among(statements: &[Setup]) -> Option<Span> {
        statements.iter().find_map(|statement| match &statement.action {
            Action::ReadValues(_) | Action::ReadList { .. } | Action::ReadGrid { .. } => {
                Some(statement.span)
            }
            Action::Repeat { body, .. } => among(body),
            _ => None,
        })
    }
    match program.cases {
        Cases::Counted(span) => Some(span),
        Cases::UntilEnd(span) => among(&program.setup).or(Some(span)),
        _ => among(&program.setup),
    }
}
