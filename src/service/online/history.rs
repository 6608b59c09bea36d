//! The points that a service has been sent, in whatever order and however wrong their times.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;

use crate::limits::{MAX_MAGNITUDE, MAX_POINTS, at_most};
use crate::{Aggregate, Error, Result, Series, Timeline};

/// The latest steps stay open to late points, and reach the model only for each forecast.
pub(super) const OPEN_STEPS: usize = 3;
/// A jump in time is believed for good after so many points.
const CONFIRMING_POINTS: usize = 16;
/// Points that are set aside, and steps whose samples are counted.
const MOST_REMEMBERED: usize = 64;

/// What [`Online::push`](super::Online::push) did with a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Intake {
    /// It is the newest, and any steps skipped before it are missing.
    New,
    /// It is the newest, and the model was refitted.
    Refitted,
    /// That step already had this value, or the value is NaN.
    Repeated,
    /// It filled a gap or replaced an earlier value. It counts at once if it is one of the last
    /// three steps, and otherwise from the next fit.
    Late,
    /// It was [combined](super::Online::combine) with the other samples of its step.
    Combined,
    /// It lies before the history that is kept, and was dropped.
    TooOld,
    /// It lies over a season ahead. It is taken in if a later point follows it, as after an outage.
    Doubted,
}

#[derive(Clone, Debug)]
pub(super) struct History {
    /// A series without values, on the timeline of `values`.
    pub blank: Series,
    pub values: Vec<f64>,
    /// How many of the last values the model has not taken in.
    pub open: usize,
    /// A gap among the open steps, which may yet prove to be a stray time.
    pub jump: Option<Jump>,
    /// Points that were ahead of the series. They count if it gets there without them.
    pub aside: Vec<(Timestamp, f64)>,
    pub combine: Aggregate,
    /// For a mean: the samples of the latest steps, by [`step`](Self::step).
    pub counts: BTreeMap<i64, u32>,
    /// In a replay: the series that its times and channels come from.
    pub source: Option<Series>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Jump {
    /// The steps that were skipped. They are the first open ones, but for [`OPEN_STEPS`] at most.
    pub start: usize,
    pub end: usize,
    pub points_since: usize,
}

impl History {
    pub fn new(series: &Series) -> Self {
        let blank = series.slice(..0).with_only_channels(|_| false).on(series.timeline().skip(0));
        Self {
            // A slice would keep all the values in memory.
            blank: blank.clone().with_values(Vec::new()).unwrap_or(blank),
            values: series.values().to_vec(),
            open: 0,
            jump: None,
            aside: Vec::new(),
            combine: Aggregate::Last,
            counts: BTreeMap::new(),
            source: None,
        }
    }

    pub fn is_consistent(&self) -> bool {
        let len = self.values.len();
        self.open <= len
            && self.blank.channels().count() == 0
            && self.series(0..len, self.values.clone()).check().is_ok()
            && self.aside.iter().all(|(_, value)| Series::from([*value]).check().is_ok())
            && self.jump.is_none_or(|jump| [self.settled(), jump.start, jump.end, len].is_sorted())
    }

    /// How many values the model has taken in.
    pub fn settled(&self) -> usize {
        self.values.len() - self.open
    }

    /// A position as steps from the start of the timeline, which stay as old values are dropped.
    pub fn step(&self, position: usize) -> i64 {
        self.blank.timeline().steps_to(position)
    }

    /// The steps of `range`, with these values.
    pub fn series(&self, range: Range<usize>, values: Vec<f64>) -> Series {
        let timeline = self.blank.timeline().skip(range.start);
        // Neither can fail, as the lengths agree.
        match self.ahead_of(range.start) {
            Some(source) => source.slice(..range.len()).with_values(values),
            None => self.blank.clone().regridded(timeline, |_| values.clone()),
        }
        .unwrap_or_default()
    }

    /// What a replay has from `position` on.
    pub fn ahead_of(&self, position: usize) -> Option<Series> {
        let source = self.source.as_ref()?;
        Some(source.slice((self.step(position) - source.timeline().steps_to(0)) as usize..))
    }

    /// The position that `time` belongs to; negative if before the first.
    fn place(&self, time: Timestamp) -> Result<i64> {
        let timeline = self.blank.timeline();
        let nearest =
            timeline.nearest(time).ok_or_else(|| Error::Time(format!("{time} is out of range")))?;
        // Samples that are combined belong to the step that they lie in.
        let start = usize::try_from(nearest).ok().and_then(|nearest| timeline.time(nearest));
        let is_early = self.combine != Aggregate::Last && start.is_some_and(|start| time < start);
        Ok(nearest - i64::from(is_early))
    }

    /// Takes in a point. One that is more than `season` steps ahead is doubted.
    pub fn push(&mut self, time: Timestamp, value: f64, season: usize) -> Result<Intake> {
        if self.settled() == 0 && (self.values.is_empty() || self.place(time)? < 0) {
            self.start_at(time)?;
        }
        let Ok(place) = usize::try_from(self.place(time)?) else { return Ok(Intake::TooOld) };
        if let Some(Jump { start, end, .. }) = self.jump
            && (start..=start + OPEN_STEPS).contains(&place)
            && place + OPEN_STEPS < end
        {
            // The series goes on from before the jump.
            self.set_aside(start);
        }
        let len = self.values.len();
        if place < len {
            return Ok(self.revise(place, value));
        }
        let follows = |&(earlier, _): &(Timestamp, f64)| {
            let earlier = self.place(earlier).ok().and_then(|place| usize::try_from(place).ok());
            earlier.is_some_and(|at| (len..place).contains(&at) && (place - at) / 4 <= at - len)
        };
        if place - len > season && !self.aside.iter().any(follows) {
            self.aside.push((time, value));
            self.aside.drain(..self.aside.len().saturating_sub(MOST_REMEMBERED));
            return Ok(Intake::Doubted);
        }
        at_most("the number of steps skipped", place - self.settled(), MAX_POINTS)?;
        self.extend(place, value);
        Ok(Intake::New)
    }

    /// Moves the start of a series that has hardly begun to `time`. What it held may have been stray.
    fn start_at(&mut self, time: Timestamp) -> Result<()> {
        self.set_aside(0);
        let timeline = self.blank.timeline();
        let own = timeline
            .step()
            .zip(timeline.zone())
            .map(|(step, zone)| Timeline::in_zone(time, step, zone.clone()));
        let own = own.unwrap_or_else(|| timeline.clone());
        // A poller that is well off the grid keeps its own phase.
        let suits_grid = self.combine != Aggregate::Last || timeline.steps_until(&own).is_ok();
        let moved = match usize::try_from(self.place(time)?) {
            Ok(place) if suits_grid => timeline.skip(place),
            _ => own,
        };
        self.blank = self.blank.clone().on(moved);
        self.counts.clear();
        Ok(())
    }

    /// Ends the series before the open position `end`.
    fn set_aside(&mut self, end: usize) {
        self.open -= self.values.len() - end;
        self.jump = None;
        let (timeline, skipped) = (self.blank.timeline(), self.skipped());
        let points = (end..).zip(self.values.drain(end..));
        let points = points.filter(|&(_, value)| !value.is_nan() && value != skipped);
        self.aside.extend(points.filter_map(|(at, value)| Some((timeline.time(at)?, value))));
        self.aside.drain(..self.aside.len().saturating_sub(MOST_REMEMBERED));
    }

    /// A step without a sample is missing, but a sum of nothing is 0.
    fn skipped(&self) -> f64 {
        if self.combine == Aggregate::Sum { 0.0 } else { f64::NAN }
    }

    /// Adds a point past the end.
    pub fn extend(&mut self, place: usize, value: f64) {
        let len = self.values.len();
        self.values.resize(place, self.skipped());
        self.values.push(value);
        self.open += place + 1 - len;
        let mut first = place;
        for (time, earlier) in std::mem::take(&mut self.aside) {
            match self.place(time).ok().and_then(|at| usize::try_from(at).ok()) {
                Some(at) if at > place => self.aside.push((time, earlier)),
                Some(at) if (len..place).contains(&at) => {
                    self.values[at] = earlier;
                    first = first.min(at);
                }
                _ => {}
            }
        }
        self.jump = match self.jump {
            Some(jump) => (jump.points_since < CONFIRMING_POINTS)
                .then_some(Jump { points_since: jump.points_since + 1, ..jump }),
            None => None,
        }
        .or((first - len > OPEN_STEPS).then_some(Jump {
            start: len,
            end: first,
            points_since: 1,
        }));
    }

    /// Takes in another value for a step that exists.
    fn revise(&mut self, place: usize, value: f64) -> Intake {
        let (known, step) = (self.values[place], self.step(place));
        let (revised, intake) = match self.combine {
            _ if value.is_nan() => return Intake::Repeated,
            _ if known.is_nan() => (value, Intake::Late),
            Aggregate::Sum => (known + value, Intake::Combined),
            Aggregate::Max => (known.max(value), Intake::Combined),
            Aggregate::Mean => {
                let count = self.counts.entry(step).or_insert(1);
                *count = count.saturating_add(1);
                (known + (value - known) / f64::from(*count), Intake::Combined)
            }
            _ if known == value => return Intake::Repeated,
            _ => (value, Intake::Late),
        };
        if self.counts.len() > MOST_REMEMBERED {
            self.counts.pop_first();
        }
        self.values[place] = revised.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE);
        intake
    }

    /// Closes the steps that no longer wait for late points, and returns their positions.
    pub fn settle(&mut self) -> Range<usize> {
        let start = self.settled();
        let last = self.jump.map_or(self.values.len(), |jump| jump.start);
        let end = last.saturating_sub(OPEN_STEPS).max(start);
        self.open = self.values.len() - end;
        start..end
    }

    /// The position of the oldest of the `keep` latest values.
    pub fn first_kept(&self, keep: usize) -> usize {
        let end = self.jump.map_or(self.values.len(), |jump| jump.start);
        end.saturating_sub(keep).min(self.settled())
    }

    /// Drops old values, many at a time.
    pub fn trim(&mut self, keep: usize) {
        let old = self.first_kept(keep);
        if old > keep / 8 && self.jump.is_none() {
            self.values.drain(..old);
            self.blank = self.blank.clone().on(self.blank.timeline().skip(old));
        }
    }
}
