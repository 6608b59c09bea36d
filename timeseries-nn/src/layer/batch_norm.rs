//! Batch normalisation (Ioffe and Szegedy 2015), over the steps and examples of one shard.
//!
//! Its weights are four rows: scale, shift, running mean and running variance. The last two have no
//! gradient, so the way back reports the shard's own mean and variance in their place.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{Batch, Mode, Pass, Shape};
use crate::kernel::{Buffer, Real, Span, padded};

const EPSILON: f64 = 1e-5;

#[derive(Debug)]
pub(super) struct BatchNormPass<F> {
    shape: Shape,
    batch: Batch,
    standardised: Buffer<F>,
    /// Of each feature, on the last way forward.
    moments: Vec<Moments>,
}

#[derive(Clone, Copy, Debug)]
struct Moments {
    mean: f64,
    variance: f64,
}

impl<F: Real> BatchNormPass<F> {
    pub fn new(shape: Shape, batch: Batch) -> Self {
        Self {
            shape,
            batch,
            standardised: Buffer::zeros(shape.len() * batch.width),
            moments: vec![Moments { mean: 0.0, variance: 1.0 }; shape.features],
        }
    }

    /// Where a feature's values start, at each step.
    fn starts(&self, feature: usize) -> impl Iterator<Item = usize> + use<F> {
        let Shape { steps, features } = self.shape;
        let width = self.batch.width;
        (0..steps).map(move |step| (step * features + feature) * width)
    }

    /// The means of a − centre and of (a − centre) (b − centre), over one feature.
    fn means(&self, feature: usize, a: &[F], b: &[F], centre: f64) -> [f64; 2] {
        let width = self.batch.width;
        let count = (self.shape.steps * self.batch.width) as f64;
        dispatch!(self.batch.level, simd => {
            let centre = F::splat(simd, centre);
            let mut sums = F::splat(simd, 0.0);
            let mut products = F::splat(simd, 0.0);
            for start in self.starts(feature) {
                Span::each::<F>(simd, width, #[inline(always)] |span| {
                    let a = span.load(&a[start..]) - centre;
                    sums += a;
                    products = a.mul_add(span.load(&b[start..]) - centre, products);
                });
            }
            [sums.reduce_sum().wide() / count, products.reduce_sum().wide() / count]
        })
    }
}

impl<F: Real> Pass<F> for BatchNormPass<F> {
    fn forward(&mut self, weights: &[F], input: &[F], output: &mut [F], mode: Mode) {
        let stride = padded(self.shape.features);
        let width = self.batch.width;
        for feature in 0..self.shape.features {
            let [scale, shift, mut mean, mut variance] =
                [0, 1, 2, 3].map(|row| weights[row * stride + feature].wide());
            if mode != Mode::Predict {
                [mean, _] = self.means(feature, input, input, 0.0);
                [_, variance] = self.means(feature, input, input, mean);
            }
            self.moments[feature] = Moments { mean, variance };
            let starts = self.starts(feature);
            let unit = (variance + EPSILON).sqrt().recip();
            let standardised = &mut *self.standardised;
            dispatch!(self.batch.level, simd => for start in starts {
                Span::each::<F>(simd, width, #[inline(always)] |span| {
                    let z = (span.load(&input[start..]) - F::splat(simd, mean)) * F::splat(simd, unit);
                    span.store(&mut standardised[start..], z);
                    span.store(&mut output[start..], z.mul_add(F::splat(simd, scale), F::splat(simd, shift)));
                });
            });
        }
    }

    fn backward(
        &mut self,
        weights: &[F],
        d_output: &[F],
        d_weights: &mut [F],
        mut d_input: Option<&mut [F]>,
    ) {
        let stride = padded(self.shape.features);
        let width = self.batch.width;
        let count = (self.shape.steps * width) as f64;
        let standardised = &*self.standardised;
        for (feature, &Moments { mean, variance }) in self.moments.iter().enumerate() {
            let [d_mean, d_along] = self.means(feature, d_output, standardised, 0.0);
            let rows = [count * d_along, count * d_mean, mean, variance * count / (count - 1.0)];
            rows.into_iter()
                .enumerate()
                .for_each(|(row, value)| d_weights[row * stride + feature] = F::of(value));

            // Standardising takes out whatever would move the mean or the variance.
            let Some(d_input) = &mut d_input else { continue };
            let factor = weights[feature].wide() / (variance + EPSILON).sqrt();
            dispatch!(self.batch.level, simd => for start in self.starts(feature) {
                Span::each::<F>(simd, width, #[inline(always)] |span| {
                    let taken = span.load(&standardised[start..]).mul_add(F::splat(simd, d_along), F::splat(simd, d_mean));
                    span.store(&mut d_input[start..], (span.load(&d_output[start..]) - taken) * F::splat(simd, factor));
                });
            });
        }
    }
}
