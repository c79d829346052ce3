//! The cells that wait for their turn, nearest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Past this cost, a search may spend more time on empty buckets than a heap would take.
const MOST_BUCKETS: i64 = 2048;

/// A distance is an integer, or the bits of a float, which have the same order.
pub(super) enum Queue {
    Buckets { ring: Vec<Vec<u32>>, now: i64, waiting: usize },
    Heap(BinaryHeap<Reverse<(i64, u32)>>),
}

impl Queue {
    /// For steps that cost no more than this, if they are integers.
    pub fn new(dearest: Option<i64>) -> Queue {
        match dearest {
            Some(cost @ 0..MOST_BUCKETS) => Queue::Buckets {
                ring: vec![Vec::new(); (cost as usize + 1).next_power_of_two()],
                now: 0,
                waiting: 0,
            },
            _ => Queue::Heap(BinaryHeap::new()),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, distance: i64, cell: u32) {
        match self {
            Queue::Buckets { ring, waiting, .. } => {
                let bucket = distance as usize & (ring.len() - 1);
                ring[bucket].push(cell);
                *waiting += 1;
            }
            Queue::Heap(heap) => heap.push(Reverse((distance, cell))),
        }
    }

    /// Puts the nearest cells in `wave`, and gives their distance.
    pub fn pop(&mut self, wave: &mut Vec<u32>) -> Option<i64> {
        wave.clear();
        match self {
            Queue::Buckets { waiting: 0, .. } => None,
            Queue::Buckets { ring, now, waiting } => {
                let mask = ring.len() - 1;
                while ring[*now as usize & mask].is_empty() {
                    *now += 1;
                }
                std::mem::swap(wave, &mut ring[*now as usize & mask]);
                *waiting -= wave.len();
                Some(*now)
            }
            Queue::Heap(heap) => {
                let distance = heap.peek()?.0.0;
                while heap.peek().is_some_and(|next| next.0.0 == distance) {
                    wave.extend(heap.pop().map(|next| next.0.1));
                }
                Some(distance)
            }
        }
    }
}
