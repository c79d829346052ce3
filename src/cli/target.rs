//! A result that the command line asks for.

use std::path::PathBuf;

/// `[EXPR=]FILE`, as it was given.
#[derive(Clone)]
pub(super) struct Target {
    pub expression: Option<String>,
    pub path: PathBuf,
}

impl Target {
    /// An expression may hold `==`, so the last `=` divides.
    pub fn parse(text: &str) -> std::result::Result<Target, &'static str> {
        let (expression, path) = text.rsplit_once('=').unwrap_or(("", text));
        let expression = Some(expression.trim().to_owned()).filter(|text| !text.is_empty());
        if path.is_empty() {
            return Err("name a file after the `=`");
        }
        Ok(Target { expression, path: path.into() })
    }

    /// What to check with the rule file, as its probes.
    pub fn expressions(targets: &[Target]) -> impl Iterator<Item = &str> {
        targets.iter().filter_map(|target| target.expression.as_deref())
    }
}
