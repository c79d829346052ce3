//! Mistakes in the input and on the command line.

codes! {
    Input INPUT_ENDS = "input-ends";
    Input INPUT_LEFT_OVER = "input-left-over";
    Input BAD_VALUE = "bad-value";
    Input BAD_SIZE = "bad-size";
    Input GRID_MID_LINE = "grid-mid-line";
    Input ROW_LENGTH = "row-length";
    Input GRIDS_DIFFER = "grids-differ";
    Input UNKNOWN_CELL = "unknown-cell";
    Input NOT_TEXT = "not-text";
    Limit INPUT_TOO_LARGE = "input-too-large";
    Usage CANNOT_READ = "cannot-read";
    Warning LEGACY_ENCODING = "legacy-encoding";
}
