//! Where the points of a series lie in time.

use std::fmt;

use jiff::{SignedDuration, Span, Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const DAY: SignedDuration = SignedDuration::from_hours(24);

/// The distance from one point to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Step {
    /// An exact duration.
    Fixed(SignedDuration),
    /// Calendar days, which keep the local time of day across clock changes.
    Days(u32),
    /// Calendar months, on the first point's day of the month or the last day before it.
    Months(u32),
    /// Calendar months, on the last day of each.
    MonthEnds(u32),
}

impl Step {
    /// A fixed number of seconds.
    pub fn seconds(count: u32) -> Self {
        Self::Fixed(SignedDuration::from_secs(count.into()))
    }

    /// A fixed number of minutes.
    pub fn minutes(count: u32) -> Self {
        Self::Fixed(SignedDuration::from_mins(count.into()))
    }

    /// A fixed number of hours.
    pub fn hours(count: u32) -> Self {
        Self::Fixed(SignedDuration::from_hours(count.into()))
    }

    /// The step's length in nanoseconds: exact if it is fixed, and the average otherwise.
    fn nanoseconds(self) -> i128 {
        match self {
            Self::Fixed(duration) => duration.as_nanos(),
            Self::Days(days) => DAY.as_nanos() * i128::from(days),
            // 400 Gregorian years have 146,097 days.
            Self::Months(n) | Self::MonthEnds(n) => DAY.as_nanos() * 146_097 / 4800 * i128::from(n),
        }
    }

    /// The length in seconds: exact if it is fixed, and the average otherwise.
    pub fn seconds_f64(self) -> f64 {
        self.nanoseconds() as f64 / 1e9
    }

    /// The length of a step that buckets can be cut by.
    pub(crate) fn fixed_nanoseconds(self) -> Result<i128> {
        match self {
            Self::Fixed(duration) if duration.is_positive() => Ok(duration.as_nanos()),
            _ => Err(Error::parameter("step", "it must be a positive fixed duration")),
        }
    }

    fn seasons(self) -> Vec<usize> {
        let (step, day) = (self.nanoseconds(), DAY.as_nanos());
        let periods = match self {
            _ if step <= 0 => vec![],
            Self::Months(n) | Self::MonthEnds(n) if 12 % n == 0 => vec![12 / i128::from(n)],
            _ if step == 7 * day => vec![52],
            _ if step <= day => vec![(day + step / 2) / step, (7 * day + step / 2) / step],
            _ => vec![],
        };
        periods.into_iter().filter_map(|p| usize::try_from(p).ok()).filter(|&p| p > 1).collect()
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(duration) => write!(f, "{duration:#}"),
            Self::Days(days) => write!(f, "{days}d"),
            Self::Months(months) | Self::MonthEnds(months) => write!(f, "{months}mo"),
        }
    }
}

/// A regular grid of times, or of plain numbers, with a first point and no end.
///
/// The default has no position at all: its points count from 0, and
/// [`observe`](crate::Fitted::observe) takes them to follow whatever came before.
///
/// ```
/// use timeseries_core::{Step, Timeline};
///
/// let months = Timeline::new("2024-01-31T00:00:00Z".parse()?, Step::MonthEnds(1));
/// assert_eq!(months.time(1), Some("2024-02-29T00:00:00Z".parse()?));
/// assert_eq!(months.label(2), "2024-03-31T00:00:00Z");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    axis: Axis,
    /// Steps from the axis's origin. Counting from a fixed origin keeps the 30th of the month
    /// from slipping to the 28th after a February.
    offset: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Axis {
    #[default]
    Unplaced,
    Numbers {
        origin: i64,
        stride: u64,
    },
    Clock {
        origin: Timestamp,
        step: Step,
        #[serde(with = "jiff::fmt::serde::tz::required")]
        zone: TimeZone,
    },
}

impl Timeline {
    /// Times from `start` on, with calendar steps taken in UTC.
    pub fn new(start: Timestamp, step: Step) -> Self {
        Self::in_zone(start, step, TimeZone::UTC)
    }

    /// Times from `start` on, with calendar steps taken in `zone`.
    pub fn in_zone(start: Timestamp, step: Step, zone: TimeZone) -> Self {
        Self { axis: Axis::Clock { origin: start, step, zone }, offset: 0 }
    }

    /// Plain numbers: `start`, `start + stride`, and so on.
    pub fn numbers(start: i64, stride: u64) -> Self {
        Self { axis: Axis::Numbers { origin: start, stride }, offset: 0 }
    }

    /// The step, if these are real times.
    pub fn step(&self) -> Option<Step> {
        match self.axis {
            Axis::Clock { step, .. } => Some(step),
            _ => None,
        }
    }

    /// The time zone, if these are real times.
    pub fn zone(&self) -> Option<&TimeZone> {
        match &self.axis {
            Axis::Clock { zone, .. } => Some(zone),
            _ => None,
        }
    }

    /// How many steps a point lies after the start of the timeline that this one was cut from.
    pub fn steps_to(&self, position: usize) -> i64 {
        self.offset.saturating_add_unsigned(position as u64)
    }

    /// The time of a point, if these are real times and it falls before the year 10000.
    pub fn time(&self, position: usize) -> Option<Timestamp> {
        self.time_at(self.steps_to(position))
    }

    /// A point's time in RFC 3339 and UTC, or its number where it has no time.
    pub fn label(&self, position: usize) -> String {
        self.time(position).map_or_else(|| self.number(position).to_string(), |t| t.to_string())
    }

    /// The same grid, starting `steps` later.
    pub fn skip(&self, steps: usize) -> Self {
        let axis = match &self.axis {
            Axis::Unplaced => Axis::Numbers { origin: 0, stride: 1 },
            axis => axis.clone(),
        };
        Self { axis, offset: self.steps_to(steps) }
    }

    /// From the same first time and in the same zone, by another step.
    pub(crate) fn with_step(&self, step: Step) -> Self {
        let placed = self.time(0).zip(self.zone());
        placed.map_or_else(Self::default, |(start, zone)| Self::in_zone(start, step, zone.clone()))
    }

    pub(super) fn seasons(&self) -> Vec<usize> {
        self.step().map(Step::seasons).unwrap_or_default()
    }

    /// Fails unless the first `len` points exist and move forward.
    pub(crate) fn check(&self, len: usize) -> Result<()> {
        let stalls = matches!(self.axis, Axis::Numbers { stride: 0, .. });
        if stalls || self.step().is_some_and(|step| step.nanoseconds() <= 0) {
            return Err(Error::parameter("step", "it must be positive"));
        }
        if self.step().is_some() && self.time(len).is_none() {
            return Err(Error::Time(format!("{len} steps reach past the year 9999")));
        }
        Ok(())
    }

    /// How many steps after this timeline's start `other` starts; negative if before. It is an
    /// error if the two are not the same grid.
    pub fn steps_until(&self, other: &Self) -> Result<i64> {
        let steps = match (&self.axis, &other.axis) {
            (_, Axis::Unplaced) => Some(0),
            (Axis::Numbers { stride, .. }, Axis::Numbers { stride: theirs, .. }) => {
                let (distance, step) = (other.number(0) - self.number(0), i128::from(*stride));
                let on_grid = stride == theirs && distance.checked_rem(step) == Some(0);
                on_grid.then(|| i64::try_from(distance / step).ok()).flatten()
            }
            (Axis::Clock { step, .. }, Axis::Clock { step: theirs, .. })
                if step.nanoseconds() == theirs.nanoseconds() =>
            {
                other.time(0).and_then(|time| self.steps_near(time, step.nanoseconds()))
            }
            _ => None,
        };
        steps.ok_or_else(|| {
            Error::Time(format!("the new points ({other}) are not on the model's grid ({self})"))
        })
    }

    /// The steps to the point within a quarter step of `time`, which allows for jitter.
    fn steps_near(&self, time: Timestamp, step: i128) -> Option<i64> {
        let distance = time.duration_since(self.time(0)?).as_nanos();
        let steps = i64::try_from((distance + step / 2).checked_div_euclid(step)?).ok()?;
        let miss = time.duration_since(self.time_at(self.offset.checked_add(steps)?)?);
        (miss.as_nanos().abs() <= step / 4).then_some(steps)
    }

    fn number(&self, position: usize) -> i128 {
        let steps = i128::from(self.steps_to(position));
        match self.axis {
            Axis::Numbers { origin, stride } => i128::from(origin) + steps * i128::from(stride),
            _ => steps,
        }
    }

    fn time_at(&self, steps: i64) -> Option<Timestamp> {
        let Axis::Clock { origin, step, zone } = &self.axis else { return None };
        let span = match *step {
            Step::Fixed(step) => {
                let elapsed = step.as_nanos().checked_mul(steps.into())?;
                return origin.checked_add(SignedDuration::try_from_nanos_i128(elapsed)?).ok();
            }
            Step::Days(n) => Span::new().try_days(steps.checked_mul(n.into())?),
            Step::Months(n) | Step::MonthEnds(n) => {
                Span::new().try_months(steps.checked_mul(n.into())?)
            }
        };
        let time = origin.to_zoned_datetime(zone.clone()).checked_add(span.ok()?).ok()?;
        let time = if let Step::MonthEnds(_) = step { time.last_of_month().ok()? } else { time };
        Some(time.timestamp())
    }
}

impl fmt::Display for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.step() {
            Some(step) => write!(f, "every {step} from {}", self.label(0)),
            None => write!(f, "numbered {}, {}, ...", self.label(0), self.label(1)),
        }
    }
}
