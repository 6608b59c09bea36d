//! What training in bfloat16 costs in validation loss, and saves in time.
//!
//! `cargo bench --bench precision -- FILE...` takes each file's first series. The network gets no baseline, so the loss
//! is all its own. Where the processor has no use for bfloat16, both runs are the same.

use std::error::Error;
use std::fs::File;
use std::time::Instant;

use timeseries_forecast::nn::Normalisation;
use timeseries_forecast::prelude::*;
use timeseries_forecast::{io, stats};

const SEEDS: u64 = 8;

/// The lowest validation loss, and the seconds that it took.
fn train(
    series: &Series,
    units: usize,
    seed: u64,
    is_mixed: bool,
) -> Result<(f64, f64), Box<dyn Error>> {
    let training = Training::new().epochs(8).batches_per_epoch(40).mixed_precision(is_mixed);
    let lstm = Neural::new(Architecture::Lstm(vec![units])).window(24).patch(1);
    let lstm = lstm.normalisation(Normalisation::Off).training(training);
    let start = Instant::now();
    let fitted = lstm.fit_typed(series, &Context::new(1).with_seed(seed))?;
    Ok((stats::extent(&fitted.model().curve().validation).0, start.elapsed().as_secs_f64()))
}

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args().skip(1).filter(|word| !word.starts_with("--")) {
        let series = io::read(File::open(&path)?)?.series.into_iter().next().ok_or("no series")?;
        let (mean, deviation) = (stats::mean(series.values()), stats::deviation(series.values()));
        let series =
            Series::from_iter(series.values().iter().map(|value| (value - mean) / deviation));
        for units in [120, 250] {
            for (name, is_mixed) in [("f32", false), ("mixed", true)] {
                let runs = (0..SEEDS).map(|seed| train(&series, units, seed, is_mixed));
                let (losses, seconds): (Vec<_>, Vec<_>) = runs.collect::<Result<_, _>>()?;
                let (mean, seconds) = (stats::mean(&losses), stats::mean(&seconds));
                println!(
                    "{path}, {units} units, {name}: {seconds:.1} s, loss {mean:.5} {losses:.5?}"
                );
            }
        }
    }
    Ok(())
}
