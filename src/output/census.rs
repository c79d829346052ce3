//! How many cells each kind has.

use crate::diagnostic::Span;
use crate::program::{Edges, Fold, KindId, NodeId, Op, Program, Type};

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
