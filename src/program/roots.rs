//! The expressions that a program's statements hold. A run evaluates only these and their parts.

use super::{Action, Cases, NodeId, Phase, Print, Program, Rounds, Rule, StopTest};

impl Program {
    /// Those of the stops, and of the prints inside them.
    pub fn roots_of_stops(&self) -> Vec<NodeId> {
        let mut roots = Vec::new();
        for stop in &self.stops {
            match stop.test {
                StopTest::When(node) | StopTest::After(node) => roots.push(node),
                StopTest::Stable | StopTest::Repeated => {}
            }
            roots.extend(stop.prints.iter().flat_map(Print::nodes));
        }
        roots
    }

    pub fn roots_besides_stops(&self) -> Vec<NodeId> {
        let mut roots = self.probes.clone();
        roots.extend(self.all_setup().flat_map(|statement| statement.action.nodes()));
        if let Cases::Until(condition, _) = self.cases {
            roots.push(condition);
        }
        roots.extend(self.fields.iter().flat_map(|field| [field.first, field.outside]).flatten());
        roots.extend(self.vars.iter().map(|var| var.first));
        roots.extend(self.phases.iter().flat_map(Phase::head));
        roots.extend(self.step_choices().flat_map(|choice| choice.nodes()));
        roots.extend(self.surveys.iter().flat_map(|survey| survey.nodes()));
        roots.extend(self.rules().flat_map(Rule::nodes));
        roots.extend(self.sets().flat_map(|set| [Some(set.value), set.condition]).flatten());
        roots.extend(self.everys.iter().map(|every| every.gap));
        let prints = self.everys.iter().flat_map(|every| &every.prints).chain(&self.prints);
        roots.extend(prints.flat_map(Print::nodes));
        roots
    }
}

impl Action {
    /// The expressions that it evaluates itself, without those of its blocks.
    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Action::Read(_) | Action::On(_) | Action::FirstValue(_) | Action::FirstOfVar(_) => {
                Vec::new()
            }
            Action::ReadList { length, .. } | Action::ReadTable { length, .. } => {
                length.iter().copied().collect()
            }
            Action::ReadGrid { size, .. } => size.iter().flatten().copied().collect(),
            Action::Fill { size, .. } => size.to_vec(),
            Action::Choose(choice) => choice.nodes(),
            Action::Start(rule) => rule.nodes().collect(),
            Action::Set(set) => set.condition.into_iter().chain([set.value]).collect(),
            Action::Repeat { rounds: Rounds::Count(count), .. } => vec![*count],
            Action::Repeat { rounds: Rounds::UntilEnd | Rounds::UntilLineEnds, .. } => Vec::new(),
            Action::Require { condition, message } => vec![*condition, *message],
            Action::Assume { condition, .. } => vec![*condition],
        }
    }
}
