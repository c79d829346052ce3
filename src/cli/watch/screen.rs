//! Lays the screen out: a title, the grid, its legend, the cursor's cell, and a line of keys.

use super::camera::{Room, Window};
use super::cells::Painter;
use super::keys::HINT;
use super::line::{Line, Look};
use super::viewer::Viewer;
use crate::diagnostic::{Style, counted, render};
use crate::library::LastChange;
use crate::program::{KindId, Op};
use crate::why::State;

const LEGEND_ROWS: usize = 2;
const CURSOR_ROWS: usize = 3;
/// The title, what was printed, and the keys.
const OTHER_ROWS: usize = 3;

impl Viewer<'_, '_> {
    pub fn screen(&mut self, [cols, rows]: [usize; 2], has_color: bool) -> Vec<Line> {
        let (run, (name, motif)) = (self.timeline.shown(), &self.script.motifs[self.motif]);
        let cursor_rows = if self.view.camera.cursor.is_some() { CURSOR_ROWS } else { 0 };
        let grid_rows = rows.saturating_sub(OTHER_ROWS + LEGEND_ROWS + cursor_rows).max(1);
        self.room = Room { cols, rows: grid_rows, dots_a_row: 1 + usize::from(has_color) };
        let window = self.view.camera.window(run.world(), self.room);
        let count = |&(kind, node)| Some((kind, run.value(node).ok()?.code()));
        let counts: Vec<(KindId, i64)> = self.script.counts.iter().filter_map(count).collect();
        let painter = Painter::new(run, &window, *motif, &mut self.palette, &counts);
        let grid = painter.rows(self.view.camera.cursor, has_color);
        let legend = wrapped(painter.legend(name, &counts, has_color), cols);

        let mut lines = vec![self.title(&window, cols)];
        lines.extend(centred(grid, self.room));
        lines.extend(legend);
        lines.extend(self.cursor_lines());
        lines.resize(rows.saturating_sub(2).max(1), Line::default());
        let panel: Vec<Line> =
            self.panel().lines().take(lines.len() - 1).map(Line::plain).collect();
        if !panel.is_empty() {
            let rule = Line::plain("─".repeat(cols));
            let first = (lines.len() - panel.len() - 1).max(1);
            lines.splice(first.., [rule].into_iter().chain(panel));
            lines.truncate(rows.saturating_sub(2).max(1));
        }
        lines.extend([Line::plain(self.message(cols)), self.last_line()]);
        lines
    }

    fn title(&self, window: &Window, cols: usize) -> Line {
        let (run, words) = (self.timeline.shown(), self.script.words());
        let state = match (&self.timeline.midway, run.ended_by()) {
            (Some(midway), _) => {
                let phase =
                    midway.phase.name.clone().unwrap_or_else(|| words.line(midway.phase.span));
                format!("after pass {} ({phase})", midway.passes)
            }
            (_, Some(stop)) => format!("ended by {}", words.stop(stop)),
            _ if self.timeline.failure().is_some() => "cannot go on".into(),
            _ if self.view.is_playing => {
                format!("playing, {} a second", counted(self.view.speed, "step"))
            }
            _ if self.timeline.is_on_its_way() => "on the way; space stops".into(),
            _ => "paused".into(),
        };
        let world = run.world();
        let is_partial = (1..3).any(|axis| {
            window.spots[axis - 1] as i64 * window.cells_a_spot < world.grid.size[axis] as i64
        });
        let place = [
            words
                .program
                .is_3d
                .then(|| format!("layer {}", window.corner[0] + words.program.origin)),
            (is_partial || world.is_endless())
                .then(|| format!("from {}", words.position(window.corner))),
            (window.cells_a_spot > 1).then(|| format!("1:{}", window.cells_a_spot)),
            Some(self.script.job.file.name.rsplit('/').next().unwrap_or_default().to_owned()),
        ];
        let place =
            Line::of(Look::REVERSED, &place.into_iter().flatten().collect::<Vec<_>>().join("  "));
        let mut title = Line::of(Look::REVERSED, &format!(" time {}  {state}", run.time()));
        let gap = cols.saturating_sub(title.width() + place.width() + 1).max(2);
        title.push(Look::REVERSED, &" ".repeat(gap));
        title.append(place);
        title.push(Look::REVERSED, " ");
        title
    }

    fn cursor_lines(&self) -> Vec<Line> {
        let Some(cell) = self.view.camera.cursor else { return Vec::new() };
        let (run, words) = (self.timeline.shown(), self.script.words());
        let mut first =
            format!("{} is {}", words.position(cell), words.state(&State::of(run.world(), cell)));
        let (name, motif) = &self.script.motifs[self.motif];
        if !matches!(run.program().graph[motif.node].op, Op::Kind | Op::Field(_)) {
            first += &match run.value_at(motif.node, cell) {
                Ok(Some(value)) => format!("; {name} = {}", words.value(&value)),
                Ok(None) => format!("; {name} is missing"),
                Err(error) => format!("; {}", error.message),
            };
        }
        let rest = match self.known_change() {
            Some(LastChange::Told(account)) => {
                first += &format!("; {}: {}", account.when, account.difference);
                vec![account.rule.clone(), account.reasons.join("; ")]
            }
            Some(LastChange::None) => vec!["no rule has changed it".into()],
            Some(LastChange::Unknown) => {
                vec!["its last change is far back; ask `gridrule why`".into()]
            }
            None => Vec::new(),
        };
        [first]
            .into_iter()
            .chain(rest.iter().map(|line| format!("  {line}")))
            .map(Line::plain)
            .collect()
    }

    /// The text that covers the lower part of the screen, if any does.
    fn panel(&self) -> String {
        let job = &self.script.job;
        match self.timeline.failure() {
            Some(error) if self.view.panel.is_empty() && self.view.camera.cursor.is_none() => {
                render(error, &job.file.sources(&job.input_name), Style::Plain)
            }
            _ => self.view.panel.clone(),
        }
    }

    fn message(&self, cols: usize) -> String {
        const LEAD: &str = "printed: ";
        if !self.view.notice.is_empty() {
            return self.view.notice.clone();
        }
        if self.view.is_outdated {
            return "the saved file has errors, so this is the run from before; r shows them"
                .into();
        }
        let printed = self.timeline.printed().rev().cloned().reduce(|later, earlier| {
            let both = format!("{earlier} | {later}");
            if LEAD.len() + both.len() <= cols { both } else { later }
        });
        let chosen = self.timeline.shown().choices().join("; ");
        let chosen = (!chosen.is_empty()).then(|| format!("chosen: {chosen}"));
        let parts: Vec<String> =
            printed.map(|lines| format!("{LEAD}{lines}")).into_iter().chain(chosen).collect();
        parts.join("   ")
    }

    fn last_line(&self) -> Line {
        let Some((asked, text)) = &self.typed else { return Line::plain(HINT) };
        let mut line = Line::plain(format!("{}{text}", asked.prompt()));
        line.push(Look::REVERSED, " ");
        line
    }
}

fn centred(grid: Vec<Line>, room: Room) -> Vec<Line> {
    let mut lines = vec![Line::default(); room.rows.saturating_sub(grid.len()) / 2];
    let margin = " ".repeat(room.cols.saturating_sub(grid.first().map_or(0, Line::width)) / 2);
    for row in grid {
        let mut line = Line::plain(&margin);
        line.append(row);
        lines.push(line);
    }
    lines.resize(room.rows, Line::default());
    lines
}

fn wrapped(entries: Vec<Line>, cols: usize) -> Vec<Line> {
    let (mut lines, mut row) = (vec![Line::default(); LEGEND_ROWS], 0);
    for entry in entries {
        if row + 1 < LEGEND_ROWS
            && lines[row].width() > 0
            && lines[row].width() + entry.width() > cols
        {
            row += 1;
        }
        lines[row].append(entry);
        lines[row].push(Look::PLAIN, "  ");
    }
    lines
}
