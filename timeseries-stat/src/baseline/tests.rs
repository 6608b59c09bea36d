use serde::Deserialize;
use timeseries_core::{Context, Forecaster, Request, Series};

use super::*;
use crate::reference::{self, HORIZON, PeerForecast};

const NAN: f64 = f64::NAN;

#[test]
fn forecasts_and_intervals_agree_with_r() {
    #[derive(Deserialize)]
    struct Case {
        series: String,
        model: String,
        #[serde(flatten)]
        peer: PeerForecast,
    }
    for case in reference::cases::<Case>("baselines") {
        let model: &dyn Forecaster = match case.model.as_str() {
            "naive" => &Naive,
            "snaive" => &SeasonalNaive::new(),
            "drift" => &Drift,
            _ => &Mean,
        };
        let forecast = Forecaster::forecast(
            &model,
            reference::series(&case.series),
            PeerForecast::request(HORIZON),
        );
        let (point, width) = case.peer.differences(&forecast.unwrap());
        assert!(
            point < 1e-7 && width < 1e-7,
            "{} on {}: {point}, {width}",
            case.model,
            case.series
        );
    }
}

#[test]
fn a_missing_phase_comes_from_the_season_before_with_a_wider_interval() {
    let request = Request::new(2).with_quantiles([0.9]);
    let values = [1.0, 10.0, 2.0, 11.0, NAN, 12.0];
    let forecast = SeasonalNaive::new().period(2).forecast(values, request).unwrap();
    assert_eq!(forecast.point(), [2.0, 12.0]);
    let upper = forecast.quantile(0.9).unwrap();
    approx::assert_relative_eq!(
        (upper[0] - 2.0) / (upper[1] - 12.0),
        2_f64.sqrt(),
        epsilon = 1e-12
    );
}

#[test]
fn without_a_whole_season_it_says_that_it_is_naive() {
    let fitted =
        SeasonalNaive::new().period(24).fit(&Series::from([1.0, 2.0]), &Context::new(1)).unwrap();
    assert_eq!(fitted.summary().model, "naive");
    assert!(fitted.summary().notes[0].contains("24 steps"));
}

#[test]
fn hours_that_were_never_seen_are_flagged() {
    let office: Series = (0..120)
        .map(|hour| if (9..17).contains(&(hour % 24)) { hour as f64 } else { NAN })
        .collect();
    let fitted = SeasonalNaive::new().fit(&office.with_seasons([24]), &Context::new(1)).unwrap();
    assert!(fitted.summary().notes[0].starts_with("16 of the season's 24 steps were never seen"));
}

#[test]
fn a_model_of_constant_data_follows_it_once_it_moves() {
    let mut fitted = Mean.fit(&Series::from([0.0; 9]), &Context::new(1)).unwrap();
    fitted.observe(&Series::from([6.0])).unwrap();
    let forecast = fitted.forecast(&Request::new(1).with_quantiles([0.9])).unwrap();
    assert_eq!(forecast.point(), [6.0]);
    assert!(forecast.quantile(0.9).unwrap()[0] > 8.0);
}
