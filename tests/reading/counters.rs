//! Which series are counters, and their rates.

use timeseries_forecast::io::{Counters, Reader};
use timeseries_forecast::prelude::*;
use timeseries_forecast::preprocess::{Rate, Transform};

use crate::{minute, with};

/// A Grafana export with one column for each title.
fn export(titles: &[&str], rows: usize, value: impl Fn(usize, usize) -> f64) -> String {
    let row = |at: usize| {
        format!(
            "{}{}\n",
            minute(at),
            String::from_iter((0..titles.len()).map(|column| format!(";{}", value(column, at))))
        )
    };
    format!("Time;{}\n{}", titles.join(";"), String::from_iter((0..rows).map(row)))
}

/// The increase per step, as read from a file and as a pipeline's step gives it.
fn increases(readings: &[f64]) -> [String; 2] {
    let text = export(&["n"], readings.len(), |_, at| readings[at]);
    let read = with(Reader::new().counters(Counters::All), &text).remove(0);
    let read = Vec::from_iter(read.values().iter().map(|rate| (60.0 * rate).round()));
    [
        format!("{read:?}"),
        format!("{:?}", &Rate.run(&Series::from(readings)).unwrap().values()[1..]),
    ]
}

#[test]
fn a_wrap_at_32_bits_is_no_reset() {
    for (start, step) in [(4.0e9, 1e8), (1e9, 1.5e9), (4_294_967_000.0, 100.0)] {
        let readings =
            Vec::from_iter((0..9).map(|at| (start + step * f64::from(at)) % 2_f64.powi(32)));
        assert_eq!(increases(&readings), [0; 2].map(|_| format!("{:?}", [step; 8])));
    }
}

#[test]
fn a_failed_poll_or_a_step_back_is_no_reset() {
    for fault in [0.0, 9019.0, 4000.0] {
        assert_eq!(
            increases(&[9000.0, 9010.0, 9020.0, fault, 9040.0, 9050.0]),
            ["[10.0, 10.0, NaN, 10.0, 10.0]"; 2],
            "{fault}"
        );
    }
    assert_eq!(increases(&[9000.0, 9010.0, 0.0, 0.0, 9040.0])[0], "[10.0, NaN, NaN, 10.0]");
    assert_eq!(increases(&[0.0, 9e6, 9e6 + 10.0, 4e9, 9e6 + 30.0])[0], "[10.0, NaN, 10.0]");
    // One of the counters in a sum restarts.
    assert_eq!(increases(&[9000.0, 9010.0, 6000.0, 6010.0]), ["[10.0, NaN, 10.0]"; 2]);
}

#[test]
fn a_restart_counts_from_zero() {
    assert_eq!(increases(&[9000.0, 9010.0, 4.0, 14.0]), ["[10.0, 4.0, 10.0]"; 2]);
    assert_eq!(increases(&[9000.0, 9010.0, 0.0, 0.0, 10.0]), ["[10.0, NaN, 0.0, 10.0]"; 2]);
}

#[test]
fn a_metric_is_of_one_type_for_all_its_series() {
    let text = export(
        &["jobs_count{q=busy}", "jobs_count{q=rare}", "jobs_count{q=idle}"],
        30,
        |column, at| [60 * at, at / 20, 7][column] as f64,
    );
    let mut stream = Reader::new().stream(text.as_bytes()).unwrap();
    let last = Vec::from_iter(stream.by_ref().map(|(_, series)| series.unwrap().values()[28]));
    assert_eq!((last, stream.counters_converted()), (vec![1.0, 0.0, 0.0], 3));

    let gauge = export(&["open_total{q=a}", "open_total{q=b}"], 30, |column, at| {
        [at, 50 - at % 3][column] as f64
    });
    assert_eq!(with(Reader::new(), &gauge)[0].values()[29], 29.0);
}

#[test]
fn a_growing_size_and_a_rate_stay_as_they_are() {
    for title in [
        "store_size_bytes_total{n=a}",
        "index_docs_count{n=a}",
        "rate(hits_total{n=a}[5m])",
        "a_total{n=a} / b_total{n=a}",
    ] {
        assert_eq!(
            with(Reader::new(), &export(&[title], 30, |_, at| 100.0 + at as f64))[0].values()[29],
            129.0,
            "{title}"
        );
    }
    let sent = &with(
        Reader::new(),
        &export(&["response_size_bytes_total{n=a}"], 30, |_, at| 120.0 * at as f64),
    )[0];
    assert_eq!((sent.values()[0], sent.unit()), (2.0, "B/s"));
}
