//! All that the page's user has chosen about a run.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::problem::Problems;
use crate::check::{check_with_probes, must_be_short, param_named, value_for};
use crate::diagnostic::{Diagnostic, Result, quoted, usage};
use crate::input::{Input, with_plain_lines};
use crate::library::{Cases, Options, Rules, Run};
use crate::output::picture::{Motif, Wave};
use crate::program::{NodeId, Program, Rule, Uses};

/// A phone gives a page little more.
const MOST_BYTES: u64 = 256 << 20;
/// Short waits skip a few steps too.
const LEAST_LEAP: u64 = 16;

#[derive(Deserialize)]
pub(super) struct Job {
    rules: String,
    input: String,
    params: BTreeMap<String, String>,
    seed: String,
    /// Counted from 1.
    pub case: u64,
    /// A name or an expression, or empty for what the file shows by itself.
    pub show: String,
}

/// A job whose rules, params and seed have no errors.
pub(super) struct Compiled {
    pub job: Job,
    pub rules: Rules,
    pub options: Options,
}

impl Job {
    /// With `is_shown`, the program has `show` as its probe.
    pub fn compiled(mut self, is_shown: bool) -> std::result::Result<Compiled, Problems> {
        must_be_short("the text", self.rules.len()).map_err(|error| Problems::of(&error, ""))?;
        self.rules = with_plain_lines(self.rules);
        let probe = Some(&*self.show).filter(|show| is_shown && !show.is_empty());
        let checked = check_with_probes(&self.rules, probe.as_slice());
        let Some(program) = checked.program else {
            let errors = checked.diagnostics.iter().filter(|each| !each.is_warning());
            return Err(Problems(errors.map(|each| Problems::entry(each, &self.rules)).collect()));
        };
        let options = self.options(&program).map_err(|error| Problems::of(&error, &self.rules))?;
        let text = probe.map_or(self.rules.clone(), |probe| format!("{}\n{probe}", self.rules));
        Ok(Compiled { rules: Rules::new(program, text), job: self, options })
    }

    fn options(&self, program: &Program) -> Result<Options> {
        let seed = self.seed.trim().parse().map_err(|_| {
            let help = format!("give a whole number from 0 to {}", u64::MAX);
            usage(format!("the seed cannot be {}", quoted(&self.seed)), help)
        })?;
        let mut options = Options::new().seed(seed).max_memory(MOST_BYTES);
        // The page keeps a value while its `param` line is being edited, and may not be there.
        for (name, text) in &self.params {
            if let Ok(param) = param_named(program, name) {
                options.set_params([(param, value_for(program, param, text)?)]);
            }
        }
        Ok(options)
    }
}

impl Compiled {
    pub fn input(&self) -> &str {
        &self.job.input
    }

    /// The input's cases, for these rules or a variant of them.
    pub fn cases<'r>(&self, rules: &'r Rules) -> Result<Cases<'r, '_>> {
        rules.open(Input::text(self.input().as_bytes()), &self.options)
    }

    /// The chosen case, before its first step.
    pub fn start<'r>(&self, rules: &'r Rules) -> Result<Run<'r>> {
        self.cases(rules)?.nth_to_show(self.job.case)
    }

    /// What the pictures of a node show, or those of the file by itself.
    pub fn motif(&self, asked: Option<NodeId>) -> Result<Motif> {
        let program = self.rules.program();
        let plain = || Motif::new(program, self.rules.readouts(), asked);
        Wave::motif(program, asked).map_or_else(plain, Ok)
    }

    /// What the user calls it.
    pub fn subject(&self, motif: Motif) -> &str {
        let program = self.rules.program();
        if program.probes.contains(&motif.node) { &self.job.show } else { motif.name(program) }
    }

    pub fn problems(&self, error: &Diagnostic) -> Problems {
        Problems::of(error, &self.job.rules)
    }
}

/// Whether a run skips steps and makes no draws, as in a cycle. It is then best left to go its
/// whole way at once, since after each pause it has to find its cycle again.
pub(super) fn is_leaping(run: &Run) -> bool {
    let program = run.program();
    let draws =
        |rule: &Rule| rule.chance.is_some() || program.uses(rule.nodes()).contains(Uses::DRAW);
    run.stats().skipped_steps >= LEAST_LEAP && !program.rules().any(draws)
}
