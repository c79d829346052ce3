//! A `for` over a few constant values is unrolled: its body is lowered once for each, with the name
//! as a constant.

use std::ops::ControlFlow::{Break, Continue};

use super::cells::Sought;
use super::ranges::Partial;
use super::{DerivedPlane, Lanes, Lowering};
use crate::engine::simd::instruction::Pair;
use crate::engine::simd::{Code, Reg};
use crate::eval::Place;
use crate::eval::locals::each_binding;
use crate::grid::{Bounds, Width};
use crate::program::{Binary, Comprehension, Fold, Gather, LocalId, NodeId, Type, Value};

const MOST_UNROLLED: u64 = 256;

impl Lowering<'_> {
    pub(super) fn are_unrolled(&self, locals: &[LocalId]) -> bool {
        locals.iter().all(|local| self.unrolled.contains(local))
    }

    /// Whether a node is a constant in this copy of the code.
    pub(super) fn is_fixed(&self, id: NodeId) -> bool {
        let node = self.context.node(id);
        node.is_fixed_by_locals() && self.are_unrolled(&node.locals)
    }

    /// Whether a node is another one in each copy of the code.
    pub(super) fn is_unrolled(&self, id: NodeId) -> bool {
        self.context.node(id).locals.iter().any(|local| self.unrolled.contains(local))
    }

    /// There is one such plane for all copies, so it must not depend on their names.
    pub(super) fn can_derive(&self, recipe: &DerivedPlane) -> bool {
        match recipe {
            DerivedPlane::Node(id) | DerivedPlane::Shared(id) => !self.is_unrolled(*id),
            DerivedPlane::ColumnSums(term, _) | DerivedPlane::AreaSums(term, _) => {
                !term.nodes().any(|id| self.is_unrolled(id))
            }
            DerivedPlane::Ray { term, blocker, .. } => {
                !term.nodes().chain(*blocker).any(|id| self.is_unrolled(id))
            }
        }
    }

    /// Calls `copy` for each combination, with the lanes in which that passes the filter.
    fn unroll(
        &mut self,
        query: &Comprehension,
        place: &Place,
        mut copy: impl FnMut(&mut Self, Lanes),
    ) -> Option<()> {
        let (context, outer) = (self.context, self.unrolled.len());
        self.unrolled.extend(query.clauses.iter().map(|clause| clause.local));
        let is_fixed = query.clauses.iter().all(|clause| clause.source.cells().is_none())
            && query.sources().all(|id| self.is_fixed(id));
        let mut count = 0;
        let counted = is_fixed.then(|| {
            each_binding(&query.clauses, &context, |number| {
                count = number + 1;
                Ok(if count > MOST_UNROLLED { Break(()) } else { Continue(()) })
            })
        });
        let copied =
            counted.and_then(Result::ok).filter(|()| count <= MOST_UNROLLED).and_then(|()| {
                let copies = each_binding(&query.clauses, &context, |_| {
                    self.copies += 1;
                    let member = self.all(Lanes::valid(Code::TRUE), query.filter.as_slice(), place);
                    if (member.reg, member.fallback) != (Code::FALSE, Code::FALSE) {
                        copy(self, member);
                    }
                    self.known.retain(|key, _| {
                        !context.node(key.0).locals.iter().any(|&local| query.binds(local))
                    });
                    Ok(if self.is_too_long() { Break(()) } else { Continue(()) })
                });
                copies.ok().filter(|()| !self.is_too_long())
            });
        self.unrolled.truncate(outer);
        copied
    }

    pub(super) fn fold_values(
        &mut self,
        query: &Comprehension,
        fold: Fold,
        place: &Place,
    ) -> Option<Lanes> {
        let mut partial = Partial::new(fold, self.context.node(query.term).ty);
        self.unroll(query, place, |this, member| {
            let value = this.unchecked_value(query.term, place);
            this.take_in(&mut partial, value, member);
        })?;
        Some(self.finish(partial, false))
    }

    /// `best` and `pick`.
    pub(super) fn choose(&mut self, query: &Comprehension, place: &Place) -> Option<Sought> {
        let (term, mut offers) = (self.context.node(query.term), Vec::new());
        // A false truth would hide that the term itself lies off the grid.
        (!(term.ty.is_boxed() || term.ty == Type::Truth && term.op.may_lie_off())).then_some(())?;
        let mut fallback = Code::FALSE;
        self.unroll(query, place, |this, member| {
            let keys: Vec<Lanes> = query.keys().iter().map(|&key| this.value(key, place)).collect();
            let of_keys = this.code.any(keys.iter().map(|key| key.fallback));
            let of_keys = this.code.and(member.reg, of_keys);
            fallback = this.code.any([fallback, member.fallback, of_keys]);
            offers.push((
                member.reg,
                keys.iter().map(|key| key.reg).collect::<Vec<_>>(),
                this.value(query.term, place),
            ));
        })?;
        let drawn = match query.gather {
            Gather::Pick { site } => {
                let count =
                    self.code.sum(&offers.iter().map(|offer| offer.0).collect::<Vec<_>>())?;
                let (draw, count) =
                    (self.draw(site, place.cell), self.code.cast(count, Width::F64));
                Some(self.code.pair(Pair::Multiply, draw, count, Bounds::default()))
            }
            Gather::Best(_) | Gather::Fold(_) | Gather::List(_) => None,
        };
        let (mut found, mut passed, mut offers) =
            (Code::FALSE, Code::FALSE, offers.into_iter().peekable());
        let (_, mut least, mut value) = offers.peek().cloned().unwrap_or((
            found,
            Vec::new(),
            self.constant(&Value::from_code(0, term.ty)),
        ));
        for (passes, keys, offered) in offers {
            let wins = match drawn {
                Some(drawn) => {
                    let before = self.code.cast(passed, Width::F64);
                    passed = self.code.sum(&[passed, passes])?;
                    self.code.compare(Binary::LessOrEqual, before, drawn)
                }
                None => {
                    let (is_first, is_less) = (self.code.not(found), self.precedes(&keys, &least));
                    self.code.or(is_first, is_less)
                }
            };
            let takes = self.code.and(passes, wins);
            least
                .iter_mut()
                .zip(keys)
                .for_each(|(least, key)| *least = self.code.select(takes, key, *least));
            (value, found) = (self.select(takes, offered, value), self.code.or(found, passes));
        }
        value.fallback = self.code.and(found, value.fallback);
        Some(Sought { value: self.or_fallback(value, fallback), found })
    }

    /// Compares key after key.
    fn precedes(&mut self, keys: &[Reg], others: &[Reg]) -> Reg {
        keys.iter().zip(others).rfold(Code::FALSE, |later, (&key, &other)| {
            let [is_less, is_equal] =
                [Binary::Less, Binary::Equal].map(|op| self.code.compare(op, key, other));
            let is_less_later = self.code.and(is_equal, later);
            self.code.or(is_less, is_less_later)
        })
    }
}
