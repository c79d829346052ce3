//! Random plain spreads, on grids of several bit tiles.

use super::{at_any_size, checked_run};
use crate::engine::PlanChoice;
use crate::engine::tests::sample::levels;
use crate::luck::Luck;

fn spread(luck: &Luck) -> (String, String) {
    let is_3d = luck.one_in(4);
    let flat =
        ["cross", "cross", "star", "knight", "offsets((0, 17), (1, 0), (-18, -3), (0, -16))"];
    let range = if is_3d { "cross" } else { luck.pick(&flat) };
    let head = match is_3d {
        true => "read layers, rows, cols\nread grid[layers, rows, cols] of chars",
        false => "read rows, cols\nread grid[rows, cols] of chars",
    };
    let stamp = luck.pick(&["", "", ", mark = time"]);
    let (pushers, wait) = match luck.below(3) {
        0 => ("hot or ash", format!("rule hot -> ash after {}", luck.pick(&[1, 3, 50]))),
        _ => ("hot", String::new()),
    };
    let ending = luck.pick(&[
        "stop when stable",
        "stop when stable\nprint grid of age",
        "stop after 9",
        "stop when count(weak) < 200\nstop when stable",
        "every step { print count(weak) }\nstop when stable",
    ]);
    let rules = format!(
        "{head}\n{edges}\ncell weak = '.'\ncell strong = 'o'\ncell hot = '*'\ncell wall = '#'\n\
         cell ash = '%'\nfield mark = 0\nlet near = count({pushers} in {range})\n\
         rule weak -> hot{stamp} when near >= 1\nrule strong -> hot{stamp} when near >= {needed}\n\
         {wait}\n{ending}\nprint time\nprint grid\nprint grid of mark\n",
        edges = luck.pick(&["", "edges wall"]),
        needed = 1 + luck.below(3),
    );
    let rules = rules.replace("rule strong", luck.pick(&["rule strong", "# rule strong"]));
    let (layers, rows) = if is_3d { (3, 7) } else { (1, luck.pick(&[14, 15, 30])) };
    let cols = luck.pick(&[14, 15, 31, 65]);
    let size = if is_3d { format!("{layers} {rows} {cols}") } else { format!("{rows} {cols}") };
    let symbols = "....o.#.o.".repeat(12) + "*";
    (rules, format!("{size}\n{}", luck.grid(layers * rows, cols, &symbols)))
}

#[test]
fn spreads_in_bit_tiles_agree_with_the_reference() {
    let files = std::env::var("GRIDRULE_TEST_FILES").map_or(40, |files| files.parse().unwrap());
    let (levels, mut taken) = (levels(), 0);
    for seed in 0..files {
        let luck = Luck::new(seed);
        let (text, input) = spread(&luck);
        let mut options = at_any_size(PlanChoice::Bfs);
        options.tuning.level = luck.pick(&levels);
        options.tuning.thresholds.tiled_turns = luck.pick(&[0, 0, 10]);
        taken += u64::from(checked_run(&text, &input, options).tiled_passes > 0);
    }
    assert!(taken >= files / 4, "tiles took only {taken} of {files} files");
}
