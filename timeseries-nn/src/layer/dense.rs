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
        mut d_input: Option<&mut [F]>,
    ) {
        let (linear, width) = (self.linear, self.batch.width);
        for (step, d_y) in d_output.chunks_exact(linear.outputs * width).enumerate().rev() {
            let factors = (&*self.operands, d_output);
            linear.weight_gradient(self.batch, step, factors, &mut self.scratch, d_weights);
            if let Some(d_input) = &mut d_input {
                let d_x = &mut d_input[step * linear.inputs * width..];
                linear.input_gradient(self.batch, weights, d_y, 0..linear.inputs, d_x);
            }
        }
    }
}
