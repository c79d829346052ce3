//! RLE, as Golly writes it, and `.cells`.

use std::io::{self, Write};

use super::rows;
use crate::grid::Stretch;
use crate::input::GridFile;

const LINE_LENGTH: usize = 70;

pub(super) fn write_rle(grid: &GridFile, out: &mut impl Write) -> io::Result<()> {
    let stretches = || {
        let cells = rows(grid).enumerate().flat_map(|(row, indices)| {
            indices
                .enumerate()
                .map(move |(col, index)| [row, col, grid.values.code(index) as usize])
        });
        let dense = grid.stretches.is_none().then(|| Stretch::joining(cells));
        grid.stretches.iter().flatten().copied().chain(dense.into_iter().flatten())
    };
    let has_two_states = stretches().all(|stretch| stretch.kind < 2);
    if let Some([row, col]) = grid.header.position {
        writeln!(out, "#CXRLE Pos={col},{row}")?;
    }
    let rule = grid.header.rule.as_ref().map(|rule| format!(", rule = {rule}"));
    writeln!(out, "x = {}, y = {}{}", grid.size[2], grid.size[1], rule.unwrap_or_default())?;

    let mut line = String::new();
    let mut put = |count: usize, symbol: &str| {
        let item = if count == 1 { symbol.into() } else { format!("{count}{symbol}") };
        if line.len() + item.len() > LINE_LENGTH {
            writeln!(out, "{line}")?;
            line.clear();
        }
        line += &item;
        io::Result::Ok(())
    };
    let mut at = (0, 0);
    for Stretch { row, col, length, kind } in stretches() {
        if row > at.0 {
            put(row - at.0, "$")?;
            at.1 = 0;
        }
        if col > at.1 {
            put(col - at.1, &symbol(0, has_two_states))?;
        }
        put(length, &symbol(kind as u8, has_two_states))?;
        at = (row, col + length);
    }
    put(1, "!")?;
    writeln!(out, "{line}")
}

fn symbol(state: u8, has_two_states: bool) -> String {
    match state {
        _ if has_two_states => if state == 0 { "b" } else { "o" }.into(),
        0 => ".".into(),
        _ => {
            let (rank, letter) = ((state - 1) / 24, b'A' + (state - 1) % 24);
            (rank > 0).then_some(b'o' + rank).into_iter().chain([letter]).map(char::from).collect()
        }
    }
}

pub(super) fn write_cells(grid: &GridFile, out: &mut impl Write) -> io::Result<()> {
    let file = grid.name.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    writeln!(out, "!Name: {}", name.replace(char::is_control, " "))?;
    rows(grid).try_for_each(|row| {
        let cells = row.map(|index| if grid.values.code(index) == 0 { '.' } else { 'O' });
        writeln!(out, "{}", cells.collect::<String>())
    })
}
