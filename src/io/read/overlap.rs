//! Where two parts of a series cover the same time.

use jiff::{SignedDuration, Timestamp};

use super::in_file;
use crate::origin::Timed;
use crate::text::rounded;
use crate::{Error, stats};

/// Fewer values than this in common settle nothing: the last bucket of an export is often incomplete.
const FEWEST_COMPARED: usize = 3;
/// Values at the same time differ if they are further apart than this share of their size.
const TOLERANCE: f64 = 0.01;

/// The times that lie between the neighbouring samples of a query. Two queries that start at different
/// seconds cover their overlap twice, between each other's steps.
pub(super) struct Covered<'a> {
    samples: &'a [Timed],
    step: SignedDuration,
}

impl<'a> Covered<'a> {
    /// `samples` are in order of time.
    pub fn by(samples: &'a [Timed]) -> Self {
        let gaps = samples.windows(2).map(|pair| pair[1].0.duration_since(pair[0].0));
        Self { samples, step: gaps.filter(SignedDuration::is_positive).min().unwrap_or_default() }
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        self.neighbours(time).is_some_and(|(before, after)| {
            after.0 != time && after.0.duration_since(before.0) < 2 * self.step
        })
    }

    /// The last sample before `time` and the next.
    fn neighbours(&self, time: Timestamp) -> Option<(Timed, Timed)> {
        let after = self.samples.partition_point(|&(other, _)| other < time);
        let next = *self.samples.get(after)?;
        Some((if next.0 == time { next } else { self.samples[after.checked_sub(1)?] }, next))
    }
}

/// Why two parts, each in order of time, are not of one series; `None` if they may be.
pub(super) fn disagreement(known: &[Timed], new: &[Timed]) -> Option<Error> {
    let covered = Covered::by(known);
    let usual_change =
        stats::median(&Vec::from_iter(known.windows(2).map(|pair| (pair[1].1 - pair[0].1).abs())));
    let mut compared = 0;
    let mut differing = Vec::new();
    for &(time, value) in new {
        let neighbours =
            covered.neighbours(time).filter(|(_, after)| after.0 == time || covered.contains(time));
        let Some(((_, before), (next_time, after))) = neighbours else { continue };
        // Between two samples, a series may move as much as it usually does.
        let slack =
            TOLERANCE * value.abs() + if next_time == time { 0.0 } else { 2.0 * usual_change };
        compared += 1;
        if value < before.min(after) - slack || value > before.max(after) + slack {
            differing.push((time, after, value));
        }
    }
    let &(time, ours, theirs) = differing
        .first()
        .filter(|_| compared >= FEWEST_COMPARED && 2 * differing.len() > compared)?;
    Some(in_file(&format!(
        "two series have this name, and their values disagree ({} and {} at {time}): give them \
         different names or labels, or read them one at a time",
        rounded(ours),
        rounded(theirs)
    )))
}
