//! A seasonal model built from medians, for data full of spikes and shifts of level.

mod breaks;
mod calendar;
mod course;
mod estimate;
mod medians;
mod model;
mod records;
mod rules;
mod shapes;

pub(crate) use model::RobustModel;
use serde::{Deserialize, Serialize};
use timeseries_core::backtest::{Backtested, Cutoffs};
use timeseries_core::model::History;
use timeseries_core::ndarray::Array2;
use timeseries_core::{Context, Fitted, Forecaster, Result, Series};

use crate::diagnostics::detect_seasons;

/// Seasons are looked for in the latest so many steps.
const SEARCHED: usize = 20_000;

/// Backtests about two hundred simple rules at the context's horizon, and blends the best.
///
/// Each rule is a shape, such as the median day of the last week or the median working day, moved
/// to the latest level in one of several ways: not at all, for a while, for good, or along a
/// trend. All are medians, so a spike barely moves them and a shift of level does not become a slope.
/// The intervals come from the blend's own errors. It has no settings.
///
/// [`observe`](Fitted::observe) moves the shapes and the level on, and keeps the rules' weights.
///
/// ```
/// use timeseries_core::{Forecaster, Series};
/// use timeseries_stat::Robust;
///
/// // A job at 03:00 every night, and a spike two hours ago.
/// let usual = |hour: usize| if hour % 24 == 3 { 100.0 } else { 10.0 };
/// let cpu: Series = (0..240).map(|hour| if hour == 238 { 500.0 } else { usual(hour) }).collect();
/// assert_eq!(Robust.forecast(cpu, 5)?.point(), [10.0, 10.0, 10.0, 100.0, 10.0]);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Robust;

impl Robust {
    /// The series with the seasons that this model would use: those declared, or else those of its
    /// step, an hour where that is several steps, and any others that the data shows.
    #[doc(hidden)]
    pub fn with_seasons_found(series: &Series) -> Result<Series> {
        if series.has_declared_seasons() {
            return Ok(series.clone());
        }
        let per_hour = series.timeline().step().map(|step| 3600.0 / step.seconds_f64());
        let hour = per_hour.filter(|own| *own >= 3.0 && own.fract() == 0.0).map(|own| own as usize);
        let known = Vec::from_iter(series.seasons().into_iter().chain(hour));
        let found = detect_seasons(&series.slice(series.len().saturating_sub(SEARCHED)..))?;
        Ok(series.clone().with_seasons(known.into_iter().chain(found)))
    }

    fn backtested(series: &Series, context: &Context) -> Result<Backtested> {
        context.check()?;
        let (history, origins) = (History::new(series)?, Cutoffs::of(series, context.horizon()));
        if let Some(fitted) = history.as_constant() {
            let forecasts = Array2::from_elem(
                (origins.steps.len(), origins.horizon),
                history.series().values()[0],
            );
            return Ok(Backtested { series: series.clone(), fitted, forecasts });
        }
        let (model, forecasts) = estimate::rehearse(series, &origins, context)?;
        Ok(Backtested { series: series.clone(), fitted: history.place(model), forecasts })
    }
}

impl Forecaster for Robust {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        context.check()?;
        if context.keeps_backtest() {
            // The cutoffs follow the series' own seasons, so no others are looked for.
            return Ok(Box::new(Self::backtested(series, context)?));
        }
        Ok(Self::backtested(&Self::with_seasons_found(series)?, context)?.fitted)
    }
}
