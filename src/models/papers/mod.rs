//! Four published methods, each as one forecaster with its paper's settings.
//!
//! | Recipe | Made for | Method |
//! |---|---|---|
//! | [`NLstm`] | the CPU load of many cloud tasks, one step ahead | an LSTM per selected feature |
//! | [`CrystalLp`] | storage I/O, one step ahead | an LSTM on windows divided by their first value |
//! | [`AutoPa4Db`] | database metrics, up to a month ahead | a joint search over preparation, Prophet and ARIMA |
//! | [`AeBiLstm`] | link traffic, a day ahead | an autoencoder in front of a bidirectional LSTM |
//!
//! The examples of the same names rerun each paper's experiments. For everyday forecasts,
//! [`Auto`](crate::Auto) is faster and safer.

mod ae_bilstm;
mod auto_pa4db;
mod crystal_lp;
mod floor;
mod n_lstm;
mod plan;
mod records;

pub use ae_bilstm::AeBiLstm;
pub use auto_pa4db::AutoPa4Db;
pub use crystal_lp::CrystalLp;
pub(crate) use floor::register;
pub use n_lstm::NLstm;
pub use plan::Plan;

use crate::nn::{Loss, Training};

/// Squared error, in full passes over the data. None of the papers clips gradients.
fn full_passes(epochs: usize) -> Training {
    Training::new().loss(Loss::Mse).epochs(epochs).batches_per_epoch(usize::MAX).clip(f64::INFINITY)
}
