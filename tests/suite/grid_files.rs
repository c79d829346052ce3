//! Rasters and pictures as the input, as fields and as what is saved.

use png::{BitDepth, ColorType};

use crate::support::Folder;

const HEIGHTS: &str = "read rows, cols\nread grid[rows, cols] of floats as x\n\
    cell land = ..9000\ncell unknown = nodata glyph '?'\nprint rows, cols, count(unknown), sum(x where land)\n";
const HEADER: &str = "ncols        3\nnrows        2\nxllcorner    100\nyllcorner    200.5\ncellsize     10\nNODATA_value -99\n";
const CELLS: &str = "1.0 2.5 -99\n4.0 5.0 6.0\n";

fn png(width: u32, color: ColorType, depth: BitDepth, samples: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    bytes
}

#[test]
fn an_asc_reads_the_same_however_it_was_saved() {
    let folder = Folder::with_rules(HEIGHTS);
    for text in [
        format!("{HEADER}{CELLS}"),
        format!("{}{CELLS}", HEADER.to_uppercase()).replace('\n', "\r\n"),
        format!("\u{feff}{HEADER} 1 2.5\n -99.0 4\n\n5\t6"),
        format!("{HEADER}{CELLS}").replace('.', ","),
        format!(
            "nrows 2 ncols 3 xllcenter 105 yllcenter 205.5 dx 10 dy 10 nodata_value -99\n{CELLS}"
        ),
        format!("{HEADER}{CELLS}").replace("-99", "nan"),
        format!("{HEADER}{CELLS}").replace("-99", "-nan(ind)"),
        format!("{HEADER}{CELLS}").replace("-99", "-1.79769313486232e+308"),
        format!("{}1 2.5 -100000000 4 5 6", HEADER.replace("-99", "-99999999")),
        format!("{HEADER}byteorder LSBFIRST\n{CELLS}"),
        format!("{}1 2.5 -9999.900390625 4 5 6", HEADER.replace("-99", "-9999.8999999999996362")),
        format!("{}1 2.5 -3.402823e+38 4 5 6", HEADER.replace("-99", "-3.4028234663852886e+38")),
    ] {
        assert_eq!(
            folder.write("a.asc", &text).gridrule("run mine.rules a.asc").printed(),
            "2 3 1 18.5\n"
        );
    }
}

#[test]
fn a_damaged_asc_is_refused() {
    let folder = Folder::with_rules(HEIGHTS);
    for (text, code, words) in [
        (format!("{HEADER}1 2 3 4 5"), 4, "ends after 5 values"),
        (format!("{HEADER}{CELLS}7"), 4, "a.asc:9:1"),
        (format!("{HEADER}1 2 3\n4 5x 6"), 4, "`5x`"),
        ("ncols 2 nrows 1 5 -9999".into(), 4, "`NODATA_value -9999`"),
        (HEADER.replace("nrows", "rows"), 4, "`rows`"),
        (HEADER.replace("cellsize     10\n", ""), 4, "lacks `cellsize`"),
        ("ncols 4000000000\nnrows 4000000000\n1".into(), 6, "too large"),
    ] {
        folder.write("a.asc", text).gridrule("run mine.rules a.asc").says(code, &[words]);
    }
}

#[test]
fn an_asc_keeps_its_place_and_its_nodata() {
    let folder = Folder::with_rules(HEIGHTS);
    folder.write("a.asc", format!("{HEADER}{CELLS}")).write("a.prj", "PROJCS");
    folder
        .gridrule("run mine.rules a.asc --save b.asc --save x>4=c.asc --save x-100=d.asc")
        .printed();
    assert_eq!(folder.read("b.asc"), format!("{HEADER}{CELLS}"));
    assert_eq!(folder.read("b.prj"), "PROJCS");
    assert_eq!(folder.read("c.asc"), format!("{HEADER}0 0 -99\n0 1 1\n"));
    assert!(folder.read("d.asc").contains("NODATA_value -9999\n-99.0 -97.5 -9999\n"));

    let padded = folder.gridrule("run mine.rules a.asc --pad 1 --save edge=e.asc").printed();
    assert!(padded.starts_with("4 5 1 "), "{padded}");
    let saved = folder.read("e.asc");
    assert!(saved.contains("xllcorner    90\nyllcorner    190.5\n"), "{saved}");
    assert!(saved.ends_with("1 0 0 -99 1\n1 0 0 0 1\n1 1 1 1 1\n"), "{saved}");
}

#[test]
fn every_raster_format_gives_back_what_was_saved() {
    let folder = Folder::with_rules(HEIGHTS);
    folder.write("a.asc", format!("{HEADER}{CELLS}"));
    for name in ["b.csv", "b.tsv", "b.npy", "b.asc"] {
        folder.gridrule(&format!("run mine.rules a.asc --save {name}")).printed();
        assert_eq!(folder.gridrule(&format!("run mine.rules {name}")).printed(), "2 3 1 18.5\n");
    }
    assert_eq!(folder.read("b.csv"), "1.0,2.5,NaN\n4.0,5.0,6.0\n");

    let layers = Folder::with_rules(
        "read l, r, c\nread grid[l, r, c] of numbers as x\nprint l, r, c, x[1, 0, 1]\n",
    );
    layers.gridrule_on("run mine.rules --save a.npy", "2 1 2\n1 2\n3 -4\n").printed();
    assert_eq!(layers.gridrule("run mine.rules a.npy").printed(), "2 1 2 -4\n");
    layers.gridrule("run mine.rules a.npy --save a.csv").says(2, &["layers"]);
    folder.write("l.npy", std::fs::read(layers.path("a.npy")).unwrap());
    folder.gridrule("run mine.rules l.npy").says(4, &["2 by 1 by 2"]);
}

#[test]
fn pixel_size_is_a_length_or_an_error() {
    let folder = Folder::with_rules(
        "read grid of floats\ncell land = _\ncell gap = nodata\nprint pixel_size ?? 30.0\n",
    );
    let run = |header: &str| {
        folder.write("a.asc", format!("{header}{CELLS}")).gridrule("run mine.rules a.asc")
    };
    assert_eq!(folder.gridrule_on("run mine.rules", "1\n").printed(), "30.0\n");
    assert_eq!(run(HEADER).printed(), "10.0\n");
    run(&HEADER.replace("cellsize", "dx 20 dy")).says(4, &["not square"]);
    run("ncols 3 nrows 2 xllcorner 127 yllcorner 37 cellsize 0.0003\n").says(4, &["degrees"]);
    folder.write("a.prj", "GEOGCS[\"GCS_WGS_1984\"]");
    run(HEADER).says(4, &["degrees"]);
}

#[test]
fn fields_come_from_files_that_line_up() {
    let folder = Folder::with_rules(
        "read grid of numbers\nfield x = 0.0\nfield n = 0\ncell land = _\ncell unknown = nodata\n\
         print count(land), count(unknown), sum(x), sum(n)\n",
    );
    let whole = format!("{HEADER}1 1 1\n1 1 1\n");
    folder.write("a.asc", &whole).write("x.asc", format!("{HEADER}{CELLS}"));
    let ended = folder.gridrule("run mine.rules a.asc --field x=x.asc --field n=a.asc");
    assert_eq!(ended.printed(), "5 1 18.5 6\n");
    let ended = folder.gridrule_on("run mine.rules --field x=x.asc --pad 1", "1 1 1\n1 1 1\n");
    assert_eq!(ended.printed(), "19 1 18.5 0\n");

    folder.gridrule("run mine.rules a.asc --field n=x.asc").says(4, &["2.5", "`0.0`"]);
    folder.gridrule("run mine.rules a.asc --field y=x.asc").says(2, &["no field `y`"]);
    folder.write("moved.asc", whole.replace("100", "105"));
    let ended = folder.gridrule("run mine.rules a.asc --field x=moved.asc");
    ended.says(4, &["moved.asc has its corner at 105", "a.asc has its corner at 100"]);
    folder.write("a.prj", "Projection UTM\nZone 33").write("x.PRJ", "Projection UTM\nZone 34");
    folder.gridrule("run mine.rules a.asc --field x=x.asc").says(4, &["projections"]);
    let ended =
        folder.write("small.csv", "1,2\n").gridrule("run mine.rules a.asc --field x=small.csv");
    ended.says(4, &["small.csv is 1 by 2, but a.asc is 2 by 3"]);
}

#[test]
fn a_margin_is_of_the_first_kind_and_counts_in_the_sizes() {
    let folder = Folder::with_rules(
        "read n\nread grid[n, n] of chars\nread grid[n, n] of digits as x\n\
         cell sea = '.'\ncell land = '#'\nprint n\nprint grid\nprint grid of x\n",
    );
    let ended = folder.gridrule_on("run mine.rules --pad 1", "1\n#\n7\n");
    assert_eq!(ended.printed(), "3\n...\n.#.\n...\n0 0 0\n0 7 0\n0 0 0\n");
    folder.gridrule_on("run mine.rules --pad 4000000000", "1\n#\n7\n").says(6, &["too large"]);
}

#[test]
fn a_picture_gives_kinds_by_colour_and_greys_as_numbers() {
    let folder = Folder::with_rules(
        "cell sea = '.' color \"#0000ff\"\ncell land = '#' color \"#ffffff\"\n\
         cell unknown = nodata glyph '?'\nprint grid\n",
    );
    let shown = |picture| folder.write("a.png", picture).gridrule("run mine.rules a.png");
    let rgba = [0, 0, 255, 255, 255, 255, 255, 255, 9, 9, 9, 0];
    assert_eq!(shown(png(3, ColorType::Rgba, BitDepth::Eight, &rgba)).printed(), ".#?\n");
    assert_eq!(shown(png(2, ColorType::Grayscale, BitDepth::One, &[0xc0])).printed(), "##\n");
    shown(png(1, ColorType::Rgb, BitDepth::Eight, &[1, 2, 3])).says(4, &["#010203", "column 1"]);
    shown(b"\xff\xd8\xff\xe0 a JPEG".to_vec()).says(4, &["not a whole PNG"]);

    folder.write("mine.rules", "read grid of numbers as x\nprint grid of x\n");
    assert_eq!(
        shown(png(2, ColorType::Grayscale, BitDepth::Eight, &[3, 200])).printed(),
        "3 200\n"
    );
    assert_eq!(shown(png(1, ColorType::Grayscale, BitDepth::Sixteen, &[1, 2])).printed(), "258\n");
    assert_eq!(shown(png(1, ColorType::Rgb, BitDepth::Eight, &[7, 7, 7])).printed(), "7\n");
    shown(png(1, ColorType::Rgb, BitDepth::Eight, &[7, 7, 8])).says(4, &["no grey"]);
    assert_eq!(
        shown(png(1, ColorType::Rgb, BitDepth::Sixteen, &[1, 2, 1, 2, 1, 2])).printed(),
        "258\n"
    );
    shown(png(2, ColorType::Grayscale, BitDepth::Four, &[0x12])).says(4, &["under 8 bits"]);

    let kinds = "read grid of numbers\ncell low = ..99 color white\ncell high = 100.. color black\nprint count(high)\n";
    folder.write("mine.rules", kinds);
    assert_eq!(shown(png(1, ColorType::Grayscale, BitDepth::Eight, &[255])).printed(), "1\n");
    shown(png(1, ColorType::Rgb, BitDepth::Eight, &[255; 3])).says(4, &["may be numbers"]);
}

#[test]
fn a_failure_leaves_the_old_file_and_no_other() {
    let folder = Folder::with_rules("read grid of numbers as x\nprint 1\n");
    folder.write("a.csv", "old");
    folder.gridrule_on("run mine.rules --save 1//x=a.csv", "1 0\n").says(5, &["1//x"]);
    folder.gridrule_on("run mine.rules --save nothing=a.csv", "1\n").says(3, &["nothing"]);
    let early = folder.gridrule_on("run mine.rules --save a.xlsx", "1\n").says(2, &[".csv"]);
    assert_eq!(early.stdout, "");
    assert_eq!(folder.read("a.csv"), "old");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}
