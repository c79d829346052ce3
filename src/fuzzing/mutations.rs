//! A quick, seeded stand-in for the fuzzers: good inputs, each damaged in a few places.

use super::input::RULE_FILES;
use super::{grid_file, text_input};
use crate::luck::Luck;

/// Floats in an LZW tile, with a projection and a mask, as GDAL saves them.
const GEOTIFF: &[u8] = include_bytes!("tiled.tif");

const PIECES: [&str; 28] = [
    " ",
    "\t",
    ",",
    ";",
    "\n",
    "\r",
    "\r\n",
    "\n\n",
    "\"",
    "-",
    "+",
    ".",
    "0",
    "7",
    "e",
    "#",
    "$",
    "!",
    "\0",
    "\x1b",
    "\u{a0}",
    "\u{feff}",
    "물",
    "99999",
    "1e999",
    "nan",
    "inf",
    "9223372036854775807",
];

/// Makes input, and damages it.
struct Vandal(Luck);

impl Vandal {
    fn below(&self, bound: usize) -> usize {
        self.0.below(bound)
    }

    fn digits(&self, most: usize) -> String {
        (0..1 + self.below(most)).map(|_| char::from(b'0' + self.below(10) as u8)).collect()
    }

    fn mutated(&self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        for _ in 0..self.below(4) {
            let start = self.below(bytes.len() + 1);
            let end = bytes.len().min(start + self.below(3));
            match self.below(12) {
                0 => bytes.truncate(start),
                1 => bytes.insert(start, self.below(256) as u8),
                2 | 3 => drop(bytes.drain(start..end)),
                _ => drop(bytes.splice(start..end, PIECES[self.below(PIECES.len())].bytes())),
            }
        }
        bytes
    }

    /// A sized grid for one of the first four rule files, with rows around the lanes' widths.
    fn grid(&self, format: usize) -> String {
        let (rows, cols) =
            (1 + self.below(3), [1, 2, 7, 15, 31, 63, 64, 129][self.below(8)] + self.below(3));
        let gap = if format < 2 {
            ["", " "][self.below(2)]
        } else {
            [" ", " ", ",", "\t"][self.below(4)]
        };
        let (most, is_signed) = ([1, 2, 3, 7, 9, 18][self.below(6)], self.below(3) == 0);
        let cell = || {
            let sign = if is_signed && self.below(2) == 0 { "-" } else { "" };
            match format {
                0 => [".", "#", "5"][self.below(3)].into(),
                1 => self.below(9).to_string(),
                3 if self.below(8) > 0 => {
                    format!("{sign}{}.{}", self.digits(most), self.digits(most))
                }
                _ => format!("{sign}{}", self.digits(most)),
            }
        };
        let lines =
            (0..rows).map(|_| (0..cols).map(|_| cell()).collect::<Vec<_>>().join(gap) + "\n");
        format!("{rows} {cols}\n{}", lines.collect::<String>())
    }
}

#[test]
fn the_fast_path_reads_generated_grids_as_the_plain_one_does() {
    let vandal = Vandal(Luck::new(1));
    for round in 0..2000 {
        let text = vandal.grid(round % 4);
        text_input(&[&[round as u8 % 4], &vandal.mutated(text.as_bytes())[..]].concat());
    }
}

#[test]
fn damaged_text_is_read_or_refused() {
    let wide = format!("{0}\n{0}\n", "# ,#".repeat(20));
    let texts = [
        "ab c\n d,e\n",
        &wide,
        "1 -2\n30 4\n\n12\n34\n",
        "1.5 2\n\n3 4e2\n",
        "1\n3 x 2.5\na,b,c\n4 5\n",
    ];
    let vandal = Vandal(Luck::new(2));
    for _ in 0..4000 {
        let (pick, text) = (vandal.below(RULE_FILES.len()) as u8, texts[vandal.below(texts.len())]);
        text_input(&[&[pick], &vandal.mutated(text.as_bytes())[..]].concat());
    }
}

#[test]
fn damaged_grid_files_are_read_or_refused() {
    let mut png = Vec::new();
    let mut writer = png::Encoder::new(&mut png, 2, 2).write_header().unwrap();
    writer.write_image_data(&[0, 255, 255, 0]).unwrap();
    drop(writer);
    let files: [&[u8]; 8] = [
        b"#CXRLE Pos=-1,-1\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o2$pA.B60$70b2o!\n",
        b"!Name: glider\n.O.\n..O\nOOO\n",
        b"Title\n,a,b\n0,1.5,\"2,000\"\n1,,4\n",
        b"sep=;\n1,5;2\n#;.\n",
        b"ncols 2\nnrows 2\nxllcenter 1\nyllcenter 2\ncellsize 3\nNODATA_value -9\n1 2.5\n-9 4\n",
        b"\x93NUMPY\x01\x00\x36\x00{'descr': '>i2', 'fortran_order': True, 'shape':(2,1)}\0\x01\0\x02",
        &png,
        GEOTIFF,
    ];
    let vandal = Vandal(Luck::new(3));
    for round in 0..8000 {
        let start = [(round % files.len()) as u8, vandal.below(256) as u8];
        grid_file(&[&start, &vandal.mutated(files[round % files.len()])[..]].concat());
    }
}

/// A TIFF is full of offsets, so bytes that are put in or taken out never get past its header.
#[test]
fn a_geotiff_with_bytes_overwritten_is_read_or_refused() {
    let vandal = Vandal(Luck::new(4));
    for _ in 0..4000 {
        let mut bytes = [&[7, vandal.below(256) as u8], GEOTIFF].concat();
        for _ in 0..=vandal.below(3) {
            let at = 2 + vandal.below(GEOTIFF.len());
            bytes[at] = [0, 1, 2, 3, 8, 16, 255, vandal.below(256) as u8][vandal.below(8)];
        }
        grid_file(&bytes);
    }
}
