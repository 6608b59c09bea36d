//! Models that stay current: in a service, or from one batch run to the next.

pub mod fleet;
mod keyed;
mod online;
mod policy;

pub use keyed::Service;
pub use online::{Intake, Online, RefitJob, Refitted};
