//! `--save`: a grid, or a per-cell expression, as a file.

use std::path::{Path, PathBuf};

use super::console::{self, usage};
use super::drawing::{LookArgs, Medium, note_how_to_read, write_still};
use super::files::{self, Claims, Part};
use super::grids::{writable_format, write_grid};
use super::job::Job;
use super::replay::{self, Replay};
use super::target::Target;
use crate::diagnostic::Result;
use crate::input::FirstGrid;
use crate::input::formats::FileFormat;
use crate::library::Run;
use crate::output::files::{Lossless, Snapshot};
use crate::output::picture::{CellBox, Figure, Look, Motif, Survey, caption};
use crate::program::{NodeId, Op, Program, Type};

/// In a file's name, it stands for the time of the grid that the file holds.
const TIME: &str = "{time}";

#[derive(clap::Args)]
#[command(next_help_heading = "Results in files")]
pub(super) struct SaveArgs {
    /// Write the last grid, or a per-cell expression, in the format that the extension names; an .svg is a figure
    #[arg(long, value_name = "[EXPR=]FILE", value_parser = Target::parse)]
    pub save: Vec<Target>,
    /// Write the run, or a per-cell expression, as a .gif or as an .html page that plays it
    #[arg(long, value_name = "[EXPR=]FILE", value_parser = Target::parse)]
    pub record: Vec<Target>,
    /// Save a name that holds {time} at time 0 and every N steps; record every Nth frame
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    #[arg(allow_negative_numbers = true)]
    pub every: Option<i64>,
    /// Play a recording at so many frames a second [default: to take about 8 seconds]
    #[arg(long, value_name = "N", value_parser = frames_a_second, allow_negative_numbers = true)]
    pub fps: Option<f64>,
    #[command(flatten)]
    pub look: LookArgs,
    /// Draw a cell of a picture so many pixels wide [default: to suit the grid]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub scale: Option<u16>,
    /// Save a .png as data: a pixel a cell, whose grey is its integer
    #[arg(long, requires = "save")]
    pub grey: bool,
}

fn frames_a_second(text: &str) -> std::result::Result<f64, &'static str> {
    // Browsers slow down a GIF whose frames are any shorter.
    let fps = text.parse().ok().filter(|fps| (0.01..=50.0).contains(fps));
    fps.ok_or("write a number from 0.01 to 50; to play faster, keep fewer frames with `--every`")
}

impl SaveArgs {
    /// The format of a file that is saved as a picture to look at.
    fn medium_of(&self, path: &Path) -> Option<Medium> {
        Medium::of(path)
            .filter(|&medium| medium == Medium::Svg || medium == Medium::Png && !self.grey)
    }

    /// Claims the files whose names are known before the run.
    pub fn claim(&self, job: &mut Job) -> Result<()> {
        let program = job.rules.program();
        let mut probes = program.probes.iter();
        for Target { expression, path } in &self.save {
            let op = expression
                .as_ref()
                .and_then(|_| probes.next())
                .map(|&node| &program.graph[node].op);
            if !holds_time(path) {
                job.claims.result(path, "--save", self.part_saved(path, op, program))?;
            } else if self.every.is_some() {
                job.claims.result(&path_at(path, 0), "--save", None)?;
            } else if !path.parent().is_some_and(holds_time) {
                files::NewFile::try_out(&path_at(path, 0))?;
            }
        }
        self.record.iter().try_for_each(|to| job.claims.result(&to.path, "--record", None))
    }

    /// What a later run can go on from, if `op` or else the grid is saved. A picture keeps no
    /// values, and `kind=FILE` is for other programs, so it need not read back.
    fn part_saved(&self, path: &Path, op: Option<&Op>, program: &Program) -> Option<Part> {
        let has_values = FirstGrid::of(program).is_some_and(|grid| grid.field.is_some());
        match (self.medium_of(path), op) {
            (None, None) => Some(Part::Grid),
            (None, Some(&Op::Field(field))) => Some(Part::Field(field)),
            (Some(medium), None) if !has_values && !self.look.has_legend(medium) => {
                Some(Part::Grid)
            }
            _ => None,
        }
    }

    /// Refuses the flags that no result takes.
    pub fn must_be_used(&self) -> Result<()> {
        let saves = |test: &dyn Fn(&Path) -> bool| self.save.iter().any(|to| test(&to.path));
        let records = !self.record.is_empty();
        let (message, help) = if self.grey && !saves(&|path| Medium::of(path) == Some(Medium::Png))
        {
            ("`--grey` is for a .png, and none is saved", "drop it, or save a .png")
        } else if self.scale.is_some() && !records && !saves(&|path| self.medium_of(path).is_some())
        {
            (
                "`--scale` is for a picture, and none is drawn",
                "drop it; it goes with `--record`, an .svg, or a .png saved without `--grey`",
            )
        } else if self.fps.is_some() && !records {
            ("`--fps` is for a recording, and none is made", "drop it, or add `--record FILE.gif`")
        } else if self.every.is_some() && !records && !saves(&holds_time) {
            (
                "`--every` is for a recording or for a name that holds `{time}`, and there is neither",
                "put the time in the name, as in `--save 'grid-{time}.png'`",
            )
        } else {
            return Ok(());
        };
        Err(usage(message, help))
    }
}

fn holds_time(path: &Path) -> bool {
    path.to_string_lossy().contains(TIME)
}

fn path_at(path: &Path, time: i64) -> PathBuf {
    match holds_time(path) {
        true => path.to_string_lossy().replace(TIME, &time.to_string()).into(),
        false => path.into(),
    }
}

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
