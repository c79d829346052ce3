//! The kernels' tables, as the cases of one input share them.

use super::{at_any_size, program};
use crate::engine::{Options, PlanChoice, Session};
use crate::input::Input;
use crate::luck::Luck;
use crate::output::TextPrinter;

const HEAD: &str = "cases until end\nread rows, cols\nread grid[rows, cols] of chars\n\
    cell air = '.'\ncell wall = '#'\ncell lamp = '*'\ncell lit = 'o'\n";

/// What all the cases print, which must be the same under each plan.
fn printed(rules: &str, input: &str) -> String {
    let program = program(&format!("{HEAD}{rules}"));
    let under = |options: Options| {
        let mut session = Session::new(&program, Input::text(input.as_bytes()), options);
        let mut printer = TextPrinter::new(Vec::new());
        while let Some(mut run) = session.next_case().unwrap() {
            run.finish(&mut printer).unwrap();
        }
        String::from_utf8(printer.writer).unwrap()
    };
    let wanted = under(Options { plan: PlanChoice::Reference, ..Options::default() });
    for plan in [PlanChoice::Bfs, PlanChoice::Stepwise] {
        assert_eq!(under(at_any_size(plan)), wanted, "{plan:?}\n{rules}\n{input}");
    }
    wanted
}

#[test]
fn a_ray_that_was_cut_for_one_case_is_whole_in_the_next() {
    let rules = "rule air -> lit when any(lamp in cross(30) blocked by wall)\nstop after 9\n\
        print count(lit), count(any(lamp in box(3)))";
    let walled = "*.#.#.#.\n".to_owned() + &"#.#.#.#.\n.#.#.#.#\n".repeat(3) + "#.#.#.#.\n";
    let open = "*.......\n".to_owned() + &"........\n".repeat(7);
    assert_eq!(printed(rules, &format!("8 8\n{walled}8 8\n{open}")), "1 15\n14 15\n");
}

#[test]
fn many_turns_that_change_nothing_make_no_busy_step() {
    let rules = "phase until stable { rule air -> lit when not any(air in cross) }\n\
        stop when stable\nprint time, count(lit)";
    let air = (".".repeat(40) + "\n").repeat(20);
    assert_eq!(printed(rules, &format!("20 40\n{air}")), "0 0\n");
}

#[test]
fn a_table_serves_grids_of_other_sizes() {
    let luck = Luck::new(1);
    let tests = ["cross", "star", "box(2)", "cross(6) blocked by wall", "hex(odd)"];
    let stops = ["any(lit and edge)", "any(lit and row == 3)", "lit[1, 1]", "count(lit) > rows"];
    for (range, stop) in tests.iter().flat_map(|range| stops.map(|stop| (range, stop))) {
        let case = |_| {
            let (rows, cols) = (2 + luck.below(14), 2 + luck.below(14));
            format!("{rows} {cols}\n{}", luck.grid(rows, cols, "..................##*"))
        };
        let rules = format!(
            "rule air -> lit when any(lamp or lit in {range})\nstop when {stop}\nstop when stable\n\
             print time, count(lit)"
        );
        printed(&rules, &(0..6).map(case).collect::<String>());
    }
}
