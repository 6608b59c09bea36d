//! The questions of a capacity review, to be put to each series of a fleet.

use super::basis::{CapacityBasis, is_named_free_space, may_be_free_space};
use super::outlook::with_paths;
use super::tally::{Extremes, Levels, Passages};
use super::what_if::{Change, Scenario, WhatIf, after_the_horizon, before_the_forecast};
use super::{Answer, Crossing, Horizon, LastSeen, Need, Threshold};
use crate::stat::EventsModel;
use crate::units::Quantity;
use crate::{Error, Fitted, Forecast, Request, Result, Series, Timeline, When, stats};

/// Free space may pass its capacity by this factor, as the two are rounded apart.
const MOST_FREE: f64 = 1.02;

/// A threshold, what-ifs, and a date that the capacity must last until.
///
/// With a threshold from [below](Threshold::below), a series is taken for [free space](Request::as_free_space)
/// if it has a capacity, is a size or a percentage, is named so, or is asked a what-if or a need. What-ifs act in the
/// order given, each from its date or from the start, and in addition to the growth that the model expects.
///
/// ```
/// use timeseries_forecast::capacity::Review;
/// use timeseries_forecast::prelude::*;
///
/// // 500 GB are used on the 10th of April, and 2 GB more each day.
/// let days = Timeline::new("2026-01-01T00:00:00Z".parse()?, Step::hours(24));
/// let used = (0..100).map(|day| 302.0 + 2.0 * f64::from(day)).collect::<Series>().on(days);
/// let disk = used.with_unit("GB").with_capacity(600.0);
/// let fitted = Drift.fit(&disk, &Context::new(120))?;
///
/// let review = Review::new()
///     .threshold("90%".parse::<Quantity>()?)
///     .add_capacity("100 GB".parse::<Quantity>()?, Some("2026-04-20".parse()?))
///     .last_until("2026-07-19".parse()?, 0.95);
/// let answer = review.answer(&disk, &*fitted, 120)?;
/// assert_eq!(answer.crossing.and_then(|full| full.median()).map(|day| day.steps), Some(65));
/// assert_eq!(answer.need.map(|need| need.capacity.round()), Some(778.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[doc(alias = "scenario", alias = "what_if")]
#[must_use]
pub struct Review {
    threshold: Option<Threshold>,
    what_ifs: Vec<WhatIf>,
    /// With the confidence.
    last_until: Option<(When, f64)>,
}

impl Review {
    /// One that asks only for peaks and troughs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks when this is reached.
    pub fn threshold(self, threshold: impl Into<Threshold>) -> Self {
        Self { threshold: Some(threshold.into()), ..self }
    }

    /// What if the load is higher by this share, such as 0.3? Free space needs its capacity for that.
    pub fn growth(self, share: f64, from: Option<When>) -> Self {
        self.with(Change::Growth(share), from)
    }

    /// What if the series moves faster by this share? It suits a disk, whose contents stay as its intake grows.
    pub fn faster(self, share: f64, from: Option<When>) -> Self {
        self.with(Change::Faster(share), from)
    }

    /// What if so much capacity is added? A percentage is of today's, or else of the threshold.
    pub fn add_capacity(self, amount: impl Into<Quantity>, from: Option<When>) -> Self {
        self.with(Change::Capacity(amount.into()), from)
    }

    /// Asks what capacity keeps the series from its threshold up to and including `until`, with this
    /// probability. It allows for more load, and not for capacity that a what-if adds.
    pub fn last_until(self, until: When, confidence: f64) -> Self {
        Self { last_until: Some((until, confidence)), ..self }
    }

    fn with(mut self, change: Change, from: Option<When>) -> Self {
        self.what_ifs.push(WhatIf { change, from });
        self
    }

    /// Fails if it could be put to no series.
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] in that case.
    pub fn check(&self) -> Result<()> {
        self.threshold.map_or(Ok(()), Threshold::check)?;
        if self.last_until.is_some_and(|(_, level)| !(level > 0.0 && level < 1.0)) {
            return Err(Error::parameter("confidence", "it must be between 0 and 1, such as 0.95"));
        }
        let is_invalid = |what_if: &&WhatIf| match what_if.change {
            Change::Growth(share) | Change::Faster(share) => !(-1.0..=1e6).contains(&share),
            Change::Capacity(amount) => !amount.value().is_finite(),
        };
        match self.what_ifs.iter().find(is_invalid) {
            Some(what_if) => {
                Err(Error::parameter("what-if", format!("`{what_if}` is out of range")))
            }
            None => Ok(()),
        }
    }

    /// The steps from the start of `timeline` that [`last_until`](Self::last_until) asks about; else 0.
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] if that date is over, and those of [`When::step_after`].
    pub fn least_horizon(&self, timeline: &Timeline) -> Result<usize> {
        let Some((until, _)) = self.last_until else { return Ok(0) };
        let steps = usize::try_from(until.step_after(timeline)?).ok().filter(|&steps| steps > 0);
        steps.ok_or_else(|| before_the_forecast(until, timeline))
    }

    /// The default horizon for a forecast of `series` that starts at `next`: [one season](Horizon::one_season), or
    /// with a threshold [half the history](Horizon::half_the_history), and at least the
    /// [`least_horizon`](Self::least_horizon).
    ///
    /// # Errors
    /// Those of [`least_horizon`](Self::least_horizon).
    pub fn usual_horizon(&self, series: &Series, next: &Timeline) -> Result<usize> {
        let usual = match self.threshold {
            Some(_) => Horizon::half_the_history(series, next),
            None => Horizon::one_season(series, next),
        };
        Ok(usual.steps_on(next)?.max(self.least_horizon(next)?))
    }

    /// The forecast under the what-ifs, by a model that stands at the end of `series`.
    ///
    /// # Errors
    /// Those of the model's forecast and of [`check`](Self::check). [`Error::InvalidParameter`] for a date
    /// outside the horizon, or for an event in it whose effect is [unknown](EventsModel::check_seen).
    /// [`Error::FreeSpace`] for an upper threshold on a series that is named as free space.
    pub fn forecast(
        &self,
        series: &Series,
        fitted: &dyn Fitted,
        request: impl Into<Request>,
    ) -> Result<Forecast> {
        let (request, scenario) = self.prepare(series, fitted, request.into())?;
        changed(fitted.forecast(&request)?, &scenario, self.bounds(series, fitted))
    }

    /// The answers for one series, over the request's horizon.
    ///
    /// # Errors
    /// Those of [`forecast`](Self::forecast), and of [`Outlook::crossing`](super::Outlook::crossing).
    pub fn answer(
        &self,
        series: &Series,
        fitted: &dyn Fitted,
        request: impl Into<Request>,
    ) -> Result<Answer> {
        let (_, answer) =
            self.forecast_and_answer(series, fitted, request.into().with_quantiles([]))?;
        Ok(answer)
    }

    /// The [`forecast`](Self::forecast), without paths, and the [`answer`](Self::answer), in the time that the
    /// answer alone takes. No path is kept, so a long horizon needs little memory.
    ///
    /// # Errors
    /// As for [`answer`](Self::answer).
    pub fn forecast_and_answer(
        &self,
        series: &Series,
        fitted: &dyn Fitted,
        request: impl Into<Request>,
    ) -> Result<(Forecast, Answer)> {
        let (request, scenario) = self.prepare(series, fitted, with_paths(request.into()))?;
        let (timeline, horizon) = (fitted.timeline(), request.horizon());
        let mut levels = self.levels(series, &timeline, &request)?;
        let threshold = self.threshold.map(|given| given.checked(series, horizon)).transpose()?;
        let mut passages = threshold.map(|threshold| Passages::new(threshold, request.paths()));
        let mut extremes = Extremes::new(request.paths());
        let forecast = fitted.stream(&request, &mut |mut values| {
            let step = values.step;
            if !self.what_ifs.is_empty() {
                values = values.map(|value| scenario.under_load(step, value));
            }
            levels.iter_mut().for_each(|levels| levels.see(&values));
            let gain = scenario.gain(step);
            if gain != 0.0 {
                values = values.map(|value| value + gain);
            }
            extremes.see(&values);
            passages.iter_mut().for_each(|passages| passages.see(&values, scenario.raise(step)));
        })?;
        if !extremes.are_finite {
            return Err(Error::Numerical("a path is not finite: try a shorter horizon".into()));
        }

        let crossing = passages.zip(self.threshold).map(|(passages, given)| {
            Crossing::new(&passages, given.limit(), series, timeline.clone(), horizon)
                .raised_by(scenario.raise(horizon - 1))
        });
        let (least, most) = self.bounds(series, fitted);
        let bounded = |value: f64| value.max(least).min(most);
        let answer = Answer {
            subject: series.slice(..0).regridded(timeline, |_| Vec::new())?,
            horizon,
            last_seen: LastSeen::of(series),
            has_ended: false,
            peaks: stats::quantiles(&extremes.highs, [0.5, 0.95]).map(bounded),
            troughs: stats::quantiles(&extremes.lows, [0.5, 0.05]).map(bounded),
            crossing,
            need: self.need(series, levels)?,
        };
        Ok((changed(forecast, &scenario, (least, most))?, answer))
    }

    /// Each what-if in words.
    pub fn what_ifs(&self) -> impl Iterator<Item = String> {
        self.what_ifs.iter().map(WhatIf::to_string)
    }

    /// The threshold at each step.
    pub(crate) fn limits(
        &self,
        series: &Series,
        fitted: &dyn Fitted,
        request: &Request,
    ) -> Result<Vec<f64>> {
        let Some(threshold) = self.threshold else { return Ok(Vec::new()) };
        let (_, scenario) = self.prepare(series, fitted, request.clone())?;
        let limit = threshold.on(series)?.value();
        Ok((0..request.horizon()).map(|step| limit + scenario.raise(step)).collect())
    }

    fn is_lower(&self) -> bool {
        self.threshold.is_some_and(|threshold| !threshold.is_upper)
    }

    /// Whether the model is asked how far the series would go past its bound on the threshold's side.
    fn looks_past_bounds(&self, series: &Series) -> bool {
        !self.what_ifs.is_empty()
            || self.last_until.is_some()
            || self.is_lower() && may_be_free_space(series)
    }

    /// Those that the results are held within afterwards.
    fn bounds(&self, series: &Series, fitted: &dyn Fitted) -> (f64, f64) {
        if self.looks_past_bounds(series) {
            fitted.summary().bounds.into_inner()
        } else {
            (f64::NEG_INFINITY, f64::INFINITY)
        }
    }

    /// Every answer would be upside down if free space were taken for what is used, or the other way round.
    fn check_side(&self, series: &Series) -> Result<()> {
        let is_growth = |what_if: &WhatIf| !matches!(what_if.change, Change::Faster(_));
        let is_about_capacity = self.threshold.and(series.capacity()).is_some()
            || self.last_until.is_some()
            || self.what_ifs.iter().any(is_growth);
        let is_over = |capacity: f64| LastSeen::of(series).value > MOST_FREE * capacity;
        match self.is_lower() {
            true if series.capacity().is_some_and(is_over) => {
                Err(Error::parameter("threshold", "as free space, it is more than its capacity"))
            }
            false if is_about_capacity && is_named_free_space(series) => Err(Error::FreeSpace),
            _ => Ok(()),
        }
    }

    /// What the model is asked, and what then happens to its steps.
    fn prepare(
        &self,
        series: &Series,
        fitted: &dyn Fitted,
        request: Request,
    ) -> Result<(Request, Scenario)> {
        self.check()?;
        self.check_side(series)?;
        request.check()?;
        if let Some(events) = fitted.find::<EventsModel>() {
            events.check_seen(&fitted.timeline(), request.horizon())?;
        }
        let request = match (self.looks_past_bounds(series), self.is_lower()) {
            (false, _) => request,
            (true, true) => request.as_free_space(),
            (true, false) => request.without_ceiling(),
        };
        let scenario = Scenario::new(&self.what_ifs, self.threshold, series, fitted, &request)?;
        Ok((request, scenario))
    }

    /// The tally that [`need`](Self::need) takes, if that is asked.
    fn levels(
        &self,
        series: &Series,
        timeline: &Timeline,
        request: &Request,
    ) -> Result<Option<Levels>> {
        let Some((until, _)) = self.last_until else { return Ok(None) };
        let steps = self.least_horizon(timeline)?;
        if steps > request.horizon() {
            return Err(after_the_horizon(until, timeline, request.horizon()));
        }
        let threshold =
            CapacityBasis::of(series, self.threshold)?.threshold.unwrap_or(Threshold::above(0.0));
        Ok(Some(Levels::new(threshold, request.paths(), steps)))
    }

    fn need(&self, series: &Series, levels: Option<Levels>) -> Result<Option<Need>> {
        let Some(((until, confidence), levels)) = self.last_until.zip(levels) else {
            return Ok(None);
        };
        let basis = CapacityBasis::of(series, self.threshold)?;
        let level = if basis.is_free_space() { 1.0 - confidence } else { confidence };
        let [capacity, more] =
            basis.needed_for(stats::select_quantile(&mut levels.into_held(), level));
        Ok(Some(Need { until, confidence, capacity, to_add: if more < 0.0 { 0.0 } else { more } }))
    }
}

/// The model's `forecast` under the what-ifs, and within `bounds`.
fn changed(forecast: Forecast, scenario: &Scenario, (least, most): (f64, f64)) -> Result<Forecast> {
    forecast.map_by_step(|step, value| {
        (scenario.under_load(step, value) + scenario.gain(step)).max(least).min(most)
    })
}
