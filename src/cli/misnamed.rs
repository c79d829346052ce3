//! Tells when an input that failed as text is really something else.

use std::path::Path;

use crate::diagnostic::{Class, Diagnostic};

/// How the first line of a grid file starts, and the extension that it needs.
const STARTS: [(&str, &str); 13] = [
    ("x =", "rle"),
    ("x=", "rle"),
    ("#N ", "rle"),
    ("#C ", "rle"),
    ("#CXRLE", "rle"),
    ("!Name", "cells"),
    ("ncols ", "asc"),
    ("\u{fffd}NUMPY", "npy"),
    ("\u{fffd}PNG", "png"),
    ("II*␀", "tif"),
    ("II+␀", "tif"),
    ("MM␀*", "tif"),
    ("MM␀+", "tif"),
];

/// Better help for an error in the input, if its name or its first line shows another format.
pub(super) fn help(error: &Diagnostic, input_name: &str) -> Option<String> {
    let excerpt = error.excerpt.as_ref().filter(|_| error.code.class == Class::Input)?;
    if excerpt.file.is_some() {
        return None;
    }
    let extension = Path::new(input_name).extension().unwrap_or_default().to_ascii_lowercase();
    let advice = match extension.to_str()? {
        "gz" | "zip" | "bz2" | "xz" | "zst" => "unpack it first",
        "img" | "vrt" | "nc" | "hgt" | "bil" | "adf" | "gpkg" | "jp2" => {
            "convert it: `gdal_translate FILE grid.tif`"
        }
        "xls" | "xlsx" | "ods" => "save the sheet as .csv",
        "npz" => "save one array with `numpy.save`, as .npy",
        "jpg" | "jpeg" | "bmp" | "gif" | "webp" => "save the picture as .png",
        "mc" | "mcl" | "lif" | "life" => "open the pattern in Golly, and save it as .rle",
        _ => {
            let starts = |start: &&(&str, &str)| {
                let head = excerpt.text.get(..start.0.len());
                excerpt.line == 1 && head.is_some_and(|head| head.eq_ignore_ascii_case(start.0))
            };
            let (_, extension) = STARTS.iter().find(starts)?;
            return Some(format!(
                "this looks like a grid file, which is known by its name: \
                 give it as a file that ends in .{extension}"
            ));
        }
    };
    Some(format!("this format is not read; {advice}"))
}
