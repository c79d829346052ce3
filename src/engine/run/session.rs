//! The cases of one input, one after the other.

use super::setup::{SetUp, Stage};
use crate::engine::machine::Machine;
use crate::eval::limits::Guard;
use std::sync::Arc;

use super::Run;
use super::choices::{self, Purpose};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::code_cache::CodeCache;
use crate::eval::Options;
use crate::input::Input;
use crate::program::{Cases, Program};

pub(crate) struct Session<'p, 'i> {
    program: &'p Program,
    code: Arc<CodeCache>,
    input: Input<'i>,
    options: Options,
    guard: Guard,
    /// It bears only on a file with choices.
    pub purpose: Purpose,
    cases_begun: u64,
    /// Known once the count has been read, or the last case has been met.
    cases: Option<u64>,
}

impl<'p, 'i> Session<'p, 'i> {
    pub fn new(program: &'p Program, input: Input<'i>, options: Options) -> Self {
        let guard = Guard::new(&options);
        let cases = matches!(program.cases, Cases::One).then_some(1);
        let (code, purpose) = (Arc::default(), Purpose::Show);
        Session { program, code, input, options, guard, purpose, cases_begun: 0, cases }
    }

    /// Shares compiled code with other sessions, which must be of the same program.
    pub fn sharing(self, code: &Arc<CodeCache>) -> Self {
        Session { code: code.clone(), ..self }
    }

    /// The set-up of the case with this number, for the caller to walk through.
    pub fn stage(&mut self, case: i64) -> Stage<'_, 'p, 'i> {
        let (code, guard) = (self.code.clone(), self.guard.clone());
        let machine = Machine::new(self.program, code, &self.options, case, guard);
        Stage(SetUp::new(machine, &mut self.input, &self.options))
    }

    /// Sets up the next case. Input that is left over is refused as soon as that can be known.
    pub fn next_case(&mut self) -> Result<Option<Run<'p>>> {
        let Some(machine) = self.read_case()? else { return Ok(None) };
        if !self.program.choices.is_empty() {
            return choices::explore(machine, &self.options, self.purpose).map(Some);
        }
        Run::new(machine, &self.options).map(Some)
    }

    /// Reads every case that is left, and runs none.
    pub fn read_all(&mut self) -> Result<()> {
        while self.read_case()?.is_some() {}
        Ok(())
    }

    #[inline]
    fn read_case(&mut self) -> Result<Option<Machine<'p>>> {
        match self.program.cases {
            Cases::Counted(span) if self.cases.is_none() => {
                self.cases = Some(self.input.case_count(span)?)
            }
            Cases::UntilEnd(_) if self.input.at_end()? => self.cases = Some(self.cases_begun),
            _ => {}
        }
        if self.cases == Some(self.cases_begun) {
            return self.input.finish(self.program).map(|()| None);
        }
        self.cases_begun += 1;
        self.guard.spend(1024, 0)?;
        let machine = Machine::new(
            self.program,
            self.code.clone(),
            &self.options,
            self.cases_begun as i64,
            self.guard.clone(),
        );
        let mut set_up = SetUp::new(machine, &mut self.input, &self.options);
        if !set_up.run()? {
            self.cases = Some(self.cases_begun);
            return self.input.finish(self.program).map(|()| None);
        }
        let SetUp { machine, reads_made, .. } = set_up;
        if let (Cases::UntilEnd(span), 0) = (self.program.cases, reads_made) {
            return Err(Diagnostic::new(
                codes::TOO_LARGE,
                "these cases never end, since they read nothing",
            )
            .label(span, "no case brings the end of the input nearer")
            .help("`read` something in each case, or drop this line"));
        }
        if self.cases == Some(self.cases_begun) {
            self.input.finish(self.program)?;
        }
        Ok(Some(machine))
    }
}
