//! The rule file and the input that are being watched, and whether they have been saved again.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use crate::cli::args::JobArgs;
use crate::cli::console::{self, CommandResult, Failure};
use crate::cli::job::{Job, input_name};
use crate::cli::rule_file::RuleFile;
use crate::diagnostic::{Result, Style};
use crate::library::{Monitor, Run};
use crate::output::add_counts;
use crate::output::picture::Motif;
use crate::program::{KindId, NodeId, Program};
use crate::why::Phrasing;

pub(super) struct Script {
    pub job: Job,
    text: Arc<Vec<u8>>,
    case: u64,
    monitor: Option<Arc<Monitor>>,
    /// What can be shown, by name: [`Motif::all`], and `expression`.
    pub motifs: Vec<(String, Motif)>,
    pub expression: Option<String>,
    pub counts: Vec<(KindId, NodeId)>,
}

impl Script {
    /// Also gives the errors and warnings, as they are to be shown.
    pub fn load(
        args: &JobArgs,
        case: u64,
        expression: Option<&str>,
        earlier: Option<&Script>,
        style: Style,
    ) -> (CommandResult<Script>, String) {
        let mut file = match Job::rule_file(args, expression.as_slice()) {
            Ok(file) => file,
            Err(error) => {
                return (
                    Err(Failure::of_class(error.code.class)),
                    console::rendered_alone(&error, style),
                );
            }
        };
        let mut messages = file.messages(style);
        let Some(program) = file.program.take() else { return (Err(file.failure()), messages) };
        let file = Arc::new(file);
        let script =
            Script::new(args, &file, program, case, expression, earlier).map_err(|error| {
                messages += &file.rendered(&error, &input_name(args), style);
                Failure::of_class(error.code.class)
            });
        (script, messages)
    }

    /// An input that cannot be read twice is taken from the `earlier` script.
    fn new(
        args: &JobArgs,
        file: &Arc<RuleFile>,
        program: Program,
        case: u64,
        expression: Option<&str>,
        earlier: Option<&Script>,
    ) -> Result<Script> {
        let mut counts = Vec::new();
        let job = Job::new(args, file, program, &[], |program| counts = add_counts(program))?;
        let can_be_read_again =
            args.example.is_some() || args.input.as_deref().is_some_and(Path::is_file);
        let text = match earlier.filter(|_| !can_be_read_again) {
            Some(earlier) => earlier.text.clone(),
            None => Arc::new(job.read_text()?),
        };
        let (program, readouts) = (job.rules.program(), job.rules.readouts());
        let mut motifs = Motif::all(program, readouts);
        if let Some(text) = expression.filter(|&text| motifs.iter().all(|(name, _)| name != text)) {
            motifs.push((
                text.into(),
                Motif::new(program, readouts, program.probes.first().copied())?,
            ));
        }
        let expression = expression.map(Into::into);
        let mut script = Script { job, text, case, monitor: None, motifs, expression, counts };
        if let Some(monitor) = earlier.and_then(|earlier| earlier.monitor.clone()) {
            script.obey(monitor);
        }
        drop(script.start()?);
        Ok(script)
    }

    pub fn obey(&mut self, monitor: Arc<Monitor>) {
        self.job.options.set_monitor(monitor.clone());
        self.monitor = Some(monitor);
    }

    pub fn start(&self) -> Result<Run<'_>> {
        self.job.case(&self.job.rules, &self.text, self.case)
    }

    pub fn words(&self) -> Phrasing<'_> {
        Phrasing { program: self.job.rules.program(), text: &self.job.file.text }
    }
}

type Stamps = Vec<Option<(SystemTime, u64)>>;

/// Notices when the files have changed and then come to rest, since an editor saves in several goes.
pub(super) struct Saves<'a> {
    paths: Vec<&'a Path>,
    loaded: Stamps,
    seen: Stamps,
}

impl<'a> Saves<'a> {
    pub fn of(args: &'a JobArgs) -> Saves<'a> {
        let fields = args.grids.field.iter().map(|(_, path)| Path::new(path));
        let paths = [&args.rules].into_iter().chain(&args.input).map(|path| &**path);
        let paths = paths.chain(fields).collect();
        let mut saves = Saves { paths, loaded: Vec::new(), seen: Vec::new() };
        saves.loaded = saves.stamps();
        saves
    }

    fn stamps(&self) -> Stamps {
        let stamp = |path: &&Path| {
            let about = path.metadata().ok().filter(|about| about.is_file())?;
            Some((about.modified().ok()?, about.len()))
        };
        self.paths.iter().map(stamp).collect()
    }

    pub fn has_new(&mut self) -> bool {
        let stamps = self.stamps();
        let is_new = stamps == self.seen && stamps != self.loaded;
        if is_new {
            self.loaded.clone_from(&stamps);
        }
        self.seen = stamps;
        is_new
    }
}
