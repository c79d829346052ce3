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
