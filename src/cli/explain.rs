//! `explain`: the section of the manual on one error or warning.

use super::console::usage;
use crate::diagnostic::{Result, codes, quoted};

const PAGES: [&str; 3] = [
    include_str!("../../docs/errors/rules.md"),
    include_str!("../../docs/errors/input.md"),
    include_str!("../../docs/errors/run.md"),
];

fn section(code: &str) -> Option<&'static str> {
    let sections = PAGES.iter().flat_map(|page| page.split("\n## ").skip(1));
    let mut sections = sections.filter_map(|section| section.split_once('\n'));
    sections.find(|(heading, _)| heading.trim_end() == code).map(|(_, body)| body.trim())
}

fn names() -> impl Iterator<Item = &'static str> {
    [codes::rules::ALL, codes::input::ALL, codes::run::ALL].into_iter().flatten().map(|c| c.name)
}

pub(super) fn explain(code: Option<&str>) -> Result<String> {
    let Some(code) = code else { return Ok(names().flat_map(|name| [name, "\n"]).collect()) };
    let body = section(code).ok_or_else(|| {
        let help = match crate::diagnostic::spelling::nearest(code, names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "a code stands in a message's brackets; `gridrule explain` lists them".into(),
        };
        usage(format!("no error or warning has the code {}", quoted(code)), help)
    })?;
    Ok(format!("{code}\n\n{}", for_a_terminal(body)))
}

/// Each fenced block becomes an indented one, under a caption that says what its fence said.
fn for_a_terminal(markdown: &str) -> String {
    let (mut text, mut is_in_block, mut wrong) = (String::new(), false, Vec::new());
    for line in markdown.lines() {
        match line.strip_prefix("```") {
            Some(_) if is_in_block => is_in_block = false,
            Some(fence) => {
                is_in_block = true;
                let what = fence.split(',').next().unwrap_or_default();
                let noun = if matches!(what, "rules" | "sh") { "rule file" } else { what };
                if fence.split(',').any(|word| word == "wrong") {
                    wrong.push(what);
                    text += &format!("  Wrong {noun}:\n");
                } else if wrong.contains(&what) {
                    text += &format!("  Mended {noun}:\n");
                } else if matches!(what, "rules" | "input" | "flags" | "command") {
                    text += &format!("  With the {noun}:\n");
                }
            }
            None if is_in_block && !line.is_empty() => text += &format!("    {line}\n"),
            None => text += &format!("{line}\n"),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_explained_once() {
        let mut headings: Vec<_> = (PAGES.iter().flat_map(|page| page.lines()))
            .filter_map(|line| line.strip_prefix("## "))
            .collect();
        let mut names: Vec<_> = names().collect();
        headings.sort_unstable();
        names.sort_unstable();
        assert_eq!(headings, names);
    }
}
