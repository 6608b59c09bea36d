//! A search as a forecaster.

use std::fmt;
use std::sync::Arc;

use timeseries_core::backtest::{Backtest, Metric, Scores};
use timeseries_core::limits::at_least;
use timeseries_core::model::{History, Noted};
use timeseries_core::text::rounded;
use timeseries_core::{Context, Fitted, Forecaster, ProgressUnit, Result, Series, stats};

use crate::{Budget, Run, Sampler, Settings, Study, Trial};

type Space = Arc<dyn Fn(&mut Trial) -> Box<dyn Forecaster> + Send + Sync>;
type Loss = Arc<dyn Fn(&Scores) -> Result<f64> + Send + Sync>;

/// When [`Tuned`] gives up on a trial that is behind: see [`Run`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    /// Never.
    Off,
    /// After each fit of the backtest, by the score of the folds so far.
    ByFold,
    /// After each epoch of a network, by its validation loss. Losses compare only where all trials
    /// scale their data alike.
    ByEpoch,
}

/// Searches a space of forecasters by backtest, and fits the best to the whole series.
///
/// Every trial is scored on the same cutoffs. The fitted model forecasts as the winner does, and
/// saved, it holds nothing else. Until then, `find::<Study>()` gives the whole search.
///
/// | Setting | Default |
/// |---|---|
/// | [`budget`](Self::budget) | 40 trials, or until the context's time limit |
/// | [`sampler`](Self::sampler) | [`Sampler::Tpe`], from the context's seed |
/// | [`metric`](Self::metric) | [`Metric::Mae`] |
/// | [`backtest`](Self::backtest) | up to 5 folds in the second half of the series |
/// | [`pruning`](Self::pruning) | [`Pruning::ByFold`] |
/// | [`pooled`](Self::pooled) | off: each series of a fleet has its own search and model |
///
/// ```
/// use timeseries_core::{Context, Forecaster, Series};
/// use timeseries_stat::SeasonalNaive;
/// use timeseries_tune::{Study, Trial, Tuned};
///
/// let space = |trial: &mut Trial| SeasonalNaive::new().period(trial.int("period", 2..=12) as usize);
/// let load: Series = (0..100).map(|step| f64::from(step % 7)).collect();
/// let fitted = Tuned::new(space).fit(&load, &Context::new(7))?;
///
/// let study = fitted.find::<Study>().expect("it was just fitted");
/// assert_eq!(study.best()?.settings().int("period"), Some(7));
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Tuned {
    space: Space,
    study: Study,
    budget: Budget,
    loss: (String, Loss),
    backtest: Option<Backtest>,
    horizon: Option<usize>,
    pruning: Pruning,
    pooled: bool,
}

impl Tuned {
    /// Over whatever forecasters `space` builds from a trial's values.
    pub fn new<F: Forecaster + 'static>(
        space: impl Fn(&mut Trial) -> F + Send + Sync + 'static,
    ) -> Self {
        Self {
            space: Arc::new(move |trial| Box::new(space(trial))),
            study: Study::new(),
            budget: 40.into(),
            loss: loss_of(Metric::Mae),
            backtest: None,
            horizon: None,
            pruning: Pruning::ByFold,
            pooled: false,
        }
    }

    /// Sets how many trials are sampled, or for how long.
    pub fn budget(self, budget: impl Into<Budget>) -> Self {
        Self { budget: budget.into(), ..self }
    }

    /// Sets how values are picked.
    pub fn sampler(self, sampler: Sampler) -> Self {
        Self { study: self.study.sampler(sampler), ..self }
    }

    /// Also tries these settings: see [`Study::also`].
    pub fn also(self, settings: Settings) -> Self {
        Self { study: self.study.also(settings), ..self }
    }

    /// Sets what is minimised, as [`Scores::loss`] turns it.
    pub fn metric(self, metric: Metric) -> Self {
        Self { loss: loss_of(metric), ..self }
    }

    /// Minimises a measure of your own.
    pub fn loss(self, loss: impl Fn(&Scores) -> Result<f64> + Send + Sync + 'static) -> Self {
        Self { loss: ("loss".into(), Arc::new(loss)), ..self }
    }

    /// Sets the horizon that trials are scored at, in place of the context's.
    pub fn horizon(self, horizon: usize) -> Self {
        Self { horizon: Some(horizon), ..self }
    }

    /// Sets the backtest.
    pub fn backtest(self, backtest: Backtest) -> Self {
        Self { backtest: Some(backtest), ..self }
    }

    /// Sets when a trial is given up.
    pub fn pruning(self, pruning: Pruning) -> Self {
        Self { pruning, ..self }
    }

    /// Makes [`fit_many`](Forecaster::fit_many) run one search for the whole fleet, by the mean
    /// of the series' scores and without pruning. A network then trains on all of them at once.
    /// Choose a metric without a unit, such as MASE, unless the series share theirs.
    pub fn pooled(self) -> Self {
        Self { pooled: true, ..self }
    }

    /// The backtest of a series of `len` steps, and its context.
    fn plan(&self, len: usize, context: &Context) -> (Backtest, Context) {
        let horizon = self.horizon.unwrap_or(context.horizon());
        if let Some(backtest) = &self.backtest {
            return (backtest.clone(), context.clone().with_horizon(horizon));
        }
        let horizon = horizon.min(len / 3).max(1);
        let folds = (len / 2 / horizon).clamp(1, 5);
        (Backtest::new().folds(folds), context.clone().with_horizon(horizon))
    }

    fn search(
        &self,
        context: &Context,
        score: impl Fn(&dyn Forecaster, &Run) -> Result<f64> + Sync,
    ) -> Result<Study> {
        let mut study = self.study.clone().seed(context.seed());
        let mut remaining = study.spending(self.budget);
        let total = remaining(&study);
        while study.run_batch(remaining(&study), &*self.space, |model, run| score(&model, run)) > 0
        {
            context.check()?;
            context.report(ProgressUnit::Trial, study.records().len(), total, None);
            if context.is_overdue() && study.best().is_ok() {
                break;
            }
        }
        Ok(study)
    }

    fn score(
        &self,
        model: &dyn Forecaster,
        run: &Run,
        series: &Series,
        context: &Context,
    ) -> Result<f64> {
        let ((backtest, context), loss) = (self.plan(series.len(), context), &self.loss.1);
        loss(&match self.pruning {
            Pruning::Off => backtest.run(model, series, &context)?,
            Pruning::ByEpoch => {
                backtest.run_while(model, series, &run.watch_epochs(&context), |_| Ok(()))?
            }
            // A metric may be undefined on the first folds alone.
            Pruning::ByFold => backtest.run_while(model, series, &context, |so_far| {
                loss(so_far).map_or(Ok(()), |score| run.report(score))
            })?,
        })
    }

    fn account(&self, study: &Arc<Study>, winner: Box<dyn Fitted>) -> Result<Box<dyn Fitted>> {
        let (best, trials) = (study.best()?, study.records().len());
        let score = rounded(best.score().unwrap_or(f64::NAN));
        let note = format!(
            "the best of {trials} trials, with {} {score}: {}",
            self.loss.0,
            best.settings()
        );
        Ok(Box::new(Noted::new(winner, [note]).with_part(study.clone())))
    }
}

fn loss_of(metric: Metric) -> (String, Loss) {
    (metric.to_string(), Arc::new(move |scores: &Scores| scores.loss(metric)))
}

/// Values that a search needs, to fit on some and score on the rest.
const FEWEST_VALUES: usize = 8;

impl Forecaster for Tuned {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        context.check()?;
        if let Some(constant) = History::new(series)?.as_constant() {
            return Ok(constant);
        }
        at_least(series.len() - series.missing(), FEWEST_VALUES)?;
        let study =
            Arc::new(self.search(context, |model, run| self.score(model, run, series, context))?);
        self.account(&study, study.best()?.replay(&*self.space).fit(series, context)?)
    }

    /// Refits the winner without a new search, if `previous` still has its study.
    fn refit(
        &self,
        previous: &dyn Fitted,
        series: &Series,
        context: &Context,
    ) -> Result<Box<dyn Fitted>> {
        let Some(study) = previous.find::<Study>() else { return self.fit(series, context) };
        let winner = study.best()?.replay(&*self.space).refit(previous, series, context)?;
        self.account(&Arc::new(study.clone()), winner)
    }

    fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>>> {
        if !self.pooled {
            return timeseries_core::fit_each(self, fleet, context);
        }
        let (backtest, trial_context) =
            self.plan(fleet.iter().map(Series::len).max().unwrap_or(0), context);
        // Only the series that the plainest model can be scored on count, so that a trial cannot
        // win by failing on the hard ones.
        let is_usable = |series: &&Series| {
            let plain = backtest.run(&LastValue, series, &trial_context);
            plain.and_then(|scores| (self.loss.1)(&scores)).is_ok()
        };
        let usable = Vec::from_iter(fleet.iter().filter(is_usable).cloned());
        let study = self.search(context, |model, _| {
            let losses = backtest.run_many(model, &usable, &trial_context).into_iter();
            Ok(stats::mean(
                &losses.map(|scores| (self.loss.1)(&scores?)).collect::<Result<Vec<_>>>()?,
            ))
        });
        let fits = study.map(Arc::new).and_then(|study| {
            let fits = study.best()?.replay(&*self.space).fit_many(fleet, context);
            Ok(fits.into_iter().map(|winner| self.account(&study, winner?)).collect())
        });
        fits.unwrap_or_else(|error| vec![Err(error); fleet.len()])
    }
}

/// Forecasts the last value.
#[derive(Debug)]
struct LastValue;

impl Forecaster for LastValue {
    fn fit(&self, series: &Series, _: &Context) -> Result<Box<dyn Fitted>> {
        History::new(series).map(|history| history.as_random_walk())
    }
}

impl fmt::Debug for Tuned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tuned")
            .field("budget", &self.budget)
            .field("loss", &self.loss.0)
            .finish_non_exhaustive()
    }
}
