//! The `example` blocks.

use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::literal::fitted;
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Example, ParamId, Value};
use crate::syntax::{Assignment, ExprId, Statement, StatementKind};

impl Checker<'_> {
    pub(super) fn examples(&mut self) {
        for statement in &self.tree.statements {
            if let StatementKind::Example(name) = &statement.kind {
                let example = self.example(name, statement);
                self.program.examples.push(example);
            }
        }
    }

    fn example(&mut self, name: &str, block: &Statement) -> Example {
        let name = name.to_owned();
        let mut example =
            Example { name, input: String::new(), output: None, seed: 0, params: Vec::new() };
        let mut given: FxHashMap<String, Option<Span>> = FxHashMap::default();
        for Statement { kind, span, .. } in &block.body {
            let what = match kind {
                StatementKind::Input(text) => {
                    example.input.clone_from(text);
                    "`input`".to_owned()
                }
                StatementKind::Output(text) => {
                    example.output = Some(text.clone());
                    "`output`".to_owned()
                }
                StatementKind::Seed(seed) => {
                    example.seed = *seed;
                    "`seed`".to_owned()
                }
                StatementKind::Set { assignment, condition } => {
                    example.params.extend(self.setting(assignment, *condition, *span));
                    format!("a value for `{}`", assignment.name.text)
                }
                _ => continue,
            };
            self.only_once(given.entry(what.clone()).or_default(), *span, &what);
        }
        example
    }

    fn setting(
        &mut self,
        assignment: &Assignment,
        condition: Option<ExprId>,
        span: Span,
    ) -> Option<(ParamId, Value)> {
        let Assignment { name, update, value } = assignment;
        let misused = |message: String, span| {
            Diagnostic::new(code::BAD_DECLARATION, message)
                .label(span, "")
                .help("in an example, write `set PARAM = VALUE`")
        };
        if update.is_some() || condition.is_some() {
            return self
                .fail(misused("an example's `set` takes only `=` and a literal".to_owned(), span));
        }
        let Some(&symbol) = self.values.get(name.text.as_str()) else {
            return self.fail(self.unknown_target(
                &name.text,
                name.span,
                Meaning::Param(ParamId::new(0)),
            ));
        };
        let meaning = self.refer(symbol, name.span)?;
        let Meaning::Param(param) = meaning else {
            return self.fail(misused(
                format!("`{}` is a {}, not a param", name.text, meaning.noun()),
                name.span,
            ));
        };
        let (literal, found) = self.literal(*value, "a param's value")?;
        let declared = &self.program.params[param.index()];
        match fitted(literal, declared.ty) {
            Some(literal) => Some((param, literal)),
            None => self.fail(
                Diagnostic::new(
                    code::WRONG_TYPE,
                    format!(
                        "`{}` is {}, and this is {}",
                        name.text,
                        declared.ty.described(),
                        found.described()
                    ),
                )
                .label(self.span(*value), found.described())
                .label(declared.span, "a param has the type of its default")
                .help("give both the same type"),
            ),
        }
    }
}
