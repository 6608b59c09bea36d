//! How a window of a series becomes a network's input, and its output a forecast.

use serde::{Deserialize, Serialize};
use timeseries_core::limits::at_least;
use timeseries_core::{Error, Result, Series, stats};

use super::Lstm;
use crate::Shape;

/// A week of days.
const MOST_SEASONS: usize = 7;
const LSTM_STEPS: usize = 8;
/// Longer patches are averaged down to about this many inputs.
const MOST_FEATURES: usize = 24;
/// Values beyond the first window, to train and validate on.
const FEWEST_TARGETS: usize = 12;
/// Inputs are cut off at this many spreads, so that one spike cannot saturate every gate.
const INPUT_REACH: f64 = 5.0;
/// The share of the whole series' spread that is added to a window's, for windows that are flat.
const SPREAD_FLOOR: f64 = 0.05;
/// The median of a phase looks at this many of its latest values, which fit on the stack.
const MEDIAN_OF: usize = 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Framing {
    pub window: usize,
    pub patch: usize,
    /// 1 without a season.
    pub period: usize,
    /// The steps that the network forecasts at once.
    pub horizon: usize,
}

/// What a window's values are measured against.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    centre: f64,
    pub spread: f64,
}

impl Framing {
    /// Lengths that depend on the history's are whole seasons or powers of two, so that series of
    /// about the same length can share a network.
    pub fn choose(lstm: &Lstm, series: &Series, horizon: usize) -> Result<Self> {
        let (len, power_of_two) = (series.len(), |at_most: usize| 1 << at_most.max(1).ilog2());
        at_least(len - series.missing(), lstm.window.unwrap_or(4).saturating_add(FEWEST_TARGETS))?;
        let period = lstm.period.or(series.seasons().first().copied());
        let room = lstm.window.unwrap_or((len / 2).min(len - FEWEST_TARGETS));
        let period = period.filter(|&period| period <= room).unwrap_or(1);
        let window = lstm.window.unwrap_or(match period {
            1 => power_of_two((len / 4).min((3 * horizon).max(32))),
            _ => period * (room / period).min(MOST_SEASONS.max(32 / period)),
        });
        let patch = lstm.patch.unwrap_or(match lstm.window {
            Some(_) => 1,
            None => window.div_ceil(LSTM_STEPS),
        });
        if patch > window {
            return Err(Error::parameter(
                "patch",
                format!("it is longer than the window of {window}"),
            ));
        }
        Ok(Self { window, patch, period, horizon: horizon.min(power_of_two((len - window) / 2)) })
    }

    pub fn input(self) -> Shape {
        let features = self.patch.div_ceil(self.pool());
        Shape { steps: self.window.div_ceil(features * self.pool()), features }
    }

    /// How many neighbouring values are averaged into one input.
    fn pool(self) -> usize {
        self.patch.div_ceil(MOST_FEATURES)
    }

    pub fn is_consistent(self) -> bool {
        [self.patch, self.period].iter().all(|length| (1..=self.window).contains(length))
    }

    /// Writes the network's input for `window`, and the baseline of each step after it, both
    /// scaled. The baseline is the median of the window's values at the same phase, and the input
    /// is each value's distance from its own baseline. `None` if the window has no values.
    pub fn encode(
        self,
        window: &[f64],
        floor: f64,
        input: &mut [f32],
        baseline: &mut [f32],
    ) -> Option<Scaling> {
        input.fill(0.0);
        let centre = Some(stats::mean(window)).filter(|centre| !centre.is_nan())?;
        let spread = floor + stats::average(window.iter().map(|value| (value - centre).abs()));
        let (unit, pool) = (spread.recip(), self.pool());
        let padding = input.len() * pool - window.len();
        for phase in 0..self.period {
            // The steps of this phase, latest first. Phase 0 is that of the first step to forecast.
            let steps = (0..=window.len() - self.period + phase).rev().step_by(self.period);
            let (mut latest, mut count) = ([0.0; MEDIAN_OF], 0);
            let present = steps.clone().map(|step| window[step]).filter(|value| !value.is_nan());
            for value in present.take(MEDIAN_OF) {
                (latest[count], count) = (value, count + 1);
            }
            latest[..count].sort_unstable_by(f64::total_cmp);
            let median = if count == 0 {
                centre
            } else {
                latest[(count - 1) / 2].midpoint(latest[count / 2])
            };

            for step in steps.filter(|&step| !window[step].is_nan()) {
                let distance = ((window[step] - median) * unit).clamp(-INPUT_REACH, INPUT_REACH);
                input[(padding + step) / pool] += distance as f32 / pool as f32;
            }
            let ahead = baseline.iter_mut().skip(phase).step_by(self.period);
            ahead.for_each(|baseline| *baseline = ((median - centre) * unit) as f32);
        }
        Some(Scaling { centre, spread })
    }
}

impl Scaling {
    pub fn apply(self, value: f64) -> f32 {
        ((value - self.centre) / self.spread) as f32
    }

    pub fn undo(self, scaled: f32) -> f64 {
        self.centre + self.spread * f64::from(scaled)
    }
}

/// The least spread of any window of this series.
pub(super) fn spread_floor(values: &[f64]) -> f64 {
    (SPREAD_FLOOR * stats::deviation(values)).max(f64::MIN_POSITIVE)
}
