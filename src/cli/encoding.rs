//! `--encoding`: the one place where bytes become text.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::diagnostic::Result;
use crate::input::{Input, UNDECODED, not_text_at, with_plain_lines};

#[derive(Clone, Copy, Default, clap::Args)]
pub(super) struct EncodingArgs {
    /// The encoding of every text file that has no BOM, such as euc-kr or latin1 [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = labelled)]
    pub encoding: Option<&'static Encoding>,
}

fn labelled(label: &str) -> std::result::Result<&'static Encoding, &'static str> {
    // The Encoding Standard knows the Korean code page only by its other names.
    let label = if label.eq_ignore_ascii_case("cp949") { "euc-kr" } else { label };
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("give a label of the Encoding Standard, such as euc-kr, latin1, shift_jis or gbk")
}

impl EncodingArgs {
    /// A stream of bytes as the text input of a run.
    pub fn input<'a>(self, bytes: impl Read + 'a) -> Input<'a> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        // The reader of lines checks UTF-8 itself, so that is passed on as it is.
        decoder.encoding(self.encoding).utf8_passthru(self.encoding.is_none());
        Input::text(decoder.bom_override(true).strip_bom(true).build(bytes))
    }

    /// The text, with [`UNDECODED`] for what is none.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.encoding.unwrap_or(UTF_8).decode(bytes).0
    }

    /// As [`EncodingArgs::decode`], where a BOM is text like any other.
    pub fn decode_as_saved(self, bytes: &[u8]) -> Cow<'_, str> {
        self.encoding.unwrap_or(UTF_8).decode_without_bom_handling(bytes).0
    }

    /// As [`EncodingArgs::decode`], with lines that end in LF.
    pub fn lossy_text(self, bytes: Vec<u8>) -> String {
        with_plain_lines(self.decode(&bytes).into_owned())
    }

    /// A whole file as text whose lines end in LF. `name` is for messages.
    pub fn text(self, name: &str, bytes: Vec<u8>) -> Result<String> {
        let text = self.lossy_text(bytes);
        match text.find(UNDECODED) {
            Some(at) => Err(not_text_at(name, &text, at)),
            None => Ok(text),
        }
    }
}
