//! Mistakes in the input and on the command line.

codes! {
    Input INPUT_ENDS = "input-ends";
    Input INPUT_LEFT_OVER = "input-left-over";
    Input BAD_VALUE = "bad-value";
    Input TEXT_MISMATCH = "text-mismatch";
    Input GRID_MID_LINE = "grid-mid-line";
    Input ROW_LENGTH = "row-length";
    Input GRIDS_DIFFER = "grids-differ";
    Input UNKNOWN_CELL = "unknown-cell";
    Input NOT_TEXT = "not-text";
    Input BAD_GRID_FILE = "bad-grid-file";
    Input AMBIGUOUS_TABLE = "ambiguous-table";
    Input AMBIGUOUS_TEXT = "ambiguous-text";
    Input OTHER_RULE = "other-rule";
    Input GRID_FILE_UNFIT = "grid-file-unfit";
    Input MISSING_CELL = "missing-cell";
    Input MISSING_COLUMN = "missing-column";
    Input LOOSE_LAYOUT = "loose-layout";
    Input NO_VALID_INPUT = "no-valid-input";
    Limit INPUT_TOO_LARGE = "input-too-large";
    Usage CANNOT_READ = "cannot-read";
    Usage CANNOT_WRITE = "cannot-write";
    Usage BAD_USAGE = "bad-usage";
    Usage BAD_RULESTRING = "bad-rulestring";
}
