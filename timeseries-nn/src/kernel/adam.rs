//! The passes over all weights that end a training step.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{Buffer, Real, Span};

const DECAY_OF_MEAN: f32 = 0.9;
const DECAY_OF_SQUARE: f32 = 0.999;
const EPSILON: f32 = 1e-8;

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

/// The running moments of Adam (Kingma and Ba 2015).
#[derive(Debug)]
pub(crate) struct Adam {
    means: Buffer<f32>,
    squares: Buffer<f32>,
    steps: i32,
}

/// The settings of one update. The gradient that it follows is `scale` × gradient + `l2` × weight.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub rate: f32,
    pub scale: f32,
    pub l2: f32,
}

impl Adam {
    pub fn new(weights: usize) -> Self {
        Self { means: Buffer::zeros(weights), squares: Buffer::zeros(weights), steps: 0 }
    }

    pub fn update(&mut self, level: Level, weights: &mut [f32], gradient: &[f32], update: Update) {
        self.steps = self.steps.saturating_add(1);
        // Both moments start at 0, and these factors undo that bias.
        let unbias = (1.0 - f64::from(DECAY_OF_SQUARE).powi(self.steps)).sqrt() as f32;
        let rate = update.rate * unbias / (1.0 - DECAY_OF_MEAN.powi(self.steps));
        let (means, squares) = (&mut *self.means, &mut *self.squares);
        dispatch!(level, simd => Span::each::<f32>(simd, weights.len(), #[inline(always)] |span| {
            let weight = span.load(weights);
            let slope = f32::flush(simd, span.load(gradient).mul_add(update.scale, weight * update.l2));
            let mean = span.load(means).mul_add(DECAY_OF_MEAN, slope * (1.0 - DECAY_OF_MEAN));
            let square = span.load(squares).mul_add(DECAY_OF_SQUARE, slope * slope * (1.0 - DECAY_OF_SQUARE));
            let (mean, square) = (f32::flush(simd, mean), square.max(1e-30));
            span.store(means, mean);
            span.store(squares, square);
            span.store(weights, f32::flush(simd, weight - mean * rate / (square.sqrt() + EPSILON * unbias)));
        }));
    }
}
