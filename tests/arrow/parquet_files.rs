//! Files and folders as their writers save them. `scripts/make_parquet.py` writes these.

use std::fs;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use timeseries_forecast::io::{Dataset, Reader, check_outputs, read};
use timeseries_forecast::jiff::tz::TimeZone;
use timeseries_forecast::{Result, Step};

use crate::support::{hours, numbers, table, words};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/arrow/files").join(name)
}

fn open(reader: Reader, path: &Path) -> Result<Dataset> {
    reader.open([path]).map(Dataset::from)
}

fn write(path: PathBuf, batch: &RecordBatch) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut writer = parquet::arrow::ArrowWriter::try_new(
        fs::File::create(&path).unwrap(),
        batch.schema(),
        None,
    )
    .unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
    path
}

#[test]
fn every_writer_gives_the_same_series() {
    let paths =
        Vec::from_iter(fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(paths.len(), 12);
    for path in paths {
        let Dataset { mut series, failed, .. } = open(Reader::new(), &path).unwrap();
        series.sort_by(|a, b| a.name().cmp(b.name()));
        assert!(failed.is_empty() && series.len() == 2, "{path:?}: {failed:?}");
        let zone = if path.to_string_lossy().ends_with("berlin.parquet") {
            "Europe/Berlin"
        } else {
            "UTC"
        };
        for (series, (name, level)) in series.iter().zip([("db", 10.0), ("web/1 a=b%", 20.0)]) {
            let timeline = series.timeline();
            assert_eq!(series.name(), name, "{path:?}");
            assert_eq!(
                series.values(),
                Vec::from_iter((0..72).map(|hour| level + f64::from(hour) / 8.0)),
                "{path:?}"
            );
            assert_eq!(
                (&*timeline.label(0), timeline.step()),
                ("2026-03-28T00:00:00Z", Some(Step::hours(1))),
                "{path:?}"
            );
            assert_eq!(timeline.zone().and_then(TimeZone::iana_name), Some(zone), "{path:?}");
        }
    }
}

#[test]
fn a_given_zone_moves_no_instant_and_places_times_that_have_none() {
    let tokyo = Reader::new().zone(TimeZone::get("Asia/Tokyo").unwrap());
    for (name, start) in [
        ("spark", "2026-03-28T00:00:00Z"),
        ("duckdb.parquet", "2026-03-28T00:00:00Z"),
        ("polars-berlin.parquet", "2026-03-28T00:00:00Z"),
        ("pandas-wide.parquet", "2026-03-27T15:00:00Z"),
    ] {
        let dataset = open(tokyo.clone(), &fixture(name)).unwrap();
        let timeline = dataset.series[0].timeline();
        assert_eq!(
            (&*timeline.label(0), timeline.zone().unwrap().iana_name()),
            (start, Some("Asia/Tokyo")),
            "{name}"
        );
    }
}

#[test]
fn the_parts_of_a_folder_may_differ_in_their_columns_or_be_empty() {
    let folder = tempfile::tempdir().unwrap();
    let old = table([("time", &hours(0..2)), ("cpu", &arrow_array::Int32Array::from(vec![1, 2]))]);
    let new = table([
        ("ram", &numbers([7.5, 8.5])),
        ("cpu", &numbers([3.5, 4.5])),
        ("time", &hours(2..4)),
    ]);
    let parts = [("0", &old.slice(0, 0)), ("1", &old), ("2", &new), ("_temporary/3", &old)];
    let parts = parts.map(|(name, batch)| write(folder.path().join(name), batch));
    let series = open(Reader::new(), folder.path()).unwrap().series;
    assert_eq!((series[0].name(), series[0].values()), ("cpu", &[1.0, 2.0, 3.5, 4.5][..]));
    assert_eq!((series[1].name(), series[1].missing(), series[1].values()[3]), ("ram", 2, 8.5));
    assert_eq!(Reader::new().open(&parts[..2]).unwrap().count(), 1);
}

#[test]
fn a_folder_that_would_be_misread_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let message = || open(Reader::new(), folder.path()).unwrap_err().to_string();
    assert!(message().ends_with("holds no Parquet files"));
    let part = write(
        folder.path().join("part.parquet"),
        &table([("host", &words(&["a", "a"])), ("y", &numbers([1.0, 2.0]))]),
    );
    for output in [part, folder.path().join("new.parquet")] {
        assert!(
            check_outputs(&[folder.path()], &[&output])
                .unwrap_err()
                .to_string()
                .contains("part of the folder")
        );
    }
    fs::write(folder.path().join("cut.parquet"), b"PAR1\x15").unwrap();
    assert!(message().contains("cut.parquet: the columns cannot be read"), "{}", message());
    fs::create_dir(folder.path().join("_delta_log")).unwrap();
    assert!(message().contains("Delta Lake"));
}

#[test]
fn a_file_that_is_cut_short_is_an_error() {
    let file = fs::read(fixture("polars.parquet")).unwrap();
    assert_eq!(read(&file[..]).unwrap().series.len(), 2);
    assert!((5..file.len()).step_by(37).all(|len| read(&file[..len]).is_err()));
}

#[test]
fn a_log_above_or_below_the_folder_is_found() {
    let points = table([("time", &hours(0..2)), ("cpu", &numbers([1.5, 2.5]))]);
    for (log, expected) in [("_delta_log", "Delta Lake"), ("_spark_metadata", "uncommitted rows")] {
        let lake = tempfile::tempdir().unwrap();
        write(lake.path().join("cpu/region=eu/part.parquet"), &points);
        fs::write(lake.path().join("cpu/region=eu_$folder$"), "").unwrap();
        assert_eq!(open(Reader::new(), lake.path()).unwrap().series.len(), 1);
        fs::create_dir(lake.path().join("cpu").join(log)).unwrap();
        for named in ["", "cpu", "cpu/region=eu"] {
            let error = open(Reader::new(), &lake.path().join(named)).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}

#[test]
fn a_partitions_key_is_an_id_if_it_starts_the_times_again_and_else_nothing() {
    for (second, expected) in [(5..10, &["cpu"][..]), (0..5, &["1", "2"])] {
        let folder = tempfile::tempdir().unwrap();
        for (key, times) in [(1, 0..5), (2, second)] {
            let points =
                table([("time", &hours(times)), ("cpu", &numbers([1.5, 2.5, 3.5, 4.5, 5.5]))]);
            write(folder.path().join(format!("osd={key}/part.parquet")), &points);
        }
        let series = open(Reader::new(), folder.path()).unwrap().series;
        assert_eq!(Vec::from_iter(series.iter().map(|series| series.name())), expected);
    }
}

#[test]
fn zones_are_read_as_their_writers_mean_them_and_bytes_as_text() {
    let folder = tempfile::tempdir().unwrap();
    for (zone, hours_east) in
        [("GMT+8", 8.0), ("UTC-03:30", -3.5), ("GMT+0530", 5.5), ("Etc/GMT+8", -8.0)]
    {
        let ids = arrow_array::BinaryArray::from(vec![&b"web"[..]; 2]);
        let points = table([
            ("host", &ids),
            ("time", &hours(0..2).with_timezone(zone)),
            ("cpu", &numbers([1.5, 2.5])),
        ]);
        let series =
            &open(Reader::new(), &write(folder.path().join("file"), &points)).unwrap().series[0];
        let offset =
            series.timeline().zone().unwrap().to_offset(series.timeline().time(0).unwrap());
        assert_eq!(
            (series.name(), f64::from(offset.seconds()) / 3600.0),
            ("web", hours_east),
            "{zone}"
        );
    }
}
