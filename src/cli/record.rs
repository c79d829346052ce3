//! `--record`: a run as an animation.
//!
//! A run can be repeated exactly, so it is filmed in a replay. By then its length is known, and the
//! frames can be spaced evenly and written one at a time.

use std::path::PathBuf;

use super::console::{self, usage};
use super::files::NewFile;
use super::job::Job;
use super::target::Target;
use crate::diagnostic::Result;
use crate::grid::{Pos, box_around, plus};
use crate::library::{Rules, Run};
use crate::output::Unprinted;
use crate::output::picture::{Canvas, CellBox, Film, Motif, Palette};
use crate::program::{NodeId, Type};

const MOST_FRAMES: i64 = 300;
const MOST_CELLS_ACROSS: usize = 2048;
/// In hundredths of a second: what the whole should take, and the pause before it starts again.
const PLEASANT_LENGTH: i64 = 800;
const LAST_DELAY: u16 = 150;

pub(super) struct Recording {
    path: PathBuf,
    motif: Motif,
    scale: Option<u16>,
}

impl Recording {
    /// Takes one of `probes` if the target has an expression.
    pub fn prepare(
        target: &Target,
        scale: Option<u16>,
        probes: &mut impl Iterator<Item = NodeId>,
        rules: &Rules,
    ) -> Result<Recording> {
        let path = target.path.clone();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gif")) {
            let message = format!("`--record` writes a GIF, and {} is not one", path.display());
            return Err(usage(message, "end the name in .gif; for the last grid, use `--save`"));
        }
        let node = target.expression.as_ref().and_then(|_| probes.next());
        let motif = Motif::new(rules.program(), rules.readouts(), node)?;
        Ok(Recording { path, motif, scale })
    }

    /// Films a run from its `start` up to the time at which it is known to `end`.
    pub fn write(&self, start: &Run, end: i64, job: &Job) -> Result<()> {
        let gap = (end - 1).max(0) / (MOST_FRAMES - 1) + 1;
        let times: Vec<i64> = (0..end).step_by(gap as usize).chain([end]).collect();
        let (canvas, palette) = self.survey(start, &times)?;
        let name = self.path.display().to_string();
        canvas.must_fit(&name, 2, job.max_bytes())?;

        let mut file = NewFile::create(&self.path)?;
        let failure = |error| super::files::cannot_write(&self.path, &error);
        let mut film = Film::new(&canvas, &palette, &mut file.writer).map_err(failure)?;
        let delay = (PLEASANT_LENGTH / times.len() as i64).clamp(4, 40) as u16;
        self.replay(start, &times, |time, cells| {
            let frame = film.frame(&cells, if time == end { LAST_DELAY } else { delay })?;
            film.add(&frame).map_err(failure)
        })?;
        film.finish().map_err(failure)?;
        file.commit()?;

        let notes = [
            (gap > 1).then(|| format!("frames are {gap} steps apart")),
            (canvas.stride > 1).then(|| format!("pixels are {} cells apart", canvas.stride)),
            palette.in_words(),
        ];
        notes.iter().flatten().for_each(|note| console::note(&format!("in {name}, {note}")));
        Ok(())
    }

    /// The box and the values that the frames cover, all together.
    fn survey(&self, start: &Run, times: &[i64]) -> Result<(Canvas, Palette)> {
        let may_vary = self.motif.ty != Type::Kind || start.world().is_endless();
        let mut palette = Palette::new(start.program(), self.motif.ty);
        let mut corners: Vec<Pos> = Vec::new();
        self.replay(start, if may_vary { times } else { &times[..1] }, |_, cells| {
            cells.widen(&mut palette);
            if !cells.size.contains(&0) {
                corners
                    .extend([cells.corner, plus(cells.corner, cells.size.map(|n| n as i64 - 1))]);
            }
            Ok(())
        })?;
        let (low, high) = box_around(corners).unwrap_or_default();
        let size = std::array::from_fn(|axis| (high[axis] - low[axis] + 1) as usize);
        Ok((Canvas::new(low, size, self.scale).thinned_to(MOST_CELLS_ACROSS), palette))
    }

    fn replay(
        &self,
        start: &Run,
        times: &[i64],
        mut visit: impl FnMut(i64, CellBox) -> Result<()>,
    ) -> Result<()> {
        let mut run = start.clone();
        for &time in times {
            run.run_into(time, &mut Unprinted)?;
            let cells = CellBox::of_run(run.inner(), self.motif)?;
            run.world().spend(cells.size.iter().product::<usize>().max(1 << 16))?;
            visit(time, cells)?;
        }
        Ok(())
    }
}
