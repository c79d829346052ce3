//! `--plan`, `--without` and `--stats`.

use crate::support::Folder;

const SPREAD: &str = "fill grid[200, 200]\ncell tree = 'T'\ncell fire = '*'\n\
    start tree -> fire when row == 3 and col == 5\nrule tree -> fire when any(fire in cross)\n\
    print time, count(fire)\n";

const SOUP: &str = "fill grid[130, 130]\ncell dead = '.'\ncell alive = '#'\n\
    start dead -> alive when (row * row + 3 * col * col + row * col) % 7 < 3\n\
    rule dead -> alive when count(alive in box) == 3\n\
    rule alive -> dead when count(alive in box) < 2 or count(alive in box) > 3\n\
    stop after 200\nprint grid\n";

fn stats(rules: &str, flags: &str) -> (String, String) {
    let ended = Folder::with_rules(rules).gridrule(&format!("run mine.rules --stats {flags}"));
    let ended = ended.says(0, &[]);
    (ended.stdout, ended.stderr)
}

/// As the command lists them, so that a new one is tested too.
fn fast_paths() -> Vec<String> {
    let refusal = Folder::new().gridrule("run life --without nothing").says(2, &[]).stderr;
    let list = refusal.split_once("[possible values: ").unwrap().1.split_once(']').unwrap().0;
    list.split(',').map(|name| name.trim().to_owned()).collect()
}

#[test]
fn the_bytecode_plan_uses_no_other_executor() {
    for rules in [SPREAD, SOUP] {
        let (printed, said) = stats(rules, "--plan bytecode");
        assert_eq!(printed, stats(rules, "").0);
        let passes: Vec<_> = said.lines().filter(|line| line.starts_with("passes: ")).collect();
        assert!(!passes.is_empty(), "{said}");
        assert!(passes.iter().all(|line| line.ends_with("(bytecode)")), "{said}");
    }
}

#[test]
fn a_path_that_is_switched_off_does_not_run() {
    for (rules, path, executor) in
        [(SPREAD, "automaton", "(the automaton"), (SOUP, "bit-slices", "(bit slices)")]
    {
        let (with, without) = (stats(rules, ""), stats(rules, &format!("--without {path}")));
        assert!(with.1.contains(executor), "{}", with.1);
        assert!(!without.1.contains(executor), "{}", without.1);
    }
}

#[test]
fn without_any_fast_path_or_all_of_them_the_same_bytes_are_printed() {
    let (folder, paths) = (Folder::new(), fast_paths());
    assert!(paths.len() > 5, "{paths:?}");
    folder.write("spread.rules", SPREAD).write("soup.rules", SOUP);
    let files = ["spread.rules", "soup.rules --steps 20", "iceberg --example", "cheese --example"];
    for file in files {
        let printed = |flags: &str| folder.gridrule(&format!("run {file} {flags}")).printed();
        let wanted = printed("");
        for path in paths.iter().chain([&paths.join(",")]) {
            assert_eq!(printed(&format!("--without {path}")), wanted, "{file} without {path}");
        }
    }
}

#[test]
fn the_manual_names_each_fast_path() {
    let manual = include_str!("../../docs/command-line.md");
    for path in fast_paths() {
        assert!(manual.contains(&format!("`{path}`")), "{path}");
    }
}

#[test]
fn stats_say_what_was_declined_and_what_was_skipped() {
    let (_, said) = stats(&SPREAD.replace("200, 200", "6, 6"), "");
    assert!(said.contains("\ndeclined by the automaton, at line 5: the grid is too"), "{said}");
    let blinker =
        "fill grid[2, 2]\nfield h = 0\nrule _ -> h = 1 - h\nstop after 1000000\nprint time\n";
    let (_, said) = stats(blinker, "--plan bytecode");
    assert!(said.contains("\nsteps: 1000000 (") && said.contains(" skipped)\n"), "{said}");
}

#[test]
fn one_change_does_not_send_a_wide_range_to_bytecode() {
    let rules = "fill grid[100, 100]\nfield lit = false\nrule [50, 50] -> lit = not lit\n\
        rule _ -> lit = true when count(lit in diamond(20)) > 1\nstop when time == 60\nprint time\n";
    let (_, said) = stats(rules, "--without skip-steps");
    assert!(said.contains("(SIMD code)") && !said.contains("(bytecode)"), "{said}");
}
