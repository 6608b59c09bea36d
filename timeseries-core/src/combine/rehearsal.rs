//! What a forecaster would have said from points in the recent past.

use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

use crate::backtest::roll;
use crate::{Context, Fitted, Forecaster, Request, Result, Series};

/// A longer horizon is rehearsed this far.
const LONGEST: usize = 20_000;
/// Origins are added until they hold about so many forecast steps, between these counts.
const STEPS_WANTED: usize = 10_000;
const FEWEST_ORIGINS: usize = 36;
const MOST_ORIGINS: usize = 240;
/// A model that must be fitted to be rehearsed is fitted so often, and observes in between.
const STAGES: usize = 2;

/// The points of a series that forecasts are rehearsed from: four or more in each of the last two
/// weeks of cycles, or over four horizons if that is longer, and two just before the end.
///
/// ```
/// use timeseries_core::{Series, combine::Origins};
///
/// let origins = Origins::of(&Series::from(vec![0.0; 672]).with_seasons([24]), 48);
/// assert_eq!((origins.steps[0], origins.steps.len(), origins.horizon), (336, 58, 48));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origins {
    /// The position of each forecast's first step, ascending. The last ones see only part of their
    /// horizon come true.
    pub steps: Vec<usize>,
    /// How far each forecast goes: the horizon, or less on a short series.
    pub horizon: usize,
    /// The [main season](Series::main_season), or without one, a stretch that stands in for it.
    pub cycle: usize,
}

impl Origins {
    /// For a model of `series` that will be asked `horizon` steps ahead.
    pub fn of(series: &Series, horizon: usize) -> Self {
        let present = series.present_range();
        let (len, season) = (present.len(), series.main_season());
        let cycle = season.unwrap_or((len / 8).clamp(2, 24));
        let horizon = horizon.min(len / 2).clamp(1, LONGEST);
        let least_training = season.map_or(len / 4, |own| (2 * own).min(len / 2).max(own)).max(2);
        // A long forecast from a few days of data says nothing about one from months.
        let least_training = least_training.max(horizon.min(len / 3));
        let span = (14 * cycle).max(4 * horizon).min(len.saturating_sub(least_training));
        let most = (STEPS_WANTED / horizon).clamp(FEWEST_ORIGINS, MOST_ORIGINS);
        let stride = (cycle / 4)
            .min(horizon)
            .max(if horizon > 4 * cycle { span / FEWEST_ORIGINS } else { span / most / 2 })
            .max(1);
        let regular = (1..=most).map(|count| count * stride);
        let ages = regular.chain([stride / 2, stride / 6]).filter(|age| (1..=span).contains(age));
        let mut steps = Vec::from_iter(ages.map(|age| present.end - age));
        steps.sort_unstable();
        steps.dedup();
        Self { steps, horizon, cycle }
    }

    /// The steps over which the past fades from view: a cycle, or more for a long horizon.
    pub fn memory(&self) -> f64 {
        self.cycle.max(self.horizon / 4) as f64
    }
}

/// A fitted model, and the point forecasts that its recipe made from each of the [`Origins`] with
/// only the data before it.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    /// Fitted to the whole series.
    pub fitted: Box<dyn Fitted>,
    /// Origins × steps ahead, with NaN where it could not forecast.
    pub forecasts: Array2<f64>,
}

impl Rehearsal {
    /// The forecasts' errors, as actual minus forecast; NaN past the end of the series.
    pub(super) fn errors(&self, origins: &Origins, values: &[f64]) -> Array2<f64> {
        Array2::from_shape_fn((origins.steps.len(), origins.horizon), |(origin, step)| {
            let pair =
                values.get(origins.steps[origin] + step).zip(self.forecasts.get((origin, step)));
            pair.map_or(f64::NAN, |(actual, forecast)| actual - forecast)
        })
    }
}

/// The default of [`Forecaster::rehearse`].
pub(crate) fn by_backtest(
    forecaster: &(impl Forecaster + ?Sized),
    fleet: &[Series],
    context: &Context,
) -> Vec<Result<Rehearsal>> {
    let origins = Vec::from_iter(fleet.iter().map(|series| Origins::of(series, context.horizon())));
    let blank = |own: &Origins| Array2::from_elem((own.steps.len(), own.horizon), f64::NAN);
    let mut forecasts = Vec::from_iter(origins.iter().map(blank));
    for stage in 0..STAGES {
        let rows = |own: &Origins| {
            own.steps.len() * stage / STAGES..own.steps.len() * (stage + 1) / STAGES
        };
        let training = |(series, own): (&Series, &Origins)| {
            series.slice(..own.steps[rows(own)].first().copied().unwrap_or(0))
        };
        let trainings = Vec::from_iter(fleet.iter().zip(&origins).map(training));
        let fits = forecaster.fit_many(&trainings, &context.unwatched());
        (fits, fleet, &trainings, &origins, &mut forecasts).into_par_iter().for_each(
            |(fitted, series, training, own, all)| {
                // A stage that fails leaves its rows unknown, and the last fit reports what matters.
                let Ok(mut fitted) = fitted else { return };
                let folds = roll(
                    &mut fitted,
                    (series, training),
                    &own.steps[rows(own)],
                    (&Request::new(own.horizon), context),
                );
                for (row, fold) in rows(own).zip(folds.unwrap_or_default()) {
                    all.row_mut(row).assign(&ArrayView1::from(fold.forecast.point()));
                }
            },
        );
    }
    let fits = forecaster.fit_many(fleet, context).into_iter().zip(forecasts);
    fits.map(|(fitted, forecasts)| Ok(Rehearsal { fitted: fitted?, forecasts })).collect()
}
