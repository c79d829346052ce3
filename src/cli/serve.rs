//! `lsp`: the language server, on standard input and output.

use std::io::{self, IsTerminal};

use super::console::{self, CommandResult, Failure};

/// The protocol's exit code for an end without `shutdown`.
const ABANDONED: u8 = 1;

#[derive(clap::Args)]
pub(super) struct ServeArgs {
    /// Speak on standard input and output, which is the default; some editors pass this
    #[arg(long, hide = true)]
    stdio: bool,
    /// End when the editor's process does
    #[arg(long = "clientProcessId", value_name = "PID", hide = true)]
    editor: Option<i32>,
}

pub(super) fn serve(args: &ServeArgs) -> CommandResult {
    if io::stdin().is_terminal() {
        console::note("waiting for an editor's messages; an editor starts this command by itself");
    }
    args.editor.into_iter().for_each(end_with);
    match crate::lsp::serve(&mut io::stdin().lock(), &mut io::stdout().lock()) {
        Ok(true) => Ok(()),
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let help = "`gridrule lsp` speaks the Language Server Protocol on standard input";
            Err(console::usage(format!("a message cannot be read: {error}"), help).into())
        }
        _ => Err(Failure::Exit(ABANDONED)),
    }
}

#[cfg(unix)]
fn end_with(editor: i32) {
    use rustix::process::{Pid, test_kill_process};

    let Some(editor) = Pid::from_raw(editor.max(0)) else { return };
    let is_there = move || test_kill_process(editor) != Err(rustix::io::Errno::SRCH);
    // From inside a container, the editor cannot be seen at all.
    if is_there() {
        let _ = std::thread::Builder::new().spawn(move || {
            while is_there() {
                std::thread::sleep(std::time::Duration::from_millis(500));
            }
            std::process::exit(ABANDONED.into())
        });
    }
}

/// The end of the editor also closes standard input, which has to do here.
#[cfg(not(unix))]
fn end_with(_: i32) {}
