//! The part of a series that its regressors explain, which its seasons must not absorb.

use std::iter::zip;

use timeseries_core::{Role, Series, stats};

use crate::numeric::Regression;

/// The regressors' effect at each step, around 0. It is 0 where one is missing.
///
/// The coefficients come from changes over `period` steps, which no season has a part in. One Cochrane-Orcutt
/// step allows for errors that persist.
pub(super) fn effect_on(series: &Series, period: usize) -> Vec<f64> {
    let ahead = series.channels().filter(|(_, role, _)| *role == Role::Ahead);
    let regressors = Vec::from_iter(ahead.map(|(.., values)| values));
    let less = |values: &[f64], lag: usize, share: f64| {
        Vec::from_iter(zip(values, values.iter().skip(lag)).map(|(old, new)| new - share * old))
    };
    let columns = [series.values()].into_iter().chain(regressors.iter().copied());
    let changes = Vec::from_iter(columns.map(|values| less(values, period, 1.0)));
    let errors = residuals(&changes, &coefficients(&changes));
    let products = stats::average(errors.windows(2).map(|pair| pair[0] * pair[1]));
    let persistence = products / stats::average(errors.iter().map(|error| error * error));
    let persistence = if persistence > 0.0 { persistence.min(1.0) } else { 0.0 };
    let slopes =
        coefficients(&Vec::from_iter(changes.iter().map(|values| less(values, 1, persistence))));

    let mut effect = vec![0.0; series.len()];
    for (values, slope) in zip(regressors, &slopes[1..]) {
        let centre = stats::mean(values);
        for (effect, value) in zip(&mut effect, values).filter(|(_, value)| !value.is_nan()) {
            *effect += slope * (value - centre);
        }
    }
    effect
}

/// Of the first column on a constant and the others.
fn coefficients(columns: &[Vec<f64>]) -> Vec<f64> {
    let complete =
        (0..columns[0].len()).filter(|&row| columns.iter().all(|values| !values[row].is_nan()));
    let row = |row: usize| {
        (
            [1.0].into_iter().chain(columns[1..].iter().map(move |values| values[row])),
            columns[0][row],
        )
    };
    let found = Regression::of_rows(columns.len(), complete.map(row)).coefficients();
    found.into_iter().map(|value| if value.is_finite() { value } else { 0.0 }).collect()
}

fn residuals(columns: &[Vec<f64>], coefficients: &[f64]) -> Vec<f64> {
    let explained = |row: usize| {
        zip(&columns[1..], &coefficients[1..])
            .map(|(values, slope)| slope * values[row])
            .sum::<f64>()
    };
    (0..columns[0].len()).map(|row| columns[0][row] - coefficients[0] - explained(row)).collect()
}
