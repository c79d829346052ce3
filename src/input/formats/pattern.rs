//! The pattern files of Life and its kin: RLE and `.cells`.

use super::{ReadOptions, TextFile, affordable};
use crate::diagnostic::{Result, counted, quoted};
use crate::grid::{Column, MAX_CELLS, Stretch};
use crate::input::{GridFile, Header, Meaning};

const RLE_HELP: &str = "RLE has `b` for a dead cell, `o` for a live one and `$` for a row's end, \
    each perhaps straight after a count";

/// A pattern is kept as stretches if its box has more cells than this for each byte of its file, and
/// fewer of them are alive.
const SPARSE_CELLS_A_BYTE: u128 = 64;

pub(super) fn read_rle(file: &TextFile, options: &ReadOptions) -> Result<GridFile> {
    let (mut header, mut size) = (Header::default(), [1; 3]);
    let (mut has_header, mut body) = (false, Vec::new());
    for line in file.text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(format) = other_format(line).filter(|_| body.is_empty() && !has_header) {
            let message = format!("this is a {format} file, not RLE");
            return Err(file.fault(line, &message, "open it in Golly, and save it as RLE"));
        } else if let Some(rest) = line.strip_prefix("#CXRLE") {
            if let Some((_, place)) = rest.split_once("Pos=") {
                let help = "write it as `#CXRLE Pos=-7,4`, within ±2^40";
                let damaged = || file.fault(line, "the position is damaged, or too far", help);
                header.position = Some(position(place).ok_or_else(damaged)?);
            }
        } else if let Some(rule) = line.strip_prefix("#r ") {
            header.rule.get_or_insert(rule.trim().into());
        } else if is_header(line) && body.is_empty() {
            let help = "write it as `x = 3, y = 2, rule = B3/S23`";
            let (claimed, rule, cells) =
                header_of(line).ok_or_else(|| file.fault(line, "the header is damaged", help))?;
            (size, header.rule, has_header) = (claimed, rule.or(header.rule), true);
            body.extend(Some(cells).filter(|cells| !cells.is_empty()));
            if cells.contains('!') {
                break;
            }
        } else if !line.starts_with('#') {
            body.push(line);
            if line.contains('!') {
                break;
            }
        }
    }
    if body.is_empty() && !has_header {
        return Err(file.fault(file.text.trim(), "there are only comments", RLE_HELP));
    }
    // The header's sizes need not be right, so a first pass finds how far the cells reach.
    let (mut reach, mut alive, mut count) = ([1; 3], 0, 0);
    let reached = stretches(file, &body, |stretch| {
        reach[1] = reach[1].max(stretch.row.saturating_add(1));
        reach[2] = reach[2].max(stretch.col.saturating_add(stretch.length));
        (alive, count) = (alive + stretch.length as u128, count + 1);
    })?;
    if let Some(rows) = reached.filter(|&rows| has_header && rows < size[1]) {
        let message =
            format!("the pattern ends after {rows} of {}, with no `!`", counted(size[1], "row"));
        let line = body.last().copied().unwrap_or(file.text.trim());
        return Err(file.fault(
            line,
            &message,
            "it may be cut short; if it is whole, end it with `!`",
        ));
    }
    if (1..3).any(|axis| size[axis] > reach[axis]) {
        affordable(file.name, size, 1, options)?;
    }
    let size = [0, 1, 2].map(|axis| size[axis].max(reach[axis]));
    let is_sparse = (alive..size[1] as u128 * size[2] as u128)
        .contains(&(SPARSE_CELLS_A_BYTE * file.text.len() as u128));
    if options.takes_stretches && is_sparse && size.iter().all(|&side| side as u64 <= MAX_CELLS) {
        affordable(file.name, [1, 1, count], size_of::<Stretch>(), options)?;
        let mut all = Vec::with_capacity(count);
        stretches(file, &body, |stretch| all.push(stretch))?;
        return Ok(GridFile { header, ..GridFile::of_stretches(file.name, size, all) });
    }
    let mut cells = vec![0; affordable(file.name, size, 1, options)?];
    stretches(file, &body, |Stretch { row, col, length, kind }| {
        cells[row * size[2] + col..][..length].fill(kind as u8);
    })?;
    Ok(GridFile { header, ..GridFile::new(file.name, size, Column::U8(cells), Meaning::States) })
}

fn other_format(line: &str) -> Option<&'static str> {
    let marks = [("#Life 1.0", "Life 1.05 or 1.06"), ("#MCell", "MCell"), ("[M2]", "macrocell")];
    let marks = marks.into_iter().chain([("!Name", "`.cells`")]);
    marks.into_iter().find(|(mark, _)| line.starts_with(mark)).map(|(_, format)| format)
}

/// `xA` is a state, so the `=` decides.
fn is_header(line: &str) -> bool {
    line.strip_prefix(['x', 'X']).is_some_and(|rest| rest.trim_start().starts_with('='))
}

/// The row and the column, from `X,Y`.
pub(super) fn position(text: &str) -> Option<[i64; 2]> {
    let (x, y) = text.split_once(',')?;
    let number = |text: &str| text.parse().ok().filter(|n: &i64| n.unsigned_abs() <= 1 << 40);
    Some([number(y.split_whitespace().next()?)?, number(x.trim())?])
}

/// The size, the rule, and the cells that follow them on the line. Other keys are passed over.
fn header_of(mut line: &str) -> Option<([usize; 3], Option<String>, &str)> {
    let (mut rows, mut cols, mut rule) = (None, None, None);
    let is_gap = |c: char| c == ',' || c.is_whitespace();
    while let Some((key, rest)) = line.split_once('=')
        && let key = key.trim_matches(is_gap).to_ascii_lowercase()
        && key.bytes().all(|byte| byte.is_ascii_alphabetic())
    {
        // A rule may hold commas.
        let (rest, is_rule) = (rest.trim_start(), key == "rule");
        let end = rest.find(|c: char| if is_rule { c.is_whitespace() } else { is_gap(c) });
        let value;
        (value, line) = rest.split_at(end.unwrap_or(rest.len()));
        let side = || {
            let is_number = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit());
            is_number.then(|| value.parse().unwrap_or(usize::MAX).max(1))
        };
        match &*key {
            "x" => cols = side(),
            "y" => rows = side(),
            "rule" => {
                rule = Some(value.trim_end_matches(',').to_owned()).filter(|rule| !rule.is_empty())
            }
            _ => {}
        }
    }
    let cells = line.trim_matches(is_gap);
    // Without a `$` or a `!` it is no cells, but the rest of a rule that has spaces in it.
    if let Some(rule) = rule.as_mut().filter(|_| !cells.contains(['$', '!'])) {
        rule.extend(cells.split_whitespace());
        return Some(([1, rows?, cols?], Some(rule.clone()), ""));
    }
    Some(([1, rows?, cols?], rule, cells))
}

/// Gives the number of rows that the text reaches into, unless it ends with `!`.
fn stretches(
    file: &TextFile,
    body: &[&str],
    mut found: impl FnMut(Stretch),
) -> Result<Option<usize>> {
    let (mut row, mut col) = (0usize, 0usize);
    // Mail and web pages break lines anywhere, so a count may end one.
    let mut count: Option<usize> = None;
    for &line in body {
        let mut chars = line.char_indices().peekable();
        while let Some((at, c)) = chars.next() {
            let fault = |message: &str| file.fault(&line[at..at + c.len_utf8()], message, RLE_HELP);
            let rank = |c: char, first: char| c as u32 - first as u32 + 1;
            let state = match c {
                '0' if count.is_none() => return Err(fault("a count starts with 0")),
                '0'..='9' => {
                    let tens = count.unwrap_or(0).saturating_mul(10);
                    count = Some(tens.saturating_add(rank(c, '0') as usize - 1));
                    continue;
                }
                '$' => {
                    (row, col) = (row.saturating_add(count.take().unwrap_or(1)), 0);
                    continue;
                }
                '!' => return Ok(None),
                'b' | '.' => 0,
                'o' | 'z' => 1,
                'A'..='X' => rank(c, 'A'),
                'p'..='y' => match chars.next_if(|(_, letter)| matches!(letter, 'A'..='X')) {
                    Some((_, letter)) => 24 * rank(c, 'p') + rank(letter, 'A'),
                    None => 1,
                },
                _ if !c.is_whitespace() => {
                    return Err(fault(&format!("{} is no cell", quoted(&c.to_string()))));
                }
                _ if count.is_some() => return Err(fault("a count stands apart from its cell")),
                _ => continue,
            };
            let state = u8::try_from(state).map_err(|_| fault("the last state is `yO`, 255"))?;
            let length = count.take().unwrap_or(1);
            if state != 0 {
                found(Stretch { row, col, length, kind: state.into() });
            }
            col = col.saturating_add(length);
        }
    }
    match body.last().filter(|_| count.is_some()) {
        Some(line) => Err(file.fault(line, "the file ends after a count", "it may be cut short")),
        None => Ok(Some(row.saturating_add(usize::from(col > 0)))),
    }
}

pub(super) fn read_cells(file: &TextFile, options: &ReadOptions) -> Result<GridFile> {
    let lines = file.text.trim_end().lines().map(str::trim_end).skip_while(|line| line.is_empty());
    let rows: Vec<&str> = lines.filter(|line| !line.trim_start().starts_with(['!', '#'])).collect();
    // Where no dot is used, an indent beyond the one that all rows share is dead cells.
    let has_dots = rows.iter().any(|row| row.contains('.'));
    let indents = rows.iter().filter_map(|row| row.find(|c: char| !c.is_whitespace()));
    let indent = indents.min().unwrap_or(0);
    let rows: Vec<&str> =
        rows.into_iter().map(|row| &row[row.floor_char_boundary(indent)..]).collect();
    let size = [1, rows.len().max(1), rows.iter().map(|row| row.len()).max().unwrap_or(0).max(1)];
    let mut cells = vec![0; affordable(file.name, size, 1, options)?];
    for (row, cells) in rows.iter().zip(cells.chunks_exact_mut(size[2])) {
        let indent = if has_dots { 0 } else { row.len() - row.trim_start_matches(' ').len() };
        if let Some(odd) = row[indent..].matches(|c| !matches!(c, '.' | 'O' | 'o' | '*')).next() {
            let help = "a .cells file has `.` for a dead cell and `O` for a live one; \
                        a comment starts with `!`";
            return Err(file.fault(odd, &format!("{} is no cell", quoted(odd)), help));
        }
        cells
            .iter_mut()
            .zip(row.bytes())
            .for_each(|(cell, byte)| *cell = u8::from(!matches!(byte, b'.' | b' ')));
    }
    // A line that starts with `#` may be a row of another picture format; it must not vanish.
    let is_picture = |line: &&str| {
        line.starts_with('#') && line.chars().all(|c| "#.O*".contains(c)) && *line != "#O"
    };
    if let Some(line) = file.text.lines().map(str::trim).find(is_picture) {
        let help = "write `O` for a live cell, or name the file `.txt` to have it read as text";
        return Err(file.fault(line, "`#` is no cell", help));
    }
    Ok(GridFile::new(file.name, size, Column::U8(cells), Meaning::States))
}
