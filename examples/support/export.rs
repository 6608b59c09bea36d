//! A headline experiment as JSON, for `benches/peers/retrain.py` to run again in PyTorch.

use std::path::PathBuf;

use serde::Serialize;
use timeseries_forecast::nn::{Layer, NeuralModel};
use timeseries_forecast::persist::OutputFile;
use timeseries_forecast::prelude::*;

use crate::support::Outcome;

#[derive(Debug, clap::Args)]
pub struct Export {
    /// Also write the prepared data and the network of the headline row, to train it again elsewhere
    #[arg(long, value_name = "FILE.json")]
    export: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Task {
    /// As the network gets them: the target, and then each channel.
    columns: Vec<Vec<f64>>,
    /// The target as it was observed, on the same scale.
    actual: Vec<f64>,
    /// Where training ends, which is 0 for an unseen task, and the steps that are scored.
    trained: usize,
    tested: std::ops::Range<usize>,
}

impl Task {
    pub fn new(
        prepared: &Series,
        actual: Vec<f64>,
        trained: usize,
        tested: std::ops::Range<usize>,
    ) -> Self {
        let channels = prepared.channels().map(|(.., values)| values);
        let columns = [prepared.values()].into_iter().chain(channels).map(Vec::from).collect();
        Self { columns, actual, trained, tested }
    }
}

#[derive(Serialize)]
struct Experiment<'a> {
    /// The rest of the settings follow from it.
    paper: &'a str,
    layers: &'a [Layer],
    /// The values of a window, and the steps from one to the next.
    window: usize,
    lag: usize,
    epochs: usize,
    /// The headline metric of each seed.
    ours: &'a [f64],
    tasks: &'a [Task],
}

impl Export {
    /// `frame` is the lag and the most epochs.
    pub fn write(
        &self,
        fitted: &dyn Fitted,
        [lag, epochs]: [usize; 2],
        ours: &[f64],
        tasks: &[Task],
    ) -> Outcome<()> {
        let Some(path) = &self.export else { return Ok(()) };
        let network = fitted.find::<NeuralModel>().ok_or("the series is constant")?.network();
        let (layers, window) = (network.layers(), network.input().steps);
        let experiment = Experiment {
            paper: env!("CARGO_CRATE_NAME"),
            layers,
            window,
            lag,
            epochs,
            ours,
            tasks,
        };
        Ok(OutputFile::write(path, &serde_json::to_vec(&experiment)?)?)
    }
}
