//! What a fitted model says about itself.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What was chosen, whether the search converged, and what was done about the data.
///
/// ```
/// use timeseries_core::{Stop, Summary};
///
/// let summary = Summary::new("ETS(A,N,N)").with_parameter("alpha", 0.25).with_stop(Stop::Converged);
/// assert_eq!(summary.parameter("alpha"), Some(0.25));
/// assert_eq!(summary.to_string(), "ETS(A,N,N), converged\n  alpha 0.25");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The model, such as `ETS(A,Ad,N)`.
    pub model: String,
    /// Estimates and scores, by name.
    pub parameters: Vec<(String, f64)>,
    /// Why the search ended; `None` for a model that needs no search.
    pub stop: Option<Stop>,
    /// How many steps of the history had no value.
    pub missing: usize,
    /// Fallbacks, repairs and transforms, in plain words.
    pub notes: Vec<String>,
}

impl Summary {
    /// A summary that only names its model.
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), parameters: vec![], stop: None, missing: 0, notes: vec![] }
    }

    /// Adds an estimate or a score.
    pub fn with_parameter(mut self, name: impl Into<String>, value: f64) -> Self {
        self.parameters.push((name.into(), value));
        self
    }

    /// Says why the search ended.
    pub fn with_stop(self, stop: Stop) -> Self {
        Self { stop: Some(stop), ..self }
    }

    /// Adds notes.
    pub fn with_notes(mut self, notes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.notes.extend(notes.into_iter().map(Into::into));
        self
    }

    /// The estimate or score of that name.
    pub fn parameter(&self, name: &str) -> Option<f64> {
        self.parameters.iter().find(|(other, _)| other == name).map(|&(_, value)| value)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.model)?;
        if let Some(stop) = self.stop {
            write!(f, ", {stop}")?;
        }
        for (position, (name, value)) in self.parameters.iter().enumerate() {
            let separator = if position == 0 { "\n  " } else { ", " };
            write!(f, "{separator}{name} {}", crate::text::rounded(*value))?;
        }
        if self.missing > 0 {
            write!(f, "\n  missing values: {}", self.missing)?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

/// Why a search or a training run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stop {
    /// It stopped improving.
    Converged,
    /// It used up its iterations or epochs.
    IterationLimit,
    /// The context's time limit passed.
    Deadline,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "stopped at the iteration limit",
            Self::Deadline => "stopped at the time limit",
        })
    }
}
