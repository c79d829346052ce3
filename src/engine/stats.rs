//! What a run did, for `--stats`.

use std::ops::AddAssign;

use crate::diagnostic::{Span, line_and_column};
use crate::plan::{Declined, Executor, Method};

#[derive(Clone, Debug, Default)]
pub(crate) struct Stats {
    passes: [u64; Method::ALL.len()],
    /// The plan of a file that makes no pass.
    pub plan: &'static str,
    pub steps: u64,
    /// Those that choices made. With `each step`, every fork counts.
    pub runs: u64,
    /// Of those, the ones on bitboards, and the ones that shared their steps with others.
    pub runs_on_bitboards: u64,
    pub runs_sharing_steps: u64,
    pub skipped_steps: u64,
    /// The steps that stints of walkers made.
    pub walked_steps: u64,
    /// Of the automaton's passes, those that it made in bit tiles.
    pub tiled_passes: u64,
    pub cells: u64,
    /// Of those, the lanes that SIMD code left to bytecode.
    pub fallback_cells: u64,
    /// What the plan allowed and an executor then would not take.
    pub declined: Vec<(Executor, Declined)>,
    /// How often the reference found no error where bytecode had. Only tests look at it.
    pub false_alarms: u64,
    pub grid_bytes: u64,
    pub searches: Vec<SearchStats>,
}

/// The largest that a search has grown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchStats {
    pub span: Span,
    pub states: usize,
    pub visits: usize,
    pub is_tabled: bool,
}

impl SearchStats {
    pub fn add_to(self, all: &mut Vec<SearchStats>) {
        match all.iter_mut().find(|known| known.span == self.span) {
            Some(known) if known.visits < self.visits => *known = self,
            Some(_) => {}
            None => all.push(self),
        }
    }
}

impl Stats {
    #[inline]
    pub fn count(&mut self, method: Method, passes: u64, cells: u64) {
        self.passes[method as usize] = self.passes(method).saturating_add(passes);
        self.cells = self.cells.saturating_add(cells);
    }

    /// A pass over an active list.
    #[inline(always)]
    pub fn count_short(&mut self, cells: usize) {
        self.passes[Method::ActiveList as usize] += 1;
        self.cells = self.cells.saturating_add(cells as u64);
    }

    #[inline]
    pub fn passes(&self, method: Method) -> u64 {
        self.passes[method as usize]
    }

    pub fn all_passes(&self) -> u64 {
        self.passes.iter().fold(0, |all, &passes| all.saturating_add(passes))
    }

    /// The methods that made a pass.
    pub fn methods(&self) -> impl Iterator<Item = Method> {
        Method::ALL.into_iter().filter(|&method| self.passes(method) > 0)
    }

    /// The effort so far, in cells evaluated.
    pub fn work(&self) -> u64 {
        const CELLS_PER_PASS: u64 = 64;
        self.passes
            .iter()
            .fold(self.cells, |work, &n| work.saturating_add(n.saturating_mul(CELLS_PER_PASS)))
    }

    /// Lines of `name: value`, with no newline after the last. `text` is that of the rule file.
    pub fn describe(&self, text: &str) -> String {
        let mut plans: Vec<&str> = self.methods().map(Method::plan).collect();
        plans.dedup();
        let plans = if plans.is_empty() { self.plan.to_owned() } else { plans.join(" and ") };
        let mut lines = vec![format!("plan: {plans}")];
        lines.extend(self.methods().map(|method| {
            let (passes, plan, name) = (self.passes(method), method.plan(), method.name());
            match self.tiled_passes {
                tiled @ 1.. if method == Method::Automaton => {
                    format!("passes: {passes} by {plan} ({name}, {tiled} of them in bit tiles)")
                }
                _ => format!("passes: {passes} by {plan} ({name})"),
            }
        }));
        lines.extend(self.declined.iter().map(|(executor, Declined { reason, span })| {
            let line = line_and_column(text, span.start).0;
            format!("declined by {}, at line {line}: {reason}", executor.name())
        }));
        lines.extend(self.searches.iter().map(|SearchStats { span, states, visits, is_tabled }| {
            let line = line_and_column(text, span.start).0;
            let how = if *is_tabled { "a table of steps" } else { "bytecode" };
            format!("search at line {line}, by {how}: states {states}, pairs of a cell and a state {visits}")
        }));
        let aside = |count: u64, what: &str| match count {
            0 => String::new(),
            _ => format!(" ({count} {what})"),
        };
        let ways = aside(self.runs_on_bitboards, "on bitboards")
            + &aside(self.runs_sharing_steps, "with shared steps");
        lines.extend((self.runs > 0).then(|| format!("runs: {}{ways}", self.runs)));
        let steps = aside(self.walked_steps, "by walkers") + &aside(self.skipped_steps, "skipped");
        lines.push(format!("steps: {}{steps}", self.steps));
        let fallbacks = aside(self.fallback_cells, "of them again by bytecode");
        lines.push(format!("cells evaluated: {}{fallbacks}", self.cells));
        lines.join("\n")
    }
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Stats) {
        self.passes = std::array::from_fn(|i| self.passes[i].saturating_add(other.passes[i]));
        self.plan = other.plan;
        self.runs = self.runs.saturating_add(other.runs);
        self.runs_on_bitboards += other.runs_on_bitboards;
        self.runs_sharing_steps += other.runs_sharing_steps;
        self.walked_steps += other.walked_steps;
        self.tiled_passes += other.tiled_passes;
        self.steps = self.steps.saturating_add(other.steps);
        self.skipped_steps = self.skipped_steps.saturating_add(other.skipped_steps);
        self.cells = self.cells.saturating_add(other.cells);
        self.fallback_cells += other.fallback_cells;
        self.false_alarms += other.false_alarms;
        self.grid_bytes = self.grid_bytes.max(other.grid_bytes);
        other.searches.into_iter().for_each(|search| search.add_to(&mut self.searches));
        for declined in other.declined {
            if !self.declined.contains(&declined) {
                self.declined.push(declined);
            }
        }
    }
}
