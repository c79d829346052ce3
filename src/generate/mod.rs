//! Makes, checks and shrinks the inputs of a rule file.
//!
//! A [`walk`] through the set-up turns values into a [`draft`]. They come from [`invent`], which
//! draws them within what [`solve`] makes of the `assume`s, or from a text, by [`transcribe`]. Where
//! a test fails, [`repair`] edits the draft and it is walked again; [`shrink`] does the same with its
//! own edits. None of this is trusted: the text of a draft counts only once the engine has read it.

mod blame;
mod clues;
mod connect;
mod domain;
mod draft;
mod invent;
mod layout;
mod paint;
mod palette;
mod repair;
mod request;
mod scale;
mod shapes;
mod shrink;
mod solve;
mod strict;
mod transcribe;
mod validate;
mod walk;

use std::rc::Rc;

use crate::diagnostic::codes::input::NO_VALID_INPUT;
use crate::diagnostic::codes::run::{INTERRUPTED, REQUIREMENT, TIME_LIMIT};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::input::Input;
use crate::library::{Options, Rules};
use crate::luck::Luck;
use crate::program::{Cases, INF, Op, Type};
use clues::Clues;
use domain::Domain;
use draft::{Case, Draft};
use invent::{Inventor, wrong_end};
use layout::Layout;
use scale::Scale;
pub(crate) use scale::Size;
pub(crate) use shrink::Verdict;
use solve::{Solver, Unknown};
use transcribe::{Observer, Transcriber};
pub(crate) use validate::Bounds;
use walk::Walk;

/// How often one draft is repaired, and how many drafts are begun for one case.
const REPAIRS: usize = 30;
const DRAFTS: usize = 600;
/// After work on so many values, or so many drafts, the next are of another size.
const WORK_AT_ONE_SIZE: usize = 30_000_000;
const DRAFTS_AT_ONE_SIZE: usize = 40;
/// `--size max` makes cases at the limits until they hold so many values, and then tiny ones.
const MOST_VALUES: usize = 2_000_000;
const MOST_CASES: i64 = 10_000;

pub(crate) struct Generator<'r> {
    rules: &'r Rules,
    options: Options,
    clues: Clues<'r>,
    layout: Layout,
    /// The values that end the first example's cases.
    closing: Option<Rc<Case<'r>>>,
}

/// A valid input.
#[derive(Clone)]
pub(crate) struct Sample<'r> {
    pub text: String,
    draft: Draft<'r>,
}

impl Sample<'_> {
    /// How many values it holds, counting the cells of a grid that is filled.
    pub fn weight(&self) -> usize {
        self.draft.cases.iter().map(|case| case.weight()).sum()
    }
}

/// The errors for which drafts were given up, each with how often.
#[derive(Default)]
struct Failures(Vec<(Box<Diagnostic>, usize)>);

fn place(error: &Diagnostic) -> Option<Span> {
    error.labels.first().map(|label| label.span)
}

impl Failures {
    fn add(&mut self, error: Box<Diagnostic>) -> Result<()> {
        if [INTERRUPTED, TIME_LIMIT].contains(&error.code) {
            return Err(error);
        }
        match self.0.iter_mut().find(|(known, _)| place(known) == place(&error)) {
            Some((_, count)) => *count += 1,
            None => self.0.push((error, 1)),
        }
        Ok(())
    }

    fn error(&self) -> Box<Diagnostic> {
        let help = "check that the `assume`s and `require`s can all hold, and that they bound each \
            value; if such inputs are rare, give `stress` a generator of your own with `--gen`";
        let error = Diagnostic::new(NO_VALID_INPUT, "no valid input was found").help(help);
        let Some((worst, _)) = self.0.iter().max_by_key(|failure| failure.1) else { return error };
        let Some(label) = worst.labels.first() else {
            return Box::new(Diagnostic {
                message: format!("{}: {}", error.message, worst.message),
                ..*error
            });
        };
        match worst.code == REQUIREMENT {
            true => error.label(label.span, "this failed most often"),
            false => error.label(label.span, format!("this failed most often: {}", worst.message)),
        }
    }
}

impl<'r> Generator<'r> {
    pub fn new(rules: &'r Rules, options: Options) -> Self {
        let (program, layout) = (rules.program(), Layout::default());
        let mut generator =
            Generator { rules, options, clues: Clues::of(program), layout, closing: None };
        // An example need not keep to the limits, so it is read before they count.
        if let Some(example) = program.examples.first() {
            let options = generator.options.clone();
            generator.options.set_params(example.params.clone());
            if let Ok(draft) =
                generator.transcribe(&example.input, &mut |_, _, error| error.map_or(Ok(()), Err))
            {
                generator.layout = Layout::of_example(program, &draft, &example.input);
                generator.clues.alphabet = clues::alphabet(program, &chars_in(&draft));
                generator.closing = draft.closing;
            }
            generator.options = options;
        }
        generator.options = generator.options.validating();
        generator
    }

    /// The same seed gives the same input on every platform. With no size, the seed chooses one.
    pub fn sample(&self, seed: u64, size: Option<Size>) -> Result<Sample<'r>> {
        let (luck, mut failures) = (Luck::new(seed), Failures::default());
        for _ in 0..DRAFTS_AT_ONE_SIZE {
            let draft = self.draft(
                size.unwrap_or(Size::of_seed(seed)),
                size.is_some(),
                &luck,
                &mut failures,
            )?;
            let text = self.layout.text(self.clues.program, &draft);
            match self.set_up(&text) {
                Ok(()) => return Ok(Sample { text, draft }),
                Err(error) => failures.add(error)?,
            }
        }
        Err(failures.error())
    }

    fn draft(
        &self,
        size: Size,
        is_asked: bool,
        luck: &Luck,
        failures: &mut Failures,
    ) -> Result<Draft<'r>> {
        let allowed = self.case_counts()?;
        let is_full = is_asked && size == Size::Max;
        let count = match luck.below(10) {
            _ if is_full => allowed.high(),
            0 if size >= Size::Large => allowed.high().min(100),
            0..=4 => 1,
            _ => allowed.nearest(2 + luck.below(2) as i64),
        } as usize;
        // One case has the size, so that a large input does not take many times as long.
        let (main, mut values, mut draft) = (luck.below(count), 0, Draft::default());
        for index in 0..count {
            let size = match index == main || is_full && values < MOST_VALUES {
                true => size,
                false if count > 3 => Size::Tiny,
                false => size.min(Size::Small),
            };
            let case = self.new_case(index + 1, size, luck, failures)?;
            values += case.weight();
            draft.cases.push(Rc::new(case));
        }
        if let Cases::Until(..) = self.clues.program.cases {
            draft.closing = self.closing.clone();
            if draft.closing.is_none() {
                let inventor = &mut Inventor::new(luck, Scale::new(size, false, luck), true);
                match self.walk(count + 1, None, inventor) {
                    Ok((closing, false)) => draft.closing = Some(Rc::new(closing)),
                    _ => return Err(wrong_end(self.clues.program.cases)),
                }
            }
        }
        Ok(draft)
    }

    fn case_counts(&self) -> Result<Domain> {
        let program = self.clues.program;
        if let Cases::One = program.cases {
            return Ok(Domain::single(1));
        }
        let mut cases = self.rules.open(Input::text(&[][..]), &self.options)?;
        let (stage, graph) = (cases.stage(1), &program.graph);
        let case = graph.nodes().find(|(_, node)| node.op == Op::Case).map(|(id, _)| id);
        let stated = case.map_or(INF, |case| {
            let known = |node| (!graph.below([node]).contains(&case)).then(|| stage.peek(node))?;
            Solver::new(program, Unknown::Node(case), &known).under(&self.clues.on_case).high()
        });
        Ok(Domain::between(1, if stated == INF { 3 } else { stated.clamp(1, MOST_CASES) }))
    }

    /// A size may have no valid case, or none that is found, so it goes on to others.
    fn new_case(
        &self,
        number: usize,
        mut size: Size,
        luck: &Luck,
        failures: &mut Failures,
    ) -> Result<Case<'r>> {
        let (asked, mut work, mut drafts) = (size, 0, 0);
        for _ in 0..DRAFTS {
            let scale = Scale::new(size, self.clues.program.is_3d, luck);
            if let Some(case) = self.settle(number, None, scale, luck, failures, &mut work)? {
                return Ok(case);
            }
            drafts += 1;
            if work > WORK_AT_ONE_SIZE || drafts == DRAFTS_AT_ONE_SIZE {
                let may_grow = asked <= Size::Small && size < Size::Medium;
                size = if may_grow { size.larger() } else { size.smaller() };
                (work, drafts) = (0, 0);
            }
        }
        Err(failures.error())
    }

    /// Walks a case, or a new one, and repairs it until every test holds or patience ends.
    fn settle(
        &self,
        number: usize,
        mut old: Option<Case<'r>>,
        scale: Scale,
        luck: &Luck,
        failures: &mut Failures,
        work: &mut usize,
    ) -> Result<Option<Case<'r>>> {
        // One repair may undo another, so the test to blame is the last that the draft has come to.
        let mut farthest = None;
        for repairs in 1.. {
            let mut inventor = Inventor::new(luck, scale, false);
            match (self.walk(number, old.as_ref(), &mut inventor), inventor.failure) {
                (Ok((case, true)), None) => return Ok(Some(case)),
                (Ok((case, true)), Some(failure)) => {
                    *work += case.weight() + 20 * case.slots.len();
                    farthest = farthest.into_iter().chain([failure]).max_by_key(|one| place(one));
                    if repairs == REPAIRS || *work > WORK_AT_ONE_SIZE {
                        break;
                    }
                    old = Some(case);
                }
                (Ok((_, false)), _) => {
                    return failures.add(wrong_end(self.clues.program.cases)).map(|()| None);
                }
                (Err(error), _) => return failures.add(error).map(|()| None),
            }
        }
        farthest.into_iter().try_for_each(|failure| failures.add(failure)).map(|()| None)
    }

    fn walk(
        &self,
        number: usize,
        old: Option<&Case<'r>>,
        inventor: &mut Inventor,
    ) -> Result<(Case<'r>, bool)> {
        let mut cases = self.rules.open(Input::text(&[][..]), &self.options)?;
        Walk::new(&self.clues, cases.stage(number), old).case(inventor)
    }

    /// Sets up every case of a text, as a run that tests the `assume`s does.
    fn set_up(&self, text: &str) -> Result<()> {
        self.rules.open(Input::text(text.as_bytes()), &self.options)?.read_all()
    }

    fn transcribe(&self, text: &str, observer: Observer) -> Result<Draft<'r>> {
        let mut cases = self.rules.open(Input::text(text.as_bytes()), &self.options)?;
        let (mut transcriber, mut draft) = (Transcriber::new(observer), Draft::default());
        let kind = self.clues.program.cases;
        let count = match kind {
            Cases::One => 1,
            Cases::Counted(span) => cases.stage(1).input().case_count(span)?,
            Cases::Until(..) | Cases::UntilEnd(_) => u64::MAX,
        };
        while (draft.cases.len() as u64) < count && draft.closing.is_none() {
            let mut stage = cases.stage(draft.cases.len() + 1);
            if matches!(kind, Cases::UntilEnd(_)) && stage.input().at_end()? {
                break;
            }
            match Walk::new(&self.clues, stage, None).case(&mut transcriber)? {
                // Such cases would never end, which a run reports.
                (case, true) if case.parts.is_empty() && count == u64::MAX => break,
                (case, true) => draft.cases.push(Rc::new(case)),
                (case, false) => draft.closing = Some(Rc::new(case)),
            }
        }
        Ok(draft)
    }
}

/// The chars of an example, but for those that the kinds' patterns name.
fn chars_in(draft: &Draft) -> Domain {
    let chars = draft.cases.iter().flat_map(|case| {
        let slots = case.slots.iter().filter(|slot| slot.ty == Type::Char).map(|slot| slot.value);
        let sheets = case.sheets.iter().filter(|sheet| sheet.palette.ty == Type::Char);
        slots.chain(sheets.flat_map(|sheet| {
            let is_named = |kind: &&Domain| kind.low() > 0 && kind.high() < INF;
            let is_loose = move |&c: &i64| {
                !sheet.palette.kinds.iter().filter(is_named).any(|kind| kind.contains(c))
            };
            sheet.cells.iter().copied().filter(is_loose)
        }))
    });
    Domain::of(chars.map(|c| (c, c)))
}
