//! Values with their ticks, in the order they were read.

use jiff::{SignedDuration, Timestamp};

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

    /// Adds values at times that count so many nanoseconds each since 1970, and are all in range.
    #[cfg(feature = "record-batches")]
    #[inline(always)]
    pub fn extend_instants(&mut self, counts: &[i64], unit: i64, values: &[f64]) {
        let mut even = 0;
        if self.uneven.is_empty() && self.values.len() > 1 {
            let is_next = |&&count: &&i64| {
                let is_next = i128::from(count) * i128::from(unit) == self.next;
                self.next += if is_next { self.step } else { 0 };
                is_next
            };
            even = counts.iter().take_while(is_next).count();
        }
        match values {
            &[value] if even == 1 => self.values.push(value),
            _ => self.values.extend_from_slice(&values[..even]),
        }
        for (&count, &value) in counts.iter().zip(values).skip(even) {
            self.push(Tick::Time(instant(count, unit).unwrap_or_default()), value);
        }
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

/// The time so many units after 1970. A `unit` is 1, 1,000 or a million nanoseconds, or whole seconds.
#[cfg(feature = "record-batches")]
#[inline(always)]
pub(super) fn instant(count: i64, unit: i64) -> Option<Timestamp> {
    const SECOND: i64 = 1_000_000_000;
    // The general way takes a slow division.
    let time = match unit {
        1 => Timestamp::new(count.div_euclid(SECOND), count.rem_euclid(SECOND) as i32),
        1000 => Timestamp::from_microsecond(count),
        1_000_000 => Timestamp::from_millisecond(count),
        _ => Timestamp::from_second(count.checked_mul(unit / SECOND)?),
    };
    time.ok()
}

/// Where a sample lies. With a tag of a whole word, a copy need not wait for the parts to be stored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u64)]
pub enum Tick {
    Time(Timestamp),
    /// A local time that came round twice as the clocks went back: the first time, and the seconds to
    /// the second.
    Either(Timestamp, i32),
    Number(i64),
    /// The next row of a file without times.
    Row,
    /// The line of a bare column, where a blank one is a missing value.
    Line(u64),
}
