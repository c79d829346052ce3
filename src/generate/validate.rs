//! Says why an input is not valid, and which bounds the valid ones reach.

use std::collections::BTreeMap;

use super::blame::{CellTest, culprit};
use super::clues::{condition_of, list_behind, names_in, stands_alone};
use super::domain::code_of;
use super::draft::{place_of, places};
use super::solve::{Solver, Unknown, opposite};
use super::{Generator, Sample, strict};
use crate::diagnostic::codes::run::REQUIREMENT;
use crate::diagnostic::{Class, Diagnostic, Result, Span, quoted};
use crate::library::Stage;
use crate::program::{
    Action, Binary, BoundId, Fold, Gather, NodeId, Op, Program, Setup, Type, Unary, Value,
};

/// The bounds that the `assume`s and `require`s state, and whether some input has reached each.
#[derive(Default)]
pub(crate) struct Bounds(BTreeMap<(Span, NodeId), (Bound, bool)>);

/// `value` may be `bound + offset`, and nothing past it.
#[derive(Clone, Copy)]
struct Bound {
    value: NodeId,
    bound: NodeId,
    offset: i64,
    /// The `where` of an `all` around it.
    filter: Option<NodeId>,
    /// The list of which `value` is each item.
    list: Option<BoundId>,
}

impl<'r> Generator<'r> {
    /// Refuses a text that is not valid.
    pub fn validate(&self, text: &str) -> Result<()> {
        self.set_up(text).map_err(|error| {
            match error.code == REQUIREMENT || error.code.class == Class::Run {
                true => self.read(text.into(), None).err().unwrap_or(error),
                false => error,
            }
        })
    }

    /// Takes a valid text apart, and notes the bounds that it reaches.
    pub fn read(&self, text: String, mut bounds: Option<&mut Bounds>) -> Result<Sample<'r>> {
        let draft = self.transcribe(&text, &mut |stage, statement, error| match error {
            Some(error) => Err(self.with_the_cause(stage, statement, error)),
            None => {
                bounds.iter_mut().for_each(|bounds| bounds.note(stage, statement));
                Ok(())
            }
        })?;
        Ok(Sample { text, draft })
    }

    /// Refuses a text that is not laid out as a judge's is. `saved` still has its BOM and its CRs.
    pub fn must_be_strict(&self, sample: &Sample, saved: &str) -> Result<()> {
        let program = self.clues.program;
        strict::compare(program, saved, &self.layout.text(program, &sample.draft))
    }

    /// Adds the cell or the values at fault to the error of a test.
    fn with_the_cause(
        &self,
        stage: &Stage,
        statement: &Setup,
        mut error: Box<Diagnostic>,
    ) -> Box<Diagnostic> {
        // An `assume` that cannot even be evaluated does not hold.
        if matches!(statement.action, Action::Assume { .. }) && error.code.class == Class::Run {
            error.code.class = Class::Input;
        }
        let Some(condition) = condition_of(statement).filter(|_| error.code == REQUIREMENT) else {
            return error;
        };
        let (world, (node, wanted)) = (stage.world(), culprit(stage, condition, || None));
        let graph = &world.program.graph;
        let (test, cell) = match (CellTest::against(&graph[node].op, wanted), &graph[node].op) {
            (Some(test), _) => {
                let first = test.results(stage).position(|is_at_fault| is_at_fault);
                (test.term, first.map(|cell| place_of(world.grid.size, cell).map(|at| at as i64)))
            }
            (None, &Op::Cell(term, position)) => {
                let at = position.map(|at| Some(stage.peek(at)?.code() - world.program.origin));
                (term, at[0].zip(at[1]).zip(at[2]).map(|((layer, row), col)| [layer, row, col]))
            }
            _ => (node, None),
        };
        let shown = |node: NodeId| {
            let value = match cell {
                Some(cell) => stage.peek_at(node, cell)?,
                None => stands_alone(world.program, node).then(|| stage.peek(node))??,
            };
            let name = quoted(&self.spelling(node, statement.span));
            Some(match value {
                Value::Char(c) => format!("{name} is {c:?}"),
                Value::Kind(_) | Value::List(_) => return None,
                value => format!("{name} is {value}"),
            })
        };
        let mut causes: Vec<String> =
            operands(world.program, test).into_iter().filter_map(shown).collect();
        if let Some(cell) = cell {
            let kind = stage.peek_at(self.rules.readouts().kind, cell);
            let kind = kind.map_or("", |kind| &world.program.kinds[kind.code() as usize].name);
            let kind = if kind.is_empty() { "at fault".into() } else { quoted(kind) };
            causes.insert(0, format!("cell {} is {kind}", world.show(cell)));
        }
        causes.extend(item_at_fault(stage, node, wanted));
        if !causes.is_empty() {
            error.message += &format!(": {}", causes.join(", and "));
        }
        error
    }

    /// A node as the file writes it.
    fn spelling(&self, node: NodeId, statement: Span) -> String {
        let program = self.clues.program;
        let span = program.graph.span_within(node, statement);
        let named = program.lets.iter().find(|named| named.1 == node && !statement.contains(span));
        named.map_or(&self.rules.text()[span.start..span.end], |named| &named.0).into()
    }

    /// Each bound that no input has reached, as the equation that would hold there.
    pub fn unreached(&self, bounds: &Bounds) -> Vec<(Span, String)> {
        let unreached = bounds.0.iter().filter(|(_, (_, is_reached))| !is_reached);
        let equations =
            unreached.map(|(&(statement, _), &(Bound { value, bound, offset, .. }, _))| {
                let [value, bound] = [value, bound].map(|node| self.spelling(node, statement));
                let offset = ["- 1", "", "+ 1"][(offset + 1) as usize];
                (statement, format!("{value} == {bound} {offset}").trim_end().to_owned())
            });
        equations.collect()
    }
}

/// The first item of a list that is outside the bounds which a test sets for all.
fn item_at_fault(stage: &Stage, test: NodeId, wanted: bool) -> Option<String> {
    let (world, program) = (stage.world(), stage.world().program);
    names_in(program, test).into_iter().find_map(|name| {
        let is_known =
            |node| stands_alone(program, node) && !names_in(program, node).contains(&name);
        let known = |node| is_known(node).then(|| stage.peek(node))?;
        let allowed = Solver::new(program, Unknown::Name(name), &known).solve(test, wanted);
        let mut items = world.read(name).items().iter().zip(program.origin..);
        let (item, index) = items.find(|(item, _)| !allowed.contains(code_of(item)))?;
        Some(format!("`{}[{index}]` is {item}", program.reads[name.index()].name))
    })
}

fn unconverted(program: &Program, node: NodeId) -> NodeId {
    if let Op::Unary(Unary::Float, inner) = program.graph[node].op { inner } else { node }
}

/// What the comparisons in a test compare, without the literals.
fn operands(program: &Program, test: NodeId) -> Vec<NodeId> {
    const MOST: usize = 4;
    let (graph, mut open, mut found) = (&program.graph, vec![test], Vec::new());
    for _ in 0..100 {
        let Some(node) = open.pop() else { break };
        match graph[node].op {
            Op::And(a, b) | Op::Or(a, b) => open.extend([b, a]),
            Op::Unary(Unary::Not, inner) => open.push(inner),
            Op::Binary(op, a, b) if op.compares() => {
                for side in [a, b].map(|side| unconverted(program, side)) {
                    if !is_written_out(program, side)
                        && !found.contains(&side)
                        && found.len() < MOST
                    {
                        found.push(side);
                    }
                }
            }
            _ => {}
        }
    }
    found
}

fn is_written_out(program: &Program, node: NodeId) -> bool {
    let is_plain = |&id: &NodeId| {
        matches!(program.graph[id].op, Op::Literal(_) | Op::Unary(..) | Op::Binary(..))
    };
    program.graph.below([node]).iter().all(is_plain)
}

/// The bounds that a condition states, each with its comparison.
fn stated(program: &Program, condition: NodeId) -> Vec<(NodeId, Bound)> {
    let (graph, mut bounds) = (&program.graph, Vec::new());
    for test in graph.conjuncts([condition]) {
        let (tests, filter, query) = match graph[test].op {
            Op::Total { fold: Fold::All, term, filter } => (graph.conjuncts([term]), filter, None),
            Op::For(ref query)
                if query.gather == Gather::Fold(Fold::All) && query.filter.is_none() =>
            {
                (graph.conjuncts([query.term]), None, Some(query))
            }
            _ => (vec![test], None, None),
        };
        for test in tests {
            let (op, a, b) = match graph[test].op {
                Op::Binary(op, a, b) => (op, a, b),
                Op::Unary(Unary::Not, inner) => match graph[inner].op {
                    Op::Binary(op, a, b) => (opposite(op), a, b),
                    _ => continue,
                },
                _ => continue,
            };
            let (op, value, bound) =
                if is_written_out(program, a) { (op.mirrored(), b, a) } else { (op, a, b) };
            let offset = match op {
                Binary::LessOrEqual | Binary::GreaterOrEqual => 0,
                Binary::Less if graph[a].ty != Type::Float => -1,
                Binary::Greater if graph[a].ty != Type::Float => 1,
                _ => continue,
            };
            let list = query.and_then(|query| list_behind(program, query, value));
            let is_plain = query.is_none() || list.is_some() && stands_alone(program, bound);
            if is_plain && !graph.literal(bound).is_some_and(Value::is_infinite) {
                bounds.push((test, Bound { value, bound, offset, filter, list }));
            }
        }
    }
    bounds
}

impl Bounds {
    fn note(&mut self, stage: &Stage, statement: &Setup) {
        let Some(condition) = condition_of(statement) else { return };
        let world = stage.world();
        for (test, bound) in stated(world.program, condition) {
            let (_, is_reached) = self.0.entry((statement.span, test)).or_insert((bound, false));
            let meets = |value: &dyn Fn(NodeId) -> Option<Value>| {
                let [at, end] =
                    [bound.value, bound.bound].map(|node| value(node).as_ref().map(code_of));
                bound.filter.is_none_or(|filter| value(filter).is_some_and(|holds| holds.is_true()))
                    && at.zip(end).is_some_and(|(at, end)| at == end.saturating_add(bound.offset))
            };
            *is_reached = *is_reached
                || match bound.list {
                    Some(list) => world.read(list).items().iter().any(|item| {
                        meets(&|node| {
                            if node == bound.value { Some(item.clone()) } else { stage.peek(node) }
                        })
                    }),
                    None if stands_alone(world.program, test) && bound.filter.is_none() => {
                        meets(&|node| stage.peek(node))
                    }
                    None => places(world.grid.size)
                        .any(|place| meets(&|node| stage.peek_at(node, place.map(|at| at as i64)))),
                };
        }
    }
}
