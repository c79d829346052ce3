//! `why`. Whole stories are pinned in `tests/stories.md`.

use crate::support::Folder;

#[test]
fn every_plan_tells_the_same_story_of_a_random_run() {
    let folder = Folder::new();
    let why = |plan: &str| {
        let command =
            format!("why forest-fire --cell 3,4 --seed 5 --set lightning=0.01 --all --plan {plan}");
        folder.gridrule_on(&command, "10 12 60\n").printed()
    };
    let story = why("reference");
    assert!(story.contains("it drew") && story.contains("fire -> empty"), "{story}");
    for plan in ["bfs", "stepwise", "auto"] {
        assert_eq!(why(plan), story, "{plan}");
    }
}

#[test]
fn a_long_chain_is_folded_and_reaches_the_input() {
    let map = format!("1 400\n@{}\n", "*".repeat(399));
    let why = |flags: &str| {
        Folder::new().gridrule_on(&format!("why earthquake --cell 0,399 {flags}"), &map)
    };
    let story = why("").printed();
    assert!(
        story.contains("... 391 more causes") && story.contains("0,0 is epicenter in the input")
    );
    assert!(story.lines().count() < 30, "{story}");
    assert_eq!(why("--all").printed().matches("weak -> rubble, by").count(), 397);
}

#[test]
fn a_neighbour_that_has_burnt_out_is_no_cause_of_a_fire() {
    let folder = Folder::with_rules(
        "cell tree = 'T'\ncell flare = 'f'\ncell fire = '*'\ncell ash = 'x'\n\
         rule flare -> fire\nrule fire -> ash after 3 when col == 2\n\
         rule tree -> fire after 4 when any(fire in cross)\nprint time\n",
    );
    let story = folder.gridrule_on("why mine.rules --cell 0,1", "fT*\n").printed();
    assert!(
        story.contains("step 1: at 0,0, flare -> fire") && !story.contains("at 0,2"),
        "{story}"
    );
}

#[test]
fn the_test_that_fails_is_quoted_as_it_was_written() {
    let folder = Folder::with_rules(
        "read grid of digits as x\nrule _ -> x = 0 when x > 1 and (x is 5..7) and col == 9\nprint time\n",
    );
    for (col, test) in ["x > 1", "x is 5..7", "col == 9"].into_iter().enumerate() {
        let story =
            folder.gridrule_on(&format!("why mine.rules --cell 0,{col}"), "136\n").printed();
        assert!(story.contains(&format!("`{test}` is false")), "{story}");
    }
}

#[test]
fn a_run_that_fails_is_told_as_far_as_it_got() {
    let folder =
        Folder::with_rules("fill grid[1, 1]\nfield x = 2\nrule _ -> x -= 1 + 0 // x\nprint time\n");
    let ended = folder.gridrule("why mine.rules --cell 0,0").says(5, &["step 3"]);
    assert!(ended.stdout.contains("step 2: x 1 -> 0"), "{}", ended.stdout);
}

#[test]
fn cells_and_cases_are_named_as_the_file_counts_them() {
    let folder = Folder::with_rules(
        "origin 1\ncases counted\nread grid[2, 1, 1] of digits as x\nprint x[1, 1, 1]\n",
    );
    let why =
        |flags: &str| folder.gridrule_on(&format!("why mine.rules {flags}"), "2\n1\n2\n3\n4\n");
    assert!(
        why("--cell 2,1,1 --case 2")
            .printed()
            .starts_with("Cell 2,1,1 is a cell (x = 4) in the input.")
    );
    why("--cell 1,1").says(2, &["LAYER,ROW,COL"]);
    why("--cell 0,1,1").says(2, &["off the grid", "from 1,1,1 to 2,1,1"]);
    why("--cell 1,1,1 --case 3").says(2, &["no case 3", "2 cases"]);
    why("--cell one").says(2, &["such as 2,4"]);
}

fn shown(rules: &str, flags: &str, input: &str) -> String {
    Folder::with_rules(rules).gridrule_on(&format!("why mine.rules {flags}"), input).printed()
}

#[test]
fn a_way_takes_only_steps_that_the_file_allows_and_adds_up_to_the_value() {
    let heights = ["19111", "19191", "11191", "99991"];
    let rules = "read grid of digits as h\nlet d = distance(from: [0, 0], via: right + down + up, cost: h * 0.5)\n\
                 print d[3, 4]\n";
    for (row, col) in (0..4).flat_map(|row| (0..5).map(move |col| (row, col))) {
        let story = shown(rules, &format!("--cell {row},{col} --show d"), &heights.join("\n"));
        let leg = |line: &str| {
            let (cost, place) = line.trim().split_once(": at ")?;
            let mut numbers = place.split(',').map(|n| n.parse::<usize>().unwrap());
            Some((cost.parse::<f64>().unwrap(), numbers.next()?, numbers.next()?))
        };
        let legs: Vec<_> = story.lines().filter_map(leg).collect();
        let &(cost, last_row, last_col) = legs.last().unwrap();
        assert_eq!((legs[0], last_row, last_col), ((0.0, 0, 0), row, col));
        assert!(story.contains(&format!("`d` is {cost:.1}.")), "{story}");
        for (from, to) in legs.iter().zip(&legs[1..]) {
            assert!(to.2 >= from.2 && to.1.abs_diff(from.1) + to.2 - from.2 == 1, "{story}");
            assert_eq!(to.0 - from.0, f64::from(heights[to.1].as_bytes()[to.2] - b'0') / 2.0);
        }
    }
}

#[test]
fn a_cell_that_no_way_gets_to_is_told_with_the_reason() {
    let rules = "cell floor = '.'\ncell wall = '#'\nlet d = distance(from: [0, 0], through: floor)\n\
                 search s from [0, 0] to col == 1 with n = 0 { go right with n += 1 }\nprint d[0, 0], s[0, 0]\n";
    for (flags, reason) in [
        ("--cell 0,2 --show d", "it is wall, and a way enters only where `floor` holds"),
        ("--cell 0,3 --show d??0", "the nearest cell that is reached is 0,1, at a cost of 1"),
        ("--cell 0,3 --show s", "the search ends at its goal, at a cost of 1"),
        ("--cell 0,1 --show s(n==5)", "never so that `n==5` holds"),
        ("--cell 0,1 --show distance(from:row>0)", "reaches no cell at all"),
        ("--cell 0,1 --show path(d,to:wall)", "holds in no cell that is reached"),
    ] {
        let story = shown(rules, flags, "..#.\n");
        assert!(story.contains("No way") && story.contains(reason), "{story}");
    }
}

#[test]
fn a_long_way_is_folded_and_may_start_outside() {
    let rules = "fill grid[1, 100]\ncell air\nedges air\nprint rows\n";
    let flags = "--cell 0,99 --show distance(from:outside,via:right)";
    let story = shown(rules, flags, "");
    assert!(
        story.contains("0: air at 0,-1, where it starts") && story.contains("61 more steps"),
        "{story}"
    );
    assert_eq!(shown(rules, &format!("{flags} --all"), "").matches(": air at").count(), 101);
}

#[test]
fn a_value_is_taken_at_its_time_and_a_field_brings_its_story() {
    let rules =
        "fill grid[1, 2]\nfield x = 0\nrule _ -> x += 2 when 1 // (3 - time) >= 0\nstop after 9\n";
    let story = shown(rules, "--cell 0,1 --show x*10 --time 2", "");
    assert!(story.starts_with("In cell 0,1 at time 2, `x*10` is 40.\n  x = 4\n"), "{story}");
    assert!(story.contains("step 2: x 2 -> 4"), "{story}");

    let started = shown(
        "fill grid[1, 1]\nfield x = 0\nstart _ -> x = 7\nprint rows\n",
        "--cell 0,0 --show x",
        "",
    );
    assert!(started.contains("set-up: x 0 -> 7"), "{started}");

    let folder = Folder::with_rules(rules);
    let failed = folder.gridrule("why mine.rules --cell 0,1 --show x").says(5, &["zero"]);
    assert!(failed.stdout.starts_with("In cell 0,1 at time 2, `x` is 4."), "{}", failed.stdout);
    folder.gridrule("why mine.rules --cell 0,1 --show y").says(3, &["command line", "`y`"]);
}

#[test]
fn an_example_gives_its_input_params_and_seed_to_each_command() {
    let folder = Folder::with_rules(
        "read grid of digits as h\nparam k = 1\nprint k * sum(h)\n\
         example \"one\" {\n  input \"\"\"\n1\n\"\"\"\n}\nexample \"two\" {\n  input \"\"\"\n12\n\"\"\"\n  set k = 5\n  seed 7\n}\n",
    );
    let printed = |command: &str| folder.gridrule(command).printed();
    assert_eq!(printed("run mine.rules --example"), "1\n");
    assert_eq!(printed("run mine.rules --example 2"), "15\n");
    assert!(printed("plan mine.rules --example 2").contains("grid is 1 by 2"));
    assert!(printed("why mine.rules --example 2 --cell 0,1 --show k*h").contains("is 10."));
    folder.gridrule("why mine.rules --example 3 --cell 0,0").says(2, &["has 2 examples"]);
}
