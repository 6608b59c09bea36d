//! Max pooling over steps.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{Batch, Mode, Pass, Shape};
use crate::kernel::{Buffer, Real, Span};

#[derive(Debug)]
pub(super) struct PoolPass<F> {
    size: usize,
    stride: usize,
    /// The length of one step.
    len: usize,
    batch: Batch,
    /// For each output, which step of its window won.
    winners: Buffer<F>,
}

impl<F: Real> PoolPass<F> {
    pub fn new(size: usize, stride: usize, output: Shape, batch: Batch) -> Self {
        Self {
            size,
            stride,
            len: output.features * batch.width,
            batch,
            winners: Buffer::zeros(output.len() * batch.width),
        }
    }
}

impl<F: Real> Pass<F> for PoolPass<F> {
    fn forward(&mut self, _: &[F], input: &[F], output: &mut [F], _: Mode) {
        let Self { size, len, .. } = *self;
        for (step, (output, winners)) in
            output.chunks_exact_mut(len).zip(self.winners.chunks_exact_mut(len)).enumerate()
        {
            let window = &input[step * self.stride * len..];
            dispatch!(self.batch.level, simd => Span::each::<F>(simd, len, #[inline(always)] |span| {
                let mut best = span.load(window);
                let mut winner = F::splat(simd, 0.0);
                for place in 1..size {
                    let candidate = span.load(&window[place * len..]);
                    winner = candidate.simd_gt(best).select(F::splat(simd, place as f64), winner);
                    best = best.max(candidate);
                }
                span.store(output, best);
                span.store(winners, winner);
            }));
        }
    }

    fn backward(&mut self, _: &[F], d_output: &[F], _: &mut [F], d_input: Option<&mut [F]>) {
        let Some(d_input) = d_input else { return };
        let Self { size, len, .. } = *self;
        d_input.fill(F::of(0.0));
        for (step, (d_output, winners)) in
            d_output.chunks_exact(len).zip(self.winners.chunks_exact(len)).enumerate()
        {
            let d_window = &mut d_input[step * self.stride * len..];
            dispatch!(self.batch.level, simd => Span::each::<F>(simd, len, #[inline(always)] |span| {
                for place in 0..size {
                    let won = span.load(winners).simd_eq(F::splat(simd, place as f64));
                    let d_step = &mut d_window[place * len..];
                    span.store(d_step, span.load(d_step) + won.select(span.load(d_output), F::splat(simd, 0.0)));
                }
            }));
        }
    }
}
