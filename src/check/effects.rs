//! What a rule does.

use rustc_hash::FxHashMap;

use super::checker::{Checker, Lowered, every};
use super::place::Place;
use super::symbol::Meaning;
use super::target::bad_effect;
use crate::diagnostic::Span;
use crate::program::{
    self, Delivery, Edges, KindId, Move, NodeId, Op, Target, Toward, Type, Value,
};
use crate::syntax::{Assignment, Change, Effect, ExprId, ExprKind, Infix};

impl Checker<'_> {
    pub(super) fn effects(
        &mut self,
        change: &Change,
        place: Place,
    ) -> Option<Vec<program::Effect>> {
        let (mut kind_at, mut move_at, mut written) = (None, None, FxHashMap::default());
        every(change.effects.iter().map(|(effect, span)| {
            let effect = match effect {
                Effect::Kind(id) => program::Effect::Become(self.new_kind(*id)?),
                Effect::Write(assignment) => self.write(assignment, *span, place)?,
                Effect::Elsewhere { place: id, assignment } => {
                    program::Effect::Elsewhere(self.elsewhere(*id, assignment, *span, place)?)
                }
                &Effect::Move { direction, into, alone } => {
                    let (toward, into) =
                        (self.move_toward(direction, change, place), self.entered(into, place));
                    program::Effect::Move(Move { toward: toward?, into: into?, alone })
                }
            };
            let (first, what) = match effect {
                program::Effect::Become(_) | program::Effect::BecomeAs(_) => {
                    (&mut kind_at, "the new kind".to_owned())
                }
                program::Effect::Write(field, _) => (
                    written.entry(field).or_default(),
                    format!("a value for `{}`", self.program.fields[field.index()].name),
                ),
                program::Effect::Move(_) => (&mut move_at, "a `move`".to_owned()),
                program::Effect::Elsewhere(_) => return Some(effect),
            };
            self.only_once(first, *span, &what).then_some(effect)
        }))
    }

    fn new_kind(&mut self, id: ExprId) -> Option<KindId> {
        let span = self.span(id);
        let error = match &self.tree[id].kind {
            ExprKind::Broken => return None,
            ExprKind::Name(name) => return self.kind_named(name, span),
            ExprKind::Call(..)
            | ExprKind::If(..)
            | ExprKind::At(..)
            | ExprKind::Index(..)
            | ExprKind::Infix(Infix::Fallback, ..)
                if self.value(id).is_none_or(|node| self.as_kind(node).is_some()) =>
            {
                self.node(id)?;
                bad_effect("a kind that is worked out needs `kind =` before it", span)
                    .help(format!("write `kind = {}`", self.quote(id)))
                    .fix(Span::new(span.start, span.start), "kind = ")
            }
            ExprKind::Infix(Infix::And, ..) => bad_effect("effects are not joined by `and`", span)
                .help("put a comma between effects, and `when` before a condition"),
            ExprKind::Literal(_) => {
                let name =
                    self.value(id).and_then(|node| self.kind_matching(node)).unwrap_or("KIND");
                bad_effect("an effect names a kind, not an input value", span)
                    .help(format!("write `{name}`, or `FIELD = {}`", self.quote(id)))
            }
            _ => bad_effect("this is not an effect", span)
                .help("an effect is a kind's name, `FIELD = VALUE` or `move DIRECTION into KIND`"),
        };
        self.fail(error)
    }

    /// Whether an assignment is to the built-in `kind`.
    pub(super) fn is_to_kind(&self, assignment: &Assignment) -> bool {
        assignment.name.text == "kind"
            && !matches!(
                self.meaning("kind"),
                Some(Meaning::Field(_) | Meaning::Var(_) | Meaning::Broken)
            )
    }

    /// The `E` of `kind = E`.
    fn kind_value(&mut self, assignment: &Assignment, span: Span, place: Place) -> Option<NodeId> {
        let id = assignment.value;
        if assignment.update.is_some() {
            return self.fail(
                bad_effect("a kind cannot grow or shrink", span)
                    .help("give it a new value with `=`"),
            );
        }
        let node = self.value(id)?;
        self.placed(id, place)?;
        let is_test = matches!(
            self.tree[self.tree.bare(id)].kind,
            ExprKind::Is { .. } | ExprKind::Infix(Infix::Compare(_), ..)
        );
        self.as_kind(node).filter(|_| !is_test).or_else(|| {
            let help = "write a kind's name, `kind at up`, `kind[r, c]`, or an `if`, `??` or `pick` of those";
            self.fail(self.needs(id, node, "a kind", "`kind =`").help(help))
        })
    }

    fn write(
        &mut self,
        assignment: &Assignment,
        span: Span,
        place: Place,
    ) -> Option<program::Effect> {
        if self.is_to_kind(assignment) {
            let kind = self.kind_value(assignment, span, place)?;
            return Some(match self.program.graph.literal(kind) {
                Some(&Value::Kind(kind)) => program::Effect::Become(kind),
                _ => program::Effect::BecomeAs(kind),
            });
        }
        let (stored, old, value) = self.assignment(assignment, place)?;
        match stored {
            Meaning::Field(field) => {
                Some(program::Effect::Write(field, self.updated(assignment, old, value)))
            }
            Meaning::Var(var) if assignment.update.is_some() || place == Place::TURN => {
                Some(program::Effect::Elsewhere(Delivery {
                    to: Target::Var(var),
                    update: assignment.update,
                    value,
                    span,
                }))
            }
            _ => {
                let name = &assignment.name.text;
                let sum = self.split(assignment.value, Infix::Arithmetic(program::Binary::Add));
                let amount = sum
                    .filter(|sum| self.node(sum.0) == Some(old))
                    .map_or("...".to_owned(), |sum| self.quote(sum.1));
                self.fail(bad_effect(format!("all cells act at once, so an effect can only add to the var `{name}`"), span).help(format!(
                    "write `{name} += {amount}`; to give it a value, use a `set`, or a `phase in turn`"
                )))
            }
        }
    }

    /// `id` is the assignment's name, with its `at` or its `[r, c]`.
    fn elsewhere(
        &mut self,
        id: ExprId,
        assignment: &Assignment,
        span: Span,
        place: Place,
    ) -> Option<Delivery> {
        let (name, update) = (&assignment.name, assignment.update);
        let (field, old, value) = match self.is_to_kind(assignment) {
            true => (
                None,
                self.add(Op::Kind, Type::Kind, name.span),
                self.kind_value(assignment, span, place)?,
            ),
            false => match self.assignment(assignment, place)? {
                (Meaning::Field(field), old, value) => (Some(field), old, value),
                _ => {
                    let error = bad_effect(
                        format!("`{}` is a var, which has one value for the whole grid", name.text),
                        self.span(id),
                    );
                    return self.fail(error.help(format!("write plain `{} += ...`", name.text)));
                }
            },
        };
        let there = self.place_of(id, old)?;
        self.placed(id, place)?;
        if update.is_none() && place != Place::TURN {
            let adding = if field.is_some() { "add with `+=`, " } else { "" };
            return self.fail(bad_effect("all cells act at once, so an effect elsewhere can only add", span).help(format!(
                "{adding}let the other cell read this one, as in `{0} = {0} at left`, or use a `phase in turn`",
                name.text
            )));
        } else if matches!(self.program.edges, Edges::Grow(_)) {
            self.not_under_grow("effects on other cells", span)?;
        }
        let to = field.map_or(Target::Kind(there), |field| Target::Field(field, there));
        Some(Delivery { to, update, value, span })
    }

    /// The node that reads `stored` at the place of an effect elsewhere.
    fn place_of(&mut self, id: ExprId, stored: NodeId) -> Option<NodeId> {
        let span = self.span(id);
        let op = match &self.tree[id].kind {
            ExprKind::At(_, toward) => Op::At(stored, self.finite_toward(*toward, "`at`")?),
            ExprKind::Index(name, indices) => {
                self.spans_grid(
                    indices.len(),
                    "a position",
                    Span::new(self.span(*name).end, span.end),
                )?;
                let numbers =
                    every(indices.iter().map(|&id| self.typed(id, Type::Int, "a position")))?;
                let position = self.in_three(&numbers, self.program.origin, span);
                Op::Cell(stored, position.map(|number| self.finite(number, span)))
            }
            _ => return None,
        };
        let node = self.add(op, self.ty(stored), span);
        self.lowered[id.0] = Lowered::Node(node);
        Some(node)
    }

    fn finite_toward(&mut self, id: ExprId, who: &str) -> Option<Toward> {
        Some(match self.toward(id, who)? {
            Toward::Offset(offset) => {
                Toward::Offset(offset.map(|number| self.finite(number, self.span(id))))
            }
            direction @ Toward::Direction(_) => direction,
        })
    }

    fn move_toward(&mut self, id: ExprId, change: &Change, place: Place) -> Option<Toward> {
        let toward = self.finite_toward(id, "`move`")?;
        self.placed(id, place)?;
        let writes = |name: &str| {
            change
                .effects
                .iter()
                .find(|effect| matches!(&effect.0, Effect::Write(write) if write.name.text == name))
        };
        let clash =
            self.tree.within(id).find_map(|part| {
                let name = self.tree.name(part).filter(|_| !self.headings.contains(&part))?;
                matches!(self.symbol(self.symbol_named(part)?).meaning, Meaning::Field(_))
                    .then_some((name, part, writes(name)?.1))
            });
        let Some((name, part, write)) = clash else { return Some(toward) };
        let (what, example) = match toward {
            Toward::Direction(_) => ("direction", format!("{name} = turned, move turned")),
            Toward::Offset(_) => ("offset", format!("{name} = next, move (0, next)")),
        };
        self.fail(
            bad_effect(
                format!("this {what} names `{name}`, which the rule also writes"),
                self.span(part),
            )
            .label(write, "is the move meant to see this, or the old value?")
            .help(format!(
                "name the {what} with a `let`, which reads the old value: `{example} into ...`"
            )),
        )
    }
}
