//! Intervals and weights that are learnt from a backtest's errors. The crate family shares these.

mod blend;
mod copula;
mod error_profile;
mod error_scales;
mod normal_paths;
mod records;
mod weighting;

pub use blend::Blend;
pub use error_profile::ErrorProfile;
pub use normal_paths::{Dependence, NormalPaths};
pub use weighting::Weighting;
