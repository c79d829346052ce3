//! `fmt`: rule files in the one style.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::TextDiff;

use super::console::{self, CommandResult, Failure, usage};
use super::encoding::EncodingArgs;
use super::files;
use super::rule_file::RuleFile;
use crate::diagnostic::{Class, printable};
use crate::syntax::MAX_FILE_BYTES;
use crate::syntax::format::{format, with_line_ends_of};

const EXAMPLES: &str = "\
Examples:
  gridrule fmt mine.rules
  gridrule fmt --check rules/
  gridrule fmt --encoding euc-kr old.rules
  gridrule fmt - < mine.rules";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct FmtArgs {
    /// Rule files, or folders of them; `-` formats standard input to standard output
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing: show what would change, and exit with 1 if anything would
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    text: EncodingArgs,
}

pub(super) fn fmt(args: &FmtArgs) -> CommandResult {
    let paths = files::rule_files(&args.paths)?;
    let codes = paths.iter().map(|path| one(path, args).err().map_or(0, Failure::report));
    match codes.max() {
        None | Some(0) => Ok(()),
        Some(worst) => Err(Failure::Exit(worst)),
    }
}

fn one(path: &Path, args: &FmtArgs) -> CommandResult {
    let (name, is_piped) = (path.display().to_string(), path == Path::new("-"));
    let bytes = match is_piped {
        true => files::read_up_to(io::stdin(), MAX_FILE_BYTES as u64),
        false => files::read_up_to(files::open(path)?, MAX_FILE_BYTES as u64),
    };
    let bytes = bytes.map_err(|error| files::cannot_read(path, &error))?;
    let mut file = RuleFile::of_bytes(name, bytes.clone(), &[], args.text)?;
    file.diagnostics.retain(|diagnostic| !diagnostic.is_warning() && !diagnostic.is_lint());
    if !file.diagnostics.is_empty() {
        file.show_diagnostics();
        return Err(file.failure());
    }
    // Even in a comment, bytes that did not decode would be lost.
    if let Err(mut error) = args.text.text(&file.name, bytes.clone()) {
        error.code.class = Class::Rules;
        return Err(file.fail(&error, "input"));
    }
    let original = args.text.decode(&bytes);
    let is_recoded = Encoding::for_bom(&bytes).is_none() && original.as_bytes() != bytes;
    if is_recoded && !bytes.is_ascii() && str::from_utf8(&bytes).is_ok() {
        let message = format!("{} is already UTF-8, which `--encoding` would garble", file.name);
        return Err(usage(message, "format it without `--encoding`").into());
    }
    let formatted = format(&file.text);
    if formatted == file.text && !is_recoded {
        return if is_piped && !args.check { console::print(bytes) } else { Ok(()) };
    }
    if args.check {
        if is_recoded {
            console::note(&format!("{} would be rewritten as UTF-8", printable(&file.name)));
        }
        // The shortest diff takes quadratic time, so a long file gets a coarser one.
        let patience = std::time::Duration::from_millis(200);
        let diff = TextDiff::configure().timeout(patience).diff_lines(&file.text, &formatted);
        let diff =
            diff.unified_diff().context_radius(1).header(&file.name, "formatted").to_string();
        // A closed pipe must not hide the difference.
        let _ = console::print(diff.lines().map(|line| printable(line) + "\n").collect::<String>());
        return Err(Failure::DIFFERENCE);
    }
    let saved = saved_like(&bytes, with_line_ends_of(&original, formatted));
    match is_piped {
        true => console::print(saved),
        false => Ok(files::write(path, |file| file.write_all(&saved))?),
    }
}

/// The text as UTF-8, unless the original has a byte order mark, which is kept with its encoding.
fn saved_like(original: &[u8], text: String) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let body = match encoding {
        _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    [&original[..mark], &body].concat()
}
