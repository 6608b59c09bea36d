//! The responses of Prometheus's `query_range`, and of CloudWatch's `GetMetricData` and
//! `GetMetricStatistics`. A file may hold several, one after another or in an array.

use std::collections::BTreeMap;
use std::io::Read;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::group::{Group, Key};
use super::source::whole;
use super::track::{Tick, Track};
use super::{at_line, in_file, quoted};
use crate::Result;

const STATISTICS: [&str; 5] = ["Average", "Maximum", "Minimum", "Sum", "SampleCount"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Response {
    #[serde(rename = "error")]
    error: Option<String>,
    #[serde(rename = "warnings", default)]
    warnings: Vec<String>,
    #[serde(rename = "data")]
    data: Option<Matrix>,
    metric_data_results: Option<Vec<MetricData>>,
    next_token: Option<String>,
    datapoints: Option<Vec<BTreeMap<String, Value>>>,
    label: Option<String>,
}

#[derive(Deserialize)]
struct Matrix {
    result: Vec<Range>,
}

#[derive(Deserialize)]
struct Range {
    #[serde(default)]
    metric: BTreeMap<String, String>,
    #[serde(default)]
    values: Vec<(f64, String)>,
    histograms: Option<IgnoredAny>,
    value: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MetricData {
    #[serde(default)]
    id: String,
    label: Option<String>,
    status_code: Option<String>,
    timestamps: Vec<Value>,
    values: Vec<Option<f64>>,
}

/// A CSV title may start with a bracket too, as in `{job="api"}` or `[ms]`.
pub(super) fn is_json(start: &[u8]) -> bool {
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        [marks.next(), marks.next()],
        [Some(b'{'), Some(b'"' | b'}') | None] | [Some(b'['), Some(b'{' | b']')]
    )
}

/// The groups and the notes of the file at `place`.
pub(super) fn read(text: impl Read, place: usize) -> Result<(Vec<Group>, Vec<String>)> {
    let bytes = whole(text)?;
    let responses: serde_json::Result<Vec<Response>> = if bytes.trim_ascii_start().starts_with(b"[")
    {
        serde_json::from_slice(&bytes)
    } else {
        serde_json::Deserializer::from_slice(&bytes).into_iter().collect()
    };
    let responses = responses.map_err(|error| {
        at_line(error.line() as u64, format!("the JSON cannot be read: {error}"))
    })?;
    let (mut groups, mut notes) = (Vec::new(), Vec::new());
    let has_more = responses.last().is_some_and(|last| last.next_token.is_some());
    notes.extend(has_more.then(|| "CloudWatch had more pages than this file holds".to_string()));
    for response in responses {
        notes.extend(
            response.warnings.iter().map(|own| format!("Prometheus warned: {}", quoted(own))),
        );
        let statuses = response
            .metric_data_results
            .iter()
            .flatten()
            .filter_map(|own| own.status_code.as_deref());
        let faults = statuses.filter(|status| !["Complete", "PartialData"].contains(status));
        notes.extend(faults.map(|status| {
            format!("CloudWatch gave the status {}, so data may be missing", quoted(status))
        }));
        match response {
            Response { error: Some(error), .. } => {
                return Err(in_file(&format!(
                    "Prometheus answered with an error: {}",
                    quoted(&error)
                )));
            }
            Response { data: Some(matrix), .. } => {
                groups.extend(matrix.result.into_iter().map(prometheus))
            }
            Response { metric_data_results: Some(results), .. } => {
                groups.extend(metric_data(&results))
            }
            Response { datapoints: Some(points), label, .. } => {
                groups.push(statistics(&points, label, place))
            }
            _ => {
                return Err(in_file(
                    "the JSON is from neither Prometheus's query_range nor CloudWatch",
                ));
            }
        }
    }
    if groups.iter().all(|group| group.tracks.is_empty()) {
        notes.push("a response holds no series".into());
    }
    Ok((groups, notes))
}

fn prometheus(mut range: Range) -> Group {
    let metric = range.metric.remove("__name__").unwrap_or_default();
    let labels =
        Vec::from_iter(range.metric.iter().map(|(name, value)| format!("{name}={value:?}")));
    let id = if labels.is_empty() && !metric.is_empty() {
        metric.clone()
    } else {
        format!("{metric}{{{}}}", labels.join(","))
    };
    let mut track = Track::new(&metric);
    (track.metric, track.is_queried) = (metric, true);
    if range.histograms.is_some() {
        track.push(Err(in_file(
            "it holds native histograms: query `histogram_quantile` or `histogram_count` of it",
        )));
    } else if range.value.is_some() {
        track.push(Err(in_file("it is one instant: ask `query_range` for a history")));
    }
    for (seconds, text) in range.values {
        let value =
            text.parse::<f64>().map_err(|_| in_file(&format!("{} is not a number", quoted(&text))));
        track.push(time_of(&seconds.into()).and_then(|time| Ok((time, value?))));
    }
    Group { key: Key::Id(id), tracks: vec![track] }
}

fn metric_data(results: &[MetricData]) -> Vec<Group> {
    let mut ids = BTreeMap::<_, std::collections::BTreeSet<_>>::new();
    results.iter().for_each(|own| ids.entry(&own.label).or_default().extend([&own.id]));
    let group = |result: &MetricData| {
        let name = match &result.label {
            Some(label) if ids[&result.label].len() > 1 => format!("{label} ({})", result.id),
            label => label.clone().unwrap_or(result.id.clone()),
        };
        let mut track = Track::new(&name);
        if result.timestamps.len() != result.values.len() {
            track.push(Err(in_file("`Timestamps` and `Values` differ in length")));
        }
        for (time, value) in result.timestamps.iter().zip(&result.values) {
            track.push(time_of(time).map(|time| (time, value.unwrap_or(f64::NAN))));
        }
        Group { key: Key::Id(name), tracks: vec![track] }
    };
    results.iter().map(group).collect()
}

fn statistics(points: &[BTreeMap<String, Value>], label: Option<String>, place: usize) -> Group {
    let mut group = Group::new(Key::File(place));
    for point in points {
        let plain = point.iter().filter(|(name, _)| STATISTICS.contains(&name.as_str()));
        let extended =
            point.get("ExtendedStatistics").and_then(Value::as_object).into_iter().flatten();
        for (place, (name, value)) in plain.chain(extended).enumerate() {
            let track = group.track(
                place,
                &label.as_ref().map_or(name.clone(), |label| format!("{label} {name}")),
            );
            track.has_siblings = true;
            track.unit =
                match point.get("Unit").and_then(Value::as_str).filter(|_| name != "SampleCount") {
                    Some("Percent") => "%",
                    Some("Bytes") => "B",
                    Some("Bytes/Second") => "B/s",
                    Some("Seconds") => "s",
                    None | Some("None" | "Count") => "",
                    Some(other) => other,
                }
                .into();
            let value = if value.is_null() { Some(f64::NAN) } else { value.as_f64() };
            let value = value
                .ok_or_else(|| in_file(&format!("a value of {} is not a number", quoted(name))));
            track.push(
                time_of(point.get("Timestamp").unwrap_or(&Value::Null))
                    .and_then(|time| Ok((time, value?))),
            );
        }
    }
    group
}

/// RFC 3339, or Unix seconds to the millisecond.
fn time_of(value: &Value) -> Result<Tick> {
    let unix = value
        .as_f64()
        .and_then(|seconds| Timestamp::from_millisecond((1000.0 * seconds).round() as i64).ok());
    let time = unix.or_else(|| value.as_str()?.parse().ok());
    time.map(Tick::Time)
        .ok_or_else(|| in_file(&format!("{} is not a time", quoted(&value.to_string()))))
}
