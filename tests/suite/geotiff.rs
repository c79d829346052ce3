//! GeoTIFF, without GDAL. `peers` has the files that it makes.

use crate::support::Folder;

const RULES: &str =
    "read grid of numbers as x\ncell land = _\ncell unknown = nodata\nprint grid of x ?? -1\n";
const ASC: &str = "ncols        3\nnrows        2\nxllcorner    500\nyllcorner    7200\n\
                   cellsize     30\nNODATA_value -9999\n1 2 -9999\n4 5 6\n";

/// A TIFF of 3 by 2 bytes, in which `changes` add tags or replace them. Each is a tag, a count and
/// a value or an offset.
fn tiff(changes: &[(u16, u32, u32)]) -> Vec<u8> {
    let plain = [(256, 1, 3), (257, 1, 2), (258, 1, 8), (262, 1, 1), (273, 1, 8), (279, 1, 6)];
    let tags = plain.iter().chain(changes).map(|&(tag, count, value)| (tag, [count, value]));
    let tags: std::collections::BTreeMap<_, _> = tags.collect();
    let mut bytes = b"II*\0\x0e\0\0\0\x01\x02\x03\x04\x05\x06".to_vec();
    bytes.extend((tags.len() as u16).to_le_bytes());
    for (tag, numbers) in tags {
        bytes.extend([tag, 4].into_iter().flat_map(u16::to_le_bytes));
        bytes.extend(numbers.into_iter().flat_map(u32::to_le_bytes));
    }
    [bytes, vec![0; 4]].concat()
}

#[test]
fn a_raster_goes_through_a_geotiff_unchanged() {
    let folder = Folder::with_rules(RULES);
    let prj = r#"PROJCS["Carte région",PROJECTION["Albers"],UNIT["Meter",1.0]]"#;
    folder.write("a.asc", ASC).write("a.prj", prj);
    folder.gridrule("run mine.rules a.asc --save b.TIFF").printed();
    let again = folder.gridrule("run mine.rules b.TIFF --field x=a.asc --save c.asc");
    assert_eq!(again.printed(), "1 2 -1\n4 5 6\n");
    assert_eq!([folder.read("c.asc"), folder.read("c.prj")], [ASC, prj]);

    folder.write("size.rules", format!("{RULES}print pixel_size\n"));
    assert!(folder.gridrule("run size.rules b.TIFF --save d.tif").printed().ends_with("\n30.0\n"));
    folder.gridrule("run mine.rules b.TIFF --pad 1 --save wide.tif").printed();
    folder.gridrule("run mine.rules wide.tif --save wide.asc").printed();
    assert!(folder.read("wide.asc").contains("xllcorner    470\nyllcorner    7170\n"));
    folder.write("a.asc", ASC.replace("7200", "7230"));
    folder.gridrule("run mine.rules b.TIFF --field x=a.asc").says(4, &["georeferences differ"]);
    folder.write("a.prj", "Projection ALBERS");
    folder.gridrule("run mine.rules a.asc --save e.tif").says(2, &["would lose", "projection"]);
}

#[test]
fn every_value_reads_back_beside_missing_cells() {
    let folder = Folder::with_rules(RULES);
    for (nodata, row) in [
        ("255", "0 254"),
        ("NaN", "-3 70000"),
        ("-9999", "inf -inf"),
        ("0.5", "9007199254740993 -9223372036854775806"),
        ("-3.4028234663852886e38", "16777217 0"),
    ] {
        folder.write("a.asc", format!("ncols 3\nnrows 1\nNODATA_value {nodata}\n{row} {nodata}\n"));
        folder.gridrule("run mine.rules a.asc --save a.tif").printed();
        folder.gridrule("run mine.rules a.tif --save a.tsv").printed();
        assert_eq!(folder.read("a.tsv").replace('\t', " "), format!("{row} NaN\n"));
    }
    // A cell now has the input's NODATA value.
    folder.write("a.asc", "ncols 3\nnrows 1\nNODATA_value 0\n1 256 0\n");
    folder.gridrule("run mine.rules a.asc --save x-1=a.tif").printed();
    assert_eq!(folder.gridrule("run mine.rules a.tif").printed(), "0 255 -1\n");
    folder.write("a.csv", "inf,9007199254740993\n");
    folder.gridrule("run mine.rules a.csv --save a.tif").says(2, &["would round it"]);
}

#[test]
fn a_header_that_claims_more_than_the_file_holds_is_refused_before_any_room_is_taken() {
    let folder = Folder::with_rules(RULES);
    let run = |bytes: &[u8]| {
        folder.write("a.tif", bytes).gridrule("run mine.rules a.tif --max-memory 16M")
    };
    assert_eq!(run(&tiff(&[])).printed(), "1 2 3\n4 5 6\n");
    let huge = [(256, 1, 60_000), (257, 1, 60_000)];
    for changes in [
        &huge[..],
        &[huge[0], huge[1], (259, 1, 5)],
        &[huge[0], huge[1], (259, 1, 8)],
        &[huge[0], huge[1], (279, 1, 3_600_000_000)],
        &[(273, 1, 4000)],
        &[(273, 5_000_000, 8)],
        &[(34735, u32::MAX, 8)],
    ] {
        run(&tiff(changes)).says(4, &["claims", "more than"]);
    }
    for length in 0..tiff(&[]).len() {
        run(&tiff(&[])[..length]).says(4, &["a.tif is not a"]);
    }
    folder.gridrule_on("run mine.rules", tiff(&[])).says(4, &["ends in .tif"]);
    // A sparse file may truly be that large.
    run(&tiff(&[huge[0], huge[1], (279, 1, 0)])).says(6, &["--max-memory"]);
}

#[test]
fn sidecars_are_read_and_go_with_the_file_that_they_describe() {
    let folder = Folder::with_rules(&format!("{RULES}print pixel_size\n"));
    folder.write("a.tif", tiff(&[])).write("a.tfw", "30\r\n0\r\n0\r\n-30\r\n515\r\n7245\r\n");
    folder.write("a.tif.aux.xml", "<PAMDataset><NoDataValue>3.0E+00</NoDataValue></PAMDataset>");
    folder.write("a.tif.ovr", "old");
    let run = "run mine.rules a.tif --save b.asc";
    assert_eq!(folder.gridrule(&format!("{run} --save a.tif")).printed(), "1 2 -1\n4 5 6\n30.0\n");
    assert_eq!(folder.names(), ["a.tif", "b.asc", "mine.rules"]);
    folder.gridrule(run).printed();
    assert_eq!(folder.read("b.asc"), ASC.replace("-9999", "3"));

    folder.write("c.tif", tiff(&[])).write("c.tfw", "30\n0\n0\n-30\n");
    folder.gridrule("run mine.rules c.tif").says(4, &["c.tfw", "six numbers"]);
    folder.write("c.tfw", "1\n0\n0\n-1\n5\n50\n").write("c.prj", r#"GEOGCS["WGS 84"]"#);
    folder.gridrule("run mine.rules c.tif").says(4, &["measured in degrees"]);
}

#[test]
fn a_direction_field_is_saved_as_d8_codes_and_read_back() {
    let folder = Folder::with_rules(
        "fill grid[1, 8]\nfield way = up\nlet each = directions(star)[col]\nprint grid of way\n",
    );
    folder.gridrule("run mine.rules --save each=a.csv").says(0, &["1 is right, 2 is down_right"]);
    assert_eq!(folder.read("a.csv"), "32,64,128,16,1,8,4,2\n");
    for name in ["a.csv", "a.tif", "a.asc", "a.npy"] {
        folder.gridrule(&format!("run mine.rules --save each={name}")).printed();
        assert_eq!(
            folder.gridrule(&format!("run mine.rules --field way={name}")).printed(),
            "up_left up up_right left right down_left down down_right\n"
        );
    }
    for wrong in [0, 3, 256] {
        folder.write("a.csv", format!("1,1,1,1,1,1,1,{wrong}\n"));
        folder.gridrule("run mine.rules --field way=a.csv").says(4, &["column 8", "D8"]);
    }
}
