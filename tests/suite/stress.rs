//! `stress`, and `test` with a command. Most programs on trial are rule files with a mistake.

use std::os::unix::process::ExitStatusExt;

use crate::support::{Ended, Folder};
use crate::terminal::Terminal;

const NUMBER: &str = "read a\nassume a is 0..1000\nfill grid[1, 1]\nprint a\n";

/// The input that breaks the file once `right` is replaced with `wrong`.
#[track_caller]
fn find(rules: &str, right: &str, wrong: &str) -> String {
    let folder = Folder::with_rules(rules);
    folder.write("wrong.rules", rules.replace(right, wrong));
    folder
        .shell("gridrule stress mine.rules --seconds 100 --out 1.in -- gridrule run wrong.rules")
        .says(1, &[]);
    folder.gridrule("validate mine.rules 1.in --strict").printed();
    folder.gridrule("test mine.rules --cases .").printed();
    folder.shell("gridrule test mine.rules --cases . -- gridrule run wrong.rules").says(1, &[]);
    folder.read("1.in")
}

/// Runs `stress` with a script as the program.
fn stress(folder: &Folder, flags: &str, script: &str) -> Ended {
    folder
        .write("mine.sh", script)
        .shell(&format!("gridrule stress mine.rules {flags} -- sh mine.sh"))
}

#[track_caller]
fn finds(ended: Ended, words: &[&str]) {
    let ended = ended.says(1, &[]);
    assert!(words.iter().all(|word| ended.stdout.contains(word)), "{}", ended.stdout);
}

/// Waits for the process whose id is in this file to be gone, or to be a zombie.
#[track_caller]
fn is_ended(folder: &Folder, file: &str) {
    let is_alive = format!("ps -o stat= -p $(cat {file}) | grep -qv Z");
    folder
        .shell(&format!(
            "ps -p $$; for i in $(seq 300); do {is_alive} || exit 0; sleep 0.1; done; exit 1"
        ))
        .printed();
}

#[test]
fn a_find_shrinks_to_the_fewest_cases_cells_and_rounds() {
    let islands = "cases counted\nread n\nassume n is 1..30\nread grid[n, n] of chars\n\
        cell sea = '.'\ncell land = '#'\nprint regions(land)";
    let found = find(islands, "(land)", "(land, via: star)");
    assert!(["1\n2\n#.\n.#\n", "1\n2\n.#\n#.\n"].contains(&&*found), "{found}");
    let points = "read n, m, k\nassume n is 1..20 and m is 1..20\nfill grid[n, m]\ncell soil\ncell plant\n\
        repeat k {\n  read r, c\n  start [r, c] -> plant\n}\nprint count(plant)";
    assert_eq!(find(points, "count(plant)", "count(plant and col < 19)"), "1 20 1\n0 19\n");
    let heights = "read grid of numbers as h\nassume all(h is 1..1000)\nprint max(h)";
    assert_eq!(find(heights, "max(h)", "max(h) % 256"), "256\n");
    let list = "read n\nread a[n] of numbers\nfill grid[1, 1]\nprint a[0]";
    assert_eq!(find(list, "a[0]", "sorted(a)[0]"), "2\n1 0\n");
}

#[test]
fn a_file_with_choices_is_read_without_making_them() {
    let rules = "read grid[1, 1] of digits as h\nchoose k in 0..1\nfield g = 9 // (h + k)\nprint max(sum(g) over choices)";
    let folder = Folder::with_rules(rules);
    folder.gridrule_on("validate mine.rules - --strict", "0\n").printed();
    let ended = stress(&folder, "--seconds 100", "read h; echo $((9 / h))");
    ended.says(5, &["the rule file itself fails", "--- input\n0\n"]);
}

#[test]
fn a_right_program_is_not_accused() {
    let said = stress(
        &Folder::with_rules(NUMBER),
        "--seconds 0.3",
        "read a; echo \"$a \"; echo; echo noise >&2",
    );
    assert!(said.printed().contains(" tiny, "));
}

#[test]
fn a_crash_a_flood_and_a_hang_are_finds() {
    let folder = Folder::with_rules(NUMBER);
    let unless_small =
        |what: &str| format!("read a; if [ $a -lt 3 ]; then echo $a; else {what}; fi");
    let found =
        |flags, what| stress(&folder, &format!("--seconds 100 {flags}"), &unless_small(what));
    finds(found("", "echo $a; echo oops >&2; exit 7"), &["exit code 7", "--- input\n3\n", "oops"]);
    finds(found("", "kill -ABRT $$"), &["SIGABRT"]);
    finds(found("", "yes"), &["too much", "more lines"]);
    finds(found("", "printf '\\033[2J'"), &["␛[2J"]);
    finds(
        found("--time-limit 1", "sleep 600 & echo $! > pid; wait"),
        &["did not end in 1 s", "--- input\n3\n"],
    );
    is_ended(&folder, "pid");
}

#[test]
fn what_a_program_leaves_running_is_ended_and_is_no_hang() {
    let folder = Folder::with_rules(NUMBER);
    stress(&folder, "--seconds 0.1", "sleep 600 & echo $! > pid; cat").printed();
    is_ended(&folder, "pid");
}

#[test]
fn progress_is_shown_and_ctrl_c_ends_the_children() {
    let folder = Folder::with_rules(NUMBER);
    folder.write("mine.sh", "sleep 600 & echo $! > pid; wait");
    let script = "exec $GRIDRULE stress mine.rules --time-limit 600 --out 1.in -- sh mine.sh";
    let mut terminal = Terminal::open(&folder, script);
    terminal.shows(&["0 inputs tried"]).press("\x03");
    assert_eq!(terminal.ends().signal(), Some(2));
    is_ended(&folder, "pid");
    assert_eq!(folder.names(), ["mine.rules", "mine.sh", "pid"]);
}

#[test]
fn a_program_that_cannot_be_started_is_no_find() {
    let folder = Folder::with_rules(NUMBER);
    folder.write("plain", "cat").write("1.in", "1\n").write("1.ans", "1\n");
    for command in ["./nothing", "plain", "./plain", "sh nothing.sh", "env nothing"] {
        folder.gridrule(&format!("stress mine.rules -- {command}")).says(2, &["cannot be started"]);
        folder
            .gridrule(&format!("test mine.rules --cases . -- {command}"))
            .says(2, &["cannot be started"]);
    }
    folder.gridrule("stress mine.rules --out plain -- sh plain").says(2, &["same file"]);
    folder.gridrule("stress mine.rules --out 1.ans -- cat").says(2, &[".in"]);
    for flags in
        ["-- cat", "--tolerance 1", "--cases . --time-limit 1", "--cases . --seed 1 -- cat"]
    {
        folder.gridrule(&format!("test mine.rules {flags}")).says(2, &[]);
    }
}

#[test]
fn a_failure_of_the_rule_file_is_not_blamed_on_the_program() {
    let folder = Folder::with_rules(
        "read a\nassume a is 0..9\nfill grid[1, 1]\nprint a + 0 // (a // 5 - 1)",
    );
    let ended = stress(&folder, "--seconds 100 --out 1.in", "cat");
    ended.says(5, &["the rule file itself fails", "--- input\n5\n", "division-by-zero"]);
    assert_eq!(folder.names(), ["mine.rules", "mine.sh"]);
}

#[test]
fn the_users_generator_gets_seeds_and_its_finds_shrink() {
    let folder = Folder::with_rules(NUMBER);
    folder.write("gen.sh", "echo $(($1 * $2))");
    let wrong = "read a; echo $((a % 700))";
    finds(
        stress(&folder, "--seconds 100 --seed 2 --gen 'sh gen.sh 300'", wrong),
        &["seed 3", "--- input\n700\n"],
    );
    stress(&folder, "--seed 1 --gen 'sh gen.sh 2000'", wrong).says(4, &["seed 1", "`a` is 2000"]);
    stress(&folder, "--gen false", wrong).says(2, &["the generator"]);
}

#[test]
fn stress_and_test_compare_alike() {
    let folder = Folder::with_rules(NUMBER);
    folder.write("data/1.in", "0\n").write("data/1.ans", "0\n");
    folder.write(
        "check.sh",
        "cmp -s $1 $3 || exit 3; grep -q '^is' $2 || { echo no verb >&2; exit 1; }",
    );
    for (flags, script, code) in [
        ("", "read a; echo $a.001", 1),
        ("--tolerance 1e-3", "read a; echo $a.001", 0),
        ("--tolerance 1e-4", "read a; echo $a.001", 1),
        ("--tolerance 2", "read a; echo $((a + 1))", 1),
        ("--tolerance 2", "echo nan", 1),
        ("--checker 'sh check.sh'", "echo is", 0),
        ("--checker 'sh check.sh'", "cat", 1),
        ("--checker 'sh -c \"exit 3\"'", "cat", 2),
    ] {
        let seconds = if code == 0 { 0.2 } else { 100.0 };
        stress(&folder, &format!("--seconds {seconds} {flags}"), script).says(code, &[]);
        folder
            .shell(&format!("gridrule test mine.rules --cases data {flags} -- sh mine.sh"))
            .says(code, &[]);
    }
    folder.write("data/1.ans", "0.00001\n");
    folder.gridrule("test mine.rules --cases data").says(1, &[]);
    folder.gridrule("test mine.rules --cases data --tolerance 1e-4").printed();
}
