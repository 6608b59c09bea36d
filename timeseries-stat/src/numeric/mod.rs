//! The numerical methods that the models share.

mod criteria;
mod gram;
mod minimise;
pub(crate) mod polynomial;

pub use criteria::Criteria;
pub(crate) use gram::{Gram, LANES, Lanes};
pub(crate) use minimise::{Objective, Quadratic, minimise};
