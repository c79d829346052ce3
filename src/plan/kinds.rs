//! What a file's tests say about a cell's own kind.

use crate::program::{Delivery, Effect, KindId, NodeId, Op, Program, Rule, Target, Unary, Value};

/// Beyond this many kinds, tests are not looked into: any rule may take any kind.
const MOST_KINDS: usize = 128;

/// Some kinds, a bit for each. It holds all that are too many to tell apart.
#[derive(Clone, Copy, Default)]
pub(crate) struct KindSet([u64; 2]);

impl KindSet {
    #[inline(always)]
    pub fn has(&self, kind: i64) -> bool {
        match kind as u64 {
            kind @ ..64 => self.0[0] >> kind & 1 == 1,
            kind => kind >= 128 || self.0[1] >> (kind % 64) & 1 == 1,
        }
    }

    /// `None` if it holds every kind.
    pub fn as_table(&self) -> Option<[bool; 256]> {
        (self.0 != [u64::MAX; 2]).then(|| std::array::from_fn(|kind| self.has(kind as i64)))
    }
}

/// For each node, the kinds for which it may hold and those for which it may fail, as bits.
pub(crate) struct KindTests {
    outcomes: Vec<(u128, u128)>,
    /// For each node, the kinds at which it may meet a run error before its kinds settle it.
    errors: Vec<u128>,
    kinds: usize,
}

/// Whether it has no error but those of its operands. That is only looked into for simple tests.
fn is_safe(op: &Op) -> bool {
    match *op {
        Op::Literal(_) | Op::Param(_) | Op::Bound(_) | Op::Var(_) | Op::Time | Op::Size(_) => true,
        Op::Kind | Op::IsKind(_) | Op::Field(_) | Op::Marked(_) | Op::Edge | Op::Age => true,
        Op::Coordinate(_) | Op::Unary(Unary::Not, _) => true,
        Op::Binary(op, ..) => op.compares(),
        _ => false,
    }
}

impl KindTests {
    pub fn new(program: &Program) -> KindTests {
        let (kinds, any) = (program.kinds.len(), (u128::MAX, u128::MAX));
        let mut outcomes: Vec<(u128, u128)> = Vec::with_capacity(program.graph.len());
        let mut errors: Vec<u128> = Vec::with_capacity(program.graph.len());
        for (_, node) in program.graph.nodes() {
            let of = |node: NodeId| outcomes[node.index()];
            let fails = |node: NodeId| errors[node.index()];
            errors.push(match node.op {
                Op::And(a, b) => fails(a) | of(a).0 & fails(b),
                Op::Or(a, b) => fails(a) | of(a).1 & fails(b),
                ref op if is_safe(op) => op.operands().into_iter().fold(0, |all, a| all | fails(a)),
                _ => u128::MAX,
            });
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
        KindTests { outcomes, errors, kinds }
    }

    /// The kinds at which any of these rules may match, or meet a run error.
    pub fn subjects_of<'r>(&self, rules: impl IntoIterator<Item = &'r Rule>) -> KindSet {
        let mut bits = 0;
        for rule in rules {
            let mut passed = u128::MAX >> (MOST_KINDS - self.kinds.clamp(1, MOST_KINDS));
            for test in [rule.subject].into_iter().chain(rule.condition) {
                bits |= passed & self.errors[test.index()];
                passed &= self.may_hold(test);
            }
            bits |= passed;
        }
        let bits = if self.kinds <= MOST_KINDS { bits } else { u128::MAX };
        KindSet([bits as u64, (bits >> 64) as u64])
    }

    /// The kinds for which some rule's subject may hold or fail, and those for which one surely holds.
    pub fn with_turns(&self, rules: &[Rule]) -> (KindSet, Option<KindSet>) {
        let outcomes = rules.iter().map(|rule| self.outcomes[rule.subject.index()]);
        let (possible, sure) = outcomes.fold((0, 0), |all, one| (all.0 | one.0, all.1 | !one.1));
        let errors = rules.iter().fold(0, |all, rule| all | self.errors[rule.subject.index()]);
        let (possible, sure) = (possible | errors, sure & !errors);
        let set = |bits: u128| KindSet([bits as u64, (bits >> 64) as u64]);
        if self.kinds <= MOST_KINDS {
            (set(possible), Some(set(sure)))
        } else {
            (set(u128::MAX), None)
        }
    }

    /// By kind: whether no rule and no `start` ever makes or unmakes it.
    pub(super) fn lasting(&self, program: &Program) -> Vec<bool> {
        let mut lasting = vec![self.kinds <= MOST_KINDS; self.kinds];
        for rule in program.rules().chain(program.starts()) {
            for effect in &rule.effects {
                match *effect {
                    Effect::Become(to) => {
                        let kinds = self.subjects(rule).into_iter().chain([to]);
                        kinds.for_each(|kind| lasting[kind.index()] = false);
                    }
                    Effect::Elsewhere(Delivery { to: Target::Kind(_), .. })
                    | Effect::BecomeAs(_)
                    | Effect::Move(_) => lasting.fill(false),
                    Effect::Write(..) | Effect::Elsewhere(_) => {}
                }
            }
        }
        lasting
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

    /// The kinds for which a test may hold, as bits.
    pub fn may_hold(&self, test: NodeId) -> u128 {
        self.outcomes[test.index()].0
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
                later[kind.index()] |= rule.kind().filter(|&to| to != kind).map_or(0, bit)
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
            .map(|(rule, subjects)| rule.kind().is_some_and(|to| comes_back(to, subjects)))
            .collect()
    }
}
