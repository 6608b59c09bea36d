//! Metrics and backtests, against values worked out by hand.

use approx::assert_relative_eq;
use timeseries_core::backtest::{Backtest, Metric, Refit};
use timeseries_core::metrics::*;
use timeseries_core::model::{self, Future, Model, Noise};
use timeseries_core::{Context, Error, Fitted, Forecaster, Result, Role, Series, Summary};
use timeseries_stat::{Drift, Mean, Naive};

const ACTUAL: [f64; 5] = [2.0, 4.0, f64::NAN, 5.0, 9.0];
const PREDICTED: [f64; 5] = [3.0, 4.0, 7.0, 3.0, 6.0];

#[test]
fn point_metrics() {
    // The errors are −1, 0, 2 and 3.
    let of = |metric: fn(&[f64], &[f64]) -> Result<f64>| metric(&ACTUAL, &PREDICTED).unwrap();
    assert_relative_eq!(of(mse), 3.5);
    assert_relative_eq!(of(rmse), 3.5_f64.sqrt());
    assert_relative_eq!(of(nrmse), 3.5_f64.sqrt() / 7.0);
    assert_relative_eq!(of(mae), 1.5);
    assert_relative_eq!(of(mape), (0.5 + 0.4 + 1.0 / 3.0) / 4.0);
    assert_relative_eq!(of(smape), (0.4 + 0.5 + 0.4) / 4.0);
    assert_relative_eq!(of(r2), 1.0 - 14.0 / 26.0);
    assert_relative_eq!(mase(&ACTUAL, &PREDICTED, &[1.0, 10.0, 3.0, 14.0], 2).unwrap(), 0.5);
}

#[test]
fn interval_metrics() {
    assert_relative_eq!(pinball(&ACTUAL, &PREDICTED, 0.9).unwrap(), (0.1 + 0.9 * 5.0) / 4.0);
    let upper = PREDICTED.map(|value| value + 2.0);
    assert_relative_eq!(coverage(&ACTUAL, &PREDICTED, &upper).unwrap(), 0.5);
    assert_relative_eq!(interval_width(&PREDICTED, &upper).unwrap(), 2.0);
}

#[test]
fn what_has_no_value_is_an_error() {
    let undefined = [
        mape(&[0.0], &[1.0]),
        mase(&[1.0], &[2.0], &[7.0; 9], 1),
        mase(&[1.0], &[2.0], &[1.0, 2.0], 5),
        r2(&[3.0, 3.0], &[1.0, 2.0]),
        nrmse(&[3.0], &[1.0]),
        mae(&[f64::NAN], &[1.0]),
        mae(&[1.0], &[f64::NAN]),
    ];
    assert!(
        undefined.iter().all(|result| matches!(result, Err(Error::Undefined { .. }))),
        "{undefined:?}"
    );
    assert!(matches!(mae(&[1.0], &[]), Err(Error::LengthMismatch { expected: 1, given: 0, .. })));
    assert_eq!(smape(&[0.0], &[0.0]).unwrap(), 0.0);
}

fn squares() -> Series {
    (0..12).map(|step| f64::from(step * step)).collect()
}

fn first_steps(backtest: Backtest, model: &dyn Forecaster) -> Vec<f64> {
    let scores = backtest.folds(4).stride(1).run(model, &squares(), &Context::new(2)).unwrap();
    assert_eq!(Vec::from_iter(scores.folds().iter().map(|fold| fold.cutoff)), [7, 8, 9, 10]);
    scores.folds().iter().map(|fold| fold.forecast.point()[0]).collect()
}

#[test]
fn refitting_always_sometimes_and_never() {
    // Fitted on 0², ..., n², the drift is n.
    let with = |refit| first_steps(Backtest::new().refit(refit), &Drift);
    assert_eq!(with(Refit::Always), [36.0 + 6.0, 49.0 + 7.0, 64.0 + 8.0, 81.0 + 9.0]);
    assert_eq!(with(Refit::Every(2)), [36.0 + 6.0, 49.0 + 6.0, 64.0 + 8.0, 81.0 + 8.0]);
    assert_eq!(with(Refit::Never), [36.0 + 6.0, 49.0 + 6.0, 64.0 + 6.0, 81.0 + 6.0]);
}

#[test]
fn a_sliding_window_forgets() {
    assert_eq!(first_steps(Backtest::new().sliding(2), &Mean), [30.5, 42.5, 56.5, 72.5]);
}

#[test]
fn scores_by_fold_and_by_horizon() {
    let scores =
        Backtest::new().cutoffs([10, 3]).run(&Naive, &squares(), &Context::new(2)).unwrap();
    // The errors are 5 and 12, then 19 and 40. One step of the histories moves by 2, then 9.
    assert_eq!(scores.by_fold(Metric::Mae), [Some(8.5), Some(29.5)]);
    assert_eq!(scores.by_horizon(Metric::Mae), [Some(12.0), Some(26.0)]);
    assert_relative_eq!(scores.overall(Metric::Mase).unwrap(), (8.5 / 2.0 + 29.5 / 9.0) / 2.0);
    assert_eq!(scores.overall(Metric::Coverage).unwrap(), 0.0);
}

#[test]
fn a_backtest_that_does_not_fit_is_refused() {
    let run = |backtest: Backtest| backtest.run(&Naive, &squares(), &Context::new(3)).unwrap_err();
    assert!(matches!(run(Backtest::new()), Error::TooShort { needed: 17, given: 12 }));
    assert!(matches!(run(Backtest::new().folds(usize::MAX)), Error::TooShort { .. }));
    assert!(matches!(
        run(Backtest::new().folds(2).refit(Refit::Every(0))),
        Error::InvalidParameter { .. }
    ));
}

/// Forecasts the future of the channel `x`.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Echo;

impl Forecaster for Echo {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        model::fit(series, context, |_| Ok(Echo))
    }
}

impl Model for Echo {
    const KIND: &'static str = "echo";

    fn predict(&self, future: &Future) -> Result<Vec<f64>> {
        Ok(future.channel("x")?.to_vec())
    }
    fn simulator(
        &self,
        _: &Future,
        point: &[f64],
        _: usize,
    ) -> impl FnMut(usize, &mut Noise, &mut [f64]) {
        |step, _, values| values.fill(point[step])
    }
    fn advance(&mut self, _: &Series) -> Result<()> {
        Ok(())
    }
    fn restart(&self, _: &Series) -> Result<Self> {
        Ok(Echo)
    }
    fn summary(&self) -> Summary {
        Summary::new("echo")
    }
    fn is_consistent(&self) -> bool {
        true
    }
}

#[test]
fn only_channels_known_ahead_are_revealed() {
    let run = |role| {
        let series = squares().with_channel("x", role, squares().values().to_vec())?;
        Backtest::new().run(&Echo, &series, &Context::new(2))?.overall(Metric::Mae)
    };
    assert_eq!(run(Role::Ahead).unwrap(), 0.0);
    assert!(matches!(run(Role::Past), Err(Error::MissingChannel { name }) if name == "x"));
}
