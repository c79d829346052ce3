//! Files with choices, as the command and the library show them.

use gridrule::{Options, Rules};

use crate::support::{Folder, run};

const TILT: &str = "cell floor = '.'\ncell wall = '#'\ncell ball = 'o'\n\
    choose way in up | down | left | right each step\n\
    phase until stable { rule ball -> move way into floor }\n\
    stop when ball[rows - 1, cols - 1]\nstop when repeated\n\
    print min(time over choices where ball[rows - 1, cols - 1]) ?? -1\n";
const BOARD: &str = "o.#\n#..\n";

#[test]
fn a_series_follows_the_best_run() {
    let folder = Folder::with_rules(TILT);
    let ended = folder.gridrule_on("run mine.rules --series s.csv --track col[ball]", BOARD);
    assert_eq!(ended.says(0, &["way = right, down, right"]).stdout, "3\n");
    let columns: Vec<_> =
        folder.read("s.csv").lines().skip(1).filter_map(|row| row.chars().last()).collect();
    assert_eq!(columns, ['0', '1', '1', '2']);
}

#[test]
fn with_no_best_the_first_run_is_shown() {
    let story =
        Folder::with_rules(TILT).gridrule_on("why mine.rules --cell 0,0", "o#.\n").printed();
    assert!(
        story.starts_with("This is the run with way = up.") && story.contains("stop when repeated"),
        "{story}"
    );
}

#[test]
fn with_no_run_there_is_nothing_to_save() {
    let folder = Folder::with_rules(
        "fill grid[1, 1]\nchoose k in 1..0\nfield f = k\nprint count(f[0, 0] > 0 over choices)\n",
    );
    assert_eq!(folder.gridrule("run mine.rules").printed(), "0\n");
    folder.gridrule("run mine.rules --save f=f.csv").says(2, &["no run to show"]);
    folder.gridrule("why mine.rules --cell 0,0").says(2, &["no run to show"]);
}

#[test]
fn the_library_steps_through_the_best_run() {
    let rules = Rules::compile(TILT).unwrap();
    let mut best = rules.start(BOARD, &Options::default()).unwrap();
    assert_eq!(best.choices(), ["way = right, down, right"]);
    assert!(best.step().unwrap() && best.take_output().is_empty());
    best.finish().unwrap();
    assert_eq!((best.time(), best.take_output()), (3, "3\n".to_owned()));
}

#[test]
fn an_error_names_the_run() {
    let rules = "fill grid[1, 1]\nvar n = 0\nchoose top in 3..4\nchoose more in 1 | 2 each step\n\
        set n += more + 0 // (top - n)\nstop after 4\nprint max(n over choices)\n";
    for plan in ["auto", "reference"] {
        let ended = Folder::with_rules(rules).gridrule(&format!("run mine.rules --plan {plan}"));
        ended.says(5, &["division-by-zero", "top = 3", "more = 1, 2, 1"]);
    }
}

#[test]
fn merged_runs_are_counted_until_the_count_overflows() {
    let ways = |steps| {
        format!(
            "fill grid[1, 1]\nchoose k in 1..2 each step\nstop after {steps}\nprint count(true over choices)\n"
        )
    };
    assert_eq!(run(&ways(62), "").printed(), format!("{}\n", 1_u64 << 62));
    run(&ways(63), "").says(5, &["overflow"]);
    run(&ways(200), "").says(5, &["overflow"]);
}

#[test]
fn a_choice_that_explodes_is_named_with_its_size() {
    let rules = "fill grid[1, 1]\nvar word = 0\nchoose digit in 0..9 each step\nset word = 10 * word + digit\n\
        stop when repeated\nprint max(word over choices)\n";
    for (plan, noun) in [("auto", "different states"), ("reference", "runs")] {
        let ended = Folder::with_rules(rules)
            .gridrule(&format!("run mine.rules --max-memory 8M --plan {plan}"));
        ended.says(6, &["too-many-runs", "`digit`", noun]);
    }
    let rules =
        "fill grid[9, 9]\nchoose some in subsets(_, 40)\nprint max(regions(some) over choices)\n";
    run(rules, "").says(6, &["too-many-runs", "`some` has about 2e23 values"]);
}

#[test]
fn the_plan_tells_of_choices() {
    let folder = Folder::with_rules(TILT);
    let plan = folder.write("in.txt", BOARD).gridrule("plan mine.rules in.txt").printed();
    assert!(
        plan.contains("breadth-first") && plan.contains("once the queries have their answers"),
        "{plan}"
    );
}
