//! GeoTIFFs that GDAL makes, and ours as GDAL reads them.

use serde_json::{Value, json};

use super::need;
use crate::support::Folder;

const RULES: &str =
    "read grid of floats as x\ncell land = _\ncell unknown = nodata\nprint count(unknown)\n";
const TILES: &str = "-co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=32";

/// Holds `a.asc`, whose sides are no multiple of a tile's. Its first tile is all NODATA.
fn landscape(cell: impl Fn(i64) -> f64) -> Folder {
    need("gdal-bin", "command -v gdal_translate");
    let mut text = "ncols 43\nnrows 37\nxllcorner 420000.1\nyllcorner 4180000.7\ncellsize 29.9\n\
                    NODATA_value 99\n"
        .to_owned();
    for n in 0..43 * 37 {
        let is_missing = n % 43 < 16 && n / 43 < 32 || n % 11 == 0;
        text += &format!("{:?} ", if is_missing { 99.0 } else { cell(n * n * 7919 % 251) });
    }
    let folder = Folder::with_rules(RULES);
    folder.write("a.asc", text);
    folder
}

/// The cells, with `None` where the mask says that they are missing.
fn as_gdal_reads(folder: &Folder, name: &str) -> Vec<Option<f64>> {
    let script = format!(
        "gdal_translate -q -of ENVI -ot Float64 -b 1 -b mask -co INTERLEAVE=BSQ {name} raw"
    );
    folder.shell(&script).printed();
    let bytes = std::fs::read(folder.path("raw")).unwrap();
    let numbers: Vec<f64> = bytes.as_chunks().0.iter().map(|&x| f64::from_ne_bytes(x)).collect();
    let (values, mask) = numbers.split_at(numbers.len() / 2);
    values.iter().zip(mask).map(|(&x, &mask)| (mask != 0.0 && !x.is_nan()).then_some(x)).collect()
}

fn as_we_read(folder: &Folder, name: &str) -> Vec<Option<f64>> {
    let save = "--save x=cells.csv --save ours.tif";
    folder.gridrule(&format!("run mine.rules {name} {save}")).printed();
    let cell = |word: &str| Some(word.parse::<f64>().unwrap()).filter(|x| !x.is_nan());
    folder.read("cells.csv").trim().split([',', '\n']).map(cell).collect()
}

fn about(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.shell(&format!("gdalinfo -json {name}")).printed()).unwrap()
}

fn place(folder: &Folder, name: &str) -> Value {
    let about = about(folder, name);
    json!([
        about["geoTransform"],
        about["coordinateSystem"]["wkt"],
        about["metadata"][""]["AREA_OR_POINT"]
    ])
}

/// We read what GDAL does, and it reads the same of what we save.
#[track_caller]
fn assert_agreed(folder: &Folder, name: &str, what: &str) {
    let theirs = as_gdal_reads(folder, name);
    assert!(theirs.iter().flatten().any(|&x| x != 0.0), "{what}");
    assert!(as_we_read(folder, name) == theirs, "{what}: we read other values");
    assert!(as_gdal_reads(folder, "ours.tif") == theirs, "{what}: we saved other values");
}

#[test]
#[ignore = "needs GDAL"]
fn each_type_layout_compression_and_byte_order_is_read_as_gdal_reads_it() {
    for (ty, scale, shift) in [
        ("Byte", 1.0, 0.0),
        ("UInt16", 260.0, 0.0),
        ("Int16", 260.0, -32000.0),
        ("UInt32", 17e6, 0.0),
        ("Int32", 17e6, -21e8),
        ("UInt64", 1e13, 0.0),
        ("Int64", 1e13, -1e15),
        ("Float32", 0.1, -9.7),
        ("Float64", 0.1, -9.7),
    ] {
        let folder = landscape(|n| n as f64 * scale + shift);
        let make = |options: &str| {
            let script = format!(
                "gdal_translate -q -oo DATATYPE=Float64 -ot {ty} -a_nodata 99 {options} a.asc a.tif"
            );
            folder.shell(&script).printed()
        };
        make("");
        assert_agreed(&folder, "a.tif", ty);
        assert_eq!(about(&folder, "ours.tif")["bands"][0]["noDataValue"].as_f64(), Some(99.0));
        let theirs = as_gdal_reads(&folder, "a.tif");
        let predictors = if ty.starts_with("Float") { 1..=3 } else { 1..=2 };
        let predicted =
            predictors.flat_map(|n| ["LZW", "DEFLATE"].map(|it| format!("{it} -co PREDICTOR={n}")));
        for compression in predicted.chain(["NONE".into(), "PACKBITS".into()]) {
            for layout in ["-co BLOCKYSIZE=5", TILES] {
                for order in ["LITTLE", "BIG"] {
                    let options =
                        format!("{layout} -co COMPRESS={compression} -co ENDIANNESS={order}");
                    make(&options);
                    // Some releases of libtiff save other values than they were given here.
                    let is_garbled = order == "BIG" && compression.ends_with("=3");
                    let again = is_garbled.then(|| as_gdal_reads(&folder, "a.tif"));
                    let theirs = again.as_ref().unwrap_or(&theirs);
                    assert!(as_we_read(&folder, "a.tif") == *theirs, "{ty} {options}");
                }
            }
        }
    }
}

#[test]
#[ignore = "needs GDAL"]
fn rasters_as_they_are_published_are_read_as_gdal_reads_them() {
    let masked = "-mask mask -a_nodata none";
    let inside = "--config GDAL_TIFF_INTERNAL_MASK YES";
    for options in [
        "-co BIGTIFF=YES",
        "-co BIGTIFF=YES -co ENDIANNESS=BIG -co PHOTOMETRIC=PALETTE -ot Byte",
        "-of COG -outsize 1100 600",
        &format!("-of COG -outsize 1100 600 {masked}"),
        &format!("{masked} {inside}"),
        &format!("{masked} --config GDAL_TIFF_INTERNAL_MASK NO"),
        &format!("{TILES} -co SPARSE_OK=YES"),
        &format!("{TILES} -co SPARSE_OK=YES -scale 99 100 0 1 -a_nodata none"),
        "-ot Byte -co PHOTOMETRIC=PALETTE",
        "-ot Byte -co PHOTOMETRIC=MINISWHITE",
        "-ot Byte -scale 0 250 0 1 -a_nodata none -co NBITS=1",
        &format!("-ot Byte -scale 0 250 0 7 -a_nodata 7 -co NBITS=3 {TILES}"),
        "-ot Float32 -co NBITS=16",
        "-co PROFILE=BASELINE -a_srs EPSG:5070",
    ] {
        let folder = landscape(|n| n as f64);
        folder.shell(&format!("gdal_translate -q {options} a.asc a.tif")).printed();
        assert_agreed(&folder, "a.tif", options);
    }
    for (ty, nodata) in
        [("Float32", "nan"), ("Float32", "-3.4028234663852886e38"), ("Float64", "-inf")]
    {
        let folder = landscape(|n| n as f64 / 3.0);
        folder.shell(&format!("gdalwarp -q -ot {ty} -dstnodata {nodata} a.asc a.tif")).printed();
        assert_agreed(&folder, "a.tif", nodata);
        let nodata = |name| about(&folder, name)["bands"][0]["noDataValue"].clone();
        assert_eq!(nodata("ours.tif"), nodata("a.tif"));
    }
}

#[test]
#[ignore = "needs GDAL"]
fn position_and_projection_pass_through_unchanged() {
    let folder = landscape(|n| n as f64);
    for options in [
        "",
        "-a_srs EPSG:32610",
        "-a_srs EPSG:32610+5703",
        "-a_srs EPSG:2227 -mo AREA_OR_POINT=Point",
        "-a_srs EPSG:4326 -a_ullr 126.9 37.6 127.1 37.4",
        "-a_srs ESRI:102003",
        "-a_srs ESRI:54009",
        "-a_srs '+proj=laea +lat_0=45 +lon_0=10 +ellps=intl +towgs84=1,2,3'",
    ] {
        folder.shell(&format!("gdal_translate -q {options} a.asc a.tif")).printed();
        folder.gridrule("run mine.rules a.tif --field x=a.tif --save land=ours.tif").printed();
        assert_eq!(place(&folder, "ours.tif"), place(&folder, "a.tif"), "{options}");
    }
    for options in
        ["-co PROFILE=BASELINE", "-co PROFILE=BASELINE -co TFW=YES --config GDAL_PAM_ENABLED NO"]
    {
        let script = format!(
            "rm -f a.t*; gdal_translate -q {options} a.asc a.tif
             gridrule run mine.rules a.tif --field x=a.asc --save ours.tif"
        );
        folder.shell(&script).printed();
        assert_eq!(place(&folder, "ours.tif")[0], place(&folder, "a.tif")[0], "{options}");
    }
}

#[test]
#[ignore = "needs GDAL"]
fn a_projection_goes_between_asc_and_tif_or_the_save_is_refused() {
    let folder = landscape(|n| n as f64);
    let proj = |name| {
        let text = folder.shell(&format!("gdalsrsinfo -o proj4 {name}")).printed();
        // GDAL adds a shift of nothing to some of the datums that it knows by their codes.
        text.replace(" +towgs84=0,0,0,0,0,0,0", "")
    };
    let known = [4326, 32601, 32760, 4269, 26923, 4267, 26710, 4258, 25828, 25837];
    for code in known.into_iter().chain([5070, 2227, 3035, 5179, 4283]) {
        let script = format!(
            "gdal_translate -q -a_srs EPSG:{code} a.asc in.tif
             gdal_translate -q -of AAIGrid in.tif in.asc
             gridrule run mine.rules in.asc --save ours.tif
             gridrule run mine.rules ours.tif --field x=in.asc --save back.asc"
        );
        folder.shell(&script).printed();
        assert_eq!(proj("ours.tif"), proj("in.asc"), "{code}");
        assert_eq!(proj("back.asc"), proj("in.asc"), "{code}");
        let saved = folder.gridrule("run mine.rules in.tif --save back.asc");
        let paired = folder.gridrule("run mine.rules in.tif --field x=in.asc");
        if known.contains(&code) {
            assert_eq!(saved.printed(), paired.printed());
            assert_eq!(proj("back.asc"), proj("in.asc"), "{code}");
        } else {
            saved.says(2, &["would lose the input's projection", "gdal_translate -of AAIGrid"]);
            paired.says(4, &["cannot be compared", &format!("EPSG:{code}")]);
        }
    }
    folder.shell("gdal_translate -q -a_srs EPSG:4269 a.asc other.tif").printed();
    folder.gridrule("run mine.rules in.tif --field x=other.tif").says(4, &["EPSG:4269", "differ"]);
}

#[test]
#[ignore = "needs GDAL"]
fn the_command_in_a_refusal_converts_the_file() {
    let placed = |transform: &str| {
        format!(
            "gdal_translate -q -of VRT a.asc a.vrt
             sed 's|<GeoTransform>.*<|<GeoTransform>{transform}<|' a.vrt > b.vrt; gdal_translate -q b.vrt"
        )
    };
    let with = |options: &str| format!("gdal_translate -q {options} a.asc");
    for (make, cause) in [
        (with("-b 1 -b 1 -b 1"), "3 bands"),
        (with("-ot Byte -a_nodata none -b 1 -b mask -co ALPHA=YES"), "2 bands"),
        (with("-co COMPRESS=ZSTD"), "Zstandard"),
        (with("-co COMPRESS=LERC"), "LERC"),
        (with("-ot Byte -co COMPRESS=JPEG"), "JPEG"),
        (with("-ot UInt16 -co NBITS=12"), "12 bits"),
        (with("-ot CFloat32"), "complex"),
        (with("-a_scale 0.1 -a_offset 3"), "scale of 0.1"),
        (with("-a_scale 0.1 -co PROFILE=BASELINE"), "scale of 0.1"),
        (with("-gcp 0 0 5 90 -gcp 43 0 48 91 -gcp 0 37 5 53"), "control points"),
        (placed("500, 30, 4, 900, 4, -30"), "rotated"),
        (placed("500, 30, 0, 900, 0, 30"), "north at the top"),
        (
            format!("{} \"it's a.tif\"; {}", with(""), with("-co APPEND_SUBDATASET=YES")),
            "several images",
        ),
    ] {
        let folder = landscape(|n| n as f64);
        let script = format!("{make} \"it's a.tif\"; gridrule run mine.rules \"it's a.tif\"");
        let refusal = folder.shell(&script).says(4, &[cause, "gdal_translate"]).stderr;
        folder.shell(refusal.split('`').nth(1).unwrap()).printed();
        folder
            .shell("for end in '' .msk .aux.xml; do cp it*-converted.tif$end b.tif$end || :; done")
            .printed();
        assert_agreed(&folder, "b.tif", cause);
    }
}

#[test]
#[ignore = "needs GDAL"]
fn a_save_takes_the_narrowest_type() {
    need("gdal-bin", "command -v gdalinfo");
    let folder = Folder::with_rules("fill grid[1, 2]\nprint 1\n");
    for (value, ty) in [
        ("col*255", "Byte"),
        ("col*256", "UInt16"),
        ("col-1", "Int16"),
        ("col*65536", "UInt32"),
        ("col-40000", "Int32"),
        ("col*5000000001", "Float64"),
        ("col*9007199254740993", "Int64"),
        ("col/4", "Float32"),
        ("col/3", "Float64"),
    ] {
        folder.gridrule(&format!("run mine.rules --save {value}=a.tif")).printed();
        let about = about(&folder, "a.tif");
        assert_eq!(about["bands"][0]["type"], ty, "{value}");
        assert_eq!(about["metadata"]["IMAGE_STRUCTURE"]["COMPRESSION"], "DEFLATE");
    }
}
