//! The rule files that are compiled into the command.

use super::console::usage;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Result, quoted};

macro_rules! bundle {
    ($($folder:literal: $($name:literal)*;)*) => {
        &[$($(($name, include_str!(concat!("../../", $folder, "/", $name, ".rules"))),)*)*]
    };
}

/// Names and texts, in the order in which they are listed.
const FILES: &[(&str, &str)] = bundle! {
    "rules": "iceberg" "zergling" "earthquake";
    "rules/examples":
        "maze" "tomatoes" "islands" "fire-escape" "cheese" "puyo" "knight" "hex-walls" "dungeon"
        "keys" "crucible" "minesweeper" "hill" "guard" "rocks" "octopus" "marbles"
        "baby-shark" "chicken-shops" "lights" "vents"
        "life" "wireworld" "langton" "sand"
        "percolation" "forest-fire" "epidemic" "schelling" "wator" "heat" "wildfire-raster";
};

pub(super) fn find(name: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.0 == name).map(|file| file.1)
}

/// What to tell someone who asked for a name that is not there.
pub(super) fn help_for(name: &str) -> String {
    match nearest(name, FILES.iter().map(|file| file.0)) {
        Some(near) => format!("did you mean the bundled file `{near}`?"),
        None => "check the name; `gridrule list` names the bundled files".into(),
    }
}

pub(super) fn shown(name: &str) -> Result<&'static str> {
    find(name.strip_suffix(".rules").unwrap_or(name))
        .ok_or_else(|| usage(format!("no bundled file is called {}", quoted(name)), help_for(name)))
}

/// Each name, with its file's first comment.
pub(super) fn listing() -> String {
    let width = FILES.iter().map(|file| file.0.len()).max().unwrap_or(0);
    let line = |(name, text): &(&str, &str)| {
        let about = text.lines().find_map(|line| line.strip_prefix('#')).unwrap_or_default();
        format!("{name:width$}  {}\n", about.trim())
    };
    FILES.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::cli::files::rule_files;

    #[test]
    fn every_rule_file_is_bundled_once() {
        let found = rule_files(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")]).unwrap();
        let mut found: Vec<_> =
            found.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
        let mut bundled: Vec<_> = FILES.iter().map(|file| file.0).collect();
        found.sort_unstable();
        bundled.sort_unstable();
        assert_eq!(bundled, found);
    }
}
