//! Writes random text from a table of weighted phrases.
//!
//! The table has a line `SYMBOL...:`, then a line `WEIGHT PHRASE` for each way to write it. A
//! phrase is copied from left to right, but for its holes:
//!
//! | Hole | Meaning |
//! | --- | --- |
//! | `{symbol}` | a phrase of that symbol; `{same}` is the one being written |
//! | `{a\|b}` | one of these texts |
//! | `{?flag}`, `{!flag}` | the phrase fits only if the flag is set, or is not |
//! | `{+flag}`, `{-flag}` | sets or clears it for the rest of the phrase |
//! | `{@symbol}` | a phrase whose flags stay; `{@leaf}` forbids further nesting |
//! | `{>}` | nests one deeper, and fits only if there is depth left |
//! | `{open}`, `{close}`, `{end}`, `{serial}` | a brace, the end of a line, a new number |

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::luck::Luck;

/// What may be written at some place.
#[derive(Clone, Default)]
pub(super) struct Scope {
    flags: Vec<String>,
    pub depth: usize,
}

impl Scope {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|set| set == flag)
    }

    pub fn set(&mut self, flag: &str, on: bool) {
        self.flags.retain(|set| set != flag);
        self.flags.extend(on.then(|| flag.to_owned()));
    }
}

pub(super) struct Phrases<'l> {
    luck: &'l Luck,
    symbols: BTreeMap<String, Vec<(usize, String)>>,
    serial: Cell<u32>,
}

impl<'l> Phrases<'l> {
    pub fn new(luck: &'l Luck, table: &str) -> Self {
        let mut phrases = Phrases { luck, symbols: BTreeMap::new(), serial: Cell::new(0) };
        let mut symbols = "";
        for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.strip_prefix("  ").and_then(|line| line.split_once(' ')) {
                Some((weight, phrase)) => (symbols.split(' '))
                    .for_each(|symbol| phrases.add(symbol, weight.parse().unwrap(), phrase)),
                None => symbols = line.strip_suffix(':').unwrap(),
            }
        }
        phrases
    }

    pub fn add(&mut self, symbol: &str, weight: usize, phrase: impl Into<String>) {
        self.symbols.entry(symbol.to_owned()).or_default().push((weight, phrase.into()));
    }

    /// `None` if the phrase does not fit here, or needs a symbol that the file has no use for.
    pub fn write(&self, phrase: &str, scope: &Scope) -> Option<String> {
        self.fill(phrase, "", &mut scope.clone())
    }

    fn fill(&self, mut phrase: &str, same: &str, scope: &mut Scope) -> Option<String> {
        let mut text = String::new();
        while let Some((before, rest)) = phrase.split_once('{') {
            let (hole, after) = rest.split_once('}').unwrap();
            text += before;
            text += &self.hole(hole, same, scope)?;
            phrase = after;
        }
        Some(text + phrase)
    }

    fn hole(&self, hole: &str, same: &str, scope: &mut Scope) -> Option<String> {
        if hole.contains('|') {
            return Some(self.luck.pick(&hole.split('|').collect::<Vec<_>>()).to_owned());
        }
        match hole.split_at(hole.len().min(1)) {
            ("", _) => {}
            ("?", flag) => scope.has(flag).then_some(())?,
            ("!", flag) => (!scope.has(flag)).then_some(())?,
            ("+", flag) => scope.set(flag, true),
            ("-", flag) => scope.set(flag, false),
            (">", _) => scope.depth = scope.depth.checked_sub(1)?,
            ("@", "leaf") => scope.depth = 0,
            _ => {
                return match hole {
                    "open" => Some("{".to_owned()),
                    "close" => Some("}".to_owned()),
                    "end" => Some("\n".to_owned()),
                    "serial" => Some(self.serial.replace(self.serial.get() + 1).to_string()),
                    "same" => self.symbol(same, scope),
                    _ => self.symbol(hole, scope),
                };
            }
        }
        Some(String::new())
    }

    fn symbol(&self, symbol: &str, scope: &mut Scope) -> Option<String> {
        let mut untried: Vec<&(usize, String)> = self.symbols.get(symbol)?.iter().collect();
        while !untried.is_empty() {
            let mut lot = self.luck.below(untried.iter().map(|phrase| phrase.0).sum());
            let drawn = untried
                .iter()
                .position(|phrase| lot.checked_sub(phrase.0).map(|rest| lot = rest).is_none())?;
            let mut inner = scope.clone();
            if let Some(text) = self.fill(&untried.swap_remove(drawn).1, symbol, &mut inner) {
                if symbol.starts_with('@') {
                    *scope = inner;
                }
                return Some(text);
            }
        }
        None
    }
}
