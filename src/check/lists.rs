//! Lists, and the order of cells.

use std::sync::Arc;

use super::call::Call;
use super::checker::{Checker, every};
use super::place::Closed;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Binary, Direction, NodeId, Op, Range, Rays, Type, Unary, Uses, Value};
use crate::syntax::{ExprId, Infix};

impl Checker<'_> {
    /// `list(...)` and `sorted(...)`, with no `for`.
    pub(super) fn list(&mut self, call: Call, sorts: bool) -> Option<NodeId> {
        if !sorts && call.arguments.len() > 1 {
            return self.written_list(call);
        }
        let (argument, by) =
            if sorts { self.with_key(call)? } else { (self.plain::<1>(call)?[0], None) };
        self.takes_no_range(argument, call)?;
        let (term, filter) = self.over_grid(argument, Self::printable)?;
        let value = self.split(argument, Infix::Where).map_or(argument, |sides| sides.0);
        let list = match (self.ty(term).list(), by) {
            (Some(ty), Some(_)) => {
                let (filter, keys) =
                    (filter.unwrap_or_else(|| self.always(call.span)), self.keys_of_cells(by)?);
                return Some(self.add(Op::Ranked { term, filter, keys }, ty, call.span));
            }
            (Some(ty), None) => self.add(Op::List { term, filter }, ty, call.span),
            (None, None) if sorts && filter.is_none() => term,
            (None, _) => {
                let help = match sorts {
                    true => format!(
                        "name its items, as in `sorted(x for x in {}, by: ...)`",
                        self.quote(value)
                    ),
                    false => "a list cannot hold lists".to_owned(),
                };
                return self.fail(
                    self.needs(value, term, "a value for each cell", &call.who()).help(help),
                );
            }
        };
        if sorts { self.sorted(list, (value, term), call) } else { Some(list) }
    }

    /// Sorts a list that is made of `term`.
    pub(super) fn sorted(
        &mut self,
        list: NodeId,
        (value, term): (ExprId, NodeId),
        call: Call,
    ) -> Option<NodeId> {
        match self.ty(list) {
            ty @ Type::List(Type::Int | Type::Float | Type::Char) => Some(self.add(Op::Unary(Unary::Sorted, list), ty, call.span)),
            _ => self.fail(
                self.needs(value, term, "numbers or chars", &call.who())
                    .help("nothing else has an order; give one with `by:`, or keep them as they come with `list`"),
            ),
        }
    }

    /// The first argument, and what follows `by:`.
    fn with_key(&mut self, call: Call) -> Option<(ExprId, Option<ExprId>)> {
        let (first, arguments) = call.arguments.split_at(call.arguments.len().min(1));
        let [argument] = self.plain(Call { arguments: first, ..call })?;
        Some((argument, self.labelled(Call { arguments, ..call }, ["by"])?[0]))
    }

    fn takes_no_range(&mut self, argument: ExprId, call: Call) -> Option<()> {
        if self.split(argument, Infix::In).is_none() {
            return Some(());
        }
        self.fail(call.misused(
            format!("{} covers the whole grid, and takes no range", call.who()),
            self.span(argument),
        ))
    }

    fn keys_of_cells(&mut self, by: Option<ExprId>) -> Option<Vec<NodeId>> {
        let keys = self.keys(by)?;
        by.map_or(Some(()), |id| self.closed(id, Closed::Query)).map(|()| keys)
    }

    /// `best(C, by: K)`.
    pub(super) fn best(&mut self, call: Call) -> Option<NodeId> {
        let (argument, by) = self.with_key(call)?;
        self.takes_no_range(argument, call)?;
        let (filter, keys) = (self.truth(argument, &call.who()), self.keys_of_cells(by));
        let (filter, keys) = (filter?, keys?);
        self.closed(argument, Closed::Query)?;
        Some(self.add(Op::Best { filter, keys }, Type::Truth, call.span))
    }

    fn written_list(&mut self, call: Call) -> Option<NodeId> {
        let ids = self.unlabelled(call)?;
        let nodes = every(ids.iter().map(|&id| self.printable(id)))?;
        let message = |_: &str| "a list is one value for the whole grid".to_owned();
        let help = "choose among per-cell values with `if`, or write `list(E where C)` for one value from each cell";
        ids.iter()
            .try_for_each(|&id| self.refuse(id, Uses::PLACE, code::PER_CELL, message, help))?;
        Some(self.items(&ids, nodes, call.span)?.0)
    }

    /// A list of whole-grid values, and their one type.
    pub(super) fn items(
        &mut self,
        ids: &[ExprId],
        nodes: Vec<NodeId>,
        span: Span,
    ) -> Option<(NodeId, Type)> {
        let item = self.one_type(ids, &nodes, "a list")?;
        let Some(ty) = item.list() else {
            return self.fail(
                self.needs(ids[0], nodes[0], "single values", "a list")
                    .help("a list holds neither lists nor kinds"),
            );
        };
        let nodes: Vec<NodeId> =
            nodes.into_iter().map(|node| self.convert(node, item, span)).collect();
        let literals: Option<Vec<Value>> =
            nodes.iter().map(|&node| self.program.graph.literal(node).cloned()).collect();
        let op = match literals.filter(|_| item != Type::Text) {
            Some(values) => Op::Literal(Value::List(Arc::new(values))),
            None => Op::Items(nodes),
        };
        Some((self.add(op, ty, span), item))
    }

    /// `index(L, x)`.
    pub(super) fn index_of(&mut self, call: Call) -> Option<NodeId> {
        let [first, second] = self.plain(call)?;
        let (list, value) = (self.list_value(first, &call.who()), self.value(second));
        let (list, value) = (list?, value?);
        if !matches!(self.ty(list), Type::List(item) if item.shared(self.ty(value)).is_some()) {
            let error = self.unlike(
                "a value can be found only among its like",
                (first, list),
                (second, value),
            );
            return self.fail(error.help("look for a value of the items' type"));
        }
        let from_zero = self.add(Op::Binary(Binary::Index, list, value), Type::Int, call.span);
        if self.program.origin == 0 {
            return Some(from_zero);
        }
        let origin = self.int(self.program.origin, call.span);
        Some(self.binary(Binary::Add, from_zero, origin, call.span))
    }

    /// `directions(R)`.
    pub(super) fn directions(&mut self, call: Call) -> Option<NodeId> {
        let [argument] = self.plain(call)?;
        let (range, is_3d) = (self.range(argument)?, self.program.is_3d);
        let is_one = |length| self.program.graph.literal(length) == Some(&Value::Int(1));
        let most_axes = match self.program.graph[range].range {
            Range::Rays(Rays::Cross, length) if is_one(length) => 1,
            Range::Rays(Rays::Star, length) if is_one(length) && !is_3d => 2,
            _ => {
                let which = if is_3d { "`cross` on a 3-D grid" } else { "`cross` or `star`" };
                let error =
                    Diagnostic::new(code::BAD_RANGE, format!("`directions` takes only {which}"));
                return self.fail(
                    error
                        .label(self.span(argument), "")
                        .help("write others out, as in `list(up, down_left, down_right)`"),
                );
            }
        };
        let fits = |way: &Direction| {
            (is_3d || !way.crosses_layers())
                && way.offset().iter().filter(|&&n| n != 0).count() <= most_axes
        };
        let mut ways: Vec<Direction> = Direction::ALL.into_iter().filter(fits).collect();
        ways.sort_by_key(|way| way.offset());
        let list = Value::List(Arc::new(ways.into_iter().map(Value::Direction).collect()));
        Some(self.add(Op::Literal(list), Type::List(&Type::Direction), call.span))
    }
}
