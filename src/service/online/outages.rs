//! Outages: a load that falls to about 0 at once has most likely not gone away.

use std::ops::Range;

use crate::stats;

/// A value counts as 0 under this share of the history's usual low, its 5% point.
const DARK: f64 = 0.1;
/// The fall must come from this share of that low, within so many steps.
const LIT: f64 = 0.5;
const FALLING_STEPS: usize = 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Outages {
    /// The history's usual low. Unless it is positive, there are no outages.
    pub low: f64,
    /// After so many steps, it is a lasting change.
    pub longest: usize,
}

impl Outages {
    pub fn learn(&mut self, history: &[f64]) {
        let sample = history.iter().step_by(history.len().div_ceil(1000) | 1);
        self.low = stats::quantiles(&Vec::from_iter(sample.copied()), [0.05])[0].max(0.0);
    }

    /// The values of `range`, with those of outages missing.
    pub fn hidden(self, all: &[f64], range: Range<usize>) -> Vec<f64> {
        let mut values = all[range.clone()].to_vec();
        let is_dark = |value: f64| (0.0..DARK * self.low).contains(&value);
        let is_off = |value: &&f64| value.is_nan() || is_dark(**value);
        let mut at = range.start;
        while let Some(dark) = all[at..range.end].iter().position(|&value| is_dark(value)) {
            let dark = at + dark;
            let reach = self.longest.saturating_add(1);
            let start = dark - all[..dark].iter().rev().take(reach).take_while(is_off).count();
            let end = dark + all[dark..].iter().take_while(is_off).count();
            let before = &all[start.saturating_sub(FALLING_STEPS)..start];
            at = end.min(range.end);
            if end - start <= self.longest && stats::extent(before).1 > LIT * self.low {
                values[dark - range.start..at - range.start].fill(f64::NAN);
            }
        }
        values
    }
}
