//! Whole jobs, each timed once: a fleet from a CSV file through `Auto`, and an
//! SPC trace. `cargo bench --bench fleet`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use timeseries_forecast::fleet::Fleet;
use timeseries_forecast::io::{ForecastWriter, Reader, traces};
use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;
use timeseries_forecast::stats;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const HOURS: usize = 672;
const HORIZON: usize = 48;

fn main() -> Outcome<()> {
    let folder = tempfile::tempdir()?;
    spc(&folder.path().join("trace.spc"))?;
    for (count, threads) in [(1000, 1), (1000, 2), (10_000, 2)] {
        let path = folder.path().join("fleet.csv");
        write_fleet(&path, count)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let start = Instant::now();
        pool.install(|| forecast_fleet(&path))?;
        println!(
            "{count} series, threads {threads}: {:.1} s, peak memory {}",
            start.elapsed().as_secs_f64(),
            peak_memory()
        );
    }
    Ok(())
}

/// The embedded Azure trace as hourly means, with a host's own size, phase and noise.
fn host(seed: u64, len: usize) -> Outcome<Series> {
    static HOURLY: std::sync::LazyLock<Vec<f64>> = std::sync::LazyLock::new(|| {
        let lines = include_str!("../examples/data/azure-v2-cpu.csv").lines();
        Vec::from_iter(lines.filter_map(|line| line.parse().ok()))
            .chunks(12)
            .map(stats::mean)
            .collect()
    });
    let mut rng = Noise::new(seed);
    let size = 1e-5 * (0.2 + rng.uniform());
    let spread = 0.1 * rng.uniform();
    let values = HOURLY[..HOURS].iter().cycle().skip(seed as usize % 24).take(len);
    let series: Series = values.map(|value| size * value * (1.0 + spread * rng.normal())).collect();
    Ok(series.on(Timeline::new("2026-01-05T00:00:00Z".parse()?, Step::hours(1))))
}

fn write_fleet(path: &Path, count: u64) -> Outcome<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let hours = host(0, HOURS)?;
    let labels = Vec::from_iter((0..HOURS).map(|hour| hours.timeline().label(hour)));
    writeln!(file, "unique_id,ds,y")?;
    for seed in 0..count {
        labels
            .iter()
            .zip(host(seed, HOURS)?.values())
            .try_for_each(|(time, value)| writeln!(file, "host-{seed},{time},{value:.3}"))?;
    }
    Ok(file.flush()?)
}

fn forecast_fleet(path: &Path) -> Result<(), Error> {
    let request = Request::new(HORIZON).with_quantiles([0.1, 0.9]);
    let mut csv = ForecastWriter::new(std::io::sink(), request.levels())?;
    let stream = Reader::new().open([path])?;
    Fleet::new(&Auto::new(), Context::new(HORIZON)).run(
        stream,
        |member| member.fitted.forecast(&request),
        |name, forecast| csv.write(&name, &forecast?),
    )
}

fn spc(path: &Path) -> Outcome<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut rng = Noise::new(0);
    for request in 0..5_000_000_u64 {
        writeln!(
            file,
            "{},{},8192,R,{:.6}",
            request % 3,
            (3e7 * rng.uniform()) as u64,
            request as f64 / 400.0
        )?;
    }
    file.flush()?;
    let start = Instant::now();
    let _ = traces::spc_bytes_per_second(File::open(path)?, 0)?;
    println!(
        "SPC: {:.0} MB/s, peak memory {}",
        path.metadata()?.len() as f64 / 1e6 / start.elapsed().as_secs_f64(),
        peak_memory()
    );
    Ok(())
}

/// Of the process so far, where Linux tells it.
fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok()
    });
    kilobytes.map_or("unknown".into(), |kilobytes| format!("{} MB", kilobytes / 1000))
}
