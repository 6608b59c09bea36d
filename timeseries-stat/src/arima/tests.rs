use approx::assert_abs_diff_eq;
use serde::Deserialize;
use timeseries_core::backtest::{Backtest, Metric};
use timeseries_core::{Error, Fitted, Request, Role, Series};

use super::arma::Arma;
use super::kalman::{Filter, System};
use super::*;
use crate::reference::{self, HORIZON, PeerForecast};

fn fit(arima: Arima, series: &Series) -> Box<dyn Fitted> {
    arima.fit(series, &Context::new(1)).unwrap()
}

#[test]
fn fixed_orders_agree_with_r() {
    #[derive(Deserialize)]
    struct Case {
        series: String,
        order: [usize; 3],
        seasonal: [usize; 3],
        constant: bool,
        regressor: Option<String>,
        coefficients: Vec<f64>,
        standard_errors: Vec<f64>,
        log_likelihood: f64,
        criteria: [f64; 3],
        #[serde(flatten)]
        peer: PeerForecast,
    }
    for case in reference::cases::<Case>("arima") {
        let mut series = reference::series(&case.series);
        let mut request = PeerForecast::request(HORIZON);
        if let Some(regressor) = case.regressor.as_deref().map(reference::series) {
            let (past, future) = regressor.values().split_at(series.len());
            series = series.with_channel("x", Role::Ahead, past.to_vec()).unwrap();
            request = request.with_channel("x", future[..HORIZON].to_vec());
        }
        let [p, d, q] = case.order;
        let [sp, sd, sq] = case.seasonal;
        let fitted = fit(Arima::new(p, d, q).seasonal(sp, sd, sq).constant(case.constant), &series);
        let model = fitted.find::<ArimaModel>().unwrap();
        let criteria = model.criteria();
        let name = format!("{} on {}", model.order(), case.series);

        let ours =
            [-2.0 * criteria.log_likelihood, criteria.aic(), criteria.aicc(), criteria.bic()];
        for (ours, theirs) in
            ours.into_iter().zip([-2.0 * case.log_likelihood].into_iter().chain(case.criteria))
        {
            assert!((ours - theirs).abs() < 2e-3, "{name}: {ours} against {theirs}");
        }
        assert_eq!(model.coefficients().len(), case.coefficients.len());
        for ((ours, value), error) in
            model.coefficients().iter().zip(case.coefficients).zip(case.standard_errors)
        {
            assert!((ours.value - value).abs() < 0.01 * error, "{name}: {ours:?} against {value}");
            assert!(
                (ours.standard_error / error - 1.0).abs() < 0.02,
                "{name}: {ours:?} against {error}"
            );
        }
        let (point, width) = case.peer.differences(&fitted.forecast(&request).unwrap());
        assert!(point < 2e-3 && width < 2e-3, "{name}: {point}, {width}");
    }
}

#[test]
fn the_search_differences_as_r_does_and_finds_as_good_an_order() {
    #[derive(Deserialize)]
    struct Case {
        series: String,
        differences: [usize; 2],
        aicc: f64,
    }
    for case in reference::cases::<Case>("choices") {
        let fitted = fit(Arima::auto(), &reference::series(&case.series));
        let model = fitted.find::<ArimaModel>().unwrap();
        let order = model.order();
        let aicc = model.criteria().aicc();
        assert_eq!([order.plain[1], order.seasonal[1]], case.differences, "{}", case.series);
        assert!(aicc < case.aicc + 4.0, "{order} on {}: {aicc} against {}", case.series, case.aicc);
    }
}

#[test]
fn the_fast_recursion_is_the_kalman_filter() {
    let order = Order { plain: [2, 0, 1], seasonal: [1, 0, 2], period: 6, constant: false };
    let arma = Arma::new(order, [&[-0.5, 0.2], &[0.6], &[-0.7], &[-0.4, 0.1]]);
    let series = reference::series("google-memory");
    let mut residuals = Vec::new();
    let mut filter = Filter::new(System::new(arma.clone(), &[]), &[]);
    arma.exact_residuals(series.values(), &mut residuals);
    for (&value, residual) in series.values().iter().zip(residuals) {
        let (predicted, variance) = filter.update(value);
        assert_abs_diff_eq!((value - predicted) / variance.sqrt(), residual, epsilon = 1e-8);
    }
}

#[test]
fn warm_refits_forecast_as_cold_ones_do() {
    let series = reference::series("google-cpu");
    let backtest = Backtest::new().folds(20);
    let run =
        |backtest: Backtest| backtest.run(&Arima::new(2, 0, 1), &series, &Context::new(1)).unwrap();
    let cold = run(backtest.clone());
    let warm = run(backtest.warm_start(true));
    assert_abs_diff_eq!(
        cold.overall(Metric::Mae).unwrap(),
        warm.overall(Metric::Mae).unwrap(),
        epsilon = 1e-2
    );
}

#[test]
fn a_refit_keeps_the_order_that_was_chosen() {
    let earlier = fit(Arima::auto(), &reference::series("nile"));
    let later = reference::series("sunspots");
    let refitted = Arima::auto().refit(&*earlier, &later, &Context::new(1)).unwrap();
    assert_eq!(refitted.summary().model, earlier.summary().model);
    assert_ne!(refitted.summary().model, fit(Arima::auto(), &later).summary().model);
}

#[test]
fn useless_regressors_are_dropped_and_named_and_a_short_future_is_refused() {
    let x = reference::series("sunspots").values()[..100].to_vec();
    let channels = [("flat", vec![3.0; 100]), ("x", x.clone()), ("twin", x)];
    let add =
        |series: Series, (name, values)| series.with_channel(name, Role::Ahead, values).unwrap();
    let fitted = fit(Arima::auto(), &channels.into_iter().fold(reference::series("nile"), add));
    let summary = fitted.summary().to_string();
    assert!(
        summary.contains("`flat` is dropped") && summary.contains("`twin` is dropped"),
        "{summary}"
    );

    let forecast = |len| fitted.forecast(&Request::new(3).with_channel("x", vec![50.0; len]));
    assert!(forecast(3).is_ok());
    assert!(matches!(forecast(2), Err(Error::LengthMismatch { expected: 3, given: 2, .. })));
}

#[test]
fn impossible_settings_are_refused() {
    for arima in [
        Arima::new(usize::MAX, 0, 0),
        Arima::new(0, 2, 0).constant(true),
        Arima::new(1, 0, 0).seasonal(1, 0, 0),
        Arima::new(1, 0, 0).seasonal(1, 1, 0).period(2016),
        Arima::new(1, 0, 0).seasonal(0, 1, 0).period(99),
        Arima::auto().period(0),
    ] {
        assert!(arima.forecast(reference::series("nile"), 1).is_err(), "{arima:?}");
    }
}
