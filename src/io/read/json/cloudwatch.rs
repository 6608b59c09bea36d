//! CloudWatch's `GetMetricData` and `GetMetricStatistics`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::time_of;
use crate::io::read::cells::titles;
use crate::io::read::group::{Group, Key};
use crate::io::read::track::Track;
use crate::io::read::{in_file, one_line, quoted};

const STATISTICS: [&str; 5] = ["Average", "Maximum", "Minimum", "Sum", "SampleCount"];

pub(super) type Datapoint = BTreeMap<String, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Message {
    #[serde(default)]
    code: String,
    #[serde(default)]
    value: String,
}

impl Message {
    pub fn note(&self) -> String {
        one_line(&format!("CloudWatch said: {}: {}", self.code, self.value))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct MetricData {
    #[serde(default)]
    id: String,
    label: Option<String>,
    status_code: Option<String>,
    #[serde(default)]
    messages: Vec<Message>,
    timestamps: Vec<Value>,
    values: Vec<Option<f64>>,
}

impl MetricData {
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let fault = self
            .status_code
            .as_deref()
            .filter(|status| !["Complete", "PartialData"].contains(status));
        let fault = fault.map(|status| {
            format!("CloudWatch gave the status {}, so data may be missing", quoted(status))
        });
        self.messages.iter().map(Message::note).chain(fault)
    }

    pub fn into_group(self) -> Group {
        let label = self.label.unwrap_or(self.id.clone());
        let mut track = Track::new(&label);
        track.unit = titles::unit(&label)
            .or_else(|| label.ends_with("Utilization").then(|| titles::symbol("%"))?);
        track.is_partial = self.status_code.as_deref() == Some("PartialData");
        if self.timestamps.len() != self.values.len() {
            track.fail(in_file("`Timestamps` and `Values` differ in length"));
        }
        for (time, value) in self.timestamps.iter().zip(&self.values) {
            track.add(time_of(time).map(|time| (time, value.unwrap_or(f64::NAN))));
        }
        Group { key: Key::Query { label, id: self.id }, tracks: vec![track] }
    }
}

pub(super) fn statistics(points: &[Datapoint], label: Option<&str>, place: usize) -> Group {
    let mut group = Group::new(Key::File(place));
    for point in points {
        let plain = point.iter().filter(|(name, _)| STATISTICS.contains(&name.as_str()));
        let extended =
            point.get("ExtendedStatistics").and_then(Value::as_object).into_iter().flatten();
        let unit = point.get("Unit").and_then(Value::as_str).and_then(titles::symbol);
        for (place, (name, value)) in plain.chain(extended).enumerate() {
            let track =
                group.track(place, &label.map_or(name.clone(), |label| format!("{label} {name}")));
            let unit = unit.filter(|_| name != "SampleCount");
            if track.has_siblings && track.unit != unit {
                track.fail(in_file(
                    "its points are in different units: ask CloudWatch for one of them",
                ));
            }
            track.has_siblings = true;
            track.unit = unit;
            let value = if value.is_null() { Some(f64::NAN) } else { value.as_f64() };
            let value = value
                .ok_or_else(|| in_file(&format!("a value of {} is not a number", quoted(name))));
            let time = time_of(point.get("Timestamp").unwrap_or(&Value::Null));
            track.add(time.and_then(|time| Ok((time, value?))));
        }
    }
    group
}

/// Gives the pages of one query, and the adjacent calls for one metric, the same key.
pub fn join(groups: &mut [&mut Group]) {
    name_queries(groups);
    let mut calls = BTreeMap::<String, Vec<usize>>::new();
    for (place, group) in groups.iter().enumerate() {
        if let (Key::File(_), [track]) = (&group.key, &group.tracks[..]) {
            calls.entry(track.column.clone()).or_default().push(place);
        }
    }
    for (column, places) in calls.into_iter().filter(|(_, places)| places.len() > 1) {
        if are_one_series(places.iter().map(|&place| &groups[place].tracks[0]).collect()) {
            for place in places {
                groups[place].key = Key::Id(column.clone());
                groups[place].tracks[0].has_siblings = false;
            }
        }
    }
}

/// A query is named by its label, and by its id too where another has the same label.
fn name_queries(groups: &mut [&mut Group]) {
    let mut ids = HashMap::<String, BTreeSet<String>>::new();
    for group in groups.iter() {
        if let Key::Query { label, id } = &group.key {
            ids.entry(label.clone()).or_default().insert(id.clone());
        }
    }
    for group in groups {
        if let Key::Query { label, id } = &group.key {
            let name = if ids[label].len() > 1 { format!("{label} ({id})") } else { label.clone() };
            group.tracks.iter_mut().for_each(|track| track.column.clone_from(&name));
            group.key = Key::Id(name);
        }
    }
}

/// A response does not say which instance it is about. So calls are joined only if each takes up about
/// where the last one ends, and agrees with it where they overlap.
fn are_one_series(mut calls: Vec<&Track>) -> bool {
    calls.sort_by_key(|track| track.span());
    calls.windows(2).all(|pair| {
        let Some(((start, end), (next_start, next_end))) = pair[0].span().zip(pair[1].span())
        else {
            return false;
        };
        let is_adjacent = 2 * next_start.duration_since(end) <= end.duration_since(start);
        is_adjacent
            && start < next_start
            && end < next_end
            && pair[0].disagreement(pair[1]).is_none()
    })
}
