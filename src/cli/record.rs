//! `--record`: a run, or the wave of a distance, as a GIF or as a page that plays it.

use std::path::PathBuf;

use super::console::usage;
use super::drawing::{Medium, note_how_to_read};
use super::files::{self, NewFile};
use super::job::Job;
use super::replay::{self, Replay};
use super::save_args::SaveArgs;
use super::target::Target;
use crate::diagnostic::codes::run::TOO_LARGE;
use crate::diagnostic::{Diagnostic, Result};
use crate::library::Run;
use crate::output::picture::{CellBox, Figure, Film, Look, Motif, Page, Shot, Wave, caption};
use crate::program::{NodeId, Type};

/// Unless `--every` says otherwise.
const MOST_FRAMES: i64 = 300;
/// In seconds: what the whole should take, and the pause before a GIF starts again.
const PLEASANT_LENGTH: f64 = 8.0;
const LAST_DELAY: f64 = 1.5;
/// A page holds every value of every cell that it shows, so it shows fewer than a GIF.
const MOST_CELLS_ACROSS_A_PAGE: usize = 1024;
/// Of a page's frames, unpacked. A page that would have more gets fewer frames, and then fewer cells.
const MOST_BYTES_A_PAGE: u64 = 40 << 20;
const FEWEST_FRAMES: usize = 40;
/// The fields of a cell that a page tells.
const MOST_READINGS: usize = 16;

pub(super) struct Recording {
    path: PathBuf,
    medium: Medium,
    /// The expression that was asked for.
    asked: Option<NodeId>,
    motif: Motif,
    look: Look,
    every: Option<i64>,
    fps: Option<f64>,
}

/// What is recorded. Its frames are numbered by their times, or by the order of their costs.
struct Reel<'a, 'r> {
    /// For a wave, this is the run at its end.
    start: &'a Run<'r>,
    motif: Motif,
    wave: Option<Wave>,
}

impl Reel<'_, '_> {
    /// Visits these frames, for as long as `visit` gives true.
    fn play(
        &self,
        frames: &[i64],
        mut visit: impl FnMut(&Shot, &Run) -> Result<bool>,
    ) -> Result<()> {
        let mut replay = Replay::of(self.start);
        for &nth in frames {
            let run = replay.at(nth)?;
            let goes_on = match &self.wave {
                Some(wave) => visit(&wave.shot(nth as usize), run)?,
                None => {
                    let cells = CellBox::of_run(run.inner(), self.motif)?;
                    visit(&Shot::of(&cells, caption(run.inner())), run)?
                }
            };
            if !goes_on {
                break;
            }
        }
        Ok(())
    }
}

impl Recording {
    /// Takes one of `probes` if the target has an expression.
    pub fn prepare(
        target: &Target,
        args: &SaveArgs,
        title: &str,
        probes: &mut impl Iterator<Item = NodeId>,
        job: &Job,
    ) -> Result<Recording> {
        let (path, program) = (target.path.clone(), job.rules.program());
        let Some(medium) = Medium::of(&path).filter(|medium| !medium.is_still()) else {
            let message =
                format!("`--record` writes a GIF or a page, and {} is neither", path.display());
            return Err(usage(
                message,
                "end the name in .gif or .html; for the last grid, use `--save`",
            ));
        };
        let asked = target.expression.as_ref().and_then(|_| probes.next());
        let motif = match Wave::motif(program, asked) {
            Some(motif) => motif,
            None => Motif::new(program, job.rules.readouts(), asked)?,
        };
        let expression = target.expression.as_deref().filter(|_| asked == Some(motif.node));
        let subject = expression.unwrap_or(motif.name(program));
        let mut look = args.look.look(medium, subject, args.scale, title.into());
        if medium == Medium::Html {
            look.most_across = MOST_CELLS_ACROSS_A_PAGE;
        }
        Ok(Recording { path, medium, asked, motif, look, every: args.every, fps: args.fps })
    }

    /// Its format, and the type that it shows.
    pub fn picture(&self) -> (Medium, Type) {
        (self.medium, self.motif.ty)
    }

    /// Films a run from its `start` up to where it is known to `end`.
    pub fn write(&self, start: &Run, end: &Run, job: &Job) -> Result<()> {
        let wave = Wave::of(end.inner(), self.asked)?;
        let (start, last, unit) = match &wave {
            Some(wave) => (end, wave.len() as i64 - 1, "costs"),
            None => (start, end.now(), "steps"),
        };
        let reel = Reel { start, motif: self.motif, wave };
        let mut gap = self.every.unwrap_or((last - 1).max(0) / (MOST_FRAMES - 1) + 1);
        let frames = |gap: i64| -> Result<Vec<i64>> {
            let mut frames = replay::every(gap, last)?;
            frames.extend((last % gap > 0).then_some(last));
            Ok(frames)
        };
        let mut survey = match &reel.wave {
            Some(wave) => wave.survey(start.program(), &self.look),
            None => replay::survey(start, &frames(gap)?, self.motif, &self.look)?,
        };
        let figure = loop {
            let (figure, frames) = (survey.figure(), frames(gap)?);
            figure.must_fit(&self.path.display().to_string(), job.max_bytes())?;
            if self.medium == Medium::Gif {
                self.write_film(&reel, &frames, &figure)?;
                break figure;
            }
            let Some(mut excess) = self.write_page(&reel, &frames, &figure, job)? else {
                break figure;
            };
            // Half of the frames are among those that were surveyed.
            let (mut count, is_fixed) = (frames.len(), self.every.is_some());
            while excess > 1.0 && count >= 2 * FEWEST_FRAMES && !is_fixed {
                (gap, count, excess) = (2 * gap, count / 2, excess / 2.0);
            }
            if count == frames.len() || excess > 1.0 {
                let stride = (figure.stride() as f64 * excess.sqrt()).ceil() as usize;
                survey.least_stride = stride.max(figure.stride() + 1);
                if survey.figure().cell_count() == figure.cell_count() {
                    let message =
                        format!("{} would be too large for a browser", self.path.display());
                    return Err(Diagnostic::new(TOO_LARGE, message)
                        .help("keep fewer frames with `--every`, or record a .gif"));
                }
            }
        };
        let apart =
            (gap > 1 && self.every.is_none()).then(|| format!("frames are {gap} {unit} apart"));
        note_how_to_read(&self.path, &figure, apart);
        Ok(())
    }

    fn frames_a_second(&self, frames: &[i64]) -> f64 {
        self.fps.unwrap_or((frames.len() as f64 / PLEASANT_LENGTH).clamp(2.5, 25.0))
    }

    fn write_film(&self, reel: &Reel, frames: &[i64], figure: &Figure) -> Result<()> {
        let mut file = NewFile::create(&self.path)?;
        let failure = |error| files::cannot_write(&self.path, &error);
        let mut film = Film::new(figure, &mut file.writer).map_err(failure)?;
        // A GIF counts in hundredths of a second, and what is rounded off is made up for later.
        let starts_at = |nth: usize| (100.0 * nth as f64 / self.frames_a_second(frames)).round();
        let mut nth = 0;
        reel.play(frames, |shot, _| {
            nth += 1;
            let least = if nth == frames.len() { 100.0 * LAST_DELAY } else { 0.0 };
            let delay = (starts_at(nth) - starts_at(nth - 1)).max(least);
            let frame = film.frame(&figure.frame(shot), delay as u16)?;
            film.add(&frame).map(|()| true).map_err(failure)
        })?;
        film.finish().map_err(failure)?;
        file.commit()
    }

    /// Or else gives about how many times too large the page would be.
    fn write_page(
        &self,
        reel: &Reel,
        frames: &[i64],
        figure: &Figure,
        job: &Job,
    ) -> Result<Option<f64>> {
        let program = job.rules.program();
        let mut readings = Motif::stored(program, job.rules.readouts());
        readings.retain(|(_, motif)| motif.ty != Type::Kind || !program.kinds[0].name.is_empty());
        readings.truncate(MOST_READINGS);
        if readings.iter().all(|(_, motif)| *motif != self.motif) && self.motif.ty != Type::Kind {
            readings.insert(0, (self.look.subject.clone(), self.motif));
        }
        let (mut page, mut count, mut first) = (Page::new(figure), 0, 0);
        reel.play(frames, |shot, run| {
            let read = |(_, motif): &(String, Motif)| CellBox::of_run(run.inner(), *motif);
            let may_differ = count == 0 || reel.wave.is_none();
            let cells = may_differ.then(|| readings.iter().map(read).collect()).transpose()?;
            let added = page.add(figure.frame(shot), cells);
            added.map_err(|error| files::cannot_write(&self.path, &error))?;
            count += 1;
            first = if count == 1 { page.bytes() } else { first };
            Ok(page.bytes() <= MOST_BYTES_A_PAGE)
        })?;
        if page.bytes() > MOST_BYTES_A_PAGE {
            let each = (page.bytes() - first) as f64 / f64::from(count - 1).max(1.0);
            return Ok(Some(
                (first as f64 + each * frames.len() as f64) * 1.1 / MOST_BYTES_A_PAGE as f64,
            ));
        }
        let readings: Vec<_> = readings.iter().map(|(name, motif)| (&**name, motif.ty)).collect();
        files::write(&self.path, |out| {
            page.write(&readings, program, self.frames_a_second(frames), out)
        })?;
        Ok(None)
    }
}
