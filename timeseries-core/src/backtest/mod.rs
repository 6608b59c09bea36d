//! Rolling-origin backtests: how a forecaster would have done in the past.

mod scores;

use rayon::prelude::*;
pub use scores::{Fold, Metric, Scores};

use crate::forecaster::{BATCH, forecast_many};
use crate::limits::{at_least, nonzero};
use crate::{Context, Error, Fitted, Forecaster, Request, Result, Role, Series, Unit, metrics};

/// When a backtest fits anew. Between fits, the model [observes](Fitted::observe) the new points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refit {
    /// At every cutoff.
    Always,
    /// At the first cutoff and every so many after it.
    Every(usize),
    /// At the first cutoff only.
    Never,
}

/// Cuts a series at several points, forecasts from each, and compares with what followed.
///
/// A forecaster sees nothing past a cutoff except channels that are [known ahead](Role::Ahead).
/// Folds run on the caller's rayon pool.
///
/// | Setting | Default |
/// |---|---|
/// | [`folds`](Self::folds) | 5, the last of which ends where the series does |
/// | [`stride`](Self::stride) | the horizon |
/// | [`sliding`](Self::sliding) | off: the history expands |
/// | [`refit`](Self::refit) | [`Refit::Always`] |
/// | [`warm_start`](Self::warm_start) | off |
/// | [`quantiles`](Self::quantiles) | 0.1, 0.5 and 0.9 |
///
/// ```
/// use timeseries_core::backtest::{Backtest, Metric};
/// use timeseries_core::{Context, Series};
/// use timeseries_stat::Naive;
///
/// let ramp: Series = (0..50).map(f64::from).collect();
/// let scores = Backtest::new().folds(4).run(&Naive, &ramp, &Context::new(3))?;
/// assert_eq!(scores.overall(Metric::Mae)?, 2.0);
/// assert_eq!(scores.by_horizon(Metric::Mae), [Some(1.0), Some(2.0), Some(3.0)]);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Backtest {
    folds: usize,
    stride: Option<usize>,
    cutoffs: Option<Vec<usize>>,
    window: Option<usize>,
    refit: Refit,
    warm_start: bool,
    levels: Vec<f64>,
}

impl Default for Backtest {
    fn default() -> Self {
        let levels = vec![0.1, 0.5, 0.9];
        Self {
            folds: 5,
            stride: None,
            cutoffs: None,
            window: None,
            refit: Refit::Always,
            warm_start: false,
            levels,
        }
    }
}

impl Backtest {
    /// A backtest with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of cutoffs.
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Sets the steps from one cutoff to the next.
    pub fn stride(self, stride: usize) -> Self {
        Self { stride: Some(stride), ..self }
    }

    /// Names the cutoffs, in place of `folds` and `stride`. Each is the position of a fold's first
    /// forecast step.
    pub fn cutoffs(self, cutoffs: impl IntoIterator<Item = usize>) -> Self {
        let mut cutoffs = Vec::from_iter(cutoffs);
        cutoffs.sort_unstable();
        cutoffs.dedup();
        Self { cutoffs: Some(cutoffs), ..self }
    }

    /// Fits on at most the last `window` steps before a cutoff.
    pub fn sliding(self, window: usize) -> Self {
        Self { window: Some(window), ..self }
    }

    /// Sets when to fit anew.
    pub fn refit(self, refit: Refit) -> Self {
        Self { refit, ..self }
    }

    /// Starts each fit from the one before, through [`Forecaster::refit`]. That makes a fit at every
    /// step cheap, and runs the folds one after another.
    pub fn warm_start(self, warm_start: bool) -> Self {
        Self { warm_start, ..self }
    }

    /// Sets the quantile levels to forecast.
    pub fn quantiles(self, levels: impl IntoIterator<Item = f64>) -> Self {
        Self { levels: levels.into_iter().collect(), ..self }
    }

    /// Runs the backtest at the context's horizon. If folds fail, the earliest one's error is
    /// returned.
    pub fn run(
        &self,
        forecaster: &dyn Forecaster,
        series: &Series,
        context: &Context,
    ) -> Result<Scores> {
        let request = Request::new(context.horizon())
            .with_quantiles(self.levels.clone())
            .with_seed(context.seed());
        request.check()?;
        series.check()?;
        let cutoffs = self.place_cutoffs(series.len(), context.horizon())?;
        let folds_per_fit = match self.refit {
            Refit::Always => 1,
            Refit::Every(folds) => folds,
            Refit::Never => cutoffs.len(),
        };
        nonzero("refit interval", folds_per_fit)?;

        let count = context.counter(Unit::Fold, cutoffs.len());
        let run_in_turn = |cutoffs: &[usize]| -> Result<Vec<Fold>> {
            let (mut folds, mut previous) = (Vec::new(), None::<Box<dyn Fitted>>);
            for cutoffs in cutoffs.chunks(folds_per_fit) {
                let mut seen = cutoffs[0];
                let training =
                    series.slice(self.window.map_or(0, |window| seen.saturating_sub(window))..seen);
                let fitted = match previous.as_deref() {
                    Some(previous) => forecaster.refit(previous, &training, context)?,
                    None => forecaster.fit(&training, context)?,
                };
                let fitted = previous.insert(fitted);
                let season = series.seasons().into_iter().find(|&season| season < training.len());
                let naive_error = metrics::naive_error(training.values(), season.unwrap_or(1));
                // Copies stand at each cutoff, so that a network can forecast from all at once.
                for cutoffs in cutoffs.chunks(BATCH) {
                    context.check()?;
                    let stand_at = |&cutoff: &usize| {
                        fitted
                            .observe(&series.slice(std::mem::replace(&mut seen, cutoff)..cutoff))?;
                        Ok((fitted.clone(), series.slice(cutoff..cutoff + request.horizon())))
                    };
                    let stands: Vec<_> = cutoffs.iter().map(stand_at).collect::<Result<_>>()?;
                    let requests: Vec<_> =
                        stands.iter().map(|(_, actual)| revealing(&request, actual)).collect();
                    let forecasts = forecast_many(&Vec::from_iter(
                        stands.iter().map(|(fitted, _)| &**fitted).zip(&requests),
                    ));
                    for ((&cutoff, (_, actual)), forecast) in
                        cutoffs.iter().zip(stands).zip(forecasts)
                    {
                        folds.push(Fold { cutoff, forecast: forecast?, actual, naive_error });
                        count();
                    }
                }
            }
            Ok(folds)
        };
        let folds_per_run = if self.warm_start { cutoffs.len() } else { folds_per_fit };
        let runs: Vec<_> = cutoffs.par_chunks(folds_per_run).map(run_in_turn).collect();
        let runs: Vec<Vec<Fold>> = runs.into_iter().collect::<Result<_>>()?;
        Ok(Scores::new(runs.into_iter().flatten().collect()))
    }

    fn place_cutoffs(&self, len: usize, horizon: usize) -> Result<Vec<usize>> {
        if let Some(cutoffs) = &self.cutoffs {
            let last =
                cutoffs.last().ok_or_else(|| Error::parameter("cutoffs", "there are none"))?;
            at_least(len, last.saturating_add(horizon))?;
            return Ok(cutoffs.clone());
        }
        let stride = self.stride.unwrap_or(horizon);
        nonzero("folds", self.folds)?;
        nonzero("stride", stride)?;
        let tested = stride.saturating_mul(self.folds - 1).saturating_add(horizon);
        at_least(len, tested.saturating_add(2))?;
        Ok((0..self.folds).map(|fold| len - tested + fold * stride).collect())
    }
}

/// The request with what is known ahead of the steps in `actual`.
fn revealing(request: &Request, actual: &Series) -> Request {
    let known_ahead = actual.channels().filter(|(_, role, _)| *role == Role::Ahead);
    known_ahead.fold(request.clone(), |request, (name, _, values)| {
        request.with_channel(name, values.to_vec())
    })
}
