//! A rule file, its input, and the ways to run it.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use fearless_simd::Level;

use crate::engine::{FastPaths, Options, PlanChoice, Tuning};
use crate::eval::Thresholds;
use crate::grid::{Column, Raster};
use crate::luck::Luck;
use crate::program::{Direction, FieldId, INF, Program, Type, Value};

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
    Grid(Cells, &'static str),
    /// The line declares the field with this name, and the options give it these values.
    Given(String, Cells),
}

pub(super) type Cells = Vec<Vec<Vec<&'static str>>>;

/// Stands for a missing value among given ones.
pub(super) const MISSING: &str = "?";

fn parsed_as(text: &str) -> Type {
    match text {
        "true" | "false" => Type::Truth,
        _ if Direction::named(text).is_some() => Type::Direction,
        _ if text == "inf" || text.parse::<i64>().is_ok() => Type::Int,
        _ if text.parse::<f64>().is_ok() => Type::Float,
        _ => Type::Char,
    }
}

fn parsed(text: &str, ty: Type) -> Value {
    match ty {
        _ if text == MISSING => Value::from_code(0, ty),
        Type::Float => Value::Float(text.parse().unwrap()),
        Type::Truth => Value::Truth(text == "true"),
        Type::Char => Value::Char(text.parse().unwrap()),
        Type::Direction => Value::Direction(Direction::named(text).unwrap_or(Direction::Up)),
        _ => Value::Int(text.parse().unwrap_or(INF)),
    }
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

/// The best level of vectors that this computer has, and those below it.
pub(super) fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [None];
    lower.into_iter().flatten().chain([Level::baseline(), best]).collect()
}

/// They vary where the executors hand over to each other.
fn low_thresholds(luck: &Luck) -> Thresholds {
    Thresholds {
        simd_pass: luck.pick(&[0, 0, 0, 40, 200]),
        busy_share: luck.pick(&[1, 2, 6, 1000]),
        ..Thresholds::LOWEST
    }
}

impl Way {
    /// Each plan, both step by step and in one go.
    pub fn some(luck: &Luck) -> Vec<Way> {
        let fast = [PlanChoice::Stepwise, PlanChoice::Bfs, PlanChoice::Auto];
        let runs = fast.into_iter().flat_map(|plan| [(plan, true), (plan, false)]);
        let way = |(plan, step_by_step)| {
            let off = if luck.percent(60) { 0 } else { luck.below(1 << 32) & luck.below(1 << 32) };
            let tuning = Tuning {
                fast_paths: FastPaths::from_bits_truncate(!off as _),
                thresholds: if luck.percent(80) {
                    low_thresholds(luck)
                } else {
                    Thresholds::SHIPPED
                },
                level: luck.pick(&levels()),
            };
            let threads = luck.pick(&[1, 1, 1, 3]);
            Way { plan, tuning, threads, step_by_step }
        };
        let slow = luck.percent(30).then_some((PlanChoice::Reference, false));
        runs.chain([(PlanChoice::Bytecode, luck.percent(50))]).chain(slow).map(way).collect()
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
    /// The same file, with other values to read, and at times on a smaller grid.
    pub fn decoy(&self) -> Sample {
        let mut decoy = self.clone();
        for line in decoy.lines.iter_mut().filter(|line| line.text.starts_with("read reach")) {
            line.reads = Reads::Text(format!("{} 0.25 y", self.seed % 4));
        }
        let is_given = self.lines.iter().any(|line| matches!(line.reads, Reads::Given(..)));
        decoy.size[2] = (self.size[2] - usize::from(self.seed % 5 < 2 && !is_given)).max(1);
        decoy
    }

    pub fn rules(&self) -> String {
        self.lines.iter().map(|line| format!("{}\n", line.text)).collect()
    }

    /// `None` if shrinking has changed a field's type.
    pub fn options(&self, program: &Program) -> Option<Options> {
        let mut options = Options { seed: self.seed, ..Options::default() };
        for line in &self.lines {
            let Reads::Given(name, cells) = &line.reads else { continue };
            let number = program.fields.iter().position(|field| field.name == *name)?;
            let (ty, texts) = (program.fields[number].ty, cells.concat().concat());
            let fits = |text: &&str| *text == MISSING || parsed_as(text) == ty;
            texts.iter().all(fits).then_some(())?;
            let mut values = Column::of(ty);
            texts.iter().for_each(|text| values.push(&parsed(text, ty)));
            let missing = texts.iter().map(|&text| text == MISSING).collect();
            let raster = Raster { size: self.size, kinds: None, values: Some(values), missing };
            options.fields.push((FieldId::new(number), Arc::new(raster)));
        }
        Some(options)
    }

    pub fn input(&self) -> String {
        let ([layers, rows, cols], mut case) = (self.size, String::new());
        for line in &self.lines {
            match &line.reads {
                Reads::Nothing | Reads::Given(..) => {}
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
        for line in &self.lines {
            if let Reads::Given(name, cells) = &line.reads {
                writeln!(f, "# Given for {name}: {cells:?}")?;
            }
        }
        writeln!(f, "{}\nexample \"found at random\" {{\n  seed {}", self.rules(), self.seed)?;
        writeln!(f, "  input \"\"\"")?;
        let indented = |line: &str| format!("    {line}").trim_end().to_owned();
        self.input().trim_end().lines().try_for_each(|line| writeln!(f, "{}", indented(line)))?;
        writeln!(f, "  \"\"\"\n}}")
    }
}
