//! Random files of each kernel's class.

use std::fmt::Write;

use super::{Dice, eagerly, levels, passes_by};
use crate::engine::PlanChoice;
use crate::engine::stats::Method;

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// Writes a file, and an input for it.
struct Author {
    dice: Dice,
    /// The kinds that rules change, and after them a `wall` that none does.
    kinds: usize,
    is_3d: bool,
    /// Whether every cell comes to rest.
    settles: bool,
    edges: &'static str,
    text: String,
}

impl Author {
    fn new(seed: u64, settles: bool) -> Author {
        let mut dice = Dice(seed);
        let all_edges = ["", "edges wrap", "edges a", "edges b", "edges grow a"];
        let edges = dice.pick(&all_edges[..if settles { 4 } else { 5 }]);
        let (kinds, is_3d) = (2 + dice.below(4), dice.one_in(5) && !edges.contains("grow"));
        Author { dice, kinds, is_3d, settles, edges, text: String::new() }
    }

    fn kind(&mut self) -> &'static str {
        NAMES[self.dice.below(self.kinds)]
    }

    fn range(&mut self) -> &'static str {
        let common =
            ["cross", "cross", "star", "cross(2) blocked by wall", "left(2)", "cross + here"];
        let flat = [
            "hex(odd)",
            "hex(even) + down(2)",
            "knight",
            "diamond(2)",
            "offsets((-1, 2), (0, -1))",
        ];
        match self.dice.below(8) {
            0 | 1 if !self.is_3d => self.dice.pick(&flat),
            2 if !self.settles => "cross(3) blocked by b",
            _ => self.dice.pick(&common),
        }
    }

    fn test(&mut self, source: &str) -> String {
        let (range, other, n) = (self.range(), self.kind(), 1 + self.dice.below(3));
        match self.dice.below(if self.settles { 16 } else { 12 }) {
            0..=2 => format!("any({source} in {range})"),
            3 | 4 => format!("count({source} in {range}) >= {n}"),
            5 => format!("count({source} or {other} in {range}) == {n}"),
            6 => format!("not all(not {source} in {range})"),
            7 => format!(
                "{source} at {}",
                self.dice
                    .pick(&["up", "left", "down_right", "(2, 0)"][..3 + usize::from(!self.is_3d)])
            ),
            8 => format!("count({source} in {range}) > count({other} in cross)"),
            9 => format!("count(kind != my kind in {range} where not wall) % 3 == {}", n - 1),
            10 => format!("count({source} in {range}) is 2..3"),
            11 => format!("any({source} in {range}) and not any({other} in cross)"),
            12 => format!("count({source} in {range}) * 3 >= strength"),
            13 => format!("any({source} in {range}) and strength * 0.5 < {n}"),
            14 => format!("(edge or any({source} in {range})) and row % 5 != {n}"),
            _ => format!("any({source} in {range}) and (depth > 1.0 or wide <= 200000)"),
        }
    }

    fn rule(&mut self, from: usize, may_wait: bool) {
        let to = match self.settles {
            true => from + 1 + self.dice.below(self.kinds - from - 1),
            false => (from + 1 + self.dice.below(self.kinds - 1)) % self.kinds,
        };
        let mut rule = format!("rule {} -> {}", NAMES[from], NAMES[to]);
        if self.settles && self.dice.one_in(5) {
            rule += self.dice.pick(&[", mark = time", ", mark = 300"][usize::from(!may_wait)..]);
        }
        let waits = may_wait && self.dice.one_in(if from == 0 { 5 } else { 2 });
        if waits {
            write!(rule, " after {}", self.dice.pick(&[1, 2, 3, 3, 5, 40])).unwrap();
        }
        let source = if self.dice.one_in(3) { self.kind() } else { NAMES[to] };
        // A rule with no clause must be the last for its kind.
        let test =
            if waits && !self.dice.one_in(3) { "true".to_owned() } else { self.test(source) };
        let test = match self.edges {
            "edges grow a" if from == 0 => format!("({test}) and any(not a in star)"),
            _ => test,
        };
        writeln!(self.text, "{rule} when {test}").unwrap();
    }

    fn file(&mut self) -> String {
        let size = if self.is_3d { "layers, rows, cols" } else { "rows, cols" };
        self.text = format!("read {size}\nread grid[{size}] of chars\n{}\n", self.edges);
        for name in &NAMES[..self.kinds] {
            writeln!(self.text, "cell {name} = '{name}'").unwrap();
        }
        self.text += "cell wall = '#'\n";
        if self.settles {
            self.text += "field mark = 0\nfield strength = (row * 7 + col * col) % 9\n\
                field depth = strength / 4\nfield wide = strength * 50000\n";
        }
        let in_phase = self.settles && self.dice.one_in(6);
        self.text += if in_phase { "phase until stable {\n" } else { "" };
        for from in 0..self.kinds - usize::from(self.settles) {
            for _ in 0..1 + usize::from(self.dice.one_in(3)) {
                self.rule(from, self.settles && !in_phase);
            }
        }
        if in_phase {
            self.text += "}\nphase {\nrule b -> a after 2 when any(wall in cross)\n}\n";
        }
        let shown = match self.dice.below(3) {
            _ if !self.settles => "print grid",
            0 => "print grid of age",
            _ => "print grid of mark",
        };
        let ending = match self.dice.below(6) {
            _ if in_phase => "stop after 5",
            0 => "every 3 steps { print count(b) }\nstop after 8",
            1 => "stop when count(b) == 7 { print 0 }\nstop after 6",
            _ if self.settles => {
                self.dice.pick(&["stop when stable", "stop when stable", "stop after 4"])
            }
            _ => self.dice.pick(&["stop when stable\nstop after 9", "stop after 14"]),
        };
        format!("{}{ending}\nprint time\nprint grid\n{shown}\n", self.text)
    }

    fn input(&mut self) -> String {
        let dice = &mut self.dice;
        let [layers, rows, cols] = match dice.below(12) {
            _ if self.is_3d => [1 + dice.below(7), 2 + 2 * dice.below(3), 2 + dice.below(4)],
            _ if self.edges.contains("grow") => [1, 3 + dice.below(4), 3 + dice.below(4)],
            0 => [1, 4, dice.pick(&[63, 64, 65, 127, 129])],
            1 => [1, dice.pick(&[62, 64, 66, 130]), 4],
            _ => [1, 2 + 2 * dice.below(6), 1 + dice.below(14)],
        };
        let symbols = dice.pick(&["a", "aaaaaa", "aaaaaaaaaaaaaaaaaaaa"]).to_owned()
            + "b#"
            + &NAMES[..self.kinds].concat();
        let size =
            if self.is_3d { format!("{layers} {rows} {cols}") } else { format!("{rows} {cols}") };
        format!("{size}\n{}", dice.grid(layers * rows, cols, &symbols))
    }
}

/// Compares some files, and checks that the kernel took most of them.
fn compare(method: Method, plan: PlanChoice, files: u64) {
    let files = std::env::var("GRIDRULE_TEST_FILES").map_or(files, |files| files.parse().unwrap());
    let (levels, mut taken) = (levels(), 0);
    for seed in 0..files {
        let mut author = Author::new(seed, method == Method::PushTable);
        let (text, input) = (author.file(), author.input());
        let mut options = eagerly(plan);
        options.tuning.level = author.dice.pick(&levels);
        options.threads = author.dice.pick(&[1, 3]);
        taken += u64::from(passes_by(method, &text, &input, options) > 0);
    }
    assert!(taken * 4 >= files * 3, "the kernel took only {taken} of {files} files");
}

#[test]
fn push_tables_agree_with_the_reference() {
    compare(Method::PushTable, PlanChoice::Bfs, 60);
}

#[test]
fn bit_slices_agree_with_the_reference() {
    compare(Method::BitSlices, PlanChoice::Stepwise, 32);
}
