//! From a network's outputs to distributions.

use ndarray::{Array2, Array3, s};
use timeseries_core::model::ErrorProfile;
use timeseries_core::{Result, stats};

use super::model::Trained;
use super::samples::{Member, Samples};
use crate::Examples;

/// The intervals come from about this many held-out forecasts at most.
const MOST_ORIGINS: usize = 256;

/// The errors of the series' own values, in units of their spread floor, which lets them carry over
/// to a series of another size.
pub(super) fn held_out_errors(trained: &Trained, member: &Member) -> Result<ErrorProfile> {
    let framing = &trained.framing;
    let held_out = Samples::held_out(std::slice::from_ref(member), framing, MOST_ORIGINS)?;
    let (count, shape) = (held_out.count(), held_out.input());
    let (mut inputs, mut targets) = (
        Array3::zeros((count, shape.steps, shape.features)),
        Array2::zeros((count, held_out.outputs())),
    );
    let rows = inputs.outer_iter_mut().zip(targets.rows_mut()).enumerate();
    let units: Vec<f64> = rows
        .map(|(index, (input, target))| {
            held_out.cut(
                index,
                input.into_slice().unwrap_or_default(),
                target.into_slice().unwrap_or_default(),
            )
        })
        .collect();

    let outputs = trained.checkpoint.network().predict(inputs.view())?;
    let errors = Array2::from_shape_fn((count, framing.horizon), |(origin, step)| {
        let (place, outputs) = (step * framing.targets, outputs.row(origin));
        let median = quantile(
            &trained.levels,
            &trained.outputs_at(outputs.as_slice().unwrap_or_default(), place),
            0.0,
        );
        units[origin] * (f64::from(targets[(origin, place)]) - median)
    });
    let is_measured = |&step: &usize| errors.column(step).iter().any(|error| !error.is_nan());
    ErrorProfile::new(
        errors.slice(s![.., ..(0..framing.horizon).rfind(is_measured).map_or(0, |last| last + 1)]),
    )
}

/// The quantile at a normal `score`, given ascending `values` at `levels`. Between and beyond them
/// it is a straight line in the score, which is exact for a normal distribution. One value stands
/// for every score.
pub(super) fn quantile(levels: &[f64], values: &[f64], score: f64) -> f64 {
    let [_, inner @ .., _] = levels else { return values[0] };
    let below = inner.partition_point(|&level| level < stats::normal_cdf(score));
    let [low, high] = [below, below + 1].map(|place| stats::normal_quantile(levels[place]));
    values[below] + (values[below + 1] - values[below]) * (score - low) / (high - low)
}
