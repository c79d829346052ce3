//! A diagnostic as one line of JSON, for editors and scripts.

use super::{Diagnostic, Sources, line_and_column};

/// Places are counted from 1, in characters. The end is the first character past the place.
pub(crate) fn to_json(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let span = diagnostic.labels.first().map(|label| label.span).unwrap_or_default();
    let (line, column) = line_and_column(sources.rules, span.start);
    let (end_line, end_column) = line_and_column(sources.rules, span.end);
    format!(
        "{{\"file\":{},\"severity\":\"{}\",\"code\":\"{}\",\"message\":{},\"help\":{},\
         \"line\":{line},\"column\":{column},\"end_line\":{end_line},\"end_column\":{end_column}}}",
        string(sources.rules_name),
        diagnostic.severity(),
        diagnostic.code.name,
        string(&diagnostic.message),
        diagnostic.help.as_deref().map_or("null".into(), string),
    )
}

fn string(text: &str) -> String {
    let mut json = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => json.extend(['\\', c]),
            '\n' => json.push_str("\\n"),
            _ if c.is_control() => json.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => json.push(c),
        }
    }
    json + "\""
}
