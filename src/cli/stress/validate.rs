//! `validate`: whether inputs keep to what the rule file reads and assumes.

use std::io;
use std::path::{Path, PathBuf};

use super::model::{Model, ModelArgs};
use crate::cli::console::{self, CommandResult, usage};
use crate::cli::files;
use crate::cli::process::signals::Awaited;
use crate::cli::test::inputs_in;
use crate::diagnostic::{Result, line_and_column, printable};
use crate::generate::{Bounds, Generator};

const EXAMPLES: &str = "\
Examples:
  gridrule validate mine.rules input.txt
  gridrule validate mine.rules data/ --strict
  python3 gen.py | gridrule validate mine.rules -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct ValidateArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// Inputs, or folders with .in files in and below them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also want a judge's layout: single spaces, LF, no signs or zeros to spare, a final line end
    #[arg(long)]
    strict: bool,
}

pub(in crate::cli) fn validate(args: &ValidateArgs) -> CommandResult {
    let is_standard = |path: &Path| path == Path::new("-");
    if args.paths.iter().filter(|path| is_standard(path)).count() > 1 {
        return Err(usage("standard input can be read only once", "give `-` once").into());
    }
    let (model, mut inputs, mut has_folder) = (args.model.load()?, Vec::new(), false);
    for path in &args.paths {
        let is_folder = !is_standard(path) && path.is_dir();
        inputs.extend(if is_folder { inputs_in(path)? } else { vec![path.clone()] });
        has_folder |= is_folder;
    }
    let (generator, mut bounds) = (model.generator(), Bounds::default());
    let (mut invalid, mut outcome) = (0, Ok(()));
    for path in &inputs {
        let (name, bytes) = match is_standard(path) {
            true => (
                "input".into(),
                files::read_all(Awaited(io::stdin()), path, model.options.max_bytes())?,
            ),
            false => (
                path.to_string_lossy(),
                files::read_all(files::open(path)?, path, model.options.max_bytes())?,
            ),
        };
        if let Err(mut error) =
            check(args, &generator, &name, bytes, has_folder.then_some(&mut bounds))
        {
            if error.excerpt.is_none() && !is_standard(path) && !error.message.contains(&*name) {
                error.message = format!("{name}: {}", error.message);
            }
            invalid += 1;
            outcome = outcome.and(Err(model.file.fail(&error, &name)));
        }
    }
    console::print(format!("{} valid, {invalid} not\n", inputs.len() - invalid))?;
    list_unreached(&model, &generator, &bounds)?;
    outcome
}

fn check(
    args: &ValidateArgs,
    generator: &Generator,
    name: &str,
    bytes: Vec<u8>,
    bounds: Option<&mut Bounds>,
) -> Result<()> {
    let saved = args.strict.then(|| bytes.clone());
    let text = args.model.text.text(name, bytes)?;
    generator.validate(&text)?;
    if saved.is_none() && bounds.is_none() {
        return Ok(());
    }
    let sample = generator.read(text, bounds)?;
    saved.map_or(Ok(()), |saved| {
        generator.must_be_strict(&sample, &args.model.text.decode_as_saved(&saved))
    })
}

fn list_unreached(model: &Model, generator: &Generator, bounds: &Bounds) -> CommandResult {
    generator.unreached(bounds).into_iter().try_for_each(|(span, equation)| {
        let (line, _) = line_and_column(&model.file.text, span.start);
        console::print(printable(&format!("{}:{line}: no input has {equation}\n", model.file.name)))
    })
}
