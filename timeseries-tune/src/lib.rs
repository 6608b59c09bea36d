//! The tuner of `timeseries-forecast`: a Tree-structured Parzen Estimator, and random, grid and
//! coarse-to-fine search.
//!
//! A search space is a closure that draws values from a [`Trial`], so a parameter that only some
//! choices have needs nothing but an `if`. [`Tuned`] makes a forecaster of such a closure:
//!
//! ```
//! use timeseries_core::preprocess::{Log, Pipeline};
//! use timeseries_core::{Forecaster, Series};
//! use timeseries_stat::{Drift, Ets};
//! use timeseries_tune::{Trial, Tuned};
//!
//! let tuned = Tuned::new(|trial: &mut Trial| {
//!     let model: Box<dyn Forecaster> = match trial.choice("model", ["drift", "ets"]) {
//!         "drift" => Box::new(Drift),
//!         _ => Box::new(Ets::auto().alpha(trial.float("alpha", 0.1..=0.9))),
//!     };
//!     if trial.flag("log") { Pipeline::new(model).step(Log) } else { Pipeline::new(model) }
//! });
//! let users: Series = (0..60).map(|week| 1.05_f64.powi(week)).collect();
//! assert!((tuned.forecast(users, 4)?.point()[3] - 1.05_f64.powi(63)).abs() < 0.01);
//! # Ok::<(), timeseries_core::Error>(())
//! ```
//!
//! A [`Study`] minimises any other objective, by a closure or by ask and tell.

mod budget;
mod domain;
mod effects;
mod history;
mod index;
mod parzen;
mod records;
mod run;
mod sampler;
mod study;
mod table;
mod tpe;
mod tree;
mod trial;
mod tuned;
mod value;

pub use budget::Budget;
pub use effects::Effect;
pub use history::{Outcome, Record};
pub use run::Run;
pub use sampler::Sampler;
pub use study::Study;
pub use trial::Trial;
pub use tuned::{Pruning, Tuned};
pub use value::{Settings, Value};
