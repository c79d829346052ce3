//! The commands, their flags and their exit codes.

use crate::support::{Folder, repository, run};

const ICEBERG: &str = "3 7\n0 0 0 0 0 0 0\n0 9 9 1 9 9 0\n0 0 0 0 0 0 0\n";
const ENDLESS: &str =
    "fill grid[1, 1]\nfield x = 0.0\nrule _ -> x = random()\nstop when any(x > 1)\n";

#[test]
fn a_bundled_file_runs_from_any_folder_under_every_plan() {
    let folder = Folder::new();
    folder.write("in.txt", ICEBERG);
    for flags in ["", "--plan bfs", "--plan stepwise --threads 2", "--plan reference --threads 1"] {
        assert_eq!(folder.gridrule(&format!("run iceberg in.txt {flags}")).printed(), "1\n");
    }
    assert_eq!(folder.gridrule_on("run iceberg -", ICEBERG).printed(), "1\n");
    folder.write("iceberg", b"\x7fELF\0\0\0");
    assert_eq!(folder.gridrule_on("run iceberg", ICEBERG).printed(), "1\n");
    folder.write("iceberg", "fill grid[1, 1]\nprint 42\n");
    assert_eq!(folder.gridrule("run iceberg").printed(), "42\n");
}

#[test]
fn every_bundled_file_is_listed_shown_and_right() {
    let folder = Folder::new();
    let listing = folder.gridrule("list").printed();
    assert!(listing.starts_with("iceberg "), "{listing}");
    for line in listing.lines() {
        let (name, about) = line.split_once(' ').unwrap();
        assert!(folder.gridrule(&format!("show {name}")).printed().contains(about.trim()));
        assert!(about.trim().len() > 10, "{line}");
    }
    let rules = repository("rules");
    folder.gridrule(&format!("check --deny-warnings {}", rules.display())).printed();
    let tested = folder.gridrule(&format!("test {}", rules.display()));
    assert_eq!(tested.stderr, "");
    assert!(tested.printed().ends_with(" passed, 0 failed\n"));
    folder.gridrule("show nothing").says(2, &["gridrule list"]);
}

#[test]
fn each_sort_of_failure_has_its_exit_code() {
    let folder = Folder::with_rules(ENDLESS);
    folder.gridrule("run").says(2, &["<RULES>"]);
    folder.gridrule("run missing.rules").says(2, &["missing.rules"]);
    folder.gridrule("run iceberg missing.txt").says(2, &["missing.txt"]);
    folder.gridrule("run iceberg .").says(2, &["name a file inside it"]);
    folder.gridrule("run mine.rules --timeout 0").says(2, &["above 0"]);
    run("print nothing\n", "").says(3, &["mine.rules:1:7"]);
    folder.gridrule_on("run iceberg", "x").says(4, &["input:1:1"]);
    run("read n\nfill grid[1, 1]\nprint 1 // n\n", "0").says(5, &["division by zero"]);
    folder.gridrule("run mine.rules --max-steps 5").says(6, &["5 steps"]);
    folder.gridrule("run mine.rules --timeout 0.05").says(6, &["time limit"]);
    folder
        .write("big.rules", "#".repeat((16 << 20) + 1))
        .gridrule("check big.rules")
        .says(6, &["16 MiB"]);
}

#[test]
fn a_slip_on_the_command_line_is_named() {
    let folder = Folder::new();
    folder.gridrule("run icebreg").says(2, &["did you mean the bundled file `iceberg`"]);
    folder.gridrule("explain row-lenght").says(2, &["did you mean `row-length`"]);
    folder.gridrule("mine.rules map.txt").says(2, &["`gridrule run mine.rules`"]);
    folder.gridrule("run life --steps -1").says(2, &["invalid value '-1' for '--steps"]);
    folder.gridrule("run iceberg --save 1+heigth=a.csv").says(3, &["[command line:1:3]"]);
    folder.gridrule_on("run life", "x = 3, y = 1\n3o!\n").says(4, &["ends in .rle"]);
    folder.write("dem.TIF", b"II*\0\xff").gridrule("run life dem.TIF").says(4, &["gdal_translate"]);
}

#[test]
fn params_seeds_and_steps_come_from_the_command_line() {
    let folder = Folder::with_rules(
        "param n = 1\nparam c = 'a'\nfill grid[1, 1]\nfield x = random()\n\
         stop after 5 { print \"own\" }\nprint n, c, time\nprint sum(x)\n",
    );
    let lines = |flags: &str| -> Vec<String> {
        folder
            .gridrule(&format!("run mine.rules {flags}"))
            .printed()
            .lines()
            .map(Into::into)
            .collect()
    };
    assert_eq!(lines("")[..2], ["own", "1 a 5"]);
    assert_eq!(lines("--set n=-4 --set c=z --steps 9")[0], "-4 z 9");
    assert_eq!(lines("--seed 0"), lines(""));
    assert_ne!(lines("--seed 1"), lines(""));
    folder.gridrule("run mine.rules --set m=1").says(2, &["no param `m`", "`n`, `c`"]);
    folder.gridrule("run mine.rules --set n=1.5").says(2, &["1.5"]);
}

#[test]
fn an_example_gives_its_input_params_and_seed() {
    let folder = Folder::with_rules(
        "param k = 1\nread n\nfill grid[1, n]\nfield x = random()\nprint k * n, sum(x)\n\
         example \"a\" {\n input \"\"\"\n2\n\"\"\"\n}\n\
         example \"b\" {\n set k = 5\n seed 9\n input \"\"\"\n3\n\"\"\"\n}\n",
    );
    for (example, input, flags) in [
        ("", "2", ""),
        ("2", "3", "--set k=5 --seed 9"),
        ("2 --set k=7 --seed 0", "3", "--set k=7"),
    ] {
        assert_eq!(
            folder.gridrule(&format!("run mine.rules --example {example}")).printed(),
            folder.gridrule_on(&format!("run mine.rules {flags}"), input).printed()
        );
    }
    assert!(folder.gridrule("plan mine.rules --example 2").printed().contains("1 by 3"));
    assert!(folder.gridrule("why mine.rules --example 2 --cell 0,2").printed().contains("0,2"));
    assert!(
        folder.gridrule("sweep mine.rules --example 2 --vary k=2").printed().contains("\n2,9,0,6,")
    );
    assert_ne!(folder.gridrule("run iceberg --example").printed(), "");
    folder.gridrule("run mine.rules --example 3").says(2, &["has 2 examples"]);
    folder.gridrule("run mine.rules in.txt --example").says(2, &["cannot be used with"]);
    folder.gridrule("run --example iceberg").says(2, &["after the rule file"]);
    Folder::with_rules(ENDLESS).gridrule("run mine.rules --example").says(2, &["no `example`"]);
}

#[test]
fn stats_and_plans_say_what_runs() {
    let folder = Folder::new();
    let ended = folder.gridrule_on("run iceberg --stats --plan reference", ICEBERG);
    let ended =
        ended.says(0, &["plan: reference", "steps: 1", "cells evaluated", "time:", "memory:"]);
    assert_eq!(ended.stdout, "1\n");
    assert!(folder.gridrule("plan zergling").printed().starts_with("plan: bfs\n"));
    assert!(folder.gridrule("plan life").printed().starts_with("plan: stepwise\n"));
    assert!(folder.write("in", ICEBERG).gridrule("plan iceberg in").printed().contains("3 by 7"));
    folder.write("in", "x").gridrule("plan iceberg in").says(4, &["in:1:1"]);
}

#[test]
fn check_reports_on_every_file_as_text_or_json() {
    let folder = Folder::new();
    folder.write("all/a \"1\".rules", "cell 바다 = '.'\nprint count(바다) + nothing\n");
    folder.write("all/deep/b.rules", "cell unused = '.'\n");
    folder.gridrule("check all").says(3, &["error[", "warning["]);
    let json = folder.gridrule("check all --format json").says(3, &[]).stdout;
    let first = json.lines().next().unwrap();
    assert!(first.contains(r#"a \"1\".rules","severity":"error""#), "{first}");
    assert!(first.ends_with(r#""line":2,"column":19,"end_line":2,"end_column":26}"#), "{first}");
    assert_eq!(json.lines().count(), 2, "{json}");
    folder.gridrule("check all/deep").says(0, &["warning["]);
    folder.gridrule("check all/deep --deny-warnings").says(3, &["warning["]);
    folder.gridrule("check missing.rules all/deep").says(2, &["missing.rules", "warning["]);
}

#[test]
fn test_shows_a_diff_for_each_failure_and_goes_on() {
    let example = |name: &str, input: &str, output: &str| {
        format!(
            "example \"{name}\" {{\n input \"\"\"\n{input}\n\"\"\"\n output \"\"\"\n{output}\n\"\"\"\n}}\n"
        )
    };
    let examples =
        [example("wrong", "2", "5"), example("broken", "x", "0"), example("right", "3", "6")];
    let folder =
        Folder::with_rules(&format!("read n\nfill grid[1, 1]\nprint 2 * n\n{}", examples.concat()));
    let shown = folder.gridrule("test mine.rules").says(1, &[]).stdout;
    for part in
        ["FAILED mine.rules: wrong", "    -5\n    +4\n", "bad-value", "ok     mine.rules: right"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(shown.ends_with("1 passed, 2 failed\n"), "{shown}");

    folder.write("data/1.in", "1\n").write("data/1.out", "2 \r\n\r\n");
    folder.write("data/2.in", "2\n").write("data/2.ans", "4");
    assert!(
        folder.gridrule("test mine.rules --cases data").printed().ends_with("2 passed, 0 failed\n")
    );
    folder.write("data/2.ans", "40").gridrule("test mine.rules --cases data").says(1, &[]);
    folder.write("data/3.in", "").gridrule("test mine.rules --cases data").says(2, &["3.in"]);
}

#[test]
fn test_passes_over_no_case() {
    let with = |files: &[(&str, &str)]| {
        let folder = Folder::with_rules("read n\nfill grid[1, 1]\nprint 2 * n\n");
        folder.write("c/1.in", "1").write("c/1.ans", "2");
        files.iter().for_each(|(name, text)| _ = folder.write(&format!("c/{name}"), text));
        folder.gridrule("test mine.rules --cases c")
    };
    let litter =
        [("1.out", "stale"), ("._1.in", ""), ("a.out", ""), ("main.cpp", ""), ("1.desc", "")];
    assert!(with(&litter).printed().ends_with("1 passed, 0 failed\n"));
    for [input, answer] in [["a/b/2.in", "a/b/2.ans"], ["2.IN", "2.OUT"], [".x/2.in", ".x/2.out"]] {
        assert!(with(&[(input, "2"), (answer, "5")]).says(1, &[]).stdout.contains(input));
    }
    for [input, answer] in [
        ["2.txt", "2.ans"],
        ["input/input2.txt", "output/output2.txt"],
        ["main.in.2", "main.out.2"],
        ["02", "02.a"],
    ] {
        with(&[(input, "2"), (answer, "5")]).says(2, &[answer, "NAME.in"]);
    }
}

#[test]
fn test_gives_the_examples_its_seed_and_params() {
    let folder = Folder::with_rules(
        "param k = 1\nfill grid[1, 1]\nfield x = random()\nprint k, sum(x)\n\
         example \"a\" {\n set k = 2\n seed 3\n output \"\"\"\nwrong\n\"\"\"\n}\n",
    );
    let printed = folder.gridrule("run mine.rules --set k=7 --seed 8").printed();
    assert!(folder.gridrule("test mine.rules --set k=7 --seed 8").stdout.contains(&printed));
}

#[test]
fn an_example_that_never_ends_fails() {
    let output = "example \"endless\" {\n output \"\"\"\n 1\n \"\"\"\n}\n";
    let silent = Folder::with_rules(&format!("{ENDLESS}{output}"));
    assert!(
        silent.gridrule("test mine.rules --timeout 0.1").says(1, &[]).stdout.contains("time-limit")
    );
    let talkative = Folder::with_rules(&format!("{ENDLESS}every step {{ print time }}\n{output}"));
    assert!(talkative.gridrule("test mine.rules").says(1, &[]).stdout.contains("more lines"));
}

#[test]
fn help_version_and_completions_are_there() {
    let folder = Folder::new();
    for command in ["", "run", "check", "test", "sweep", "new"] {
        assert!(
            folder
                .gridrule(&format!("{command} --help"))
                .printed()
                .contains("Examples:\n  gridrule")
        );
    }
    let version = format!("gridrule {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(folder.gridrule("--version").printed(), version);
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.gridrule(&format!("completions {shell}")).printed().contains("max-memory"));
    }
}

#[cfg(target_os = "linux")]
mod on_linux {
    use super::*;

    #[test]
    fn a_closed_pipe_ends_a_run_quietly_and_a_full_disk_does_not() {
        let folder = Folder::with_rules(&format!("{ENDLESS}every step {{ print time }}\n"));
        let ended = folder.shell("{ gridrule run mine.rules; echo $? >&2; } | head -n 2");
        assert_eq!((&*ended.stdout, &*ended.stderr), ("0\n1\n", "0\n"));
        folder.shell("gridrule run mine.rules --steps 1 > /dev/full").says(2, &["cannot-print"]);
        folder.shell("gridrule list > /dev/full").says(2, &["cannot-print"]);
        folder.shell("gridrule --help > /dev/full").says(2, &["cannot-print"]);
    }

    #[test]
    fn a_run_on_a_terminal_says_what_it_waits_for() {
        let folder = Folder::new();
        if folder.shell("command -v script").code != Some(0) {
            return eprintln!("skipped: `script` is not installed");
        }
        let typed = format!("printf '{}' | script -qec 'gridrule run iceberg' /dev/null", ICEBERG);
        let shown = folder.shell(&typed).printed();
        assert!(
            shown.contains("waiting for the input, which starts with `read rows, cols`"),
            "{shown}"
        );
        assert_eq!(folder.gridrule_on("run iceberg", ICEBERG).stderr, "");
    }

    #[test]
    fn the_default_memory_limit_follows_ulimit() {
        let folder = Folder::with_rules("fill grid[30000, 30000]\nprint count(_)\n");
        folder.shell("ulimit -v 409600; gridrule run mine.rules").says(6, &["300 MiB"]);
    }
}
