//! What a file's tests say about a cell's own kind.

use crate::program::{KindId, NodeId, Op, Program, Rule, Unary, Value};

/// Beyond this many kinds, tests are not looked into: any rule may take any kind.
const MOST_KINDS: usize = 128;

/// For each node, the kinds for which it may hold and those for which it may fail, as bits.
pub(crate) struct KindTests {
    outcomes: Vec<(u128, u128)>,
    kinds: usize,
}

impl KindTests {
    pub fn new(program: &Program) -> KindTests {
        let (kinds, any) = (program.kinds.len(), (u128::MAX, u128::MAX));
        let mut outcomes: Vec<(u128, u128)> = Vec::with_capacity(program.graph.len());
        for (_, node) in program.graph.nodes() {
            let of = |node: NodeId| outcomes[node.index()];
            outcomes.push(match node.op {
                Op::Literal(Value::Truth(true)) => (u128::MAX, 0),
                Op::Literal(Value::Truth(false)) => (0, u128::MAX),
                Op::IsKind(kind) if kinds <= MOST_KINDS => {
                    (1 << kind.index(), !(1 << kind.index()))
                }
                Op::Unary(Unary::Not, a) => (of(a).1, of(a).0),
                Op::And(a, b) => (of(a).0 & of(b).0, of(a).1 | of(b).1),
                Op::Or(a, b) => (of(a).0 | of(b).0, of(a).1 & of(b).1),
                _ => any,
            });
        }
        KindTests { outcomes, kinds }
    }

    pub fn tell_kinds_apart(&self) -> bool {
        self.kinds <= MOST_KINDS
    }

    /// The kinds that a rule may match. With too many kinds to tell, the first stand for all.
    pub fn subjects(&self, rule: &Rule) -> Vec<KindId> {
        let tests = [rule.subject].into_iter().chain(rule.condition);
        let may_hold = tests.fold(u128::MAX, |kinds, test| kinds & self.outcomes[test.index()].0);
        (0..self.kinds.min(MOST_KINDS))
            .filter(|kind| may_hold >> kind & 1 == 1)
            .map(KindId::new)
            .collect()
    }

    /// Whether a test surely says the same of a cell of either kind.
    pub fn agrees_on(&self, test: NodeId, a: KindId, b: KindId) -> bool {
        let both = 1 << (a.index() % MOST_KINDS) | 1 << (b.index() % MOST_KINDS);
        let (may_hold, may_fail) = self.outcomes[test.index()];
        may_hold & both == 0 || may_fail & both == 0
    }

    /// For each rule with its subjects, whether other rules may bring back a kind that it changes.
    pub fn rules_on_cycles(&self, rules: &[(&Rule, Vec<KindId>)]) -> Vec<bool> {
        let bit = |kind: KindId| 1_u128 << (kind.index() % MOST_KINDS);
        let mut later = vec![0; self.kinds.min(MOST_KINDS)];
        for (rule, subjects) in rules {
            subjects.iter().for_each(|&kind| {
                later[kind.index()] |= rule.kind.filter(|&to| to != kind).map_or(0, bit)
            });
        }
        for through in 0..later.len() {
            let onward = later[through];
            later
                .iter_mut()
                .filter(|kinds| **kinds >> through & 1 == 1)
                .for_each(|kinds| *kinds |= onward);
        }
        let comes_back = |to: KindId, subjects: &[KindId]| {
            subjects
                .iter()
                .any(|&kind| kind != to && later[to.index() % MOST_KINDS] & bit(kind) != 0)
        };
        rules
            .iter()
            .map(|(rule, subjects)| rule.kind.is_some_and(|to| comes_back(to, subjects)))
            .collect()
    }
}
