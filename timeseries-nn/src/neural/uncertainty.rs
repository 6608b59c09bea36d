//! From a network's outputs to distributions.

use std::collections::BTreeMap;
use std::iter::zip;

use ndarray::{Array2, Array3, s};
use timeseries_core::model::ErrorProfile;
use timeseries_core::{Result, stats};

use super::samples::{Member, Samples};
use super::trained::Trained;
use crate::Examples;

/// The intervals come from about this many held-out forecasts at most.
const MAX_CUTOFFS: usize = 256;

/// Each target's errors in units of its spread floor, which lets them carry over to a series of
/// another size.
pub(super) struct HeldOutErrors {
    pub main: ErrorProfile,
    /// By channel. One without values in the held-out part is left out.
    pub others: BTreeMap<String, ErrorProfile>,
}

pub(super) fn held_out_errors(trained: &Trained, member: &Member) -> Result<HeldOutErrors> {
    let framing = &trained.framing;
    let held_out = Samples::held_out(std::slice::from_ref(member), framing, MAX_CUTOFFS)?;
    let count = held_out.count();
    let shape = held_out.input();
    let mut inputs = Array3::zeros((count, shape.steps, shape.features));
    let mut actual = Array2::zeros((count, held_out.outputs()));
    let mut scales = vec![vec![f64::NAN; framing.targets]; count];
    for (cutoff, (input, actual)) in zip(inputs.outer_iter_mut(), actual.rows_mut()).enumerate() {
        held_out.cut(
            cutoff,
            input.into_slice().unwrap_or_default(),
            actual.into_slice().unwrap_or_default(),
            &mut scales[cutoff],
        );
    }

    let outputs = trained.checkpoint.network().predict(inputs.view())?;
    let profile = |target: usize| {
        let errors = Array2::from_shape_fn((count, framing.horizon), |(cutoff, step)| {
            let place = step * framing.targets + target;
            let outputs = outputs.row(cutoff);
            let median =
                trained.median(&trained.outputs_at(outputs.as_slice().unwrap_or_default(), place));
            scales[cutoff][target] * (f64::from(actual[(cutoff, place)]) - median)
        });
        let is_measured = |&step: &usize| errors.column(step).iter().any(|error| !error.is_nan());
        let measured = (0..framing.horizon).rfind(is_measured).map_or(0, |last| last + 1);
        ErrorProfile::new(errors.slice(s![.., ..measured]))
    };
    let others = zip(framing.other_targets(), 1..).filter_map(|(name, target)| {
        Some((name.clone(), profile(target).ok().filter(ErrorProfile::is_consistent)?))
    });
    Ok(HeldOutErrors { main: profile(0)?, others: others.collect() })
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
