//! `gen`: valid inputs, and their answers.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::model::{Model, ModelArgs, answer_path, write_case};
use crate::cli::console::{self, CommandResult};
use crate::cli::files;
use crate::cli::progress::Progress;
use crate::generate::Size;

const EXAMPLES: &str = "\
Examples:
  gridrule gen iceberg --seed 7
  gridrule gen mine.rules --size max | time ./mine
  gridrule gen mine.rules --count 30 --out data/";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct GenArgs {
    /// The same seed gives the same input
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    seed: u64,
    /// [default: by the seed, from tiny to the limits]
    #[arg(long, value_enum)]
    size: Option<Wanted>,
    /// Make so many, with the seeds from --seed on
    #[arg(long, value_name = "N", requires = "out", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// Write 1.in, 1.ans, 2.in ... into this folder, for `test --cases`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Wanted {
    /// Near the least sizes that the file allows
    Small,
    /// At the limits that it states
    Max,
}

impl GenArgs {
    fn size(&self) -> Option<Size> {
        self.size.map(|wanted| match wanted {
            Wanted::Small => Size::Small,
            Wanted::Max => Size::Max,
        })
    }
}

pub(in crate::cli) fn generate(args: &GenArgs) -> CommandResult {
    let model = args.model.load()?;
    let Some(folder) = &args.out else {
        let sample = model.generator().sample(args.seed, args.size());
        return console::print(sample.map_err(|error| model.fail(&error))?.text);
    };
    let is_new = !folder.exists();
    fs::create_dir_all(folder).map_err(|error| files::cannot_write(folder, &error))?;
    write_cases(args, &model, folder).inspect_err(|_| _ = is_new.then(|| fs::remove_dir(folder)))
}

fn write_cases(args: &GenArgs, model: &Model, folder: &Path) -> CommandResult {
    let (generator, mut claims) = (model.generator(), args.model.claims()?);
    let (count, done) = (u64::from(args.count.unwrap_or(1)), Arc::new(AtomicU64::new(0)));
    let shown = done.clone();
    let _progress = Progress::start(move || format!("{} of {count} inputs", shown.load(Relaxed)));
    let written = files::together(|| {
        (0..count).try_for_each(|index| {
            let (path, seed) =
                (folder.join(format!("{}.in", index + 1)), args.seed.wrapping_add(index));
            claims.result(&path, "--out", None)?;
            claims.result(&answer_path(&path), "--out", None)?;
            let input = generator.sample(seed, args.size())?.text;
            let answer = model.answer(&input).inspect_err(|_| {
                console::note(&format!(
                    "the rule file itself fails on the valid input of seed {seed}"
                ));
            })?;
            done.store(index + 1, Relaxed);
            write_case(&path, &input, &answer)
        })
    });
    written.map_err(|error| model.fail(&error))
}
