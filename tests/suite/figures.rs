//! Figures with a legend, as SVG and as pixels, and `--every`.

use std::collections::BTreeSet;

use crate::pictures::{FIRE, FOREST, PURPLE, Picture, YELLOW};
use crate::support::{Folder, fenced_blocks, repository};

pub const MAZE: &str = "\
cell floor = '.' color \"#eeeeee\"
cell wall = '#' color \"#333333\"
let steps = distance(from: [0, 0], through: floor)
print steps[2, 0]
";
/// The last column cannot be reached.
pub const STREETS: &str = "...#.\n##.#.\n...#.\n";

/// A cell of an SVG.
struct Cell {
    middle: [f64; 2],
    corners: usize,
    color: String,
    label: String,
}

struct Svg {
    /// From the top, and then from the left.
    cells: Vec<Cell>,
    /// All that is no cell's label.
    texts: Vec<String>,
}

impl Svg {
    fn read(folder: &Folder, name: &str) -> Svg {
        let text = folder.read(name);
        let document = roxmltree::Document::parse(&text).unwrap();
        let number =
            |node: roxmltree::Node, name| node.attribute(name).unwrap().parse::<f64>().unwrap();
        let group = document.descendants().find(|node| node.attribute("id") == Some("cells"));
        let shapes = group.unwrap().children().flat_map(|color| color.children());
        let cell = |shape: roxmltree::Node| {
            let (middle, corners) = match shape.attribute("points") {
                Some(points) => {
                    let all: Vec<f64> =
                        points.split([' ', ',']).map(|n| n.parse().unwrap()).collect();
                    ([all[0], (all[1] + all[7]) / 2.0], all.len() / 2)
                }
                None => {
                    (["x", "y"].map(|axis| number(shape, axis) + number(shape, "width") / 2.0), 4)
                }
            };
            let color = shape.parent().unwrap().attribute("fill").unwrap().into();
            Cell { middle, corners, color, label: String::new() }
        };
        let (mut cells, mut texts): (Vec<Cell>, _) = (shapes.map(cell).collect(), Vec::new());
        cells.sort_by_key(|cell| [1, 0].map(|axis| cell.middle[axis].round() as i64));
        for node in document.descendants().filter(|node| node.has_tag_name("text")) {
            let at = [number(node, "x"), number(node, "y") - 0.35 * number(node, "font-size")];
            let text = node.text().unwrap().to_owned();
            match cells.iter_mut().find(|cell| (0..2).all(|n| (cell.middle[n] - at[n]).abs() < 1.0))
            {
                Some(cell) => cell.label = text,
                None => texts.push(text),
            }
        }
        Svg { cells, texts }
    }

    fn labels(&self) -> String {
        self.cells.iter().map(|cell| &*cell.label).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn says(&self, wanted: &[&str]) {
        for text in wanted {
            assert!(self.texts.iter().any(|own| own == text), "{text} is not in {:?}", self.texts);
        }
    }
}

fn css([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

#[test]
fn a_figure_of_a_value_tells_walls_from_cells_that_are_not_reached() {
    let folder = Folder::with_rules(MAZE);
    folder
        .gridrule_on("run mine.rules --save steps=a.svg --save steps=a.png --scale 1", STREETS)
        .printed();
    let bare = Picture::png(&folder, "a.png").pixels;
    assert_eq!([bare[0], bare[3], bare[4], bare[10]], [PURPLE, [0x33; 3], [0xee; 3], YELLOW]);

    folder.gridrule_on("run mine.rules --save steps=a.svg", STREETS).printed();
    let svg = Svg::read(&folder, "a.svg");
    assert_eq!(svg.labels(), "0 1 2 # . # # 3 # . 6 5 4 # .");
    assert!(svg.cells.iter().map(|cell| cell.color.clone()).eq(bare.into_iter().map(css)));
    svg.says(&["mine", "time 0", "steps", "6", "infinite", "wall", "floor"]);
}

#[test]
fn a_kind_that_could_be_taken_for_a_value_is_made_pale() {
    let folder = Folder::with_rules(&MAZE.replace("#333333", &css(YELLOW)));
    folder.gridrule_on("run mine.rules --save steps=a.svg", STREETS).printed();
    let cells = Svg::read(&folder, "a.svg").cells;
    assert_eq!([&cells[10].color, &cells[3].color], [&css(YELLOW), "#fef7b3"]);
}

#[test]
fn walls_with_no_colour_are_dark_and_the_floor_is_light() {
    let folder = Folder::with_rules(&MAZE.replace("color", "#"));
    folder.gridrule_on("run mine.rules --save steps=a.svg", STREETS).printed();
    let cells = Svg::read(&folder, "a.svg").cells;
    assert_eq!([&cells[3].color, &cells[4].color], ["#484848", "#e6e6e6"]);
}

#[test]
fn missing_and_infinite_values_differ_with_or_without_kinds() {
    let rules = "read grid of floats as x\nprint rows\n";
    let folder = Folder::with_rules("fill grid[2, 3]\nfield x = 0.0\nprint rows\n");
    folder.write("a.csv", "0.12345,NaN,inf\n-inf,2000.5,1\n");
    folder.gridrule("run mine.rules --field x=a.csv --save a.svg").printed();
    let svg = Svg::read(&folder, "a.svg");
    assert_eq!(svg.labels(), "0.123  ∞ -∞ 2000 1");
    assert_eq!(svg.cells[..5].iter().map(|cell| &cell.color).collect::<BTreeSet<_>>().len(), 5);
    svg.says(&["x", "inf", "-inf", "missing"]);

    folder.write(
        "mine.rules",
        format!("cell land = _\ncell lake = nodata color \"#0000ff\"\n{rules}"),
    );
    folder.write("a.csv", "1,NaN,3\n").gridrule("run mine.rules a.csv --save x=a.svg").printed();
    let svg = Svg::read(&folder, "a.svg");
    assert_eq!(svg.cells[1].color, "#0000ff");
    svg.says(&["missing", "lake"]);
}

#[test]
fn directions_are_arrows_and_the_legend_has_those_that_are_shown() {
    let folder = Folder::with_rules(
        "fill grid[1, 2]\nfield way = if col == 0 then up else left\nprint way[0, 0]\n",
    );
    folder.gridrule("run mine.rules --save a.svg").printed();
    let svg = Svg::read(&folder, "a.svg");
    assert_eq!(svg.labels(), "↑ ←");
    assert_eq!(svg.texts.join(" "), "mine 0 0 1 way ↑ up ← left time 0");
}

#[test]
fn hexagons_touch_the_cells_that_are_their_neighbours() {
    for (origin, shifted) in [(0, "odd"), (0, "even"), (1, "odd"), (1, "even")] {
        let folder = Folder::with_rules(&format!(
            "origin {origin}\nfill grid[4, 4]\nlet d = distance(from: [2, 2], via: hex({shifted}))\nprint max(d)\n"
        ));
        folder.gridrule("run mine.rules --save d=a.svg").printed();
        let cells = Svg::read(&folder, "a.svg").cells;
        let [x, y] = cells.iter().find(|cell| cell.label == "0").unwrap().middle;
        for cell in &cells {
            let touches = ((cell.middle[0] - x).hypot(cell.middle[1] - y) - 40.0).abs() < 0.1;
            assert_eq!((cell.corners, touches), (6, cell.label == "1"), "{origin} {shifted}");
        }
    }
}

#[test]
fn layers_are_named_and_an_endless_grid_is_numbered_as_the_file_counts() {
    let folder = Folder::with_rules("origin 1\nfill grid[3, 1, 2]\nprint layers\n");
    folder.gridrule("run mine.rules --save 10*layer+col=a.svg").printed();
    let svg = Svg::read(&folder, "a.svg");
    assert_eq!(svg.labels(), "11 12 21 22 31 32");
    svg.says(&["layer 1", "layer 3"]);

    folder.gridrule_on("run life --steps 40 --save a.svg", "###\n#..\n.#.\n").printed();
    Svg::read(&folder, "a.svg").says(&["time 40", "-10", "-8", "alive"]);
    folder.gridrule_on("run life --steps 2 --save a.svg --save a.png --legend", "#\n").printed();
    assert_eq!(Svg::read(&folder, "a.svg").cells.len(), 1);
}

#[test]
fn a_range_fixes_the_ends_of_the_ramp() {
    let folder = Folder::with_rules("fill grid[1, 5]\nprint cols\n");
    let run =
        |range: &str| folder.gridrule(&format!("run mine.rules --save col=a.svg --range {range}"));
    run("1..3").printed();
    let svg = Svg::read(&folder, "a.svg");
    let ends = [0, 1, 3, 4].map(|col| svg.cells[col].color.clone());
    assert_eq!(ends, [PURPLE, PURPLE, YELLOW, YELLOW].map(css));
    svg.says(&["≤ 1", "≥ 3"]);
    run("-0.5..").printed();
    Svg::read(&folder, "a.svg").says(&["-0.5", "4"]);
    for extreme in ["-1e308..1e308", "9..", "..-9", "1..1.0000000000000002", "0..5e-324"] {
        run(extreme).printed();
        assert_eq!(Svg::read(&folder, "a.svg").labels(), "0 1 2 3 4");
    }
    for wrong in ["3..1", "2..2", "..", "3", "0..inf", "1...3", "a..b"] {
        run(wrong).says(2, &["--range"]);
    }
}

#[test]
fn a_png_and_a_gif_with_a_legend_show_what_the_svg_does() {
    let folder = Folder::with_rules(FIRE);
    let command = "run mine.rules --save heat=a.svg --save heat=a.png --record heat=a.gif --legend";
    assert_eq!(folder.gridrule_on(command, FOREST).says(0, &[]).stderr, "");
    let (png, last) =
        (Picture::png(&folder, "a.png"), Picture::gif(&folder, "a.gif").pop().unwrap());
    for cell in Svg::read(&folder, "a.svg").cells {
        let pixel = |[x, y]: [f64; 2]| png.pixels[y as usize * png.width + x as usize];
        let [x, y] = cell.middle;
        assert_eq!(css(pixel([x - 17.0, y - 17.0])), cell.color);
        assert_ne!(css(pixel([x - 20.0, y])), cell.color, "the cell has no border");
        assert!((-8..8).any(|n| css(pixel([x + f64::from(n), y])) != cell.color), "no label");
    }
    assert_eq!(png.pixels.len(), last.pixels.len());
    let samples = png.pixels.as_flattened().iter().zip(last.pixels.as_flattened());
    assert!(samples.map(|(a, b)| a.abs_diff(*b)).max() < Some(13));
    folder.gridrule("run mine.rules a.png").says(4, &["without `--legend`"]);
}

#[test]
fn names_in_other_scripts_have_letters_of_their_own() {
    let drawn = |name: &str| {
        let folder = Folder::with_rules(&format!("cell {name} = '.'\nprint rows\n"));
        folder.gridrule_on("run mine.rules --save a.png --save a.svg --legend", ".\n").printed();
        Svg::read(&folder, "a.svg").says(&[name]);
        Picture::png(&folder, "a.png").pixels
    };
    let names = ["벽", "길", "壁", "ж", "é"];
    assert_eq!(names.map(drawn).into_iter().collect::<BTreeSet<_>>().len(), names.len());
}

pub const MARKUP: &str = "\
cell less = '<'
cell both = '&'
cell bell = '\u{7}'
print rows
example \"</script><!-- @@script@@ ]]>\" {
  input \"\"\"
    <&\u{7}
  \"\"\"
}
";

#[test]
fn titles_and_glyphs_stay_text() {
    let folder = Folder::with_rules(MARKUP);
    folder.gridrule("run mine.rules --example --save a.svg --save col<1=b.svg").printed();
    let svg = Svg::read(&folder, "a.svg");
    assert_eq!(svg.labels(), "< & ␇");
    svg.says(&["mine: </script><!-- @@script@@ ]]>"]);
    Svg::read(&folder, "b.svg").says(&["col<1", "true", "false"]);
}

#[test]
fn a_large_grid_is_one_image_in_a_small_file() {
    let folder = Folder::with_rules("fill grid[600, 2100]\nprint rows\n");
    folder.gridrule("run mine.rules --save row+col=a.svg").says(0, &["2 cells apart"]);
    let svg = folder.read("a.svg");
    assert!(svg.len() < 100_000 && svg.matches("<image").count() == 1, "{}", svg.len());
    Svg::read(&folder, "a.svg").says(&["2000", "500", "2698"]);
}

#[test]
fn every_writes_a_file_for_each_time_in_any_format() {
    let folder = Folder::with_rules(FIRE);
    let flags = "--save g{time}.csv --save heat=h{time}.npy --save k{time}.png";
    let run = |more: &str| {
        folder.gridrule_on(&format!("run mine.rules --seed 3 {more}"), FOREST).printed()
    };
    let printed = run(&format!("--steps 5 --every 2 {flags} --save last.csv"));
    assert_eq!(printed, run("--steps 5"));
    assert_eq!(
        folder.names().join(" "),
        "g0.csv g2.csv g4.csv h0.npy h2.npy h4.npy k0.png k2.png k4.png last.csv mine.rules"
    );
    for time in [0, 2, 4] {
        run(&format!("--steps {time} {}", flags.replace("{time}", "-alone{time}")));
        for (name, ending) in [("g", "csv"), ("h", "npy"), ("k", "png")] {
            let bytes =
                |middle| std::fs::read(folder.path(&format!("{name}{middle}{time}.{ending}")));
            assert_eq!(bytes("").unwrap(), bytes("-alone").unwrap(), "{name} at {time}");
        }
    }
}

#[test]
fn the_pictures_of_every_share_one_ramp() {
    let folder = Folder::with_rules(
        "fill grid[1, 2]\nfield x = 0\nrule _ -> x += col\nstop after 4\nprint time\n",
    );
    let ended = folder.gridrule("run mine.rules --every 2 --save {time}.png --scale 1");
    assert_eq!(ended.stderr, "in {time}.png, purple is 0 and yellow 4\n");
    let [middle, last] = ["2.png", "4.png"].map(|name| Picture::png(&folder, name).pixels[1]);
    assert!(last == YELLOW && ![PURPLE, YELLOW].contains(&middle));
}

#[test]
fn every_replaces_no_input_and_leaves_nothing_when_it_fails() {
    let folder = Folder::with_rules(FIRE);
    folder.write("g2.csv", "*,T,T\n");
    let run = |flags: &str| folder.gridrule(&format!("run mine.rules g2.csv --steps 4 {flags}"));
    run("--every 1 --save g{time}.csv").says(2, &["g2.csv", "the same file"]);
    run("--every 2 --save a{time}.csv --save a4.csv").says(2, &["the same file"]);
    run("--save a{time}.csv --series a4.csv").says(2, &["the same file"]);
    run("--every 2 --save {time}/a.csv").says(2, &["folder exists"]);
    let long = "run mine.rules --steps 1000000 --every 1 --save a{time}.csv";
    Folder::with_rules("fill grid[1, 1]\nfield x = 0\nrule _ -> x = 1 - x\n")
        .gridrule(long)
        .says(2, &["--every 11"]);
    assert_eq!((folder.names().len(), &*folder.read("g2.csv")), (2, "*,T,T\n"));
}

#[test]
fn flags_that_no_picture_takes_are_refused() {
    let folder = Folder::with_rules(FIRE);
    for (flags, reason) in [
        ("--legend", "`--legend` is for"),
        ("--legend --save a.svg", "always have a legend"),
        ("--legend --save heat=a.png --grey", "`--legend` is for"),
        ("--range 0..1 --save a.png", "picture of numbers"),
        ("--range 0..1 --save heat=a.csv", "picture of numbers"),
        ("--fps 3 --save a.png", "`--fps` is for"),
        ("--fps 0 --record a.gif", "from 0.01 to 50"),
        ("--every 3 --save a.png", "{time}"),
        ("--every 0 --record a.gif", "--every"),
        ("--save a.html", "write `--record`"),
        ("--save a.pdf", "a figure in .svg"),
        ("--record a.svg", "use `--save`"),
    ] {
        folder.gridrule_on(&format!("run mine.rules {flags}"), FOREST).says(2, &[reason]);
    }
    assert_eq!(folder.names(), ["mine.rules"]);
}

#[test]
fn the_figure_in_the_manual_is_the_one_that_its_command_draws() {
    let page = std::fs::read_to_string(repository("docs/figures.md")).unwrap();
    let blocks = fenced_blocks(&page);
    let (input, command) = blocks[1].1.split_once('\n').unwrap().1.split_once("$ ").unwrap();
    let folder = Folder::new();
    folder.write("errand.rules", blocks[0].1).write("streets.txt", input);
    folder.shell(command.lines().next().unwrap()).printed();
    let (drawn, kept) = (folder.read("errand.svg"), repository("docs/errand.svg"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&kept, &drawn).unwrap();
    }
    assert!(std::fs::read_to_string(kept).unwrap() == drawn, "redraw it with UPDATE_SNAPSHOTS=1");
}
