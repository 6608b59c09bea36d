//! Reading a file into series.

use std::path::PathBuf;
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};
use timeseries_forecast::io::Reader;

use crate::Outcome;

#[derive(Deserialize)]
pub struct Job {
    path: PathBuf,
}

impl Job {
    pub fn run(&self) -> Outcome<Value> {
        let start = Instant::now();
        let all = Reader::new()
            .open([&self.path])?
            .map(|(_, series)| series)
            .collect::<Result<Vec<_>, _>>()?;
        let ms = 1000.0 * start.elapsed().as_secs_f64();
        Ok(json!({ "ms": ms, "series": all.len() }))
    }
}
