//! The flags that ask a run for grid files and pictures, and the names that those get.

use std::path::{Path, PathBuf};

use super::console::usage;
use super::drawing::{LookArgs, Medium};
use super::files::{self, Part};
use super::job::Job;
use super::target::Target;
use crate::diagnostic::Result;
use crate::input::FirstGrid;
use crate::program::{Op, Program};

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
    pub fn medium_of(&self, path: &Path) -> Option<Medium> {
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

pub(super) fn holds_time(path: &Path) -> bool {
    path.to_string_lossy().contains(TIME)
}

pub(super) fn path_at(path: &Path, time: i64) -> PathBuf {
    match holds_time(path) {
        true => path.to_string_lossy().replace(TIME, &time.to_string()).into(),
        false => path.into(),
    }
}
