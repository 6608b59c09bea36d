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
//! | convert a threshold or a bound | [`units`] |
//! | wrap another forecaster | [`wrapper`] |
//! | save and load | [`persist`] |
//! | write a model | [`model`], [`Windows`], and `contract` with the feature of that name |

#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod backtest;
mod bounds;
#[doc(hidden)]
pub mod conformal;
mod context;
#[cfg(feature = "contract")]
pub mod contract;
mod error;
mod forecast;
mod forecaster;
mod holiday;
mod kinds;
pub mod limits;
pub mod metrics;
pub mod model;
#[doc(hidden)]
pub mod paths;
pub mod persist;
pub mod preprocess;
mod request;
mod rng;
mod series;
pub mod stats;
mod summary;
pub mod text;
mod typed;
pub mod units;
#[doc(hidden)]
pub mod vector;
mod windows;
pub mod wrapper;

pub use bounds::Bounded;
pub use context::{CancelToken, Context, Progress, ProgressUnit};
pub use error::{Error, Result, Setting};
pub use forecast::Forecast;
pub use forecaster::{Fitted, FittedExt, Forecaster, fit_each, forecast_many};
pub use holiday::Holiday;
pub use request::Request;
pub use series::{Aggregate, Bins, Period, Role, Series, Step, Timeline, When};
pub use summary::{BacktestSummary, Summary, Termination};
pub use typed::{Typed, TypedForecaster};
pub use windows::{Window, WindowRatio, Windows};
pub use {jiff, ndarray};
