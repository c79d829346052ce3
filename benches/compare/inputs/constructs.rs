//! Inputs for searches, choices, `for` and turns.

use std::collections::HashSet;

use super::grid::{Grid, Noise};

/// Puts each symbol on a cell of its own that held `onto`.
fn scatter(grid: &mut Grid<char>, noise: &mut Noise, symbols: &str, onto: char) {
    for symbol in symbols.chars() {
        let places = grid.places_of(onto);
        let (row, col) = places[noise.below(places.len())];
        grid.set(row, col, symbol);
    }
}

pub fn crucible() -> String {
    let mut noise = Noise::new("crucible");
    Grid::from_fn(350, 350, |_, _| 1 + noise.below(9)).packed()
}

/// One key of each letter; the exit lies behind all six doors.
pub fn keys() -> String {
    let mut shares = vec![('.', 74), ('#', 20)];
    shares.extend("ABCDEF".chars().map(|door| (door, 1)));
    let mut grid = Grid::random("keys", 300, 300, &shares);
    grid.fill(298..299, 293..300, '#');
    "ABCDEF1".chars().zip(293..).for_each(|(symbol, col)| grid.set(299, col, symbol));
    scatter(&mut grid, &mut Noise::new("key places"), "0abcdef", '.');
    format!("300 300\n{}", grid.packed())
}

/// 38% wall, of which 10 may be broken.
pub fn break_walls() -> String {
    let mut grid = Grid::random("break-walls", 700, 700, &[('0', 62), ('1', 38)]);
    grid.set(0, 0, '0');
    grid.set(699, 699, '0');
    format!("700 700 10\n{}", grid.packed())
}

/// About 2,900 searches.
pub fn treasure() -> String {
    format!("64 64\n{}", Grid::random("treasure", 64, 64, &[('L', 72), ('W', 28)]).packed())
}

/// About 200,000 triples.
pub fn laboratory() -> String {
    let mut grid = Grid::random("laboratory", 12, 12, &[('0', 3), ('1', 1)]);
    scatter(&mut grid, &mut Noise::new("viruses"), "222", '0');
    format!("12 12\n{}", grid.spaced())
}

/// The guard's place at each step until she leaves, or none if she never does.
fn way_out(grid: &Grid<char>, mut place: (usize, usize)) -> Vec<(usize, usize)> {
    let (mut heading, mut way, mut seen) = ((-1, 0), Vec::new(), HashSet::new());
    while seen.insert((place, heading)) {
        way.push(place);
        match grid.step(place, heading) {
            None => return way,
            Some((_, '#')) => heading = (heading.1, -heading.0),
            Some((ahead, _)) => place = ahead,
        }
    }
    Vec::new()
}

/// 4% obstacles, and more wherever they lengthen the guard's way out, to about 3,000 steps.
pub fn guard_loops() -> String {
    let (mut grid, mut noise) =
        (Grid::random("guard", 130, 130, &[('.', 96), ('#', 4)]), Noise::new("obstacles"));
    let starts = grid.places_of('.').into_iter().step_by(80);
    let start =
        starts.max_by_key(|&start| way_out(&grid, start).len()).expect("most cells are free");
    let mut way = way_out(&grid, start);
    for _ in 0..3000 {
        let (row, col) = way[noise.below(way.len())];
        if (row, col) != start && way.len() < 3000 {
            grid.set(row, col, '#');
            match way_out(&grid, start) {
                longer if longer.len() > way.len() => way = longer,
                _ => grid.set(row, col, '.'),
            }
        }
    }
    grid.set(start.0, start.1, '^');
    grid.packed()
}

fn tilt_once(grid: &mut Grid<char>, way: (isize, isize)) {
    let mut balls = grid.places_of('o');
    if way.0 + way.1 > 0 {
        balls.reverse();
    }
    for mut ball in balls {
        grid.set(ball.0, ball.1, '.');
        while let Some((ahead, '.')) = grid.step(ball, way) {
            ball = ahead;
        }
        grid.set(ball.0, ball.1, 'o');
    }
}

/// 20 boards with seven balls; 100 random tilts give each its wanted picture.
pub fn tilt() -> String {
    let (mut noise, mut text) = (Noise::new("tilt"), "20\n".to_owned());
    for board in 0..20 {
        let mut grid = Grid::random(&format!("board {board}"), 16, 16, &[('.', 4), ('#', 1)]);
        grid.fill_ring(0, '#');
        scatter(&mut grid, &mut noise, "ooooooo", '.');
        text += &format!("16 16\n{}", grid.packed());
        for turn in 0..100 {
            let sign = 2 * noise.below(2) as isize - 1;
            tilt_once(&mut grid, if turn % 2 == 0 { (sign, 0) } else { (0, sign) });
        }
        text += &grid.packed();
    }
    text
}

pub fn wator() -> String {
    let grid = Grid::random("wator", 200, 200, &[('.', 65), ('f', 30), ('S', 5)]);
    format!("200 200 300\n{}", grid.packed())
}
