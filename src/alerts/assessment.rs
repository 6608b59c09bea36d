//! What is made of one step.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Which way a value strays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// Under what was expected.
    Down,
    /// Over it.
    Up,
}

impl Direction {
    pub(super) const BOTH: [Self; 2] = [Self::Down, Self::Up];

    pub(super) fn of(deviation: f64) -> Self {
        if deviation < 0.0 { Self::Down } else { Self::Up }
    }

    pub(super) fn sign(self) -> f64 {
        if self == Self::Up { 1.0 } else { -1.0 }
    }
}

/// What is wrong in an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// The values are too low.
    Low,
    /// They are too high.
    High,
    /// They are missing for much longer than usual.
    Silent,
    /// One value repeats for much longer than usual.
    Frozen,
}

impl Kind {
    /// `low`, `high`, `silent` or `frozen`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::High => "high",
            Self::Silent => "silent",
            Self::Frozen => "frozen",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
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
    /// The lowest value that is not unusual by itself. Several values in a row can be unusual short of it. While too
    /// little has been seen, it is 0, or −∞ for a series that has been negative.
    pub lower: f64,
    /// The highest; infinite while too little has been seen.
    pub upper: f64,
    /// How unusual the step is, from 0. Past 1 it counts toward an alert.
    pub score: f64,
    /// That of the incident, or else of the score.
    pub direction: Direction,
    /// Whether an incident opens, goes on or ends.
    pub phase: Phase,
    /// That of the incident, if there is one.
    pub kind: Option<Kind>,
    /// The number of steps since the incident began, which may be before it opened.
    pub age: usize,
}

impl Assessment {
    /// Whether an incident opens here.
    pub fn is_alert(&self) -> bool {
        self.phase == Phase::Opened
    }

    /// Whether an incident is open after this step.
    pub fn is_open(&self) -> bool {
        matches!(self.phase, Phase::Opened | Phase::Open)
    }
}
