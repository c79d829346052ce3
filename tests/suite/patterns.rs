//! RLE and `.cells` files, and the rule files that `new` makes for them.

use crate::support::Folder;

const GLIDER: &str = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n";

fn with_new(rulestring: &str) -> Folder {
    let folder =
        Folder::with_rules(&Folder::new().gridrule(&format!("new {rulestring}")).printed());
    folder.gridrule("check mine.rules --deny-warnings").printed();
    folder
}

#[test]
fn a_pattern_reads_the_same_however_it_was_saved() {
    let folder = Folder::new();
    for (name, text) in [
        ("a.rle", GLIDER),
        ("a.RLE", "#N Glider\r\n#C note\r\nx=3,y=3,rule=b3/s23\r\nbob$2bo$3o!\r\nwords after"),
        ("a.rle", "x = 1, y = 1, rule = 23/3,\rb o $\r#C amid\r\r2bo$3\ro"),
        ("a.rle", "\u{feff}#C no header\nbx$2by$3z!"),
        ("a.rle", "x = 3, y = 3, h = 0, rule = B3/S23 bo$2bo$3o!"),
        ("a.rle", "x = 3, y = 3, rule = B3 / S23\nbo$2bo$3o"),
        ("a.cells", "   O\n    O\n  OOO\n"),
        ("a.rle", "#CXRLE Pos=0,0 Gen=9\n#r S23/B3\nx = 0, y = 0\n.A$2.A$3A!"),
        ("a.cells", "!Name: Glider\n!\n.O\n..O\nOOO\n"),
        ("a.cells", ".*.\r\n..o\r\n***\r\n\r\n"),
        ("a.csv", "0,1,0\n0,0,1\n1,1,1\n"),
        ("a.txt", ".#.\n..#\n###\n"),
    ] {
        let ended =
            folder.write(name, text).gridrule(&format!("run life {name} --steps 4 --save b.rle"));
        assert_eq!((&*ended.stdout, &*ended.stderr), ("5\n", ""), "{text}");
        assert_eq!(folder.read("b.rle"), format!("#CXRLE Pos=1,1\n{GLIDER}"), "{text}");
    }
}

#[test]
fn gaps_states_and_long_lines_are_written_as_golly_does() {
    let folder = with_new("/2/256");
    let wide =
        format!("x = 80, y = 5, rule = /2/256\n{}\nABABABABAB4$2.X3pAyO!\n", "AB".repeat(35));
    folder.write("a.rle", &wide).gridrule("run mine.rules a.rle --steps 0 --save b.rle").printed();
    assert_eq!(folder.read("b.rle"), wide);
    folder.gridrule("run mine.rules a.rle --steps 0 --save b.cells").says(2, &["the value 2"]);
    assert!(!folder.path("b.cells").exists());

    folder
        .write("a.cells", "O\n\n.O\n")
        .gridrule("run life a.cells --steps 0 --save b.cells")
        .printed();
    assert_eq!(folder.read("b.cells"), "!Name: b\nO.\n..\n.O\n");
    assert_eq!(folder.gridrule("run life a.cells --save none.rle").printed(), "0\n");
    assert_eq!(folder.read("none.rle"), "x = 0, y = 0, rule = B3/S23\n!\n");
    assert_eq!(folder.gridrule("run life none.rle").printed(), "0\n");
}

#[test]
fn a_damaged_pattern_is_refused_at_its_place() {
    let folder = Folder::new();
    for (text, code, words) in [
        ("x = 3, y = 1\n03o!", 4, "a.rle:2:1"),
        ("x = 3, y = 1\n3 o!", 4, "stands apart"),
        ("x = 3, y = 1\no?o!", 4, "`?`"),
        ("x = 3, y = 1\no$12", 4, "cut short"),
        ("x = 3, y = 3\nbo$2bo", 4, "cut short"),
        ("x = 3, y = 3\nbo$2bo$", 4, "2 of 3 rows"),
        ("x = 3, y = 1\n", 4, "cut short"),
        ("#CXRLE Pos=1\no!", 4, "position"),
        ("x = 3\no!", 4, "header"),
        ("#Life 1.06\n0 0\n", 4, "Life 1.05 or 1.06"),
        ("x = 1, y = 1, rule = /2/3\nB!", 4, "gridrule new '/2/3'"),
        ("x = 2000000000, y = 2000000000\no!", 6, "too large"),
        ("99999999999999999999999999$99999999999999999999999o!", 6, "too large"),
    ] {
        folder.write("a.rle", text).gridrule("run life a.rle --steps 1").says(code, &[words]);
    }
    folder.write("a.cells", ".O\nOx\n").gridrule("run life a.cells").says(4, &["a.cells:2:2"]);
    folder.write("a.cells", ".O\n#.\n").gridrule("run life a.cells").says(4, &["`#`"]);
}

#[test]
fn a_pattern_of_another_rule_is_refused_unless_it_is_allowed() {
    let folder = with_new("B36/S23");
    let run = |rules: &str, rule: &str| {
        folder.write("a.rle", format!("x = 3, y = 1, v = 0, rule = {rule}\n3o!"));
        folder.gridrule(&format!("run {rules} a.rle --steps 1"))
    };
    run("life", "23/36").says(4, &["other-rule", "gridrule new '23/36'"]);
    run("life", "B3/S23:T4,4").says(4, &["T4,4"]);
    run("life", "B2-a/S12").says(4, &["Hensel"]);
    assert_eq!(run("mine.rules", "23/36").printed(), "3\n");
    folder.write("mine.rules", folder.read("mine.rules") + "# allow: other-rule\n");
    assert_eq!(run("mine.rules", "B3/S23").says(0, &[]).stderr, "");
}

#[test]
fn a_vast_pattern_costs_only_its_live_cells() {
    let folder = Folder::new();
    folder.write("far.rle", "x = 0, y = 0\n3o2000000000$62b3o3000000000b3o!");
    for plan in ["auto", "bfs", "stepwise", "reference"] {
        let flags = format!("--steps 1 --plan {plan} --max-memory 64M --save next.rle");
        assert_eq!(folder.gridrule(&format!("run life far.rle {flags}")).printed(), "9\n");
        assert_eq!(
            folder.read("next.rle").replace('\n', ""),
            "#CXRLE Pos=1,-1x = 3000000066, y = 2000000003, rule = B3/S23o$o$o1999999998$\
             62bo3000000002bo$62bo3000000002bo$62bo3000000002bo!"
        );
    }
    folder.gridrule("run life far.rle --steps 0 --save all.cells").says(6, &["too large"]);
    folder.write("empty.rle", "x = 900, y = 900\n!");
    assert_eq!(folder.gridrule("run life empty.rle --save next.rle").printed(), "0\n");
    folder.write("third.rle", "x = 0, y = 0\n99999$2.B!");
    folder.gridrule("run life third.rle").says(4, &["state 2 in row 100000, column 3"]);
    folder.write("solid.rle", "x = 0, y = 0\n4000000000o$4000000000o!");
    folder.gridrule("run life solid.rle").says(6, &["too large"]);
}

#[test]
fn a_pattern_is_centred_in_a_bounded_grid() {
    let folder = with_new("B3/S23:T8,6");
    folder.write("a.rle", GLIDER).gridrule("run mine.rules a.rle --steps 0 --save b.rle").printed();
    let centred = "x = 8, y = 6, rule = B3/S23:T8,6\n2$4bo$5bo$3b3o!\n";
    assert_eq!(folder.read("b.rle"), centred);
    // A glider goes one cell in four steps, so it is back after 24 cells.
    folder.gridrule("run mine.rules b.rle --steps 96 --save c.rle").printed();
    assert_eq!(folder.read("c.rle"), centred);

    folder.write("a.rle", format!("#CXRLE Pos=-4,-3\n{GLIDER}"));
    folder.gridrule("run mine.rules a.rle --steps 0 --save b.rle").printed();
    assert!(folder.read("b.rle").ends_with("\nbo$2bo$3o!\n"));
    folder.write("a.rle", "9o!").gridrule("run mine.rules a.rle").says(4, &["outside"]);
}

#[test]
fn each_family_of_rule_strings_runs() {
    for (rulestring, steps, population) in [
        ("B2/S", 1, "4\n"),
        ("/2/3", 1, "6\n"),
        ("B1/S012V", 1, "8\n"),
        ("B1/SH", 1, "6\n"),
        ("B/S", 1, "0\n"),
        ("R2,C0,M1,S2..2,B2..2,NM", 1, "20\n"),
        ("R2,C2,S,B1-2,NN:P20", 1, "16\n"),
        ("R2,C2,S0,B2,NC", 1, "14\n"),
    ] {
        let folder = with_new(rulestring);
        let ended =
            folder.write("a.rle", "2o!").gridrule(&format!("run mine.rules a.rle --steps {steps}"));
        assert_eq!(ended.printed(), population, "{rulestring}");
    }
}
