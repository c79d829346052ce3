//! A rule file, its input, and the ways to run it.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use fearless_simd::Level;

use super::phrases::Luck;
use crate::engine::{FastPaths, Options, PlanChoice, Tuning};
use crate::grid::{Column, Raster};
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
