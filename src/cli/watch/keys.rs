//! What each key does.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::viewer::{Asked, Leave, Viewer};
use crate::cli::why::Position;
use crate::diagnostic::Result;

pub(super) const HINT: &str =
    "space play  n/b step  +/- speed  arrows cell  z/x zoom  f field  ? help  q quit";

pub(super) const HELP: &str = "\
space          play or pause
n b  . ,       a step forward, or back
] [            a phase forward, or back
+ -            faster, slower
Home End       the first time, the last
g              go to a time (40) or to a cell (2,4)
arrows, hjkl   move the cursor; Esc hides it
Shift-arrows   pan; so do HJKL
z x 0          zoom in, zoom out, show all
PgUp PgDn      the layer above, or below
f F            the next field or `let` as a heat map, or the one before
e              any expression as a heat map
r              reload; saving the rule file does too
q              quit";

/// Where `End` goes if no stop comes first, as in a cycle whose turns are skipped.
pub(super) const FAR_FUTURE: i64 = 1_000_000_000_000_000;
const FASTEST: u32 = 1 << 20;

impl Viewer<'_, '_> {
    pub fn press(&mut self, key: KeyEvent) -> Result<Option<Leave>> {
        if key.modifiers.intersects(KeyModifiers::CONTROL)
            && !key.modifiers.contains(KeyModifiers::ALT)
        {
            return Ok((key.code == KeyCode::Char('j'))
                .then(|| self.type_in(KeyCode::Enter))
                .flatten());
        }
        if self.typed.is_some() {
            return Ok(self.type_in(key.code));
        }
        let view = &mut *self.view;
        let had_panel = !std::mem::take(&mut view.panel).is_empty();
        view.notice.clear();
        if let Some((way, is_far)) = direction_of(key) {
            if is_far {
                view.camera.pan(way, self.room)
            } else {
                view.camera.move_cursor(way)
            }
            return Ok(None);
        }
        let time = self.timeline.time();
        match key.code {
            KeyCode::Char('q') => return Ok(Some(Leave::Quit)),
            KeyCode::Char('r') => return Ok(Some(Leave::Reload)),
            KeyCode::Char(' ') => self.play_or_pause(),
            KeyCode::Char('n' | '.') => self.go_to(time + 1),
            KeyCode::Char('b' | ',') => self.go_to(self.timeline.shown().now() - 1),
            KeyCode::Home => self.go_to(0),
            KeyCode::End => self.go_to(FAR_FUTURE),
            KeyCode::Char(']') => {
                view.is_playing = false;
                self.timeline.pass_forward();
            }
            KeyCode::Char('[') => {
                view.is_playing = false;
                self.timeline.pass_back()?;
            }
            KeyCode::Char('+' | '=') => view.speed = (view.speed * 2).min(FASTEST),
            KeyCode::Char('-') => view.speed = (view.speed / 2).max(1),
            KeyCode::Char('z') => view.camera.zoom_by(1),
            KeyCode::Char('x') => view.camera.zoom_by(-1),
            KeyCode::Char('0') => view.camera.show_all(),
            KeyCode::Char('f') => self.show_motif(self.motif + 1),
            KeyCode::Char('F') => self.show_motif(self.motif + self.script.motifs.len() - 1),
            KeyCode::Char('g') => self.typed = Some((Asked::Destination, String::new())),
            KeyCode::Char('e') => self.typed = Some((Asked::Expression, String::new())),
            KeyCode::Char('?') if !had_panel => view.panel = HELP.into(),
            KeyCode::Esc if !had_panel => view.camera.cursor = None,
            _ => {}
        }
        Ok(None)
    }

    fn play_or_pause(&mut self) {
        self.view.is_playing = !self.view.is_playing && !self.timeline.is_on_its_way();
        self.timeline.halt();
        if self.view.is_playing && self.timeline.is_at_end() {
            self.timeline.head_for(0);
        }
        self.wait_a_beat();
    }

    fn go_to(&mut self, time: i64) {
        self.view.is_playing = false;
        self.timeline.head_for(time.min(FAR_FUTURE));
    }

    fn type_in(&mut self, key: KeyCode) -> Option<Leave> {
        let (asked, mut text) = self.typed.take()?;
        match key {
            KeyCode::Char(c) => text.push(c),
            KeyCode::Backspace => _ = text.pop(),
            KeyCode::Esc => return None,
            KeyCode::Enter => {
                match (asked, text.trim()) {
                    (_, "") => {}
                    (Asked::Expression, text) => return Some(Leave::Show(text.into())),
                    (Asked::Destination, text) => self.go_to_typed(text),
                }
                return None;
            }
            _ => {}
        }
        self.typed = Some((asked, text));
        None
    }

    fn go_to_typed(&mut self, text: &str) {
        if let Ok(time) = text.replace('_', "").parse() {
            return self.go_to(time);
        }
        match Position::parse(text).map(|at| at.on(self.timeline.shown(), self.script.words())) {
            Ok(Ok(cell)) => self.view.camera.visit(cell),
            Ok(Err(error)) => self.view.notice = error.message,
            Err(_) => self.view.notice = "write a time, such as 40, or a cell, such as 2,4".into(),
        }
    }
}

/// The way that a key points, and whether it moves the view and not just the cursor.
fn direction_of(key: KeyEvent) -> Option<([i64; 3], bool)> {
    let way = match key.code {
        KeyCode::Left | KeyCode::Char('h' | 'H') => [0, 0, -1],
        KeyCode::Down | KeyCode::Char('j' | 'J') => [0, 1, 0],
        KeyCode::Up | KeyCode::Char('k' | 'K') => [0, -1, 0],
        KeyCode::Right | KeyCode::Char('l' | 'L') => [0, 0, 1],
        KeyCode::PageUp => [-1, 0, 0],
        KeyCode::PageDown => [1, 0, 0],
        _ => return None,
    };
    let is_capital = matches!(key.code, KeyCode::Char('A'..='Z'));
    Some((way, way[0] != 0 || is_capital || key.modifiers.contains(KeyModifiers::SHIFT)))
}
