//! The variance of forecasts, in constant time per step.
//!
//! An error at one step moves the forecast j steps later by cⱼ = α + β (φ + ... + φʲ), plus γ if j
//! is a whole number of seasons. The textbook sums cⱼ² over all earlier steps, which takes the
//! square of the horizon. Here the same sums are carried along as covariances of the state.

use super::state::{Prediction, Smoothing};
use super::{Errors, Form, Season};

/// The covariance of the level's and the slope's errors.
#[derive(Clone, Copy, Default)]
struct TrendCovariance {
    level: f64,
    cross: f64,
    slope: f64,
}

/// The variance of one seasonal value's error, and its covariances as of that phase's next turn.
#[derive(Clone, Copy, Default)]
struct SeasonCovariance {
    variance: f64,
    with_level: f64,
    with_slope: f64,
}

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
    let variance = sigma * sigma;
    let multiplies = form.season == Season::Multiplicative;
    // Over the rest of a cycle, a slope adds `carried` times itself to the level and keeps `kept`.
    let mut carried = 0.0;
    let mut kept = 1.0;
    for _ in 1..form.period {
        kept *= phi;
        carried += kept;
    }

    let mut trend = TrendCovariance::default();
    let mut seasons = vec![SeasonCovariance::default(); form.period];
    let mut step = 0;
    move |prediction| {
        let season = &mut seasons[step % form.period];
        step += 1;
        // A multiplicative season is followed by its relative error, which weighs as much as the base.
        let mean = if multiplies { prediction.base } else { prediction.value };
        let weight = if multiplies { prediction.base } else { 1.0 };
        let factor = if multiplies { prediction.season.abs() } else { 1.0 };

        let base_with_slope = trend.cross + phi * trend.slope;
        let of_base = trend.level + phi * (trend.cross + base_with_slope);
        let base_with_season = season.with_level + phi * season.with_slope;
        let of_state = of_base + weight * (2.0 * base_with_season + weight * season.variance);
        let of_error = match form.errors {
            Errors::Additive => variance,
            Errors::Multiplicative => variance * (mean * mean + of_state),
        };

        trend = TrendCovariance {
            level: of_base + of_error * alpha * alpha,
            cross: phi * base_with_slope + of_error * alpha * beta,
            slope: phi * phi * trend.slope + of_error * beta * beta,
        };
        let season_gain = if weight == 0.0 { 0.0 } else { gamma / weight };
        let with_slope = phi * season.with_slope + of_error * season_gain * beta;
        *season = SeasonCovariance {
            variance: season.variance + of_error * season_gain * season_gain,
            with_level: base_with_season + of_error * season_gain * alpha + carried * with_slope,
            with_slope: kept * with_slope,
        };
        factor * (of_state + of_error).sqrt()
    }
}
