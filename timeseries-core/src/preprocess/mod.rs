//! Transforms that are learnt from training data, and the [`Pipeline`] that puts them in front of
//! a model.

mod pipeline;
mod scaler;

use std::fmt::Debug;

use dyn_clone::DynClone;
pub use pipeline::Pipeline;
use rayon::prelude::*;
pub use scaler::Scaler;

use crate::persist::{Registry, Saved};
use crate::{Forecast, Result, Series, Summary};

/// A recipe for a step of preprocessing.
pub trait Transform: Debug + Send + Sync {
    /// Learns whatever the step needs from `training`.
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>>;

    /// One result per series, in order. By default each series is on its own.
    fn fit_many(&self, fleet: &[Series]) -> Vec<Result<Box<dyn FittedTransform>>> {
        fleet.par_iter().map(|series| self.fit(series)).collect()
    }
}

/// A step of preprocessing that has been learnt.
pub trait FittedTransform: Debug + DynClone + Send + Sync {
    /// Transforms a whole series, the training one or another, and stands at its end.
    fn apply(&mut self, series: &Series) -> Result<Series>;

    /// Transforms the steps that directly follow. The default suits a step that looks at one value
    /// at a time.
    fn advance(&mut self, new: &Series) -> Result<Series> {
        self.apply(new)
    }

    /// Brings a forecast of the transformed series back to the original units.
    fn undo(&self, forecast: Forecast) -> Result<Forecast>;

    /// Adds what the step did to the summary of the model behind it.
    fn describe(&self, summary: Summary) -> Summary;

    /// Everything that a [`Registry`] needs to restore this step.
    fn to_saved(&self) -> Result<Saved>;
}

dyn_clone::clone_trait_object!(FittedTransform);

pub(crate) fn register(registry: Registry) -> Registry {
    pipeline::register(scaler::register(registry))
}
