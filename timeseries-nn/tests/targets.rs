//! Networks that forecast several channels at once.

use std::path::Path;

use approx::assert_abs_diff_eq;
use timeseries_core::model::Noise;
use timeseries_core::persist::{Registry, Saved};
use timeseries_core::preprocess::{Difference, Pipeline, Scaler};
use timeseries_core::{
    Bounded, Context, Fitted, Forecast, Forecaster, Request, Role, Series, stats,
};
use timeseries_nn::{Architecture, Loss, Neural, Training};

const HORIZON: usize = 4;
const TRAINING_STEPS: usize = 1200;
const MEMORY_LEVEL: f64 = 5000.0;
const MEMORY_SIGMA: f64 = 100.0;

/// CPU is mostly season and memory mostly noise, so that the errors of one do not fit the other.
fn host(len: usize) -> Series {
    let mut rng = Noise::new(3);
    let cpu: Series = (0..len).map(|step| 10.0 * (step % 8) as f64 + rng.normal()).collect();
    let memory = (0..len).map(|_| MEMORY_LEVEL + MEMORY_SIGMA * rng.normal()).collect();
    cpu.with_seasons([8]).with_channel("mem", Role::Past, memory).unwrap()
}

fn network(loss: Loss) -> Neural {
    let training = Training::new().loss(loss).learning_rate(0.01).epochs(15);
    Neural::new(Architecture::Dense(vec![8])).targets(["mem"]).training(training)
}

fn interval() -> Request {
    Request::new(HORIZON).with_quantiles([0.1, 0.9])
}

fn widths(forecast: &Forecast) -> Vec<f64> {
    let quantiles = forecast.quantile_array();
    (&quantiles.row(1) - &quantiles.row(0)).to_vec()
}

fn reloaded(saved: &Saved) -> Box<dyn Fitted> {
    let saved = Saved::from_bytes(&saved.to_bytes().unwrap()).unwrap();
    timeseries_nn::register(Registry::default()).restore(&saved).unwrap()
}

#[test]
fn targets_are_forecast_together_and_feed_back() {
    let angle = |step: usize| step as f64 / 3.0;
    let sine: Series = (0..600).map(|step| angle(step).sin()).collect();
    let cosine = (0..600).map(|step| 1e9 + angle(step).cos()).collect();
    let both = sine.with_channel("cosine", Role::Past, cosine).unwrap();
    let fitted = Neural::lstm().targets(["cosine"]).fit(&both, &Context::new(2)).unwrap();
    let targets = fitted.forecast(&8.into()).unwrap().target_array();
    assert_abs_diff_eq!(targets[(0, 7)], angle(607).sin(), epsilon = 0.1);
    assert_abs_diff_eq!(targets[(1, 7)], 1e9 + angle(607).cos(), epsilon = 0.1);
}

#[test]
fn a_target_keeps_its_unit_and_its_coverage_behind_any_wrapper() {
    let plain = || network(Loss::Mae);
    let quantile_head = network(Loss::Quantiles(vec![0.1, 0.5, 0.9]));
    let models: [(&str, Box<dyn Forecaster>); _] = [
        ("alone", Box::new(plain())),
        ("scaled", Box::new(Pipeline::new(plain()).step(Scaler::standard()))),
        ("differenced", Box::new(Pipeline::new(plain()).step(Difference(1)))),
        ("bounded", Box::new(Bounded::new(plain()).max(100.0))),
        ("quantile head", Box::new(Pipeline::new(quantile_head).step(Scaler::min_max()))),
    ];
    let series = host(TRAINING_STEPS + 600);
    for (name, model) in models {
        let mut fitted =
            model.fit(&series.slice(..TRAINING_STEPS), &Context::new(HORIZON)).unwrap();
        let mut errors = Vec::new();
        let mut coverages = Vec::new();
        for cutoff in (TRAINING_STEPS..series.len()).step_by(HORIZON) {
            let forecast = fitted.forecast(&interval()).unwrap();
            let memory = forecast.target("mem").unwrap();
            let next = series.slice(cutoff..cutoff + HORIZON);
            let actual = next.channel("mem").unwrap();
            let [lower, upper] = [0.1, 0.9].map(|level| memory.quantile(level).unwrap());
            errors.push(timeseries_core::metrics::mae(actual, memory.point()).unwrap());
            coverages.push(timeseries_core::metrics::coverage(actual, lower, upper).unwrap());
            fitted.observe(&next).unwrap();
        }
        let error = stats::mean(&errors);
        let coverage = stats::mean(&coverages);
        assert!(error < MEMORY_SIGMA, "{name}: the mean error is {error}");
        assert!((0.73..0.87).contains(&coverage), "{name}: the coverage is {coverage}");
    }
}

#[test]
fn a_target_keeps_its_intervals_when_saved_or_updated() {
    let series = host(400);
    let context = Context::new(HORIZON);
    let neural = network(Loss::Mae);
    let fitted = neural.fit(&series, &context).unwrap();
    let forecast = fitted.forecast(&interval()).unwrap();
    assert_eq!(reloaded(&fitted.to_saved().unwrap()).forecast(&interval()).unwrap(), forecast);

    let updated = neural.refit(&*fitted, &series, &context).unwrap().forecast(&interval()).unwrap();
    let [before, after] =
        [forecast, updated].map(|forecast| widths(forecast.target("mem").unwrap()));
    assert_abs_diff_eq!(before[..], after[..], epsilon = 1e-6);
}

#[test]
fn a_refit_for_other_targets_trains_anew() {
    let series = host(400);
    let context = Context::new(HORIZON);
    let without = network(Loss::Mae).targets([""; 0]).fit(&series, &context).unwrap();
    assert_eq!(without.forecast(&interval()).unwrap().other_targets().count(), 0);
    let with = network(Loss::Mae).refit(&*without, &series, &context).unwrap();
    assert!(with.forecast(&interval()).unwrap().target("mem").is_ok());
}

#[test]
fn a_channel_that_has_stopped_is_left_out_and_a_constant_one_is_not() {
    let stopped =
        (0..400).map(|step| if step < 100 { f64::from(step) } else { f64::NAN }).collect();
    let series = host(400).with_channel("stopped", Role::Past, stopped).unwrap();
    let series = series.with_channel("constant", Role::Past, vec![7.0; 400]).unwrap();
    for loss in [Loss::Mae, Loss::Quantiles(vec![0.1, 0.9])] {
        let neural = network(loss).targets(["stopped", "constant", "mem"]);
        let fitted = neural.fit(&series, &Context::new(HORIZON)).unwrap();
        let forecast = reloaded(&fitted.to_saved().unwrap()).forecast(&interval()).unwrap();
        assert_eq!(
            Vec::from_iter(forecast.other_targets().map(|(name, _)| name)),
            ["constant", "mem"]
        );
        assert_eq!(forecast.target("constant").unwrap().quantile(0.9).unwrap(), [7.0; HORIZON]);
    }
}

#[test]
fn a_model_saved_without_its_targets_errors_still_gives_their_quantiles() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/saved/targets.state");
    let fitted = timeseries_nn::register(Registry::default()).load(path).unwrap();
    let forecast = fitted.forecast(&Request::new(2).with_quantiles([0.1, 0.9])).unwrap();
    let memory = forecast.target("mem").unwrap();
    assert_abs_diff_eq!(forecast.point(), &[50.0886, 59.1734][..], epsilon = 1e-3);
    assert_abs_diff_eq!(memory.point(), &[118.2014, 108.1931][..], epsilon = 1e-3);
    // In this model's history, memory varies twice as much as the main target.
    for (step, width) in widths(&forecast).into_iter().enumerate() {
        let [lower, upper] = [0.1, 0.9].map(|level| memory.quantile(level).unwrap()[step]);
        assert!(lower < memory.point()[step] && memory.point()[step] < upper);
        assert_abs_diff_eq!((upper - lower) / width, 2.0, epsilon = 0.1);
    }
    assert!(fitted.summary().to_string().contains("no held-out errors for mem"));
}

#[test]
fn the_default_network_finds_a_channel_that_leads_its_series() {
    use timeseries_core::model::Noise;

    for (period, len, lag) in [(1, 600, 3), (24, 900, 3), (288, 3000, 7)] {
        let (mut rng, mut surge) = (Noise::new(period as u64), 0.0);
        let early = Vec::from_iter((0..len + 60 + lag).map(|step| {
            surge = 0.6 * surge + 5.0 * rng.normal();
            50.0 + 20.0 * (std::f64::consts::TAU * step as f64 / period as f64).sin() + surge
        }));
        let queue = Vec::from_iter(early[lag..].iter().map(|value| 1000.0 - 8.0 * value));
        let series =
            Series::from_iter(early[..len + 60].iter().map(|value| value + 0.2 * rng.normal()));
        let series =
            series.with_seasons([period]).with_channel("queue", Role::Past, queue).unwrap();
        let mut fitted = Neural::lstm().fit(&series.slice(..len), &Context::new(3)).unwrap();
        let mut errors = 0.0;
        for start in (len..len + 60).step_by(3) {
            let point = fitted.forecast(&3.into()).unwrap().point().to_vec();
            errors += (0..3).map(|step| (point[step] - early[start + step]).abs()).sum::<f64>();
            fitted.observe(&series.slice(start..start + 3)).unwrap();
        }
        // Without the channel, the best mean error is over 4.
        assert!(errors / 60.0 < 0.5, "{period}: {}", errors / 60.0);
    }
}
