//! One case of a run as pictures, at any time and in any order.

use self_cell::self_cell;
use serde_json::{Value, json};

use super::Reply;
use super::job::{Compiled, Job, is_leaping};
use super::problem::Problems;
use crate::diagnostic::Result;
use crate::library::Timeline;
use crate::output::Unprinted;
use crate::output::picture::{CellBox, Figure, Frame, Look, Motif, Shot, Survey, Wave, caption};
use crate::program::INF;

/// A pane has about so many pixels, and more cells would only make playing slow.
const MOST_CELLS_ACROSS_A_PANE: usize = 512;
const LARGEST_CELL: u16 = 64;
/// The box and the colours of a larger grid are surveyed once a lot, and not at each checkpoint.
const MOST_CELLS_SURVEYED_OFTEN: usize = 50_000;

self_cell! {
    pub(super) struct View {
        owner: Compiled,
        #[not_covariant]
        dependent: Reel,
    }
}

struct Reel<'r> {
    timeline: Timeline<'r>,
    motif: Motif,
    /// It takes the timeline's place. Its times are the costs, in order.
    wave: Option<Wave>,
    /// Of all times that have been seen, so that the box and the colours hold still.
    survey: Survey,
    /// The latest time that is known to be reached, and whether there is none after it.
    end: i64,
    is_over: bool,
}

impl View {
    pub fn open(job: Job) -> std::result::Result<View, Problems> {
        View::try_new(job.compiled(true)?, |compiled| {
            Reel::new(compiled).map_err(|error| compiled.problems(&error))
        })
    }

    pub fn described(&self) -> Value {
        self.with_dependent(|compiled, reel| {
            let (program, readouts) = (compiled.rules.program(), compiled.rules.readouts());
            let own = compiled.motif(None).map_or("", |motif| motif.name(program));
            let own = if own.is_empty() { "kind" } else { own };
            let others = Motif::all(program, readouts).into_iter().map(|named| named.0);
            let subjects = [own.into()].into_iter().chain(others.filter(|name| name != own));
            json!({ "subjects": subjects.collect::<Value>(), "choices": reel.timeline.shown().choices() })
        })
    }

    /// Looks about so many steps further for the end.
    pub fn scout(&mut self, steps: i64) -> Reply {
        self.with_reel(|reel| reel.scout(steps).map(|()| reel.with_extent(json!({}))))
    }

    /// With the largest cells at which it fits a pane of this width and height.
    pub fn picture(&mut self, time: i64, room: [usize; 2]) -> Reply {
        self.with_reel(|reel| {
            let (time, figure, frame) = reel.draw(time, |mut survey| {
                survey.look.most_across = MOST_CELLS_ACROSS_A_PANE;
                let mut at = |scale| {
                    survey.look.scale = Some(scale);
                    survey.figure()
                };
                // Where the legend alone overflows, the page shrinks the whole and not just the cells.
                let least = at(1).size();
                let room = [room[0].max(least[0] * 9 / 5), room[1].max(least[1])];
                let scales: Vec<u16> = (1..=LARGEST_CELL).collect();
                let fitting = scales.partition_point(|&scale| {
                    let [width, height] = at(scale).size();
                    width <= room[0] && height <= room[1]
                });
                at(scales[fitting.saturating_sub(1)])
            })?;
            let mut picture = picture(&figure, &frame);
            picture["time"] = time.into();
            Ok(reel.with_extent(picture))
        })
    }

    /// The figure that the command would save, in a form that `write` gives it.
    pub fn poster(
        &mut self,
        time: i64,
        title: String,
        write: fn(&Figure, &Frame) -> Value,
    ) -> Reply {
        self.with_reel(|reel| {
            let (_, figure, frame) = reel.draw(time, |mut survey| {
                survey.look.title = title;
                survey.figure()
            })?;
            Ok(write(&figure, &frame))
        })
    }

    fn with_reel(&mut self, work: impl FnOnce(&mut Reel) -> Result<Value>) -> Reply {
        self.with_dependent_mut(|compiled, reel| {
            work(reel).map_err(|error| compiled.problems(&error))
        })
    }
}

pub(super) fn picture(figure: &Figure, frame: &Frame) -> Value {
    [("figure", figure.json()), ("frame", frame.json())].into_iter().collect()
}

impl<'r> Reel<'r> {
    fn new(compiled: &'r Compiled) -> Result<Self> {
        let (program, start) = (compiled.rules.program(), compiled.start(&compiled.rules)?);
        let asked = program.probes.first().copied();
        let motif = compiled.motif(asked)?;
        let look = Look { subject: compiled.subject(motif).into(), ..Look::default() };
        let mut wave = None;
        if Wave::motif(program, asked).is_some() {
            let mut run = start.clone();
            // The output tells of an error, and the grid is shown as the error has left it.
            let _ = run.run_into(INF, &mut Unprinted);
            wave = Wave::of(run.inner(), asked)?;
        }
        let survey = match &wave {
            Some(wave) => wave.survey(program, &look),
            None => Survey::of(program, &CellBox::of_run(start.inner(), motif)?, &look),
        };
        let timeline = Timeline::new(start, compiled.options.max_bytes());
        let end = wave.as_ref().map_or(0, |wave| wave.len() as i64 - 1);
        let is_over = wave.is_some() || timeline.is_at_end();
        Ok(Reel { timeline, motif, wave, survey, end, is_over })
    }

    fn with_extent(&self, mut reply: Value) -> Value {
        (reply["end"], reply["isOver"]) = (self.end.into(), self.is_over.into());
        reply
    }

    /// Makes about so many steps towards the timeline's goal, and says how many.
    fn advance(&mut self, steps: i64) -> Result<i64> {
        let from = self.timeline.time();
        match is_leaping(self.timeline.shown()) {
            true => self.timeline.leap()?,
            false => self.timeline.advance(steps)?,
        }
        let time = self.timeline.time();
        if self.timeline.is_at_end() {
            (self.end, self.is_over) = (time, true);
        }
        self.end = self.end.max(time);
        Ok(time - from)
    }

    fn scout(&mut self, mut steps: i64) -> Result<()> {
        if self.is_over {
            return Ok(());
        }
        self.timeline.head_for(INF);
        while steps > 0 && !self.is_over {
            steps -= self.advance(steps)?.max(1);
            let cells = self.timeline.shown().world().grid.layout.cells();
            // A value that fails at some time is reported when that time is shown.
            if (cells <= MOST_CELLS_SURVEYED_OFTEN || steps <= 0 || self.is_over)
                && let Ok(cells) = CellBox::of_run(self.timeline.shown().inner(), self.motif)
            {
                self.survey.add(&cells);
            }
        }
        Ok(())
    }

    /// A time past the end is the end, which is also given.
    fn draw(
        &mut self,
        time: i64,
        lay_out: impl FnOnce(Survey) -> Figure,
    ) -> Result<(i64, Figure, Frame)> {
        if let Some(wave) = &self.wave {
            let (time, figure) = (time.clamp(0, self.end), lay_out(self.survey.clone()));
            let frame = figure.frame(&wave.shot(time as usize));
            return Ok((time, figure, frame));
        }
        self.timeline.head_for(time);
        while self.timeline.is_on_its_way() {
            self.advance(INF)?;
        }
        let run = self.timeline.shown().inner();
        let cells = CellBox::of_run(run, self.motif)?;
        self.survey.add(&cells);
        let figure = lay_out(self.survey.clone());
        let frame = figure.frame(&Shot::of(&cells, caption(run)));
        Ok((run.time(), figure, frame))
    }
}
