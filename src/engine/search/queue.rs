//! The cells, or pairs of a cell and a state, that wait for their turn, nearest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Past this cost, a search may spend more time on empty buckets than a heap would take.
const MOST_BUCKETS: i64 = 2048;

/// A distance is an integer, or the bits of a float, which have the same order.
pub(in crate::engine) enum Queue<T> {
    Buckets { ring: Vec<Vec<T>>, now: i64, waiting: usize },
    Heap(BinaryHeap<Reverse<(i64, T)>>),
}

impl<T: Copy + Ord> Queue<T> {
    /// For steps that cost no more than this, if they are integers.
    pub fn new(dearest: Option<i64>) -> Self {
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
    pub fn push(&mut self, distance: i64, cell: T) {
        match self {
            Queue::Buckets { ring, waiting, .. } => {
                let bucket = distance as usize & (ring.len() - 1);
                ring[bucket].push(cell);
                *waiting += 1;
            }
            Queue::Heap(heap) => heap.push(Reverse((distance, cell))),
        }
    }

    /// Pushes cells at a distance plus the toll of each.
    #[inline(never)]
    pub fn push_all(&mut self, distance: i64, cells: &[T], toll_of: impl Fn(T) -> u8) {
        let Queue::Buckets { ring, waiting, .. } = self else {
            return cells
                .iter()
                .for_each(|&cell| self.push(distance + i64::from(toll_of(cell)), cell));
        };
        let (mask, mut tolls) = (ring.len() - 1, [0; 256]);
        *waiting += cells.len();
        for cells in cells.chunks(tolls.len()) {
            // The tolls have a loop of their own, so that their misses of the cache overlap.
            tolls.iter_mut().zip(cells).for_each(|(toll, &cell)| *toll = toll_of(cell));
            for (&toll, &cell) in tolls.iter().zip(cells) {
                ring[(distance + i64::from(toll)) as usize & mask].push(cell);
            }
        }
    }

    /// Makes room for a distance, which a dearer step than any before may have led to.
    #[inline(always)]
    pub fn admit(&mut self, distance: i64) {
        if matches!(self, Queue::Buckets { ring, now, .. } if distance - *now >= ring.len() as i64)
        {
            self.widen(distance);
        }
    }

    #[cold]
    fn widen(&mut self, distance: i64) {
        let Queue::Buckets { ring, now, .. } = self else { return };
        let (ring, now) = (std::mem::take(ring), *now);
        *self = Queue::new(Some(distance - now));
        if let Queue::Buckets { now: new, .. } = self {
            *new = now;
        }
        for distance in now..now + ring.len() as i64 {
            ring[distance as usize & (ring.len() - 1)]
                .iter()
                .for_each(|&cell| self.push(distance, cell));
        }
    }

    /// Admits a distance, and pushes some cells at it.
    #[inline]
    pub fn extend(&mut self, distance: i64, cells: &[T]) {
        self.admit(distance);
        if let Queue::Buckets { ring, waiting, .. } = self {
            let bucket = distance as usize & (ring.len() - 1);
            ring[bucket].extend_from_slice(cells);
            *waiting += cells.len();
        } else {
            cells.iter().for_each(|&cell| self.push(distance, cell));
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Queue::Buckets { waiting, .. } => *waiting,
            Queue::Heap(heap) => heap.len(),
        }
    }

    /// Puts the nearest cells in `wave`, and gives their distance.
    pub fn pop(&mut self, wave: &mut Vec<T>) -> Option<i64> {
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
