//! The `where` of `--mean 'E where C=FILE'`.

use crate::cli::target::unquoted;
use crate::diagnostic::Span;
use crate::program::Type::{Float, Int, Truth};
use crate::program::{NodeId, Op, Program, Value};

/// What a mean takes of each cell.
pub(super) struct Probe {
    pub value: NodeId,
    pub condition: Option<NodeId>,
}

/// `E` and `C`. A `where` inside brackets belongs to a query, and one in quotes to a text.
pub(super) fn split(text: &str) -> (&str, Option<&str>) {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut depth = 0;
    for (at, c) in unquoted(text).0 {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ if depth == 0 && !text[..at].ends_with(is_in_word) => {
                let rest = text[at..].strip_prefix("where");
                if let Some(condition) = rest.filter(|rest| !rest.starts_with(is_in_word)) {
                    return (text[..at].trim_end(), Some(condition.trim_start()));
                }
            }
            _ => {}
        }
    }
    (text, None)
}

/// Pairs the program's probes, of which a mean with a condition has two. Its value becomes
/// `if C then E else 0`, so that `E` cannot fail where the run does not count.
pub(super) fn probes(
    program: &mut Program,
    have_conditions: impl Iterator<Item = bool>,
) -> Vec<Probe> {
    let mut nodes = program.probes.clone().into_iter();
    let pair = |has_condition: bool| {
        let mut value = nodes.next()?;
        let condition = if has_condition { nodes.next() } else { None };
        let (graph, span) = (&mut program.graph, Span::default());
        if let Some(condition) = condition
            && let (ty @ (Truth | Int | Float), Truth) = (graph[value].ty, graph[condition].ty)
        {
            let zero = graph.add(Op::Literal(Value::from_code(0, ty)), ty, span);
            value = graph.add(Op::If(condition, value, zero), ty, span);
            program.probes.push(value);
        }
        Some(Probe { value, condition })
    };
    have_conditions.filter_map(pair).collect()
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn only_a_where_at_the_top_divides() {
        assert_eq!(split("sum(h where a) where(b)"), ("sum(h where a)", Some("(b)")));
        assert_eq!(split("c == '(' where b"), ("c == '('", Some("b")));
        for whole in ["nowhere + where_to", "count(a where b)", "\"a where b\""] {
            assert_eq!(split(whole), (whole, None));
        }
    }
}
