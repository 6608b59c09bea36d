//! The questions of a capacity review, to be put to each series of a fleet.

use std::fmt;

use ndarray::{Array1, ArrayView1, CowArray, s};

use super::outlook::with_paths;
use super::room::{Room, is_named_free_space, may_be_free_space};
use super::{Answer, Crossing, LastSeen, Need, Threshold};
use crate::stat::EventsModel;
use crate::text::rounded;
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

#[derive(Clone, Copy, Debug)]
struct WhatIf {
    change: Change,
    from: Option<When>,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Growth(f64),
    Faster(f64),
    Capacity(Quantity),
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

    /// The forecast under the what-ifs, by a model that stands at the end of `series`.
    ///
    /// # Errors
    /// Those of the model's forecast and of [`check`](Self::check). [`Error::InvalidParameter`] for a date
    /// outside the horizon, or for an event in it whose effect is [unknown](EventsModel::check_seen).
    pub fn forecast(
        &self,
        series: &Series,
        fitted: &dyn Fitted,
        request: impl Into<Request>,
    ) -> Result<Forecast> {
        let forecast = self.under_load(series, fitted, &request.into())?;
        if !self.looks_past_bounds(series) {
            return Ok(forecast);
        }
        let [gains, _] = self.gains(series, &forecast)?;
        let (least, most) = self.bounds(series, fitted);
        forecast.map_by_step(|step, value| (value + gains[step]).max(least).min(most))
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
        let request = with_paths(request.into().with_quantiles([]));
        let forecast = self.under_load(series, fitted, &request)?;
        let need = self.need(series, &forecast)?;
        let timeline = forecast.timeline().clone();
        let [gains, raises] = self.gains(series, &forecast)?;
        let mut paths = forecast.into_paths();
        if gains.iter().any(|&gain| gain != 0.0) {
            paths += &gains;
        }
        let crossing = self.threshold.map(|threshold| {
            let is_raised = raises.iter().any(|&raise| raise != 0.0);
            let lowered =
                if is_raised { CowArray::from(&paths - &raises) } else { paths.view().into() };
            let crossing = Crossing::new(threshold, series, timeline.clone(), lowered.view())?;
            Ok::<_, Error>(crossing.raised_by(raises.last().copied().unwrap_or(0.0)))
        });

        let extent = |path: ArrayView1<'_, f64>| {
            stats::extent(path.as_standard_layout().as_slice().unwrap_or_default())
        };
        let (lows, highs): (Vec<_>, Vec<_>) = paths.rows().into_iter().map(extent).unzip();
        let (least, most) = self.bounds(series, fitted);
        let bounded = |value: f64| value.max(least).min(most);
        Ok(Answer {
            subject: series.slice(..0).regridded(timeline, |_| Vec::new())?,
            horizon: paths.ncols(),
            last_seen: LastSeen::of(series),
            has_ended: false,
            peaks: stats::quantiles(&highs, [0.5, 0.95]).map(bounded),
            troughs: stats::quantiles(&lows, [0.5, 0.05]).map(bounded),
            crossing: crossing.transpose()?,
            need,
        })
    }

    /// Each what-if in words.
    pub fn what_ifs(&self) -> impl Iterator<Item = String> {
        self.what_ifs.iter().map(WhatIf::to_string)
    }

    /// The threshold at each step of `forecast`.
    #[cfg(feature = "report")]
    pub(crate) fn limits(&self, series: &Series, forecast: &Forecast) -> Result<Vec<f64>> {
        let Some(threshold) = self.threshold else { return Ok(Vec::new()) };
        let [_, raises] = self.gains(series, forecast)?;
        Ok((raises + threshold.on(series)?.value()).to_vec())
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
        let reason = match self.is_lower() {
            true if series.capacity().is_some_and(is_over) => {
                "as free space, it is more than its capacity"
            }
            false if is_about_capacity && is_named_free_space(series) => {
                "by its name it is free space, which needs a threshold from below"
            }
            _ => return Ok(()),
        };
        Err(Error::parameter("threshold", reason))
    }

    /// The forecast with the what-ifs that change the load.
    fn under_load(
        &self,
        series: &Series,
        fitted: &dyn Fitted,
        request: &Request,
    ) -> Result<Forecast> {
        self.check()?;
        self.check_side(series)?;
        if let Some(events) = fitted.find::<EventsModel>() {
            events.check_seen(&fitted.timeline(), request.horizon())?;
        }
        let request = match (self.looks_past_bounds(series), self.is_lower()) {
            (false, _) => request.clone(),
            (true, true) => request.clone().as_free_space(),
            (true, false) => request.clone().without_ceiling(),
        };
        let mut forecast = fitted.forecast(&request)?;
        for what_if in &self.what_ifs {
            let first = what_if.first_step(&forecast)?;
            let (share, fixed) = match what_if.change {
                Change::Growth(share) => (share, Room::of(series, self.threshold)?.idle_value()?),
                Change::Faster(share) if first == 0 => (share, LastSeen::of(series).value),
                Change::Faster(share) => (share, forecast.point()[first - 1]),
                Change::Capacity(_) => continue,
            };
            forecast = forecast.map_by_step(|step, value| {
                if step < first { value } else { value + share * (value - fixed) }
            })?;
        }
        Ok(forecast)
    }

    /// What added capacity adds to the value of each step, and to its threshold.
    fn gains(&self, series: &Series, forecast: &Forecast) -> Result<[Array1<f64>; 2]> {
        let mut all = [(); 2].map(|()| Array1::zeros(forecast.horizon()));
        for what_if in &self.what_ifs {
            let Change::Capacity(amount) = what_if.change else { continue };
            let first = what_if.first_step(forecast)?;
            let gains = Room::of(series, self.threshold)?.gains(amount, series)?;
            for (steps, gain) in all.iter_mut().zip(gains) {
                steps.slice_mut(s![first..]).map_inplace(|step| *step += gain);
            }
        }
        Ok(all)
    }

    fn need(&self, series: &Series, forecast: &Forecast) -> Result<Option<Need>> {
        let Some((until, confidence)) = self.last_until else { return Ok(None) };
        let (steps, paths) = (self.least_horizon(forecast.timeline())?, forecast.paths());
        if steps > paths.ncols() {
            return Err(after_the_horizon(until, forecast.timeline(), paths.ncols()));
        }
        let room = Room::of(series, self.threshold)?;
        let threshold = room.threshold.unwrap_or(Threshold::above(0.0));
        let paths = paths.slice(s![.., ..steps]);
        let mut held =
            Vec::from_iter(paths.rows().into_iter().map(|path| threshold.level_held(path)));
        let level = if room.is_free_space() { 1.0 - confidence } else { confidence };
        let [capacity, more] = room.needed_for(stats::select_quantile(&mut held, level));
        Ok(Some(Need { until, confidence, capacity, to_add: if more < 0.0 { 0.0 } else { more } }))
    }
}

impl WhatIf {
    fn first_step(&self, forecast: &Forecast) -> Result<usize> {
        let (timeline, horizon) = (forecast.timeline(), forecast.horizon());
        let Some(from) = self.from else { return Ok(0) };
        match usize::try_from(from.step_on(timeline)?.max(0)).unwrap_or(usize::MAX) {
            _ if from.step_after(timeline)? < 0 => Err(before_the_forecast(from, timeline)),
            first if first >= horizon => Err(after_the_horizon(from, timeline, horizon)),
            first => Ok(first),
        }
    }
}

impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by = |share: f64, [more, less]: [&str; 2]| {
            format!("{}% {}", rounded(100.0 * share.abs()), if share < 0.0 { less } else { more })
        };
        match self.change {
            Change::Growth(share) => write!(f, "the load is {}", by(share, ["higher", "lower"])),
            Change::Faster(share) => write!(f, "it moves {}", by(share, ["faster", "slower"])),
            Change::Capacity(amount) => write!(
                f,
                "capacity {} by {}",
                if amount.value() < 0.0 { "shrinks" } else { "grows" },
                Quantity::new(amount.value().abs(), amount.unit())
            ),
        }?;
        self.from.map_or(Ok(()), |from| write!(f, " from {from}"))
    }
}

fn before_the_forecast(date: When, timeline: &Timeline) -> Error {
    let start = timeline.label(0);
    Error::parameter("date", format!("{date} lies before the forecast, which starts at {start}"))
}

fn after_the_horizon(date: When, timeline: &Timeline, horizon: usize) -> Error {
    let end = timeline.label(horizon - 1);
    Error::parameter("date", format!("{date} lies past the horizon, which ends at {end}"))
}
