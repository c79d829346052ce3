//! Turns the rules' tables into a circuit from the codes of a cell and its neighbours to its next.

use super::logic::{Gate, Network, OFF, ON, Wire, bits_for};
use crate::engine::kernels::decisions::{Axis, Decisions, Outcome};
use crate::engine::kernels::number_in;
use crate::engine::kernels::tally::{Kinds, Tally};
use crate::grid::{Pos, ones};
use crate::plan::MOST_SLICES;

/// The most bits of counts that one kind's rules may read.
const MOST_INPUTS: usize = 16;
const MOST_GATES: usize = 600;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    Register(usize),
    Slice(usize, Pos),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub gate: Gate,
    pub inputs: Vec<Operand>,
    /// Registers.
    pub outputs: Vec<usize>,
}

/// The first registers take the slices of the next code, and the two after them hold 0 and 1.
pub(super) struct Circuit {
    /// The kinds that it is made for. No rule leads from these to another.
    pub kinds: Kinds,
    pub code_of: [u8; 256],
    pub kind_of: [u8; 256],
    /// The bits of a code. One more slice, if it is read, says whether a cell's row is odd.
    pub slices: usize,
    pub reads_rows: bool,
    pub steps: Vec<Step>,
    pub registers: usize,
    /// How far it looks along each axis.
    pub reach: [usize; 3],
}

struct Designer<'d> {
    decisions: &'d Decisions,
    kinds: Kinds,
    /// The kinds that have each of a code's first bits, so that a neighbour is tested by one bit.
    sets: Vec<Kinds>,
    slices: usize,
    network: Network,
}

impl Circuit {
    /// For a grid that holds these kinds. `None` if it would be too large, or a rule might fail.
    pub fn new(decisions: &Decisions, mut kinds: Kinds) -> Option<Circuit> {
        let tables = &decisions.tables;
        for _ in 0..tables.len() {
            kinds.0 = ones(kinds.0).fold(kinds.0, |all, kind| all | tables[kind].successors());
        }
        let mut sets = Vec::new();
        for axis in ones(kinds.0).flat_map(|kind| tables[kind].axes()) {
            let Axis::Tally(tally) = axis else { return None };
            let tally = &decisions.tallies[tally];
            let tested = tally.rays.iter().map(|ray| ray.blockers).chain([tally.members]);
            for set in tested.map(|set| set.0 & kinds.0).filter(|&set| set != 0) {
                number_in(&mut sets, Kinds(set));
            }
        }
        let (code_of, slices) = codes(kinds, &sets)?;
        let mut designer = Designer { decisions, kinds, sets, slices, network: Network::default() };
        let nexts =
            ones(kinds.0).map(|kind| Some((code_of[kind], designer.next_code(kind, &code_of)?)));
        let nexts: Vec<(u8, Vec<Wire>)> = nexts.collect::<Option<_>>()?;
        let outputs: Vec<Wire> = (0..slices)
            .map(|slice| {
                let cases: Vec<_> = nexts.iter().map(|(code, next)| (*code, next[slice])).collect();
                designer.network.by_own_code(&cases)
            })
            .collect();

        let (steps, registers) = schedule(&designer.network, &outputs);
        let mut kind_of = [0; 256];
        ones(kinds.0).for_each(|kind| kind_of[usize::from(code_of[kind])] = kind as u8);
        let (mut reach, mut reads_rows) = ([0; 3], false);
        for operand in steps.iter().flat_map(|step| &step.inputs) {
            if let Operand::Slice(slice, offset) = operand {
                reads_rows |= *slice == slices;
                reach = std::array::from_fn(|axis| {
                    (offset[axis].unsigned_abs() as usize).max(reach[axis])
                });
            }
        }
        Some(Circuit { kinds, code_of, kind_of, slices, reads_rows, steps, registers, reach })
    }

    /// How many words it reads and writes for each word of cells.
    pub fn cost(&self) -> usize {
        self.steps.iter().map(|step| step.inputs.len() + step.outputs.len()).sum()
    }
}

/// Each kind's code, and how many bits that has: one for each set, then as many as it takes to
/// tell apart the kinds that are in the same sets.
fn codes(kinds: Kinds, sets: &[Kinds]) -> Option<([u8; 256], usize)> {
    if sets.len() > MOST_SLICES {
        return None;
    }
    let (mut code_of, mut alike, mut slices) = ([0; 256], [0; 256], sets.len().max(1));
    for kind in ones(kinds.0) {
        let memberships =
            sets.iter().rev().fold(0, |bits, set| bits << 1 | usize::from(set.has(kind)));
        code_of[kind] = u8::try_from(memberships | alike[memberships] << sets.len()).ok()?;
        slices = slices.max(bits_for(code_of[kind].into()));
        alike[memberships] += 1;
    }
    Some((code_of, slices))
}

impl Designer<'_> {
    /// Whether the cell at an offset is in a set.
    fn is_in(&self, set: Kinds, offset: Pos) -> Wire {
        let slice = self.sets.iter().position(|known| known.0 == set.0 & self.kinds.0);
        slice.map_or(OFF, |slice| Wire::Slice(slice, offset))
    }

    fn count(&mut self, tally: &Tally) -> Vec<Wire> {
        let mut wires = Vec::new();
        let [even, odd] = &tally.offsets;
        let mut only_odd = odd.iter().filter(|offset| !even.contains(offset));
        for offset in even {
            let other =
                if odd.contains(offset) { offset } else { only_odd.next().unwrap_or(offset) };
            let [if_odd, if_even] =
                [other, offset].map(|&offset| self.is_in(tally.members, offset));
            wires.push(self.network.choose(Wire::Slice(self.slices, [0; 3]), if_odd, if_even));
        }
        for ray in &tally.rays {
            let mut is_open = ON;
            for &offset in &ray.offsets {
                wires.push(self.network.choose(is_open, self.is_in(tally.members, offset), OFF));
                is_open = self.network.choose(self.is_in(ray.blockers, offset), OFF, is_open);
            }
        }
        self.network.count(wires)
    }

    /// The bits of the next code of a cell of this kind.
    fn next_code(&mut self, kind: usize, code_of: &[u8; 256]) -> Option<Vec<Wire>> {
        let (table, tallies) = (&self.decisions.tables[kind], &self.decisions.tallies);
        let (mut inputs, mut fields) = (Vec::new(), Vec::new());
        for axis in table.axes() {
            let Axis::Tally(tally) = axis else { return None };
            fields.push((axis, inputs.len(), tallies[tally].most()));
            inputs.extend(self.count(&tallies[tally]));
        }
        if inputs.len() > MOST_INPUTS || table.outcomes().contains(&Outcome::Fails) {
            return None;
        }
        let next_at = |index: usize| {
            let count =
                |&(_, first, most): &(Axis, usize, usize)| index >> first & !(!0 << bits_for(most));
            let place = |axis| fields.iter().find(|field| field.0 == axis).map_or(0, count);
            fields.iter().all(|field| count(field) <= field.2).then(|| match table.get(place) {
                Outcome::Becomes { kind, .. } => code_of[kind],
                _ => code_of[kind],
            })
        };
        let nexts: Vec<Option<u8>> = (0..1 << inputs.len()).map(next_at).collect();
        let bit = |slice: usize| {
            let truths: Vec<_> =
                nexts.iter().map(|next| next.map(|code| code >> slice & 1 == 1)).collect();
            Some(self.network.follow(&truths, &inputs))
                .filter(|_| self.network.gates.len() <= MOST_GATES)
        };
        (0..self.slices).map(bit).collect()
    }
}

/// The gates that the outputs need, with registers that are used again as soon as they are free,
/// and how many registers that takes.
fn schedule(network: &Network, outputs: &[Wire]) -> (Vec<Step>, usize) {
    let gates = &network.gates;
    // For each output of each gate, the last gate that reads it.
    let mut last_use = vec![[None; 4]; gates.len()];
    let note = |last_use: &mut [[Option<usize>; 4]], wires: &[Wire], user: usize| {
        for wire in wires {
            if let Wire::Output(gate, bit) = *wire {
                last_use[gate][bit].get_or_insert(user);
            }
        }
    };
    note(&mut last_use, outputs, gates.len());
    for (number, (_, inputs)) in gates.iter().enumerate().rev() {
        if last_use[number] != [None; 4] {
            note(&mut last_use, inputs, number);
        }
    }

    let (mut steps, mut free, mut registers) = (Vec::new(), Vec::new(), outputs.len() + 2);
    let mut places: Vec<Vec<usize>> = vec![Vec::new(); gates.len()];
    let operand = |places: &[Vec<usize>], wire: &Wire| match *wire {
        Wire::Constant(is_on) => Operand::Register(outputs.len() + usize::from(is_on)),
        Wire::Slice(slice, offset) => Operand::Slice(slice, offset),
        Wire::Output(gate, bit) => Operand::Register(places[gate][bit]),
    };
    let mut releases: Vec<Vec<usize>> = vec![Vec::new(); gates.len() + 1];
    for (number, (gate, inputs)) in
        gates.iter().enumerate().filter(|gate| last_use[gate.0] != [None; 4])
    {
        let bits = match gate {
            Gate::Sum => bits_for(inputs.len()).min(3 + usize::from(last_use[number][3].is_some())),
            _ => 1,
        };
        for (bit, last_use) in last_use[number].iter().enumerate().take(bits) {
            let output = outputs.iter().position(|&wire| wire == Wire::Output(number, bit));
            let register = output.or_else(|| free.pop()).unwrap_or_else(|| {
                registers += 1;
                registers - 1
            });
            places[number].push(register);
            releases[last_use.unwrap_or(number)].push(register);
        }
        let inputs = inputs.iter().map(|wire| operand(&places, wire)).collect();
        steps.push(Step { gate: *gate, inputs, outputs: places[number].clone() });
        free.append(&mut releases[number]);
    }
    for (slice, wire) in outputs.iter().enumerate() {
        let input = operand(&places, wire);
        if !matches!(input, Operand::Register(register) if register == slice) {
            steps.push(Step { gate: Gate::Copy, inputs: vec![input], outputs: vec![slice] });
        }
    }
    (steps, registers)
}
