//! The layers that networks are stacked from.
//!
//! A [`Layer`] only describes. Building it gives a [`Pass`], which owns the scratch memory for one
//! shard of examples and no weights: those lie in one flat buffer that all shards read.

mod dense;
mod linear;
mod lstm;
mod stack;
#[cfg(test)]
mod tests;

use std::fmt::Debug;

use fearless_simd::Level;
pub(crate) use linear::Linear;
use serde::{Deserialize, Serialize};
pub(crate) use stack::Stack;

use crate::kernel::Real;

/// The size of one example as it enters or leaves a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Time steps.
    pub steps: usize,
    /// Values at each step.
    pub features: usize,
}

impl Shape {
    pub(crate) fn len(self) -> usize {
        self.steps.saturating_mul(self.features)
    }
}

/// One layer of a [`Network`](crate::Network).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Layer {
    /// Long short-term memory with so many units, giving its output at every step.
    ///
    /// Its weights are one matrix. The rows are the units' input, forget, candidate and output
    /// gates, in four blocks; the columns are the inputs, then the units, then the bias.
    Lstm(usize),
    /// An [`Lstm`](Self::Lstm) that gives only its last output.
    LstmLast(usize),
    /// So many weighted sums of the features, at each step, with no activation.
    ///
    /// Its weights are one matrix, with a row per output; the last column is the bias.
    Dense(usize),
}

impl Layer {
    pub(crate) fn output(self, input: Shape) -> Shape {
        match self {
            Self::Lstm(features) | Self::Dense(features) => Shape { features, ..input },
            Self::LstmLast(features) => Shape { steps: 1, features },
        }
    }

    pub(crate) fn matrix(self, input: Shape) -> Linear {
        match self {
            Self::Lstm(units) | Self::LstmLast(units) => Linear {
                outputs: units.saturating_mul(4),
                inputs: input.features.saturating_add(units),
            },
            Self::Dense(outputs) => Linear { outputs, inputs: input.features },
        }
    }

    /// The range that a first weight is drawn from: ±1/√n keeps the signal's size. Forget gates
    /// start open, so that gradients reach early steps.
    pub(crate) fn initial_range(self, input: Shape, row: usize, column: usize) -> (f32, f32) {
        let is_bias = column == self.matrix(input).inputs;
        let (centre, fan_in) = match self {
            Self::Lstm(units) | Self::LstmLast(units) => {
                (f32::from(is_bias && row / units == 1), units.max(input.features))
            }
            Self::Dense(_) => (0.0, input.features),
        };
        let reach = (fan_in as f32).sqrt().recip();
        (centre - reach, centre + reach)
    }

    fn build<F: Real>(self, input: Shape, batch: Batch) -> Box<dyn Pass<F>> {
        let linear = self.matrix(input);
        match self {
            Self::Lstm(_) | Self::LstmLast(_) => {
                Box::new(lstm::LstmPass::new(linear, input, self.output(input), batch))
            }
            Self::Dense(_) => Box::new(dense::DensePass::new(linear, input.steps, batch)),
        }
    }
}

/// What a pass is built for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch {
    pub level: Level,
    /// Examples side by side: a whole shard, or a single one that only goes forward.
    pub width: usize,
}

/// A layer at work. Inputs and outputs are steps × features × examples.
trait Pass<F>: Debug + Send {
    fn forward(&mut self, weights: &[F], input: &[F], output: &mut [F]);

    /// Overwrites the derivatives of the loss by the weights and, if it is wanted, by the input.
    /// It uses up what `forward` kept.
    fn backward(
        &mut self,
        weights: &[F],
        d_output: &[F],
        d_weights: &mut [F],
        d_input: Option<&mut [F]>,
    );
}
