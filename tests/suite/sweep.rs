//! Many runs of one file.

use crate::support::{Folder, fenced_blocks, repository};

const SEEDING: &str = "param p = 0.5\nparam n = 4\nfill grid[n, n]\ncell bare\ncell tree\n\
    start bare -> tree with chance p\nprint count(tree), count(bare)\n";

fn rows(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

#[test]
fn each_row_equals_its_run_alone_and_repetitions_are_interleaved() {
    let folder = Folder::with_rules(SEEDING);
    let sweep = "sweep mine.rules --vary p=0.1..0.3:0.1 --vary n=3,5 --runs 2 --seed 7";
    let csv = folder.gridrule(sweep).printed();
    assert!(csv.starts_with("p,n,seed,steps,count(tree),count(bare),error\n"), "{csv}");
    let keys: Vec<_> = rows(&csv).iter().map(|row| row[..3].join(" ")).collect();
    assert_eq!(
        keys[..7],
        ["0.1 3 7", "0.1 5 7", "0.2 3 7", "0.2 5 7", "0.3 3 7", "0.3 5 7", "0.1 3 8"]
    );
    assert_eq!(keys.len(), 12);
    for row in rows(&csv) {
        let alone =
            format!("run mine.rules --set p={} --set n={} --seed {}", row[0], row[1], row[2]);
        assert_eq!(folder.gridrule(&alone).printed(), format!("{} {}\n", row[4], row[5]));
    }
    for threads in [1, 5] {
        assert_eq!(folder.gridrule(&format!("{sweep} --threads {threads}")).printed(), csv);
    }
}

#[test]
fn the_shards_together_are_the_whole() {
    let folder = Folder::with_rules(SEEDING);
    let sweep =
        |shard| folder.gridrule(&format!("sweep mine.rules --vary p=0.2,0.8 --runs 5 {shard}"));
    let whole = sweep(String::new()).printed();
    for count in [3, 12] {
        let slices: Vec<_> =
            (1..=count).map(|nth| sweep(format!("--shard {nth}/{count}")).printed()).collect();
        assert_eq!(slices.iter().flat_map(|slice| rows(slice)).collect::<Vec<_>>(), rows(&whole));
    }
    sweep("--shard 0/3".into()).says(2, &["from 1 to N"]);
}

#[test]
fn a_failing_run_gives_an_error_row_and_the_rest_go_on() {
    let folder = Folder::with_rules("param n = 1\nfill grid[1, 1]\nprint 6 // n\n");
    let ended = folder.gridrule("sweep mine.rules --vary n=2,0,3").says(5, &["1 run failed"]);
    let lines: Vec<_> = ended.stdout.lines().collect();
    assert_eq!([lines[1], lines[3]], ["2,0,0,3,", "3,0,0,2,"]);
    assert!(
        lines[2].starts_with("0,0,,,") && lines[2].contains("division-by-zero"),
        "{}",
        lines[2]
    );
    folder.gridrule("sweep mine.rules --vary n=0.5").says(2, &["0.5"]);
    folder.gridrule("sweep mine.rules --vary n=1 --set n=2").says(2, &["twice"]);
}

#[test]
fn every_value_has_its_column_and_text_stays_text() {
    let folder = Folder::with_rules(
        "cases counted\nread n\nfill grid[1, 2]\nstop when n > 1 { print \"={n}+1\" }\n\
         stop after 2 { print -n }\nprint n when n > 1\nprint each list(col - 1)\nprint grid of col\n",
    );
    let csv = folder.gridrule_on("sweep mine.rules", "2\n1\n5\n").says(0, &["leaves out"]).stdout;
    assert_eq!(
        csv,
        "seed,case,steps,value1,n,list(col - 1),error\n0,1,2,-1,,'-1 0,\n0,2,0,'=5+1,5,'-1 0,\n"
    );
}

#[test]
fn means_are_taken_over_all_runs_or_for_each_value() {
    let folder = Folder::with_rules(SEEDING);
    let sweep = "sweep mine.rules --set n=2 --vary p=0,1,1,1 --runs 3 --mean tree=all.csv --mean bare=p{p}.csv";
    folder.gridrule(sweep).printed();
    assert_eq!(folder.read("all.csv"), "0.75,0.75\n0.75,0.75\n");
    assert_eq!(folder.read("p0.0.csv"), "1.0,1.0\n1.0,1.0\n");
    assert_eq!(folder.read("p1.0.csv"), "0.0,0.0\n0.0,0.0\n");
    folder.gridrule("sweep mine.rules --vary n=2,3 --mean tree=a.csv").says(4, &["one size"]);
    folder.gridrule("sweep life --mean alive=a.csv").says(2, &["grows"]);
}

#[test]
fn no_mean_is_written_if_a_run_fails_or_two_get_one_name() {
    let folder = Folder::with_rules("param a = 1\nparam b = 1\nfill grid[1, 1]\nprint b // a\n");
    let ended =
        folder.write("m.csv", "old").gridrule("sweep mine.rules --vary a=1,0,2 --mean a=m.csv");
    assert_eq!(rows(&ended.says(5, &["no mean is written"]).stdout).len(), 3);
    let sweep = "sweep mine.rules --vary a=1,11 --vary b=1,11 --mean a={a}{b}.csv";
    folder.gridrule(sweep).says(2, &["111.csv", "same file"]);
    assert_eq!(folder.names(), ["m.csv", "mine.rules"]);
    assert_eq!(folder.read("m.csv"), "old");
}

#[test]
fn a_cell_that_is_missing_in_any_run_is_missing_in_the_mean() {
    let folder = Folder::with_rules(
        "param k = 0\nread grid of floats as h\ncell land = _\ncell gap = nodata\n\
         rule _ -> land, h = 8.0 when col >= k\nstop after 1\nprint 1\n",
    );
    folder.write("h.csv", "1,NaN,NaN\n3,4,5\n");
    folder.gridrule("sweep mine.rules h.csv --vary k=0,2,0,0 --mean h=m.csv").printed();
    assert_eq!(folder.read("m.csv"), "6.25,NaN,8.0\n6.75,7.0,8.0\n");
}

#[test]
fn a_mean_with_a_condition_counts_only_the_runs_in_which_it_holds() {
    let folder = Folder::with_rules(
        "param k = 0\nread grid of numbers as h\ncell land = _\ncell gap = nodata\nprint 1\n",
    );
    folder.write("h.csv", "1,2,4,9,NaN\n");
    let mean = |of: &str| {
        folder
            .shell(&format!("gridrule sweep mine.rules h.csv --vary k=1,2,3,6 --mean '{of}=m.csv'"))
    };
    for (of, means) in [
        ("k where k > h", "3.6666666666666665,4.5,6.0,NaN,NaN"),
        ("12 // (k - h) where k > h and h > 1", "NaN,7.5,6.0,NaN,NaN"),
        ("k == 6 where k > 2", "0.5,0.5,0.5,0.5,NaN"),
        ("h + sum(h where h > k) * 0 where k == 2", "1.0,2.0,4.0,9.0,NaN"),
    ] {
        mean(of).printed();
        assert_eq!(folder.read("m.csv").trim(), means, "{of}");
    }
    mean("k where h").says(2, &["needs a truth"]);
    mean("k where wet").says(3, &["wet"]);
    mean("k where").says(3, &[]);
}

#[test]
fn the_manuals_way_to_pool_uneven_slices_gives_the_means_of_the_whole() {
    let page = std::fs::read_to_string(repository("docs/experiments.md")).unwrap();
    let blocks = fenced_blocks(&page);
    let pool = blocks.iter().find(|block| block.0.contains(&"file=pool.rules")).unwrap().1;
    let folder = Folder::new();
    folder.write("pool.rules", pool).write("fuel.csv", "3,3,2,1,0,1\n3,NaN,2,1,0,1\n3,3,2,1,0,1\n");
    let script = "means() {
            gridrule sweep wildfire-raster fuel.csv --runs 7 --shard $1 \\
                --mean burnt=burn$2.csv --mean \"arrival where burnt=arrival$2.csv\"
        }
        means 1/1 -all; means 1/2; means 2/2 -2
        gridrule run pool.rules burn.csv --field arrival=arrival.csv --field new_burn=burn-2.csv \\
            --field new_arrival=arrival-2.csv --set runs=3 --set new_runs=4 \\
            --save burn=burn.csv --save arrival=arrival.csv";
    folder.shell(script).printed();
    let cells = |name: &str| -> Vec<String> {
        let rounded = |word: &str| format!("{:.9}", word.parse::<f64>().unwrap());
        folder.read(name).trim().split([',', '\n']).map(rounded).collect()
    };
    assert_ne!(cells("arrival-2.csv"), cells("arrival-all.csv"));
    assert_eq!(cells("burn.csv"), cells("burn-all.csv"));
    assert_eq!(cells("arrival.csv"), cells("arrival-all.csv"));
}

#[test]
fn a_mean_is_drawn_with_a_legend_and_a_range() {
    let folder = Folder::with_rules(SEEDING);
    let sweep = |flags: &str| folder.gridrule(&format!("sweep mine.rules --runs 4 {flags}"));
    sweep("--mean tree=a.svg --mean tree=legend.png --legend --range 0..7").printed();
    let svg = folder.read("a.svg");
    assert!(svg.contains("mean of tree") && svg.contains(">7"), "{svg}");
    sweep("--mean tree=plain.png --range 0..7").printed();
    let size = |name| std::fs::read(folder.path(name)).unwrap()[16..24].to_vec();
    assert_ne!(size("plain.png"), size("legend.png"));
    sweep("--mean tree=a.tif --legend").says(2, &["--legend"]);
    sweep("--range 0..1").says(2, &["--range"]);
}

#[test]
fn control_characters_reach_no_column() {
    let folder = Folder::with_rules(
        "param t = 't'\nfill grid[1, 1]\nrequire t != 'x', \"a\\u{1b}[2J\\u{202e}\"\nprint t\n",
    );
    let csv = folder.gridrule("sweep mine.rules --vary t=\x1b,x").says(4, &[]).stdout;
    assert_eq!(rows(&csv)[0], ["␛", "0", "0", "␛", ""]);
    assert!(csv.contains("a␛[2J") && !csv.contains(['\x1b', '\u{202e}']), "{csv}");
}

#[cfg(unix)]
#[test]
fn a_sweep_streams_and_ends_when_its_reader_does() {
    let ended = Folder::with_rules(SEEDING)
        .shell("gridrule sweep mine.rules --runs 1000000000000 | head -n 3");
    assert_eq!((ended.stdout.lines().count(), &*ended.stderr), (3, ""));
}
