//! The rule file and the input that are being watched, and whether they have been saved again.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::WatchArgs;
use crate::cli::console::CommandResult;
use crate::cli::job::Job;
use crate::diagnostic::{Result, Span};
use crate::engine::{Monitor, Run};
use crate::output::add_counts;
use crate::output::picture::Motif;
use crate::program::{FieldId, KindId, NodeId, Op, Uses};
use crate::why::Phrasing;

pub(super) struct Script {
    pub job: Job,
    text: Arc<Vec<u8>>,
    case: u64,
    /// What can be shown, by name: the kinds, each field, each per-cell `let`, and `expression`.
    pub motifs: Vec<(String, Motif)>,
    pub expression: Option<String>,
    pub counts: Vec<(KindId, NodeId)>,
}

impl Script {
    /// Shows what is wrong. An input that cannot be read twice is taken from the `earlier` script.
    pub fn load(
        args: &WatchArgs,
        expression: Option<&str>,
        earlier: Option<&Script>,
    ) -> CommandResult<Script> {
        let mut job = Job::prepare(&args.job, expression.as_slice())?;
        let can_be_read_again =
            args.job.example.is_some() || args.job.input.as_deref().is_some_and(Path::is_file);
        let text = match earlier.filter(|_| !can_be_read_again) {
            Some(earlier) => earlier.text.clone(),
            None => Arc::new(job.read_text()?),
        };
        job.options.monitor = earlier.and_then(|earlier| earlier.job.options.monitor.clone());
        let program = &mut job.program;
        let mut named: Vec<(String, NodeId)> = Vec::new();
        for (index, field) in program.fields.iter().enumerate() {
            let node = program.graph.add(Op::Field(FieldId::new(index)), field.ty, Span::default());
            named.push((field.name.clone(), node));
        }
        let can_stand_alone = |(_, node): &&(String, NodeId)| {
            let uses = program.graph[*node].uses;
            uses.contains(Uses::CELL) && !uses.intersects(Uses::IN_RANGE | Uses::DRAW)
        };
        named.extend(program.lets.iter().filter(can_stand_alone).cloned());
        let mut motifs = Vec::new();
        if program.fields.is_empty() || !program.kinds[0].name.is_empty() {
            motifs.push(("kind".to_owned(), Motif::new(program, None)?));
        }
        let drawn = |(name, node)| Some((name, Motif::new(program, Some(node)).ok()?));
        motifs.extend(named.into_iter().filter_map(drawn));
        if let Some(text) = expression.filter(|&text| motifs.iter().all(|(name, _)| name != text)) {
            motifs.push((text.into(), Motif::new(program, program.probes.first().copied())?));
        }
        let counts = add_counts(program);
        let set_up = job.case(&job.program, &text, args.case).map(drop);
        set_up.map_err(|error| job.fail(&error))?;
        Ok(Script {
            job,
            text,
            case: args.case,
            motifs,
            expression: expression.map(Into::into),
            counts,
        })
    }

    pub fn obey(&mut self, monitor: Arc<Monitor>) {
        self.job.options.monitor = Some(monitor);
    }

    pub fn start(&self) -> Result<Run<'_>> {
        self.job.case(&self.job.program, &self.text, self.case)
    }

    pub fn words(&self) -> Phrasing<'_> {
        Phrasing { program: &self.job.program, text: &self.job.file.text }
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
    pub fn of(args: &'a WatchArgs) -> Saves<'a> {
        let fields = args.job.grids.field.iter().map(|(_, path)| Path::new(path));
        let paths = [&args.job.rules].into_iter().chain(&args.job.input).map(|path| &**path);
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
