//! Every forecaster of the crate family against the contract.

use std::sync::Mutex;

use timeseries_core::contract::Contract;
use timeseries_forecast::ProgressUnit;
use timeseries_forecast::nn::{Loss, Normalisation};
use timeseries_forecast::prelude::*;
use timeseries_forecast::preprocess::Difference;
use timeseries_forecast::stat::prophet::BuiltIn;

#[track_caller]
fn holds(forecaster: impl Forecaster, claims: fn(Contract) -> Contract) {
    let violations = claims(Contract::new(&forecaster, &registry())).violations();
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

/// Whether the check of this name finds a fault.
fn fails(forecaster: impl Forecaster, claims: fn(Contract) -> Contract, check: &str) -> bool {
    claims(Contract::new(&forecaster, &registry()))
        .violations()
        .iter()
        .any(|violation| violation.starts_with(check))
}

fn trends_and_seasons(contract: Contract) -> Contract {
    contract.continues_trends().continues_seasons()
}

#[test]
fn naive() {
    holds(Naive, |contract| contract);
}

#[test]
fn seasonal_naive() {
    holds(SeasonalNaive::new(), |contract| contract.continues_seasons());
}

#[test]
fn drift() {
    holds(Drift, |contract| contract.continues_trends());
}

#[test]
fn mean() {
    holds(Mean, |contract| contract);
}

#[test]
fn ets() {
    holds(Ets::auto(), trends_and_seasons);
}

#[test]
fn arima_behind_a_decomposition_takes_its_regressors() {
    assert!(!fails(Mstl::new().trend(Arima::auto()), |contract| contract, "a perfect regressor"));
    let blind = Pipeline::new(Arima::auto()).step(timeseries_forecast::stat::Stl::new());
    assert!(fails(blind, |contract| contract, "a perfect regressor"));
}

#[test]
fn arima() {
    holds(Arima::auto(), trends_and_seasons);
    holds(Arima::new(0, 1, 1).constant(true), |contract| contract.continues_trends());
}

#[test]
fn theta() {
    holds(Theta::standard(), |contract| contract.continues_seasons());
    holds(Theta::optimised(), trends_and_seasons);
}

#[test]
fn tbats() {
    holds(Tbats::auto(), trends_and_seasons);
}

#[test]
fn prophet() {
    holds(Prophet::new(), |contract| contract.continues_trends());
    // An arbitrary pattern of twelve steps takes six waves.
    holds(Prophet::new().daily_seasonality(BuiltIn::Order(6)), trends_and_seasons);
}

#[test]
fn svr() {
    holds(Svr::new(), |contract| trends_and_seasons(contract).tolerance(0.05));
}

#[test]
fn mstl() {
    holds(Mstl::new(), |contract| trends_and_seasons(contract).tolerance(0.01));
}

#[test]
fn lstm() {
    holds(Neural::lstm(), |contract| trends_and_seasons(contract).tolerance(0.03));
}

/// Briefly trained: that each one learns is tested beside the networks.
#[test]
fn other_networks() {
    let brief = Training::new().epochs(2).batches_per_epoch(2).batch_size(32);
    for architecture in [
        Architecture::Dense(vec![6, 12]),
        Architecture::Wavelet(vec![8]),
        Architecture::Gru(vec![4]),
        Architecture::Rnn(vec![4]),
        Architecture::BiLstm([4, 3]),
        Architecture::cnn_lstm(),
        Architecture::n_lstm([4]),
        Architecture::Seq2Seq { encoder: 4, decoder: 2 },
        Architecture::AeLstm { encoder: vec![2], bidirectional: [2, 3], hidden: 2, dropout: 0.2 },
    ] {
        holds(Neural::new(architecture).training(brief.clone()), |contract| contract);
    }
    holds(Neural::lstm().training(brief.loss(Loss::Quantiles(vec![0.1, 0.5, 0.9]))), |contract| {
        contract
    });
}

#[test]
fn wrappers() {
    let pipeline = Pipeline::new(Ets::auto()).step(Scaler::robust()).step(Scaler::min_max());
    holds(Bounded::new(pipeline).min(-1e15), trends_and_seasons);
    assert!(!fails(
        Bounded::new(Drift).min(0.0).max(100.0),
        |contract| contract.stays_within(0.0..=100.0),
        "bounds"
    ));
}

#[test]
fn preprocessing() {
    let cleaned =
        Pipeline::new(Ets::auto()).step(Outliers::sigma(4.0).seasonal()).step(Fill::Seasonal);
    holds(cleaned, |contract| contract.continues_seasons());
    holds(Pipeline::new(Naive).step(Fill::Lagrange), |contract| contract);
    holds(Pipeline::new(Mean).step(Difference(1)), |contract| contract.continues_trends());
}

#[test]
fn tuned() {
    let space = |trial: &mut Trial| -> Box<dyn Forecaster> {
        if trial.flag("seasonal") { Box::new(SeasonalNaive::new()) } else { Box::new(Drift) }
    };
    holds(Tuned::new(space), trends_and_seasons);
}

#[test]
fn auto() {
    holds(Auto::new(), |contract| trends_and_seasons(contract).stays_within(0.0..=f64::INFINITY));
    holds(Robust, trends_and_seasons);
}

#[test]
fn combinations() {
    let ensemble = Ensemble::new().member(Drift).member(SeasonalNaive::new());
    holds(&ensemble, trends_and_seasons);
    holds(Calibrated::new(SeasonalNaive::new()), |contract| contract.continues_seasons());
}

/// A forecaster that is given by its fit.
struct Broken<F>(F);

impl<F> std::fmt::Debug for Broken<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Broken")
    }
}

impl<F: Fn(&Series, &Context) -> Result<Box<dyn Fitted>, Error> + Send + Sync> Forecaster
    for Broken<F>
{
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>, Error> {
        self.0(series, context)
    }
}

#[test]
fn a_recipe_that_remembers_other_fits_leaks() {
    let last_mean = Mutex::new(0.0);
    let remembering = Broken(|series: &Series, context: &Context| {
        let mean = timeseries_forecast::stats::mean(series.values());
        let earlier = std::mem::replace(&mut *last_mean.lock().unwrap(), mean);
        Bounded::new(Naive).min(earlier.max(0.0)).fit(series, context)
    });
    assert!(fails(remembering, |contract| contract, "leaks"));
}

#[test]
fn a_model_without_bounds_cannot_claim_them() {
    assert!(fails(Drift, |contract| contract.stays_within(0.0..=100.0), "bounds"));
}

#[test]
fn a_model_that_ignores_its_time_limit_is_found() {
    let unlimited = Broken(|series: &Series, context: &Context| {
        Ets::auto().fit(series, &Context::new(context.horizon()))
    });
    assert!(fails(unlimited, |contract| contract, "deadline"));
    let silent = Broken(|series: &Series, context: &Context| {
        (1..=100).for_each(|round| context.report(ProgressUnit::Trial, round, 100, None));
        Naive.fit(series, context)
    });
    assert!(fails(silent, |contract| contract, "deadline"));
}

/// By default a network corrects a seasonal median, which continues a season by itself.
#[test]
fn an_untrained_network_alone_does_not_continue_seasons() {
    let untrained = Training::new().epochs(1).batches_per_epoch(1).learning_rate(1e-9);
    let bare = Neural::new(Architecture::Dense(vec![4]))
        .training(untrained)
        .normalisation(Normalisation::FirstValue);
    assert!(fails(
        bare,
        |contract| contract.continues_seasons().tolerance(0.03),
        "a repeated pattern"
    ));
}
