//! Arrow and Parquet give what CSV does.

#![cfg(feature = "arrow")]

use std::sync::Arc;

use timeseries_forecast::io::arrow_array::{
    ArrayRef, Float64Array, RecordBatch, StringArray, TimestampMillisecondArray,
};
use timeseries_forecast::io::{Dataset, Reader, read};

#[test]
fn batches_and_files_give_the_series_of_the_same_csv() {
    let times = TimestampMillisecondArray::from_iter_values(
        [0, 1, 2, 0, 1].map(|hour| 1_767_571_200_000 + 3_600_000 * hour),
    );
    let batch = RecordBatch::try_from_iter([
        ("unique_id", Arc::new(StringArray::from(vec!["a,1", "a,1", "a,1", "b", "b"])) as ArrayRef),
        ("ds", Arc::new(times.with_timezone("Europe/Berlin"))),
        (
            "y",
            Arc::new(Float64Array::from(vec![
                Some(0.1 + 0.2),
                None,
                Some(1e21),
                Some(1.234),
                Some(-2.0),
            ])),
        ),
    ])
    .unwrap();
    let mut file = Vec::new();
    let mut writer = parquet::arrow::ArrowWriter::try_new(&mut file, batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();

    let csv = "unique_id;ds;y\na,1;2026-01-05T00:00Z;0.30000000000000004\na,1;2026-01-05T01:00Z;\na,1;2026-01-05T02:00Z;1e21\n\
               b;2026-01-05T00:00Z;1.234\nb;2026-01-05T01:00Z;-2\n";
    let expected = format!("{:?}", read(csv.as_bytes()).unwrap().series);
    let from_batches =
        Dataset::from(Reader::new().batches([batch.slice(0, 2), batch.slice(2, 3)]).unwrap());
    assert_eq!(format!("{:?}", from_batches.series), expected);
    assert_eq!(format!("{:?}", read(&file[..]).unwrap().series), expected);
    assert!(read(&file[..file.len() / 2]).is_err());
}
