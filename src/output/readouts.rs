//! Nodes that are added to a program so that a run's state can be read from outside.

use crate::diagnostic::Span;
use crate::program::{Edges, FieldId, Fold, KindId, NodeId, Op, Program, Type};

/// The nodes that read a cell's kind and each of its fields.
#[derive(Clone)]
pub(crate) struct Readouts {
    pub kind: NodeId,
    pub fields: Vec<NodeId>,
}

impl Readouts {
    pub fn add_to(Program { graph, fields, .. }: &mut Program) -> Readouts {
        let mut add = |op, ty| graph.add(op, ty, Span::default());
        let fields = fields.iter().enumerate();
        Readouts {
            fields: fields
                .map(|(nth, field)| add(Op::Field(FieldId::new(nth)), field.ty))
                .collect(),
            kind: add(Op::Kind, Type::Kind),
        }
    }
}

/// Adds `count(KIND)` to the program for each named kind, so that the plans keep it up as they do
/// the file's own. The blank kind of an endless grid has no count.
pub(crate) fn add_counts(program: &mut Program) -> Vec<(KindId, NodeId)> {
    let mut counts = Vec::new();
    for kind in (0..program.kinds.len()).map(KindId::new) {
        if program.kinds[kind.index()].name.is_empty() || program.edges == Edges::Grow(kind) {
            continue;
        }
        let term = program.graph.add(Op::IsKind(kind), Type::Truth, Span::default());
        let count = Op::Total { fold: Fold::Count, term, filter: None };
        counts.push((kind, program.graph.add(count, Type::Int, Span::default())));
    }
    counts
}
