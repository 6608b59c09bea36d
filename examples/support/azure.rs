//! The embedded Azure trace. See `../data/README.md`.

use timeseries_forecast::prelude::*;
use timeseries_forecast::preprocess::{Resample, Transform};
use timeseries_forecast::{Aggregate, io, jiff::Timestamp};

pub const CREDIT: &str = "the CPU use of Microsoft's Azure VMs, aggregated by A. Fernández-Montes \
                          and D. Fernández-Cerero (CC BY 4.0). The trace has no dates";

/// As means over `minutes`.
pub fn cpu(minutes: u32) -> Result<Series, Error> {
    let series = io::read(&include_bytes!("../data/azure-v2-cpu.csv")[..])?.series.remove(0);
    let timeline = Timeline::new(Timestamp::UNIX_EPOCH, Step::minutes(5));
    Resample::new(Step::minutes(minutes), Aggregate::Mean).run(&series.on(timeline))
}
