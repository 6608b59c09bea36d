use std::iter::zip;

use serde::Deserialize;
use timeseries_core::jiff::{Timestamp, civil::date, tz::TimeZone};
use timeseries_core::{Error, Request, Role, Step, Termination, Timeline, stats};

use super::posterior::Posterior;
use super::*;
use crate::reference::{self, HORIZON, PeerForecast};

/// A fit by the Python package. Its series runs on for [`HORIZON`] steps past the history.
#[derive(Deserialize)]
struct Case {
    name: String,
    series: String,
    start: Timestamp,
    hours_per_step: u32,
    /// k, m, δ and β.
    coefficients: Vec<f64>,
    log_posterior: f64,
    trend: Vec<f64>,
    #[serde(flatten)]
    peer: PeerForecast,
}

impl Case {
    /// The settings and channels that `scripts/reference/stan_prophet.py` has under each name.
    fn setup(&self) -> (Prophet, Series) {
        let series = reference::series(&self.series)
            .on(Timeline::new(self.start, Step::hours(self.hours_per_step)));
        let top = stats::extent(series.values()).1;
        let prophet = Prophet::new();
        let usual = Series::from(series.values()).on(series.timeline().clone());
        let with = |series: Series, name: &str, value: &dyn Fn(f64) -> f64| {
            let values = (0..series.len()).map(|step| value(step as f64)).collect();
            series.with_channel(name, Role::Ahead, values).unwrap()
        };
        match self.name.as_str() {
            "linear" => (prophet, usual),
            "multiplicative" => (prophet.seasonality_mode(Mode::Multiplicative), usual),
            "flat" => (prophet.growth(Growth::Flat), usual),
            "logistic" => (prophet.growth(Growth::Logistic).cap(1.2 * top), usual),
            "moving cap" => {
                let prophet = prophet.growth(Growth::Logistic).floor(0.2 * top);
                (prophet, with(usual, "cap", &|step| top * (1.1 + 0.001 * step)))
            }
            _ => {
                let holidays =
                    [6, 13].map(|day| Holiday::new("release", date(2026, 1, day)).window(-1, 1));
                let prophet = prophet
                    .changepoints(
                        [4, 9].map(|day| format!("2026-01-0{day}T00:00Z").parse().unwrap()),
                    )
                    .holidays(holidays)
                    .add_seasonality(
                        Seasonality::new("shift", 0.5, 2).condition_name("early").prior_scale(0.1),
                    )
                    .add_regressor(Regressor::new("jobs").mode(Mode::Multiplicative));
                let series = with(usual, "early", &|step| f64::from(step % 100.0 < 50.0));
                (prophet, with(series, "jobs", &|step| (step / 5.0).sin() + 3.0))
            }
        }
    }
}

#[test]
fn the_posterior_is_stans_and_its_mode_is_at_least_as_high() {
    for case in reference::cases::<Case>("prophet") {
        let (prophet, whole) = case.setup();
        let (history, future) = whole.split_at(whole.len() - HORIZON).unwrap();
        let fitted = prophet.fit(&history, &Context::new(HORIZON)).unwrap();
        let model = fitted.find::<ProphetModel>().unwrap();
        let name = format!("{} on {}", case.name, case.series);

        let (frame, values) = Frame::of(&history).complete(history.values()).unwrap();
        let inputs = model.trend.inputs(&prophet, &frame).unwrap();
        let posterior =
            Posterior::new(&model.trend, inputs, &model.design, &frame, &values, 0.05).unwrap();
        let at_stans = posterior.evaluate(case.coefficients.clone()).log_posterior;
        assert!(
            (at_stans - case.log_posterior).abs() < 0.02,
            "{name}: {at_stans} against {}",
            case.log_posterior
        );
        assert!(
            model.log_posterior() > at_stans - 1e-4,
            "{name}: {} against {at_stans}",
            model.log_posterior()
        );
        assert_eq!(fitted.summary().termination, Some(Termination::Converged), "{name}");

        let add = |request: Request, (name, _, values): (_, _, &[f64])| {
            request.with_channel(name, values.to_vec())
        };
        let forecast =
            fitted.forecast(&future.channels().fold(PeerForecast::request(HORIZON), add)).unwrap();
        let (low, high) = stats::extent(&values);
        let trend = model.components(&Frame::of(&future)).unwrap().trend;
        for (ours, theirs) in [(forecast.point(), &case.peer.point), (&trend, &case.trend)] {
            let difference =
                stats::median(&Vec::from_iter(zip(ours, theirs).map(|(a, b)| (a - b).abs())))
                    / (high - low);
            // Where Stan stopped short of the mode, its forecast may be a little further off.
            let gain = model.log_posterior() - at_stans;
            assert!(
                difference < if gain > 0.1 { 0.02 } else { 0.01 },
                "{name}: {difference}, gaining {gain}"
            );
        }
        let width = |upper: &[f64], point: &[f64]| stats::mean(upper) - stats::mean(point);
        let ratio = width(forecast.quantile(0.9).unwrap(), forecast.point())
            / width(&case.peer.upper, &case.peer.point);
        assert!((ratio - 1.0).abs() < 0.1, "{name}: {ratio}");
    }
}

fn hourly(
    start: &str,
    zone: TimeZone,
    len: usize,
    value: impl Fn(usize, Timestamp) -> f64,
) -> Series {
    let timeline = Timeline::in_zone(start.parse().unwrap(), Step::hours(1), zone);
    (0..len).map(|step| value(step, timeline.time(step).unwrap())).collect::<Series>().on(timeline)
}

#[test]
fn a_morning_peak_stays_at_nine_across_a_clock_change() {
    let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    let load = |_, time| {
        (std::f64::consts::TAU * f64::from(berlin.to_datetime(time).hour() - 9) / 24.0).cos()
    };
    let forecast = Prophet::new()
        .forecast(hourly("2026-03-19T00:00Z", berlin.clone(), 240, load), 48)
        .unwrap();
    let peak =
        (24..48).max_by(|&a, &b| forecast.point()[a].total_cmp(&forecast.point()[b])).unwrap();
    assert_eq!(forecast.timeline().label(peak), "2026-03-30T07:00:00Z");
}

#[test]
fn a_planted_bend_is_reported_and_components_add_up() {
    let bent = |step: usize, _| 100.0 + 0.5 * step.saturating_sub(240) as f64 + (step % 24) as f64;
    let series = hourly("2026-01-01T00:00Z", TimeZone::UTC, 500, bent);
    let prophet = Prophet::new()
        .changepoints(["2026-01-05T00:00Z", "2026-01-11T00:00Z"].map(|t| t.parse().unwrap()));
    let fitted = prophet.fit(&series, &Context::new(1)).unwrap();
    let model = fitted.find::<ProphetModel>().unwrap();
    let [Changepoint { time, change_per_day }] = model.changepoints()[..] else {
        panic!("{:?}", model.changepoints())
    };
    assert!(
        Some(time) == series.timeline().time(240) && (change_per_day - 12.0).abs() < 0.2,
        "{change_per_day}"
    );

    let parts = model.components(&Frame::of(&series)).unwrap();
    assert_eq!(Vec::from_iter(parts.terms.iter().map(|term| &term.name)), ["weekly", "daily"]);
    approx::assert_relative_eq!(
        parts.total[7],
        parts.trend[7] + parts.terms[0].values[7] + parts.terms[1].values[7],
        epsilon = 1e-9
    );
}

#[test]
fn samples_in_any_order_fit_as_the_series_does() {
    let series = reference::series("google-cpu-gaps")
        .on(Timeline::new(Timestamp::UNIX_EPOCH, Step::hours(1)));
    let rows = (0..series.len()).rev().filter(|&row| !series.values()[row].is_nan());
    let frame = Frame::new(rows.clone().filter_map(|row| series.timeline().time(row)));
    let model = Prophet::new()
        .fit_at(&frame, &Vec::from_iter(rows.map(|row| series.values()[row])), &Context::new(1))
        .unwrap();

    let forecast = Prophet::new().forecast(&series, PeerForecast::request(5)).unwrap();
    let future = Frame::along(forecast.timeline(), 5);
    assert_eq!(model.components(&future).unwrap().total, forecast.point());
    assert_eq!(model.quantiles_at(&future, &[0.9], 0).unwrap()[0], forecast.quantile(0.9).unwrap());
    assert!(
        model.quantiles_at(&Frame::new([Timestamp::MAX]), &[0.9], 0).unwrap()[0][0].is_finite()
    );
}

#[test]
fn a_warm_start_reaches_the_same_mode() {
    let series = reference::series("azure-cpu");
    let context = Context::new(1);
    let prophet = Prophet::new().seasonality_mode(Mode::Multiplicative);
    let earlier = prophet.fit(&series.slice(..300), &context).unwrap();
    let [cold, warm] =
        [prophet.fit(&series, &context), prophet.refit(&*earlier, &series, &context)]
            .map(|fitted| fitted.unwrap().summary().parameter("log posterior").unwrap());
    assert!((cold - warm).abs() < 1e-3);
}

#[test]
fn caps_and_regressors_are_checked() {
    let series = reference::series("nile");
    let logistic = Prophet::new().growth(Growth::Logistic);
    for prophet in
        [logistic.clone(), logistic.clone().cap(5.0).floor(5.0), logistic.clone().cap(f64::NAN)]
    {
        assert!(matches!(
            prophet.forecast(&series, 1),
            Err(Error::InvalidParameter { name: "cap", .. })
        ));
    }
    assert!(logistic.cap(900.0).forecast(&series, 1).unwrap().point()[0] <= 900.0);

    let flat = series.with_channel("flat", Role::Ahead, vec![2.0; 100]).unwrap();
    assert!(
        Prophet::new().fit(&flat, &Context::new(1)).unwrap().summary().notes[0]
            .contains("`flat` is dropped")
    );
}
