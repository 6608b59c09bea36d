//! The products of a large matrix with a few examples, on a packed copy of the weights.
//!
//! The copy holds Wᵀ for the way forward, and then for the way back the columns of W that belong to a recurrent
//! layer's input, and those of its hidden state.

use std::ops::Range;

use fearless_simd::dispatch;

use super::linear::Products;
use super::{Batch, Linear, Mode};
use crate::kernel::{
    Buffer, PIECE, Panels, Real, WIDEST, outer_products, padded, transpose, transpose_narrow,
};

/// The weight gradient sums this many steps in one product.
const STEPS_AT_ONCE: usize = 32;

/// In bf16, neighbouring examples share an f32.
const PAIRS: usize = PIECE / 2;

/// Where each part of the packed copy of one matrix lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Packing {
    pub linear: Linear,
    pub batch: Batch,
}

impl Packing {
    pub fn len(self) -> usize {
        let backward = if self.batch.width == 1 {
            0
        } else {
            self.backward(0..self.linear.inputs + WIDEST).1.len()
        };
        self.forward().len() + backward
    }

    /// Room for one panel.
    pub fn scratch_len(self) -> usize {
        let for_backward = if self.batch.width == 1 { 0 } else { self.linear.outputs };
        Panels::WIDEST * (2 * self.linear.stride()).max(for_backward)
    }

    fn forward(self) -> Panels {
        self.panels(self.linear.inputs + 1, self.linear.stride(), self.linear.outputs)
    }

    /// With its start.
    fn backward(self, inputs: Range<usize>) -> (usize, Panels) {
        let room = self.linear.outputs;
        (self.forward().len() + room * padded(inputs.start), self.panels(room, room, inputs.len()))
    }

    fn panels(self, depth: usize, room: usize, outputs: usize) -> Panels {
        let depth = if self.batch.bf16.is_some() { depth.div_ceil(2) } else { depth };
        Panels { depth, outputs, room, examples: self.batch.width }
    }

    pub fn pack_forward<F: Real>(self, weights: &[F], scratch: &mut [F], packed: &mut [F]) {
        let (stride, panels) = (self.linear.stride(), self.forward());
        let (filled, plain) = scratch.split_at_mut(Panels::WIDEST * stride);
        for panel in panels.each() {
            let rows = &weights[panel.first_output * stride..self.linear.len()];
            let len = panel.width * stride;
            let rows = rows.get(..len).unwrap_or_else(|| {
                filled[..rows.len()].copy_from_slice(rows);
                filled[rows.len()..len].fill(F::of(0.0));
                &filled[..len]
            });
            let packed = &mut packed[panel.start..];
            self.place(
                panels.depth,
                panel.width,
                plain,
                packed,
                |to| transpose(self.batch.level, rows, stride, to),
                len,
            );
        }
    }

    pub fn pack_backward<F: Real>(
        self,
        inputs: Range<usize>,
        weights: &[F],
        scratch: &mut [F],
        packed: &mut [F],
    ) {
        let (start, panels) = self.backward(inputs.clone());
        for panel in panels.each() {
            let first = inputs.start + panel.first_output;
            let used = panel.width.min(inputs.end - first);
            let copy = |to: &mut [F]| {
                for (to, row) in
                    to.chunks_exact_mut(panel.width).zip(weights.chunks_exact(self.linear.stride()))
                {
                    to[..used].copy_from_slice(&row[first..first + used]);
                    to[used..].fill(F::of(0.0));
                }
            };
            let len = panel.width * self.linear.outputs;
            self.place(
                panels.depth,
                panel.width,
                scratch,
                &mut packed[start + panel.start..],
                copy,
                len,
            );
        }
    }

    /// Has `write` give the `len` values of a panel, which in bf16 are then paired.
    fn place<F: Real>(
        self,
        depth: usize,
        width: usize,
        scratch: &mut [F],
        packed: &mut [F],
        write: impl FnOnce(&mut [F]),
        len: usize,
    ) {
        let Some(bf16) = self.batch.bf16 else { return write(&mut packed[..len]) };
        write(&mut scratch[..len]);
        bf16.pair_rows(
            F::singles(&scratch[..len]),
            width,
            F::singles_mut(&mut packed[..depth * width]),
        );
    }
}

/// For a piece or a single example.
#[derive(Debug)]
pub(super) struct Packed<F> {
    packing: Packing,
    /// A block's x, as steps × examples × inputs.
    transposed: Buffer<F>,
    /// In bf16: a block's dy, and one step's operand.
    paired_block: Buffer<F>,
    paired: Buffer<F>,
    goes_backwards: bool,
}

impl<F: Real> Packed<F> {
    fn product(&mut self, batch: Batch, panels: Panels, matrix: &[F], x: &[F], y: &mut [F]) {
        if let Some(bf16) = batch.bf16 {
            let paired = F::singles_mut(&mut self.paired[..padded(panels.depth * PIECE)]);
            bf16.pair_rows(F::singles(x), PIECE, paired);
            bf16.times_piece(panels, F::singles(matrix), paired, F::singles_mut(y));
        } else if batch.width == 1 {
            self.goes_backwards ^= true;
            panels.times_one(batch.level, matrix, x, y, self.goes_backwards);
        } else {
            panels.times_piece(batch.level, matrix, x, y);
        }
    }
}

impl<F: Real> Products<F> for Packed<F> {
    fn new(linear: Linear, batch: Batch) -> Self {
        let if_piece = |len: usize| Buffer::zeros(if batch.width == 1 { 0 } else { len * PIECE });
        Self {
            packing: Packing { linear, batch },
            transposed: if_piece(STEPS_AT_ONCE * linear.stride()),
            paired_block: if_piece(STEPS_AT_ONCE * padded(linear.outputs) / 2),
            paired: if_piece(linear.stride().max(padded(linear.outputs))),
            goes_backwards: false,
        }
    }

    fn weights_len(&self) -> usize {
        self.packing.len()
    }

    fn forward(&mut self, weights: &[F], x: &[F], _: usize, y: &mut [F], mode: Mode) {
        let packing = Packing { batch: self.packing.batch.in_mode(mode), ..self.packing };
        let x = &x[..packing.linear.stride() * packing.batch.width];
        self.product(packing.batch, packing.forward(), weights, x, y);
    }

    fn input_gradient(&mut self, weights: &[F], d_y: &[F], inputs: Range<usize>, d_x: &mut [F]) {
        let (start, panels) = self.packing.backward(inputs);
        self.product(self.packing.batch, panels, &weights[start..], d_y, d_x);
    }

    fn weight_gradient(&mut self, step: usize, x: &[F], d_y: &[F], d_weights: &mut [F]) {
        let Packing { linear, batch: Batch { level, bf16, .. } } = self.packing;
        let (outputs, stride) = (linear.outputs, linear.stride());
        let d_y = &d_y[step * outputs * PIECE..];
        let (slot, steps_left) = (step % STEPS_AT_ONCE, d_y.len() / (outputs * PIECE));
        let (steps, x) =
            (steps_left.min(STEPS_AT_ONCE), &x[step * stride * PIECE..][..stride * PIECE]);
        let Some(bf16) = bf16 else {
            transpose_narrow::<F, PIECE>(level, x, &mut self.transposed[slot * x.len()..]);
            let transposed = &*self.transposed;
            if slot == 0 {
                dispatch!(level, simd => outer_products(outputs, stride, steps, PIECE, steps_left > steps).run(simd, d_y, transposed, d_weights));
            }
            return;
        };
        // Each step's dy is rounded while it is still in cache.
        let (block, paired) = (
            F::singles_mut(&mut self.paired_block),
            F::singles_mut(&mut self.paired[..stride * PAIRS]),
        );
        let transposed = F::singles_mut(&mut self.transposed);
        let len = padded(outputs * PAIRS);
        bf16.pair_rows(F::singles(&d_y[..outputs * PIECE]), 1, &mut block[slot * len..][..len]);
        bf16.pair_rows(F::singles(x), 1, paired);
        transpose_narrow::<f32, PAIRS>(level, paired, &mut transposed[slot * paired.len()..]);
        if slot == 0 {
            bf16.outer_products(
                [outputs, stride, steps],
                steps_left > steps,
                block,
                transposed,
                F::singles_mut(d_weights),
            );
        }
    }
}
