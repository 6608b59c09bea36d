//! Models inside a service.

mod alerts;
mod checkpoints;
mod faults;
mod intervals;
mod points;
mod refits;
mod replicas;

use timeseries_forecast::jiff::Timestamp;
use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;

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
