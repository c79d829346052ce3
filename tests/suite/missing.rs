//! Values that a grid file lacks, under every plan.

use crate::support::{Ended, Folder};

const HEAD: &str = "read grid of numbers as h\ncell gap = nodata\ncell land = _\ncell mark\n";
const HEIGHTS: &str = "5,,7\n1,2,9\n";

/// How the plans end, given that all end alike.
fn run_on(rules: &str, table: &str, flags: &str) -> (Ended, Folder) {
    let folder = Folder::with_rules(&format!("{HEAD}{rules}\n"));
    folder.write("in.csv", table);
    let under = |plan| folder.gridrule(&format!("run mine.rules in.csv --plan {plan} {flags}"));
    let wanted = under("reference");
    for plan in ["auto", "bfs", "stepwise"] {
        let got = under(plan);
        assert_eq!((got.code, got.stdout), (wanted.code, wanted.stdout.clone()), "{plan}: {rules}");
    }
    (wanted, folder)
}

fn printed(rules: &str) -> String {
    run_on(rules, HEIGHTS, "").0.printed()
}

#[test]
fn queries_leave_a_missing_cell_out() {
    assert_eq!(printed("print min(h), mean(h), count(h < 2), list(h)"), "1 4.8 1 5 7 1 2 9\n");
    assert_eq!(printed("print all(h > 0), product(h), count(_ where h >= 0)"), "true 630 5\n");
    assert_eq!(printed("print grid of min(h in cross)"), "1 2 9\n2 1 2\n");
    assert_eq!(printed("print grid of sum(h in region(_))"), "24 24 24\n24 24 24\n");
}

#[test]
fn a_fallback_takes_any_missing_value() {
    assert_eq!(printed("print grid of (h + 1) ?? -1"), "6 -1 8\n2 3 10\n");
    assert_eq!(printed("print h[0, 1] ?? 4, sum(sum(h ?? 0 in right))"), "4 18\n");
    assert_eq!(printed("print grid of count(h > (my h ?? 6) in cross)"), "0 1 1\n2 1 0\n");
}

#[test]
fn a_rule_does_not_match_where_its_own_value_is_missing() {
    for test in ["h < 1", "not (h >= 1)", "all(h + 3 < my h in up + down) and [0, 1]"] {
        let rules = format!("rule _ -> mark when {test}\nprint count(mark)");
        assert_eq!(printed(&rules), "0\n", "{test}");
    }
}

#[test]
fn an_owner_among_gaps_is_no_peak() {
    let rules = "rule _ -> mark when all(h < my h in cross)\nprint count(mark)";
    assert_eq!(run_on(rules, "1,NA,NA,NA,2\n", "").0.printed(), "2\n");
}

#[test]
fn paths_and_regions_do_not_enter_a_missing_cell() {
    assert_eq!(printed("print distance(from: [0, 0], cost: h)[0, 2]"), "19\n");
    assert_eq!(printed("print distance(from: [0, 0], through: h < 99)[0, 2]"), "4\n");
    assert_eq!(printed("print regions(h > 4), count(distance(from: h < 1) < inf)"), "2 0\n");
}

#[test]
fn a_value_is_missing_until_it_is_written_and_moves_with_its_cell() {
    assert_eq!(printed("rule gap -> h = 0\nprint min(h), count(h == h + 0)"), "0 6\n");
    assert_eq!(printed("field g = 2 * h\nprint grid of g ?? -1"), "10 -1 14\n2 4 18\n");
    let moved = "field g = h carried\nrule gap -> move down into land\nprint grid of g ?? -1";
    assert_eq!(printed(moved), "5 2 7\n1 -1 9\n");
}

#[test]
fn any_other_read_is_an_error_that_names_the_cell() {
    for rules in [
        "print max(sum(h in cross))",
        "print count(h > h[0, 1])",
        "rule _ -> h += 1\nstop after 1\nprint 1",
        "rule land -> mark when row == 1 and h at up > 0\nprint 1",
        "print grid of h",
    ] {
        run_on(rules, HEIGHTS, "").0.says(5, &["missing-value", "[0, 1]", "??"]);
    }
}

#[test]
fn a_saved_expression_keeps_the_gaps_unless_it_fills_them() {
    let saved = |expression| {
        let (ended, folder) = run_on("print 1", HEIGHTS, &format!("--save {expression}=out.csv"));
        ended.printed();
        let reread = folder.write("mine.rules", format!("{HEAD}print grid of h ?? -1\n"));
        reread.gridrule("run mine.rules out.csv").printed()
    };
    assert_eq!(saved("100//h"), "20 -1 14\n100 50 11\n");
    assert_eq!(saved("h??0"), "5 0 7\n1 2 9\n");
}

#[test]
fn many_gaps_in_a_large_grid_are_left_out_alike() {
    let cell = |n: usize| if n % 7 < 2 { "NA".to_owned() } else { (n % 11).to_string() };
    let row =
        |row: usize| (0..90).map(|col| cell(row * 91 + col + 2)).collect::<Vec<_>>().join(",");
    let table: String = (0..40).map(|n| row(n) + "\n").collect();
    let rules =
        "rule land -> h = max(h in star + here) - 1\nstop after 3\nprint sum(h), regions(h > 6)";
    assert!(run_on(rules, &table, "--header no --index no").0.printed().contains(' '));
}

#[test]
fn a_chance_per_neighbour_visits_only_cells_that_have_such_a_neighbour() {
    let rules = "start [0, 0] -> mark\nstop after 9\nprint count(mark)\n\
                 rule land -> mark with chance min(1.0, h * time) per mark in cross";
    let table = format!("{}NaN\n", "1,".repeat(999));
    let ended = run_on(rules, &table, "").1.gridrule("run mine.rules in.csv --plan bfs --stats");
    let visits = ended.stderr.split("cells evaluated: ").nth(1).unwrap();
    let visits: u32 = visits.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
    assert!(ended.stdout == "10\n" && visits < 2000, "{ended:?}");

    // No cell tries, but whether the missing one does is not known.
    let unknown = "rule land -> mark with chance 0.5 per h > 99 in cross\nstop after 1\nprint 1";
    run_on(unknown, HEIGHTS, "").0.says(5, &["missing"]);
}

#[test]
fn a_fallback_takes_a_missing_value_that_the_blanks_of_an_endless_grid_meet() {
    let rules = "read grid of floats as h\ncell sea = nodata | 0\ncell land = _\nedges grow sea\n\
        let gap = h[0, 1]\n\
        print 0[best(land, by: sum(1 in right where h > 0))] ?? 7\n\
        print count(gap > 0 and land) ?? 7, sum(gap * h) ?? 7.5\n\
        print length(list(h where gap > 0 and land)) ?? 7\n";
    let folder = Folder::new();
    folder.write("gaps.rules", rules).write("h.csv", "1,NaN,0\n");
    for plan in ["reference", "auto"] {
        let outcome = folder.shell(&format!("gridrule run gaps.rules h.csv --plan {plan}"));
        assert_eq!(outcome.printed(), "7\n7 7.5\n7\n", "{plan}");
    }
}
