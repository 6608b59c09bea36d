//! Days that differ from the rest.

use std::ops::RangeInclusive;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::{Error, Period, Result, Series, Timeline, When};

/// One occurrence of a holiday or another recurring event. Occurrences of one name share their
/// effect, and each day of the window has its own.
///
/// ```
/// use timeseries_core::{Holiday, jiff::civil::date};
///
/// // From Christmas Eve to Boxing Day.
/// let christmas = [2025, 2026].map(|year| Holiday::new("christmas", date(year, 12, 25)).window(-1, 1));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Holiday {
    /// The event.
    pub name: String,
    /// Its day, in the series' time zone.
    pub date: Date,
    /// The first day that it affects, counted from `date`: from −366 to 0.
    pub lower_window: i32,
    /// The last day that it affects: from 0 to 366.
    pub upper_window: i32,
    /// The deviation of the prior on its effect, if not the model's usual one.
    pub prior_scale: Option<f64>,
    /// What it multiplies the usual values by, if that is known and not to be learnt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub factor: Option<f64>,
    /// The labels that a series must have for it to [apply](Self::applies_to). With none, it is for all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<(String, String)>,
    /// Its start and its end, if it does not last whole days.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub during: Option<[When; 2]>,
}

impl Holiday {
    /// On one day.
    pub fn new(name: impl Into<String>, date: Date) -> Self {
        Self {
            name: name.into(),
            date,
            lower_window: 0,
            upper_window: 0,
            prior_scale: None,
            factor: None,
            labels: Vec::new(),
            during: None,
        }
    }

    /// Extends it to the days around.
    pub fn window(self, lower_window: i32, upper_window: i32) -> Self {
        Self { lower_window, upper_window, ..self }
    }

    /// Sets its own prior scale.
    pub fn prior_scale(self, scale: f64) -> Self {
        Self { prior_scale: Some(scale), ..self }
    }

    /// Gives its effect: 1.5 for half as much again as usual, on each day of its window.
    pub fn factor(self, factor: f64) -> Self {
        Self { factor: Some(factor), ..self }
    }

    /// Makes it hold only for the series with this label. The label `unique_id` also stands for a series' name.
    pub fn only_for(mut self, label: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.push((label.into(), value.into()));
        self
    }

    /// Makes it last from `start` until just before `end`, in place of whole days. On a step that it covers
    /// in part, it has that part of its effect.
    pub fn between(self, start: When, end: When) -> Self {
        let date = |when: When| {
            when.time_in(&TimeZone::UTC).map(|time| TimeZone::UTC.to_datetime(time).date())
        };
        let (first, last) = date(start).zip(date(end)).unwrap_or((self.date, self.date));
        let days = (last.duration_since(first).as_hours() / 24) as i32;
        Self { date: first, during: Some([start, end]), ..self.window(0, days) }
    }

    /// Whether `series` has its labels, whose titles may be in any case.
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] if the series has no such label, and so could not tell.
    pub fn applies_to(&self, series: &Series) -> Result<bool> {
        let key = |title: &str| {
            title.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
        };
        self.labels.iter().try_fold(true, |applies, (label, value)| {
            let wanted = key(label);
            let own = series.labels().find(|(name, _)| key(name) == wanted || wanted == "metric" && *name == Series::METRIC);
            let is_name = ["uniqueid", "series", "seriesid", "id", "itemid"].contains(&wanted.as_str());
            match own {
                None if !is_name => {
                    let reason = format!(
                        "`{}` is for the series whose `{}` is `{}`, and this one has no such label: \
                         rename that column to a label, to `unique_id`, or to `note`",
                        self.name.escape_debug(), label.escape_debug(), value.escape_debug()
                    );
                    Err(Error::parameter("event", reason))
                }
                own => Ok(applies && (own.is_some_and(|(_, own)| own == value) || is_name && series.name() == value)),
            }
        })
    }

    /// The steps that it covers among the first `len` of `timeline`, each with the share that it covers. There are
    /// none unless it lasts [between](Self::between) two times.
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] if the timeline has no times.
    pub fn shares_on(&self, timeline: &Timeline, len: usize) -> Result<Vec<(usize, f64)>> {
        let Some(ends) = self.during else { return Ok(Vec::new()) };
        let [Some(start), Some(end)] = ends.map(|when| when.time_in(timeline.zone()?)) else {
            return Err(Error::parameter("events", "the series has no dates"));
        };
        let [first, last] = [start, end].map(|time| timeline.nearest(time).unwrap_or(0));
        let steps =
            (first - 1).clamp(0, len as i64) as usize..(last + 2).clamp(0, len as i64) as usize;
        let share = |step: usize| {
            let (from, to) = (timeline.time(step)?, timeline.time(step + 1)?);
            let covered = to.min(end).duration_since(from.max(start));
            covered.is_positive().then(|| (step, covered.div_duration_f64(to.duration_since(from))))
        };
        Ok(steps.filter_map(share).collect())
    }

    /// The days of its window.
    pub fn days(&self) -> RangeInclusive<Date> {
        let day = |offset: i32| self.date.saturating_add(offset.clamp(-366, 366).days());
        day(self.lower_window)..=day(self.upper_window)
    }

    /// The same days as a period.
    pub fn period(&self) -> Period {
        Period::new(*self.days().start(), *self.days().end())
    }

    /// Fails if the window or the factor is out of range.
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] in that case.
    pub fn check(&self) -> Result<()> {
        if self.factor.is_some_and(|factor| !(0.0..=1e6).contains(&factor)) {
            let reason = format!("that of `{}` must be from 0 to a million", self.name);
            return Err(Error::parameter("factor", reason));
        }
        if let Some([start, end]) =
            self.during.map(|ends| ends.map(|when| when.time_in(&TimeZone::UTC)))
            && start.is_none_or(|start| end <= Some(start))
        {
            return Err(Error::parameter(
                "event",
                format!("`{}` must end after it starts", self.name),
            ));
        }
        if (-366..=0).contains(&self.lower_window) && (0..=366).contains(&self.upper_window) {
            return Ok(());
        }
        let reason =
            format!("`{}` must start 0 to −366 days from its date, and end 0 to 366", self.name);
        Err(Error::parameter("holiday window", reason))
    }
}
