//! Python's keyword arguments, and the job that they stand for. `_settings.py` documents them.

use pyo3::prelude::*;
use timeseries_forecast::arrow::Job;
use timeseries_forecast::capacity::{Review, Threshold};
use timeseries_forecast::io::{Counters, Reader};
use timeseries_forecast::jiff::tz::TimeZone;
use timeseries_forecast::units::Quantity;
use timeseries_forecast::{CancelToken, Context, Error, Result};

use crate::value_error;

/// Whatever the library parses comes as text.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    model: String,
    horizon: Option<String>,
    quantiles: Vec<f64>,
    seasons: Option<Vec<usize>>,
    min: Option<String>,
    max: Option<String>,
    id: Option<Vec<String>>,
    time: Option<String>,
    value: Option<String>,
    timezone: Option<String>,
    unit: Option<String>,
    counter: Option<bool>,
    regressors: Vec<String>,
    ignore: Vec<String>,
    threshold: Option<String>,
    below: bool,
    sustained: Option<usize>,
    capacity: Option<String>,
    last_until: Option<String>,
    confidence: f64,
    now: Option<String>,
    save_models: bool,
    seed: u64,
    pub threads: u16,
}

impl Settings {
    pub fn job(&self, cancel: CancelToken) -> PyResult<Job> {
        let context = Context::new(1).with_seed(self.seed).with_cancel(cancel);
        self.plain_job().map(|job| job.context(context)).map_err(value_error)
    }

    fn plain_job(&self) -> Result<Job> {
        let mut job = Job::by_name(&self.model)?
            .reader(self.reader()?)
            .quantiles(self.quantiles.iter().copied());
        if let Some(horizon) = &self.horizon {
            job = job.horizon(horizon.parse()?);
        }
        if let Some(seasons) = &self.seasons {
            job = job.seasons(seasons.iter().copied());
        }
        if let Some(min) = &self.min {
            job = job.min(min.parse::<Quantity>()?);
        }
        if let Some(max) = &self.max {
            job = job.max(max.parse::<Quantity>()?);
        }
        if let Some(now) = &self.now {
            job = job.now(now.parse().map_err(|_| {
                Error::parameter("now", "give a time with its zone, such as 2026-06-01T09:00Z")
            })?);
        }
        if let Some(review) = self.review()? {
            job = job.review(review);
        }
        Ok(if self.save_models { job.save_models() } else { job })
    }

    fn reader(&self) -> Result<Reader> {
        let mut reader = Reader::new().counters(match self.counter {
            Some(true) => Counters::All,
            Some(false) => Counters::None,
            None => Counters::Recognised,
        });
        if let Some(ids) = &self.id {
            // The empty name keeps an empty list from meaning "find them".
            reader = ids.iter().fold(reader.id_column(""), Reader::id_column);
        }
        if let Some(name) = &self.time {
            reader = reader.time_column(name);
        }
        if let Some(name) = &self.value {
            reader = reader.column(name);
        }
        if let Some(name) = &self.capacity {
            reader = reader.capacity(name);
        }
        if let Some(name) = &self.timezone {
            reader = reader.zone(
                TimeZone::get(name)
                    .map_err(|error| Error::parameter("timezone", error.to_string()))?,
            );
        }
        if let Some(unit) = &self.unit {
            reader = reader.unit(unit.parse()?);
        }
        for period in &self.ignore {
            reader = match period.rsplit_once('@') {
                Some((series, period)) => reader.ignore_in(series, period.parse()?),
                None => reader.ignore(period.parse()?),
            };
        }
        Ok(self.regressors.iter().fold(reader, Reader::regressor))
    }

    fn review(&self) -> Result<Option<Review>> {
        let given = self.threshold.as_deref().map(str::parse).transpose()?;
        let mut review = None::<Review>;
        if given.is_none() && self.below {
            return Err(Error::parameter("settings", "`below` needs a threshold"));
        } else if let Some(limit) = Threshold::limit_from(given, self.capacity.is_some())? {
            let threshold =
                if self.below { Threshold::below(limit) } else { Threshold::above(limit) };
            review =
                Some(Review::new().threshold(threshold.sustained(self.sustained.unwrap_or(1))));
        } else if self.sustained.is_some() {
            return Err(Error::parameter(
                "settings",
                "`sustained` needs a threshold or a capacity",
            ));
        }
        if let Some(until) = &self.last_until {
            review = Some(review.unwrap_or_default().last_until(until.parse()?, self.confidence));
        }
        Ok(review)
    }
}
