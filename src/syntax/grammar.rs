//! The parser that pest makes of the grammar, and ways to take its results apart.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

pub(super) type Pair<'t> = pest::iterators::Pair<'t, Rule>;
pub(super) type Pairs<'t> = pest::iterators::Pairs<'t, Rule>;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/gridrule.pest"]
struct Grammar;

/// Enough for the deepest nesting that the language allows, in a build without optimisation.
const DEEP_STACK: usize = 32 << 20;

pub(super) enum Failure {
    Unexpected { offset: usize, expected: Vec<Rule> },
    TooDeep,
}

impl Failure {
    pub fn offset(&self) -> usize {
        match self {
            Failure::Unexpected { offset, .. } => *offset,
            Failure::TooDeep => 0,
        }
    }
}

/// Matches `rule` at the start of `text`.
pub(super) fn parse(rule: Rule, text: &str) -> Result<Pairs<'_>, Failure> {
    let attempt = || {
        Grammar::parse(rule, text).map_err(|error| match (error.variant, error.location) {
            (ErrorVariant::ParsingError { positives, .. }, InputLocation::Pos(offset)) => {
                Failure::Unexpected { offset, expected: positives }
            }
            _ => Failure::TooDeep,
        })
    };
    match attempt() {
        Err(Failure::TooDeep) => stacker::grow(DEEP_STACK, attempt),
        settled => settled,
    }
}

/// The children of a pair, without the line ends between them.
pub(super) fn children(pair: Pair<'_>) -> impl DoubleEndedIterator<Item = Pair<'_>> {
    pair.into_inner().filter(|child| child.as_rule() != Rule::gap)
}

/// The children of a statement or a clause, to be picked out by their rule.
pub(super) struct Parts<'t>(Vec<Pair<'t>>);

impl<'t> Parts<'t> {
    pub fn of(pair: Pair<'t>) -> Self {
        Self(children(pair).collect())
    }

    pub fn all(&self, rule: Rule) -> impl Iterator<Item = Pair<'t>> {
        self.0.iter().filter(move |pair| pair.as_rule() == rule).cloned()
    }

    pub fn find(&self, rule: Rule) -> Option<Pair<'t>> {
        self.all(rule).next()
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.find(rule).is_some()
    }

    /// A part that the grammar demands.
    pub fn get(&self, rule: Rule) -> Pair<'t> {
        self.find(rule).expect("the grammar demands this part")
    }

    /// The part that follows a keyword.
    pub fn after(&self, keyword: Rule) -> Option<Pair<'t>> {
        self.0.iter().skip_while(|pair| pair.as_rule() != keyword).nth(1).cloned()
    }

    pub fn iter(&self) -> impl Iterator<Item = Pair<'t>> {
        self.0.iter().cloned()
    }
}
