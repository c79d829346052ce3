//! Runs the examples in the README and the manual.
//!
//! | Fence | Meaning |
//! | --- | --- |
//! | `rules` | a whole file, which checks with no warning and passes its examples |
//! | `rules,wrong` | a file that fails one of those |
//! | `console` | `$ command` lines, each followed by all that it writes; a line `[...]` stands for any lines |
//! | `LANGUAGE,file=NAME` | is also saved under that name, for the commands that follow |
//!
//! The commands of a page run in order, in one folder that starts with a copy of `rules/`.
//! `$ cat NAME` of a file that is not there yet makes it from the lines shown.

use std::fs;
use std::path::PathBuf;

use crate::support::{Folder, fenced_blocks, repository};

const ANY_LINES: &str = "[...]";

fn pages() -> Vec<PathBuf> {
    let (mut pages, mut folders) = (
        ["README.md", "tests/messages.md", "tests/stories.md"].map(repository).to_vec(),
        vec![repository("docs")],
    );
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() && path != repository("docs/errors") && !path.ends_with("node_modules")
            {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                pages.push(path);
            }
        }
    }
    pages
}

fn fault_in_rules(text: &str, is_wrong: bool) -> Option<String> {
    let script = "gridrule check --deny-warnings mine.rules; gridrule test mine.rules";
    let ended = Folder::with_rules(text).shell(script);
    match (ended.code, is_wrong) {
        (Some(0), false) | (Some(1 | 3), true) => None,
        (Some(0), true) => Some(format!("{text}is marked as wrong, and is not")),
        _ => Some(format!("{text}gives\n{}{}", ended.stdout, ended.stderr)),
    }
}

/// Each command, with its continued lines, and the lines shown after it.
fn commands(block: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for line in block.lines() {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (_, Some((command, _))) if command.ends_with('\\') => *command += &format!("\n{line}"),
            (Some(command), _) => commands.push((command.to_owned(), Vec::new())),
            (None, Some((_, shown))) => shown.push(line),
            (None, None) => panic!("a console block starts with `$ `:\n{block}"),
        }
    }
    commands
}

fn lines_match(shown: &[&str], written: &[&str]) -> bool {
    match (shown, written) {
        ([ANY_LINES, rest @ ..], _) => {
            (0..=written.len()).any(|n| lines_match(rest, &written[n..]))
        }
        ([a, shown @ ..], [b, written @ ..]) => {
            a.trim_end() == b.trim_end() && lines_match(shown, written)
        }
        _ => shown.iter().chain(written).all(|line| line.is_empty()),
    }
}

fn fault_in_command(folder: &Folder, command: &str, shown: &[&str]) -> Option<String> {
    if let ["cat", name] = command.split(' ').collect::<Vec<_>>()[..]
        && !folder.path(name).exists()
    {
        folder.write(name, shown.join("\n") + "\n");
    }
    let written = folder.shell(&format!("exec 2>&1\n{command}")).stdout;
    (!lines_match(shown, &written.lines().collect::<Vec<_>>()))
        .then(|| format!("$ {command}\nshows\n{}\nbut writes\n{written}", shown.join("\n")))
}

fn faults_in_page(markdown: &str) -> Vec<String> {
    let (folder, mut faults) = (Folder::new(), Vec::new());
    assert!(
        folder
            .command("cp")
            .arg("-R")
            .arg(repository("rules"))
            .arg(".")
            .status()
            .unwrap()
            .success()
    );
    for (fence, text) in fenced_blocks(markdown) {
        let text = format!("{text}\n");
        if let Some(name) = fence.iter().find_map(|word| word.strip_prefix("file=")) {
            folder.write(name, &text);
        }
        match fence[0] {
            "rules" => faults.extend(fault_in_rules(&text, fence.contains(&"wrong"))),
            "console" => faults.extend(
                (commands(&text).iter())
                    .filter_map(|(command, shown)| fault_in_command(&folder, command, shown)),
            ),
            _ => {}
        }
    }
    faults
}

#[test]
fn every_example_in_the_docs_does_what_it_shows() {
    let mut report = String::new();
    for page in pages() {
        for fault in faults_in_page(&fs::read_to_string(&page).unwrap()) {
            report += &format!("\n--- {}\n{fault}\n", page.display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn a_page_that_misleads_is_noticed() {
    let faults = |blocks: &[(&str, &str)]| {
        let block = |(fence, text): &(&str, &str)| format!("\n```{fence}\n{text}\n```\n");
        faults_in_page(&blocks.iter().map(block).collect::<String>()).len()
    };
    let file = ("rules,file=size.rules", "print rows\nprint cols");
    let session = "$ cat map\n..\n$ gridrule run size.rules \\\n  map\n";
    assert_eq!(faults(&[file, ("console", &format!("{session}[...]\n2"))]), 0);
    assert_eq!(faults(&[file, ("console", &format!("{session}1"))]), 1);
    assert_eq!(faults(&[("rules", "print nothing"), ("rules,wrong", "print 1")]), 2);
}
