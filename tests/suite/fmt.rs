//! `gridrule fmt`. Its properties are tested in `src/fuzzing`.

use std::fs;

use crate::support::{Folder, repository};

const UNTIDY: &str = "\n\n  cell 물='~'#sea\nprint(count( 물 ))   ";
const TIDY: &str = "cell 물 = '~' #sea\nprint (count(물))\n";

#[test]
fn each_construct_has_its_one_layout() {
    let tidy = r#"read n
read list[n] of numbers
read grid[n, _] of numbers as h
cell low = ..-1 | 3..4 glyph '-'
cell high = 0.. glyph '#'      # lined up

start [0, 1..] -> low
let far = distance(
  from: low, # any of them
  cost: abs(-h - -1)
)
phase {
  # first
  rule a: low -> h -= h at (0, -1) ?? 0
    when not (h is ..2) and
    far[0, 0] > list[0]
  # last
}


stop after 1 { print "{ h[0,0] }  #" }
example "kept" {
  input """
	 1  2   
 """
}
"#;
    let untidy = r#"read  n
read list [ n ]of numbers
read grid [n,_] of numbers as h
cell low=..-1|3..4 glyph'-'
cell high=0..   glyph '#'      # lined up   
   
start[ 0,1.. ]->low
let far=distance (
from :low,# any of them
        cost:abs(- h- - 1)
    )
phase{
# first
rule a :low->h-=h at(0,-1)??0
when not(h is..2)and
far[0,0]>list[0]
# last
    }


stop after 1{print"{ h[0,0] }  #"}
example"kept"{
input"""
	 1  2   
 """
}"#;
    assert_eq!(Folder::new().gridrule_on("fmt -", untidy).printed(), tidy);
    assert_eq!(Folder::new().gridrule_on("fmt -", tidy).printed(), tidy);
}

#[test]
fn a_file_keeps_its_encoding_and_its_line_ends() {
    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
    }
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    for saved in ways {
        let folder = Folder::new();
        folder.write("in/a.rules", saved(UNTIDY)).gridrule("fmt in").printed();
        assert_eq!(fs::read(folder.path("in/a.rules")).unwrap(), saved(TIDY));
        folder.gridrule("fmt --check in").printed();
    }
}

#[test]
fn check_shows_the_difference_and_changes_nothing() {
    let folder = Folder::with_rules("print 1+2\n");
    let diff = folder.gridrule("fmt --check mine.rules").says(1, &[]).stdout;
    assert!(diff.contains("-print 1+2\n+print 1 + 2\n"), "{diff}");
    assert_eq!(folder.read("mine.rules"), "print 1+2\n");
}

#[test]
fn a_file_with_errors_is_left_and_the_others_are_formatted() {
    let folder = Folder::new();
    folder.write("a.rules", "print  nothing").write("b.rules", UNTIDY);
    folder.gridrule("fmt a.rules missing.rules b.rules").says(3, &["`nothing`", "missing.rules"]);
    assert_eq!([folder.read("a.rules"), folder.read("b.rules")], ["print  nothing", TIDY]);
}

#[test]
fn the_bundled_files_are_formatted() {
    Folder::new()
        .shell(&format!("gridrule fmt --check '{}'", repository("rules").display()))
        .printed();
}
