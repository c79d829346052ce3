//! The file's own functions. A body is checked once for each tuple of arguments that it is given.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::{Checker, Lowered, every};
use super::symbol::{Meaning, State, SymbolId};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::program::{CallSite, NodeId};
use crate::syntax::builtins::{self, FUNCTIONS, Function};
use crate::syntax::{Argument, ExprId, ExprKind, Name, Parameter, StatementKind};

/// Functions that each call the one before twice would otherwise fill the memory.
const MOST_EXPRESSIONS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Calls {
    /// Those whose bodies are being checked, outermost first.
    pub open: Vec<Span>,
    /// The expressions that have a parameter in them.
    pub parametric: FxHashSet<ExprId>,
    results: FxHashMap<(SymbolId, Vec<NodeId>), Option<NodeId>>,
    /// What the parts of a body became in the call that gave a node.
    bodies: FxHashMap<(SymbolId, NodeId), FxHashMap<ExprId, Lowered>>,
    /// The one of those through which a mistake is being traced.
    pub viewing: Cell<Option<(SymbolId, NodeId)>>,
    expressions: usize,
}

impl Calls {
    pub fn viewed(&self, id: ExprId) -> Option<Lowered> {
        self.bodies.get(&self.viewing.get()?)?.get(&id).copied()
    }

    /// Adds the calls that have led to a mistake: the last, and the first.
    pub fn shown_in(&self, error: Box<Diagnostic>) -> Box<Diagnostic> {
        let calls =
            self.open.last().into_iter().chain(self.open.first().filter(|_| self.open.len() > 1));
        calls.fold(error, |error, &call| {
            match error.labels.iter().any(|label| label.span == call) {
                true => error,
                false => error.label(call, "in this call"),
            }
        })
    }
}

impl<'t> Checker<'t> {
    /// The parameters and the body of a function.
    pub(super) fn signature(&self, function: SymbolId) -> Option<(&'t [Parameter], ExprId)> {
        match &self.symbols[function.0].statement.kind {
            StatementKind::Function { parameters, body, .. } => Some((parameters, *body)),
            _ => None,
        }
    }

    /// The file's own function that an expression calls, if it does.
    pub(super) fn callee(&self, id: ExprId) -> Option<SymbolId> {
        let ExprKind::Call(name, _) = &self.tree[id].kind else { return None };
        self.functions
            .get(name.text.as_str())
            .copied()
            .filter(|_| !matches!(self.lowered(id), Lowered::Range(_)))
    }

    /// The built-in function that an expression calls, if it does.
    pub(super) fn builtin_called(&self, id: ExprId) -> Option<Function> {
        let ExprKind::Call(name, _) = &self.tree[id].kind else { return None };
        builtins::find(FUNCTIONS, &name.text)
            .filter(|_| self.callee(id).is_none())
            .map(|found| found.lowering)
    }

    pub(super) fn call_of(
        &mut self,
        function: SymbolId,
        name: &Name,
        arguments: &[Argument],
        span: Span,
    ) -> Option<NodeId> {
        self.refer(function, name.span)?;
        let (parameters, body) = self.signature(function)?;
        let declared = self.symbol(function).name.span;
        let misused = |message: String, span: Span| {
            let names: Vec<&str> = parameters.iter().map(|each| each.name.text.as_str()).collect();
            let error = Diagnostic::new(code::WRONG_ARGUMENTS, message)
                .label(span, "")
                .label(declared, "declared here");
            error.help(format!("the form is `{}({})`", name.text, names.join(", ")))
        };
        if let Some(label) = arguments.iter().find_map(|argument| argument.label.as_ref()) {
            return self.fail(misused(
                format!("the arguments of `{}` take no labels", name.text),
                label.span,
            ));
        } else if arguments.len() != parameters.len() {
            let wanted = counted(parameters.len(), "argument");
            return self.fail(misused(
                format!("`{}` takes {wanted}, not {}", name.text, arguments.len()),
                span,
            ));
        }
        let key = (function, every(arguments.iter().map(|argument| self.value(argument.value)))?);
        let node = match self.calls.results.get(&key) {
            Some(&known) => known,
            None => {
                self.calls.open.push(span);
                let node = self.instance(function, &key.1, arguments);
                self.calls.open.pop();
                *self.calls.results.entry(key).or_insert(node)
            }
        }?;
        self.program.calls.push(CallSite { span, body: self.span(body), node });
        self.program.graph.also_written_at(node, span);
        Some(node)
    }

    fn instance(
        &mut self,
        function: SymbolId,
        nodes: &[NodeId],
        arguments: &[Argument],
    ) -> Option<NodeId> {
        let (parameters, body) = self.signature(function)?;
        if self.calls.expressions > MOST_EXPRESSIONS {
            return None;
        }
        let parts: Vec<ExprId> = self.tree.within(body).collect();
        self.calls.expressions += parts.len();
        if self.calls.expressions > MOST_EXPRESSIONS {
            let error =
                Diagnostic::new(code::FILE_LIMIT, "the calls in this file come to too much");
            return self.fail(error.label(self.symbol(function).name.span, "").help(format!(
                "each call with new arguments counts its function's whole value, and the limit is {MOST_EXPRESSIONS} terms; keep a result in a `field`"
            )));
        }
        parameters
            .iter()
            .zip(nodes)
            .for_each(|(parameter, &node)| self.bind(&parameter.name, node));
        parts.iter().for_each(|part| self.lowered[part.0] = Lowered::Nothing);
        self.symbols[function.0].state = State::Open;
        self.open.push(function);
        let node = self.no_draw_written(&[body], "a function").and_then(|()| self.value(body));
        self.open.pop();
        self.symbols[function.0].state = State::Sound;
        let node = node?;
        self.has_its_marks(parameters, body, arguments)?;
        self.calls.bodies.insert(
            (function, node),
            parts.iter().map(|&part| (part, self.lowered[part.0])).collect(),
        );
        Some(node)
    }

    /// Refuses a draw that is written in these expressions, which all their uses would share.
    pub(super) fn no_draw_written(&mut self, roots: &[ExprId], place: &str) -> Option<()> {
        let (draws, tree) = (&self.tree.draws, self.tree);
        let has_draws = |&&root: &&ExprId| {
            let span = tree[root].span;
            draws
                .get(draws.partition_point(|&start| start < span.start))
                .is_some_and(|&start| start < span.end)
        };
        let mut parts = roots.iter().filter(has_draws).flat_map(|&root| tree.within(root));
        let Some(draw) = parts.find(|&id| self.builtin_called(id).is_some_and(Function::draws))
        else {
            return Some(());
        };
        let is_for = matches!(&tree[draw].kind, ExprKind::Call(_, arguments) if self.comprehension_in(arguments).is_some());
        let (sharers, help) = match place {
            "a function" if is_for => ("calls", "write a `let` with a `pick` of its own for each use".to_owned()),
            "a function" => ("calls", format!("give the function one more parameter, and pass `{}` to it in each call", self.quote(draw))),
            _ => ("values", "to take one of the values at random, write `pick(E for ... where C)`; if one draw for all is meant, name it with a `let`".to_owned()),
        };
        let error =
            Diagnostic::new(code::MISPLACED_DRAW, format!("a draw cannot be written in {place}"));
        self.fail(
            error
                .label(self.span(draw), format!("all its {sharers} would share this one draw"))
                .help(help),
        )
    }

    /// Checks what holds of a function whatever it is given, and whether or not it is called.
    pub(super) fn functions_in_themselves(&mut self) {
        let is_function = |id: &SymbolId| self.symbol(*id).meaning == Meaning::Function;
        let functions: Vec<SymbolId> =
            (0..self.symbols.len()).map(SymbolId).filter(is_function).collect();
        let mut uncalled: FxHashMap<SymbolId, Vec<(SymbolId, Span)>> = FxHashMap::default();
        let called: FxHashSet<SymbolId> = self.calls.results.keys().map(|key| key.0).collect();
        for &function in &functions {
            let Some((parameters, body)) = self.signature(function) else { continue };
            self.distinct(parameters);
            let mut parts: Vec<ExprId> = self.tree.within(body).collect();
            parts.reverse();
            for &id in &parts {
                let is_parameter = self
                    .locals
                    .get(&id)
                    .is_some_and(|&symbol| self.symbol(symbol).meaning == Meaning::Parameter);
                if is_parameter
                    || self.tree[id]
                        .kind
                        .parts()
                        .iter()
                        .any(|part| self.calls.parametric.contains(part))
                {
                    self.calls.parametric.insert(id);
                }
            }
            if !called.contains(&function) {
                self.no_draw_written(&[body], "a function");
                uncalled.insert(
                    function,
                    parts.into_iter().filter_map(|id| self.mention(id)).collect(),
                );
            }
        }
        self.no_cycles(&functions, uncalled);
    }

    fn distinct(&mut self, parameters: &[Parameter]) {
        let mut seen = FxHashMap::default();
        for Parameter { name, .. } in parameters {
            if let Some(first) = seen.insert(&name.text, name.span) {
                let error = Diagnostic::new(
                    code::DECLARED_TWICE,
                    format!("two parameters are called `{}`", name.text),
                );
                self.report.add(
                    error
                        .label(name.span, "the second")
                        .label(first, "the first")
                        .help("give one of them another name"),
                );
            }
        }
    }

    /// Notes a use of a name in a function that is never called, and gives it if it is a call.
    fn mention(&mut self, id: ExprId) -> Option<(SymbolId, Span)> {
        let (symbol, span) = match &self.tree[id].kind {
            ExprKind::Name(name) => (
                self.symbol_named(id).or_else(|| self.ranges.get(name.as_str()).copied())?,
                self.span(id),
            ),
            ExprKind::Call(name, _) => (self.callee(id)?, name.span),
            _ => return None,
        };
        self.references.push((span, symbol));
        self.symbols[symbol.0].is_used = true;
        self.callee(id).map(|callee| (callee, span))
    }

    /// A depth-first search. `calls` has those of each function that it has yet to finish.
    fn no_cycles(
        &mut self,
        functions: &[SymbolId],
        mut calls: FxHashMap<SymbolId, Vec<(SymbolId, Span)>>,
    ) {
        for &root in functions {
            self.open.push(root);
            while let Some(&caller) = self.open.last() {
                self.symbols[caller.0].state = State::Open;
                match calls.get_mut(&caller).and_then(Vec::pop) {
                    Some((callee, span)) if self.symbol(callee).state == State::Open => {
                        if !self.report.is_full() {
                            self.report.add(self.cycle(callee, span));
                        }
                    }
                    Some((callee, _)) => {
                        self.open.extend(calls.contains_key(&callee).then_some(callee))
                    }
                    None => {
                        calls.remove(&caller);
                        self.symbols[caller.0].state = State::Sound;
                        self.open.pop();
                    }
                }
            }
        }
    }
}
