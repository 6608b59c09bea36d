//! Reading files.

#![cfg(feature = "io")]

mod columns;
mod counters;
mod exports;
mod files;
mod roles;
mod services;
mod units;

use timeseries_forecast::Series;
use timeseries_forecast::io::{Dataset, Reader, read};

/// What several files hold together.
fn read_files(texts: &[impl AsRef<str>]) -> Dataset {
    let folder = tempfile::tempdir().unwrap();
    let paths =
        Vec::from_iter((0..texts.len()).map(|place| folder.path().join(format!("file{place}"))));
    paths.iter().zip(texts).for_each(|(path, text)| std::fs::write(path, text.as_ref()).unwrap());
    Reader::new().open(&paths).unwrap().into()
}

/// Each series' name and length.
fn sizes(series: &[Series]) -> Vec<String> {
    series.iter().map(|series| format!("{} {}", series.name(), series.len())).collect()
}

/// A time so many minutes into 5 January 2026, in Unix seconds.
fn minute(count: usize) -> usize {
    1_767_571_200 + 60 * count
}

fn with(reader: Reader, text: &str) -> Vec<Series> {
    let Dataset { series, failed, .. } = reader.read(text.as_bytes()).unwrap();
    assert!(failed.is_empty(), "{failed:?}");
    series
}

fn shown(series: &Series) -> String {
    format!("{} {:?}{} {}", series.name(), series.values(), series.unit(), series.timeline())
}

/// The message for the file, or else for its first failed series.
fn refusal(text: &str) -> String {
    read(text.as_bytes()).map_or_else(|error| error, |data| data.failed[0].1.clone()).to_string()
}

fn prometheus(name: &str, samples: &[(f64, &str)]) -> String {
    let result =
        serde_json::json!([{ "metric": { "__name__": name, "job": "api" }, "values": samples }]);
    serde_json::json!({ "status": "success", "data": { "resultType": "matrix", "result": result } })
        .to_string()
}
