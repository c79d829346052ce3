//! What all pictures share: their formats, `--legend` and `--range`, and the writing of a still.

use std::io::Write;
use std::path::Path;

use super::console::{self, usage};
use super::files;
use super::grids::remove_sidecar;
use super::job::Job;
use crate::diagnostic::{Result, printable};
use crate::input::formats::Sidecar;
use crate::output::picture::{CellBox, Figure, Look, MOST_CELLS_ACROSS, Shot, Survey, write_png};
use crate::program::Type;

/// The format of a picture.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Medium {
    Png,
    Svg,
    Gif,
    Html,
}

impl Medium {
    pub fn of(path: &Path) -> Option<Medium> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "png" => Some(Medium::Png),
            "svg" => Some(Medium::Svg),
            "gif" => Some(Medium::Gif),
            "html" | "htm" => Some(Medium::Html),
            _ => None,
        }
    }

    fn always_has_legend(self) -> bool {
        matches!(self, Medium::Svg | Medium::Html)
    }

    pub fn is_still(self) -> bool {
        matches!(self, Medium::Png | Medium::Svg)
    }
}

#[derive(clap::Args, Clone, Copy, Default)]
pub(super) struct LookArgs {
    /// Give a .png or a .gif borders, values, a legend and the time, as an .svg has
    #[arg(long)]
    legend: bool,
    /// The ends of the colour ramp; either may be left out [default: the least and the greatest]
    #[arg(long, value_name = "LOW..HIGH", value_parser = range, allow_hyphen_values = true)]
    range: Option<[Option<f64>; 2]>,
}

impl LookArgs {
    /// Refuses a flag that none of the pictures takes. Each has its format and the type that it shows.
    pub fn must_be_used(&self, pictures: &[(Medium, Type)]) -> Result<()> {
        if self.legend && pictures.iter().all(|(medium, _)| medium.always_has_legend()) {
            let help = "drop it; an .svg and an .html always have a legend";
            return Err(usage("`--legend` is for a .png or a .gif, and none is drawn", help));
        }
        if self.range.is_some()
            && !pictures.iter().any(|(_, ty)| matches!(ty, Type::Int | Type::Float))
        {
            let help = "drop it, or draw a number for each cell, as in `height=FILE.svg`";
            return Err(usage("`--range` is for a picture of numbers, and none is drawn", help));
        }
        Ok(())
    }

    pub fn has_legend(&self, medium: Medium) -> bool {
        self.legend || medium.always_has_legend()
    }

    /// `subject` is what the colours stand for.
    pub fn look(&self, medium: Medium, subject: &str, scale: Option<u16>, title: String) -> Look {
        let has_legend = self.has_legend(medium);
        let is_data = medium == Medium::Png && !has_legend;
        Look {
            title,
            subject: subject.into(),
            has_legend,
            scale,
            range: self.range.unwrap_or_default(),
            most_across: if is_data { usize::MAX } else { MOST_CELLS_ACROSS },
        }
    }
}

fn range(text: &str) -> std::result::Result<[Option<f64>; 2], &'static str> {
    const HELP: &str = "write two numbers with `..` between them, such as 0..10 or -0.5..0.5";
    let end = |text: &str| match text.trim() {
        "" => Ok(None),
        text => text
            .parse::<f64>()
            .ok()
            .filter(|end| end.is_finite())
            .map(|end| Some(end + 0.0))
            .ok_or(HELP),
    };
    let (low, high) = text.split_once("..").filter(|ends| !ends.1.starts_with('.')).ok_or(HELP)?;
    match [end(low)?, end(high)?] {
        [None, None] => Err(HELP),
        [Some(low), Some(high)] if low >= high => Err("the first number must be the lower"),
        ends => Ok(ends),
    }
}

/// The name of the rule file, and of the example if one is run.
pub(super) fn title(job: &Job, example: Option<usize>) -> String {
    let file = Path::new(&job.file.name).file_stem().unwrap_or_default().to_string_lossy();
    match example.and_then(|nth| job.rules.program().examples.get(nth - 1)) {
        Some(example) if !example.name.is_empty() => format!("{file}: {}", example.name),
        _ => file.into(),
    }
}

/// Writes a .png or an .svg of cells that belong to no one time, such as a mean.
pub(super) fn write_picture(
    path: &Path,
    cells: &CellBox,
    subject: &str,
    args: &LookArgs,
    job: &Job,
) -> Result<()> {
    let look = args.look(Medium::of(path).unwrap_or(Medium::Png), subject, None, title(job, None));
    let figure = Survey::of(job.rules.program(), cells, &look).figure();
    write_still(path, &figure, cells, String::new(), job)?;
    note_how_to_read(path, &figure, None);
    Ok(())
}

pub(super) fn write_still(
    path: &Path,
    figure: &Figure,
    cells: &CellBox,
    caption: String,
    job: &Job,
) -> Result<()> {
    figure.must_fit(&path.display().to_string(), job.max_bytes())?;
    let frame = figure.frame(&Shot::of(cells, caption));
    if Medium::of(path) == Some(Medium::Svg) {
        return files::write(path, |out| out.write_all(figure.svg(&frame).as_bytes()));
    }
    files::write(path, |out| write_png(figure, &frame, cells, out))?;
    remove_sidecar(path, Sidecar::Auxiliary)
}

/// Says what a picture leaves out, and what it does not say itself.
pub(super) fn note_how_to_read(path: &Path, figure: &Figure, frames: Option<String>) {
    let thinned =
        (figure.stride() > 1).then(|| format!("pixels are {} cells apart", figure.stride()));
    for note in [frames, thinned, figure.in_words()].into_iter().flatten() {
        console::note(&printable(&format!("in {}, {note}", path.display())));
    }
}
