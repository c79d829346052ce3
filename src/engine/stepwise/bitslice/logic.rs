//! Builds a network of gates, each only once and as simple as its inputs allow.

use rustc_hash::FxHashMap;

use crate::grid::{Pos, plus};

/// The most bits that one [`Gate::Sum`] adds.
const WIDEST_SUM: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wire {
    Constant(bool),
    /// One bit of the code of the cell at an offset.
    Slice(usize, Pos),
    /// A gate by its number, and which of its outputs.
    Output(usize, usize),
}

pub(super) const OFF: Wire = Wire::Constant(false);
pub(super) const ON: Wire = Wire::Constant(true);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    Copy,
    Not,
    And,
    Or,
    /// `a and not b`.
    AndNot,
    /// `a or not b`.
    OrNot,
    /// `if a then b else c`.
    Choose,
    /// How many inputs are on, lowest bit first.
    Sum,
}

/// How many bits this count takes.
pub(super) fn bits_for(count: usize) -> usize {
    (usize::BITS - count.leading_zeros()) as usize
}

#[derive(Default)]
pub(super) struct Network {
    /// A gate's inputs come before it.
    pub gates: Vec<(Gate, Vec<Wire>)>,
    numbers: FxHashMap<(Gate, Vec<Wire>), usize>,
    /// For a gate and an offset, the gate that does the same for the cell there.
    copies: FxHashMap<(usize, Pos), usize>,
}

impl Network {
    fn add(&mut self, gate: Gate, inputs: &[Wire]) -> usize {
        *self.numbers.entry((gate, inputs.to_vec())).or_insert_with(|| {
            self.gates.push((gate, inputs.to_vec()));
            self.gates.len() - 1
        })
    }

    /// The inputs of the gate that drives a wire, if it is such a gate.
    fn inputs_of<const N: usize>(&self, wire: Wire, wanted: Gate) -> Option<[Wire; N]> {
        let Wire::Output(number, _) = wire else { return None };
        let (gate, inputs) = &self.gates[number];
        inputs[..].try_into().ok().filter(|_| *gate == wanted)
    }

    /// `if test then yes else no`, of which every other logic gate is a case.
    pub fn choose(&mut self, test: Wire, yes: Wire, no: Wire) -> Wire {
        if let Some([opposite]) = self.inputs_of(test, Gate::Not) {
            return self.choose(opposite, no, yes);
        }
        if let (Some([a, veto]), Some([b, same])) =
            (self.inputs_of(yes, Gate::AndNot), self.inputs_of(no, Gate::AndNot))
            && veto == same
        {
            let chosen = self.choose(test, a, b);
            return self.choose(veto, OFF, chosen);
        }
        let (gate, inputs): (Gate, &[Wire]) = match (test, yes, no) {
            _ if yes == no => return yes,
            (Wire::Constant(holds), ..) => return if holds { yes } else { no },
            (_, ON, OFF) => return test,
            (_, OFF, ON) => (Gate::Not, &[test]),
            (_, _, OFF) => match self.inputs_of(yes, Gate::Not) {
                Some([opposite]) => (Gate::AndNot, &[test, opposite]),
                None => (Gate::And, &[test, yes]),
            },
            (_, OFF, _) => (Gate::AndNot, &[no, test]),
            (_, ON, _) => (Gate::Or, &[test, no]),
            (_, _, ON) => (Gate::OrNot, &[yes, test]),
            _ => (Gate::Choose, &[test, yes, no]),
        };
        Wire::Output(self.add(gate, inputs), 0)
    }

    /// The bits, lowest first, of how many of these wires are on.
    pub fn count(&mut self, wires: Vec<Wire>) -> Vec<Wire> {
        let mut columns = vec![Vec::new(); bits_for(wires.len())];
        columns.iter_mut().take(1).for_each(|ones| ones.clone_from(&wires));
        self.add_up(columns)
    }

    /// The bits of a sum, of which the wires in column `n` are worth `2 ^ n`. It has no more bits
    /// than there are columns.
    pub fn add_up(&mut self, mut columns: Vec<Vec<Wire>>) -> Vec<Wire> {
        columns.iter_mut().for_each(|column| column.retain(|&wire| wire != OFF));
        for weight in 0..columns.len() {
            while let len @ 2.. = columns[weight].len() {
                // Seven bits make three, which is the best trade.
                let taken = if len <= WIDEST_SUM { len } else { 7 };
                let inputs: Vec<Wire> = columns[weight].drain(..taken).collect();
                let sum = self.add(Gate::Sum, &inputs);
                for (bit, column) in columns[weight..].iter_mut().take(bits_for(taken)).enumerate()
                {
                    column.push(Wire::Output(sum, bit));
                }
            }
        }
        columns.iter().map(|column| column.first().copied().unwrap_or(OFF)).collect()
    }

    /// What a wire says at the cell this far away.
    pub fn shifted(&mut self, wire: Wire, by: Pos) -> Wire {
        match wire {
            Wire::Constant(_) => wire,
            Wire::Slice(slice, offset) => Wire::Slice(slice, plus(offset, by)),
            Wire::Output(number, bit) => {
                if !self.copies.contains_key(&(number, by)) {
                    let (gate, mut inputs) = self.gates[number].clone();
                    inputs.iter_mut().for_each(|input| *input = self.shifted(*input, by));
                    let copy = self.add(gate, &inputs);
                    self.copies.insert((number, by), copy);
                }
                Wire::Output(self.copies[&(number, by)], bit)
            }
        }
    }

    /// A wire that follows a truth table, in which the last of `inputs` is the highest bit of the
    /// index and `None` is a case that never arises.
    pub fn follow(&mut self, table: &[Option<bool>], inputs: &[Wire]) -> Wire {
        let Some((&last, rest)) = inputs.split_last().filter(|_| table.contains(&Some(true)))
        else {
            return Wire::Constant(table[0] == Some(true));
        };
        if !table.contains(&Some(false)) {
            return ON;
        }
        let (no, yes) = table.split_at(table.len() / 2);
        if no.iter().zip(yes).all(|(no, yes)| no.is_none() || yes.is_none() || no == yes) {
            let either: Vec<Option<bool>> =
                no.iter().zip(yes).map(|(no, yes)| no.or(*yes)).collect();
            return self.follow(&either, rest);
        }
        let (yes, no) = (self.follow(yes, rest), self.follow(no, rest));
        self.choose(last, yes, no)
    }

    /// A wire that equals the one paired with the cell's own code. The codes differ.
    pub fn by_own_code(&mut self, cases: &[(u8, Wire)]) -> Wire {
        let halves = |slice: usize| -> (Vec<_>, Vec<_>) {
            cases.iter().partition(|case| case.0 >> slice & 1 == 1)
        };
        let variety = |cases: &[(u8, Wire)]| {
            (0..cases.len()).filter(|&n| cases[..n].iter().all(|case| case.1 != cases[n].1)).count()
        };
        let splits = (0..8).map(|slice| (slice, halves(slice)));
        let splits = splits.filter(|(_, (yes, no))| !yes.is_empty() && !no.is_empty());
        match splits.min_by_key(|(_, (yes, no))| variety(yes) + variety(no)) {
            Some((slice, (yes, no))) if variety(cases) > 1 => {
                let (yes, no) = (self.by_own_code(&yes), self.by_own_code(&no));
                self.choose(Wire::Slice(slice, [0; 3]), yes, no)
            }
            _ => cases.first().map_or(OFF, |case| case.1),
        }
    }
}
