//! Values with their ticks, in the order they were read.

use jiff::{SignedDuration, Timestamp};

use super::track::Tick;

/// Times mostly come in equal steps, and need not be stored while they do.
#[derive(Clone, Debug, Default)]
pub(super) struct Samples {
    pub values: Vec<f64>,
    /// The first time, the step, and the time that would go on from the last; in nanoseconds.
    first: i128,
    step: i128,
    next: i128,
    /// From the first that breaks the steps.
    uneven: Vec<Tick>,
}

impl Samples {
    #[inline(always)]
    pub fn push(&mut self, tick: Tick, value: f64) {
        match tick {
            Tick::Time(time)
                if self.uneven.is_empty()
                    && (self.values.len() < 2 || time.as_nanosecond() == self.next) =>
            {
                let time = time.as_nanosecond();
                match self.values.len() {
                    0 => self.first = time,
                    1 => self.step = time - self.first,
                    _ => {}
                }
                self.next = time + self.step;
            }
            _ => self.uneven.push(tick),
        }
        self.values.push(value);
    }

    /// Adds values whose times, all in range, go on from `first` by `step`.
    #[cfg(feature = "record-batches")]
    pub fn extend_evenly(
        &mut self,
        first: i128,
        step: i128,
        mut values: impl Iterator<Item = f64>,
    ) {
        let mut time = first;
        while !(self.uneven.is_empty()
            && self.values.len() > 1
            && (self.next, self.step) == (time, step))
        {
            let Some((value, instant)) = values.next().zip(Timestamp::from_nanosecond(time).ok())
            else {
                return;
            };
            self.push(Tick::Time(instant), value);
            time += step;
        }
        let known = self.values.len();
        self.values.extend(values);
        self.next += step * (self.values.len() - known) as i128;
    }

    pub fn iter(&self) -> impl Iterator<Item = (Tick, f64)> {
        let step = SignedDuration::from_nanos_i128(self.step);
        let even = std::iter::successors(self.start(), move |time| time.checked_add(step).ok());
        let even = even.take(self.values.len() - self.uneven.len()).map(Tick::Time);
        even.chain(self.uneven.iter().copied()).zip(self.values.iter().copied())
    }

    /// The first time and the step, if all are that far apart, forwards.
    pub fn grid(&self) -> Option<(Timestamp, SignedDuration)> {
        self.start()
            .filter(|_| self.uneven.is_empty() && self.step > 0)
            .map(|start| (start, SignedDuration::from_nanos_i128(self.step)))
    }

    fn start(&self) -> Option<Timestamp> {
        Timestamp::from_nanosecond(self.first).ok()
    }
}
