//! Mistakes in a rule file.

codes! {
    Rules SYNTAX = "syntax";
    Rules UNKNOWN_STATEMENT = "unknown-statement";
    Rules FOREIGN_SYNTAX = "foreign-syntax";
    Rules UNMATCHED_BRACKET = "unmatched-bracket";
    Rules BAD_LITERAL = "bad-literal";
    Rules RESERVED_WORD = "reserved-word";
    Rules STRAY_SPACE = "stray-space";
    Rules NEEDS_PARENTHESES = "needs-parentheses";
    Rules CHAINED_COMPARISON = "chained-comparison";
    Rules MISPLACED = "misplaced";
    Rules SAID_TWICE = "said-twice";
    Rules TOO_DEEP = "too-deep";
    Rules FILE_LIMIT = "file-limit";
    Rules UNKNOWN_NAME = "unknown-name";
    Rules DECLARED_TWICE = "declared-twice";
    Rules CYCLE = "cycle";
    Rules WRONG_TYPE = "wrong-type";
    Rules WRONG_ARGUMENTS = "wrong-arguments";
    Rules BAD_DECLARATION = "bad-declaration";
    Rules BAD_PATTERN = "bad-pattern";
    Rules BAD_RANGE = "bad-range";
    Rules BAD_EFFECT = "bad-effect";
    Rules BAD_CHANCE = "bad-chance";
    Rules BAD_GRID = "bad-grid";
    Rules DIMENSIONS = "dimensions";
    Rules PER_CELL = "per-cell";
    Rules NOT_CONSTANT = "not-constant";
    Rules NO_OPEN_RANGE = "no-open-range";
    Rules MISPLACED_DRAW = "misplaced-draw";
    Rules PRINT_ONLY = "print-only";
    Rules NEEDS_EDGES = "needs-edges";
    Rules NOT_UNDER_GROW = "not-under-grow";
    Rules NOT_YET_READ = "not-yet-read";
    Rules UNREACHABLE_RULE = "unreachable-rule";
    Rules CLOCKED = "clocked";
    Rules NOTHING_TO_SHOW = "nothing-to-show";
    Usage BAD_PARAM_VALUE = "bad-param-value";
}
