//! Points that are late, repeated, wrongly timed, several to a step, or zero.

use timeseries_forecast::alerts::Alerts;
use timeseries_forecast::jiff::{SignedDuration, Timestamp};
use timeseries_forecast::prelude::*;
use timeseries_forecast::{Aggregate, Intake, stats};

use crate::{hour, load, start};

#[test]
fn late_and_repeated_points_give_what_orderly_ones_do() {
    let all = load(460, |_| 1.0);
    let (mut orderly, mut untidy) = (start(Auto::new(), &all), start(Auto::new(), &all));
    for at in (400..460).step_by(3) {
        (at..at + 3).for_each(|at| assert!(orderly.push(hour(at), all.values()[at]).is_ok()));
        let intakes =
            [at + 2, at, at + 1, at].map(|at| untidy.push(hour(at), all.values()[at]).unwrap());
        assert_eq!(intakes[1..], [Intake::Late, Intake::Late, Intake::Repeated]);
    }
    assert_eq!(orderly.history().values(), untidy.history().values());
    assert_eq!(orderly.forecast(&12.into()).unwrap().timeline().time(0), Some(hour(460)));
    let gap =
        |online: &Online<Auto>| (online.forecast(&12.into()).unwrap().point()[11] - 110.0).abs();
    assert!(gap(&orderly) < 1.0 && gap(&untidy) < 1.0);
}

#[test]
fn a_stray_time_is_dropped_and_an_outage_is_survived() {
    let mut online = start(Auto::new(), &load(400, |_| 1.0));
    let mut push = |time, value| online.push(time, value).unwrap();
    assert_eq!(
        [push(hour(90_000), 7.0), push(Timestamp::UNIX_EPOCH, 7.0), push(hour(400), 110.0)],
        [Intake::Doubted, Intake::TooOld, Intake::New]
    );
    assert_eq!([push(hour(500), 110.0), push(hour(501), 110.0)], [Intake::Doubted, Intake::New]);
    assert!(online.push(hour(502), f64::INFINITY).is_err());
    assert_eq!((online.timeline().time(0), online.history().missing()), (Some(hour(502)), 99));
}

#[test]
fn a_value_that_the_model_cannot_take_is_refused_at_once() {
    let mut online = start(Pipeline::new(Naive).step(Log), &load(400, |_| 1.0));
    assert!(online.push(hour(400), 0.0).is_err());
    (400..410).for_each(|at| assert!(online.push(hour(at), 50.0).is_ok()));
    assert!(online.push(hour(409), 0.0).is_err());
    assert!((online.forecast(&1.into()).unwrap().point()[0] - 50.0).abs() < 1e-9);
}

#[test]
fn times_that_are_ahead_by_any_amount_leave_no_trace() {
    let all = load(480, |_| 1.0);
    for (ahead, strays) in [(5, 1), (12, 1), (12, 2), (40, 1), (40, 2), (9000, 2)] {
        let mut online = start(Naive, &all);
        (0..strays).for_each(|stray| assert!(online.push(hour(400 + ahead + stray), 7.0).is_ok()));
        for at in 400..480 {
            let intake = online.push(hour(at), all.values()[at]).unwrap();
            assert!(
                matches!(intake, Intake::New | Intake::Refitted),
                "{intake:?} at {at}, {ahead} ahead"
            );
            assert_eq!(online.forecast(&1.into()).unwrap().point(), [all.values()[at]]);
        }
        assert_eq!(online.history().values(), all.values());
    }
}

#[test]
fn a_gap_that_is_filled_after_its_end_came_loses_nothing() {
    let all = load(430, |_| 1.0);
    let mut online = start(Naive, &all);
    for at in [420, 421].into_iter().chain(400..420).chain(422..430) {
        online.push(hour(at), all.values()[at]).unwrap();
    }
    assert_eq!(online.history().values(), all.values());
}

#[test]
fn samples_of_one_step_are_combined() {
    let at = |minutes: i64| hour(0) + SignedDuration::from_mins(minutes);
    let samples = [(5, 1.0), (50, 8.0), (20, 3.0), (130, 5.0), (59, 4.0)];
    for (combine, first) in [(Aggregate::Mean, 4.0), (Aggregate::Max, 8.0), (Aggregate::Sum, 16.0)]
    {
        let mut online = Online::empty(Naive, Step::hours(1), 1.into()).combine(combine);
        samples.iter().for_each(|&(minute, value)| assert!(online.push(at(minute), value).is_ok()));
        let history = online.history();
        let values = Vec::from_iter(
            history.values().iter().map(|&value| Some(value).filter(|value| !value.is_nan())),
        );
        assert_eq!(
            (history.timeline().time(0), values),
            (Some(hour(0)), vec![Some(first), None, Some(5.0)])
        );
    }
}

#[test]
fn a_sum_does_not_count_until_its_step_is_over() {
    let mut online = start(Naive, &load(400, |_| 0.0)).combine(Aggregate::Sum);
    online.push(hour(400), 3.0).unwrap();
    assert_eq!(online.forecast(&1.into()).unwrap().point(), [110.0]);
}

#[test]
fn zeros_are_an_outage_until_they_have_lasted() {
    let models: [&dyn Forecaster; 3] = [&Auto::new(), &Ets::auto(), &Naive];
    for model in models {
        let mut online = start(model, &load(400, |_| 1.0)).longest_outage(10);
        let mut next_after = |steps: std::ops::Range<usize>| {
            steps.for_each(|at| assert!(online.push(hour(at), 0.0).is_ok()));
            online.forecast(&1.into()).unwrap().point()[0]
        };
        assert!(next_after(400..410) > 90.0, "{model:?}");
        assert!(next_after(410..470) < 15.0, "{model:?}");
    }
}

#[test]
fn a_slow_fall_to_zero_is_no_outage() {
    let mut online = start(Naive, &load(400, |_| 1.0));
    (0..=10).for_each(|step| {
        assert!(online.push(hour(400 + step), 100.0 - 10.0 * step as f64).is_ok())
    });
    assert_eq!(online.forecast(&1.into()).unwrap().point(), [0.0]);
}

#[test]
fn it_starts_with_no_history_even_from_a_stray_time() {
    let all = load(200, |_| 0.0);
    let mut online = Online::empty(SeasonalNaive::new().period(24), Step::hours(1), 12.into());
    assert!(matches!(online.forecast(&1.into()), Err(Error::TooShort { .. })));
    online.push(hour(5000), 1.0).unwrap();
    for at in 0..200 {
        online.push(hour(at), all.values()[at]).unwrap();
        assert!(at == 0 || (90.0..130.0).contains(&online.forecast(&1.into()).unwrap().point()[0]));
    }
    assert_eq!(online.forecast(&24.into()).unwrap().point(), &all.values()[176..]);
    assert_eq!((online.history().values(), online.summary().is_fallback), (all.values(), false));
}

#[test]
fn a_clock_that_was_wrong_for_a_while_loses_only_that_time() {
    let all = load(520, |_| 1.0);
    for (ahead, steps) in [(12, 4), (22, 10), (40, 3), (9000, 5), (9000, 20)] {
        let mut online = start(Ets::auto(), &all).alerts(Alerts::new());
        // After a real gap.
        for at in 406..520 {
            let wrong_by = if (410..410 + steps).contains(&at) { ahead } else { 0 };
            online.push(hour(at + wrong_by), all.values()[at]).unwrap();
            if at > 411 + steps {
                assert_eq!(
                    online.timeline().time(0),
                    Some(hour(at + 1)),
                    "{ahead} ahead for {steps}"
                );
                assert!(online.assessment().is_some() && !online.summary().is_fallback);
            }
        }
        let history = online.history();
        assert_eq!(
            (&history.values()[..400], history.missing()),
            (&all.values()[..400], 6 + steps)
        );
    }
}

#[test]
fn a_young_series_survives_the_year_1970() {
    for good_first in 0..3 {
        let mut online = Online::empty(Naive, Step::minutes(1), 1.into());
        for at in 0..30 {
            if at == good_first {
                online.push(Timestamp::UNIX_EPOCH, 1.0).unwrap();
            }
            online.push(hour(0) + SignedDuration::from_mins(at), 5.0).unwrap();
        }
        assert_eq!(stats::extent(online.history().values()), (5.0, 5.0));
    }
}

#[test]
fn a_glitch_is_forgotten_with_the_next_point() {
    let mut online = start(Mean, &load(400, |_| 1.0));
    for at in 400..460 {
        online.push(hour(at), if at == 400 { 1e9 } else { 105.0 }).unwrap();
        assert!(at == 400 || online.forecast(&1.into()).unwrap().point()[0] < 110.0);
    }
}
