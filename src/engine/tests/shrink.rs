//! Samples as a proptest strategy. One that fails shrinks as text, by any edit after which it
//! still checks and still fails.

use std::ops::Range;

use proptest::prelude::any;
use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::generate::generate;
use super::sample::{Reads, Sample};
use crate::engine::FastPaths;

/// What may start a part of a line that can be left out.
const JOINTS: [&str; 11] = [
    " when ",
    " after ",
    " with ",
    " per ",
    " where ",
    " blocked by ",
    ", ",
    " + ",
    " and ",
    " or ",
    " as ",
];
const SIMPLEST: [&str; 7] = ["true", "0", "1", "0.5", "k1", "'a'", "up"];

#[derive(Debug)]
pub(super) struct Samples;

impl Strategy for Samples {
    type Tree = Shrinking;
    type Value = Sample;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let best = generate(any::<u64>().new_tree(runner)?.current());
        Ok(Shrinking { best, trial: None, edits: Vec::new(), next: 0, untried: 0 })
    }
}

pub(super) struct Shrinking {
    best: Sample,
    trial: Option<Sample>,
    edits: Vec<Edit>,
    next: usize,
    untried: usize,
}

impl ValueTree for Shrinking {
    type Value = Sample;

    fn current(&self) -> Sample {
        self.trial.as_ref().unwrap_or(&self.best).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(trial) = self.trial.take() {
            (self.best, self.next) = (trial, self.next - 1);
        }
        self.edits = edits(&self.best);
        self.untried = self.edits.len();
        self.complicate()
    }

    fn complicate(&mut self) -> bool {
        self.trial = None;
        if self.untried > 0 {
            let number = self.next % self.edits.len();
            self.trial = Some(self.edits[number].applied_to(self.best.clone()));
            (self.next, self.untried) = (number + 1, self.untried - 1);
        }
        self.trial.is_some()
    }
}

enum Edit {
    OnlyWay(usize),
    OneThread,
    AllowPath(FastPaths),
    OneCase,
    /// Takes these layers, rows or columns out.
    Cut {
        axis: usize,
        span: Range<usize>,
    },
    DropLines(Range<usize>),
    Replace {
        line: usize,
        span: Range<usize>,
        text: String,
    },
}

impl Edit {
    fn applied_to(&self, mut sample: Sample) -> Sample {
        match self {
            Edit::OnlyWay(way) => sample.ways = vec![sample.ways[*way]],
            Edit::OneThread => sample.ways[0].threads = 1,
            Edit::AllowPath(path) => sample.ways[0].tuning.fast_paths |= *path,
            Edit::OneCase => sample.cases = 1,
            Edit::Cut { axis, span } => {
                sample.size[*axis] -= span.len();
                for line in &mut sample.lines {
                    let (Reads::Grid(cells, _) | Reads::Given(_, cells)) = &mut line.reads else {
                        continue;
                    };
                    match axis {
                        0 => drop(cells.drain(span.clone())),
                        1 => cells.iter_mut().for_each(|layer| drop(layer.drain(span.clone()))),
                        _ => {
                            cells.iter_mut().flatten().for_each(|row| drop(row.drain(span.clone())))
                        }
                    }
                }
            }
            Edit::DropLines(lines) => drop(sample.lines.drain(lines.clone())),
            Edit::Replace { line, span, text } => {
                sample.lines[*line].text.replace_range(span.clone(), text)
            }
        }
        sample
    }
}

fn edits(sample: &Sample) -> Vec<Edit> {
    let mut edits = Vec::new();
    if let [way] = sample.ways[..] {
        edits.extend((way.threads > 1).then_some(Edit::OneThread));
        edits.extend((FastPaths::all() - way.tuning.fast_paths).iter().map(Edit::AllowPath));
    } else {
        edits.extend((0..sample.ways.len()).map(Edit::OnlyWay));
    }
    edits.extend((sample.cases > 1).then_some(Edit::OneCase));
    for (axis, side) in sample.size.into_iter().enumerate() {
        for length in (1..usize::BITS).map(|halvings| side >> halvings).take_while(|&n| n > 0) {
            edits.extend([0..length, side - length..side].map(|span| Edit::Cut { axis, span }));
        }
    }
    for (number, line) in sample.lines.iter().enumerate().rev() {
        let is_head = line.text.ends_with('{');
        let block = sample.lines[number..].iter().position(|line| !is_head || line.text == "}");
        edits.extend(block.map(|last| Edit::DropLines(number..number + last + 1)));
    }
    for (line, text) in sample.lines.iter().map(|line| &line.text).enumerate() {
        let shorter = replacements(text).into_iter().filter(|(span, new)| new.len() < span.len());
        edits.extend(shorter.map(|(span, new)| Edit::Replace { line, span, text: new.to_owned() }));
    }
    edits
}

/// Each pair of round brackets, with the name of its function, outermost first.
fn groups(text: &str) -> Vec<Range<usize>> {
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (at, bracket) in text.match_indices(['(', ')']) {
        if bracket == "(" {
            open.push(text[..at].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len());
        } else {
            groups.extend(open.pop().map(|start| start..at + 1));
        }
    }
    groups.sort_by_key(|group| group.start);
    groups
}

fn replacements(text: &str) -> Vec<(Range<usize>, &str)> {
    let (groups, mut found) = (groups(text), Vec::new());
    let around = |at: usize| groups.iter().rfind(|group| group.contains(&at));
    let mut joints: Vec<usize> =
        JOINTS.iter().flat_map(|joint| text.match_indices(joint)).map(|joint| joint.0).collect();
    joints.sort_unstable();
    for &start in &joints {
        let last = around(start).map_or(text.len(), |group| group.end - 1);
        let next = joints.iter().find(|&&at| at > start && around(at) == around(start));
        found.extend(next.into_iter().chain([&last]).map(|&end| (start..end, "")));
    }
    for group in &groups {
        let inner =
            groups.iter().filter(|inner| group.start < inner.start && inner.end < group.end);
        let names = text[group.clone()].split(|c: char| !c.is_ascii_alphanumeric());
        let names = names.filter(|name| name.len() == 2 && name.ends_with(char::is_numeric));
        let texts =
            SIMPLEST.into_iter().chain(names).chain(inner.map(|inner| &text[inner.clone()]));
        found.extend(texts.map(|new| (group.clone(), new)));
    }
    found
}
