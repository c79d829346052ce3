//! The fast ways to make the runs of choices, on seeded puzzles of their shapes, against the reference.

use std::time::Duration;

use super::compare::Job;
use super::phrases::{Phrases, Scope};
use super::sample::Way;
use super::setting;
use crate::check::check_without_lints;
use crate::engine::{FastPaths, Options, PlanChoice, Stats, Tuning};
use crate::eval::Thresholds;
use crate::luck::Luck;

const HEAD: &str =
    "read grid of chars as ch\ncell a = 'a' | 'A'\ncell b = 'b' | 'B'\ncell c = 'c' | 'C'";
/// Around the sizes of one word and of four, and with a row that is longer than a word.
const SIZES: [[usize; 2]; 10] =
    [[1, 5], [2, 3], [3, 3], [3, 4], [4, 4], [3, 5], [4, 3], [8, 8], [5, 13], [4, 65]];

/// Gives what the plans did with all their fast paths.
fn agree(symbol: &str, head: &str, grid: impl Fn(&Luck) -> String) -> Stats {
    let (mut stats, first) = (Stats::default(), setting("GRIDRULE_SEED", 0) << 20);
    for seed in first..first + setting("GRIDRULE_FILES", 60) {
        let (luck, mut scope) = (Luck::new(seed), Scope::default());
        scope.depth = 2;
        let rules = Phrases::new(&luck, include_str!("choices.txt"))
            .write(&format!("{head}\n{{{symbol}}}"), &scope);
        let (text, input) = (format!("{HEAD}\n{}", rules.unwrap()), grid(&luck));
        let checked = check_without_lints(&text);
        let program =
            &checked.program.unwrap_or_else(|| panic!("{text}\n{:?}", checked.diagnostics));
        let job = Job::new(program, input.clone(), Options::default());
        let wanted = job.reference_within(Duration::MAX).unwrap();
        let compare = |fast_paths, threads| {
            let tuning = Tuning { fast_paths, thresholds: Thresholds::LOWEST, ..Tuning::default() };
            let way = Way { plan: PlanChoice::Auto, tuning, threads, step_by_step: threads > 1 };
            job.compare(way, &wanted).unwrap_or_else(|why| panic!("{text}\n{input}{why}"))
        };
        stats += compare(FastPaths::all(), 1);
        compare(FastPaths::all() - FastPaths::BITBOARDS - FastPaths::SHARED_STEPS, 3);
        compare(FastPaths::from_bits_truncate(luck.below(1 << 32) as _), 2);
    }
    stats
}

fn grid(luck: &Luck, [rows, cols]: [usize; 2], cells: &[&'static str]) -> String {
    (0..rows).map(|_| (0..cols).map(|_| luck.pick(cells)).collect::<String>() + "\n").collect()
}

fn on_bitboards(symbol: &str) {
    let cells = ["a", "a", "b", "c", "c", "c", "A", "B", "C"];
    let stats =
        agree(symbol, "let mark = ch < 'a'\n{tile}", |luck| grid(luck, luck.pick(&SIZES), &cells));
    assert!(4 * stats.runs_on_bitboards > stats.runs, "{stats:?}");
}

#[test]
fn searches_agree_with_the_reference() {
    on_bitboards("board");
}

#[test]
fn trials_agree_with_the_reference() {
    on_bitboards("trial");
}

#[test]
fn shared_steps_agree_with_the_reference() {
    let head = "cell w = 'w'\nfield heading = up carried";
    let stats = agree("walk", head, |luck| {
        let size = [3 + luck.below(3), 3 + luck.below(4)];
        let mut cells = grid(luck, size, &["a", "a", "a", "a", "a", "a", "a", "b", "b", "c"]);
        let start = luck.below(size[0]) * (size[1] + 1) + luck.below(size[1]);
        cells.replace_range(start..=start, "w");
        cells
    });
    assert!(3 * stats.runs_sharing_steps > stats.runs, "{stats:?}");
}
