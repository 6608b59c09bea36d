//! How the steps of a path depend on each other.

use ndarray::ArrayView2;

use crate::rng::Noise;
use crate::stats::{self, average, normal_quantile};

/// Ranks are taken among about so many errors.
const MOST_RANKED: usize = 2000;

const SHORTEST_STRETCH: usize = 16;
/// Past forecasts are reused as patterns if there are so many whole ones, of so many steps in all.
const FEWEST_PATTERNS: usize = 20;
const MOST_PATTERN_STEPS: usize = 16_000;
/// A pattern's normal scores are kept as bytes, with this many to the unit.
const RESOLUTION: f64 = 32.0;

/// Each path ranks among the others as the errors of one past forecast did, step after step: the
/// Schaake shuffle. So an incident that lasted stays one incident, and lone spikes stay many.
///
/// A Gaussian copula sets apart the paths that share a pattern, and serves alone where there are
/// none. Its scores are the sum of an offset that lasts, a first-order autoregression, and noise.
#[derive(Clone, Debug)]
pub(super) struct Copula {
    /// The noise's share of the variance, over stretches of steps that double in length. Far ahead
    /// it is small beside the error of the level.
    pub(super) noise: Vec<f64>,
    /// The offset's share of the rest.
    pub(super) lasting: f64,
    /// The autoregression's correlation from one step to the next.
    pub(super) persistence: f64,
    /// Rows of `horizon` scores.
    pub(super) patterns: Vec<u8>,
    pub(super) horizon: usize,
}

impl Copula {
    /// From errors of about one size, as origins × steps.
    pub fn fit(errors: ArrayView2<'_, f64>) -> Self {
        let sorted = stats::sorted(&Vec::from_iter(
            errors.iter().copied().step_by(errors.len().div_ceil(MOST_RANKED) | 1),
        ));
        let table =
            Vec::from_iter((0..=2 * sorted.len()).map(|twice| {
                normal_quantile((twice as f64 + 1.0) / (2 * sorted.len() + 2) as f64)
            }));
        let score = |&error: &f64| {
            let twice = sorted.partition_point(|&other| other < error)
                + sorted.partition_point(|&other| other <= error);
            if error.is_nan() { error } else { table[twice] }
        };
        let (scores, horizon) = (Vec::from_iter(errors.iter().map(score)), errors.ncols());
        // Between each of `steps` and the one `lag` after it.
        let correlation = |steps: std::ops::Range<usize>, lag: usize| {
            let pairs = || {
                scores.chunks(horizon).flat_map(|path| {
                    path.iter().zip(&path[lag.min(horizon)..]).take(steps.end).skip(steps.start)
                })
            };
            let ratio = average(pairs().map(|(a, b)| a * b))
                / average(pairs().map(|(a, b)| (a * a + b * b) / 2.0));
            if ratio > 0.0 { ratio.min(0.9999) } else { 0.0 }
        };
        let (middle, lasting) =
            ((horizon / 8).max(2), correlation(0..horizon, horizon.div_ceil(2)));
        let [next, later] =
            [1, middle].map(|lag| (correlation(0..horizon, lag) - lasting).max(0.0));
        // Through both correlations, unless that would need more than all of the variance.
        let persistence =
            if next > 0.0 { (later / next).min(1.0).powf(1.0 / (middle - 1) as f64) } else { 0.0 };
        let persistence = persistence.max(next / (1.0 - lasting)).min(0.9999);
        let passing = if next > 0.0 { next / persistence } else { 0.0 };
        let (lasting, carried) = if lasting + passing > 0.0 {
            (lasting / (lasting + passing), (lasting + next) / (lasting + passing))
        } else {
            (0.0, 1.0)
        };
        let stretch = |place: u32| {
            if place == 0 {
                0..SHORTEST_STRETCH
            } else {
                SHORTEST_STRETCH << (place - 1)..SHORTEST_STRETCH << place
            }
        };
        let noise = (0..=stretch_of(horizon * 2 / 3))
            .map(|place| (1.0 - correlation(stretch(place as u32), 1) / carried).max(0.0))
            .collect();

        let whole = scores.chunks(horizon).filter(|path| path.iter().all(|score| !score.is_nan()));
        let mut patterns =
            Vec::from_iter(whole.flatten().map(|score| (128.0 + RESOLUTION * score).round() as u8));
        if !(FEWEST_PATTERNS * horizon..=MOST_PATTERN_STEPS).contains(&patterns.len()) {
            patterns.clear();
        }
        Self { noise, lasting, persistence, patterns, horizon }
    }

    /// A function that writes the next step's standard normal score of each path.
    /// `growth` says by what factor a step's errors are larger than the last measured ones. None of
    /// that is noise.
    pub fn scores(&self, growth: impl Fn(usize) -> f64) -> impl FnMut(&mut Noise, &mut [f64]) {
        let (count, mut gaussian, mut step) =
            (self.patterns.len() / self.horizon, self.gaussian(growth), 0);
        let (mut keys, mut sorted) = (Vec::<(f64, usize)>::new(), Vec::new());
        move |noise, scores| {
            gaussian(noise, scores);
            if count == 0 || scores.len() < FEWEST_PATTERNS {
                return;
            }
            // Past its end, a pattern is walked back and forth.
            let at = step % (2 * self.horizon);
            let (at, blur) = (at.min(2 * self.horizon - 1 - at), 0.5 / (count as f64).sqrt());
            // Paths that share a pattern enter it at different steps. So every step meets the errors of
            // all steps, as its distribution does, and one spike does not become one at each step.
            let pattern = |path: usize| {
                let place = path * count * self.horizon / scores.len();
                let (row, entry) = (place / self.horizon, place % self.horizon);
                f64::from(self.patterns[row * self.horizon + (entry + at) % self.horizon])
                    / RESOLUTION
            };
            keys.clear();
            keys.extend(
                scores.iter().enumerate().map(|(path, score)| (pattern(path) + blur * score, path)),
            );
            keys.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            if sorted.len() != keys.len() {
                sorted = (0..keys.len())
                    .map(|rank| normal_quantile((rank as f64 + 0.5) / keys.len() as f64))
                    .collect();
            }
            keys.iter().zip(&sorted).for_each(|(&(_, path), &score)| scores[path] = score);
            step += 1;
        }
    }

    fn gaussian(&self, growth: impl Fn(usize) -> f64) -> impl FnMut(&mut Noise, &mut [f64]) {
        let (mut paths, mut step) = (Vec::<(f64, f64)>::new(), 0);
        let renewal = (1.0 - self.persistence.powi(2)).sqrt();
        move |noise, scores| {
            let own = self.noise[stretch_of(step).min(self.noise.len() - 1)] / growth(step).powi(2);
            let [lasting, passing, own] =
                [(1.0 - own) * self.lasting, (1.0 - own) * (1.0 - self.lasting), own]
                    .map(f64::sqrt);
            step += 1;
            paths.resize_with(scores.len(), || (noise.normal(), noise.normal()));
            for (score, (offset, drift)) in scores.iter_mut().zip(&mut paths) {
                *drift = self.persistence * *drift + renewal * noise.normal();
                *score = lasting * *offset + passing * *drift + own * noise.normal();
            }
        }
    }

    /// The share of the variance of late steps that is more than noise.
    pub fn carried(&self) -> f64 {
        1.0 - self.noise[self.noise.len() - 1]
    }

    pub fn is_consistent(&self) -> bool {
        (1..=crate::limits::MAX_HORIZON).contains(&self.horizon)
            && !self.noise.is_empty()
            && [self.lasting, self.persistence]
                .iter()
                .chain(&self.noise)
                .all(|share| (0.0..=1.0).contains(share))
    }
}

fn stretch_of(step: usize) -> usize {
    (step / SHORTEST_STRETCH).checked_ilog2().map_or(0, |log| log as usize + 1)
}
