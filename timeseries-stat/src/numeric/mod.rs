//! The numerical methods that the models share.

mod criteria;
pub(crate) mod fourier;
mod gram;
mod least_squares;
mod log_product;
mod minimise;
pub(crate) mod polynomial;
mod regression;
mod solve;

pub use criteria::Criteria;
pub(crate) use gram::{Gram, LANES, Lanes};
pub(crate) use least_squares::{LEAST_VARIANCE, LeastSquares};
pub(crate) use log_product::LogProduct;
pub(crate) use minimise::{Objective, Quadratic, minimise};
pub(crate) use regression::{Regression, line};
pub(crate) use solve::solve;

/// Zeroes what is too small to matter. Left alone, a fading derivative ends up subnormal, where
/// arithmetic is a hundred times slower.
#[inline(always)]
pub(crate) fn flush_faded(values: &mut [f64]) {
    values.iter_mut().for_each(|value| *value = if value.abs() < 1e-30 { 0.0 } else { *value });
}

/// A tolerance on −2 log-likelihood that grows with a long series, as the likelihood does, so that
/// the number of iterations does not.
pub(crate) fn tolerance_for(tolerance: f64, observations: usize) -> f64 {
    tolerance * (observations as f64 / 500.0).max(1.0)
}
