//! Layers with their weights.

use std::ops::Range;

use fearless_simd::Level;
use ndarray::{Array2, ArrayView3};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use timeseries_core::limits::{at_most, nonzero};
use timeseries_core::{Error, Result};

use crate::kernel::{Buffer, SHARD, WIDEST};
use crate::layer::{Batch, Layer, Shape, Stack};

/// Most weights in a network, and most values that one example leaves behind on its way through.
/// Training then stays under about 4 GB.
const MAX_WEIGHTS: usize = 100_000_000;
const MAX_ACTIVATIONS: usize = 10_000_000;

/// Fewer examples than this run faster one by one than in a mostly empty shard.
const FEWEST_IN_A_SHARD: usize = 5;

/// A stack of layers and their weights, in f32. It knows nothing of series or scaling.
///
/// ```
/// use timeseries_core::ndarray::Array3;
/// use timeseries_nn::{Layer, Network, Shape};
///
/// let layers = [Layer::Lstm(8), Layer::LstmLast(14), Layer::Dense(3)];
/// let network = Network::new(Shape { steps: 5, features: 2 }, layers, 0)?;
/// assert_eq!(network.predict(Array3::zeros((100, 5, 2)).view())?.dim(), (100, 3));
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Network {
    input: Shape,
    layers: Vec<Layer>,
    /// Each layer's matrix in turn, with its rows padded.
    pub(crate) padded_weights: Buffer<f32>,
}

impl Network {
    /// A network with random first weights, for examples of the shape `input`.
    pub fn new(input: Shape, layers: impl Into<Vec<Layer>>, seed: u64) -> Result<Self> {
        let network = Self::blank(input, layers.into())?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut weights = Vec::new();
        for (layer, input) in network.stages() {
            let matrix = layer.matrix(input);
            for (row, column) in ndarray::indices((matrix.outputs, matrix.inputs + 1)) {
                let (low, high) = layer.initial_range(input, row, column);
                weights.push(random.random_range(low..high));
            }
        }
        network.with_weights(&weights)
    }

    /// The shape of an example.
    pub fn input(&self) -> Shape {
        self.input
    }

    /// The shape of its prediction.
    pub fn output(&self) -> Shape {
        self.layers.iter().fold(self.input, |shape, layer| layer.output(shape))
    }

    /// The layers, input side first.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// All weights: each [`Layer`]'s matrix in turn, row by row.
    pub fn weights(&self) -> Vec<f32> {
        self.rows().flat_map(|row| &self.padded_weights[row]).copied().collect()
    }

    /// Replaces all weights, given in the order of [`weights`](Self::weights).
    pub fn with_weights(mut self, weights: &[f32]) -> Result<Self> {
        let places: Vec<usize> = self.rows().flatten().collect();
        if places.len() != weights.len() {
            let (expected, given) = (places.len(), weights.len());
            return Err(Error::LengthMismatch {
                what: "the list of weights".into(),
                expected,
                given,
            });
        }
        if weights.iter().any(|weight| !weight.is_finite()) {
            return Err(Error::parameter("weights", "they must be finite"));
        }
        places
            .into_iter()
            .zip(weights)
            .for_each(|(place, &weight)| self.padded_weights[place] = weight);
        Ok(self)
    }

    /// Runs examples × steps × features through the network. Each row of the result is one
    /// example's output, step by step.
    pub fn predict(&self, inputs: ArrayView3<'_, f32>) -> Result<Array2<f32>> {
        let (count, steps, features) = inputs.dim();
        self.expect(Shape { steps, features }, self.output().len())?;
        let width = if count < FEWEST_IN_A_SHARD { 1 } else { SHARD };
        let mut stack = Stack::new(self.input, &self.layers, Batch { level: Level::new(), width });
        let mut input = Buffer::zeros(self.input.len() * width);
        let mut outputs = Array2::zeros((count, self.output().len()));
        let shards = inputs.axis_chunks_iter(ndarray::Axis(0), width);
        for (examples, mut results) in
            shards.zip(outputs.axis_chunks_iter_mut(ndarray::Axis(0), width))
        {
            for (lane, example) in examples.outer_iter().enumerate() {
                input[lane..]
                    .iter_mut()
                    .step_by(width)
                    .zip(example)
                    .for_each(|(to, from)| *to = *from);
            }
            let output = stack.forward(&self.padded_weights, &input);
            results
                .indexed_iter_mut()
                .for_each(|((lane, at), result)| *result = output[at * width + lane]);
        }
        // The gates' clamp would turn a NaN into a plausible number.
        if inputs.iter().any(|value| !value.is_finite()) {
            return Err(Error::parameter("inputs", "they must be finite"));
        }
        Ok(outputs)
    }

    /// Fails unless the network takes and gives examples of these sizes.
    pub(crate) fn expect(&self, input: Shape, outputs: usize) -> Result<()> {
        let own = (self.input, self.output().len());
        if (input, outputs) == own {
            return Ok(());
        }
        let show = |(input, outputs): (Shape, usize)| {
            format!("{} steps of {} features to {outputs} outputs", input.steps, input.features)
        };
        let reason = format!("they map {}, and the network {}", show((input, outputs)), show(own));
        Err(Error::parameter("examples", reason))
    }

    /// Zeroes the last layer, so that the network starts by predicting 0.
    pub(crate) fn with_silent_head(mut self) -> Self {
        let head = self.stages().last().map_or(0, |(layer, input)| layer.matrix(input).len());
        self.padded_weights.iter_mut().rev().take(head).for_each(|weight| *weight = 0.0);
        self
    }

    /// Roughly the multiplications that one example takes on its way forward.
    pub(crate) fn work(&self) -> usize {
        self.stages().map(|(layer, input)| layer.matrix(input).len() * input.steps).sum()
    }

    fn blank(input: Shape, layers: Vec<Layer>) -> Result<Self> {
        nonzero("number of layers", layers.len())?;
        nonzero("size of the input", input.len())?;
        let mut network = Self { input, layers, padded_weights: Buffer::zeros(0) };
        let (mut weights, mut activations) = (0_usize, 0_usize);
        for (layer, input) in network.stages() {
            let matrix = layer.matrix(input);
            nonzero("size of a layer", matrix.outputs)?;
            let columns = matrix.inputs.saturating_add(WIDEST);
            weights = weights.saturating_add(matrix.outputs.saturating_mul(columns));
            activations = activations
                .saturating_add(matrix.outputs.saturating_add(columns).saturating_mul(input.steps));
        }
        at_most("the number of weights", weights, MAX_WEIGHTS)?;
        at_most("the number of activations per example", activations, MAX_ACTIVATIONS)?;
        let len = network.stages().map(|(layer, input)| layer.matrix(input).len()).sum();
        network.padded_weights = Buffer::zeros(len);
        Ok(network)
    }

    /// Each layer with the shape of its input.
    fn stages(&self) -> impl Iterator<Item = (Layer, Shape)> {
        self.layers.iter().scan(self.input, |shape, &layer| {
            Some((layer, std::mem::replace(shape, layer.output(*shape))))
        })
    }

    /// Where each row of each matrix lies in the padded weights.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let matrices = self.stages().map(|(layer, input)| layer.matrix(input));
        matrices.flat_map(|matrix| std::iter::repeat_n(matrix, matrix.outputs)).scan(
            0,
            |next, matrix| {
                let start = std::mem::replace(next, *next + matrix.stride());
                Some(start..start + matrix.inputs + 1)
            },
        )
    }
}

/// A network as it is saved, without the padding that the kernels happen to want.
#[derive(Serialize, Deserialize)]
struct Stored {
    input: Shape,
    layers: Vec<Layer>,
    weights: Vec<f32>,
}

impl From<Network> for Stored {
    fn from(network: Network) -> Self {
        Self { weights: network.weights(), input: network.input, layers: network.layers }
    }
}

impl TryFrom<Stored> for Network {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        Self::blank(stored.input, stored.layers)?.with_weights(&stored.weights)
    }
}
