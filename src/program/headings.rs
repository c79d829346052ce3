//! Which directions an expression can come to.

use super::{Direction, FieldId, NodeId, Op, Program, Type, Unary, Value};

impl Program {
    /// Turning keeps a straight direction straight, so a field or a var holds only what the file
    /// names somewhere, turned about, unless a field `is_given` its values from outside.
    pub fn directions_of(&self, id: NodeId, is_given: &dyn Fn(FieldId) -> bool) -> Vec<Direction> {
        let graph = &self.graph;
        let is_direction =
            |id: &NodeId| matches!(graph[*id].ty, Type::Direction | Type::List(Type::Direction));
        let is_open =
            |id: &NodeId| !matches!(graph[*id].op, Op::Literal(_) | Op::If(..) | Op::Pick { .. });
        let mut nodes: Vec<NodeId> = graph.below([id]).into_iter().filter(is_direction).collect();
        if nodes.iter().any(is_open) {
            nodes = graph.nodes().map(|node| node.0).filter(is_direction).collect();
        }
        let (mut named, mut turns) = (Vec::new(), false);
        for id in nodes {
            match graph[id].op {
                Op::Literal(Value::Direction(direction)) => named.push(direction),
                Op::Unary(Unary::TurnLeft | Unary::TurnRight | Unary::Reverse, _) => turns = true,
                Op::Literal(ref list) => {
                    named.extend(list.items().iter().map(|way| Direction::ALL[way.code() as usize]))
                }
                Op::Field(field) if !is_given(field) => {}
                // These pass on a direction that comes from another node.
                Op::Var(_)
                | Op::If(..)
                | Op::Pick { .. }
                | Op::Fallback(..)
                | Op::Item { .. }
                | Op::At(..)
                | Op::My(_)
                | Op::Cell(..)
                | Op::Only(..)
                | Op::Local(_)
                | Op::Marked(_)
                | Op::Items(_)
                | Op::For(_) => {}
                // Whatever else gives a direction may give any.
                _ => return Direction::ALL.to_vec(),
            }
        }
        let may_be = |way: &Direction| {
            let turned = (0..4).map(|quarters| way.turned(quarters).unwrap_or(way.reversed()));
            turned.filter(|_| turns).chain([*way]).any(|other| named.contains(&other))
        };
        Direction::ALL.into_iter().filter(may_be).collect()
    }
}
