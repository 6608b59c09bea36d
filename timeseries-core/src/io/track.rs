//! The samples of one series as they were read, and their way to a grid.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::units::Units;
use super::{Counters, Reader, in_file};
use crate::limits::{MAX_POINTS, at_most};
use crate::preprocess::{Rate, Transform};
use crate::{Error, Result, Series, Timeline};

type Timed = (Timestamp, f64);

/// Where a sample lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tick {
    Time(Timestamp),
    /// A local time that came round twice, as the clocks went back.
    Either(Timestamp, Timestamp),
    Number(i64),
    /// The next row of a file without times.
    Row,
    /// The line of a bare column, where a blank one is a missing value.
    Line(u64),
}

#[derive(Clone, Debug)]
pub(super) struct Track {
    pub column: String,
    /// Or the first fault among them.
    samples: Result<Vec<(Tick, f64)>>,
    pub units: Units,
    /// As the file declares it.
    pub unit: String,
    /// The Prometheus name of the metric, if it has one.
    pub metric: String,
    pub infinities: usize,
    /// Whether its file has other value columns, picked or not, so that its name needs its column.
    pub has_siblings: bool,
    /// Whether its times are those of a query and not of samples, so that others would do as well.
    pub is_queried: bool,
}

impl Track {
    pub fn new(column: &str) -> Self {
        let unit =
            column.trim_end().strip_suffix([']', ')']).and_then(|own| own.rsplit_once(['[', '(']));
        let unit = unit.map(|(_, unit)| unit).filter(|unit| unit.len() <= 8);
        let unit = unit
            .or((column.contains('%') || column.ends_with("_pct") || column.ends_with("_percent"))
                .then_some("%"))
            .unwrap_or_default()
            .into();
        let (samples, units) = (Ok(Vec::new()), Units::default());
        Self {
            column: column.into(),
            samples,
            units,
            unit,
            metric: String::new(),
            infinities: 0,
            has_siblings: false,
            is_queried: false,
        }
    }

    pub fn push(&mut self, sample: Result<(Tick, f64)>) {
        let Ok(samples) = &mut self.samples else { return };
        let is_infinite = sample.as_ref().is_ok_and(|(_, value)| value.is_infinite());
        self.infinities += usize::from(is_infinite);
        let sample = sample.map(|(tick, value)| (tick, if is_infinite { f64::NAN } else { value }));
        match at_most("the number of rows of one series", samples.len() + 1, MAX_POINTS).and(sample)
        {
            Ok(sample) => samples.push(sample),
            Err(error) => self.samples = Err(error),
        }
    }

    /// Adds the samples of the same series from another file.
    pub fn absorb(&mut self, other: Self) {
        self.infinities += other.infinities;
        let time =
            |sample: &(Tick, f64)| if let Tick::Time(time) = sample.0 { Some(time) } else { None };
        let mut known = Vec::from_iter(
            self.samples.iter().flatten().filter(|_| self.is_queried).filter_map(time),
        );
        known.sort_unstable();
        let step = known
            .windows(2)
            .map(|pair| pair[1].duration_since(pair[0]))
            .filter(|own| own.is_positive())
            .min();
        // Two queries that start at different seconds cover their overlap twice, between each other's steps.
        let is_covered = |own: Timestamp| {
            let after = known.partition_point(|&other| other < own);
            let around = known.get(after.wrapping_sub(1)).zip(known.get(after));
            around
                .zip(step)
                .is_some_and(|((&from, &to), step)| to != own && to.duration_since(from) < 2 * step)
        };
        match other.samples {
            Ok(samples) => samples
                .into_iter()
                .filter(|own| !time(own).is_some_and(is_covered))
                .for_each(|sample| self.push(Ok(sample))),
            Err(error) => self.push(Err(error)),
        }
    }

    /// `name` is the one that the series will get.
    pub fn finish(self, name: &str, reader: &Reader) -> Result<Series> {
        let samples = self.samples?;
        let mixed = || in_file("its files do not all have the same kind of time");
        let is_named = |own: &String| [name, &self.column, &self.metric].contains(&own.as_str());
        let is_counter = |values: &mut dyn Iterator<Item = f64>| match &reader.counters {
            _ if reader.saved.contains_key(name) => reader.saved[name].is_some(),
            Counters::Recognised => looks_like_counter(&self.metric, values),
            Counters::Named(names) => names.iter().any(is_named),
            all_or_none => *all_or_none == Counters::All,
        };
        let mut unit =
            if self.units.base().is_empty() { self.unit } else { self.units.base().into() };
        let series = match samples.first() {
            None => return Err(Error::TooShort { needed: 2, given: 0 }),
            Some((Tick::Time(_) | Tick::Either(..), _)) => {
                let (mut timed, note) = resolve(&samples).ok_or_else(mixed)?;
                timed.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
                let zone = reader.zone.clone().unwrap_or(TimeZone::UTC);
                let series = if is_counter(&mut timed.iter().map(|&(_, value)| value)) {
                    unit = format!("{unit}/s");
                    let saved = reader.saved.get(name).copied().flatten();
                    timed
                        .extend(saved.filter(|&(then, _)| {
                            timed.first().is_some_and(|&(now, _)| then < now)
                        }));
                    Rate::of_samples(timed, zone)?
                } else {
                    Series::from_samples_in(timed, zone)?
                };
                note.into_iter().fold(series, Series::with_note)
            }
            Some(_) => {
                let series = untimed(&samples).ok_or_else(mixed)??;
                let is_counter = is_counter(&mut series.values().iter().copied());
                if is_counter { Rate.run(&series)? } else { series }
            }
        };
        let infinities = (self.infinities > 0)
            .then(|| format!("infinite values, kept as gaps: {}", self.infinities));
        Ok(self
            .units
            .note()
            .into_iter()
            .chain(infinities)
            .fold(series.with_unit(unit), Series::with_note))
    }
}

/// By Prometheus's naming, and by never falling except in a rare restart.
fn looks_like_counter(metric: &str, values: &mut dyn Iterator<Item = f64>) -> bool {
    let is_total = metric.ends_with("_total");
    if !is_total && !["_count", "_sum", "_bucket"].iter().any(|end| metric.ends_with(end)) {
        return false;
    }
    let values = Vec::from_iter(values.filter(|value| !value.is_nan()));
    let count = |test: fn(f64, f64) -> bool| {
        values.windows(2).filter(|pair| test(pair[0], pair[1])).count()
    };
    let (rises, dips, falls) =
        (count(|a, b| b > a), count(|a, b| b < a && b > 0.9 * a), count(|a, b| b < a));
    // Gauges are named `_count` too, and those mostly stand still.
    dips <= rises / 50 && falls <= rises.div_ceil(4) && (is_total || 2 * rises > values.len())
}

/// Settles each repeated local time by the order of the rows. `None` if a sample has no time.
fn resolve(samples: &[(Tick, f64)]) -> Option<(Vec<Timed>, Option<String>)> {
    let span = |&(tick, value): &(Tick, f64)| match tick {
        Tick::Time(time) => Some((time, time, value)),
        Tick::Either(earlier, later) => Some((earlier, later, value)),
        _ => None,
    };
    let mut rows = samples.iter().map(span).collect::<Option<Vec<_>>>()?;
    let repeated = rows.iter().filter(|row| row.0 != row.1).count();
    let rising = rows.windows(2).filter(|pair| pair[0].0 < pair[1].0).count();
    let falling = rows.windows(2).filter(|pair| pair[0].0 > pair[1].0).count();
    if falling > rising {
        rows.reverse();
    }
    if repeated > 0 && 10 * rising.min(falling) > rising.max(falling).max(10) {
        let both = rows.iter().flat_map(|&(a, b, value)| {
            [(a, value), (b, value)].into_iter().take(1 + usize::from(a != b))
        });
        let note = format!(
            "rows in no order whose local time came round twice, used for both: {repeated}"
        );
        return Some((both.collect(), Some(note)));
    }
    let mut last = Timestamp::MIN;
    let settle = |(earlier, later, value)| {
        last = if earlier > last { earlier } else { later };
        (last, value)
    };
    let note = format!("rows whose local time came round twice, placed by their order: {repeated}");
    Some((rows.into_iter().map(settle).collect(), (repeated > 0).then_some(note)))
}

/// `None` if the samples are not all of one kind.
fn untimed(samples: &[(Tick, f64)]) -> Option<Result<Series>> {
    let number = |&(tick, value): &(Tick, f64)| {
        if let Tick::Number(own) = tick { Some((own, value)) } else { None }
    };
    let line = |&(tick, _): &(Tick, f64)| if let Tick::Line(own) = tick { Some(own) } else { None };
    if let Some(numbered) = samples.iter().map(number).collect::<Option<Vec<_>>>() {
        return Some(match numbered[..] {
            [(number, value)] => Ok(Series::from([value]).on(Timeline::numbers(number, 1))),
            _ => Series::from_numbered(numbered),
        });
    } else if samples.iter().all(|(tick, _)| *tick == Tick::Row) {
        return Some(Ok(samples.iter().map(|&(_, value)| value).collect()));
    }
    // A blank line is how a spreadsheet saves a missing value, unless every row has one after it.
    let lines = samples
        .iter()
        .map(line)
        .collect::<Option<Vec<_>>>()
        .filter(|own| own.is_sorted_by(|a, b| a < b))?;
    let spacing = lines.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(1);
    let place = |line: u64| ((line - lines[0]) / spacing) as usize;
    let len = place(lines[lines.len() - 1]) + 1;
    Some(at_most("the length of the series", len, MAX_POINTS).map(|()| {
        let mut values = vec![f64::NAN; len];
        lines.iter().zip(samples).for_each(|(&line, &(_, value))| values[place(line)] = value);
        match len - samples.len() {
            0 => values.into(),
            blank => Series::from(values).with_note(format!("blank lines, kept as gaps: {blank}")),
        }
    }))
}
