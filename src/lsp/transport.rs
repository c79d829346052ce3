//! Reads the protocol's frames. `lsp_server` would end the session at one body that is not JSON,
//! and would allocate whatever length a header claims.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

const LONGEST_HEADER: u64 = 4096;

/// A frame that holds no message.
pub(super) struct Malformed {
    response: Value,
    pub may_be_a_change: bool,
}

impl Malformed {
    fn new(body: &[u8], id: &Value, code: ErrorCode, why: &str) -> Malformed {
        let error = json!({ "code": code as i32, "message": why });
        Malformed {
            response: json!({ "jsonrpc": "2.0", "id": id, "error": error }),
            may_be_a_change: memchr::memmem::find(body, b"/didChange\"").is_some(),
        }
    }

    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let body = self.response.to_string();
        write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        output.flush()
    }
}

/// The next message, or `None` at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Result<Message, Malformed>>> {
    let Some(length) = content_length(input)? else { return Ok(None) };
    let mut body = Vec::new();
    if (input.take(length).read_to_end(&mut body)? as u64) < length {
        return Err(io::Error::other("the input ends inside it"));
    }
    Ok(Some(parse(&body)))
}

fn content_length(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(LONGEST_HEADER).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse().ok();
            }
            Some(_) => {}
            None if line.trim().is_empty() && length.is_some() => return Ok(length),
            None => return Err(io::Error::other("its header gives no `Content-Length`")),
        }
    }
}

fn parse(body: &[u8]) -> Result<Message, Malformed> {
    let json: Value = serde_json::from_slice(body).map_err(|error| {
        Malformed::new(body, &Value::Null, ErrorCode::ParseError, &error.to_string())
    })?;
    let is_response = json.get("result").or(json.get("error")).is_some();
    let id = Some(&json["id"]).filter(|id| id.is_number() || id.is_string());
    let id = id.cloned().unwrap_or_default();
    match serde_json::from_value(json) {
        Ok(message @ Message::Request(_)) => Ok(message),
        Ok(message @ Message::Notification(_)) if id.is_null() => Ok(message),
        Ok(message @ Message::Response(_)) if is_response => Ok(message),
        _ => {
            let why = "this is no request, response or notification";
            Err(Malformed::new(body, &id, ErrorCode::InvalidRequest, why))
        }
    }
}
