//! A second look at the chosen fit, from the horizon that it is meant for.
//!
//! The likelihood judges one step ahead. Where deviations last a few steps and then pass, as load
//! does, it makes the level chase each of them, and the last one is then carried through the whole
//! forecast. So the winner has to hold its own, over the horizon, against slower versions of itself.

use timeseries_core::{Context, Result, stats};

use super::EtsModel;
use super::estimate::{Fit, Fixed, estimate};

/// With fewer horizons in the history than this, the comparison is mostly noise.
const FEWEST_HORIZONS: usize = 8;
const ORIGINS: usize = 100;
const SLOWER_ALPHAS: [f64; 3] = [0.3, 0.08, 0.02];
/// A rival's error must be below this share of the winner's.
const MARGIN: f64 = 0.95;
/// So many of the latest errors, with a median of so many standard deviations, show a shift.
const LATEST: usize = 24;
const SHIFT: f64 = 3.0;

/// A fit that forecasts the history clearly better than `winner` does, and its share of the error.
/// `runner_up` is another form to try.
pub(super) fn challenger(
    winner: &Fit,
    runner_up: Option<&Fit>,
    values: &[f64],
    fixed: Fixed,
    context: &Context,
) -> Result<Option<(Fit, f64)>> {
    let horizon = context.horizon();
    if horizon == 1 || values.len() / FEWEST_HORIZONS < horizon || fixed.alpha.is_some() {
        return Ok(None);
    }
    let mut rivals = Vec::from_iter(runner_up.cloned());
    for fit in [winner].into_iter().chain(runner_up) {
        for alpha in SLOWER_ALPHAS.into_iter().filter(|&alpha| alpha < fit.smoothing.alpha) {
            let fixed = Fixed { alpha: Some(alpha), ..fixed };
            rivals.extend(
                fixed.check().and_then(|()| estimate(values, fit.form, fixed, context)).ok(),
            );
        }
    }
    context.check()?;
    let to_beat = error_ahead(winner, values, horizon);
    let shares =
        rivals.into_iter().map(|rival| (error_ahead(&rival, values, horizon) / to_beat, rival));
    let best = shares.filter(|(share, _)| *share < MARGIN).min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.map(|(share, rival)| (rival, share)))
}

/// The mean absolute error of forecasts from evenly spaced origins in the last three quarters.
fn error_ahead(fit: &Fit, values: &[f64], horizon: usize) -> f64 {
    let (first, last) = (values.len() / 4, values.len() - horizon);
    let stride = (last - first).div_ceil(ORIGINS) | 1;
    let (mut state, season) = (fit.initial.clone(), fit.form.season);
    let errors = (0..=last).map(|origin| {
        let mut error = f64::NAN;
        if origin >= first && (last - origin).is_multiple_of(stride) {
            let steps =
                values[origin..origin + horizon].iter().zip(state.project(season, fit.smoothing));
            error =
                stats::average(steps.map(|(value, prediction)| (value - prediction.value).abs()));
        }
        state.step(season, fit.smoothing, values[origin]);
        error
    });
    stats::average(errors)
}

/// Whether the level has just shifted and `rival` is still on its way there: most of its latest
/// errors are large and on one side, where the winner's are not.
pub(super) fn lags_behind(rival: &Fit, winner: &Fit, values: &[f64]) -> bool {
    let [(lag, _), (_, usual)] = [rival, winner].map(|fit| {
        let model = EtsModel::new(fit, values);
        let errors = model.in_sample().residuals();
        (
            stats::median(&errors[errors.len().saturating_sub(LATEST)..]).abs(),
            stats::deviation(errors),
        )
    });
    lag > SHIFT * usual
}
