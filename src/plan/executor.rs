//! The names of the things that can make a pass, as `plan` and `--stats` show them.

use crate::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Executor {
    Automaton,
    BitSlices,
    Simd,
    Bytecode,
    Reference,
}

impl Executor {
    pub fn name(self) -> &'static str {
        match self {
            Executor::Automaton => "the automaton",
            Executor::BitSlices => "bit slices",
            Executor::Simd => "SIMD code",
            Executor::Bytecode => "bytecode",
            Executor::Reference => "the reference",
        }
    }
}

/// An executor under one of the plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Automaton,
    SimdFrontier,
    ActiveList,
    BitSlices,
    SimdSweep,
    BytecodeSweep,
    Reference,
}

impl Method {
    pub const ALL: [Method; 7] = [
        Method::Automaton,
        Method::SimdFrontier,
        Method::ActiveList,
        Method::BitSlices,
        Method::SimdSweep,
        Method::BytecodeSweep,
        Method::Reference,
    ];

    pub fn plan(self) -> &'static str {
        match self {
            Method::Automaton | Method::SimdFrontier | Method::ActiveList => "bfs",
            Method::BitSlices | Method::SimdSweep | Method::BytecodeSweep => "stepwise",
            Method::Reference => "reference",
        }
    }

    pub fn executor(self) -> Executor {
        match self {
            Method::Automaton => Executor::Automaton,
            Method::BitSlices => Executor::BitSlices,
            Method::SimdFrontier | Method::SimdSweep => Executor::Simd,
            Method::ActiveList | Method::BytecodeSweep => Executor::Bytecode,
            Method::Reference => Executor::Reference,
        }
    }

    pub fn name(self) -> &'static str {
        self.executor().name()
    }
}

/// Why an executor does not take something, and the statement or the expression to blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Declined {
    pub reason: &'static str,
    pub span: Span,
}
