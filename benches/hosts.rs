//! Fleets made from the embedded Azure trace, each host with its own size, phase and noise.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;
use timeseries_forecast::stats;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The trace holds four weeks, and starts again after them.
const TRACE_STEPS: usize = 28 * 288;

/// Each has `len` steps of `minutes`, a multiple of 5.
pub fn hosts(count: u64, len: usize, minutes: u32) -> impl Iterator<Item = Series> {
    let lines = include_str!("../examples/data/azure-v2-cpu.csv").lines();
    let trace = Vec::from_iter(lines.filter_map(|line| line.parse().ok()).take(TRACE_STEPS));
    let means = Vec::from_iter(trace.chunks(minutes as usize / 5).map(stats::mean));
    let start = timeseries_forecast::jiff::Timestamp::constant(1_767_571_200, 0);
    (0..count).map(move |seed| {
        let mut rng = Noise::new(seed);
        let size = 1e-5 * (0.2 + rng.uniform());
        let spread = 0.1 * rng.uniform();
        let values = means.iter().cycle().skip(seed as usize % 24).take(len);
        let series: Series =
            values.map(|value| size * value * (1.0 + spread * rng.normal())).collect();
        series.on(Timeline::new(start, Step::minutes(minutes))).named(format!("host-{seed}"))
    })
}

/// As `unique_id,ds,y`.
pub fn write_csv(path: &Path, fleet: impl IntoIterator<Item = Series>) -> Outcome<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "unique_id,ds,y")?;
    for series in fleet {
        for (step, value) in series.values().iter().enumerate() {
            writeln!(
                file,
                "{},{},{value:.3}",
                series.name().replace([',', '"'], " "),
                series.timeline().label(step)
            )?;
        }
    }
    Ok(file.flush()?)
}
