//! What the page of `--record FILE.html` holds, waves, and the pace of a recording.

use std::fs::File;
use std::io::read_to_string;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::figures::{MARKUP, MAZE, STREETS};
use crate::pictures::{FIRE, FOREST, Picture};
use crate::support::Folder;

struct Page {
    replay: Value,
    /// The caption and the columns of each frame: the shades, the labels, and each reading.
    frames: Vec<(String, Vec<Vec<Value>>)>,
}

impl Page {
    fn read(folder: &Folder) -> Page {
        let html = folder.read("a.html");
        let json = html.split_once("id=\"replay\">").unwrap().1.split_once("</script>").unwrap().0;
        let replay: Value = serde_json::from_str(json).unwrap();
        let packed = BASE64_STANDARD.decode(replay["frames"].as_str().unwrap()).unwrap();
        let (mut frames, mut columns) = (Vec::new(), Vec::<Vec<Value>>::new());
        for line in read_to_string(flate2::read::ZlibDecoder::new(&*packed)).unwrap().lines() {
            let mut change: Value = serde_json::from_str(line).unwrap();
            let changes: Vec<(Vec<usize>, Vec<Value>)> =
                serde_json::from_value(change["columns"].take()).unwrap();
            columns.resize(changes.len().max(columns.len()), Vec::new());
            for (column, (skips, values)) in columns.iter_mut().zip(changes) {
                let mut next = 0;
                for (skip, value) in skips.into_iter().zip(values) {
                    next += skip + 1;
                    column.resize(column.len().max(next), Value::Null);
                    column[next - 1] = value;
                }
            }
            frames.push((change["caption"].as_str().unwrap().into(), columns.clone()));
        }
        Page { replay, frames }
    }

    fn of(rules: &str, flags: &str, input: &str) -> Page {
        let folder = Folder::with_rules(rules);
        folder.gridrule_on(&format!("run mine.rules {flags}"), input).printed();
        Page::read(&folder)
    }

    fn captions(&self) -> Vec<&str> {
        self.frames.iter().map(|frame| &*frame.0).collect()
    }

    /// The labels of a frame, with `*` for a cell of the path.
    fn drawn(&self, nth: usize) -> String {
        let columns = &self.frames[nth].1;
        let color =
            |shade: &Value| &self.replay["figure"]["colors"][shade.as_u64().unwrap() as usize];
        let cells = columns[0].iter().zip(&columns[1]);
        cells
            .map(
                |(shade, label)| {
                    if color(shade) == "#e52d5c" { "*" } else { label.as_str().unwrap() }
                },
            )
            .collect()
    }

    fn last(&self) -> String {
        self.drawn(self.frames.len() - 1)
    }
}

#[test]
fn a_page_holds_each_grid_that_the_run_prints_and_the_fields_of_its_cells() {
    let folder = Folder::with_rules(FIRE);
    let printed =
        folder.gridrule_on("run mine.rules --record a.html --save heat=heat.csv", FOREST).printed();
    let (page, rows) = (Page::read(&folder), printed.lines().collect::<Vec<_>>());
    assert!(
        (0..page.frames.len()).map(|nth| page.drawn(nth)).eq(rows.chunks(3).map(<[_]>::concat))
    );
    assert_eq!(page.captions()[..2], ["time 0", "time 1"]);
    let readings = json!([{ "name": "kind", "words": ["bare", "tree", "fire"] }, { "name": "heat", "words": null }]);
    assert_eq!(page.replay["readings"], readings);
    let heat = folder.read("heat.csv");
    assert!(
        page.frames.last().unwrap().1[3]
            .iter()
            .map(Value::to_string)
            .eq(heat.trim().split([',', '\n']))
    );
}

#[test]
fn a_page_follows_fields_with_gaps_and_a_grid_that_grows() {
    let folder = Folder::with_rules(
        "fill grid[2, 2]\nfield x = 0\nrule _ -> x = 300 when [1, 1]\nprint time\n",
    );
    folder
        .write("x.csv", "1,NaN\n3,4\n")
        .gridrule("run mine.rules --field x=x.csv --record a.html")
        .printed();
    let told: Vec<_> = Page::read(&folder).frames.iter().map(|frame| json!(frame.1[2])).collect();
    assert_eq!(told, [json!([1, null, 3, 4]), json!([1, null, 3, 300])]);

    folder.gridrule_on("run life --steps 2 --record a.html", "###\n").printed();
    let kinds: Vec<_> = Page::read(&folder).frames.iter().map(|frame| json!(frame.1[2])).collect();
    let [flat, upright] = [json!([0, 0, 0, 1, 1, 1, 0, 0, 0]), json!([0, 1, 0, 0, 1, 0, 0, 1, 0])];
    assert_eq!(kinds, [flat.clone(), upright, flat]);
}

#[test]
fn a_page_asks_for_nothing_and_its_texts_stay_text() {
    let folder = Folder::with_rules(MARKUP);
    folder.gridrule("run mine.rules --example --record a.html").printed();
    let (html, page) = (folder.read("a.html"), Page::read(&folder));
    assert_eq!(page.replay["figure"]["title"], "mine: </script><!-- @@script@@ ]]>");
    assert_eq!(page.drawn(0), "<&␇");
    assert!(html.contains("<title>mine: &lt;/script&gt;&lt;!-- @@script@@ ]]&gt;</title>"));
    assert_eq!([html.matches("<script").count(), html.matches("</script").count()], [2, 2]);
    for outward in ["<!--", "://", " src=", "href", "\nimport "] {
        assert!(!html.contains(outward), "{outward}");
    }
}

#[test]
fn a_distance_is_recorded_as_its_wave_and_then_its_path() {
    let page = Page::of(MAZE, "--record a.html", STREETS);
    assert_eq!(page.captions()[5..], ["cost 5", "cost 6", "path of cost 6"]);
    assert_eq!(page.drawn(0), "0..#.##.#....#.");
    assert_eq!(page.drawn(4), "012#.##3#...4#.");
    assert_eq!(page.last(), "***#.##*#.***#.");

    let folder = Folder::with_rules(MAZE);
    folder.gridrule_on("run mine.rules --record a.gif --record kind=b.gif", STREETS).printed();
    assert_eq!(["a.gif", "b.gif"].map(|name| Picture::gif(&folder, name).len()), [8, 1]);
}

#[test]
fn the_path_of_a_wave_leads_where_the_file_asks() {
    let last = |statements: &str, asked: &str| {
        let rules = format!("fill grid[2, 3]\nlet d = distance(from: [0, 0])\n{statements}\n");
        Page::of(&rules, &format!("--record {asked}a.html"), "").last()
    };
    assert_eq!(last("print d[0, 2]", ""), "***123");
    assert_eq!(last("print d[row == 0 and col == 1] + 1", ""), "**2123");
    assert_eq!(last("print min(d where row == 1) ?? -1", ""), "*12*23");
    assert_eq!(last("print max(d where row == 0)", ""), "***123");
    assert_eq!(last("print d[1, 2]", "").matches('*').count(), 4);
    assert_eq!(last("print count(path(d, to: [1, 1]))", ""), "**2**3");
    assert_eq!(last("print rows", "path(d,to:[1,1])="), "**2**3");
    assert_eq!(last("print grid of d", ""), "012123");
    assert_eq!(last("print d[0, 2]", "distance(from:[1,2])="), "321210");
    assert_eq!(last("search s from [0, 0] to col == 1 { go right }\nprint grid of s", ""), "**");
    assert_eq!(last("print distance(from: [0, 0], through: col < 1)[0, 2]", ""), "01");
    assert_eq!(last("print max(distance(from: row > 5))", ""), "");
}

#[test]
fn the_path_of_a_search_shows_the_costs_of_its_own_states() {
    let folder = Folder::new();
    folder.gridrule("run crucible --example --record a.html").printed();
    let (caption, columns) = Page::read(&folder).frames.pop().unwrap();
    assert_eq!((&*caption, &columns[1][0]), ("path of cost 22", &json!("0")));
}

#[test]
fn a_file_with_rules_is_recorded_step_by_step_even_if_it_shows_a_distance() {
    let rules = format!("{MAZE}rule wall -> floor when col == 3\n");
    let page = Page::of(&rules, "--record steps=a.html", STREETS);
    assert_eq!((page.captions(), &*page.last()), (vec!["time 0", "time 1"], "01234##34565456"));
}

#[test]
fn every_and_fps_set_the_frames_and_their_pace() {
    let folder =
        Folder::with_rules("fill grid[1, 1]\nfield x = 0\nrule _ -> x += 1\nstop after 700\n");
    let run = |flags: &str| {
        folder.gridrule(&format!("run mine.rules --record a.html --record a.gif {flags}"))
    };
    run("--every 200 --fps 3").printed();
    let page = Page::read(&folder);
    assert_eq!(page.captions(), ["time 0", "time 200", "time 400", "time 600", "time 700"]);
    assert_eq!(page.replay["framesASecond"], 3.0);
    let mut gif = gif::Decoder::new(File::open(folder.path("a.gif")).unwrap()).unwrap();
    let delays = std::iter::from_fn(|| gif.read_next_frame().unwrap().map(|frame| frame.delay));
    assert_eq!(delays.collect::<Vec<_>>(), [33, 34, 33, 33, 150]);

    run("--every 1 --scale 1").printed();
    assert_eq!([Page::read(&folder).frames.len(), Picture::gif(&folder, "a.gif").len()], [701; 2]);
}
