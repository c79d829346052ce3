//! A result that the command line asks for.

use std::path::{Path, PathBuf, is_separator};

/// `[EXPR=]FILE`, as it was given.
#[derive(Clone)]
pub(super) struct Target {
    pub expression: Option<String>,
    pub path: PathBuf,
}

impl Target {
    pub fn parse(text: &str) -> std::result::Result<Target, &'static str> {
        let (expression, path) = match divider(text) {
            Some(at) if !is_in_a_path(text, at) => (text[..at].trim(), &text[at + 1..]),
            _ => ("", text),
        };
        if path.is_empty() {
            return Err("name a file after the `=`");
        }
        let expression = (!expression.is_empty()).then(|| expression.to_owned());
        Ok(Target { expression, path: path.into() })
    }

    /// What to check with the rule file, as its probes.
    pub fn expressions(targets: &[Target]) -> impl Iterator<Item = &str> {
        targets.iter().filter_map(|target| target.expression.as_deref())
    }
}

/// The characters of an expression that are in no char or text, and whether a quote is left open.
pub(super) fn unquoted(text: &str) -> (Vec<(usize, char)>, bool) {
    let (mut chars, mut quote, mut found) = (text.char_indices(), None, Vec::new());
    while let Some((at, c)) = chars.next() {
        match (c, quote) {
            ('\\', Some(_)) => _ = chars.next(),
            (_, Some(open)) if c == open => quote = None,
            (_, Some(_)) => {}
            ('\'' | '"', None) => quote = Some(c),
            _ => found.push((at, c)),
        }
    }
    (found, quote.is_some())
}

/// The first `=` that can be no part of an expression: not in a comparison, a char or a text.
fn divider(text: &str) -> Option<usize> {
    let (chars, is_open) = unquoted(text);
    let mut chars = chars.into_iter().peekable();
    while let Some((at, c)) = chars.next() {
        match c {
            '=' | '!' | '<' | '>' if chars.next_if_eq(&(at + 1, '=')).is_some() => {}
            '=' => return Some(at),
            _ => {}
        }
    }
    // A quote that is never closed is a slip in the expression, which the checker will name.
    text.rfind('=').filter(|_| is_open)
}

/// Whether the text starts as only a path can, or has this `=` in the name of a folder that exists.
fn is_in_a_path(text: &str, at: usize) -> bool {
    text.trim_start_matches('.').starts_with(is_separator)
        || text[at..].find(is_separator).is_some_and(|end| Path::new(&text[..at + end]).is_dir())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_lone_equals_sign_divides() {
        for (text, expression, path) in [
            ("a.csv", "", "a.csv"),
            ("h=a.csv", "h", "a.csv"),
            ("h >= 1 and h != 2=p=3.csv", "h >= 1 and h != 2", "p=3.csv"),
            ("c == '='=a.csv", "c == '='", "a.csv"),
            (r"c == '\''=a=b.csv", r"c == '\''", "a=b.csv"),
            ("h=it's=3.csv", "h", "it's=3.csv"),
            ("./p=3.csv", "", "./p=3.csv"),
            ("/runs/p=3/a.csv", "", "/runs/p=3/a.csv"),
            ("=p=3.csv", "", "p=3.csv"),
        ] {
            let target = Target::parse(text).unwrap();
            assert_eq!(target.expression.unwrap_or_default(), expression, "{text}");
            assert_eq!(target.path, Path::new(path), "{text}");
        }
    }
}
