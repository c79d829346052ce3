//! What the text of a rule file says about the values that it reads.

use rustc_hash::{FxHashMap, FxHashSet};

use super::domain::Domain;
use crate::diagnostic::Span;
use crate::library::Stage;
use crate::program::{
    Action, Binary, BoundId, Cases, Comprehension, Edges, Node, NodeId, Op, Program, Rounds, Setup,
    Source, Type, Unary, Uses, Value,
};

/// What a name is used for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Value,
    /// A side of the grid. A bit is set for each axis that it sizes.
    Side(u8),
    /// The length of a list or a table, or the rounds of a `repeat`.
    Count,
    /// A place on an axis. `first` is its value at the first cell.
    Position { axis: usize, first: i64 },
}

/// What is promised of one name, list or grid at the place where it is read.
#[derive(Default)]
pub(super) struct Promises {
    /// The tests of the `assume`s and `require`s that follow in its block.
    pub facts: Vec<NodeId>,
    /// Those of them that can be made as soon as it has a value.
    pub tests: Vec<NodeId>,
    /// The nodes in them that have a value before it has.
    settled: FxHashSet<NodeId>,
}

impl Promises {
    pub fn known(&self, stage: &Stage, node: NodeId) -> Option<Value> {
        self.settled.contains(&node).then(|| stage.peek(node))?
    }
}

pub(super) struct Clues<'p> {
    pub program: &'p Program,
    pub roles: Vec<Role>,
    /// The sizes of the first grid.
    pub sides: [Option<NodeId>; 3],
    /// The chars that the file has a use for, where no pattern or bound says which there are.
    pub alphabet: Domain,
    /// The tests that bound the number of cases.
    pub on_case: Vec<NodeId>,
    /// What holds of the values that end the cases.
    pub closing: FxHashMap<BoundId, Promises>,
    /// By the statement, and the name unless it is a grid.
    promises: FxHashMap<(Span, Option<BoundId>), Promises>,
}

/// What has been read at some point of the set-up.
#[derive(Clone, Default)]
struct Progress {
    names: FxHashSet<BoundId>,
    has_grid: bool,
}

/// The part of the set-up that is made once for a case. It holds every `read` and `assume`.
pub(super) fn before_choices(program: &Program) -> &[Setup] {
    let mut parts = program.setup.split(|statement| matches!(statement.action, Action::Choose(_)));
    parts.next().unwrap_or_default()
}

pub(super) fn condition_of(statement: &Setup) -> Option<NodeId> {
    match statement.action {
        Action::Assume { condition, .. } | Action::Require { condition, .. } => Some(condition),
        _ => None,
    }
}

fn names_read_by(statement: &Setup) -> Vec<BoundId> {
    match &statement.action {
        Action::Read(record) | Action::ReadTable { record, .. } => record.names(),
        Action::ReadList { name, .. } => vec![*name],
        _ => Vec::new(),
    }
}

pub(super) fn names_in(program: &Program, node: NodeId) -> Vec<BoundId> {
    let name =
        |id: NodeId| if let Op::Bound(name) = program.graph[id].op { Some(name) } else { None };
    program.graph.below([node]).into_iter().filter_map(name).collect()
}

impl<'p> Clues<'p> {
    pub fn of(program: &'p Program) -> Self {
        let sides = program.setup.iter().find_map(|statement| match statement.action {
            Action::ReadGrid { size, .. } => Some(size),
            Action::Fill { size, .. } => Some(size.map(Some)),
            _ => None,
        });
        let sides = sides.unwrap_or_default();
        let graph = &program.graph;
        let is_on_case = |&test: &NodeId| {
            graph[test].uses.is_empty()
                && graph.below([test]).iter().all(|&id| !matches!(graph[id].op, Op::Size(_)))
        };
        let tests = graph.conjuncts(program.setup.iter().filter_map(condition_of));
        let mut clues = Clues {
            program,
            roles: roles(program, sides),
            sides,
            alphabet: alphabet(program, &Domain::default()),
            on_case: tests.into_iter().filter(is_on_case).collect(),
            closing: FxHashMap::default(),
            promises: FxHashMap::default(),
        };
        clues.block(before_choices(program), &mut Progress::default());
        if let Cases::Until(test, _) = program.cases {
            let is_fixed = |&id: &NodeId| graph[id].uses.is_empty();
            for name in names_in(program, test) {
                let settled = graph.below([test]).into_iter().filter(is_fixed).collect();
                clues.closing.insert(name, Promises { facts: vec![test], tests: vec![], settled });
            }
        }
        clues
    }

    pub fn promises(&self, statement: Span, name: Option<BoundId>) -> &Promises {
        &self.promises[&(statement, name)]
    }

    fn block(&mut self, block: &'p [Setup], progress: &mut Progress) {
        for (index, statement) in block.iter().enumerate() {
            let later = &block[index + 1..];
            self.names(&names_read_by(statement), statement.span, later, progress);
            match &statement.action {
                Action::ReadGrid { .. } => {
                    let before = Progress { has_grid: false, ..progress.clone() };
                    let promises = self.promised(None, &[], later, &before);
                    self.promises.insert((statement.span, None), promises);
                    progress.has_grid = true;
                }
                Action::Fill { .. } => progress.has_grid = true,
                Action::Repeat { body, .. } => self.block(body, progress),
                Action::On(row) => {
                    for on in row {
                        let names: Vec<_> = on.text.holes().map(|hole| *hole.0).collect();
                        self.names(&names, on.span, &on.body, progress);
                        self.block(&on.body, progress);
                    }
                }
                _ => {}
            }
        }
    }

    fn names(&mut self, names: &[BoundId], span: Span, later: &[Setup], progress: &mut Progress) {
        for (index, &name) in names.iter().enumerate() {
            let promises = self.promised(Some(name), &names[index + 1..], later, progress);
            self.promises.insert((span, Some(name)), promises);
            progress.names.insert(name);
        }
    }

    /// `rest` are the names that the same statement goes on to read.
    fn promised(
        &self,
        name: Option<BoundId>,
        rest: &[BoundId],
        later: &[Setup],
        progress: &Progress,
    ) -> Promises {
        let graph = &self.program.graph;
        let (mut promises, mut unsettled) = (Promises::default(), Vec::new());
        let (mut unread, mut is_same_state) = (rest.to_vec(), progress.has_grid);
        for statement in later {
            let Some(condition) = condition_of(statement) else {
                unread.extend(statement.with_inner().flat_map(names_read_by));
                is_same_state &= matches!(statement.action, Action::Read(_));
                if name.is_some_and(|name| unread.contains(&name)) {
                    break;
                }
                continue;
            };
            let has_state = is_same_state
                && !matches!(&statement.action, Action::Assume { needs, .. } if !needs.is_empty());
            // The nodes that wait for the name alone, and those that wait for something else.
            let (mut waits, mut is_late) = (FxHashSet::default(), FxHashSet::default());
            for id in graph.below([condition]) {
                let node = &graph[id];
                let mut parts = node.op.operands();
                parts.extend(node.op.range().into_iter().flat_map(|range| graph.nodes_in(range)));
                let is_own = name.is_some_and(|name| node.op == Op::Bound(name));
                let is_missing = match node.op {
                    Op::Bound(other) => {
                        !is_own && (!progress.names.contains(&other) || unread.contains(&other))
                    }
                    Op::Size(_) => !progress.has_grid,
                    _ => !has_state && !node.is_fixed_by_locals(),
                };
                if is_missing || parts.iter().any(|part| is_late.contains(part)) {
                    is_late.insert(id);
                } else if is_own || parts.iter().any(|part| waits.contains(part)) {
                    waits.insert(id);
                } else if stands_alone(self.program, id) {
                    promises.settled.insert(id);
                }
            }
            let facts = graph.conjuncts([condition]);
            promises.tests.extend(facts.iter().filter(|&fact| waits.contains(fact)));
            promises.facts.extend(facts);
            unsettled.extend(is_late);
        }
        // One node may stand in two facts, with a `read` or a `start` between them.
        unsettled.iter().for_each(|node| _ = promises.settled.remove(node));
        promises
    }
}

/// Whether a node has one value, without a cell or a `for` around it.
pub(super) fn stands_alone(program: &Program, node: NodeId) -> bool {
    !program.graph[node].uses.intersects(Uses::PLACE | Uses::LOCALS)
}

fn roles(program: &Program, sides: [Option<NodeId>; 3]) -> Vec<Role> {
    let (graph, mut roles) = (&program.graph, vec![Role::Value; program.reads.len()]);
    let mut position = |axis: usize, node: NodeId| {
        let (node, shift) = match graph[node].op {
            Op::Binary(Binary::Subtract, a, b) => (a, graph.literal(b).map(Value::code)),
            _ => (node, Some(0)),
        };
        if let (Op::Bound(name), Some(shift @ -9..=9)) = (&graph[node].op, shift) {
            roles[name.index()] = Role::Position { axis, first: program.origin + shift };
        }
    };
    for (_, node) in graph.nodes().filter(|_| !matches!(program.edges, Edges::Grow(_))) {
        match node.op {
            Op::Cell(_, place) => (0..3).for_each(|axis| position(axis, place[axis])),
            Op::Binary(op, a, b) if op.compares() => match (&graph[a].op, &graph[b].op) {
                (Op::Coordinate(axis), _) => position(*axis as usize, b),
                (_, Op::Coordinate(axis)) => position(*axis as usize, a),
                _ => {}
            },
            _ => {}
        }
    }
    let counts = program.all_setup().filter_map(|statement| match statement.action {
        Action::Repeat { rounds: Rounds::Count(count), .. } => Some(count),
        Action::ReadList { length, .. } | Action::ReadTable { length, .. } => length,
        _ => None,
    });
    for name in counts.flat_map(|count| names_in(program, count)) {
        roles[name.index()] = Role::Count;
    }
    for (axis, side) in sides.into_iter().enumerate() {
        for name in side.into_iter().flat_map(|side| names_in(program, side)) {
            let axes = if let Role::Side(axes) = roles[name.index()] { axes } else { 0 };
            roles[name.index()] = Role::Side(axes | 1 << axis);
        }
    }
    for (role, read) in roles.iter_mut().zip(&program.reads) {
        *role = if read.ty == Type::Int { *role } else { Role::Value };
    }
    roles
}

/// The chars that the file compares something with, and those of `seen`.
pub(super) fn alphabet(program: &Program, seen: &Domain) -> Domain {
    let graph = &program.graph;
    let sides = graph.nodes().flat_map(|(_, node)| match node.op {
        Op::Binary(_, a, b) => [graph.literal(a), graph.literal(b)],
        _ => [None; 2],
    });
    let values = sides.flatten().flat_map(|value| value.items().iter().chain([value]));
    let chars = values.filter(|value| matches!(value, Value::Char(_)));
    let named = Domain::of(chars.map(|c| (c.code(), c.code()))).or(seen);
    let set = |chars: &str| Domain::of(chars.bytes().map(|c| (c.into(), c.into())));
    let taken_by = |(_, node): (NodeId, &Node)| match node.op {
        Op::Unary(Unary::Digit, _) => Some(set("0123456789")),
        Op::Unary(Unary::Direction, _) => {
            let mut letters = ["UDLR", "NSWE"].map(set).into_iter();
            Some(letters.find(|letters| !letters.and(seen).is_empty()).unwrap_or(set("^v<>")))
        }
        _ => None,
    };
    graph.nodes().filter_map(taken_by).fold(named.clone(), |all, more| all.or(&more))
}

/// The list of which a node is each item in turn, within a `for`.
pub(super) fn list_behind(
    program: &Program,
    query: &Comprehension,
    node: NodeId,
) -> Option<BoundId> {
    let list = match program.graph[node].op {
        Op::Item { list, index } if query.clauses.iter().any(|clause| clause.name == index) => list,
        _ => match query.clauses.iter().find(|clause| clause.name == node)?.source {
            Source::List(list) => list,
            _ => return None,
        },
    };
    if let Op::Bound(name) = program.graph[list].op { Some(name) } else { None }
}
