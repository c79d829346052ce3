//! CSV and TSV, as spreadsheets and data tools save them.

use crate::support::{Ended, Folder};

const FLOATS: &str = "read grid of floats as x\nprint grid of x\n";
const GRID: &str = "7.5 0.0 -2.0\n1200.0 3.25 4.0\n9.0 8.0 6.0\n";

fn read(rules: &str, table: &str, flags: &str) -> Ended {
    Folder::with_rules(rules)
        .write("t.csv", table)
        .gridrule(&format!("run mine.rules t.csv {flags}"))
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for table in [
        "7.5,0,-2\n1200,3.25,4\n9,8,6\n",
        "\u{feff}7.5,0,-2\r\n1200,3.25,4\r\n9,8,6",
        "7.5\t0\t-2\n1200\t3.25\t4\n9\t8\t6\n",
        "7,5;0;-2\n1200;3,25;4\n9;8;6\n",
        "7,5;0;−2\n1.200;3,25;4\n9;8;6\n",
        "sep=;\n7.5;0;-2\n1 200;3.25;4\n9;8;6\n",
        "\"7.5\",\"0\",\"-2\"\n\"1,200\",\"3.25\",\"4\"\n\"9\",\"8\",\"6\"\n",
        "\"7,5\",0,-2\n1200,\"3,25\",4\n9,8,6\n",
        "7.5, 0, -2\n1200, 3.25, 4\n\n9, 8, 6\n",
        "7.5,0,-2\n   \n1200,3.25,4\n9,8,6\n",
        "7.5,0,-2,,\n1200,3.25,4,,\n9,8,6,,\n,,,,\n,,,,\n",
        ",,,\n,7.5,0,-2\n,1200,3.25,4\n,9,8,6\n",
        "Heights, in metres\nYear,2024\n\n7.5,0,-2\n1200,3.25,4\n9,8,6\nSource: a survey\n",
        "Heights,,\na,b,c\n7.5,0,-2\n1200,3.25,4\n9,8,6\n",
        ",0,1,2\n0,7.5,0,-2\n1,1200,3.25,4\n2,9,8,6\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",7.5,0,-2\n\"2\",1200,3.25,4\n\"3\",9,8,6\n",
        "V1,V2,V3\n1,7.5,0,-2\n2,1200,3.25,4\n3,9,8,6\n",
        "row,1,2,3\n1,7.5,0,-2\n2,1200,3.25,4\n3,9,8,6\n",
        ",0,1,2\n0,7.5,0,-2\n2,1200,3.25,4\n5,9,8,6\n",
        ",2019,2021,2024\nn,7.5,0,-2\nm,1200,3.25,4\ns,9,8,6\n",
        "2024 survey,,,\nYear,2024,,\n,,,\nsite,a,b,c\nn,7.5,0,-2\nm,1200,3.25,4\ns,9,8,6\n",
        "id,a,b,c\n1,7.5,0,-2\n2,1200,3.25,4\n3,9,8,6\n",
        "north,7.5,0,-2\nmiddle,1200,3.25,4\nsouth,9,8,6\n",
        "# from numpy\n7.5e+00 0.0e+00  -2.0e+00\n1.2e+03 3.25e+00 4\n9 8 6\n",
    ] {
        assert_eq!(read(FLOATS, table, "").says(0, &[]).stdout, GRID, "{table}");
    }
}

#[test]
fn what_is_ambiguous_names_the_flag_that_settles_it() {
    let numbers = "read grid of numbers as x\nprint rows, cols, sum(x)\n";
    for (table, flag, yes, no) in [
        ("0,1,2,3\n5,5,0,5\n", "--header", "1 4 15\n", "2 4 21\n"),
        ("1,5\n2,5\n3,0\n4,5\n", "--index", "4 1 15\n", "4 2 25\n"),
        ("0,1,2\n5,7,2\n", "--header", "1 3 14\n", "2 3 17\n"),
        ("0,1\n5.0,7.0\n", "--header", "1 2 12\n", "2 2 13\n"),
        ("0\n5.0\n6.0\n", "--header", "2 1 11\n", "3 1 11\n"),
        ("5,7,12\n9,4,13\n14,11,25\n", "--totals", "2 2 25\n", "3 3 100\n"),
        ("2019,2020,2021\n5,7,2\n", "--header", "1 3 14\n", "2 3 6074\n"),
        ("id,west\n101,5\n205,9\n", "--index", "2 1 14\n", "2 2 320\n"),
        ("year,a\n1990,5\n1995,9\n", "--index", "2 1 14\n", "2 2 3999\n"),
        ("V1,V2\n3,5,7\n8,9,4\n", "--index", "2 2 25\n", "2 3 36\n"),
        (",a,b,Total\nn,5,7,12\ns,9,4,13\nTotal,14,11,25\n", "--totals", "2 2 25\n", "3 3 100\n"),
        ("a,b,razem\n5,7,12\n9,4,13\n", "--totals", "2 2 25\n", "2 3 50\n"),
        ("1,2,3\n4,5,9\n5,7,12\n", "--totals", "2 2 12\n", "3 3 48\n"),
        ("1,1,2\n1,2,1\n2,1,1\n4,4,4\n", "--totals", "3 3 12\n", "4 3 24\n"),
    ] {
        read(numbers, table, "").says(4, &["ambiguous-table", &format!("{flag} yes")]);
        assert_eq!(read(numbers, table, &format!("{flag} yes")).printed(), yes);
        assert_eq!(read(numbers, table, &format!("{flag} no")).printed(), no);
    }
    let table = "1,250\t2\n";
    read(FLOATS, table, "").says(4, &["`1,250`", "--decimal", "t.csv:1:1"]);
    assert_eq!(read(FLOATS, table, "--decimal comma").printed(), "1.25 2.0\n");
    assert_eq!(read(FLOATS, "1,5\n2,5\n", "--decimal comma").printed(), "1.5\n2.5\n");
    assert_eq!(read(FLOATS, table, "--decimal point").printed(), "1250.0 2.0\n");
    assert_eq!(read(numbers, "0,1,2,3\n4,5,6,7\n", "").printed(), "2 4 28\n");
}

#[test]
fn a_mistake_is_never_taken_for_a_title() {
    read(FLOATS, "x,5,2\n3,4,5\n9,1,1\n", "").says(4, &["`x`", "--header yes"]);
    read(FLOATS, "#1,5,2\n3,4,5\n9,1,1\n", "").says(4, &["`#1`"]);
    for table in ["#DIV/0!,2\n3,4\n", "#REF!,#REF!\n3,4\n", "#NAME?,2\nErr:502,4\n"] {
        read(FLOATS, table, "").says(4, &["t.csv:1:1", "formula"]);
    }
    read(FLOATS, "1,2,3\n4,five,6\n", "").says(4, &["`five`", "t.csv:2:3"]);
    read(FLOATS, "1,2,3\n4,5\n6,7,8\n", "").says(4, &["line 2", "2 cells"]);
    read(FLOATS, "1,,3\n4,5,6\n", "").says(4, &["row 1, column 2 of t.csv", "nodata"]);
    read(FLOATS, "only,words\n", "").says(4, &["no grid"]);
    read(FLOATS, "\n", "").says(4, &["empty"]);
}

#[test]
fn characters_are_cells_and_never_formulas() {
    let rules = "read grid of chars as x\nprint grid of x\n";
    let folder = Folder::with_rules(rules);
    folder.write("t.csv", "c1,c2,c3\n#,=,\",\"\n-,5,@\n");
    assert_eq!(folder.gridrule("run mine.rules t.csv --save u.csv").printed(), "#=,\n-5@\n");
    assert_eq!(folder.read("u.csv"), "#,'=,\",\"\n'-,5,'@\n");
    assert_eq!(folder.gridrule("run mine.rules u.csv").printed(), "#=,\n-5@\n");
}

#[test]
fn what_may_be_data_is_never_dropped() {
    for (table, words) in [
        ("1O,5,\n9,4,8\n1,1,1\n", "line 1"),
        ("five,5,\n9,4,8\n1,1,1\n", "line 1"),
        ("9,4,8\n1,1,1\n5x,,\n", "line 3"),
        ("<1,5,7\n<1,4,8\n<1,1,1\n", "`<1`"),
        ("$5,$7,$2\n9,4,8\n", "`$5`"),
        ("1,2,3\n4,5,6\nl2,,\n", "`l2`"),
        ("--,--,--\n9,4,8\n", "`--`"),
        ("err,err,err\n9,4,8\n", "`err`"),
        ("a,b\nlow,high\n9,4\n", "`low`"),
        ("north,5,7\nmiddle,1,1\nsouth,,\n", "--margin"),
        ("north,5,7\nmiddle,1,1\nsouth,9\n", "line 3"),
        ("5\n\n7\n", "blank line"),
        ("1,000\n2,500\n", "thousands"),
        ("region,2019,2024\nnorth,5,7\nsouth,1,1\n", "--header"),
    ] {
        read(FLOATS, table, "").says(4, &[words]);
    }
    read(FLOATS, "a,b\n1,2\n", "--header no").says(4, &["`a`"]);
}

#[test]
fn a_list_of_points_is_no_grid() {
    let points = "0.5,1.5,5\n1.5,1.5,7\n0.5,0.5,9\n1.5,0.5,4\n";
    for header in ["", "X,Y,Z\n", "lon,lat,depth\n", "row,col,value\n"] {
        let table = format!("{header}{points}");
        read(FLOATS, &table, "").says(4, &["--index"]);
        assert_eq!(read(FLOATS, &table, "--index no").printed().lines().count(), 4);
    }
}

#[test]
fn an_empty_border_is_in_doubt_where_cells_may_be_missing() {
    let rules =
        "read grid of floats\ncell gap = nodata\ncell land = _\nprint rows, cols, count(gap)\n";
    let border = ",,,\n,5,7,\n,9,4,\n,,,\n";
    read(rules, border, "").says(4, &["--margin yes"]);
    assert_eq!(read(rules, border, "--margin yes").printed(), "2 2 0\n");
    for flags in ["--margin no", "--header no --index no"] {
        assert_eq!(read(rules, border, flags).printed(), "4 4 12\n");
    }
    assert_eq!(read(rules, &format!("a,b,c,d\n{border}"), "--margin no").printed(), "4 4 12\n");
    assert_eq!(read(rules, ",0,1\n0,,\n1,,5\n2,,\n", "").printed(), "3 2 5\n");
}

#[test]
fn an_integer_is_never_rounded() {
    let rules = "read grid of numbers as n\nprint grid of n\n";
    assert_eq!(read(rules, "9007199254740993,2.0,inf\n", "").printed(), "9007199254740993 2 inf\n");
    read(rules, "9007199254740993,2e0\n", "").says(4, &["exact integer"]);
}

#[test]
fn a_flag_for_tables_needs_a_table() {
    Folder::with_rules(FLOATS)
        .gridrule_on("run mine.rules --header yes", "1 2\n")
        .says(2, &["for tables"]);
}

#[test]
fn tables_with_the_same_labels_in_another_order_are_refused() {
    let folder = Folder::with_rules("read grid of numbers as h\nfield w = 0\nprint sum(h * w)\n");
    folder.write("h.csv", ",a,b\nn,1,20\ns,3,40\n");
    let beside = |w| folder.write("w.csv", w).gridrule("run mine.rules h.csv --field w=w.csv");
    beside(",b,a\nn,20,1\ns,40,3\n").says(4, &["the columns are in another order"]);
    beside(",a,b\ns,3,40\nn,1,20\n").says(4, &["the rows are in another order"]);
    for w in [",a,b\nn,1,20\ns,3,40\n", "c,d\n1,20\n3,40\n", "1,20\n3,40\n"] {
        assert_eq!(beside(w).printed(), "2010\n");
    }
}
