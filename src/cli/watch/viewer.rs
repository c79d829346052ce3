//! The viewer's loop: hear keys, make steps, draw.

use std::time::{Duration, Instant};

use super::camera::{Camera, Room};
use super::line::Colors;
use super::script::{Saves, Script};
use super::terminal::Terminal;
use crate::cli::console::{CommandResult, Failure};
use crate::grid::Pos;
use crate::library::{LastChange, Timeline};
use crate::output::picture::Palette;
use crate::why::PassTime;

const FRAMES_A_SECOND: u32 = 32;
/// The longest that steps are made without drawing, and that the files go unchecked.
const BLINK: Duration = Duration::from_millis(100);
const LONGEST_SEARCH: Duration = Duration::from_secs(5);

/// What outlasts a reload.
#[derive(Default)]
pub(super) struct View {
    pub camera: Camera,
    pub is_playing: bool,
    /// Steps a second, a power of two.
    pub speed: u32,
    /// The name of the motif.
    pub showing: Option<String>,
    /// One line, and several, that stay until the next key.
    pub notice: String,
    pub panel: String,
    /// The file on disk could not be loaded.
    pub is_outdated: bool,
}

pub(super) enum Leave {
    Quit,
    Reload,
    /// An expression has been typed, which has to be checked with the file.
    Show(String),
}

pub(super) struct Viewer<'v, 'p> {
    pub script: &'p Script,
    pub timeline: Timeline<'p>,
    pub view: &'v mut View,
    pub motif: usize,
    pub palette: Palette,
    pub room: Room,
    pub typed: Option<(Asked, String)>,
    /// For this cursor at this moment.
    last_change: Option<(Pos, PassTime, LastChange)>,
    next_beat: Instant,
}

impl<'v, 'p> Viewer<'v, 'p> {
    pub fn new(script: &'p Script, timeline: Timeline<'p>, view: &'v mut View) -> Self {
        let motif = script.motifs.iter().position(|(name, _)| Some(name) == view.showing.as_ref());
        let motif = motif.unwrap_or(0);
        let palette = Palette::new(script.job.rules.program(), script.motifs[motif].1.ty);
        let (room, next_beat) = (Room::default(), Instant::now() + 5 * BLINK);
        Viewer {
            script,
            timeline,
            view,
            motif,
            palette,
            room,
            typed: None,
            last_change: None,
            next_beat,
        }
    }

    pub fn show_motif(&mut self, number: usize) {
        self.motif = number % self.script.motifs.len();
        let (name, motif) = &self.script.motifs[self.motif];
        self.palette = Palette::new(self.script.job.rules.program(), motif.ty);
        self.view.showing = Some(name.clone());
        if self.script.motifs.len() == 1 {
            self.view.notice = "the file has nothing else to show; e takes an expression".into();
        }
    }

    pub fn wait_a_beat(&mut self) {
        self.next_beat =
            Instant::now() + Duration::from_secs(1) / self.view.speed.min(FRAMES_A_SECOND);
    }

    pub fn run(&mut self, terminal: &mut Terminal, saves: &mut Saves) -> CommandResult<Leave> {
        let (mut is_stale, mut files_checked) = (true, Instant::now());
        while !terminal.is_interrupted() {
            is_stale |= self.advance()?;
            if is_stale || terminal.is_blank() {
                let screen = self.screen(terminal.size, terminal.colors != Colors::None);
                terminal.draw(screen).map_err(|error| Failure::of_writing(&error))?;
            }
            is_stale = self.look_into_cursor(terminal);
            let patience = match self.view.is_playing {
                _ if is_stale || self.timeline.is_on_its_way() => Duration::ZERO,
                true => self.next_beat.saturating_duration_since(Instant::now()).min(BLINK),
                false => BLINK,
            };
            if let Some(key) = terminal.key(patience) {
                if let Some(leave) = self.press(key)? {
                    return Ok(leave);
                }
                is_stale = true;
            }
            if files_checked.elapsed() >= BLINK {
                files_checked = Instant::now();
                if saves.has_new() {
                    return Ok(Leave::Reload);
                }
            }
        }
        Ok(Leave::Quit)
    }

    /// Makes the steps that are due, and says whether any were.
    fn advance(&mut self) -> CommandResult<bool> {
        let is_due = self.view.is_playing && Instant::now() >= self.next_beat;
        if is_due && !self.timeline.is_on_its_way() {
            let steps = (self.view.speed / FRAMES_A_SECOND).max(1);
            self.timeline.head_for(self.timeline.time() + i64::from(steps));
            self.wait_a_beat();
        }
        let has_work = is_due || self.timeline.is_on_its_way();
        self.timeline.work(BLINK)?;
        self.view.is_playing &= !self.timeline.is_at_end();
        Ok(has_work)
    }

    pub fn known_change(&self) -> Option<&LastChange> {
        let (cell, moment, change) = self.last_change.as_ref()?;
        (self.view.camera.cursor == Some(*cell) && self.timeline.moment() == *moment)
            .then_some(change)
    }

    /// In idle time, finds the last change of the cursor's cell. Says whether that is news.
    fn look_into_cursor(&mut self, terminal: &mut Terminal) -> bool {
        let is_idle = !self.view.is_playing && !self.timeline.is_on_its_way();
        let Some(cell) =
            self.view.camera.cursor.filter(|_| is_idle && self.known_change().is_none())
        else {
            return false;
        };
        let started = Instant::now();
        let may_go_on = || !terminal.has_event() && started.elapsed() < LONGEST_SEARCH;
        let change = self.timeline.last_change(cell, self.script.words(), may_go_on);
        if terminal.has_event() {
            return false;
        }
        self.last_change =
            Some((cell, self.timeline.moment(), change.unwrap_or(LastChange::Unknown)));
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asked {
    Destination,
    Expression,
}

impl Asked {
    pub fn prompt(self) -> &'static str {
        match self {
            Asked::Destination => "go to a time, or to ROW,COL: ",
            Asked::Expression => "show the expression: ",
        }
    }
}
