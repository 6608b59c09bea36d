//! Days that differ from the rest.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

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
}

impl Holiday {
    /// On one day.
    pub fn new(name: impl Into<String>, date: Date) -> Self {
        Self { name: name.into(), date, lower_window: 0, upper_window: 0, prior_scale: None }
    }

    /// Extends it to the days around.
    pub fn window(self, lower_window: i32, upper_window: i32) -> Self {
        Self { lower_window, upper_window, ..self }
    }

    /// Sets its own prior scale.
    pub fn prior_scale(self, scale: f64) -> Self {
        Self { prior_scale: Some(scale), ..self }
    }

    /// Fails if the window is out of range.
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] in that case.
    pub fn check(&self) -> Result<()> {
        if (-366..=0).contains(&self.lower_window) && (0..=366).contains(&self.upper_window) {
            return Ok(());
        }
        let reason =
            format!("`{}` must start 0 to −366 days from its date, and end 0 to 366", self.name);
        Err(Error::parameter("holiday window", reason))
    }
}
