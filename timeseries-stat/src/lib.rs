//! The statistical models of `timeseries-forecast`. Each is a
//! [`Forecaster`](timeseries_core::Forecaster).
//!
//! | Model | Forecasts |
//! |---|---|
//! | [`Naive`] | the last value |
//! | [`SeasonalNaive`] | the value one season ago |
//! | [`Drift`] | the line through the first and the last value |
//! | [`Mean`] | the mean of the history |
//! | [`Ets`] | a smoothed level, trend and season |
//!
//! ```
//! use timeseries_core::{Forecaster, Request};
//! use timeseries_stat::Ets;
//!
//! let disk_gb = [310.0, 314.5, 317.0, 322.0, 325.5, 330.5, 333.0, 338.0, 342.5, 345.0];
//! let forecast = Ets::auto().forecast(disk_gb, Request::new(7).with_quantiles([0.95]))?;
//! assert!(forecast.point()[6] > 370.0);
//! assert!(forecast.quantile(0.95)?[6] < 385.0);
//! # Ok::<(), timeseries_core::Error>(())
//! ```

mod baseline;
pub mod ets;
mod numeric;
#[cfg(test)]
mod reference;
mod seasons;
mod stl;

pub use baseline::{Drift, Mean, Naive, SeasonalNaive};
#[doc(no_inline)]
pub use ets::Ets;
pub use numeric::Criteria;
pub use stl::{Decomposition, Mstl, Stl};
use timeseries_core::persist::Registry;

/// Adds this crate's models to a registry, so that it can load them.
pub fn register(registry: Registry) -> Registry {
    stl::register(baseline::register(registry)).with_model::<ets::EtsModel>()
}
