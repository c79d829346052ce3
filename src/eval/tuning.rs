//! Which fast paths a run may take, and from what size on. None of this can change a result.

use fearless_simd::Level;

bitflags::bitflags! {
    /// Each can be switched off, so that tests and benchmarks can compare a run without it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct FastPaths: u32 {
        /// Skipping idle steps and whole turns of a cycle.
        const SKIP_STEPS = 1;
        /// Visiting only the cells near a change.
        const SKIP_CELLS = 1 << 1;
        const AUTOMATON = 1 << 2;
        const BIT_SLICES = 1 << 3;
        const SIMD = 1 << 4;
        const PREFIX_SUMS = 1 << 5;
        const RAY_SWEEPS = 1 << 6;
        const REGIONS = 1 << 7;
        const PATHS = 1 << 8;
        /// Updating regions and `reached` from the cells that changed.
        const INCREMENTAL = 1 << 9;
        /// Taking compiled code over from another case or run.
        const SHARED_CODE = 1 << 10;
        /// One loop for a whole formula of floats.
        const FUSED_FORMULAS = 1 << 11;
        /// One draw for two rules that no cell can both reach.
        const SHARED_DRAWS = 1 << 12;
        /// The automaton's loops for a frontier of a few cells.
        const SMALL_FRONTIER = 1 << 13;
        /// Cells that only wait bypass the automaton's queue.
        const DELAY_QUEUES = 1 << 14;
        /// Endless rays in bit slices, cut to the longest gap between blockers.
        const CUT_RAYS = 1 << 15;
        /// SIMD code skips the lanes and batches whose results nothing uses.
        const GUARDS = 1 << 16;
        /// Costly values that depend on a few small integers are looked up.
        const TABLES = 1 << 17;
        /// A costly value that many neighbours read is computed once, into a plane.
        const SHARED_PLANES = 1 << 18;
        /// SIMD code finds the movers and their targets.
        const SIMD_MOVES = 1 << 19;
        /// Bit slices of a sparse pattern, in tiles.
        const BIT_TILES = 1 << 20;
        /// Whole steps of a few active cells, by bytecode that is linked to the grid.
        const WALKERS = 1 << 21;
        /// A word for each row of a small grid, for queries inside a `for` over cells.
        const ROW_WORDS = 1 << 22;
        /// Lines that each name one cell are read and written in batches.
        const POINT_LISTS = 1 << 23;
        /// A spread over a wide frontier keeps a bit for each cell, in tiles.
        const SPREAD_TILES = 1 << 24;
        /// A step of a search that leads to one state at any open cell needs no look-up.
        const PLAIN_MOVES = 1 << 25;
        /// A wide range in which few cells pass a test goes through the list of those.
        const SPARSE_RANGES = 1 << 26;
        /// No run is made, or goes on, once the queries over choices are settled.
        const EARLY_STOP = 1 << 27;
        /// Runs take turns on one machine. Those that `each step` forks are kept as packed states.
        const PACKED_RUNS = 1 << 28;
        /// Such runs go on as one, with a count, once their states are equal.
        const MERGED_RUNS = 1 << 29;
        /// The runs of a small grid of kinds keep a bit for each cell and kind.
        const BITBOARDS = 1 << 30;
        /// The runs of a lone walker share the steps that it makes far from what was chosen.
        const SHARED_STEPS = 1 << 31;
        const CHOICES = 0b11111 << 27;
    }
}

/// The sizes from which a fast path repays its set-up. Times are in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thresholds {
    /// What it takes to build SIMD code, and to start one pass of it.
    pub simd_build: u64,
    pub simd_pass: u64,
    /// What it takes to change to a kernel or away from one, beside a look at each cell.
    pub handover: u64,
    /// The processor cycles of work for which a thread is worth waking.
    pub cycles_per_thread: usize,
    /// On fewer cells, bytecode answers a query of the whole grid sooner than SIMD code could.
    pub query_cells: u64,
    /// So many cells may ask about their region one by one before a plane is made of the answers.
    pub region_fallbacks: usize,
    /// Prefix sums serve a range of so many cells, if it has so many for each column.
    pub prefix_sum_cells: usize,
    pub prefix_sum_height: usize,
    /// Summing along the rows is scalar code, and costs as much as loading so many bytes.
    pub bytes_per_row_sum: usize,
    /// Marking dirty blocks may take this share of a pass over the whole grid, in per cent.
    pub marking_percent: usize,
    /// A grid is busy, and double-buffered, if more than one block in so many changes.
    pub busy_share: usize,
    pub passes_between_samples: usize,
    /// A pass at which a uniform has changed counts 2, and any other -1. From this total on, the
    /// cells that read one stay active, and a change wakes no others.
    pub unrest: usize,
    /// On fewer cells, making the automaton takes longer than the run.
    pub automaton_cells: usize,
    /// A spread goes over to bit tiles once one cell in so many has had its turn, and so many more,
    /// at a wave of so many cells, and with so many passes to go.
    pub tiled_share: usize,
    pub tiled_turns: usize,
    pub tiled_wave: usize,
    pub tiled_passes: i64,
    /// The instructions that may always be spent on writing the rules out as tables.
    pub table_budget: usize,
    /// Fewer passes, or fewer cells over all of them, do not repay slicing the grid.
    pub sliced_passes: i64,
    pub sliced_cells: u64,
    /// The words of a slice that may hold no cell.
    pub spare_words: usize,
    /// A thread's part of the slices has so many rows for each that it reaches, and so many for
    /// each ghost row, and takes so many reads and writes of words between two exchanges.
    pub rows_per_partition: usize,
    pub rows_per_ghost: usize,
    pub words_per_thread: usize,
    /// The least side of an endless plane's tiles, and of an endless space's.
    pub tile_sides: [usize; 2],
    /// So many tiles may always be left behind before they are dropped.
    pub spare_tiles: usize,
    /// A state is copied, to look for a cycle, only after so much work for each cell.
    pub work_per_copied_cell: u64,
    /// After so many steps, as many cheap ones are made between two looks for a cycle.
    pub steps_between_looks: i64,
    /// A choice with fewer values does not repay bitboards or shared steps.
    pub runs_for_a_shortcut: u64,
    /// So many states go to a thread at a time.
    pub states_per_thread: usize,
    /// A search has a bit for each cell in at most so many states, and tables so many steps.
    pub dense_states: usize,
    pub tabled_steps: usize,
}

impl Thresholds {
    pub const SHIPPED: Thresholds = Thresholds {
        simd_build: 30_000,
        simd_pass: 1_200,
        handover: 300_000,
        cycles_per_thread: 150_000,
        query_cells: 100,
        region_fallbacks: 16,
        prefix_sum_cells: 40,
        prefix_sum_height: 3,
        bytes_per_row_sum: 96,
        marking_percent: 12,
        busy_share: 6,
        passes_between_samples: 8,
        unrest: 12,
        automaton_cells: 256,
        tiled_share: 16,
        tiled_turns: 4096,
        tiled_wave: 64,
        tiled_passes: 16,
        table_budget: 1 << 16,
        sliced_passes: 6,
        sliced_cells: 1 << 16,
        spare_words: 4096,
        rows_per_partition: 32,
        rows_per_ghost: 48,
        words_per_thread: 1 << 22,
        tile_sides: [64, 16],
        spare_tiles: 64,
        work_per_copied_cell: 400,
        steps_between_looks: 720,
        runs_for_a_shortcut: 16,
        states_per_thread: 256,
        dense_states: 1 << 20,
        tabled_steps: 1 << 22,
    };

    /// So low that a tiny grid reaches every fast path.
    #[cfg(test)]
    pub const LOWEST: Thresholds = Thresholds {
        simd_build: 0,
        simd_pass: 0,
        handover: 0,
        cycles_per_thread: 1,
        query_cells: 0,
        region_fallbacks: 2,
        prefix_sum_cells: 4,
        prefix_sum_height: 0,
        bytes_per_row_sum: 0,
        marking_percent: 1 << 20,
        busy_share: 2,
        passes_between_samples: 2,
        unrest: 1,
        automaton_cells: 0,
        tiled_share: 1 << 20,
        tiled_turns: 0,
        tiled_wave: 0,
        tiled_passes: 0,
        table_budget: 1 << 22,
        sliced_passes: 0,
        sliced_cells: 0,
        spare_words: 1 << 30,
        rows_per_partition: 1,
        rows_per_ghost: 2,
        words_per_thread: 0,
        tile_sides: [4, 4],
        spare_tiles: 0,
        work_per_copied_cell: 0,
        steps_between_looks: 3,
        runs_for_a_shortcut: 0,
        states_per_thread: 2,
        dense_states: 4,
        tabled_steps: 160,
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    pub fast_paths: FastPaths,
    pub thresholds: Thresholds,
    /// The vector instructions to use.
    pub level: Level,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            fast_paths: FastPaths::all(),
            thresholds: Thresholds::SHIPPED,
            level: Level::new(),
        }
    }
}

impl Tuning {
    #[inline]
    pub fn allows(&self, path: FastPaths) -> bool {
        self.fast_paths.contains(path)
    }
}
