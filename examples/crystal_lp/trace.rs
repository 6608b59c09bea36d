//! A block trace, as bytes per second.

use std::collections::BTreeMap;
use std::io::Read;

use timeseries_forecast::io::traces;
use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;
use timeseries_forecast::report::page::Chart;

use crate::support::{Outcome, Results};

/// Requests of a few sizes, at a rate that wanders.
pub fn generate() -> String {
    let mut rng = Noise::new(0);
    let mut trace = String::new();
    let mut now = 0.0_f64;
    let mut busy = 0.0_f64;
    while now < 3151.5 {
        let later = now - (1.0 - rng.uniform()).ln() / (100.0 * busy.exp());
        if later.floor() > now.floor() {
            busy = 0.85 * busy + 0.1 * rng.normal();
        }
        now = later;
        trace += &format!("0,0,{},R,{now:.6}\n", 8192 * (1 + (4.0 * rng.uniform().powi(2)) as u32));
    }
    trace
}

/// Draws a trace's requests, and sums them per second.
pub fn survey<R: Read>(
    open: impl Fn() -> std::io::Result<R>,
    asu: u32,
    results: &mut Results,
) -> Outcome<Series> {
    let series = traces::spc_bytes_per_second(open()?, asu)?;
    let start = Chart::x_of(series.timeline(), 0);
    let width = series.len() as f64 / 1000.0;
    let mut sizes = BTreeMap::new();
    let mut arrivals = [0.0; 1000];
    traces::read_spc(open()?, |request| {
        if let Some(count) = arrivals
            .get_mut(((request.seconds - start) / width) as usize)
            .filter(|_| request.asu == asu)
        {
            *count += 1.0;
            *sizes.entry(request.bytes.div_ceil(1024)).or_insert(0.0) += 1.0;
        }
        Ok(())
    })?;
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by(|(_, a), (_, b)| f64::total_cmp(b, a));
    sizes.truncate(12);
    sizes.sort_by_key(|&(size, _)| size);
    results.page.chart(
        &Chart::new("Figure 4a: requests of the commonest sizes")
            .labelled_bars(sizes.into_iter().map(|(size, count)| (format!("{size} KiB"), count))),
    );
    let arrivals = arrivals.into_iter().enumerate().map(|(bin, count)| (bin as f64 * width, count));
    results.page.chart(
        &Chart::new("Figure 4b: requests in each of 1,000 equal intervals")
            .x_label("seconds")
            .line("", arrivals),
    );
    Ok(series.on(Timeline::numbers(0, 1)))
}
