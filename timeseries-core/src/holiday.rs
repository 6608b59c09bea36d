//! Days that differ from the rest.

use std::ops::RangeInclusive;

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Error, Period, Result};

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
        if (-366..=0).contains(&self.lower_window) && (0..=366).contains(&self.upper_window) {
            return Ok(());
        }
        let reason =
            format!("`{}` must start 0 to −366 days from its date, and end 0 to 366", self.name);
        Err(Error::parameter("holiday window", reason))
    }
}
