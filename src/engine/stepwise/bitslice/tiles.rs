//! A sparse pattern on an endless plane, as a dirty set of bit tiles.
//!
//! A word holds one slice of a tile of 8×8 cells. A pass gathers the dirty tiles, shifts in the
//! edges of their neighbours, and runs the same circuit as a whole frame would. Each pass writes
//! over what it wrote two steps before, and wakes only the readers of what differs from that, as in
//! Golly's QuickLife. So blanks, still lifes and blinkers cost nothing.

use fearless_simd::Level;
use rustc_hash::FxHashMap;

use super::circuit::Circuit;
use super::frame::Frame;
use super::gates::{CHUNK, Runner, Words};
use super::routine::{Operand, Routine};
use crate::engine::cost::Cost;
use crate::engine::tables::counters::Counts;
use crate::engine::tables::number_in;
use crate::grid::{Grid, KINDS, Pos, TooLarge, ones, vectorized};
use crate::plan::MOST_COUNTERS;

const SIDE: i64 = 8;
const EACH_ROW: u64 = 0x0101_0101_0101_0101;
const ODD_ROWS: u64 = 0xff00_ff00_ff00_ff00;
/// A tile's neighbours are numbered in reading order, with itself in the middle.
const AROUND: usize = 9;
const MIDDLE: usize = 4;
/// The tile that stands for all that were never made. It stays blank.
const BLANK: u32 = 0;

const PASS: Cost = 250;
const DIRTY_TILE: Cost = 25;

/// A stage of the circuit, whose routine reads each slice and offset from a gathered list.
struct Stage {
    routine: Routine,
    reads: Vec<(usize, Pos)>,
}

pub(super) struct Tiles<'c> {
    circuit: &'c Circuit,
    stages: Vec<Stage>,
    runner: Runner,
    level: Level,
    /// For each neighbour, the cells of a tile that it reads.
    edges: [u64; AROUND],
    blank: Vec<u64>,

    numbers: FxHashMap<[i64; 2], u32>,
    places: Vec<[i64; 2]>,
    around: Vec<[u32; AROUND]>,
    /// By tile, buffer and bit. Each pass of two steps has a buffer, and they are used in a ring.
    words: Vec<u64>,
    /// The buffer that was written last.
    buffer: usize,
    /// The tiles up to this number were taken from the grid.
    loaded: u32,
    passes: usize,

    dirty: Vec<u32>,
    is_dirty: Vec<bool>,
    /// What each tile, and all together, add to the counters after even and odd steps.
    counted: Vec<[[u8; MOST_COUNTERS]; 2]>,
    counts: [Counts; 2],
    /// The tiles that differ between even and odd steps.
    restless: usize,
    pub cost: Cost,

    /// For a chunk of tiles: the words around each by bit, and the circuit's inputs and outputs.
    near: Vec<[[u64; CHUNK]; AROUND]>,
    inputs: Vec<Words>,
    outputs: Vec<Words>,
    marks: Vec<Words>,
}

impl Circuit {
    /// Whether a cell is only its kind, and reads only cells of the tiles next to its own.
    pub fn suits_tiles(&self) -> bool {
        let is_near = |offset: Pos| offset[0] == 0 && offset.iter().all(|step| step.abs() < SIDE);
        self.coding.bits() == self.coding.kind_bits
            && self.stages.iter().all(|stage| {
                stage.columns.outputs == 0 && stage.next.reads().all(|read| is_near(read.1))
            })
    }
}

impl Stage {
    fn new(routine: &Routine) -> Stage {
        let (mut routine, mut reads) = (routine.clone(), Vec::new());
        for operand in routine.steps.iter_mut().flat_map(|step| &mut step.inputs) {
            if let Operand::Slice(slice, offset) = *operand {
                *operand = Operand::Slice(number_in(&mut reads, (slice, offset)), [0; 3]);
            }
        }
        Stage { routine, reads }
    }
}

/// The cells that lie at an offset from those of each tile.
#[inline(always)]
fn shift(near: &[[u64; CHUNK]; AROUND], [_, down, right]: Pos, out: &mut [u64]) {
    let first = (3 * (1 + down.div_euclid(SIDE)) + 1 + right.div_euclid(SIDE)) as usize;
    let (rows, cols) = (8 * down.rem_euclid(SIDE), right.rem_euclid(SIDE));
    let kept = EACH_ROW * (0xff >> cols);
    let joined = move |left: u64, right: u64| left >> cols & kept | right << (SIDE - cols) & !kept;
    let (above, below) =
        (near[first].iter().zip(&near[first + 1]), near[first + 3].iter().zip(&near[first + 4]));
    for (out, ((&a, &b), (&c, &d))) in out.iter_mut().zip(above.zip(below)) {
        *out = joined(a, b) >> rows | joined(c, d) << 8 << (56 - rows);
    }
}

impl<'c> Tiles<'c> {
    /// The pattern of an endless grid of one layer.
    pub fn load(circuit: &'c Circuit, grid: &Grid, level: Level) -> Tiles<'c> {
        let (coding, blank) = (&circuit.coding, grid.planes[KINDS].blank.code() as u8);
        let mut tiles = Tiles::new(circuit, coding.code_of[usize::from(blank)], level);
        let mut pattern: Vec<[u64; 8]> = Vec::new();
        for strip in grid.layout.all_strips() {
            let kinds = &grid.planes[KINDS].cells.bytes()[strip.indices()];
            if kinds.iter().fold(0, |marks, kind| marks | kind ^ blank) == 0 {
                continue;
            }
            for (nth, &kind) in kinds.iter().enumerate().filter(|cell| *cell.1 != blank) {
                let [row, col] = [strip.pos[1], strip.pos[2] + nth as i64];
                let tile = tiles.tile_at([row.div_euclid(SIDE), col.div_euclid(SIDE)]) as usize;
                pattern.resize(pattern.len().max(tile), [0; 8]);
                let code = coding.code_of[usize::from(kind)] ^ coding.code_of[usize::from(blank)];
                for bit in ones(code.into()) {
                    pattern[tile - 1][bit] |=
                        1 << (SIDE * row.rem_euclid(SIDE) + col.rem_euclid(SIDE));
                }
            }
        }
        tiles.loaded = pattern.len() as u32;
        let all: Vec<u32> = (1..=tiles.loaded).collect();
        for (chunk, pattern) in all.chunks(CHUNK).zip(pattern.chunks(CHUNK)) {
            for (bit, (output, blank)) in tiles.outputs.iter_mut().zip(&tiles.blank).enumerate() {
                output.iter_mut().zip(pattern).for_each(|(word, tile)| *word = tile[bit] ^ blank);
            }
            tiles.scatter(chunk);
        }
        tiles
    }

    fn new(circuit: &'c Circuit, blank: u8, level: Level) -> Tiles<'c> {
        let stages: Vec<Stage> =
            circuit.stages.iter().map(|stage| Stage::new(&stage.next)).collect();
        let reads = || stages.iter().flat_map(|stage| &stage.reads);
        let edge = |axis: usize, side: usize| {
            let reach = reads().map(|read| read.1[axis].abs()).max().unwrap_or(0);
            [0..reach, 0..SIDE, SIDE - reach..SIDE][side].clone()
        };
        let edges = std::array::from_fn(|way| {
            let cols: u64 = edge(2, way % 3).map(|col| 1 << col).sum();
            edge(1, way / 3).map(|row| cols << (SIDE * row)).sum()
        });
        let (bits, chunks) = (circuit.coding.bits(), |count: usize| {
            (0..count).map(|_| Words::zeros(CHUNK)).collect()
        });
        let mut tiles = Tiles {
            circuit,
            runner: Runner::new(circuit, level, [0; 3]),
            level,
            edges,
            blank: (0..bits).map(|bit| u64::from(blank >> bit & 1).wrapping_neg()).collect(),
            numbers: FxHashMap::default(),
            places: Vec::new(),
            around: Vec::new(),
            words: Vec::new(),
            buffer: 0,
            loaded: 0,
            passes: 0,
            dirty: Vec::new(),
            is_dirty: Vec::new(),
            counted: Vec::new(),
            counts: Default::default(),
            restless: 0,
            cost: 0,
            near: vec![[[0; CHUNK]; AROUND]; bits],
            inputs: chunks(stages.iter().map(|stage| stage.reads.len()).max().unwrap_or(0)),
            outputs: chunks(bits),
            marks: chunks(circuit.counters.outputs),
            stages,
        };
        tiles.add([0; 2], [BLANK; AROUND]);
        tiles
    }

    fn add(&mut self, place: [i64; 2], around: [u32; AROUND]) {
        self.places.push(place);
        self.around.push(around);
        self.is_dirty.push(false);
        self.counted.push(Default::default());
        (0..2 * self.stages.len()).for_each(|_| self.words.extend(&self.blank));
    }

    /// It is made if there is none.
    #[inline(never)]
    fn tile_at(&mut self, place: [i64; 2]) -> u32 {
        let new = self.places.len() as u32;
        let tile = *self.numbers.entry(place).or_insert(new);
        if tile == new {
            let around: [u32; AROUND] = std::array::from_fn(|way| {
                self.numbers.get(&beside(place, way)).copied().unwrap_or(BLANK)
            });
            self.add(place, around);
            for (way, other) in around.into_iter().enumerate().filter(|other| other.1 != BLANK) {
                self.around[other as usize][AROUND - 1 - way] = tile;
            }
        }
        tile
    }

    #[inline(always)]
    fn first_word(&self, tile: u32, buffer: usize) -> usize {
        (tile as usize * 2 * self.stages.len() + buffer) * self.blank.len()
    }

    /// How many cells it has evaluated.
    pub fn cells(&self) -> u64 {
        (self.cost - PASS * self.passes as Cost) / DIRTY_TILE * (SIDE * SIDE) as u64
    }

    pub fn counts(&self) -> Counts {
        self.counts[usize::from(self.buffer > 0)]
    }

    /// Makes a pass of each phase, and says whether the step changed a cell.
    pub fn step(&mut self) -> bool {
        let mut dirty = Vec::new();
        for stage in 0..self.stages.len() {
            self.passes += 1;
            // The first buffer holds what was loaded, which no pass has written.
            if self.passes == 2 * self.stages.len() {
                (1..=self.loaded).for_each(|tile| self.wake(tile));
            }
            dirty.clone_from(&self.dirty);
            self.dirty.drain(..).for_each(|tile| self.is_dirty[tile as usize] = false);
            let from = self.buffer;
            self.buffer = self.passes % (2 * self.stages.len());
            for chunk in dirty.chunks(CHUNK) {
                self.gather(chunk, from);
                self.run_stage(stage, chunk.len());
                self.scatter(chunk);
            }
            self.cost += PASS + DIRTY_TILE * dirty.len() as Cost;
        }
        self.restless > 0
    }

    fn gather(&mut self, chunk: &[u32], buffer: usize) {
        let (first, stride) = (self.first_word(0, buffer), self.first_word(1, 0));
        for (bit, near) in self.near.iter_mut().enumerate() {
            let words = &self.words[first + bit..];
            for (nth, &tile) in chunk.iter().enumerate().take(CHUNK) {
                for (near, other) in near.iter_mut().zip(self.around[tile as usize]) {
                    near[nth] = words[other as usize * stride];
                }
            }
        }
    }

    fn run_stage(&mut self, stage: usize, tiles: usize) {
        let (Stage { routine, reads }, tiles) = (&self.stages[stage], tiles.next_multiple_of(32));
        let (near, inputs) = (&self.near, &mut self.inputs);
        vectorized(
            self.level,
            #[inline(always)]
            || {
                for (input, &(slice, offset)) in inputs.iter_mut().zip(reads) {
                    match near.get(slice) {
                        Some(near) => shift(near, offset, &mut input[..tiles]),
                        None => input.fill(ODD_ROWS),
                    }
                }
            },
        );
        let inputs: Vec<&[u64]> = inputs.iter().map(|input| &**input).collect();
        self.runner.run(routine, &inputs, &mut self.outputs, 0..CHUNK);
        for bit in self.circuit.fixed_bits() {
            self.outputs[bit].copy_from_slice(&near[bit][MIDDLE]);
        }
    }

    /// Writes the outputs into the current buffer.
    fn scatter(&mut self, chunk: &[u32]) {
        let (bits, stages) = (self.blank.len(), self.stages.len());
        let ends_a_step = self.buffer.is_multiple_of(stages);
        let is_counted = ends_a_step && !self.marks.is_empty();
        if is_counted {
            let codes: Vec<&[u64]> = self.outputs.iter().map(|output| &**output).collect();
            self.runner.run(&self.circuit.counters, &codes, &mut self.marks, 0..CHUNK);
        }
        let other_buffer = (self.buffer + stages) % (2 * stages);
        for (nth, &tile) in chunk.iter().enumerate() {
            let [own, other] = [self.buffer, other_buffer].map(|at| self.first_word(tile, at));
            let (mut changed, mut was_restless, mut is_restless) = (0, 0, 0);
            for bit in 0..bits {
                let (new, other) = (self.outputs[bit][nth], self.words[other + bit]);
                let old = std::mem::replace(&mut self.words[own + bit], new);
                changed |= old ^ new;
                (was_restless, is_restless) =
                    (was_restless | old ^ other, is_restless | new ^ other);
            }
            if changed == 0 {
                continue;
            } else if ends_a_step {
                self.restless =
                    self.restless + usize::from(is_restless != 0) - usize::from(was_restless != 0);
            }
            if is_counted {
                let parity = usize::from(self.buffer > 0);
                let counts =
                    self.counts[parity].iter_mut().zip(&mut self.counted[tile as usize][parity]);
                for ((count, share), marks) in counts.zip(&self.marks) {
                    let new = marks[nth].count_ones() as u8;
                    *count += i64::from(new) - i64::from(std::mem::replace(share, new));
                }
            }
            self.wake_readers(tile, changed);
        }
    }

    /// Which edges change is a coin toss to the processor, so no branch asks it.
    #[inline(always)]
    fn wake_readers(&mut self, tile: u32, changed: u64) {
        let mut len = self.dirty.len();
        self.dirty.extend([BLANK; AROUND]);
        for way in 0..AROUND {
            let (mut reader, reads) =
                (self.around[tile as usize][way], changed & self.edges[way] != 0);
            if u32::from(!reads) | reader == BLANK {
                reader = self.tile_at(beside(self.places[tile as usize], way));
            }
            let is_dirty = &mut self.is_dirty[reader as usize];
            self.dirty[len] = reader;
            len += usize::from(reads & !*is_dirty);
            *is_dirty |= reads;
        }
        self.dirty.truncate(len);
    }

    fn wake(&mut self, tile: u32) {
        if !std::mem::replace(&mut self.is_dirty[tile as usize], true) {
            self.dirty.push(tile);
        }
    }

    pub fn store(&self, grid: &mut Grid) -> Result<(), TooLarge> {
        const CELLS: usize = (SIDE * SIDE) as usize;
        let (frame, mut kinds) = (Frame::of_lines(grid, SIDE as usize), [0; CELLS]);
        for (tile, &[row, col]) in (0..).zip(&self.places).skip(1) {
            let words = &self.words[self.first_word(tile, self.buffer)..][..self.blank.len()];
            if tile > self.loaded && words == self.blank {
                continue;
            }
            let codes: [u8; CELLS] = std::array::from_fn(|cell| {
                words.iter().rfold(0, |code, word| code << 1 | (word >> cell & 1) as u8)
            });
            self.circuit.coding.kinds_of(&codes, &mut kinds);
            for (row, line) in (SIDE * row..).zip(kinds.chunks(SIDE as usize)) {
                frame.write(grid, [0, row, SIDE * col], line)?;
            }
        }
        Ok(())
    }
}

fn beside([row, col]: [i64; 2], way: usize) -> [i64; 2] {
    [row + way as i64 / 3 - 1, col + way as i64 % 3 - 1]
}
