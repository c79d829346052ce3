//! The expressions that a program's statements hold. A run evaluates only these and their parts.

use super::{Action, Cases, NodeId, Print, Program, Rule, Setup, StopTest};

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
        add_setup(&self.setup, &mut roots);
        if let Cases::Until(condition, _) = self.cases {
            roots.push(condition);
        }
        roots.extend(self.fields.iter().flat_map(|field| [field.first, field.outside]).flatten());
        roots.extend(self.vars.iter().map(|var| var.first));
        roots.extend(self.phases.iter().filter_map(|phase| phase.condition));
        roots.extend(self.rules().flat_map(Rule::nodes));
        roots.extend(self.sets().flat_map(|set| [Some(set.value), set.condition]).flatten());
        roots.extend(self.everys.iter().map(|every| every.gap));
        let prints = self.everys.iter().flat_map(|every| &every.prints).chain(&self.prints);
        roots.extend(prints.flat_map(Print::nodes));
        roots
    }
}

fn add_setup(statements: &[Setup], roots: &mut Vec<NodeId>) {
    for statement in statements {
        match &statement.action {
            Action::ReadValues(_) | Action::FirstValue(_) => {}
            Action::ReadList { length, .. } => roots.extend(length),
            Action::ReadGrid { size, .. } => roots.extend(size.iter().flatten()),
            Action::Fill { size, .. } => roots.extend(size),
            Action::Start(rule) => roots.extend(rule.nodes()),
            Action::Repeat { count, body } => {
                roots.extend(count);
                add_setup(body, roots);
            }
            Action::Require { condition, message } => roots.extend([condition, message]),
        }
    }
}
