//! `--encoding`: the one place where bytes become text.

use std::io::Read;

use crate::diagnostic::Result;
use crate::input::{Input, decode, with_plain_lines};

#[derive(Clone, Copy, clap::Args)]
pub(super) struct EncodingArgs {}

impl EncodingArgs {
    /// A stream of bytes as the text input of a run.
    pub fn input<'a>(self, bytes: impl Read + 'a) -> Input<'a> {
        Input::text(bytes)
    }

    /// A whole file as text whose lines end in LF. `name` is for messages.
    pub fn text(self, name: &str, bytes: Vec<u8>) -> Result<String> {
        Ok(with_plain_lines(decode(name, bytes)?.0))
    }
}
