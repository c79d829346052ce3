//! Edits of known files: they keep their kernel, or `gridrule plan` says which line lost it.

use super::{at_any_size, checked_run, program};
use crate::engine::{Options, PlanChoice};
use crate::luck::Luck;
use crate::plan::Method;
use crate::plan::explain;

const ZERGLING: &str = "read cols, rows
read grid[rows, cols] of chars
cell empty = '0'
cell zergling = '1'
cell sick = '!'
cell dead glyph 'x'
rule zergling -> sick when any(sick in cross)
rule sick -> dead after 3
stop when stable
print time
print grid
";

const EARTHQUAKE: &str = "read rows, cols
read grid[rows, cols] of chars
cell road = '.'
cell epicenter = '@'
cell breakwater = '|'
cell weak = '*'
cell strong = '#'
cell rubble glyph '%'
range mainshock = cross(2) blocked by breakwater
let shocks = count(epicenter in mainshock) + count(rubble in cross)
rule weak -> rubble when shocks >= 1
rule strong -> rubble when shocks >= 2
print time
print grid
";

const LIFE: &str = "read rows, cols
read grid[rows, cols] of chars
edges wrap
cell dead = '.'
cell alive = '#'
let neighbours = count(alive in star)
rule dead -> alive when neighbours == 3
rule alive -> dead when neighbours is not 2..3
stop after 16
print grid
";

fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

fn square(side: usize, symbols: &str) -> String {
    format!("{side} {side}\n{}", Luck::new(7).grid(side, side, symbols))
}

/// Checks that `plan` names the kernel, and that it runs the file as the reference does.
fn keeps(method: Method, text: &str, input: &str) {
    let (words, options) = match method {
        Method::Automaton => ("  the automaton (bfs)", Options::default()),
        _ => ("  bit slices (stepwise)", at_any_size(PlanChoice::Stepwise)),
    };
    let plan = explain(&program(text), text);
    assert!(plan.contains(words), "{text}\n{plan}");
    assert!(checked_run(text, input, options).passes(method) > 2, "{text}");
}

#[test]
fn a_spread_keeps_its_automaton() {
    let input = square(17, &format!("{}{}!", "1".repeat(50), "0".repeat(15)));
    let infection = "rule zergling -> sick when any(sick in cross)";
    let edits: [&[(&str, &str)]; 9] = [
        &[],
        &[("cross", "star"), ("after 3", "after 5")],
        &[("sick", "ill")],
        &[("cell empty", "cell spare = '?'\ncell empty")],
        &[("any(sick in cross)", "count(sick in cross) >= 1")],
        &[(infection, "rule _ -> sick when any(sick in cross) and zergling")],
        &[("any(sick in cross)", "not all(empty or zergling or dead in cross)")],
        &[("in cross)", "in up + down)\nrule zergling -> sick when sick at left or sick at right")],
        &[("after 3", "after delay\nparam delay = 3")],
    ];
    edits.iter().for_each(|edits| keeps(Method::Automaton, &edited(ZERGLING, edits), &input));
}

#[test]
fn thresholds_keep_their_automaton() {
    let third = "cell bunker = 'B'\nrule bunker -> rubble when shocks >= 3\nprint time";
    let edits: [(&[(&str, &str)], &str); 3] = [
        (&[], ""),
        (&[("cross(2)", "cross(3)"), ("print time", third)], "BBB"),
        (&[("shocks >= 2", "1 < count(rubble in cross) + count(epicenter in mainshock)")], ""),
    ];
    for (edits, more) in edits {
        let input = square(17, &format!("{}######..||@{more}", "*".repeat(16)));
        keeps(Method::Automaton, &edited(EARTHQUAKE, edits), &input);
    }
}

#[test]
fn a_threshold_may_come_from_a_field() {
    let text = "read rows, cols\nread grid[rows, cols] of chars as strength
        cell empty = '.'\ncell sand = '1'..'9'
        rule sand -> empty when count(empty in star) >= digit(strength)\nprint time\nprint grid";
    keeps(Method::Automaton, text, &square(17, "..112233456789"));
    // A letter is no digit, and the table must not hide that error.
    let text = text.replace("'1'..'9'", "_");
    let stats = checked_run(&text, &square(17, "..1234x"), Options::default());
    assert_eq!(stats.passes(Method::Automaton), 0);
}

/// More waves than a flood makes between two rounds of bookkeeping, and a timer that spans them.
#[test]
fn a_long_thin_front_keeps_its_timers() {
    let input = format!("1100 1\n!{}\n", "1".repeat(1099));
    let text =
        edited(ZERGLING, &[("after 3", "after 90"), ("stop when stable", "stop after 1050")]);
    let (printed, stats) = super::run(&program(&text), &input, Options::default());
    assert_eq!(printed, format!("1050\n{}{}{}\n", "x".repeat(961), "!".repeat(90), "1".repeat(49)));
    assert_eq!(stats.passes(Method::Automaton), 1050);
}

#[test]
fn life_keeps_its_bit_slices() {
    let input = square(13, "..#");
    let edits: [&[(&str, &str)]; 8] = [
        &[],
        &[("cell dead", "cell spare = '?'\ncell dead")],
        &[("when neighbours == 3", "when 3 == count(not dead in box(1))")],
        &[("is not 2..3", "< 2\nrule alive -> dead when neighbours > 3")],
        &[("== 3", "== births\nparam births = 3")],
        &[("edges wrap", "edges dead")],
        &[("stop after", "stop when count(alive) < 20\nstop after")],
        &[("edges wrap", "edges grow dead")],
    ];
    edits.iter().for_each(|edits| keeps(Method::BitSlices, &edited(LIFE, edits), &input));
}

#[test]
fn endless_rays_that_end_soon_fit_bit_slices() {
    let text = "read rows, cols\nread grid[rows, cols] of chars
        cell floor = '.'\ncell free = 'L'\ncell taken = '#'
        range sight = star(inf) blocked by not floor
        rule free -> taken when not any(taken in sight)
        rule taken -> free when count(taken in sight) >= 5
        stop after 12\nprint grid";
    for edges in ["", "\nedges taken"] {
        keeps(Method::BitSlices, &format!("{text}{edges}"), &square(13, "...LL#"));
    }
}

/// Here every kind is tested for, so none shares its code with what lies past the border.
#[test]
fn nothing_moves_in_from_past_the_border() {
    let text = "read rows, cols\nread grid[rows, cols] of chars
        cell air = '.'\ncell sand = 'o'\ncell wall = '#'
        phase { rule sand -> move left into air when not any(wall in cross) }
        phase { rule sand -> move right into not wall when any(air in cross) }
        phase { rule sand -> move down into not wall }
        stop after 9\nprint grid";
    keeps(Method::BitSlices, text, &square(11, "....oo#"));
}

/// A glider on a torus is left to the automaton, and its cycle is still found.
#[test]
fn a_sparse_cycle_is_skipped_between_bursts() {
    let rows = [".#.", "..#", "###"].into_iter().chain([""; 37]);
    let input: String = rows.map(|row| format!("{row:.<40}\n")).collect();
    let after = |steps: &str| program(&edited(LIFE, &[("after 16", steps)]));
    let options = Options { plan: PlanChoice::Bfs, ..Options::default() };
    // It is back where it began after 160 steps.
    let (printed, stats) =
        super::run(&after("after 160_000_000_000"), &format!("40 40\n{input}"), options);
    assert_eq!(printed, input);
    assert!((1..100_000).contains(&stats.passes(Method::Automaton)));
}

#[test]
fn racing_spreads_stop_at_the_right_step() {
    let text = "read rows, cols\nread grid[rows, cols] of chars
        cell floor = '.'\ncell person = 'J'\ncell fire = 'F'\ncell wall = '#'
        rule floor or person -> fire when any(fire in cross)
        rule floor -> person when any(person in cross)
        stop when any(person and col == 2000) { print time }\nstop when stable\nprint count(person)";
    let input = format!("1 3000\nF..J{}\n", ".".repeat(2996));
    let (printed, stats) = super::run(&program(text), &input, Options::default());
    assert_eq!((&*printed, stats.passes(Method::Automaton)), ("1997\n3\n", 1997));
}

#[test]
fn the_plan_names_the_line_that_costs_a_kernel() {
    let cases = [
        (
            ZERGLING,
            "sick in cross)",
            "sick in cross) with chance 0.5",
            "has a chance:\n    line 7:",
        ),
        (ZERGLING, "in cross)", "in cross(inf))", "endless rays:\n    line 7:"),
        (EARTHQUAKE, "by breakwater", "by strong", "which cells block a ray:\n    line 12:"),
        (LIFE, "stop after 16", "every step { print grid }", "after every step:\n    line 9:"),
        (LIFE, "== 3", "== 3 after 500", "waits too long:\n    line 7:"),
        (LIFE, "== 3", "== 3 and time > 2", "reads the clock:\n    line 7:"),
        (ZERGLING, "when stable", "when regions(sick) > 1", "than count kinds:\n    line 9:"),
    ];
    for (text, old, new, wanted) in cases {
        let text = edited(text, &[(old, new)]);
        let plan = explain(&program(&text), &text);
        assert!(plan.contains(wanted), "{plan}");
    }
}

#[test]
fn bit_tiles_pass_over_blanks_and_blinkers() {
    let ending = "var seen = 0\nset seen += count(alive)\nstop after 70\nprint seen";
    let life = edited(LIFE, &[("edges wrap", "edges grow dead"), ("stop after 16", ending)]);
    let cells = |input: &str| checked_run(&life, input, at_any_size(PlanChoice::Auto)).cells;
    assert!(cells("1 3\n###\n") < 64 * 20);
    let glider = cells("3 3\n.#.\n..#\n###\n");
    assert!((64 * 70..64 * 70 * 5).contains(&glider), "{glider}");
    cells("3 3\n.##\n##.\n.#.\n");
}
