//! Runs the command in a folder of its own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_gridrule");

/// Runs a script. The tests may have been started under `nohup`, whose ignored signals are inherited.
#[cfg(unix)]
pub const SHELL: &[&str] = if cfg!(target_os = "linux") {
    &["env", "--default-signal", "sh", "-c"]
} else {
    &["sh", "-c"]
};

/// The command that a [`Folder`] runs. `GRIDRULE` may name another, such as a release build.
fn binary() -> String {
    std::env::var("GRIDRULE").unwrap_or(BINARY.into())
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// How a process ended.
#[derive(Debug)]
pub struct Ended {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Ended {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A run that fails early does not read it all.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ended {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// What it printed, given that it succeeded.
    #[track_caller]
    pub fn printed(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts the exit code, and that standard error holds each of these.
    #[track_caller]
    pub fn says(self, code: i32, words: &[&str]) -> Ended {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "{word:?} is not in:\n{}", self.stderr);
        }
        self
    }
}

/// A temporary folder to run commands in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    /// One that holds this as `mine.rules`.
    pub fn with_rules(rules: &str) -> Folder {
        let folder = Folder::new();
        folder.write("mine.rules", rules);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in it, hidden ones too, in order.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    /// Runs `gridrule` with these arguments, which white space divides.
    pub fn gridrule(&self, arguments: &str) -> Ended {
        self.gridrule_on(arguments, "")
    }

    pub fn gridrule_on(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Ended {
        Ended::of(self.command(&binary()).args(arguments.split_whitespace()), stdin.as_ref())
    }

    /// Runs a script in `sh`, with `gridrule` on the path.
    pub fn shell(&self, script: &str) -> Ended {
        let binary = binary();
        let folder = Path::new(&binary).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap_or_default());
        Ended::of(self.command("sh").args(["-ec", script]).env("PATH", path), b"")
    }
}

/// Runs a rule file's text on an input.
pub fn run(rules: &str, input: impl AsRef<[u8]>) -> Ended {
    Folder::with_rules(rules).gridrule_on("run mine.rules", input)
}

/// The fenced blocks of some Markdown: the words of each one's fence, and its text.
pub fn fenced_blocks(markdown: &str) -> Vec<(Vec<&str>, &str)> {
    let blocks = markdown.split("\n```").skip(1).step_by(2);
    let blocks = blocks.map(|block| block.split_once('\n').unwrap_or((block, "")));
    blocks.map(|(fence, text)| (fence.split(',').collect(), text)).collect()
}
