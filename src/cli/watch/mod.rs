//! `watch`: plays a run in the terminal, forwards and backwards.

mod camera;
mod cells;
mod keys;
mod line;
mod screen;
mod script;
pub(super) mod terminal;
mod viewer;

use script::{Saves, Script};
use terminal::Terminal;
use viewer::{Leave, View, Viewer};

use super::args::JobArgs;
use super::console::{self, CommandResult, Failure, usage};
use super::process::{signals, watchdog};
use crate::diagnostic::Style;
use crate::library::Timeline;

const FIRST_SPEED: u32 = 4;

#[derive(clap::Args)]
#[command(after_help = format!("Keys:\n  {}", keys::HELP.replace('\n', "\n  ")))]
pub(super) struct WatchArgs {
    /// Begin with a field, or any per-cell expression, as a heat map
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    show: Option<String>,
    /// Begin at this time, paused
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(i64).range(0..keys::FAR_FUTURE))]
    time: Option<i64>,
    /// Which case of the input
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    case: u64,
    #[command(flatten)]
    pub job: JobArgs,
}

pub(super) fn watch(args: &WatchArgs) -> CommandResult {
    Terminal::must_be_there()?;
    if args.job.engine.timeout.is_some() {
        return Err(usage("`watch` takes no `--timeout`", "it goes on until you press q").into());
    }
    let mut saves = Saves::of(&args.job);
    let style = console::style_of(&std::io::stderr());
    let (script, messages) = Script::load(&args.job, args.case, args.show.as_deref(), None, style);
    console::write_to_stderr(&messages);
    let mut script = script?;
    let monitor = signals::catch_ctrl_c();
    watchdog::start();
    script.obey(monitor.clone());
    let mut terminal = Terminal::take_over(monitor).map_err(|error| Failure::of_writing(&error))?;
    match show(args, script, &mut terminal, &mut saves) {
        Err(_) if terminal.is_interrupted() => Ok(()),
        shown => shown,
    }
}

/// Shows one script after another, each from the time that the last had reached.
fn show(
    args: &WatchArgs,
    mut script: Script,
    terminal: &mut Terminal,
    saves: &mut Saves,
) -> CommandResult {
    let (is_playing, showing) = (args.time.is_none(), args.show.clone());
    let mut view = View { is_playing, speed: FIRST_SPEED, showing, ..View::default() };
    let mut time = args.time.unwrap_or(0);
    loop {
        let mut timeline = Timeline::new(script.start()?, script.job.max_bytes());
        timeline.head_for(time);
        let mut viewer = Viewer::new(&script, timeline, &mut view);
        let next = loop {
            let loaded = match viewer.run(terminal, saves)? {
                Leave::Quit => return Ok(()),
                Leave::Reload => reload(args, &script, viewer.view),
                Leave::Show(text) => load(args, Some(&text), &script, viewer.view).inspect(|_| {
                    viewer.view.showing = Some(text);
                }),
            };
            if let Some(next) = loaded {
                break next;
            }
        };
        time = if viewer.timeline.is_at_end() { keys::FAR_FUTURE } else { viewer.timeline.time() };
        drop(viewer);
        script = next;
    }
}

fn reload(args: &WatchArgs, script: &Script, view: &mut View) -> Option<Script> {
    // The expression may use a name that is gone.
    let with_expression =
        script.expression.as_deref().and_then(|text| load(args, Some(text), script, view));
    let loaded = with_expression.or_else(|| load(args, None, script, view));
    view.is_outdated = loaded.is_none();
    view.notice = if loaded.is_some() { "reloaded" } else { "" }.into();
    loaded
}

/// Errors and warnings go on the screen.
fn load(
    args: &WatchArgs,
    expression: Option<&str>,
    earlier: &Script,
    view: &mut View,
) -> Option<Script> {
    let (loaded, messages) =
        Script::load(&args.job, args.case, expression, Some(earlier), Style::Plain);
    view.panel = messages.trim_end().into();
    view.is_outdated &= loaded.is_err();
    loaded.ok()
}
