//! What a rule or a `set` writes.

use super::checker::{Checker, every};
use super::literal::written;
use super::place::Place;
use super::symbol::{Meaning, SymbolId};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{self, Direction, FieldId, KindId, Move, NodeId, Op, Type, Value, VarId};
use crate::syntax::{Assignment, Change, Effect, ExprId, ExprKind, Name};

fn bad_effect(message: impl Into<String>, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::BAD_EFFECT, message).label(span, "")
}

impl Checker<'_> {
    pub(super) fn effects(
        &mut self,
        change: &Change,
        place: Place,
    ) -> Option<Vec<program::Effect>> {
        let mut effects = Vec::new();
        let (mut kind_at, mut move_at, mut written) =
            (None, None, rustc_hash::FxHashMap::default());
        every(change.effects.iter().map(|(effect, span)| {
            let (first, what) = match effect {
                Effect::Kind(id) => {
                    effects.push(program::Effect::Become(self.new_kind(*id)?));
                    (&mut kind_at, "the new kind".to_owned())
                }
                Effect::Write(assignment) => {
                    let (Meaning::Field(field), value) = self.assignment(assignment, place)? else {
                        return None;
                    };
                    effects.push(program::Effect::Write(field, value));
                    (
                        written.entry(field).or_default(),
                        format!("a value for `{}`", assignment.name.text),
                    )
                }
                &Effect::Move { direction, into, alone } => {
                    let heading = self.move_direction(direction, change, place);
                    let into = self.root(into, Type::Truth, "`into`", place);
                    let movement = Move { direction: heading?, into: into?, alone };
                    effects.push(program::Effect::Move(movement));
                    (&mut move_at, "a `move`".to_owned())
                }
            };
            self.only_once(first, *span, &what).then_some(())
        }))?;
        Some(effects)
    }

    fn new_kind(&mut self, id: ExprId) -> Option<KindId> {
        let span = self.span(id);
        let error = match &self.tree[id].kind {
            ExprKind::Broken => return None,
            ExprKind::Name(name) => return self.kind_named(name, span),
            ExprKind::Call(name, items) if name.text == "pick" && !items.is_empty() => {
                let shares = match items.len() {
                    ..=2 => "0.5".to_owned(),
                    n => format!("1 / {n}`, the next `with chance 1 / {}", n - 1),
                };
                bad_effect("`pick` gives a value, and cannot choose a kind", span).help(format!(
                    "write a rule for each kind; each takes only the cells left over, so give the \
                     first `with chance {shares}`, and so on to the last, which has no chance"
                ))
            }
            ExprKind::If(..) => bad_effect("an `if` gives a value, and cannot choose a kind", span)
                .help("write a rule for each kind, the first with a `when`"),
            ExprKind::Infix(crate::syntax::Infix::And, ..) => {
                bad_effect("effects are not joined by `and`", span)
                    .help("put a comma between effects, and `when` before a condition")
            }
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

    fn move_direction(&mut self, id: ExprId, change: &Change, place: Place) -> Option<NodeId> {
        if let ExprKind::Tuple(items) = &self.tree[id].kind {
            let step = |&item: &ExprId| match written(self.tree, item)? {
                Value::Int(step) => Some(step),
                _ => None,
            };
            let layer = (!self.program.is_3d).then_some(Some(0));
            let steps: Option<Vec<i64>> = layer.into_iter().chain(items.iter().map(step)).collect();
            let same =
                Direction::ALL.into_iter().find(|way| Some(&way.offset()[..]) == steps.as_deref());
            let error = bad_effect("`move` takes a direction, not an offset", self.span(id));
            return self.fail(match same {
                Some(way) => error
                    .help(format!("write `move {}`", way.name()))
                    .fix(self.span(id), way.name()),
                None => error.help("a move goes to a neighbour, as in `move down_right`"),
            });
        }
        let direction = self.heading(id, "`move`")?;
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
        let Some((name, part, write)) = clash else { return Some(direction) };
        self.fail(
            bad_effect(
                format!("this direction names `{name}`, which the rule also writes"),
                self.span(part),
            )
            .label(write, "is the move meant to see this, or the old value?")
            .help(format!(
                "name the direction with a `let`, which reads the old value: `{name} = turned, \
                 move turned into ...`"
            )),
        )
    }

    /// What is written, which is a var in a `set` and else a field, and its new value.
    pub(super) fn assignment(
        &mut self,
        assignment: &Assignment,
        place: Place,
    ) -> Option<(Meaning, NodeId)> {
        let Assignment { name, update, value: id } = assignment;
        let (target, value) = (self.target(name, place.is_set()), self.value(*id));
        let ((symbol, old), value) = (target?, value?);
        self.placed(*id, place)?;
        let (ty, span) = (self.ty(old), name.span.to(self.span(*id)));
        let wanted = match (update, ty) {
            (Some(_), Type::Char) => Type::Int,
            (Some(_), _) if !ty.is_number() => {
                let message = format!(
                    "`{}` is {}, and only a number or a char can grow or shrink",
                    name.text,
                    ty.described()
                );
                return self.fail(
                    Diagnostic::new(code::WRONG_TYPE, message)
                        .label(span, "")
                        .help("give it a new value with `=`"),
                );
            }
            _ => ty,
        };
        if self.ty(value).shared(wanted) != Some(wanted) {
            return self.fail(self.does_not_fit(symbol, wanted, *id, value));
        }
        let value = self.convert(value, wanted, self.span(*id));
        let value = update.map_or(value, |op| self.add(Op::Binary(op, old, value), ty, span));
        Some((self.symbol(symbol).meaning, value))
    }

    /// The symbol that is written to, and the node of its old value.
    fn target(&mut self, name: &Name, is_set: bool) -> Option<(SymbolId, NodeId)> {
        let (text, span) = (&name.text, name.span);
        let wanted =
            if is_set { Meaning::Var(VarId::new(0)) } else { Meaning::Field(FieldId::new(0)) };
        let Some(&symbol) = self.values.get(text.as_str()) else {
            if text == "kind" && !is_set {
                return self.fail(
                    bad_effect("`kind` is not a field", span)
                        .help("to change the kind, write only its name after `->`"),
                );
            }
            return self.fail(self.unknown_target(text, span, wanted));
        };
        let meaning = self.refer(symbol, span)?;
        let help = match (meaning, is_set) {
            (Meaning::Var(id), true) => {
                return Some((
                    symbol,
                    self.add(Op::Var(id), self.program.vars[id.index()].ty, span),
                ));
            }
            (Meaning::Field(id), false) => {
                return Some((
                    symbol,
                    self.add(Op::Field(id), self.program.fields[id.index()].ty, span),
                ));
            }
            (Meaning::Var(_), _) => {
                format!("change it on a line of its own, as in `set {text} += count(...)`")
            }
            (Meaning::Field(_), _) => {
                format!("change it with a rule, as in `rule _ -> {text} = ...`")
            }
            (Meaning::Read(_) | Meaning::Param(_), _) => {
                format!("it never changes; copy it, as in `{} now = {text}`", wanted.noun())
            }
            _ => format!("declare what changes with `{}`", wanted.noun()),
        };
        let writer = if is_set { "a `set`" } else { "a rule" };
        let message = format!(
            "`{text}` is a {}, and {writer} writes only {}s",
            meaning.noun(),
            wanted.noun()
        );
        self.fail(
            bad_effect(message, span)
                .label(self.symbol(symbol).name.span, "declared here")
                .help(help),
        )
    }

    fn does_not_fit(
        &self,
        symbol: SymbolId,
        wanted: Type,
        id: ExprId,
        value: NodeId,
    ) -> Box<Diagnostic> {
        let symbol = self.symbol(symbol);
        let (name, noun) = (&symbol.name.text, symbol.meaning.noun());
        let error = self.wrong_type(id, value, wanted, &format!("`{name}`"));
        let Some(first) = symbol.definition else {
            let error = error.label(symbol.statement.span, "its type comes from here");
            return match (wanted, self.ty(value)) {
                (Type::Int, Type::Float) => error.help(
                    "read the grid `of floats`, or round this with `floor`, `ceil` or `round`",
                ),
                _ => error,
            };
        };
        let mut error = error.label(self.span(first), "its type is that of its first value");
        if (wanted, self.ty(value)) != (Type::Int, Type::Float)
            || self.node(first).is_none_or(|node| self.ty(node) != wanted)
        {
            return error;
        }
        error.message =
            format!("`{name}` is an integer because its first value is, and this is a float");
        let float = match &self.tree[first].kind {
            ExprKind::Literal(number @ Value::Int(_)) if !number.is_infinite() => {
                format!("{}.0", self.source(first))
            }
            _ => format!("float({})", self.source(first)),
        };
        error
            .help(format!("write `{noun} {name} = {float}`, or round this with `floor` or `round`"))
            .fix(self.span(first), float)
    }
}
