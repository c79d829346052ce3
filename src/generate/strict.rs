//! Holds the bytes of an input against a judge's layout of its values.

use crate::diagnostic::codes::input::LOOSE_LAYOUT;
use crate::diagnostic::{Diagnostic, Excerpt, Result, quoted};
use crate::input::blank_value;
use crate::program::{Action, Format, Piece, Program, Record, Template, Type};

pub(super) fn compare(program: &Program, given: &str, wanted: &str) -> Result<()> {
    let (has_floats, blank) = (reads_floats(program), ragged_blank(program));
    let plain = |line: &str| {
        let mut line = if has_floats { without_spare_decimals(line) } else { line.to_owned() };
        // A ragged row may end in blanks, or leave them out.
        if let Some(blank) = blank.as_ref().filter(|_| line.ends_with('\n')) {
            let mut row = &line[..line.len() - 1];
            while let Some(rest) = row.strip_suffix(blank) {
                row = rest.strip_suffix(' ').unwrap_or(rest);
            }
            line = format!("{row}\n");
        }
        line
    };
    let (mut given, mut wanted) = (given.split_inclusive('\n'), wanted.split_inclusive('\n'));
    for number in 1.. {
        match (given.next().unwrap_or_default(), wanted.next().unwrap_or_default()) {
            ("", "") => break,
            (given, wanted) if given == wanted || plain(given) == plain(wanted) => {}
            (given, wanted) => return Err(difference(number, given, wanted)),
        }
    }
    Ok(())
}

fn difference(number: usize, given: &str, wanted: &str) -> Box<Diagnostic> {
    let same = given.bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b).count();
    let at = given.floor_char_boundary(same);
    let (has, needs) = (given[at..].chars().next(), wanted[at..].chars().next());
    let cause = match (has, needs) {
        (Some('\u{feff}' | '\u{fffd}'), _) if at == 0 => "begins with a BOM, or is not UTF-8",
        (Some('\r'), _) => "has a CR",
        (None, _) if at > 0 => "has no line end",
        (Some('\n'), _) if at == 0 => "is a blank line to spare",
        (_, Some('\n')) if at == 0 => "needs a blank line before it",
        (Some('\n'), _) => "ends too soon",
        (Some('\t'), _) => "has a tab",
        (Some(' '), Some('\n')) if !given[at..].trim().is_empty() => "goes on too long",
        (Some(' '), _) => "has a space to spare",
        (Some(','), _) => "has a comma",
        (Some('+' | '-'), _) => "has a sign to spare",
        (Some('0'), _) => "has a zero to spare",
        (_, Some(' ')) => "lacks a space",
        _ => "is not laid out as a judge's",
    };
    let help = match wanted.trim_end_matches('\n') {
        "" if wanted.is_empty() => "end the input after its last value, with one LF".into(),
        "" => "put a blank line there, or change the file's first `example`".into(),
        line => format!("a judge would write {}, and then one LF", quoted(line)),
    };
    let mark = at..at + has.filter(|&c| c != '\n').map_or(0, char::len_utf8);
    Diagnostic::new(LOOSE_LAYOUT, format!("line {number} {cause}"))
        .excerpt(Excerpt::new(number, given.trim_end_matches('\n'), mark, "here"))
        .help(help)
}

/// Judges write floats with any number of decimals, so each number keeps only its whole part.
fn without_spare_decimals(line: &str) -> String {
    let mut parts = line.split('.');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_fraction = rest.len() < part.len() && plain.ends_with(|c: char| c.is_ascii_digit());
        plain.extend(if is_fraction { ["", rest] } else { [".", part] });
    }
    plain
}

fn reads_floats(program: &Program) -> bool {
    let has_hole = |text: &Template<_>| {
        text.0.iter().any(|piece| matches!(piece, Piece::Hole(Type::Float, _)))
    };
    program.reads.iter().any(|read| matches!(read.ty, Type::Float | Type::List(Type::Float)))
        || program.all_setup().any(|statement| match &statement.action {
            Action::ReadGrid { format, .. } => *format == Format::Floats,
            Action::Read(Record::Text(text))
            | Action::ReadTable { record: Record::Text(text), .. } => has_hole(text),
            Action::On(row) => row.iter().any(|on| has_hole(&on.text)),
            _ => false,
        })
}

fn ragged_blank(program: &Program) -> Option<String> {
    program.setup.iter().find_map(|statement| match statement.action {
        Action::ReadGrid { format, is_ragged: true, .. } => {
            Some(without_spare_decimals(&blank_value(program, format).to_string()))
        }
        _ => None,
    })
}
