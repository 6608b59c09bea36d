//! Intervals and weights that are learnt from a backtest's errors. The crate family shares these.

mod blend;
mod copula;
mod error_profile;
mod error_scales;
mod records;
mod weighting;

pub use blend::Blend;
pub use error_profile::ErrorProfile;
pub use weighting::Weighting;
