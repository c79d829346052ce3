//! Failures of a run, and the limits that end one.

codes! {
    Input REQUIREMENT = "requirement";
    Input BAD_SIZE = "bad-size";
    Input START_OFF_GRID = "start-off-grid";
    Run OVERFLOW = "overflow";
    Run DIVISION_BY_ZERO = "division-by-zero";
    Run NO_VALUE = "no-value";
    Run MISSING_VALUE = "missing-value";
    Run OFF_THE_GRID = "off-the-grid";
    Run OUTSIDE_CELL = "outside-cell";
    Run OUT_OF_RANGE = "out-of-range";
    Run MANY_CELLS = "many-cells";
    Run MOVE_TIE = "move-tie";
    Run ENDLESS_BLANKS = "endless-blanks";
    Run NEVER_STOPS = "never-stops";
    Limit ENDLESS_PHASE = "endless-phase";
    Limit TOO_LARGE = "too-large";
    Limit TOO_MANY_RUNS = "too-many-runs";
    Limit MEMORY_LIMIT = "memory-limit";
    Limit STEP_LIMIT = "step-limit";
    Limit TIME_LIMIT = "time-limit";
    Limit INTERRUPTED = "interrupted";
    Usage CANNOT_PRINT = "cannot-print";
}
