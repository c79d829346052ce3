//! Stops, `every` blocks and prints.

use super::checker::{Checker, every, optional};
use super::place::Place;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Every, Face, Format, NodeId, Print, Printed, Stop, StopTest, Type, Value};
use crate::syntax::{Ending, ExprId, Shown, Statement, StatementKind};

impl Checker<'_> {
    pub(super) fn stops_and_prints(&mut self) {
        let faces = self.faces();
        let mut has_stop = false;
        for Statement { kind, span, body } in &self.tree.statements {
            match kind {
                StatementKind::Stop(ending) => {
                    has_stop = true;
                    let (test, prints) = (self.stop_test(*ending), self.prints(body, faces));
                    self.program.stops.extend(test.map(|test| Stop {
                        test,
                        prints,
                        span: Some(*span),
                    }));
                }
                StatementKind::Every(gap) => {
                    let (gap, prints) = (self.gap(*gap, *span), self.prints(body, faces));
                    self.program.everys.extend(gap.map(|gap| Every { gap, prints, span: *span }));
                }
                _ => {}
            }
        }
        self.program.prints = self.prints(&self.tree.statements, faces);
        if !has_stop && self.is_complete {
            self.program.stops.push(Stop {
                test: StopTest::Stable,
                prints: Vec::new(),
                span: None,
            });
        }
    }

    fn stop_test(&mut self, ending: Ending) -> Option<StopTest> {
        match ending {
            Ending::When(id) => {
                self.root(id, Type::Truth, "`stop when`", Place::STOP).map(StopTest::When)
            }
            Ending::After(id) => {
                self.root(id, Type::Int, "`stop after`", Place::STOP).map(StopTest::After)
            }
            Ending::Stable => Some(StopTest::Stable),
            Ending::Repeated => Some(StopTest::Repeated),
        }
    }

    fn gap(&mut self, id: Option<ExprId>, span: Span) -> Option<NodeId> {
        let Some(id) = id else { return Some(self.int(1, span)) };
        let gap = self.typed(id, Type::Int, "`every`")?;
        self.constant(id, "the number after `every`", |_| {
            "write `every step { print ... when CONDITION }`".to_owned()
        })?;
        if self.program.graph.literal(gap).is_some_and(|gap| gap.code() < 1) {
            let error =
                Diagnostic::new(code::BAD_LITERAL, "the number after `every` is at least 1");
            return self
                .fail(error.label(self.span(id), "").help("`every step` prints after each step"));
        }
        Some(gap)
    }

    fn prints(&mut self, statements: &[Statement], faces: Faces) -> Vec<Print> {
        let print = |statement: &Statement| {
            let StatementKind::Print { what, condition } = &statement.kind else { return None };
            let what = self.printed(what, statement.span, faces);
            let condition =
                optional(condition.map(|id| self.root(id, Type::Truth, "`when`", Place::PRINT)));
            Some(Print { what: what?, condition: condition?, span: statement.span })
        };
        statements.iter().filter_map(print).collect()
    }

    fn printed(&mut self, what: &Shown, span: Span, faces: Faces) -> Option<Printed> {
        match *what {
            Shown::Line(ref items) => {
                every(items.iter().map(|&id| self.shown(id, Place::PRINT))).map(Printed::Line)
            }
            Shown::Each(id) => {
                let list = self.list_value(id, "`print each`")?;
                self.placed(id, Place::PRINT).map(|()| Printed::Each(list))
            }
            Shown::Joined(id, separator) => {
                let list = self.list_value(id, "`joined by`")?;
                self.placed(id, Place::PRINT)?;
                Some(Printed::Joined(
                    list,
                    self.plain_text(separator, "`joined by`", "joined by \", \"")?,
                ))
            }
            Shown::Grid { of, crop, separator } => {
                let of = optional(of.map(|id| self.cell_text(id)));
                let crop = optional(
                    crop.map(|id| self.root(id, Type::Truth, "`cropped to`", Place::PRINT_GRID)),
                );
                let separator = optional(
                    separator.map(|id| self.plain_text(id, "`joined by`", "joined by \", \"")),
                );
                let is_tight = match (of?, faces) {
                    (Some(of), _) => self.ty(of) == Type::Char,
                    (None, Faces::Missing(kind)) => return self.nothing_to_show(kind, span),
                    (None, faces) => faces == Faces::Tight,
                };
                let separator =
                    separator?.unwrap_or_else(|| if is_tight { "" } else { " " }.to_owned());
                Some(Printed::Grid { of: of?, crop: crop?, separator })
            }
        }
    }

    fn cell_text(&mut self, id: ExprId) -> Option<NodeId> {
        let node = self.shown(id, Place::PRINT_GRID)?;
        if matches!(self.ty(node), Type::List(_)) {
            let error = self.needs(id, node, "one value for each cell", "`print grid of`");
            return self.fail(error.help(format!("write `print {}`", self.quote(id))));
        }
        Some(node)
    }

    fn faces(&self) -> Faces {
        let program = &self.program;
        if let Some(kind) = program.kinds.iter().position(|kind| kind.face.is_none()) {
            return Faces::Missing(kind);
        }
        let all_chars = program.kinds.iter().all(|kind| match &kind.face {
            Some(Face::Field(field)) => program.fields[field.index()].ty == Type::Char,
            face => matches!(face, Some(Face::Fixed(Value::Char(_)))),
        });
        if all_chars || self.first_format() == Some(Format::Digits) {
            Faces::Tight
        } else {
            Faces::Spaced
        }
    }

    fn nothing_to_show(&mut self, kind: usize, span: Span) -> Option<Printed> {
        if !self.is_complete {
            return None;
        }
        let kind = &self.program.kinds[kind];
        let name = &kind.name;
        let error = |what: &str| {
            Diagnostic::new(
                code::NOTHING_TO_SHOW,
                format!("`print grid` has nothing to show for {what}"),
            )
            .label(span, "")
        };
        self.fail(match name.chars().next() {
            None => error("a file with no `cell`").help(
                "keep the input with `read grid of ... as value`, or write `print grid of VALUE`",
            ),
            Some(initial) => {
                let error = error(&format!("`{name}`"))
                    .label(kind.span, "no glyph, and no pattern of one value");
                match kind.pattern.is_empty() {
                    true => error.help(format!("give it a glyph: `cell {name} glyph '{initial}'`")),
                    false => error.help(format!(
                        "add `glyph '{initial}'`, or show each cell as it was read with `read \
                         grid of ... as value`"
                    )),
                }
            }
        })
    }
}

/// How a plain `print grid` shows the kinds.
#[derive(Clone, Copy, PartialEq)]
enum Faces {
    Tight,
    Spaced,
    /// The index of a kind that has no face.
    Missing(usize),
}
