//! What a step is expected to be.

use std::collections::VecDeque;

use crate::stats;

/// The usual cycle is the median of so many.
pub(super) const CYCLES: usize = 7;
/// How far a level moves toward each new value, and a mean error toward each new error.
const LEVEL_RATE: f64 = 0.1;
const ERROR_RATE: f64 = 0.002;

#[derive(Clone, Debug)]
pub(super) struct Baseline {
    pub period: usize,
    /// The latest cycles, with what incidents held missing.
    pub past: VecDeque<f64>,
    /// Of the values, and of their distances from the usual cycle; NaN until there is one.
    pub levels: [f64; 2],
    /// Of the two as forecasts.
    pub errors: [f64; 2],
}

/// About the next step.
#[derive(Clone, Copy)]
pub(super) struct Expectation {
    /// The median of its phase; NaN in the first cycle.
    pub usual: f64,
    /// The latest level, and the usual cycle moved to it.
    pub forecasts: [f64; 2],
    /// Whichever has done better.
    pub value: f64,
}

impl Baseline {
    pub fn new(period: usize) -> Self {
        Self { period, past: VecDeque::new(), levels: [f64::NAN; 2], errors: [0.0; 2] }
    }

    pub fn next(&self) -> Expectation {
        let (mut same_phase, mut count) = ([0.0; CYCLES], 0);
        let earlier = |cycles: usize| self.past.len().checked_sub(cycles * self.period);
        for value in (1..=CYCLES).map_while(earlier).map(|position| self.past[position]) {
            same_phase[count] = value;
            count += usize::from(!value.is_nan());
        }
        let usual = stats::select_quantile(&mut same_phase[..count], 0.5);
        let forecasts = [self.levels[0], usual + self.levels[1]];
        let is_seasonal = self.errors[1] < self.errors[0] && !forecasts[1].is_nan();
        Expectation { usual, forecasts, value: forecasts[usize::from(is_seasonal)] }
    }

    /// About twice the mean error of what is expected.
    pub fn noise(&self) -> f64 {
        2.0 * self.errors[0].min(self.errors[1])
    }

    /// Moves on. A NaN teaches nothing.
    pub fn learn(&mut self, value: f64, expected: Expectation) {
        for (level, new) in self.levels.iter_mut().zip([value, value - expected.usual]) {
            if !new.is_nan() {
                *level = if level.is_nan() { new } else { *level + LEVEL_RATE * (new - *level) };
            }
        }
        if !(value - expected.forecasts[1]).is_nan() {
            for (error, forecast) in self.errors.iter_mut().zip(expected.forecasts) {
                *error += ERROR_RATE * ((value - forecast).abs() - *error);
            }
        }
        self.past.push_back(value);
        if self.past.len() > CYCLES * self.period {
            self.past.pop_front();
        }
    }

    /// Puts the latest steps in the cycles after all. Medians stand that, and levels would not.
    pub fn fill_in(&mut self, values: &[f64]) {
        self.past
            .iter_mut()
            .rev()
            .zip(values.iter().rev())
            .for_each(|(kept, &value)| *kept = value);
    }

    /// Learns the latest steps after all, which it was told were missing.
    pub fn accept(&mut self, values: &[f64]) {
        self.past.truncate(self.past.len().saturating_sub(values.len()));
        values.iter().for_each(|&value| self.learn(value, self.next()));
    }
}
