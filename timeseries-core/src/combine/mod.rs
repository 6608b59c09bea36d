//! Wrappers that learn from a forecaster's past errors: which of several to trust, and how far off
//! the result tends to be.

mod blend;
mod calibrated;
mod contest;
mod ensemble;
mod rehearsal;

pub use blend::Blend;
pub use calibrated::Calibrated;
pub use contest::Contest;
pub use ensemble::Ensemble;
pub(crate) use rehearsal::by_backtest;
pub use rehearsal::{Origins, Rehearsal};

use crate::persist::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    calibrated::register(ensemble::register(registry))
}
