//! What a run did, for `--stats`.

use std::fmt::{self, Display, Formatter};
use std::ops::AddAssign;

/// The ways in which a pass can be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Reference,
    Vectors,
    BitSlices,
    Frontier,
    PushTable,
    FewMovers,
}

const METHODS: [(&str, &str); 6] = [
    ("reference", "cell by cell"),
    ("stepwise", "vector code"),
    ("stepwise", "bit slices"),
    ("bfs", "frontier"),
    ("bfs", "push table"),
    ("bfs", "a few movers, one by one"),
];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stats {
    passes: [u64; METHODS.len()],
    /// The plan of a file that makes no pass.
    pub plan: &'static str,
    pub steps: u64,
    pub skipped_steps: u64,
    pub cells: u64,
    /// Of those, the cells that a fast plan left to the reference.
    pub doubted_cells: u64,
    /// The totals, regions and distances that it left to the reference.
    pub plain_queries: u64,
    pub grid_bytes: u64,
}

impl Stats {
    pub fn count(&mut self, method: Method, passes: u64, cells: u64) {
        self.passes[method as usize] = self.passes(method).saturating_add(passes);
        self.cells = self.cells.saturating_add(cells);
    }

    pub fn passes(&self, method: Method) -> u64 {
        self.passes[method as usize]
    }

    /// The effort so far, in cells evaluated.
    pub fn work(&self) -> u64 {
        const CELLS_PER_PASS: u64 = 64;
        self.passes
            .iter()
            .fold(self.cells, |work, &n| work.saturating_add(n.saturating_mul(CELLS_PER_PASS)))
    }
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Stats) {
        self.passes = std::array::from_fn(|i| self.passes[i].saturating_add(other.passes[i]));
        self.plan = other.plan;
        self.steps = self.steps.saturating_add(other.steps);
        self.skipped_steps = self.skipped_steps.saturating_add(other.skipped_steps);
        self.cells = self.cells.saturating_add(other.cells);
        self.doubted_cells += other.doubted_cells;
        self.plain_queries += other.plain_queries;
        self.grid_bytes = self.grid_bytes.max(other.grid_bytes);
    }
}

/// Lines of `name: value`, with no newline after the last.
impl Display for Stats {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let used = || METHODS.iter().zip(self.passes).filter(|method| method.1 > 0);
        let mut plans: Vec<&str> = used().map(|(method, _)| method.0).collect();
        plans.dedup();
        writeln!(
            f,
            "plan: {}",
            if plans.is_empty() { self.plan.to_owned() } else { plans.join(" and ") }
        )?;
        for ((plan, method), passes) in used() {
            writeln!(f, "passes: {passes} by {plan} ({method})")?;
        }
        write!(f, "steps: {}", self.steps)?;
        if self.skipped_steps > 0 {
            write!(f, " ({} skipped)", self.skipped_steps)?;
        }
        write!(f, "\ncells evaluated: {}", self.cells)?;
        if self.doubted_cells > 0 {
            write!(f, " ({} of them by the reference)", self.doubted_cells)?;
        }
        if self.plain_queries > 0 {
            write!(f, "\nwhole-grid queries by the reference: {}", self.plain_queries)?;
        }
        Ok(())
    }
}
