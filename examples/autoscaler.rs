//! Provisions each hour for the 95% peak, live and then as a replay of history.
//!
//! ```text
//! cargo run --release --example autoscaler [FILE]
//! ```
//!
//! It uses the first series of the file, or else the embedded Azure trace (see `data/README.md`).

use timeseries_forecast::capacity::Replay;
use timeseries_forecast::prelude::*;
use timeseries_forecast::text::rounded;
use timeseries_forecast::{Online, io, stats};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dataset = match std::env::args_os().nth(1) {
        Some(path) => io::read(std::fs::File::open(path)?)?,
        None => io::read(&include_bytes!("data/azure-v2-cpu.csv")[..])?,
    };
    let mut load = dataset.series.into_iter().next().ok_or("the file has no readable series")?;
    if load.timeline().step().is_none() {
        // A bare column is taken to have five-minute steps, as the embedded one does.
        load = load.on(Timeline::new("2026-01-05T00:00:00Z".parse()?, Step::minutes(5)));
    }
    let hour = "1h".parse::<timeseries_forecast::fleet::Horizon>()?.steps_on(load.timeline())?;
    let (past, live) = load.split_at(load.len().saturating_sub(4 * hour))?;

    let mut online = Online::new(Auto::new(), &past, Context::new(hour))?;
    for (step, &value) in live.values().iter().enumerate() {
        if step % hour == 0 {
            let capacity =
                Outlook::from_forecast(&online.forecast(&Outlook::request(hour))?)?.peak(0.95)?;
            let (_, peak) = stats::extent(live.slice(step..step + hour).values());
            println!(
                "{}  provision {}, peak {}",
                online.timeline().label(0),
                rounded(capacity),
                rounded(peak)
            );
        }
        online.push(live.timeline().time(step).ok_or("no time")?, value)?;
    }
    println!(
        "\n{}",
        Replay::new().run(&Auto::new(), &load, &Context::new(hour), |next| next.peak(0.95))?
    );
    Ok(())
}
