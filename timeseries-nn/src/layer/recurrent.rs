//! Long short-term memory (Hochreiter and Schmidhuber 1997, with the forget gate of Gers and
//! others), and the simple recurrent layer, which is the same with one gate and no cell.
//!
//! One product per step gives all gates: W × [input, previous hidden, 1].

use super::linear::Products;
use super::{Batch, Linear, Mode, Pass, Shape};
use crate::kernel::{Buffer, Real, add, gates};

#[derive(Debug)]
pub(super) struct RecurrentPass<F, P> {
    linear: Linear,
    products: P,
    batch: Batch,
    input: Shape,
    /// The output covers the last `output.steps` steps.
    output: Shape,
    /// (Steps + 1) × [input, previous hidden, 1] × examples. The first hidden state stays 0.
    operands: Buffer<F>,
    /// Steps × gates × examples: the gates, and after the backward sweep their derivatives.
    gates: Buffer<F>,
    /// (Steps + 1) × units × examples. The first stays 0.
    cells: Buffer<F>,
    d_hidden: Buffer<F>,
    d_cell: Buffer<F>,
}

impl<F: Real, P: Products<F>> RecurrentPass<F, P> {
    pub fn new(linear: Linear, input: Shape, output: Shape, batch: Batch) -> Self {
        let state = output.features * batch.width;
        Self {
            linear,
            batch,
            input,
            output,
            operands: linear.operands(input.steps + 1, batch),
            gates: Buffer::zeros(input.steps * linear.outputs * batch.width),
            cells: Buffer::zeros((input.steps + 1) * state),
            d_hidden: Buffer::zeros(state),
            d_cell: Buffer::zeros(state),
            products: P::new(linear, batch),
        }
    }

    /// The lengths, at one step, of the input, the hidden state, the gates and the operand.
    fn lengths(&self) -> [usize; 4] {
        [self.input.features, self.output.features, self.linear.outputs, self.linear.stride()]
            .map(|n| n * self.batch.width)
    }

    fn place_in_output(&self, step: usize) -> Option<usize> {
        (step + self.output.steps).checked_sub(self.input.steps)
    }
}

impl<F: Real, P: Products<F>> Pass<F> for RecurrentPass<F, P> {
    fn forward(&mut self, weights: &[F], input: &[F], output: &mut [F], mode: Mode) {
        let [inputs, state, gated, operand] = self.lengths();
        for step in 0..self.input.steps {
            let place = self.place_in_output(step);
            let (x, next_x) = self.operands[step * operand..].split_at_mut(operand);
            let (old_cell, cell) = self.cells[step * state..][..2 * state].split_at_mut(state);
            let gates = &mut self.gates[step * gated..][..gated];
            let hidden = &mut next_x[inputs..][..state];

            x[..inputs].copy_from_slice(&input[step * inputs..][..inputs]);
            let used = if step == 0 { self.input.features } else { self.linear.inputs };
            self.products.forward(weights, x, used, gates, mode);
            if gated == state {
                gates::rnn_forward(self.batch.level, gates, hidden);
            } else {
                gates::lstm_forward(self.batch.level, gates, old_cell, cell, hidden);
            }
            if let Some(place) = place {
                output[place * state..][..state].copy_from_slice(hidden);
            }
        }
    }

    fn backward(
        &mut self,
        weights: &[F],
        d_output: &[F],
        d_weights: &mut [F],
        mut d_input: Option<&mut [F]>,
    ) {
        let [inputs, state, gated, _] = self.lengths();
        let batch = self.batch;
        let features = self.input.features;
        self.d_hidden.fill(F::of(0.0));
        self.d_cell.fill(F::of(0.0));
        for step in (0..self.input.steps).rev() {
            if let Some(place) = self.place_in_output(step) {
                add(batch.level, &mut self.d_hidden, &d_output[place * state..][..state]);
            }
            let (old_cell, cell) = self.cells[step * state..][..2 * state].split_at(state);
            let gates = &mut self.gates[step * gated..][..gated];
            if gated == state {
                gates::rnn_backward(batch.level, gates, &self.d_hidden);
            } else {
                gates::lstm_backward(
                    batch.level,
                    gates,
                    old_cell,
                    cell,
                    &self.d_hidden,
                    &mut self.d_cell,
                );
            }
            if step > 0 {
                self.products.input_gradient(
                    weights,
                    gates,
                    features..self.linear.inputs,
                    &mut self.d_hidden,
                );
            }
            if let Some(d_input) = &mut d_input {
                self.products.input_gradient(
                    weights,
                    gates,
                    0..features,
                    &mut d_input[step * inputs..],
                );
            }
            self.products.weight_gradient(step, &self.operands, &self.gates, d_weights);
        }
    }
}
