//! What each name in a file means, for an editor. A file with errors has an outline too.

use super::checker::{Checker, Lowered};
pub(crate) use super::symbol::Meaning;
use super::symbol::{State, Symbol};
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Program, RangeId, Type, Uses};
use crate::syntax::builtins::{self, Doc, FUNCTIONS, RANGES, VALUES};
use crate::syntax::{Expr, ExprKind, Parser};

pub(crate) struct Outline {
    pub diagnostics: Vec<Diagnostic>,
    pub declarations: Vec<Declaration>,
    /// In file order, the names in declarations included.
    pub mentions: Vec<Mention>,
    /// With errors in the file, only its graph and its declarations can be relied on.
    pub program: Program,
}

pub(crate) struct Declaration {
    pub name: String,
    pub span: Span,
    pub statement: Span,
    pub meaning: Meaning,
    /// For a local name, the statement that can see it.
    pub scope: Option<Span>,
    pub sense: Option<Sense>,
}

/// What a name stands for, unless a mistake hides that.
#[derive(Clone, Copy)]
pub(crate) enum Sense {
    Value(Type, Uses),
    Range(RangeId),
}

#[derive(Clone, Copy)]
pub(crate) struct Mention {
    pub span: Span,
    pub target: Target,
    pub sense: Option<Sense>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// An index into the declarations.
    Declared(usize),
    Value(&'static Doc),
    Function(&'static Doc),
    Range(&'static Doc),
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        let mut parser = Parser::new(text);
        parser.file(text.len());
        let mut checker = Checker::new(text, &parser.tree, parser.report);
        if !parser.has_given_up {
            checker.run(&[]);
            checker.lint();
        }
        let declarations: Vec<_> =
            checker.symbols.iter().map(|each| checker.declaration(each)).collect();
        let names = declarations.iter().map(|declaration| declaration.span).zip(0..);
        let uses = checker.references.iter().map(|&(span, symbol)| (span, symbol.0));
        let declared = names.chain(uses).filter_map(|(span, index): (Span, usize)| {
            let Declaration { meaning, sense, .. } = declarations[index];
            (meaning != Meaning::Broken).then_some(Mention {
                span,
                target: Target::Declared(index),
                sense,
            })
        });
        let expressions = parser.tree.expressions.iter().zip(&checker.lowered);
        let built_in =
            expressions.filter_map(|(expression, &lowered)| checker.builtin(expression, lowered));
        // The sort is stable, so a user's name wins over the built-in that it hides.
        let mut mentions: Vec<Mention> = declared.chain(built_in).collect();
        mentions.sort_by_key(|mention| mention.span);
        mentions.dedup_by_key(|mention| mention.span);
        Outline {
            diagnostics: checker.report.finish(),
            declarations,
            mentions,
            program: checker.program,
        }
    }

    /// Denied lints do not count, since the file can be formatted and edited in spite of them.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| !diagnostic.is_lint())
    }

    /// The name at this byte, or the one that ends there.
    pub fn mention_at(&self, offset: usize) -> Option<Mention> {
        let next = self.mentions.partition_point(|mention| mention.span.start <= offset);
        self.mentions[..next].last().copied().filter(|mention| offset <= mention.span.end)
    }

    /// Every place at which a declaration's name stands.
    pub fn places_of(&self, declaration: usize) -> impl Iterator<Item = Span> {
        let is_it = move |mention: &&Mention| mention.target == Target::Declared(declaration);
        self.mentions.iter().filter(is_it).map(|mention| mention.span)
    }
}

impl Checker<'_> {
    fn sense(&self, lowered: Lowered) -> Option<Sense> {
        match lowered {
            Lowered::Node(id) => Some(Sense::Value(self.ty(id), self.program.graph[id].uses)),
            Lowered::Range(id) => Some(Sense::Range(id)),
            Lowered::Nothing => None,
        }
    }

    fn declaration(&self, symbol: &Symbol) -> Declaration {
        let program = &self.program;
        let sense = match symbol.meaning {
            _ if symbol.state != State::Sound => None,
            Meaning::Kind(_) => Some(Sense::Value(Type::Truth, Uses::CELL)),
            Meaning::Field(id) => Some(Sense::Value(program.fields[id.index()].ty, Uses::CELL)),
            Meaning::Var(id) => Some(Sense::Value(program.vars[id.index()].ty, Uses::VARS)),
            Meaning::Param(id) => Some(Sense::Value(program.params[id.index()].ty, Uses::empty())),
            Meaning::Read(id) => Some(Sense::Value(program.reads[id.index()].ty, Uses::empty())),
            Meaning::Item | Meaning::Choice | Meaning::Search | Meaning::Carried => {
                symbol.node.and_then(|node| self.sense(Lowered::Node(node)))
            }
            _ => symbol.definition.and_then(|id| self.sense(self.lowered[id.0])),
        };
        let (name, span) = (symbol.name.text.clone(), symbol.name.span);
        let scope = symbol.is_local.then(|| symbol.statement.span.to(symbol.statement.body_span()));
        Declaration {
            name,
            span,
            statement: symbol.statement.span,
            meaning: symbol.meaning,
            sense,
            scope,
        }
    }

    fn builtin(&self, expression: &Expr, lowered: Lowered) -> Option<Mention> {
        let range = |name| builtins::find(RANGES, name).map(|found| Target::Range(&found.doc));
        let (name, span, other) = match &expression.kind {
            ExprKind::Name(name) => (
                name,
                expression.span,
                builtins::find(VALUES, name).map(|found| Target::Value(&found.doc)),
            ),
            ExprKind::Call(name, _) => (
                &name.text,
                name.span,
                builtins::find(FUNCTIONS, &name.text).map(|found| Target::Function(&found.doc)),
            ),
            _ => return None,
        };
        let target = match lowered {
            Lowered::Range(_) => range(name),
            _ => other.or_else(|| range(name)),
        };
        Some(Mention { span, target: target?, sense: self.sense(lowered) })
    }
}
