//! A first guess at the initial state, from a classical decomposition.

use timeseries_core::stats;

use super::state::State;
use super::{Form, Season};

/// The level and the slope start from a line through at least this many values.
const LINE_VALUES: usize = 10;

pub(super) fn guess(values: &[f64], form: Form) -> State {
    let multiplies = form.season == Season::Multiplicative;
    let remove = |value: f64, part: f64| if multiplies { value / part } else { value - part };
    let seasons = match form.season {
        Season::None => vec![0.0],
        _ => seasonal_indices(values, form.period, remove),
    };

    let adjusted = values.iter().zip(seasons.iter().cycle()).map(|(&value, &s)| remove(value, s));
    let present = (1..).map(f64::from).zip(adjusted).filter(|(_, value)| !value.is_nan());
    let (times, starts): (Vec<f64>, Vec<f64>) =
        present.take(LINE_VALUES.max(2 * form.period)).unzip();
    let (middle, mean) = (stats::mean(&times), stats::mean(&starts));
    let covariance =
        stats::average(times.iter().zip(&starts).map(|(t, y)| (t - middle) * (y - mean)));
    let slope = if form.has_trend() { covariance / stats::deviation(&times).powi(2) } else { 0.0 };

    let level = mean - slope * middle;
    let (level, slope) =
        if form.needs_positive_data() && level <= 0.0 { (starts[0], 0.0) } else { (level, slope) };
    State { level, slope, seasons, phase: 0 }
}

/// The mean of each phase, once the moving average over a season has been removed.
fn seasonal_indices(values: &[f64], period: usize, remove: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let trend = centred_average(values, period);
    let neutral = remove(1.0, 1.0);
    let index = |phase: usize| {
        let steps = (phase..values.len()).step_by(period);
        let index = stats::average(steps.map(|step| remove(values[step], trend[step])));
        if index.is_nan() { neutral } else { index }
    };
    let indices: Vec<f64> = (0..period).map(index).collect();
    let mean = stats::mean(&indices);
    indices.into_iter().map(|index| remove(index, mean)).collect()
}

/// NaN within half a season of either end. An even period has half weights on its two ends.
fn centred_average(values: &[f64], period: usize) -> Vec<f64> {
    let mut totals = vec![(0.0, 0.0)];
    totals.extend(values.iter().scan((0.0, 0.0), |(sum, count), &value| {
        if !value.is_nan() {
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
        Some((*sum, *count))
    }));
    let window = |start: Option<usize>| {
        let (before, after) = (totals[start?], totals.get(start? + period)?);
        Some((after.0 - before.0) / (after.1 - before.1))
    };
    let centred = |step: usize| {
        Some(
            (window(step.checked_sub(period / 2))? + window(step.checked_sub((period - 1) / 2))?)
                / 2.0,
        )
    };
    (0..values.len()).map(|step| centred(step).unwrap_or(f64::NAN)).collect()
}
