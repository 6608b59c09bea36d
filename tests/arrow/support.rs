//! Tables to give, and cells to look at.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::*;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::DataType;
use timeseries_forecast::arrow::Job;
use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;

/// 2026-01-05, in Unix seconds.
pub const START: i64 = 1_767_571_200;

pub fn table<const N: usize>(columns: [(&str, &dyn Array); N]) -> RecordBatch {
    let named = columns.map(|(name, column)| (name, make_array(column.to_data()), true));
    RecordBatch::try_from_iter_with_nullable(named).unwrap()
}

pub fn hours(hours: impl IntoIterator<Item = i64>) -> TimestampSecondArray {
    TimestampSecondArray::from_iter_values(hours.into_iter().map(|hour| START + 3600 * hour))
        .with_timezone("+00:00")
}

pub fn words(words: &[&str]) -> StringArray {
    StringArray::from(words.to_vec())
}

pub fn numbers(numbers: impl IntoIterator<Item = f64>) -> Float64Array {
    Float64Array::from_iter_values(numbers)
}

/// Four days with a daily cycle and noise of its own.
pub fn host(number: u64) -> Series {
    let mut rng = Noise::new(number);
    let load = |hour: u32| {
        50.0 + 20.0 * (f64::from(hour) * std::f64::consts::TAU / 24.0).sin() + 3.0 * rng.normal()
    };
    let timeline =
        Timeline::new(timeseries_forecast::jiff::Timestamp::constant(START, 0), Step::hours(1));
    (0..96).map(load).collect::<Series>().on(timeline).named(format!("host-{number}"))
}

/// These steps of so many [`host`]s, as `unique_id,ds,y`.
pub fn fleet(count: u64, steps: Range<usize>) -> RecordBatch {
    let rows = |number| {
        let series = host(number);
        table([
            ("unique_id", &words(&vec![series.name(); steps.len()])),
            ("ds", &hours(steps.clone().map(|step| step as i64))),
            ("y", &numbers(series.values()[steps.clone()].iter().copied())),
        ])
    };
    joined(&Vec::from_iter((0..count).map(rows)))
}

pub fn joined(batches: &[RecordBatch]) -> RecordBatch {
    arrow_select::concat::concat_batches(&batches[0].schema(), batches).unwrap()
}

pub fn with_column(batch: &RecordBatch, name: &str, column: &dyn Array) -> RecordBatch {
    let others = batch
        .schema_ref()
        .fields()
        .iter()
        .map(|field| field.name().as_str())
        .zip(batch.columns().to_vec());
    let all =
        others.filter(|(other, _)| *other != name).chain([(name, make_array(column.to_data()))]);
    RecordBatch::try_from_iter_with_nullable(all.map(|(name, column)| (name, column, true)))
        .unwrap()
}

pub fn cast_column(batch: &RecordBatch, name: &str, to: DataType) -> RecordBatch {
    with_column(batch, name, &arrow_cast::cast(&batch[name], &to).unwrap())
}

/// `batch`, so many rows at a time.
pub fn stream(batch: &RecordBatch, rows: usize) -> impl RecordBatchReader + Send + use<> {
    let starts = (0..batch.num_rows()).step_by(rows);
    let slices = starts.map(|start| Ok(batch.slice(start, rows.min(batch.num_rows() - start))));
    RecordBatchIterator::new(Vec::from_iter(slices), batch.schema())
}

pub fn whole(results: impl RecordBatchReader) -> RecordBatch {
    let schema = results.schema();
    arrow_select::concat::concat_batches(&schema, &results.collect::<Result<Vec<_>, _>>().unwrap())
        .unwrap()
}

pub fn run(job: &Job, points: &RecordBatch) -> RecordBatch {
    whole(job.run(stream(points, 1000)).unwrap())
}

pub fn by_name(model: &str, horizon: &str) -> Job {
    Job::by_name(model).unwrap().horizon(horizon.parse().unwrap())
}

pub fn list(results: &RecordBatch, column: &str, row: usize) -> Vec<f64> {
    results[column].as_list::<i32>().value(row).as_primitive::<Float64Type>().values().to_vec()
}

/// The cell as Arrow prints it; empty for null.
pub fn cell(results: &RecordBatch, column: &str, row: usize) -> String {
    let column: &Arc<dyn Array> = &results[column];
    ArrayFormatter::try_new(column, &FormatOptions::new()).unwrap().value(row).to_string()
}
