//! Intervals and paths from errors on held-out data.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::Noise;
use crate::stats::{self, average, normal_cdf, normal_quantile};
use crate::{Error, Result};

/// The shape is kept at normal scores from −3 to 3, a tenth apart.
const KNOTS: usize = 61;
const KNOT_SPACING: f64 = 0.1;
const LOWEST_SCORE: f64 = -3.0;

/// The distribution of a model's errors at each step ahead, for a model without a formula for it.
///
/// Held-out forecasts are few and overlap, too few for quantiles step by step. So each step gets
/// only a size, and all steps share one shape, which may be skewed and heavy-tailed. Its median is
/// put at 0. Paths join the steps with a Gaussian copula: one lasting offset per path, and a
/// first-order autoregression around it.
///
/// ```
/// use timeseries_core::{model::ErrorProfile, ndarray::array};
///
/// // Actual minus forecast: three origins, two steps ahead.
/// let profile = ErrorProfile::new(array![[1.0, 3.0], [-1.0, -2.0], [0.5, -1.0]].view())?;
/// let upper = &profile.quantiles(&[10.0, 10.0], 1.0, &[0.9])[0];
/// assert!(10.0 < upper[0] && upper[0] < upper[1]);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ErrorProfile {
    /// Mean absolute error of each step.
    sizes: Vec<f64>,
    /// Quantiles of error / size at the knots.
    shape: Vec<f64>,
    /// The share of the normal scores' variance that lasts through a whole path.
    lasting: f64,
    /// The correlation of the rest from one step to the next.
    persistence: f64,
}

impl ErrorProfile {
    /// From actual minus forecast, as origins × steps ahead, with NaN where it is unknown.
    pub fn new(errors: ArrayView2<'_, f64>) -> Result<Self> {
        let sizes = errors.columns().into_iter().map(|step| average(step.iter().map(|e| e.abs())));
        let sizes = rising(sizes);
        if sizes.is_empty() || sizes.iter().any(|size| !size.is_finite()) {
            return Err(Error::Numerical("there are no finite held-out errors".into()));
        }
        let relative: Vec<f64> = errors
            .indexed_iter()
            .map(|((_, step), error)| error / sizes[step].max(f64::MIN_POSITIVE))
            .collect();
        let sorted = stats::sorted(&relative);
        let median = stats::quantile_of_sorted(&sorted, 0.5);
        let knot = |knot: usize| normal_cdf(LOWEST_SCORE + knot as f64 * KNOT_SPACING);
        let shape = (0..KNOTS).map(|k| stats::quantile_of_sorted(&sorted, knot(k)) - median);

        let score = |&error: &f64| {
            let below = sorted.partition_point(|&other| other < error);
            let through = sorted.partition_point(|&other| other <= error);
            let level = (below + through) as f64 / (2 * sorted.len()) as f64;
            if error.is_nan() { error } else { normal_quantile(level) }
        };
        let scores: Vec<f64> = relative.iter().map(score).collect();
        let correlation = |lag: usize| {
            let pairs = scores.chunks(sizes.len()).flat_map(|path| path.iter().zip(&path[lag..]));
            let ratio = average(pairs.map(|(a, b)| a * b)) / average(scores.iter().map(|z| z * z));
            if ratio > 0.0 { ratio.min(0.999) } else { 0.0 }
        };
        let lasting = correlation(sizes.len().div_ceil(2));
        let persistence = ((correlation(1) - lasting) / (1.0 - lasting)).max(0.0);
        Ok(Self { shape: shape.collect(), sizes, lasting, persistence })
    }

    /// [`Model::quantiles`](super::Model::quantiles), with the errors multiplied by `scale`.
    pub fn quantiles(&self, point: &[f64], scale: f64, levels: &[f64]) -> Vec<Vec<f64>> {
        let at = |score: f64| {
            point.iter().enumerate().map(|(step, p)| p + scale * self.error(step, score)).collect()
        };
        levels.iter().map(|&level| at(normal_quantile(level))).collect()
    }

    /// [`Model::simulator`](super::Model::simulator), with the errors multiplied by `scale`.
    pub fn simulator(
        &self,
        point: &[f64],
        scale: f64,
    ) -> impl FnMut(usize, &mut Noise, &mut [f64]) {
        let mut draw_scores = self.scores();
        move |step, noise, values| {
            let centre = point.get(step).unwrap_or(&f64::NAN);
            draw_scores(noise, values);
            values.iter_mut().for_each(|score| *score = centre + scale * self.error(step, *score));
        }
    }

    /// The error of a step, from 0, that is as rare as a standard normal variable at `score`.
    pub fn error(&self, step: usize, score: f64) -> f64 {
        self.size(step) * self.shape_at(score)
    }

    /// A function that writes the next step's standard normal score of each path. Along a path,
    /// they depend on each other as the errors did.
    pub fn scores(&self) -> impl FnMut(&mut Noise, &mut [f64]) + use<'_> {
        let mut paths: Vec<(f64, f64)> = Vec::new();
        let (lasting, passing) = (self.lasting.sqrt(), (1.0 - self.lasting).sqrt());
        let renewal = (1.0 - self.persistence.powi(2)).sqrt();
        move |noise, scores| {
            paths.resize_with(scores.len(), || (noise.normal(), noise.normal()));
            for (score, (offset, drift)) in scores.iter_mut().zip(&mut paths) {
                *drift = self.persistence * *drift + renewal * noise.normal();
                *score = lasting * *offset + passing * *drift;
            }
        }
    }

    /// For [`Model::is_consistent`](super::Model::is_consistent).
    pub fn is_consistent(&self) -> bool {
        !self.sizes.is_empty() && self.shape.len() == KNOTS
    }

    /// Past the steps that were measured, errors grow as a random walk's do.
    fn size(&self, step: usize) -> f64 {
        let measured = self.sizes.len();
        self.sizes.get(step).copied().unwrap_or_else(|| {
            self.sizes[measured - 1] * ((step + 1) as f64 / measured as f64).sqrt()
        })
    }

    fn shape_at(&self, score: f64) -> f64 {
        let position = (score - LOWEST_SCORE) / KNOT_SPACING;
        let level = position / (KNOTS - 1) as f64;
        // Past the outer knots, the tails go on in proportion to the score.
        stats::quantile_of_sorted(&self.shape, level) * (score / LOWEST_SCORE).abs().max(1.0)
    }
}

/// The closest sequence that never falls, by pooling adjacent violators. A NaN joins a neighbour.
fn rising(values: impl Iterator<Item = f64>) -> Vec<f64> {
    #[derive(Clone, Copy)]
    struct Pool {
        sum: f64,
        known: f64,
        len: usize,
    }
    let mut pools: Vec<Pool> = Vec::new();
    for value in values {
        let (sum, known) = if value.is_nan() { (0.0, 0.0) } else { (value, 1.0) };
        let mut new = Pool { sum, known, len: 1 };
        while let Some(last) = pools.pop_if(|last| last.sum * new.known >= new.sum * last.known) {
            new = Pool {
                sum: last.sum + new.sum,
                known: last.known + new.known,
                len: last.len + new.len,
            };
        }
        pools.push(new);
    }
    pools.iter().flat_map(|pool| std::iter::repeat_n(pool.sum / pool.known, pool.len)).collect()
}
