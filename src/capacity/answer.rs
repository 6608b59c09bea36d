//! What a review found for one series.

use std::cmp::Ordering;

use jiff::Timestamp;

use super::{Crossing, LastSeen, Status};
use crate::text::rounded;
use crate::units::quantity;
use crate::{Series, When};

/// The answers of a [`Review`](super::Review) for one series, in its unit. It holds no paths, so a whole
/// fleet's fit in memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The series' name, labels, unit and capacity, with no values, on the timeline of the forecast.
    pub subject: Series,
    /// The steps that were looked at.
    pub horizon: usize,
    /// Where the series stands.
    pub last_seen: LastSeen,
    /// Whether it stopped well before the rest of its fleet. [`rank`](Self::rank) finds these.
    pub has_ended: bool,
    /// The horizon's median peak, and the one that is passed one time in twenty.
    pub peaks: [f64; 2],
    /// Its median trough, and the one that is passed one time in twenty.
    pub troughs: [f64; 2],
    /// When the threshold is reached, if there is one.
    pub crossing: Option<Crossing>,
    /// The capacity that lasts, if that was asked.
    pub need: Option<Need>,
}

/// The capacity that [lasts until](super::Review::last_until) a date.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Need {
    /// The date.
    pub until: When,
    /// The probability that it lasts.
    pub confidence: f64,
    /// In all. It is NaN for free space whose capacity is unknown.
    pub capacity: f64,
    /// How much more than today's that is, or 0. It is NaN with neither a capacity nor a threshold.
    pub to_add: f64,
}

impl Answer {
    /// Sorts a fleet as [`rank_by_risk`](super::rank_by_risk) does, and marks the series that have ended.
    pub fn rank(fleet: &mut [Self]) {
        let now = LastSeen::latest_time(fleet.iter().map(|answer| &answer.last_seen));
        fleet.iter_mut().for_each(|answer| answer.check_ended(now));
        fleet.sort_by(Self::cmp_risk);
    }

    /// How the series stands now.
    pub fn status(&self) -> Status {
        match &self.crossing {
            _ if self.has_ended => Status::Ended,
            crossing => crossing.as_ref().map_or(Status::Live, Crossing::status),
        }
    }

    /// Whether it is past its threshold, or will probably reach it.
    pub fn is_at_risk(&self) -> bool {
        self.crossing.as_ref().is_some_and(Crossing::is_likely)
    }

    /// The crossing and the need, each in words that follow the series' name.
    pub fn findings(&self) -> impl Iterator<Item = String> {
        let need = self.need.filter(|_| !self.has_ended).map(|need| {
            let Need { until, confidence, capacity, to_add } = need;
            let [whole, more] =
                [capacity, to_add].map(|amount| quantity(amount, self.subject.unit()));
            let amount = match (capacity.is_nan(), to_add) {
                (true, 0.0) => "no more capacity".into(),
                (true, _) => format!("{more} more"),
                (false, 0.0) => format!("a capacity of {whole}, which it has,"),
                (false, _) if to_add.is_nan() => format!("a capacity of {whole}"),
                (false, _) => format!("a capacity of {whole}, or {more} more,"),
            };
            format!(
                "needs {amount} to last until {until} with {}% confidence",
                rounded(100.0 * confidence)
            )
        });
        self.crossing.iter().map(Crossing::finding).chain(need)
    }

    pub(crate) fn check_ended(&mut self, now: Option<Timestamp>) {
        self.has_ended = now.is_some_and(|now| self.last_seen.has_ended(now));
        self.crossing.iter_mut().for_each(|crossing| crossing.check_ended(now));
    }

    pub(crate) fn cmp_risk(&self, other: &Self) -> Ordering {
        let by_crossing = match (&self.crossing, &other.crossing) {
            (Some(ours), Some(theirs)) => ours.cmp_risk(theirs),
            (ours, theirs) => ours.is_none().cmp(&theirs.is_none()),
        };
        self.has_ended.cmp(&other.has_ended).then(by_crossing)
    }
}
