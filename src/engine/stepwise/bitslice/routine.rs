//! Puts the gates of a network in an order, and gives their outputs registers.

use super::logic::{Gate, Network, Wire, bits_for};
use crate::grid::Pos;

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

/// The first registers take the outputs, and the two after them hold 0 and 1.
#[derive(Clone, Debug)]
pub(super) struct Routine {
    pub steps: Vec<Step>,
    pub outputs: usize,
    pub registers: usize,
}

impl Routine {
    pub fn new(network: &Network, outputs: &[Wire]) -> Routine {
        let (steps, registers) = schedule(network, outputs);
        Routine { steps, outputs: outputs.len(), registers }
    }

    /// Whether an output is the cell's own bit of the slice with that number.
    pub fn only_copies(&self, output: usize) -> bool {
        self.steps.iter().any(|step| {
            let is_own =
                matches!(step.inputs[..], [Operand::Slice(slice, [0, 0, 0])] if slice == output);
            step.gate == Gate::Copy && step.outputs == [output] && is_own
        })
    }

    /// Drops the copy that makes an output.
    pub fn leave_out(&mut self, output: usize) {
        self.steps.retain(|step| step.outputs != [output]);
    }

    /// How many words it reads and writes for each word of cells.
    pub fn cost(&self) -> usize {
        self.steps.iter().map(|step| step.inputs.len() + step.outputs.len()).sum()
    }

    /// The slices that it reads, and where.
    pub fn reads(&self) -> impl Iterator<Item = (usize, Pos)> {
        self.steps.iter().flat_map(|step| &step.inputs).filter_map(|operand| match *operand {
            Operand::Slice(slice, offset) => Some((slice, offset)),
            Operand::Register(_) => None,
        })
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
