//! A long list of which only the ends are kept.

use std::collections::VecDeque;

pub(super) struct Folded<T> {
    /// How many to keep at each end.
    ends: usize,
    pub head: Vec<T>,
    pub left_out: usize,
    pub tail: VecDeque<T>,
}

impl<T> Folded<T> {
    pub fn new(ends: usize) -> Self {
        Folded { ends, head: Vec::new(), left_out: 0, tail: VecDeque::new() }
    }

    pub fn push(&mut self, item: T) {
        if self.head.len() < self.ends {
            return self.head.push(item);
        }
        self.tail.push_back(item);
        if self.tail.len() > self.ends {
            self.tail.pop_front();
            self.left_out += 1;
        }
    }

    pub fn last(&self) -> Option<&T> {
        self.tail.back().or(self.head.last())
    }

    /// The items, with `None` in the place of those left out.
    pub fn iter(&self) -> impl Iterator<Item = Option<&T>> {
        let gap = (self.left_out > 0).then_some(None);
        self.head.iter().map(Some).chain(gap).chain(self.tail.iter().map(Some))
    }
}
