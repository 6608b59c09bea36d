//! `Auto`, and the capacity answers that come from it.

mod answers;
mod chances;
mod distribution;
mod shapes;
mod state;

use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;

/// From a Monday, with normal noise.
fn timed(step: Step, len: usize, spread: f64, value: impl Fn(usize) -> f64) -> Series {
    let mut noise = Noise::new(1);
    let series: Series = (0..len).map(|at| value(at) + spread * noise.normal()).collect();
    series.on(Timeline::new("2026-01-05T00:00:00Z".parse().unwrap(), step))
}

fn hourly(len: usize, spread: f64, value: impl Fn(usize) -> f64) -> Series {
    timed(Step::hours(1), len, spread, value)
}
