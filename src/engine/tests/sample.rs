//! A rule file, its input, and the ways to run it.

use std::fmt::{self, Debug, Formatter};

use fearless_simd::Level;

use super::phrases::Luck;
use crate::engine::{FastPaths, PlanChoice, Tuning};

/// A line of a rule file, with the input that it reads.
#[derive(Clone)]
pub(super) struct Line {
    pub text: String,
    pub reads: Reads,
}

#[derive(Clone)]
pub(super) enum Reads {
    Nothing,
    Size,
    Text(String),
    /// Cells by layer, row and column, and what stands between two in a row.
    Grid(Vec<Vec<Vec<&'static str>>>, &'static str),
}

/// One way to run a file. None may change its result.
#[derive(Clone, Copy, Debug)]
pub(super) struct Way {
    pub plan: PlanChoice,
    pub tuning: Tuning,
    pub threads: usize,
    /// Stops after every step to be compared, which rules out bursts and skipping.
    pub step_by_step: bool,
}

fn levels() -> Vec<Level> {
    let mut levels = vec![Level::new(), Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    levels.push(Level::new());
    levels
}

impl Way {
    /// Each plan, both step by step and in one go.
    pub fn some(luck: &Luck) -> Vec<Way> {
        let fast = [PlanChoice::Stepwise, PlanChoice::Bfs, PlanChoice::Auto];
        let runs = fast.into_iter().flat_map(|plan| [(plan, true), (plan, false)]);
        let way = |(plan, step_by_step)| {
            let off = if luck.percent(60) { 0 } else { luck.below(1 << 16) & luck.below(1 << 16) };
            let tuning = Tuning {
                fast_paths: FastPaths::from_bits_truncate(!off as _),
                eager: luck.percent(80),
                level: luck.pick(&levels()),
            };
            let threads = luck.pick(&[1, 1, 1, 3]);
            Way { plan, tuning, threads, step_by_step }
        };
        runs.chain(luck.percent(30).then_some((PlanChoice::Reference, false))).map(way).collect()
    }
}

#[derive(Clone)]
pub(super) struct Sample {
    pub lines: Vec<Line>,
    /// Layers, rows and columns. Cells beyond these are left out of the input.
    pub size: [usize; 3],
    pub is_3d: bool,
    pub cases: usize,
    pub seed: u64,
    pub ways: Vec<Way>,
}

impl Sample {
    pub fn rules(&self) -> String {
        self.lines.iter().map(|line| format!("{}\n", line.text)).collect()
    }

    pub fn input(&self) -> String {
        let ([layers, rows, cols], mut case) = (self.size, String::new());
        for line in &self.lines {
            match &line.reads {
                Reads::Nothing => {}
                Reads::Size if self.is_3d => case += &format!("{layers} {rows} {cols}\n"),
                Reads::Size => case += &format!("{rows} {cols}\n"),
                Reads::Text(text) => case += &format!("{text}\n"),
                Reads::Grid(cells, gap) => {
                    for layer in &cells[..layers] {
                        layer[..rows]
                            .iter()
                            .for_each(|row| case += &(row[..cols].join(gap) + "\n"));
                        case += "\n";
                    }
                }
            }
        }
        let has = |statement: &str| self.lines.iter().any(|line| line.text.starts_with(statement));
        let cases = case.repeat(self.cases);
        if has("cases counted") {
            format!("{}\n{cases}", self.cases)
        } else if has("cases until rows") {
            cases + if self.is_3d { "0 0 0\n" } else { "0 0\n" }
        } else {
            cases
        }
    }
}

/// A rule file with its input as an `example`, ready to be saved.
impl Debug for Sample {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.ways.iter().try_for_each(|way| writeln!(f, "# {way:?}"))?;
        writeln!(f, "{}\nexample \"found at random\" {{\n  seed {}", self.rules(), self.seed)?;
        writeln!(f, "  input \"\"\"")?;
        let indented = |line: &str| format!("    {line}").trim_end().to_owned();
        self.input().trim_end().lines().try_for_each(|line| writeln!(f, "{}", indented(line)))?;
        writeln!(f, "  \"\"\"\n}}")
    }
}
