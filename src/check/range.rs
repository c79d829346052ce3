//! Turns an expression into a range.

use super::call::Call;
use super::checker::{Checker, Facts, Lowered, every};
use super::place::Closed;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Binary, Direction, Edges, NodeId, Op, Range, RangeId, Rays, Type, Value};
use crate::syntax::builtins::{self, RANGES, Shape};
use crate::syntax::{Argument, ExprId, ExprKind, Infix, Name};

const UNION: Infix = Infix::Arithmetic(Binary::Add);

fn bad_range(message: &str, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::BAD_RANGE, message).label(span, "")
}

impl Checker<'_> {
    pub(super) fn range(&mut self, id: ExprId) -> Option<RangeId> {
        let range = self.descend(id, |checker| checker.lower_range(id))?;
        self.within_depth(self.program.graph[range].depth, id)?;
        self.lowered[id.0] = Lowered::Range(range);
        Some(range)
    }

    fn lower_range(&mut self, id: ExprId) -> Option<RangeId> {
        let span = self.span(id);
        let range = match &self.tree[id].kind {
            ExprKind::Broken => return None,
            ExprKind::Group(inner) => return self.range(*inner),
            ExprKind::Name(text) if self.locals.contains_key(&id) && !self.is_range_name(text) => {
                return self.fail(self.local_as_range(self.locals[&id], span));
            }
            ExprKind::Name(text) => {
                let name = &Name { text: text.clone(), span };
                return self.named_range(name, &[], span);
            }
            ExprKind::Call(name, arguments) => {
                return self.named_range(name, arguments, span);
            }
            &ExprKind::Infix(UNION, a, b) => {
                let [a, b] = [a, b]
                    .map(|part| self.offsets_only(part, "a region cannot be part of a union"));
                Range::Union(a?, b?)
            }
            &ExprKind::Infix(Infix::BlockedBy, rays, condition) => {
                let (inner, blocks) =
                    (self.range(rays), self.range_condition(id, condition, "`blocked by`"));
                if self.range_facts[inner?.index()].contains(Facts::NOT_RAYS) {
                    return self.fail(bad_range("only rays can be blocked", self.span(rays)).help(
                        "the rays are `cross`, `star` and single directions such as `up(3)`; a \
                         `where` comes after `blocked by`",
                    ));
                }
                Range::Blocked(inner?, blocks?)
            }
            &ExprKind::Infix(Infix::Where, inner, condition) => {
                let (inner, keeps) =
                    (self.range(inner), self.range_condition(id, condition, "`where`"));
                Range::Where(inner?, keeps?)
            }
            other => {
                let help = match other {
                    ExprKind::Infix(Infix::Or, ..) => {
                        "join ranges with `+`; to join conditions, close the query's `)` first"
                    }
                    ExprKind::Infix(Infix::And, ..) => {
                        "a condition on the range's cells follows `where`; for one on this cell, close the query's `)` first"
                    }
                    ExprKind::Infix(Infix::Compare(_), ..) => {
                        "close the query's `)` before comparing"
                    }
                    ExprKind::Infix(Infix::Arithmetic(Binary::Subtract), ..) => {
                        "leave cells out with `where`, as in `box(2) where dist > 1`"
                    }
                    ExprKind::Tuple(_) | ExprKind::Position(_) => {
                        "list offsets as in `offsets((0, 1), (1, 0))`; test a value for several with `is`, \
                         as in `n is 1 | 4`"
                    }
                    _ => "write a range, such as `cross`, `star` or `box(2)`",
                };
                return self.fail(bad_range("this is not a range", span).help(help));
            }
        };
        Some(self.add_range(range, span))
    }

    fn offsets_only(&mut self, id: ExprId, message: &str) -> Option<RangeId> {
        let range = self.range(id)?;
        if !self.range_facts[range.index()].contains(Facts::REGION) {
            return Some(range);
        }
        self.fail(
            bad_range(message, self.span(id))
                .help("only ranges of fixed offsets, such as `cross` or `box(2)`, can stand here"),
        )
    }

    /// The condition of the `blocked by` or `where` that `whole` is.
    fn range_condition(&mut self, whole: ExprId, id: ExprId, who: &str) -> Option<NodeId> {
        if let Some((condition, last)) = self.split(id, UNION)
            && let Some(name) = self.head_name(last)
            && self.is_range_name(name)
            && !self.values.contains_key(name)
            && self.symbol_named(last).or(self.callee(last)).is_none()
        {
            let before = Span::new(self.span(whole).start, self.span(condition).end);
            let last = self.quote(last);
            return self.fail(
                Diagnostic::new(
                    code::NEEDS_PARENTHESES,
                    format!("the condition of {who} runs on, so `+ {last}` is part of it"),
                )
                .label(self.span(id), "all this is the condition")
                .help(format!("write `({}) + {last}`", self.quote_span(before)))
                .fix(before, format!("({})", &self.text[before.start..before.end])),
            );
        }
        let condition = self.truth(id, who)?;
        self.no_draw_in_range(id).map(|()| condition)
    }

    fn named_range(&mut self, head: &Name, arguments: &[Argument], span: Span) -> Option<RangeId> {
        let (name, is_bare) = (head.text.as_str(), span == head.span);
        if let Some(&symbol) = self.ranges.get(name) {
            self.refer(symbol, head.span)?;
            if !is_bare {
                let error = Diagnostic::new(
                    code::WRONG_ARGUMENTS,
                    format!("the range `{name}` takes no arguments"),
                );
                return self.fail(
                    error
                        .label(span, "")
                        .label(self.symbol(symbol).name.span, "declared here")
                        .help(format!("write plain `{name}`")),
                );
            }
            let Lowered::Range(range) = self.lowered[self.symbol(symbol).definition?.0] else {
                return None;
            };
            return Some(range);
        }
        let Some(builtin) = builtins::find(RANGES, name) else {
            if self.values.get(name).is_some_and(|&id| self.has_failed(id)) {
                return None;
            }
            return self.fail(self.unknown_range(name, head.span));
        };
        let call = Call { name: head, arguments, span, doc: &builtin.doc };
        let range = match builtin.lowering {
            Shape::Beams(rays) => {
                if let Rays::One(direction) = rays {
                    self.fits_grid(direction, head.span)?;
                }
                Range::Rays(rays, self.radius(call, Type::Int, true)?)
            }
            Shape::Area(range, ty) => range(self.radius(call, ty, false)?),
            Shape::Fixed(_) | Shape::Here if !is_bare => {
                return self.fail(call.misused(format!("`{name}` takes no arguments"), span));
            }
            Shape::Fixed(ref range) => range.clone(),
            Shape::Here => Range::Offsets(vec![[self.int(0, span); 3]]),
            Shape::Hex => match call.arguments {
                [rows]
                    if let (None, Some(rows @ ("odd" | "even"))) =
                        (&rows.label, self.tree.name(rows.value)) =>
                {
                    Range::Hex { odd_rows_shifted: rows == "odd" }
                }
                _ => {
                    let error = call
                        .misused("`hex` must say which rows are shifted right".to_owned(), span);
                    return self.fail(error.help("write `hex(odd)` or `hex(even)`"));
                }
            },
            Shape::Offsets if call.arguments.is_empty() => {
                return self.fail(call.misused("`offsets` needs at least one".to_owned(), span));
            }
            Shape::Offsets => Range::Offsets(every(
                self.unlabelled(call)?.into_iter().map(|id| self.offset(id, true)),
            )?),
            Shape::Region => return self.region(call),
            Shape::Ray => return self.ray(call),
        };
        Some(self.add_range(range, span))
    }

    /// `ray(D, r)`: a ray in each direction, of which those that are not `D` end at once and have no cell.
    fn ray(&mut self, call: Call) -> Option<RangeId> {
        let (span, ids) = (call.span, self.unlabelled(call)?);
        if !matches!(ids.len(), 1 | 2) {
            return self.fail(
                call.misused("`ray` takes a direction, and perhaps a length".to_owned(), span),
            );
        }
        let mut heading = self.heading(ids[0], "`ray`")?;
        self.closed(ids[0], Closed::Ray)?;
        self.no_draw_on_the_way(ids[0], "a ray's direction")?;
        let length = match ids.len() {
            1 => self.int(1, span),
            _ => self.radius(Call { arguments: &call.arguments[1..], ..call }, Type::Int, true)?,
        };
        if let Some(&Value::Direction(way)) = self.program.graph.literal(heading) {
            return Some(self.add_range(Range::Rays(Rays::One(way), length), span));
        } else if !self.program.graph[heading].is_whole_grid() {
            heading = self.add(Op::My(heading), Type::Direction, span);
        }
        let (mut all, is_3d) = (None, self.program.is_3d);
        for way in Direction::ALL.into_iter().filter(|way| is_3d || !way.crosses_layers()) {
            let named = self.add(Op::Literal(Value::Direction(way)), Type::Direction, span);
            let [is_it, is_other] =
                [Binary::Equal, Binary::NotEqual].map(|op| self.binary(op, heading, named, span));
            let ray = self.add_range(Range::Rays(Rays::One(way), length), span);
            let ray = self.add_range(Range::Blocked(ray, is_other), span);
            let ray = self.add_range(Range::Where(ray, is_it), span);
            all = Some(all.map_or(ray, |all| self.add_range(Range::Union(all, ray), span)));
        }
        self.range_facts[all?.index()] -= Facts::NOT_RAYS;
        all
    }

    fn radius(&mut self, call: Call, ty: Type, is_ray: bool) -> Option<NodeId> {
        if call.span == call.name.span {
            return Some(self.int(1, call.span));
        }
        let ([id], name) = (self.plain(call)?, &call.name.text);
        let radius = match ty {
            Type::Float => self.number(id, "a radius")?,
            _ => self.typed(id, Type::Int, "this radius")?,
        };
        let (operand, is_3d) = (self.operand(id), self.program.is_3d);
        self.constant(id, "a radius", |_| {
            let steps = &["abs(dlayer)", "abs(drow)", "abs(dcol)"][usize::from(!is_3d)..];
            let reach = match name.as_str() {
                "disc" => "dist".to_owned(),
                "diamond" => steps.join(" + "),
                _ => format!("max({})", steps.join(", ")),
            };
            let first = if name == "ray" { "DIRECTION, " } else { "" };
            format!("narrow the largest radius with `where`: `{name}({first}LARGEST) where {reach} <= my {operand}`")
        })?;
        let span = self.span(id);
        match self.program.graph.literal(radius).map(Value::float) {
            Some(length) if length < 0.0 => self.fail(
                bad_range("a radius cannot be negative", span)
                    .help("to look the other way, name the opposite direction"),
            ),
            Some(f64::INFINITY) if !is_ray => {
                let help = "leave the range out to cover the whole grid, this cell included";
                let help = match (self.program.edges, is_3d) {
                    (Edges::Nothing, false) => format!("write `{name}(rows + cols)`, or {help}"),
                    _ => help.to_owned(),
                };
                self.fail(bad_range("only a ray's radius may be `inf`", span).help(help))
            }
            Some(f64::INFINITY) => self.not_under_grow("`inf` rays", span).map(|()| radius),
            _ => Some(radius),
        }
    }

    /// The arguments of `region` or `regions`.
    pub(super) fn region(&mut self, call: Call) -> Option<RangeId> {
        self.not_under_grow("regions", call.span)?;
        let Some((first, arguments)) =
            call.arguments.split_first().filter(|split| split.0.label.is_none())
        else {
            return self.fail(call.misused(
                format!("{} must first say which cells are members", call.who()),
                call.span,
            ));
        };
        let member = self.truth(first.value, &call.who());
        let [via] = self.labelled(Call { arguments, ..call }, ["via"])?;
        let (via, member) = (self.via(via, call.span)?, member?);
        self.no_draw_on_the_way(first.value, "a region's condition")?;
        self.no_offset_in_region(first.value)?;
        Some(self.add_range(Range::Region { member, via }, call.span))
    }

    /// The range after `via:`, or `cross`.
    pub(super) fn via(&mut self, id: Option<ExprId>, span: Span) -> Option<RangeId> {
        let Some(id) = id else {
            let one = self.int(1, span);
            return Some(self.add_range(Range::Rays(Rays::Cross, one), span));
        };
        let range = self.offsets_only(id, "a region cannot stand in `via:`")?;
        self.inside_range(id, range).map(|()| range)
    }
}
