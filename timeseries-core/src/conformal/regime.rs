//! How restless a series is right now, and the range that it has lately kept to.

use crate::stats;

/// Errors grow as this power of the roughness.
const SENSITIVITY: f64 = 0.5;

#[derive(Clone, Debug)]
pub(super) struct Regime {
    /// The fading mean size of a step, each cut off at `cap` so that a spike is not a regime.
    pub(super) roughness: f64,
    pub(super) cap: f64,
    pub(super) usual: f64,
    /// The share of the mean that each step keeps.
    pub(super) keep: f64,
    pub(super) last: f64,
    pub range: [f64; 2],
}

impl Regime {
    /// The regime at the end of `values`, and its [`factor`](Self::factor) at each of `origins`.
    pub fn follow(
        values: &[f64],
        origins: &[usize],
        half_life: f64,
        range_of: usize,
    ) -> (Self, Vec<f64>) {
        let from = origins
            .first()
            .unwrap_or(&0)
            .saturating_sub((4.0 * half_life) as usize)
            .min(values.len());
        let steps = Vec::from_iter(values[from..].windows(2).map(|pair| (pair[1] - pair[0]).abs()));
        let [cap] = stats::quantiles(&steps, [0.9]);
        let usual = stats::average(stats::present(&steps).map(|step| step.min(cap)));
        let keep = 0.5_f64.powf(half_life.recip());
        let mut regime =
            Self { roughness: usual, cap, usual, keep, last: f64::NAN, range: [f64::NAN; 2] };
        let mut seen = from;
        let mut factor_at = |&origin: &usize| {
            let origin = origin.clamp(seen, values.len());
            regime.see(&values[std::mem::replace(&mut seen, origin)..origin]);
            regime.factor()
        };
        let factors = origins.iter().map(&mut factor_at).collect();
        factor_at(&values.len());
        regime.range =
            stats::quantiles(&values[values.len().saturating_sub(range_of)..], [0.02, 0.98]);
        (regime, factors)
    }

    pub fn see(&mut self, values: &[f64]) {
        for value in stats::present(values) {
            if !self.last.is_nan() {
                self.roughness +=
                    (1.0 - self.keep) * ((value - self.last).abs().min(self.cap) - self.roughness);
            }
            self.last = value;
        }
    }

    /// How many times their usual size errors can be expected to be now.
    pub fn factor(&self) -> f64 {
        let factor = (self.roughness / self.usual).powf(SENSITIVITY);
        if factor.is_nan() { 1.0 } else { factor.clamp(0.2, 5.0) }
    }
}
