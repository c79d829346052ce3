//! Disjoint sets of numbers, joined one pair at a time.

/// A set's root is its lowest member, so a parent is never higher than its child.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sets {
    parents: Vec<u32>,
}

impl Sets {
    pub fn singletons(count: usize) -> Sets {
        Sets { parents: (0..count as u32).collect() }
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    #[inline]
    pub fn add(&mut self) -> u32 {
        let member = self.parents.len() as u32;
        self.parents.push(member);
        member
    }

    #[inline]
    pub fn root(&mut self, mut member: u32) -> u32 {
        loop {
            let parent = self.parents[member as usize];
            let above = self.parents[parent as usize];
            if parent == above {
                return parent;
            }
            self.parents[member as usize] = above;
            member = above;
        }
    }

    /// Returns the root that stays and the one that goes, unless the two were in one set.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) -> Option<(u32, u32)> {
        let (a, b) = (self.root(a), self.root(b));
        let (kept, gone) = (a.min(b), a.max(b));
        self.parents[gone as usize] = kept;
        (a != b).then_some((kept, gone))
    }

    /// The number of each member's set, from 0 in the order of their roots, and how many there are.
    pub fn numbered(self) -> (Vec<u32>, usize) {
        let (mut numbers, mut count) = (self.parents, 0);
        for member in 0..numbers.len() {
            let parent = numbers[member] as usize;
            let is_root = parent == member;
            let inherited = numbers[parent];
            numbers[member] = if is_root { count } else { inherited };
            count += u32::from(is_root);
        }
        (numbers, count as usize)
    }
}
