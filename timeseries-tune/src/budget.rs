//! When a search ends.

use std::time::Duration;

/// How much more a search may do. A bare count or a duration serves as one.
///
/// ```
/// use std::time::Duration;
/// use timeseries_tune::Budget;
///
/// let whichever_comes_first = Budget::from(200).or_time(Duration::from_secs(60));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[doc(alias = "n_trials", alias = "timeout")]
pub struct Budget {
    pub(crate) trials: usize,
    pub(crate) time: Option<Duration>,
}

impl Budget {
    /// Also starts no trial after `time`, though always a first one.
    pub fn or_time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }
}

impl From<usize> for Budget {
    /// So many sampled trials. Named settings are run on top of those.
    fn from(trials: usize) -> Self {
        Self { trials, time: None }
    }
}

impl From<Duration> for Budget {
    fn from(time: Duration) -> Self {
        Self::from(usize::MAX).or_time(time)
    }
}
