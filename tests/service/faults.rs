//! Plain faults that must alert, and patterns that must not, each on several draws of the noise.

use timeseries_forecast::alerts::{Alerts, Assessment, Kind, Phase};
use timeseries_forecast::batch::Job;
use timeseries_forecast::jiff::{Timestamp, civil::date, tz::TimeZone};
use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;
use timeseries_forecast::units::Quantity;
use timeseries_forecast::{Holiday, Period};

/// Monday, 5 January 2026.
const START: Timestamp = Timestamp::constant(1_767_571_200, 0);
const SEEDS: std::ops::Range<u64> = 0..5;

/// A daily wave from 40 to 160.
fn wave(hour: usize) -> f64 {
    100.0 - 60.0 * (hour as f64 * std::f64::consts::TAU / 24.0).cos()
}

/// With noise of 3%.
fn hourly(seed: u64, days: usize, level: impl Fn(usize) -> f64) -> Series {
    let mut noise = Noise::new(seed);
    let values = (0..24 * days).map(|hour| level(hour) * (1.0 + 0.03 * noise.normal()));
    values.collect::<Series>().on(Timeline::new(START, Step::hours(1)))
}

fn changed(series: &Series, steps: std::ops::Range<usize>, value: f64) -> Series {
    let mut values = series.values().to_vec();
    values[steps].fill(value);
    series.clone().with_values(values).unwrap()
}

fn opened(assessed: &[Assessment], from: usize) -> Vec<usize> {
    (from..assessed.len()).filter(|&step| assessed[step].is_alert()).collect()
}

fn alerts_from(day: usize, series: &Series) -> Vec<usize> {
    opened(&Alerts::new().replay(series), 24 * day)
}

#[test]
fn half_the_traffic_alerts_at_any_hour_and_says_why() {
    for hour in 0..24 {
        let start = 24 * 20 + hour;
        let level = |at| wave(at) * if (start..start + 4).contains(&at) { 0.5 } else { 1.0 };
        let series = hourly(hour as u64, 22, level);
        let assessed = Alerts::new().replay(&series);
        assert_eq!(opened(&assessed, 24 * 20), [start]);
        let last = assessed[start + 3];
        assert_eq!((last.kind, last.age, last.is_open()), (Some(Kind::Low), 3, true));
        assert!(
            series.values()[start + 3] < last.lower
                && (last.lower..last.upper).contains(&wave(start + 3))
        );
    }
}

#[test]
fn doubling_at_night_alerts_though_the_day_is_higher() {
    let start = 24 * 20 + 1;
    for seed in SEEDS {
        let series = hourly(seed, 21, |at| {
            wave(at) * if (start..start + 2).contains(&at) { 2.0 } else { 1.0 }
        });
        assert_eq!(alerts_from(19, &series), [start]);
    }
}

#[test]
fn the_fourth_dip_alerts_like_the_first_and_no_recovery_does() {
    let starts = [15, 17, 22, 25].map(|day| 24 * day + 11);
    let dips = |at: usize| starts.iter().any(|&start| (start..start + 2).contains(&at));
    for seed in SEEDS {
        assert_eq!(
            alerts_from(15, &hourly(seed, 27, |at| wave(at) * if dips(at) { 0.4 } else { 1.0 })),
            starts
        );
    }
}

#[test]
fn weekends_are_quiet_and_a_busy_saturday_is_not() {
    let saturday_noon = 24 * 33 + 12;
    let is_busy =
        |at: usize| at / 24 % 7 < 5 && (8..18).contains(&(at % 24)) || at == saturday_noon;
    for seed in SEEDS {
        assert_eq!(
            alerts_from(19, &hourly(seed, 35, |at| if is_busy(at) { 2000.0 } else { 10.0 })),
            [saturday_noon]
        );
    }
}

#[test]
fn a_change_of_the_clocks_is_quiet() {
    // The clocks change on day 83.
    let timeline =
        Timeline::in_zone(START, Step::hours(1), TimeZone::get("Europe/Berlin").unwrap());
    let hour = |at| timeline.zone().unwrap().to_datetime(timeline.time(at).unwrap()).hour();
    for seed in SEEDS {
        let series = hourly(seed, 90, |at| if (8..18).contains(&hour(at)) { 500.0 } else { 50.0 });
        assert!(alerts_from(82, &series.on(timeline.clone())).is_empty());
    }
}

#[test]
fn a_job_at_the_end_of_each_month_alerts_twice() {
    // 31 January, 28 February, 31 March and 30 April.
    let runs = [26, 54, 85, 115].map(|day| 24 * day + 2);
    for seed in SEEDS {
        let assessed = Alerts::new()
            .replay(&hourly(seed, 117, |at| if runs.contains(&at) { 900.0 } else { wave(at) }));
        assert_eq!(runs.map(|run| assessed[run].is_alert()), [true, true, false, false]);
    }
}

#[test]
fn silence_and_a_frozen_value_are_one_incident_each() {
    let series = hourly(1, 20, |_| 100.0);
    for (value, kind, first) in [(f64::NAN, Kind::Silent, 403), (100.5, Kind::Frozen, 406)] {
        let assessed = Alerts::new().replay(&changed(&series, 400..420, value));
        assert_eq!((opened(&assessed, 300), assessed[first].kind), (vec![first], Some(kind)));
        assert_eq!([assessed[419].phase, assessed[420].phase], [Phase::Open, Phase::Recovered]);
    }
    let counted = Alerts::new().absent_as_zero().replay(&changed(&series, 400..420, f64::NAN));
    assert_eq!((opened(&counted, 300), counted[400].kind), (vec![400], Some(Kind::Low)));
    let nightly_gaps = hourly(1, 20, |at| if at % 24 < 8 { f64::NAN } else { 100.0 });
    assert!(alerts_from(2, &nightly_gaps).is_empty());
}

#[test]
fn a_service_sees_silence_while_it_lasts() {
    let series = hourly(1, 20, wave);
    let online = Online::new(Naive, &series, Context::new(1)).unwrap().alerts(Alerts::new());
    let after =
        |hours: usize| online.assessment_at(series.timeline().time(480 + hours).unwrap()).unwrap();
    assert!(!after(2).is_open());
    assert_eq!((after(10).is_open(), after(10).kind, after(10).age), (true, Some(Kind::Silent), 9));
}

#[test]
fn known_events_and_ignored_periods_are_quiet_and_an_outage_in_an_event_is_not() {
    let (day, hours) = (date(2026, 1, 22), 24 * 17..24 * 18);
    let series = hourly(2, 20, |at| wave(at) * if hours.contains(&at) { 3.0 } else { 1.0 });
    let with = |series: &Series, event| {
        opened(&Alerts::new().replay_with_events(series, &[event]), 24 * 15)
    };
    let sale = Holiday::new("sale", day);
    assert_eq!(alerts_from(15, &series), [hours.start]);
    assert!(
        with(&series, sale.clone()).is_empty()
            && with(&series, sale.clone().factor(3.0)).is_empty()
    );
    assert_eq!(with(&hourly(2, 20, wave), sale.clone().factor(3.0)), [hours.start]);
    assert_eq!(with(&changed(&series, 420..422, 0.0), sale), [420]);
    assert!(alerts_from(15, &series.ignoring(Period::new(day, day)).unwrap()).is_empty());
}

#[test]
fn the_sensitivity_decides_on_a_small_fault() {
    let series = hourly(3, 21, |at| if at == 490 { 124.0 } else { 100.0 });
    let is_alert =
        |rate| Alerts::new().false_alerts_per_month(rate).replay(&series)[490].is_alert();
    assert_eq!([0.1, 10.0].map(is_alert), [false, true]);
}

#[test]
fn what_is_expected_is_never_negative_for_a_series_that_never_was() {
    let falling =
        (0..600).map(|at| (400.0 - f64::from(at)).max(0.0)).collect::<Series>().with_seasons([24]);
    assert!(
        Alerts::new().replay(&falling)[1..]
            .iter()
            .all(|step| step.expected >= 0.0 && step.lower >= 0.0)
    );
}

#[test]
fn a_batch_keeps_the_alerts_of_a_failed_forecast_and_sees_silence_until_now() {
    let series = changed(&hourly(1, 20, wave), 400..403, 0.0);
    let job = Job::new(Naive).max("2TiB".parse::<Quantity>().unwrap()).alerts(Alerts::new());
    let job = job.now(series.timeline().time(490).unwrap());
    let mut found = Vec::new();
    let totals = job.run([("web".into(), Ok(series.with_unit("%")))], None, None, |_, outcome| {
        found = opened(outcome.unwrap_err().assessed().unwrap().1, 0);
        Ok(())
    });
    assert_eq!((found, totals.unwrap().alerts), (vec![400, 483], 2));
}

#[test]
fn a_daily_job_may_be_late_but_not_missing() {
    let with_last_run_at = |start: Option<usize>| {
        let mut noise = Noise::new(4);
        let runs = |at: usize| {
            (if at / 288 == 20 { start } else { Some(24) })
                .is_some_and(|start| (start..start + 12).contains(&(at % 288)))
        };
        let values =
            (0..21 * 288).map(|at| if runs(at) { 500.0 } else { 100.0 } + 3.0 * noise.normal());
        let series = values.collect::<Series>().on(Timeline::new(START, Step::minutes(5)));
        opened(&Alerts::new().replay(&series), 20 * 288).len()
    };
    assert_eq!([Some(18), Some(24), Some(30), None].map(with_last_run_at), [0, 0, 0, 1]);
}

#[test]
fn a_long_outage_a_doubling_and_each_silence_alert_once() {
    let start = 24 * 25 + 12;
    let gaps = [20, 22, 24, 27, 30].map(|day| 24 * day + 9);
    for seed in SEEDS {
        let series = hourly(seed, 36, wave);
        assert_eq!(alerts_from(20, &changed(&series, start..start + 48, 0.0)), [start]);
        assert_eq!(
            alerts_from(20, &hourly(seed, 36, |at| wave(at) * if at >= start { 2.0 } else { 1.0 })),
            [start]
        );
        let silent =
            gaps.iter().fold(series, |series, &gap| changed(&series, gap..gap + 4, f64::NAN));
        assert_eq!(alerts_from(20, &silent), gaps.map(|gap| gap + 3));
    }
}

#[test]
fn in_daily_data_a_wednesday_like_a_sunday_alerts() {
    for seed in SEEDS {
        let mut noise = Noise::new(seed);
        let days = (0..200).map(|day| {
            (100.0 + 3.0 * noise.normal()) * if day % 7 >= 5 || day == 198 { 0.4 } else { 1.0 }
        });
        let series = days.collect::<Series>().on(Timeline::new(START, Step::Days(1)));
        assert!(Alerts::new().replay(&series)[198].is_alert());
    }
}
