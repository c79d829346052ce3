//! Goes through the set-up of one case, takes each value from a [`Supply`], and notes it in a draft.

use std::sync::Arc;

use super::clues::{Clues, before_choices, names_in};
use super::draft::{Case, Ending, Loop, Part, Sheet, Slot};
use super::request::{Form, Length, Request};
use crate::diagnostic::codes::run::TOO_LARGE;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::library::Stage;
use crate::program::{
    Action, Alternative, BoundId, Cases, NodeId, Piece, Record, Rounds, Setup, Template, Type,
    Value,
};

/// One line of single values.
pub(super) struct Head<'p> {
    pub span: Span,
    pub text: Option<&'p Template<BoundId>>,
    pub holes: Vec<(Option<BoundId>, Type)>,
    /// Its names are lists, to which it adds an item each.
    pub is_in_table: bool,
}

/// A loop that is about to begin.
pub(super) struct Outlook<'p> {
    pub span: Span,
    pub ending: Ending,
    pub count: Option<usize>,
    pub body: &'p [Setup],
}

/// Where values come from. `old` is what stood at the same place in a draft that is being redone.
pub(super) trait Supply<'p> {
    /// The slots, and the values of those with a name.
    fn record(
        &mut self,
        walk: &mut Walk<'_, 'p, '_>,
        head: &Head<'p>,
        old: &[Slot],
    ) -> Result<(Vec<Slot>, Vec<Value>)>;

    fn alternative(
        &mut self,
        walk: &mut Walk<'_, 'p, '_>,
        row: &'p [Alternative],
        old: Option<usize>,
    ) -> Result<usize>;

    /// It also gives the values to the stage.
    fn sheet(
        &mut self,
        walk: &mut Walk<'_, 'p, '_>,
        request: &Request,
        old: Option<&Sheet>,
    ) -> Result<Sheet>;

    /// The most rounds that a loop is to have.
    fn rounds(&mut self, walk: &Walk<'_, 'p, '_>, outlook: &Outlook, old: Option<usize>) -> usize;

    /// Whether a loop that has no count ends after so many rounds.
    fn ends(&mut self, walk: &mut Walk, ending: Ending, span: Span, done: usize) -> Result<bool>;

    /// Runs a statement that reads nothing.
    fn run(&mut self, walk: &mut Walk<'_, 'p, '_>, statement: &'p Setup) -> Result<()>;
}

pub(super) struct Walk<'w, 'p, 'i> {
    pub clues: &'w Clues<'p>,
    pub stage: Stage<'w, 'p, 'i>,
    pub case: Case<'p>,
    /// The slot that each name was last read from.
    pub latest: Vec<Option<usize>>,
    /// How many loops are open.
    pub depth: usize,
    old: Option<&'w Case<'p>>,
}

/// What is left of a block of the old draft.
type Old<'w, 'p> = std::slice::Iter<'w, Part<'p>>;

impl<'p> Head<'p> {
    pub fn of_text(text: &'p Template<BoundId>, span: Span) -> Self {
        let holes = text.0.iter().filter_map(|piece| match *piece {
            Piece::Hole(ty, name) => Some((name, ty)),
            _ => None,
        });
        Head { span, text: Some(text), holes: holes.collect(), is_in_table: false }
    }
}

impl<'w, 'p, 'i> Walk<'w, 'p, 'i> {
    pub fn new(clues: &'w Clues<'p>, stage: Stage<'w, 'p, 'i>, old: Option<&'w Case<'p>>) -> Self {
        let latest = vec![None; clues.program.reads.len()];
        Walk { clues, stage, case: Case::default(), latest, depth: 0, old }
    }

    /// The case, and `false` if `cases until` says that it is not one.
    pub fn case(mut self, supply: &mut dyn Supply<'p>) -> Result<(Case<'p>, bool)> {
        let program = self.clues.program;
        let mut old = self.old.map_or(&[][..], |old| &old.parts).iter();
        let (mut parts, mut is_case, mut has_read) = (Vec::new(), true, false);
        for statement in before_choices(program) {
            parts.extend(self.statement(supply, statement, &mut old)?);
            if let Cases::Until(test, span) = program.cases
                && !parts.is_empty()
                && !std::mem::replace(&mut has_read, true)
                && self.stage.value(test, span)?.is_true()
            {
                is_case = false;
                break;
            }
        }
        Ok((Case { parts, ..self.case }, is_case))
    }

    pub fn has_grid(&self) -> bool {
        self.case.size[0] > 0
    }

    fn block(
        &mut self,
        supply: &mut dyn Supply<'p>,
        block: &'p [Setup],
        mut old: Old<'w, 'p>,
    ) -> Result<Vec<Part<'p>>> {
        let parts = block.iter().map(|statement| self.statement(supply, statement, &mut old));
        parts.filter_map(Result::transpose).collect()
    }

    fn statement(
        &mut self,
        supply: &mut dyn Supply<'p>,
        statement: &'p Setup,
        old: &mut Old<'w, 'p>,
    ) -> Result<Option<Part<'p>>> {
        let span = statement.span;
        self.stage.world().spend(8)?;
        Ok(Some(match &statement.action {
            Action::Read(record) => self.record(supply, &self.head(record, span), old.next())?.0,
            Action::On(row) => self.on(supply, row, old.next())?,
            Action::ReadTable { length, record } => {
                self.table(supply, *length, record, span, old.next())?
            }
            &Action::ReadList { name, length, format } => {
                let form = Form::List { name, length: self.length_of(length) };
                let size = [Some(1), Some(1), self.integer(length, span)?];
                self.sheet(supply, &Request { span, format, form, size }, old.next())?
            }
            &Action::ReadGrid { size: nodes, format, field, is_ragged } => {
                let (is_first, is_open) = (!self.has_grid(), nodes[1].is_none());
                let [layers, rows, cols] = nodes.map(|node| self.integer(node, span));
                let form = Form::Grid { field, is_first, is_open, is_ragged };
                let request = Request { span, format, form, size: [layers?, rows?, cols?] };
                let part = self.sheet(supply, &request, old.next())?;
                if is_first {
                    self.note_grid(nodes);
                }
                part
            }
            Action::Repeat { rounds, body } if statement.with_inner().any(|s| s.action.reads()) => {
                let (ending, count) = match *rounds {
                    Rounds::Count(count) => (Ending::Count, Some(count)),
                    Rounds::UntilEnd => (Ending::Input, None),
                    Rounds::UntilLineEnds => (Ending::Line, None),
                };
                let outlook = Outlook { span, ending, count: None, body };
                self.repeat(supply, outlook, count, old.next(), &mut |walk, supply, old| {
                    walk.block(supply, body, old)
                })?
            }
            other => {
                supply.run(self, statement)?;
                if let Action::Fill { size, .. } = other {
                    self.note_grid(size.map(Some));
                }
                return Ok(None);
            }
        }))
    }

    fn integer(&self, node: Option<NodeId>, span: Span) -> Result<Option<i64>> {
        node.map(|node| Ok(self.stage.value(node, span)?.code())).transpose()
    }

    fn length_of(&self, node: Option<NodeId>) -> Length {
        let Some(node) = node else { return Length::Open };
        let mut names = names_in(self.clues.program, node).into_iter();
        names.find_map(|name| self.latest[name.index()]).map_or(Length::Fixed, Length::Slot)
    }

    fn note_grid(&mut self, nodes: [Option<NodeId>; 3]) {
        self.case.size = self.stage.world().grid.size;
        self.case.sides = nodes.map(|node| self.length_of(node));
    }

    fn head(&self, record: &'p Record, span: Span) -> Head<'p> {
        let hole = |&(name, _): &(BoundId, Span)| match self.clues.program.reads[name.index()].ty {
            Type::List(&ty) | ty => (Some(name), ty),
        };
        match record {
            Record::Text(text) => Head::of_text(text, span),
            Record::Values(names) => Head {
                span,
                text: None,
                holes: names.iter().map(hole).collect(),
                is_in_table: false,
            },
        }
    }

    fn record(
        &mut self,
        supply: &mut dyn Supply<'p>,
        head: &Head<'p>,
        old: Option<&Part>,
    ) -> Result<(Part<'p>, Vec<Value>)> {
        let old = match (self.old, old) {
            (Some(case), Some(Part::Record { slots, .. })) => &case.slots[slots.clone()],
            _ => &[],
        };
        let (slots, values) = supply.record(self, head, old)?;
        let first = self.case.slots.len();
        let named = slots.iter().zip(first..).filter_map(|(slot, at)| Some((slot.name?, at)));
        for ((name, at), value) in named.zip(&values).filter(|_| !head.is_in_table) {
            self.latest[name.index()] = Some(at);
            self.stage.bind(name, value.clone());
        }
        self.case.slots.extend(slots);
        Ok((Part::Record { text: head.text, slots: first..self.case.slots.len() }, values))
    }

    fn on(
        &mut self,
        supply: &mut dyn Supply<'p>,
        row: &'p [Alternative],
        old: Option<&'w Part<'p>>,
    ) -> Result<Part<'p>> {
        let (was, mut old) = match old {
            Some(Part::On { which, parts }) => (Some(*which), parts.iter()),
            _ => (None, Old::default()),
        };
        let which = supply.alternative(self, row, was)?;
        let head = Head::of_text(&row[which].text, row[which].span);
        let mut parts = vec![self.record(supply, &head, old.next())?.0];
        parts.extend(self.block(supply, &row[which].body, old)?);
        Ok(Part::On { which, parts })
    }

    fn sheet(
        &mut self,
        supply: &mut dyn Supply<'p>,
        request: &Request,
        old: Option<&Part>,
    ) -> Result<Part<'p>> {
        let old = match (self.old, old) {
            (Some(case), Some(Part::Sheet(index))) => Some(&case.sheets[*index]),
            _ => None,
        };
        let sheet = supply.sheet(self, request, old)?;
        self.case.sheets.push(sheet);
        Ok(Part::Sheet(self.case.sheets.len() - 1))
    }

    fn table(
        &mut self,
        supply: &mut dyn Supply<'p>,
        length: Option<NodeId>,
        record: &'p Record,
        span: Span,
        old: Option<&Part>,
    ) -> Result<Part<'p>> {
        let (head, names) = (Head { is_in_table: true, ..self.head(record, span) }, record.names());
        let mut columns = vec![Vec::new(); names.len()];
        let ending = if length.is_some() { Ending::Count } else { Ending::BlankLine };
        let outlook = Outlook { span, ending, count: None, body: &[] };
        let part = self.repeat(supply, outlook, length, old, &mut |walk, supply, mut old| {
            let (part, values) = walk.record(supply, &head, old.next())?;
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
            Ok(vec![part])
        })?;
        for (name, column) in names.into_iter().zip(columns) {
            self.stage.bind(name, Value::List(Arc::new(column)));
        }
        Ok(part)
    }

    fn repeat(
        &mut self,
        supply: &mut dyn Supply<'p>,
        mut outlook: Outlook<'p>,
        count: Option<NodeId>,
        old: Option<&Part>,
        round: &mut impl FnMut(&mut Self, &mut dyn Supply<'p>, Old<'w, 'p>) -> Result<Vec<Part<'p>>>,
    ) -> Result<Part<'p>> {
        let old = match (self.old, old) {
            (Some(case), Some(Part::Loop(index))) => Some(&case.loops[*index].rounds),
            _ => None,
        };
        let (span, ending, length) = (outlook.span, outlook.ending, self.length_of(count));
        outlook.count = self.integer(count, span)?.map(|count| count.max(0) as usize);
        let (most, mut rounds) = (supply.rounds(self, &outlook, old.map(Vec::len)), Vec::new());
        if outlook.count.is_some_and(|count| count > most) {
            return Err(too_large(span));
        }
        self.depth += 1;
        while rounds.len() < outlook.count.unwrap_or(most)
            && (ending == Ending::Count || !supply.ends(self, ending, span, rounds.len())?)
        {
            let old = old.and_then(|old| old.get(rounds.len()));
            rounds.push(round(self, supply, old.map(|old| old.iter()).unwrap_or_default())?);
        }
        self.depth -= 1;
        self.case.loops.push(Loop { ending, length, rounds });
        Ok(Part::Loop(self.case.loops.len() - 1))
    }
}

pub(super) fn too_large(span: Span) -> Box<Diagnostic> {
    Diagnostic::new(TOO_LARGE, "the input would be too large")
        .label(span, "this needs too many values")
        .help("bound its size with an `assume`")
}
