//! Layers run one after another.

use std::ops::Range;

use super::{Batch, Layer, Pass, Shape};
use crate::kernel::{Buffer, Real};

/// All the memory that one shard needs to go through a network and back.
#[derive(Debug)]
pub(crate) struct Stack<F> {
    /// Never empty.
    stages: Vec<Stage<F>>,
}

#[derive(Debug)]
struct Stage<F> {
    pass: Box<dyn Pass<F>>,
    weights: Range<usize>,
    /// The layer's output, and on the way back the loss's derivative by it.
    output: Buffer<F>,
}

impl<F: Real> Stack<F> {
    pub fn new(mut shape: Shape, layers: &[Layer], batch: Batch) -> Self {
        let mut end = 0;
        let stage = |layer: &Layer| {
            let (pass, weights) = (layer.build(shape, batch), end..end + layer.matrix(shape).len());
            (shape, end) = (layer.output(shape), weights.end);
            Stage { pass, weights, output: Buffer::zeros(shape.len() * batch.width) }
        };
        Self { stages: layers.iter().map(stage).collect() }
    }

    /// Returns the output. Overwrite it with the loss's derivative before going `backward`.
    pub fn forward(&mut self, weights: &[F], input: &[F]) -> &mut [F] {
        let mut latest: &mut [F] = &mut [];
        for (place, stage) in self.stages.iter_mut().enumerate() {
            let input = if place == 0 { input } else { latest };
            stage.pass.forward(&weights[stage.weights.clone()], input, &mut stage.output);
            latest = &mut stage.output;
        }
        latest
    }

    /// Overwrites `gradient` with the loss's derivative by the weights.
    pub fn backward(&mut self, weights: &[F], gradient: &mut [F]) {
        let mut stages = &mut self.stages[..];
        while let [earlier @ .., stage] = stages {
            let d_input = earlier.last_mut().map(|before| &mut *before.output);
            let own = stage.weights.clone();
            stage.pass.backward(&weights[own.clone()], &stage.output, &mut gradient[own], d_input);
            stages = earlier;
        }
    }
}
