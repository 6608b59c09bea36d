//! Intervals and paths from errors on held-out data.

use ndarray::ArrayView2;

use super::copula::Copula;
use super::error_sizes::{Miss, Sizes, quantiles};
use super::regime::Regime;
use super::wandering_job::WanderingJob;
use crate::backtest::Cutoffs;
use crate::limits::at_least;
use crate::rng::Noise;
use crate::stats::{self, normal_cdf, normal_quantile};
use crate::{Error, Result, Series};

/// The shape is kept at normal scores from −3 to 3, a tenth apart.
const KNOTS: usize = 61;
const KNOT_SPACING: f64 = 0.1;
const LOWEST_SCORE: f64 = -3.0;
/// Ordinary errors end about at the 90% point: this score, so many knots from the middle.
const ORDINARY: f64 = 1.3;
const TAIL: usize = 13;
/// A backtest understates what is to come: by this over the root of its independent forecasts, by
/// more if it has hardly this many errors, and by more per unit of score just past the ordinary.
const WIDENING: f64 = 0.17;
const SMALL_SAMPLE: f64 = 300.0;
const TAIL_WIDENING: f64 = 0.45;
/// A light tail grows as this power of the normal score.
const LIGHT_TAIL: f64 = 1.6;
/// The weight that an error keeps however old it is.
const LASTING_WEIGHT: f64 = 0.3;
/// A forecast that was off by so many times the usual, all along, met an incident.
const INCIDENT: f64 = 4.0;
/// A season within the main one gets sizes for each of its steps once it has come round so often.
const FEWEST_BEATS: usize = 48;
const FEWEST_ORIGINS: usize = 4;
/// Of a long horizon, every so many steps are measured, to keep about this many errors.
const MOST_ERRORS: usize = 12_000;

/// The distribution of a model's errors at each step ahead, for a model without a formula for it.
///
/// Held-out forecasts are few and overlap, too few for quantiles step by step. So each step gets
/// only a size below the forecast and one above, and all steps share one shape, which may be
/// heavy-tailed. Its median is put at 0. Along a path, steps depend on each other as the errors did.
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
#[derive(Clone, Debug)]
#[must_use]
pub struct ErrorProfile {
    pub(super) sizes: Sizes,
    /// Quantiles of error / size at the knots.
    pub(super) shape: Vec<f64>,
    /// The same of the errors as they were, old or new, over the size of their step alone.
    pub(super) rare: Vec<f64>,
    pub(super) copula: Copula,
    pub(super) regime: Option<Regime>,
    pub(super) job: Option<WanderingJob>,
}

impl ErrorProfile {
    /// From actual minus forecast, as origins × steps ahead, with NaN where it is unknown.
    pub fn new(errors: ArrayView2<'_, f64>) -> Result<Self> {
        Self::weighted(errors, [1, 1], (1.0, 0.0), |_, step, error| Miss {
            error,
            weight: 1.0,
            raw: (error, 1.0),
            step,
            forecast: 0.0,
            phase: 0,
        })
    }

    /// From forecasts, as origins × steps ahead, that were made from the `origins` of `series`.
    /// Recent errors count more. Sizes also follow the forecast's level, the time of day, and how
    /// restless the series has just been. All is widened by as much as so short a record can mislead.
    /// It stands after the series' last value, and needs four forecasts.
    pub fn from_backtest(
        forecasts: ArrayView2<'_, f64>,
        origins: &Cutoffs,
        series: &Series,
    ) -> Result<Self> {
        let values = &series.values()[..series.present_range().end];
        let (end, horizon) = (values.len(), origins.horizon as f64);
        let span = end.saturating_sub(origins.steps.first().copied().unwrap_or(0));
        let period = series.main_season().filter(|&own| span >= 3 * own).unwrap_or(1);
        let is_beat = |own: &usize| {
            *own < period && period.is_multiple_of(*own) && span >= FEWEST_BEATS * own
        };
        let beat = series.seasons().into_iter().filter(is_beat).max().unwrap_or(1);
        let half_life = (3.0 * (origins.memory() * horizon).sqrt()).max(40.0);
        let range_of = (4 * origins.cycle).max(2 * origins.horizon);
        let (regime, factors) = Regime::follow(values, &origins.steps, half_life / 8.0, range_of);

        let forecast =
            |row: usize, step: usize| forecasts.get((row, step)).copied().unwrap_or(f64::NAN);
        let error = |(row, step): (usize, usize)| {
            values
                .get(origins.steps[row] + step)
                .map_or(f64::NAN, |own| (own - forecast(row, step)) / factors[row])
        };
        let errors = ndarray::Array2::from_shape_fn((origins.steps.len(), origins.horizon), error);
        // One shift of level spoils whole forecasts, and says little of what the next ones will be like.
        let typical = Vec::from_iter(
            errors
                .rows()
                .into_iter()
                .map(|row| stats::median(&Vec::from_iter(row.iter().map(|own| own.abs())))),
        );
        at_least(stats::present(&typical).count(), FEWEST_ORIGINS)?;
        let [usual] = stats::quantiles(&typical, [0.75]);
        let say = Vec::from_iter(
            typical.iter().map(|own| shrinking((INCIDENT * usual / own).powi(2), 0.01)),
        );
        let independent = (span as f64).min(3.0 * half_life) / horizon;
        let widening = 1.0
            + WIDENING / independent.max(0.5).sqrt()
            + 0.4 / independent.max(1.0).powi(2)
            + (SMALL_SAMPLE / (span as f64 * horizon.min(8.0))).powf(1.5).min(0.5);
        let profile = Self::weighted(
            errors.view(),
            [period, beat],
            (widening, TAIL_WIDENING),
            |row, step, error| {
                let age = end.saturating_sub(origins.steps[row] + step);
                Miss {
                    error,
                    raw: (error * factors[row], say[row]),
                    weight: say[row] * ((-(age as f64) / half_life).exp2() + LASTING_WEIGHT),
                    step,
                    forecast: forecast(row, step),
                    phase: (period - age % period) % period,
                }
            },
        );
        let job = series.main_season().and_then(|own| WanderingJob::find(values, own));
        Ok(Self { regime: Some(regime), job, ..profile? })
    }

    /// `describe` makes a miss of an origin's error at a step. The widening is of all, and of the tail.
    fn weighted(
        errors: ArrayView2<'_, f64>,
        periods: [usize; 2],
        widening: (f64, f64),
        describe: impl Fn(usize, usize, f64) -> Miss,
    ) -> Result<Self> {
        let stride = errors.len().div_ceil(MOST_ERRORS).max(1);
        let is_kept =
            |row: usize, step: usize| (row + step).is_multiple_of(stride.min(step / 8 + 1));
        let known = errors
            .indexed_iter()
            .filter(|&((row, step), error)| error.is_finite() && is_kept(row, step));
        let miss = |((row, step), &error): ((usize, usize), &f64)| {
            let miss = describe(row, step, error);
            let count = stride.min(step / 8 + 1) as f64;
            Miss { weight: miss.weight * count, raw: (miss.raw.0, miss.raw.1 * count), ..miss }
        };
        let mut misses = Vec::from_iter(known.map(miss));
        if misses.is_empty() {
            return Err(Error::Numerical("there are no finite held-out errors".into()));
        }
        let sizes = Sizes::measure(&mut misses, periods);
        let score = |knot: usize| LOWEST_SCORE + knot as f64 * KNOT_SPACING;
        let mut shape = quantiles(
            misses.iter().map(|miss| (miss.error, miss.weight)),
            (0..KNOTS).map(|knot| normal_cdf(score(knot))),
        );

        let mut raw =
            Vec::from_iter(misses.iter().map(|&Miss { raw: (error, count), step, .. }| {
                (error / sizes.at(step)[usize::from(error > 0.0)], count)
            }));
        raw.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let rare = quantiles(raw.into_iter(), (0..KNOTS).map(|knot| normal_cdf(score(knot))));

        // An incident that hardly counts in the sizes must not take the top rank of every step.
        let relative = ndarray::Array2::from_shape_fn(errors.dim(), |(row, step)| {
            let Miss { error, weight, forecast, phase, .. } =
                describe(row, step, errors[(row, step)]);
            let size = sizes.past(step, forecast, phase)[usize::from(error > 0.0)];
            if weight < LASTING_WEIGHT { f64::NAN } else { error / size }
        });
        let copula = Copula::fit(relative.view());
        // Errors that come and go were seen many times over, and need little widening.
        let doubt = (0.2 + 1.3 * copula.carried()).min(1.0);
        let widening = (1.0 + doubt * (widening.0 - 1.0), doubt * widening.1);

        // The middle moves to 0, and the tails stay where the errors were. No side closes up.
        let (middle, median) = (KNOTS / 2, shape[KNOTS / 2]);
        let spread = (shape[middle + TAIL] - shape[middle - TAIL]) / (2.0 * ORDINARY);
        for (knot, value) in shape.iter_mut().enumerate() {
            let (score, sign) = (score(knot), if knot < middle { -1.0 } else { 1.0 });
            let centred = *value - median * (1.0 - score.abs() / ORDINARY).max(0.0);
            *value = if knot == middle {
                0.0
            } else {
                sign * (widening.0 + widening.1 * (score.abs() - ORDINARY).clamp(0.0, 0.5))
                    * (sign * centred).max(0.1 * spread * score.abs())
            };
        }
        (middle + 1..KNOTS)
            .for_each(|knot| shape[knot] = shape[knot].max(shape[knot - 1] + 1e-3 * spread));
        (0..middle)
            .rev()
            .for_each(|knot| shape[knot] = shape[knot].min(shape[knot + 1] - 1e-3 * spread));

        Ok(Self { copula, sizes, shape, rare, regime: None, job: None })
    }

    /// [`Model::quantiles`](super::Model::quantiles), with the errors multiplied by `scale`.
    pub fn quantiles(&self, point: &[f64], scale: f64, levels: &[f64]) -> Vec<Vec<f64>> {
        let at = |score: f64| {
            point
                .iter()
                .enumerate()
                .map(|(step, &own)| self.around(step, own, scale)(score))
                .collect()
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
            let value = self.around(step, point.get(step).copied().unwrap_or(f64::NAN), scale);
            draw_scores(noise, values);
            values.iter_mut().for_each(|score| *score = value(*score));
        }
    }

    /// For a step, from 0, and its point forecast: a function from a standard normal score to the
    /// value that is as rare, with the errors multiplied by `scale`.
    pub fn around(&self, step: usize, point: f64, scale: f64) -> impl Fn(f64) -> f64 {
        let mut sizes = self
            .sizes
            .of(step, point)
            .map(|size| size * scale * self.regime.as_ref().map_or(1.0, Regime::factor));
        if let Some(Regime { range, .. }) = &self.regime {
            // A series seldom leaves the range that it has kept to, unless it is forecast to.
            let tails = [-self.shape[KNOTS / 2 - TAIL], self.shape[KNOTS / 2 + TAIL]];
            let rooms = [point - range[0], range[1] - point];
            for side in [0, 1].into_iter().filter(|&side| rooms[side] >= 0.0) {
                sizes[side] *= shrinking(rooms[side] / (sizes[side] * tails[side]), 0.5);
            }
        }
        let plain = self.sizes.at(step).map(|size| size * scale);
        move |score| {
            let (side, level) = (
                usize::from(score > 0.0),
                (score - LOWEST_SCORE) / KNOT_SPACING / (KNOTS - 1) as f64,
            );
            // Past the outer knots, the tails go on in proportion to the score.
            let at = |shape: &[f64]| {
                stats::quantile_of_sorted(shape, level).abs()
                    * (score / LOWEST_SCORE).abs().max(1.0)
            };
            let mut error = sizes[side] * at(&self.shape);
            // A spike is no larger for coming in a restless hour. So past the ordinary errors, the
            // tail is either a light one or what was really seen.
            if score.abs() > ORDINARY {
                let ordinary = sizes[side] * self.shape[KNOTS / 2 + 2 * TAIL * side - TAIL].abs();
                error = error.min(
                    (ordinary * (score.abs() / ORDINARY).powf(LIGHT_TAIL))
                        .max(plain[side] * at(&self.rare)),
                );
            }
            let job = self.job.as_ref().and_then(|own| own.height(step, score));
            point + job.map_or(error, |height| error.max(height)).copysign(score)
        }
    }

    /// A function that writes the next step's standard normal score of each path. Along a path,
    /// they depend on each other as the errors did.
    pub fn scores(&self) -> impl FnMut(&mut Noise, &mut [f64]) + use<'_> {
        self.copula.scores(|step| self.sizes.growth_at(step))
    }

    /// Moves on over the values that directly follow.
    pub fn advance(&mut self, values: &[f64]) {
        self.sizes.advance(values.len());
        self.regime.iter_mut().for_each(|regime| regime.see(values));
        self.job.iter_mut().for_each(|job| job.advance(values.len()));
    }

    /// For another series, which ends so many steps later in the season.
    pub fn moved(mut self, steps: usize) -> Self {
        self.sizes.advance(steps);
        self.sizes.forget_levels();
        Self { regime: None, job: None, ..self }
    }

    /// For [`Model::is_consistent`](super::Model::is_consistent).
    pub fn is_consistent(&self) -> bool {
        self.sizes.is_consistent()
            && [&self.shape, &self.rare].iter().all(|own| own.len() == KNOTS)
            && self.copula.is_consistent()
            && self.job.as_ref().is_none_or(WanderingJob::is_consistent)
    }
}

/// A factor from `least` to 1. One that is undefined changes nothing.
fn shrinking(factor: f64, least: f64) -> f64 {
    if factor < 1.0 { factor.max(least) } else { 1.0 }
}
