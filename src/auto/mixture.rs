//! From a head's outputs to quantiles. The median is a weighted mean of the answers, and each gap
//! between quantiles a weighted geometric mean of the scales. So the network never states a size itself,
//! and its weights explain the forecast.

use timeseries_core::vector::fast;
use timeseries_core::vector::lanes::{dot, softmax};

use super::features::SeriesInputs;
use super::question::{ANSWERS, BLENDS, QuestionInputs, SCALES};
use crate::stat::candidates::GROUPS;

pub const LEVELS: [f64; 13] =
    [0.001, 0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.99, 0.999];
pub const MEDIAN: usize = LEVELS.len() / 2;
pub type Quantiles<T> = [T; LEVELS.len()];

const SHIFT_BLEND: usize = 4;
/// The blend that each gap is made of, by the level at its outer end.
const BLEND_OF: Quantiles<usize> = [0, 0, 0, 1, 1, 1, SHIFT_BLEND, 2, 2, 2, 3, 3, 3];

/// The outputs, in order: a logit for each answer; how much each group of errors counts; how much it
/// counts against a candidate to lie far out; the logits of each blend; a factor for each level; and how
/// unlike this step's error is to those at each of the [`LAGS`].
const BY_ERRORS: usize = ANSWERS;
const BY_DISTANCE: usize = BY_ERRORS + GROUPS;
const BLEND_LOGITS: usize = BY_DISTANCE + 1;
const FACTORS: usize = BLEND_LOGITS + BLENDS * SCALES;
pub const UNLIKENESS: usize = FACTORS + LEVELS.len();
pub const OUTPUTS: usize = UNLIKENESS + LAGS.len() + 1;

/// Errors are compared so many steps apart, and lastly with that at half the lead.
pub const LAGS: [usize; 2] = [1, 8];

/// What the untrained network starts from.
const ERROR_PRIOR: f32 = 0.4;
const GAP_PRIOR: f32 = -0.7;
const SHIFT_GAIN: f32 = 0.2;

/// The normal scores of the levels.
pub const SCORES: Quantiles<f32> = [
    -3.090_232, -2.326_348, -1.644_854, -1.281_552, -0.841_621, -0.385_320, 0.0, 0.385_320,
    0.841_621, 1.281_552, 1.644_854, 2.326_348, 3.090_232,
];

/// One answer, measured from its question's centre in the series' unit.
#[cfg_attr(not(any(test, feature = "pretrain")), expect(dead_code, reason = "training reads them"))]
pub struct Mixture {
    pub weights: [f32; ANSWERS],
    pub quantiles: Quantiles<f32>,
    /// The weighted mean of the candidates.
    pub mean: f32,
    blends: [[f32; SCALES]; BLENDS],
    log_sizes: [f32; BLENDS],
    /// The distance of each level from the next one inward; for the median, from the mean.
    gaps: Quantiles<f32>,
}

impl Mixture {
    #[inline(always)]
    pub fn new(outputs: &[f32], series: &SeriesInputs, question: &QuestionInputs) -> Self {
        let mut weights = [0.0; ANSWERS];
        let repulsion = fast::exp(outputs[BY_DISTANCE] - 1.0);
        for ((logit, output), distance) in weights.iter_mut().zip(outputs).zip(&question.inputs) {
            *logit = output - repulsion * distance.abs();
        }
        for (errors, output) in series.errors.iter().zip(&outputs[BY_ERRORS..]) {
            weights
                .iter_mut()
                .zip(errors)
                .for_each(|(logit, error)| *logit -= (output + ERROR_PRIOR) * error);
        }
        softmax(&mut weights);
        let mean = dot(&weights, &question.answers);

        let mut blends = [[0.0; SCALES]; BLENDS];
        let mut log_sizes = [0.0; BLENDS];
        for (place, (blend, log_size)) in blends.iter_mut().zip(&mut log_sizes).enumerate() {
            blend.copy_from_slice(&outputs[BLEND_LOGITS + place * SCALES..][..SCALES]);
            softmax(blend);
            *log_size = dot(blend, &question.log_scales[place]);
        }
        let mut gaps = [0.0; LEVELS.len()];
        for (level, gap) in gaps.iter_mut().enumerate() {
            *gap = fast::exp(
                (log_sizes[BLEND_OF[level]] + outputs[FACTORS + level] + GAP_PRIOR).min(16.0),
            );
        }
        gaps[MEDIAN] = SHIFT_GAIN * outputs[FACTORS + MEDIAN] * fast::exp(log_sizes[SHIFT_BLEND]);
        let mut quantiles = [mean + gaps[MEDIAN]; LEVELS.len()];
        for away in 1..=MEDIAN {
            quantiles[MEDIAN + away] = quantiles[MEDIAN + away - 1] + gaps[MEDIAN + away];
            quantiles[MEDIAN - away] = quantiles[MEDIAN - away + 1] - gaps[MEDIAN - away];
        }
        Self { weights, quantiles, mean, blends, log_sizes, gaps }
    }

    /// Writes the gradient of the outputs, given that of the quantiles. That of the median, which moves
    /// them all, comes apart.
    #[cfg(any(test, feature = "pretrain"))]
    #[inline(always)]
    pub fn backward(
        &self,
        gradient: &Quantiles<f32>,
        median_gradient: f32,
        outputs: &[f32],
        series: &SeriesInputs,
        question: &QuestionInputs,
        into: &mut [f32],
    ) {
        let mut by_size = [0.0; BLENDS];
        let (mut above, mut below) = (0.0, 0.0);
        for away in (1..=MEDIAN).rev() {
            above += gradient[MEDIAN + away];
            below -= gradient[MEDIAN - away];
            for (level, sum) in [(MEDIAN + away, above), (MEDIAN - away, below)] {
                into[FACTORS + level] = sum * self.gaps[level];
                by_size[BLEND_OF[level]] += sum * self.gaps[level];
            }
        }
        into[FACTORS + MEDIAN] =
            median_gradient * SHIFT_GAIN * fast::exp(self.log_sizes[SHIFT_BLEND]);
        by_size[SHIFT_BLEND] = median_gradient * self.gaps[MEDIAN];
        for (place, blend) in self.blends.iter().enumerate() {
            for ((logit, share), scale) in into[BLEND_LOGITS + place * SCALES..]
                .iter_mut()
                .zip(blend)
                .zip(&question.log_scales[place])
            {
                *logit = by_size[place] * share * (scale - self.log_sizes[place]);
            }
        }
        let mut logits = [0.0; ANSWERS];
        for ((logit, weight), answer) in logits.iter_mut().zip(&self.weights).zip(&question.answers)
        {
            *logit = median_gradient * weight * (answer - self.mean);
        }
        into[..ANSWERS].copy_from_slice(&logits);
        for (output, errors) in into[BY_ERRORS..].iter_mut().zip(&series.errors) {
            *output = -dot(logits.first_chunk().unwrap_or(errors), errors);
        }
        let sizes = std::array::from_fn(|answer| question.inputs[answer].abs());
        into[BY_DISTANCE] = -fast::exp(outputs[BY_DISTANCE] - 1.0) * dot(&logits, &sizes);
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;
    use crate::auto::features::Features;
    use crate::auto::question::Question;
    use crate::{Series, stats};

    #[test]
    fn the_scores_are_those_of_the_levels() {
        for (level, score) in LEVELS.into_iter().zip(SCORES) {
            assert_abs_diff_eq!(stats::normal_quantile(level), f64::from(score), epsilon = 1e-5);
        }
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let series: Series =
            (0..200).map(|at| f64::from(at % 24 + at * at % 7) + 0.1 * f64::from(at)).collect();
        let features = Features::of(&series);
        let question = features.ask(Question::Value(5));
        let outputs: [f32; OUTPUTS] = std::array::from_fn(|place| 0.3 * (place as f32).sin());
        let by_level: Quantiles<f32> = std::array::from_fn(|level| (level as f32).cos());
        let mixture = |outputs: &[f32]| Mixture::new(outputs, &features.inputs, &question);
        let loss = |outputs: &[f32]| {
            mixture(outputs)
                .quantiles
                .iter()
                .zip(by_level)
                .map(|(quantile, weight)| quantile * weight)
                .sum::<f32>()
        };

        let mut gradient = [0.0; OUTPUTS];
        mixture(&outputs).backward(
            &by_level,
            by_level.iter().sum(),
            &outputs,
            &features.inputs,
            &question,
            &mut gradient,
        );
        for (place, slope) in gradient.into_iter().enumerate() {
            let [above, below] = [0.02, -0.02].map(|step| {
                loss(&std::array::from_fn::<_, OUTPUTS, _>(|other| {
                    outputs[other] + if other == place { step } else { 0.0 }
                }))
            });
            assert_abs_diff_eq!(slope, (above - below) / 0.04, epsilon = 5e-4 + 0.01 * slope.abs());
        }
    }
}
