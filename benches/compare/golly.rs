//! Golly's QuickLife, as the baseline for Life on an endless plane.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::Result;
use crate::cache::Cache;

pub const PROGRAM: &str = "bgolly";

/// The command that runs the Life input in the file `soup`.
pub fn command(cache: &Cache, soup: &Path) -> Result<Vec<OsString>> {
    let text = fs::read_to_string(soup)?;
    let (header, grid) = text.split_once('\n').unwrap_or_default();
    let [rows, cols, steps] = header.split(' ').collect::<Vec<_>>()[..] else {
        return Err(format!("{} must start with `rows cols steps`", soup.display()).into());
    };
    let pattern = cache.file("soup.rle", (&text, include_str!("golly.rs")), || {
        Ok(format!("x = {cols}, y = {rows}, rule = B3/S23\n{}!\n", run_lengths(grid)))
    })?;
    let words = [PROGRAM, "-a", "QuickLife", "-m", steps, "-i", steps];
    Ok(words.into_iter().map(OsString::from).chain([pattern.into()]).collect())
}

/// The last population in Golly's output, whose lines read `1,000: 123,456`, as gridrule prints it.
pub fn population(output: &str) -> String {
    let last = output.split_whitespace().next_back().unwrap_or_default();
    last.replace(',', "") + "\n"
}

fn run_lengths(grid: &str) -> String {
    const RUNS_PER_LINE: usize = 14; // RLE allows 70 characters, and a run takes at most five
    let mut encoded = String::new();
    for (index, run) in grid.trim_end().as_bytes().chunk_by(u8::eq).enumerate() {
        if index > 0 && index % RUNS_PER_LINE == 0 {
            encoded.push('\n');
        }
        if run.len() > 1 {
            encoded += &run.len().to_string();
        }
        encoded.push(match run[0] {
            b'#' => 'o',
            b'\n' => '$',
            _ => 'b',
        });
    }
    encoded
}
