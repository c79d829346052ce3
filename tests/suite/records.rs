//! `--table`: a CSV file as the records of a `read table`.

use crate::support::{Ended, Folder};

const WEATHER: &str =
    "read table[_] of hour, float wind_speed\nfill grid[1, 1]\nprint hour\nprint wind_speed\n";

fn read(csv: impl AsRef<[u8]>, flags: &str) -> Ended {
    Folder::with_rules(WEATHER)
        .write("w.csv", csv)
        .gridrule(&format!("run mine.rules --table w.csv {flags}"))
}

#[test]
fn columns_are_found_by_name_however_the_table_was_saved() {
    for csv in [
        "hour,wind_speed\n1,2.5\n2,4\n",
        "\u{feff}Note,Wind Speed,HOUR\r\n\"dry,\nwarm\",2.5,1\r\n,4,2.0\r\n",
        "# hour,wind_speed\n1.0e+00,2.5e+00\n2.0e+00,4.0e+00\n",
        "sep=;\nwind_speed;hour\n2,5;1\n4;2\n",
        "Weather of 3 May\n\nlatitude,longitude\n37.5,127\n\nhour\twind.speed\n1\t2.5\n\n2\t4\n",
        ",hour,wind_speed,\n0,1,\"2,5\",\n,,,\n1,2,4,\nSource: the airport,,,\n",
        "\"hour\" \"wind_speed\"\n\"1\" 1 2.5\n\"2\" 2 4\n",
        "# made by hand\nhour, wind_speed, note\n1, 2.5\n# calm until here\n2, 4, gusts\n",
    ] {
        assert_eq!(read(csv, "").printed(), "1 2\n2.5 4.0\n", "{csv}");
    }
    let folder = Folder::with_rules("read table[_] of float x\nfill grid[1, 1]\nprint x\n");
    let run = |csv| folder.write("x.csv", csv).gridrule("run mine.rules --table x.csv");
    assert_eq!(run("X\n1,5\n2\n").printed(), "1.5 2.0\n");
    run("x\n1\n\n2\n").says(4, &["blank line"]);
    run("x\n1\n#N/A\n").says(4, &["is missing"]);
    run("x\nX\n1\n").says(4, &["line 2"]);
    run("x\n1\nno data\n").says(4, &["line 3", "no data"]);
}

#[test]
fn what_may_be_a_record_is_never_dropped_or_guessed() {
    for (rows, words) in [
        ("1,2.5,a\n2,,b\n", "`wind_speed` is missing"),
        ("1,2.5,a\n2\n", "`wind_speed` is missing"),
        ("1,NaN,a\n", "`wind_speed` is missing"),
        ("1.5,2,a\n", "float hour"),
        ("1,2 m/s,a\n", "no unit"),
        ("1,2,5,a\n2,4,b\n", "decimal mark"),
        ("1,2,5,a\n", "--index yes"),
        ("1,\"1,250\",a\n", "--decimal"),
        ("1,2,\"a\n2,4,b\n", "never closed"),
        ("1,2,a\nhour,wind_speed,note\n2,4,b\n", "line 3"),
        ("1,2,a\nTotal,2,\n", "--totals"),
        ("", "0 records"),
    ] {
        read(format!("hour,wind_speed,note\n{rows}"), "").says(4, &[words]);
    }
    read("day,hour,wind_speed\n2 June,1,2\n3 June,,\n", "").says(4, &["`hour` is missing"]);
    read("day,hour,wind_speed\n# Mon,1,2\nTue,2,4\n", "").says(4, &["or a comment"]);
    read("hour,wind\n1,2\n", "").says(4, &["no column is named `wind_speed`", "hour,wind"]);
    read("1,2\n", "").says(4, &["no column is named `hour`"]);
    read("hour,Wind_speed,WIND_SPEED\n1,2,3\n", "").says(4, &["two columns"]);
    read(b"PK\x03\x04", "").says(4, &["save the sheet"]);
    let totalled = "day,hour,wind_speed\nMon,1,2\nTue,2,4\n,3,6\n";
    read(totalled, "").says(4, &["--totals"]);
    assert_eq!(read(totalled, "--totals yes").printed(), "1 2\n2.0 4.0\n");
    assert_eq!(read(totalled, "--totals no").printed(), "1 2 3\n2.0 4.0 6.0\n");
    read(totalled, "--header yes").says(2, &["table of cells"]);
    read(totalled, "--table w.csv").says(2, &["2 tables", "reads 1 table"]);
    read(totalled, "--totals no --save w.csv").says(2, &["same file"]);
}

#[test]
fn tables_go_with_a_grid_file_or_a_text_in_every_command() {
    let folder = Folder::with_rules(
        "read n\nread table[n] of rain\nread grid of numbers as h\nread table[_] of \"{char way}:{far}\"\n\
         rule _ -> h = h + rain[time - 1]\nstop after n\nprint sum(h), way[0], sum(far)\n",
    );
    folder
        .write("rain.csv", "rain\n1\n20\n")
        .write("ways.csv", "far,way\n3,#\n4,E\n")
        .write("h.csv", "100,200\n");
    let both = "mine.rules h.csv --table rain.csv --table ways.csv";
    assert_eq!(folder.gridrule(&format!("run {both}")).printed(), "342 # 7\n");
    assert!(
        folder.gridrule(&format!("sweep {both} --runs 2")).printed().ends_with("1,2,342,#,7,\n")
    );
    assert!(folder.gridrule(&format!("why {both} --cell 0,1")).printed().contains("221"));
    assert!(folder.gridrule(&format!("plan {both}")).printed().contains("1 by 2"));
    let one = "run mine.rules --table rain.csv";
    assert_eq!(folder.gridrule_on(one, "2\n5\n\nN:9\n").printed(), "26 N 9\n");
    folder.gridrule_on(one, "3\n5\n\nN:9\n").says(4, &["2 records", "reads 3"]);
    folder.gridrule(&format!("{one} h.csv")).says(4, &["--table FILE.csv"]);
}
