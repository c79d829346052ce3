//! Against other programs: Golly, GDAL, NumPy and GNU parallel. They are ignored unless asked for,
//! fail where their peer is absent, and want a release build:
//! `GRIDRULE=$PWD/target/release/gridrule cargo test --test suite -- --ignored peers`.
#![cfg(unix)]

mod geotiff;

use crate::support::Folder;

const GOLLY_PATTERNS: &str = "/usr/share/golly/Patterns";

/// Runs a script that shows whether a Debian package is there.
fn need(package: &str, probe: &str) {
    assert_eq!(Folder::new().shell(probe).code, Some(0), "this test needs the package `{package}`");
}

fn need_golly() {
    need("golly", &format!("command -v bgolly; test -d {GOLLY_PATTERNS}"));
}

/// Compares the patterns of up to so many cells, and gives how many that were.
fn compare_with_golly(most_cells: u64, steps: u32) -> usize {
    let folder = Folder::new();
    let mut compared = 0;
    for path in folder.shell(&format!("find {GOLLY_PATTERNS} -name '*.rle'")).printed().lines() {
        let bytes = std::fs::read(path).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let header = text.lines().find(|line| line.starts_with('x')).unwrap();
        let values: Vec<_> = header.split('=').skip(1).map(str::trim).collect();
        let side =
            |nth: usize| values[nth].split(',').next().unwrap().trim().parse::<u64>().unwrap();
        let rule = values.get(2).unwrap_or(&"B3/S23");
        let new = folder.gridrule(&format!("new {rule}"));
        if new.code != Some(0) {
            new.says(2, &["which is not supported"]);
            continue;
        }
        if side(0) * side(1) > most_cells {
            continue;
        }
        let radius = rule.strip_prefix('R').and_then(|rest| rest.split(',').next()?.parse().ok());
        // Tiles of a radius of 500 are so large that this one pattern would outlast all the rest.
        let steps = if matches!(radius, Some(101..)) { 3 } else { steps };
        folder.write("mine.rules", new.stdout).write("in.rle", &bytes);
        let ours =
            folder.gridrule(&format!("run mine.rules in.rle --steps {steps} --save ours.rle"));
        let algorithm = match rule.matches('/').count() {
            0 => "Larger than Life",
            1 => "QuickLife",
            _ => "Generations",
        };
        // Golly saves our pattern again too, so that both are cropped alike.
        let said = folder.shell(&format!(
            "bgolly -a '{algorithm}' -m 0 -o again.rle ours.rle > /dev/null
             bgolly -a '{algorithm}' -m {steps} -o theirs.rle in.rle | tail -n 1 | tr -d ,"
        ));
        assert_eq!(format!("{steps}: {}", ours.printed()), said.printed(), "{path}");
        assert!(folder.read("again.rle") == folder.read("theirs.rle"), "{path}");
        compared += 1;
    }
    compared
}

#[test]
#[ignore = "needs Golly"]
fn every_pattern_runs_as_in_golly() {
    need_golly();
    assert!(compare_with_golly(u64::MAX, 200) >= 150);
}

#[test]
#[ignore = "long"]
fn blom_settles_at_2740_cells() {
    let blom = "x = 12, y = 5\no10bo$b4o6bo$2b2o7bo$10bo$8bobo!\n";
    let ended = Folder::new().write("blom.rle", blom).gridrule("run life blom.rle --steps 23314");
    assert_eq!(ended.printed(), "2740\n");
}

#[test]
#[ignore = "long"]
fn site_percolation_crosses_one_half_at_the_published_threshold() {
    let folder = Folder::with_rules(
        "param p = 0.5\nfill grid[200, 200]\ncell shut\ncell open\nstart shut -> open with chance p\n\
         print int(any(row == 199 and reached(from: open and row == 0, through: open)))\n",
    );
    let csv = folder.gridrule("sweep mine.rules --vary p=0.5827,0.6027 --runs 200").printed();
    let crossings =
        |p| csv.lines().filter(|row| row.starts_with(p) && row.ends_with(",1,")).count();
    assert!(crossings("0.5827") < 100 && crossings("0.6027") > 100, "{csv}");
}

#[test]
#[ignore = "needs GDAL"]
fn gdal_reads_our_asc_and_we_read_its() {
    need("gdal-bin", "command -v gdal_translate");
    let folder = Folder::with_rules(
        "read grid of floats as x\ncell land = _\ncell unknown = nodata\nprint count(unknown), sum(x)\n",
    );
    folder.write(
        "a.asc",
        "ncols 3\nnrows 2\nxllcenter 105\nyllcenter 205.5\ncellsize 10\nNODATA_value -99\n-99 2.5 3\n4 5 6\n",
    );
    for options in ["", "-a_ullr 0 4 9 0", "-ot Float64 -co DECIMAL_PRECISION=3"] {
        let script = format!(
            "gdal_translate -q -of AAIGrid {options} a.asc theirs.asc
             gridrule run mine.rules theirs.asc --save ours.asc
             for name in theirs ours; do
                 gdal_translate -q -of XYZ $name.asc $name.xyz
                 gdalinfo $name.asc | grep NoData >> $name.xyz
             done"
        );
        assert_eq!(folder.shell(&script).printed(), "1 20.5\n");
        assert_eq!(folder.read("ours.xyz"), folder.read("theirs.xyz"));
    }
    let script = "gridrule run mine.rules a.asc --save 2*x=ours.asc > /dev/null
                  gdallocationinfo -valonly -geoloc ours.asc 119 219";
    assert_eq!(folder.shell(script).printed(), "5\n");
}

#[test]
#[ignore = "needs GDAL"]
fn gdal_takes_a_saved_infinity_for_nodata() {
    need("gdal-bin", "command -v gdal_translate");
    // GDAL reads a raster of integers and one of floats with different code.
    for (format, last) in [("numbers", "4"), ("floats", "4.5")] {
        let folder = Folder::with_rules(&format!(
            "read grid of {format} as x\nfield y = if x == 1 then inf else if x == 2 then -inf else x\n\
             print count(y > 0)\n"
        ));
        let header = "ncols 4\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 10\n";
        folder.write("a.asc", format!("{header}1 2 3 {last}\n"));
        folder.gridrule("run mine.rules a.asc --save y=ours.asc").printed();
        let script = "tail -n 1 ours.asc | cut -d ' ' -f 1,2
                      gdal_translate -q -b mask -of XYZ ours.asc mask.xyz
                      cut -d ' ' -f 3 mask.xyz";
        assert_eq!(folder.shell(script).printed(), "-09999 -009999\n0\n0\n255\n255\n");
    }
}

#[test]
#[ignore = "needs NumPy"]
fn numpy_reads_our_npy_and_we_read_its() {
    const PYTHON: &str = "for python in python3 /usr/bin/python3; do
        $python -c 'import numpy' 2> /dev/null && break; done; $python";
    const SCRIPT: &str = r#"
import itertools, subprocess, numpy as np
types = "b1 u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split()
for name, end, order, rules in itertools.product(types, "<>", "CF", ["flat", "deep"]):
    array = np.arange(24).reshape((4, 6) if rules == "flat" else (2, 3, 4)) * 5
    array = {"b": array % 3, "u": array, "i": array - 60, "f": array / 4 - 9}[name[0]]
    array = array.astype(end + name, order=order)
    np.save("a.npy", array)
    subprocess.run(["gridrule", "run", rules + ".rules", "a.npy", "--save", "b.npy"], check=True)
    assert np.array_equal(np.load("b.npy"), array), (name, end, order, rules)
subprocess.run(["gridrule", "run", "deep.rules", "a.npy", "--save", "col=b.npy"], check=True)
assert np.load("b.npy").dtype == np.int64 and np.load("b.npy")[1, 2, 3] == 3
for wrong in [np.zeros(3), np.zeros((2, 2), complex), np.zeros((2, 2), "i4,f8"), np.array([[None]])]:
    np.save("a.npy", wrong)
    assert subprocess.run(["gridrule", "run", "flat.rules", "a.npy"]).returncode == 4
"#;
    need("python3-numpy", &format!("{PYTHON} -c 'import numpy'"));
    let folder = Folder::new();
    folder.write("flat.rules", "read grid of floats as x\nprint sum(x)\n");
    folder.write("deep.rules", "read l, r, c\nread grid[l, r, c] of floats as x\nprint sum(x)\n");
    folder.write("peer.py", SCRIPT).shell(&format!("{PYTHON} peer.py")).printed();
}

#[test]
#[ignore = "needs GNU parallel"]
fn gnu_parallel_spreads_a_sweep() {
    need("parallel", "parallel --version | grep GNU");
    let folder = Folder::with_rules(
        "param p = 0.5\nfill grid[4, 4]\nfield x = random()\nprint count(x < p)\n",
    );
    let sweep = "gridrule sweep mine.rules --vary p=0.2,0.7 --runs 6";
    let spread = format!(
        "seq 4 | HOME=$PWD parallel '{sweep} --shard {{}}/4 > part-{{}}.csv'
         awk 'NR == 1 || FNR > 1' $(seq -f part-%g.csv 4)"
    );
    assert_eq!(folder.shell(&spread).printed(), folder.shell(sweep).printed());
}
