//! The default forecaster.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::ensemble::{Calibrated, Ensemble};
use crate::preprocess::{Pipeline, WallClock};
use crate::stat::{Ets, Robust, Theta};
use crate::wrapper::{Batch, Fits, Wrapper, delegate_fits};
use crate::{Bounded, Context, Forecaster, Result, Series, fit_each, stats};

/// Automatic ETS joins in where the series' length times its season is at most this. On longer
/// ones it would take most of the time, and add nothing.
const MOST_FOR_ETS: usize = 4000;
/// Theta joins in up to this season. It estimates each step of a longer one too noisily.
const LONGEST_FOR_THETA: usize = 52;

/// Takes a series and a horizon, and does the rest. It is the model to start with.
///
/// It finds the seasons, backtests [`Robust`] and classical candidates at the horizon, blends them
/// by how they did, and takes its quantiles and paths from the blend's own errors. It follows the
/// local clock of a series that has a time zone. Data that was never negative stays so; for other
/// limits, wrap it in [`Bounded`].
///
/// ```
/// use timeseries_forecast::prelude::*;
///
/// // A daily wave whose level rose two days ago, and a spike three hours ago.
/// let usual = |hour: usize| 40.0 + 10.0 * (hour as f64 * 0.2618).sin() + (hour * hour % 7) as f64 / 7.0;
/// let seen = |hour: usize| usual(hour) + if hour == 477 { 500.0 } else if hour >= 432 { 20.0 } else { 0.0 };
/// let fitted = Auto::new().fit(&(0..480).map(seen).collect(), &Context::new(24))?;
///
/// let tomorrow = fitted.forecast(&Request::new(24))?;
/// assert!((tomorrow.point()[6] - (usual(486) + 20.0)).abs() < 1.5);
/// println!("{}", fitted.summary());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Auto {
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty", serialize_with = "refuse")]
    extra: Vec<Arc<dyn Forecaster>>,
}

fn refuse<S: serde::Serializer>(_: &[Arc<dyn Forecaster>], _: S) -> Result<S::Ok, S::Error> {
    Err(serde::ser::Error::custom(
        "an `Auto` with added candidates cannot be written: use `Recipe::Ensemble`",
    ))
}

/// What decides the recipe for a series.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Traits {
    season: usize,
    is_short: bool,
    follows_clock: bool,
    is_never_negative: bool,
}

impl Auto {
    /// With the usual candidates.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a candidate. In [`fit_many`](Forecaster::fit_many), a network trains on all the series
    /// that get the same recipe, so a series' result then depends on the others.
    pub fn candidate(mut self, forecaster: impl Forecaster + 'static) -> Self {
        self.extra.push(Arc::new(forecaster));
        self
    }

    fn prepare(series: &Series) -> Result<(Traits, Series)> {
        let series = Robust::with_seasons_found(series)?;
        let season = series.main_season().unwrap_or(1);
        let traits = Traits {
            season,
            is_short: series.len().saturating_mul(season.max(4)) <= MOST_FOR_ETS,
            follows_clock: WallClock::matters_on(series.timeline()),
            is_never_negative: stats::extent(series.values()).0 >= 0.0,
        };
        Ok((traits, series))
    }

    fn recipe(&self, traits: Traits) -> Box<dyn Forecaster> {
        let mut ensemble = Ensemble::new().member(Robust);
        if traits.season <= LONGEST_FOR_THETA {
            ensemble = ensemble.member(Theta::standard().period(traits.season));
        }
        if traits.is_short {
            ensemble = ensemble.member(Ets::auto().period(traits.season));
        }
        let mut recipe: Box<dyn Forecaster> =
            Box::new(Calibrated::new(self.extra.iter().cloned().fold(ensemble, Ensemble::member)));
        if traits.follows_clock {
            recipe = Box::new(Pipeline::new(recipe).step(WallClock));
        }
        if traits.is_never_negative { Box::new(Bounded::new(recipe).min(0.0)) } else { recipe }
    }
}

impl Wrapper for Auto {
    fn fit_batch(&self, batch: Batch<'_>, context: &Context) -> Fits {
        // The usual candidates learn nothing from other series, so each series is a job of its own.
        if self.extra.is_empty() && batch.is_fleet() {
            return fit_each(self, batch.series(), context);
        } else if let Err(error) = context.check() {
            return batch.fail(&error);
        }
        let context = if batch.is_fleet() { context.clone() } else { context.unwatched() };
        let prepared: Vec<_> = batch.series().par_iter().map(Self::prepare).collect();
        let mut groups = BTreeMap::<Traits, (Vec<usize>, Vec<Series>)>::new();
        let mut results = BTreeMap::new();
        for (place, prepared) in prepared.into_iter().enumerate() {
            match prepared {
                Ok((traits, series)) => groups.entry(traits).or_default().extend([(place, series)]),
                Err(error) => results.extend([(place, Err(error))]),
            }
        }
        for (traits, (places, members)) in groups {
            results.extend(
                places
                    .into_iter()
                    .zip(batch.with_series(&members).fit(&self.recipe(traits), &context)),
            );
        }
        results.into_values().collect()
    }
}

impl Forecaster for Auto {
    delegate_fits!();
}
