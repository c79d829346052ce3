//! What the command says of a search: its plan, its size, and that it has grown too large.

use crate::support::Folder;

const BOUNDED: &str = "fill grid[12, 12]\n\
    search route from [0, 0] with heading = right, run = 0 {\n\
      go heading when run < 3 cost 2 with run += 1\n\
      go turn_right(heading) with heading = turn_right(heading), run = 1\n\
    }\nprint max(route where route < inf)\n";

const ENDLESS: &str = "fill grid[3, 3]\n\
    search walk from [0, 0] with odd = false, steps = 0 {\n\
      go cross with steps += 1, odd = not odd\n\
    }\n";

#[test]
fn the_plan_names_the_method_and_the_states() {
    let folder = Folder::with_rules(BOUNDED);
    let plan = folder.gridrule("plan mine.rules").printed();
    for words in ["`route` is Dijkstra's with buckets", "at most 16 states", "`run` has at most 4"]
    {
        assert!(plan.contains(words), "{plan}");
    }
    let stats = "search at line 2, by a table of steps: states 13,";
    folder.gridrule("run mine.rules --stats").says(0, &[stats]);
}

#[test]
fn endless_states_end_in_an_error_that_names_the_state() {
    let folder = Folder::with_rules(&format!("{ENDLESS}print max(walk)\n"));
    for plan in ["auto", "reference"] {
        let ended = folder.gridrule(&format!("run mine.rules --max-memory 8M --plan {plan}"));
        ended.says(6, &["the search `walk`", "8 MiB", "its state `steps` runs from 0 to "]);
    }
}

#[test]
fn a_search_ends_at_the_cell_or_the_goal_that_is_asked_for() {
    let prints = "print walk[2, 2], min(walk where row == 2), walk(steps > 4)[0, 1]\n";
    let folder = Folder::with_rules(&format!("{ENDLESS}{prints}"));
    assert_eq!(folder.gridrule("run mine.rules --max-memory 8M").printed(), "4 2 5\n");
}
