use serde::Deserialize;
use timeseries_core::stats;

use super::*;
use crate::reference::{self, HORIZON, PeerForecast};

#[test]
fn the_standard_method_agrees_with_r() {
    #[derive(Deserialize)]
    struct Case {
        series: String,
        alpha: f64,
        drift: f64,
        #[serde(flatten)]
        peer: PeerForecast,
    }
    for case in reference::cases::<Case>("theta") {
        let fitted =
            Theta::standard().fit(&reference::series(&case.series), &Context::new(1)).unwrap();
        let model = fitted.find::<ThetaModel>().unwrap();
        assert!((model.alpha() - case.alpha).abs() < 2e-3, "{}: {}", case.series, model.alpha());
        assert!((model.drift() / case.drift - 1.0).abs() < 1e-6, "{}", case.series);
        let (point, width) =
            case.peer.differences(&fitted.forecast(&PeerForecast::request(HORIZON)).unwrap());
        // R's band ignores a multiplicative season, and ours follows it.
        let width_limit = if fitted.summary().model == "Theta" { 2e-3 } else { 0.15 };
        assert!(point < 2e-3 && width < width_limit, "{}: {point}, {width}", case.series);
    }
}

#[test]
fn the_optimised_method_agrees_with_a_general_optimiser_on_the_published_equations() {
    #[derive(Deserialize)]
    struct Case {
        series: String,
        standardised: Vec<f64>,
    }
    for case in reference::cases::<Case>("optimised_theta") {
        let series = reference::series(&case.series);
        let mean = stats::mean(series.values());
        let deviation = stats::deviation(series.values());
        let forecast = Theta::optimised().period(1).forecast(series, HORIZON).unwrap();
        let ours = forecast.map(|value| (value - mean) / deviation).unwrap();
        approx::assert_abs_diff_eq!(ours.point(), &case.standardised[..], epsilon = 2e-3);
    }
}
