//! The numerical methods that the models share.

mod criteria;
pub(crate) mod fourier;
mod gram;
mod least_squares;
mod log_product;
mod minimise;
pub(crate) mod polynomial;
mod regression;

pub use criteria::Criteria;
pub(crate) use gram::{Gram, LANES, Lanes};
pub(crate) use least_squares::{LEAST_VARIANCE, LeastSquares};
pub(crate) use log_product::LogProduct;
pub(crate) use minimise::{Objective, Quadratic, minimise};
pub(crate) use regression::{Regression, line};
