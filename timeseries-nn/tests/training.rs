//! The trainer and the LSTM forecaster, through the public interface.

use rayon::ThreadPoolBuilder;
use timeseries_core::model::Noise;
use timeseries_core::ndarray::{Array2, Array3};
use timeseries_core::{CancelToken, Context, Error, Forecaster, Request, Series, Stop, stats};
use timeseries_nn::{Arrays, Layer, Loss, Lstm, LstmModel, Network, Shape, Trainer, Training};

/// Inputs and targets that have nothing to do with each other.
fn noise(count: usize, seed: u64) -> (Array3<f32>, Array2<f32>) {
    let mut noise = Noise::new(seed);
    let inputs = Array3::from_shape_simple_fn((count, 12, 2), || noise.normal() as f32);
    (inputs, Array2::from_shape_simple_fn((count, 1), || noise.normal() as f32))
}

fn trainer(settings: Training) -> Trainer {
    let network =
        Network::new(Shape { steps: 12, features: 2 }, [Layer::LstmLast(40), Layer::Dense(1)], 0);
    Trainer::new(network.unwrap(), settings).unwrap()
}

#[test]
fn early_stopping_restores_the_best_weights() {
    let ((inputs, targets), (held_inputs, held_targets)) = (noise(100, 1), noise(100, 2));
    let training = Arrays::new(inputs.view(), targets.view()).unwrap();
    let validation = Arrays::new(held_inputs.view(), held_targets.view()).unwrap();
    let mut trainer = trainer(Training::new().loss(Loss::Mse).learning_rate(0.01).patience(20));
    let curve = trainer.fit(&training, Some(&validation), &Context::new(1)).unwrap();

    assert_eq!((curve.stop, curve.validation.len()), (Stop::Converged, curve.best_epoch + 20));
    let kept = (trainer.network().predict(held_inputs.view()).unwrap() - &held_targets)
        .pow2()
        .mean()
        .unwrap();
    assert!(f64::from(kept) <= stats::extent(&curve.validation).0 + 1e-5);
    assert!(f64::from(kept) < 0.9 * curve.validation.last().unwrap());
}

#[test]
fn any_number_of_threads_gives_the_same_weights() {
    let (inputs, targets) = noise(500, 1);
    let examples = Arrays::new(inputs.view(), targets.view()).unwrap();
    let weights_on = |threads| {
        let mut trainer = trainer(Training::new().batch_size(150).epochs(3));
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| trainer.fit(&examples, None, &Context::new(1))).unwrap();
        trainer.network().weights()
    };
    assert_eq!(weights_on(1), weights_on(8));
}

#[test]
fn a_progress_hook_can_cancel_training() {
    let (inputs, targets) = noise(64, 1);
    let token = CancelToken::new();
    let context = Context::new(1).with_cancel(token.clone()).with_progress(move |progress| {
        assert!(progress.done <= 2);
        if progress.done == 2 {
            token.cancel();
        }
    });
    let result = trainer(Training::new()).fit(
        &Arrays::new(inputs.view(), targets.view()).unwrap(),
        None,
        &context,
    );
    assert!(matches!(result, Err(Error::Cancelled)));
}

#[test]
fn a_loss_that_is_not_finite_is_an_error_that_spares_the_weights() {
    let (inputs, targets) = noise(8, 1);
    let (huge, mut trainer) = (targets * 1e30, trainer(Training::new().loss(Loss::Mse)));
    let before = trainer.network().weights();
    let result = trainer.step(&Arrays::new(inputs.view(), huge.view()).unwrap(), &[0, 1]);
    assert!(matches!(result, Err(Error::Numerical(_))));
    assert_eq!(trainer.network().weights(), before);
}

#[test]
fn impossible_sizes_are_refused() {
    let series: Series = (0..100).map(f64::from).collect();
    let lstm = Lstm::new;
    for lstm in [
        lstm().hidden([]),
        lstm().hidden([0]),
        lstm().hidden([usize::MAX]),
        lstm().window(0),
        lstm().window(usize::MAX),
        lstm().patch(usize::MAX),
        lstm().held_out(f64::NAN),
        lstm().training(Training::new().batch_size(usize::MAX)),
        lstm().training(Training::new().learning_rate(-1.0)),
    ] {
        assert!(lstm.forecast(&series, 1).is_err(), "{lstm:?}");
    }
}

#[test]
fn a_fleet_shares_one_network_and_its_intervals_cover() {
    let mut noise = Noise::new(3);
    let mut member = |size: f64| -> Series {
        let mut deviation = 0.0;
        let next = |step: usize| {
            deviation = 0.7 * deviation + noise.normal();
            size * (10.0 * (step % 8) as f64 + deviation)
        };
        (0..616).map(next).collect::<Series>().with_seasons([8])
    };
    let whole: Vec<Series> = (1..=40).map(|size| member(f64::from(size))).collect();
    let fleet: Vec<Series> = whole.iter().map(|series| series.slice(..600)).collect();
    let fits: Vec<_> =
        Lstm::new().fit_many(&fleet, &Context::new(16)).into_iter().flatten().collect();
    let network = |place: usize| fits[place].find::<LstmModel>().unwrap().network();
    assert!(std::ptr::eq(network(0), network(39)));

    let coverage = stats::average(fits.iter().zip(&whole).map(|(fitted, series)| {
        let forecast = fitted.forecast(&Request::new(16).with_quantiles([0.1, 0.9])).unwrap();
        let (lower, upper) = (forecast.quantile(0.1).unwrap(), forecast.quantile(0.9).unwrap());
        timeseries_core::metrics::coverage(&series.values()[600..], lower, upper).unwrap()
    }));
    assert!((0.72..0.88).contains(&coverage), "{coverage}");
}
