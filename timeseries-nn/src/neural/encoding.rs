//! How a window of one channel becomes a network's input, and the baseline that it corrects.

use serde::{Deserialize, Serialize};
use timeseries_core::{WindowRatio, stats};

use super::framing::{Framing, Placement};

/// Inputs are clipped at this many spreads, so that one spike cannot saturate every gate.
const INPUT_CLIP: f64 = 5.0;
/// The share of the whole series' deviation that is added to a window's spread, for flat windows.
const SPREAD_FLOOR: f64 = 0.05;
/// A median looks at no more than this many values, which fit on the stack.
const MAX_MEDIAN_VALUES: usize = 31;
/// The level has shifted if most of the latest values, a quarter of a season or at least this
/// many, lie further from their baseline than so many times what is usual.
const MIN_SHIFT_STEPS: usize = 6;
const SHIFT_FACTOR: f64 = 2.5;

/// What a window's values are measured against.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    centre: f64,
    pub spread: f64,
}

impl Scaling {
    pub fn apply(self, value: f64) -> f32 {
        ((value - self.centre) / self.spread) as f32
    }

    pub fn undo(self, scaled: f32) -> f64 {
        self.centre + self.spread * f64::from(scaled)
    }
}

/// How [`Neural`](crate::Neural) presents a window to its network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[doc(alias = "Normalization", alias = "RevIN", alias = "scaler_type")]
pub enum Normalisation {
    /// As distances from a baseline, in units of the window's spread. The network corrects the baseline.
    #[default]
    Window,
    /// Divided by its first value, by the rule of [`WindowRatio`].
    FirstValue,
    /// As it is, for data that a [`Scaler`](timeseries_core::preprocess::Scaler) has brought to about 1.
    Off,
}

impl Normalisation {
    /// The least spread of any window of this channel.
    pub(super) fn spread_floor(self, values: &[f64]) -> f64 {
        match self {
            Self::Window => (SPREAD_FLOOR * stats::deviation(values)).max(f64::MIN_POSITIVE),
            Self::FirstValue => WindowRatio::learn(values).divisor(0.0),
            Self::Off => 1.0,
        }
    }
}

/// Adds one channel's window to `input`, as each value's distance from the median of its phase. If
/// the channel is a target, also writes its baseline of each coming step into `baselines`, laid
/// out as the targets are. Both are scaled. `None` if the window has no values.
pub(super) fn encode(
    framing: &Framing,
    placement: &Placement,
    channel: usize,
    window: &[f64],
    floor: f64,
    input: &mut [f32],
    baselines: &mut [f32],
) -> Option<Scaling> {
    if framing.normalisation != Normalisation::Window {
        let mut latest = stats::present(window).next()?;
        let spread = if framing.normalisation == Normalisation::Off {
            floor
        } else {
            latest.abs().max(floor)
        };
        for (&value, place) in window.iter().zip(&placement.places) {
            latest = if value.is_nan() { latest } else { value };
            input[channel * placement.per_channel + place] +=
                (placement.share * latest / spread) as f32;
        }
        if channel < framing.targets {
            baselines
                .iter_mut()
                .skip(channel)
                .step_by(framing.targets)
                .for_each(|baseline| *baseline = 0.0);
        }
        return Some(Scaling { centre: 0.0, spread });
    }
    let centre = Some(stats::mean(window)).filter(|centre| !centre.is_nan())?;
    let spread = floor + stats::average(window.iter().map(|value| (value - centre).abs()));
    let input = &mut input[channel * placement.per_channel..];
    let period = framing.period;
    let unit = spread.recip();
    let baselines = if channel < framing.targets { &mut baselines[channel..] } else { &mut [] };

    let recent = (period / 4).max(MIN_SHIFT_STEPS);
    let every = recent.div_ceil(MAX_MEDIAN_VALUES);
    let mut latest = MedianBuffer::default();
    let mut total = 0.0;
    let mut values = MedianBuffer::default();
    for phase in 0..period {
        // The steps of this phase, latest first. Phase 0 is that of the first step to forecast.
        let steps = (0..=window.len() - period + phase)
            .rev()
            .step_by(period)
            .filter(|&step| !window[step].is_nan());
        values.count = 0;
        steps.clone().take(MAX_MEDIAN_VALUES).for_each(|step| values.push(window[step]));
        let median = values.median().unwrap_or(centre);
        for step in steps {
            let distance = (window[step] - median) * unit;
            let age = window.len() - 1 - step;
            input[placement.places[step]] +=
                (placement.share * distance.clamp(-INPUT_CLIP, INPUT_CLIP)) as f32;
            total += distance.abs();
            if age < recent && age.is_multiple_of(every) {
                latest.push(distance);
            }
        }
        let ahead = baselines.iter_mut().step_by(framing.targets).skip(phase).step_by(period);
        ahead.for_each(|baseline| *baseline = ((median - centre) * unit) as f32);
    }
    if let Some(shift) =
        latest.median().filter(|shift| shift.abs() > SHIFT_FACTOR * total / window.len() as f64)
    {
        baselines
            .iter_mut()
            .step_by(framing.targets)
            .for_each(|baseline| *baseline += shift as f32);
    }
    Some(Scaling { centre, spread })
}

/// Up to [`MAX_MEDIAN_VALUES`] values.
#[derive(Default)]
struct MedianBuffer {
    values: [f64; MAX_MEDIAN_VALUES],
    count: usize,
}

impl MedianBuffer {
    fn push(&mut self, value: f64) {
        self.values[self.count] = value;
        self.count += 1;
    }

    fn median(&mut self) -> Option<f64> {
        let values = &mut self.values[..self.count];
        values.sort_unstable_by(f64::total_cmp);
        Some(values[self.count.checked_sub(1)? / 2].midpoint(values[self.count / 2]))
    }
}
