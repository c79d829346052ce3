//! What a user is told of each mistake in a rule file.
//!
//! The snapshots are in `tests/mistakes`. To renew them, run with `UPDATE_SNAPSHOTS=1`, and then
//! read each change as a user would.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{BINARY, Ended, Folder, repository};

#[track_caller]
fn assert_snapshot(path: &Path, found: &str) {
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(path, found).unwrap();
    }
    let kept = fs::read_to_string(path).unwrap_or_default();
    let diff = similar::TextDiff::from_lines(kept.as_str(), found);
    assert!(kept == found, "{}\n{}", path.display(), diff.unified_diff());
}

fn diagnostics(folder: &Folder, path: &str) -> Vec<Value> {
    let json = folder.gridrule(&format!("check --format json {path}")).stdout;
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// `LINE CODE` for each diagnostic.
fn found(rules: &str) -> Vec<String> {
    let all = diagnostics(&Folder::with_rules(rules), "mine.rules");
    all.iter().map(|each| format!("{} {}", each["line"], each["code"].as_str().unwrap())).collect()
}

#[test]
fn each_wrong_file_is_told_what_its_first_line_asks_for() {
    let folder = repository("tests/mistakes");
    let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().unwrap() == "rules") {
        let (name, text) = (path.file_name().unwrap(), fs::read_to_string(&path).unwrap());
        let (severity, line) = text[2..].split(':').next().unwrap().split_once(' ').unwrap();
        let ended =
            Ended::of(Command::new(BINARY).current_dir(&folder).arg("check").arg(name), b"");
        let place = format!("{}:{line}:", name.display());
        let shown = ended.says(if severity == "error" { 3 } else { 0 }, &[&place]).stderr;
        assert!(shown.starts_with(severity) && shown.matches("  help: ").count() == 1, "{shown}");
        assert_snapshot(&path.with_extension("stderr"), &shown);
    }
}

/// In `slips.txt`, the lines that start with `>` are a slip, and those after them what is said of it.
#[test]
fn each_slip_is_explained() {
    const BEFORE: &str = "cell a = '.'\ncell b = '#'\nfield h = 0\nvar v = 0\nprint h[0, 0] + v\n";
    let (path, folder) = (repository("tests/mistakes/slips.txt"), Folder::new());
    let kept = fs::read_to_string(&path).unwrap();
    let slips: Vec<Vec<&str>> = (kept.split("\n\n"))
        .map(|case| case.lines().filter_map(|line| line.strip_prefix("> ")).collect())
        .collect();
    for (index, lines) in slips.iter().enumerate() {
        folder.write(
            &format!("{index}.rules"),
            format!("{BEFORE}{}\nprint count(a)\n", lines.join("\n")),
        );
    }
    let (all, mut shown) = (diagnostics(&folder, "."), String::new());
    for (index, lines) in slips.iter().enumerate() {
        lines.iter().for_each(|line| writeln!(shown, "> {line}").unwrap());
        for each in all.iter().filter(|each| each["file"] == format!("./{index}.rules")) {
            let [code, message, help] =
                ["code", "message", "help"].map(|key| each[key].as_str().unwrap());
            let line = each["line"].as_i64().unwrap() - BEFORE.lines().count() as i64;
            writeln!(shown, "{line}:{} [{code}] {message}\n  help: {help}", each["column"])
                .unwrap();
        }
        shown.push('\n');
    }
    assert_snapshot(&path, &shown[..shown.len() - 1]);
}

#[test]
fn every_error_is_found_in_one_run_and_none_follows_from_another() {
    let rules = "\
read rows cols
read grid[rows, cols] of numbers as height;
cell sea = 0 // open water
cel ice = 1..
let thaw = count(sea in cross
phase melt until {
  rule ice -> height -= thaw if height > thaw
  rule ice -> sea when hieght <= thaw
}
stop when time = 5 { print regions(ice) }
print count(sea, star)
";
    let wanted = [
        "1 syntax",
        "2 foreign-syntax",
        "3 foreign-syntax",
        "4 unknown-statement",
        "5 unmatched-bracket",
        "6 syntax",
        "7 foreign-syntax",
        "10 foreign-syntax",
        "11 wrong-arguments",
    ];
    assert_eq!(found(rules), wanted);
    let mended = rules.replace("until {", "{");
    assert!(found(&mended).contains(&"8 unknown-name".to_owned()));
}

#[test]
fn an_allow_comment_lifts_one_lint_of_one_statement() {
    let rules = "\
let a = 1  # allow: unused
let b = 2
# allow: two-kinds, unused since it is for --track, mostly

let c = x and
  y
let d = x and y  # allow: two-kinds
cell x = 'x'
cell y = 'y'  # allow: no-print
";
    assert_eq!(found(rules), ["2 unused", "7 unused"]);
}

#[test]
fn what_only_looks_like_a_mistake_gets_no_warning() {
    let kinds = "cell a = '.'\ncell b = '#'\nfield h = 0\nprint sum(h)\nstop after 3\n";
    for rules in [
        "rule a -> b when not any(b)",
        "rule a -> b when count(b) < 5",
        "rule a -> b when count(b) == 0",
        "rule a -> b when any(b in cross) and count(b) > 5",
        "rule a -> h += 1 when h < 3\nrule a -> b when h >= 3",
        "rule a -> h += 1 when edge\nrule a -> b when not edge",
        "rule a -> h += 1 when edge\nrule a -> b",
        "rule a -> b when h == h // 2 * 2 or a and b at up",
        "phase { rule a -> b }\nphase { rule b -> h = 1 when age == 0 }",
        "rule a -> b with chance 0.5\nrule a -> h = 1 with chance 0.9",
        "rule b -> h = max(distance(from: b, through: a))",
        "let _spare = 1\nrule [0, 0] -> b",
    ] {
        assert_eq!(found(&format!("{kinds}{rules}\n")), [""; 0], "{rules}");
    }
}

#[test]
fn a_rule_file_means_the_same_however_it_is_saved() {
    let text = "cell 물 = '~'  # sea\nprint count(물),\n  1\nexample \"e\" {\n  input \"\"\"\n    ~~\n  \"\"\"\n  output \"\"\"\n    2 1\n  \"\"\"\n}\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ways: [Vec<u8>; 9] = [
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("\u{feff}{text}\x1a").into(),
        text.replace('\n', "\n\t  ").into(),
        text.replace("  ", "\u{a0}\u{3000}").replace(" = ", "\u{a0}=\u{200b}").into(),
        text.replacen('물', "\u{1106}\u{116e}\u{11af}", 1).into(),
        text.trim_end().into(),
        utf16,
    ];
    for bytes in ways {
        Folder::new().write("mine.rules", bytes).gridrule("test mine.rules").printed();
    }
}

#[test]
fn nesting_and_depth_are_taken_up_to_their_limits_and_refused_past_them() {
    let nested = |n| format!("print {}1{}", "abs(".repeat(n), ")".repeat(n));
    let chain = |n| format!("print 1{}", " + time".repeat(n));
    let choices = |n| format!("print {}0", "if idle then 1 else ".repeat(n));
    let lets = |n: usize| {
        let steps: String = (0..n).map(|i| format!("let v{i} = v{} + 1\n", i + 1)).collect();
        format!("print v0\n{steps}let v{n} = time")
    };
    for taken in [nested(200), chain(9_999), choices(9_999), lets(9_999)] {
        assert_eq!(found(&taken), [""; 0]);
    }
    for refused in [nested(201), nested(50_000), chain(11_000), choices(11_000), lets(11_000)] {
        let found = found(&refused);
        assert!(matches!(&found[..], [only] if only.ends_with("too-deep")), "{found:?}");
    }
}

/// With backtracking, each level would double the time.
#[test]
fn a_mistake_deep_inside_patterns_is_found_at_once() {
    for level in ["1 is 1 + (", "1 is 1..-(", "[1 | ", "f(a: ", "if if 1 then ", "h at f("] {
        assert_eq!(found(&format!("print {}$", level.repeat(90))).len(), 1, "{level}");
    }
}

#[test]
fn an_input_given_as_the_rule_file_is_one_error() {
    let grid = format!("300 300\n{}", format!("{}\n", ".x".repeat(150)).repeat(300));
    Folder::with_rules(&grid).gridrule("check mine.rules").says(3, &["belong in the input"]);
    assert_eq!(found(&grid), ["1 unknown-statement"]);
}

/// Comparing each wrong name with each right one, or each line with each, would take many minutes.
#[test]
fn a_long_file_is_checked_and_compared_in_one_go() {
    let lines = |line: fn(usize) -> String| (0..20_000).map(line).collect::<String>();
    let kinds = lines(|n| format!("cell  kind{n}\n"));
    let found = found(&(kinds.clone() + &lines(|n| format!("rule _ -> kint{n}\n"))));
    assert_eq!((found.len(), &*found[0]), (101, "20001 unknown-name"));
    let diff = Folder::with_rules(&kinds).gridrule("fmt --check mine.rules").says(1, &[]).stdout;
    assert_eq!(diff.matches("\n+cell kind").count(), 20_000);
}
