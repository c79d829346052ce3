//! Finds a judge's cases in and below a folder, and refuses one that would be passed over.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::cli::console::usage;
use crate::cli::files;
use crate::diagnostic::Result;

const HELP: &str = "each case is a NAME.in with a NAME.ans or a NAME.out beside it";
/// What tells an input's path from its answer's at other judges, as in `input/input7.txt`.
const OTHER_NAMES: [(&str, &str); 6] = [
    ("input", "output"),
    ("input", "answer"),
    ("input", "expected"),
    ("inp", "out"),
    ("in", "out"),
    ("in", "ans"),
];

pub(super) struct Case {
    pub input: PathBuf,
    pub answer: PathBuf,
}

/// The files of one name, by their extensions in lower case.
type Namesakes<'a> = BTreeMap<String, &'a PathBuf>;

pub(super) fn cases_in(folder: &Path) -> Result<Vec<Case>> {
    let mut paths = Vec::new();
    gather(folder, &mut BTreeSet::new(), &mut paths)?;
    let mut by_name: BTreeMap<PathBuf, Namesakes> = BTreeMap::new();
    for path in &paths {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let namesakes = by_name.entry(path.with_extension("")).or_default();
        if let Some(twin) = namesakes.insert(extension.clone(), path)
            && matches!(&*extension, "in" | "ans" | "out")
        {
            let (one, other) = (twin.display(), path.display());
            return Err(usage(format!("{one} and {other} belong to one case"), "rename one"));
        }
    }
    let (mut cases, mut others) = (Vec::new(), Vec::new());
    for namesakes in by_name.values() {
        // Beside the judge's .ans, an .out is most often what some program printed.
        let answer = namesakes.get("ans").or(namesakes.get("out"));
        let stray = match (namesakes.get("in"), answer) {
            (Some(&input), Some(&answer)) => {
                cases.push(Case { input: input.clone(), answer: answer.clone() });
                continue;
            }
            (Some(input), None) => format!("{} has no answer", input.display()),
            // That is the name which a compiler gives to a program.
            (None, Some(answer)) if !answer.ends_with("a.out") => {
                format!("{} has no input", answer.display())
            }
            (None, _) => {
                others.extend(namesakes.values().copied());
                continue;
            }
        };
        return Err(usage(stray, HELP));
    }
    if let Some(Case { input, answer }) = named_otherwise(folder, &others) {
        let (input, answer) = (input.display(), answer.display());
        return Err(usage(format!("{input} and {answer} look like a case, named otherwise"), HELP));
    }
    if cases.is_empty() {
        return Err(usage(format!("there is no case in {}", folder.display()), HELP));
    }
    cases.sort_by_cached_key(|case| order(&case.input));
    Ok(cases)
}

/// The `.in` files in and below a folder.
pub(in crate::cli) fn inputs_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    gather(folder, &mut BTreeSet::new(), &mut paths)?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("in")));
    if paths.is_empty() {
        let message = format!("there is no input in {}", folder.display());
        return Err(usage(message, "an input's name ends in .in; name other files one by one"));
    }
    paths.sort_by_cached_key(|path| order(path));
    Ok(paths)
}

/// So that case 10 follows case 9.
fn order(input: &Path) -> (Option<PathBuf>, usize) {
    (input.parent().map(Path::to_owned), input.as_os_str().len())
}

/// Follows links, and enters each folder once.
fn gather(folder: &Path, seen: &mut BTreeSet<PathBuf>, found: &mut Vec<PathBuf>) -> Result<()> {
    if !seen.insert(folder.canonicalize().map_err(|error| files::cannot_read(folder, &error))?) {
        return Ok(());
    }
    for path in files::entries(folder)? {
        // Archives made on macOS hold a `._NAME` with the attributes of each file.
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        if name.starts_with(b"._") || name == b".git" {
            continue;
        }
        if path.is_dir() {
            gather(&path, seen, found)?;
        } else {
            found.push(path);
        }
    }
    Ok(())
}

fn named_otherwise(folder: &Path, paths: &[&PathBuf]) -> Option<Case> {
    let name =
        |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_string_lossy().to_lowercase();
    let by_name: BTreeMap<String, &PathBuf> =
        paths.iter().map(|&path| (name(path), path)).collect();
    by_name.iter().find_map(|(name, &input)| {
        let swapped = OTHER_NAMES.iter().flat_map(|&(from, to)| {
            let last = name.rsplit_once(from).map(|(head, tail)| format!("{head}{to}{tail}"));
            last.into_iter().chain([name.replace(from, to)])
        });
        let mut answers = swapped.chain([format!("{name}.a")]).filter(|other| other != name);
        let answer = answers.find_map(|answer| by_name.get(&answer).copied())?;
        Some(Case { input: input.clone(), answer: answer.clone() })
    })
}
