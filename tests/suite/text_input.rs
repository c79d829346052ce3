//! Text as people save and paste it, and what is said when it is wrong.

use crate::support::{Folder, run};

const CHARS: &str =
    "read rows, cols\nread grid[rows, cols] of chars\ncell a = '.'\ncell b = '#'\nprint grid\n";
const NUMBERS: &str = "read rows, cols\nread grid[rows, cols] of numbers as x\nprint grid of x\n";

fn utf_16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

fn saved_otherwise(text: &str) -> Vec<Vec<u8>> {
    let lines = |change: fn(&str) -> String| text.lines().map(change).collect::<String>();
    let texts = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.trim_end().into(),
        format!("\n\n{text}\n\n\x1a"),
        text.replace('\n', "\n\n"),
        text.replace('\n', " \t\n"),
        text.replace(' ', "\t"),
        text.replace(' ', "\u{a0}"),
        lines(|line| format!("    {line}\n")),
    ];
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = [utf_16(&marked, u16::to_le_bytes), utf_16(&marked, u16::to_be_bytes)];
    texts.into_iter().map(String::into_bytes).chain(wide).collect()
}

#[test]
fn an_input_reads_the_same_however_it_was_saved() {
    for input in saved_otherwise("2 3\n.#.\n##.\n") {
        assert_eq!(run(CHARS, &input).printed(), ".#.\n##.\n", "{input:?}");
    }
    for input in saved_otherwise("2 2\n10 -3\n0 70000\n") {
        assert_eq!(run(NUMBERS, &input).printed(), "10 -3\n0 70000\n", "{input:?}");
    }
    for spaced in ["2 3\n. # .\n# # .\n", "2,3\n.,#,.\n#,#,.\n", "2, 3\n., #, .\n#, #, .\n"] {
        assert_eq!(run(CHARS, spaced).printed(), ".#.\n##.\n", "{spaced}");
    }
}

#[test]
fn a_rule_file_runs_the_same_however_it_was_saved() {
    for rules in saved_otherwise(CHARS) {
        let folder = Folder::new();
        let ended = folder.write("mine.rules", &rules).gridrule_on("run mine.rules", "1 2\n#.\n");
        assert_eq!(ended.printed(), "#.\n", "{rules:?}");
    }
}

#[test]
fn spaces_and_commas_that_only_the_wildcard_matches_are_never_guessed() {
    let rules = "cell wall = '#'\ncell floor = _\nprint rows, cols, count(floor)\n";
    for input in [
        " # \n # \n",
        "## \n## \n",
        "# # .\n. # .\n",
        "#,.\n.,#\n",
        "  #.\n  .#\n",
        "###\n   \n###\n",
    ] {
        run(rules, input).says(4, &["ambiguous-text", "size"]);
    }
    assert_eq!(run(rules, "####\n#  #\n").printed(), "2 4 2\n");
    assert_eq!(run(rules, "#. \n.# \n").printed(), "2 2 2\n");
    let named = rules.replace("= _", "= ' ' | _");
    assert_eq!(run(&named, " # \n # \n").printed(), "2 3 4\n");
    let sized = format!("read r, c\nread grid[r, c] of chars\n{rules}");
    assert_eq!(run(&sized, "3 3\n # \n   \n## \n").printed(), "3 3 6\n");
    assert_eq!(run(&sized, "1 3\n# # .\n").printed(), "1 3 1\n");
}

#[test]
fn a_mark_of_no_width_is_never_a_cell() {
    let rules = "cell wall = '#'\ncell floor = _\nprint rows, cols, count(floor)\n";
    for input in
        ["\u{200b}#.\n.\u{feff}#\n", "⬜\u{fe0f}#\n#⬜\u{fe0f}\n", "e\u{301}#\n#e\u{301}\n"]
    {
        assert_eq!(run(rules, input).printed(), "2 2 2\n", "{input}");
    }
    for input in ["#👍🏽\n", "#x\u{301}\n", "#🇰🇷\n"] {
        run(rules, input).says(4, &["shown as one"]);
    }
}

#[test]
fn a_comma_inside_a_number_never_splits_it() {
    let grid = "read grid of floats as x\nprint rows, cols, sum(x)\n";
    let list = "read x[_] of floats\nfill grid[1, 1]\nprint x\n";
    for input in [
        "1,5\t2,5\n",
        "1,250 2,500\n",
        "1,250, 2,500\n",
        "1,000\n",
        "7 1,5\n",
        "1 250\t2 500\n",
        "1\u{a0}250 7\n",
    ] {
        run(grid, input).says(4, &["one number, or two"]);
        run(list, input).says(4, &["one number, or two"]);
    }
    run(grid, "1\t\t3\n\t5\t6\n").says(4, &["empty cell"]);
    assert_eq!(run(grid, "1,5, 2\n3, 5,0.5\n").printed(), "2 3 16.5\n");
    assert_eq!(run(&list.replace("floats", "numbers"), "1,2 3,4\n").printed(), "1 2 3 4\n");
}

#[test]
fn a_space_is_a_cell_where_it_may_be_one() {
    let rules = "cell floor = ' '\ncell wall = '#'\nprint rows, cols, count(floor), count(wall)\n";
    assert_eq!(run(rules, "# # \n    \n####\n").printed(), "3 4 6 6\n");
    let sized = "read r, c\nread grid[r, c] of chars as x\nprint grid of x\n";
    assert_eq!(run(sized, "1 3\na c\n").printed(), "a c\n");
    assert_eq!(run(sized, "1 2\na c\n").printed(), "ac\n");
}

#[test]
fn floats_are_rounded_correctly() {
    let rules = "read grid of floats as x\nprint grid of x\n";
    let row = "0.1 -0.0 1e-7 123456789.123456789 .5 5. 0.30000000000000004 99.9\n";
    let shown = "0.1 0.0 1e-07 123456789.12345679 0.5 5.0 0.30000000000000004 99.9\n";
    assert_eq!(run(rules, row.repeat(2)).printed(), shown.repeat(2));
}

#[test]
fn lists_and_layers_may_cross_lines() {
    let rules = "read n\nread a[n] of numbers\nread w[_] of chars\nread grid[2, _, _] of digits as x\n\
                 print a\nprint w\nprint layers, rows, cols, sum(x)\n";
    let input = "3 1\n2 3\nab\ncd\n\n12\n34\n\n56\n78\n";
    assert_eq!(run(rules, input).printed(), "1 2 3\na b c d\n2 2 2 36\n");
}

#[test]
fn an_error_points_at_the_input_and_at_the_read() {
    let wanted = "\
error[row-length]: the row on line 2 has 3 cells, but the grid has 2 columns
   ╭─[input:2:3]
 2 │ .#.
   ·   ┬
   ·   ╰── 1 cell too many
   ╰────
   ╭─[mine.rules:2:1]
 2 │ read grid[rows, cols] of chars
   · ───────────────┬──────────────
   ·                ╰── read here
   ╰────
  help: rows and columns may be swapped: the sizes were taken as 3 rows of 2; \
if the input gives the width first, swap the names in the `read`
";
    assert_eq!(run(CHARS, "3 2\n.#.\n##.\n").says(4, &[]).stderr, wanted);
}

#[test]
fn each_mistake_is_given_its_likely_cause() {
    let open = "cell a = '.'\ncell b = '#'\nprint count(a), count(b)\n";
    for (rules, input, words) in [
        (NUMBERS, "2 3\n010\n110\n", "write `of digits`"),
        (CHARS, ".#.\n##.\n", "lack the first line"),
        (NUMBERS, "1 0 1\n0 1 1\n", "lack the first line"),
        (open, "2 3\n.#.\n##.\n", "looks like a header"),
        (NUMBERS, "1 2\n1 2.5\n", "write `of floats`"),
        (CHARS, "1 3\n.#.\n##.\n", "more rows than its size says"),
        (CHARS, "3 3\n.#.\n", "after 1 of the grid's 3 rows"),
        (CHARS, "-2 3\n.#.\n", "at least 1, but is -2"),
        (CHARS, "", "the input is empty"),
        (CHARS, "2x3\n", "only white space and commas divide"),
        (CHARS, "rows,cols\n1,1\n.\n", "if this line is a title"),
        (CHARS, "1 3\n.Q.\n", "cell NAME = 'Q'"),
        (NUMBERS, "1 1\n9223372036854775807\n", "too long for an integer"),
    ] {
        run(rules, input).says(4, &[words]);
    }
}

#[test]
fn a_wide_row_is_clipped_and_control_characters_are_pictured() {
    let input = format!("1 100003\n{}\x1b[2\n", ".".repeat(100_000));
    let shown = run(CHARS, input).says(4, &["input:2:100001", "…", "␛[2"]).stderr;
    assert!(shown.len() < 1500 && !shown.contains('\x1b'), "{shown}");
}

#[test]
fn sizes_past_the_limits_are_refused_before_any_row() {
    run(CHARS, "1000000000 1000000000\n.\n").says(6, &["too large", "4294967295"]);
    let folder = Folder::with_rules(CHARS);
    folder.gridrule_on("run mine.rules --max-memory 1M", "2000 2000\n.\n").says(6, &["memory"]);
}
