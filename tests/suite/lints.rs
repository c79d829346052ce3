//! Errors that `# allow:` lifts, and the warnings beside them.

use serde_json::Value;

use crate::support::{Folder, run};

pub const KINDS: &str = "cell a = '.'\ncell b = '#'\nfield h = 0\nvar v = 0\nprint sum(h), v\n";

pub fn diagnostics(rules: &str) -> Vec<Value> {
    let json = Folder::with_rules(rules).gridrule("check --format json mine.rules").stdout;
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// `SEVERITY CODE` for each diagnostic.
fn found(rules: &str) -> Vec<String> {
    let word = |each: &Value, key: &str| each[key].as_str().unwrap().to_owned();
    diagnostics(rules)
        .iter()
        .map(|each| word(each, "severity") + " " + &word(each, "code"))
        .collect()
}

/// The lint must be on the last line.
#[track_caller]
fn is_denied(rules: &str, code: &str) {
    assert_eq!(found(rules), [format!("error {code}")], "{rules}");
    let refused = run(rules, "").says(3, &[&format!("`# allow: {code}`")]);
    assert_eq!(refused.stdout, "");
    assert_eq!(found(&format!("{rules} # allow: {code}")), [""; 0], "{rules}");
}

#[test]
fn a_part_that_cannot_mean_what_it_says_is_an_error_until_it_is_allowed() {
    for (rules, code) in [
        ("print count(a and b)", "two-kinds"),
        ("print count(a and h > 0 and b)", "two-kinds"),
        ("print count(kind != a or kind != b)", "two-kinds"),
        ("rule a -> b when h > 0 and b", "two-kinds"),
        ("print count(any(h > h in cross))", "forgotten-my"),
        ("print count(any(my h > my h in cross))", "forgotten-my"),
        ("print sum(sum(h - h in cross))", "forgotten-my"),
        ("print max(size(region(kind == kind)))", "forgotten-my"),
        ("let mine = h\nprint count(any(h > mine in cross))", "forgotten-my"),
        ("print count(reached(from: a, through: h <= h + 1))", "forgotten-my"),
        ("stop when count(a) == count(a)", "forgotten-my"),
        ("set v += 1\nset v = 0 when v == 3", "unreachable-set"),
        ("stop after 3\nrule a -> b when age < 1", "age-zero"),
        ("stop after 3\nset v += count(age is 0)", "age-zero"),
        ("start [-1, 0] -> b", "position-off-grid"),
        ("origin 1\nprint count([0, _])", "position-off-grid"),
    ] {
        is_denied(&format!("{KINDS}{rules}"), code);
    }
}

#[test]
fn a_kind_that_no_input_can_have_is_an_error_until_it_is_allowed() {
    let spans: String =
        (0..200).map(|n| format!("cell k{n} = {}..{}\n", 2 * n, 2 * n + 1)).collect();
    for (format, kinds) in [
        ("chars", "cell a = _\ncell b = '#'"),
        ("chars", "cell a = 'a'..'m'\ncell c = 'n'..'z'\ncell b = 'f'..'t'"),
        ("chars", "cell a = _\ncell b = _"),
        ("floats", "cell a = ..-0.5\ncell c = -0.5..2\ncell b = -1..1.5"),
        ("floats", "cell a = 1\ncell b = 1.0"),
        ("numbers", "cell a = nodata\ncell b = nodata"),
        ("numbers", "cell a = _\ncell b = 0.5"),
        ("digits", "cell a = 0\ncell b = 10"),
        ("numbers", &format!("{spans}cell b = 390..399")),
    ] {
        is_denied(&format!("read grid of {format}\nprint count(b)\n{kinds}"), "unreachable-kind");
    }
}

#[test]
fn a_part_that_may_be_right_is_no_error() {
    for (rules, code) in [
        ("print count(a != b)", "two-kinds"),
        ("print count(floor(h) == h)", "forgotten-my"),
        ("let d = distance(from: a)\nprint count(d + 1 == d)", "forgotten-my"),
        ("stop after 3\nrule a -> b when age is 0 | 1", "age-zero"),
        ("print max(distance(from: a, through: a))", "infinite-distance"),
    ] {
        assert_eq!(found(&format!("{KINDS}{rules}")), [format!("warning {code}")], "{rules}");
    }
    for rules in [
        &format!("{KINDS}let m = 3\nlet n = 3\nprint m == n, inf == inf"),
        &format!("{KINDS}param m = 3\nparam n = 3\nprint m == n"),
        &format!(
            "{KINDS}rule a -> b when b at up or not b\nevery step {{ print count(age == 0) }}"
        ),
        "origin 1\nread up\nfill grid[2, 2]\nprint count([up, 1])",
        "edges grow a\ncell a = '.'\ncell b = '#'\nprint count(b and [-1, 0])",
        "read grid of floats\ncell a = ..1\ncell b = 2..\ncell c = 1..2\nprint count(c)",
        "read grid of digits\ncell a = 0..9\ncell b = _\ncell c = nodata\nprint count(b or c)",
        "read grid of digits\ncell a = 0..9\ncell b = 10\nrule a -> b\nprint grid of int(b)",
    ] {
        assert_eq!(found(rules), [""; 0], "{rules}");
    }
}

#[test]
fn a_file_whose_only_errors_are_lints_is_formatted() {
    let folder = Folder::with_rules(&format!("{KINDS}{}", "print count(a  and b)\n".repeat(150)));
    folder.gridrule("check mine.rules").says(3, &["two-kinds"]);
    assert_eq!(folder.gridrule("fmt mine.rules").says(0, &[]).stderr, "");
    assert!(folder.read("mine.rules").ends_with("print count(a and b)\n"));
}

#[test]
fn only_a_comment_allows() {
    let example = "example \"e\" {\n  input \"\"\"\n    # allow: x\n  \"\"\"\n}";
    assert_eq!(found(&format!("print \"# allow: x\"\n{example}")), [""; 0]);
    for rules in [
        "print \"# allow: two-kinds \", count(a and b)",
        "# print count(b and a) # allow: two-kinds\nprint count(a and b)",
        "print 1 # allow: two-kinds\nprint count(a and b)",
    ] {
        assert_eq!(found(&format!("{KINDS}{rules}")), ["error two-kinds"], "{rules}");
    }
}

#[test]
fn an_allow_covers_its_line_and_the_blocks_that_start_there() {
    for rules in [
        "stop when not any(a and b) { print 1 } # allow: two-kinds",
        "# allow: two-kinds\nphase {\n  rule a and b -> a\n  rule b and a -> b\n}",
        "print count(a and # a note # allow: two-kinds: on purpose\n  b)",
        "# allow: start-off-grid\nrepeat 2 {\n  start [5, 5] -> b\n  start [-1, 0] -> b\n}",
        "start [-1, 0] -> b # allow: position-off-grid",
        "# allow: other-rule",
    ] {
        assert_eq!(run(&format!("{KINDS}{rules}"), ".").says(0, &[]).stderr, "", "{rules}");
    }
}

#[test]
fn an_allow_that_lifts_nothing_says_why() {
    for (rules, words) in [
        ("print 1 # allow: unsued", "did you mean `unused`?"),
        ("print 1 # allow: wrong-type", "`wrong-type` cannot be allowed"),
        ("print 1 # allow: everything", "no warning has the code `everything`"),
        ("print 1 # allow: start-off-grid", "on no `start`"),
        ("print 1\n# allow: unused", "on no statement"),
    ] {
        run(rules, ".").says(0, &["warning[unknown-allow]", words]);
    }
}

#[test]
fn a_read_above_cases_gets_a_warning_unless_it_reads_naturally() {
    for (rules, warns) in [
        ("read w[2] of numbers\ncases until end\nfill grid[1, 1]", true),
        ("read t\ncases counted\nfill grid[1, 1]", true),
        ("read grid[2, 2] of chars\ncases until end\nread r, c", true),
        ("repeat 2 { read k }\ncases until end\nread grid of chars", true),
        ("read n\ncases until n == 0\nread grid[n, n] of chars", false),
        ("read n\nread grid[n, n] of chars\ncases until end", false),
        ("cases counted\nread w[2] of numbers\nfill grid[1, 1]", false),
    ] {
        let wanted = Vec::from_iter(warns.then_some("warning read-above-cases"));
        assert_eq!(found(&format!("{rules}\nprint 1")), wanted, "{rules}");
    }
}
