//! Random files of each kernel's class.

use std::fmt::Write;

use super::{at_any_size, checked_run};
use crate::engine::PlanChoice;
use crate::engine::tests::sample::levels;
use crate::luck::Luck;
use crate::plan::Method;

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Genre {
    /// Every cell comes to rest.
    Settling,
    /// Kinds come back, in ways that both kernels take.
    Cycling,
    /// Anything that bit slices take.
    Busy,
    Moving,
}

use Genre::*;

/// Writes a file, and an input for it.
struct Author {
    luck: Luck,
    genre: Genre,
    /// The kinds that rules change, and after them a `wall` that none does.
    kinds: usize,
    is_3d: bool,
    has_fields: bool,
    edges: &'static str,
    text: String,
}

impl Author {
    fn new(seed: u64, genre: Genre) -> Author {
        let luck = Luck::new(seed);
        let edges = luck.pick(match genre {
            Settling | Cycling => &["", "edges wrap", "edges a", "edges b"][..],
            Busy => &["", "edges wrap", "edges a", "edges b", "edges grow a"],
            Moving => &["", "", "edges wrap", "edges wrap", "edges grow a"],
        });
        let grows = edges.contains("grow");
        let kinds = 2 + luck.below(if genre == Settling { 4 } else { 2 });
        let is_3d = luck.one_in(5) && !grows;
        let has_fields = genre == Settling || !grows && luck.one_in(3);
        Author { luck, genre, kinds, is_3d, has_fields, edges, text: String::new() }
    }

    fn kind(&mut self) -> &'static str {
        NAMES[self.luck.below(self.kinds)]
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
        match self.luck.below(8) {
            0 | 1 if !self.is_3d && self.genre != Moving => self.luck.pick(&flat),
            4 if self.genre == Busy && self.edges.is_empty() => "cross(inf) blocked by wall",
            2 if self.genre == Busy => "cross(3) blocked by b",
            3 if self.genre == Busy && !self.is_3d && self.luck.one_in(2) => "box(3)",
            _ => self.luck.pick(&common),
        }
    }

    fn test(&mut self, source: &str) -> String {
        let (range, other, n) = (self.range(), self.kind(), 1 + self.luck.below(3));
        match self.luck.below(if self.has_fields { 16 } else { 12 }) {
            0..=2 => format!("any({source} in {range})"),
            3 | 4 => format!("count({source} in {range}) >= {n}"),
            5 => format!("count({source} or {other} in {range}) == {n}"),
            6 => format!("not all(not {source} in {range})"),
            7 => format!(
                "{source} at {}",
                self.luck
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

    /// `wait` is the `after` that the rule must have, if it is not free to choose.
    fn rule(&mut self, from: usize, wait: Option<usize>) {
        let to = match self.genre {
            Settling => from + 1 + self.luck.below(self.kinds - from - 1),
            _ => (from + 1 + self.luck.below(self.kinds - 1)) % self.kinds,
        };
        let mut rule = format!("rule {} -> {}", NAMES[from], NAMES[to]);
        if self.genre == Settling && self.luck.one_in(5) {
            rule +=
                self.luck.pick(&[", mark = time", ", mark = 300"][usize::from(wait.is_some())..]);
        }
        let wait = wait.unwrap_or_else(|| self.wait(from));
        if wait > 0 {
            write!(rule, " after {wait}").unwrap();
        }
        let source = if self.luck.one_in(3) { self.kind() } else { NAMES[to] };
        // A rule with no clause must be the last for its kind.
        let test =
            if wait > 0 && !self.luck.one_in(3) { "true".to_owned() } else { self.test(source) };
        let test = match self.edges {
            "edges grow a" if from == 0 => format!("({test}) and any(not a in star)"),
            _ => test,
        };
        writeln!(self.text, "{rule} when {test}").unwrap();
    }

    /// 0 is none.
    fn wait(&mut self, kind: usize) -> usize {
        let waits = &[1, 2, 3, 3, 5, 40][..if self.genre == Settling { 6 } else { 5 }];
        if self.luck.one_in(if kind == 0 { 5 } else { 2 }) { self.luck.pick(waits) } else { 0 }
    }

    fn mover(&mut self) {
        let ways = ["down", "right", "left", "up", "down_left", "down_right", "below"];
        let (mover, way) = (
            NAMES[1 + self.luck.below(self.kinds - 1)],
            self.luck.pick(&ways[..6 + usize::from(self.is_3d)]),
        );
        let kind = if self.luck.one_in(5) { format!("{}, ", self.kind()) } else { String::new() };
        let into = self.luck.pick(&["a", "a", "a", "not wall", "a or b"]);
        let alone = self.luck.pick(&["", "", " alone"]);
        let test = self.luck.pick(&["true", "true", "not any(wall in cross)", "b at left"]);
        writeln!(self.text, "rule {mover} -> {kind}move {way} into {into}{alone} when {test}")
            .unwrap();
    }

    fn rules(&mut self, may_wait: bool) {
        if self.genre == Moving {
            for _ in 0..1 + self.luck.below(3) {
                if self.luck.one_in(5) {
                    let from = self.luck.below(self.kinds);
                    self.rule(from, Some(0));
                }
                self.mover();
            }
            return;
        }
        for from in 0..self.kinds - usize::from(self.genre == Settling) {
            let wait = match self.genre {
                _ if !may_wait => Some(0),
                Cycling => Some(self.wait(from)),
                _ => None,
            };
            for _ in 0..1 + usize::from(self.luck.one_in(3)) {
                self.rule(from, wait);
            }
        }
    }

    fn ending(&mut self) -> &'static str {
        let watches = [
            "stop when count(b) == 7 { print 0 }\nstop after 6",
            "stop when any(b and edge) != any(a where row == 1) { print 0 }\nstop after 9",
            "stop when time > 1 and (all(not b) or count(a) < count(b)) { print 0 }\nstop after 9",
            "stop when not a[1, 0] { print 0 }\nstop after 12",
            "stop when any(b and b at up) { print 0 }\nstop after 5",
        ];
        match self.luck.below(6) {
            0 => self.luck.pick(&[
                "every 3 steps { print count(b) }\nstop after 8",
                "every step { print \"{time}: {count(b)}\" when any(b) }\nstop when stable\nstop after 12",
                "var seen = 0\nevery 2 steps { print seen, 100 // (7 - time) }\nstop after 9",
            ]),
            1 if self.edges.contains("grow") => watches[0],
            1 | 2 if !self.edges.contains("grow") => {
                self.luck.pick(&watches[..if self.is_3d { 3 } else { 5 }])
            }
            _ if self.genre == Settling => {
                self.luck.pick(&["stop when stable", "stop when stable", "stop after 4"])
            }
            3 if self.edges.contains("grow") && self.genre == Moving => "stop after 40",
            _ => self.luck.pick(&["stop when stable\nstop after 9", "stop after 14"]),
        }
    }

    fn file(&mut self) -> String {
        let size = if self.is_3d { "layers, rows, cols" } else { "rows, cols" };
        self.text = format!("read {size}\nread grid[{size}] of chars\n{}\n", self.edges);
        for name in &NAMES[..self.kinds] {
            writeln!(self.text, "cell {name} = '{name}'").unwrap();
        }
        self.text += "cell wall = '#'\n";
        if self.has_fields {
            self.text += "field mark = 0\nfield strength = (row * 7 + col * col) % 9\n\
                field depth = strength / 4\nfield wide = strength * 50000\n";
        }
        let ending = match self.luck.below(6) {
            0 if self.genre == Settling => {
                self.text += "phase until stable {\n";
                self.rules(false);
                "}\nphase {\nrule b -> a after 2 when any(wall in cross)\n}\nstop after 5"
            }
            1 | 2 if self.genre != Cycling => {
                for _ in 0..2 + usize::from(self.genre == Moving && self.luck.one_in(2)) {
                    self.text += "phase {\n";
                    self.rules(self.genre == Settling);
                    self.text += "}\n";
                }
                self.ending()
            }
            _ => {
                self.rules(self.genre != Moving && !self.edges.contains("grow"));
                self.ending()
            }
        };
        let shown = match self.genre {
            Settling => {
                self.luck.pick(&["print grid of age", "print grid of mark", "print grid of mark"])
            }
            _ => "",
        };
        format!("{}{ending}\nprint time\nprint grid\n{shown}\n", self.text)
    }

    fn input(&mut self) -> String {
        let luck = &self.luck;
        let [layers, rows, cols] = match luck.below(12) {
            _ if self.is_3d => [1 + luck.below(7), 2 + 2 * luck.below(3), 2 + luck.below(4)],
            _ if self.edges.contains("grow") => [1, 3 + luck.below(4), 3 + luck.below(4)],
            0 => [1, 4, luck.pick(&[63, 64, 65, 127, 129])],
            1 => [1, luck.pick(&[62, 64, 66, 130]), 4],
            _ => [1, 2 + 2 * luck.below(6), 1 + luck.below(14)],
        };
        let symbols = luck.pick(&["a", "aaaaaa", "aaaaaaaaaaaaaaaaaaaa"]).to_owned()
            + "b#"
            + &NAMES[..self.kinds].concat();
        let size =
            if self.is_3d { format!("{layers} {rows} {cols}") } else { format!("{rows} {cols}") };
        format!("{size}\n{}", luck.grid(layers * rows, cols, &symbols))
    }
}

/// Compares some files, and checks that these kernels took part in a fair share of them.
/// `GRIDRULE_TEST_FILES` asks for more.
fn compare(genre: Genre, plan: PlanChoice, methods: &[Method], files: u64) {
    let files = std::env::var("GRIDRULE_TEST_FILES").map_or(files, |files| files.parse().unwrap());
    let (levels, mut taken) = (levels(), 0);
    for seed in 0..files {
        let mut author = Author::new(seed, genre);
        let (text, input) = (author.file(), author.input());
        let mut options = at_any_size(plan);
        options.tuning.level = author.luck.pick(&levels);
        options.threads = author.luck.pick(&[1, 3]);
        let stats = checked_run(&text, &input, options);
        taken += u64::from(methods.iter().all(|&method| stats.passes(method) > 0));
    }
    let wanted = files / 3 / (methods.len() as u64).pow(3);
    assert!(taken >= wanted.max(1), "{methods:?} took only {taken} of {files} files");
}

#[test]
fn automata_agree_with_the_reference() {
    compare(Settling, PlanChoice::Bfs, &[Method::Automaton], 50);
}

#[test]
fn automata_agree_when_kinds_come_back() {
    compare(Cycling, PlanChoice::Bfs, &[Method::Automaton], 20);
}

#[test]
fn bit_slices_agree_with_the_reference() {
    compare(Busy, PlanChoice::Stepwise, &[Method::BitSlices], 24);
}

#[test]
fn bit_slices_agree_on_moves() {
    compare(Moving, PlanChoice::Stepwise, &[Method::BitSlices], 24);
}

#[test]
fn the_kernels_hand_a_run_to_each_other() {
    compare(Cycling, PlanChoice::Auto, &[Method::BitSlices, Method::Automaton], 24);
}

#[test]
fn bit_tiles_agree_with_the_reference() {
    let files = std::env::var("GRIDRULE_TEST_FILES").map_or(30, |files| files.parse().unwrap());
    let authors = (0..).map(|seed| Author::new(seed, [Busy, Moving][seed as usize % 2]));
    let mut taken = 0;
    for mut author in authors.filter(|author| author.edges.contains("grow")).take(files) {
        let (text, input) = (author.file(), author.input());
        let stats = checked_run(&text, &input, at_any_size(PlanChoice::Auto));
        taken += usize::from(stats.passes(Method::BitSlices) > 0);
    }
    assert!(taken >= files / 3, "bit slices took only {taken} of {files} files");
}
