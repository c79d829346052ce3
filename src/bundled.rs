//! The rule files that are compiled into the command and the playground.

use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Result, quoted, usage};

macro_rules! bundle {
    ($($($folder:literal: $($name:literal)*),+ => $topic:literal;)*) => {
        &[$($($(Bundled {
            name: $name,
            topic: $topic,
            text: include_str!(concat!("../", $folder, "/", $name, ".rules")),
        },)*)+)*]
    };
}

pub(crate) struct Bundled {
    pub name: &'static str,
    #[cfg_attr(not(feature = "playground"), expect(dead_code))]
    pub topic: &'static str,
    pub text: &'static str,
}

/// In the order in which they are listed.
pub(crate) const FILES: &[Bundled] = bundle! {
    "rules": "iceberg" "zergling" "earthquake",
    "rules/examples":
        "maze" "tomatoes" "islands" "fire-escape" "cheese" "puyo" "knight" "hex-walls" "dungeon"
        "keys" "crucible" "minesweeper" "hill" "guard" "rocks" "octopus" "marbles"
        "baby-shark" "chicken-shops" "lights" "vents" => "Grid problems";
    "rules/examples": "life" "wireworld" "langton" "sand" => "Cellular automata";
    "rules/examples":
        "percolation" "forest-fire" "epidemic" "schelling" "wator" "heat" "wildfire-raster"
        => "Models";
};

impl Bundled {
    /// Its first comment.
    pub fn about(&self) -> &'static str {
        self.text.lines().find_map(|line| line.strip_prefix('#')).unwrap_or_default().trim()
    }
}

pub(crate) fn find(name: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.name == name).map(|file| file.text)
}

/// What to tell someone who asked for a name that is not there.
pub(crate) fn help_for(name: &str) -> String {
    match nearest(name, FILES.iter().map(|file| file.name)) {
        Some(near) => format!("did you mean the bundled file `{near}`?"),
        None => "check the name; `gridrule list` names the bundled files".into(),
    }
}

pub(crate) fn shown(name: &str) -> Result<&'static str> {
    find(name.strip_suffix(".rules").unwrap_or(name))
        .ok_or_else(|| usage(format!("no bundled file is called {}", quoted(name)), help_for(name)))
}

/// Each name, with its file's first comment.
pub(crate) fn listing() -> String {
    let width = FILES.iter().map(|file| file.name.len()).max().unwrap_or(0);
    FILES.iter().map(|file| format!("{:width$}  {}\n", file.name, file.about())).collect()
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::cli::files::rule_files;

    #[test]
    fn every_rule_file_is_bundled_once() {
        let found = rule_files(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")]).unwrap();
        let mut found: Vec<_> =
            found.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
        let mut bundled: Vec<_> = FILES.iter().map(|file| file.name).collect();
        found.sort_unstable();
        bundled.sort_unstable();
        assert_eq!(bundled, found);
    }
}
