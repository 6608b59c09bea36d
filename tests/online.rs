//! A model inside a service.

use timeseries_forecast::jiff::Timestamp;
use timeseries_forecast::model::Noise;
use timeseries_forecast::persist::Saved;
use timeseries_forecast::prelude::*;
use timeseries_forecast::preprocess::Log;
use timeseries_forecast::{Intake, Online, registry};

fn hour(at: usize) -> Timestamp {
    Timestamp::constant(1_767_571_200 + 3600 * at as i64, 0)
}

fn load(len: usize, spread: impl Fn(usize) -> f64) -> Series {
    let mut noise = Noise::new(3);
    let series: Series = (0..len)
        .map(|at| 100.0 + 10.0 * f64::from(at % 24 > 8) + spread(at) * noise.normal())
        .collect();
    series.on(Timeline::new(hour(0), Step::hours(1)))
}

fn start<F: Forecaster>(model: F, all: &Series) -> Online<F> {
    Online::new(model, &all.slice(..400), Context::new(12)).unwrap()
}

fn request() -> Request {
    Request::new(12).with_quantiles([0.1, 0.9]).with_paths(30)
}

#[test]
fn late_and_repeated_points_give_what_orderly_ones_do() {
    let all = load(460, |_| 1.0);
    let (mut orderly, mut untidy) = (start(Auto::new(), &all), start(Auto::new(), &all));
    for at in (400..460).step_by(3) {
        (at..at + 3).for_each(|at| assert!(orderly.push(hour(at), all.values()[at]).is_ok()));
        let intakes =
            [at + 2, at, at + 1, at].map(|at| untidy.push(hour(at), all.values()[at]).unwrap());
        assert_eq!(intakes[1..], [Intake::Late, Intake::Late, Intake::Repeated]);
    }
    assert_eq!(orderly.history().values(), untidy.history().values());
    assert_eq!(orderly.forecast(&12.into()).unwrap().timeline().time(0), Some(hour(460)));
    let gap =
        |online: &Online<Auto>| (online.forecast(&12.into()).unwrap().point()[11] - 110.0).abs();
    assert!(gap(&orderly) < 1.0 && gap(&untidy) < 1.0);
}

#[test]
fn a_stray_time_is_dropped_and_an_outage_is_survived() {
    let mut online = start(Auto::new(), &load(400, |_| 1.0));
    let mut push = |time, value| online.push(time, value).unwrap();
    assert_eq!(
        [push(hour(90_000), 7.0), push(Timestamp::UNIX_EPOCH, 7.0), push(hour(400), 110.0)],
        [Intake::Doubted, Intake::TooOld, Intake::New]
    );
    assert_eq!(
        [push(hour(500), 110.0), push(hour(501), 110.0)],
        [Intake::Doubted, Intake::Refitted]
    );
    assert!(online.push(hour(502), f64::INFINITY).is_err());
    assert_eq!((online.timeline().time(0), online.history().missing()), (Some(hour(502)), 99));
}

#[test]
fn a_value_that_the_model_cannot_take_is_refused_at_once() {
    let mut online = start(Pipeline::new(Naive).step(Log), &load(400, |_| 1.0));
    assert!(online.push(hour(400), 0.0).is_err());
    (400..410).for_each(|at| assert!(online.push(hour(at), 50.0).is_ok()));
    assert!(online.push(hour(409), 0.0).is_err());
    assert!((online.forecast(&1.into()).unwrap().point()[0] - 50.0).abs() < 1e-9);
}

#[test]
fn intervals_adapt_to_their_misses() {
    let all = load(1400, |at| if at < 400 { 1.0 } else { 2.0 });
    let (mut online, mut inside) = (start(SeasonalNaive::new(), &all).refit_every(usize::MAX), 0);
    for (at, &value) in all.values().iter().enumerate().skip(400) {
        let next = online.forecast(&Request::new(1).with_quantiles([0.1, 0.9])).unwrap();
        inside += usize::from(
            at >= 700
                && (next.quantile(0.1).unwrap()[0]..next.quantile(0.9).unwrap()[0])
                    .contains(&value),
        );
        online.push(hour(at), value).unwrap();
    }
    // Unadapted, the band would hold 48%.
    assert!(
        (525..600).contains(&inside) && online.summary().parameter("refits") == Some(0.0),
        "{inside}"
    );
}

#[test]
fn drift_causes_a_refit() {
    let mut online = start(Auto::new(), &load(400, |_| 1.0)).refit_every(usize::MAX);
    let refits =
        (400..440).filter(|&at| online.push(hour(at), 200.0).unwrap() == Intake::Refitted).count();
    assert!((1..=2).contains(&refits));
    assert!((online.forecast(&1.into()).unwrap().point()[0] - 200.0).abs() < 10.0);
}

#[test]
fn state_is_small_and_survives_a_restart_exactly() {
    let all = load(1500, |_| 1.0);
    let (mut steady, mut restarted) =
        (start(Auto::new(), &all).refit_every(200), start(Auto::new(), &all).refit_every(200));
    for (at, &value) in all.values().iter().enumerate().skip(400).filter(|(at, _)| at % 11 != 0) {
        assert_eq!(steady.push(hour(at), value).unwrap(), restarted.push(hour(at), value).unwrap());
        if at % 37 == 0 {
            let bytes = restarted.to_saved().unwrap().to_bytes().unwrap();
            assert!(bytes.len() < 100_000);
            restarted = Online::restore(
                Auto::new(),
                &Saved::from_bytes(&bytes).unwrap(),
                &registry(),
                Context::new(12),
            )
            .unwrap();
        }
    }
    assert_eq!(steady.forecast(&request()).unwrap(), restarted.forecast(&request()).unwrap());
    assert_eq!(steady.history().len(), 672);
}
