//! A series and its timeline as they are saved. These names never change.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::timeline::Axis;
use super::{Period, Role, Series, Step, Timeline};
use crate::persist::{enum_record, record};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    name: String,
    unit: String,
    timeline: Timeline,
    values: Vec<f64>,
    channels: Vec<(String, Role, Vec<f64>)>,
    seasons: Option<Vec<usize>>,
    notes: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    capacity: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ignored: Vec<Period>,
}

impl From<Series> for Record {
    fn from(series: Series) -> Self {
        let channels =
            series.channels().map(|(name, role, values)| (name.into(), role, values.into()));
        Self {
            name: series.name().into(),
            unit: series.unit().into(),
            timeline: series.timeline().clone(),
            values: series.values().into(),
            channels: channels.collect(),
            seasons: series.seasons.as_deref().map(Vec::from),
            notes: series.notes().map(String::from).collect(),
            labels: BTreeMap::clone(&series.labels),
            capacity: series.capacity,
            ignored: series.ignored.to_vec(),
        }
    }
}

impl TryFrom<Record> for Series {
    type Error = Error;

    fn try_from(record: Record) -> Result<Self> {
        let mut series =
            Self::from(record.values).named(record.name).with_unit(record.unit).on(record.timeline);
        series.labels = record.labels.into();
        series.capacity = record.capacity;
        series.ignored = record.ignored.into();
        if let Some(seasons) = record.seasons {
            series = series.with_seasons(seasons);
        }
        for (name, role, values) in record.channels {
            series = series.with_channel(&name, role, values)?;
        }
        Ok(record.notes.into_iter().fold(series, Self::with_note))
    }
}

record! {
    struct TimelineRecord for Timeline {
        axis: Axis,
        offset: i64,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Axis")]
enum AxisRecord {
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

enum_record!(AxisRecord for Axis);
