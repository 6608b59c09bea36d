//! The forms that an ETS model can take.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How the noise enters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Errors {
    /// It has one size at every level.
    Additive,
    /// It grows with the level.
    Multiplicative,
}

/// How the level moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Trend {
    /// It stays.
    None,
    /// Along a line.
    Additive,
    /// Along a line that flattens out.
    Damped,
}

/// How the season enters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Season {
    /// There is none.
    None,
    /// It has one size at every level.
    Additive,
    /// It grows with the level.
    Multiplicative,
}

/// Errors, trend and season together, shown as in `ETS(M,Ad,M)[24]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Form {
    /// How the noise enters.
    pub errors: Errors,
    /// How the level moves.
    pub trend: Trend,
    /// How the season enters.
    pub season: Season,
    /// The season's length in steps; 1 without a season.
    pub period: usize,
}

impl Form {
    pub(super) fn has_trend(self) -> bool {
        self.trend != Trend::None
    }

    pub(super) fn has_season(self) -> bool {
        self.season != Season::None
    }

    pub(super) fn needs_positive_data(self) -> bool {
        self.errors == Errors::Multiplicative || self.season == Season::Multiplicative
    }

    /// Additive noise divided by a multiplicative season has no finite variance.
    pub(super) fn has_finite_variance(self) -> bool {
        self.errors == Errors::Multiplicative || self.season != Season::Multiplicative
    }

    /// The free values of the initial state. The seasonal ones have a fixed sum.
    pub(super) fn initial_values(self) -> usize {
        usize::from(self.has_trend()) + self.period
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = ["A", "M"][self.errors as usize];
        let trend = ["N", "A", "Ad"][self.trend as usize];
        let season = ["N", "A", "M"][self.season as usize];
        write!(f, "ETS({errors},{trend},{season})")?;
        if self.has_season() { write!(f, "[{}]", self.period) } else { Ok(()) }
    }
}
