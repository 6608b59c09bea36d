//! The number type of a network. It is f32, except that tests run the same code in f64 to check
//! gradients by finite differences.

use std::fmt::Debug;

use fearless_simd::prelude::*;
use ndarray::LinalgScalar;

pub(crate) trait Real:
    SimdFloatElement + LinalgScalar + Debug + Send + Sync + 'static
{
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    fn of(value: f64) -> Self;

    fn wide(self) -> f64;

    /// For the kernels that only f32 has. Tests in f64 never reach them.
    fn singles(values: &[Self]) -> &[f32];

    fn singles_mut(values: &mut [Self]) -> &mut [f32];

    fn tanh<S: Simd>(simd: S, x: Self::Vector<S>) -> Self::Vector<S>;

    #[inline(always)]
    fn splat<S: Simd>(simd: S, value: f64) -> Self::Vector<S> {
        Self::Vector::splat(simd, Self::of(value))
    }

    #[inline(always)]
    fn sigmoid<S: Simd>(simd: S, x: Self::Vector<S>) -> Self::Vector<S> {
        let half = Self::splat(simd, 0.5);
        Self::tanh(simd, x * half).mul_add(half, half)
    }

    /// Zeroes what is too small to matter. Left alone, a fading gradient ends up subnormal, where
    /// arithmetic is a hundred times slower.
    #[inline(always)]
    fn flush<S: Simd>(simd: S, x: Self::Vector<S>) -> Self::Vector<S> {
        x.abs().simd_lt(Self::splat(simd, 1e-16)).select(Self::splat(simd, 0.0), x)
    }
}

impl Real for f32 {
    type Vector<S: Simd> = S::f32s;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn wide(self) -> f64 {
        self.into()
    }

    fn singles(values: &[f32]) -> &[f32] {
        values
    }

    fn singles_mut(values: &mut [f32]) -> &mut [f32] {
        values
    }

    /// Lambert's continued fraction x / (1 + x² / (3 + x² / (5 + ... / 21))), multiplied out.
    /// It reaches 1 near the clamp, and is within 1e-6 everywhere.
    #[inline(always)]
    fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
        const ABOVE: [f32; 6] = [1.0, 2145.0, 675_675.0, 64_324_260.0, 1.964_187_2e9, 1.374_931e10];
        const BELOW: [f32; 6] =
            [66.0, 45_045.0, 7_567_560.0, 4.135_131e8, 6.547_290_6e9, 1.374_931e10];
        let x = x.max(-7.4).min(7.4);
        let square = x * x;
        let mut above = S::f32s::splat(simd, ABOVE[0]);
        let mut below = S::f32s::splat(simd, BELOW[0]);
        for term in 1..6 {
            above = above.mul_add(square, ABOVE[term]);
            below = below.mul_add(square, BELOW[term]);
        }
        x * above / below
    }
}

#[cfg(test)]
impl Real for f64 {
    type Vector<S: Simd> = S::f64s;

    fn of(value: f64) -> Self {
        value
    }

    fn wide(self) -> f64 {
        self
    }

    fn singles(_: &[f64]) -> &[f32] {
        unreachable!()
    }

    fn singles_mut(_: &mut [f64]) -> &mut [f32] {
        unreachable!()
    }

    fn tanh<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
        S::f64s::from_fn(simd, |lane| x[lane].tanh())
    }
}

/// One vector's worth of positions in equally long slices. Only the last of a loop can be short.
#[derive(Clone, Copy)]
pub(crate) struct Span<S> {
    simd: S,
    start: usize,
    len: usize,
}

impl<S: Simd> Span<S> {
    /// Runs `body` on each span of `0..len`. The body must be marked `#[inline(always)]`, or it is
    /// compiled without the vector instructions.
    #[inline(always)]
    pub fn each<F: Real>(simd: S, len: usize, mut body: impl FnMut(Self)) {
        let lanes = F::Vector::<S>::LEN;
        for vector in 0..len / lanes {
            body(Self { simd, start: vector * lanes, len: lanes });
        }
        if !len.is_multiple_of(lanes) {
            body(Self { simd, start: len - len % lanes, len: len % lanes });
        }
    }

    #[inline(always)]
    pub fn load<F: Real>(self, from: &[F]) -> F::Vector<S> {
        let mut vector = F::splat(self.simd, 0.0);
        vector.as_mut_slice()[..self.len].copy_from_slice(&from[self.start..self.start + self.len]);
        vector
    }

    #[inline(always)]
    pub fn store<F: Real>(self, to: &mut [F], vector: F::Vector<S>) {
        to[self.start..self.start + self.len].copy_from_slice(&vector.as_slice()[..self.len]);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    fn tanh<S: Simd>(simd: S, x: f32) -> f32 {
        <f32 as Real>::tanh(simd, S::f32s::splat(simd, x))[0]
    }

    #[test]
    fn tanh_is_close_to_the_standard_librarys() {
        for level in crate::kernel::levels() {
            for x in (-12_000..12_000).map(|step| step as f32 / 1000.0).chain([1e30, -1e30]) {
                let ours = dispatch!(level, simd => tanh(simd, x));
                assert!((f64::from(ours) - f64::from(x).tanh()).abs() < 1e-6, "{x} gave {ours}");
            }
        }
    }
}
