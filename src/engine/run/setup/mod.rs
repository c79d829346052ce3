//! The statements that run before the first step.

mod cover;
mod planes;
mod points;
mod records;
mod stage;
mod start;

use rustc_hash::FxHashMap;

use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::engine::machine::Machine;
use crate::eval::Options;
use crate::input::Input;
use crate::program::{Action, BoundId, Cases, NodeId, Record, Rounds, Setup, Uses, Value, VarId};
use crate::stack::deep;
use points::PointList;
pub(crate) use stage::Stage;

const MOST_REPEATS_WITHOUT_READING: u64 = 100_000_000;
/// Fewer rounds do not repay making a [`PointList`].
const SHORTEST_LIST: u64 = 4;

pub(super) struct SetUp<'s, 'p, 'i> {
    pub machine: Machine<'p>,
    pub reads_made: u64,
    input: &'s mut Input<'i>,
    options: &'s Options,
    starts: Vec<start::Start>,
    /// By their places in the file.
    start_numbers: FxHashMap<usize, usize>,
    last_start: usize,
    /// What has just been read, on its way to its names.
    values: Vec<Value>,
    has_grid: bool,
    /// A name has been read since the layout was last fitted to the ranges.
    may_need_fitting: bool,
}

fn reads(statement: &Setup) -> bool {
    statement.with_inner().any(|inner| inner.action.reads())
}

impl<'s, 'p, 'i> SetUp<'s, 'p, 'i> {
    pub fn new(machine: Machine<'p>, input: &'s mut Input<'i>, options: &'s Options) -> Self {
        SetUp {
            machine,
            reads_made: 0,
            input,
            options,
            starts: Vec::new(),
            start_numbers: FxHashMap::default(),
            last_start: 0,
            values: Vec::new(),
            has_grid: false,
            may_need_fitting: true,
        }
    }

    /// Goes as far as the first choice. Gives `false` if `cases until` says that this case is not one.
    pub fn run(&mut self) -> Result<bool> {
        let program = self.machine.world.program;
        let first_read = program.setup.iter().position(reads);
        for (number, statement) in program.setup.iter().enumerate() {
            if let Action::Choose(_) = statement.action {
                return self.fit_layout().map(|()| true);
            }
            self.statement(statement, 1)?;
            if let Cases::Until(condition, span) = program.cases
                && first_read == Some(number)
                && self.whole(condition, span)?.is_true()
            {
                return Ok(false);
            }
        }
        self.finish().map(|()| true)
    }

    /// Goes on from the choice with this place in the set-up, as far as the next or to the end.
    pub fn after_choice(
        machine: Machine<'p>,
        options: &Options,
        place: usize,
    ) -> (Machine<'p>, Result<()>) {
        let (program, mut input) = (machine.world.program, Input::text(&b""[..]));
        let mut set_up = SetUp::new(machine, &mut input, options);
        set_up.has_grid = true;
        // Only a choice of a value can give a range its size.
        set_up.may_need_fitting =
            program.choices.iter().any(|choice| choice.clause.source.cells().is_none());
        let rest = &program.setup[place + 1..];
        let next = rest.iter().position(|statement| matches!(statement.action, Action::Choose(_)));
        let made = rest[..next.unwrap_or(rest.len())]
            .iter()
            .try_for_each(|statement| set_up.statement(statement, 1))
            .and_then(|()| if next.is_some() { set_up.fit_layout() } else { set_up.finish() });
        (set_up.machine, made)
    }

    fn finish(&mut self) -> Result<()> {
        self.fit_layout()?;
        self.machine.world.program.var_order.iter().try_for_each(|&var| self.first_of_var(var))
    }

    fn first_of_var(&mut self, var: VarId) -> Result<()> {
        let declared = &self.machine.world.program.vars[var.index()];
        let value = self.whole(declared.first, declared.span)?;
        self.machine.world.set_var(var, value);
        Ok(())
    }

    fn whole(&self, node: NodeId, statement: Span) -> Result<Value> {
        self.machine.whole(node, statement)
    }

    /// Where a node is written in a statement.
    fn span(&self, node: NodeId, statement: Span) -> Span {
        self.machine.world.program.graph.span_within(node, statement)
    }

    fn fit_layout(&mut self) -> Result<()> {
        if self.has_grid && std::mem::take(&mut self.may_need_fitting) {
            self.machine.fit_layout()
        } else {
            Ok(())
        }
    }

    /// `times` is how often the `repeat`s around it run it without reading.
    fn statement(&mut self, statement: &'p Setup, times: u64) -> Result<()> {
        let (program, span) = (self.machine.world.program, statement.span);
        self.machine.world.spend(8)?;
        // On a bounded grid the layout only bears on speed, and is otherwise fitted at the end.
        let looks = |node: NodeId| program.graph[node].uses.contains(Uses::OTHER_CELLS);
        let needs_halo = match &statement.action {
            Action::FirstValue(field) => program.fields[field.index()].first.is_some_and(looks),
            Action::Start(rule) => rule.nodes().any(looks),
            _ => false,
        };
        if needs_halo || self.machine.world.is_endless() {
            self.fit_layout()?;
        }
        match &statement.action {
            Action::Read(record) => self.read(record, span)?,
            Action::ReadTable { length, record } => self.read_table(*length, record, span)?,
            Action::On(row) => self.on(row)?,
            Action::ReadList { name, length, format } => {
                let length = length.map(|length| self.whole(length, span)).transpose()?;
                let list = self.input.list(
                    program,
                    *name,
                    length.map(|length| length.code()),
                    *format,
                    span,
                )?;
                self.machine.world.bind(*name, list);
            }
            Action::ReadGrid { size, format, field, is_ragged } => {
                self.read_grid(*size, *format, *field, *is_ragged, span)?
            }
            Action::Fill { size, kind } => return self.fill(*size, *kind, span),
            Action::FirstValue(field) => return self.first_value(*field),
            Action::Start(rule) => return self.start(rule),
            Action::Choose(_) => return Ok(()),
            Action::FirstOfVar(var) => return self.first_of_var(*var),
            Action::Set(set) => {
                if self.machine.allows(set.condition, span)? {
                    let value = self.whole(set.value, span)?;
                    self.machine.world.set_var(set.var, value);
                }
                return Ok(());
            }
            Action::Repeat { rounds, body } => {
                return deep(|| self.repeat(*rounds, body, times, span));
            }
            Action::Assume { .. } if !self.options.validates => return Ok(()),
            Action::Assume { condition, needs } => {
                needs.iter().try_for_each(|need| self.statement(need, times))?;
                return self.require(*condition, None, span);
            }
            Action::Require { condition, message } => {
                return self.require(*condition, Some(*message), span);
            }
        }
        self.reads_made += 1;
        self.may_need_fitting = true;
        Ok(())
    }

    #[inline(always)]
    fn read_values(&mut self, names: &[(BoundId, Span)]) -> Result<()> {
        for &(name, span) in names {
            let world = &mut self.machine.world;
            // Apart, since copying a tagged value that was just made stalls the processor.
            match self.input.clean_integer(world.program, name, span)? {
                Some(number) => world.bind_integer(name, number),
                None => world.bind(name, self.input.value(world.program, name, span)?),
            }
        }
        (self.reads_made, self.may_need_fitting) = (self.reads_made + 1, true);
        Ok(())
    }

    /// An `assume` has no message.
    fn require(&self, condition: NodeId, message: Option<NodeId>, span: Span) -> Result<()> {
        if self.whole(condition, span)?.is_true() {
            return Ok(());
        }
        let case = self.machine.world.case;
        let label = if case > 1 {
            format!("this does not hold for case {case}")
        } else {
            "this does not hold for the input".to_owned()
        };
        let (message, keyword) = match message {
            Some(message) => (self.whole(message, span)?.to_string(), "require"),
            None => ("the input breaks what the file assumes".to_owned(), "assume"),
        };
        Err(Diagnostic::new(codes::REQUIREMENT, message)
            .label(self.span(condition, span), label)
            .help(format!("mend the input, or loosen this `{keyword}`")))
    }

    fn repeat(
        &mut self,
        rounds: Rounds<NodeId>,
        body: &'p [Setup],
        times: u64,
        span: Span,
    ) -> Result<()> {
        let count = if let Rounds::Count(count) = rounds { Some(count) } else { None };
        let limit = match count {
            Some(count) => self.at_least(0, count, "the count of a `repeat`", span)?,
            None => u64::MAX,
        };
        let is_bounded = !self.machine.world.is_endless();
        let in_all = times.saturating_mul(limit);
        let inner_times = if body.iter().any(reads) { 1 } else { in_all };
        let is_list = limit >= SHORTEST_LIST && rounds != Rounds::UntilLineEnds && self.has_grid;
        let mut points = (is_list && !self.machine.is_reference())
            .then(|| PointList::of(&self.machine.world, body))
            .flatten();
        let mut left = limit;
        loop {
            if let Some(points) = &mut points {
                left -= self.take_points(points, left)?;
            }
            if left == 0 || rounds == Rounds::UntilEnd && self.input.at_end()? {
                break;
            }
            left -= 1;
            let reads_before = self.reads_made;
            for statement in body {
                // These two are what a long list of cells is made of.
                match &statement.action {
                    Action::Read(Record::Values(names)) if is_bounded => self.read_values(names)?,
                    Action::Start(rule) if is_bounded => self.start(rule)?,
                    _ => self.statement(statement, inner_times)?,
                }
            }
            self.machine.world.spend(1 + 8 * body.len())?;
            if rounds == Rounds::UntilLineEnds && self.input.at_line_end() {
                break;
            }
            if self.reads_made == reads_before
                && in_all > MOST_REPEATS_WITHOUT_READING
                && (inner_times > 1 || count.is_none() || limit > MOST_REPEATS_WITHOUT_READING)
            {
                let message = format!(
                    "a `repeat` that reads nothing is limited to {MOST_REPEATS_WITHOUT_READING} rounds"
                );
                return Err(Diagnostic::new(codes::TOO_LARGE, message)
                    .label(count.map_or(span, |count| self.span(count, span)), "this asks for more")
                    .help("to apply a rule many times, use `rule` and `stop after N`"));
            }
        }
        Ok(())
    }

    fn at_least(&self, least: u64, node: NodeId, what: &str, span: Span) -> Result<u64> {
        let value = self.whole(node, span)?;
        u64::try_from(value.code()).ok().filter(|&n| n >= least).ok_or_else(|| {
            Diagnostic::new(
                codes::BAD_SIZE,
                format!("{what} must be at least {least}, and is {value}"),
            )
            .label(self.span(node, span), format!("this is {value}"))
            .help("check the numbers in the input, and their order")
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::{Options, Session};
    use crate::input::Input;

    #[test]
    fn only_a_run_that_validates_holds_the_input_to_an_assume() {
        let rules = "read n\nfill grid[1, 2]\nfield h = n\nassume sum(h) < 9\nprint sum(h)\n";
        let program = crate::check::check(rules).program.unwrap();
        let is_taken = |input: &'static str, validates| {
            let options = Options { validates, ..Options::default() };
            Session::new(&program, Input::text(input.as_bytes()), options).next_case().is_ok()
        };
        assert!(is_taken("5", false) && is_taken("4", true) && !is_taken("5", true));
    }
}
