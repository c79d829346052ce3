//! That a parameter is marked `each` if its per-cell argument is needed at another cell.

use super::checker::{Checker, Lowered};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::rules as code;
use crate::program::Type;
use crate::syntax::builtins::Function;
use crate::syntax::{Argument, ExprId, ExprKind, Infix, Parameter};

/// Where a part of a function's value is evaluated.
#[derive(Clone, Copy)]
struct Stand {
    is_at_caller: bool,
    /// `my` leads back to the calling cell.
    is_owned_by_caller: bool,
}

const FAR: Stand = Stand { is_at_caller: false, is_owned_by_caller: false };

impl Stand {
    fn in_range(self) -> Stand {
        Stand { is_owned_by_caller: self.is_at_caller, ..FAR }
    }

    fn at_owner(self) -> Stand {
        Stand { is_at_caller: self.is_owned_by_caller, ..FAR }
    }
}

impl Checker<'_> {
    /// For a body that has just been checked for these arguments.
    pub(super) fn has_its_marks(
        &mut self,
        parameters: &[Parameter],
        body: ExprId,
        arguments: &[Argument],
    ) -> Option<()> {
        let mut open = vec![(body, Stand { is_at_caller: true, is_owned_by_caller: true })];
        while let Some((id, stand)) = open.pop() {
            let symbol = self.locals.get(&id).map(|&symbol| self.symbol(symbol));
            if let Some(symbol) = symbol.filter(|_| !stand.is_at_caller)
                && let Some(nth) =
                    parameters.iter().position(|each| each.name.span == symbol.name.span)
                && !parameters[nth].is_each
                && symbol.node.is_some_and(|node| !self.program.graph[node].is_whole_grid())
                && symbol.node == self.node(id)
            {
                return self.fail(self.unmarked(&parameters[nth], id, arguments[nth].value, stand));
            }
            let parts = self.tree[id].kind.parts().into_iter().enumerate().rev();
            open.extend(parts.map(|(nth, part)| (part, self.stand_of(id, nth, stand))));
        }
        Some(())
    }

    /// Where the `nth` part of an expression is evaluated.
    fn stand_of(&self, id: ExprId, nth: usize, stand: Stand) -> Stand {
        let ty = |id| self.node(id).map(|node| self.ty(node));
        let (name, arguments) = match &self.tree[id].kind {
            ExprKind::My(_) => return stand.at_owner(),
            ExprKind::At(..) if nth == 0 => return Stand { is_at_caller: false, ..stand },
            ExprKind::Index(_, indices) if nth == 0 || ty(indices[0]) == Some(Type::Truth) => {
                return FAR;
            }
            ExprKind::Call(name, arguments) => (name, arguments),
            _ => return stand,
        };
        if let Lowered::Range(_) = self.lowered(id) {
            return if name.text == "ray" { stand.at_owner() } else { FAR };
        } else if let Some((parameters, _)) =
            self.callee(id).and_then(|callee| self.signature(callee))
        {
            let passed_on =
                Stand { is_owned_by_caller: stand.is_at_caller || stand.is_owned_by_caller, ..FAR };
            return if parameters[nth].is_each { passed_on } else { stand };
        }
        use Function::*;
        match self.builtin_called(id) {
            _ if self.asked_in(name, arguments).is_some() => FAR,
            _ if self.comprehension_in(arguments).is_some() => stand,
            Some(Extreme(..) | Listing { sorts: false }) if arguments.len() > 1 => stand,
            Some(Query(_) | Extreme(..)) if self.split(arguments[0].value, Infix::In).is_some() => {
                stand.in_range()
            }
            Some(Size) => stand.in_range(),
            Some(Query(_) | Extreme(..) | Listing { .. } | Best | Regions | OfRegion(..)) => FAR,
            Some(Distance | Reached | Path | Cells | Subsets | Assignments) => FAR,
            Some(
                Map(..) | OfNumber(_) | Rounding(_) | Widening | OfTwoNumbers(_) | OfTwoIntegers(_),
            ) => stand,
            Some(Sign | OfList(..) | Random | Pick | Index | Directions | Segment) | None => stand,
        }
    }

    fn unmarked(
        &self,
        parameter: &Parameter,
        used: ExprId,
        argument: ExprId,
        stand: Stand,
    ) -> Box<Diagnostic> {
        let (name, span) = (&parameter.name.text, parameter.name.span);
        let mut help = format!(
            "write `each {name}` here, to look at the argument in each cell where it is used"
        );
        if stand.is_owned_by_caller {
            help += &format!("; or `my {name}` there, for its value at the calling cell");
        }
        let error = Diagnostic::new(
            code::NEEDS_EACH,
            format!("`{name}` is per-cell, and is needed at another cell"),
        )
        .label(span, "")
        .label(self.span(used), "at another cell")
        .label(self.span(argument), "this differs from cell to cell")
        .help(help);
        if stand.is_owned_by_caller { error } else { error.fix(span, format!("each {name}")) }
    }
}
