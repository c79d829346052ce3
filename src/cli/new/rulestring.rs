//! The rule strings of Life-like, Generations and Larger than Life automata, as Golly spells them.

use crate::diagnostic::codes::input::BAD_RULESTRING;
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::grid::MAX_CELLS;

const FORMS: &str = "write it as `B3/S23`, as Generations `345/2/4`, or as Larger than Life \
    `R5,C2,S33-57,B34-45`, perhaps with `:T40,30` or `:P40,30` after it";

/// Numbers of neighbours: spans with both ends included, rising, and apart from each other.
pub(super) type Counts = Vec<(u32, u32)>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Automaton {
    /// The cell itself is never counted.
    pub birth: Counts,
    pub survival: Counts,
    pub states: u32,
    /// The neighbours, as a rule file writes them.
    pub range: String,
    pub bounds: Option<Bounds>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bounds {
    pub wraps: bool,
    /// Rows and columns.
    pub size: [u32; 2],
}

/// Why a string is refused.
enum Refusal {
    Wrong(String),
    Unsupported(&'static str),
}

use Refusal::{Unsupported, Wrong};

type Parsed<T> = std::result::Result<T, Refusal>;

impl Automaton {
    pub fn parse(given: &str) -> Result<Automaton> {
        let text = given.split_whitespace().collect::<String>().to_ascii_uppercase();
        automaton(&text).map_err(|refusal| {
            let given = quoted(given);
            let message = match refusal {
                Wrong(why) => format!("{given} is not a rule string: {why}"),
                Unsupported(what) => format!("{given} has {what}, which is not supported"),
            };
            Diagnostic::new(BAD_RULESTRING, message).help(FORMS)
        })
    }
}

fn automaton(text: &str) -> Parsed<Automaton> {
    let (rule, suffix) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
    let bounds = suffix.map(bounds).transpose()?;
    let is_numbered = |letter| rule.strip_prefix(letter).is_some_and(starts_with_digit);
    let automaton = match rule {
        "" => return Err(Wrong("it is empty".into())),
        "LIFE" => life_like("B3/S23", bounds)?,
        _ if rule.starts_with("MAP") => return Err(Unsupported("a MAP table")),
        _ if is_numbered('W') => return Err(Unsupported("a Wolfram number")),
        _ if rule.contains(',') && (is_numbered('R') || starts_with_digit(rule)) => {
            return larger_than_life(rule, bounds);
        }
        _ => life_like(rule, bounds)?,
    };
    if automaton.birth.first().is_some_and(|span| span.0 == 0) {
        return Err(Unsupported("B0, a birth with no neighbours"));
    }
    Ok(automaton)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn number(text: &str) -> Parsed<u32> {
    let number = text.parse().ok().filter(|_| starts_with_digit(text));
    number.ok_or_else(|| Wrong(format!("a number is needed in place of {}", quoted(text))))
}

fn bounds(suffix: &str) -> Parsed<Bounds> {
    let (wraps, sizes) = match suffix.split_at_checked(1) {
        Some(("T", sizes)) if sizes.contains(['+', '-']) => {
            return Err(Unsupported("a shifted torus"));
        }
        Some(("T", sizes)) => (true, sizes),
        Some(("P", sizes)) => (false, sizes),
        Some(("K", _)) => return Err(Unsupported("a Klein bottle")),
        Some(("C", _)) => return Err(Unsupported("a cross-surface")),
        Some(("S", _)) => return Err(Unsupported("a sphere")),
        _ => return Err(Wrong("`T` or `P` is needed after the colon".into())),
    };
    let (cols, rows) = sizes.split_once(',').unwrap_or((sizes, sizes));
    let size = [number(rows)?, number(cols)?];
    match u64::from(size[0]) * u64::from(size[1]) {
        0 => Err(Unsupported("an endless side beside its bounds")),
        cells if cells > MAX_CELLS => Err(Unsupported("a grid of more than 2^32 − 1 cells")),
        _ => Ok(Bounds { wraps, size }),
    }
}

fn merged(mut spans: Counts) -> Counts {
    spans.sort_unstable();
    spans.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1.saturating_add(1);
        kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
        touches
    });
    spans
}

fn states(count: u32) -> Parsed<u32> {
    if count > 256 { Err(Wrong("there are at most 256 states".into())) } else { Ok(count.max(2)) }
}

fn life_like(rule: &str, bounds: Option<Bounds>) -> Parsed<Automaton> {
    let (rule, range, most) = match (rule.strip_suffix('V'), rule.strip_suffix('H')) {
        (Some(rule), _) => (rule, "cross", 4),
        (_, Some(rule)) => (rule, "offsets((-1, -1), (-1, 0), (0, -1), (0, 1), (1, 0), (1, 1))", 6),
        _ => (rule, "star", 8),
    };
    let mut parts: Vec<&str> = rule.split(['/', '_']).collect();
    if let Some(at) = rule.rfind(['B', 'S']).filter(|&at| at > 0 && parts.len() == 1) {
        parts = vec![&rule[..at], &rule[at..]];
    }
    let is_list = |part: &str, letters: &str| {
        let list = part.strip_prefix(['B', 'S']).unwrap_or(part);
        list.is_empty()
            || starts_with_digit(list)
                && list.chars().all(|c| c.is_ascii_digit() || letters.contains(c))
    };
    let (first, second, count) = match parts[..] {
        [only] if only.starts_with(['B', 'S']) => (only, "", None),
        [first, second] => (first, second, None),
        [first, second, count] => (first, second, Some(count.trim_start_matches(['C', 'G']))),
        _ => return Err(Unsupported("the name of a rule table, or no `/`")),
    };
    if !(is_list(first, "") && is_list(second, "")) {
        let is_hensel = [first, second].iter().all(|part| is_list(part, "-ACEIJKNQRTWYZ"));
        return Err(Unsupported(if is_hensel {
            "Hensel letters"
        } else {
            "the name of a rule table"
        }));
    }
    if ['B', 'S'].into_iter().any(|letter| first.starts_with(letter) && second.starts_with(letter))
    {
        return Err(Wrong("it needs one `B` and one `S`".into()));
    }
    // With no letters, survival comes first.
    let is_birth_first = first.starts_with('B') || second.starts_with('S');
    let (birth, survival) = if is_birth_first { (first, second) } else { (second, first) };
    let counts = |part: &str| {
        let digits = part.chars().filter_map(|c| c.to_digit(10));
        match digits.clone().max().filter(|&digit| digit > most) {
            Some(digit) => Err(Wrong(format!("a cell has {most} neighbours, never {digit}"))),
            None => Ok(merged(digits.map(|digit| (digit, digit)).collect())),
        }
    };
    let states = states(count.map_or(Ok(2), number)?)?;
    let range = range.into();
    Ok(Automaton { birth: counts(birth)?, survival: counts(survival)?, states, range, bounds })
}

fn larger_than_life(rule: &str, mut bounds: Option<Bounds>) -> Parsed<Automaton> {
    let parts: Vec<&str> = rule.split(',').collect();
    if starts_with_digit(rule) {
        let [radius, b_low, b_high, s_low, s_high] = parts[..] else {
            return Err(Wrong("the short form is `r,bmin,bmax,smin,smax`".into()));
        };
        let spelt = format!("R{radius},M1,S{s_low}..{s_high},B{b_low}..{b_high}");
        return larger_than_life(&spelt, bounds);
    }
    let (mut radius, mut count, mut has_middle, mut shape) = (0, 2, false, "M");
    let (mut birth, mut survival, mut seen) = (Vec::new(), Vec::new(), String::new());
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        let value = part.strip_prefix(|c: char| c.is_ascii_alphabetic());
        if value.is_some() {
            if seen.contains(&part[..1]) {
                return Err(Wrong(format!("`{}` is given twice", &part[..1])));
            }
            seen += &part[..1];
        }
        match (seen.chars().last(), value) {
            (Some('R'), Some(value)) => radius = number(value)?,
            (Some('C'), Some(value)) => count = number(value)?,
            (Some('M'), Some(value @ ("0" | "1"))) => has_middle = value == "1",
            (Some('N'), Some(value)) => shape = value,
            (Some('B' | 'S'), Some("")) => {}
            (Some('B'), _) => birth.push(span(value.unwrap_or(part))?),
            (Some('S'), _) => survival.push(span(value.unwrap_or(part))?),
            _ => return Err(Wrong(format!("{} has no meaning here", quoted(part)))),
        }
    }
    if !(1..=500).contains(&radius) || !seen.contains('B') || !seen.contains('S') {
        return Err(Wrong("it needs a range from 1 to 500, an `S` and a `B`".into()));
    }
    let (range, most) = neighbours(shape, radius)?;
    if let Some(span) = birth.iter().chain(&survival).find(|span| span.1 > most + 1) {
        return Err(Wrong(format!("a cell has {most} neighbours, never {}", span.1)));
    }
    if bounds.is_none() && birth.iter().any(|span| span.0 == 0) {
        return Err(Unsupported("B0 on an endless plane"));
    }
    let without = |own: u32, spans: Counts| {
        let spans = spans.into_iter().filter(|span| span.1 >= own && span.0 <= most + own);
        merged(spans.map(|(low, high)| (low.saturating_sub(own), most.min(high - own))).collect())
    };
    bounds.iter_mut().for_each(|bounds| bounds.size = bounds.size.map(|side| side.max(2 * radius)));
    let (birth, survival) = (without(0, birth), without(has_middle.into(), survival));
    Ok(Automaton { birth, survival, states: states(count)?, range, bounds })
}

fn span(text: &str) -> Parsed<(u32, u32)> {
    let (low, high) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));
    let (low, high) = (number(low)?, number(high)?);
    if low <= high { Ok((low, high)) } else { Err(Wrong(format!("{low} is above {high}"))) }
}

/// The range for a neighbourhood's code, and how many cells it has.
fn neighbours(code: &str, r: u32) -> Parsed<(String, u32)> {
    let within = |squared: u32| 4 * (0..=r).map(|x| (squared - x * x).isqrt()).sum::<u32>();
    let diagonals = ["up_left", "up_right", "down_left", "down_right"];
    Ok(match code {
        "M" | "*" if r == 1 => ("star".into(), 8),
        "N" | "+" if r == 1 => ("cross".into(), 4),
        "M" => (format!("box({r})"), 4 * r * (r + 1)),
        "N" => (format!("diamond({r})"), 2 * r * (r + 1)),
        "C" => (format!("disc({r}.5)"), within(r * r + r)),
        "2" => (format!("disc({r})"), within(r * r)),
        "+" => (format!("cross({r})"), 4 * r),
        "*" => (format!("star({r})"), 8 * r),
        "X" => (diagonals.map(|ray| format!("{ray}({r})")).join(" + "), 4 * r),
        _ => {
            return Err(Unsupported(match code.chars().next() {
                Some('B' | 'D') => "a checkerboard neighbourhood",
                Some('#') => "a hash neighbourhood",
                Some('H' | 'A' | '3') => "a wide neighbourhood on hexagons",
                Some('L') => "a triangular neighbourhood",
                Some('G' | 'W') => "a weighted neighbourhood",
                _ => "a custom neighbourhood",
            }));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_life_is_life() {
        let (birth, survival) = (vec![(3, 3)], vec![(2, 3)]);
        let life = Automaton { birth, survival, states: 2, range: "star".into(), bounds: None };
        for text in [
            "B3/S23",
            "b3/s23",
            "23/3",
            "s23/b3",
            "B3S23",
            " B3 / S32 ",
            "B3_S23",
            "23/3/2",
            "Life",
            "1,3,3,3,4",
            "R1,C0,M0,S2..3,B3..3,NM",
            "R1,C0,M1,S3..4,B3..3,NM",
            "R1,C2,S2,3,B3",
        ] {
            assert_eq!(Automaton::parse(text).as_ref(), Ok(&life), "{text}");
        }
    }

    #[test]
    fn lists_may_be_empty_and_sizes_are_columns_first() {
        let seeds = Automaton::parse("B2/S:t30,20").unwrap();
        assert_eq!((seeds.birth, seeds.survival), (vec![(2, 2)], vec![]));
        assert_eq!(seeds.bounds, Some(Bounds { wraps: true, size: [20, 30] }));
        assert_eq!(Automaton::parse("/2/3").unwrap().states, 3);
        assert_eq!(Automaton::parse("R5,C2,S3,B3:P4").unwrap().bounds.unwrap().size, [10, 10]);
        assert_eq!(
            [neighbours("C", 3).ok().unwrap().1, neighbours("2", 3).ok().unwrap().1],
            [36, 28]
        );
    }

    #[test]
    fn the_rest_is_refused_by_name() {
        for (text, words) in [
            ("B2-a/S12", "Hensel"),
            ("B3/S23:K40*,20", "Klein"),
            ("B3/S23:T30+5,20", "shifted"),
            ("B3/S23:T0,68", "endless side"),
            ("B3/S23:S30", "sphere"),
            ("B03/S23", "B0"),
            ("W110", "Wolfram"),
            ("WireWorld", "rule table"),
            ("Banks-I", "rule table"),
            ("B5/S2V", "4 neighbours"),
            ("B3/B23", "one `B`"),
            ("R2,C2,S2,B3,NG", "weighted"),
            ("R501,C2,S2,B3", "1 to 500"),
            ("2/3/300", "256"),
        ] {
            let message = Automaton::parse(text).unwrap_err().message;
            assert!(message.contains(words), "{message}");
        }
    }
}
