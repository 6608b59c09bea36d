//! What events do to one step, and how sure that is.

use std::ops::AddAssign;

use timeseries_core::model::Noise;
use timeseries_core::{Forecast, Result, stats};

/// An amount that is known to within a normal error.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Estimate {
    pub mean: f64,
    pub variance: f64,
}

impl Estimate {
    /// Its mean, shrunk to 0 unless it is over `errors` standard errors: the non-negative garrote
    /// (Breiman, 1995). A clear effect keeps nearly its whole size.
    pub fn shrunk(self, errors: f64) -> f64 {
        let least = errors.powi(2) * self.variance;
        if self.mean.powi(2) > least { self.mean - least / self.mean } else { 0.0 }
    }
}

impl AddAssign for Estimate {
    fn add_assign(&mut self, other: Self) {
        self.mean += other.mean;
        self.variance += other.variance;
    }
}

/// A value is the usual one × exp(`log_factor`) + `addition`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Effect {
    pub log_factor: Estimate,
    pub addition: Estimate,
}

impl Effect {
    pub fn include(&mut self, estimate: Estimate, is_factor: bool) {
        *(if is_factor { &mut self.log_factor } else { &mut self.addition }) += estimate;
    }

    pub fn apply(self, usual: f64) -> f64 {
        usual * self.log_factor.mean.exp() + self.addition.mean
    }

    /// The usual value behind `value`; NaN if a factor of 0 hides it.
    pub fn remove(self, value: f64, floor: f64) -> f64 {
        match (value - self.addition.mean) / self.log_factor.mean.exp() {
            usual if usual.is_finite() => usual.max(floor.min(value)),
            _ => f64::NAN,
        }
    }

    fn is_unsure(self) -> bool {
        self.log_factor.variance > 0.0 || self.addition.variance > 0.0
    }

    /// How far `value` moves if the effect is off by `score` standard deviations.
    fn error(self, value: f64, score: f64) -> f64 {
        (value - self.addition.mean).abs() * (score * self.log_factor.variance.sqrt()).exp_m1()
            + score * self.addition.variance.sqrt()
    }
}

/// A forecast of the usual values, with each step's effect and the doubt about it.
pub(super) fn with_effects(usual: Forecast, effects: &[Effect], seed: u64) -> Result<Forecast> {
    if effects.iter().all(|effect| *effect == Effect::default()) {
        return Ok(usual);
    }
    let sure = usual.map_by_step(|step, value| effects[step].apply(value))?;
    let mut forecast = Forecast::new(sure.timeline().clone(), sure.point().to_vec())?;
    for (level, quantile) in sure.quantiles() {
        let score = stats::normal_quantile(level);
        // The two errors are independent, so their squares add up.
        let widened =
            quantile.iter().zip(sure.point()).zip(effects).map(|((value, point), effect)| {
                let distance = ((value - point) * score.signum()).max(0.0);
                value + (distance.hypot(effect.error(*point, score)) - distance).copysign(score)
            });
        forecast = forecast.with_quantile(level, widened.collect())?;
    }
    for (channel, other) in sure.other_targets() {
        forecast = forecast.with_target(channel, other.clone())?;
    }
    let (mut paths, mut rng) = (sure.into_paths(), Noise::new(!seed));
    for mut path in paths.rows_mut() {
        // One draw lasts through each event.
        let mut score = None;
        for (value, effect) in path.iter_mut().zip(effects) {
            score = effect.is_unsure().then(|| score.unwrap_or_else(|| rng.normal()));
            *value += score.map_or(0.0, |score| effect.error(*value, score));
        }
    }
    forecast.with_paths(paths)
}
