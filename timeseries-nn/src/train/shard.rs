//! One thread's part of a batch.

use fearless_simd::Level;

use super::{Examples, Loss};
use crate::Network;
use crate::kernel::{Buffer, SHARD, padded, transpose};
use crate::layer::{Batch, Stack};

#[derive(Debug)]
pub(super) struct Shard {
    stack: Stack<f32>,
    /// A row per example, as [`Examples`] writes them: the input, then the target.
    rows: Buffer<f32>,
    /// The same with a column per example, as the kernels want them.
    columns: Buffer<f32>,
    level: Level,
    /// Of the last run, summed over outputs and examples.
    pub loss: f64,
    pub gradient: Buffer<f32>,
}

impl Shard {
    pub fn new(network: &Network, level: Level) -> Self {
        let rows = Buffer::zeros(SHARD * padded(network.input().len() + network.output().len()));
        Self {
            stack: Stack::new(network.input(), network.layers(), Batch { level, width: SHARD }),
            columns: rows.clone(),
            rows,
            level,
            loss: 0.0,
            gradient: Buffer::zeros(network.padded_weights.len()),
        }
    }

    pub fn run(
        &mut self,
        weights: &[f32],
        examples: &dyn Examples,
        indices: &[usize],
        loss: Loss,
        learn: bool,
    ) {
        let (inputs, outputs) = (examples.input().len(), examples.outputs());
        let stride = self.rows.len() / SHARD;
        for (lane, row) in self.rows.chunks_exact_mut(stride).enumerate() {
            let (input, target) = row[..inputs + outputs].split_at_mut(inputs);
            match indices.get(lane) {
                Some(&index) => examples.write(index, input, target),
                None => {
                    input.fill(0.0);
                    target.fill(f32::NAN);
                }
            }
        }
        transpose(self.level, &self.rows, stride, &mut self.columns);
        let (input, targets) = self.columns.split_at(inputs * SHARD);

        let mut costs = [0.0; SHARD];
        let outputs = self.stack.forward(weights, input).as_chunks_mut::<SHARD>().0;
        for (outputs, targets) in outputs.iter_mut().zip(targets.as_chunks::<SHARD>().0) {
            for ((total, output), &target) in costs.iter_mut().zip(outputs).zip(targets) {
                let cost;
                (cost, *output) = loss.of(*output, target);
                *total += cost;
            }
        }
        self.loss = costs.into_iter().map(f64::from).sum();
        if learn {
            self.stack.backward(weights, &mut self.gradient);
        }
    }
}
