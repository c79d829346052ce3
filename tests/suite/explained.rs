//! The wrong and the mended example of each error and warning.

use std::fs;

use crate::support::{Ended, Folder, fenced_blocks, repository};

/// These need a signal or a full disk.
const WITHOUT_EXAMPLE: [&str; 2] = ["interrupted", "cannot-print"];

fn run_example(section: &str, command: &str, is_wrong: bool) -> Ended {
    let blocks = fenced_blocks(section);
    let block = |what: &str| {
        let marked = |wrong| {
            blocks.iter().find(|(fence, _)| fence[0] == what && fence.contains(&"wrong") == wrong)
        };
        marked(is_wrong).or(marked(false))
    };
    let folder = Folder::with_rules(block("rules").map_or("", |block| block.1));
    if let Some((_, script)) = block("sh") {
        folder.shell(script).printed();
    }
    let mut input_name = String::new();
    if let Some((fence, text)) = block("input") {
        // A last word in the fence is an encoding or an extension.
        let last = fence[1..].last().copied().filter(|&word| word != "wrong");
        let encoding = last.and_then(|word| encoding_rs::Encoding::for_label(word.as_bytes()));
        input_name = format!("input.{}", last.filter(|_| encoding.is_none()).unwrap_or("txt"));
        let text = format!("{text}\n");
        folder.write(&input_name, encoding.unwrap_or(encoding_rs::UTF_8).encode(&text).0);
    }
    let flags = block("flags").map_or("", |block| block.1);
    match block("command") {
        Some((_, command)) => folder.gridrule(command.strip_prefix("gridrule ").unwrap()),
        None => folder.gridrule(&format!("{command} {input_name} {flags}")),
    }
}

fn examples_hold(page: &str, command: &str) {
    let page = fs::read_to_string(repository(page)).unwrap();
    let mut faults = Vec::new();
    for section in page.split("\n## ").skip(1) {
        let code = section.lines().next().unwrap();
        if WITHOUT_EXAMPLE.contains(&code) {
            continue;
        }
        let usual = if section.contains("A warning.") { 0 } else { 3 };
        let exit =
            section.split_once("Exit code ").map_or(usual, |(_, rest)| rest[..1].parse().unwrap());
        let (wrong, mended) =
            (run_example(section, command, true), run_example(section, command, false));
        if wrong.code != Some(exit) || !wrong.stderr.contains(&format!("[{code}]")) {
            faults.push(format!("{code}, wrong: exit {:?}\n{}", wrong.code, wrong.stderr));
        }
        if mended.code != Some(0) || !mended.stderr.is_empty() {
            faults.push(format!("{code}, mended: exit {:?}\n{}", mended.code, mended.stderr));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_examples_of_mistakes_in_rule_files_hold() {
    examples_hold("docs/errors/rules.md", "check mine.rules");
}

#[test]
fn the_examples_of_input_errors_hold() {
    examples_hold("docs/errors/input.md", "run mine.rules");
}

#[test]
fn the_examples_of_run_errors_hold() {
    examples_hold("docs/errors/run.md", "run mine.rules");
}

#[test]
fn explain_shows_a_section_without_its_markup() {
    let text = Folder::new().gridrule("explain row-length").printed();
    assert!(text.starts_with("row-length\n\nA row has more"), "{text}");
    assert!(text.contains("  Wrong rule file:\n    read rows, cols\n"), "{text}");
    assert!(text.contains("  Mended rule file:\n    read cols, rows\n"), "{text}");
    assert!(!text.contains("```") && !text.contains("grids-differ"), "{text}");
    assert!(Folder::new().gridrule("explain").printed().contains("\nrow-length\n"));
    Folder::new().gridrule("explain nothing").says(2, &["`nothing`"]);
}
