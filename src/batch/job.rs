//! The settings of a batch job.

use std::sync::Arc;

use jiff::Timestamp;

use super::recipe::NamedRecipe;
use crate::alerts::Alerts;
use crate::capacity::{Horizon, Review};
use crate::units::Quantity;
use crate::{Bounded, Context, Error, Forecaster, Holiday, Request, Result, by_name};

/// What to fit to each series, and what is wanted of it. The [module](crate::batch) has an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Job {
    model: Model,
    pub(super) horizon: Option<Horizon>,
    levels: Vec<f64>,
    pub(super) seasons: Option<Vec<usize>>,
    bounds: [Quantity; 2],
    pub(super) holidays: Option<Vec<Holiday>>,
    pub(crate) review: Option<Review>,
    pub(crate) alerts: Option<Alerts>,
    pub(super) now: Option<Timestamp>,
    pub(crate) sum_by: Option<Vec<String>>,
    pub(super) is_reported: bool,
    pub(crate) context: Context,
}

#[derive(Clone, Debug)]
enum Model {
    Given(Arc<dyn Forecaster>),
    Named(String),
}

impl Job {
    /// Fits `forecaster` to each series, and gives the quantiles 0.1 and 0.9.
    pub fn new(forecaster: impl Forecaster + 'static) -> Self {
        Self::of(Model::Given(Arc::new(forecaster)))
    }

    /// The same for the [model of this name](by_name). It follows the local clock of a series that has a time
    /// zone, and learns the effects of its regressors. Later jobs fit its saved series by this name too.
    ///
    /// # Errors
    /// Those of [`by_name`].
    pub fn by_name(name: &str) -> Result<Self> {
        by_name(name).map(|_| Self::of(Model::Named(name.into())))
    }

    fn of(model: Model) -> Self {
        Self {
            model,
            horizon: None,
            levels: vec![0.1, 0.9],
            seasons: None,
            bounds: [f64::NEG_INFINITY.into(), f64::INFINITY.into()],
            holidays: None,
            review: None,
            alerts: None,
            now: None,
            sum_by: None,
            is_reported: false,
            context: Context::new(1),
        }
    }

    /// Sets how far to forecast. The default is each series' [usual horizon](Review::usual_horizon).
    pub fn horizon(self, horizon: Horizon) -> Self {
        Self { horizon: Some(horizon), ..self }
    }

    /// Sets the levels of the quantiles.
    pub fn quantiles(self, levels: impl IntoIterator<Item = f64>) -> Self {
        Self { levels: levels.into_iter().collect(), ..self }
    }

    /// Declares the seasonal periods, in steps.
    pub fn seasons(self, periods: impl IntoIterator<Item = usize>) -> Self {
        Self { seasons: Some(periods.into_iter().collect()), ..self }
    }

    /// Sets the lowest value of any forecast. A saved series keeps its own bounds too.
    pub fn min(self, min: impl Into<Quantity>) -> Self {
        Self { bounds: [min.into(), self.bounds[1]], ..self }
    }

    /// Sets the highest value of any forecast.
    pub fn max(self, max: impl Into<Quantity>) -> Self {
        Self { bounds: [self.bounds[0], max.into()], ..self }
    }

    /// Sets the holidays and planned events. They replace those of a saved series.
    #[doc(alias = "events")]
    pub fn holidays(self, holidays: impl IntoIterator<Item = Holiday>) -> Self {
        Self { holidays: Some(holidays.into_iter().collect()), ..self }
    }

    /// Puts these questions to each series. Its what-ifs change the forecasts too.
    pub fn review(self, review: Review) -> Self {
        Self { review: Some(review), ..self }
    }

    /// Judges each step of each export by these rules.
    pub fn alerts(self, rules: Alerts) -> Self {
        Self { alerts: Some(rules), ..self }
    }

    /// Marks the answer of a series that stopped [well before](crate::capacity::LastSeen::has_ended) this time,
    /// and has the alerts take the steps until then as silence, also for saved series that are absent from a run.
    pub fn now(self, now: Timestamp) -> Self {
        Self { now: Some(now), ..self }
    }

    /// Forecasts the [sums](crate::fleet::sum_by) of the series that agree in these labels. All series are then
    /// held in memory, and each is saved beside its sum.
    pub fn sum_by(self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { sum_by: Some(labels.into_iter().map(Into::into).collect()), ..self }
    }

    /// Also works out what a [report](crate::report::Entry::of) shows of each series.
    #[cfg(feature = "report")]
    pub fn for_report(self) -> Self {
        Self { is_reported: true, ..self }
    }

    /// Takes the seed, the cancel token and the progress hook from `context`.
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Fails on settings that suit no series.
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] in that case.
    pub fn check(&self) -> Result<()> {
        self.request(Request::new(1)).check()?;
        self.review.iter().try_for_each(Review::check)?;
        self.holidays.iter().flatten().try_for_each(Holiday::check)?;
        if let Some(Horizon::Steps(steps)) = self.horizon {
            Request::new(steps).check()?;
        }
        if self.seasons.iter().flatten().any(|&period| period == 0) {
            return Err(Error::parameter("season", "it must have at least 1 step"));
        }
        self.forecaster().check()
    }

    /// What it fits to a new series.
    pub fn forecaster(&self) -> Bounded<Arc<dyn Forecaster>> {
        let forecaster: Arc<dyn Forecaster> = match (&self.model, &self.holidays) {
            (Model::Named(name), holidays) => Arc::new(NamedRecipe::new(name, holidays.clone())),
            (Model::Given(given), None) => given.clone(),
            (Model::Given(given), Some(holidays)) => {
                Arc::new(crate::stat::Events::new(given.clone()).holidays(holidays.clone()))
            }
        };
        Bounded::new(forecaster).min(self.bounds[0]).max(self.bounds[1])
    }

    /// The levels of its quantiles, in order.
    pub fn levels(&self) -> Vec<f64> {
        self.request(Request::new(1)).levels().into()
    }

    pub(super) fn model_name(&self) -> Option<&str> {
        if let Model::Named(name) = &self.model { Some(name) } else { None }
    }

    /// `plain`, with the quantiles and the seed.
    pub(super) fn request(&self, plain: Request) -> Request {
        plain.with_quantiles(self.levels.iter().copied()).with_seed(self.context.seed())
    }
}
