//! A fully connected layer, applied at each step.

use super::{Batch, Linear, Pass};
use crate::kernel::{Buffer, Real};

#[derive(Debug)]
pub(super) struct DensePass<F> {
    linear: Linear,
    batch: Batch,
    /// Steps × [input, 1] × examples.
    operands: Buffer<F>,
    scratch: Buffer<F>,
}

impl<F: Real> DensePass<F> {
    pub fn new(linear: Linear, steps: usize, batch: Batch) -> Self {
        Self {
            linear,
            batch,
            operands: linear.operands(steps, batch),
            scratch: linear.scratch(batch),
        }
    }
}

impl<F: Real> Pass<F> for DensePass<F> {
    fn forward(&mut self, weights: &[F], input: &[F], output: &mut [F]) {
        let (linear, width) = (self.linear, self.batch.width);
        let steps = input
            .chunks_exact(linear.inputs * width)
            .zip(output.chunks_exact_mut(linear.outputs * width));
        for ((input, output), x) in
            steps.zip(self.operands.chunks_exact_mut(linear.stride() * width))
        {
            x[..input.len()].copy_from_slice(input);
            linear.forward(self.batch, weights, x, output);
        }
    }

    fn backward(
        &mut self,
        weights: &[F],
        d_output: &[F],
        d_weights: &mut [F],
        d_input: Option<&mut [F]>,
    ) {
        let (linear, width) = (self.linear, self.batch.width);
        linear.weight_gradient(
            self.batch,
            (&self.operands, d_output),
            &mut self.scratch,
            d_weights,
        );
        let d_inputs = d_input.unwrap_or_default().chunks_exact_mut(linear.inputs * width);
        for (d_input, d_output) in d_inputs.zip(d_output.chunks_exact(linear.outputs * width)) {
            linear.input_gradient(self.batch, weights, d_output, 0..linear.inputs, d_input);
        }
    }
}
