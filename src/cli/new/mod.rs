//! `new`: a rule file for a rule string.

mod rulestring;

use std::fmt::Write;

use super::rule_file::RuleFile;
use crate::diagnostic::codes::input::OTHER_RULE;
use crate::diagnostic::{Diagnostic, Result, Span, quoted};
use crate::input::GridFile;
use crate::program::Program;
use rulestring::{Automaton, Counts};

/// The comment with which a rule file says which rule string it stands for.
const MARK: &str = "# rulestring:";

pub(super) fn declared_rule(file: &RuleFile) -> Option<&str> {
    file.text.lines().find_map(|line| line.strip_prefix(MARK)?.split_whitespace().next())
}

/// Refuses a pattern that was made for another rule than the file's. One that names no bounds may
/// be set in any.
pub(super) fn must_share_rule(
    file: &RuleFile,
    program: &Program,
    pattern: &GridFile,
) -> Result<()> {
    let is_allowed = program.allows(OTHER_RULE, Span::default());
    let rules = declared_rule(file).zip(pattern.header.rule.as_deref());
    let Some((ours, theirs)) = rules.filter(|(a, b)| !is_allowed && !a.eq_ignore_ascii_case(b))
    else {
        return Ok(());
    };
    let advice = match (Automaton::parse(theirs), Automaton::parse(ours)) {
        (Ok(rule), Ok(ours))
            if (Automaton { bounds: rule.bounds.or(ours.bounds), ..rule.clone() }) == ours =>
        {
            return Ok(());
        }
        (Ok(_), _) => format!("`gridrule new '{theirs}'` prints a rule file for it"),
        (Err(error), _) => format!("`gridrule new` cannot make a file for it: {}", error.message),
    };
    let (theirs, ours) = (quoted(theirs), quoted(ours));
    let message = format!("{} is for the rule {theirs}, but {} is {ours}", pattern.name, file.name);
    let help =
        format!("{advice}; to run it under {ours}, add `# allow: other-rule` to the rule file");
    Err(Diagnostic::new(OTHER_RULE, message).help(help))
}

pub(super) fn rule_file(rulestring: &str) -> Result<String> {
    let Automaton { birth, survival, states, range, bounds } = Automaton::parse(rulestring)?;
    let name: String = rulestring.split_whitespace().collect();
    let (place, size, edges) = match bounds {
        None => ("an endless plane".into(), String::new(), "edges grow dead\n"),
        Some(bounds) => {
            let (shape, edges) =
                if bounds.wraps { ("torus", "edges wrap\n") } else { ("plane", "") };
            let [rows, cols] = bounds.size;
            (
                format!("a {shape} of {cols} columns and {rows} rows"),
                format!("[{rows}, {cols}]"),
                edges,
            )
        }
    };
    let mut text = format!(
        "# The cellular automaton {name}, on {place}.\n{MARK} {name}\nparam generations = 100\n\n\
         read grid{size} of chars\n{edges}\n\
         cell dead = '.' color \"#000000\"\ncell alive = '#' color \"#ffffff\"\n"
    );
    let kind = |state: u32| if state < states { format!("dying{state}") } else { "dead".into() };
    for state in 2..states {
        // The letters are those of RLE.
        let letter = char::from_u32(u32::from('@') + state).filter(|&letter| letter <= 'X');
        let pattern = letter.map(|letter| format!(" = '{letter}'")).unwrap_or_default();
        let _ = writeln!(text, "cell {}{pattern}", kind(state));
    }
    text.push('\n');
    if !(birth.is_empty() && survival.is_empty()) {
        let _ = writeln!(text, "let neighbours = count(alive in {range})");
    }
    if !birth.is_empty() {
        let _ = writeln!(text, "rule birth: dead -> alive when {}", test(&birth, "==", "is"));
    }
    let _ = write!(text, "rule death: alive -> {}", kind(2));
    if !survival.is_empty() {
        let _ = write!(text, " when {}", test(&survival, "!=", "is not"));
    }
    for state in 2..states {
        let _ = write!(text, "\nrule {} -> {}", kind(state), kind(state + 1));
    }
    let population = if states == 2 { "alive" } else { "not dead" };
    Ok(format!("{text}\n\nstop after generations\nprint count({population})\n"))
}

fn test(counts: &Counts, with_one: &str, with_many: &str) -> String {
    let spans: Vec<String> = (counts.iter())
        .map(|&(low, high)| if low == high { low.to_string() } else { format!("{low}..{high}") })
        .collect();
    let is_one = matches!(counts[..], [(low, high)] if low == high);
    format!("neighbours {} {}", if is_one { with_one } else { with_many }, spans.join(" | "))
}
