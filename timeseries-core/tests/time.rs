//! Timelines, and samples on their way to a grid.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use timeseries_core::jiff::{SignedDuration, Timestamp, civil::date, tz::TimeZone};
use timeseries_core::{Context, Error, Forecaster, Series, Step, Timeline};
use timeseries_stat::Naive;

fn at(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn seconds(offset: i64) -> Timestamp {
    at("2026-03-01T00:00:00Z") + SignedDuration::from_secs(offset)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn jitter_absent_rows_and_order_do_not_matter(
        rows in proptest::collection::vec(-200_i64..=200, 300)
            .prop_map(|jitter| jitter.into_iter().enumerate().collect::<Vec<_>>())
            .prop_shuffle()
    ) {
        let absent = |step: usize| (100..140).contains(&step);
        let time = |step: usize, jitter| seconds(15 * step as i64) + SignedDuration::from_millis(jitter);
        let kept = rows.into_iter().filter(|&(step, _)| !absent(step));
        let series = Series::from_samples(kept.map(|(step, jitter)| (time(step, jitter), step as f64))).unwrap();
        prop_assert_eq!(series.timeline(), &Timeline::new(seconds(0), Step::seconds(15)));
        let in_place = |(step, &value): (usize, &f64)| if absent(step) { value.is_nan() } else { value == step as f64 };
        prop_assert!(series.len() == 300 && series.values().iter().enumerate().all(in_place));
    }

    #[test]
    fn no_samples_cause_a_panic(samples in proptest::collection::vec((any::<i64>(), any::<f64>()), 0..8), shift in 0..64) {
        let samples = samples.into_iter().map(|(number, value)| (number >> shift, value));
        let timed = samples.clone().filter_map(|(number, value)| Some((Timestamp::from_second(number).ok()?, value)));
        for series in [Series::from_samples(timed), Series::from_numbered(samples)].into_iter().flatten() {
            prop_assert!(series.len() >= 2);
            let _ = Naive.forecast(series, 3);
        }
    }
}

#[test]
fn month_ends_stay_month_ends() {
    let ends = (1..=36).map(|n| date(2021 + n / 12, (n % 12 + 1) as i8, 1).last_of_month());
    let series =
        Series::from_samples(ends.map(|day| (at(&format!("{day}T00:00Z")), day.day().into())));
    let forecast = Naive.forecast(series.unwrap(), 2).unwrap();
    assert_eq!(forecast.timeline().label(0), "2024-02-29T00:00:00Z");
    assert_eq!(forecast.timeline().label(1), "2024-03-31T00:00:00Z");
}

#[test]
fn quarters_are_found_and_suggest_a_season() {
    let starts =
        ["2025-01-01", "2025-04-01", "2025-10-01"].map(|day| (at(&format!("{day}T00:00Z")), 1.0));
    let series = Series::from_samples(starts).unwrap();
    assert_eq!(
        (series.timeline().step(), series.len(), series.seasons()),
        (Some(Step::Months(3)), 4, vec![4])
    );
}

#[test]
fn calendar_days_keep_the_local_time() {
    let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    let days = Timeline::in_zone(at("2026-03-28T09:00+01"), Step::Days(1), berlin);
    assert_eq!(days.time(1), Some(at("2026-03-29T09:00+02")));
}

#[test]
fn repeated_times_are_dropped_or_averaged_and_counted() {
    let samples = (0..20)
        .map(|step| (seconds(60 * step), 1.0))
        .chain([(seconds(60), 1.0), (seconds(120), 4.0)]);
    let series = Series::from_samples(samples).unwrap();
    assert_eq!(series.values()[1..3], [1.0, 2.5]);
    let notes = Naive.fit(&series, &Context::new(1)).unwrap().summary().notes;
    assert_eq!(notes, ["repeated rows dropped: 1", "times with several values, averaged: 1"]);
}

#[test]
fn two_hosts_pasted_together_are_refused() {
    let error = Series::from_samples((0..40).map(|row| (seconds(60 * (row % 20)), row as f64)))
        .unwrap_err();
    assert!(error.to_string().contains("give the id column"), "{error}");
}

#[test]
fn a_stray_zero_time_is_refused_at_any_step() {
    for step in [1, 3600, 86_400] {
        let samples =
            (0..500).map(|row| (seconds(step * row), 1.0)).chain([(Timestamp::UNIX_EPOCH, 1.0)]);
        let error = Series::from_samples(samples).unwrap_err();
        assert!(
            error.to_string().contains("between 1970-01-01T00:00:00Z and 2026-03-01"),
            "{error}"
        );
    }
}

#[test]
fn new_points_must_lie_on_the_models_grid() {
    let hourly =
        |offset| Series::from([1.0, 2.0]).on(Timeline::new(seconds(offset), Step::hours(1)));
    let mut fitted = Naive.fit(&hourly(0), &Context::new(1)).unwrap();
    assert!(matches!(fitted.observe(&hourly(3600)), Err(Error::AlreadySeen { steps: 1 })));
    assert!(matches!(fitted.observe(&hourly(9000)), Err(Error::OffGrid { .. })));
    assert!(matches!(fitted.observe(&hourly(3600 * 20_000_000)), Err(Error::TooLarge { .. })));
    fitted.observe(&hourly(7203)).unwrap();
    assert_eq!(fitted.timeline().time(0), Some(seconds(4 * 3600)));
}

#[test]
fn months_allow_for_local_midnights_and_working_days() {
    let next = |days: [&str; 4]| {
        let series = Series::from_samples(days.map(|day| (at(day), 1.0))).unwrap();
        (series.seasons(), series.timeline().label(4))
    };
    let berlin = [
        "2023-09-01T00:00+02",
        "2023-10-01T00:00+02",
        "2023-11-01T00:00+01",
        "2023-12-01T00:00+01",
    ];
    assert_eq!(next(berlin), (vec![12], "2023-12-31T23:00:00Z".into()));
    let working =
        ["2023-09-29T00:00Z", "2023-10-31T00:00Z", "2023-11-30T00:00Z", "2023-12-29T00:00Z"];
    assert_eq!(next(working), (vec![12], "2024-01-31T00:00:00Z".into()));
}
