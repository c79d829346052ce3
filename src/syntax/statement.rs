//! Builds statements.

use super::grammar::{Pair, Parts, Rule};
use super::parser::Parser;
use super::tree::{
    Assignment, Border, Change, Clause, Effect, Ending, ExprId, ExprKind, Name, Parameter, Record,
    Repetition, Shown, Sizes, Sort, Statement, StatementKind,
};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::rules as code;
use crate::program::{Binary, Format, Rounds, Type};

impl<'t> Parser<'t> {
    pub(super) fn statement(&mut self, pair: Pair<'t>) -> Statement {
        let (span, rule) = (self.span(&pair), pair.as_rule());
        let kind = self.statement_kind(rule, &Parts::of(pair));
        Statement { kind, span, body: Vec::new() }
    }

    fn statement_kind(&mut self, rule: Rule, parts: &Parts<'t>) -> StatementKind {
        use StatementKind as Kind;
        let name = parts.find(Rule::name).map(|name| self.name(name));
        match (rule, name) {
            (Rule::cell, Some(name)) => Kind::Cell {
                name,
                pattern: parts.find(Rule::pattern).map(|pattern| self.pattern(pattern)),
                glyph: self.after(parts, Rule::kw_glyph),
                color: self.after(parts, Rule::kw_color),
            },
            (Rule::let_, Some(name)) if let Some(list) = parts.find(Rule::parameters) => {
                let parameter = |parts: Parts<'t>| Parameter {
                    name: self.name(parts.get(Rule::name)),
                    is_each: parts.has(Rule::kw_each),
                };
                let parameters =
                    Parts::of(list).all(Rule::parameter).map(Parts::of).map(parameter).collect();
                Kind::Function { name, parameters, body: self.demanded(parts, Rule::equals) }
            }
            (Rule::field | Rule::let_ | Rule::param | Rule::var | Rule::range, Some(name)) => {
                let sort = match rule {
                    Rule::field => Sort::Field,
                    Rule::let_ => Sort::Let,
                    Rule::param => Sort::Param,
                    Rule::var => Sort::Var,
                    _ => Sort::Range,
                };
                let value = self.demanded(parts, Rule::equals);
                Kind::Define { sort, name, value, carried: parts.has(Rule::kw_carried) }
            }
            (Rule::search, Some(name)) => Kind::Search(self.search_head(name, parts)),
            (Rule::go, _) => Kind::Go(self.go_line(parts)),
            (Rule::edges, None) => Kind::Edges(Border::Wrap),
            (Rule::edges, Some(name)) if parts.has(Rule::kw_grow) => {
                Kind::Edges(Border::Grow(name))
            }
            (Rule::edges, Some(name)) => Kind::Edges(Border::Kind(name)),
            (Rule::origin, _) => Kind::Origin(self.unsigned(parts.get(Rule::integer))),
            (Rule::cases, _) => Kind::Cases(match self.optional(parts) {
                Some(condition) => Repetition::Until(condition),
                None if parts.has(Rule::kw_counted) => Repetition::Counted,
                None => Repetition::UntilEnd,
            }),
            (Rule::read, field) if parts.has(Rule::kw_grid) => Kind::ReadGrid {
                sizes: parts.find(Rule::sizes).map(|sizes| self.sizes(sizes)),
                format: format(parts),
                field,
                carried: parts.has(Rule::kw_carried),
                ragged: parts.find(Rule::kw_ragged).map(|word| self.span(&word)),
            },
            (Rule::read, Some(name)) => {
                let length = self.sizes(parts.get(Rule::sizes));
                Kind::ReadList { name, length, format: format(parts) }
            }
            (Rule::read, None) => match (self.record(parts), parts.find(Rule::sizes)) {
                (Ok(record), Some(length)) => {
                    Kind::ReadTable { length: self.sizes(length), record }
                }
                (Ok(record), None) => Kind::Read(record),
                (Err(names), _) => Kind::Broken(names),
            },
            (Rule::on, _) => {
                self.template(parts.get(Rule::text)).map_or_else(Kind::Broken, Kind::On)
            }
            (Rule::assume, _) => Kind::Assume(self.demanded(parts, Rule::kw_assume)),
            (Rule::choose, Some(name)) => Kind::Choose {
                name,
                source: self.pattern(parts.get(Rule::pattern)),
                each_step: parts.has(Rule::kw_each),
            },
            (Rule::fill, kind) => Kind::Fill { sizes: self.sizes(parts.get(Rule::sizes)), kind },
            (Rule::start, _) => Kind::Start(self.change(parts)),
            (Rule::rule_, name) => Kind::Rule(Change { name, ..self.change(parts) }),
            (Rule::repeat, _) => Kind::Repeat(match self.optional(parts) {
                Some(count) => Rounds::Count(count),
                None if parts.has(Rule::kw_line) => Rounds::UntilLineEnds,
                None => Rounds::UntilEnd,
            }),
            (Rule::require, _) => Kind::Require {
                condition: self.demanded(parts, Rule::kw_require),
                message: self.demanded(parts, Rule::comma),
            },
            (Rule::set, _) => Kind::Set {
                assignment: self.assignment(parts.get(Rule::assignment)),
                condition: self.clause_value(parts, Rule::condition),
            },
            (Rule::phase, name) => Kind::Phase {
                name,
                in_turn: parts.has(Rule::kw_turn).then(|| self.after(parts, Rule::kw_by)),
                until_stable: parts
                    .find(Rule::kw_until)
                    .map(|until| self.span(&until).to(self.span(&parts.get(Rule::kw_stable)))),
                condition: self.clause_value(parts, Rule::condition),
            },
            (Rule::stop, _) => Kind::Stop(self.ending(parts)),
            (Rule::every, _) => Kind::Every(self.optional(parts)),
            (Rule::print, _) => Kind::Print {
                what: self.shown(parts),
                condition: self.clause_value(parts, Rule::condition),
            },
            (Rule::example, _) => Kind::Example(self.title(parts.get(Rule::text))),
            (Rule::input, _) => Kind::Input(self.long_text(parts.get(Rule::long_text))),
            (Rule::output, _) => Kind::Output(self.long_text(parts.get(Rule::long_text))),
            (Rule::seed, _) => Kind::Seed(self.unsigned(parts.get(Rule::integer))),
            _ => unreachable!("the grammar has no other statement"),
        }
    }

    /// The expression that follows a keyword, if the keyword is there.
    pub(super) fn after(&mut self, parts: &Parts<'t>, keyword: Rule) -> Option<ExprId> {
        parts.after(keyword).map(|pair| self.expression(pair))
    }

    pub(super) fn demanded(&mut self, parts: &Parts<'t>, keyword: Rule) -> ExprId {
        self.after(parts, keyword).expect("the grammar demands an expression here")
    }

    fn optional(&mut self, parts: &Parts<'t>) -> Option<ExprId> {
        parts.find(Rule::expression).map(|pair| self.expression(pair))
    }

    fn expressions(&mut self, parts: &Parts<'t>) -> Vec<ExprId> {
        parts.all(Rule::expression).map(|pair| self.expression(pair)).collect()
    }

    pub(super) fn sizes(&mut self, pair: Pair<'t>) -> Sizes {
        Sizes { span: self.span(&pair), items: self.expressions(&Parts::of(pair)) }
    }

    fn record(&mut self, parts: &Parts<'t>) -> Result<Record, Vec<Name>> {
        if let Some(text) = parts.find(Rule::text) {
            return self.template(text).map(Record::Text);
        }
        let target = |parts: Parts<'t>| (self.name(parts.get(Rule::name)), read_type(&parts));
        Ok(Record::Values(parts.all(Rule::target).map(Parts::of).map(target).collect()))
    }

    fn change(&mut self, parts: &Parts<'t>) -> Change {
        let subject = self.expression(parts.get(Rule::expression));
        let effects = parts.iter().filter_map(|pair| self.effect(pair)).collect();
        let per = parts.find(Rule::chance).and_then(|chance| {
            self.tree.draws.push(self.span(&chance).start);
            self.after(&Parts::of(chance), Rule::kw_per)
        });
        Change {
            name: None,
            subject,
            effects,
            condition: self.clause(parts, Rule::condition),
            after: self.clause(parts, Rule::after),
            chance: self.clause(parts, Rule::chance),
            per,
        }
    }

    fn effect(&mut self, pair: Pair<'t>) -> Option<(Effect, crate::diagnostic::Span)> {
        let effect = match pair.as_rule() {
            Rule::kind => Effect::Kind(self.optional(&Parts::of(pair.clone()))?),
            Rule::assignment => Effect::Write(self.assignment(pair.clone())),
            Rule::elsewhere => Effect::Elsewhere {
                place: self.place(&Parts::of(pair.clone())),
                assignment: self.assignment(pair.clone()),
            },
            Rule::movement => {
                let parts = Parts::of(pair.clone());
                Effect::Move {
                    direction: self.demanded(&parts, Rule::kw_move),
                    into: self.demanded(&parts, Rule::kw_into),
                    alone: parts.has(Rule::kw_alone),
                }
            }
            _ => return None,
        };
        Some((effect, self.span(&pair)))
    }

    /// The left side of an effect elsewhere.
    fn place(&mut self, parts: &Parts<'t>) -> ExprId {
        let name = self.name(parts.get(Rule::name));
        let stored = self.add(ExprKind::Name(name.text), name.span);
        match self.after(parts, Rule::kw_at) {
            Some(toward) => {
                self.add(ExprKind::At(stored, toward), name.span.to(self.tree[toward].span))
            }
            None => self.index(stored, parts.get(Rule::sizes)),
        }
    }

    pub(super) fn assignment(&mut self, pair: Pair<'t>) -> Assignment {
        let parts = Parts::of(pair);
        let update = parts
            .find(Rule::updates)
            .map(|sign| if sign.as_str() == "+=" { Binary::Add } else { Binary::Subtract });
        let name = self.name(parts.get(Rule::name));
        Assignment { name, update, value: self.expression(parts.get(Rule::expression)) }
    }

    fn clause(&mut self, parts: &Parts<'t>, rule: Rule) -> Option<Clause> {
        let mut found = parts.all(rule);
        let first = found.next()?;
        let span = self.span(&first);
        if let Some(second) = found.next() {
            let (keyword, help) = match rule {
                Rule::condition => ("when", "join the two conditions with `and`"),
                Rule::after => ("after", "keep one of them"),
                _ => ("with chance", "keep one, with the product of the two chances"),
            };
            self.report.add(
                Diagnostic::new(code::SAID_TWICE, format!("this rule has a second `{keyword}`"))
                    .label(self.span(&second), "the second")
                    .label(span, "the first")
                    .help(help),
            );
        }
        Some(Clause { value: self.optional(&Parts::of(first))?, span })
    }

    fn clause_value(&mut self, parts: &Parts<'t>, rule: Rule) -> Option<ExprId> {
        self.clause(parts, rule).map(|clause| clause.value)
    }

    fn ending(&mut self, parts: &Parts<'t>) -> Ending {
        match (self.clause_value(parts, Rule::after), self.optional(parts)) {
            (Some(steps), _) => Ending::After(steps),
            (_, Some(condition)) => Ending::When(condition),
            _ if parts.has(Rule::kw_stable) => Ending::Stable,
            _ => Ending::Repeated,
        }
    }

    fn shown(&mut self, parts: &Parts<'t>) -> Shown {
        if parts.has(Rule::kw_grid) {
            return Shown::Grid {
                of: self.after(parts, Rule::kw_of),
                crop: self.after(parts, Rule::kw_to),
                separator: self.after(parts, Rule::kw_by),
            };
        }
        match self.after(parts, Rule::kw_each) {
            Some(list) => Shown::Each(list),
            None if parts.has(Rule::kw_joined) => Shown::Joined(
                self.demanded(parts, Rule::kw_print),
                self.demanded(parts, Rule::kw_by),
            ),
            None => Shown::Line(self.expressions(parts)),
        }
    }
}

/// The type of a value that is read.
pub(super) fn read_type(parts: &Parts<'_>) -> Type {
    match (parts.has(Rule::kw_char), parts.has(Rule::kw_float)) {
        (true, _) => Type::Char,
        (_, true) => Type::Float,
        _ => Type::Int,
    }
}

fn format(parts: &Parts<'_>) -> Format {
    match parts.get(Rule::format).as_str() {
        "chars" => Format::Chars,
        "digits" => Format::Digits,
        "numbers" => Format::Numbers,
        _ => Format::Floats,
    }
}
