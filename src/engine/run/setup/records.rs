//! Reads single values: a record, a table of them, or the text of an `on`.

use std::sync::Arc;

use super::SetUp;
use crate::diagnostic::{Result, Span};
use crate::program::{Alternative, BoundId, NodeId, Record, Value};
use crate::stack::deep;

impl<'p> SetUp<'_, 'p, '_> {
    fn bind(&mut self, names: impl Iterator<Item = BoundId>) {
        for (name, value) in names.zip(self.values.drain(..)) {
            self.machine.world.bind(name, value);
        }
    }

    pub(super) fn read(&mut self, record: &Record, span: Span) -> Result<()> {
        self.input.record(self.machine.world.program, record, span, &mut self.values)?;
        match record {
            Record::Values(names) => self.bind(names.iter().map(|name| name.0)),
            Record::Text(text) => self.bind(text.holes().map(|hole| *hole.0)),
        }
        Ok(())
    }

    pub(super) fn read_table(
        &mut self,
        length: Option<NodeId>,
        record: &Record,
        span: Span,
    ) -> Result<()> {
        let length = length
            .map(|length| self.at_least(0, length, "the length of a table", span))
            .transpose()?;
        let (world, names) = (&self.machine.world, record.names());
        if let Some(lists) = self.input.table(length, span)? {
            self.values.extend_from_slice(lists);
            self.bind(names.into_iter());
            return Ok(());
        }
        let mut columns = vec![Vec::new(); names.len()];
        for count in 1..=length.unwrap_or(u64::MAX) {
            world.spend(8)?;
            world
                .guard
                .allow(2 * count * (names.len() * size_of::<Value>()) as u64, "this table")?;
            self.input.record(world.program, record, span, &mut self.values)?;
            columns
                .iter_mut()
                .zip(self.values.drain(..))
                .for_each(|(column, value)| column.push(value));
            if length.is_none() && self.input.at_table_end(span)? {
                break;
            }
        }
        self.values.extend(columns.into_iter().map(|column| Value::List(Arc::new(column))));
        self.bind(names.into_iter());
        Ok(())
    }

    pub(super) fn on(&mut self, row: &'p [Alternative]) -> Result<()> {
        let texts = row.iter().map(|on| (&on.text, on.span));
        let on = &row[self.input.first_match(texts, &mut self.values)?];
        self.bind(on.text.holes().map(|hole| *hole.0));
        self.may_need_fitting = true;
        deep(|| on.body.iter().try_for_each(|statement| self.statement(statement, 1)))
    }
}
