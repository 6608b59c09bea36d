//! The time until a threshold is reached.

use std::fmt;

use jiff::Timestamp;
use ndarray::{ArrayView1, ArrayView2};

use crate::limits::nonzero;
use crate::{Error, Result, Timeline, stats};

/// A limit that matters, such as a full disk.
///
/// ```
/// use timeseries_core::capacity::Threshold;
///
/// let busy_for_three_steps = Threshold::above(80.0).sustained(3);
/// let little_free_space = Threshold::below(5e9);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    value: f64,
    is_upper: bool,
    steps: usize,
}

impl Threshold {
    /// Reached by a value at or above this.
    pub fn above(value: f64) -> Self {
        Self { value, is_upper: true, steps: 1 }
    }

    /// Reached by a value at or below this.
    pub fn below(value: f64) -> Self {
        Self { is_upper: false, ..Self::above(value) }
    }

    /// Counts only so many steps in a row, so that a spike does not. The time is that of their first.
    pub fn sustained(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// The limit itself.
    pub fn value(self) -> f64 {
        self.value
    }

    /// Whether one value is at the limit or past it.
    pub fn is_reached_by(self, value: f64) -> bool {
        self.excess(value) >= 0.0
    }

    /// Fails if it cannot be reached by any series.
    pub fn check(self) -> Result<()> {
        nonzero("number of sustained steps", self.steps)?;
        if self.value.is_finite() {
            Ok(())
        } else {
            Err(Error::parameter("threshold", "it must be finite"))
        }
    }

    fn excess(self, value: f64) -> f64 {
        if self.is_upper { value - self.value } else { self.value - value }
    }

    fn first_in(self, path: ArrayView1<'_, f64>) -> Option<usize> {
        let mut run = 0;
        let last = path.iter().position(|&value| {
            run = if self.is_reached_by(value) { run + 1 } else { 0 };
            run == self.steps
        });
        last.map(|last| last + 1 - self.steps)
    }
}

impl From<f64> for Threshold {
    fn from(value: f64) -> Self {
        Self::above(value)
    }
}

/// A step of a forecast.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moment {
    /// How far ahead it is; 1 is the next step.
    pub steps: usize,
    /// Its time, if the series has times.
    pub time: Option<Timestamp>,
}

/// When a [`Threshold`] is first reached, over many simulated futures. `Display` says it in a sentence.
#[derive(Clone, Debug)]
pub struct Crossing {
    threshold: Threshold,
    timeline: Timeline,
    horizon: usize,
    /// For some steps, ascending, how many paths have reached it by then.
    reached: Vec<(usize, usize)>,
    paths: usize,
    /// How near the median path comes, as a share of the threshold; 0 or more if it gets there.
    nearness: f64,
}

impl Crossing {
    pub(super) fn new(
        threshold: Threshold,
        timeline: Timeline,
        paths: ArrayView2<'_, f64>,
    ) -> Result<Self> {
        threshold.check()?;
        if threshold.steps > paths.ncols() {
            let reason = format!(
                "{} sustained steps do not fit in a horizon of {}",
                threshold.steps,
                paths.ncols()
            );
            return Err(Error::parameter("threshold", reason));
        }
        let mut firsts =
            Vec::from_iter(paths.rows().into_iter().filter_map(|path| threshold.first_in(path)));
        firsts.sort_unstable();
        let ends = (0..firsts.len()).filter(|&at| firsts.get(at + 1) != Some(&firsts[at]));
        let nearest = paths
            .rows()
            .into_iter()
            .map(|path| path.fold(f64::MIN, |most, &own| most.max(threshold.excess(own))));
        let nearness = stats::median(&Vec::from_iter(nearest))
            / if threshold.value == 0.0 { 1.0 } else { threshold.value.abs() };
        let reached = ends.map(|at| (firsts[at], at + 1)).collect();
        Ok(Self {
            threshold,
            timeline,
            horizon: paths.ncols(),
            reached,
            paths: paths.nrows(),
            nearness,
        })
    }

    /// The threshold.
    pub fn threshold(&self) -> Threshold {
        self.threshold
    }

    /// The chance that it is reached within the horizon.
    pub fn probability(&self) -> f64 {
        self.probability_within(self.horizon)
    }

    /// The chance that it is reached within so many steps, or within the horizon if that is shorter.
    pub fn probability_within(&self, steps: usize) -> f64 {
        let passed = self.reached.iter().rfind(|&&(step, _)| step < steps);
        passed.map_or(0.0, |&(_, count)| count as f64 / self.paths as f64)
    }

    /// The step by which it has been reached with this probability; `None` if not within the horizon.
    pub fn quantile(&self, probability: f64) -> Option<Moment> {
        let &(step, _) = self
            .reached
            .iter()
            .find(|&&(_, count)| count as f64 >= probability * self.paths as f64)?;
        Some(Moment { steps: step + 1, time: self.timeline.time(step) })
    }

    /// The step by which it is more likely reached than not; `None` if not within the horizon.
    pub fn median(&self) -> Option<Moment> {
        self.quantile(0.5)
    }

    /// The earliest and the latest step of the middle 80% of futures.
    pub fn range(&self) -> (Option<Moment>, Option<Moment>) {
        (self.quantile(0.1), self.quantile(0.9))
    }

    /// A step as people read it: its local date and time, or how far ahead it is.
    pub fn describe(&self, moment: Moment) -> String {
        let local = moment
            .time
            .zip(self.timeline.zone())
            .map(|(time, zone)| time.to_zoned_datetime(zone.clone()));
        let format = match self.timeline.step().map_or(0.0, crate::Step::seconds_f64) {
            ..60.0 => "%Y-%m-%d %H:%M:%S %Z",
            ..86_400.0 => "%Y-%m-%d %H:%M %Z",
            _ => "%Y-%m-%d",
        };
        local.map_or_else(
            || format!("step {}", moment.steps),
            |own| own.strftime(format).to_string(),
        )
    }

    /// Orders the riskier first: by the median time, then by the chance, then by how near it comes.
    pub fn cmp_risk(&self, other: &Self) -> std::cmp::Ordering {
        let wait = |own: &Self| {
            let step = own.timeline.step().map_or(1.0, crate::Step::seconds_f64);
            own.median().map_or(f64::INFINITY, |moment| (moment.steps - 1) as f64 * step)
        };
        let by_chance = other.probability().total_cmp(&self.probability());
        wait(self)
            .total_cmp(&wait(other))
            .then(by_chance)
            .then(other.nearness.total_cmp(&self.nearness))
    }
}

impl fmt::Display for Crossing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chance = match 100.0 * self.probability() {
            ..1.0 => "under 1%".into(),
            99.0.. => "over 99%".into(),
            percent => format!("{percent:.0}%"),
        };
        let end = self.describe(Moment {
            steps: self.horizon,
            time: self.timeline.time(self.horizon.saturating_sub(1)),
        });
        let date = |moment: Option<Moment>| moment.map_or("later".into(), |own| self.describe(own));
        match (self.median(), self.range()) {
            (None, (None, _)) => write!(f, "not within the horizon (chance {chance} by {end})"),
            (None, (early, _)) => write!(
                f,
                "probably not within the horizon (chance {chance} by {end}), but as early as {}",
                date(early)
            ),
            (median, (early, late)) => {
                write!(
                    f,
                    "around {} (80% range: {} to {}; chance {chance} by {end})",
                    date(median),
                    date(early),
                    date(late)
                )
            }
        }
    }
}

/// Sorts a fleet so that the series that reach their thresholds soonest come first.
pub fn rank_by_risk<K>(fleet: impl IntoIterator<Item = (K, Crossing)>) -> Vec<(K, Crossing)> {
    let mut ranked = Vec::from_iter(fleet);
    ranked.sort_by(|a, b| a.1.cmp_risk(&b.1));
    ranked
}
