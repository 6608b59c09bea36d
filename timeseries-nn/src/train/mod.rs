//! Fitting a network's weights.

mod examples;
mod loss;
mod settings;
mod shard;

use fearless_simd::Level;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use timeseries_core::limits::{at_most, nonzero};
use timeseries_core::{Context, Error, Result, Stop, Unit};

pub use examples::{Arrays, Examples};
pub use loss::Loss;
pub use settings::Training;
use shard::Shard;

use crate::Network;
use crate::kernel::SHARD;
use crate::kernel::adam::{self, Adam, Update};

/// Below this many multiplications per example, waking a thread costs more than it saves.
const WORK_WORTH_A_THREAD: usize = 50_000;

/// Trains a [`Network`] by mini-batch gradient descent with Adam.
///
/// A batch is cut into shards of 32 examples, which run on the caller's rayon pool and are summed
/// in order, so the result does not depend on the number of threads. All memory is allocated here,
/// and none while training.
///
/// ```
/// use timeseries_core::Context;
/// use timeseries_core::ndarray::{Array2, Array3};
/// use timeseries_nn::{Arrays, Layer, Network, Shape, Trainer, Training};
///
/// // Learn to recall the first of four values.
/// let inputs = Array3::from_shape_fn((256, 4, 1), |(n, step, _)| ((n * (step + 1)) as f32).sin());
/// let targets = Array2::from_shape_fn((256, 1), |(n, _)| inputs[(n, 0, 0)]);
/// let examples = Arrays::new(inputs.view(), targets.view())?;
///
/// let network = Network::new(Shape { steps: 4, features: 1 }, [Layer::LstmLast(8), Layer::Dense(1)], 0)?;
/// let mut trainer = Trainer::new(network, Training::new().learning_rate(0.02))?;
/// let curve = trainer.fit(&examples, None, &Context::new(1))?;
/// assert!(curve.training.last() < Some(&0.05));
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Trainer {
    network: Network,
    settings: Training,
    shards: Vec<Shard>,
    adam: Adam,
    level: Level,
}

/// How a training run went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LearningCurve {
    /// The mean loss of each epoch's batches, without the L2 penalty.
    pub training: Vec<f64>,
    /// The validation loss after each epoch; empty without validation examples.
    pub validation: Vec<f64>,
    /// How many epochs lie behind the weights that were kept. 0 means that none helped.
    pub best_epoch: usize,
    /// Why it ended.
    pub stop: Stop,
}

impl Trainer {
    /// Takes a network to train.
    pub fn new(network: Network, settings: Training) -> Result<Self> {
        settings.check()?;
        let level = Level::new();
        let shards =
            (0..settings.batch_size.div_ceil(SHARD)).map(|_| Shard::new(&network, level)).collect();
        Ok(Self { adam: Adam::new(network.padded_weights.len()), network, settings, shards, level })
    }

    /// The network as it stands.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Gives the network back.
    pub fn into_network(self) -> Network {
        self.network
    }

    /// Runs epochs in an order that the context's seed decides.
    ///
    /// With `validation`, it stops once that loss has not improved for the settings' patience, and
    /// restores the best weights.
    pub fn fit(
        &mut self,
        training: &dyn Examples,
        validation: Option<&dyn Examples>,
        context: &Context,
    ) -> Result<LearningCurve> {
        // Inside the pool, handing a shard to another thread needs no sleep and no allocation.
        rayon::scope(|_| self.run_epochs(training, validation, context))
    }

    /// Updates the weights once from the examples at `batch`, and returns their loss before that.
    pub fn step(&mut self, examples: &dyn Examples, batch: &[usize]) -> Result<f64> {
        nonzero("size of the batch", batch.len())?;
        at_most("the size of the batch", batch.len(), self.settings.batch_size)?;
        if let Some(index) = batch.iter().find(|&&index| index >= examples.count()) {
            return Err(Error::parameter("batch", format!("there is no example {index}")));
        }
        let loss = self.run_shards(examples, batch, true)? / batch.len() as f64;

        let (first, others) = self.shards[..batch.len().div_ceil(SHARD)].split_at_mut(1);
        let gradient = &mut *first[0].gradient;
        others.iter().for_each(|other| adam::add(self.level, gradient, &other.gradient));
        let to_mean = 1.0 / (batch.len() * self.network.output().len()) as f32;
        let norm = to_mean * adam::norm(self.level, gradient);
        if !(loss.is_finite() && norm.is_finite()) {
            let advice = "training diverged: scale the examples or lower the learning rate";
            return Err(Error::Numerical(advice.into()));
        }
        let update = Update {
            rate: self.settings.learning_rate as f32,
            scale: to_mean * (self.settings.clip as f32 / norm).min(1.0),
            l2: self.settings.l2 as f32,
        };
        self.adam.update(self.level, &mut self.network.padded_weights, gradient, update);
        Ok(loss)
    }

    fn run_epochs(
        &mut self,
        training: &dyn Examples,
        validation: Option<&dyn Examples>,
        context: &Context,
    ) -> Result<LearningCurve> {
        let Training { epochs, batch_size, batches_per_epoch, patience, .. } = self.settings;
        nonzero("number of training examples", training.count())?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(context.seed());
        let mut order: Vec<usize> = (0..training.count()).collect();
        let per_epoch = order.len().min(batches_per_epoch.saturating_mul(batch_size));
        let held_out: Vec<usize> = (0..validation.map_or(0, Examples::count)).collect();
        let mut best_loss = self.evaluate(validation, &held_out, context)?;
        let mut best_weights = self.network.padded_weights.clone();
        let mut curve = LearningCurve {
            training: Vec::with_capacity(epochs),
            validation: Vec::with_capacity(epochs),
            best_epoch: 0,
            stop: Stop::IterationLimit,
        };

        let count = context.counter(Unit::Epoch, epochs);
        'epochs: for epoch in 1..=epochs {
            let mut total = 0.0;
            for batch in order.partial_shuffle(&mut random, per_epoch).0.chunks(batch_size) {
                context.check()?;
                if context.is_overdue() {
                    curve.stop = Stop::Deadline;
                    break 'epochs;
                }
                total += self.step(training, batch)? * batch.len() as f64;
            }
            let loss = self.evaluate(validation, &held_out, context)?;
            curve.training.push(total / per_epoch as f64);
            curve.validation.extend(loss);
            count();
            if loss.is_none() || loss < best_loss {
                (best_loss, curve.best_epoch) = (loss, epoch);
                best_weights.copy_from_slice(&self.network.padded_weights);
            } else if epoch - curve.best_epoch >= patience {
                curve.stop = Stop::Converged;
                break;
            }
        }
        self.network.padded_weights = best_weights;
        Ok(curve)
    }

    /// The mean loss on the examples at `indices`; `None` if there are none.
    fn evaluate(
        &mut self,
        examples: Option<&dyn Examples>,
        indices: &[usize],
        context: &Context,
    ) -> Result<Option<f64>> {
        let Some(examples) = examples.filter(|_| !indices.is_empty()) else { return Ok(None) };
        let mut total = 0.0;
        for batch in indices.chunks(self.shards.len() * SHARD) {
            context.check()?;
            total += self.run_shards(examples, batch, false)?;
        }
        Ok(Some(total / indices.len() as f64))
    }

    /// The sum of the examples' losses. With `learn`, each shard also keeps its gradient.
    fn run_shards(&mut self, examples: &dyn Examples, batch: &[usize], learn: bool) -> Result<f64> {
        let (network, loss) = (&self.network, self.settings.loss);
        network.expect(examples.input(), examples.outputs())?;
        let run = |(shard, indices): (&mut Shard, &[usize])| {
            shard.run(&network.padded_weights, examples, indices, loss, learn);
        };
        if network.work() < WORK_WORTH_A_THREAD {
            self.shards.iter_mut().zip(batch.chunks(SHARD)).for_each(run);
        } else {
            self.shards.par_iter_mut().zip(batch.par_chunks(SHARD)).for_each(run);
        }
        let used = &self.shards[..batch.len().div_ceil(SHARD)];
        Ok(used.iter().map(|shard| shard.loss).sum::<f64>() / examples.outputs() as f64)
    }
}

/// The gradient of the mean loss over all `examples`, in the order of the network's weights.
#[cfg(test)]
pub(crate) fn gradient(
    network: &Network,
    examples: &dyn Examples,
    loss: Loss,
    level: Level,
) -> Vec<f32> {
    let (mut shard, mut total) =
        (Shard::new(network, level), vec![0.0; network.padded_weights.len()]);
    for indices in Vec::from_iter(0..examples.count()).chunks(SHARD) {
        shard.run(&network.padded_weights, examples, indices, loss, true);
        adam::add(level, &mut total, &shard.gradient);
    }
    network
        .rows()
        .flatten()
        .map(|at| total[at] / (examples.count() * examples.outputs()) as f32)
        .collect()
}
