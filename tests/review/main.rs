//! A capacity review: own thresholds, ignored periods, events, sums, what-ifs, and the way back into monitoring.

#[cfg(feature = "io")]
mod calendars;
mod capacities;
mod events;
mod ignored;
#[cfg(feature = "io")]
mod metrics;
#[cfg(feature = "report")]
mod report;
mod streaming;
mod sums;
mod what_ifs;

use timeseries_forecast::prelude::*;

/// From Monday, the 5th of January 2026.
fn hours() -> Timeline {
    Timeline::new("2026-01-05T00:00:00Z".parse().unwrap(), Step::hours(1))
}

fn days() -> Timeline {
    Timeline::new("2026-01-05T00:00:00Z".parse().unwrap(), Step::hours(24))
}

/// A daily wave around 100, with a little noise.
fn load(hour: usize) -> f64 {
    100.0
        + 30.0 * (hour as f64 * std::f64::consts::TAU / 24.0).sin()
        + (hour * hour % 13) as f64 / 4.0
}

fn amount(text: &str) -> Quantity {
    text.parse().unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}
