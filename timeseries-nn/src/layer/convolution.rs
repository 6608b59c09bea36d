//! Dense and convolutional layers. Neighbouring steps lie next to each other, so a convolution is
//! a dense layer whose inputs overlap.

use super::linear::{Plain, Products};
use super::{Batch, Linear, Mode, Pass};
use crate::kernel::{Buffer, Real, add};

#[derive(Debug)]
pub(super) struct ConvolutionPass<F> {
    linear: Linear,
    batch: Batch,
    /// How far the input moves on from one output step to the next.
    advance: usize,
    /// Output steps × [input, 1] × examples.
    operands: Buffer<F>,
    d_window: Buffer<F>,
    products: Plain<F>,
}

impl<F: Real> ConvolutionPass<F> {
    pub fn new(linear: Linear, advance: usize, steps: usize, batch: Batch) -> Self {
        Self {
            linear,
            batch,
            advance: advance * batch.width,
            operands: linear.operands(steps, batch),
            d_window: Buffer::zeros(linear.inputs * batch.width),
            products: Plain::new(linear, batch),
        }
    }
}

impl<F: Real> Pass<F> for ConvolutionPass<F> {
    fn forward(&mut self, weights: &[F], input: &[F], output: &mut [F], mode: Mode) {
        let linear = self.linear;
        let width = self.batch.width;
        let window = self.d_window.len();
        let operands = self.operands.chunks_exact_mut(linear.stride() * width);
        for (step, (x, output)) in
            operands.zip(output.chunks_exact_mut(linear.outputs * width)).enumerate()
        {
            x[..window].copy_from_slice(&input[step * self.advance..][..window]);
            self.products.forward(weights, x, linear.inputs, output, mode);
        }
    }

    fn backward(
        &mut self,
        weights: &[F],
        d_output: &[F],
        d_weights: &mut [F],
        mut d_input: Option<&mut [F]>,
    ) {
        let linear = self.linear;
        let batch = self.batch;
        let window = self.d_window.len();
        if let Some(d_input) = &mut d_input {
            d_input.fill(F::of(0.0));
        }
        for (step, d_y) in d_output.chunks_exact(linear.outputs * batch.width).enumerate().rev() {
            self.products.weight_gradient(step, &self.operands, d_output, d_weights);
            if let Some(d_input) = &mut d_input {
                self.products.input_gradient(weights, d_y, 0..linear.inputs, &mut self.d_window);
                add(batch.level, &mut d_input[step * self.advance..][..window], &self.d_window);
            }
        }
    }
}
