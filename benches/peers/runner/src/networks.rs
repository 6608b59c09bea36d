//! Training steps and predictions of a network.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use timeseries_forecast::ndarray::{Array2, Array3};
use timeseries_forecast::nn::{Arrays, Layer, Loss, Network, Optimiser, Shape, Trainer, Training};

use crate::Outcome;

#[derive(Deserialize)]
pub struct Job {
    input: Shape,
    layers: Vec<Layer>,
    optimiser: Optimiser,
    batch: usize,
    train: bool,
    mixed_precision: bool,
    /// Examples × steps × features, and examples × outputs.
    inputs: Vec<f32>,
    targets: Vec<f32>,
    seconds: f64,
}

impl Job {
    pub fn run(self) -> Outcome<Value> {
        let network = Network::new(self.input, self.layers, 0)?;
        let inputs = Array3::from_shape_vec(
            (self.batch, self.input.steps, self.input.features),
            self.inputs,
        )?;
        let targets =
            Array2::from_shape_vec((self.batch, self.targets.len() / self.batch), self.targets)?;
        let ms = if self.train {
            let examples = Arrays::new(inputs.view(), targets.view())?;
            let settings = Training::new()
                .loss(Loss::Mse)
                .optimiser(self.optimiser)
                .learning_rate(0.001)
                .mixed_precision(self.mixed_precision)
                .batch_size(self.batch);
            let mut trainer = Trainer::new(network, settings)?;
            let batch = Vec::from_iter(0..self.batch);
            median_ms(self.seconds, || Ok(trainer.step(&examples, &batch)?))?
        } else {
            median_ms(self.seconds, || Ok(network.predict(inputs.view())?))?
        };
        Ok(json!({ "ms": ms }))
    }
}

fn median_ms<T>(seconds: f64, mut work: impl FnMut() -> Outcome<T>) -> Outcome<f64> {
    let end = Instant::now() + Duration::from_secs_f64(seconds);
    let mut times = Vec::new();
    while times.len() < 5 || Instant::now() < end {
        let start = Instant::now();
        black_box(work()?);
        times.push(start.elapsed());
    }
    times.sort();
    Ok(1000.0 * times[times.len() / 2].as_secs_f64())
}
