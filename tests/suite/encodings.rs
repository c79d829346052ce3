//! Nothing is guessed: a file is UTF-8 unless its BOM or `--encoding` says otherwise.

use std::fs;

use crate::support::{Folder, run};

const KOREAN: &str =
    "# 지도\r\ncell 바다 = '물'\r\ncell 땅 = '흙'\r\nprint count(바다), count(땅)\r\n";
const COLS: &str = "read grid of chars\nprint cols\n";

fn cp949(text: &str) -> Vec<u8> {
    encoding_rs::EUC_KR.encode(text).0.into()
}

#[test]
fn another_encoding_is_read_only_when_it_is_named() {
    let folder = Folder::with_rules(COLS);
    folder.write("a.txt", b"\xe9\xe8\xe9\xe8\n").write("a.csv", b"\xe9,\xe8\n.,#\n");
    for (name, cols) in [("a.txt", "4\n"), ("a.csv", "2\n")] {
        folder.gridrule(&format!("run mine.rules {name}")).says(4, &["not-text", "--encoding"]);
        assert_eq!(
            folder.gridrule(&format!("run mine.rules {name} --encoding latin1")).printed(),
            cols
        );
    }
    folder.gridrule_on("run mine.rules --encoding euc-kr", b"#\xff#\n").says(4, &["not-text"]);
    folder.gridrule("run mine.rules a.txt --encoding korean-ish").says(2, &["euc-kr"]);
}

#[test]
fn every_command_takes_the_encoding() {
    let folder = Folder::new();
    folder.write("mine.rules", cp949(KOREAN)).write("a.txt", cp949("물물흙\n"));
    for command in [
        "run mine.rules a.txt",
        "sweep mine.rules a.txt",
        "plan mine.rules a.txt",
        "check mine.rules",
        "why mine.rules a.txt --cell 0,0",
    ] {
        folder.gridrule(command).says(3, &["mine.rules:2:6", "--encoding"]);
        folder.gridrule(&format!("{command} --encoding cp949")).printed();
    }
    assert_eq!(folder.gridrule("run mine.rules a.txt --encoding euc-kr").printed(), "2 1\n");
}

#[test]
fn a_bom_overrules_the_flag_and_zeros_are_no_sign_of_utf_16() {
    let folder = Folder::with_rules(COLS);
    assert_eq!(
        folder.gridrule_on("run mine.rules --encoding latin1", "\u{feff}éè\n").printed(),
        "2\n"
    );
    assert_eq!(run(COLS, "a\0bcd\n").printed(), "5\n");
    let unmarked = b"#\0#\0#\0\n\0";
    run(COLS, unmarked).says(4, &["utf-16le"]);
    assert_eq!(
        folder.gridrule_on("run life --steps 0 --encoding utf-16le", unmarked).printed(),
        "3\n"
    );
}

#[test]
fn stray_bytes_are_harmless_only_in_a_comment_or_a_title() {
    let folder = Folder::new();
    folder.write("mine.rules", b"# \xba\xf9\nread grid of floats as x # \xe9\nprint sum(x)\n");
    assert_eq!(
        folder
            .write("a.csv", b"H\xf6he\n5.5,2\n3.5,4\n")
            .gridrule("run mine.rules a.csv")
            .printed(),
        "15.0\n"
    );
    assert_eq!(
        folder.write("a.rle", b"#O Z\xfcrich\n3o!").gridrule("run life a.rle --steps 0").printed(),
        "3\n"
    );
    folder.write("a.rle", b"3o\xfc!").gridrule("run life a.rle").says(4, &["--encoding"]);
    folder
        .write("a.csv", b"1,2\n1\xa0000,4\n")
        .gridrule("run mine.rules a.csv")
        .says(4, &["--encoding"]);
    folder
        .write("mine.rules", b"fill grid[1, 1]\nprint \"# \xe9\"\n")
        .gridrule("run mine.rules")
        .says(3, &["--encoding"]);
}

#[test]
fn fmt_moves_a_stored_file_to_utf_8_and_never_garbles_one() {
    let folder = Folder::new();
    for text in [KOREAN, "# 지도\nprint  count(_)\n"] {
        folder.write("mine.rules", cp949(text)).gridrule("fmt mine.rules").says(3, &["--encoding"]);
        folder.gridrule("fmt --check mine.rules --encoding euc-kr").says(1, &["UTF-8"]);
        assert_eq!(fs::read(folder.path("mine.rules")).unwrap(), cp949(text));
        folder.gridrule("fmt mine.rules --encoding euc-kr").printed();
        folder.gridrule_on("run mine.rules", "물\n").printed();
        assert_ne!(folder.gridrule("fmt mine.rules --encoding euc-kr").code, Some(0));
        folder.gridrule("fmt mine.rules --encoding latin1");
        assert_eq!(folder.read("mine.rules"), text.replace("  ", " "));
    }
}
