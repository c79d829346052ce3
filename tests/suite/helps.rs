//! Following a help gives what the user meant.

use crate::lints::{KINDS, diagnostics};
use crate::support::run;

/// The help of the one error that these lines cause.
#[track_caller]
fn help_for(lines: &str) -> String {
    let all = diagnostics(&format!("{KINDS}{lines}\n"));
    assert!(all.len() == 1 && all[0]["severity"] == "error", "{lines}\n{all:?}");
    all[0]["help"].as_str().unwrap().to_owned()
}

#[test]
fn a_help_never_points_to_a_fix_that_means_something_else() {
    let mut faults = Vec::new();
    for (lines, wanted, misleading) in [
        ("set v = floor(random() * rows)", "`random()[0, 0]`", "max("),
        ("origin 1\nset v = 1 when random() < 0.5", "`random()[1, 1]`", "any("),
        ("field luck = random()\nstop when luck < 0.1", "`luck[0, 0]`", "any("),
        ("stop after 1\nrule a -> b when 0.2 < random() < 0.5", "let roll", "and random()"),
        ("stop after 1\nrule a -> b when random()", "with chance", "0`"),
        ("print 5 | 3", "bits", "`or`"),
        ("print ~5", "bits", "`not`"),
        ("print 1 << 3", "* 2 ^ k", "remove"),
        ("print 10⁶", "^", "`6`"),
        ("let dr = [0, 0, -1, 1]", "list", "give the row"),
        ("let dr = [0, 1]\nprint dr[0]", "list", "give the row"),
        ("let names = ['x', 'y']", "list", "digit"),
        ("print count(h == [1, 2])", "is 1 | 4", "compare with"),
        ("print median(h)", "sorted", "`mean`"),
        ("print sinh(1)", "declare it", "`sin`"),
        ("print atanh(1)", "declare it", "`atan"),
        ("print argmax(h)", "`best(", "`max`"),
        ("print log2(8)", "log(BASE)", "did you mean"),
        ("print choose(5, 2)", "declare it", "`pick`"),
        ("print sort(h)", "`sorted`", "sqrt"),
        ("print count(cold)", "declare", "`col`"),
        ("print sum(count(a in moore(2)))", "`box`", "star"),
        ("print sum(count(a in von_neumann(2)))", "`diamond`", "cross"),
        ("let n1 = 1\nlet n2 = 2\nlet nx3 = n1\nlet nx4 = n2\nprint nx5", "`nx3` or `nx4`", "`n1`"),
        ("print count(h == 2 or 3)", "is ... | 3", "3 != 0"),
        ("print count(h == 2 | h == 3)", "`or`", "h is 2"),
        ("print count(kind > '.')", "as value", "`a`"),
        ("print length(b)", "count(b)", "list(b)"),
        ("print 7.5 % 2", "a - b * floor", "floor(7.5)"),
        ("print sum(size(box(h)))", "abs(drow)", "dist"),
        ("print count(outside)", "edges KIND", "edges a"),
        ("rule b -> move down", "into KIND", "into a"),
        ("rule h => 2 -> b", ">=", "->"),
        ("rule a -> b when b in cross(2)", "in ...", "in cross)"),
        ("rule a -> h *= h + 1", "(...)", "* ..."),
        ("rule a -> h = h // 2 whn h > 1", "if it divides", "did you mean"),
        ("print 10 // h", "h[r, c]", "divides"),
        ("print count(a) where edge", "inside its parentheses", "write `when`;"),
        ("stop while any(a)", "when not", "write `when`"),
        ("fill grid[3 3]", "3, 3", "remove"),
        ("edges reflect", "no other borders", "cell reflect"),
        ("print log(8, 2)", "natural logarithm", "write"),
        ("print max([1, 2])", "list", "int("),
        ("print count(h in [1, 2])", "is 1 | 4", "!= 0"),
        ("set v = pick([1, 2])", "pick(A, B", "any("),
        ("let none = []", "the form is", "[ of"),
        ("rule a -> h =+ 1", "`+=`", "remove"),
        ("rule a -> move down from b", "into KIND", "into b"),
        ("rule a -> b with chance 1 in 3", "`/`", "`is`"),
    ] {
        let help = help_for(lines);
        if !help.contains(wanted) || help.contains(misleading) {
            faults.push(format!("{lines}\n  {help}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_one_draw_that_a_help_offers_is_even() {
    let help = help_for("set v = floor(random() * rows)");
    let draw = help.rsplit('`').nth(1).unwrap();
    let rules = format!(
        "fill grid[9, 9]\nvar low = 0\nset low += int({draw} < 0.5)\nstop after 1000\nprint low"
    );
    let low: u32 = run(&rules, "").printed().trim().parse().unwrap();
    assert!((450..550).contains(&low), "{low}");
}

#[test]
fn the_varying_radius_that_a_help_offers_keeps_its_shape() {
    for shape in ["box", "diamond", "disc", "star", "cross", "down_left"] {
        let help = help_for(&format!("print sum(size({shape}(h + 2)))"));
        let range = help.rsplit('`').nth(1).unwrap().replace("LARGEST", "4");
        let rules =
            format!("fill grid[9, 9]\nfield h = 0\nprint all(size({range}) == size({shape}(2)))");
        assert_eq!(run(&rules, "").printed(), "true\n", "{range}");
    }
}
