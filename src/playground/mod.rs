//! What the page in `docs/playground` asks of the library: a request in JSON, and a reply in JSON.
//!
//! Nothing here has a clock. The page asks for a run in lots of steps, times them itself, and
//! discards a worker that does not answer. `docs/playground/src/protocol.ts` types these messages,
//! and `docs/playground/tests/library.test.js` tests them.

mod editor;
mod exports;
mod job;
mod output;
mod paint;
mod problem;
mod view;
mod why;

use gen_lsp_types::Position;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bundled;
use crate::diagnostic::usage;
use editor::Editor;
use job::Job;
use output::Output;
use problem::Problems;
use view::View;

/// A time comes as a float, since JavaScript rounds the end of a very long run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    Gallery {},
    Analyse { rules: String },
    Hover { rules: String, at: Position },
    Complete { rules: String, at: Position },
    Format { rules: String },
    Sketch { job: Job, room: [usize; 2] },
    Paint { job: Job, cells: Vec<usize>, word: String },
    Resize { job: Job, rows: usize, cols: usize },
    Run { job: Job },
    Print { steps: i64 },
    View { job: Job },
    Scout { steps: i64 },
    Picture { time: f64, room: [usize; 2] },
    Poster { time: f64, title: String },
    Svg { time: f64, title: String },
    Why { job: Job, asked: why::Asked },
}

type Reply = Result<Value, Problems>;

/// What one worker keeps between requests.
#[derive(Default)]
pub(crate) struct Playground {
    editor: Editor,
    output: Option<Output>,
    view: Option<View>,
}

impl Playground {
    /// The reply is `{"ok": ...}` or `{"problems": [...]}`.
    pub fn respond(&mut self, request: &[u8]) -> String {
        let reply = match serde_json::from_slice(request) {
            Ok(request) => self.answer(request),
            Err(error) => Err(out_of_turn(&error.to_string())),
        };
        let (key, value) = match reply {
            Ok(value) => ("ok", value),
            Err(problems) => ("problems", problems.0.into()),
        };
        format!("{{\"{key}\":{value}}}")
    }

    fn answer(&mut self, request: Request) -> Reply {
        let unopened = || out_of_turn("no run is open");
        let view = self.view.as_mut().ok_or_else(unopened);
        match request {
            Request::Gallery {} => Ok(gallery()),
            Request::Analyse { rules } => Ok(self.editor.analysis(&rules)),
            Request::Hover { rules, at } => Ok(self.editor.hover(&rules, at)),
            Request::Complete { rules, at } => Ok(self.editor.completions(&rules, at)),
            Request::Format { rules } => Ok(self.editor.formatting(&rules)),
            Request::Sketch { job, room } => paint::sketch(job, room),
            Request::Paint { job, cells, word } => paint::paint(job, &cells, &word),
            Request::Resize { job, rows, cols } => paint::resize(job, rows, cols),
            Request::Run { job } => {
                self.output = None;
                self.output = Some(Output::open(job)?);
                Ok(Value::Null)
            }
            Request::Print { steps } => Ok(self.output.as_mut().ok_or_else(unopened)?.print(steps)),
            Request::View { job } => {
                self.view = None;
                Ok(self.view.insert(View::open(job)?).described())
            }
            Request::Scout { steps } => view?.scout(steps),
            Request::Picture { time, room } => view?.picture(time as i64, room),
            Request::Poster { time, title } => view?.poster(time as i64, title, view::picture),
            Request::Svg { time, title } => {
                view?.poster(time as i64, title, |figure, frame| figure.svg(frame).into())
            }
            Request::Why { job, asked } => why::why(job, &asked),
        }
    }
}

/// The page and the library were not built together.
fn out_of_turn(why: &str) -> Problems {
    Problems::of(&usage(format!("the page's request is wrong: {why}"), "reload the page"), "")
}

fn gallery() -> Value {
    let entry = |file: &bundled::Bundled| json!({ "name": file.name, "topic": file.topic, "about": file.about(), "rules": file.text });
    bundled::FILES.iter().map(entry).collect()
}
