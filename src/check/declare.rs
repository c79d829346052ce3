//! The first pass: every name that the file declares, and its settings.

use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::symbol::{Meaning, State, Symbol, SymbolId};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    BoundId, Edges, Field, FieldId, Format, Kind, KindId, NodeId, Param, ParamId, ReadName, Type,
    Value, Var, VarId,
};
use crate::syntax::builtins::{self, FUNCTIONS};
use crate::syntax::{Border, ExprId, Name, Sort, Statement, StatementKind};

const MAX_KINDS: usize = 65_535;
const MAX_FIELDS: usize = 1_024;

impl Format {
    pub(super) fn ty(self) -> Type {
        match self {
            Format::Chars => Type::Char,
            Format::Digits | Format::Numbers => Type::Int,
            Format::Floats => Type::Float,
        }
    }
}

impl<'t> Checker<'t> {
    pub(super) fn declare(&mut self) {
        let tree = self.tree;
        for statement in tree.all_statements() {
            if !self.report.is_full() {
                self.declare_in(statement);
            }
        }
        // Last, so that they hide no name that is well declared.
        for statement in tree.all_statements() {
            let StatementKind::Broken(names) = &statement.kind else { continue };
            for name in names {
                let id = self.new_symbol(name, statement, Meaning::Broken, None);
                self.values.entry(&name.text).or_insert(id);
                self.ranges.entry(&name.text).or_insert(id);
                if builtins::find(FUNCTIONS, &name.text).is_none() {
                    self.functions.entry(&name.text).or_insert(id);
                }
            }
        }
        self.declare_locals();
        self.settings();
    }

    fn declare_in(&mut self, statement: &'t Statement) {
        use StatementKind::*;
        let sizes = match &statement.kind {
            ReadGrid { sizes, .. } => Some(sizes.as_ref()),
            Fill { sizes, .. } => Some(Some(sizes)),
            _ => None,
        };
        if let (Some(sizes), None) = (sizes, self.first_grid) {
            self.first_grid = Some(statement);
            self.program.is_3d = sizes.is_some_and(|sizes| sizes.items.len() == 3);
        }
        match &statement.kind {
            Cell { name, .. } => self.declare_kind(name, statement),
            Define { sort, name, value, carried } => {
                self.define(*sort, name, *value, *carried, statement)
            }
            Choose { .. } => self.declare_choice(statement),
            Function { name, .. } => _ = self.introduce(name, statement, Meaning::Function, None),
            Search(head) => self.declare_search(&head.name, head.from, statement),
            ReadGrid { field: Some(name), format, carried, .. } => {
                self.declare_field(name, statement, format.ty(), *carried, None);
            }
            ReadList { name, format, .. } => {
                let ty = format.ty().list().expect("a list holds what a format reads");
                self.declare_read(name, ty, statement);
            }
            Read(record) => {
                for (name, ty) in record.names() {
                    self.declare_read(name, ty, statement);
                }
            }
            ReadTable { record, .. } => {
                for (name, ty) in record.names() {
                    self.declare_read(
                        name,
                        ty.list().expect("a list holds what is read"),
                        statement,
                    );
                }
            }
            _ => {}
        }
    }

    pub(super) fn new_symbol(
        &mut self,
        name: &'t Name,
        statement: &'t Statement,
        meaning: Meaning,
        definition: Option<ExprId>,
    ) -> SymbolId {
        let state = match (meaning, definition) {
            (Meaning::Broken, _) => State::Failed,
            (_, Some(_)) => State::Waiting,
            (_, None) => State::Sound,
        };
        self.symbols.push(Symbol {
            name,
            statement,
            meaning,
            definition,
            state,
            is_used: false,
            is_local: false,
            node: None,
        });
        SymbolId(self.symbols.len() - 1)
    }

    /// Declares a name, and says whether it was free.
    pub(super) fn introduce(
        &mut self,
        name: &'t Name,
        statement: &'t Statement,
        meaning: Meaning,
        definition: Option<ExprId>,
    ) -> bool {
        if let Some(&first) = self.names_like(meaning).get(name.text.as_str()) {
            self.declared_twice(name, statement, first);
            return false;
        }
        let id = self.new_symbol(name, statement, meaning, definition);
        self.names_like(meaning).insert(&name.text, id);
        true
    }

    /// Values, ranges and functions are three sets of names.
    fn names_like(&mut self, meaning: Meaning) -> &mut FxHashMap<&'t str, SymbolId> {
        match meaning {
            Meaning::Range => &mut self.ranges,
            Meaning::Function => &mut self.functions,
            _ => &mut self.values,
        }
    }

    fn declared_twice(&mut self, name: &Name, statement: &Statement, first: SymbolId) {
        use StatementKind::*;
        if self.report.is_full() {
            return;
        }
        let symbol = self.symbol(first);
        let help = match (&symbol.statement.kind, &statement.kind) {
            (Cell { pattern: Some(a), .. }, Cell { pattern: Some(b), .. }) => {
                let (a, b) = (self.quote_span(a.span), self.quote_span(b.span));
                format!("one kind can take both: `cell {} = {a} | {b}`", name.text)
            }
            (ReadGrid { .. }, Define { sort: Sort::Field, .. })
            | (Define { sort: Sort::Field, .. }, ReadGrid { .. }) => {
                format!(
                    "`as {}` declares the field by itself; drop the `field` line, or give it another name",
                    name.text
                )
            }
            _ => "give one of them another name".to_owned(),
        };
        let line = self.line(symbol.name.span);
        let message = format!("`{}` is already declared, on line {line}", name.text);
        let error = Diagnostic::new(code::DECLARED_TWICE, message)
            .label(name.span, "declared again")
            .label(symbol.name.span, "first declared here");
        let is_same_sort = std::mem::discriminant(&symbol.statement.kind)
            == std::mem::discriminant(&statement.kind);
        // Nobody can tell which of the two a use means.
        if !is_same_sort {
            self.symbols[first.0].state = State::Failed;
        }
        self.report.add(error.help(help));
    }

    /// Reports the first item past a limit.
    pub(super) fn count_within(&mut self, before: usize, limit: usize, what: &str, span: Span) {
        if before == limit {
            let error = Diagnostic::new(code::FILE_LIMIT, format!("the file has too many {what}"));
            self.report
                .add(error.label(span, "one too many").help(format!("the limit is {limit}")));
        }
    }

    /// Its name is both a value and a function.
    fn declare_search(&mut self, name: &'t Name, from: ExprId, statement: &'t Statement) {
        if let Some(&first) = self.functions.get(name.text.as_str()) {
            self.declared_twice(name, statement, first);
        } else if self.introduce(name, statement, Meaning::Search, Some(from)) {
            self.functions.insert(&name.text, self.values[name.text.as_str()]);
        }
    }

    fn declare_kind(&mut self, name: &'t Name, statement: &'t Statement) {
        let count = self.program.kinds.len();
        self.count_within(count, MAX_KINDS, "kinds", name.span);
        if self.introduce(name, statement, Meaning::Kind(KindId::new(count)), None) {
            let (name, span) = (name.text.clone(), statement.span);
            self.program.kinds.push(Kind {
                name,
                pattern: Vec::new(),
                face: None,
                color: None,
                span,
            });
        }
    }

    fn declare_field(
        &mut self,
        name: &'t Name,
        statement: &'t Statement,
        ty: Type,
        carried: bool,
        first: Option<ExprId>,
    ) {
        let count = self.program.fields.len();
        self.count_within(count, MAX_FIELDS, "fields", name.span);
        if self.introduce(name, statement, Meaning::Field(FieldId::new(count)), first) {
            let (name, span) = (name.text.clone(), statement.span);
            self.program.fields.push(Field { name, ty, first: None, outside: None, carried, span });
        }
    }

    /// Types and values are filled in when the symbol is resolved.
    fn define(
        &mut self,
        sort: Sort,
        name: &'t Name,
        value: ExprId,
        carried: bool,
        statement: &'t Statement,
    ) {
        let meaning = match sort {
            Sort::Field => {
                return self.declare_field(name, statement, Type::Int, carried, Some(value));
            }
            Sort::Let => Meaning::Let,
            Sort::Range => Meaning::Range,
            Sort::Param => Meaning::Param(ParamId::new(self.program.params.len())),
            Sort::Var => Meaning::Var(VarId::new(self.program.vars.len())),
        };
        if !self.introduce(name, statement, meaning, Some(value)) {
            return;
        }
        let (name, ty, span) = (name.text.clone(), Type::Int, statement.span);
        match sort {
            Sort::Param => {
                self.program.params.push(Param { name, ty, default: Value::Int(0), span })
            }
            Sort::Var => {
                self.program.vars.push(Var { name, ty, first: NodeId::new(0), steers: false, span })
            }
            _ => {}
        }
    }

    fn declare_read(&mut self, name: &'t Name, ty: Type, statement: &'t Statement) {
        if let Some(&first) = self.values.get(name.text.as_str())
            && let Meaning::Read(id) = self.symbol(first).meaning
        {
            self.references.push((name.span, first));
            let before = self.program.reads[id.index()].ty;
            if before != ty {
                self.report.add(
                    Diagnostic::new(
                        code::DECLARED_TWICE,
                        format!("`{}` is read as two types", name.text),
                    )
                    .label(name.span, format!("here it is {}", ty.described()))
                    .label(
                        self.symbol(first).name.span,
                        format!("here it is {}", before.described()),
                    )
                    .help("give one of them another name"),
                );
            }
        } else if self.introduce(
            name,
            statement,
            Meaning::Read(BoundId::new(self.program.reads.len())),
            None,
        ) {
            self.program.reads.push(ReadName { name: name.text.clone(), ty });
        }
    }

    /// Reports a repeat of what may stand only once, and says if this is the first.
    pub(super) fn only_once(&mut self, first: &mut Option<Span>, span: Span, what: &str) -> bool {
        let Some(first) = *first else {
            *first = Some(span);
            return true;
        };
        self.report.add(
            Diagnostic::new(code::SAID_TWICE, format!("{what} is given twice"))
                .label(span, "the second")
                .label(first, "the first")
                .help("keep one of them"),
        );
        false
    }

    fn settings(&mut self) {
        let (mut edges, mut origin, mut cases) = (None, None, None);
        for Statement { kind, span, .. } in self.tree.all_statements() {
            match kind {
                StatementKind::Edges(border) if self.only_once(&mut edges, *span, "`edges`") => {
                    self.edges_span = *span;
                    let edges = match border {
                        Border::Wrap => Some(Edges::Wrap),
                        Border::Kind(name) => {
                            self.kind_named(&name.text, name.span).map(Edges::Kind)
                        }
                        Border::Grow(name) => {
                            self.kind_named(&name.text, name.span).map(Edges::Grow)
                        }
                    };
                    self.is_complete &= edges.is_some();
                    self.program.edges = edges.unwrap_or(Edges::Nothing);
                }
                StatementKind::Origin(first) if self.only_once(&mut origin, *span, "`origin`") => {
                    self.program.origin = i64::from(*first > 0);
                    if *first > 1 {
                        let error = Diagnostic::new(code::BAD_DECLARATION, "the origin is 0 or 1");
                        self.report
                            .add(error.label(*span, "").help("write `origin 0` or `origin 1`"));
                    }
                }
                StatementKind::Cases(_) => _ = self.only_once(&mut cases, *span, "`cases`"),
                _ => {}
            }
        }
    }
}
