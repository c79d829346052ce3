//! `watch`, driven through a pseudo-terminal.

use vt100::{Color, Screen};

use crate::support::Folder;
use crate::terminal::Terminal;

const FIRE: &str = "\
cell tree = 'T' color \"#00aa00\"
cell fire = '*' color \"#ff0000\"
cell ash glyph 'x' color \"#333333\"
field caught = inf
phase spread { rule catch: tree -> fire, caught = time when any(fire in cross) }
phase cool { rule fire -> ash after 1 }
stop when stable
print count(ash)
";
const HOME: &str = "\x1b[H";
const END: &str = "\x1b[F";

fn watch(rules: &str, input: &str, settings: &str, flags: &str) -> (Folder, Terminal) {
    let folder = Folder::with_rules(rules);
    folder.write("input", input);
    let script = format!("cat input | {settings} $GRIDRULE watch mine.rules {flags}");
    let terminal = Terminal::open(&folder, &script);
    (folder, terminal)
}

/// The grid's rows, without the spaces that lay them out.
fn grid(screen: &Screen) -> String {
    let rows = screen.rows(0, 80).skip(1).take(16).map(|row| row.replace(' ', ""));
    rows.filter(|row| !row.is_empty()).collect::<Vec<_>>().join("/")
}

fn cells(screen: &Screen) -> impl Iterator<Item = &vt100::Cell> {
    (0..24).flat_map(move |row| (0..80).filter_map(move |col| screen.cell(row, col)))
}

#[test]
fn a_piped_input_plays_to_its_stop_in_the_files_colours() {
    let (_folder, mut terminal) = watch(FIRE, "*TT\n", "", "");
    terminal.shows(&[
        "time 3",
        "ended by `stop when stable` (line 7)",
        "ash 3",
        "printed: 3",
        "q quit",
    ]);
    terminal.press(HOME).shows(&["time 0  paused", "tree 2", "fire 1"]);
    for (glyph, color) in [("T", Color::Rgb(0, 0xaa, 0)), ("*", Color::Rgb(0xff, 0, 0))] {
        let mut drawn = cells(terminal.screen()).filter(|cell| cell.contents() == glyph).peekable();
        assert!(drawn.peek().is_some() && drawn.all(|cell| cell.bgcolor() == color));
    }
    terminal.press("++ ").shows(&["ended by"]);
    assert!(terminal.press("q").ends().success());
}

#[test]
fn steps_and_phases_go_both_ways_without_colour() {
    let (_folder, mut terminal) = watch(FIRE, "*TTT\n", "NO_COLOR=1", "--time 0");
    let moves = [
        ("", "time 0  paused", "*TTT"),
        ("n", "time 1  paused", "x*TT"),
        ("]", "time 2  after pass 1 (spread)", "x**T"),
        ("]", "time 2  paused", "xx*T"),
        ("[", "time 2  after pass 1 (spread)", "x**T"),
        ("[", "time 1  paused", "x*TT"),
        (END, "time 4  ended", "xxxx"),
        ("b", "time 3  paused", "xxx*"),
        ("g1\r", "time 1  paused", "x*TT"),
    ];
    for (keys, title, cells) in moves {
        terminal.press(keys).shows(&[title, "q quit"]).until(|screen| grid(screen) == cells);
    }
    let is_plain = |cell: &vt100::Cell| [cell.fgcolor(), cell.bgcolor()] == [Color::Default; 2];
    assert!(cells(terminal.screen()).all(is_plain));
}

#[test]
fn the_cursor_tells_a_cells_fields_and_last_change() {
    let (_folder, mut terminal) = watch(FIRE, "*TTT\n", "", "--time 2");
    terminal.shows(&["time 2"]).press("g0,2\r").shows(&[
        "0,2 is fire (caught = 2); step 2, phase spread: tree -> fire",
        "line 5: rule catch: tree -> fire",
        "fire at 0,1",
    ]);
    terminal.press("\x1b[C").shows(&["0,3 is tree (caught = inf)", "no rule has changed it"]);
    terminal.press("hh").shows(&["0,1 is ash", "line 6: rule fire -> ash after 1"]);
    terminal.press("g9,9\r").shows(&["the cell 9,9 is off the grid"]);
}

#[test]
fn a_field_or_an_expression_is_a_heat_map() {
    let (_folder, mut terminal) = watch(FIRE, "*TTT\n", "", "--time 2");
    terminal.shows(&["time 2"]).press("f").shows(&["caught:  1 .:-=+*#%@ 2", "infinite"]);
    terminal.until(|screen| grid(screen) == "inf12inf");
    terminal.press("enothing\r").shows(&["unknown name `nothing`"]);
    terminal.press("e6 // col\r").shows(&["6 // col:  2 .:-=+*#%@ 6", "no value", "time 2"]);
    terminal.until(|screen| grid(screen) == "?632");
    let six = cells(terminal.screen()).find(|cell| cell.contents() == "6").unwrap();
    assert_eq!(six.bgcolor(), Color::Rgb(253, 231, 37));
}

#[test]
fn a_large_grid_is_seen_whole_and_from_near() {
    let rules = "fill grid[300, 500]\ncell sea glyph '.'\ncell ship glyph 'S'\nstart [299, 1] -> ship\nprint 0\n";
    let (_folder, mut terminal) = watch(rules, "", "NO_COLOR=1", "");
    terminal.shows(&["1:16", "S...", "ship 1"]);
    terminal.resize(50, 140).shows(&["1:8"]);
    terminal.resize(2, 3).press("?n").resize(24, 80).shows(&["1:16"]);
    terminal.press("z").shows(&["1:12"]);
    terminal.press("g0,0\r").shows(&["from 0,0", "0,0 is sea"]);
    terminal.press("LLL").shows(&["from 0,39"]).press("0").shows(&["1:24"]);
}

#[test]
fn only_a_grid_of_layers_turns_its_pages() {
    const PAGE_DOWN: &str = "\x1b[6~";
    let layered = format!("read grid[2, 1, 2] of chars\n{FIRE}");
    let (_folder, mut terminal) = watch(&layered, "*T\nTT\n", "", "--time 1");
    terminal.shows(&["layer 0"]).until(|screen| grid(screen) == "x*");
    terminal.press(PAGE_DOWN).shows(&["layer 1"]).until(|screen| grid(screen) == "*T");

    let life = include_str!("../../rules/examples/life.rules");
    let (_folder, mut terminal) = watch(life, "#\n", "", "--time 0");
    terminal.shows(&["alive 1"]).press(PAGE_DOWN).press("l").shows(&["0,0 is alive"]);
}

#[test]
fn saving_the_file_reloads_it_or_shows_its_errors() {
    let (folder, mut terminal) = watch(FIRE, "*TTT\n", "", "--time 1");
    terminal.shows(&["time 1", "fire 1"]);
    folder.write("mine.rules", FIRE.replace("cross", "cros"));
    terminal.shows(&["mine.rules:5:", "did you mean `cross`", "the run from before"]);
    folder.write("mine.rules", FIRE.replace("cross", "cross(3)"));
    terminal.shows(&["reloaded", "time 1", "fire 3"]);
    assert!(!terminal.screen().contents().contains("error"));
}

#[test]
fn a_run_error_is_shown_at_the_last_good_time() {
    let rules = "fill grid[1, 1]\nfield x = 3\nrule _ -> x -= 1 + 0 // x\nprint time\n";
    let (_folder, mut terminal) = watch(rules, "", "", "");
    terminal.shows(&["time 3  cannot go on", "division-by-zero", "step 4"]);
    terminal.press("b").shows(&["time 2  paused"]);
}

#[test]
fn the_terminal_is_given_back_however_the_viewer_ends() {
    let folder = Folder::with_rules(FIRE);
    folder.write("input", "*TT\n");
    let viewer = "sh -c 'echo $$ > pid; exec $GRIDRULE watch mine.rules input'";
    let script = format!("stty -g > before; {viewer}; stty -g > after");
    for way in ["q", "\x03", "TERM", "HUP"] {
        let mut terminal = Terminal::open(&folder, &script);
        terminal.shows(&["q quit"]);
        assert!(terminal.screen().alternate_screen() && terminal.screen().hide_cursor());
        if way.len() == 1 {
            terminal.press(way);
        } else {
            folder.shell(&format!("kill -{way} $(cat pid)")).printed();
        }
        terminal.ends();
        assert!(!terminal.screen().alternate_screen() && !terminal.screen().hide_cursor(), "{way}");
        assert_eq!(folder.read("before"), folder.read("after"), "{way}");
    }
}

#[test]
fn the_terminal_is_given_back_at_the_memory_limit() {
    let folder = Folder::with_rules(
        "fill grid[900, 900]\nfield x = 0\nrule _ -> x += 1\nstop after 1\n\
         print length(list(\"{row} {col}\"))\n",
    );
    let viewer = "$GRIDRULE watch mine.rules --time 1 --max-memory 30M";
    let script = format!("stty -g > before; {viewer}; echo exit $?; stty -g > after");
    let mut terminal = Terminal::open(&folder, &script);
    terminal.shows(&["error[memory-limit]", "exit 6"]).ends();
    assert!(!terminal.screen().alternate_screen() && !terminal.screen().hide_cursor());
    assert_eq!(folder.read("before"), folder.read("after"));
}

#[test]
fn an_example_is_watched_and_read_again_with_its_file() {
    let rules = |input| format!("{FIRE}example \"a\" {{\n input \"\"\"\n{input}\n\"\"\"\n}}\n");
    let folder = Folder::with_rules(&rules("*TT"));
    let mut terminal =
        Terminal::open(&folder, "exec $GRIDRULE watch mine.rules --example --time 0");
    terminal.shows(&["tree 2"]);
    folder.write("mine.rules", rules("*TTTTT"));
    terminal.shows(&["tree 5"]);
}

#[test]
fn without_a_terminal_it_offers_a_recording() {
    Folder::with_rules(FIRE).gridrule_on("watch mine.rules", "*T\n").says(2, &["--record"]);
}
