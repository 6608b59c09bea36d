//! The passes over all weights that end a training step.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{Real, Span};

/// total += part.
pub(crate) fn add<F: Real>(level: Level, total: &mut [F], part: &[F]) {
    dispatch!(level, simd => Span::each::<F>(simd, total.len(), #[inline(always)] |span| {
        span.store(total, span.load(total) + span.load(part));
    }));
}

/// The Euclidean norm.
pub(crate) fn norm(level: Level, values: &[f32]) -> f32 {
    dispatch!(level, simd => {
        let mut squares = f32::splat(simd, 0.0);
        Span::each::<f32>(simd, values.len(), #[inline(always)] |span| {
            let value = f32::flush(simd, span.load(values));
            squares = value.mul_add(value, squares);
        });
        squares.reduce_sum().sqrt()
    })
}

/// One update of every weight. Adam, Adagrad and SGD differ only in these numbers:
///
/// ```text
/// slope  = scale × gradient + l2 × weight
/// mean   = mean_shares · [mean, slope]
/// square = square_shares · [square, slope²]
/// weight −= rate × mean / (√square + epsilon)
/// ```
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub scale: f32,
    pub l2: f32,
    pub mean_shares: [f32; 2],
    pub square_shares: [f32; 2],
    pub rate: f32,
    pub epsilon: f32,
}

impl Update {
    pub fn apply(
        self,
        level: Level,
        weights: &mut [f32],
        gradient: &[f32],
        means: &mut [f32],
        squares: &mut [f32],
    ) {
        let Self { scale, l2, mean_shares, square_shares, rate, epsilon } = self;
        dispatch!(level, simd => Span::each::<f32>(simd, weights.len(), #[inline(always)] |span| {
            let weight = span.load(weights);
            let slope = f32::flush(simd, span.load(gradient).mul_add(scale, weight * l2));
            let mean = f32::flush(simd, span.load(means).mul_add(mean_shares[0], slope * mean_shares[1]));
            let square = span.load(squares).mul_add(square_shares[0], slope * slope * square_shares[1]).max(1e-30);
            span.store(means, mean);
            span.store(squares, square);
            span.store(weights, f32::flush(simd, weight - mean * rate / (square.sqrt() + epsilon)));
        }));
    }
}
