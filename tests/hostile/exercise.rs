//! Everything that a program does with untrusted bytes. None of it may panic. The property tests
//! and the fuzzer share it.

use timeseries_forecast::io::{Counters, Reader, read_holidays, traces};
use timeseries_forecast::jiff::tz::TimeZone;
use timeseries_forecast::persist::Saved;
use timeseries_forecast::prelude::*;

pub fn readers(bytes: &[u8]) {
    let local = Reader::new()
        .zone(TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap())
        .counters(Counters::All);
    for dataset in
        [Reader::new(), local.target("")].iter().filter_map(|reader| reader.read(bytes).ok())
    {
        dataset.series.iter().take(3).for_each(|series| drop(Naive.forecast(series, 2)));
    }
    drop((read_holidays(bytes), traces::spc_bytes_per_second(bytes, 0)));
    drop(
        [traces::Tasks::alibaba_2017(), traces::Tasks::google_2011()]
            .map(|tasks| tasks.read(bytes).map(traces::Tasks::finish)),
    );
}

/// `body` is a model file without its header. It gets a right checksum, to reach the checks behind that.
pub fn loader(body: &[u8]) {
    let file = [b"TSFMODEL\x01\0\0\0", &crc32fast::hash(body).to_le_bytes()[..], body].concat();
    let Ok(saved) = Saved::from_bytes(&file) else { return };
    if let Ok(mut online) = Online::restore(Naive, &saved, &registry(), Context::new(3)) {
        for step in [0, 1, 9, 2, 3, 4] {
            drop(online.timeline().time(step).map(|time| online.push(time, 50.0)));
            drop((online.forecast(&Request::new(3).with_quantiles([0.9])), online.summary()));
        }
    }
    if let Ok(mut fitted) = registry().restore(&saved) {
        drop((fitted.summary().to_string(), fitted.observe(&Series::from([50.0, f64::NAN, 58.0]))));
        drop(fitted.forecast(Request::new(3).with_quantiles([0.9]).with_paths(20)));
        drop(fitted.apply_to(&(0..40).map(f64::from).collect()).map(|placed| placed.forecast(2)));
    }
}
