//! Transforms that are learnt from training data, and the [`Pipeline`] that puts them in front of
//! a model.

mod pipeline;
mod scaler;

use std::fmt::Debug;

use dyn_clone::DynClone;
pub use pipeline::Pipeline;
pub use scaler::Scaler;

use crate::persist::{Registry, Saved};
use crate::{Forecast, Result, Series};

/// A recipe for a step of preprocessing.
pub trait Transform: Debug + Send + Sync {
    /// Learns whatever the step needs from `training`.
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>>;

    /// One result per series, in order. By default each series is on its own.
    fn fit_many(&self, fleet: &[Series]) -> Vec<Result<Box<dyn FittedTransform>>> {
        fleet.iter().map(|series| self.fit(series)).collect()
    }
}

/// A step of preprocessing that has been learnt.
pub trait FittedTransform: Debug + DynClone + Send + Sync {
    /// Transforms the training series, or any other.
    fn apply(&self, series: &Series) -> Result<Series>;

    /// Brings a forecast of the transformed series back to the original units.
    fn undo(&self, forecast: Forecast) -> Result<Forecast>;

    /// What the step does, in a line for the summary.
    fn describe(&self) -> String;

    /// Everything that a [`Registry`] needs to restore this step.
    fn to_saved(&self) -> Result<Saved>;
}

dyn_clone::clone_trait_object!(FittedTransform);

pub(crate) fn register(registry: Registry) -> Registry {
    pipeline::register(scaler::register(registry))
}
