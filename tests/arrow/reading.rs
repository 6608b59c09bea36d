//! Typed columns give what the same table does as CSV.

use arrow_array::builder::{MapBuilder, StringBuilder};
use arrow_array::*;
use arrow_schema::{DataType, TimeUnit};
use timeseries_forecast::io::{Dataset, Reader};
use timeseries_forecast::jiff::tz::TimeZone;

use crate::support::{
    START, cast_column, cell, fleet, hours, numbers, stream, table, with_column, words,
};

fn read(reader: &Reader, batch: &RecordBatch, rows: usize) -> Dataset {
    reader.batches(stream(batch, rows).flatten()).unwrap().into()
}

/// Returns the names of the series.
fn check_against_csv(reader: &Reader, batch: &RecordBatch) -> Vec<String> {
    let titles =
        Vec::from_iter(batch.schema_ref().fields().iter().map(|field| field.name().as_str()));
    let line =
        |row| Vec::from_iter(titles.iter().map(|title| cell(batch, title, row))).join("\t") + "\n";
    let csv = titles.join("\t") + "\n" + &String::from_iter((0..batch.num_rows()).map(line));
    let expected = reader.read(csv.as_bytes()).unwrap();
    for rows in [1, 5, 100_000] {
        let typed = read(reader, batch, rows);
        assert_eq!(
            format!("{:?}", typed.series),
            format!("{:?}", expected.series),
            "{}",
            batch.schema()
        );
        assert_eq!(typed.failed.len(), expected.failed.len());
    }
    expected.series.iter().map(|series| series.name().into()).collect()
}

#[test]
fn each_type_of_id_time_and_value() {
    let values = (0..24)
        .map(|row| [Some(0.1 + 0.2), None, Some(1e21), Some(f64::INFINITY), Some(-2.0)][row % 5]);
    let plain = with_column(&fleet(2, 0..12), "y", &Float64Array::from_iter(values));
    let dictionary = DataType::Dictionary(DataType::Int8.into(), DataType::Utf8.into());
    let cases = [
        ("unique_id", DataType::LargeUtf8),
        ("unique_id", DataType::Utf8View),
        ("unique_id", dictionary),
        ("ds", DataType::Timestamp(TimeUnit::Nanosecond, Some("+00:00".into()))),
        ("ds", DataType::Timestamp(TimeUnit::Millisecond, None)),
        ("ds", DataType::Int64),
        ("ds", DataType::Float64),
        ("ds", DataType::Utf8),
        ("y", DataType::Int16),
        ("y", DataType::Decimal128(9, 3)),
        ("y", DataType::Utf8),
    ];
    let newest_first =
        UInt32Array::from_iter_values((0..24).map(|row| 11 - row / 2 + 12 * (row % 2)));
    for (column, kind) in cases {
        let batch = cast_column(&plain, column, kind);
        for reader in [Reader::new(), Reader::new().zone(TimeZone::get("Asia/Kolkata").unwrap())] {
            assert_eq!(check_against_csv(&reader, &batch), ["host-0", "host-1"]);
            check_against_csv(
                &reader,
                &arrow_select::take::take_record_batch(&batch, &newest_first).unwrap(),
            );
        }
    }
}

#[test]
fn roles_follow_from_the_cells() {
    let load = numbers((0..12).map(|row| 0.5 + f64::from(row * row % 7)));
    let (by_turns, in_line) = (hours((0..12).map(|row| row / 3)), hours(0..12));
    let queues = Int32Array::from_iter_values((0..12).map(|row| row % 3));
    let late_label = words(&[&["eu"; 9][..], &["us"; 3]].concat());
    let units = words(&["MiB", "GiB"].repeat(6));
    let (days, parts) = (Date32Array::from(vec![20_458; 12]), Int32Array::from_iter_values(0..12));
    let cases: [(RecordBatch, &[&str]); 7] = [
        (table([("time", &by_turns), ("queue", &queues), ("load", &load)]), &["0", "1", "2"]),
        (table([("time", &in_line), ("region", &late_label), ("load", &load)]), &["eu", "us"]),
        (table([("time", &in_line), ("used", &load), ("unit", &units)]), &["used"]),
        (table([("date", &days), ("hour", &parts), ("load", &load)]), &["load"]),
        (table([("ds", &days), ("ts", &in_line), ("load", &load)]), &["load"]),
        (table([("step", &parts), ("a", &load), ("b", &words(&["1.5 GiB"; 12]))]), &["a", "b"]),
        (table([("load", &load)]), &["load"]),
    ];
    for (batch, names) in cases {
        assert_eq!(check_against_csv(&Reader::new(), &batch), names);
    }
}

#[test]
fn local_times_follow_the_clock_changes() {
    let berlin = Reader::new().zone(TimeZone::get("Europe/Berlin").unwrap());
    let midnight = 1_792_886_400;
    let autumn =
        TimestampSecondArray::from_iter_values([0, 1, 2, 2, 3].map(|hour| midnight + 3600 * hour));
    let batch = table([("time", &autumn), ("y", &numbers([1.0, 2.0, 3.0, 4.0, 5.0]))]);
    check_against_csv(&berlin, &batch);
    let series = &read(&berlin, &batch, 2).series[0];
    assert_eq!(
        (series.values(), &*series.timeline().label(0)),
        (&[1.0, 2.0, 3.0, 4.0, 5.0][..], "2026-10-24T22:00:00Z")
    );
    let days = table([("day", &Date32Array::from_iter_values(20_749..20_754)), ("y", &batch["y"])]);
    assert_eq!(check_against_csv(&berlin, &days), ["y"]);
}

#[test]
fn a_typed_number_is_never_ambiguous() {
    let batch = table([
        ("time", &hours(0..2)),
        ("a", &numbers([1.234, 2.345])),
        ("b", &Int32Array::from(vec![987, 12])),
    ]);
    assert_eq!(read(&Reader::new(), &batch, 9).series[0].values(), [1.234, 2.345]);
}

#[test]
fn a_bad_time_fails_its_own_series() {
    let times =
        [Some(START), None, Some(START), Some(i64::MAX), Some(START), None, Some(START + 60)];
    let values = [Some(1.0), Some(2.0), Some(1.0), Some(2.0), Some(1.0), None, Some(2.0)];
    let batch = table([
        ("unique_id", &words(&["a", "a", "b", "b", "c", "c", "c"])),
        ("ds", &TimestampSecondArray::from(times.to_vec())),
        ("y", &Float64Array::from(values.to_vec())),
    ]);
    let Dataset { series, failed, .. } = read(&Reader::new(), &batch, 3);
    assert_eq!(series[0].values(), [1.0, 2.0]);
    assert_eq!(failed[0].1.to_string(), "line 2: the row has a value and no time");
    assert!(failed[1].1.to_string().starts_with("line 4: `out of range`"), "{failed:?}");
}

#[test]
fn a_map_of_labels_tells_series_apart() {
    let mut labels = MapBuilder::new(None, StringBuilder::new(), StringBuilder::new());
    for host in ["a", "a", "b", "b"] {
        labels.keys().append_value("host");
        labels.values().append_value(host);
        labels.append(true).unwrap();
    }
    let batch = table([
        ("labels", &labels.finish()),
        ("time", &hours([0, 1, 0, 1])),
        ("y", &numbers([1.0, 2.0, 3.0, 4.0])),
    ]);
    let series = read(&Reader::new(), &batch, 3).series;
    assert_eq!((series[1].name(), series[1].values()), ("{host: b}", &[3.0, 4.0][..]));
}
