//! `gen` and `validate`.

use std::collections::BTreeSet;

use crate::support::{Folder, repository};

/// The inputs of the first seeds, each of which `validate --strict` has accepted.
#[track_caller]
fn inputs(rules: &str, flags: &str) -> Vec<String> {
    const COUNT: usize = 20;
    let folder = Folder::with_rules(rules);
    folder.gridrule(&format!("gen mine.rules --count {COUNT} --out data {flags}")).printed();
    folder.gridrule("validate mine.rules data --strict").printed();
    (1..=COUNT).map(|number| folder.read(&format!("data/{number}.in"))).collect()
}

fn numbers(text: &str) -> Vec<i64> {
    text.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

fn largest(rules: &str) -> String {
    Folder::with_rules(rules).gridrule("gen mine.rules --size max").printed()
}

#[test]
fn every_bundled_problem_accepts_its_examples_and_makes_cases_that_it_passes() {
    let (folder, mut problems) = (Folder::new(), 0);
    for path in
        ["rules", "rules/examples"].iter().flat_map(|path| repository(path).read_dir().unwrap())
    {
        let path = path.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        if !text.contains("\nassume ") {
            continue;
        }
        let name = path.file_stem().unwrap().to_str().unwrap();
        for example in text.split("input \"\"\"\n").skip(1) {
            let input = example.split("\"\"\"").next().unwrap();
            folder.gridrule_on(&format!("validate {name} -"), input).printed();
        }
        let script = format!(
            "gridrule gen {name} --size small --count 8 --out {name}.d
            gridrule validate {name} {name}.d --strict; gridrule test {name} --cases {name}.d"
        );
        assert!(folder.shell(&script).printed().ends_with("8 passed, 0 failed\n"));
        problems += 1;
    }
    assert!(problems >= 12, "{problems}");
}

#[test]
fn a_seed_gives_one_input_and_seeds_vary_in_size() {
    let rules = "read n, m\nassume n is 1..60 and m is 1..60\nread grid[n, m] of chars\n\
        cell a = '.'\ncell b = '#'\nprint count(b)";
    let made = inputs(rules, "");
    assert_eq!(made, inputs(rules, ""));
    assert_eq!(Folder::with_rules(rules).gridrule("gen mine.rules --seed 4").printed(), made[4]);
    assert!(made.iter().collect::<BTreeSet<_>>().len() > 17);
    assert!(made.iter().any(|text| text.len() < 20) && made.iter().any(|text| text.len() > 1000));
    assert!(inputs(rules, "--size small").iter().all(|text| text.len() < 150));
}

#[test]
fn values_keep_to_their_bounds_and_to_each_other() {
    let rules = "read low, high, odd, pick, free\nassume 1 <= low and low <= high and high <= 1000\n\
        assume odd is 1..99 and odd % 2 == 1\nassume pick is -7 | 300..302\nfill grid[1, 1]\nprint free";
    let made: Vec<_> = inputs(rules, "").iter().map(|text| numbers(text)).collect();
    for values in &made {
        let [low, high, odd, pick, free] = values[..] else { panic!("{values:?}") };
        assert!(1 <= low && low <= high && high <= 1000 && odd % 2 == 1, "{values:?}");
        assert!([-7, 300, 301, 302].contains(&pick) && (0..10).contains(&free), "{values:?}");
    }
    assert!(made.iter().any(|values| values[0] > 100));
}

#[test]
fn what_blind_draws_would_not_meet_is_met_at_the_limits() {
    let head = "read n, m\nassume n is 3..60 and m is 3..70\nread grid[n, m] of chars\n\
        cell wall = '#'\ncell floor = '.'\ncell start = 'S'\ncell exit = 'E'\nprint count(wall)\n";
    for promise in [
        "count(start) == 1 and count(exit) == 2 and all(wall where edge)",
        "regions(floor) == 1 and count(floor) is 100..200",
        "regions(floor) == 7 and not any(start or exit)",
        "count(start) == 1 and count(exit) == 1 and min(distance(from: start, through: not wall) where exit) < inf",
        "count(start) == 1 and all(wall or reached(from: start, through: not wall))",
        "start[0, 0] and exit[n - 1, m - 1] and count(start) + count(exit) == 2",
        "count(wall) == count(floor)",
        "all((wall at down ?? true) where wall) and count(wall) > 100",
        "not any(start and any(start in star)) and count(start) >= 20",
    ] {
        let made = inputs(&format!("{head}assume {promise}"), "--size max");
        assert!(made.iter().all(|text| text.starts_with("60 70\n")), "{promise}");
    }
}

#[test]
fn max_reaches_products_counts_and_the_number_of_cases() {
    let sides = numbers(&largest(
        "read a, b\nassume a * b <= 600 and a <= 30\nfill grid[a, b]\nprint count(_)",
    ));
    assert_eq!(sides, [30, 20]);
    assert!(
        largest("cases counted\nread a\nassume case <= 40\nfill grid[1, 1]\nprint a")
            .starts_with("40\n")
    );
    let points = "read n, k\nassume n is 1..30 and k is 1..900\nfill grid[n, n]\ncell soil\ncell plant\n\
        repeat k {\n  read r, c\n  start [r, c] -> plant\n}\nassume count(plant) == k\nprint regions(plant)";
    let text = largest(points);
    assert!(text.starts_with("30 900\n"));
    assert_eq!(text.lines().skip(1).collect::<BTreeSet<_>>().len(), 900);
}

#[test]
fn every_form_of_input_is_made() {
    for (reads, shows) in [
        (
            "read n\nread a[n] of numbers\nread b[_] of chars\nread float x, char c\nassume x is 0.25..0.5",
            "0.",
        ),
        ("read table[_] of \"p={x},{_} v={float y}\"\nread n\nread table[n] of a, char b", " v="),
        (
            "repeat until end {\n  on \"up {a}\" { assume a is 50..60 }\n  on \"down\\n{char b}{c}\" { }\n}",
            "up 5",
        ),
        ("read \"Game {id}:\"\nrepeat until line ends { read a }\nread b", ": "),
        ("cases until a < 0\nread a, b", "\n-1 -1\n"),
        ("cases until end\nread a", "\n"),
    ] {
        let made = inputs(&format!("{reads}\nfill grid[1, 1]\nprint 1"), "");
        assert!(made.iter().any(|text| text.contains(shows)), "{reads}\n{made:?}");
    }
    for reads in [
        "read grid of chars ragged\ncell a = '.'\ncell b = '#'",
        "read grid of chars\ncell a = ' '\ncell b = '#'",
        "read grid of digits as h\nread grid of floats as f\nassume all(f is -1.5..1.5) and sum(h) <= 20",
        "read grid[2, _, _] of numbers as h\nassume cols is 12..14 and max(h) == 77",
    ] {
        inputs(&format!("{reads}\nprint rows"), "");
    }
}

#[test]
fn the_items_of_lists_and_tables_keep_to_their_bounds() {
    let rules = "read n\nassume n is 2..300\nread a[n] of numbers\nread table[n] of x, y\nfill grid[1, 1]\n\
        assume all(v is 100..999 for v in a)\nassume all(x[i] is -50..-1 for i in 0..n - 1) and min(y) >= 20\n\
        assume all(a[i] < a[i + 1] for i in 0..n - 2)\nprint sum(a)";
    assert!(inputs(rules, "--size max").iter().all(|text| text.starts_with("300\n")));
    let folder = Folder::with_rules(rules);
    folder
        .gridrule_on("validate mine.rules -", "2 100 1000 -1 20 -1 20")
        .says(4, &["`a[1]` is 1000"]);
    let listed =
        folder.write("1.in", "2 100 101 -1 20 -1 20").gridrule("validate mine.rules .").printed();
    assert!(listed.contains("v == 999") && !listed.contains("v == 100"), "{listed}");
}

#[test]
fn the_first_example_gives_the_layout() {
    let rules = "cases until n == 0\nread n, m\nassume n is 2..2 and m is 2..2\nread grid[n, 1, m] of chars\n\
        cell a = 'x'\nprint 1\nexample \"spaced\" {\n  input \"\"\"\n    2 3\n    x x x\n\n    x x x\n\n    0 7\n  \"\"\"\n}";
    for text in inputs(rules, "") {
        assert_eq!(text.replace("2 2\nx x\n\nx x\n\n", ""), "0 7\n");
    }
}

#[test]
fn promises_that_cannot_hold_are_named() {
    let folder = Folder::with_rules(
        "read grid[2, 2] of digits as h\nassume h[0, 0] < 5\nassume sum(h) == 40\nprint 1",
    );
    folder.gridrule("gen mine.rules --out data").says(4, &["no-valid-input", "mine.rules:3:8"]);
    assert_eq!(folder.names(), ["mine.rules"]);
    folder.gridrule("gen mine.rules --count 2").says(2, &["--out"]);
}

#[test]
fn validate_names_the_value_or_the_cell_at_fault() {
    let folder = Folder::new();
    for (input, words) in [
        ("2 3\n0 0 0\n0 0 0\n", "`rows` is 2"),
        ("3 3\n0 0 0\n0 11 0\n0 0 0\n", "cell [1, 1] is `ice`, and `height` is 11"),
        ("3 5\n0 0 0 0 0\n0 1 0 1 0\n0 0 0 0 0\n", "`regions(ice)` is 2"),
        ("3 3\n0 0 0\n0 1 0\n0 0 0\n7\n", "left over"),
    ] {
        folder.gridrule_on("validate iceberg -", input).says(4, &[words]);
    }
    folder
        .gridrule_on("validate zergling -", "2 1\n10\n2 1\n")
        .says(4, &["cell [1, 2] is `empty`"]);
    folder.write("data/1.in", "2 3\n").write("data/deep/2.in", "3 3\n0 0 0\n0 10 0\n0 0 0\n");
    let ended = folder.gridrule("validate iceberg data").says(4, &["1.in"]);
    assert!(ended.stdout.starts_with("1 valid, 1 not\n"), "{}", ended.stdout);
    assert!(ended.stdout.contains("rows == 300") && !ended.stdout.contains("height == 10"));
}

#[test]
fn strict_wants_a_judges_layout() {
    let folder = Folder::with_rules("read a, float b\nread grid of chars\nprint a, b");
    folder.gridrule_on("validate mine.rules - --strict", "0 1.50\nab\n").printed();
    for (input, cause) in [
        ("0  1.5\nab\n", "space to spare"),
        ("0 1.5 \nab\n", "space to spare"),
        ("0\t1.5\nab\n", "tab"),
        ("0 1.5\r\nab\r\n", "CR"),
        ("+1 1.5\nab\n", "sign to spare"),
        ("-0 1.5\nab\n", "sign to spare"),
        ("01 1.5\nab\n", "zero to spare"),
        ("0\n1.5\nab\n", "ends too soon"),
        ("0 1.5\nab", "no line end"),
        ("0 1.5\nab\n\n", "blank line"),
        ("\u{feff}0 1.5\nab\n", "BOM"),
    ] {
        folder.gridrule_on("validate mine.rules -", input).printed();
        folder.gridrule_on("validate mine.rules - --strict", input).says(4, &[cause]);
    }
}
