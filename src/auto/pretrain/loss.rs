//! The loss, as its gradient with respect to a head's quantiles.
//!
//! Each quantile has the pinball loss, divided by the forecast's own width. So every series counts alike
//! whatever its size, and the quantiles stay calibrated. The median of single steps is also judged by the
//! logarithm of its mean error over the horizon, as a geometric mean over series would judge it.

use std::fmt;

use timeseries_core::vector::lanes::dot;

use super::examples::{Asked, SPREAD_STEPS};
use crate::auto::mixture::{LEVELS, MEDIAN, Mixture, Quantiles, SCORES};

/// Errors under this share of the unit do not matter.
const FLOOR: f32 = 0.01;
/// How much the median's own loss counts, beside that of all the quantiles.
const MEDIAN_WEIGHT: f32 = 3.0;
/// A window's 80% band counts by this power of its expected loss over its real one. So one incident does
/// not widen the band for many calm series. The tails are not tilted.
const TILT: f32 = 0.35;
/// The tilt narrows the band, so its levels are aimed this much further from the median.
const STRETCH: f32 = 1.04;
/// The mean pinball loss of a normal distribution, over half its 80% band.
const PINBALL_PER_WIDTH: f32 = 0.195;
const DEPENDENCE_WEIGHT: f32 = 0.03;
/// The places of the 80% band's ends among the levels.
const BAND: [usize; 2] = [MEDIAN - 3, MEDIAN + 3];

/// One head's answers about one series, beside the truth.
pub struct Judged<'a> {
    mixtures: &'a [Mixture],
    asked: &'a [Asked],
    is_about_values: bool,
    pinball: f32,
    tilt: f32,
}

impl<'a> Judged<'a> {
    pub fn new(mixtures: &'a [Mixture], asked: &'a [Asked], is_about_values: bool) -> Self {
        let mut judged = Self { mixtures, asked, is_about_values, pinball: 0.0, tilt: 1.0 };
        judged.pinball = judged.mean(0..asked.len(), pinball);
        if is_about_values {
            let expected = judged
                .mean(0..asked.len(), |quantiles, _| PINBALL_PER_WIDTH * half_width(quantiles));
            judged.tilt = ((expected + 0.3 * FLOOR) / (judged.pinball + 0.3 * FLOOR)).powf(TILT);
        }
        judged
    }

    fn mean(
        &self,
        places: std::ops::Range<usize>,
        term: impl Fn(&Quantiles<f32>, f32) -> f32,
    ) -> f32 {
        let count = places.len() as f32;
        places
            .map(|place| term(&self.mixtures[place].quantiles, self.asked[place].truth))
            .sum::<f32>()
            / count
    }

    /// The gradient of one answer's quantiles, and of its median, which moves them all.
    pub fn gradient(&self, place: usize) -> (Quantiles<f32>, f32) {
        let (mixture, asked) = (&self.mixtures[place], &self.asked[place]);
        let (quantiles, share) = (&mixture.quantiles, (self.asked.len() as f32).recip());
        let width = half_width(quantiles) + FLOOR;
        let is_in_band = |level: usize| (BAND[0]..=BAND[1]).contains(&level);
        let slope = |level: usize| {
            let stretch = if self.is_about_values && is_in_band(level) { STRETCH } else { 1.0 };
            f32::from(asked.truth < quantiles[level])
                - (0.5 + stretch * (LEVELS[level] as f32 - 0.5))
        };
        let by_level: Quantiles<f32> = std::array::from_fn(|level| {
            // Rare levels get as noisy a gradient as common ones.
            let rarity = (LEVELS[level] * (1.0 - LEVELS[level])).sqrt() as f32;
            let weight = if is_in_band(level) { 0.5 * self.tilt } else { 0.25 };
            let distance = (width.powi(2) + (quantiles[level] - quantiles[MEDIAN]).powi(2)).sqrt();
            share * weight * slope(level) / rarity / distance
        });
        let mut by_median = by_level.iter().sum::<f32>();
        if self.is_about_values {
            let alike =
                if place < SPREAD_STEPS { 0..SPREAD_STEPS } else { SPREAD_STEPS..self.asked.len() };
            let error = self.mean(alike, |quantiles, truth| (quantiles[MEDIAN] - truth).abs());
            by_median += share * MEDIAN_WEIGHT * slope(MEDIAN) / (error + FLOOR + 0.1 * width);
        }
        // While far-flung candidates still have weight, a step in their logits moves the median far.
        let squares = asked.inputs.answers.map(|answer| (answer - mixture.mean).powi(2));
        (by_level, by_median / (1.0 + 0.1 * dot(&mixture.weights, &squares) / width.powi(2)).sqrt())
    }

    /// The gradient of `output`, the logarithm of 1 − the correlation of two answers' errors. The loss is the
    /// gamma deviance of half their normal scores' squared difference, which has that mean.
    pub fn dependence_gradient(&self, places: [usize; 2], output: f32) -> f32 {
        let [first, second] = places
            .map(|place| normal_score(&self.mixtures[place].quantiles, self.asked[place].truth));
        let unlikeness = 0.5 * (first - second).powi(2) + 1e-4;
        DEPENDENCE_WEIGHT * (1.0 - unlikeness * (-output).exp()).max(-20.0)
    }

    pub fn add_to(&self, losses: &mut Losses) {
        let log_pinball = f64::from(self.pinball + FLOOR).ln();
        if self.is_about_values {
            let is_inside = |quantiles: &Quantiles<f32>, truth| {
                f32::from((quantiles[BAND[0]]..=quantiles[BAND[1]]).contains(&truth))
            };
            losses.examples += 1.0;
            losses.values += log_pinball;
            losses.covered += f64::from(self.mean(0..self.asked.len(), is_inside));
        } else {
            losses.extremes += log_pinball;
        }
    }
}

/// Sums over examples, to report.
#[derive(Clone, Copy, Debug, Default)]
pub struct Losses {
    examples: f64,
    values: f64,
    extremes: f64,
    covered: f64,
}

impl std::ops::AddAssign for Losses {
    fn add_assign(&mut self, other: Self) {
        self.examples += other.examples;
        self.values += other.values;
        self.extremes += other.extremes;
        self.covered += other.covered;
    }
}

impl fmt::Display for Losses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [values, extremes, covered] =
            [self.values, self.extremes, 100.0 * self.covered].map(|sum| sum / self.examples);
        write!(
            f,
            "log pinball {values:.4}, of extremes {extremes:.4}; {covered:.1}% inside the 80% band"
        )
    }
}

fn half_width(quantiles: &Quantiles<f32>) -> f32 {
    0.5 * (quantiles[BAND[1]] - quantiles[BAND[0]])
}

/// The mean loss at the levels 0.1, 0.5 and 0.9.
fn pinball(quantiles: &Quantiles<f32>, truth: f32) -> f32 {
    let loss = |level: usize| {
        (f32::from(truth < quantiles[level]) - LEVELS[level] as f32) * (quantiles[level] - truth)
    };
    [BAND[0], MEDIAN, BAND[1]].map(loss).iter().sum::<f32>() / 3.0
}

fn normal_score(quantiles: &Quantiles<f32>, value: f32) -> f32 {
    let passed = |gap: usize| {
        let along = (value - quantiles[gap]) / (quantiles[gap + 1] - quantiles[gap] + 1e-9);
        along.clamp(0.0, 1.0) * (SCORES[gap + 1] - SCORES[gap])
    };
    SCORES[0] + (0..LEVELS.len() - 1).map(passed).sum::<f32>()
}
