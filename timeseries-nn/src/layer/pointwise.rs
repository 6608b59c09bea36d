//! Activations and dropout. The way forward notes each value's slope, and the way back multiplies
//! by it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::{Activation, Batch, Mode, Pass, Shape};
use crate::kernel::{Buffer, Real, Span};

const MORLET_FREQUENCY: f64 = 1.75;

#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Activation(Activation),
    Dropout(f64),
}

#[derive(Debug)]
pub(super) struct PointwisePass<F> {
    function: Function,
    batch: Batch,
    slopes: Buffer<F>,
}

impl<F: Real> PointwisePass<F> {
    pub fn new(function: Function, shape: Shape, batch: Batch) -> Self {
        Self { function, batch, slopes: Buffer::zeros(shape.len() * batch.width) }
    }

    fn times_slopes(&self, from: &[F], to: &mut [F]) {
        let slopes = &*self.slopes;
        dispatch!(self.batch.level, simd => Span::each::<F>(simd, slopes.len(), #[inline(always)] |span| {
            span.store(to, span.load(from) * span.load(slopes));
        }));
    }
}

impl<F: Real> Pass<F> for PointwisePass<F> {
    fn forward(&mut self, _: &[F], input: &[F], output: &mut [F], mode: Mode) {
        let slopes = &mut *self.slopes;
        match (self.function, mode) {
            (Function::Dropout(_), Mode::Predict) => output.copy_from_slice(input),
            (Function::Dropout(share), Mode::Train(seed)) => {
                let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
                let cut = (share * 65_536.0) as u16;
                let factors = [F::of(0.0), F::of(1.0 / (1.0 - share))];
                // One draw decides four values.
                for four in slopes.chunks_mut(4) {
                    let bits = rng.next_u64();
                    four.iter_mut().zip(0..4).for_each(|(slope, n)| {
                        *slope = factors[usize::from((bits >> (16 * n)) as u16 >= cut)]
                    });
                }
                self.times_slopes(input, output);
            }
            (Function::Activation(Activation::Morlet), _) => {
                for ((output, slope), x) in
                    output.iter_mut().zip(slopes).zip(input.iter().map(|&x| x.wide()))
                {
                    // Past 8 it is under 1e-13, and would soon be subnormal.
                    let bell = (-0.5 * (x * x).min(64.0)).exp();
                    let (sin, cos) = (MORLET_FREQUENCY * x).sin_cos();
                    *output = F::of(cos * bell);
                    *slope = F::of(-bell * (MORLET_FREQUENCY * sin + x * cos));
                }
            }
            (Function::Activation(kind), _) => {
                dispatch!(self.batch.level, simd => Span::each::<F>(simd, slopes.len(), #[inline(always)] |span| {
                    let x = span.load(input);
                    let zero = F::splat(simd, 0.0);
                    let one = F::splat(simd, 1.0);
                    let (y, slope) = if kind == Activation::Relu {
                        (x.max(zero), x.simd_gt(zero).select(one, zero))
                    } else if kind == Activation::Tanh {
                        let y = F::tanh(simd, x);
                        (y, one - y * y)
                    } else {
                        let y = F::sigmoid(simd, x);
                        (y, y * (one - y))
                    };
                    span.store(output, y);
                    span.store(slopes, slope);
                }));
            }
        }
    }

    fn backward(&mut self, _: &[F], d_output: &[F], _: &mut [F], d_input: Option<&mut [F]>) {
        if let Some(d_input) = d_input {
            self.times_slopes(d_output, d_input);
        }
    }
}
