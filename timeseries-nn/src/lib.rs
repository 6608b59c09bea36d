//! The neural models of `timeseries-forecast`, written by hand on vector instructions that are
//! chosen at run time.
//!
//! [`Lstm`] is a [`Forecaster`](timeseries_core::Forecaster): it cuts windows, scales them, trains
//! and measures its own errors.
//!
//! ```
//! use timeseries_core::{Forecaster, Series};
//! use timeseries_nn::Lstm;
//!
//! let wave = |step: usize| 50.0 + 20.0 * (step as f64 / 3.0).sin();
//! let forecast = Lstm::new().forecast((0..400).map(wave).collect::<Series>(), 6)?;
//! assert!((forecast.point()[5] - wave(405)).abs() < 1.0);
//! # Ok::<(), timeseries_core::Error>(())
//! ```
//!
//! Beneath it, a [`Network`] is a stack of [`Layer`]s, and a [`Trainer`] fits one to any
//! [`Examples`].

mod kernel;
mod layer;
mod lstm;
mod network;
mod train;

pub use layer::{Layer, Shape};
pub use lstm::{Lstm, LstmModel};
pub use network::Network;
use timeseries_core::persist::Registry;
pub use train::{Arrays, Examples, LearningCurve, Loss, Trainer, Training};

/// Adds this crate's models to a registry, so that it can load them.
pub fn register(registry: Registry) -> Registry {
    registry.with_model::<LstmModel>()
}
