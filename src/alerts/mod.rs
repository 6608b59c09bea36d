//! Alerts: for each new point, what was expected, a score, and whether an incident opens or ends.
//!
//! A forecast's band is passed by its share of normal points, which is far too often for a pager. So a
//! point is judged against the most unusual that the series has been: its value and its distance from the
//! usual day, alone and averaged over 6, 24 and 96 steps.
//!
//! ```
//! use timeseries_forecast::alerts::{Alerts, Direction, Phase};
//! use timeseries_forecast::Series;
//!
//! // Two weeks of hours, with an outage from hour 300 to hour 305.
//! let load = |hour: usize| if (300..306).contains(&hour) { 0.0 } else { 50.0 + (hour % 24 + hour % 5) as f64 };
//! let series = (0..336).map(load).collect::<Series>().with_seasons([24]);
//! let assessed = Alerts::new().only(Direction::Down).min_deviation(10.0).replay(&series);
//!
//! let alerts = Vec::from_iter((0..336).filter(|&hour| assessed[hour].is_alert()));
//! assert_eq!(alerts, [300]);
//! assert!(assessed[305].phase == Phase::Open && assessed[305].expected > 50.0);
//! ```
//!
//! In a service, give the rules to [`Online::alerts`](crate::Online::alerts).

mod baseline;
mod extremes;
mod incident;
mod monitor;
mod records;

pub(crate) use monitor::Monitor;
use serde::{Deserialize, Serialize};

use crate::Series;

/// The rules for alerts. They need no model and no threshold.
///
/// | Setting | Default |
/// |---|---|
/// | [`only`](Self::only) | both directions |
/// | [`min_deviation`](Self::min_deviation) | 0 |
/// | [`persistence`](Self::persistence) | 1 step |
/// | [`recovery`](Self::recovery) | 12 steps |
/// | [`accept_after`](Self::accept_after) | a main season, which is a day for most steps |
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
#[doc(alias = "anomaly", alias = "anomalies")]
pub struct Alerts {
    only: Option<Direction>,
    min_deviation: f64,
    persistence: usize,
    recovery: usize,
    accept_after: Option<usize>,
}

/// Which way a value strays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// Under what was expected.
    Down,
    /// Over it.
    Up,
}

/// Where a step stands in the life of an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Phase {
    /// There is none.
    Normal,
    /// One opens: this is the alert.
    Opened,
    /// It goes on.
    Open,
    /// It is over, as the series has been back for long enough.
    Recovered,
    /// It is over, as it has lasted so long that it is the new normal.
    Accepted,
}

/// What was made of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// From earlier steps only; NaN for the first. An open incident does not move it.
    pub expected: f64,
    /// How unusual the step is, from 0. Past 1 it counts toward an alert.
    pub score: f64,
    /// That of the incident, or else of the score.
    pub direction: Direction,
    /// Whether an incident opens, goes on or ends.
    pub phase: Phase,
}

impl Assessment {
    /// Whether an incident opens here.
    pub fn is_alert(&self) -> bool {
        self.phase == Phase::Opened
    }
}

impl Default for Alerts {
    fn default() -> Self {
        Self { only: None, min_deviation: 0.0, persistence: 1, recovery: 12, accept_after: None }
    }
}

impl Alerts {
    /// With the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Alerts in this direction only.
    pub fn only(self, direction: Direction) -> Self {
        Self { only: Some(direction), ..self }
    }

    /// Sets the least distance from what was expected that matters, in the series' unit.
    pub fn min_deviation(self, distance: f64) -> Self {
        Self { min_deviation: distance.max(0.0), ..self }
    }

    /// Sets how many unusual steps in a row open an incident.
    pub fn persistence(self, steps: usize) -> Self {
        Self { persistence: steps.max(1), ..self }
    }

    /// Sets how many usual steps in a row end it.
    pub fn recovery(self, steps: usize) -> Self {
        Self { recovery: steps.max(1), ..self }
    }

    /// Sets after how many steps an incident is a lasting change, and the new normal.
    pub fn accept_after(self, steps: usize) -> Self {
        Self { accept_after: Some(steps.max(1)), ..self }
    }

    /// What each step would have been made of as it came. None is judged by a later one.
    pub fn replay(&self, series: &Series) -> Vec<Assessment> {
        self.monitor_after(series).1
    }

    pub(crate) fn monitor_after(self, series: &Series) -> (Monitor, Vec<Assessment>) {
        // Not the main season, which depends on the length and so on later steps.
        let seasons = series.seasons();
        let period = seasons.iter().rfind(|&period| seasons.contains(&(7 * period)));
        let mut monitor = Monitor::new(self, period.or(seasons.first()).copied());
        let assessments = series.values().iter().map(|&value| monitor.check(value)).collect();
        (monitor, assessments)
    }
}
