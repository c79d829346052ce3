//! Inputs and C++ programs, made once and kept under `target/`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, io};

use crate::Result;

/// Without the last flag, fused multiply-adds would change the answers of float problems.
const COMPILER_FLAGS: [&str; 4] = ["-std=c++17", "-O3", "-march=native", "-ffp-contract=off"];

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compare");
        fs::create_dir_all(&folder)
            .map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
        Ok(Self { folder })
    }

    /// A path for passing use, which no other running comparison shares.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.{}.tmp", process::id()))
    }

    /// The file `name`, whose contents are made anew only when `key` has changed.
    pub fn file(
        &self,
        name: &str,
        key: impl Hash,
        contents: impl FnOnce() -> Result<String>,
    ) -> Result<PathBuf> {
        self.entry(name, key, |path| Ok(fs::write(path, contents()?)?))
    }

    /// The program built from these C++ sources and headers.
    pub fn compiled(&self, name: &str, sources: &[PathBuf]) -> Result<PathBuf> {
        let compiler = env::var("CXX").unwrap_or_else(|_| "g++".to_owned());
        let version = Command::new(&compiler).arg("--version").output().map_err(|error| {
            format!("cannot run {compiler}: {error}; install it, or name a C++ compiler in CXX")
        })?;
        let texts = sources.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?;
        self.entry(name, (version.stdout, COMPILER_FLAGS, texts), |program| {
            eprintln!("compiling the {name} with {compiler} {}", COMPILER_FLAGS.join(" "));
            let units = sources.iter().filter(|path| path.extension() == Some("cpp".as_ref()));
            let mut command = Command::new(&compiler);
            command.args(COMPILER_FLAGS).args(units).arg("-o").arg(program);
            if !command.status()?.success() {
                return Err(format!("{compiler} could not compile the {name}").into());
            }
            Ok(())
        })
    }

    /// The file `name`, which `make` writes anew only when `key` has changed.
    pub fn entry(
        &self,
        name: &str,
        key: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let digest = hasher.finish().to_string();
        let (path, stamp) = (self.folder.join(name), self.folder.join(format!("{name}.key")));
        if !path.exists() || !fs::read_to_string(&stamp).is_ok_and(|kept| kept == digest) {
            // Renamed only when complete, so that an interrupted file is never reused.
            let partial = self.scratch(name);
            make(&partial)?;
            fs::rename(partial, &path)?;
            fs::write(stamp, digest)?;
        }
        Ok(path)
    }
}
