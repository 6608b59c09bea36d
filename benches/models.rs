//! Each model on the embedded Azure trace, as 30 days of hourly means.

use divan::Bencher;
use timeseries_forecast::prelude::*;
use timeseries_forecast::{by_name, model_names, stats};

const HORIZON: usize = 48;

fn main() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().expect("no pool exists yet");
    divan::main();
}

fn trace() -> Series {
    let lines = include_str!("../examples/data/azure-v2-cpu.csv").lines();
    let values: Vec<f64> = lines.filter_map(|line| line.parse().ok()).collect();
    values.chunks(12).map(stats::mean).collect::<Series>().with_seasons([24, 168])
}

fn fitted(name: &str) -> Box<dyn Fitted> {
    by_name(name)
        .and_then(|model| model.fit(&trace(), &Context::new(HORIZON)))
        .expect("the trace fits")
}

#[divan::bench(args = model_names(), max_time = 3)]
fn fit(bencher: Bencher, name: &str) {
    let model = by_name(name).expect("a known name");
    let series = trace();
    bencher.bench_local(|| model.fit(&series, &Context::new(HORIZON)));
}

#[divan::bench(args = model_names())]
fn forecast_with_quantiles(bencher: Bencher, name: &str) {
    let fitted = fitted(name);
    let request = Request::new(HORIZON).with_quantiles([0.1, 0.9]);
    bencher.bench_local(|| fitted.forecast(&request));
}

#[divan::bench(args = model_names())]
fn observe_one_point(bencher: Bencher, name: &str) {
    let mut fitted = fitted(name);
    let point = Series::from([6e6]);
    bencher.bench_local(|| fitted.observe(&point));
}
