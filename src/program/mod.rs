//! A checked rule file: the one typed form that the planner and every plan read.

mod choice;
mod colors;
mod comprehension;
mod declaration;
mod direction;
mod display;
mod graph;
mod headings;
mod ids;
mod node;
mod roots;
mod search;
mod statement;
mod template;
mod value;

pub(crate) use choice::*;
pub(crate) use colors::*;
pub(crate) use comprehension::*;
pub(crate) use declaration::*;
pub(crate) use direction::*;
pub(crate) use graph::*;
pub(crate) use ids::*;
pub(crate) use node::*;
pub(crate) use search::*;
pub(crate) use statement::*;
pub(crate) use template::*;
pub(crate) use value::*;

use crate::diagnostic::{Code, Span};

/// Each takes a walk over its function.
const MOST_CALLS_TRIED: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub graph: Graph,
    /// At least one.
    pub kinds: Vec<Kind>,
    pub fields: Vec<Field>,
    pub vars: Vec<Var>,
    /// The vars that take their first values as set-up ends: in file order, each after those it uses.
    pub var_order: Vec<VarId>,
    pub params: Vec<Param>,
    pub reads: Vec<ReadName>,
    /// The `let`s, so that a node can be called by the user's name for it.
    pub lets: Vec<(String, NodeId)>,
    /// The searches by their names. One with no state may be an [`Op::Distance`].
    pub searches: Vec<(String, NodeId)>,
    /// How many locals there are.
    pub locals: usize,
    /// The calls of the file's own functions.
    pub calls: Vec<CallSite>,
    pub edges: Edges,
    /// 0 or 1.
    pub origin: i64,
    pub is_3d: bool,
    pub cases: Cases,
    pub setup: Vec<Setup>,
    /// Both in file order. Those without `each step` stand in the set-up too.
    pub choices: Vec<Choice>,
    pub surveys: Vec<Survey>,
    /// Loose rules and `set`s are one phase. A file with neither has none.
    pub phases: Vec<Phase>,
    /// At least one, in file order.
    pub stops: Vec<Stop>,
    pub everys: Vec<Every>,
    pub prints: Vec<Print>,
    pub examples: Vec<Example>,
    /// The first read of the clock that makes the file clocked, if there is one.
    pub clocked: Option<Span>,
    /// Expressions given from outside the file, such as that of `--track`, in the order given.
    pub probes: Vec<NodeId>,
    /// The whole-grid values that a caller wants after each step.
    pub series: Vec<NodeId>,
    /// The statements with an `# allow:` comment, in file order, and the code of each.
    pub allowed: Vec<(Span, Code)>,
}

impl Program {
    /// The name of the field, the `let` or the search that a node is.
    pub fn name_of(&self, id: NodeId) -> Option<&str> {
        Some(match self.graph[id].op {
            Op::Field(field) => &self.fields[field.index()].name,
            _ => &self.lets.iter().chain(&self.searches).find(|named| named.1 == id)?.0,
        })
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.phases.iter().flat_map(|phase| &phase.rules)
    }

    /// Every statement of the set-up in file order, those inside blocks too.
    pub fn all_setup(&self) -> impl Iterator<Item = &Setup> {
        self.setup.iter().flat_map(Setup::with_inner)
    }

    /// The rules of the `start`s.
    pub fn starts(&self) -> impl Iterator<Item = &Rule> {
        self.all_setup().filter_map(|statement| match &statement.action {
            Action::Start(rule) => Some(rule),
            _ => None,
        })
    }

    pub fn sets(&self) -> impl Iterator<Item = &Set> {
        self.phases.iter().flat_map(|phase| &phase.sets)
    }

    /// Whether a cell that follows this rule cannot be moved into, even if it does not move itself.
    pub fn holds_its_cell(&self, rule: &Rule) -> bool {
        rule.effects.iter().any(|effect| match *effect {
            Effect::Become(_) | Effect::BecomeAs(_) => true,
            Effect::Write(field, _) => self.fields[field.index()].carried,
            Effect::Move(_) | Effect::Elsewhere(_) => false,
        })
    }

    /// Whether a step may change a var.
    pub fn changes_vars(&self) -> bool {
        let mut deliveries = self.rules().flat_map(Rule::deliveries);
        self.forks()
            || self.sets().next().is_some()
            || deliveries.any(|delivery| delivery.var().is_some())
    }

    /// The call nearest to a statement through which it comes to a node inside a function.
    pub fn call_behind(&self, id: NodeId, written: Span, statement: Span) -> Option<Span> {
        self.calls.iter().find(|call| call.body.contains(written))?;
        let is_outermost = |call: &&CallSite| statement.contains(call.span);
        let calls = self
            .calls
            .iter()
            .filter(is_outermost)
            .chain(self.calls.iter().filter(|call| call.body.contains(written)));
        let leads_there =
            |call: &&CallSite| self.graph.below([call.node]).binary_search(&id).is_ok();
        calls.take(MOST_CALLS_TRIED).find(leads_there).map(|call| call.span)
    }

    /// Whether a comment silences this warning at this place.
    pub fn allows(&self, code: Code, span: Span) -> bool {
        let first = self.allowed.partition_point(|allowed| allowed.0.end < span.end);
        let mut here = self.allowed[first..].iter().take_while(|allowed| allowed.0.contains(span));
        here.any(|allowed| allowed.1 == code)
    }

    /// Everything that these nodes depend on.
    pub fn uses(&self, nodes: impl IntoIterator<Item = NodeId>) -> Uses {
        nodes.into_iter().fold(Uses::empty(), |uses, id| uses | self.graph[id].uses)
    }
}
