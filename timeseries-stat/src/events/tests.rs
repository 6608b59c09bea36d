use approx::assert_relative_eq;
use timeseries_core::jiff::civil::{Date, date};
use timeseries_core::jiff::{ToSpan, tz::TimeZone};
use timeseries_core::model::Noise;
use timeseries_core::persist::Registry;
use timeseries_core::{Context, Error, Forecaster, Holiday, Request, Role, Series, Step, Timeline};

use super::{Events, EventsModel};
use crate::{Mean, SeasonalNaive};

const START: Date = date(2026, 1, 5);

fn on_day(day: i32) -> Date {
    START + day.days()
}

fn sales(days: &[i32]) -> Vec<Holiday> {
    days.iter().map(|&day| Holiday::new("sale", on_day(day))).collect()
}

/// A daily wave with lower weekends.
fn usual(hour: usize) -> f64 {
    (100.0 + 40.0 * (hour as f64 * std::f64::consts::TAU / 24.0).sin())
        * if hour / 24 % 7 > 4 { 0.6 } else { 1.0 }
}

/// Six weeks of it, with 1% noise.
fn hourly(change: impl Fn(usize, f64) -> f64) -> Series {
    let mut rng = Noise::new(1);
    let values = (0..1008).map(|hour| change(hour, usual(hour)) * (1.0 + 0.01 * rng.normal()));
    values
        .collect::<Series>()
        .on(Timeline::new("2026-01-05T00:00:00Z".parse().unwrap(), Step::hours(1)))
}

fn weekly() -> SeasonalNaive {
    SeasonalNaive::new().period(168)
}

fn assert_follows(point: &[f64], expected: impl Fn(usize) -> f64) {
    for (hour, value) in (1008..).zip(point) {
        assert_relative_eq!(*value, expected(hour), max_relative = 0.06);
    }
}

#[test]
fn an_evening_sale_is_learnt_hour_by_hour_and_left_out_of_the_season() {
    let with_sale = |hour: usize, value: f64| match (hour / 24, hour % 24) {
        (9 | 22 | 38 | 44, 18..) => 3.0 * value,
        (9 | 22 | 38 | 44, _) => 1.5 * value,
        _ => value,
    };
    let model = Events::new(weekly()).holidays(sales(&[9, 22, 38, 44]));
    let forecast = model.forecast(hourly(with_sale), 168).unwrap();
    assert_follows(forecast.point(), |hour| with_sale(hour, usual(hour)));
}

#[test]
fn each_day_of_a_window_has_its_own_effect_and_a_rarer_event_adds_to_a_commoner() {
    let factor = |day: usize| match day {
        8 | 17 | 24 | 43 => 2.0,
        9 | 18 | 25 | 32 | 44 | 47 => 0.5,
        31 | 46 => 6.0,
        _ => 1.0,
    };
    let mut holidays =
        Vec::from_iter(sales(&[8, 17, 24, 31, 43, 46]).into_iter().map(|sale| sale.window(0, 1)));
    holidays.extend([31, 46].map(|day| Holiday::new("launch", on_day(day))));
    let series = hourly(|hour, value| factor(hour / 24) * value);
    let forecast = Events::new(weekly()).holidays(holidays).forecast(series, 168).unwrap();
    assert_follows(forecast.point(), |hour| factor(hour / 24) * usual(hour));
}

#[test]
fn a_factor_is_exact_counts_once_and_follows_the_local_day() {
    let tokyo = Timeline::in_zone(
        "2026-01-05T00:00:00Z".parse().unwrap(),
        Step::hours(1),
        TimeZone::get("Asia/Tokyo").unwrap(),
    );
    let series = Series::from([9.0, 11.0].repeat(24)).on(tokyo);
    let twice = [on_day(3), on_day(3)].map(|day| Holiday::new("launch", day).factor(2.5));
    let request = Request::new(48).with_quantiles([0.9]);
    let [plain, scaled] = [&[][..], &twice].map(|holidays| {
        Events::new(Mean).holidays(holidays.to_vec()).forecast(&series, &request).unwrap()
    });
    for step in 0..48 {
        // Midnight in Tokyo is at 15:00 UTC.
        let factor = if (15..39).contains(&step) { 2.5 } else { 1.0 };
        assert_relative_eq!(scaled.point()[step], 10.0 * factor, max_relative = 1e-12);
        assert_relative_eq!(
            scaled.quantile(0.9).unwrap()[step],
            factor * plain.quantile(0.9).unwrap()[step],
            max_relative = 1e-12
        );
    }
}

#[test]
fn an_event_on_an_idle_or_negative_series_adds() {
    for level in [0.0, -20.0] {
        let series =
            hourly(|hour, _| if [10, 25].contains(&(hour / 24)) { level + 50.0 } else { level });
        let forecast =
            Events::new(Mean).holidays(sales(&[10, 25, 43])).forecast(series, 48).unwrap();
        assert_relative_eq!(forecast.point()[10], level, epsilon = 0.5);
        assert_relative_eq!(forecast.point()[34], level + 50.0, epsilon = 1.0);
    }
}

#[test]
fn occurrences_that_differ_widen_quantiles_and_paths_alike() {
    let factor = |day: usize| {
        [(8, 1.5), (17, 3.0), (24, 2.0), (31, 4.0)]
            .iter()
            .find(|sale| sale.0 == day)
            .map_or(1.0, |sale| sale.1)
    };
    let series = hourly(|hour, _| 100.0 * factor(hour / 24));
    let request = Request::new(48).with_quantiles([0.1, 0.9]).with_paths(2000);
    let forecast =
        Events::new(Mean).holidays(sales(&[8, 17, 24, 31, 43])).forecast(series, request).unwrap();
    let [low, high] = [0.1, 0.9].map(|level| forecast.quantile(level).unwrap());
    assert!(high[10] < 105.0 && low[34] < 170.0 && high[34] > 350.0, "{low:?} {high:?}");
    let above = forecast.paths().column(34).iter().filter(|&&value| value > high[34]).count();
    assert!((150..250).contains(&above), "{above}");
}

#[test]
fn an_event_that_was_never_seen_is_named_and_only_widens() {
    let holidays = [Holiday::new("launch", on_day(43))];
    let fitted =
        Events::new(Mean).holidays(holidays).fit(&hourly(|_, _| 100.0), &Context::new(48)).unwrap();
    let forecast = fitted.forecast(&Request::new(48).with_quantiles([0.9])).unwrap();
    assert!(
        forecast.point()[34] == forecast.point()[0] && forecast.quantile(0.9).unwrap()[34] > 130.0
    );
    let events = fitted.find::<EventsModel>().unwrap();
    assert!(events.check_seen(&fitted.timeline(), 24).is_ok());
    let error = events.check_seen(&fitted.timeline(), 25).unwrap_err().to_string();
    assert!(error.contains("`launch` on 2026-02-17"), "{error}");
}

#[test]
fn regressors_add_or_multiply_as_the_data_does_and_noise_is_dropped() {
    let jobs = |hour: usize| ((hour / 5 * 7919) % 11) as f64;
    let changes: [fn(f64, f64) -> f64; 2] =
        [|value, jobs| value + 8.0 * jobs, |value, jobs| value * 1.1_f64.powf(jobs)];
    for change in changes {
        let mut rng = Noise::new(2);
        let series = hourly(|hour, value| change(value, jobs(hour)))
            .with_channel("jobs", Role::Ahead, (0..1008).map(jobs).collect())
            .and_then(|series| {
                series.with_channel("noise", Role::Ahead, (0..1008).map(|_| rng.normal()).collect())
            })
            .unwrap();
        let fitted = Events::new(weekly()).fit(&series, &Context::new(24)).unwrap();
        let request = Request::new(24).with_channel("jobs", (1008..1032).map(jobs).collect());
        assert_follows(fitted.forecast(&request).unwrap().point(), |hour| {
            change(usual(hour), jobs(hour))
        });
        assert!(fitted.summary().to_string().contains("no effect of `noise`"));
        assert!(
            matches!(fitted.forecast(&24.into()), Err(Error::MissingChannel { name }) if name == "jobs")
        );
    }
}

#[test]
fn a_saved_model_takes_in_a_sale_without_keeping_its_level() {
    let series =
        hourly(|hour, value| if [9, 22, 38].contains(&(hour / 24)) { 2.0 * value } else { value });
    let model = Events::new(weekly()).holidays(sales(&[9, 22, 38]));
    let saved = model.fit(&series.slice(..900), &Context::new(24)).unwrap().to_saved().unwrap();
    let mut fitted = crate::register(Registry::default()).restore(&saved).unwrap();
    fitted.observe(&series.slice(900..)).unwrap();
    assert_follows(fitted.forecast(&168.into()).unwrap().point(), usual);
}

#[test]
fn a_refit_remembers_an_event_that_has_left_the_history() {
    let series = hourly(|hour, value| if hour / 24 == 9 { 2.0 * value } else { value });
    let (model, context) = (Events::new(weekly()).holidays(sales(&[9, 42])), Context::new(24));
    let first = model.fit(&series.slice(..600), &context).unwrap();
    let second = model.refit(&*first, &series.slice(600..), &context).unwrap();
    assert_follows(second.forecast(&24.into()).unwrap().point(), |hour| 2.0 * usual(hour));
}

#[test]
fn holidays_need_dates() {
    let error = Events::new(Mean).holidays(sales(&[1])).forecast([1.0, 2.0, 3.0], 1).unwrap_err();
    assert!(error.to_string().contains("has no dates"));
}
