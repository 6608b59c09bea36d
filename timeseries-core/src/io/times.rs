//! Times as people write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::track::Tick;
use super::{at_line, quoted};
use crate::{Error, Result, stats};

/// How a date of three numbers is written, where it is not ISO 8601.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 03/04/25 is 3 April 2025.
    DayFirst,
    /// 03/04/25 is 4 March 2025.
    MonthFirst,
    /// 03-04-25 is 25 April 2003.
    YearFirst,
}

/// Dates that are not ISO 8601, after their separators have been made spaces.
const DATE_FORMATS: [&str; 14] = [
    "%y %m %d", "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %b %Y", "%d %B %Y",
    "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %m", "%b %Y", "%B %Y",
];
const CLOCK_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// Unix time units: the magnitude that each starts at (the year 1973), its name and nanoseconds.
const UNIX_UNITS: [(f64, &str, i128); 4] = [
    (1e17, "nanoseconds", 1),
    (1e14, "microseconds", 1000),
    (1e11, "milliseconds", 1_000_000),
    (1e8, "seconds", 1_000_000_000),
];

/// The years 1982 to 2091 in spreadsheets' days, and the day of theirs that Unix time starts on.
const SERIAL_DATES: std::ops::Range<f64> = 30_000.0..70_000.0;
const SERIAL_EPOCH: f64 = 25_569.0;

pub(super) fn is_date(cell: &str) -> bool {
    cell.parse::<f64>().is_err()
        && (iso(cell).is_some()
            || DATE_FORMATS.iter().any(|format| written(cell, format).is_some()))
}

pub(super) fn is_clock(cell: &str) -> bool {
    clock(cell).is_some()
}

fn iso(cell: &str) -> Option<Timestamp> {
    let cell = cell.strip_suffix(" UTC").unwrap_or(cell);
    cell.parse().ok().or_else(|| Offset::UTC.to_timestamp(cell.parse().ok()?).ok())
}

/// From `YYYYMM` to `YYYYMMDDhhmmss`.
fn compact(cell: &str) -> Option<Timestamp> {
    let rest = "19700101000000"
        .get(cell.len()..)
        .filter(|_| cell.len() >= 6 && cell.len().is_multiple_of(2))?;
    let time = DateTime::strptime("%Y%m%d%H%M%S", format!("{cell}{rest}")).ok()?;
    Offset::UTC.to_timestamp(time).ok().filter(|_| (1900..2100).contains(&time.year()))
}

fn clock(text: &str) -> Option<Time> {
    CLOCK_FORMATS.iter().find_map(|format| Time::strptime(format, text).ok())
}

fn written(cell: &str, format: &str) -> Option<Timestamp> {
    let cell = cell.trim_end_matches("UTC").trim_end_matches('Z').trim_end();
    let hour = cell.find(':').map(|colon| cell[..colon].trim_end_matches(char::is_numeric).len());
    let (date, time) = cell.split_at(hour.unwrap_or(cell.len()));
    // Only hyphens are written year first with two digits for it.
    if format.starts_with("%y") && !date.contains('-') {
        return None;
    }
    let words = date.trim_end_matches('T').split([' ', '/', '.', '-', ',']);
    let date = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let parsed = strtime::parse(format, date).ok()?;
    // `%Y` also takes two digits, which are `%y`'s.
    let year = parsed.year().filter(|&year| year >= 1000)?;
    let date = Date::new(year, parsed.month()?, parsed.day().unwrap_or(1)).ok()?;
    let time = if time.is_empty() { Time::midnight() } else { clock(time)? };
    Offset::UTC.to_timestamp(date.to_datetime(time)).ok()
}

/// Finds how a column writes its times, from all of its cells.
#[derive(Debug)]
pub(super) struct TimeSurvey {
    /// The formats that fit every date so far.
    formats: Vec<&'static str>,
    /// The first date that is not ISO, and its line.
    example: Option<(u64, String)>,
    /// The first cells that are numbers.
    numbers: Vec<f64>,
    dates: usize,
    all_compact: bool,
    zoneless: bool,
}

impl TimeSurvey {
    pub fn new(order: Option<DateOrder>) -> Self {
        let order_of = |format: &str| match format.get(..5) {
            Some("%d %m") => Some(DateOrder::DayFirst),
            Some("%m %d") => Some(DateOrder::MonthFirst),
            Some("%y %m") => Some(DateOrder::YearFirst),
            _ => None,
        };
        let mut formats = DATE_FORMATS.to_vec();
        formats
            .retain(|format| order.zip(order_of(format)).is_none_or(|(wanted, own)| wanted == own));
        Self {
            formats,
            example: None,
            numbers: vec![],
            dates: 0,
            all_compact: true,
            zoneless: false,
        }
    }

    pub fn see(&mut self, line: u64, cell: &str) {
        if let Ok(number) = cell.parse::<f64>() {
            if self.numbers.len() < 1000 {
                self.all_compact &= compact(cell).is_some();
                self.numbers.push(number.abs());
            }
        } else if cell.parse::<Timestamp>().is_ok() {
            self.dates += 1;
        } else if iso(cell).is_some() || self.narrow(line, cell) {
            self.dates += 1;
            self.zoneless |= cell.contains(':') && !cell.ends_with(['C', 'Z']);
        }
    }

    /// Drops the formats that do not fit `cell`, unless none does.
    fn narrow(&mut self, line: u64, cell: &str) -> bool {
        let fits = |format: &&str| written(cell, format).is_some();
        let any = self.formats.iter().any(fits);
        if any {
            self.formats.retain(fits);
            self.example.get_or_insert_with(|| (line, cell.into()));
        }
        any
    }

    /// The column's style, and a note if it took a decision.
    pub fn conclude(
        self,
        dates_promised: bool,
        has_zone: bool,
    ) -> Result<(TimeStyle, Option<String>)> {
        if self.numbers.len() > self.dates && !self.all_compact {
            let [typical] = stats::quantiles(&self.numbers, [0.5]);
            let has_fractions = self.numbers.iter().any(|number| number.fract() != 0.0);
            if SERIAL_DATES.contains(&typical) && (dates_promised || has_fractions) {
                return Ok((TimeStyle::Serial, Some("times are spreadsheet serial dates".into())));
            }
            // Nothing is sampled every 3.47 days: such numbers count something finer from a start.
            let step = stats::median(&Vec::from_iter(
                self.numbers.windows(2).map(|pair| (pair[1] - pair[0]).abs()),
            ));
            let is_usual =
                |days: f64| !(1.1..25.0).contains(&days) || (days - days.round()).abs() < 0.05;
            let unit = UNIX_UNITS.into_iter().find(|&(least, ..)| typical >= least);
            return Ok(
                match unit
                    .filter(|&(.., nanoseconds)| is_usual(step * nanoseconds as f64 / 86_400e9))
                {
                    Some((_, name, unit)) => {
                        (TimeStyle::Unix(unit), Some(format!("times are Unix {name}")))
                    }
                    None => (TimeStyle::Numbers, Some("times are plain numbers, not dates".into())),
                },
            );
        }
        let numeric_orders = self.formats.iter().filter(|format| format.contains("%m")).count();
        if let Some((line, cell)) = self.example.filter(|_| numeric_orders > 1) {
            let reason = format!(
                "{} could be day, month or year first, and no other date settles it",
                quoted(&cell)
            );
            return Err(Error::Ambiguous { line, reason, setting: "date order" });
        }
        let note =
            (self.zoneless && !has_zone).then(|| "times have no zone and are read as UTC".into());
        Ok((TimeStyle::Dates(self.formats[0]), note))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TimeStyle {
    /// ISO 8601, or else this format.
    Dates(&'static str),
    /// In a unit of so many nanoseconds.
    Unix(i128),
    /// Days since 1900, as spreadsheets count them.
    Serial,
    Numbers,
}

impl TimeStyle {
    /// A time without an offset is one in `zone`.
    pub fn read(self, line: u64, cell: &str, zone: Option<&TimeZone>) -> Result<Tick> {
        if self == Self::Numbers {
            return Self::read_number(line, cell).map(Tick::Number);
        }
        let time = self.read_time(line, cell)?;
        let is_exact = || {
            matches!(self, Self::Unix(_))
                || cell.ends_with(['C', 'Z'])
                || cell.parse::<Timestamp>().is_ok()
        };
        let Some(zone) = zone.filter(|_| !is_exact()) else { return Ok(Tick::Time(time)) };
        let local = Offset::UTC.to_datetime(time);
        let at = |offset: Offset| {
            offset
                .to_timestamp(local)
                .map_err(|_| not_a_time(line, cell, "within the years 0 to 9999"))
        };
        match zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } => at(offset).map(Tick::Time),
            AmbiguousOffset::Fold { before, after } => Ok(Tick::Either(at(before)?, at(after)?)),
            // Some zones change their clocks at midnight, and the day still begins.
            AmbiguousOffset::Gap { before, .. } if !cell.contains(':') => {
                at(before).map(Tick::Time)
            }
            AmbiguousOffset::Gap { .. } => {
                Err(not_a_time(line, cell, "a time in this zone, whose clocks skipped it"))
            }
        }
    }

    /// A time without an offset is one in UTC.
    pub fn read_time(self, line: u64, cell: &str) -> Result<Timestamp> {
        let time = match self {
            Self::Dates(format) => {
                compact(cell).or_else(|| iso(cell)).or_else(|| written(cell, format))
            }
            Self::Unix(unit) => unix(cell, unit),
            Self::Serial => {
                cell.parse().ok().filter(|day| SERIAL_DATES.contains(day)).and_then(|day: f64| {
                    Timestamp::from_second(((day - SERIAL_EPOCH) * 86_400.0).round() as i64).ok()
                })
            }
            Self::Numbers => None,
        };
        time.ok_or_else(|| not_a_time(line, cell, "a time such as 2026-01-31 09:00:00"))
    }

    fn read_number(line: u64, cell: &str) -> Result<i64> {
        let whole = cell.parse::<f64>().ok().filter(|number| number.fract() == 0.0);
        let expected = "a date, a Unix time or a whole number";
        whole.map(|number| number as i64).ok_or_else(|| not_a_time(line, cell, expected))
    }
}

/// The whole part is read as an integer, because an f64 cannot hold today's nanoseconds.
fn unix(cell: &str, unit: i128) -> Option<Timestamp> {
    let (whole, fraction) = cell.split_once(['.', ',']).unwrap_or((cell, "0"));
    let fraction: f64 = format!("0.{fraction}").parse().ok().filter(|&share| share < 1.0)?;
    let nanoseconds = i128::from(whole.parse::<u64>().ok()?) * unit;
    Timestamp::from_nanosecond(nanoseconds + (fraction * unit as f64).round() as i128).ok()
}

fn not_a_time(line: u64, cell: &str, expected: &str) -> crate::Error {
    match cell {
        "" => at_line(line, "the row has a value and no time".into()),
        _ => at_line(line, format!("{} is not {expected}", quoted(cell))),
    }
}
