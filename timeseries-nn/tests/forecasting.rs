//! Networks as forecasters.

use timeseries_core::backtest::{Backtest, Metric, Refit};
use timeseries_core::model::Noise;
use timeseries_core::{Context, Fitted, Forecaster, Request, Role, Series, forecast_many, stats};
use timeseries_nn::{Architecture, Branch, Loss, Neural, NeuralModel, Normalisation, Training};

/// A season of 8, and deviations that swing back by 0.9: the baseline cannot know those.
fn load(len: usize, size: f64, seed: u64) -> Series {
    let mut rng = Noise::new(seed);
    let mut deviation = 0.0;
    let next = |step: usize| {
        deviation = rng.normal() - 0.9 * deviation;
        size * (2.0 * (step % 8) as f64 + deviation)
    };
    (0..len).map(next).collect::<Series>().with_seasons([8])
}

/// The one-step error on the last 200 values.
fn error(neural: &Neural, series: &Series) -> f64 {
    let backtest = Backtest::new().folds(200).refit(Refit::Never);
    backtest.run(neural, series, &Context::new(1)).unwrap().overall(Metric::Mae).unwrap()
}

fn quick() -> Training {
    Training::new().learning_rate(0.01).epochs(25)
}

/// Too small a step to change any forecast.
fn no_training() -> Training {
    Training::new().learning_rate(1e-12).epochs(1)
}

/// Each ready-made one, at a small size.
fn architectures() -> [Architecture; 10] {
    [
        Architecture::Dense(vec![16, 12]),
        Architecture::Wavelet(vec![16, 16]),
        Architecture::Lstm(vec![8, 14]),
        Architecture::Gru(vec![8]),
        Architecture::Rnn(vec![8]),
        Architecture::BiLstm([6, 4]),
        Architecture::cnn_lstm(),
        Architecture::n_lstm([12]),
        Architecture::Seq2Seq { encoder: 8, decoder: 4 },
        Architecture::AeLstm {
            encoder: vec![4, 3],
            bidirectional: [6, 8],
            hidden: 8,
            dropout: 0.1,
        },
    ]
}

#[test]
fn every_architecture_improves_on_the_seasonal_baseline() {
    let series = load(1500, 1.0, 0);
    let baseline = error(&Neural::lstm().training(no_training()), &series);
    for architecture in architectures() {
        let share = error(&Neural::new(architecture.clone()).training(quick()), &series) / baseline;
        assert!(share < 0.85, "{architecture}: {share}");
    }
}

/// Each value is the sine of the one before, times a factor that makes the sequence chaotic. It has
/// no season and no lasting level, so only a network that has learnt the rule can forecast it.
fn chaos(len: usize) -> Series {
    let next = |value: &f64| Some(0.99 * (std::f64::consts::PI * value).sin());
    std::iter::successors(Some(0.3), next).take(len).collect()
}

#[test]
fn every_architecture_learns_a_rule_that_it_fails_at_untrained() {
    let series = chaos(1500);
    // No constant forecast does better than the median.
    let scored = &series.values()[1300..];
    let median = stats::median(scored);
    let constant = stats::average(scored.iter().map(|value| (value - median).abs()));
    for architecture in architectures() {
        let neural = Neural::new(architecture.clone()).period(1).window(8);
        let [untrained, trained] = [no_training(), quick()]
            .map(|training| error(&neural.clone().training(training), &series) / constant);
        assert!(untrained > 0.99, "{architecture} needs no training: {untrained}");
        assert!(trained < 0.5, "{architecture} has not learnt: {trained}");
    }
}

/// Noise, beside a channel that shows it two steps early.
fn with_leading_channel() -> Series {
    let mut rng = Noise::new(1);
    let values: Vec<f64> = (0..1502).map(|_| rng.normal()).collect();
    Series::from(&values[..1500]).with_channel("early", Role::Past, values[2..].to_vec()).unwrap()
}

#[test]
fn a_channel_that_leads_is_used_if_its_branch_reaches_back_far_enough() {
    let with_window = |window| {
        let branches = vec![Branch { units: 2, window: 16 }, Branch { units: 8, window }];
        error(
            &Neural::new(Architecture::NLstm(branches)).window(16).training(quick()),
            &with_leading_channel(),
        )
    };
    assert!(with_window(2) < 0.5 * with_window(1));
}

#[test]
fn a_quantile_head_widens_with_the_noise() {
    // The noise is ten times larger at one step in four.
    let mut rng = Noise::new(2);
    let size = |step: usize| if step % 4 == 1 { 10.0 } else { 1.0 };
    let series: Series = (0..2000).map(|step| size(step) * rng.normal()).collect();
    let neural = Neural::lstm().training(quick().loss(Loss::Quantiles(vec![0.1, 0.5, 0.9])));
    let forecast = neural.forecast(&series, Request::new(2).with_quantiles([0.1, 0.9])).unwrap();
    let width =
        |step: usize| forecast.quantile(0.9).unwrap()[step] - forecast.quantile(0.1).unwrap()[step];
    assert!(width(1) > 4.0 * width(0), "{forecast:?}");
    let scores = Backtest::new()
        .folds(200)
        .refit(Refit::Never)
        .run(&neural, &series, &Context::new(2))
        .unwrap();
    assert!((0.72..0.88).contains(&scores.overall(Metric::Coverage).unwrap()));
}

#[test]
fn one_network_serves_a_fleet_and_series_that_it_never_saw() {
    let fleet: Vec<Series> = (1..=10).map(|seed| load(600, seed as f64, seed)).collect();
    let fits: Vec<_> =
        Neural::lstm().fit_many(&fleet, &Context::new(16)).into_iter().flatten().collect();
    let network = |place: usize| fits[place].find::<NeuralModel>().unwrap().network();
    assert!(std::ptr::eq(network(0), network(9)));

    let unseen: Vec<Series> = (100..200).map(|seed| load(616, 1e6, seed)).collect();
    let placed: Vec<_> = unseen
        .iter()
        .map(|series| {
            fits[series.values()[0] as usize % 10].apply_to(&series.slice(..600)).unwrap()
        })
        .collect();
    let request = Request::new(16).with_quantiles([0.1, 0.9]);
    let batch: Vec<(&dyn Fitted, &Request)> =
        placed.iter().map(|fitted| (&**fitted, &request)).collect();
    let forecasts: Vec<_> = forecast_many(&batch).into_iter().flatten().collect();
    approx::assert_abs_diff_eq!(
        forecasts[70].point(),
        placed[70].forecast(&request).unwrap().point(),
        epsilon = 10.0
    );

    let coverage = stats::average(forecasts.iter().zip(&unseen).map(|(forecast, series)| {
        let lower = forecast.quantile(0.1).unwrap();
        let upper = forecast.quantile(0.9).unwrap();
        timeseries_core::metrics::coverage(&series.values()[600..], lower, upper).unwrap()
    }));
    assert!((0.7..0.9).contains(&coverage), "{coverage}");
}

#[test]
fn the_summary_has_the_season_only_if_the_network_uses_it() {
    let seasons = |normalisation| {
        let neural = Neural::lstm().normalisation(normalisation).training(quick().epochs(1));
        neural.fit(&load(200, 1.0, 0), &Context::new(1)).unwrap().summary().seasons
    };
    assert_eq!(seasons(Normalisation::Window), [8]);
    assert!(seasons(Normalisation::FirstValue).is_empty());
}

#[test]
fn a_refit_goes_on_learning() {
    let series = load(1500, 1.0, 0);
    let context = Context::new(1);
    let neural =
        Neural::lstm().training(quick().epochs(1).batches_per_epoch(1)).update_batches(300);
    let started = neural.fit(&series.slice(..1000), &context).unwrap();
    let updated = neural.refit(&*started, &series.slice(..1300), &context).unwrap();
    let error = |fitted: &dyn Fitted| {
        let residual = |step: usize| {
            let forecast =
                fitted.apply_to(&series.slice(..step)).unwrap().forecast(&1.into()).unwrap();
            (forecast.point()[0] - series.values()[step]).abs()
        };
        stats::average((1300..1500).map(residual))
    };
    let share = error(&*updated) / error(&*started);
    assert!(share < 0.9, "{share}");
}

#[test]
fn a_lasting_shift_is_followed_and_a_spike_is_not() {
    let with = |edit: fn(usize) -> f64| {
        let series = load(400, 0.1, 0);
        let values =
            series.values().iter().enumerate().map(|(step, value)| value + edit(step)).collect();
        stats::mean(
            Neural::lstm().forecast(series.with_values(values).unwrap(), 8).unwrap().point(),
        )
    };
    assert!((with(|step| if step >= 392 { 50.0 } else { 0.0 }) - 50.7).abs() < 5.0);
    assert!((with(|step| if step == 398 { 50.0 } else { 0.0 }) - 0.7).abs() < 5.0);
}

#[test]
fn impossible_settings_are_refused() {
    let series: Series = (0..100).map(f64::from).collect();
    for neural in [
        Neural::new(Architecture::Lstm(vec![0])),
        Neural::new(Architecture::Gru(vec![usize::MAX])),
        Neural::new(Architecture::n_lstm([4, 4])),
        Neural::new(Architecture::cnn_lstm()).window(2),
        Neural::lstm().inputs(["absent"]),
        Neural::lstm().window(0),
        Neural::lstm().window(usize::MAX),
        Neural::lstm().patch(usize::MAX),
        Neural::lstm().held_out(f64::NAN),
        Neural::lstm().training(Training::new().batch_size(usize::MAX)),
        Neural::lstm().training(Training::new().learning_rate(-1.0)),
        Neural::lstm().training(Training::new().loss(Loss::Quantiles(vec![0.9, 0.1]))),
    ] {
        assert!(neural.forecast(&series, 1).is_err(), "{neural:?}");
    }
}

#[test]
fn a_refit_renews_the_intervals() {
    let mut rng = Noise::new(0);
    let noise = |step: usize| 50.0 + if step < 400 { 1.0 } else { 5.0 } * rng.normal();
    let series = (0..800).map(noise).collect::<Series>().with_seasons([1]);
    let (neural, context) = (Neural::lstm().training(no_training()), Context::new(1));
    let calm = neural.fit(&series.slice(..400), &context).unwrap();
    let noisy = neural.refit(&*calm, &series, &context).unwrap();
    for (fitted, deviation) in [(calm, 1.0), (noisy, 5.0)] {
        let forecast = fitted.forecast(&Request::new(1).with_quantiles([0.1, 0.9])).unwrap();
        let width = forecast.quantile(0.9).unwrap()[0] - forecast.quantile(0.1).unwrap()[0];
        // The 80% band of a normal variable is 2.563 deviations wide.
        assert!((0.8..1.4).contains(&(width / (2.563 * deviation))), "{width}");
    }
}

#[test]
fn the_baseline_knows_a_weekend_and_a_level_that_wanders() {
    let untrained = Neural::lstm().training(no_training());
    let office = |hour: usize| if hour / 24 % 7 < 5 { 10.0 + (hour % 24) as f64 } else { 3.0 };
    let series = (0..25 * 24).map(office).collect::<Series>().with_seasons([24]);
    let forecast = untrained.forecast(series, 48).unwrap();
    assert!(
        (25 * 24..).zip(forecast.point()).all(|(hour, value)| (value - office(hour)).abs() < 1e-3)
    );

    let mut rng = Noise::new(1);
    let walk = std::iter::successors(Some(0.0), |level| Some(level + rng.normal()));
    let walk = Vec::from_iter(walk.take(600));
    let next = untrained.period(1).forecast(Series::from(&walk[..]), 1).unwrap().point()[0];
    assert!((next - walk[599]).abs() < 1e-3);
}
