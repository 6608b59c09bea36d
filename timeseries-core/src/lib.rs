//! The shared ground of `timeseries-forecast`: data, traits, preprocessing and evaluation. The
//! models are in `timeseries-stat` and `timeseries-nn`.
//!
//! A [`Forecaster`] is a recipe. Fitting it to a [`Series`] gives a [`Fitted`] model, which
//! answers a [`Request`] with a [`Forecast`] and moves on as new points arrive.
//!
//! ```
//! use timeseries_core::{Context, Forecaster, Request, Series};
//! use timeseries_stat::SeasonalNaive;
//!
//! let load = Series::from([10.0, 50.0, 20.0, 12.0, 52.0, 19.0]).with_seasons([3]);
//! let mut fitted = SeasonalNaive::new().fit(&load, &Context::new(2))?;
//! fitted.observe(&Series::from([11.0]))?;
//!
//! let forecast = fitted.forecast(&Request::new(2).with_quantiles([0.95]))?;
//! assert_eq!(forecast.point(), [52.0, 19.0]);
//! assert!(forecast.quantile(0.95)?[0] > 52.0);
//! # Ok::<(), timeseries_core::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | turn samples or a log into a series | [`Series::from_samples`], [`Bins`] |
//! | clean or transform the data, or limit the forecast | [`preprocess`], [`Bounded`] |
//! | measure a forecaster | [`backtest`], [`metrics`] |
//! | combine models, or calibrate one | [`combine`] |
//! | save and load | [`persist`] |
//! | write a model | [`model`], [`Windows`], and `contract` with the feature of that name |

pub mod backtest;
mod bounds;
pub mod combine;
mod context;
#[cfg(feature = "contract")]
pub mod contract;
mod error;
mod forecast;
mod forecaster;
mod holiday;
pub mod limits;
pub mod metrics;
pub mod model;
pub mod persist;
pub mod preprocess;
mod request;
mod series;
pub mod stats;
mod summary;
pub mod text;
pub mod units;
mod windows;

pub use bounds::Bounded;
pub use context::{CancelToken, Context, Progress, Unit};
pub use error::{Error, Result};
pub use forecast::Forecast;
pub use forecaster::{Fitted, Forecaster, fit_each, forecast_many};
pub use holiday::Holiday;
pub use request::Request;
pub use series::{Aggregate, Bins, Role, Series, Step, Timeline};
pub use summary::{Stop, Summary};
pub use windows::{Window, WindowRatio, Windows};
pub use {jiff, ndarray};
