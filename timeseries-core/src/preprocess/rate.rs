//! From a counter to its rate.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{FittedTransform, Transform, usable_values};
use crate::persist::{Registry, Saved};
use crate::{Error, Forecast, Request, Result, Series, Summary, Timeline};

const KIND: &str = "rate";

/// Turns a counter into its increase per second, or per step where there are no times.
///
/// A fall is a restart from 0, so the rate is never negative. A value after a gap gets the mean
/// rate over the whole gap. The first value has no rate, and becomes missing.
///
/// Like any pipeline, one with this step forecasts what it is given: the counter. To forecast the
/// rate, [`run`](Transform::run) the step first, or keep it and [`advance`](FittedTransform::advance)
/// it over new points.
///
/// ```
/// use timeseries_core::preprocess::{Rate, Transform};
/// use timeseries_core::{Series, Step, Timeline};
///
/// let timeline = Timeline::new("2026-01-05T00:00:00Z".parse()?, Step::seconds(10));
/// let requests = Series::from([100.0, 150.0, 30.0, 90.0]).on(timeline);
/// assert_eq!(Rate.run(&requests)?.values()[1..], [5.0, 3.0, 6.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rate;

impl Rate {
    /// The rate of a counter's raw samples, over the time that truly passed between them. They then
    /// go on a grid by [`Series::from_samples_in`].
    pub fn of_samples(
        samples: impl IntoIterator<Item = (Timestamp, f64)>,
        zone: TimeZone,
    ) -> Result<Series> {
        let mut samples = Vec::from_iter(samples);
        samples.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        samples.dedup();
        let clashes =
            samples.windows(2).filter(|pair| pair[0].0 == pair[1].0 && !pair[1].1.is_nan()).count();
        if clashes > (samples.len() / 20).max(1) {
            return Err(Error::Time(format!(
                "{clashes} times have several readings: if these are several counters, tell them apart in a column named `id`"
            )));
        }
        samples.dedup_by_key(|sample| sample.0);
        let mut counter = Counter::default();
        counter.apply(&samples.iter().map(|&(_, value)| value).collect())?;
        let mut last: Option<(Timestamp, f64)> = None;
        let rates = samples.into_iter().filter_map(|(time, value)| {
            let earlier = if value.is_nan() { last } else { last.replace((time, value)) };
            earlier.map(|(then, count)| {
                (time, increase(count, value) / time.duration_since(then).as_secs_f64())
            })
        });
        let rates = Vec::from_iter(rates);
        // One reading has no rate, which is a series of no steps.
        let mut series = if rates.is_empty() {
            Series::default()
        } else {
            Series::from_samples_in(rates, zone)?
        };
        series.counter_reading = last;
        Ok(series.with_note(counter.note("second")))
    }
}

/// A fall is a restart from 0.
fn increase(last: f64, value: f64) -> f64 {
    if value < last { value } else { value - last }
}

impl Transform for Rate {
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>> {
        usable_values(training)?;
        Ok(Box::new(Counter::default()))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Counter {
    /// The last reading, and the seconds from it to the last step seen.
    last: Option<(f64, f64)>,
    /// Starts at the last step seen.
    clock: Option<Timeline>,
    resets: usize,
}

impl Counter {
    fn note(&self, unit: &str) -> String {
        format!("a counter, turned into a rate per {unit}; resets: {}", self.resets)
    }
}

/// The seconds from a step to the next.
fn seconds_after(timeline: &Timeline, step: usize) -> f64 {
    let times = timeline.time(step).zip(timeline.time(step + 1));
    times.map_or(1.0, |(from, to)| to.duration_since(from).as_secs_f64())
}

impl FittedTransform for Counter {
    fn apply(&mut self, series: &Series) -> Result<Series> {
        *self = Self::default();
        self.advance(series)
    }

    fn advance(&mut self, new: &Series) -> Result<Series> {
        if let Some(position) = new.values().iter().position(|&value| value < 0.0) {
            let (value, reason) = (new.values()[position], "a counter is never negative");
            return Err(Error::InvalidValue { position, value, reason });
        }
        let mut rates = vec![f64::NAN; new.len()];
        for (&value, rate) in new.values().iter().zip(&mut rates) {
            if let (Some((last, elapsed)), Some(clock)) = (&mut self.last, &self.clock) {
                *elapsed += seconds_after(clock, 0);
                self.resets = self.resets.saturating_add(usize::from(value < *last));
                *rate = increase(*last, value) / *elapsed;
            }
            self.last = if value.is_nan() { self.last } else { Some((value, 0.0)) };
            self.clock =
                Some(self.clock.as_ref().map_or_else(|| new.timeline().clone(), |own| own.skip(1)));
        }
        new.clone().with_values(rates)
    }

    fn inner_request(&self, request: &Request) -> Request {
        request.through_paths()
    }

    fn undo(&self, forecast: Forecast, request: &Request) -> Result<Forecast> {
        let (last, elapsed) = self.last.unwrap_or_default();
        let clock = self.clock.clone().unwrap_or_default();
        let mut seconds =
            Vec::from_iter((0..forecast.horizon()).map(|at| seconds_after(&clock, at)));
        seconds.iter_mut().take(1).for_each(|first| *first += elapsed);
        forecast.map_paths(request, |path| {
            let mut count = last;
            for (value, seconds) in path.iter_mut().zip(&seconds) {
                count += value.max(0.0) * seconds;
                *value = count;
            }
        })
    }

    fn describe(&self, summary: Summary) -> Summary {
        let is_timed = self.clock.as_ref().is_some_and(|clock| clock.step().is_some());
        summary.with_notes([self.note(if is_timed { "second" } else { "step" })])
    }

    fn to_saved(&self) -> Result<Saved> {
        Saved::new(KIND, self)
    }
}

pub(super) fn register(registry: Registry) -> Registry {
    registry.with_transform(KIND, Saved::state::<Counter>)
}
