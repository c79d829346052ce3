//! What is saved reads back as the same grid, in the same place, or the save is refused.

use std::fs;

use crate::support::{Folder, repository};

const FORMATS: [&str; 8] = ["rle", "cells", "csv", "tsv", "asc", "npy", "png", "png --grey"];
const HEADER: &str = "ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n";

/// A rule file, and the cells of its inputs as a table has them.
const WORLDS: [(&str, &str); 14] = [
    ("cell a = '.'\ncell b = '#'\ncell c = ' '", ".|#|\" \""),
    ("cell a = '1'\ncell b = '0'\ncell c = '2'..'9'", "0|1|2|3"),
    ("cell a = '.'\ncell b = _\ncell c glyph '.'\nrule b -> c when col == 1", ".|x"),
    ("cell a = '.' color white\ncell b = '#'\ncell c = 'S' color white", ".|#|#|#|S"),
    ("cell a = '='\ncell b = nodata\ncell c glyph '*'\nrule a -> c when row == 1", "=|=|NA"),
    ("read grid of chars as v", "a|b|c|0|1|\",\"|;|\"\"\"\"|'|-|#|\" \"|물"),
    ("read grid of chars as v\ncell a = '#'\ncell b = _\nrule b -> v = '0'", "#|x|y"),
    ("read grid of numbers\ncell a = 2\ncell b = ..1\ncell c\nrule b -> c when row == 2", "0|1|2"),
    ("read grid of numbers\ncell a = 1..5\ncell b = 0..9\ncell c = _", "0|3|7|-4"),
    ("read grid of digits as v\ncell a = 0\ncell b = 1..\nrule b -> a when row == 2", "0|1|2|3"),
    ("read grid of numbers as v\ncell a = 0\ncell b = 1\nrule a -> v = 1 when col == 3", "0|1"),
    (
        "read grid of numbers as v\ncell a = _\ncell b = nodata\nrule b -> v = 5 when row == 2",
        "0|1|300|-9999|9007199254740993|inf|-inf|NA",
    ),
    (
        "read grid of floats as v\ncell a = ..0.5\ncell b = _\ncell c = nodata",
        "0|0.1|1.125|-9999|1e300|-1e-9|inf|NA",
    ),
    (
        "edges grow a\ncell a = '.'\ncell b = '#'\nrule a -> b when b at down_right\nrule b -> a",
        ".|#|#",
    ),
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// The rule file, made to print where each kind is and what each cell holds.
fn showing_all(rules: &str) -> String {
    let kinds = rules.lines().filter_map(|line| line.strip_prefix("cell ")?.get(..1));
    let kinds = kinds.filter(|kind| !rules.contains(&format!("grow {kind}")));
    let places =
        kinds.map(|kind| format!("print \"{kind}\", list(100 * row + col where {kind})\n"));
    let values = if rules.contains(" as v") { "print rows, cols, list(v)\n" } else { "" };
    format!("{rules}\n{}{values}", places.collect::<String>())
}

#[test]
fn any_grid_in_any_format_reads_back_equal_or_is_refused() {
    let rounds = std::env::var("SAVE_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let (mut dice, mut saved) = (Dice(1), [0; FORMATS.len()]);
    for (rules, cells) in WORLDS.iter().cycle().take(rounds * WORLDS.len()) {
        let folder = Folder::with_rules(&showing_all(rules));
        let cells: Vec<&str> = cells.split('|').collect();
        let (rows, cols, first) = (1 + dice.below(4), 1 + dice.below(4), dice.below(cells.len()));
        let variety = 1 + dice.below(cells.len()).max(1);
        let mut cell = || cells[(first + dice.below(variety)) % cells.len()];
        let mut row = || (0..cols).map(|_| cell()).collect::<Vec<_>>().join("\t") + "\n";
        let table: String = (0..rows).map(|_| row()).collect();
        folder.write("in.tsv", format!("sep=\t\n{table}"));
        let run =
            "run mine.rules in.tsv --header no --index no --totals no --decimal point --steps 1";
        let grid = folder.gridrule(run).printed();
        for (format, saved) in FORMATS.iter().zip(&mut saved) {
            let name = format!("out.{}", format.split(' ').next().unwrap());
            let _ = fs::remove_file(folder.path(&name));
            let saving = folder.gridrule(&format!("{run} --save out.{format}"));
            if saving.code == Some(2) && saving.stderr.contains("help:") {
                assert!(!folder.path(&name).exists());
                continue;
            }
            saving.printed();
            let again = folder.gridrule(&format!("run mine.rules {name} --steps 0"));
            // A picture is always drawn, but is no input if it lacks the values.
            if *format == "png" && rules.contains(" as v") && again.code == Some(4) {
                continue;
            }
            assert_eq!(again.stdout, grid, "{format}\n{rules}\n{table}{}", again.stderr);
            *saved += 1;
        }
    }
    assert!(saved.iter().all(|&count| count >= rounds), "{saved:?}");
}

#[test]
fn files_saved_by_the_first_release_open_whole() {
    let mut opened = 0;
    for entry in fs::read_dir(repository("tests/saved")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().unwrap() == "rules" {
            continue;
        }
        let wanted = match path.file_stem().unwrap().to_str().unwrap() {
            "kinds" => ".#=\n==.\n",
            "life" => ".#.\n..#\n###\n",
            "heights" => "2 3 1 2.5 1e-07 -4.0 1250.125 6.0\n",
            _ => "0 1 2\n1 1 1\n",
        };
        let (folder, name) = (Folder::new(), path.file_name().unwrap().to_str().unwrap());
        folder.write("mine.rules", fs::read(path.with_extension("rules")).unwrap());
        let ended = folder
            .write(name, fs::read(&path).unwrap())
            .gridrule(&format!("run mine.rules {name}"));
        assert_eq!(ended.printed(), wanted, "{name}");
        opened += 1;
    }
    assert_eq!(opened, 19);
}

#[test]
fn kinds_are_saved_as_they_would_be_read() {
    let folder = Folder::with_rules(
        "read grid of numbers\ncell sea = 7\ncell land = 3\ncell ash\nrule land -> ash\nprint count(sea)\n",
    );
    let run = |flags: &str| folder.gridrule_on(&format!("run mine.rules {flags}"), "7 3\n");
    run("--steps 0 --save a.csv --save a.rle").printed();
    assert_eq!(folder.read("a.csv"), "7,3\n");
    assert_eq!(folder.read("a.rle"), "x = 2, y = 1\nbo!\n");
    run("--save a.csv").says(2, &["the `ash` at [0, 1]", "kind=FILE"]);
    run("--save kind=a.csv").says(0, &["0 is sea, 1 is land, 2 is ash"]);
    assert_eq!(folder.read("a.csv"), "0,2\n");

    folder.write(
        "mine.rules",
        "fill grid[1, 2]\ncell off = 5\ncell on = 1\nstart [0, 0] -> on\nprint grid\n",
    );
    folder.gridrule("run mine.rules --save a.csv").printed();
    assert_eq!(folder.read("a.csv"), "1,5\n");
}

#[test]
fn values_are_never_made_up_from_kinds() {
    let folder = Folder::with_rules(
        "read grid of numbers as h\ncell sea = 0\ncell ice = 1..\nprint sum(h)\n",
    );
    folder.gridrule_on("run mine.rules --save a.rle", "0 5\n").says(2, &["--save h=FILE"]);
    folder.gridrule_on("run mine.rules --save a.png", "0 5\n").printed();
    folder.gridrule("run mine.rules a.png").says(4, &["holds only kinds"]);
    folder.write("a.rle", "bo!").gridrule("run mine.rules a.rle").says(4, &["`ice`"]);
}

#[test]
fn a_table_that_looks_labelled_is_saved_with_a_sign() {
    let folder = Folder::with_rules("read grid of numbers as n\nprint grid of n\n");
    for grid in ["0 1 2 3\n5 5 0 5\n", "1 5\n2 5\n3 0\n4 5\n", "1 1 2\n1 2 1\n2 1 1\n4 4 4\n"] {
        folder.gridrule_on("run mine.rules --save a.csv", grid).printed();
        assert_eq!(folder.read("a.csv"), format!("+{}", grid.replace(' ', ",")));
        assert_eq!(folder.gridrule("run mine.rules a.csv").printed(), grid);
    }
}

#[test]
fn a_pattern_on_an_endless_plane_keeps_its_place() {
    let life = Folder::new().gridrule("new B3/S23").printed();
    let folder = Folder::with_rules(
        &life.replace("count(alive)\n", "min(row where alive), min(col where alive)\n"),
    );
    folder.write("a.rle", "#CXRLE Pos=100,-50\nbo$2bo$3o!");
    for plan in ["auto", "bfs", "stepwise", "reference"] {
        let run = |flags: &str| folder.gridrule(&format!("run mine.rules --plan {plan} {flags}"));
        assert_eq!(run("a.rle --steps 8 --save b.rle --save b.png").printed(), "-48 102\n");
        assert!(folder.read("b.rle").starts_with("#CXRLE Pos=102,-48\n"));
        for later in ["b.rle", "b.png", "b.rle --pad 3"] {
            assert_eq!(run(&format!("{later} --steps 200")).printed(), "2 152\n");
        }
        run("a.rle --steps 8 --save b.cells").says(2, &["where it lies"]);
    }
}

#[test]
fn an_asc_holds_what_other_programs_would_misread() {
    let folder = Folder::with_rules("read grid of numbers as n\nprint grid of n\n");
    folder
        .write("a.csv", "3000000000,inf,-inf\n")
        .gridrule("run mine.rules a.csv --save a.asc")
        .printed();
    assert!(folder.read("a.asc").ends_with("NODATA_value -9999\n3000000000.0 -09999 -009999\n"));
    assert_eq!(folder.gridrule("run mine.rules a.asc").printed(), "3000000000 inf -inf\n");
    folder.gridrule_on("run mine.rules --save a.asc", "-9999 1\n").printed();
    assert!(folder.read("a.asc").ends_with("NODATA_value -99999\n-9999 1\n"));
}

#[test]
fn no_stale_file_stays_beside_a_raster() {
    let folder = Folder::with_rules("read grid of numbers as n\nprint sum(n)\n");
    let raster = format!("{HEADER}1 2 3\n");
    folder.write("A.ASC", &raster).write("A.PRJ", "Projection UTM").write("bare.asc", &raster);
    folder.gridrule("run mine.rules A.ASC --save out.asc").printed();
    assert_eq!(folder.read("out.prj"), "Projection UTM");
    folder
        .write("out.asc.aux.xml", "old")
        .gridrule("run mine.rules bare.asc --save out.asc")
        .printed();
    assert!(!folder.path("out.prj").exists() && !folder.path("out.asc.aux.xml").exists());
    folder
        .write("roads.prj", "theirs")
        .gridrule("run mine.rules A.ASC --save roads.asc")
        .says(2, &["roads.prj"]);
    assert_eq!(folder.read("roads.prj"), "theirs");
}

#[test]
fn one_layer_is_saved_in_three_dimensions() {
    let folder = Folder::with_rules("fill grid[1, 2, 3]\nfield v = col\nprint sum(v)\n");
    folder.gridrule("run mine.rules --save v=a.npy").printed();
    assert!(
        String::from_utf8_lossy(&fs::read(folder.path("a.npy")).unwrap()).contains("(1, 2, 3)")
    );
}

#[test]
fn a_missing_value_is_saved_as_missing_or_refused() {
    let folder = Folder::with_rules("fill grid[1, 3]\nfield n = 0\nprint sum(n)\n");
    folder.write("a.csv", "1,NA,3\n");
    let save =
        |name: &str| folder.gridrule(&format!("run mine.rules --field n=a.csv --save n={name}"));
    assert_eq!(save("b.csv").printed(), "4\n");
    assert_eq!(folder.read("b.csv"), "1,NaN,3\n");
    save("b.rle").says(2, &["a missing value"]);
}
