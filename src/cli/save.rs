//! `--save`: a grid, or a per-cell expression, as a file.

use std::path::{Path, PathBuf};

use super::console::{self, usage};
use super::drawing::{Medium, note_how_to_read, write_still};
use super::files::{self, Claims};
use super::grids::{writable_format, write_grid};
use super::job::Job;
use super::replay::{self, Replay};
use super::save_args::{SaveArgs, holds_time, path_at};
use super::target::Target;
use crate::diagnostic::Result;
use crate::input::formats::FileFormat;
use crate::library::Run;
use crate::output::files::{Lossless, Snapshot};
use crate::output::picture::{CellBox, Figure, Look, Motif, Survey, caption};
use crate::program::{NodeId, Type};

pub(super) struct Save {
    path: PathBuf,
    contents: Contents,
    /// The steps from one file to the next, if there are many.
    every: Option<i64>,
}

enum Contents {
    Grid(FileFormat, Lossless),
    Expression(FileFormat, Snapshot),
    /// A bare one of the grid itself is to read back, as its kinds do from a pattern file.
    Picture {
        motif: Motif,
        look: Look,
        as_kinds: Option<Lossless>,
    },
}

impl Save {
    /// Takes one of `probes` if the target has an expression, and refuses now what could not be
    /// saved later.
    pub fn prepare(
        target: &Target,
        args: &SaveArgs,
        title: &str,
        probes: &mut impl Iterator<Item = NodeId>,
        job: &Job,
    ) -> Result<Save> {
        let (program, readouts, path) = (job.rules.program(), job.rules.readouts(), &target.path);
        let node = target.expression.as_ref().and_then(|_| probes.next());
        let contents = if let Some(medium) = args.medium_of(path) {
            let motif = Motif::new(program, readouts, node)?;
            let subject = target.expression.as_deref().unwrap_or(motif.name(program));
            let look = args.look.look(medium, subject, args.scale, title.into());
            let is_grid = node.is_none() && motif.ty == Type::Kind && !look.has_legend;
            let as_kinds = is_grid.then(|| Lossless::new(program, readouts, FileFormat::Rle));
            Contents::Picture { motif, look, as_kinds }
        } else if Medium::of(path).is_some_and(|medium| !medium.is_still()) {
            let message =
                format!("`--save` writes one grid, and {} is for a whole run", path.display());
            return Err(usage(message, "write `--record` in its place, or save an .svg or a .png"));
        } else {
            files::needed_format_of(path).map_err(|error| {
                let help =
                    format!("{}, and a figure in .svg", error.help.as_deref().unwrap_or_default());
                error.help(help)
            })?;
            let format = writable_format(path, job)?;
            let grid = Lossless::new(program, readouts, format);
            // A grid with no kinds is just its values.
            match node.or(grid.values().filter(|_| program.kinds[0].name.is_empty())) {
                Some(node) => Contents::Expression(format, Snapshot::new(program, node, format)?),
                None => Contents::Grid(format, grid),
            }
        };
        Ok(Save { path: path.clone(), contents, every: args.every.filter(|_| holds_time(path)) })
    }

    /// Its format and the type that it shows, if it is a picture.
    pub fn picture(&self) -> Option<(Medium, Type)> {
        match self.contents {
            Contents::Picture { motif, .. } => Some((Medium::of(&self.path)?, motif.ty)),
            _ => None,
        }
    }

    pub fn needs_a_replay(&self) -> bool {
        self.every.is_some()
    }

    /// Claims the files that [`SaveArgs::claim`] could not, once the run is known to `end`.
    pub fn claim_the_rest(&self, end: i64, claims: &mut Claims) -> Result<()> {
        let times = match self.every {
            Some(gap) => replay::every(gap, end)?.split_off(1),
            None => holds_time(&self.path).then_some(end).into_iter().collect(),
        };
        times
            .into_iter()
            .try_for_each(|time| claims.result(&path_at(&self.path, time), "--save", None))
    }

    /// `start` is there if this [needs a replay](Save::needs_a_replay).
    pub fn write(&self, start: Option<&Run>, end: &Run, job: &Job) -> Result<()> {
        let Some((gap, start)) = self.every.zip(start) else {
            let figure = self.write_one(end, None, job)?;
            self.note(&path_at(&self.path, end.now()), figure.as_ref(), job);
            return Ok(());
        };
        let times = replay::every(gap, end.now())?;
        let figure = match &self.contents {
            Contents::Picture { motif, look, .. } => {
                Some(replay::survey(start, &times, *motif, look)?.figure())
            }
            _ => None,
        };
        let mut replay = Replay::of(start);
        for time in times {
            self.write_one(replay.at(time)?, figure.as_ref(), job)?;
        }
        self.note(&self.path, figure.as_ref(), job);
        Ok(())
    }

    /// Gives the figure of a picture that has no `shared` one.
    fn write_one(&self, run: &Run, shared: Option<&Figure>, job: &Job) -> Result<Option<Figure>> {
        let (path, run) = (path_at(&self.path, run.now()), run.inner());
        let name = path.display().to_string();
        let take = |grid: &Lossless| grid.take(&name, run, job.grids.files(), job.grids.margin);
        match &self.contents {
            Contents::Grid(format, grid) => write_grid(&path, *format, take(grid)?, job)?,
            Contents::Expression(format, snapshot) => {
                let grid = snapshot.take(run, job.grids.iter(), job.grids.margin)?;
                write_grid(&path, *format, grid, job)?;
            }
            Contents::Picture { motif, look, as_kinds, .. } => {
                let mut cells = CellBox::of_run(run, *motif)?;
                if let Some(grid) = as_kinds {
                    cells.must_tell_kinds_apart(&name, run.program())?;
                    cells.has_hidden_values = grid.values().is_some() && take(grid).is_err();
                }
                let own =
                    shared.is_none().then(|| Survey::of(run.program(), &cells, look).figure());
                if let Some(figure) = shared.or(own.as_ref()) {
                    write_still(&path, figure, &cells, caption(run), job)?;
                }
                return Ok(own);
            }
        }
        Ok(None)
    }

    /// Says how to read the file.
    fn note(&self, path: &Path, figure: Option<&Figure>, job: &Job) {
        figure.inspect(|figure| note_how_to_read(path, figure, None));
        if let Contents::Expression(_, snapshot) = &self.contents
            && let Some(legend) = snapshot.legend(job.rules.program())
        {
            console::note(&format!("in {}, {legend}", path.display()));
        }
    }
}
