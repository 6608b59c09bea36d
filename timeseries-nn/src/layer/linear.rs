//! y = W x, the product inside every layer, with its two derivatives.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Batch;
use crate::kernel::{Buffer, Product, Real, SHARD, Strides, matrix_vector, padded, transpose};

/// The weight gradient sums this many steps in one product, which keeps its right-hand side in
/// the fastest cache.
const STEPS_AT_ONCE: usize = 4;

/// The input gradient walks down the columns of W. Doing so in blocks of this many rows keeps the
/// pages that it touches few.
const OUTPUTS_AT_ONCE: usize = 128;

/// W has a row per output. Its columns are the inputs, the bias, and zeros up to the stride; the
/// rows of x match them, with ones for the bias.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Linear {
    pub outputs: usize,
    pub inputs: usize,
}

impl Linear {
    pub fn stride(self) -> usize {
        padded(self.inputs + 1)
    }

    pub fn len(self) -> usize {
        self.outputs * self.stride()
    }

    /// Room for x at so many steps, with the ones in place.
    pub(super) fn operands<F: Real>(self, steps: usize, batch: Batch) -> Buffer<F> {
        let mut operands = Buffer::zeros(steps * self.stride() * batch.width);
        for x in operands.chunks_exact_mut(self.stride() * batch.width) {
            x[self.inputs * batch.width..][..batch.width].fill(F::of(1.0));
        }
        operands
    }

    /// Room for [`weight_gradient`](Self::weight_gradient) to work in.
    pub(super) fn scratch<F: Real>(self, batch: Batch) -> Buffer<F> {
        Buffer::zeros(STEPS_AT_ONCE * self.stride() * batch.width)
    }

    /// y = W x, at one step.
    pub(super) fn forward<F: Real>(self, batch: Batch, weights: &[F], x: &[F], y: &mut [F]) {
        if batch.width == 1 {
            return matrix_vector(batch.level, weights, &x[..self.stride()], y);
        }
        self.product(batch, 0..self.inputs + 1, weights, x, y);
    }

    /// The same for an x whose inputs after the first `used` are 0, as before a recurrent layer's first step.
    pub(super) fn forward_from<F: Real>(
        self,
        batch: Batch,
        used: usize,
        weights: &[F],
        x: &[F],
        y: &mut [F],
    ) {
        if batch.width == 1 {
            return self.forward(batch, weights, x, y);
        }
        self.product(batch, 0..used, weights, x, y);
        self.product(batch, self.inputs..self.inputs + 1, weights, x, y);
    }

    /// Over some columns of W. It adds to y unless they are the first.
    fn product<F: Real>(
        self,
        batch: Batch,
        columns: Range<usize>,
        weights: &[F],
        x: &[F],
        y: &mut [F],
    ) {
        dispatch!(batch.level, simd => {
            let strides = Strides { row: self.stride(), segment: 0, depth: 1 };
            let rows = self.outputs;
            let depth = columns.len();
            Product { rows, columns: SHARD, segments: 1, depth, strides, accumulate: columns.start > 0 }
                .run(simd, &weights[columns.start..], &x[columns.start * SHARD..], y);
        });
    }

    /// dx = Wᵀ dy at one step, for some of the inputs.
    pub(super) fn input_gradient<F: Real>(
        self,
        batch: Batch,
        weights: &[F],
        d_y: &[F],
        inputs: Range<usize>,
        d_x: &mut [F],
    ) {
        dispatch!(batch.level, simd => {
            let strides = Strides { row: 1, segment: 0, depth: self.stride() };
            for first in (0..self.outputs).step_by(OUTPUTS_AT_ONCE) {
                let rows = inputs.len();
                let depth = OUTPUTS_AT_ONCE.min(self.outputs - first);
                let weights = &weights[first * self.stride() + inputs.start..];
                Product { rows, columns: SHARD, segments: 1, depth, strides, accumulate: first > 0 }
                    .run(simd, weights, &d_y[first * SHARD..], d_x);
            }
        });
    }

    /// dW = Σ dy xᵀ over all steps and examples, in blocks of steps. Call it at each step from the
    /// last to the first: a block is summed as soon as it is complete, while it is still in cache.
    pub(super) fn weight_gradient<F: Real>(
        self,
        batch: Batch,
        step: usize,
        x: &[F],
        d_y: &[F],
        scratch: &mut [F],
        d_weights: &mut [F],
    ) {
        if !step.is_multiple_of(STEPS_AT_ONCE) {
            return;
        }
        let x_len = self.stride() * SHARD;
        let y_len = self.outputs * SHARD;
        let x = &x[step * x_len..];
        let d_y = &d_y[step * y_len..];
        let steps_left = d_y.len() / y_len;
        let segments = steps_left.min(STEPS_AT_ONCE);
        let accumulate = steps_left > STEPS_AT_ONCE;
        for (x, transposed) in
            x.chunks_exact(x_len).zip(scratch.chunks_exact_mut(x_len)).take(segments)
        {
            transpose(batch.level, x, SHARD, transposed);
        }
        dispatch!(batch.level, simd => {
            let strides = Strides { row: SHARD, segment: y_len, depth: 1 };
            let rows = self.outputs;
            let columns = self.stride();
            Product { rows, columns, segments, depth: SHARD, strides, accumulate }
                .run(simd, d_y, scratch, d_weights);
        });
    }
}
