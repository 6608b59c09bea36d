//! The random walk behind the naive, seasonal naive and drift forecasts:
//! y(t) = y(t − period) + drift + noise.

use std::collections::VecDeque;

use timeseries_core::limits::at_least;
use timeseries_core::model::{Future, Model, Noise, normal_quantiles};
use timeseries_core::persist::Record;
use timeseries_core::{Result, Series, Summary, stats};

#[derive(Clone, Debug)]
pub(super) struct Walk {
    /// One per phase of the season, starting with the next step's.
    pub(super) latest: VecDeque<Latest>,
    pub(super) sigma: f64,
    pub(super) drift: Option<Slope>,
    pub(super) note: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Latest {
    pub(super) value: f64,
    /// Seasons from this value to the next step of its phase: 1 unless some are missing.
    pub(super) age: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slope {
    pub(super) estimate: f64,
    pub(super) standard_error: f64,
}

impl Walk {
    pub fn naive(values: &[f64]) -> Self {
        Self::plain(values, 1)
    }

    pub fn seasonal(values: &[f64], period: Option<usize>) -> Self {
        let reason = match period {
            Some(period) if changes(values, period).next().is_some() => {
                return Self::plain(values, period);
            }
            Some(period) => format!("no two values are a season ({period} steps) apart"),
            None => "the series has no season".into(),
        };
        Self {
            note: Some(format!("{reason}, so this repeats the last value")),
            ..Self::naive(values)
        }
    }

    pub fn drifting(series: &Series) -> Result<Self> {
        at_least(series.len() - series.missing(), 3)?;
        let values = series.values();
        let steps = (values.len() - 1) as f64;
        let estimate = (values[values.len() - 1] - values[0]) / steps;
        let squares =
            changes(values, 1).map(|(change, age)| (change - estimate * age).powi(2) / age);
        let count = changes(values, 1).count() as f64;
        let sigma = (squares.sum::<f64>() / (count - 1.0)).sqrt();
        let standard_error = sigma / steps.sqrt();
        Ok(Self { sigma, drift: Some(Slope { estimate, standard_error }), ..Self::naive(values) })
    }

    fn plain(values: &[f64], period: usize) -> Self {
        let squares = changes(values, period).map(|(change, age)| change * change / age);
        let sigma = stats::average(squares).sqrt();
        Self { latest: latest(values, period), sigma, drift: None, note: None }
    }

    /// The value that a future step starts from, at the age that it has by then.
    fn base(&self, step: usize) -> Latest {
        let latest = self.latest[step % self.latest.len()];
        Latest { age: latest.age + (step / self.latest.len()) as f64, ..latest }
    }
}

/// Each change from one value to the next of its phase, with the number of seasons that it took.
fn changes(values: &[f64], period: usize) -> impl Iterator<Item = (f64, f64)> {
    (0..period.min(values.len())).flat_map(move |phase| {
        let seen = values[phase..].iter().step_by(period).enumerate().filter(|(_, v)| !v.is_nan());
        seen.clone()
            .zip(seen.skip(1))
            .map(|((then, old), (now, new))| (new - old, (now - then) as f64))
    })
}

/// A phase that was never seen borrows from the one before it.
fn latest(values: &[f64], period: usize) -> VecDeque<Latest> {
    let mut previous = Latest { value: values[values.len() - 1], age: 1.0 };
    let of_phase = |phase: usize| {
        let backwards = values.iter().rev().skip(period - 1 - phase).step_by(period);
        if let Some((missing, &value)) = backwards.enumerate().find(|(_, value)| !value.is_nan()) {
            previous = Latest { value, age: missing as f64 + 1.0 };
        }
        previous
    };
    (0..period).map(of_phase).collect()
}

impl Model for Walk {
    const KIND: &'static str = <Self as Record>::KIND;
    const VERSION: u32 = <Self as Record>::VERSION;

    fn predict(&self, future: &Future) -> Result<Vec<f64>> {
        let drift = self.drift.unwrap_or_default().estimate;
        let bases = (0..future.horizon()).map(|step| self.base(step));
        Ok(bases.map(|base| base.value + drift * base.age).collect())
    }

    fn quantiles(&self, point: &[f64], levels: &[f64]) -> Option<Vec<Vec<f64>>> {
        let drift_error = self.drift.unwrap_or_default().standard_error;
        let ages = (0..).map(|step| self.base(step).age);
        Some(normal_quantiles(
            point,
            ages.map(|age| (self.sigma * age.sqrt()).hypot(drift_error * age)),
            levels,
        ))
    }

    fn simulator(
        &self,
        _: &Future,
        point: &[f64],
        paths: usize,
    ) -> impl FnMut(usize, &mut Noise, &mut [f64]) {
        let period = self.latest.len();
        let drift_error = self.drift.unwrap_or_default().standard_error;
        let mut offsets = vec![0.0; period.min(point.len()) * paths];
        let mut drift_draws = Vec::new();
        move |step, rng, values| {
            drift_draws.resize_with(paths, || drift_error * rng.normal());
            let age = self.base(step).age;
            let shock = self.sigma * if step < period { age.sqrt() } else { 1.0 };
            let walks = offsets[step % period * paths..].iter_mut().zip(&drift_draws);
            for (value, (walk, drift_draw)) in values.iter_mut().zip(walks) {
                *walk += shock * rng.normal();
                *value = point[step] + *walk + drift_draw * age;
            }
        }
    }

    fn advance(&mut self, new: &Series) -> Result<()> {
        for &value in new.values() {
            let old = self.latest[0];
            self.latest[0] = match value.is_nan() {
                true => Latest { age: old.age + 1.0, ..old },
                false => Latest { value, age: 1.0 },
            };
            self.latest.rotate_left(1);
        }
        Ok(())
    }

    fn restart(&self, series: &Series) -> Result<Self> {
        at_least(series.len(), self.latest.len())?;
        Ok(Self { latest: latest(series.values(), self.latest.len()), ..self.clone() })
    }

    fn summary(&self) -> Summary {
        let summary = match (self.drift, self.latest.len()) {
            (Some(slope), _) => Summary::new("drift").with_parameter("drift", slope.estimate),
            (None, 1) => Summary::new("naive"),
            (None, period) => Summary::new(format!("seasonal naive[{period}]")),
        };
        summary
            .with_seasons([self.latest.len()])
            .with_parameter("sigma", self.sigma)
            .with_notes(&self.note)
    }

    fn is_consistent(&self) -> bool {
        !self.latest.is_empty()
    }
}
