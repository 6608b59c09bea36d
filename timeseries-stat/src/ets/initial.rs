//! A first guess at the initial state.

use timeseries_core::stats;

use super::state::State;
use super::{Form, Season};
use crate::classical::{remove, seasonal_indices};
use crate::numeric::{Line, line};

/// The level and the slope start from a line through at least this many values.
const LINE_VALUES: usize = 10;

pub(super) fn guess(values: &[f64], form: Form) -> State {
    let multiplies = form.season == Season::Multiplicative;
    let seasons = if form.has_season() {
        seasonal_indices(values, form.period, multiplies)
    } else {
        vec![0.0]
    };

    let mut present = (0..values.len()).filter(|&step| !values[step].is_nan());
    let end = present.nth(LINE_VALUES.max(2 * form.period)).unwrap_or(values.len());
    let adjusted =
        values[..end].iter().zip(seasons.iter().cycle()).map(|(&y, &s)| remove(y, s, multiplies));
    let adjusted: Vec<f64> = adjusted.collect();
    let Line { intercept, slope } = if form.has_trend() {
        line(&adjusted)
    } else {
        Line { intercept: stats::mean(&adjusted), slope: 0.0 }
    };
    match intercept - slope {
        level if form.needs_positive_data() && level <= 0.0 => {
            State { level: adjusted[0], slope: 0.0, seasons, phase: 0 }
        }
        level => State { level, slope, seasons, phase: 0 },
    }
}
