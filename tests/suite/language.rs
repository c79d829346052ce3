//! Runs the examples of the repository's rule files under every plan.

use std::fs;
use std::path::PathBuf;

use crate::support::{BINARY, Ended, Folder, repository, run};

const PLANS: [&str; 4] = ["auto", "bfs", "stepwise", "reference"];

fn gridrule(arguments: &[&str], paths: &[PathBuf], stdin: &str) -> Ended {
    Ended::of(Folder::new().command(BINARY).args(arguments).args(paths), stdin.as_bytes())
}

#[track_caller]
fn examples_pass(paths: &[PathBuf]) {
    for plan in PLANS {
        let ended = gridrule(&["test", "--plan", plan], paths, "");
        assert!(!ended.stderr.contains("has no `example`"), "{}", ended.stderr);
        assert!(ended.printed().ends_with(" 0 failed\n"), "under {plan}");
    }
}

/// How a file must fail.
struct Failure {
    exit: i32,
    code: String,
}

/// The files that each pin a sentence of the language. One that must fail gives its exit code and
/// its error's code on its first line, as `# fails 5: [overflow] why`.
fn semantics() -> impl Iterator<Item = (PathBuf, String, Option<Failure>)> {
    fs::read_dir(repository("tests/semantics")).unwrap().map(|entry| {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let failure = text.strip_prefix("# fails ").map(|rest| {
            let head = rest.split_once(']').and_then(|(head, _)| head.split_once(": ["));
            let (exit, code) = head.unwrap_or_else(|| panic!("{path:?} names no error"));
            Failure { exit: exit.parse().unwrap(), code: code.to_owned() }
        });
        (path, text, failure)
    })
}

/// The input of an example, without its indent.
fn input_of(example: &str) -> String {
    let text = example.split("input \"\"\"\n").nth(1).and_then(|rest| rest.split("\"\"\"").next());
    let lines = text.unwrap_or_default().trim_end().lines();
    lines.map(|line| format!("{}\n", line.strip_prefix("    ").unwrap_or(line))).collect()
}

#[test]
fn each_sentence_of_the_language_holds() {
    let paths: Vec<_> = semantics().filter(|file| file.2.is_none()).map(|file| file.0).collect();
    examples_pass(&paths);
}

#[test]
fn each_failure_has_its_error_and_its_exit_code() {
    for (path, text, failure) in semantics() {
        let Some(Failure { exit, code }) = failure else { continue };
        assert!(text.contains("\nexample \""), "{path:?}");
        for input in text.split("\nexample \"").skip(1).map(input_of) {
            for plan in PLANS {
                let ended = gridrule(&["run", "--plan", plan], std::slice::from_ref(&path), &input);
                let is_right =
                    ended.code == Some(exit) && ended.stderr.contains(&format!("error[{code}]"));
                assert!(is_right, "{path:?} under {plan}: {ended:?}");
            }
        }
    }
}

#[test]
fn problems_from_judges_get_their_answers() {
    examples_pass(&[repository("tests/problems")]);
}

#[test]
fn the_bundled_files_pass_their_examples_with_no_warning() {
    examples_pass(&[repository("rules")]);
    gridrule(&["check", "--deny-warnings"], &[repository("rules")], "").printed();
}

#[test]
fn after_at_only_a_direction_hides_a_built_in_one() {
    for (names, wanted) in [
        ("let up = h at up\nlet seen = up", "1"),
        ("let seen = h at up\nlet up = seen + 1", "1"),
        ("let up = turn_left(down)\nlet seen = h at up", "5"),
        (
            "let seen = h at up\nlet up = if h at left > 0 then down else right\nlet left = seen",
            "7",
        ),
        (
            "let above = left\nlet up = if h at above > 0 then down else right\nlet seen = h at up",
            "7",
        ),
    ] {
        let rules = format!("fill grid[3, 3]\nfield h = 3 * row + col\n{names}\nprint seen[1, 1]");
        assert_eq!(run(&rules, "").printed().trim(), wanted, "{names}");
    }
    run("let up = turn_left(down at up)\nprint 1", "").says(3, &["[cycle]"]);
}
