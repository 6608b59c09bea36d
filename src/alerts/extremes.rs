//! One measure of a series, against the farthest that it has strayed.

/// A record is the farthest of a block of so many steps, or of the gauge's window if that is longer.
const BLOCK: usize = 24;
/// The limit follows the geometric mean of the three farthest records, so one incident does not hide the next.
const COUNTED: usize = 3;
/// The farthest counts as at most so many times the second, so a glitch does not blind it.
const MOST_OUTSTANDING: f64 = 10.0;
/// The others take their place when they expire.
const KEPT: usize = 12;
/// The centre is the mean of about so many steps.
const CENTRE_STEPS: usize = 2000;

#[derive(Clone, Debug)]
pub(super) struct ExtremeTracker {
    /// The steps that its measure is the mean of.
    pub window: usize,
    pub centre: f64,
    /// The steps that it has learnt from.
    pub count: usize,
    /// Below and above. All their values are negated below.
    pub sides: [Side; 2],
}

#[derive(Clone, Debug, Default)]
pub(super) struct Side {
    /// Farthest first.
    pub records: Vec<Record>,
    /// The farthest of the block so far.
    pub farthest: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    pub value: f64,
    /// The gauge's count when it was set.
    pub count: usize,
}

pub(super) const SIGNS: [f64; 2] = [-1.0, 1.0];

impl ExtremeTracker {
    pub fn new(window: usize) -> Self {
        Self { window, centre: 0.0, count: 0, sides: Default::default() }
    }

    pub fn block(&self) -> usize {
        BLOCK.max(self.window)
    }

    /// How far from the centre it has usually got at its farthest, on one side; `None` until it has seen
    /// a whole `period`.
    pub fn reach(&self, side: usize, period: usize) -> Option<f64> {
        let records = &self.sides[side].records;
        let distance = |record: &Record| (record.value - SIGNS[side] * self.centre).max(0.0);
        // A cycle's peak sets only one record.
        match (&records[..], self.count / period) {
            ([] | [_], _) | (_, 0) => None,
            ([first, ..], ..COUNTED) | ([first, _], _) => Some(distance(first)),
            ([first, second, third, ..], _) => {
                let first = distance(first).min(MOST_OUTSTANDING * distance(second));
                Some((first * distance(second) * distance(third)).cbrt())
            }
        }
    }

    /// From the second farthest record below to that above.
    pub fn range(&self) -> f64 {
        let second = |side: &Side| side.records.get(1).map(|record| record.value);
        second(&self.sides[0]).zip(second(&self.sides[1])).map_or(0.0, |(low, high)| low + high)
    }

    /// Takes in a usual step. Records are forgotten after `memory` steps.
    pub fn learn(&mut self, measure: f64, memory: usize) {
        self.count = self.count.saturating_add(1);
        self.centre += (measure - self.centre) / self.count.min(CENTRE_STEPS) as f64;
        let (count, is_block_over) = (self.count, self.count.is_multiple_of(self.block()));
        for (side, sign) in self.sides.iter_mut().zip(SIGNS) {
            let farthest = side.farthest.map_or(sign * measure, |far| far.max(sign * measure));
            side.farthest = (!is_block_over).then_some(farthest);
            if is_block_over {
                side.records.retain(|record| count.saturating_sub(record.count) < memory);
                side.add(Record { value: farthest, count });
            }
        }
    }

    /// Takes in an incident's `measures` as one record on each side.
    pub fn remember(&mut self, measures: &[f64]) {
        let (low, high) = crate::stats::extent(measures);
        for (side, value) in self.sides.iter_mut().zip([-low, high]) {
            if !value.is_nan() {
                side.add(Record { value, count: self.count });
            }
        }
    }
}

impl Side {
    fn add(&mut self, record: Record) {
        let place = self.records.partition_point(|other| other.value > record.value);
        self.records.insert(place, record);
        self.records.truncate(KEPT);
    }
}
