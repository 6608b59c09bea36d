//! The neural models of `timeseries-forecast`, written by hand on vector instructions that are
//! chosen at run time.
//!
//! [`Neural`] makes a [`Forecaster`](timeseries_core::Forecaster) of any [`Architecture`]: it cuts
//! windows, scales them, trains, and measures its own errors.
//!
//! ```
//! use timeseries_core::{Forecaster, Series};
//! use timeseries_nn::Neural;
//!
//! let wave = |step: usize| 50.0 + 20.0 * (step as f64 / 3.0).sin();
//! let forecast = Neural::lstm().forecast((0..400).map(wave).collect::<Series>(), 6)?;
//! assert!((forecast.point()[5] - wave(405)).abs() < 1.0);
//! # Ok::<(), timeseries_core::Error>(())
//! ```
//!
//! [`Training`] holds the training settings, and [`Layer`]s make an architecture of your own. An
//! [`Autoencoder`] compresses rows of values, and finds the odd ones.

mod architecture;
mod autoencoder;
mod kernel;
mod layer;
mod network;
mod neural;
mod records;
mod train;

pub use architecture::{Architecture, Branch};
pub use autoencoder::{Autoencoder, FittedAutoencoder};
#[doc(hidden)]
pub use kernel::matrix_product;
pub use layer::{Activation, Layer};
pub use neural::{Neural, NeuralModel, Normalisation};
use timeseries_core::persist::Registry;
pub use train::{LearningCurve, Loss, Optimiser, Training};
// The level beneath `Neural`. It is public only for the benchmarks and the tests.
pub use {
    layer::Shape,
    network::Network,
    train::{Arrays, Checkpoint, Examples, Trainer},
};

/// Adds this crate's models to a registry, so that it can load them.
#[must_use]
pub fn register(registry: Registry) -> Registry {
    registry.with_model::<NeuralModel>()
}
