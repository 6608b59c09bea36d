//! The variance of forecasts, in constant time per step.
//!
//! An error at one step moves the forecast j steps later by cⱼ = α + β (φ + ... + φʲ), plus γ if j
//! is a whole number of seasons. The textbook sums cⱼ² over all earlier steps, which takes the
//! square of the horizon. Here the same sums are carried along as covariances of the state.

use nalgebra::{Matrix2, Vector2};

use super::state::{Prediction, Smoothing};
use super::{Errors, Form, Season};

/// Turns the forecasts of steps 1, 2, 3 and so on into their standard deviations.
///
/// Exact, except beyond the first cycle of a multiplicative season, where it neglects products of
/// the season's error and the level's.
pub(super) fn deviations(
    form: Form,
    smoothing: Smoothing,
    sigma: f64,
) -> impl FnMut(Prediction) -> f64 {
    let Smoothing { alpha, beta, gamma, phi } = smoothing;
    let (variance, multiplies) = (sigma * sigma, form.season == Season::Multiplicative);
    let (transition, gain) = (Matrix2::new(1.0, phi, 0.0, phi), Vector2::new(alpha, beta));
    let (to_base, around_the_season) =
        (Vector2::new(1.0, phi), transition.pow(form.period as u32 - 1));

    // The covariance of (level, slope); and for each phase, its seasonal value's variance and its
    // covariance with (level, slope) as of that phase's next turn.
    let mut trend = Matrix2::zeros();
    let mut seasons = vec![(0.0, Vector2::zeros()); form.period];
    let mut step = 0;
    move |prediction| {
        let (own, shared) = &mut seasons[step % form.period];
        // A multiplicative season is followed by its relative error, which weighs as much as the base.
        let (mean, weight, factor) = match multiplies {
            true => (prediction.base, prediction.base, prediction.season.abs()),
            false => (prediction.value, 1.0, 1.0),
        };
        let of_state =
            to_base.dot(&(trend * to_base + 2.0 * weight * *shared)) + weight * weight * *own;
        let of_error = match form.errors {
            Errors::Additive => variance,
            Errors::Multiplicative => variance * (mean * mean + of_state),
        };
        let season_gain = if weight == 0.0 { 0.0 } else { gamma / weight };
        trend = transition * trend * transition.transpose() + of_error * gain * gain.transpose();
        *shared = around_the_season * (transition * *shared + of_error * season_gain * gain);
        *own += of_error * season_gain * season_gain;
        step += 1;
        factor * (of_state + of_error).sqrt()
    }
}
