//! The statistical models of `timeseries-forecast`. Each is a
//! [`Forecaster`](timeseries_core::Forecaster).
//!
//! | Model | Forecasts |
//! |---|---|
//! | [`Robust`] | a blend of seasonal medians, chosen by backtest |
//! | [`Naive`] | the last value |
//! | [`SeasonalNaive`] | the value one season ago |
//! | [`Drift`] | the line through the first and the last value |
//! | [`Mean`] | the mean of the history |
//! | [`Ets`] | a smoothed level, trend and season |
//! | [`Arima`] | from past values, past errors and regressors |
//! | [`Theta`] | a smoothed level, a share of the slope, and a fixed season |
//! | [`Mstl`] | several seasons by decomposition, and the rest by any other model |
//! | [`Tbats`] | several seasons of any length as sine waves, with ARMA errors |
//! | [`Prophet`] | a curve of trend, seasons, holidays and regressors |
//! | [`Svr`] | by kernel regression on the latest window |
//!
//! [`Stl`] and [`diagnostics`] describe a series without forecasting it.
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

pub mod arima;
mod baseline;
#[doc(hidden)]
pub mod candidates;
mod classical;
pub mod diagnostics;
pub mod ets;
mod events;
mod in_sample;
mod numeric;
pub mod prophet;
#[cfg(test)]
mod reference;
mod robust;
mod seasons;
mod stl;
pub mod svr;
pub mod tbats;
#[cfg(test)]
mod tests;
pub mod theta;

#[doc(no_inline)]
pub use arima::Arima;
pub use baseline::{Drift, Mean, Naive, SeasonalNaive};
#[doc(no_inline)]
pub use ets::Ets;
pub use events::{Events, EventsModel};
pub use in_sample::InSample;
pub use numeric::Criteria;
#[doc(no_inline)]
pub use prophet::Prophet;
pub use robust::Robust;
pub use stl::{Decomposition, Mstl, Stl};
#[doc(no_inline)]
pub use svr::Svr;
#[doc(no_inline)]
pub use tbats::Tbats;
#[doc(no_inline)]
pub use theta::Theta;
use timeseries_core::model::Windowed;
use timeseries_core::persist::Registry;

/// Adds this crate's models to a registry, so that it can load them.
pub fn register(registry: Registry) -> Registry {
    Windowed::<robust::RobustBlend>::register(stl::register(baseline::register(events::register(
        registry,
    ))))
    .with_model::<arima::ArimaModel>()
    .with_model::<ets::EtsModel>()
    .with_model::<prophet::ProphetModel>()
    .with_model::<svr::SvrModel>()
    .with_model::<tbats::TbatsModel>()
    .with_model::<theta::ThetaModel>()
}

fn regressor_dropped(name: &str) -> String {
    format!("the regressor `{name}` is dropped: it adds nothing")
}
