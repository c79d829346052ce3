//! `--save FILE.png`, `--record` and `--series`, held against the grids that the run prints.

use std::fs::File;
use std::io::BufReader;

use crate::support::Folder;

type Rgb = [u8; 3];

pub const FIRE: &str = "\
read grid of chars
cell bare = '.' color \"#000000\"
cell tree = 'T' color \"#00aa00\"
cell fire = '*' color \"#ff0000\"
field heat = 0
rule tree -> fire, heat = time with chance 0.8 when any(fire in cross)
rule fire -> bare after 3
every step { print grid }
";
pub const FOREST: &str = "*TTT.\nTTTTT\nTT.TT\n";
pub const PURPLE: Rgb = [68, 1, 84];
pub const YELLOW: Rgb = [253, 231, 37];

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub pixels: Vec<Rgb>,
}

impl Picture {
    pub fn png(folder: &Folder, name: &str) -> Picture {
        let file = BufReader::new(File::open(folder.path(name)).unwrap());
        let mut decoder = png::Decoder::new(file);
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().unwrap();
        let mut samples = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut samples).unwrap();
        let pixels = samples.chunks(frame.color_type.samples()).map(|p| [p[0], p[1], p[2]]);
        Picture { width: frame.width as usize, pixels: pixels.collect() }
    }

    /// What a viewer shows after each frame.
    pub fn gif(folder: &Folder, name: &str) -> Vec<Picture> {
        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let mut decoder = options.read_info(File::open(folder.path(name)).unwrap()).unwrap();
        let (width, height) = (usize::from(decoder.width()), usize::from(decoder.height()));
        let mut shown = Picture { width, pixels: vec![[1, 2, 3]; width * height] };
        let mut frames = Vec::new();
        while let Some(frame) = decoder.read_next_frame().unwrap() {
            let pixels = shown.pixels.iter_mut().zip(frame.buffer.chunks(4));
            pixels
                .filter(|(_, new)| new[3] > 0)
                .for_each(|(old, new)| old.copy_from_slice(&new[..3]));
            frames.push(shown.clone());
        }
        frames
    }

    fn of_rows(rows: &[&str], scale: usize) -> Picture {
        let color = |glyph| match glyph {
            '.' => [0, 0, 0],
            'T' => [0, 0xaa, 0],
            '*' => [0xff, 0, 0],
            _ => [0xff; 3],
        };
        let line = |row: &&str| row.chars().flat_map(|c| vec![color(c); scale]).collect::<Vec<_>>();
        let pixels = rows.iter().flat_map(|row| line(row).repeat(scale)).collect();
        Picture { width: rows[0].len() * scale, pixels }
    }
}

#[test]
fn pictures_and_series_show_the_run_and_do_not_change_it() {
    let folder = Folder::with_rules(FIRE);
    let plain = folder.gridrule_on("run mine.rules --seed 3", FOREST).printed();
    let all =
        "run mine.rules --seed 3 --save a.png --record a.gif --series a.csv --track max(heat)";
    assert_eq!(folder.gridrule_on(all, FOREST).printed(), plain);

    let rows: Vec<&str> = plain.lines().collect();
    let grids: Vec<Picture> = rows.chunks(3).map(|grid| Picture::of_rows(grid, 32)).collect();
    assert!(grids.len() > 5);
    assert!(Picture::gif(&folder, "a.gif") == grids);
    assert!(Some(&Picture::png(&folder, "a.png")) == grids.last());

    let series = folder.read("a.csv");
    assert_eq!(series.lines().next(), Some("time,bare,tree,fire,max(heat)"));
    assert_eq!(series.lines().count(), grids.len() + 1);
    for (time, (row, grid)) in series.lines().skip(1).zip(rows.chunks(3)).enumerate() {
        let [bare, tree, fire] = ['.', 'T', '*'].map(|glyph| grid.concat().matches(glyph).count());
        assert!(row.starts_with(&format!("{time},{bare},{tree},{fire},")), "{row}");
    }
}

#[test]
fn a_picture_reads_back_with_or_without_colours() {
    for rules in [FIRE, "cell bare = '.'\ncell tree = 'T'\ncell fire = '*'\nprint grid\n"] {
        let folder = Folder::with_rules(rules);
        for scale in ["", "--scale 1", "--scale 3"] {
            let saving = format!("run mine.rules --steps 0 --save a.png {scale}");
            folder.gridrule_on(&saving, FOREST).printed();
            assert_eq!(folder.gridrule("run mine.rules a.png --steps 0").printed(), FOREST);
        }
    }
}

#[test]
fn a_picture_whose_cells_were_painted_over_is_refused() {
    let folder = Folder::with_rules(FIRE);
    let mut encoder = png::Encoder::new(File::create(folder.path("a.png")).unwrap(), 2, 2);
    encoder.add_text_chunk("gridrule cell size".into(), "2".into()).unwrap();
    encoder.write_header().unwrap().write_image_data(&[0, 0, 0, 9]).unwrap();
    folder.gridrule("run mine.rules a.png").says(4, &["cells of 2 pixels", "--scale 1"]);
}

#[test]
fn greys_read_back_as_numbers() {
    let rules = "read grid of numbers as x\ncell known = _\ncell gap = nodata\nprint grid of x ?? 0\nprint count(gap)\n";
    let folder = Folder::with_rules(rules);
    for (table, printed) in [("3,255\n", "3 255\n0\n"), ("3,NaN,65535\n", "3 0 65535\n1\n")] {
        folder
            .write("a.csv", table)
            .gridrule("run mine.rules a.csv --save x=a.png --grey")
            .printed();
        assert_eq!(folder.gridrule("run mine.rules a.png").printed(), printed);
    }
    folder.gridrule("run mine.rules a.csv --save x+1=a.png --grey").says(2, &["65536"]);
}

#[test]
fn numbers_take_one_ramp_for_the_whole_run() {
    let folder = Folder::with_rules(
        "fill grid[1, 3]\nfield x = if col == 2 then inf else 0\nrule _ -> x += col\nstop after 2\n",
    );
    let ended = folder.gridrule("run mine.rules --save a.png --record x=a.gif --scale 1");
    ended.says(0, &["in a.png, purple is 0 and yellow 2"]);
    let frames = Picture::gif(&folder, "a.gif");
    assert_eq!(frames[0].pixels, [PURPLE, PURPLE, [0xb0; 3]]);
    assert!(![PURPLE, YELLOW].contains(&frames[1].pixels[1]));
    assert_eq!(frames[2].pixels, [PURPLE, YELLOW, [0xb0; 3]]);
    assert_eq!(Picture::png(&folder, "a.png"), frames[2]);

    folder.gridrule("sweep mine.rules --mean col=mean.png").says(0, &["yellow 2.0"]);
    assert_eq!(Picture::png(&folder, "mean.png").pixels.last(), Some(&YELLOW));
}

#[test]
fn a_long_run_is_thinned_evenly_and_ends_on_its_last_grid() {
    let folder = Folder::with_rules(
        "cell bare = '.' color \"#000000\"\ncell fire color \"#ff0000\"\n\
         rule bare -> fire after 250_000_000 * (col + 1)\n",
    );
    let ended = folder.gridrule_on("run mine.rules --record a.gif --scale 1", "....\n");
    ended.says(0, &["frames are 3344482 steps apart"]);
    let frames = Picture::gif(&folder, "a.gif");
    assert_eq!(frames.len(), 300);
    for (nth, frame) in frames.iter().enumerate() {
        let lit = frame.pixels.iter().filter(|&&pixel| pixel == [0xff, 0, 0]).count();
        assert_eq!(lit, nth * 3_344_482 / 250_000_000);
    }
}

#[test]
fn an_endless_grid_is_filmed_from_one_place() {
    let folder = Folder::new();
    let command = "run life --steps 4 --record a.gif --scale 1 --series a.csv";
    folder.gridrule_on(command, ".#.\n..#\n###\n").printed();
    let frames = Picture::gif(&folder, "a.gif");
    assert_eq!(frames[0], Picture::of_rows(&[".#..", "..#.", "###.", "...."], 1));
    assert_eq!(frames[4], Picture::of_rows(&["....", "..#.", "...#", ".###"], 1));
    assert_eq!(folder.read("a.csv"), "time,alive\n0,5\n1,5\n2,5\n3,5\n4,5\n");
}

#[test]
fn layers_lie_side_by_side() {
    let folder = Folder::with_rules(&FIRE.replace("read grid", "read grid[2, 1, 2]"));
    folder.gridrule_on("run mine.rules --steps 0 --record a.gif --scale 2", "T.\n*T\n").printed();
    assert_eq!(Picture::gif(&folder, "a.gif"), [Picture::of_rows(&["T. *T"], 2)]);
}

#[test]
fn a_series_numbers_its_cases_and_ends_at_the_time_that_is_printed() {
    let folder = Folder::with_rules(
        "cases counted\nread grid[1, 1] of digits as x\nrule _ -> x -= 1 when x > 0\n\
         rule _ -> x = 0 after 5\nprint time\n",
    );
    let ended = folder.gridrule_on("run mine.rules --series a.csv --track -x[0,0]", "2\n1\n2\n");
    assert_eq!(ended.printed(), "1\n2\n");
    assert_eq!(
        folder.read("a.csv"),
        "case,time,\"'-x[0,0]\"\n1,0,-1\n1,1,0\n2,0,-2\n2,1,-1\n2,2,0\n"
    );
}

#[test]
fn what_cannot_be_written_is_refused_and_leaves_nothing() {
    let folder = Folder::with_rules(FIRE);
    let run = |flags: &str| folder.gridrule_on(&format!("run mine.rules {flags}"), FOREST);
    run("--record a.png").says(2, &["writes a GIF"]);
    run("--record \"hot\"=a.gif").says(2, &["cannot be drawn"]);
    run("--record a.gif --scale 65535").says(6, &["too large", "--scale"]);
    run("--series a.csv --track heat").says(2, &["one a cell"]);
    run("--series a.csv --record a.gif --max-steps 1").says(6, &["1 step"]);
    assert_eq!(folder.shell("ls -A").printed(), "mine.rules\n");
}

#[test]
fn no_picture_merges_kinds() {
    let kinds: String =
        (0..300).map(|n| format!("cell k{n} = {n} color \"#00{n:04x}\"\n")).collect();
    let folder = Folder::with_rules(&format!("read grid of numbers\n{kinds}print rows\n"));
    folder.gridrule_on("run mine.rules --record a.gif --scale 1", "1 255 299\n").printed();
    assert_eq!(Picture::gif(&folder, "a.gif")[0].pixels, [[0, 0, 1], [0, 0, 255], [0, 1, 43]]);
    let all: String = (0..300).map(|n| format!("{n} ")).collect();
    folder.gridrule_on("run mine.rules --record a.gif", all).says(2, &["255 colours"]);

    folder.write("mine.rules", "cell a = '.' color red\ncell b = '#' color red\nprint grid\n");
    folder.gridrule_on("run mine.rules --save a.png", ".#\n").says(2, &["one colour"]);
    folder.gridrule_on("run mine.rules --save kind=a.png", ".#\n").printed();
    folder.gridrule("run mine.rules a.png").says(4, &["both `a` and `b`"]);
}

#[test]
fn a_file_with_no_kinds_draws_the_grid_that_it_read() {
    let folder = Folder::with_rules("field w = 1\nread grid of digits as h\nprint sum(h * w)\n");
    folder
        .gridrule_on("run mine.rules --save a.png", "27\n")
        .says(0, &["purple is 2 and yellow 7"]);
}
